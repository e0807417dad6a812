package feedback

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"time"
)

// NoDay is before every day.
const NoDay Day = math.MinInt32

// DayKey names a row of a scenario's totals.
//
// Numbers of users cannot be added up over days. But the users of any span of days are those of its days whose Previous is
// before the span, since exactly one of a user's days in it is their first. So the rows are kept apart by that too.
type DayKey struct {
	Scenario string
	Day      Day
	// Previous is the last earlier day on which the row's users had an impression of the scenario, or NoDay.
	Previous Day
}

// DayTotals are a scenario's figures for a DayKey.
type DayTotals struct {
	Users, Impressions, Clicks, Purchases int64
	// Revenue is in RevenueUnits.
	Revenue big.Int
}

// IsZero reports whether every figure is 0.
func (t *DayTotals) IsZero() bool {
	return t.Users|t.Impressions|t.Clicks|t.Purchases == 0 && t.Revenue.Sign() == 0
}

// VariantKey names a variant of an experiment.
type VariantKey struct {
	Experiment int64
	Variant    int
}

// VariantTotals are sums over the users of a variant. The squares and the product are of each user's own figures, and give
// the variances.
type VariantTotals struct {
	// Of the Users, Clickers have a click, Buyers a purchase, and Switchers have also been shown another variant.
	Users, Clickers, Buyers, Switchers int64

	Impressions, Clicks                                       int64
	ImpressionsSquared, ClicksSquared, ClicksTimesImpressions int64
	// Revenue is in RevenueUnits, and RevenueSquared in their square.
	Revenue, RevenueSquared big.Int
}

// IsZero reports whether every figure is 0.
func (t *VariantTotals) IsZero() bool {
	users := t.Users | t.Clickers | t.Buyers | t.Switchers
	events := t.Impressions | t.Clicks | t.ImpressionsSquared | t.ClicksSquared | t.ClicksTimesImpressions

	return users|events == 0 && t.Revenue.Sign() == 0 && t.RevenueSquared.Sign() == 0
}

// Totals are what some records add to the reports, less what others did.
type Totals struct {
	Days     map[DayKey]*DayTotals
	Variants map[VariantKey]*VariantTotals
}

// NewTotals returns totals of no records.
func NewTotals() Totals {
	return Totals{Days: map[DayKey]*DayTotals{}, Variants: map[VariantKey]*VariantTotals{}}
}

// Add puts a record into the totals.
func (t Totals) Add(r *Record) { t.add(r, 1) }

// Subtract takes a record out of the totals.
func (t Totals) Subtract(r *Record) { t.add(r, -1) }

func (t Totals) add(r *Record, sign int64) {
	r.credit()

	t.addDays(r.days, sign)
	t.addCredited(r.purchases, sign)

	var done []int64
	for _, seen := range r.variants {
		if !slices.Contains(done, seen.experiment) {
			t.addExperiment(r, seen.experiment, sign)
			done = append(done, seen.experiment)
		}
	}
}

func (t Totals) addDays(days []scenarioDay, sign int64) {
	previous := NoDay
	for i, day := range days {
		if i > 0 && days[i-1].scenario != day.scenario {
			previous = NoDay
		}

		row := rowOf(t.Days, DayKey{Scenario: day.scenario, Day: day.day, Previous: previous})
		row.Impressions += sign * day.impressions
		row.Clicks += sign * day.clicks

		if day.impressions > 0 {
			row.Users += sign
			previous = day.day
		}
	}
}

// addCredited counts each purchase that has a click for that click's scenario, on the day of the purchase.
func (t Totals) addCredited(purchases []purchase, sign int64) {
	for _, p := range purchases {
		if p.scenario == "" {
			continue
		}

		row := rowOf(t.Days, DayKey{Scenario: p.scenario, Day: DayOf(time.UnixMicro(p.at.micros)), Previous: NoDay})
		row.Purchases += sign
		row.Revenue.Add(&row.Revenue, big.NewInt(sign*p.revenue))
	}
}

// addExperiment counts the user once, with all their events, in the variant of their first impression. That variant was
// drawn at random. Choosing by anything that they did later, or leaving them out, would bias the comparison.
func (t Totals) addExperiment(r *Record, experiment, sign int64) {
	var (
		all   counts
		shown []seenVariant
	)
	for _, seen := range r.variants {
		if seen.experiment != experiment {
			continue
		}

		all.add(seen.counts)
		if seen.impressions > 0 {
			shown = append(shown, seen)
		}
	}
	if len(shown) == 0 {
		return
	}

	own := slices.MinFunc(shown, func(a, b seenVariant) int {
		return cmp.Or(a.first.compare(b.first), cmp.Compare(a.variant, b.variant))
	})
	purchases, revenue := r.purchasesBetween(own.first, own.end)

	row := rowOf(t.Variants, VariantKey{Experiment: experiment, Variant: own.variant})
	row.Users += sign
	row.Clickers += sign * min(all.clicks, 1)
	row.Buyers += sign * min(purchases, 1)
	row.Switchers += sign * min(int64(len(shown)-1), 1)

	row.Impressions += sign * all.impressions
	row.Clicks += sign * all.clicks
	row.ImpressionsSquared += sign * all.impressions * all.impressions
	row.ClicksSquared += sign * all.clicks * all.clicks
	row.ClicksTimesImpressions += sign * all.clicks * all.impressions

	signedRevenue := new(big.Int).Mul(revenue, big.NewInt(sign))
	row.Revenue.Add(&row.Revenue, signedRevenue)
	row.RevenueSquared.Add(&row.RevenueSquared, new(big.Int).Mul(signedRevenue, revenue))
}

// purchasesBetween returns the number and the revenue of the purchases after an impression, within an experiment that has this end.
func (r *Record) purchasesBetween(impression, end moment) (count int64, revenue *big.Int) {
	revenue = new(big.Int)
	for _, p := range r.purchases {
		if p.at.mayFollow(impression) && p.at.isWithin(end) {
			count++
			revenue.Add(revenue, big.NewInt(p.revenue))
		}
	}

	return count, revenue
}

// rowOf returns a key's row, which it adds if need be.
func rowOf[Key DayKey | VariantKey, Row DayTotals | VariantTotals](rows map[Key]*Row, key Key) *Row {
	if rows[key] == nil {
		rows[key] = new(Row)
	}

	return rows[key]
}
