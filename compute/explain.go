package compute

import (
	"cmp"
	"math"
	"slices"
)

// Explain returns, for each of items, the terms p[j]·W[j][i] of its score under [Neighbors.Recommend]: at
// most limit of those that are not zero, largest first, ties to the lower j. Each term's Item is j.
func (n *Neighbors) Explain(preferences []Scored, items []int32, limit int) [][]Scored {
	result := make([][]Scored, len(items))
	if limit <= 0 {
		return result
	}

	// Each item that the model has gets a selection of terms. The bitset spares most lookups in the map.
	selections := make([]top, len(items))
	termsOf := make(map[int32]*top, len(items))
	wanted := newBitset(len(n.rows), nil)
	for i, item := range items {
		if item >= 0 && int(item) < len(n.rows) {
			selections[i].reset(limit, math.Inf(-1))
			termsOf[item] = &selections[i]
			wanted.add(item)
		}
	}

	// W is stored by row, so one pass over the preferred items' rows finds the terms of all the items.
	preferences, scale := preparePreferences(nil, preferences, len(n.rows))
	for _, p := range preferences {
		row := n.rows[p.Item]
		for k, item := range row.items {
			if wanted.bit(item) == 1 {
				offerTerm(termsOf[item], p.Item, p.Score*row.weights[k])
			}
		}
	}

	for i, item := range items {
		if terms, ok := termsOf[item]; ok {
			result[i] = terms.bestDividedBy(scale)
		}
	}

	return result
}

// Explain returns, for each of items, the terms p[j]·C[j][i] of its score under [Baskets.Recommend]: at
// most limit of those that are not zero, largest first, ties to the lower j. Each term's Item is j.
func (b *Baskets) Explain(preferences []Scored, items []int32, limit int) [][]Scored {
	result := make([][]Scored, len(items))
	if limit <= 0 {
		return result
	}

	preferences, scale := preparePreferences(nil, preferences, b.Items())
	e := newExplainer(b, preferences, limit)
	for i, item := range items {
		if !b.hasItem(item) {
			continue
		}

		if !e.selectByLookingUp(item) && !e.selectByIntersecting(item) {
			e.selectByCounting(item)
		}
		result[i] = e.terms.bestDividedBy(scale)
	}

	return result
}

// explainer selects the largest terms of one user's scores. C is not stored, so it has to count the baskets that an
// item shares with the user's preferred items. It has three ways to do so, which select the same terms.
type explainer struct {
	baskets     *Baskets
	preferences []Scored // those that could make the largest terms first
	limit       int
	preferredIn matrix   // for each basket, the indexes in preferences of the items that it holds; made on first need
	holderSets  []bitset // by index in preferences; made on first need, and only for popular items
	counts      []uint32 // by index in preferences; all zero between items
	terms       top
}

// newExplainer takes ownership of preferences.
func newExplainer(b *Baskets, preferences []Scored, limit int) *explainer {
	// An item cannot share more baskets than it has.
	largestTerm := func(p Scored) float64 { return p.Score * float64(b.holders.size(p.Item)) }
	slices.SortFunc(preferences, func(p, q Scored) int { return cmp.Compare(largestTerm(q), largestTerm(p)) })

	return &explainer{
		baskets:     b,
		preferences: preferences,
		limit:       limit,
		holderSets:  make([]bitset, len(preferences)),
		counts:      make([]uint32, len(preferences)),
	}
}

// indexPreferred makes preferredIn, unless it exists.
func (e *explainer) indexPreferred() {
	if e.preferredIn.starts != nil {
		return
	}

	items := make([]int32, len(e.preferences))
	for i, p := range e.preferences {
		items[i] = p.Item
	}

	e.preferredIn = e.baskets.holders.transposeRows(items, e.baskets.Len())
}

// selectByLookingUp reads the terms from the dense rows. It returns false if they lack one that could be selected.
func (e *explainer) selectByLookingUp(item int32) bool {
	dense := e.baskets.dense
	if dense == nil {
		return false
	}

	e.terms.reset(e.limit, math.Inf(-1))
	for _, p := range e.preferences {
		if count, ok := dense.cell(item, p.Item); ok {
			offerTerm(&e.terms, p.Item, p.Score*float64(count))
		}
	}
	e.terms.tighten()

	for _, p := range e.preferences {
		if _, ok := dense.cell(item, p.Item); !ok && e.terms.admits(p.Item, e.upperBound(item, p)) {
			return false
		}
	}

	return true
}

// upperBound returns the most that a preference's term can be. A positive term is largest if the two items share all
// the baskets that they can, and a negative one if they share one.
func (e *explainer) upperBound(item int32, p Scored) float64 {
	shared := min(e.baskets.holders.size(item), e.baskets.holders.size(p.Item))

	return max(p.Score*float64(shared), p.Score)
}

// selectByCounting finds every term, by counting the preferred items in each of the item's baskets.
func (e *explainer) selectByCounting(item int32) {
	e.indexPreferred()

	for _, basket := range e.baskets.holders.row(item) {
		incrementFrom(e.counts, e.preferredIn.row(basket), 0)
	}

	e.terms.reset(e.limit, math.Inf(-1))
	for i, p := range e.preferences {
		offerTerm(&e.terms, p.Item, p.Score*float64(e.counts[i]))
	}

	clear(e.counts)
}

// selectByIntersecting finds one term at a time, by intersecting two items' sets of baskets. It passes over the terms
// whose upper bound is too low to be selected, which for a popular item are nearly all. It gives up, and returns
// false, once it would cost more than selectByCounting.
func (e *explainer) selectByIntersecting(item int32) bool {
	e.indexPreferred()

	itemHolders := e.baskets.holders.row(item)
	words := bitsetWords(e.baskets.Len())

	// The budget is the increments that counting would take, less the cost of making the item's bitset.
	budget := -words - len(itemHolders)
	for _, basket := range itemHolders {
		budget += e.preferredIn.size(basket)
	}
	if budget < 0 {
		return false
	}

	itemSet := newBitset(e.baskets.Len(), itemHolders)
	e.terms.reset(e.limit, math.Inf(-1))
	for i, p := range e.preferences {
		if !e.terms.admits(p.Item, e.upperBound(item, p)) {
			continue
		}

		budget -= min(e.baskets.holders.size(p.Item), words)
		if budget < 0 {
			return false
		}
		offerTerm(&e.terms, p.Item, p.Score*float64(e.sharedBaskets(itemSet, i)))
	}

	return true
}

// sharedBaskets counts the baskets in a set that hold the item of preferences[i].
func (e *explainer) sharedBaskets(set bitset, i int) uint32 {
	holders := e.baskets.holders.row(e.preferences[i].Item)

	// A popular item is quicker to intersect a word at a time than a basket at a time.
	if len(holders) > len(set) {
		if e.holderSets[i] == nil {
			e.holderSets[i] = newBitset(e.baskets.Len(), holders)
		}
		return set.intersectionSize(e.holderSets[i])
	}

	var count uint32
	for _, basket := range holders {
		count += set.bit(basket)
	}

	return count
}

// offerTerm offers the term of a preferred item to a selection, unless it is zero.
func offerTerm(terms *top, preferred int32, term float64) {
	if term != 0 && terms.admits(preferred, term) {
		terms.add(preferred, term)
	}
}
