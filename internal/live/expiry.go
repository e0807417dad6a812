package live

import "container/heap"

// Tidying is the second phase of expiry, which subtracts the pairs of expired windows and frees their records. It is
// measured in steps. One step is about one update of a hash table.
const (
	// tidyBatch is enough steps for their cache misses to overlap, and takes only microseconds.
	tidyBatch = 256
	// batchesPerTidy makes a call of Tidy take about a millisecond.
	batchesPerTidy = 32
)

// expireBefore is the first phase of expiry, for every window before the given one. It corrects the totals, and
// leaves the pairs, which cost far more, to tidySteps.
func (c *Counter) expireBefore(first windowNumber) {
	for len(c.horizon) > 0 && c.horizon[0] < first {
		oldest := c.horizon[0]
		heap.Pop(&c.horizon)

		windowID := id(c.windowByNumber.get(oldest))
		c.windowByNumber.remove(oldest)
		c.expired = append(c.expired, windowID)

		w := c.windows.at(windowID)
		w.expired = true
		c.eventCount -= w.eventCount
		c.basketCount -= w.basketCount
		for i := range w.entries {
			c.expireEntry(&w.entries[i])
		}
	}
}

// expireEntry takes an entry out of its item's totals. It also puts the entry's basket at the front of the item's
// list of expired baskets, which tells reads what the item's pair counts still include.
func (c *Counter) expireEntry(e *entry) {
	item := c.item(e.item)
	item.plays -= int64(e.plays)
	if e.plays > 0 && item.plays == 0 {
		c.playedItemCount--
	}

	// An oversized basket is in no count of baskets or pairs.
	if c.oversized(c.baskets.at(e.basket)) {
		return
	}

	item.baskets--
	e.nextExpired = item.firstExpired
	item.firstExpired = e.basket
}

// Tidy does about a millisecond of the tidying that expired windows await, and reports whether more remains.
// It changes no answer, but frees memory and makes reads quicker.
func (c *Counter) Tidy() (more bool) {
	for range batchesPerTidy {
		c.tidySteps(tidyBatch)
	}

	return len(c.expired) > 0 && c.err == nil
}

// tidyInProportion makes an event pay for twice the tidying that it will one day need: a step for its entry, one
// for its play, and one for each pair that it made. So the backlog stays bounded even if nobody calls Tidy.
func (c *Counter) tidyInProportion(newPairs int) {
	c.tidyDebt += 2 * (2 + newPairs)
	if c.tidyDebt >= tidyBatch {
		c.tidySteps(c.tidyDebt)
		c.tidyDebt = 0
	}
}

// tidySteps does about the given number of steps of tidying. Both Tidy and Add do theirs through it.
//
// It works in the exact reverse of the first phase: the window that expired last, from its last entry. The entry that
// it removes is then always at the front of both its basket's list and its item's, so neither has to be searched.
func (c *Counter) tidySteps(steps int) {
	if c.err != nil {
		return
	}

	for ; steps > 0 && len(c.expired) > 0; steps-- {
		windowID := c.expired[len(c.expired)-1]
		w := c.windows.at(windowID)

		switch {
		case len(w.playKeys) > 0:
			c.removeLastPlayKey(w, windowID)
		case len(w.entries) > 0:
			queued := c.removeLastEntry(w)
			steps -= queued
		default:
			c.extraBytes -= cap(w.entries)*sizeOf[entry]() + cap(w.playKeys)*sizeOf[playKey]()
			c.windows.free(windowID)
			c.expired = c.expired[:len(c.expired)-1]
		}
	}

	// Subtracting a pair updates both of its items, so those can be removed only afterwards.
	c.applyQueuedPairs(-1)
	for _, itemID := range c.unusedItems {
		c.items.remove(itemID)
	}
	c.unusedItems = c.unusedItems[:0]
}

// removeLastPlayKey forgets one play of an expired window, unless a later window has taken that play over.
func (c *Counter) removeLastPlayKey(w *window, windowID id) {
	play := w.playKeys[len(w.playKeys)-1]
	w.playKeys = w.playKeys[:len(w.playKeys)-1]

	if id(c.playWindow.get(play)) == windowID {
		c.playWindow.remove(play)
	}
}

// removeLastEntry removes one entry of an expired window, and its basket if that leaves it empty. It queues the
// entry's pairs to be subtracted, and returns how many there are.
func (c *Counter) removeLastEntry(w *window) (queued int) {
	e := &w.entries[len(w.entries)-1]
	b := c.baskets.at(e.basket)
	item := c.item(e.item)

	if c.oversized(b) {
		c.oversizedEntries.remove(idPair{e.basket, e.item})
	} else {
		queued = c.queuePairs(w, e)
		item.firstExpired = e.nextExpired
	}

	item.entries--
	if item.entries == 0 {
		c.unusedItems = append(c.unusedItems, e.item)
	}

	b.newest = e.previous
	if b.newest == 0 {
		c.removeBasket(e.basket)
	}

	w.entries = w.entries[:len(w.entries)-1]

	return queued
}
