package store

import (
	"context"
	"io"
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
