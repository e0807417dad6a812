package nextitem

import (
	"slices"

	"github.com/covisit/covisit/internal/nextitem/internal/neural"
)

// maxHistory is how many of a history's events are read.
const maxHistory = 10_000

// A view is a way of weighing a history's items. Each signal is summed under each view.
const (
	viewLast     = iota // the newest step
	viewPrevious        // the step before it
	viewDecayed         // 1 / (1 + age in steps)
	viewEven            // all alike
	viewStrong          // the strong events
	viewMinor           // the events of rarer types that are not strong, such as carts
	viewSession         // mostly the newest session
	viewLargest         // not a sum: the largest signal from any item
	viewCount
)

// What a history says of one of its own items.
const (
	ownEvents     = iota
	ownDecayed    // the same, each weighing 1 / (1 + age in steps)
	ownNearness   // 1 / (1 + the age of its newest event in steps)
	ownSteps      // that age
	ownIdle       // and in time
	ownFirstSteps // the age of its oldest event in steps
	ownInterval   // the mean time between its events
	ownDue        // the idle time as a share of that
	ownDwell      // the time from its newest event to the user's next
	ownInSession  // its events in the newest session
	ownGoals
	ownValue // of its newest event
	ownGroups
	ownCount = ownGroups + typeGroups
)

// What a history says of every candidate.
const (
	contextSteps = iota
	contextItems
	contextRepeats // the share of events that are not their item's only one
	contextStrong
	contextGap     // before the newest step
	contextSpan    // from the oldest event to the newest
	contextSession // the events of the newest session
	contextLastStrong
	contextLastStep   // its events
	contextLastVisits // how popular the newest item is
	contextTopSum     // the largest fixed sum
	contextReached    // how many items the signals reach
	contextCount
)

// ownItem is an item of the history.
type ownItem struct {
	item    int32
	seen    bool    // it has had a goal event
	refused bool    // its newest event is negative
	weight  float32 // of its links and terms in the fixed sum
	returns float32 // what it adds to its own fixed sum

	views    [neural.Lanes]float32
	features [ownCount]float32
}

const ownItemBytes = 16 + 4*(viewCount+ownCount)

// moment is how far back an event is from the newest.
type moment struct {
	steps     int
	time      float32 // in eighths of the usual gap
	dwell     float32 // the gap to the next step, likewise
	inSession bool
}

// readHistory fills in the history's own items, newest first, and its context. It ignores the item without.
func (s *Scorer) readHistory(history []Event, without int32) {
	p := &s.model.profile
	history = newest(history, maxHistory)
	sameTimes := len(history) > 0 && history[0].Time == history[len(history)-1].Time
	timeUnit := 8 / float32(max(p.UsualGap, 1))

	at := moment{inSession: true}
	var later *Event
	var events float32

	for i := range slices.Backward(history) {
		event := &history[i]
		if event.Item < 0 || int(event.Item) >= len(s.marks) || event.Item == without {
			continue
		}

		own := s.ownItemFor(event)
		if own.refused || !p.positive(event) {
			continue
		}

		if later != nil {
			gap, oneStep := p.gap(event, later, sameTimes)
			at.inSession = at.inSession && p.sameSession(event, later, gap)
			if !oneStep {
				at.steps++
				at.dwell = float32(gap) * timeUnit
				at.time += at.dwell
			}
		}
		later = event

		own.add(p, event, at, events)
		s.addContext(event, at)
		events++
	}

	s.finishHistory(at, events)
}

// ownItemFor returns the own item of an event, which it adds if the event is that item's newest.
func (s *Scorer) ownItemFor(event *Event) *ownItem {
	mark := &s.marks[event.Item]
	if mark.own == 0 {
		s.own = append(s.own, ownItem{item: event.Item, refused: !s.model.profile.positive(event)})
		mark.own = uint16(len(s.own))
	}

	return &s.own[mark.own-1]
}

