package ratings

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/ids"
	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/rank"
	"github.com/covisit/covisit/service/internal/settings"
)

const (
	// bytesPerScored is the size of a compute.Scored.
	bytesPerScored = 16
	// popularBytesPerItem is what an item takes in a model's list of popular items, with its position there.
	popularBytesPerItem = bytesPerScored + 4
)

// matrix is the item-by-item matrix. It is an exactMatrix, which stands for the whole co-occurrence matrix, or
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
	// popularPositions holds each item's position in popular.
	popularPositions []int32
	popularID        rank.OrderingID

	// Exactly one of inMemory and paged is set.
	inMemory matrix
	paged    *pagedNeighbors

	// scoring is a semaphore on the requests that score at once, and budget is where they reserve their memory.
	scoring chan struct{}
	budget  *memory.Budget
}

// newModel returns a model that still lacks its matrix. raters holds each item's number of users.
func (s *Service) newModel(builtUnder settings.Ratings, items *ids.Table, raters []int32) *model {
	popular := make([]compute.Scored, len(raters))
	for item, count := range raters {
		popular[item] = compute.Scored{Item: int32(item), Score: float64(count)}
	}

	slices.SortFunc(popular, func(a, b compute.Scored) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Item, b.Item))
	})

	positions := make([]int32, len(popular))
	for position, scored := range popular {
		positions[scored.Item] = int32(position)
	}

	return &model{
		settings:         builtUnder,
		items:            items,
		popular:          popular,
		popularPositions: positions,
		popularID:        rank.NewOrderingID(),
		scoring:          newSemaphore(scorersPerCore),
		budget:           s.budget,
	}
}

func (s *Service) emptyModel() (*model, error) {
	baskets, err := compute.NewBasketsByItem(0, []int{0}, nil)
	if err != nil {
		return nil, fmt.Errorf("make an empty matrix: %w", err)
	}

	m := s.newModel(settings.Ratings{}, &ids.Table{}, nil)
	m.inMemory = s.newExactMatrix(0, m, baskets)

	return m, nil
}

// Bytes counts a paged model's row cache as full, since it will be.
func (m *model) Bytes() int {
	if m.paged != nil {
		return m.itemBytes() + int(m.paged.maxBytes)
	}

	return m.itemBytes() + m.inMemory.Bytes()
}

// itemBytes returns the memory of all but the matrix.
func (m *model) itemBytes() int { return m.items.Bytes() + popularBytesPerItem*len(m.popular) }
