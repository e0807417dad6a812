package memory

import (
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"strings"
	"syscall"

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

// RestartUnderDataLimit starts the program afresh in the same process, with the runtime's setting harddecommit. It does
// nothing if there is no limit on data, or if GODEBUG has that setting already. A restart that succeeds does not return.
//
// Without the setting, memory that the runtime has given back to the system still counts toward that limit. A large
// allocation that fits in none of the heap's gaps then kills a server that is well within its budget. The runtime reads
// the setting only when it starts.
func RestartUnderDataLimit() error {
	settings := os.Getenv("GODEBUG")
	if dataLimit() == noLimit || strings.Contains(settings, "harddecommit=") {
		return nil
	}

	program, err := os.Executable()
	if err != nil {
		return fmt.Errorf("find this program: %w", err)
	}

	if err := os.Setenv("GODEBUG", strings.TrimPrefix(settings+",harddecommit=1", ",")); err != nil {
		return fmt.Errorf("set GODEBUG: %w", err)
	}

	err = syscall.Exec(program, os.Args, os.Environ()) //nolint:gosec // It is this very program.

	return fmt.Errorf("start %s afresh: %w", program, err)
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
