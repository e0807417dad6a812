package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/pg"
	"github.com/covisit/covisit/store/internal/wire"
)

// The tables of data and results are large, so they are written by COPY and read as raw values, both in Postgres's
// binary format. This file has the statements' side of that, and package wire the format's.

// binaryResults, as a query's first argument, has its values sent in the format that package wire reads.
var binaryResults = pgx.QueryResultFormats{pgx.BinaryFormatCode}

// errCopyEnded is what either end of copyInto's pipe gets once the other has stopped.
var errCopyEnded = errors.New("COPY has ended")

// copyInto streams the rows that write gives into a table. It calls write on the caller's goroutine, so that a panic
// in it reaches the caller, and returns an error of write's as it is.
func copyInto(ctx context.Context, tx pgx.Tx, table string, columns []string, write func(*wire.Copy) error) (err error) {
	reader, writer := io.Pipe()
	copied := make(chan error, 1)
	go func() {
		sql := `COPY covisit.` + table + ` (` + strings.Join(columns, ", ") + `) FROM STDIN BINARY`
		_, err := tx.Conn().PgConn().CopyFrom(ctx, reader, sql)
		reader.CloseWithError(errCopyEnded)
		if err != nil {
			err = fmt.Errorf("writing to %s: %w", table, err)
		}
		copied <- err
	}()

	// This is deferred so that the connection is free again even after a panic.
	defer func() {
		writer.CloseWithError(errCopyEnded) // It aborts the COPY, unless the stream was complete.
		copyErr := <-copied

		// If write failed by itself, Postgres only echoes that. Otherwise Postgres's error is the cause.
		if err == nil || errors.Is(err, errCopyEnded) {
			err = copyErr
		}
	}()

	out := wire.NewCopy(writer, uint16(len(columns)))
	if err := write(out); err != nil {
		return err
	}

	if err := out.Close(); err != nil {
		return err
	}
	return writer.Close()
}

// eachRawRow calls visit with the binary values of each row, which are valid only during the call. An error of visit's
// is returned as it is. One of the query's is wrapped with doing, such as "reading the catalog".
func eachRawRow(rows pgx.Rows, doing string, visit func(row [][]byte) error) error {
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows.RawValues()); err != nil {
			return err
		}
	}

	if err := rows.Err(); err != nil {
		return fmt.Errorf("%s: %w", doing, err)
	}
	return nil
}

// findRecord returns one record of a dataset, or ErrNoDataset or ErrNoRecord. The query sees the dataset as d and the
// record's ID as $2, and its first column is never NULL.
func findRecord[Record any](
	ctx context.Context, s *Store, dataset, id, query string, decode func(row [][]byte) Record,
) (Record, error) {
	var (
		record              Record
		hasDataset, isFound bool
	)
	rows, _ := s.pool.Query(ctx, `
		SELECT record.* FROM covisit.datasets d LEFT JOIN LATERAL (`+query+`) record ON true WHERE d.name = $1`,
		binaryResults, dataset, id)
	err := eachRawRow(rows, "reading a record of "+dataset, func(row [][]byte) error {
		hasDataset = true
		isFound = row[0] != nil
		if isFound {
			record = decode(row)
		}
		return nil
	})

	switch {
	case err != nil:
		return record, err
	case !hasDataset:
		return record, ErrNoDataset
	case !isFound:
		return record, ErrNoRecord
	default:
		return record, nil
	}
}

// preferIndexOrder has the transaction's queries get their order from an index. To read all of a dataset's rows in
// order of key, the planner would otherwise often sort them, which is slower.
func preferIndexOrder(ctx context.Context, tx pgx.Tx) error {
	if _, err := tx.Exec(ctx, `SET LOCAL enable_sort = off`); err != nil {
		return fmt.Errorf("turning sorts off: %w", err)
	}
	return nil
}

// restoreSorts undoes preferIndexOrder.
func restoreSorts(ctx context.Context, tx pgx.Tx) error {
	if _, err := tx.Exec(ctx, `SET LOCAL enable_sort TO DEFAULT`); err != nil {
		return fmt.Errorf("turning sorts on again: %w", err)
	}
	return nil
}

// readInOrder calls read for queries that take their order from an index, and whose rows may be taken slowly.
func (b *Build) readInOrder(ctx context.Context, read func() error) error {
	if err := preferIndexOrder(ctx, b.tx); err != nil {
		return err
	}
	if err := pg.ReadSlowly(ctx, b.tx, read); err != nil {
		return err
	}
	return restoreSorts(ctx, b.tx)
}

// clearTable deletes a dataset's rows from a table of data or results.
func clearTable(ctx context.Context, tx pgx.Tx, table string, dataset int64) error {
	if _, err := tx.Exec(ctx, `DELETE FROM covisit.`+table+` WHERE dataset_id = $1`, dataset); err != nil {
		return fmt.Errorf("clearing %s: %w", table, err)
	}
	return nil
}

// sendIfAny spares an empty batch its round trip.
func sendIfAny(ctx context.Context, tx pgx.Tx, batch *pgx.Batch) error {
	if batch.Len() == 0 {
		return nil
	}
	return tx.SendBatch(ctx, batch).Close()
}
