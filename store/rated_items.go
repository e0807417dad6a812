package store

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/covisit/covisit/store/internal/pg"
	"github.com/covisit/covisit/store/internal/wire"
)

// RatedItem is a build's result for one item. Items are numbered from 0 in bytewise order of ID.
type RatedItem struct {
	Number int32
	ID     string
	Users  int32
	// Raters numbers the users who rated it. It is nil unless scores use the whole matrix.
	Raters []int32
	// Neighbors are item numbers, best first, and Weights their weights.
	Neighbors []int32
	Weights   []float64
	// Deferred says that they were not read, and are to be had from WithNeighbors.
	Deferred bool
}

// ratedItemColumns are those that encodeRatedItem writes, and then the digest of what it wrote.
var ratedItemColumns = []string{
	"dataset_id", "number", "users", "item", "raters", "neighbors", "counts", "weights", "repeats", "digest",
}

// ratedItemsChunkBytes is about how much of the results is compared with the stored rows at once.
const ratedItemsChunkBytes = 1 << 20

// An encodedItem is a row of rated_items in the form that COPY takes.
type encodedItem struct {
	number int32
	values []byte
	digest int64
}

// PutRatedItems replaces the results for ratings with items, which may come in any order. It writes only the rows that
// differ from the stored ones.
func (b *Build) PutRatedItems(ctx context.Context, items iter.Seq[RatedItem]) error {
	if b.First {
		return b.insertRatedItems(ctx, b.encodeRatedItems(items))
	}

	// Deleting the dataset takes its lock and then the rows, so this must too.
	if err := datasetLock(b.Dataset).Shared(ctx, b.tx); err != nil {
		return err
	}

	var (
		chunk             []encodedItem
		chunkBytes, count int
	)
	for item := range b.encodeRatedItems(items) {
		item.values = slices.Clone(item.values)
		chunk = append(chunk, item)
		chunkBytes += len(item.values)
		count++

		if chunkBytes >= ratedItemsChunkBytes {
			if err := b.updateRatedItems(ctx, chunk); err != nil {
				return err
			}
			chunk, chunkBytes = chunk[:0], 0
		}
	}

	if err := b.updateRatedItems(ctx, chunk); err != nil {
		return err
	}

	_, err := b.tx.Exec(ctx, `DELETE FROM covisit.rated_items WHERE dataset_id = $1 AND number >= $2`, b.DatasetID, count)
	if err != nil {
		return fmt.Errorf("deleting the last rows of rated_items: %w", err)
	}
	return nil
}

// updateRatedItems writes those of the items that are not stored already, in place of any others of their numbers.
// It overwrites the slice.
func (b *Build) updateRatedItems(ctx context.Context, items []encodedItem) error {
	numbers := make([]int32, len(items))
	digests := make([]int64, len(items))
	for i, item := range items {
		numbers[i] = item.number
		digests[i] = item.digest
	}

	// LIMIT forces a look-up by key for each, whatever the statistics say.
	var unchanged []int32
	err := b.tx.QueryRow(ctx, `
		WITH stored AS MATERIALIZED (
			SELECT new.number, old.ctid, old.digest IS NOT DISTINCT FROM new.digest AS is_same
			FROM unnest($2::integer[], $3::bigint[]) AS new (number, digest)
			CROSS JOIN LATERAL (
				SELECT ctid, digest FROM covisit.rated_items WHERE dataset_id = $1 AND number = new.number LIMIT 1) old
		), deleted AS (
			DELETE FROM covisit.rated_items WHERE ctid = ANY (ARRAY(SELECT ctid FROM stored WHERE NOT is_same)))
		SELECT ARRAY(SELECT number FROM stored WHERE is_same ORDER BY number)`, b.DatasetID, numbers, digests).Scan(&unchanged)
	if err != nil {
		return fmt.Errorf("deleting the outdated rows of rated_items: %w", err)
	}

	changed := slices.DeleteFunc(items, func(item encodedItem) bool {
		_, found := slices.BinarySearch(unchanged, item.number)
		return found
	})
	return b.insertRatedItems(ctx, slices.Values(changed))
}

