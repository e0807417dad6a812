package store

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"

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

// PutRatedItems replaces the results for ratings with items, which may come in any order.
func (b *Build) PutRatedItems(ctx context.Context, items iter.Seq[RatedItem]) error {
	columns := []string{"number", "users", "item", "raters", "neighbors", "counts", "weights"}
	return replaceResults(ctx, b, "rated_items", columns, items, func(out *wire.Copy, item RatedItem) {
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
		} else {
			out.Null()
			out.Float8s(item.Weights)
		}
	})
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
			LEFT JOIN LATERAL (SELECT neighbors, counts, weights WHERE raters IS NULL AND NOT $2) n ON true
			WHERE dataset_id = $1 ORDER BY number`, binaryResults, dataset, item.Deferred)
		return eachRawRow(rows, "reading rated_items", func(row [][]byte) error {
			item.ID = string(row[0])
			item.Users = wire.Int4(row[1])
			item.Raters = wire.AppendInt4s(item.Raters[:0], row[2])
			item.Neighbors = wire.AppendPacked(item.Neighbors[:0], row[3])
			item.Weights = appendWeights(item.Weights[:0], row[4], row[5])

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
func appendWeights(to []float64, counts, weights []byte) []float64 {
	to = wire.AppendPacked(to, counts)
	return wire.AppendFloat8s(to, weights)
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
				SELECT number, neighbors, counts, weights FROM covisit.rated_items
				WHERE dataset_id = $1 AND number = ANY ($2)`, binaryResults, dataset, items)
			return eachRawRow(rows, "reading neighbors", func(row [][]byte) error {
				visit(wire.Int4(row[0]), wire.AppendPacked[int32](nil, row[1]), appendWeights(nil, row[2], row[3]))
				return nil
			})
		})
	})
}
