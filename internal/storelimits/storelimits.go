// Package storelimits has the limits on what is stored, on which the store and the service must agree. They are here,
// and not in store, because the value of an exported constant is a promise, and a later release may want to raise these.
package storelimits

import "time"

// HistoryLength is the most events that are kept in one user's history. They are the newest.
const HistoryLength = 10_000

const (
	// MaxTokenLifetime is the longest that a token may last.
	MaxTokenLifetime = 30 * 24 * time.Hour
	// TokenEndingLifetime is how long the record that ends a token matters. The extra day allows for clocks that differ.
	TokenEndingLifetime = MaxTokenLifetime + 24*time.Hour
)
