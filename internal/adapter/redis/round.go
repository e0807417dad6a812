package redis

import (
	"context"
	"crypto/rand"
	"errors"

	goredis "github.com/redis/go-redis/v9"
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

// writeLists runs a round. It writes the lists that differ from those published or, with rewriteAll, every one.
func (p *Publisher) writeLists(
	ctx context.Context, keys datasetKeys, version string, loadLists func() (relatedLists, error), rewriteAll bool,
) error {
	// The token comes first, so that the costly lists are not loaded for a Redis that takes no writes.
	r := &round{publisher: p, keys: keys, token: "publishing:" + rand.Text()}
	if err := p.client.Set(ctx, keys.version(), r.token, 0).Err(); err != nil {
		return err
	}

	lists, err := loadLists()
	if err != nil {
		return err
	}

	listed, err := p.compare(ctx, keys, lists, func(list comparedList) error {
		if list.digest == list.publishedDigest && !rewriteAll {
			return nil
		}
		return r.put(ctx, list)
	})
	if err != nil {
		return err
	}

	err = p.eachUnlisted(ctx, keys, listed, func(item string) error { return r.add(ctx, change{item: item}) })
	if err != nil {
		return err
	}

	return r.flush(ctx, func(tx goredis.Pipeliner) { tx.Set(ctx, keys.version(), version, 0) })
}

// put makes the writing of a list pending.
func (r *round) put(ctx context.Context, list comparedList) error {
	members := make([]goredis.Z, len(list.related))
	for i, related := range list.related {
		members[i] = goredis.Z{Member: related.Item, Score: related.Relatedness}
	}

	return r.add(ctx, change{item: list.item, digest: list.digest, members: members})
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

		commands, err := conn.TxPipelined(ctx, queue)
		return causeOfAbort(commands, err)
	}, r.keys.version())

	// Nil means that the key is gone, and TxFailedErr that it changed after it was read.
	if errors.Is(err, goredis.Nil) || errors.Is(err, goredis.TxFailedErr) {
		return errInterrupted
	}
	return err
}

// causeOfAbort returns a transaction's error. If that says only that a command was refused, it returns the command's.
func causeOfAbort(commands []goredis.Cmder, err error) error {
	if !goredis.IsExecAbortError(err) {
		return err
	}

	for _, command := range commands {
		if cause := command.Err(); cause != nil && !goredis.IsExecAbortError(cause) {
			return cause
		}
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
