package redis

import (
	"context"
	"encoding/binary"
	"hash/fnv"
	"hash/maphash"
	"math"
	"slices"
	"strconv"

	"github.com/covisit/covisit/service"
)

// compareSize is about how many lists and members are compared with their digests in one request.
const compareSize = 20_000

// A comparedList is an item's list, and how it stands to the one in Redis.
type comparedList struct {
	item    string
	related []service.RelatedItem
	digest  string
	// publishedDigest is empty if Redis has no list for the item.
	publishedDigest string
}

// compare calls visit with each list, and returns their items. It holds only some of the lists and digests at a time.
func (p *Publisher) compare(
	ctx context.Context, keys datasetKeys, lists relatedLists, visit func(comparedList) error,
) (*itemSet, error) {
	var (
		listed = &itemSet{seed: maphash.MakeSeed()}
		chunk  []comparedList
		size   int
	)
	for item, related := range lists {
		listed.add(item)
		chunk = append(chunk, comparedList{item: item, related: slices.Clone(related), digest: digestOf(related)})
		size += 1 + len(related)
		if size < compareSize {
			continue
		}

		if err := p.compareChunk(ctx, keys, chunk, visit); err != nil {
			return nil, err
		}

		chunk = chunk[:0]
		size = 0
	}

	if err := p.compareChunk(ctx, keys, chunk, visit); err != nil {
		return nil, err
	}

	slices.Sort(listed.hashes)
	return listed, nil
}

func (p *Publisher) compareChunk(
	ctx context.Context, keys datasetKeys, chunk []comparedList, visit func(comparedList) error,
) error {
	if len(chunk) == 0 {
		return nil
	}

	items := make([]string, len(chunk))
	for i, list := range chunk {
		items[i] = list.item
	}

	digests, err := p.client.HMGet(ctx, keys.digests(), items...).Result()
	if err != nil {
		return err
	}

	for i, list := range chunk {
		list.publishedDigest, _ = digests[i].(string) // A missing field is nil.
		if err := visit(list); err != nil {
			return err
		}
	}

	return nil
}

// eachUnlisted calls visit with each published item that is not among those listed. It reads them a page at a time, so
// as not to block Redis.
func (p *Publisher) eachUnlisted(ctx context.Context, keys datasetKeys, listed *itemSet, visit func(item string) error) error {
	var cursor uint64
	for {
		page, next, err := p.client.HScan(ctx, keys.digests(), cursor, "", chunkSize).Result()
		if err != nil {
			return err
		}

		// A page has fields and their values in turn.
		for pair := range slices.Chunk(page, 2) {
			if listed.has(pair[0]) {
				continue
			}

			if err := visit(pair[0]); err != nil {
				return err
			}
		}

		if next == 0 {
			return nil
		}
		cursor = next
	}
}

// An itemSet holds items as their hashes, in 8 bytes each. It is all that a round keeps for every list, and is far
// smaller than the counts that the lists come from.
type itemSet struct {
	seed maphash.Seed
	// hashes must be sorted before has is called.
	hashes []uint64
}

func (s *itemSet) add(item string) {
	s.hashes = append(s.hashes, maphash.String(s.seed, item))
}

func (s *itemSet) has(item string) bool {
	_, found := slices.BinarySearch(s.hashes, maphash.String(s.seed, item))
	return found
}

// digestOf hashes what a sorted set holds of a list: the items and their relatedness.
func digestOf(list []service.RelatedItem) string {
	hash := fnv.New64a()

	var entry []byte
	for _, related := range list {
		// The length keeps an item's ID from running into the bytes that follow it.
		entry = binary.AppendUvarint(entry[:0], uint64(len(related.Item)))
		entry = append(entry, related.Item...)
		entry = binary.LittleEndian.AppendUint64(entry, math.Float64bits(related.Relatedness))
		hash.Write(entry)
	}

	return strconv.FormatUint(hash.Sum64(), 36)
}
