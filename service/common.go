package service

import (
	"github.com/covisit/covisit/internal/property"
	"github.com/covisit/covisit/service/internal/ingest"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/problem"
)

// Errors.
type (
	// Error is a failure that is safe to show to the caller.
	Error = problem.Error
	// Class is the broad cause of an Error, which tells the caller what to do about it.
	Class = problem.Class
	// RowError is a bad row of an upload.
	RowError = problem.RowError
)

// The classes of error.
const (
	Internal     = problem.Internal     // a fault of ours
	BadRequest   = problem.BadRequest   // a parameter is wrong
	NotFound     = problem.NotFound     // the dataset, record or job does not exist
	Conflict     = problem.Conflict     // the request contradicts what is stored
	TooLarge     = problem.TooLarge     // the request is past a limit
	Unusable     = problem.Unusable     // the content cannot be used
	Unavailable  = problem.Unavailable  // the same request may succeed later
	Unauthorized = problem.Unauthorized // a key is missing or unknown
	Forbidden    = problem.Forbidden    // the key does not allow this
	TooFrequent  = problem.TooFrequent  // the key is past its rate limit
)

// Explain returns what may be said to the caller about any error from this package.
func Explain(err error) *Error { return problem.Explain(err) }

// Uploads of any kind.
type (
	// Upload is one or more files of one kind, stored together or not at all.
	Upload = ingest.Upload
	// File is a file of an upload.
	File = ingest.File
	// Reading settles what a file leaves ambiguous. Empty fields are told from the content.
	Reading = ingest.Reading
	// Report says what became of an upload's rows.
	Report = ingest.Report
)

// Properties of items, texts and shops.
type (
	// PropertyValue is one record's value of one property. The zero value is unset.
	PropertyValue = property.Value
	// PropertyValues holds a record's properties by name.
	PropertyValues = property.Values
)

// Lists of any kind.
type (
	// Page selects a part of a list.
	Page = paging.Page
	// Listing is a page of records.
	Listing[T any] = paging.Listing[T]
	// Ranking is a page of results, with the build that they come from.
	Ranking[T any] = paging.Ranking[T]
)

// Lists of items.
type (
	// ItemQuery asks for a page of a list of items. Its filters apply before the page is cut.
	ItemQuery = itemlist.ItemQuery
	// Rules steer a list by the items' properties.
	Rules = itemlist.Rules
	// Details are what the rules add to a row.
	Details = itemlist.Details
	// ScoredItem is a row of a ranked list of items.
	ScoredItem = itemlist.ScoredItem
	// Reason is the part of a score that one of the user's items gives.
	Reason = itemlist.Reason
)
