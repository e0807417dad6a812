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

// PutRelatedLists makes lists the results for events. Few lists change from one build to the next, so it writes only
// those whose digest differs from the stored one. It reads lists twice.
func (b *Build) PutRelatedLists(ctx context.Context, lists iter.Seq[RelatedList]) error {
	// Every stored list counts as outdated until the same one turns up among the new.
	outdated, err := b.storedDigests(ctx)
	if err != nil {
		return err
	}

	changed := map[string]int64{}
	var content []byte
	for list := range lists {
		content = list.appendContent(content[:0])
		digest := int64(xxhash.Sum64(content))
		if stored, ok := outdated[list.Item]; ok && stored == digest {
			delete(outdated, list.Item)
		} else {
			changed[list.Item] = digest
		}
	}

	// Deleting the dataset takes its lock and then the rows, so this must too.
	if err := datasetLock(b.Dataset).Shared(ctx, b.tx); err != nil {
		return err
	}

	_, err = b.tx.Exec(ctx, `DELETE FROM covisit.related_lists WHERE dataset_id = $1 AND item = ANY ($2)`,
		b.DatasetID, slices.Sorted(maps.Keys(outdated)))
	if err != nil {
		return fmt.Errorf("deleting outdated lists: %w", err)
	}

	return b.insertRelatedLists(ctx, lists, changed)
}

// storedDigests returns the digest of each stored list, by item.
func (b *Build) storedDigests(ctx context.Context) (map[string]int64, error) {
	digests := map[string]int64{}
	rows, _ := b.tx.Query(ctx, `
		SELECT item, digest FROM covisit.related_lists WHERE dataset_id = $1`, binaryResults, b.DatasetID)
	err := eachRawRow(rows, "reading related_lists", func(row [][]byte) error {
		digests[string(row[0])] = wire.Int8(row[1])
		return nil
	})
	return digests, err
}

// insertRelatedLists writes those of the lists whose item has an entry in digests.
func (b *Build) insertRelatedLists(ctx context.Context, lists iter.Seq[RelatedList], digests map[string]int64) error {
	columns := []string{"dataset_id", "digest", "plays", "baskets", "item", "others", "together"}
	return copyInto(ctx, b.tx, "related_lists", columns, func(out *wire.Copy) error {
		for list := range lists {
			digest, ok := digests[list.Item]
			if !ok {
				continue
			}

			if err := out.Row(); err != nil {
				return err
			}

			out.Int8(b.DatasetID)
			out.Int8(digest)
			out.Int8(list.Plays)
			out.Int8(list.Baskets)
			out.Text(list.Item)
			wire.ArrayOf(out, pgtype.TextOID, list.Others, func(other *string) { out.Text(*other) })
			wire.Packed(out, list.Together)
		}
		return nil
	})
}
