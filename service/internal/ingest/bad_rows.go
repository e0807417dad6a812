package ingest

import (
	"fmt"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/service/internal/problem"
)

const maxListedErrors = 100

// BadRows counts the bad rows of a file or an upload, and words its refusal.
type BadRows struct {
	Count int
	// Listed are the first of them.
	Listed []problem.RowError
	// Remedy is what the reader advises, if it has found that the file is misread.
	Remedy string
	// isByPosition says that no header or keys have named the file's fields.
	isByPosition bool
}

// Add counts a bad row.
func (b *BadRows) Add(row problem.RowError) {
	b.Count++
	if len(b.Listed) < maxListedErrors {
		b.Listed = append(b.Listed, row)
	}
}

// ShowMisreading reports whether the good rows are as little to be trusted as the bad ones.
func (b *BadRows) ShowMisreading() bool { return b.Count > 0 && b.Remedy != "" }

// Refuse returns the error for these bad rows among so many in all. There must be one at least.
func (b *BadRows) Refuse(cause string, rows int) error {
	remedy := "Correct the file, or the parameters for reading it"
	if b.Remedy != "" {
		remedy = b.Remedy
	} else if b.LeavesRowsWorthStoring(rows) {
		remedy = "Correct the file, or pass on_error=skip to store the good rows"
	}

	first := b.Listed[0]
	place := fmt.Sprint("line ", first.Line)
	if first.File != "" {
		place += fmt.Sprintf(" of %.80q", first.File)
	}

	detail := fmt.Sprintf("%s. %s. The first is %s: %s", cause, remedy, place, first.Message)
	if b.Remedy != "" {
		// Such a remedy ends in parameters, which a full stop would seem to be a part of.
		detail = fmt.Sprintf("%s. %s (the first bad row is %s: %s)", cause, remedy, place, first.Message)
	}

	refusal := problem.Errorf(problem.Unusable, "bad_rows", "%s", detail)
	refusal.Rows = b.Listed

	return refusal
}

// LeavesRowsWorthStoring reports whether the good rows are too many to be good by chance. That takes more of them where
// nothing but their position says what the cells are.
func (b *BadRows) LeavesRowsWorthStoring(rows int) bool {
	if b.isByPosition {
		return 2*b.Count <= rows
	}

	return 10*b.Count < 9*rows
}

// NoteLayout is told how a file of these rows was read.
func (b *BadRows) NoteLayout(layout format.Layout) {
	isTable := layout.Format == "csv" || layout.Format == "xlsx"
	b.isByPosition = b.isByPosition || (isTable && !layout.Header)
}
