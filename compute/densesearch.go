package compute

import (
	"cmp"
	"math"
	"slices"
)

// denseSearch finds one query's best items with the help of dense rows. It is part of a [scorer].
//
// It scores the whole head from the rows of the preferred items. Then it goes through the tail in order of rank, and
// passes over every tier and item whose upper bound cannot reach the list. The few items that remain are scored from
// their baskets. If that turns out to be slow, the two passes score the ranks that it has not come to.
//
// Its scores are those of the two passes to the last bit. Sums of integers are the same in any order. With other
// preferences, what the rows give serves only as a bound, and each item that may be listed is summed from its baskets
// in the order of the two passes.
type denseSearch struct {
	*scorer
	dense  *denseRows
	source *Baskets
	skip   func(item int32) bool

	// The preferences in order of rank, with ranks in place of items. Those in the head come first.
	ranked, inHead, inTail []Scored

	// margin is more than rounding can move a score, and 0 if the sums are exact.
	margin float64
	// weighed says which preferences the scorer's accumulator of baskets holds.
	weighed weighed

	// firstPass and twoPasses are about how many additions those take. budget is how many the search may spend before it
	// must be sure to beat them.
	firstPass, twoPasses, budget int

	headScores []float64 // by rank
	candidates []sortKey
}

// What the steps of a search cost, in additions of the two passes. Most of it is cache misses.
const (
	itemCost = 48 // of turning to an item's row or its baskets
	cellCost = 2  // of reading one scattered cell of that row
)

// weighed names the preferences that the first pass has been made for.
type weighed int

const (
	weighedNone weighed = iota
	weighedTail
	weighedAll
)

// searchDense offers s.top the best items, or returns false and offers none if the two passes are the better way.
func (s *scorer) searchDense(b *Baskets, skip func(int32) bool) bool {
	search := &s.search
	defer search.forget()

	search.scorer, search.dense, search.source, search.skip = s, b.dense, b, skip
	if !search.prepare() {
		return false
	}

	search.scoreHead()
	search.offerHead()

	end := search.offerTail()
	s.baskets.discard()

	if int(end) < b.Items() {
		search.offerByTwoPasses(end)
	}

	return true
}

// forget lets go of the model and the request, which a pooled scorer would otherwise keep in memory.
func (s *denseSearch) forget() { s.dense, s.source, s.skip = nil, nil, nil }

func (s *denseSearch) skips(item int32) bool { return s.skip != nil && s.skip(item) }

func (s *denseSearch) holders(rank int32) []int32 { return s.source.holders.row(s.dense.items[rank]) }

// prepare sets the search up, and reports whether it is likely to be faster than the two passes.
func (s *denseSearch) prepare() bool {
	var (
		firstPass, secondPass, headCost int
		magnitude                       float64 // No sum exceeds it, since no cell of C exceeds its row's diagonal.
		integers                        = true
	)

	s.ranked = s.ranked[:0]
	for _, p := range s.preferences {
		rank := s.dense.ranks[p.Item]
		s.ranked = append(s.ranked, Scored{Item: rank, Score: p.Score})

		holders := len(s.holders(rank))
		firstPass += holders
		secondPass += s.dense.rowSums[rank]
		magnitude += math.Abs(p.Score) * float64(holders)
		integers = integers && p.Score == math.Trunc(p.Score)

		if rank < s.dense.rows {
			headCost += int(s.dense.head)
		} else {
			headCost += s.dense.rowSums[rank]
		}
	}

	s.weighed = weighedNone
	s.baskets.reset(s.source.Len())
	s.firstPass = firstPass
	s.twoPasses = firstPass + min(secondPass, len(s.source.members.columns))

	// A bound adds a cell of the diagonal to a maximum, and so may be twice the magnitude.
	s.margin = 0
	if !integers || 2*magnitude >= maxExactInteger {
		// The second pass goes through the baskets in ascending order only if the first has touched many.
		if !s.baskets.isDenseAfter(firstPass) || magnitude < 0x1p-900 || magnitude > 0x1p900 {
			return false
		}

		// Each addition is out by at most 2⁻⁵³ of the magnitude, and no sum has more terms than this.
		terms := len(s.preferences) + s.source.Len() + 2
		s.margin = magnitude * float64(terms) * 0x1p-50

		headCost += firstPass
		for rank := range int32(min(s.top.limit, len(s.dense.items))) {
			headCost += len(s.holders(rank))
		}
	}

	if headCost >= s.twoPasses/2 || s.top.limit > int(s.dense.rows) {
		return false
	}

	slices.SortFunc(s.ranked, func(a, b Scored) int { return cmp.Compare(a.Item, b.Item) })
	s.inHead, s.inTail = splitAtRank(s.ranked, s.dense.head)

	return true
}

