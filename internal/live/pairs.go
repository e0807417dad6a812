package live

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
		after := c.together.add(pair, delta)
		before := after - delta

		switch {
		case after >= c.options.MinSupport:
			c.setPartner(pair.a, pair.b, after)
			c.setPartner(pair.b, pair.a, after)
		case before >= c.options.MinSupport:
			c.setPartner(pair.a, pair.b, 0)
			c.setPartner(pair.b, pair.a, 0)
		}
	}

	c.queuedPairs = c.queuedPairs[:0]
}

// prefetchQueuedPairs reads the slots that the queued pairs will update. Updates spend nearly all their time on cache
// misses, and in a loop this simple the processor can wait for many of those at once.
func (c *Counter) prefetchQueuedPairs() {
	for _, pair := range c.queuedPairs {
		shard, hash := c.together.shard(pair)
		a, b := c.item(pair.a), c.item(pair.b)
		c.prefetched += shard.peek(hash) + a.partners.peek(pair.b.hash()) + b.partners.peek(pair.a.hash())
	}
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

			// A key has the same slot in the copy as in the table. A pair below MinSupport finds an empty one.
			p := &copied[item.partners.find(e.item, e.item.hash())]
			if p.value != 0 {
				p.value--
			}
		}
	}
}
