package live

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/rank"
)

var all = Query{Limit: math.MaxInt32}

func optionsWith(minSupport, maxBasket int) Options {
	return Options{WindowSeconds: 10, HorizonSeconds: 1000, MinSupport: minSupport, MaxBasket: maxBasket}
}

func play(c *Counter, user, item int, second int64) {
	c.Add(fmt.Append(nil, "u", user), fmt.Append(nil, "v", item), second)
}

// playAtRandom gives each user a basket of random items.
func playAtRandom(c *Counter, users, basket, items int, after func()) {
	random := rand.New(rand.NewPCG(1, 2))
	for user := range users {
		for range basket {
			play(c, user, random.IntN(items), 0)
			after()
		}
	}
}

func heapBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)

	return int(stats.HeapAlloc)
}

var errRefused = errors.New("refused")

// strictSupervisor allows exactly what is asked for, up to a limit.
type strictSupervisor struct {
	limit, allowed int
	interruption   error
}

func (s *strictSupervisor) Reserve(bytes int) (int, error) {
	if bytes > s.limit {
		return 0, errRefused
	}
	s.allowed = bytes

	return bytes, nil
}

func (s *strictSupervisor) Err() error { return s.interruption }

// shapes each put most of a counter's memory in another place.
var shapes = map[string]struct {
	options              Options
	users, basket, items int
}{
	"rare pairs":     {optionsWith(2, 500), 20, 300, 100_000},
	"listed pairs":   {optionsWith(1, 500), 10, 300, 100_000},
	"one basket":     {optionsWith(1, 10_000), 1, 900, 1_000_000},
	"no pairs":       {optionsWith(2, 500), 50_000, 1, 1_000_000},
	"a crawler's":    {Options{WindowSeconds: 10, RepeatSeconds: 5, MinSupport: 2, MaxBasket: 5}, 1, 50_000, 1_000_000},
	"a few in total": {optionsWith(2, 500), 4, 5, 8},
}

func TestACounterAsksBeforeItGrows(t *testing.T) {
	t.Parallel()

	for name, shape := range shapes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			supervisor := &strictSupervisor{limit: 3 << 20}
			c := NewCounter(shape.options)
			c.Supervise(supervisor)

			playAtRandom(c, shape.users, shape.basket, shape.items, func() {
				if c.Bytes() > supervisor.allowed {
					require.Failf(t, "outgrown", "%d bytes, and %d were allowed", c.Bytes(), supervisor.allowed)
				}
			})

			_, readErr := Reader{Counter: c}.Trending(t.Context(), all)
			if shape.users*shape.basket < 100 {
				require.NoError(t, readErr)
				assert.Less(t, c.Bytes(), 12<<10, "thousands of small counters must fit in a small server")

				return
			}

			require.ErrorIs(t, c.Err(), errRefused)
			require.ErrorIs(t, readErr, errRefused)
			assert.Greater(t, c.Bytes(), supervisor.limit*2/3, "it was stopped although it had room")
		})
	}
}

// This measures the heap, and so cannot run beside other tests.
func TestEstimatesAreCloseToTheHeap(t *testing.T) { //nolint:paralleltest // See above.
	for name, shape := range shapes {
		if shape.users*shape.basket < 100 {
			continue
		}

		before := heapBytes()
		c := NewCounter(shape.options)
		playAtRandom(c, shape.users, shape.basket, shape.items, func() {})
		counted := heapBytes()
		assert.InEpsilon(t, counted-before, c.Bytes(), 0.15, name)

		if shape.options.MinSupport == 1 {
			reserved := 0
			reader := Reader{Counter: c, Reserve: func(bytes int) error {
				reserved += bytes
				return nil
			}}

			snapshot := must(reader.Snapshot(t.Context()))
			taken := heapBytes() - counted
			assert.GreaterOrEqual(t, reserved, taken, name)
			assert.Less(t, reserved, taken*3/2, name)

			runtime.KeepAlive(snapshot)
		}
		runtime.KeepAlive(c)
	}
}

func TestUncountingAHugeBasketCanBeInterrupted(t *testing.T) {
	t.Parallel()

	const size = quickBasket + 1
	c := NewCounter(optionsWith(2, size))
	c.Supervise(&strictSupervisor{limit: math.MaxInt, interruption: context.Canceled})

	for item := range size {
		play(c, 0, item, 0)
	}
	require.NoError(t, c.Err())

	play(c, 0, size, 0)
	require.ErrorIs(t, c.Err(), context.Canceled)
	assert.Equal(t, size*(size-1)/2, c.Size().Pairs)
}

