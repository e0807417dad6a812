package nextitem

import "github.com/covisit/covisit/internal/nextitem/internal/neural"

// The signals from one item, a, to another, b.
const (
	signalNext       = iota // b is the very next step after a
	signalFollows           // b is up to orderWindow visits after a, weighing 1 / distance
	signalPrecedes          // likewise, before a
	signalTogether          // they are in one basket, weighing 1 / √size
	signalToStrong          // likewise where b had a strong visit, with newer baskets weighing more
	signalBothStrong        // likewise where both had one, and not scaled by b's popularity
	signalTwoSteps          // a random walk over the other signals gets from a to b in two steps
	signalThreeSteps        // or in three
	signalCount
)

const (
	orderWindow = 10
	// otherSession is what an ordered pair weighs if its visits are in different sessions.
	otherSession = 0.5

	// With a and b the two items' visits, a signal is divided by a^(1−targetPower) · b^targetPower.
	targetPower = 0.4

	// walkWidth is how many of an item's strongest links a random walk may take.
	walkWidth = 40
	// walkShrinkage is the weight of a walk's stopping. It leaves less to the links of an item that little is known of.
	walkShrinkage = 0.3

	// An item keeps up to maxWidth links, and fewer, down to minWidth, where that would make more than usualLinks in all.
	maxWidth   = 128
	minWidth   = 24
	usualLinks = 8 << 20
)

// link leads from one item to another. Its fields are exported for encoding/binary.
type link struct {
	Item     int32
	Strength float32            // what it adds to the fixed sum
	Signals  [signalCount]uint8 // each a [neural.Code]
}

const linkBytes = 16

// linkWidth returns the most links that an item keeps, where so many items have visits.
func linkWidth(warmItems int) int {
	return min(max(usualLinks/max(warmItems, 1), minWidth), maxWidth, warmItems)
}

// linker builds the links of all items, in two passes: direct links from the visits, and then walks over those.
type linker struct {
	visits *visits
	totals []itemTotals
	scales []targetScale
	width  int
	direct [][]link // strongest first
}

// targetScale holds the powers of an item's counts that scale the links to it.
type targetScale struct{ visits, strong float32 }

// linkScratch is one worker's scratch space. It is all zero between items.
type linkScratch struct {
	cells                [][signalCount]float32
	touched              accumulator
	twoSteps, threeSteps accumulator
	keys                 []key
}

// linkScratchBytes is the size of a linkScratch, for each item.
const linkScratchBytes = signalCount*4 + 3*8 + 8

// newLinks returns each item's links, strongest first. So many items are warm: they have visits. Once outOfTime
// reports true, the remaining items get only the cheapest signals.
func newLinks(p pool, v *visits, totals []itemTotals, warm int, outOfTime func() bool) ([][]link, error) {
	items := len(totals)
	l := &linker{visits: v, totals: totals, scales: make([]targetScale, items), direct: make([][]link, items)}

	for item, total := range totals {
		if total.visits > 0 {
			l.scales[item] = targetScale{pow(total.visits, -targetPower), pow(total.strong+1, -targetPower)}
		}
	}
	l.width = linkWidth(warm)

	scratch := make([]linkScratch, p.workers)
	for i := range scratch {
		scratch[i] = linkScratch{
			cells: make([][signalCount]float32, items), keys: make([]key, 0, warm),
			touched:  newAccumulator(items, warm),
			twoSteps: newAccumulator(items, warm), threeSteps: newAccumulator(items, warm),
		}
	}

	err := p.each(items, func(worker, item int) {
		if totals[item].visits > 0 {
			l.direct[item] = l.directLinks(&scratch[worker], int32(item), outOfTime())
		}
	})
	if err != nil {
		return nil, err
	}

	links := make([][]link, items)
	err = p.each(items, func(worker, item int) {
		links[item] = l.direct[item]
		if len(links[item]) > 0 && !outOfTime() {
			links[item] = l.withWalks(&scratch[worker], int32(item))
		}
	})

	return links, err
}

// directLinks counts the pairs that start at an item, and keeps the strongest.
func (l *linker) directLinks(s *linkScratch, item int32, outOfTime bool) []link {
	l.countOrdered(s, item)
	if !outOfTime {
		l.countTogether(s, item)
	}

	keys := s.keys[:0]
	for _, other := range s.touched.listed() {
		if other != item {
			keys = append(keys, newKey(directStrength(&s.cells[other])*l.scales[other].visits, other))
		}
	}
	keys = largest(keys, l.width)

	// The strengths are the chances of a walk's step.
	total := float32(walkShrinkage)
	for _, k := range keys[:min(len(keys), walkWidth)] {
		total += k.score()
	}

	scale := l.sourceScale(item)
	links := make([]link, len(keys))
	for i, k := range keys {
		cell, target := &s.cells[k.item()], l.scales[k.item()]
		links[i] = link{Item: k.item(), Strength: k.score() / total}

		for signal := range signalToStrong {
			links[i].Signals[signal] = neural.Code(cell[signal] * scale * target.visits)
		}
		links[i].Signals[signalToStrong] = neural.Code(4 * cell[signalToStrong] * scale * target.strong)
		links[i].Signals[signalBothStrong] = neural.Code(512 * cell[signalBothStrong] / (l.totals[item].strong + 4))
	}

	for _, other := range s.touched.listed() {
		s.cells[other] = [signalCount]float32{}
	}
	s.touched.reset()

	return links
}

