package live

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

// Related returns the items that share at least MinSupport baskets with the given one, best first.
func (c *Counter) Related(item string, by Figure, q Query) []Related {
	itemID, _ := c.items.lookup([]byte(item))
	if itemID == 0 {
		return []Related{}
	}

	own := c.item(itemID).totals()
	partners := c.appendPartners(nil, itemID)
	pairAt := func(i int) (string, pairCounts) {
		other := c.items.at(partners[i].key)

		return other.name, pairCounts{
			a:          own,
			b:          other.state.totals(),
			together:   float64(partners[i].value),
			allBaskets: float64(c.basketCount),
		}
	}

	var top selection
	top.reset(q)

	return rankRelated(&top, by, len(partners), pairAt)
}

// Trending returns the most played items, scored by their plays.
func (c *Counter) Trending(q Query) []Scored {
	var top selection
	top.reset(q)

	for _, item := range c.items.all() {
		if item.state.plays > 0 {
			top.offer(item.name, float64(item.state.plays), 0)
		}
	}

	return top.scored()
}

// rankRelated selects among an item's n pairs, for a Counter and a Snapshot alike. Given an index below n, pairAt
// returns that pair's other item and its counts. Only the selected pairs have all of their figures worked out.
func rankRelated(top *selection, by Figure, n int, pairAt func(i int) (string, pairCounts)) []Related {
	for i := range n {
		other, counts := pairAt(i)
		top.offer(other, counts.figure(by), int32(i))
	}

	best := top.best()
	related := make([]Related, len(best))
	for i, selected := range best {
		other, counts := pairAt(int(selected.Ref))
		related[i] = counts.related(other)
	}

	return related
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
