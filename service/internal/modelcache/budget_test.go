package modelcache

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/store"
)

// smallCache returns a cache that only its budget bounds, and a tenth of that budget's capacity.
func smallCache() (c *Cache, budget *memory.Budget, tenth sized) {
	budget = memory.NewBudget(memory.MinBudget)

	return New(budget, 1<<40), budget, sized(budget.Capacity() / 10)
}

// reserving returns a load of results of that size, which reserves them as a real one does and counts its calls.
func reserving(budget *memory.Budget, size sized, version int64, calls *int) func(context.Context) (sized, store.Built, error) {
	return func(ctx context.Context) (sized, store.Built, error) {
		*calls++

		reservation, err := budget.Reserve(ctx, int64(size), "Loading", "")
		if err != nil {
			return 0, store.Built{}, err
		}
		reservation.Release()

		return size, store.Built{Version: version}, nil
	}
}

func TestCallersWhoWantManyVersionsCauseTwoLoads(t *testing.T) {
	t.Parallel()

	synctest.Test(t, func(t *testing.T) {
		c, _, _ := smallCache()
		release := make(chan struct{})
		loads := 0
		load := func(context.Context) (sized, store.Built, error) {
			loads++
			if loads == 1 {
				<-release
				return 1, store.Built{Version: 1}, nil
			}

			return 1, store.Built{Version: 50}, nil
		}

		var callers sync.WaitGroup
		for version := int64(1); version <= 50; version++ {
			callers.Go(func() {
				_, built, err := GetOrLoad(t.Context(), c, keyOf(1), version, load)
				assert.NoError(t, err)
				assert.GreaterOrEqual(t, built.Version, version)
			})
			synctest.Wait()
		}

		close(release)
		callers.Wait()
		assert.Equal(t, 2, loads)
	})
}

func TestOtherWorkEvictsTheLeastUsedThatIsNotHeld(t *testing.T) {
	t.Parallel()
	c, budget, tenth := smallCache()
	c.Put(keyOf(1), 2*tenth, store.Built{Version: 1})
	_, release, _ := GetAndHold[sized](c, keyOf(1))
	defer release()
	c.Put(keyOf(2), 2*tenth, store.Built{Version: 1})
	c.Put(keyOf(3), 2*tenth, store.Built{Version: 1})

	_, err := budget.Reserve(t.Context(), int64(5*tenth), "Building", "")

	require.NoError(t, err)
	assert.Equal(t, []Key{keyOf(1), keyOf(3)}, c.entries.Keys())
	assert.EqualValues(t, 9*tenth, budget.Reserved())
}

func TestHeldResultsCountUntilTheyAreReleased(t *testing.T) {
	t.Parallel()
	c, budget, tenth := smallCache()
	ctx, release := c.Hold(t.Context())

	_, _, err := GetOrLoad(ctx, c, keyOf(1), 1, reserving(budget, tenth, 1, new(int)))
	require.NoError(t, err)
	c.Put(keyOf(1), 2*tenth, store.Built{Version: 2})
	assert.EqualValues(t, 3*tenth, budget.Reserved())

	release()
	assert.EqualValues(t, 2*tenth, budget.Reserved())

	_, _, err = GetOrLoad(ctx, c, keyOf(1), 2, reserving(budget, tenth, 2, new(int)))
	require.NoError(t, err)
	c.Forget(1)
	assert.Zero(t, budget.Reserved(), "a hold that has been released takes nothing more")
}

func TestResultsThatTheCacheHadNoRoomForCannotBeHeldUncounted(t *testing.T) {
	t.Parallel()

	synctest.Test(t, func(t *testing.T) {
		c, budget, tenth := smallCache()
		ctx, release := c.Hold(t.Context())
		defer release()

		_, _, err := GetOrLoad(ctx, c, keyOf(1), 1, func(ctx context.Context) (sized, store.Built, error) {
			_, err := budget.Reserve(ctx, int64(7*tenth), "Other work", "")

			return 5 * tenth, store.Built{Version: 1}, err
		})

		_, isShortage := errors.AsType[*memory.ShortageError](err)
		assert.True(t, isShortage, "the error was: %v", err)
	})
}

func TestResultsThatCannotBeCachedEvictNothing(t *testing.T) {
	t.Parallel()
	c, budget, tenth := smallCache()
	c.Put(keyOf(1), tenth, store.Built{Version: 1})
	_, err := budget.Reserve(t.Context(), int64(7*tenth), "Building", "")
	require.NoError(t, err)

	c.Put(keyOf(2), 4*tenth, store.Built{Version: 1})
	assert.Equal(t, []Key{keyOf(1)}, c.entries.Keys())

	c.Put(keyOf(2), 3*tenth, store.Built{Version: 1})
	assert.Equal(t, []Key{keyOf(2)}, c.entries.Keys())
}

