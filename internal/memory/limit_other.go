//go:build !linux

package memory

// dataLimit returns none, since only Linux applies the limit on data to memory that is mapped, as Go's heap is.
func dataLimit() int64 { return noLimit }
