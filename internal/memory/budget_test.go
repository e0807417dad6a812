package memory

import (
	"context"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const mib = 1 << 20

// newBudget returns a budget with 400 MiB to reserve, of which one reservation may take 300.
func newBudget(t *testing.T) *Budget {
	t.Helper()

	b := NewBudget(648 * mib)
	require.EqualValues(t, 400*mib, b.Capacity())
	require.EqualValues(t, 300*mib, b.Largest())

	return b
}

func reserve(t *testing.T, b *Budget, bytes int64) *Reservation {
	t.Helper()

	r, err := b.Reserve(t.Context(), bytes, "Counting", "Lower the window")
	require.NoError(t, err)

	return r
}

func TestWhatCanNeverFitIsRefusedAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, started := newBudget(t), time.Now()
		r := reserve(t, b, 100*mib)

		var shortage *ShortageError
		require.ErrorAs(t, r.Grow(t.Context(), 300*mib), &shortage)

		assert.Equal(t, started, time.Now())
		assert.False(t, shortage.Temporary)
		assert.EqualError(t, shortage, "Counting needs at least 400 MiB of memory, and with --memory at 648 MiB "+
			"one piece of work may take 300 MiB. Lower the window, or raise --memory above 848 MiB.")
		assert.EqualValues(t, 100*mib, b.Reserved(), "the reservation keeps its size")

		assert.EqualError(t, shortage.Partway(0.25), "Counting needs at least 400 MiB of memory, and with --memory at 648 MiB "+
			"one piece of work may take 300 MiB. It was 25% done, and at that rate needs 1.6 GiB in all. "+
			"Lower the window, or raise --memory above 3.2 GiB.")
		assert.EqualError(t, shortage.Partway(1), shortage.Error())
	})
}

func TestANeedJustPastTheLimitReadsAsLarger(t *testing.T) {
	for _, c := range []struct {
		largest      int64
		needs, limit string
	}{
		{largest: 744 * mib, needs: "745 MiB", limit: "744 MiB"},
		{largest: 744*mib - 1000, needs: "745 MiB", limit: "744 MiB"},
		{largest: 1024*mib - 1, needs: "1.1 GiB", limit: "1024 MiB"},
		{largest: 1536 * mib, needs: "1.6 GiB", limit: "1.5 GiB"},
	} {
		t.Run(c.limit, func(t *testing.T) {
			shortage := &ShortageError{Needed: c.largest + 1, largest: c.largest, total: totalFor(c.largest)}

			assert.ErrorContains(t, shortage, "needs at least "+c.needs)
			assert.ErrorContains(t, shortage, "may take "+c.limit)
			assert.ErrorContains(t, shortage.Partway(0.9999), "needs "+c.needs+" in all")
		})
	}
}

func TestTheAdvisedBudgetIsEnough(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 1000 {
		needed := random.Int64N(1 << (1 + random.IntN(45)))
		largest := NewBudget(totalFor(needed)).Largest()

		require.GreaterOrEqual(t, largest, needed)
		require.Less(t, largest, needed+mib)
	}
}

func TestWorkWaitsForOtherWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBudget(t)
		first := reserve(t, b, 300*mib)

		var shortage *ShortageError
		_, err := b.Reserve(t.Context(), 200*mib, "Loading", "")
		require.ErrorAs(t, err, &shortage)
		assert.True(t, shortage.Temporary)
		assert.ErrorContains(t, shortage, "free. Try again shortly.")

		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err = b.Reserve(impatient, 200*mib, "Loading", "")
		require.ErrorIs(t, err, context.DeadlineExceeded)

		time.AfterFunc(time.Second, first.Release)
		reserve(t, b, 200*mib)
		assert.EqualValues(t, 200*mib, b.Reserved())
	})
}

func TestWorkThatWaitsForEachOtherWaitsOnlyOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, started := newBudget(t), time.Now()

		// Each keeps its half of the budget, and asks for less and less on top.
		var workers sync.WaitGroup
		for _, r := range []*Reservation{reserve(t, b, 195*mib), reserve(t, b, 195*mib)} {
			workers.Go(func() {
				grow := r.Reserver(t.Context())
				for _, bytes := range []int64{80 * mib, 40 * mib, 20 * mib} {
					assert.True(t, IsTemporaryShortage(grow(bytes)))
				}
			})
		}
		workers.Wait()

		assert.Equal(t, waitTimeout, time.Since(started))
	})
}

