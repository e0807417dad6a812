package faults

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/proctest"
)

var (
	faultCount = flag.Int("faults", len(faults), "how many faults to try")
	firstSeed  = flag.Uint64("seed", 1, "the first rig's seed, which picks its data, the order of its faults and their delays")
	faultNames = flag.String("kinds", "", "a regular expression for the kinds of fault to try")
)

func TestMain(m *testing.M) { os.Exit(isolated(func() int { return proctest.Main(m) })) }

// faultsPerRig keeps a failure quick to repeat: pass the seed that names its subtest, and this many faults.
const faultsPerRig = 44

func TestFaults(t *testing.T) {
	t.Parallel()
	wanted := regexp.MustCompile(*faultNames)
	kinds := slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return !wanted.MatchString(f.name) })
	require.NotEmpty(t, kinds)

	counts := &tally{}
	t.Cleanup(func() { counts.log(t) })

	for seed, left := *firstSeed, *faultCount; left > 0; seed, left = seed+1, left-faultsPerRig {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			r := newRig(t, seed, counts)

			// Every kind is tried once, in a random order, before any is tried again.
			order := slices.Clone(kinds)
			for n := range min(left, faultsPerRig) {
				if n%len(order) == 0 {
					r.random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
				}
				r.try(order[n%len(order)])
			}
		})
	}
}

// try injects one fault, and checks what the servers kept.
func (r *rig) try(f fault) {
	started := time.Now()
	defer func() { r.t.Logf("%s: %.1f s", f.name, time.Since(started).Seconds()) }()

	r.restore()
	f.inject(r)
	r.awaitSettled()

	require.NoError(r.t, r.check())
	require.False(r.t, r.t.Failed(), "a request failed")

	r.tally.add("faults")
	r.tally.add("faults: " + f.name)
}

// A tally counts what a run has tried. It is safe for concurrent use.
type tally struct {
	mu     sync.Mutex
	byName map[string]int
}

func (t *tally) add(name string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byName == nil {
		t.byName = map[string]int{}
	}
	t.byName[name]++
}

func (t *tally) log(tb testing.TB) {
	tb.Helper()
	t.mu.Lock()
	defer t.mu.Unlock()

	for _, name := range slices.Sorted(maps.Keys(t.byName)) {
		tb.Logf("%7d %s", t.byName[name], name)
	}
}