// sourceScale scales the signals from an item. Features are log(1 + x), so it also scales them up.
func (l *linker) sourceScale(item int32) float32 {
	return 512 * pow(l.totals[item].visits, targetPower-1)
}

// directStrength is the fixed sum of the direct signals, before they are scaled.
func directStrength(cell *[signalCount]float32) float32 {
	return cell[signalFollows] + 0.6*cell[signalPrecedes] + cell[signalTogether] + cell[signalToStrong]
}

func (l *linker) countOrdered(s *linkScratch, item int32) {
	l.visits.eachUser(item, func(places []int32, weight float32) {
		for _, place := range places {
			l.countSide(s, int(place), +1, signalFollows, weight)
			l.countSide(s, int(place), -1, signalPrecedes, weight)
		}
	})
}

// countSide counts the visits on one side of a place.
func (l *linker) countSide(s *linkScratch, place, direction, signal int, weight float32) {
	all := l.visits.all
	from := &all[place]

	for distance := 1; distance <= orderWindow; distance++ {
		at := place + direction*distance
		if at < 0 || at >= len(all) || all[at].user != from.user {
			return
		}
		to := &all[at]

		amount := weight / float32(distance)
		if to.session != from.session {
			amount *= otherSession
		}

		cell := &s.cells[to.item]
		s.touched.add(to.item, 0)
		if to.step == from.step {
			// Neither comes first.
			cell[signalFollows] += amount / 2
			cell[signalPrecedes] += amount / 2
			continue
		}

		cell[signal] += amount
		if to.step == from.step+1 {
			cell[signalNext] += amount
		}
	}
}

func (l *linker) countTogether(s *linkScratch, item int32) {
	for _, entry := range l.visits.basketsOf.of(item) {
		members := l.visits.basket(entry >> 1)
		weight := 1 / sqrt(float32(len(members)))

		// These are indexed by whether the other item had a strong visit.
		toStrong := [2]float32{1: weight * l.visits.season[l.visits.basketEras[entry>>1]]}
		bothStrong := [2]float32{1: weight * float32(entry&1)}

		for _, m := range members {
			cell := &s.cells[m>>1]
			if cell[signalTogether] == 0 {
				s.touched.add(m>>1, 0)
			}
			cell[signalTogether] += weight
			cell[signalToStrong] += toStrong[m&1]
			cell[signalBothStrong] += bothStrong[m&1]
		}
	}
}

func (l *linker) steps(item int32) []link {
	return l.direct[item][:min(len(l.direct[item]), walkWidth)]
}

// withWalks returns an item's strongest links, counting the walks from it as well.
func (l *linker) withWalks(s *linkScratch, item int32) []link {
	for _, step := range l.steps(item) {
		s.twoSteps.addLinks(l.steps(step.Item), step.Strength)
	}
	for _, k := range s.strongest(&s.twoSteps, item, 2*walkWidth) {
		s.threeSteps.addLinks(l.steps(k.item()), k.score())
	}

	l.sumStrengths(s, item)
	keys := s.strongest(&s.touched, item, l.width)
	s.touched.reset()

	// Now touched holds 1 more than each kept item's place.
	links := make([]link, len(keys))
	for i, k := range keys {
		links[i] = link{Item: k.item(), Strength: k.score()}
		s.touched.add(k.item(), float32(i+1))
	}
	for _, direct := range l.direct[item] {
		if place := int(s.touched.sums[direct.Item]); place > 0 {
			links[place-1].Signals = direct.Signals
		}
	}
	for i := range links {
		links[i].Signals[signalTwoSteps] = neural.Code(4096 * s.twoSteps.sums[links[i].Item])
		links[i].Signals[signalThreeSteps] = neural.Code(4096 * s.threeSteps.sums[links[i].Item])
	}

	s.touched.reset()
	s.twoSteps.reset()
	s.threeSteps.reset()

	return links
}

// sumStrengths adds up, in touched, the chances of walks of one, two and three steps, and the chance of being next.
// That last puts an item that is always next first, however popular it is.
func (l *linker) sumStrengths(s *linkScratch, item int32) {
	scale := l.sourceScale(item)
	for _, direct := range l.direct[item] {
		next := neural.Value(direct.Signals[signalNext]) / (scale * l.scales[direct.Item].visits)
		s.touched.add(direct.Item, direct.Strength+next/(l.totals[item].visits+1))
	}

	for _, walks := range []*accumulator{&s.twoSteps, &s.threeSteps} {
		for _, other := range walks.listed() {
			s.touched.add(other, walks.sums[other])
		}
	}
}

// strongest returns the n largest sums but for an item's own. They are valid until the next call.
func (s *linkScratch) strongest(sums *accumulator, item int32, n int) []key {
	keys := s.keys[:0]
	for _, other := range sums.listed() {
		if other != item {
			keys = append(keys, newKey(sums.sums[other], other))
		}
	}

	return largest(keys, n)
}