// The property tests' counters are too small to split a table, and their counts too low to outgrow a rare pair's slot.
func TestPairCountsAgreeWithAMapAsTheyRiseAndExpire(t *testing.T) {
	t.Parallel()

	for _, minSupport := range []int{1, 2, maxRareCount, maxRareCount + 1, maxRareCount + 5} {
		t.Run(fmt.Sprint("min support ", minSupport), func(t *testing.T) {
			t.Parallel()

			const windows, horizon = 12, 4
			c := NewCounter(Options{WindowSeconds: 1, HorizonSeconds: horizon, MinSupport: minSupport, MaxBasket: 50})
			random := rand.New(rand.NewPCG(3, 4))
			baskets := make([][][]int, windows)

			for window := range windows {
				// The stream swells and then dies down, so that the tables grow and shrink.
				for user := range 3 + 40*min(window, max(7-window, 0)) {
					var basket []int
					for range 10 {
						basket = append(basket, int(math.Pow(400, random.Float64())))
						play(c, user, basket[len(basket)-1], int64(window))
					}

					slices.Sort(basket)
					baskets[window] = append(baskets[window], slices.Compact(basket))
				}

				together := naivePairs(slices.Concat(baskets[max(window+1-horizon, 0) : window+1]...))
				requirePairs(t, c, together, minSupport)
			}
		})
	}
}

// naivePairs counts each pair in both orders.
func naivePairs(baskets [][]int) map[[2]string]int {
	together := map[[2]string]int{}
	for _, basket := range baskets {
		for _, a := range basket {
			for _, b := range basket {
				if a != b {
					together[[2]string{fmt.Sprint("v", a), fmt.Sprint("v", b)}]++
				}
			}
		}
	}

	return together
}

func requirePairs(t *testing.T, c *Counter, together map[[2]string]int, minSupport int) {
	t.Helper()

	want, got := map[[2]string]int{}, map[[2]string]int{}
	for pair, count := range together {
		if count >= minSupport {
			want[pair] = count
		}
	}
	for row := range c.Snapshot().Rows() {
		for i, other := range row.Others {
			got[[2]string{row.Item, other}] = int(row.Together[i])
		}
	}
	require.Equal(t, want, got)

	for more := true; more; {
		more = c.Tidy()
	}
	require.Equal(t, len(together)/2, c.Size().Pairs)
}

func TestWalksAreBoundedAlikeInAnyOrderOfEvents(t *testing.T) {
	t.Parallel()

	// User 0 plays v0 to v4, each in a later window. From each leads a chain: v0, v10, v20, v30.
	type event struct{ user, item, second int }
	var events []event
	for start := range 5 {
		events = append(events, event{0, start, start * 10})
		for from := start; from < 30; from += 10 {
			events = append(events, event{100 + from, from, 0}, event{100 + from, from + 10, 0})
		}
	}

	forward, backward := NewCounter(optionsWith(1, 10)), NewCounter(optionsWith(1, 10))
	for i, e := range events {
		play(forward, e.user, e.item, int64(e.second))

		e = events[len(events)-1-i]
		play(backward, e.user, e.item, int64(e.second))
	}

	for name, tc := range map[string]struct {
		limits walkLimits
		want   []string
	}{
		"the newest plays":  {walkLimits{starts: 2, items: 99, pairs: 99}, []string{"v13", "v14", "v23", "v24", "v33", "v34"}},
		"the nearest items": {walkLimits{starts: 9, items: 6, pairs: 99}, []string{"v10", "v11", "v12", "v13", "v14", "v24"}},
		"so many pairs":     {walkLimits{starts: 9, items: 99, pairs: 3}, []string{"v12", "v13", "v14"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			best := func(c *Counter) []Next {
				walks := must(Reader{Counter: c}.walksWithin(t.Context(), "u0", 3, tc.limits))
				assert.True(t, walks.Played("v0"), "a play counts as one although no walk starts from it")

				return walks.explainedBest(all)
			}

			var reached []string
			for _, next := range best(forward) {
				reached = append(reached, next.Item)
			}
			assert.ElementsMatch(t, tc.want, reached)
			assert.Equal(t, best(forward), best(backward))
		})
	}
}

// writersLock calls write each time that a read lets go of it.
type writersLock struct {
	held  bool
	write func()
}

func (l *writersLock) Lock() { l.held = true }

func (l *writersLock) Unlock() {
	l.held = false
	l.write()
}

// reads has every kind of read, in its costliest form.
var reads = map[string]func(context.Context, Reader) error{
	"related": func(ctx context.Context, r Reader) error {
		_, err := r.Related(ctx, "v0", ByLift, all)
		return err
	},
	"trending": func(ctx context.Context, r Reader) error {
		_, err := r.Trending(ctx, all)
		return err
	},
	"walks": func(ctx context.Context, r Reader) error {
		_, err := r.Walks(ctx, "u0", 3)
		return err
	},
	"snapshot": func(ctx context.Context, r Reader) error {
		_, err := r.Snapshot(ctx)
		return err
	},
}

// hub returns a counter in which v0 is related to every other item, and u0 has played them all.
func hub() *Counter {
	c := NewCounter(optionsWith(1, 2))
	for item := 1; item <= 3*checkEvery; item++ {
		play(c, 0, item, 0)
		play(c, item, 0, 0)
		play(c, item, item, 0)
	}

	return c
}

