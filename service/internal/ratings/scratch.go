package ratings

import (
	"context"
	"fmt"
	"runtime"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/store"
)

const (
	// So many requests for each core may score against one model at once. More would finish no sooner, and each holds
	// arrays as long as the users and the items. Those of a paged model spend most of their time waiting for rows.
	scorersPerCore      = 2
	pagedScorersPerCore = 8

	// unreservedScratch is what scoring may take without a reservation, so that an ordinary request never waits for
	// memory. The semaphore bounds the sum.
	unreservedScratch = 1 << 20

	// Package compute keeps a sum for each item, and a list of those touched. For the whole matrix it does the same
	// for the users, and then copies their sums.
	scoringBytesPerItem = 8 + 4
	scoringBytesPerUser = 8 + 4 + bytesPerScored
	// It keeps up to two copies of the preferences, and an explanation has a counter and a set for each.
	scoringBytesPerPreference = 2*bytesPerScored + 32
)

func newSemaphore(perCore int) chan struct{} {
	return make(chan struct{}, perCore*runtime.GOMAXPROCS(0))
}

// scoring says what a matrix is needed for.
type scoring struct {
	preferences []compute.Scored
	// explain says that the scores will be explained too.
	explain bool
	// read, unless nil, is how a paged model is to read its rows.
	read store.NeighborReader
}

// acquire returns a matrix that has at least the rows of the preferred items, once it is the caller's turn and the
// memory for scoring has been reserved. The caller must call release when it has its scores, and before it acquires
// again.
//
// For a paged model it returns store.ErrResultsReplaced if it must read rows, and a build has replaced them.
func (m *model) acquire(ctx context.Context, need scoring) (_ matrix, release func(), _ error) {
	select {
	case m.scoring <- struct{}{}:
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}

	space := &scratch{budget: m.budget}
	if m.paged != nil {
		space.remedy = "Lower ratings.neighbors"
	}

	end := func() {
		space.release()
		<-m.scoring
	}

	// This is deferred so that a panic does not keep the turn for ever.
	acquired := false
	defer func() {
		if !acquired {
			end()
		}
	}()

	weights, err := m.matrixIn(ctx, space, need)
	if err != nil {
		return nil, nil, fmt.Errorf("prepare to score %d items: %w", len(need.preferences), err)
	}
	acquired = true

	return weights, end, nil
}

// matrixIn returns the matrix for a need, and counts in space what scoring against it takes.
func (m *model) matrixIn(ctx context.Context, space *scratch, need scoring) (matrix, error) {
	bytes := scoringBytesPerPreference * len(need.preferences)
	if m.paged == nil {
		bytes += scoringBytesPerItem * m.items.Len()
	}
	if exact, ok := m.inMemory.(*exactMatrix); ok {
		bytes += exact.scratchBytes(need)
	}

	if err := space.grow(ctx, bytes); err != nil {
		return nil, err
	}

	if m.paged == nil {
		return m.inMemory, nil
	}

	read := need.read
	if read == nil {
		read = m.paged.readerFor(ctx)
	}

	return m.paged.submatrix(ctx, space, need.preferences, read)
}

// scratch counts the memory that scoring one user takes, and reserves it once it is much.
type scratch struct {
	budget *memory.Budget
	remedy string

	bytes       int
	reservation *memory.Reservation
}

// grow counts that many bytes more, or fewer if it is negative.
func (s *scratch) grow(ctx context.Context, bytes int) error {
	s.bytes += bytes

	if s.reservation == nil {
		if s.bytes <= unreservedScratch {
			return nil
		}
		s.reservation = s.budget.NewReservation("Scoring the items", s.remedy)
	}

	return s.reservation.Resize(ctx, int64(s.bytes))
}

func (s *scratch) release() {
	if s.reservation != nil {
		s.reservation.Release()
	}
}