// splitAtRank cuts preferences that are in order of rank into those below a rank and the others.
func splitAtRank(ranked []Scored, rank int32) (below, others []Scored) {
	i, _ := slices.BinarySearchFunc(ranked, rank, func(p Scored, rank int32) int { return cmp.Compare(p.Item, rank) })

	return ranked[:i], ranked[i:]
}

// scoreHead fills headScores.
func (s *denseSearch) scoreHead() {
	s.headScores = resized(s.headScores, int(s.dense.head))
	clear(s.headScores)

	withRows, withoutRows := splitAtRank(s.ranked, s.dense.rows)
	for ; len(withRows) >= 4; withRows = withRows[4:] {
		addFourRows(s.headScores, s.dense, (*[4]Scored)(withRows))
	}
	for _, p := range withRows {
		for column, count := range s.dense.row(p.Item) {
			s.headScores[column] += p.Score * float64(count)
		}
	}

	if len(withoutRows) == 0 {
		return
	}

	for _, p := range withoutRows {
		for _, basket := range s.holders(p.Item) {
			s.items.add(s.source.members.row(basket), p.Score)
		}
	}
	for rank := range s.headScores {
		s.headScores[rank] += s.items.sums[s.dense.items[rank]]
	}
	s.items.discard()
}

// addFourRows adds the rows of four preferences to sums. Four at a time, they spare most loads and stores of sums, and
// their cache misses overlap.
//
//go:noinline
func addFourRows(sums []float64, dense *denseRows, p *[4]Scored) {
	n := len(sums)
	a, b, c, d := dense.row(p[0].Item)[:n], dense.row(p[1].Item)[:n], dense.row(p[2].Item)[:n], dense.row(p[3].Item)[:n]
	pa, pb, pc, pd := p[0].Score, p[1].Score, p[2].Score, p[3].Score

	for i := range sums {
		sums[i] += pa*float64(a[i]) + pb*float64(b[i]) + (pc*float64(c[i]) + pd*float64(d[i]))
	}
}

// offerHead offers the items of the head.
func (s *denseSearch) offerHead() {
	if s.margin == 0 {
		for rank, score := range s.headScores {
			if item := s.dense.items[rank]; s.top.admits(item, score) && !s.skips(item) {
				s.top.add(item, score)
			}
		}
		s.top.tighten()

		return
	}

	// Each of these is costly to sum again, so the most promising go first.
	s.candidates = s.candidates[:0]
	for rank, score := range s.headScores {
		s.candidates = append(s.candidates, newSortKey(int32(rank), score))
	}
	partialSort(s.candidates, 0, len(s.candidates))

	for _, key := range s.candidates {
		candidate := key.scored()
		if item := s.dense.items[candidate.Item]; s.canReach(item, candidate.Score) && !s.skips(item) {
			s.offer(item, s.sumBaskets(candidate.Item, weighedAll))
		}
	}
}

// offerTail offers the items of the tail in order of rank, unless the two passes come to look faster. It returns the
// first rank that it has not dealt with.
func (s *denseSearch) offerTail() (end int32) {
	headBounds, tailBounds := s.tierBounds(s.inHead), s.tierBounds(s.inTail)
	preferred := s.inTail

	// If the two passes have to take over, this much has been wasted.
	s.budget = s.twoPasses / 12

	for tier := range tiers {
		rank, tierEnd := s.dense.tierStarts[tier], s.dense.tierStarts[tier+1]

		for rank < tierEnd {
			if s.budget < 0 {
				if s.worstCost(tier, &headBounds, &tailBounds) > s.twoPasses {
					return rank
				}
				s.budget = math.MaxInt
			}

			nextPreferred := tierEnd
			if len(preferred) > 0 {
				nextPreferred = min(preferred[0].Item, tierEnd)
			}

			switch {
			case rank == nextPreferred:
				// A preferred item's score has a cell of the diagonal, which the maxima leave out.
				diagonal := max(preferred[0].Score, 0) * float64(len(s.holders(rank)))
				s.offerTailItem(rank, headBounds[tier], tailBounds[tier]+diagonal)
				preferred = preferred[1:]
				rank++
			case s.canReach(0, headBounds[tier]+tailBounds[tier]): // Item 0 wins any tie that another could.
				s.offerTailItem(rank, headBounds[tier], tailBounds[tier])
				rank++
			default:
				rank = nextPreferred
			}
		}
	}

	return s.dense.tierStarts[tiers]
}

