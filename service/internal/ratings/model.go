package ratings

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/ids"
	"github.com/covisit/covisit/service/internal/models"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

// matrix is the item-by-item matrix. It is compute.Baskets, which stands for the whole co-occurrence matrix, or
// compute.Neighbors, which holds each item's kept neighbors, or a submatrix of those.
type matrix interface {
	Recommend(compute.Query) []compute.Scored
	Explain(preferences []compute.Scored, items []int32, limit int) [][]compute.Scored
	AppendScores(to, preferences []compute.Scored) []compute.Scored
	Bytes() int
}

// model is the results of a build of ratings. Items are numbered in order of ID.
type model struct {
	// settings are those that the results were built under, which the dataset may since have changed.
	settings settings.Ratings
	items    *ids.Table
	// popular holds every item, scored and ordered by the number of users who rated it.
	popular []compute.Scored

	// Exactly one of inMemory and paged is set.
	inMemory matrix
	paged    *pagedNeighbors
}

// newModel returns a model that still lacks its matrix. raters holds each item's number of users.
func newModel(builtUnder settings.Ratings, items *ids.Table, raters []int32) *model {
	popular := make([]compute.Scored, len(raters))
	for item, count := range raters {
		popular[item] = compute.Scored{Item: int32(item), Score: float64(count)}
	}

	slices.SortFunc(popular, func(a, b compute.Scored) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Item, b.Item))
	})

	return &model{settings: builtUnder, items: items, popular: popular}
}

func emptyModel() (*model, error) {
	baskets, err := compute.NewBasketsByItem(0, []int{0}, nil)
	if err != nil {
		return nil, fmt.Errorf("make an empty matrix: %w", err)
	}

	return &model{items: &ids.Table{}, inMemory: baskets}, nil
}

// Bytes counts a paged model's row cache as full, since it will be.
func (m *model) Bytes() int {
	const bytesPerScored = 16

	bytes := m.items.Bytes() + bytesPerScored*len(m.popular)
	if m.paged != nil {
		return bytes + int(m.paged.maxBytes)
	}

	return bytes + m.inMemory.Bytes()
}

// A history is one user's ratings in a model's terms. It has only the items that the model has.
type history struct {
	// rated holds the items in ascending order, and preferences those of them whose ratings count.
	rated       []int32
	preferences []compute.Scored
}

// history converts ratings that are in order of item. It reuses the memory of a previous history, which may be zero.
func (m *model) history(ratings []store.Rating, previous history) history {
	h := history{
		rated:       slices.Grow(previous.rated[:0], len(ratings)),
		preferences: slices.Grow(previous.preferences[:0], len(ratings)),
	}

	for _, rating := range ratings {
		item, known := m.items.Number(rating.Item)
		if !known {
			continue
		}

		h.rated = append(h.rated, item)
		if settings.RatingCounts(m.settings, rating.Value) {
			h.preferences = append(h.preferences, compute.Scored{Item: item, Score: m.settings.Preference.Of(rating.Value)})
		}
	}

	return h
}

// matrixFor returns a matrix that has at least the rows of the preferred items. For a paged model it returns
// store.ErrResultsReplaced if it must read some, and a build has replaced them.
func (m *model) matrixFor(ctx context.Context, preferences []compute.Scored) (matrix, error) {
	if m.paged == nil {
		return m.inMemory, nil
	}

	return m.paged.submatrix(preferences, m.paged.readerFor(ctx))
}

// load reads a dataset's stored results. The store leaves the neighbors out if they would take too much memory.
func (s *Service) load(ctx context.Context, dataset int64) (*model, store.Built, error) {
	var (
		items  = &ids.Table{}
		raters []int32
		paged  bool

		// The rows of a sparse matrix, one after another. An item comes either with its raters, from which the whole
		// co-occurrence matrix can be worked out, or with its kept neighbors and their weights.
		starts  = []int{0}
		columns []int32
		weights []float64
	)

	built, err := s.store.EachRatedItem(ctx, dataset, s.maxNeighborBytes, func(item store.RatedItem) {
		items.Append(item.ID)
		raters = append(raters, item.Users)

		paged = item.Deferred
		if paged {
			return
		}

		columns = append(columns, item.Raters...)
		columns = append(columns, item.Neighbors...)
		weights = append(weights, item.Weights...)
		starts = append(starts, len(columns))
	})
	if err != nil {
		return nil, store.Built{}, err
	}

	builtUnder, err := models.BuiltUnder[settings.Ratings](built)
	if err != nil {
		return nil, store.Built{}, err
	}

	m := newModel(builtUnder, items, raters)
	switch {
	case paged:
		m.paged, err = newPagedNeighbors(s.store, dataset, built.Version, s.rowCacheBytes)
	case builtUnder.Neighbors == nil:
		m.inMemory, err = compute.NewBasketsByItem(int(built.Counts["users"]), starts, columns)
	default:
		m.inMemory, err = compute.NewNeighbors(starts, columns, weights)
	}
	if err != nil {
		return nil, store.Built{}, fmt.Errorf("assemble the matrix: %w", err)
	}

	return m, built, nil
}
