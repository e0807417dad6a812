package redis

import (
	"fmt"
	"iter"
	"maps"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	goredis "github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/covisit/covisit/internal/testkit/proctest"
	"github.com/covisit/covisit/service"
)

type lists map[string][]service.RelatedItem

func (l lists) all() (iter.Seq2[string, []service.RelatedItem], error) { return maps.All(l), nil }

// interrupted calls event before it yields the last list.
func (l lists) interrupted(event func()) func() (iter.Seq2[string, []service.RelatedItem], error) {
	return func() (iter.Seq2[string, []service.RelatedItem], error) {
		return func(yield func(string, []service.RelatedItem) bool) {
			left := len(l)
			for item, list := range l {
				left--
				if left == 0 {
					event()
				}
				if !yield(item, list) {
					return
				}
			}
		}, nil
	}
}

// madeUp returns lists in ascending order of relatedness, as ZRANGE does.
func madeUp(items, length int, scale float64) lists {
	l := lists{}
	for i := range items {
		item := fmt.Sprint("v", i)
		for j := range length {
			l[item] = append(l[item], service.RelatedItem{Item: fmt.Sprint("w", j), Relatedness: scale * float64(j+1) / 7})
		}
	}
	return l
}

func newPublisher(t *testing.T, server *proctest.Redis) *Publisher {
	t.Helper()
	p, err := New(Options{URL: server.URL, Registry: prometheus.NewRegistry()})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, p.Close()) })
	return p
}

func listsInRedis(t *testing.T, server *proctest.Redis, dataset string) lists {
	t.Helper()
	prefix := "covisit:" + dataset + ":related:"
	names, err := server.Client.Keys(t.Context(), prefix+"*").Result()
	require.NoError(t, err)
	l := lists{}
	for _, name := range names {
		members, err := server.Client.ZRangeWithScores(t.Context(), name, 0, -1).Result()
		require.NoError(t, err)
		item := strings.TrimPrefix(name, prefix)
		for _, m := range members {
			l[item] = append(l[item], service.RelatedItem{Item: fmt.Sprint(m.Member), Relatedness: m.Score})
		}
	}
	return l
}

func TestOnlyChangesAreWrittenWhicheverServerPublishes(t *testing.T) {
	t.Parallel()
	server := proctest.NewRedis(t).Start()
	l := madeUp(3*chunkSize/2, 2, 1)
	l["a b:*\r\n猫"] = []service.RelatedItem{{Item: "\"é\"\r\n", Relatedness: 1e-12}}
	require.NoError(t, newPublisher(t, server).Publish(t.Context(), "tv", "1", l.all))
	require.Equal(t, l, listsInRedis(t, server, "tv"))

	successor := newPublisher(t, server)
	require.NoError(t, successor.Publish(t.Context(), "tv", "1", l.interrupted(func() { t.Error("a held version was listed") })))
	l["v0"][0].Relatedness /= 2
	l["v1"][0].Item = "other"
	l["v2"] = l["v2"][:1]
	delete(l, "v3")
	require.NoError(t, successor.Publish(t.Context(), "tv", "2", l.all))
	assert.Equal(t, l, listsInRedis(t, server, "tv"))
	assert.Equal(t, 3.0, testutil.ToFloat64(successor.published))
	assert.Equal(t, 1.0, testutil.ToFloat64(successor.removed))
}

func TestRemoveLeavesNothingOfADatasetAndAllOfAnother(t *testing.T) {
	t.Parallel()
	server := proctest.NewRedis(t).Start()
	p := newPublisher(t, server)
	l := madeUp(3, 2, 1)
	require.NoError(t, p.Publish(t.Context(), "tv", "1", l.all))
	require.NoError(t, p.Publish(t.Context(), "tv2", "1", l.all))
	require.NoError(t, p.Remove(t.Context(), "tv"))
	assert.Empty(t, server.Client.Keys(t.Context(), "covisit:tv:*").Val())
	assert.Equal(t, l, listsInRedis(t, server, "tv2"))
}

