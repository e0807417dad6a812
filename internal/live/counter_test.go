package live_test

import (
	"fmt"
	"math"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/live"
)

var defaults = live.Options{WindowSeconds: 900, HorizonSeconds: 86400, MinSupport: 2, MaxBasket: 500}

func workedExample(t *testing.T) *live.Counter {
	t.Helper()
	c := live.NewCounter(defaults)
	for _, row := range [][3]string{
		{"a", "v1", "00:00"},
		{"a", "v2", "01:00"},
		{"a", "v1", "02:00"},
		{"b", "v1", "05:00"},
		{"b", "v2", "14:59"},
		{"b", "v3", "15:00"},
		{"c", "v1", "15:50"},
		{"c", "v3", "16:40"},
		{"d", "v1", "18:20"},
		{"d", "v3", "20:00"},
		{"d", "v2", "29:59"},
		{"e", "v4", "25:00"},
	} {
		at, err := time.Parse(time.RFC3339, "2026-01-01T00:"+row[2]+"Z")
		require.NoError(t, err)
		require.True(t, event{row[0], row[1], at.Unix()}.addTo(c))
	}
	return c
}

func TestWorkedExample(t *testing.T) {
	t.Parallel()
	c := workedExample(t)

	assert.Equal(t, 6, c.Size().Baskets)
	assert.Equal(t, []live.Related{
		{Item: "v2", Together: 3, Relatedness: 0.2, Confidence: 0.75, Lift: 1.5},
		{Item: "v3", Together: 2, Relatedness: 2.0 / 15, Confidence: 0.5, Lift: 1},
	}, c.Related("v1", live.ByRelatedness, everything))
	assert.Empty(t, c.Related("unknown", live.ByRelatedness, everything))
	assert.Empty(t, c.UpNext("unknown", 2, everything))
	assert.Equal(t, "v1", c.Trending(live.Query{Limit: 1})[0].Item)
}

func TestSnapshotOutlivesItsCounts(t *testing.T) {
	t.Parallel()
	c := workedExample(t)
	want := rowsOf(c.Snapshot())
	require.Len(t, want, 3)

	// This snapshot is first read, and so sorted, after all of its items have expired.
	snapshot := c.Snapshot()
	event{"z", "v9", 1 << 40}.addTo(c)
	tidy(c)
	assert.Empty(t, rowsOf(c.Snapshot()))
	assert.Equal(t, want, rowsOf(snapshot))
}

func TestStart(t *testing.T) {
	t.Parallel()

	for name, tc := range map[string]struct{ window, horizon, newest, want int64 }{
		"first second of a window": {window: 10, horizon: 30, newest: 100, want: 80},
		"last second of a window":  {window: 10, horizon: 30, newest: 109, want: 80},
		"horizon is rounded up":    {window: 10, horizon: 31, newest: 100, want: 70},
		"horizon below a window":   {window: 10, horizon: 1, newest: 109, want: 100},
		"just before the epoch":    {window: 10, horizon: 10, newest: -1, want: -10},
		"window before the epoch":  {window: 10, horizon: 20, newest: -10, want: -20},
		"start would overflow":     {window: 1, horizon: math.MaxInt64, newest: -5, want: math.MinInt64},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			options := live.Options{WindowSeconds: tc.window, HorizonSeconds: tc.horizon}
			assert.Equal(t, tc.want, options.Start(tc.newest))
		})
	}
}

func TestSizeReturnsToItsLevel(t *testing.T) {
	t.Parallel()
	c := live.NewCounter(live.Options{WindowSeconds: 10, HorizonSeconds: 40, RepeatSeconds: 15, MinSupport: 2, MaxBasket: 6})
	now := int64(0)

	// Users and items are ever new, some baskets are oversized, and nothing calls Tidy.
	run := func(horizons, users int) live.Size {
		for range horizons * 40 {
			for user := range users {
				for item := range 3 + user%5 {
					event{fmt.Sprintf("%05d-%d", now, user), fmt.Sprintf("%05d-%d", now, user/2*2+item), now}.addTo(c)
				}
			}
			now++
		}
		return c.Size()
	}

	level := run(3, 20)
	later := run(30, 20)
	assert.InEpsilon(t, level.Bytes, later.Bytes, 0.2)
	later.Bytes = level.Bytes
	assert.Equal(t, level, later)

	require.Greater(t, run(1, 1000).Bytes, 20*level.Bytes)
	run(1, 20)
	tidy(c)
	assert.Less(t, run(3, 20).Bytes, 2*level.Bytes, "a spike's memory is given back")

	c.Advance(now + 100)
	tidy(c)
	empty := c.Size()
	assert.Equal(t, live.Size{Bytes: empty.Bytes}, empty)
	assert.Less(t, empty.Bytes, level.Bytes/4)
}

func TestExpiredWindowIsSubtractedGradually(t *testing.T) {
	t.Parallel()
	c := live.NewCounter(live.Options{WindowSeconds: 10, HorizonSeconds: 20, MinSupport: 2, MaxBasket: 500})
	for i := range 50_000 {
		event{fmt.Sprint("u", i/5), fmt.Sprint("v", i%20_000), int64(i / 4000)}.addTo(c)
	}

	before := c.Size().Pairs
	event{"u", "v", 20}.addTo(c)
	assert.InDelta(t, before, c.Size().Pairs, 300)

	// Readers may share the counter, and so must not do the pending work themselves.
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			assert.Empty(t, c.Related("v0", live.ByTogether, everything))
			assert.Empty(t, c.UpNext("u9999", 3, everything))
			assert.Empty(t, rowsOf(c.Snapshot()))
		})
	}
	readers.Wait()

	assert.True(t, c.Tidy())
	tidy(c)
	assert.Equal(t, before/2, c.Size().Pairs)
}

// With this many names, some share a digest, so the directory's collisions are tested too.
func TestManyTinyWindows(t *testing.T) {
	t.Parallel()
	const seconds = 300_000
	c := live.NewCounter(live.Options{WindowSeconds: 1, HorizonSeconds: seconds, MinSupport: 1, MaxBasket: 500})
	for i := range int64(seconds) {
		second := i * 7919 % seconds
		event{"u", "hub", second}.addTo(c)
		event{"u", fmt.Sprint(second), second}.addTo(c)
	}
	require.Equal(t, seconds+1, c.Size().Items)

	c.Advance(2*seconds - 2)
	want := []live.Related{{Item: fmt.Sprint(seconds - 1), Together: 1, Relatedness: 1, Confidence: 1, Lift: 1}}
	assert.Equal(t, want, c.Related("hub", live.ByRelatedness, everything))
	tidy(c)
	assert.Equal(t, want, c.Related("hub", live.ByRelatedness, everything))
	assert.Equal(t, 1, c.Size().Pairs)
}
