package rank

// Prefix answers queries from the top of a ranking that is made without their filter, and made again, deeper, if too few
// of it pass. Only the entries up to the last that is wanted are then put to the filter, and none while the ranking is
// made. That suits a ranking that is cheap beside the filter, or that holds a lock. It is for one goroutine.
type Prefix[Item comparable, Entry any] struct {
	// Top returns the first entries of the ranking, up to a limit.
	Top    func(limit int) []Entry
	ItemOf func(Entry) Item

	// entries is what Top last returned, for the limit asked.
	entries []Entry
	asked   int
}

// Best returns the first entries that the query lets through.
func (p *Prefix[Item, Entry]) Best(q Query[Item]) []Entry {
	// This leaves room for a filter that passes a third of the items, and for further queries.
	const spare, leastDepth = 3, 96

	if p.asked < q.Limit {
		p.deepen(max(spare*q.Limit, leastDepth))
	}

	for growth := 2; ; growth = min(2*growth, maxGrowth) {
		best := p.passing(q)
		if len(best) == q.Limit || len(p.entries) < p.asked {
			return best
		}

		p.deepen(growth * p.asked)
	}
}

func (p *Prefix[Item, Entry]) deepen(limit int) {
	p.entries = p.Top(limit)
	p.asked = limit
}

// passing starts from the top each time, since the ranking may have changed when it was made again.
func (p *Prefix[Item, Entry]) passing(q Query[Item]) []Entry {
	best := make([]Entry, 0, min(q.Limit, len(p.entries)))

	for _, entry := range p.entries {
		if len(best) == q.Limit {
			break
		}

		if !q.Skip(p.ItemOf(entry)) {
			best = append(best, entry)
		}
	}

	return best
}
