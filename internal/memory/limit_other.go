//go:build !linux

package memory

// resourceLimit returns none, since only Linux applies the limit on data to memory that is mapped, as Go's heap is.
func resourceLimit() int64 { return noLimit }
