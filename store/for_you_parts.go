package store

import (
	"context"
	"fmt"
	"io"

	"github.com/jackc/pgx/v5"
)

// ForYouModel is the name of the model behind the for-you lists.
const ForYouModel ModelName = "for-you"

// ReplaceForYouParts stores a model as the bytes that each of its parts writes. The first must be the IDs of its items,
// each followed by a zero byte, so that an erasure can tell whether it has one.
func (b *Build) ReplaceForYouParts(ctx context.Context, parts ...io.WriterTo) error {
	writers := make([]func(io.Writer) error, len(parts))
	for i, part := range parts {
		writers[i] = func(w io.Writer) error {
			_, err := part.WriteTo(w)
			return err
		}
	}

	return b.replaceParts(ctx, "for_you_parts", writers...)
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

// ReadForYouParts gives each function the bytes of one part of the current model, in the order in which they were stored.
func (s *Store) ReadForYouParts(ctx context.Context, dataset int64, parts ...func(io.Reader) error) (Built, error) {
	return s.readParts(ctx, dataset, ForYouModel, "for_you_parts", parts...)
}