func TestWorkThatWaitsNoMoreStillEvicts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBudget(t)
		cached := cache{reserve(t, b, 100*mib)}
		b.AddCache(cached)
		reserve(t, b, 300*mib)

		grow := b.NewReservation("Counting", "").Reserver(t.Context())
		require.Error(t, grow(200*mib))

		for range 100 {
			require.NoError(t, grow(mib))
		}
		assert.Zero(t, cached.Bytes())

		require.NoError(t, grow(-100*mib))
		assert.EqualValues(t, 300*mib, b.Reserved())
	})
}

// cache holds one reservation, and gives up just what it is asked for.
type cache struct{ *Reservation }

func (c cache) Evictable() int64  { return c.Bytes() }
func (c cache) Evict(bytes int64) { c.TryResize(c.Bytes() - bytes) }

func TestCachesGiveWayInTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBudget(t)
		cheap, dear := cache{reserve(t, b, 100*mib)}, cache{reserve(t, b, 100*mib)}
		b.AddCache(cheap)
		b.AddCache(dear)
		reserve(t, b, 150*mib)

		_, err := b.Reserve(t.Context(), 300*mib, "Loading", "")
		require.Error(t, err)
		assert.False(t, b.NewReservation("Loading", "").TryResize(100*mib))
		assert.EqualValues(t, 350*mib, b.Reserved(), "neither a hopeless request nor TryResize evicts")

		reserve(t, b, 180*mib)
		assert.Zero(t, cheap.Bytes())
		assert.EqualValues(t, 70*mib, dear.Bytes())
	})
}

func TestReservationsNeverPassTheCapacity(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBudget(t)

		var workers sync.WaitGroup
		for seed := range uint64(8) {
			workers.Go(func() {
				random := rand.New(rand.NewPCG(seed, 0))
				r := b.NewReservation("Counting", "")
				defer r.Release()

				for range 200 {
					if r.Grow(t.Context(), random.Int64N(20*mib)) != nil {
						r.Release()
					}

					assert.LessOrEqual(t, r.Bytes(), b.Largest())
					assert.LessOrEqual(t, b.Reserved(), b.Capacity())
					time.Sleep(time.Millisecond)
				}
			})
		}
		workers.Wait()

		assert.Zero(t, b.Reserved())
	})
}

func TestAnAnswersMemoryLastsAsLongAsItsRequest(t *testing.T) {
	b := newBudget(t)

	reserve(t, b, mib).ReleaseAfterRequest(t.Context())
	assert.Zero(t, b.Reserved(), "outside a request")

	ctx, end := b.BeginRequest(t.Context())
	reserve(t, b, mib).ReleaseAfterRequest(ctx)

	meter := Meter{Purpose: "The answer"}
	require.NoError(t, meter.Add(ctx, unmeteredBytes))
	assert.EqualValues(t, mib, b.Reserved(), "a little is not reserved")

	require.NoError(t, meter.Add(ctx, mib))
	assert.EqualValues(t, 2*mib+unmeteredBytes, b.Reserved())
	require.ErrorContains(t, meter.Add(ctx, 300*mib), "The answer needs")

	end()
	assert.Zero(t, b.Reserved())
}

func TestWorkThatOutlivesItsRequestKeepsNoMemory(t *testing.T) {
	b := newBudget(t)

	ctx, end := b.BeginRequest(t.Context())
	var begun Meter
	require.NoError(t, begun.Add(ctx, mib))
	end()

	reserve(t, b, mib).ReleaseAfterRequest(ctx)
	assert.Zero(t, b.Reserved(), "a reservation")

	require.NoError(t, begun.Add(ctx, mib))
	assert.Zero(t, b.Reserved(), "a meter that began within the request")

	var later Meter
	require.NoError(t, later.Add(ctx, mib))
	assert.Zero(t, b.Reserved(), "a meter that began after it")
}

func TestTheDefaultBudgetFollowsTheLowestLimit(t *testing.T) {
	for name, c := range map[string]struct{ memory, data, budget int64 }{
		"a cgroup or the machine": {4096 * mib, noLimit, 3072 * mib},
		"a limit on data":         {4096 * mib, 2048 * mib, 1536 * mib},
		"a small limit on data":   {4096 * mib, 512 * mib, 256 * mib},
		"too little":              {-100 * mib, noLimit, MinBudget},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.budget, budgetUnder(c.memory, c.data)) })
	}
}
