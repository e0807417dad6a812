package memory

import "golang.org/x/sys/unix"

// dataLimit returns what `ulimit -d` or `prlimit --data` allows. On Linux that bounds Go's heap.
func dataLimit() int64 {
	return limitFrom(func() (uint64, error) {
		var limit unix.Rlimit
		err := unix.Getrlimit(unix.RLIMIT_DATA, &limit)

		return limit.Cur, err
	})
}