// worstCost returns what it would take to score every item, from a tier on, that might still reach the list.
func (s *denseSearch) worstCost(first int, headBounds, tailBounds *[tiers]float64) int {
	cost := 0
	needsFirstPass := s.margin > 0

	for tier := first; tier < tiers; tier++ {
		if !s.canReach(0, headBounds[tier]+tailBounds[tier]) {
			continue
		}

		start, end := s.dense.tierStarts[tier], s.dense.tierStarts[tier+1]
		withRows := int(max(min(end, s.dense.rows)-start, 0))
		cost += withRows*(itemCost+cellCost*len(s.inHead)) + int(end-start)*itemCost + s.dense.tierEntries[tier]
		needsFirstPass = needsFirstPass || end > s.dense.rows
	}

	if needsFirstPass && s.weighed != weighedAll {
		cost += s.firstPass
	}

	return cost
}

// offerByTwoPasses offers the items from a rank on.
func (s *denseSearch) offerByTwoPasses(first int32) {
	s.addTwoPasses(s.source)

	if !s.items.dense {
		s.items.drainBest(&s.top, func(item int32) bool { return s.dense.ranks[item] < first || s.skips(item) })
		return
	}

	// Here drainBest would take every tie for lost, since it expects a selection that has no later items yet.
	for item, sum := range s.items.sums {
		if item := int32(item); s.top.admits(item, sum) && s.dense.ranks[item] >= first && !s.skips(item) {
			s.top.add(item, sum)
		}
	}
	s.items.discard()
}

// tierBounds returns, for each tier, the most that some preferences add to the score of another item in it.
func (s *denseSearch) tierBounds(ranked []Scored) (bounds [tiers]float64) {
	for _, p := range ranked {
		if p.Score < 0 {
			continue
		}

		for tier, largest := range &s.dense.maxima[p.Item] {
			bounds[tier] += p.Score * float64(largest)
		}
	}

	return bounds
}

// offerTailItem offers an item of the tail, given bounds on what the preferences in the head and in the tail add to
// its score. Each step is more costly than the last, and is taken only if the item can still reach the list.
func (s *denseSearch) offerTailItem(rank int32, headBound, tailBound float64) {
	item := s.dense.items[rank]

	if !s.canReach(item, headBound+tailBound) {
		return
	}

	if rank >= s.dense.rows {
		if !s.skips(item) {
			s.offer(item, s.sumBaskets(rank, weighedAll))
		}

		return
	}

	// C is symmetric, so the item's own row has its cells for the preferences in the head.
	headPart := 0.0
	row := s.dense.row(rank)
	for _, p := range s.inHead {
		headPart += p.Score * float64(row[p.Item])
	}
	s.budget -= itemCost + cellCost*len(s.inHead)

	if !s.canReach(item, headPart+tailBound) || s.skips(item) {
		return
	}

	if s.margin == 0 {
		s.offer(item, headPart+s.sumBaskets(rank, weighedTail))
	} else {
		s.offer(item, s.sumBaskets(rank, weighedAll))
	}
}

// canReach reports whether an item could be listed if its score is at most about bound.
func (s *denseSearch) canReach(item int32, bound float64) bool {
	return s.top.admits(item, bound+s.margin)
}

// offer takes an item's final score.
func (s *denseSearch) offer(item int32, score float64) {
	if !s.top.admits(item, score) {
		return
	}
	s.top.add(item, score)

	// A threshold that lags lets more items be scored, so it is raised sooner than the selection would by itself.
	if n, limit := len(s.top.buffer), s.top.limit; n == limit || n > limit+limit/8 {
		s.top.tighten()
	}
}

// sumBaskets returns what the preferences in the tail, or all of them, add to an item's score: the sum of its baskets'
// weights.
func (s *denseSearch) sumBaskets(rank int32, which weighed) float64 {
	if s.weighed != which {
		s.weighBaskets(which)
	}

	holders := s.holders(rank)
	s.budget -= itemCost + len(holders)

	sum, weights := 0.0, s.baskets.sums
	for _, basket := range holders {
		sum += weights[basket]
	}

	return sum
}

// weighBaskets is the first of the two passes, for the preferences in the tail or for all.
func (s *denseSearch) weighBaskets(which weighed) {
	s.baskets.discard()
	s.weighed = which

	for _, p := range s.preferences {
		if which == weighedAll || s.dense.ranks[p.Item] >= s.dense.head {
			s.baskets.add(s.source.holders.row(p.Item), p.Score)
		}
	}
}