func TestLargeReadsReserveWithoutTheLockAndCanBeCancelled(t *testing.T) {
	t.Parallel()
	c := hub()

	for name, read := range reads {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			lock := &writersLock{write: func() {}}

			refuse := func(int) error {
				assert.False(t, lock.held)
				return errRefused
			}
			require.ErrorIs(t, read(t.Context(), Reader{Counter: c, Lock: lock, Reserve: refuse}), errRefused)
			assert.False(t, lock.held)

			ctx, cancel := context.WithCancel(t.Context())
			leave := func(int) error {
				cancel()
				return nil
			}
			require.ErrorIs(t, read(ctx, Reader{Counter: c, Lock: lock, Reserve: leave}), context.Canceled)
			assert.False(t, lock.held)
		})
	}
}

func TestASlowScanLetsTheWriterInAndRepeatsNoItem(t *testing.T) {
	t.Parallel()
	c := hub()

	// In the first pause every item expires, and the one that has been seen first comes back under a later id.
	pauses := 0
	lock := &writersLock{write: func() {
		if pauses++; pauses > 1 {
			return
		}

		c.Advance(5000)
		for more := true; more; {
			more = c.Tidy()
		}
		for item := 3 * checkEvery; item > 0; item-- {
			play(c, item, item, 5000)
		}
	}}

	slowOnce := func(item string) bool {
		if item == "v1" {
			time.Sleep(lockSlice)
		}
		return false
	}

	trending := must(Reader{Counter: c, Lock: lock}.Trending(t.Context(), Query{Limit: math.MaxInt32, Skip: slowOnce}))

	assert.Greater(t, pauses, 1)
	assert.Equal(t, withoutRepeats(slices.Clone(trending)), trending)
}

func TestASpanOutlivesTheItemsThatExpireWhileItPauses(t *testing.T) {
	t.Parallel()
	c := hub()

	r := &read{Reader: Reader{Counter: c}}
	require.NoError(t, r.lock(t.Context()))
	windows, _, err := r.newestFirst(t.Context(), c.windowsOfSpan(10))
	require.NoError(t, err)

	// The read seems to have held the lock for long, so it pauses after its first entries. Everything expires in that
	// pause, and other items take over the ids.
	r.lockedAt = r.lockedAt.Add(-lockSlice)
	r.Lock = &writersLock{write: func() {
		c.Advance(5000)
		for item := range 6 * checkEvery {
			play(c, item, -1-item, 5000)
		}
	}}

	tally := playTally{places: make([]int32, 4*checkEvery)}
	require.NoError(t, r.tallyPlays(t.Context(), windows, &tally))

	var plays int64
	for _, item := range tally.items {
		require.NotContains(t, item.name, "-")
		plays += item.plays
	}
	assert.EqualValues(t, checkEvery, plays)
}

func TestALargeSpanReservesWithoutTheLock(t *testing.T) {
	t.Parallel()

	c := NewCounter(optionsWith(1, 2))
	for item := range 10 * checkEvery {
		play(c, 0, item, 0)
	}

	lock := &writersLock{write: func() {}}
	var refusal error
	reader := Reader{Counter: c, Lock: lock, Reserve: func(int) error {
		assert.False(t, lock.held)
		return refusal
	}}
	recent := must(reader.Recent(t.Context(), 10))

	refusal = errRefused
	_, err := recent.Rising(all)
	require.ErrorIs(t, err, errRefused)
	_, err = reader.Recent(t.Context(), 10)
	require.ErrorIs(t, err, errRefused)
	assert.False(t, lock.held)
}

func TestAWalkOutlivesTheItemsThatExpireWhileItPauses(t *testing.T) {
	t.Parallel()
	c := hub()

	r := &read{Reader: Reader{Counter: c}}
	w := &Walks{hops: 2, nodes: map[string]int{}}
	require.NoError(t, w.addPlays(t.Context(), must(r.playsOf(t.Context(), "u1")), 10))

	// The read seems to have held the lock for long, so the first step pauses. Everything expires in that pause.
	var ranker stepRanker
	require.NoError(t, r.lock(t.Context()))
	r.lockedAt = r.lockedAt.Add(-lockSlice)
	r.Lock = &writersLock{write: func() {
		c.Advance(5000)
		for more := true; more; {
			more = c.Tidy()
		}
	}}

	require.Empty(t, must(ranker.mostRelated(t.Context(), r, "v0")))
	require.NoError(t, w.explore(t.Context(), r, defaultWalkLimits))
	assert.Empty(t, w.Best(all))
}

func TestTrendingTriesOnlyASmallSubset(t *testing.T) {
	t.Parallel()

	subset := []string{"v7", "unknown", "v0", "v7"}
	skip := func(item string) bool {
		require.Contains(t, subset, item)
		return false
	}

	among := &rank.Subset[string]{All: slices.Values(subset), Size: len(subset)}
	got := hub().Trending(Query{Limit: 10, Skip: skip, Among: among})

	assert.Equal(t, []Scored{{Item: "v0", Score: 3 * checkEvery}, {Item: "v7", Score: 2}}, got)
}
