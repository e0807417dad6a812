package memory

import (
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
)

// A ShortageError says that work does not fit in the budget. Its text is safe to show to a caller.
type ShortageError struct {
	// Needed is what the work asked for. Work that grows step by step might have gone on to ask for more.
	Needed int64
	// Temporary says that the work would fit if the server had less else to do.
	Temporary bool

	message string
}

func (e *ShortageError) Error() string { return e.message }

// IsTemporaryShortage reports whether an error is a ShortageError that other work is the cause of.
func IsTemporaryShortage(err error) bool {
	shortage, ok := errors.AsType[*ShortageError](err)

	return ok && shortage.Temporary
}

func (r *Reservation) shortage(needed int64) *ShortageError {
	b := r.budget

	b.mu.Lock()
	defer b.mu.Unlock()

	e := &ShortageError{Needed: needed, Temporary: needed <= b.Largest()}

	if e.Temporary {
		e.message = fmt.Sprintf("%s needs at least %s of memory, and other work leaves too little of this server's %s "+
			"(--memory) free. %s.", r.purpose, size(needed), size(b.total), r.advice("Try again shortly"))

		return e
	}

	e.message = fmt.Sprintf("%s needs at least %s of memory, and with --memory at %s one piece of work may take %s. %s.",
		r.purpose, size(needed), size(b.total), size(b.Largest()),
		r.advice("Raise --memory above "+size(totalFor(needed))))

	return e
}

// advice joins the reservation's own remedy, if it has one, to a general one.
func (r *Reservation) advice(general string) string {
	if r.remedy == "" {
		return general
	}

	return r.remedy + ", or " + strings.ToLower(general[:1]) + general[1:]
}

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }
