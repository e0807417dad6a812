package live

import (
	"context"
	"slices"
)

const (
	// defaultSpanParts makes the default span an hour in a horizon of a day.
	defaultSpanParts = 24

	// growthPrior is added to both sides of a growth, so that a few plays of a rare item are no large rise.
	growthPrior = 5
)

// RecentItem describes an item that was played in a span, which is some of the newest windows.
type RecentItem struct {
	Item string
	// Plays are those in the span, and EarlierPlays those in the rest of the horizon.
	Plays, EarlierPlays int64
	// ExpectedPlays is how many the span would have at the earlier rate. Only windows with events, of any item, count
	// towards a rate, so a log that is shorter than the horizon or has a gap does not make every item rise.
	ExpectedPlays float64
	// Growth is (Plays + 5) / (ExpectedPlays + 5).
	Growth float64
}

// Recent holds the plays of a span. It is a copy, and needs no lock.
type Recent struct {
	items []recentPlays
	// windows and earlierWindows count those with events, in the span and before it.
	windows, earlierWindows int

	reserve func(bytes int) error // the Reader's
}

// recentPlays is an item's plays in a span, and in the whole horizon.
type recentPlays struct {
	name         string
	plays, total int64
}

// CoversHorizon reports whether a span of that many seconds is the whole horizon. It needs no lock.
func (c *Counter) CoversHorizon(seconds int64) bool {
	return c.options.windowsIn(seconds) >= c.options.windowsIn(c.options.HorizonSeconds)
}

// Recent counts the plays in the newest windows that cover the given seconds. For 0, the span is a 24th of the horizon,
// but no more than the newer half of the windows from the oldest event to the newest.
//
// The counter keeps no totals by span, so this scans the span's baskets. Events that are added during a long scan may
// show in a part of it.
func (reader Reader) Recent(ctx context.Context, seconds int64) (*Recent, error) {
	r := &read{Reader: reader}
	defer r.unlock()
	if err := r.lock(ctx); err != nil {
		return nil, err
	}

	c := r.Counter
	if err := r.reserve(ctx, len(c.horizon)*(sizeOf[windowNumber]()+sizeOf[*window]())); err != nil {
		return nil, err
	}

	numbers := c.windowsOfSpan(seconds)
	recent := &Recent{windows: len(numbers), earlierWindows: len(c.horizon) - len(numbers), reserve: reader.Reserve}

	windows, entries, err := r.newestFirst(ctx, numbers)
	if err != nil {
		return nil, err
	}

	tally, err := r.newPlayTally(ctx, min(entries, c.playedItemCount))
	if err != nil {
		return nil, err
	}
	if err := r.tallyPlays(ctx, windows, tally); err != nil {
		return nil, err
	}
	recent.items = tally.items

	return recent, nil
}

// windowsOfSpan returns the numbers of a span's windows with events, in no order.
func (c *Counter) windowsOfSpan(seconds int64) []windowNumber {
	if len(c.horizon) == 0 {
		return nil
	}

	newest := c.options.windowAt(c.newest)

	length := c.options.windowsIn(seconds)
	if seconds == 0 {
		shareOfHorizon := (c.options.windowsIn(c.options.HorizonSeconds)-1)/defaultSpanParts + 1
		halfOfEvents := int64(newest-c.horizon[0]+1) / 2
		length = max(1, min(shareOfHorizon, halfOfEvents))
	}

	numbers := make([]windowNumber, 0, min(length, int64(len(c.horizon))))
	for _, number := range c.horizon {
		if int64(newest-number) < length {
			numbers = append(numbers, number)
		}
	}

	return numbers
}

// newestFirst returns the windows of some numbers, and how many entries they have. The read must hold the lock.
func (r *read) newestFirst(ctx context.Context, numbers []windowNumber) (windows []*window, entries int, err error) {
	r.unlock()
	slices.Sort(numbers)
	windows = make([]*window, 0, len(numbers))

	if err := r.lock(ctx); err != nil {
		return nil, 0, err
	}

	c := r.Counter
	for _, number := range slices.Backward(numbers) {
		windowID := id(c.windowByNumber.get(number))
		if windowID == 0 {
			break // It has expired meanwhile, and so have the older ones.
		}

		w := c.windows.at(windowID)
		windows = append(windows, w)
		entries += len(w.entries)

		if err := r.pauseIfDue(ctx); err != nil {
			return nil, 0, err
		}
	}

	return windows, entries, nil
}

