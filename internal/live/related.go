package live

import (
	"context"

	"github.com/covisit/covisit/internal/rank"
)

// Figure names what related items are sorted by.
type Figure int

// The figures are the fields of [Related].
const (
	ByRelatedness Figure = iota
	ByTogether
	ByConfidence
	ByLift
)

// Related describes an item b as seen from an item a.
type Related struct {
	Item string
	// Together is the number of baskets that hold both.
	Together int64
	// Relatedness is together / (plays(a) × plays(b)).
	Relatedness float64
	// Confidence is together / baskets(a).
	Confidence float64
	// Lift is together × all baskets / (baskets(a) × baskets(b)).
	Lift float64
}

// Related returns the items that share at least MinSupport baskets with the given one, best first. It cannot pause, and
// calls Skip under the lock, so that must be quick.
func (reader Reader) Related(ctx context.Context, item string, by Figure, q Query) ([]Related, error) {
	r := &read{Reader: reader}
	defer r.unlock()
	if err := r.lock(ctx); err != nil {
		return nil, err
	}

	c := r.Counter
	if err := r.reserve(ctx, min(q.Limit, c.partnerCount(item))*rowBytes); err != nil {
		return nil, err
	}

	var partners []partner
	itemID, err := r.copyPartners(ctx, item, &partners)
	if err != nil {
		return nil, err
	}
	if itemID == 0 {
		return []Related{}, nil
	}

	var top selection
	top.reset(q)

	// The counts of each pair that may be selected are copied, so that the sorting needs no lock.
	type candidate struct {
		other    totals
		together float64
	}
	candidates := make([]candidate, 0, min(len(partners), 64))

	counts := pairCounts{a: c.item(itemID).totals(), allBaskets: float64(c.basketCount)}
	for i, p := range partners {
		if i%checkEvery == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}

		other := c.items.at(p.key)
		counts.b = other.state.totals()
		counts.together = float64(p.value)

		if kept := top.offer(other.name, counts.figure(by), int32(len(candidates))); kept {
			candidates = append(candidates, candidate{other: counts.b, together: counts.together})
		}
	}
	r.unlock()

	best := top.best()
	related := make([]Related, len(best))
	for i, selected := range best {
		counts.b = candidates[selected.Ref].other
		counts.together = candidates[selected.Ref].together
		related[i] = counts.related(selected.Item)
	}

	return related, nil
}

// partnerCount returns no fewer than the number of an item's related items.
func (c *Counter) partnerCount(item string) int {
	itemID, _ := c.items.lookup([]byte(item))
	if itemID == 0 {
		return 0
	}

	return c.item(itemID).partners.used
}

// Trending returns the most played items, scored by their plays. Events that are added during a long scan may show in
// a part of it.
func (reader Reader) Trending(ctx context.Context, q Query) ([]Scored, error) {
	r := &read{Reader: reader}
	defer r.unlock()
	if err := r.lock(ctx); err != nil {
		return nil, err
	}

	c := r.Counter
	if err := r.reserve(ctx, min(q.Limit, c.playedItemCount)*rowBytes); err != nil {
		return nil, err
	}

	var top selection
	top.reset(q)

	if q.Among != nil && q.Among.Size < c.playedItemCount/lookupCost {
		return r.trendingAmong(ctx, q.Among, &top)
	}

	removalsBefore := c.items.removals
	for itemID, item := range c.items.all() {
		// Asking here spares most items a call.
		plays := float64(item.state.plays)
		admitted := plays > 0 && top.top.Admits(item.name, plays)
		if admitted {
			top.offer(item.name, plays, 0)
		}

		// The filter can take long over one item.
		if admitted || itemID%checkEvery == 0 {
			if err := r.pauseIfDue(ctx); err != nil {
				return nil, err
			}
		}
	}
	someRemoved := c.items.removals != removalsBefore
	r.unlock()

	// An item that was removed during a pause may have come back under a later id, and been seen twice.
	if someRemoved {
		return withoutRepeats(top.scored()), nil
	}

	return top.scored(), nil
}

// Plays returns how often each of a few items has been played in the horizon.
func (reader Reader) Plays(ctx context.Context, items []string) ([]int64, error) {
	r := &read{Reader: reader}
	defer r.unlock()
	if err := r.lock(ctx); err != nil {
		return nil, err
	}

	plays := make([]int64, len(items))
	for i, item := range items {
		if itemID, _ := r.Counter.items.lookup([]byte(item)); itemID != 0 {
			plays[i] = r.Counter.item(itemID).plays
		}
	}

	return plays, nil
}

// lookupCost is about how many items can be scanned in the time that finding one by name takes, under a filter.
const lookupCost = 8

// trendingAmong is Trending for a subset of the items. The read must hold the lock.
func (r *read) trendingAmong(ctx context.Context, among *rank.Subset[string], top *selection) ([]Scored, error) {
	const seenBytes = 50
	if err := r.reserve(ctx, among.Size*seenBytes); err != nil {
		return nil, err
	}

	c := r.Counter
	seen := make(map[string]bool, among.Size)

	for item := range among.All {
		if seen[item] {
			continue
		}
		seen[item] = true

		itemID, _ := c.items.lookup([]byte(item))
		if itemID != 0 && c.item(itemID).plays > 0 {
			top.offer(item, float64(c.item(itemID).plays), 0)
		}

		if err := r.pauseIfDue(ctx); err != nil {
			return nil, err
		}
	}
	r.unlock()

	return top.scored(), nil
}

func withoutRepeats(items []Scored) []Scored {
	seen := make(map[string]bool, len(items))

	kept := items[:0]
	for _, scored := range items {
		if !seen[scored.Item] {
			seen[scored.Item] = true
			kept = append(kept, scored)
		}
	}

	return kept
}

// totals is what the figures need to know of one item.
type totals struct{ plays, baskets float64 }

func (s *itemState) totals() totals {
	return totals{plays: float64(s.plays), baskets: float64(s.baskets)}
}

// pairCounts is all that a pair's figures depend on.
type pairCounts struct {
	a, b                 totals
	together, allBaskets float64
}

// figure returns one of the pair's figures. Each is a single division of whole numbers, which a float64 holds exactly
// below 2⁵³. So it is rounded only once, and equal fractions tie.
func (p pairCounts) figure(f Figure) float64 {
	switch f {
	case ByTogether:
		return p.together
	case ByConfidence:
		return p.together / p.a.baskets
	case ByLift:
		return p.together * p.allBaskets / (p.a.baskets * p.b.baskets)
	default:
		return relatedness(p.together, p.a.plays, p.b.plays)
	}
}

func relatedness(together, playsA, playsB float64) float64 { return together / (playsA * playsB) }

func (p pairCounts) related(item string) Related {
	return Related{
		Item:        item,
		Together:    int64(p.together),
		Relatedness: p.figure(ByRelatedness),
		Confidence:  p.figure(ByConfidence),
		Lift:        p.figure(ByLift),
	}
}
