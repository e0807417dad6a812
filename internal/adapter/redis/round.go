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

// chunkSize is about how many keys and members one transaction writes. Redis serves nobody else during a transaction,
// so each is kept short.
const chunkSize = 2000

// errInterrupted says that the version key no longer holds a round's token. It follows "write to Redis at ADDRESS: ".
var errInterrupted = errors.New("it was flushed during a round, or another server began one")

// A round brings one dataset's keys up to date, in several transactions.
//
// It starts by putting a random token in the version key, and each transaction is applied only while the token is still
// there. The last one replaces the token with the version. So if Redis is flushed or restarted meanwhile, or another
// server begins a round, this round fails, and never marks an incomplete set of lists as complete.
type round struct {
	publisher *Publisher
	keys      datasetKeys
	token     string
	// leftover has the digest of each published item that put has not been called for. finish removes these items.
	leftover map[string]string

	// pending are the changes for the next transaction, and pendingSize counts their keys and members.
	pending     []change
	pendingSize int
}

// change replaces an item's list or, if it has no members, removes it.
type change struct {
	item    string
	digest  string
	members []goredis.Z
}

func (p *Publisher) beginRound(ctx context.Context, dataset string) (*round, error) {
	keys := datasetKeys(dataset)
	token := "publishing:" + rand.Text()
	if err := p.client.Set(ctx, keys.version(), token, 0).Err(); err != nil {
		return nil, err
	}

	digests, err := p.publishedDigests(ctx, keys)
	if err != nil {
		return nil, err
	}

	return &round{publisher: p, keys: keys, token: token, leftover: digests}, nil
}

// publishedDigests reads each published item's digest, a page at a time so as not to block Redis.
func (p *Publisher) publishedDigests(ctx context.Context, keys datasetKeys) (map[string]string, error) {
	digests := map[string]string{}

	var cursor uint64
	for {
		page, next, err := p.client.HScan(ctx, keys.digests(), cursor, "", chunkSize).Result()
		if err != nil {
			return nil, err
		}

		// A page has fields and their values in turn.
		for pair := range slices.Chunk(page, 2) {
			digests[pair[0]] = pair[1]
		}

		if next == 0 {
			return digests, nil
		}
		cursor = next
	}
}

// put writes an item's list if it differs from the published one, or if force is set.
func (r *round) put(ctx context.Context, item string, list []service.RelatedItem, force bool) error {
	digest := digestOf(list)
	unchanged := r.leftover[item] == digest
	delete(r.leftover, item)
	if unchanged && !force {
		return nil
	}

	members := make([]goredis.Z, len(list))
	for i, related := range list {
		members[i] = goredis.Z{Member: related.Item, Score: related.Relatedness}
	}

	return r.add(ctx, change{item: item, digest: digest, members: members})
}

// finish removes the published items that put was not called for, and writes all that is pending. replaceToken adds to
// the last transaction the command that takes the round's token out of the version key.
func (r *round) finish(ctx context.Context, replaceToken func(goredis.Pipeliner)) error {
	for item := range r.leftover {
		if err := r.add(ctx, change{item: item}); err != nil {
			return err
		}
	}

	return r.flush(ctx, replaceToken)
}

// add makes a change pending, and writes the pending changes once they fill a transaction.
func (r *round) add(ctx context.Context, c change) error {
	r.pending = append(r.pending, c)
	r.pendingSize += 1 + len(c.members)
	if r.pendingSize < chunkSize {
		return nil
	}

	return r.flush(ctx, nil)
}

// flush writes the pending changes in one transaction. queueLast, unless it is nil, adds commands to the end of it.
func (r *round) flush(ctx context.Context, queueLast func(goredis.Pipeliner)) error {
	err := r.transact(ctx, func(tx goredis.Pipeliner) error {
		for _, c := range r.pending {
			r.queueChange(ctx, tx, c)
		}
		if queueLast != nil {
			queueLast(tx)
		}
		return nil
	})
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

	r.pending = r.pending[:0]
	r.pendingSize = 0
	return nil
}

// transact runs the commands that queue adds as one transaction, but only if the version key holds the round's token
// throughout. Otherwise it returns errInterrupted.
func (r *round) transact(ctx context.Context, queue func(goredis.Pipeliner) error) error {
	err := r.publisher.client.Watch(ctx, func(conn *goredis.Tx) error {
		token, err := conn.Get(ctx, r.keys.version()).Result()
		if err != nil {
			return err
		}
		if token != r.token {
			return errInterrupted
		}

		_, err = conn.TxPipelined(ctx, queue)
		return err
	}, r.keys.version())

	// Nil means that the key is gone, and TxFailedErr that it changed after it was read.
	if errors.Is(err, goredis.Nil) || errors.Is(err, goredis.TxFailedErr) {
		return errInterrupted
	}
	return err
}

// queueChange adds to a transaction the commands that change an item's list and its digest together.
func (r *round) queueChange(ctx context.Context, tx goredis.Pipeliner, c change) {
	key := r.keys.related(c.item)
	tx.Del(ctx, key)

	if len(c.members) == 0 {
		tx.HDel(ctx, r.keys.digests(), c.item)
		return
	}

	tx.ZAdd(ctx, key, c.members...)
	tx.HSet(ctx, r.keys.digests(), c.item, c.digest)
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