func TestAVersionThatCanNeverFitIsLoadedOnce(t *testing.T) {
	t.Parallel()
	c, budget, tenth := smallCache()
	loads := 0

	for range 3 {
		_, _, err := GetOrLoad(t.Context(), c, keyOf(1), 1, reserving(budget, 9*tenth, 1, &loads))
		assert.True(t, canNeverFit(err), "the error was: %v", err)
	}
	assert.Equal(t, 1, loads)

	_, _, err := GetOrLoad(t.Context(), c, keyOf(1), 2, reserving(budget, tenth, 2, &loads))
	assert.NoError(t, err)
}

func TestALoadDoesNotEvictWhatItsRequestNeedsToo(t *testing.T) {
	t.Parallel()

	synctest.Test(t, func(t *testing.T) {
		c, budget, tenth := smallCache()
		c.KeepTogether("ratings", "items")
		c.Put(keyOf(1), 6*tenth, store.Built{Version: 1})
		load := reserving(budget, 6*tenth, 1, new(int))

		_, _, err := GetOrLoad(t.Context(), c, Key{1, "items"}, 1, load)
		require.ErrorContains(t, err, "--memory")
		assert.Equal(t, []Key{keyOf(1)}, c.entries.Keys())

		c.Evict(1)
		_, _, err = GetOrLoad(t.Context(), c, Key{1, "items"}, 1, load)
		assert.NoError(t, err, "a passing shortage is not remembered")
	})
}

func TestForgettingADatasetStopsItsLoad(t *testing.T) {
	t.Parallel()
	c, budget, tenth := smallCache()

	_, _, err := GetOrLoad(t.Context(), c, keyOf(1), 1, func(ctx context.Context) (sized, store.Built, error) {
		c.Forget(1)
		assert.Error(t, ctx.Err())

		return tenth, store.Built{Version: 1}, nil
	})

	require.ErrorIs(t, err, store.ErrNoDataset)
	assert.Zero(t, budget.Reserved())
}

func TestALoadDoesNotUndoARewrite(t *testing.T) {
	t.Parallel()

	synctest.Test(t, func(t *testing.T) {
		c, budget, _ := smallCache()
		c.Put(keyOf(1), sized(100), store.Built{Version: 1})

		_, _, err := GetOrLoad(t.Context(), c, keyOf(1), 2, func(context.Context) (sized, store.Built, error) {
			earlier, _, _ := Get[sized](c, keyOf(1))
			go Rewrite(c, keyOf(1), func(s sized) sized { return s / 2 })
			synctest.Wait()

			return earlier + 20, store.Built{Version: 2}, nil
		})
		require.NoError(t, err)
		synctest.Wait()

		results, built, _ := Get[sized](c, keyOf(1))
		assert.Equal(t, sized(60), results)
		assert.EqualValues(t, 2, built.Version)
		assert.EqualValues(t, 60, budget.Reserved())
	})
}

// index is derived from results of the size that it names.
type index struct {
	sized
	base sized
}

func (i index) IsUsefulWith(base Results) bool { return base == i.base }

func TestDerivedResultsNeverEvictTheirBase(t *testing.T) {
	t.Parallel()

	c, budget, tenth := smallCache()
	base, derived := keyOf(1), Key{Dataset: 1, Model: "index"}
	c.Derive(derived.Model, base.Model)
	c.Put(base, 6*tenth, store.Built{Version: 1})

	loads := 0
	load := func(context.Context) (index, store.Built, error) {
		loads++
		assert.Zero(t, c.Evictable())

		// The base can still change meanwhile, although the budget has no room for two versions of it.
		c.Put(base, 6*tenth, store.Built{Version: 2})
		assert.EqualValues(t, 6*tenth, budget.Reserved())

		return index{sized: tenth, base: 6 * tenth}, store.Built{Version: 1}, nil
	}

	loaded, _, err := GetOrLoad(t.Context(), c, derived, 1, load)
	require.NoError(t, err)
	assert.EqualValues(t, 7*tenth, c.Evictable())

	// They are loaded again once they are outdated.
	c.Outdate(derived, loaded)

	reload := func(context.Context) (index, store.Built, error) {
		loads++
		return loaded, store.Built{Version: 1}, nil
	}
	for range 2 {
		_, _, err := GetOrLoad(t.Context(), c, derived, 1, reload)
		require.NoError(t, err)
	}

	assert.Equal(t, 2, loads)

	// They are dropped once they are of no use with the base.
	c.Put(base, 6*tenth, store.Built{Version: 3})
	assert.EqualValues(t, 7*tenth, c.Bytes())

	c.Put(base, 2*tenth, store.Built{Version: 4})
	assert.EqualValues(t, 2*tenth, budget.Reserved())
}
