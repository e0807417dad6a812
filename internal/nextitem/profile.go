package nextitem

import (
	"cmp"
	"math"
	"slices"
	"time"
)

const (
	// typeGroups is how many groups of types are counted apart. The last takes all the rarer types.
	typeGroups = 4
	// maxSample is about how many values a quantile is estimated from.
	maxSample = 1 << 16
	// madeUpGap is the gap, in microseconds, below which two times are taken to give only an order.
	madeUpGap = 1000
	// maxGap is ten years in microseconds. A history's gaps then add up without overflow.
	maxGap = 10 * 365 * 24 * 3600 * 1_000_000

	defaultSessionGap = 30 * time.Minute
)

// profile says how to read the events of one log. It is part of the model, so that serving reads a history as training
// did. Its fields are exported for encoding/binary.
type profile struct {
	Types [otherType + 1]typeProfile

	LowRating float32 // a rating up to this is no sign of interest

	// Timeless is set if most users have all their events at one time. Only the order of arrival then tells them apart.
	Timeless bool
	// Batched is set if, apart from that, most events have the time of the one before, as the lines of invoices do.
	Batched bool
	// The gaps between a user's events, in microseconds: nearly the least, the median, and nearly the most.
	LeastGap, UsualGap, MostGap int64
	SessionGap                  int64

	// Return is, for each group of types, how often an event leads to a later goal event on the same item.
	Return [typeGroups]float32
	// Repeat is the share of goal events that are not the user's first for their item.
	Repeat float32
	// Converted is the share of the other goal events whose item the user had met before, as by viewing it.
	Converted float32
}

type typeProfile struct {
	Group  uint8
	Goal   bool
	Strong bool // a goal, or a purchase where every type is a goal
	Rating bool
}

// newProfile reads from the log what can be known before any events are held out.
func newProfile(log *Log, sessionGap time.Duration) profile {
	if sessionGap <= 0 {
		sessionGap = defaultSessionGap
	}

	p := profile{SessionGap: sessionGap.Microseconds()}
	p.groupTypes(log)
	p.findLowRating(log)
	p.measureGaps(log)

	return p
}

// positive reports whether an event is a sign of interest.
func (p *profile) positive(event *Event) bool {
	low := p.Types[event.Type].Rating && event.Value <= p.LowRating

	return !event.Negative && !low
}

func (p *profile) goal(event *Event) bool { return p.Types[event.Type].Goal && p.positive(event) }

// sameStep reports whether two neighboring events happened at once, as the lines of an invoice do.
func (p *profile) sameStep(a, b *Event) bool {
	if a.Order != 0 && a.Order == b.Order {
		return true
	}

	return !p.Timeless && a.Time == b.Time
}

// sameSession reports whether two neighboring events, so many microseconds apart, are in one session.
func (p *profile) sameSession(a, b *Event, gap int64) bool {
	if a.Session != 0 && b.Session != 0 {
		return a.Session == b.Session
	}

	return gap < p.SessionGap
}

// groupTypes gives groups of their own to the commonest type, the commonest strong type, and the next commonest.
func (p *profile) groupTypes(log *Log) {
	var counts [otherType + 1]int
	for i := range log.Events {
		if !log.Events[i].Negative {
			counts[log.Events[i].Type]++
		}
	}

	var used []int
	allGoals, anyPurchase := true, false
	for number, t := range log.Types {
		if counts[number] > 0 {
			used = append(used, number)
			allGoals = allGoals && t.Goal
			anyPurchase = anyPurchase || t.Purchase
		}
	}
	slices.SortStableFunc(used, func(a, b int) int { return cmp.Compare(counts[b], counts[a]) })

	for number, t := range log.Types {
		strong := t.Goal
		if allGoals && anyPurchase {
			strong = t.Purchase
		}
		p.Types[number] = typeProfile{Goal: t.Goal, Strong: strong, Rating: t.Name == "rating"}
	}
	if len(used) == 0 {
		return
	}

	firstStrong := slices.IndexFunc(used, func(number int) bool { return p.Types[number].Strong })
	if firstStrong > 1 {
		number := used[firstStrong]
		used = slices.Insert(slices.Delete(used, firstStrong, firstStrong+1), 1, number)
	}
	for place, number := range used {
		p.Types[number].Group = uint8(min(place, typeGroups-1))
	}

	// The ranker has never met an unknown type, so that is read as the commonest.
	for number := len(log.Types); number < len(p.Types); number++ {
		p.Types[number] = typeProfile{Goal: allGoals, Strong: allGoals && p.Types[used[0]].Strong}
	}
}