func (b *Build) insertRatedItems(ctx context.Context, items iter.Seq[encodedItem]) error {
	return copyInto(ctx, b.tx, "rated_items", ratedItemColumns, func(out *wire.Copy) error {
		for item := range items {
			if err := out.Row(); err != nil {
				return err
			}

			out.Int8(b.DatasetID)
			out.Raw(item.values)
			out.Int8(item.digest)
		}
		return nil
	})
}

// encodeRatedItems yields each item encoded, and adds it to the size of the build's results. The values are valid only
// until the next item.
func (b *Build) encodeRatedItems(items iter.Seq[RatedItem]) iter.Seq[encodedItem] {
	return func(yield func(encodedItem) bool) {
		var (
			values []byte
			runs   weightRuns
		)
		for item := range items {
			values = wire.Encode(values, func(out *wire.Copy) { encodeRatedItem(out, item, &runs) })
			b.resultBytes += int64(len(values))

			if !yield(encodedItem{number: item.Number, values: values, digest: int64(xxhash.Sum64(values))}) {
				return
			}
		}
	}
}

// encodeRatedItem writes an item's values. runs is only memory to reuse.
func encodeRatedItem(out *wire.Copy, item RatedItem, runs *weightRuns) {
	out.Int4(item.Number)
	out.Int4(item.Users)
	out.Text(item.ID)
	if item.Raters == nil {
		out.Null()
	} else {
		wire.Int4s(out, item.Raters)
	}

	wire.Packed(out, item.Neighbors)

	// The weights go in "counts" if they can be packed, and otherwise in "weights".
	if allCounts(item.Weights) {
		wire.Packed(out, item.Weights)
		out.Null()
		out.Null()
		return
	}

	out.Null()

	// A run takes a byte or so more than a weight's eight.
	runs.find(item.Weights)
	if 9*len(runs.weights) < 8*len(item.Weights) {
		out.Float8s(runs.weights)
		wire.Packed(out, runs.repeats)
	} else {
		out.Float8s(item.Weights)
		out.Null()
	}
}

// weightRuns is the run-length encoding of a row's weights. Those are sorted, and in sparse data many are equal.
type weightRuns struct {
	weights []float64
	repeats []int32
}

func (r *weightRuns) find(weights []float64) {
	r.weights = r.weights[:0]
	r.repeats = r.repeats[:0]

	for i, weight := range weights {
		if i > 0 && math.Float64bits(weight) == math.Float64bits(weights[i-1]) {
			r.repeats[len(r.repeats)-1]++
			continue
		}

		r.weights = append(r.weights, weight)
		r.repeats = append(r.repeats, 1)
	}
}

// allCounts reports whether the weights are whole numbers that wire.Packed can hold.
func allCounts(weights []float64) bool {
	for _, w := range weights {
		if w != math.Trunc(w) || w < 0 || w > math.MaxInt32 {
			return false
		}
	}
	return true
}

// ErrResultsReplaced says that a later build has replaced the results that were asked for.
var ErrResultsReplaced = errors.New("the results have been replaced")

// EachRatedItem calls visit with each item of the current results, in order; its slices are valid only during
// the call. An item that has Raters comes without Neighbors, which are then kept for SQL alone.
//
// If the neighbors might take more than maxBytes of memory, every item comes without them and is marked as Deferred.
// That decides only for results that are loaded. A caller that keeps the model it has just built must apply the same
// bound itself, as package service does.
func (s *Store) EachRatedItem(ctx context.Context, dataset, maxBytes int64, visit func(RatedItem)) (Built, error) {
	return s.loadResults(ctx, dataset, KindRatings.model(), func(tx pgx.Tx) error {
		size, err := neighborBytes(ctx, tx, dataset)
		if err != nil {
			return err
		}

		item := RatedItem{Deferred: size > maxBytes}

		rows, _ := tx.Query(ctx, `
			SELECT item, users, raters, n.* FROM covisit.rated_items
			LEFT JOIN LATERAL (SELECT neighbors, counts, weights, repeats WHERE raters IS NULL AND NOT $2) n ON true
			WHERE dataset_id = $1 ORDER BY number`, binaryResults, dataset, item.Deferred)
		return eachRawRow(rows, "reading rated_items", func(row [][]byte) error {
			item.ID = string(row[0])
			item.Users = wire.Int4(row[1])
			item.Raters = wire.AppendInt4s(item.Raters[:0], row[2])
			item.Neighbors = wire.AppendPacked(item.Neighbors[:0], row[3])
			item.Weights = appendWeights(item.Weights[:0], row[4], row[5], row[6])

			visit(item)
			item.Number++
			return nil
		})
	})
}

