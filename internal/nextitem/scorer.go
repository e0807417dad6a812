package nextitem

import "github.com/covisit/covisit/internal/nextitem/internal/neural"

// Scored is a row of a list.
type Scored struct {
	Item     int32
	Score    float64 // above 0 and at most 1
	Personal bool    // whether the history led to the item; if not, it is only popular
}

// Scorer ranks a model's items for one history at a time. It is not safe for concurrent use.
type Scorer struct {
	model   *Model
	history []Event

	// What the history says.
	marks        []mark // by item
	own          []ownItem
	sources      []*ownItem
	context      [contextCount]float32
	termPlaces   []uint16    // by term: its place in tastes, or 0
	tastes       []tasteTerm // the first is unused
	contentScale float32

	// The order: ranked, then tail, then the items that are in neither, by popularity.
	sums       accumulator
	candidates []candidate
	ranked     []key // the candidates with the ranker's scores, best first
	tail       []key // the other items that have a fixed sum, once listed
	tailListed bool
	tailSorted int // how many at its front are in their places

	keys, termKeys []key
	hits           []neural.Hit
	features       []float32
	activations    *neural.Activations
	best           []Scored
	omissions      map[int32][]key // for Explain: what ranked is without an item of the history
}

// mark holds 1 more than an item's places among the history's own items and among the candidates, or 0.
type mark struct{ own, row uint16 }

type candidate struct {
	item  int32
	place int32 // among those of its kind, by the fixed sum
}

const (
	// maxReached is the most items that get a fixed sum.
	maxReached = wholeSources*maxWidth + sourceLinks + queryTerms*(warmPostings+2*coldPostings) + maxHistory + maxCandidates
	// coldBonus is what favorCold adds to a logit.
	coldBonus = 1.4
)

// noItem is the item of no event that is read.
const noItem = -1

// NewScorer returns a scorer, which takes up to [Model.ScorerBytes] and is worth keeping in a pool.
func (m *Model) NewScorer() *Scorer {
	reached := min(m.Items(), maxReached)
	rows := neural.PadRows(min(m.Items(), maxCandidates))

	return &Scorer{
		model: m, marks: make([]mark, m.Items()), termPlaces: make([]uint16, m.terms()), tastes: make([]tasteTerm, 1),
		sums: newAccumulator(m.Items(), reached), keys: make([]key, reached), hits: make([]neural.Hit, maxWidth+1),
		features: make([]float32, rows*featureCount), activations: neural.NewActivations(rows),
	}
}

// ScorerBytes returns the most memory that one of the model's scorers takes, beside the rows that Best returns.
func (m *Model) ScorerBytes() int { return scorerBytes(m.Items(), m.terms()) }

func scorerBytes(items, terms int) int {
	// Slices that grow by appending are counted with a quarter to spare, or twice over if they are small.
	own := min(items, maxHistory) * ownItemBytes * 5 / 4
	tastes := 2 * min(terms, (maxSources+nearItems)*maxTerms) * (4 + 4*tasteCount + 8)
	candidates := min(items, maxCandidates) * (4*(featureCount+128) + 8*(maxOmissions+4))

	return 32<<10 + 8*items + 2*terms + 12*min(items, maxReached) + own + tastes + candidates
}

// Score ranks all items for a history, oldest first, of which it reads the newest 10,000 events. The history must not
// change while [Scorer.Explain] may still be called for it.
func (s *Scorer) Score(history []Event) {
	s.history = history
	clear(s.omissions)
	s.score(noItem)
}

// score ranks all items for the history without one item's events.
func (s *Scorer) score(without int32) {
	s.begin(s.history, without)
	if s.model.ranker == nil || len(s.sources) == 0 {
		s.sumCold()
		return
	}

	s.chooseCandidates()
	scores := s.model.ranker.Score(s.describeCandidates(), s.activations)[:len(s.candidates)]
	s.favorCold(scores)
	neural.Softmax(scores)

	for i, c := range s.candidates {
		s.ranked = append(s.ranked, newKey(scores[i], c.item))
	}
	largest(s.ranked, len(s.ranked))
}

