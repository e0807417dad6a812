package store

import (
	"context"
	"io"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/pg"
	"github.com/covisit/covisit/store/internal/wire"
)

const wordIndexTable = "word_index_parts"

// ReplaceWordIndex stores the bytes that write gives as the index of the dataset's texts.
func (b *Build) ReplaceWordIndex(ctx context.Context, write func(io.Writer) error) error {
	return b.replaceParts(ctx, wordIndexTable, write)
}

// ReadWordIndex gives read the bytes of the index that was stored with the current results for texts, which may be none.
// It returns ErrNoDataset if there are no results.
func (s *Store) ReadWordIndex(ctx context.Context, dataset int64, read func(io.Reader) error) (Built, error) {
	return s.readParts(ctx, dataset, KindTexts.model(), wordIndexTable, read)
}

// TextSummary is a stored text without its content.
type TextSummary struct {
	Name  string
	Bytes int64
	// Hash is of the content, and tells whether that has changed.
	Hash int64
	// Properties are a JSON object or empty, and are valid only during the call that is given the summary.
	Properties []byte
}

// ReadChangedTexts reads a dataset's texts as of one moment, in two passes by order of name. First it shows wants every
// text's summary. It then calls read, whose argument passes on the contents of the wanted texts, each valid only during its call.
func (s *Store) ReadChangedTexts(
	ctx context.Context, dataset int64,
	wants func(TextSummary) (bool, error), read func(each func(visit func(content []byte) error) error) error,
) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	return pg.Read(ctx, s.pool, func(tx pgx.Tx) error {
		if err := preferIndexOrder(ctx, tx); err != nil {
			return err
		}

		var wanted []string
		rows, _ := tx.Query(ctx, `
			SELECT name, octet_length(content)::bigint, hashtextextended(content COLLATE "C", 0), properties
			FROM covisit.named_texts WHERE dataset_id = $1 ORDER BY name`, binaryResults, dataset)
		err := eachRawRow(rows, "listing named_texts", func(row [][]byte) error {
			summary := TextSummary{Name: string(row[0]), Bytes: wire.Int8(row[1]), Hash: wire.Int8(row[2]), Properties: row[3]}

			isWanted, err := wants(summary)
			if isWanted {
				wanted = append(wanted, summary.Name)
			}
			return err
		})
		if err != nil {
			return err
		}

		return read(func(visit func([]byte) error) error {
			return eachContent(ctx, tx, dataset, wanted, func(content []byte) error {
				err := visit(content)
				if err != nil {
					cancel() // Closing the rows would otherwise read them all.
				}
				return err
			})
		})
	})
}

// eachContent calls visit with the contents of some texts, whose names are in order.
func eachContent(ctx context.Context, tx pgx.Tx, dataset int64, names []string, visit func([]byte) error) error {
	for chunk := range slices.Chunk(names, chunkRows) {
		// The subquery is as in keyedRows.takeStored.
		rows, _ := tx.Query(ctx, `
			SELECT content FROM covisit.named_texts WHERE dataset_id = (SELECT $1::bigint) AND name = ANY ($2) ORDER BY name`,
			binaryResults, dataset, chunk)

		if err := eachRawRow(rows, "reading named_texts", func(row [][]byte) error { return visit(row[0]) }); err != nil {
			return err
		}
	}
	return nil
}
