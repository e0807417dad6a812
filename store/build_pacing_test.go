package store

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// earlyBuilds plays writes that come at those gaps, and returns how many builds they start before a cooldown that
// outlasts them all has ended. A build takes no time.
func earlyBuilds(gaps []time.Duration) (builds int) {
	var (
		current streak
		wait    time.Duration
		isOwed  bool
	)
	for _, gap := range gaps {
		if isOwed && gap >= wait {
			builds++
			isOwed = false
		}

		current, wait = current.add(gap, !isOwed)
		isOwed = true
	}
	return builds
}

// anHourOf returns the gaps that next gives, until they add up to an hour.
func anHourOf(next func(n int) time.Duration) (gaps []time.Duration) {
	for total := time.Duration(0); total < time.Hour; total += gaps[len(gaps)-1] {
		gaps = append(gaps, next(len(gaps)))
	}
	return gaps
}

func TestOnlyTheFirstWritesOfATrickleAreBuiltAtOnce(t *testing.T) {
	t.Parallel()
	for _, gap := range []time.Duration{50 * time.Millisecond, 5 * time.Second, 20 * time.Second, time.Minute} {
		t.Run(gap.String(), func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, loneWrites, earlyBuilds(anHourOf(func(int) time.Duration { return gap })), "evenly spaced")

			random := rand.New(rand.NewPCG(1, uint64(gap)))
			atRandom := anHourOf(func(int) time.Duration { return time.Duration(random.ExpFloat64() * float64(gap)) })
			assert.LessOrEqual(t, earlyBuilds(atRandom), 3*loneWrites, "at random")

			inBursts := anHourOf(func(n int) time.Duration {
				if n%10 == 0 {
					return gap
				}
				return time.Millisecond
			})
			assert.LessOrEqual(t, earlyBuilds(inBursts), loneWrites+2, "in bursts")
		})
	}
}

func TestAWriteAfterAPauseIsLone(t *testing.T) {
	t.Parallel()
	var (
		steady streak
		wait   time.Duration
	)
	for range 100 {
		steady, wait = steady.add(50*time.Millisecond, false)
	}
	assert.Equal(t, shortestPause, wait, "the last write of a stream is built soon")

	_, wait = steady.add(10*time.Second, true)
	assert.Zero(t, wait)

	restarted, wait := streak{writes: loneWrites + 1, longestGap: 4 * time.Minute}.add(streakTimeout, true)
	assert.Zero(t, wait)
	assert.Equal(t, streak{writes: 1}, restarted)
}

func TestACooldownFollowsTheBuildsCost(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		build      Build
		rest, took time.Duration
		want       time.Duration
	}{
		"a tiny dataset":      {build: Build{inputRows: 100, resultBytes: 10_000}, want: time.Second},
		"much data":           {build: Build{inputRows: 900_000}, want: 5 * time.Minute},
		"large results":       {build: Build{resultBytes: 45e6}, want: 5 * time.Minute},
		"a slow build":        {took: time.Minute, want: 4 * time.Minute},
		"the model's own say": {build: Build{inputRows: 900_000}, rest: 10 * time.Second, want: 10 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			assert.InEpsilon(t, c.want, c.build.cooldownAfter(Outcome{Rest: c.rest}, c.took), 0.001)
		})
	}
}
