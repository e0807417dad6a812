package ratings

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/panics"
	"github.com/covisit/covisit/service/internal/modelcache"
)

// listsBeforeIndex is how many lists a model answers before it is indexed. Indexing takes as long as a hundred lists or
// more, which would be wasted on results that are hardly read before the next build replaces them.
const listsBeforeIndex = 32

// exactMatrix is the whole co-occurrence matrix. Once it is in demand it is indexed in the background, if that pays and
// fits. No request waits for that, and the answers are the same with and without the index.
type exactMatrix struct {
	// baskets is replaced by its indexed copy.
	baskets atomic.Pointer[compute.Baskets]
	bytes   int

	// untilIndex counts the lists down, and the one that takes it to 0 starts index. That is nil if there is to be none.
	untilIndex atomic.Int64
	index      func()
}

// newExactMatrix returns the matrix for a model that is kept as each user's items.
func (s *Service) newExactMatrix(dataset int64, m *model, baskets *compute.Baskets) *exactMatrix {
	room := int(s.maxIndexedBytes) - m.itemBytes() - baskets.Bytes()
	kept, temporary := baskets.IndexBytes(room)

	e := &exactMatrix{bytes: baskets.Bytes() + kept}
	e.baskets.Store(baskets)
	e.untilIndex.Store(listsBeforeIndex)

	if kept > 0 {
		e.index = func() {
			err := panics.Catch(func() error { return s.index(dataset, e, room, temporary) })

			if errors.Is(err, panics.Err) {
				slog.Error("could not index the ratings; lists stay slower", "error", err)
			} else if err != nil {
				e.untilIndex.Store(listsBeforeIndex) // The server was busy, and may not be later.
			}
		}
	}

	return e
}

var (
	errIndexingAnother = errors.New("another model is being indexed")
	errNotCached       = errors.New("the model is not in the cache")
)

// index gives a dataset's cached matrix an index of at most maxBytes. A server makes one at a time, on one core.
func (s *Service) index(dataset int64, e *exactMatrix, maxBytes, temporaryBytes int) error {
	if !s.indexing.TryLock() {
		return errIndexingAnother
	}
	defer s.indexing.Unlock()

	// The cache has reserved the index with the model, and the hold keeps that reservation for as long as this works.
	cache, key := s.loader.Registry.Cache(), modelcache.Key{Dataset: dataset, Model: Model}

	held, release, ok := modelcache.GetAndHold[*model](cache, key)
	if !ok {
		return errNotCached
	}
	defer release()

	if held.inMemory != e {
		return errNotCached
	}

	ctx, stop := whileCached(cache, key, held)
	defer stop()

	reservation, err := s.budget.Reserve(ctx, int64(temporaryBytes), "Indexing the ratings", "")
	if err != nil {
		return err
	}
	defer reservation.Release()

	indexed, err := e.baskets.Load().Indexed(ctx, maxBytes)
	if err != nil {
		return err
	}
	e.baskets.Store(indexed)

	return nil
}

// whileCached returns a context that ends soon after a build replaces a model, or the cache drops it.
func whileCached(cache *modelcache.Cache, key modelcache.Key, m *model) (context.Context, context.CancelFunc) {
	const interval = 100 * time.Millisecond

	ctx, cancel := context.WithCancel(context.Background())

	go func() {
		for ticks := time.Tick(interval); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
			}

			if cached, _, _ := modelcache.Get[*model](cache, key); cached != m {
				cancel()
			}
		}
	}()

	return ctx, cancel
}

// Bytes counts the index from the start, since the cache asks only once.
func (e *exactMatrix) Bytes() int { return e.bytes }

func (e *exactMatrix) Recommend(q compute.Query) []compute.Scored {
	if e.index != nil && len(q.Preferences) > 0 && e.untilIndex.Add(-1) == 0 {
		go e.index()
	}

	return e.baskets.Load().Recommend(q)
}

func (e *exactMatrix) Explain(preferences []compute.Scored, items []int32, limit int) [][]compute.Scored {
	return e.baskets.Load().Explain(preferences, items, limit)
}

func (e *exactMatrix) AppendScores(to, preferences []compute.Scored) []compute.Scored {
	return e.baskets.Load().AppendScores(to, preferences)
}

// scratchBytes returns the most that scoring takes besides its sums for the items.
func (e *exactMatrix) scratchBytes(need scoring) int {
	baskets := e.baskets.Load()
	users := baskets.Len()

	bytes := scoringBytesPerUser * users
	if !need.explain {
		return bytes
	}

	// An explanation lists the preferred items that each user has, and makes a bitset of each popular one's users.
	bytes += 2 * 8 * users
	for _, preference := range need.preferences {
		raters := len(baskets.Holders(preference.Item))

		bytes += 4 * raters
		if raters > users/64 {
			bytes += users / 8
		}
	}

	return bytes
}
