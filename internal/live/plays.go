package live

// playKey identifies a play under RepeatSeconds, where a user's events for one item in one slice of time count once.
// Slices and windows are cut independently, so the events of one play may lie in several windows.
type playKey struct {
	user, item id
	slice      int64
}

func (k playKey) hash() uint64 { return mix(idPair{k.user, k.item}.hash() + uint64(k.slice)) }

// countPlay counts a play of an entry's item, until the entry's window expires.
func (c *Counter) countPlay(e *entry) {
	item := c.item(e.item)
	if item.plays == 0 {
		c.playedItemCount++
	}

	item.plays++
	e.plays++
}

// countPlayOnce counts a play unless it is counted already. A play must count for as long as any of its events is in
// the horizon, so it is kept in the latest window that has one.
func (c *Counter) countPlayOnce(e *entry, play playKey, windowID id) {
	w := c.windows.at(windowID)
	countedIn := id(c.playWindow.get(play))

	switch {
	case countedIn == 0 || c.windows.at(countedIn).expired:
		c.countPlay(e)
	case c.windows.at(countedIn).number < w.number:
		// The play moves from the earlier window to this one, and the item's total stays the same.
		earlier := c.findEntry(c.findBasket(play.user, countedIn), play.item)
		earlier.plays--
		e.plays++
	default:
		return // This window or a later one has it already.
	}

	c.playWindow.set(play, uint32(windowID))
	w.playKeys = appendCounted(w.playKeys, play, &c.extraBytes)
}
