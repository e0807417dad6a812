package live

import "math"

// Counter holds the counts of the windows in the horizon. Advance, Add and Tidy need the caller's
// exclusive lock; a [Reader] and the other methods may run concurrently with one another.
type Counter struct {
	options Options
	newest  int64 // the second of the newest event
	start   int64 // the first second of the horizon

	// The records. Those of an expired window stay until it has been tidied away.
	items   directory[itemState]
	users   directory[userState]
	baskets slab[basket]
	windows windowSlab

	// windowByNumber holds the id of each window in the horizon.
	windowByNumber shardedTable[windowNumber]
	// olderBaskets holds a basket's id by its user and window. It leaves out the basket that each user opened last,
	// which is found from the user's record. So a user with one basket needs no slot here.
	olderBaskets shardedTable[idPair]
	// oversizedEntries holds an entry's position by its basket and item, for baskets that are too large to search.
	oversizedEntries shardedTable[idPair]
	// playWindow holds the id of the latest window with an event of each play. Only RepeatSeconds needs it.
	playWindow shardedTable[playKey]
	// How many baskets hold both items of a pair is in one of two places. Below listedFrom it is in rare, keyed with the
	// lower id first. From there on it is among the partners of both items. It includes the expired baskets that have
	// not been tidied away.
	rare         rarePairs
	listedFrom   int
	partnerPairs int // how many pairs are among partners

	horizon  windowHeap // the numbers of the windows in the horizon
	expired  []id       // a stack of the expired windows that await tidying
	tidyDebt int        // the steps of tidying that Add owes, and will do once they make a batch

	queuedPairs []idPair // the pairs whose counts applyQueuedPairs will change
	unusedItems []id     // the items to remove once the queued pairs no longer name them
	prefetched  uint32   // a meaningless sum, which keeps the compiler from dropping the reads that warm the cache

	// Totals over the horizon.
	eventCount, playedItemCount, basketCount int

	// extraBytes is the memory that the slabs cannot see: the windows' slices and the items' tables.
	extraBytes int

	supervisor Supervisor
	allowed    int   // the bytes that the supervisor last allowed
	err        error // why the supervisor stopped the counter
}

// itemState is what a Counter knows of an item.
type itemState struct {
	plays   int64 // in the horizon
	baskets int32 // in the horizon, oversized ones apart
	// entries counts the baskets that hold the item, expired and oversized ones too. At 0 the item is removed.
	entries int32
	// firstExpired starts a linked list, continued by entry.nextExpired, of the expired baskets whose pairs with this
	// item are still to be subtracted.
	firstExpired id
	// partners holds, by the other item, the counts of the item's pairs that are not rare. Most pairs are, so a read
	// has far less to scan here.
	partners table[id]
}

// userState is what a Counter knows of a user.
type userState struct {
	// firstBasket starts a linked list of the user's baskets, from the one that was opened last.
	firstBasket id
}

// NewCounter returns an empty Counter.
func NewCounter(o Options) *Counter {
	o = o.clamped()

	return &Counter{options: o, newest: math.MinInt64, start: math.MinInt64, listedFrom: min(o.MinSupport, maxRareCount+1)}
}

// Advance moves the horizon as an event at the given Unix second would. It never moves it back.
func (c *Counter) Advance(newest int64) {
	if newest <= c.newest || c.err != nil {
		return
	}

	c.newest = newest
	c.start = c.options.Start(newest)
	c.expireBefore(c.options.windowAt(c.start))
}

// Add counts an event at the given Unix second, advancing the horizon if need be. It returns false,
// and counts nothing, if the event is before the horizon. It copies what it keeps of user and item.
// A supervised counter may stop instead; see Err.
func (c *Counter) Add(user, item []byte, second int64) bool {
	if second < c.start || !c.mayAllocate(0) {
		return false
	}
	c.Advance(second)

	userID := c.users.intern(user)
	itemID := c.items.intern(item)
	if itemID > maxItemID {
		panic("live: too many items")
	}

	windowID := c.openWindow(c.options.windowAt(second))
	w := c.windows.at(windowID)
	growth := appendBytes(w.entries) + appendBytes(w.playKeys)
	if growth > 0 && !c.mayAllocate(growth) {
		return false
	}

	w.eventCount++
	c.eventCount++

	basketID := c.openBasket(userID, windowID)
	e, newPairs := c.addToBasket(basketID, itemID)

	if c.options.RepeatSeconds > 0 {
		play := playKey{user: userID, item: itemID, slice: floorDiv(second, c.options.RepeatSeconds)}
		c.countPlayOnce(e, play, windowID)
	} else {
		c.countPlay(e)
	}

	c.tidyInProportion(newPairs)

	return true
}

// Size measures a Counter.
type Size struct {
	// Events, Items and Baskets are those of the horizon.
	Events, Items, Baskets int
	// Pairs is how many distinct pairs are in memory, listed or not, those that await Tidy included.
	Pairs int
	// Bytes is an estimate of the memory in use.
	Bytes int
}

// Size returns the current size. It takes constant time.
func (c *Counter) Size() Size {
	return Size{
		Events:  c.eventCount,
		Items:   c.playedItemCount,
		Baskets: c.basketCount,
		Pairs:   c.rare.used + c.partnerPairs,
		Bytes:   c.Bytes(),
	}
}

func (c *Counter) item(itemID id) *itemState { return &c.items.at(itemID).state }

func (c *Counter) user(userID id) *userState { return &c.users.at(userID).state }

// appendCounted appends v to s, and adds any memory that this allocates to *bytes.
func appendCounted[T any](s []T, v T, bytes *int) []T {
	before := cap(s)
	s = append(s, v)
	*bytes += (cap(s) - before) * sizeOf[T]()

	return s
}