// add counts an event that has so many newer ones. Features are log(1 + x), so small values are scaled up.
func (o *ownItem) add(p *profile, event *Event, at moment, newer float32) {
	t := p.Types[event.Type]
	f := &o.features

	// Within a step, the event that came later counts as a little newer.
	decayed := 1 / (1 + float32(at.steps) + (newer-float32(at.steps))/64)
	slow := sqrt(decayed)

	if f[ownEvents] == 0 {
		f[ownNearness], f[ownSteps] = 64*decayed, float32(at.steps)
		f[ownIdle], f[ownDwell] = at.time, at.dwell
		if event.Value > 0 {
			f[ownValue] = min(event.Value, 1e6)
		}
		o.views[viewEven], o.views[viewLargest] = 1, 1
	}
	f[ownEvents] += 4
	f[ownGroups+t.Group] += 4
	f[ownDecayed] += 64 * decayed
	f[ownFirstSteps] = float32(at.steps)
	f[ownInterval] = at.time - f[ownIdle]

	if t.Goal {
		o.seen = true
		f[ownGoals] += 4
	}
	if at.steps <= 1 {
		o.views[viewLast+at.steps] = 1
	}
	o.views[viewDecayed] += decayed

	switch {
	case t.Strong:
		o.views[viewStrong] += slow
	case t.Group > 0:
		o.views[viewMinor] += slow
	}
	if at.inSession {
		f[ownInSession] += 4
		o.views[viewSession] += decayed * decayed
	} else {
		o.views[viewSession] += decayed * decayed / 4
	}

	o.weight += decayed
	o.returns += decayed * (p.Return[t.Group] + 1e-4)
}

func (s *Scorer) addContext(event *Event, at moment) {
	c := &s.context
	strong := s.model.profile.Types[event.Type].Strong

	if c[contextLastStep] == 0 {
		c[contextLastVisits] = neural.Value(s.model.priorsOf(event.Item)[priorVisits])
	}
	if strong {
		c[contextStrong]++
	}
	if at.inSession {
		c[contextSession]++
	}

	switch at.steps {
	case 0:
		c[contextLastStep]++
		if strong {
			c[contextLastStrong] = 4
		}
	case 1:
		c[contextGap] = at.time
	}
}

// finishHistory works out what needs the whole history, and picks the items whose links and terms are followed.
func (s *Scorer) finishHistory(oldest moment, events float32) {
	var items float32
	for i := range s.own {
		own := &s.own[i]
		if own.refused {
			continue
		}

		items++
		if len(s.sources) < maxSources {
			s.sources = append(s.sources, own)
		}

		f := &own.features
		if f[ownInterval] > 0 {
			f[ownInterval] /= f[ownEvents]/4 - 1
			f[ownDue] = 8 * f[ownIdle] / f[ownInterval]
		}
	}

	// Each view's weights sum to 1, so that a signal means the same in a long history as in a short one.
	var totals [viewLargest]float32
	for _, source := range s.sources {
		for view := range totals {
			totals[view] += source.views[view]
		}
	}
	for _, source := range s.sources {
		for view, total := range totals {
			source.views[view] /= total + leastAmount
		}
	}

	s.addHabits(float32(oldest.steps+1), events)

	c := &s.context
	c[contextSteps], c[contextItems], c[contextSpan] = float32(oldest.steps), items, oldest.time
	c[contextRepeats] = 16 * (events - items) / (events + 1)
}

// addHabits adds to the fixed sums of the items that a user gets most often, as far as the history's steps have several
// events. People refill a basket with their usual items, whatever the last one held.
func (s *Scorer) addHabits(steps, events float32) {
	const habitWeight = 8

	if events <= steps {
		return
	}

	var total float32
	for _, source := range s.sources {
		total += source.weight
	}

	scale := habitWeight * s.model.profile.Repeat * total * (1 - steps/events) / events
	for i := range s.own {
		s.own[i].returns += scale * s.own[i].features[ownGoals] / 4
	}
}
