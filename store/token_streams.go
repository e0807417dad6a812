package store

import (
	"context"
	"io"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/pg"
	"github.com/covisit/covisit/store/internal/wire"
)

const tokenStreamTable = "token_stream_parts"

// ReplaceTokenStream stores the bytes that write gives as the tokens of the dataset's texts.
func (b *Build) ReplaceTokenStream(ctx context.Context, write func(io.Writer) error) error {
	return b.replaceParts(ctx, tokenStreamTable, write)
}

// ReadTokenStream gives read the bytes of the tokens that the build before has stored, which may be none.
func (b *Build) ReadTokenStream(ctx context.Context, read func(io.Reader) error) error {
	return b.readInOrder(ctx, func() error { return eachPart(ctx, b.tx, b.DatasetID, tokenStreamTable, read) })
}

// ReadTokenStream gives read the bytes of the tokens that were stored with the current results for texts, which may be none.
// It returns ErrNoDataset if there are no results.
func (s *Store) ReadTokenStream(ctx context.Context, dataset int64, read func(io.Reader) error) (Built, error) {
	return s.readParts(ctx, dataset, KindTexts.model(), tokenStreamTable, read)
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

// A TextReader is shown a dataset's texts in two passes by order of name, so that it need read only those that have changed.
// A hash is of a text's content.
type TextReader struct {
	// Wants is shown every text, and says whether its content is needed.
	Wants func(text TextSummary, hash int64) (bool, error)
	// Read is called after that, with a function that passes on the wanted texts. A content is valid only during its call.
	Read func(each func(visit func(name string, hash int64, content []byte) error) error) error
}

// ReadTexts shows r the dataset's texts. One that is written between the two passes has its new content and hash in the
// second, and one that is erased between them is left out.
func (b *Build) ReadTexts(ctx context.Context, r TextReader) error {
	return b.readInOrder(ctx, func() error { return r.read(ctx, b.tx, b.DatasetID) })
}

// ReadTexts shows r a dataset's texts as of one moment.
func (s *Store) ReadTexts(ctx context.Context, dataset int64, r TextReader) error {
	return pg.Read(ctx, s.pool, func(tx pgx.Tx) error {
		if err := preferIndexOrder(ctx, tx); err != nil {
			return err
		}
		return r.read(ctx, tx, dataset)
	})
}

const contentHash = `hashtextextended(content COLLATE "C", 0)`

func (r TextReader) read(ctx context.Context, tx pgx.Tx, dataset int64) error {
	var wanted []string

	rows, _ := tx.Query(ctx, `
		SELECT name, octet_length(content)::bigint, properties, `+contentHash+`
		FROM covisit.named_texts WHERE dataset_id = $1 ORDER BY name`, binaryResults, dataset)
	err := eachRawRow(rows, "listing named_texts", func(row [][]byte) error {
		summary := TextSummary{Name: string(row[0]), Bytes: wire.Int8(row[1]), Properties: row[2]}

		isWanted, err := r.Wants(summary, wire.Int8(row[3]))
		if isWanted {
			wanted = append(wanted, summary.Name)
		}
		return err
	})
	if err != nil {
		return err
	}

	return r.Read(func(visit func(string, int64, []byte) error) error {
		return eachContent(ctx, tx, dataset, wanted, visit)
	})
}

// eachContent calls visit with those of some texts that exist. Their names are in order.
func eachContent(
	ctx context.Context, tx pgx.Tx, dataset int64, names []string, visit func(name string, hash int64, content []byte) error,
) error {
	for chunk := range slices.Chunk(names, chunkRows) {
		// The subquery is as in keyedRows.takeStored.
		rows, _ := tx.Query(ctx, `
			SELECT name, `+contentHash+`, content FROM covisit.named_texts
			WHERE dataset_id = (SELECT $1::bigint) AND name = ANY ($2) ORDER BY name`, binaryResults, dataset, chunk)

		err := eachRawRow(rows, "reading named_texts", func(row [][]byte) error { return visit(string(row[0]), wire.Int8(row[1]), row[2]) })
		if err != nil {
			return err
		}
	}
	return nil
}