// newPlayTally makes room for about so many items. The read must hold the lock, which this gives up while it allocates.
func (r *read) newPlayTally(ctx context.Context, items int) (*playTally, error) {
	ids := len(r.Counter.items.pages)*pageSize + 1
	if err := r.reserve(ctx, ids*sizeOf[int32]()+items*sizeOf[recentPlays]()); err != nil {
		return nil, err
	}

	r.unlock()
	tally := &playTally{places: make([]int32, ids), items: make([]recentPlays, 0, items)}

	return tally, r.lock(ctx)
}

// tallyPlays adds up each item's plays in some windows. The read must hold the lock.
//
// It keeps items' ids across pauses. That is safe because the windows are newest first: while the one that is being
// scanned has not expired, nor has any before it in the list, and an item with an entry in those keeps its id.
func (r *read) tallyPlays(ctx context.Context, windows []*window, tally *playTally) error {
	for _, w := range windows {
		// Entries that come later are left out, or a busy window could be scanned without end.
		for start, end := 0, len(w.entries); start < end && !w.expired; start += checkEvery {
			tally.add(r.Counter, w.entries[start:min(start+checkEvery, end)])

			if err := r.pauseIfDue(ctx); err != nil {
				return err
			}
		}
	}

	return nil
}

// playTally adds up the plays of entries by item.
type playTally struct {
	places []int32 // by an item's id: its index in items, plus one
	items  []recentPlays
}

func (t *playTally) add(c *Counter, entries []entry) {
	for i := range entries {
		e := &entries[i]

		// An item beyond the places is newer than the read. An entry has no plays if a later window has taken them over.
		if int(e.item) >= len(t.places) || e.plays == 0 {
			continue
		}

		if t.places[e.item] == 0 {
			item := c.items.at(e.item)
			t.items = append(t.items, recentPlays{name: item.name, total: item.state.plays})
			t.places[e.item] = int32(len(t.items))
		}
		t.items[t.places[e.item]-1].plays += int64(e.plays)
	}
}

// HasEarlier reports whether the horizon has events before the span. Without any, growth goes by plays alone.
func (r *Recent) HasEarlier() bool { return r.earlierWindows > 0 }

// MostPlayed returns the items with the most plays in the span.
func (r *Recent) MostPlayed(q Query) ([]RecentItem, error) {
	return r.best(q, func(item RecentItem) float64 { return float64(item.Plays) })
}

// Rising returns the items with the most growth, of those that were played in the span.
func (r *Recent) Rising(q Query) ([]RecentItem, error) {
	return r.best(q, func(item RecentItem) float64 { return item.Growth })
}

func (r *Recent) best(q Query, score func(RecentItem) float64) ([]RecentItem, error) {
	if bytes := min(q.Limit, len(r.items)) * rowBytes; bytes > smallRead && r.reserve != nil {
		if err := r.reserve(bytes); err != nil {
			return nil, err
		}
	}

	var top selection
	top.reset(q)

	for i, item := range r.items {
		top.offer(item.name, score(r.describe(item)), int32(i))
	}

	selected := top.best()
	best := make([]RecentItem, len(selected))
	for i, entry := range selected {
		best[i] = r.describe(r.items[entry.Ref])
	}

	return best, nil
}

func (r *Recent) describe(item recentPlays) RecentItem {
	// The total was read first, so it may lack plays that came during the scan.
	earlier := max(0, item.total-item.plays)

	// Both sides are multiplied by the number of earlier windows. Each figure is then a single division of whole numbers,
	// so equal fractions tie.
	scale := int64(max(r.earlierWindows, 1))
	expected := earlier * int64(r.windows)

	return RecentItem{
		Item:          item.name,
		Plays:         item.plays,
		EarlierPlays:  earlier,
		ExpectedPlays: float64(expected) / float64(scale),
		Growth:        float64((item.plays+growthPrior)*scale) / float64(expected+growthPrior*scale),
	}
}
