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

// ForYouModel is the name of the model behind the for-you lists.
const ForYouModel ModelName = "for-you"

// partRowBytes is the most that one row of for_you_parts holds.
const partRowBytes = 256 << 10

// ReplaceForYouParts stores a model as the bytes that each of its parts writes. The first must be the IDs of its items,
// each followed by a zero byte, so that an erasure can tell whether it has one.
func (b *Build) ReplaceForYouParts(ctx context.Context, parts ...io.WriterTo) error {
	if err := b.clearResults(ctx, "for_you_parts"); err != nil {
		return err
	}

	return copyInto(ctx, b.tx, "for_you_parts", []string{"dataset_id", "part", "number", "bytes"}, func(out *wire.Copy) error {
		for i, part := range parts {
			rows := bufio.NewWriterSize(&partWriter{out: out, dataset: b.DatasetID, part: int32(i)}, partRowBytes)

			written, err := part.WriteTo(rows)
			if err != nil {
				return fmt.Errorf("writing part %d of the model: %w", i, err)
			}
			b.resultBytes += written

			if err := rows.Flush(); err != nil {
				return err
			}
		}
		return nil
	})
}

// forYouHasItem reports whether the stored model has an item. It may, although the item's events have since expired or
// been replaced.
func forYouHasItem(ctx context.Context, tx pgx.Tx, dataset int64, item string) (has bool, err error) {
	err = tx.QueryRow(ctx, `
		SELECT coalesce(position($2 IN '\x00'::bytea || string_agg(bytes, '' ORDER BY number)) > 0, false)
		FROM covisit.for_you_parts WHERE dataset_id = $1 AND part = 0`, dataset, []byte("\x00"+item+"\x00")).Scan(&has)
	if err != nil {
		return false, fmt.Errorf("looking for an item in the trained model: %w", err)
	}
	return has, nil
}

// A partWriter turns what it is given into rows of one part.
type partWriter struct {
	out          *wire.Copy
	dataset      int64
	part, number int32
}

func (w *partWriter) Write(bytes []byte) (int, error) {
	for piece := range slices.Chunk(bytes, partRowBytes) {
		if err := w.out.Row(); err != nil {
			return 0, err
		}

		w.out.Int8(w.dataset)
		w.out.Int4(w.part)
		w.out.Int4(w.number)
		w.out.Bytes(piece)
		w.number++
	}
	return len(bytes), nil
}

// ReadForYouParts gives each function the bytes of one part of the current model, in the order in which they were stored.
func (s *Store) ReadForYouParts(ctx context.Context, dataset int64, parts ...func(io.Reader) error) (Built, error) {
	return s.loadResults(ctx, dataset, ForYouModel, func(tx pgx.Tx) error {
		for i, read := range parts {
			rows, _ := tx.Query(ctx, `
				SELECT bytes FROM covisit.for_you_parts WHERE dataset_id = $1 AND part = $2 ORDER BY number`,
				binaryResults, dataset, i)

			err := read(&partReader{rows: rows})
			rows.Close()
			if err != nil {
				return fmt.Errorf("reading part %d of the model: %w", i, err)
			}
		}
		return nil
	})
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
