package feedback

import (
	"math"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"
)

const (
	// maxClicks is how many of a user's newest clicks can still be given a purchase. A record is rewritten whole, so a
	// visitor must not be able to grow theirs without end.
	maxClicks = 2000

	// RevenueUnits make one of revenue. It is counted in whole millionths, so that taking a user out of a total leaves no rounding error.
	RevenueUnits = 1_000_000
	// maxRevenue is the most that one purchase counts for. Its millionths fit in an int64.
	maxRevenue = 1e12
)

// Purchase is an event of one of the dataset's types of purchase.
type Purchase struct {
	Item string
	Time time.Time
	// Revenue is not below 0.
	Revenue float64
	// Attribution is the longest that a click can come before it and be given the credit.
	Attribution time.Duration
}

// An itemHash stands for an item in a record, which so stays small whatever IDs a visitor sends. It is stored.
type itemHash int64

func hashItem(item string) itemHash { return itemHash(xxhash.Sum64String(item)) }

type click struct {
	item     itemHash
	scenario string
	at       moment
}

type purchase struct {
	item        itemHash
	at          moment
	revenue     int64
	attribution int64
	// These are of the click that it is credited to. Without one, scenario is empty.
	scenario  string
	clickedAt moment
}

// AddPurchase takes any purchase of the user's. One that no click has led to still counts in an experiment, and its click
// may be yet to come.
func (r *Record) AddPurchase(p Purchase) {
	r.purchases = append(r.purchases, purchase{
		item:        hashItem(p.Item),
		at:          r.arrive(p.Time),
		revenue:     int64(math.Round(min(p.Revenue, maxRevenue) * RevenueUnits)),
		attribution: p.Attribution.Microseconds(),
	})
	r.needsCredit = true
}

// ForgetPurchases removes all purchases, so that they can be added again under other settings.
func (r *Record) ForgetPurchases() { r.purchases = nil }

// ForgetItem removes an item's purchases, and keeps its clicks from getting any more. Those still count as clicks until
// they are passed to Subtract.
func (r *Record) ForgetItem(item string) {
	erased := hashItem(item)

	r.forget(func(item itemHash, _ int64) bool { return item == erased })
}

// ForgetBefore is ForgetItem for all that is older than a time. A later purchase keeps its credit.
func (r *Record) ForgetBefore(before time.Time) {
	r.forget(func(_ itemHash, at int64) bool { return at < before.UnixMicro() })
}

func (r *Record) forget(picks func(item itemHash, at int64) bool) {
	r.clicks = slices.DeleteFunc(r.clicks, func(c click) bool { return picks(c.item, c.at.micros) })
	r.purchases = slices.DeleteFunc(r.purchases, func(p purchase) bool { return picks(p.item, p.at.micros) })
}

// credit gives each purchase to the last click on its item, if that was recent enough. It then drops the oldest clicks.
func (r *Record) credit() {
	if !r.needsCredit {
		return
	}
	r.needsCredit = false

	slices.SortFunc(r.clicks, func(a, b click) int { return a.at.compare(b.at) })

	if len(r.purchases) > 0 {
		clicksOn := map[itemHash][]click{}
		for _, c := range r.clicks {
			clicksOn[c.item] = append(clicksOn[c.item], c)
		}

		for i := range r.purchases {
			r.purchases[i].creditLastOf(clicksOn[r.purchases[i].item])
		}
	}

	r.clicks = r.clicks[max(len(r.clicks)-maxClicks, 0):]
}

// creditLastOf takes clicks on the purchase's item, oldest first.
func (p *purchase) creditLastOf(clicks []click) {
	for _, c := range slices.Backward(clicks) {
		if !p.at.mayFollow(c.at) {
			continue
		}

		// The click that has the credit may have been dropped since.
		hasLaterCredit := p.scenario != "" && p.clickedAt.compare(c.at) > 0
		if !hasLaterCredit && p.at.micros-c.at.micros <= p.attribution {
			p.scenario = c.scenario
			p.clickedAt = c.at
		}

		return
	}
}
