package memory

import (
	"math"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// dataOverhead is left free of any limit on data. That limit also counts what is mapped and never used, such as the
// stacks of threads, which comes to 150 MB in an idle server.
const dataOverhead = 256 << 20

// DefaultBudget returns three quarters of the lowest limit on this process's memory: that of its cgroup, of the
// machine, or on its data. The rest is for what the Go runtime cannot control, such as the gaps between
// allocations. neighbors is what other processes take of the cgroup and the machine.
func DefaultBudget(neighbors int64) int64 {
	shared := min(limitFrom(memlimit.FromCgroup), limitFrom(memlimit.FromSystem))

	return budgetUnder(shared-neighbors, dataLimit())
}

func budgetUnder(memory, data int64) int64 {
	return max(min(memory/4*3, data/4*3, data-dataOverhead), MinBudget)
}

// LimitHeap has the garbage collector work harder as the process nears its budget. It aims a sixth lower, since the
// collector's limit is a soft one and leaves out the program's own code. A lower GOMEMLIMIT stays.
func LimitHeap(budget int64) {
	const leaveUnchanged = -1

	debug.SetMemoryLimit(min(budget/6*5, debug.SetMemoryLimit(leaveUnchanged)))
}

// noLimit leaves room for arithmetic, which would overflow near the largest int64.
const noLimit = math.MaxInt64 / 4

// limitFrom takes a limit that cannot be read, such as a cgroup's on macOS, for none.
func limitFrom(provider memlimit.Provider) int64 {
	limit, err := provider()
	if err != nil {
		return noLimit
	}

	return int64(min(limit, noLimit))
}
