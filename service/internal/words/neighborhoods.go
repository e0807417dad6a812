package words

import (
	"context"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/contingency"
	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/wordindex"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/sliceutil"
	"github.com/covisit/covisit/store"
)

// collocationBytes is what a row of a long list takes: a compute.Collocation, and its entry in a selection.
const collocationBytes = 56 + 32

// A storedNeighborhood is a word's row of the counted pairs.
type storedNeighborhood struct {
	*model
	built  store.Built
	number int32
	budget *memory.Budget
}

func (n storedNeighborhood) best(ctx context.Context, q compute.CollocationQuery) ([]compute.Collocation, error) {
	neighbors, _ := n.pairs.Row(n.number)

	reservation, err := reserveSearch(ctx, n.budget, len(neighbors))
	if err != nil {
		return nil, err
	}
	defer reservation.ReleaseAfterRequest(ctx)

	// Only an export has more rows than a search always has room for.
	if rows := min(q.Limit, len(neighbors)); rows > paging.MaxLimit {
		if err := reservation.Grow(ctx, collocationBytes*int64(rows)); err != nil {
			return nil, err
		}
	}

	return n.pairs.NeighborsContext(ctx, n.number, q)
}

func (n storedNeighborhood) pair(ctx context.Context, neighbor string) (compute.Collocation, error) {
	number, err := n.find(ctx, neighbor)
	if err != nil {
		return compute.Collocation{}, err
	}

	return n.pairs.Pair(n.number, number), nil
}

func (n storedNeighborhood) word(number int32) string { return n.words.Name(number) }

func (n storedNeighborhood) describe() Neighbors {
	return Neighbors{Ranking: paging.NewRanking([]Collocation{}, n.built), Total: n.pairs.Total(n.number)}
}

func (storedNeighborhood) close() {}

// A countedNeighborhood is a word's neighbors as the index has them under one query's filter and window.
type countedNeighborhood struct {
	*search
	counts *wordindex.Neighborhood
}

func (s *Service) countNeighborhood(ctx context.Context, q Query, word string) (neighborhood, error) {
	r, err := s.startSearch(ctx, q.Dataset, q.Filter, "Lower offset")
	if err != nil {
		return nil, err
	}

	n := countedNeighborhood{search: r}

	number, err := r.find(ctx, word)
	if err == nil {
		n.counts, err = r.Neighborhood(ctx, number, r.window(q.Window, q.Direction), r.in, r.reserve)
	}
	if err != nil {
		r.close()
		return nil, err
	}

	return n, nil
}

func (n countedNeighborhood) best(_ context.Context, q compute.CollocationQuery) ([]compute.Collocation, error) {
	page := paging.Page{Limit: q.Limit, Offset: q.Offset}
	neighbors := paging.Cut(n.counts.Best(contingency.Figure(q.Sort), q.MinCount, paging.End(page)), page)

	if err := n.reserve(collocationBytes * int64(len(neighbors))); err != nil {
		return nil, err
	}

	return sliceutil.Map(neighbors, n.collocation), nil
}

func (n countedNeighborhood) pair(ctx context.Context, neighbor string) (compute.Collocation, error) {
	number, err := n.find(ctx, neighbor)
	if err != nil {
		return compute.Collocation{}, err
	}

	return n.collocation(number), nil
}

func (n countedNeighborhood) collocation(neighbor int32) compute.Collocation {
	table := n.counts.Table(neighbor)
	if table.Both == 0 {
		return compute.Collocation{Neighbor: neighbor}
	}

	return compute.Collocation{
		Neighbor:          neighbor,
		Count:             table.Both,
		RelativeFrequency: table.Figure(contingency.RelativeFrequency),
		PMI:               table.PMI(),
		LogDice:           table.LogDice(),
		TScore:            table.TScore(),
		LLR:               table.LLR(),
	}
}

func (n countedNeighborhood) word(number int32) string { return n.Lexicon().Words[number] }

func (n countedNeighborhood) describe() Neighbors {
	page := Neighbors{Ranking: paging.NewRanking([]Collocation{}, n.built), Total: n.counts.Total()}
	page.Notes = n.notes()

	return page
}
