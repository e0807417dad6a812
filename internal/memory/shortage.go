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
	needed := e.Needed
	if needed > e.largest {
		needed = roundAbove(needed, e.largest)
	}

	needs := fmt.Sprintf("%s needs at least %s of memory", e.purpose, size(needed))
	if e.Temporary {
		return fmt.Sprintf("%s, and other work leaves too little of this server's %s (--memory) free. %s.",
			needs, size(e.total), e.advice("Try again shortly"))
	}

	cause := fmt.Sprintf("%s, and with --memory at %s one piece of work may take %s.", needs, size(e.total), size(e.largest))

	whole := needed
	if e.shareDone > 0 && e.shareDone < 1 {
		whole = max(needed, int64(float64(e.Needed)/e.shareDone))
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

// roundAbove raises a number of bytes, if need be, until it is written as more than a limit is. Work that grows step by
// step is refused just past the limit, and both would otherwise read the same.
func roundAbove(bytes, limit int64) int64 {
	// A size is written with at most four digits, so a step of this length passes over none.
	step := limit/10_000 + 1
	for asWritten(bytes) <= asWritten(limit) {
		bytes += step
	}

	return bytes
}

// asWritten returns the number of bytes that a reader takes a size for. "1024 MiB" and "1.0 GiB" are the same in this.
func asWritten(bytes int64) uint64 {
	written, _ := humanize.ParseBytes(size(bytes)) // It reads whatever IBytes writes.

	return written
}

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }
