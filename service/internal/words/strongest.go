package words

import (
	"context"
	"runtime"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/sliceutil"
)

const (
	// A section is the part of a ranking that one search finds. It starts at a multiple of sectionStep, and is long
	// enough for any page that starts before the next multiple.
	sectionStep  = paging.MaxLimit
	sectionPairs = sectionStep + paging.MaxLimit
	// maxSections is how many sections one version of the results remembers.
	maxSections = 16
)

// strongestPairs serves pages of the rankings of all pairs. A search scores every pair, so it remembers the sections
// that were asked for last. It is safe for concurrent use.
type strongestPairs struct {
	pairs    *compute.WordPairs
	sections *lru.Cache[sectionKey, []wordPair]
	// searching is a semaphore for one search at a time. Each uses all cores, and may find what the next one wants.
	searching chan struct{}
	// orders is nil until a request without mirrors has needed it.
	orders atomic.Pointer[commonerOrders]
}

type sectionKey struct {
	query          compute.CollocationQuery
	withoutMirrors bool
}

type wordPair struct{ word, neighbor int32 }

func newStrongestPairs(pairs *compute.WordPairs) *strongestPairs {
	sections, _ := lru.New[sectionKey, []wordPair](maxSections) // It fails only for a size below 1.

	return &strongestPairs{pairs: pairs, sections: sections, searching: make(chan struct{}, 1)}
}

// maxBytes returns the most memory that the remembered sections and orders take.
func (s *strongestPairs) maxBytes() int {
	const wordPairBytes = 8

	return maxSections*wordPairBytes*min(sectionPairs, s.pairs.Len()) + s.pairs.Len()/8
}

// page returns what compute.WordPairs.Strongest would, for a limit of at most paging.MaxLimit. Unless orders is nil,
// it lists only the pairs that are in their commoner order.
func (s *strongestPairs) page(
	ctx context.Context, budget *memory.Budget, q compute.CollocationQuery, orders *commonerOrders,
) ([]compute.Collocation, error) {
	within := paging.Page{Limit: q.Limit, Offset: q.Offset % sectionStep}

	q.Offset -= within.Offset
	q.Limit = sectionPairs
	q.MinCount = max(q.MinCount, 1) // Every pair occurs at least once.

	section, err := s.section(ctx, budget, q, orders)
	if err != nil {
		return nil, err
	}

	return sliceutil.Map(paging.Cut(section, within), func(pair wordPair) compute.Collocation {
		return s.pairs.Pair(pair.word, pair.neighbor)
	}), nil
}

func (s *strongestPairs) section(
	ctx context.Context, budget *memory.Budget, q compute.CollocationQuery, orders *commonerOrders,
) ([]wordPair, error) {
	key := sectionKey{query: q, withoutMirrors: orders != nil}
	if section, ok := s.sections.Get(key); ok {
		return section, nil
	}

	if err := s.awaitTurn(ctx); err != nil {
		return nil, err
	}
	defer s.endTurn()

	if section, ok := s.sections.Get(key); ok {
		return section, nil
	}

	var passes func(pair int) bool
	if orders != nil {
		passes = func(pair int) bool { return orders.Test(uint(pair)) }
	}

	reservation, err := reserveSearch(ctx, budget, s.pairs.Len())
	if err != nil {
		return nil, err
	}
	defer reservation.Release()

	best, err := s.pairs.StrongestAmong(ctx, q, passes)
	if err != nil {
		return nil, err
	}

	section := sliceutil.Map(best, func(pair compute.Collocation) wordPair { return wordPair{pair.Word, pair.Neighbor} })
	s.sections.Add(key, section)

	return section, nil
}

func (s *strongestPairs) awaitTurn(ctx context.Context) error {
	select {
	case s.searching <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *strongestPairs) endTurn() { <-s.searching }

// reserveSearch reserves the memory for finding any one page among so many pairs.
func reserveSearch(ctx context.Context, budget *memory.Budget, pairs int) (*memory.Reservation, error) {
	const (
		// A search of fewer pairs is over at once, and need not wait for other work.
		minPairs = 32 << 10
		// Each core takes this many pairs at a time, keeps a selection, and has a counter for every few thousand pairs.
		pairsPerWorker, selectionBytes, pairsPerByte = 32 << 10, 512 << 10, 256
	)

	var bytes int
	if pairs > minPairs {
		workers := min(runtime.GOMAXPROCS(0), pairs/pairsPerWorker+1)
		bytes = workers * (selectionBytes + pairs/pairsPerByte)
	}

	return budget.Reserve(ctx, int64(bytes), "Ranking the word pairs", "")
}
