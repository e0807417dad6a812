// Package paging holds what all lists share: the page that a caller asks for, and the shapes of the answer.
package paging

import (
	"math"
	"time"

	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/store"
)

// MaxLimit is the most rows in a page.
const MaxLimit = 1000

// Page selects a part of a list.
type Page struct {
	Limit, Offset int
}

// Check refuses a page that is empty, too long or out of range.
func Check(page Page) error {
	if page.Limit < 1 || page.Limit > MaxLimit {
		return problem.BadParameter("limit is %d, but must be from 1 to %d; use offset to go further.",
			page.Limit, MaxLimit)
	}

	if page.Offset < 0 || page.Offset > math.MaxInt32 {
		return problem.BadParameter("offset is %d, but must be from 0 to %d.", page.Offset, math.MaxInt32)
	}

	return nil
}

// End returns how many rows from the top of a list it takes to fill the page.
func End(page Page) int { return page.Offset + page.Limit }

// Cut returns the rows of a list that are on the page.
func Cut[Row any](rows []Row, page Page) []Row {
	start := min(page.Offset, len(rows))
	end := min(End(page), len(rows))

	return rows[start:end]
}

// Listing is a page of records.
type Listing[T any] struct {
	Results []T `json:"results"`
}

// Ranking is a page of results, with the build that they come from.
type Ranking[T any] struct {
	Results []T `json:"results"`
	// Version rises whenever the results behind the list change.
	Version int64 `json:"version"`
	// BuiltAt is nil where there is no data to build from.
	BuiltAt *time.Time `json:"built_at"`
	// Notes give advice, such as why the list is empty.
	Notes []string `json:"notes,omitempty"`
}

// AsOf returns the label for rows that are read from the data itself, where builtAt is nil before the first build.
func AsOf(version int64, builtAt *time.Time) store.Built {
	if builtAt == nil {
		return store.Built{Version: version}
	}

	return store.Built{Version: version, At: *builtAt}
}

// NewRanking labels rows with the build that they come from.
func NewRanking[Row any](rows []Row, built store.Built) Ranking[Row] {
	ranking := Ranking[Row]{Results: rows, Version: built.Version}
	if !built.At.IsZero() {
		ranking.BuiltAt = new(built.At)
	}

	return ranking
}
