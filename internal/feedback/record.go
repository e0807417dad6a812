// Package feedback works out what one user adds to the reports of scenarios and experiments. It does no I/O.
//
// A report is a sum over users. Each user has a [Record], and what they add depends on that alone. So to keep running
// [Totals], take the record out of them, change it, and put it in again. That is the same for a new event, a late one,
// an erasure and a merge.
//
//	record.go    a user's record, and the changes to it
//	moment.go    the order of a user's events
//	credit.go    which click a purchase is credited to
//	totals.go    what a record adds to the reports
//	encoding.go  a record as bytes
package feedback

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/covisit/covisit/internal/listid"
)

// A Day is a number of days since 1970, in UTC.
type Day int32

// DayOf returns the day of a time.
func DayOf(at time.Time) Day {
	return Day(at.Truncate(dayLength).Unix() / int64(dayLength/time.Second))
}

// Start returns the day's first moment.
func (d Day) Start() time.Time { return time.Unix(int64(d)*int64(dayLength/time.Second), 0).UTC() }

const dayLength = 24 * time.Hour

// ListEvent is an impression or a click of a row of a list.
type ListEvent struct {
	List    listid.List
	Item    string
	Time    time.Time
	IsClick bool
}

// Experiments has the time at which each of a dataset's experiments was stopped, which is nil for one that runs.
type Experiments map[int64]*time.Time

// end returns the moment at which an experiment was stopped, or never, and whether the experiment exists. The moment's
// arrival is 0, which is right for a user who had no events by then.
func (all Experiments) end(experiment int64) (_ moment, exists bool) {
	stoppedAt, exists := all[experiment]
	if stoppedAt == nil {
		return never, exists
	}

	return moment{micros: stoppedAt.UnixMicro()}, true
}

// Record is what the reports need to know of one user. The zero value is that of a user without feedback.
type Record struct {
	// days are in order of scenario and then of day.
	days     []scenarioDay
	variants []seenVariant
	// clicks are the newest maxClicks.
	clicks    []click
	purchases []purchase
	// arrivals counts the events that the record has been given.
	arrivals int64

	// needsCredit says that clicks or purchases have been added since credit was last called.
	needsCredit bool
}

// counts are of a user's events in lists.
type counts struct{ impressions, clicks int64 }

func countsOf(e ListEvent) counts {
	if e.IsClick {
		return counts{clicks: 1}
	}

	return counts{impressions: 1}
}

func (c *counts) add(other counts) {
	c.impressions += other.impressions
	c.clicks += other.clicks
}

func (c *counts) subtract(other counts) {
	c.impressions = max(c.impressions-other.impressions, 0)
	c.clicks = max(c.clicks-other.clicks, 0)
}

type scenarioDay struct {
	scenario string
	day      Day
	counts
}

// A seenVariant counts a user's events in one variant of an experiment. Only a merge gives a user two of one experiment.
type seenVariant struct {
	experiment int64
	variant    int
	// first is the first impression, or never.
	first moment
	// end is the experiment's, as of the record's last change. With it, a record always takes out of the totals exactly
	// what it put in, though the experiment has been stopped in between.
	end moment
	counts
}

// IsEmpty reports whether the record holds nothing, and so need not be kept.
func (r *Record) IsEmpty() bool {
	return len(r.days)+len(r.variants)+len(r.clicks)+len(r.purchases) == 0
}

// Follow forgets the experiments that have been deleted, and notes the ends of the others.
func (r *Record) Follow(experiments Experiments) {
	kept := r.variants[:0]
	for _, seen := range r.variants {
		end, exists := experiments.end(seen.experiment)
		if !exists {
			continue
		}

		if seen.end == never && end != never {
			seen.end = moment{micros: end.micros, arrival: r.arrivals}
		}
		kept = append(kept, seen)
	}

	r.variants = kept
}

