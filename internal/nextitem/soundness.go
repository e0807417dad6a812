package nextitem

import "slices"

// sound reports whether a model that was read keeps the promises that scoring relies on. A checksum finds accidents,
// but not a model that was written wrongly.
func (m *Model) sound() bool {
	items, terms := len(m.counts), len(m.content.ids)

	return m.profile.sound() && m.soundLinks() && m.soundPopular() &&
		!slices.ContainsFunc(m.content.rarities, func(r float32) bool { return !(r > 1e-6 && r < 100) }) &&
		m.content.vectors.sound(items, terms, maxTerms) &&
		m.warm.sound(terms, items, warmPostings) && m.cold.sound(terms, items, coldPostings)
}

// within reports whether x is a number from 0 to most.
func within(x, most float32) bool { return x >= 0 && x <= most }

func (p *profile) sound() bool {
	for _, t := range p.Types {
		if t.Group >= typeGroups {
			return false
		}
	}
	for _, gap := range []int64{p.LeastGap, p.UsualGap, p.MostGap} {
		if gap < 0 || gap > maxGap {
			return false
		}
	}

	return within(p.Repeat, 1) && within(p.Converted, 1) &&
		!slices.ContainsFunc(p.Return[:], func(r float32) bool { return !within(r, 1) })
}

func (m *Model) soundLinks() bool {
	for _, links := range m.links {
		if len(links) > maxWidth {
			return false
		}
		for _, l := range links {
			if l.Item < 0 || int(l.Item) >= len(m.links) || !within(l.Strength, 1e6) {
				return false
			}
		}
	}

	return true
}

// soundPopular reports whether the order of popularity has every item once, and is in order.
func (m *Model) soundPopular() bool {
	listed := make([]bool, len(m.popular))
	for place, k := range m.popular {
		item := k.item()
		if item < 0 || int(item) >= len(listed) || listed[item] || !within(k.score(), 1e12) {
			return false
		}
		if place > 0 && k > m.popular[place-1] {
			return false
		}
		listed[item] = true
	}

	return true
}

// sound reports whether the table has up to so many rows, each of up to width entries with numbers below columns.
func (t *table) sound(rows, columns, width int) bool {
	if len(t.starts) == 0 {
		return len(t.entries) == 0
	}
	if len(t.starts) > rows+1 || t.starts[0] != 0 || int(t.starts[len(t.starts)-1]) != len(t.entries) {
		return false
	}

	for row, end := range t.starts[1:] {
		if end < t.starts[row] || int(end-t.starts[row]) > width {
			return false
		}
	}

	return !slices.ContainsFunc(t.entries, func(e entry) bool {
		return e.Number < 0 || int(e.Number) >= columns || !within(e.Weight, 1)
	})
}
