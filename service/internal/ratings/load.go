package ratings

import (
	"context"
	"fmt"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/ids"
	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/service/internal/models"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

// load reads a dataset's stored results. The store leaves the neighbors out if they would take too much memory.
func (s *Service) load(ctx context.Context, dataset int64) (*model, store.Built, error) {
	// Neighbors that do not fit are paged, so only the items and their raters can be too many.
	reservation := s.budget.NewReservation("Loading the results for ratings",
		"Set ratings.neighbors, so that the results can be read in parts")
	defer reservation.Release()

	l := newLoading(reservation)

	// A visit cannot fail, so it stops the reading through the context.
	readCtx, stop := context.WithCancel(ctx)
	defer stop()

	var addErr error
	built, err := s.store.EachRatedItem(readCtx, dataset, s.maxNeighborBytes, func(item store.RatedItem) {
		if addErr != nil {
			return
		}

		addErr = l.add(ctx, item)
		if addErr != nil {
			stop()
		}
	})
	if addErr != nil {
		return nil, store.Built{}, addErr
	}
	if err != nil {
		return nil, store.Built{}, err
	}

	m, err := s.assemble(ctx, dataset, built, l)
	if err != nil {
		return nil, store.Built{}, fmt.Errorf("assemble the matrix: %w", err)
	}

	return m, built, nil
}

// loading is the items of stored results, as far as they have been read.
type loading struct {
	reservation *memory.Reservation

	items   *ids.Table
	idBytes int
	raters  chunked[int32]
	paged   bool

	// The rows of a sparse matrix, one after another. An item comes either with its raters, from which the whole
	// co-occurrence matrix can be worked out, or with its kept neighbors and their weights.
	starts  chunked[int]
	columns chunked[int32]
	weights chunked[float64]
}

func newLoading(reservation *memory.Reservation) *loading {
	l := &loading{reservation: reservation, items: &ids.Table{}}
	l.starts.append(0)

	return l
}

// add reserves the memory for an item, and appends it.
func (l *loading) add(ctx context.Context, item store.RatedItem) error {
	const (
		// The table of IDs takes this much while it holds both its old slots and twice as many new ones.
		tableBytesPerItem = 120
		bytesPerItem      = tableBytesPerItem + 4 + 8
		minStep           = 64 << 10
	)

	columns := l.columns.length + len(item.Raters) + len(item.Neighbors)
	weights := l.weights.length + len(item.Weights)
	l.idBytes += len(item.ID)

	// Reserving a little ahead covers the unused ends of the chunks.
	needed := int64(bytesPerItem*(l.items.Len()+1) + l.idBytes + 4*columns + 8*weights)
	if needed+needed/16 > l.reservation.Bytes() {
		if err := l.reservation.Resize(ctx, needed+max(needed/8, minStep)); err != nil {
			return err
		}
	}

	l.items.Append(item.ID)
	l.raters.append(item.Users)
	l.paged = item.Deferred

	l.columns.append(item.Raters...)
	l.columns.append(item.Neighbors...)
	l.weights.append(item.Weights...)
	l.starts.append(l.columns.length)

	return nil
}

// assemble makes a model of all that has been read.
func (s *Service) assemble(ctx context.Context, dataset int64, built store.Built, l *loading) (*model, error) {
	builtUnder, err := models.BuiltUnder[settings.Ratings](built)
	if err != nil {
		return nil, err
	}

	wholeMatrix := builtUnder.Neighbors == nil
	users := int(built.Counts["users"])

	if err := l.reservation.Resize(ctx, l.assemblyBytes(wholeMatrix, users)); err != nil {
		return nil, err
	}

	m := s.newModel(builtUnder, l.items, l.raters.drain())

	if l.paged {
		longestRow := l.items.Len()
		if !wholeMatrix {
			longestRow = min(longestRow, *builtUnder.Neighbors)
		}

		m.scoring = newSemaphore(pagedScorersPerCore)
		m.paged, err = newPagedNeighbors(s.store, dataset, built.Version, s.rowCacheBytes, longestRow)

		return m, err
	}

	if !wholeMatrix {
		m.inMemory, err = compute.NewNeighbors(l.starts.drain(), l.columns.drain(), l.weights.drain())

		return m, err
	}

	baskets, err := compute.NewBasketsByItem(users, l.starts.drain(), l.columns.drain())
	if err != nil {
		return nil, err
	}
	m.inMemory = s.newExactMatrix(dataset, m, baskets)

	return m, nil
}

// assemblyBytes returns the most memory that is in use while a model is made of what has been read.
func (l *loading) assemblyBytes(wholeMatrix bool, users int) int64 {
	// The raters and the starts are held in chunks and in one piece.
	bytes := l.items.Bytes() + (popularBytesPerItem+2*4+2*8)*l.items.Len()

	switch {
	case l.paged:
	case wholeMatrix:
		// The chunks are garbage by the time that the raters are transposed, which takes three numbers for each user.
		// Ranking the items for the index takes three for each of those.
		bytes += 2*4*l.columns.length + (4+2*8)*(users+l.items.Len())
	default:
		// The weights are the last to be joined. Each item then gets two slices for its row, and is checked.
		bytes += 4*l.columns.length + 2*8*l.weights.length + (2*24+4)*l.items.Len()
	}

	return int64(bytes)
}

// chunked is a list whose length is not known beforehand. A slice would be copied again and again as it grew, and
// would leave several times its size as garbage.
type chunked[T int | int32 | float64] struct {
	chunks [][]T
	length int
}

func (c *chunked[T]) append(values ...T) {
	const minChunk = 256

	for len(values) > 0 {
		last := len(c.chunks) - 1
		if last < 0 || len(c.chunks[last]) == cap(c.chunks[last]) {
			c.chunks = append(c.chunks, make([]T, 0, max(c.length/16, minChunk)))
			last++
		}

		n := min(len(values), cap(c.chunks[last])-len(c.chunks[last]))
		c.chunks[last] = append(c.chunks[last], values[:n]...)
		c.length += n
		values = values[n:]
	}
}

// drain returns the list in one piece, and lets go of the chunks.
func (c *chunked[T]) drain() []T {
	all := make([]T, 0, c.length)
	for _, chunk := range c.chunks {
		all = append(all, chunk...)
	}
	*c = chunked[T]{}

	return all
}