// favorCold adds to the logits of the best few items without visits, since such an item can only get visits by being
// listed. The others get nothing, so that no number of them can flood a list.
func (s *Scorer) favorCold(logits []float32) {
	best := [2]int{-1, -1}
	for i, c := range s.candidates {
		switch {
		case !s.model.isCold(c.item) || s.marks[c.item].own > 0:
		case best[0] < 0 || logits[i] > logits[best[0]]:
			best = [2]int{i, best[0]}
		case best[1] < 0 || logits[i] > logits[best[1]]:
			best[1] = i
		}
	}

	// Where users mostly come back for the same items, a new one is less welcome.
	novelty := 1 - s.model.profile.Repeat
	for _, i := range best {
		if i >= 0 {
			logits[i] += coldBonus * novelty * novelty
		}
	}
}

// begin forgets the last history, reads this one, and sums the signals from it.
func (s *Scorer) begin(history []Event, without int32) {
	for i := range s.own {
		s.marks[s.own[i].item] = mark{}
	}
	for _, c := range s.candidates {
		s.marks[c.item] = mark{}
	}
	for _, t := range s.tastes[1:] {
		s.termPlaces[t.term] = 0
	}
	s.sums.reset()

	s.own, s.sources, s.tastes = s.own[:0], s.sources[:0], s.tastes[:1]
	s.candidates, s.ranked = s.candidates[:0], s.ranked[:0]
	s.context, s.tailListed = [contextCount]float32{}, false

	s.readHistory(history, without)
	s.sumSignals()
}

// Best returns the first limit items that skip, which may be nil, lets through. The order is the same whatever those
// are, and scores never rise along it. The rows are valid until the next call of Best or Score.
func (s *Scorer) Best(limit int, skip func(item int32) bool) []Scored {
	const withPopular = true

	return s.first(limit, skip, withPopular)
}

// BestPersonal is [Scorer.Best] without the items that are only popular.
func (s *Scorer) BestPersonal(limit int, skip func(item int32) bool) []Scored {
	const withPopular = false

	return s.first(limit, skip, withPopular)
}

func (s *Scorer) first(limit int, skip func(item int32) bool, withPopular bool) []Scored {
	s.best = s.best[:0]
	offer := func(item int32, score float64) {
		isPersonal := s.sums.sums[item] > personalSum
		if (isPersonal || withPopular) && (skip == nil || !skip(item)) {
			s.best = append(s.best, Scored{Item: item, Score: score, Personal: isPersonal})
		}
	}

	// Each part of the order scales its scores to lie below the last score of the part before.
	ceiling := 1.0
	for _, k := range s.ranked {
		if len(s.best) >= limit {
			return s.best
		}
		ceiling = float64(k.score())
		offer(k.item(), ceiling)
	}

	last := ceiling
	for place := 0; len(s.best) < limit && s.sortTail(place); place++ {
		sum := float64(s.tail[place].score())
		last = ceiling * sum / (1 + sum)
		offer(s.tail[place].item(), last)
	}

	for place := 0; withPopular && len(s.best) < limit && place < s.model.Items(); place++ {
		k := s.model.popularAt(place)
		if s.sums.sums[k.item()] == 0 {
			offer(k.item(), last*(1+float64(k.score()))/(2+float64(s.model.popularAt(0).score())))
		}
	}

	return s.best
}

// personalSum is above the fixed sum of a candidate that is only popular.
const personalSum = 1e-15

// sortTail makes sure that the tail is in order up to a place, and reports whether it has that place.
func (s *Scorer) sortTail(place int) bool {
	if !s.tailListed {
		s.tail, s.tailListed, s.tailSorted = s.keys[:0], true, 0
		for _, item := range s.sums.listed() {
			if s.marks[item].row == 0 {
				s.tail = append(s.tail, newKey(s.sums.sums[item], item))
			}
		}
	}

	if place >= s.tailSorted {
		s.tailSorted += len(largest(s.tail[s.tailSorted:], 32+3*s.tailSorted))
	}

	return place < len(s.tail)
}