// Add counts an event. It counts in its list's experiment unless that had ended by then.
func (r *Record) Add(e ListEvent, experiments Experiments) {
	at := r.arrive(e.Time)
	r.dayOf(e.List.Scenario, DayOf(e.Time)).add(countsOf(e))

	if e.IsClick {
		r.clicks = append(r.clicks, click{item: hashItem(e.Item), scenario: e.List.Scenario, at: at})
		r.needsCredit = true
	}

	end, exists := experiments.end(e.List.Experiment)
	if !exists || !at.isWithin(end) {
		return
	}

	seen := r.variantOf(e.List.Experiment, e.List.Variant, end)
	seen.add(countsOf(e))
	if !e.IsClick {
		seen.first = earlier(seen.first, at)
	}
}

// arrive returns the moment of the next event that the record is given.
func (r *Record) arrive(at time.Time) moment {
	r.arrivals++

	return moment{micros: at.UnixMicro(), arrival: r.arrivals}
}

// Subtract undoes the counting of an event. The time of a variant's first impression stays while it has any, since the
// user did see it then.
func (r *Record) Subtract(e ListEvent) {
	r.dayOf(e.List.Scenario, DayOf(e.Time)).subtract(countsOf(e))
	r.days = slices.DeleteFunc(r.days, func(d scenarioDay) bool { return d.counts == counts{} })

	// An event that was dated ahead may have counted in an experiment that then ended before it. Nothing must stay of that.
	if len(r.days) == 0 {
		r.variants = nil
	}

	i := r.indexOfVariant(e.List.Experiment, e.List.Variant)
	if i < 0 || e.Time.UnixMicro() > r.variants[i].end.micros {
		return
	}

	seen := &r.variants[i]
	seen.subtract(countsOf(e))
	if seen.impressions == 0 {
		seen.first = never
	}
	if seen.counts == (counts{}) {
		r.variants = slices.Delete(r.variants, i, i+1)
	}
}

// Absorb moves all of another user's record into this one. Which of two users' events came first is not known, so those of
// equal times get some order.
func (r *Record) Absorb(other *Record) {
	for _, day := range other.days {
		r.dayOf(day.scenario, day.day).add(day.counts)
	}

	for _, theirs := range other.variants {
		seen := r.variantOf(theirs.experiment, theirs.variant, theirs.end)
		seen.add(theirs.counts)
		seen.first = earlier(seen.first, theirs.first)
	}

	// Nor can one user's arrivals tell whether the other's purchases had come when an experiment was stopped.
	for i := range r.variants {
		r.variants[i].end.arrival = 0
	}

	r.clicks = append(r.clicks, other.clicks...)
	r.purchases = append(r.purchases, other.purchases...)
	r.arrivals = max(r.arrivals, other.arrivals)
	r.needsCredit = true

	*other = Record{}
}

// dayOf returns a scenario's counts for a day, which it adds if need be.
func (r *Record) dayOf(scenario string, day Day) *scenarioDay {
	wanted := scenarioDay{scenario: scenario, day: day}

	i, found := slices.BinarySearchFunc(r.days, wanted, func(a, b scenarioDay) int {
		return cmp.Or(strings.Compare(a.scenario, b.scenario), cmp.Compare(a.day, b.day))
	})
	if !found {
		r.days = slices.Insert(r.days, i, wanted)
	}

	return &r.days[i]
}

// variantOf returns a variant's counts, which it adds if need be.
func (r *Record) variantOf(experiment int64, variant int, end moment) *seenVariant {
	i := r.indexOfVariant(experiment, variant)
	if i < 0 {
		i = len(r.variants)
		r.variants = append(r.variants, seenVariant{experiment: experiment, variant: variant, first: never, end: end})
	}

	return &r.variants[i]
}

func (r *Record) indexOfVariant(experiment int64, variant int) int {
	return slices.IndexFunc(r.variants, func(s seenVariant) bool { return s.experiment == experiment && s.variant == variant })
}
