package store

import (
	"context"
	"iter"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/internal/usage"
	"github.com/covisit/covisit/store/internal/wire"
)

// A chunk of a merge ends at whichever of these comes first.
const (
	chunkRows  = 5000
	chunkBytes = 8 << 20
)

// keyedRows loads a table that has one row for each dataset and key: the catalog, the texts, the dishes or the shops.
// Uploads to it take turns, so a merge can delete the old rows and COPY the new ones in, a chunk at a time.
type keyedRows[Row any] struct {
	table string
	// columns are those after dataset_id. The first is the key.
	columns []string
	// rows are the upload's, and their keys are distinct.
	rows iter.Seq2[Row, error]

	key func(Row) string
	// size gives how many records a row holds, and about how many bytes.
	size func(Row) (records, bytes int)
	// encode writes a row's columns.
	encode func(*wire.Copy, Row)
	// combine joins a stored row, given as its binary values, with an uploaded one, and says how many records the
	// stored one held. If it is nil, a row holds one record and the upload replaces it.
	combine func(stored [][]byte, uploaded Row) (combined Row, storedRecords int)
	// combinedColumns, unless nil, are the only columns that combine is given. The first is the key.
	combinedColumns []string
	// reserve, unless nil, is told of the large stored rows that combine is given, until their chunk has been written.
	reserve usage.Reserve
}

func (k keyedRows[Row]) loader(kind Kind) loader {
	return loader{kind: kind, table: k.table, exclusive: true, fill: k.fill, merge: k.merge}
}

func (k keyedRows[Row]) fill(ctx context.Context, tx pgx.Tx, dataset int64) (stored int64, err error) {
	return k.insert(ctx, tx, dataset, k.rows)
}

// insert writes rows whose keys the table lacks, and returns how many records they hold.
func (k keyedRows[Row]) insert(ctx context.Context, tx pgx.Tx, dataset int64, rows iter.Seq2[Row, error]) (int64, error) {
	var inserted int64
	err := copyInto(ctx, tx, k.table, append([]string{"dataset_id"}, k.columns...), func(out *wire.Copy) error {
		for row, err := range rows {
			if err != nil {
				return err
			}

			if err := out.Row(); err != nil {
				return err
			}

			out.Int8(dataset)
			k.encode(out, row)

			records, _ := k.size(row)
			inserted += int64(records)
		}
		return nil
	})
	return inserted, err
}

// fillInChunks is fill for rows whose source uses the transaction too, which it could not do during one long COPY.
func (k keyedRows[Row]) fillInChunks(ctx context.Context, tx pgx.Tx, dataset int64) (stored int64, err error) {
	return k.eachChunk(func(chunk []Row) error {
		_, err := k.insertChunk(ctx, tx, dataset, chunk)
		return err
	})
}

func (k keyedRows[Row]) merge(ctx context.Context, tx pgx.Tx, dataset int64) (stored, added int64, err error) {
	stored, err = k.eachChunk(func(chunk []Row) error {
		addedByChunk, err := k.mergeChunk(ctx, tx, dataset, chunk)
		added += addedByChunk
		return err
	})
	return stored, added, err
}

// eachChunk calls write with each chunk of the rows, and returns how many records they hold.
func (k keyedRows[Row]) eachChunk(write func(chunk []Row) error) (stored int64, err error) {
	var (
		chunk []Row
		size  int
	)
	for row, err := range k.rows {
		if err != nil {
			return 0, err
		}

		records, bytes := k.size(row)
		stored += int64(records)
		size += bytes
		chunk = append(chunk, row)
		if size >= chunkBytes || len(chunk) == chunkRows {
			if err := write(chunk); err != nil {
				return 0, err
			}
			chunk, size = nil, 0
		}
	}

	return stored, write(chunk)
}

// mergeChunk writes some rows in place of the stored ones with their keys, and returns how many records that added.
func (k keyedRows[Row]) mergeChunk(ctx context.Context, tx pgx.Tx, dataset int64, chunk []Row) (added int64, err error) {
	meter := k.reserve.NewMeter()
	defer meter.Release()

	deleted, err := k.takeStored(ctx, tx, dataset, chunk, &meter)
	if err != nil {
		return 0, err
	}

	inserted, err := k.insertChunk(ctx, tx, dataset, chunk)
	return inserted - deleted, err
}

func (k keyedRows[Row]) insertChunk(ctx context.Context, tx pgx.Tx, dataset int64, chunk []Row) (int64, error) {
	return k.insert(ctx, tx, dataset, func(yield func(Row, error) bool) {
		for _, row := range chunk {
			if !yield(row, nil) {
				return
			}
		}
	})
}

// takeStored deletes the stored rows that have the chunk's keys, and combines each into the chunk's row.
// It returns how many records they held.
func (k keyedRows[Row]) takeStored(ctx context.Context, tx pgx.Tx, dataset int64, chunk []Row, meter *usage.Meter) (int64, error) {
	keys := make([]string, len(chunk))
	indexOf := make(map[string]int, len(chunk))
	for i, row := range chunk {
		keys[i] = k.key(row)
		indexOf[keys[i]] = i
	}

	keyColumn := k.columns[0]
	returning := keyColumn
	if k.combinedColumns != nil {
		returning = strings.Join(k.combinedColumns, ", ")
	} else if k.combine != nil {
		returning = strings.Join(k.columns, ", ")
	}

	// The subquery hides the dataset's ID from the planner. That takes a dataset which its statistics have not seen yet
	// to have one row, and would read all of it to find the keys.
	rows, _ := tx.Query(ctx, `
		DELETE FROM covisit.`+k.table+` WHERE dataset_id = (SELECT $1::bigint) AND `+keyColumn+` = ANY ($2)
		RETURNING `+returning,
		binaryResults, dataset, keys)

	var deleted int64
	err := eachRawRow(rows, "replacing rows of "+k.table, func(stored [][]byte) error {
		if k.combine == nil {
			deleted++
			return nil
		}

		if err := reserveIfLarge(meter, rowBytes(stored)); err != nil {
			return err
		}

		i := indexOf[string(stored[0])]
		combined, records := k.combine(stored, chunk[i])

		chunk[i] = combined
		deleted += int64(records)
		return nil
	})
	return deleted, err
}

// reserveIfLarge adds a stored row of that size to a chunk's meter, unless it is too small to matter.
func reserveIfLarge(meter *usage.Meter, size int) error {
	// Up to this size, a whole chunk of stored rows takes no more than the upload's own chunk may.
	const smallRowBytes = chunkBytes / chunkRows

	if size <= smallRowBytes {
		return nil
	}
	return meter.Add(int64(size))
}

func rowBytes(row [][]byte) (size int) {
	for _, value := range row {
		size += len(value)
	}
	return size
}
