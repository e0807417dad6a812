package redis

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"hash/fnv"
	"math"
	"slices"
	"strconv"

	goredis "github.com/redis/go-redis/v9"

	"github.com/covisit/covisit/service"
)

// chunkSize bounds the keys and members of a transaction, during which Redis serves nobody else.
const chunkSize = 2000

var errInterrupted = errors.New("it was flushed during a round, or another server began one")

// round brings one dataset's keys up to date, in chunks. Each chunk is written only while the version key holds
// the round's token, so a round that met a flush, a restart or a successor never claims to be complete.
type round struct {
	publisher *Publisher
	keys      keys
	token     string
	// unseen has the digests of the published items that this round has not come to.
	unseen map[string]string

	pending     []change
	pendingSize int
}

// change replaces an item's list or, if it has no members, removes it.
type change struct {
	item, digest string
	members      []goredis.Z
}

func (p *Publisher) begin(ctx context.Context, dataset string) (*round, error) {
	r := &round{publisher: p, keys: keys(dataset), token: "publishing:" + rand.Text(), unseen: map[string]string{}}
	if err := p.client.Set(ctx, r.keys.version(), r.token, 0).Err(); err != nil {
		return nil, err
	}
	for cursor := uint64(0); ; {
		page, next, err := p.client.HScan(ctx, r.keys.digests(), cursor, "", chunkSize).Result()
		if err != nil {
			return nil, err
		}
		for pair := range slices.Chunk(page, 2) {
			r.unseen[pair[0]] = pair[1]
		}
		if cursor = next; cursor == 0 {
			return r, nil
		}
	}
}

// put writes an item's list if it has changed, or if forced.
func (r *round) put(ctx context.Context, item string, list []service.RelatedItem, force bool) error {
	c := change{item: item, digest: digest(list)}
	unchanged := r.unseen[item] == c.digest
	delete(r.unseen, item)
	if unchanged && !force {
		return nil
	}
	c.members = make([]goredis.Z, len(list))
	for i, related := range list {
		c.members[i] = goredis.Z{Member: related.Item, Score: related.Relatedness}
	}
	return r.add(ctx, c)
}

// finish removes the items that the round has not come to, and ends its last transaction with seal.
func (r *round) finish(ctx context.Context, seal func(goredis.Pipeliner)) error {
	for item := range r.unseen {
		if err := r.add(ctx, change{item: item}); err != nil {
			return err
		}
	}
	return r.write(ctx, seal)
}

func (r *round) add(ctx context.Context, c change) error {
	r.pending = append(r.pending, c)
	r.pendingSize += 1 + len(c.members)
	if r.pendingSize < chunkSize {
		return nil
	}
	return r.write(ctx, func(goredis.Pipeliner) {})
}

func (r *round) write(ctx context.Context, last func(goredis.Pipeliner)) error {
	err := r.publisher.client.Watch(ctx, func(conn *goredis.Tx) error {
		token, err := conn.Get(ctx, r.keys.version()).Result()
		if err != nil {
			return err
		}
		if token != r.token {
			return errInterrupted
		}
		_, err = conn.TxPipelined(ctx, func(tx goredis.Pipeliner) error {
			for _, c := range r.pending {
				r.queue(ctx, tx, c)
			}
			last(tx)
			return nil
		})
		return err
	}, r.keys.version())
	if errors.Is(err, goredis.Nil) || errors.Is(err, goredis.TxFailedErr) {
		return errInterrupted
	}
	if err != nil {
		return err
	}
	for _, c := range r.pending {
		if len(c.members) == 0 {
			r.publisher.removed.Inc()
		} else {
			r.publisher.published.Inc()
		}
	}
	r.pending, r.pendingSize = r.pending[:0], 0
	return nil
}

func (r *round) queue(ctx context.Context, tx goredis.Pipeliner, c change) {
	key := r.keys.related(c.item)
	tx.Del(ctx, key)
	if len(c.members) == 0 {
		tx.HDel(ctx, r.keys.digests(), c.item)
		return
	}
	tx.ZAdd(ctx, key, c.members...)
	tx.HSet(ctx, r.keys.digests(), c.item, c.digest)
}

// digest covers what a sorted set shows of a list.
func digest(list []service.RelatedItem) string {
	sum := fnv.New64a()
	var entry []byte
	for _, related := range list {
		entry = binary.AppendUvarint(entry[:0], uint64(len(related.Item)))
		entry = append(entry, related.Item...)
		entry = binary.LittleEndian.AppendUint64(entry, math.Float64bits(related.Relatedness))
		sum.Write(entry)
	}
	return strconv.FormatUint(sum.Sum64(), 36)
}
