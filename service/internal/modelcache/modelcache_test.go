package modelcache

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/store"
)

// sized is results of that many bytes.
type sized int

func (s sized) Bytes() int { return int(s) }

func keyOf(dataset int64) Key { return Key{dataset, "ratings"} }

func TestTheCacheEvictsWhatWasUsedLeastRecently(t *testing.T) {
	t.Parallel()

	c := New(memory.NewBudget(1<<30), 100)
	put := func(dataset, version int64, size sized) { c.Put(keyOf(dataset), size, store.Built{Version: version}) }
	holds := func(bytes int64, keys ...Key) {
		t.Helper()
		assert.ElementsMatch(t, keys, c.entries.Keys())
		assert.Equal(t, bytes, c.Bytes())
	}

	put(1, 1, 50)
	put(2, 1, 50)
	holds(100, keyOf(1), keyOf(2))

	Get[sized](c, keyOf(1))
	put(3, 1, 30)
	holds(80, keyOf(1), keyOf(3))

	put(3, 3, 40) // A newer version takes the old one's room,
	put(3, 2, 99) // and one that comes late is dropped.
	holds(90, keyOf(1), keyOf(3))

	put(4, 1, 500)
	holds(500, keyOf(4))

	c.Forget(4)
	holds(0)
}

func TestCallersShareALoadThatOutlivesThem(t *testing.T) {
	t.Parallel()

	synctest.Test(t, func(t *testing.T) {
		c, release, loads := New(memory.NewBudget(1<<30), 100), make(chan struct{}), 0
		load := func(ctx context.Context) (sized, store.Built, error) {
			loads++
			<-release

			return 7, store.Built{Version: 1}, ctx.Err()
		}

		gone, cancel := context.WithCancel(t.Context())
		cancel()
		for range 3 {
			_, _, err := GetOrLoad(gone, c, keyOf(1), 1, load)
			require.ErrorIs(t, err, context.Canceled)
		}

		close(release)
		synctest.Wait()

		results, _, err := GetOrLoad(t.Context(), c, keyOf(1), 1, load)
		require.NoError(t, err)
		assert.Equal(t, sized(7), results)
		assert.Equal(t, 1, loads)

		failure := errors.New("no database")
		_, _, err = GetOrLoad(t.Context(), c, keyOf(1), 2, func(context.Context) (sized, store.Built, error) {
			return 0, store.Built{}, failure
		})
		assert.ErrorIs(t, err, failure, "an older version must not stand in")
	})
}

func TestACatalogAndItsModelNeverEvictEachOther(t *testing.T) {
	t.Parallel()

	c := New(memory.NewBudget(1<<30), 100)
	c.KeepTogether("ratings", "items")

	catalog := Key{1, "items"}
	for version, key := range []Key{keyOf(2), keyOf(1), catalog, keyOf(1)} {
		c.Put(key, sized(60), store.Built{Version: int64(version)})
	}

	assert.ElementsMatch(t, []Key{keyOf(1), catalog}, c.entries.Keys())
}

func TestAPanicInALoadIsAnError(t *testing.T) {
	t.Parallel()

	_, _, err := GetOrLoad(t.Context(), New(memory.NewBudget(1<<30), 100), keyOf(1), 1, func(context.Context) (sized, store.Built, error) {
		panic("boom")
	})

	assert.ErrorContains(t, err, "boom")
}
