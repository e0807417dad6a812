// Package limits holds the bounds that an operator sets on what callers can ask of a server, and the semaphore that
// enforces those on uploads and exports. docs/limits.md describes them all.
package limits

import (
	"cmp"

	"github.com/covisit/covisit/internal/format"
)

// Limits bound what callers can ask of a server. Zero values choose the defaults.
type Limits struct {
	// ExpandedBytes bounds a file once it is decompressed, LineBytes a line or record, and TextBytes a text.
	ExpandedBytes        int64
	LineBytes, TextBytes int
	// Nesting bounds the depth of a JSON record.
	Nesting int
	// UserItems bounds the items that one user has rated.
	UserItems int
	// TextWindow bounds the setting texts.window.
	TextWindow int
	// Uploads bounds the large uploads under way, and Exports the exports. One dataset gets three quarters of each.
	Uploads, Exports int
}

// WithDefaults fills in the limits that are zero. Those on reading a file stay zero, since package format has their
// defaults.
func WithDefaults(l Limits) Limits {
	l.UserItems = cmp.Or(l.UserItems, 100_000)
	l.TextWindow = cmp.Or(l.TextWindow, 100)
	l.Uploads = cmp.Or(l.Uploads, 32)
	l.Exports = cmp.Or(l.Exports, 4)

	return l
}

// OnReading returns the limits that apply while a file is read.
func OnReading(l Limits) format.Limits {
	return format.Limits{
		ExpandedBytes: l.ExpandedBytes,
		LineBytes:     l.LineBytes,
		TextBytes:     l.TextBytes,
		Nesting:       l.Nesting,
	}
}
