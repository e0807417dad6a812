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

	purpose, remedy string
	// total and largest are the budget's.
	total, largest int64
	// shareDone is how far the work had come, from 0 to 1, or 0 if that is unknown.
	shareDone float64
}

func (r *Reservation) shortage(needed int64) *ShortageError {
	b := r.budget

	b.mu.Lock()
	defer b.mu.Unlock()

	return &ShortageError{
		Needed:    needed,
		Temporary: needed <= b.Largest(),
		purpose:   r.purpose,
		remedy:    r.remedy,
		total:     b.total,
		largest:   b.Largest(),
	}
}

// IsTemporaryShortage reports whether an error is a ShortageError that other work is the cause of.
func IsTemporaryShortage(err error) bool {
	shortage, ok := errors.AsType[*ShortageError](err)

	return ok && shortage.Temporary
}

// Partway returns the error for work that grows step by step, and had done only that share of its steps. Its text then
// estimates what all of them need, since the size reached is always just over the limit and says little.
func (e *ShortageError) Partway(shareDone float64) *ShortageError {
	partway := *e
	partway.shareDone = shareDone

	return &partway
}

func (e *ShortageError) Error() string {
	needs := fmt.Sprintf("%s needs at least %s of memory", e.purpose, size(e.Needed))
	if e.Temporary {
		return fmt.Sprintf("%s, and other work leaves too little of this server's %s (--memory) free. %s.",
			needs, size(e.total), e.advice("Try again shortly"))
	}

	cause := fmt.Sprintf("%s, and with --memory at %s one piece of work may take %s.", needs, size(e.total), size(e.largest))

	whole := e.Needed
	if e.shareDone > 0 && e.shareDone < 1 {
		whole = int64(float64(e.Needed) / e.shareDone)
		cause += fmt.Sprintf(" It was %.0f%% done, and at that rate needs %s in all.", 100*e.shareDone, size(whole))
	}

	return fmt.Sprintf("%s %s.", cause, e.advice("Raise --memory above "+size(totalFor(whole))))
}

// advice joins the work's own remedy, if it has one, to a general one.
func (e *ShortageError) advice(general string) string {
	if e.remedy == "" {
		return general
	}

	return e.remedy + ", or " + strings.ToLower(general[:1]) + general[1:]
}

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }
