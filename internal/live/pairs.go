package live

import (
	"context"
	"slices"
)

// queuePairs queues an entry's pair with each older entry of its basket, and returns how many there are. Over all of
// a basket's entries, that names each of its pairs once.
func (c *Counter) queuePairs(w *window, e *entry) (queued int) {
	for other := range w.entriesFrom(e.previous) {
		c.queuedPairs = append(c.queuedPairs, idPair{min(e.item, other.item), max(e.item, other.item)})
		queued++
	}

	return queued
}

// applyQueuedPairs adds delta, which is 1 or -1, to the count of each queued pair, and empties the queue.
func (c *Counter) applyQueuedPairs(delta int) {
	c.prefetchQueuedPairs()

	for _, pair := range c.queuedPairs {
		if c.err == nil {
			c.addToPair(pair, delta)
		}
	}

	c.queuedPairs = c.queuedPairs[:0]
}

// addToPair changes a pair's count, and moves it between the rare pairs and its items' partners if need be.
func (c *Counter) addToPair(pair idPair, delta int) {
	before := int(c.item(pair.a).partners.get(pair.b, pair.b.hash()))
	if before == 0 {
		c.addToRarePair(pair, delta)
		return
	}

	after := before + delta
	if after >= c.listedFrom {
		c.setPartners(pair, after)
		return
	}

	c.setPartners(pair, 0)
	c.partnerPairs--
	if after > 0 {
		c.addToRarePair(pair, after)
	}
}

func (c *Counter) addToRarePair(pair idPair, delta int) {
	// Under a MinSupport of 1, no pair is rare.
	if c.listedFrom > 1 {
		slotsBefore := c.rare.slots
		after := c.rare.add(pair, delta, c.listedFrom)

		// The margin covers one shard's growth, so this asks for the next.
		if c.rare.slots > slotsBefore {
			c.mayAllocate(0)
		}
		if after < c.listedFrom {
			return
		}
	}

	// One event can double the table of every item in its basket.
	a, b := &c.item(pair.a).partners, &c.item(pair.b).partners
	if (a.full() || b.full()) && !c.mayAllocate(2*(a.bytes()+b.bytes())) {
		return
	}

	c.setPartners(pair, c.listedFrom)
	c.partnerPairs++
}

// prefetchQueuedPairs reads the slots that the queued pairs will update. Updates spend nearly all their time on cache
// misses, and in a loop this simple the processor can wait for many of those at once.
func (c *Counter) prefetchQueuedPairs() {
	// The rare pairs' slots are the least likely to be cached, so their loop does nothing else.
	var slots [64]*rareSlot
	for pairs := range slices.Chunk(c.queuedPairs, len(slots)) {
		for i, pair := range pairs {
			slots[i] = c.rare.firstSlot(pair)
		}

		for _, slot := range slots[:len(pairs)] {
			if slot != nil {
				c.prefetched += uint32(*slot)
			}
		}
	}

	for _, pair := range c.queuedPairs {
		a, b := c.item(pair.a), c.item(pair.b)
		c.prefetched += a.partners.peek(pair.b.hash()) + b.partners.peek(pair.a.hash())
	}
}

func (c *Counter) setPartners(pair idPair, together int) {
	c.setPartner(pair.a, pair.b, together)
	c.setPartner(pair.b, pair.a, together)
}

// setPartner records among an item's partners how many baskets it shares with another item. Zero removes the other.
func (c *Counter) setPartner(itemID, otherID id, together int) {
	partners := &c.item(itemID).partners
	bytesBefore := partners.bytes()

	i := partners.locate(otherID, otherID.hash())
	partners.store(i, otherID, uint32(together))
	if partners.used == 0 {
		partners.slots = nil
	}

	c.extraBytes += partners.bytes() - bytesBefore
}

// partner is one of an item's pairs. Its key is the other item, and its value the number of baskets that hold both.
type partner = slot[id]

// copyPartners replaces the contents of dst with an item's partners, as appendPartners gives them. It returns the
// item's id, or zero if there is no such item.
func (r *read) copyPartners(ctx context.Context, item string, dst *[]partner) (id, error) {
	c := r.Counter
	*dst = (*dst)[:0]

	for {
		itemID, _ := c.items.lookup([]byte(item))
		if itemID == 0 {
			return 0, nil
		}

		table := &c.item(itemID).partners
		slots := len(table.slots)
		if slots <= cap(*dst) {
			*dst = c.appendPartners(*dst, itemID)
			return itemID, nil
		}

		// The item may change while this waits, so it is looked up again.
		if err := r.reserve(ctx, table.bytes()); err != nil {
			return 0, err
		}
		*dst = make([]partner, 0, slots)
	}
}

// appendPartners appends the partners that share at least MinSupport baskets with an item in the horizon, in no
// particular order. Every read of pair counts goes through here, since the stored ones may include expired baskets.
func (c *Counter) appendPartners(dst []partner, itemID id) []partner {
	item := c.item(itemID)
	if item.partners.used == 0 || int(item.baskets) < c.options.MinSupport {
		return dst
	}

	// Readers run concurrently, so each corrects a copy of the item's hash table, empty slots and all.
	end := len(dst)
	dst = append(dst, item.partners.slots...)
	copied := dst[end:]
	c.correctCopy(copied, itemID)

	// Compact the copy in place. Writing every slot, kept or not, avoids a branch that is hard to predict.
	for _, p := range copied {
		dst[end] = p
		if int(p.value) >= c.options.MinSupport {
			end++
		}
	}

	return dst[:end]
}

// correctCopy makes a reader's copy of the slots of an item's partners table exact, by taking off the expired baskets
// that have not been tidied away. It changes nothing in the Counter.
func (c *Counter) correctCopy(copied []partner, itemID id) {
	item := c.item(itemID)

	nextExpired := item.firstExpired
	for nextExpired != 0 {
		b := c.baskets.at(nextExpired)
		for e := range c.windows.at(b.window).entriesFrom(b.newest) {
			// The item's own entry in this basket links to its next expired basket.
			if e.item == itemID {
				nextExpired = e.nextExpired
				continue
			}

			// A key has the same slot in the copy as in the table. A rare pair finds an empty one.
			p := &copied[item.partners.find(e.item, e.item.hash())]
			if p.value != 0 {
				p.value--
			}
		}
	}
}
