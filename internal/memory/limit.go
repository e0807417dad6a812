package memory

import (
	"math"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// DefaultBudget returns three quarters of the lowest limit on this process's memory: that of its cgroup, of the
// machine, or of its resource limits. The rest is for what the Go runtime cannot control, such as the gaps between
// allocations. neighbors is what other processes take of the cgroup and the machine.
func DefaultBudget(neighbors int64) int64 {
	shared := min(limitFrom(memlimit.FromCgroup), limitFrom(memlimit.FromSystem))
	own := min(shared-neighbors, resourceLimit())

	return max(own/4*3, MinBudget)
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
