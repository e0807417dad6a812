package live

// A Supervisor decides whether a Counter may go on. An error from either method stops the counter in the middle of an
// event, and so leaves it of no further use; see [Counter.Err].
type Supervisor interface {
	// Reserve is told how many bytes the counter is about to need in all. It returns how many the counter may take
	// before it asks again, which is no fewer.
	Reserve(bytes int) (allowed int, err error)
	// Err is called again and again during an event that takes long.
	Err() error
}

const (
	// stepBytes is more than one event allocates in records and names.
	stepBytes = 16 << 10
	// unshardedBytes is more than one event allocates by doubling the tables that have not been split.
	unshardedBytes = 256 << 10
	// stepShare is the part of a counter that one event can allocate for shards, which resize one at a time. A shard
	// is a 256th of its table, and its new slots exist beside the old for a moment.
	stepShare = 32
)

// Supervise puts the counter's next writes under a supervisor, or for nil under none. What the counter was allowed
// before is forgotten.
func (c *Counter) Supervise(s Supervisor) {
	c.supervisor = s
	c.allowed = 0
}

// Err returns the supervisor's error, if one has stopped the counter. Writes then do nothing, and reads return it.
func (c *Counter) Err() error { return c.err }

// Bytes returns an estimate of the memory in use.
func (c *Counter) Bytes() int {
	records := c.items.bytes() + c.users.bytes() + c.baskets.bytes() + c.windows.bytes()
	indexes := c.windowByNumber.bytes() + c.olderBaskets.bytes() + c.oversizedEntries.bytes() + c.playWindow.bytes()
	lists := cap(c.horizon)*sizeOf[windowNumber]() + cap(c.expired)*sizeOf[id]() + cap(c.queuedPairs)*sizeOf[idPair]()

	return sizeOf[Counter]() + records + indexes + lists + c.rare.bytes() + c.extraBytes
}

// Needs returns Bytes plus a margin for the small allocations that the counter does not ask for one by one.
func (c *Counter) Needs() int {
	used := c.Bytes()

	return used + max(used/stepShare, min(used, unshardedBytes)) + stepBytes
}

// mayAllocate reports whether the counter may take that many bytes beyond its needs.
func (c *Counter) mayAllocate(bytes int) bool {
	if c.supervisor == nil || c.err != nil {
		return c.err == nil
	}

	if needed := c.Needs() + bytes; needed > c.allowed {
		c.allowed, c.err = c.supervisor.Reserve(needed)
	}

	return c.err == nil
}

// mayContinue reports whether the counter may go on with an event that takes long.
func (c *Counter) mayContinue() bool {
	if c.supervisor != nil && c.err == nil {
		c.err = c.supervisor.Err()
	}

	return c.err == nil
}

// appendBytes returns about what appending to s would allocate. A long slice grows by a quarter, and the old one exists
// until it has been copied.
func appendBytes[T any](s []T) int {
	if len(s) < cap(s) {
		return 0
	}

	return (cap(s) + cap(s)/4) * sizeOf[T]()
}
