package modelcache

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/panics"
	"github.com/covisit/covisit/store"
)

const loadTimeout = 10 * time.Minute

type loadFunc func(context.Context) (Results, store.Built, error)

// GetOrLoad returns a key's results at the given version or a later one. If the cache lacks them, it calls load once
// for all who ask meanwhile, whichever versions they want. The load goes on if its callers give up, so that a retry
// finds it done. It must read the newest version, and reserve the memory that it takes until it returns.
//
// If the results can never fit in the budget, load is not called again until a later version is asked for.
func GetOrLoad[R Results](
	ctx context.Context, c *Cache, key Key, version int64, load func(context.Context) (R, store.Built, error),
) (R, store.Built, error) {
	var none R

	found, err := c.getOrLoad(ctx, key, version, func(ctx context.Context) (Results, store.Built, error) {
		return load(ctx)
	})
	if err != nil {
		return none, store.Built{}, err
	}

	if err := c.addToHold(ctx, found); err != nil {
		return none, store.Built{}, err
	}

	return found.results.(R), found.built, nil
}

// An outcome is the answer to a request for some version of a key's results.
type outcome struct {
	askedVersion int64
	entry        *entry
	err          error
}

// answers reports whether the outcome holds for a request for that version too. One from a load that began before the
// version was written may be outdated.
func (o outcome) answers(version int64) bool {
	switch {
	case o.askedVersion >= version:
		return true
	case o.err != nil:
		return !canNeverFit(o.err)
	default:
		return o.entry.built.Version >= version
	}
}

func (c *Cache) getOrLoad(ctx context.Context, key Key, version int64, load loadFunc) (*entry, error) {
	for {
		if known, ok := c.lookUp(key, version); ok {
			return known.entry, known.err
		}

		loading := c.loading.DoChan(fmt.Sprint(key), func() (any, error) {
			return c.load(context.WithoutCancel(ctx), key, version, load), nil
		})

		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case shared := <-loading:
			if loaded := shared.Val.(outcome); loaded.answers(version) {
				return loaded.entry, loaded.err
			}
		}
	}
}

// A refusal is the error of a load whose results could never fit, with the version that it was asked for.
type refusal struct {
	version int64
	err     error
}

func canNeverFit(err error) bool {
	shortage, ok := errors.AsType[*memory.ShortageError](err)

	return ok && !shortage.Temporary
}

// lookUp returns the outcome of a request, if that is known without loading.
func (c *Cache) lookUp(key Key, version int64) (_ outcome, known bool) {
	c.mu.Lock()
	defer c.mu.Unlock()

	if cached, ok := c.entries.Get(key); ok && !cached.outdated && cached.built.Version >= version {
		return outcome{askedVersion: version, entry: cached}, true
	}

	if refused, ok := c.refusals[key]; ok && refused.version >= version {
		return outcome{askedVersion: version, err: refused.err}, true
	}

	return outcome{}, false
}

// load calls the function in the key's turn, and caches what it returns.
func (c *Cache) load(ctx context.Context, key Key, version int64, load loadFunc) outcome {
	ctx, endTurn := c.takeTurn(ctx, key)
	defer endTurn()

	// Another load may have ended since the caller looked.
	if known, ok := c.lookUp(key, version); ok {
		return known
	}

	// If loading one of a request's results could evict its others, every request would load them all again.
	release := c.holdNeededWith(key)
	defer release()

	loaded, err := c.callLoad(ctx, load)

	c.mu.Lock()
	defer c.mu.Unlock()

	// Forget cancels the turn under this lock, so nothing of a deleted dataset is kept.
	if ctx.Err() != nil {
		return outcome{askedVersion: version, err: context.Cause(ctx)}
	}

	if canNeverFit(err) {
		c.refusals[key] = refusal{version: version, err: err}
	}
	if err != nil {
		return outcome{askedVersion: version, err: err}
	}

	return outcome{askedVersion: version, entry: c.addIfNewer(key, loaded)}
}

func (c *Cache) callLoad(ctx context.Context, load loadFunc) (loaded *entry, err error) {
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()

	// singleflight would raise a panic again on a goroutine of its own, where nothing could recover it.
	err = panics.Catch(func() error {
		results, built, err := load(ctx)
		if err != nil {
			return err
		}

		loaded = c.newEntry(results, built)

		return nil
	})

	return loaded, err
}

// Rewrite replaces a key's cached results, if there are any, with another form of the same version, such as a more
// compact one. Loads wait for it, so rewrite must be quick.
func Rewrite[R Results](c *Cache, key Key, rewrite func(R) R) {
	_, endTurn := c.takeTurn(context.Background(), key)
	defer endTurn()

	old, ok := c.get(key)
	if !ok {
		return
	}

	rewritten := c.newEntry(rewrite(old.results.(R)), old.built)

	c.mu.Lock()
	defer c.mu.Unlock()

	if current, _ := c.entries.Peek(key); current == old {
		c.replace(key, rewritten)
	}
}

// A turn is one load or Rewrite of a key. They take turns, because a load may start from the cached results, and would
// then undo a Rewrite that came meanwhile.
type turn struct {
	ended  chan struct{}
	cancel context.CancelCauseFunc
}

// takeTurn waits until nothing else has the key's turn. It returns a context that ends if the dataset is forgotten.
func (c *Cache) takeTurn(ctx context.Context, key Key) (_ context.Context, end func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	own := &turn{ended: make(chan struct{}), cancel: cancel}

	c.mu.Lock()
	defer c.mu.Unlock()

	for c.turns[key] != nil {
		ended := c.turns[key].ended

		c.mu.Unlock()
		<-ended
		c.mu.Lock()
	}
	c.turns[key] = own

	return ctx, func() {
		c.mu.Lock()
		defer c.mu.Unlock()

		delete(c.turns, key)
		close(own.ended)
		cancel(nil)
	}
}
