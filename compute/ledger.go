package compute

import (
	"errors"
	"sync"
)

// ledger adds up the memory that one call of an exported function holds, and tells the caller's Reserve function of
// each change. Whatever grows with the data or with a parameter is entered before it is allocated.
type ledger struct {
	reserve func(bytes int64) error // nil if the caller sets no bound

	mu    sync.Mutex
	total int64
}

// refusalError is an error that came from the caller's Reserve function.
type refusalError struct{ error }

func (e refusalError) Unwrap() error { return e.error }

func isRefusal(err error) bool { return errors.As(err, &refusalError{}) }

// changeLocked adds to the total, or takes from it. Only an addition can be refused.
func (l *ledger) changeLocked(bytes int64) error {
	if l.reserve != nil && bytes != 0 {
		if err := l.reserve(bytes); err != nil && bytes > 0 {
			return refusalError{err}
		}
	}
	l.total += bytes

	return nil
}

// rollBackTo returns to an earlier total. The accounts that have grown since must never be used again.
func (l *ledger) rollBackTo(total int64) {
	l.mu.Lock()
	defer l.mu.Unlock()

	_ = l.changeLocked(total - l.total)
}

// account is the part of a ledger's total that is for one purpose. Several goroutines may grow it at once.
type account struct {
	ledger *ledger
	bytes  int64
}

// soleAccount returns the account for work that needs only one.
func soleAccount(reserve func(bytes int64) error) *account {
	return &account{ledger: &ledger{reserve: reserve}}
}

func (a *account) grow(bytes int64) error {
	a.ledger.mu.Lock()
	defer a.ledger.mu.Unlock()

	if err := a.ledger.changeLocked(bytes); err != nil {
		return err
	}
	a.bytes += bytes

	return nil
}

// growInPlaceOf grows the account and empties another, or does neither.
func (a *account) growInPlaceOf(other *account, bytes int64) error {
	a.ledger.mu.Lock()
	defer a.ledger.mu.Unlock()

	if err := a.ledger.changeLocked(bytes - other.bytes); err != nil {
		return err
	}
	a.bytes += bytes
	other.bytes = 0

	return nil
}

// growByUpTo makes room for a number of things of one size, and halves that number for as long as it is refused. It
// returns the number that it has made room for, which is 0 if that would be fewer than least.
func (a *account) growByUpTo(count, least int, each int64) int {
	for ; count >= least; count /= 2 {
		if a.grow(int64(count)*each) == nil {
			return count
		}
	}

	return 0
}

// free takes bytes off the account.
func (a *account) free(bytes int64) { _ = a.grow(-bytes) }

// shrinkTo frees all that the account has above a size. No other goroutine may be using the account.
func (a *account) shrinkTo(bytes int64) { a.free(max(a.bytes-bytes, 0)) }

// bytesOf returns the size of a number of things. It does not overflow where an int has 32 bits.
func bytesOf(count, each int) int64 { return int64(count) * int64(each) }

// matrixBytes returns the size of a matrix.
func matrixBytes(rows, entries int) int64 { return bytesOf(rows+1, intBytes) + bytesOf(entries, 4) }
