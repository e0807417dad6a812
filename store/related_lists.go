package store

import (
	"context"
	"encoding/binary"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/cespare/xxhash/v2"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/covisit/covisit/store/internal/wire"
)

// RelatedList is a build's result for one item: its counts, and the baskets that it shares with each other item.
type RelatedList struct {
	Item           string
	Plays, Baskets int64
	Others         []string
	Together       []int32
}

// appendContent appends all of the list but its item, as the bytes that its digest is the hash of.
func (l RelatedList) appendContent(to []byte) []byte {
	to = binary.AppendVarint(to, l.Plays)
	to = binary.AppendVarint(to, l.Baskets)
	for i, other := range l.Others {
		to = append(to, other...)
		to = append(to, 0)
		to = binary.AppendVarint(to, int64(l.Together[i]))
	}
	return to
}

// maxOutdatedLists is how many stored lists, beyond the number of new ones, are deleted by name. With more, all are
// written afresh, so that the memory taken depends on the new lists alone.
const maxOutdatedLists = 10_000

// newList is what is kept of each of a build's lists between the two readings.
type newList struct {
	digest   int64
	isStored bool
}

// PutRelatedLists makes lists the results for events. Few lists change from one build to the next, so it writes only
// those whose digest differs from the stored one. It reads lists twice.
func (b *Build) PutRelatedLists(ctx context.Context, lists iter.Seq[RelatedList]) error {
	byItem := map[string]newList{}

	var content []byte
	for list := range lists {
		if err := ctx.Err(); err != nil {
			return err
		}

		content = list.appendContent(content[:0])
		byItem[list.Item] = newList{digest: int64(xxhash.Sum64(content))}
	}

	limit := len(byItem) + maxOutdatedLists
	outdated, err := b.compareStoredLists(ctx, byItem, limit)
	if err != nil {
		return err
	}

	// Deleting the dataset takes its lock and then the rows, so this must too.
	if err := datasetLock(b.Dataset).Shared(ctx, b.tx); err != nil {
		return err
	}

	if len(outdated) == limit {
		if err := clearTable(ctx, b.tx, "related_lists", b.DatasetID); err != nil {
			return err
		}
		return b.insertRelatedLists(ctx, lists, byItem)
	}

	slices.Sort(outdated)
	_, err = b.tx.Exec(ctx, `DELETE FROM covisit.related_lists WHERE dataset_id = $1 AND item = ANY ($2)`, b.DatasetID, outdated)
	if err != nil {
		return fmt.Errorf("deleting outdated lists: %w", err)
	}

	maps.DeleteFunc(byItem, func(_ string, list newList) bool { return list.isStored })
	return b.insertRelatedLists(ctx, lists, byItem)
}

// compareStoredLists marks the new lists that are stored already, and returns the items of up to limit other stored lists.
func (b *Build) compareStoredLists(ctx context.Context, byItem map[string]newList, limit int) (outdated []string, _ error) {
	rows, _ := b.tx.Query(ctx, `
		SELECT item, digest FROM covisit.related_lists WHERE dataset_id = $1`, binaryResults, b.DatasetID)
	err := eachRawRow(rows, "reading related_lists", func(row [][]byte) error {
		item := string(row[0])

		list, isNew := byItem[item]
		switch {
		case isNew && list.digest == wire.Int8(row[1]):
			list.isStored = true
			byItem[item] = list
		case len(outdated) < limit:
			outdated = append(outdated, item)
		}
		return nil
	})
	return outdated, err
}

// insertRelatedLists writes those of the lists whose item is in wanted.
func (b *Build) insertRelatedLists(ctx context.Context, lists iter.Seq[RelatedList], wanted map[string]newList) error {
	columns := []string{"dataset_id", "digest", "plays", "baskets", "item", "others", "together"}
	return copyInto(ctx, b.tx, "related_lists", columns, func(out *wire.Copy) error {
		for list := range lists {
			summary, ok := wanted[list.Item]
			if !ok {
				continue
			}

			if err := out.Row(); err != nil {
				return err
			}

			out.Int8(b.DatasetID)
			out.Int8(summary.digest)
			out.Int8(list.Plays)
			out.Int8(list.Baskets)
			out.Text(list.Item)
			wire.ArrayOf(out, pgtype.TextOID, list.Others, func(other *string) { out.Text(*other) })
			wire.Packed(out, list.Together)
		}
		return nil
	})
}
