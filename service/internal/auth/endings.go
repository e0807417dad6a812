package auth

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/storelimits"
	"github.com/covisit/covisit/store"
)

const (
	// bytesPerEnding is the most that an entry takes in a map of numbers, which is when that has just grown.
	bytesPerEnding = 40
	// endingsPerReservation is how many endings are reserved for at a time. So many need no reservation at all.
	endingsPerReservation = 4096
	// pruneInterval is the time between two passes over all endings, to drop those whose tokens have expired.
	pruneInterval = 24 * time.Hour
)

// endings is this server's copy of the endings of tokens, which store/token_endings.go explains. It is filled at the
// first request with a token, and from then on gets only what is new.
type endings struct {
	store *store.Store

	mu        sync.RWMutex
	bySubject map[int64]int64

	// The rest is only for catchUp.

	reservation *memory.Reservation
	// reserved is the number of endings that there is memory for.
	reserved int
	// completeThrough is the number up to which all endings have been read, and prunedAt what that was at the last pruning.
	completeThrough, prunedAt int64
}

func newEndings(st *store.Store, budget *memory.Budget) *endings {
	return &endings{
		store:       st,
		bySubject:   map[int64]int64{},
		reservation: budget.NewReservation("Remembering whose tokens have ended", ""),
		reserved:    endingsPerReservation,
	}
}

// hasEnded reports whether a token's user or dataset has had an ending since the token was made.
func (e *endings) hasEnded(token *Token) bool {
	subjects := e.store.TokenSubjects(token.Dataset, token.User)

	e.mu.RLock()
	defer e.mu.RUnlock()

	return max(e.bySubject[subjects[0]], e.bySubject[subjects[1]]) > token.LastEnding
}

// catchUp reads the endings that are new. If it is cut short, the next call goes on from there. No two calls may overlap.
func (e *endings) catchUp(ctx context.Context) (*endings, error) {
	newest := e.completeThrough

	err := e.store.TokenEndings(ctx, e.completeThrough, func(subject, number int64) error {
		newest = number
		e.completeThrough = number - 1 // More endings may have this number.

		return e.add(ctx, subject, number)
	})
	if err != nil {
		return nil, err
	}

	e.completeThrough = newest
	e.pruneIfDue()

	return e, nil
}

func (e *endings) add(ctx context.Context, subject, number int64) error {
	if len(e.bySubject) >= e.reserved {
		if err := e.reservation.Grow(ctx, endingsPerReservation*bytesPerEnding); err != nil {
			return err
		}

		e.reserved += endingsPerReservation
	}

	e.mu.Lock()
	defer e.mu.Unlock()

	e.bySubject[subject] = number

	return nil
}

// pruneIfDue drops the endings that no longer matter. An ending's number is also its time, so the newest serves as the
// clock. The map keeps its memory for later endings, and so the reservation stays.
func (e *endings) pruneIfDue() {
	if e.completeThrough-e.prunedAt < pruneInterval.Microseconds() {
		return
	}

	e.prunedAt = e.completeThrough
	oldest := e.completeThrough - storelimits.TokenEndingLifetime.Microseconds()

	e.mu.Lock()
	defer e.mu.Unlock()

	maps.DeleteFunc(e.bySubject, func(_, number int64) bool { return number < oldest })
}