// neighborBytes estimates, without reading them, the most memory that the kept neighbors would take.
func neighborBytes(ctx context.Context, tx pgx.Tx, dataset int64) (int64, error) {
	// A neighbor takes 12 bytes in memory, and in all but the smallest datasets 2 or more when it is packed.
	const bytesPerPackedByte = 12 / 2

	var packed int64
	err := tx.QueryRow(ctx, `
		SELECT coalesce(sum(octet_length(neighbors)), 0) FROM covisit.rated_items
		WHERE dataset_id = $1 AND raters IS NULL`, dataset).Scan(&packed)
	if err != nil {
		return 0, fmt.Errorf("measuring the kept neighbors: %w", err)
	}
	return bytesPerPackedByte * packed, nil
}

// appendWeights appends a row's weights from its columns "counts" and "weights", at most one of which is not NULL.
// Unless "repeats" is NULL, it says how often each of the latter occurs.
func appendWeights(to []float64, counts, weights, repeats []byte) []float64 {
	to = wire.AppendPacked(to, counts)
	if repeats == nil {
		return wire.AppendFloat8s(to, weights)
	}

	// Most rows have few enough runs for this to stay on the stack.
	times := wire.AppendPacked(make([]int32, 0, 128), repeats)

	total := 0
	for _, n := range times {
		total += int(n)
	}
	to = slices.Grow(to, total)

	run := 0
	for weight := range wire.Elements(weights) {
		for range times[run] {
			to = append(to, wire.Float8(weight))
		}
		run++
	}
	return to
}

// NeighborReader calls visit with the neighbors of each of the items, which it may keep.
type NeighborReader func(items []int32, visit func(item int32, neighbors []int32, weights []float64)) error

// WithNeighbors lets use read the neighbors of one version of the results, or returns ErrResultsReplaced.
// It holds one of the requests' connections meanwhile.
func (s *Store) WithNeighbors(ctx context.Context, dataset, version int64, use func(NeighborReader) error) error {
	return withNeighbors(ctx, s.pool, dataset, version, use)
}

// ExportNeighbors is WithNeighbors on a connection of its own, so use may take as long as it likes.
func (s *Store) ExportNeighbors(ctx context.Context, dataset, version int64, use func(NeighborReader) error) error {
	return withNeighbors(ctx, s.exportPool, dataset, version, use)
}

func withNeighbors(ctx context.Context, pool *pgxpool.Pool, dataset, version int64, use func(NeighborReader) error) error {
	return pg.Read(ctx, pool, func(tx pgx.Tx) error {
		// This takes the snapshot, so the version's rows stay readable even if a build then replaces them.
		err := tx.QueryRow(ctx, `SELECT FROM covisit.models WHERE dataset_id = $1 AND name = $2 AND built_version = $3`,
			dataset, KindRatings.model(), version).Scan()
		if err != nil {
			return ifNoRows(ErrResultsReplaced, fmt.Errorf("checking the version of the neighbors: %w", err))
		}

		return use(func(items []int32, visit func(int32, []int32, []float64)) error {
			rows, _ := tx.Query(ctx, `
				SELECT number, neighbors, counts, weights, repeats FROM covisit.rated_items
				WHERE dataset_id = $1 AND number = ANY ($2)`, binaryResults, dataset, items)
			return eachRawRow(rows, "reading neighbors", func(row [][]byte) error {
				visit(wire.Int4(row[0]), wire.AppendPacked[int32](nil, row[1]), appendWeights(nil, row[2], row[3], row[4]))
				return nil
			})
		})
	})
}
