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
	// longestRow is the most neighbors that a row can have.
	longestRow int
	rows       *otter.Cache[int32, neighborRow]
}

// neighborRow is one item's kept neighbors, and the weight of each.
type neighborRow struct {
	items   []int32
	weights []float64
}

// bytesPerRow is about what a row takes besides its neighbors, in the cache or in a request's map.
const bytesPerRow = 128

func (r neighborRow) bytes() int { return bytesPerRow + 4*cap(r.items) + 8*cap(r.weights) }

func newPagedNeighbors(st *store.Store, dataset, version, maxBytes int64, longestRow int) (*pagedNeighbors, error) {
	rows, err := otter.New(&otter.Options[int32, neighborRow]{
		MaximumWeight: uint64(max(maxBytes, 1)), // 0 would mean no bound.
		Weigher:       func(_ int32, row neighborRow) uint32 { return uint32(row.bytes()) },
	})
	if err != nil {
		return nil, fmt.Errorf("make the cache of rows: %w", err)
	}

	return &pagedNeighbors{
		store: st, dataset: dataset, version: version, maxBytes: maxBytes, longestRow: longestRow, rows: rows,
	}, nil
}

// withReader lets use read rows for as long as it likes, from a snapshot that no build can replace meanwhile. It opens
// a connection of its own, and so is for exports and not for requests.
func (p *pagedNeighbors) withReader(ctx context.Context, use func(store.NeighborReader) error) error {
	return p.store.ExportNeighbors(ctx, p.dataset, p.version, use)
}

// readerFor returns a reader that goes to the database only if it is called, and holds no connection between calls.
func (p *pagedNeighbors) readerFor(ctx context.Context) store.NeighborReader {
	return func(items []int32, visit func(item int32, neighbors []int32, weights []float64)) error {
		return p.store.WithNeighbors(ctx, p.dataset, p.version, func(read store.NeighborReader) error {
			return read(items, visit)
		})
	}
}

// submatrix returns the rows of the preferred items, and counts their memory in space. It calls read for those that
// are not cached.
func (p *pagedNeighbors) submatrix(
	ctx context.Context, space *scratch, preferences []compute.Scored, read store.NeighborReader,
) (matrix, error) {
	if err := space.grow(ctx, bytesPerRow*len(preferences)); err != nil {
		return nil, err
	}

	// Cached rows count too, since the cache may drop them while they are in use here.
	var (
		rows        = make(map[int32]neighborRow, len(preferences))
		missing     []int32
		cachedBytes int
	)
	for _, preference := range preferences {
		if row, ok := p.rows.GetIfPresent(preference.Item); ok {
			rows[preference.Item] = row
			cachedBytes += row.bytes()
		} else {
			missing = append(missing, preference.Item)
		}
	}

	if err := space.grow(ctx, cachedBytes); err != nil {
		return nil, err
	}

	if err := p.readRows(ctx, space, missing, read, rows); err != nil {
		return nil, err
	}

	return newSubmatrix(ctx, space, rows)
}

// readRows adds the items' rows to rows and to the cache. A row's length is not known until it has been read, so it
// reads a few at a time, with room reserved for the longest that they could be.
func (p *pagedNeighbors) readRows(
	ctx context.Context, space *scratch, items []int32, read store.NeighborReader, rows map[int32]neighborRow,
) error {
	const (
		bytesPerRead = 8 << 20
		// A neighbor and its weight take 12 bytes, and growing their slices can leave as much again unused.
		bytesPerNeighbor = 2 * 12
	)

	largestRow := bytesPerRow + bytesPerNeighbor*p.longestRow

	for some := range slices.Chunk(items, max(bytesPerRead/largestRow, 1)) {
		unused := largestRow * len(some)
		if err := space.grow(ctx, unused); err != nil {
			return err
		}

		err := read(some, func(item int32, neighbors []int32, weights []float64) {
			row := neighborRow{items: neighbors, weights: weights}
			rows[item] = row
			p.rows.Set(item, row)
			unused -= row.bytes()
		})
		if err != nil {
			return err
		}

		if err := space.grow(ctx, -unused); err != nil {
			return err
		}
	}

	return nil
}

// A submatrix is some rows of the matrix. It gives the items in them local numbers from 0, so that scoring takes no
// memory for all the other items. Local numbers are in the same order as the model's, so every sum and every tie
// comes out as it would from the whole matrix.
type submatrix struct {
	// items holds the model's number for each local number.
	items []int32
	local *compute.Neighbors
}

// newSubmatrix counts in space what it allocates, and what scoring against the result will.
func newSubmatrix(ctx context.Context, space *scratch, rows map[int32]neighborRow) (submatrix, error) {
	const (
		bytesPerNeighbor = 4 + 8 // its local number and its weight
		// An item has a start and a row in compute.Neighbors, which also needs a number to check it.
		bytesPerItem = 8 + 48 + 4 + scoringBytesPerItem
	)

	neighbors := 0
	for _, row := range rows {
		neighbors += len(row.items)
	}

	items, err := distinctItems(ctx, space, rows, neighbors)
	if err != nil {
		return submatrix{}, err
	}

	if err := space.grow(ctx, bytesPerNeighbor*neighbors+bytesPerItem*len(items)); err != nil {
		return submatrix{}, err
	}

	var (
		s       = submatrix{items: items}
		starts  = make([]int, 1, len(items)+1)
		columns = make([]int32, 0, neighbors)
		weights = make([]float64, 0, neighbors)
	)

	// An item that is only somebody's neighbor gets an empty row.
	for _, item := range items {
		row := rows[item]
		if len(row.items) > 0 && ctx.Err() != nil {
			return submatrix{}, ctx.Err()
		}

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

// distinctItems lists the items that have rows or are in them, in ascending order. The rows have so many neighbors.
func distinctItems(ctx context.Context, space *scratch, rows map[int32]neighborRow, neighbors int) ([]int32, error) {
	var highest int32
	for item, row := range rows {
		highest = max(highest, item)
		if len(row.items) > 0 {
			highest = max(highest, slices.Max(row.items))
		}
	}

	// Few entries are quicker to sort than to mark among all items. Sorting very many would take seconds.
	entries := len(rows) + neighbors
	if entries < int(highest)/8 {
		if err := space.grow(ctx, 4*entries); err != nil {
			return nil, err
		}

		items := make([]int32, 0, entries)
		for item, row := range rows {
			items = append(items, item)
			items = append(items, row.items...)
		}
		slices.Sort(items)

		return slices.Compact(items), nil
	}

	most := min(entries, int(highest)+1)
	if err := space.grow(ctx, int(highest)+1+4*most); err != nil {
		return nil, err
	}

	present := make([]bool, int(highest)+1)
	for item, row := range rows {
		present[item] = true
		for _, neighbor := range row.items {
			present[neighbor] = true
		}
	}

	items := make([]int32, 0, most)
	for item, isPresent := range present {
		if isPresent {
			items = append(items, int32(item))
		}
	}

	return items, nil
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
