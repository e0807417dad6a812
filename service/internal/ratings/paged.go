package ratings

import (
	"context"
	"fmt"
	"slices"

	"github.com/maypok86/otter/v2"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/service/internal/sliceutil"
	"github.com/covisit/covisit/store"
)

// pagedNeighbors stands for one version of a dataset's kept neighbors, when they are too large to hold in memory.
// It reads the rows that a request needs, and caches those that are most in use.
type pagedNeighbors struct {
	store            *store.Store
	dataset, version int64
	maxBytes         int64
	rows             *otter.Cache[int32, neighborRow]
}

// neighborRow is one item's kept neighbors, and the weight of each.
type neighborRow struct {
	items   []int32
	weights []float64
}

func newPagedNeighbors(st *store.Store, dataset, version, maxBytes int64) (*pagedNeighbors, error) {
	const bytesPerEntry = 128

	rows, err := otter.New(&otter.Options[int32, neighborRow]{
		MaximumWeight: uint64(max(maxBytes, 1)), // 0 would mean no bound.
		Weigher: func(_ int32, row neighborRow) uint32 {
			return uint32(bytesPerEntry + 4*cap(row.items) + 8*cap(row.weights))
		},
	})
	if err != nil {
		return nil, fmt.Errorf("make the cache of rows: %w", err)
	}

	return &pagedNeighbors{store: st, dataset: dataset, version: version, maxBytes: maxBytes, rows: rows}, nil
}

// withReader lets use read rows for as long as it likes, from a snapshot that no build can replace meanwhile.
func (p *pagedNeighbors) withReader(ctx context.Context, use func(store.NeighborReader) error) error {
	return p.store.WithNeighbors(ctx, p.dataset, p.version, use)
}

// readerFor returns a reader that goes to the database only if it is called, and holds no connection between calls.
func (p *pagedNeighbors) readerFor(ctx context.Context) store.NeighborReader {
	return func(items []int32, visit func(item int32, neighbors []int32, weights []float64)) error {
		return p.withReader(ctx, func(read store.NeighborReader) error { return read(items, visit) })
	}
}

// submatrix returns the rows of the preferred items. It calls read for those that are not cached.
func (p *pagedNeighbors) submatrix(preferences []compute.Scored, read store.NeighborReader) (matrix, error) {
	rows := make(map[int32]neighborRow, len(preferences))

	var missing []int32
	for _, preference := range preferences {
		if row, ok := p.rows.GetIfPresent(preference.Item); ok {
			rows[preference.Item] = row
		} else {
			missing = append(missing, preference.Item)
		}
	}

	if len(missing) > 0 {
		err := read(missing, func(item int32, neighbors []int32, weights []float64) {
			rows[item] = neighborRow{items: neighbors, weights: weights}
			p.rows.Set(item, rows[item])
		})
		if err != nil {
			return nil, err
		}
	}

	return newSubmatrix(rows)
}

// A submatrix is some rows of the matrix. It gives the items in them local numbers from 0, so that scoring takes no
// memory for all the other items. Local numbers are in the same order as the model's, so every sum and every tie
// comes out as it would from the whole matrix.
type submatrix struct {
	// items holds the model's number for each local number.
	items []int32
	local *compute.Neighbors
}

func newSubmatrix(rows map[int32]neighborRow) (submatrix, error) {
	var s submatrix
	for item, row := range rows {
		s.items = append(s.items, item)
		s.items = append(s.items, row.items...)
	}

	slices.Sort(s.items)
	s.items = slices.Compact(s.items)

	// An item that is only somebody's neighbor gets an empty row.
	var (
		starts  = make([]int, 1, len(s.items)+1)
		columns []int32
		weights []float64
	)
	for _, item := range s.items {
		row := rows[item]
		for _, neighbor := range row.items {
			columns = append(columns, s.localNumber(neighbor))
		}

		weights = append(weights, row.weights...)
		starts = append(starts, len(columns))
	}

	local, err := compute.NewNeighbors(starts, columns, weights)
	if err != nil {
		return submatrix{}, fmt.Errorf("assemble the rows of neighbors: %w", err)
	}
	s.local = local

	return s, nil
}

func (s submatrix) Recommend(q compute.Query) []compute.Scored {
	best := s.local.Recommend(compute.Query{
		Preferences: s.toLocal(q.Preferences),
		Limit:       q.Limit,
		Skip:        func(local int32) bool { return q.Skip(s.items[local]) },
	})

	return s.toModel(best)
}

func (s submatrix) AppendScores(to, preferences []compute.Scored) []compute.Scored {
	scores := s.local.AppendScores(nil, s.toLocal(preferences))

	return append(to, s.toModel(scores)...)
}

func (s submatrix) Explain(preferences []compute.Scored, items []int32, limit int) [][]compute.Scored {
	terms := s.local.Explain(s.toLocal(preferences), sliceutil.Map(items, s.localNumber), limit)

	return sliceutil.Map(terms, s.toModel)
}

func (s submatrix) Bytes() int { return s.local.Bytes() + 4*len(s.items) }

func (s submatrix) localNumber(item int32) int32 {
	local, _ := slices.BinarySearch(s.items, item)

	return int32(local)
}

// toLocal returns a copy of the preferences with local numbers.
func (s submatrix) toLocal(preferences []compute.Scored) []compute.Scored {
	return sliceutil.Map(preferences, func(p compute.Scored) compute.Scored {
		return compute.Scored{Item: s.localNumber(p.Item), Score: p.Score}
	})
}

// toModel gives scores the model's numbers again. It works in place.
func (s submatrix) toModel(scores []compute.Scored) []compute.Scored {
	for i := range scores {
		scores[i].Item = s.items[scores[i].Item]
	}

	return scores
}
