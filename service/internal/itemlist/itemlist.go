// Package itemlist joins the ranking pipeline (internal/rank) to a request and a catalog. Every list of items that a
// route serves is made by a List, so a rule that is added there holds for all of them. The export of recommendations
// and the trials run the pipeline on items' numbers, for speed: the first takes only List.Drops from here, and the
// second applies no catalog.
//
// A product's package supplies the sources, which are its ways of finding candidates. The List leaves out what the
// catalog hides or the request excludes, applies the request's rules, cuts the page, and gives the rows their titles.
//
//	query.go    what a request asks for
//	rules.go    checking its rules against the catalog's properties
//	list.go     running the pipeline
//	filter.go   the filter, and the items that pass it
//	caps.go     max_per
//	rows.go     the rows of an answer, and their explanations
//	notes.go    why a list is empty
//	sources.go  what the products' sources share
//	product.go  what a product offers to scenarios
package itemlist

import "github.com/covisit/covisit/internal/rank"

// The pipeline's types, for items that are known by their IDs.
type (
	// Source is one way of finding items for a list.
	Source = rank.Source[string]
	// SourceQuery is what a list asks of a source.
	SourceQuery = rank.Query[string]
	// Candidate is an item with the score that a source gives it.
	Candidate = rank.Candidate[string]
	// Ordering is items in a fixed order, from which a source can answer without trying them all.
	Ordering = rank.Ordering[string]
	// Row is a row of a page, with the source that it came from.
	Row = rank.Row[string]
	// Prefix is how a source can rank without the filter, and apply that afterwards.
	Prefix[Entry any] = rank.Prefix[string, Entry]
	// Subset is some items that an index has found.
	Subset = rank.Subset[string]
)
