package live

import "iter"

// basket is the set of items that one user played in one window. The items themselves are among the window's entries.
type basket struct {
	user, window id
	prev, next   id       // the neighbors in the user's list of baskets
	newest       position // the start of the basket's list of entries
	// size counts the entries. Tidying does not lower it, so a basket that was oversized stays so to the end.
	size int32
}

func (c *Counter) oversized(b *basket) bool { return int(b.size) > c.options.MaxBasket }

// basketsOf yields a user's baskets in the horizon.
func (c *Counter) basketsOf(user string) iter.Seq[*basket] {
	return func(yield func(*basket) bool) {
		userID, _ := c.users.lookup([]byte(user))
		if userID == 0 {
			return
		}

		for basketID := c.user(userID).firstBasket; basketID != 0; basketID = c.baskets.at(basketID).next {
			b := c.baskets.at(basketID)
			if !c.windows.at(b.window).expired && !yield(b) {
				return
			}
		}
	}
}

// findBasket returns a user's basket in a window, or zero.
func (c *Counter) findBasket(userID, windowID id) id {
	first := c.user(userID).firstBasket
	if first == 0 || c.baskets.at(first).window == windowID {
		return first
	}

	return id(c.olderBaskets.get(idPair{userID, windowID}))
}

// openBasket returns a user's basket in a window, adding an empty one if there is none.
func (c *Counter) openBasket(userID, windowID id) id {
	if found := c.findBasket(userID, windowID); found != 0 {
		return found
	}

	user := c.user(userID)
	basketID, b := c.baskets.alloc()
	*b = basket{user: userID, window: windowID, next: user.firstBasket}
	user.firstBasket = basketID

	// The basket that was first in the user's list has to be found through the index from here on.
	if b.next != 0 {
		older := c.baskets.at(b.next)
		older.prev = basketID
		c.olderBaskets.set(idPair{userID, older.window}, uint32(b.next))
	}

	c.windows.at(windowID).basketCount++
	c.basketCount++

	return basketID
}

// removeBasket unlinks and frees a basket that tidying has emptied.
func (c *Counter) removeBasket(basketID id) {
	b := c.baskets.at(basketID)
	if b.next != 0 {
		c.baskets.at(b.next).prev = b.prev
	}

	switch {
	case b.prev != 0: // It is not the user's first basket, so it is in the index.
		c.baskets.at(b.prev).next = b.next
		c.olderBaskets.remove(idPair{b.user, b.window})
	case b.next != 0: // The next basket becomes the first, and so leaves the index.
		c.user(b.user).firstBasket = b.next
		c.olderBaskets.remove(idPair{b.user, c.baskets.at(b.next).window})
	default: // It is the user's only basket.
		c.users.remove(b.user)
	}

	c.baskets.free(basketID)
}

// findEntry returns an item's entry in a basket, or nil.
func (c *Counter) findEntry(basketID, itemID id) *entry {
	b := c.baskets.at(basketID)
	w := c.windows.at(b.window)

	if c.oversized(b) {
		p := position(c.oversizedEntries.get(idPair{basketID, itemID}))
		if p == 0 {
			return nil
		}

		return w.entry(p)
	}

	for e := range w.entriesFrom(b.newest) {
		if e.item == itemID {
			return e
		}
	}

	return nil
}

// addToBasket puts an item in a basket, unless it is there, and counts its pair with each item that was there before.
// It returns the item's entry and the number of those pairs.
func (c *Counter) addToBasket(basketID, itemID id) (e *entry, newPairs int) {
	if found := c.findEntry(basketID, itemID); found != nil {
		return found, 0
	}

	b := c.baskets.at(basketID)
	w := c.windows.at(b.window)
	if int(b.size) == c.options.MaxBasket {
		c.uncountBasket(b, w)
	}

	w.entries = appendCounted(w.entries, entry{item: itemID, basket: basketID, previous: b.newest}, &c.extraBytes)
	b.newest = position(len(w.entries))
	b.size++
	e = w.entry(b.newest)

	item := c.item(itemID)
	item.entries++

	if c.oversized(b) {
		c.oversizedEntries.set(idPair{basketID, itemID}, uint32(b.newest))
		return e, 0
	}

	item.baskets++
	newPairs = c.queuePairs(w, e)
	c.applyQueuedPairs(+1)

	return e, newPairs
}

// quickBasket is the size up to which a basket's pairs are subtracted too quickly to be worth interrupting. The largest
// basket that the settings allow has 50 million, which take seconds.
const quickBasket = 1000

// uncountBasket takes a basket that is about to become oversized out of every count but the plays. It also indexes
// the basket's entries, because their list may grow too long to search.
func (c *Counter) uncountBasket(b *basket, w *window) {
	for p := b.newest; p != 0; p = w.entry(p).previous {
		if b.size > quickBasket && !c.mayContinue() {
			return
		}

		e := w.entry(p)
		c.queuePairs(w, e)
		c.applyQueuedPairs(-1)
		c.item(e.item).baskets--
		c.oversizedEntries.set(idPair{e.basket, e.item}, uint32(p))
	}

	w.basketCount--
	c.basketCount--
}