func TestLostDataIsPublishedAgain(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(*testing.T, *proctest.Redis){
		"flush": func(t *testing.T, r *proctest.Redis) {
			t.Helper()
			require.NoError(t, r.Client.FlushAll(t.Context()).Err())
		},
		"restart from a snapshot": func(_ *testing.T, r *proctest.Redis) {
			r.Kill()
			r.Start()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := proctest.NewRedis(t).Start()
			p := newPublisher(t, server)
			require.NoError(t, p.Publish(t.Context(), "tv", "1", madeUp(120, 50, 1).all))
			require.NoError(t, server.Client.Save(t.Context()).Err())
			l := madeUp(100, 50, 2)
			require.NoError(t, p.Publish(t.Context(), "tv", "2", l.all))

			lose(t, server)
			require.NoError(t, p.Publish(t.Context(), "tv", "2", l.all))
			require.Equal(t, l, listsInRedis(t, server, "tv"), "between rounds")

			l = madeUp(100, 50, 3)
			require.ErrorIs(t, p.Publish(t.Context(), "tv", "3", l.interrupted(func() { lose(t, server) })), errInterrupted)
			require.NoError(t, newPublisher(t, server).Publish(t.Context(), "tv", "3", l.all))
			require.Equal(t, l, listsInRedis(t, server, "tv"), "during a round")
		})
	}
}

func TestAfterAFailureEverythingIsWrittenAgain(t *testing.T) {
	t.Parallel()
	server := proctest.NewRedis(t)
	p := newPublisher(t, server)
	l := madeUp(5, 2, 1)
	err := p.Publish(t.Context(), "tv", "1", l.all)
	require.ErrorContains(t, err, "write to Redis")
	assert.NotContains(t, err.Error(), proctest.RedisPassword)
	server.Start()
	require.NoError(t, p.Publish(t.Context(), "tv", "1", l.all))

	require.NoError(t, server.Client.ConfigSet(t.Context(), "maxmemory", "1").Err())
	require.ErrorContains(t, p.Publish(t.Context(), "tv", "2", l.all), "OOM")
	require.NoError(t, server.Client.ConfigSet(t.Context(), "maxmemory", "0").Err())
	require.NoError(t, server.Client.Del(t.Context(), "covisit:tv:related:v0").Err())
	require.NoError(t, p.Publish(t.Context(), "tv", "2", l.all))
	assert.Equal(t, l, listsInRedis(t, server, "tv"))
	assert.Equal(t, 2.0, testutil.ToFloat64(p.failures))
}

func TestAStalledServerDoesNotOverwriteItsSuccessor(t *testing.T) {
	t.Parallel()
	server := proctest.NewRedis(t).Start()
	newer := madeUp(60, 50, 2)
	err := newPublisher(t, server).Publish(t.Context(), "tv", "1", madeUp(100, 50, 1).interrupted(func() {
		require.NoError(t, newPublisher(t, server).Publish(t.Context(), "tv", "2", newer.all))
	}))

	require.ErrorIs(t, err, errInterrupted)
	assert.Equal(t, newer, listsInRedis(t, server, "tv"))
}

func TestAReaderNeverSeesHalfAList(t *testing.T) {
	t.Parallel()
	server := proctest.NewRedis(t).Start()
	p := newPublisher(t, server)
	require.NoError(t, p.Publish(t.Context(), "tv", "first", madeUp(20, 100, 1).all))
	writing, done := errgroup.WithContext(t.Context())
	writing.Go(func() (err error) {
		for round := 2; round < 40 && err == nil; round++ {
			err = p.Publish(t.Context(), "tv", fmt.Sprint(round), madeUp(20, 100, float64(round)).all)
		}
		return err
	})

	go func() { _ = writing.Wait() }() // This ends done; the error is taken below.
	for done.Err() == nil {
		members, err := server.Client.ZRangeArgs(t.Context(), goredis.ZRangeArgs{Key: "covisit:tv:related:v7", Start: 0, Stop: -1}).Result()
		require.NoError(t, err)
		require.Len(t, members, 100)
	}

	require.NoError(t, writing.Wait())
}

func TestABadURLIsRefusedWithoutItsPassword(t *testing.T) {
	t.Parallel()

	for name, url := range map[string]string{
		"no scheme":                    "localhost:6379",
		"another scheme":               "http://:sesame@localhost",
		"a bad escape in the password": "redis://:sesame%zz@localhost",
		"a slash in the password":      "redis://:ses/ame@localhost",
		"a hash in the password":       "redis://localhost:123#sesame@localhost",
		"a database that is no number": "redis://:sesame@localhost/first",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			_, err := New(Options{URL: url})
			assert.Equal(t, errBadURL, err)
		})
	}
}
