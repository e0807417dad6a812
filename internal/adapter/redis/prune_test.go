package redis

import (
	"fmt"
	"iter"
	"maps"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/proctest"
	"github.com/covisit/covisit/service"
)

func setMaxMemory(t *testing.T, server *proctest.Redis, bytes string) {
	t.Helper()
	require.NoError(t, server.Client.ConfigSet(t.Context(), "maxmemory", bytes).Err())
}

func TestAFullRedisLosesWhatIsOutdatedAndRecovers(t *testing.T) {
	t.Parallel()

	before := madeUp(2*chunkSize+10, 2, 1)
	after := madeUp(10, 2, 1)
	after["v0"] = after["v0"][:1]
	after["new"] = after["v1"]

	unchanged := maps.Clone(after)
	delete(unchanged, "v0")
	delete(unchanged, "new")

	for name, fillsDuringTheRound := range map[string]bool{"full at the start": false, "full during the round": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := proctest.NewRedis(t).Start()
			p := newPublisher(t, server)
			require.NoError(t, p.Publish(t.Context(), "tv", "1", before.all))

			if !fillsDuringTheRound {
				setMaxMemory(t, server, "1")
			}
			err := p.Publish(t.Context(), "tv", "2", after.interrupted(func() { setMaxMemory(t, server, "1") }))
			require.ErrorContains(t, err, "OOM")
			require.ErrorAs(t, err, new(prunedError))
			assert.Equal(t, unchanged, listsInRedis(t, server, "tv"))

			setMaxMemory(t, server, "0")
			require.NoError(t, newPublisher(t, server).Publish(t.Context(), "tv", "2", after.all))
			assert.Equal(t, after, listsInRedis(t, server, "tv"))
		})
	}
}

func TestARefreshOfAFullRedisDeletesOnlyListsThatHaveNoSuccessor(t *testing.T) {
	t.Parallel()
	server := proctest.NewRedis(t).Start()
	p := newPublisher(t, server)
	require.NoError(t, p.Publish(t.Context(), "tv", "1", madeUp(5, 2, 1).all))

	setMaxMemory(t, server, "1")
	err := p.Refresh(t.Context(), "tv", "2", madeUp(3, 2, 2).all)
	require.ErrorContains(t, err, "OOM")
	require.NotErrorAs(t, err, new(prunedError))
	assert.Equal(t, madeUp(3, 2, 1), listsInRedis(t, server, "tv"))
}

func TestADatasetIsRemovedFromAFullRedis(t *testing.T) {
	t.Parallel()
	server := proctest.NewRedis(t).Start()
	p := newPublisher(t, server)
	require.NoError(t, p.Publish(t.Context(), "tv", "1", madeUp(chunkSize+10, 1, 1).all))

	setMaxMemory(t, server, "1")
	require.NoError(t, p.Remove(t.Context(), "tv"))
	assert.Empty(t, server.Client.Keys(t.Context(), "*").Val())
}

func TestARedisThatRefusesDeletionsDoesNotCountAsPruned(t *testing.T) {
	t.Parallel()
	server := proctest.NewRedis(t).Start()
	p := newPublisher(t, server)
	l := madeUp(3, 2, 1)
	require.NoError(t, p.Publish(t.Context(), "tv", "1", l.all))

	require.NoError(t, server.Client.ConfigSet(t.Context(), "min-replicas-to-write", "1").Err())
	err := p.Publish(t.Context(), "tv", "2", l.interrupted(func() { t.Error("the lists were made in vain") }))
	require.ErrorContains(t, err, "NOREPLICAS")
	require.NotErrorAs(t, err, new(prunedError))
	require.ErrorContains(t, p.Remove(t.Context(), "tv"), "NOREPLICAS")
}

// It measures the heap, so it runs alone.
func TestARoundHoldsLittleForEachList(t *testing.T) { //nolint:paralleltest // See above.
	const count = 30_000
	server := proctest.NewRedis(t).Start()
	p := newPublisher(t, server)

	heap := func() int64 {
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}

	var peak int64
	padding := strings.Repeat("x", 500)
	related := madeUp(1, 5, 1)["v0"]
	longIDs := func() (iter.Seq2[string, []service.RelatedItem], error) {
		return func(yield func(string, []service.RelatedItem) bool) {
			for i := range count {
				if i%5000 == 0 {
					peak = max(peak, heap())
				}
				if !yield(fmt.Sprint(padding, i), related) {
					return
				}
			}
		}, nil
	}

	idle := heap()
	require.NoError(t, p.Publish(t.Context(), "tv", "1", longIDs))
	require.NoError(t, p.Publish(t.Context(), "tv", "2", longIDs))

	assert.Less(t, peak-idle, int64(6<<20), "the items' IDs alone take 15 MB")
	assert.Equal(t, int64(count+2), server.Client.DBSize(t.Context()).Val())
}
