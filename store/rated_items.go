package store

import (
	"context"
	"errors"
	"iter"
	"math"
	"slices"

	"github.com/jackc/pgx/v5"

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

// PutRatedItems replaces the results for ratings with items, which may come in any order.
func (b *Build) PutRatedItems(ctx context.Context, items iter.Seq[RatedItem]) error {
	columns := []string{"number", "users", "item", "raters", "neighbors", "counts", "weights"}
	return replaceResults(ctx, b, "rated_items", columns, items, func(out *wire.Copy, _ int32, item RatedItem) {
		out.Int4(item.Number)
		out.Int4(item.Users)
		out.Text(item.ID)
		if item.Raters == nil {
			out.Null()
		} else {
			wire.Int4s(out, item.Raters)
		}
		wire.Packed(out, item.Neighbors)
		if allCounts(item.Weights) {
			wire.Packed(out, item.Weights)
			out.Null()
		} else {
			out.Null()
			out.Float8s(item.Weights)
		}
	})
}

// allCounts reports whether the weights can be packed.
func allCounts(weights []float64) bool {
	return !slices.ContainsFunc(weights, func(w float64) bool { return w != math.Trunc(w) || w < 0 || w > math.MaxInt32 })
}

// ErrResultsReplaced says that a later build has replaced the results that were asked for.
var ErrResultsReplaced = errors.New("the results have been replaced")

// EachRatedItem calls visit with each item of the current results, in order; its slices are valid only during
// the call. An item that has Raters comes without Neighbors, which are then kept for SQL alone. So do all, marked
// as Deferred, if their neighbors might take more than maxBytes of memory.
func (s *Store) EachRatedItem(ctx context.Context, dataset, maxBytes int64, visit func(RatedItem)) (Built, error) {
	return s.loadResults(ctx, dataset, KindRatings, func(tx pgx.Tx) error {
		var item RatedItem
		// A neighbor takes 12 bytes in memory, and in all but the smallest datasets 2 or more in this column.
		err := tx.QueryRow(ctx, `
			SELECT 6 * coalesce(sum(octet_length(neighbors)), 0) > $2 FROM covisit.rated_items WHERE dataset_id = $1 AND raters IS NULL`,
			dataset, maxBytes).Scan(&item.Deferred)
		if err != nil {
			return err
		}
		rows, _ := tx.Query(ctx, `
			SELECT item, users, raters, n.* FROM covisit.rated_items
			LEFT JOIN LATERAL (SELECT neighbors, counts, weights WHERE raters IS NULL AND NOT $2) n ON true
			WHERE dataset_id = $1 ORDER BY number`, binaryResults, dataset, item.Deferred)
		return eachRaw(rows, func(row [][]byte) error {
			item.ID, item.Users = string(row[0]), wire.Int4(row[1])
			item.Raters = wire.AppendInt4s(item.Raters[:0], row[2])
			item.Neighbors, item.Weights = appendNeighbors(item.Neighbors[:0], item.Weights[:0], row[3:])
			visit(item)
			item.Number++
			return nil
		})
	})
}

func appendNeighbors(neighbors []int32, weights []float64, columns [][]byte) ([]int32, []float64) {
	return wire.AppendPacked(neighbors, columns[0]), wire.AppendFloat8s(wire.AppendPacked(weights, columns[1]), columns[2])
}

// NeighborReader calls visit with the neighbors of each of the items, which it may keep.
type NeighborReader func(items []int32, visit func(item int32, neighbors []int32, weights []float64)) error

// WithNeighbors lets use read the neighbors of one version of the results for as long as it likes, or returns ErrResultsReplaced.
func (s *Store) WithNeighbors(ctx context.Context, dataset, version int64, use func(NeighborReader) error) error {
	return s.read(ctx, func(tx pgx.Tx) error {
		err := tx.QueryRow(ctx, `SELECT FROM covisit.models WHERE dataset_id = $1 AND name = $2 AND built_version = $3`,
			dataset, KindRatings, version).Scan()
		if err != nil {
			return orMissing(err, ErrResultsReplaced)
		}
		return use(func(items []int32, visit func(int32, []int32, []float64)) error {
			rows, _ := tx.Query(ctx, `
				SELECT number, neighbors, counts, weights FROM covisit.rated_items WHERE dataset_id = $1 AND number = ANY ($2)`,
				binaryResults, dataset, items)
			return eachRaw(rows, func(row [][]byte) error {
				neighbors, weights := appendNeighbors(nil, nil, row[1:])
				visit(wire.Int4(row[0]), neighbors, weights)
				return nil
			})
		})
	})
}