// findLowRating takes the lower half of the scale as low: up to 2.5 of 5, or 5 of 10.
func (p *profile) findLowRating(log *Log) {
	ratings := newSample[float32]()
	for i := range log.Events {
		event := &log.Events[i]
		if p.Types[event.Type].Rating && !math.IsNaN(float64(event.Value)) {
			ratings.add(event.Value)
		}
	}

	top := ratings.quantile(0.98)
	p.LowRating = min(top/2, math.MaxFloat32)
	if top > 10 {
		// These may be counts, of which most are far below the top.
		p.LowRating = min(p.LowRating, math.Nextafter32(ratings.quantile(0.25), 0))
	}
	p.LowRating = max(p.LowRating, 0)
}

func (p *profile) measureGaps(log *Log) {
	all, positive := newSample[int64](), newSample[int64]()
	var users, timeless int

	for user := range log.users() {
		events := log.history(user)
		if len(events) < 2 {
			continue
		}

		users++
		if events[0].Time == events[len(events)-1].Time {
			timeless++
		}

		for i := 1; i < len(events); i++ {
			gap := gapBetween(&events[i-1], &events[i])
			all.add(gap)
			if gap > 0 {
				positive.add(gap)
			}
		}
	}

	p.Timeless = timeless*10 > users*9
	p.Batched = !p.Timeless && users > 0 && all.quantile(0.5) == 0
	p.LeastGap, p.MostGap = all.quantile(0.002), all.quantile(0.998)
	p.UsualGap = positive.quantile(0.5)
}

// gap returns the time between two neighboring events of a history as training would have met it, and whether they are
// one step. A history may come with no real times: all equal, which sameTimes says, or a microsecond apart.
func (p *profile) gap(earlier, later *Event, sameTimes bool) (gap int64, oneStep bool) {
	gap = gapBetween(earlier, later)
	madeUp := gap < madeUpGap && p.UsualGap >= madeUpGap

	switch {
	case earlier.Order != 0 && earlier.Order == later.Order, madeUp && p.Batched:
		return 0, true
	case gap == 0 && p.LeastGap == 0 && !p.Timeless && !sameTimes:
		return 0, true
	case madeUp:
		return p.UsualGap, false
	}

	return min(max(gap, p.LeastGap), p.MostGap), false
}

// repeats reports whether users come back to their items often enough for lists to include those.
func (p *profile) repeats() bool { return p.Repeat >= 0.005 }

// gapBetween returns the microseconds from one event to the next, from 0 to maxGap.
func gapBetween(earlier, later *Event) int64 {
	if later.Time <= earlier.Time {
		return 0
	}

	return int64(min(uint64(later.Time-earlier.Time), maxGap))
}

// sample keeps an evenly spaced part of the values that it is given.
type sample[T cmp.Ordered] struct {
	values       []T
	seen, stride int
	sorted       bool
}

func newSample[T cmp.Ordered]() *sample[T] { return &sample[T]{stride: 1} }

func (s *sample[T]) add(value T) {
	s.seen++
	if s.seen&(s.stride-1) != 0 {
		return
	}

	s.values = append(s.values, value)
	if len(s.values) == maxSample {
		for i := range maxSample / 2 {
			s.values[i] = s.values[2*i+1]
		}
		s.values = s.values[:maxSample/2]
		s.stride *= 2
	}
}

// quantile returns the value that this share of the values are below, or zero if there are none. It ends the adding.
func (s *sample[T]) quantile(share float64) T {
	if len(s.values) == 0 {
		var zero T
		return zero
	}

	if !s.sorted {
		slices.Sort(s.values)
		s.sorted = true
	}

	return s.values[min(int(share*float64(len(s.values))), len(s.values)-1)]
}
