package store

import (
	"context"
	"fmt"
	"iter"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/pg"
	"github.com/covisit/covisit/store/internal/wire"
)

// textPartBytes is how much of a text EachTextPart holds at once.
const textPartBytes = 256 << 10

// Text is a named text.
type Text struct {
	Name, Content string
}

// PutTexts stores texts of distinct names, all or none, and asks for a build.
func (s *Store) PutTexts(ctx context.Context, u Upload, texts iter.Seq2[Text, error]) (Receipt, error) {
	rows := keyedRows[Text]{
		table:   "named_texts",
		columns: []string{"name", "content"},
		rows:    texts,
		key:     func(t Text) string { return t.Name },
		size:    func(t Text) (int, int) { return 1, len(t.Content) },
		encode: func(out *wire.Copy, t Text) {
			out.Text(t.Name)
			out.Text(t.Content)
		},
	}

	return s.upload(ctx, u, rows.loader(KindTexts))
}

// TextSize is a text's name and length.
type TextSize struct {
	Name  string `json:"name"`
	Bytes int64  `json:"bytes"`
}

// Texts lists a dataset's texts by name.
func (s *Store) Texts(ctx context.Context, dataset int64, page Page) ([]TextSize, error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT name, octet_length(content) FROM covisit.named_texts WHERE dataset_id = $1 ORDER BY name LIMIT $2 OFFSET $3`,
		dataset, page.Limit, page.Offset)
	texts, err := pgx.CollectRows(rows, pgx.RowToStructByPos[TextSize])
	if err != nil {
		return nil, fmt.Errorf("listing texts: %w", err)
	}
	return texts, nil
}

// LargestText returns the size in bytes of a dataset's longest text, which is read whole by a build or an export.
func (s *Store) LargestText(ctx context.Context, dataset int64) (int64, error) {
	var size int64
	err := pg.Read(ctx, s.pool, func(tx pgx.Tx) error {
		return tx.QueryRow(ctx, `
			SELECT coalesce(max(octet_length(content)), 0) FROM covisit.named_texts WHERE dataset_id = $1`, dataset).Scan(&size)
	})
	if err != nil {
		return 0, fmt.Errorf("measuring the texts: %w", err)
	}
	return size, nil
}

// EachText calls visit with each text, which is valid only during the call.
func (b *Build) EachText(ctx context.Context, visit func(text []byte) error) error {
	return pg.ReadSlowly(ctx, b.tx, func() error {
		rows, _ := b.tx.Query(ctx, `SELECT content FROM covisit.named_texts WHERE dataset_id = $1`, binaryResults, b.DatasetID)
		return eachRawRow(rows, "reading named_texts", func(row [][]byte) error { return visit(row[0]) })
	})
}

// EachTextPart calls visit with every text in parts, which may end within a character and are valid only during
// the call.
func (b *Build) EachTextPart(ctx context.Context, visit func(part []byte, last bool) error) error {
	// Parallel workers would interleave the parts of different texts.
	if _, err := b.tx.Exec(ctx, `SET LOCAL max_parallel_workers_per_gather = 0`); err != nil {
		return fmt.Errorf("turning parallel queries off: %w", err)
	}

	// Each text is converted to bytes, because Postgres finds a part of a text by counting characters from its start.
	// OFFSET keeps the planner from repeating the conversion for every part.
	const query = `
		SELECT substring(bytes FROM start FOR $2), start + $2 > length(bytes)
		FROM (SELECT convert_to(content, 'UTF8') AS bytes FROM covisit.named_texts WHERE dataset_id = $1 OFFSET 0) t
		CROSS JOIN generate_series(1, greatest(length(bytes), 1), $2::integer) AS start`

	return pg.ReadSlowly(ctx, b.tx, func() error {
		rows, _ := b.tx.Query(ctx, query, binaryResults, b.DatasetID, textPartBytes)
		return eachRawRow(rows, "reading named_texts", func(row [][]byte) error { return visit(row[0], wire.Bool(row[1])) })
	})
}
