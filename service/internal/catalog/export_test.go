package catalog

// Segments returns the number of the snapshot's segments.
func (c *Snapshot) Segments() int { return len(c.parts) }

// NeedsMerge reports whether a read of the snapshot starts a merge.
func (c *Snapshot) NeedsMerge() bool { return c.needsMerge() }

// SharesOldestSegment reports whether one snapshot was made from the other, without reading or merging all its items.
func (c *Snapshot) SharesOldestSegment(other *Snapshot) bool {
	return c.parts[0].segment == other.parts[0].segment
}
