package store

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/wire"
)

// Results that only a server reads, and only whole, are stored as streams of bytes. Each stream is a part, and a table of
// parts has it in numbered rows.

// partRowBytes is the most that one row of a part holds.
const partRowBytes = 256 << 10

// replaceParts swaps the dataset's rows in a table of parts for the bytes that some functions write.
func (b *Build) replaceParts(ctx context.Context, table string, parts ...func(io.Writer) error) error {
	if err := b.clearResults(ctx, table); err != nil {
		return err
	}

	return copyInto(ctx, b.tx, table, []string{"dataset_id", "part", "number", "bytes"}, func(out *wire.Copy) error {
		for i, write := range parts {
			rows := bufio.NewWriterSize(&partWriter{out: out, build: b, part: int32(i)}, partRowBytes)

			if err := write(rows); err != nil {
				return fmt.Errorf("writing part %d of %s: %w", i, table, err)
			}

			if err := rows.Flush(); err != nil {
				return err
			}
		}
		return nil
	})
}

// A partWriter turns what it is given into rows of one part.
type partWriter struct {
	out          *wire.Copy
	build        *Build
	part, number int32
}

func (w *partWriter) Write(bytes []byte) (int, error) {
	for piece := range slices.Chunk(bytes, partRowBytes) {
		if err := w.out.Row(); err != nil {
			return 0, err
		}

		w.out.Int8(w.build.DatasetID)
		w.out.Int4(w.part)
		w.out.Int4(w.number)
		w.out.Bytes(piece)
		w.number++
	}

	w.build.resultBytes += int64(len(bytes))
	return len(bytes), nil
}

// readParts gives each function the bytes of one part of a model's current results, in the order in which they were stored.
func (s *Store) readParts(
	ctx context.Context, dataset int64, model ModelName, table string, parts ...func(io.Reader) error,
) (Built, error) {
	return s.loadResults(ctx, dataset, model, func(tx pgx.Tx) error { return eachPart(ctx, tx, dataset, table, parts...) })
}

func eachPart(ctx context.Context, tx pgx.Tx, dataset int64, table string, parts ...func(io.Reader) error) error {
	for i, read := range parts {
		rows, _ := tx.Query(ctx, `SELECT bytes FROM covisit.`+table+` WHERE dataset_id = $1 AND part = $2 ORDER BY number`,
			binaryResults, dataset, i)

		err := read(&partReader{rows: rows})
		rows.Close()
		if err != nil {
			return fmt.Errorf("reading part %d of %s: %w", i, table, err)
		}
	}
	return nil
}

// A partReader joins the rows of one part.
type partReader struct {
	rows pgx.Rows
	// unread is the rest of the current row.
	unread []byte
}

func (r *partReader) Read(into []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.rows.Next() {
			r.unread = r.rows.RawValues()[0]
			continue
		}

		if err := r.rows.Err(); err != nil {
			return 0, err
		}
		return 0, io.EOF
	}

	n := copy(into, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}
