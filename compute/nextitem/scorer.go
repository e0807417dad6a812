package nextitem

// Scored is a row of a list.
type Scored struct {
	Item     int32
	Score    float64 // above 0 and at most 1
	Personal bool    // whether the history led to the item; if not, it is only popular
}

// Reason is an item of the history, with its share in a score.
type Reason struct {
	Item  int32
	Share float64
}

// Scorer ranks a model's items for one history at a time. It is not safe for concurrent use.
type Scorer struct {
	model   *Model
	sums    accumulator
	sources []key
	keys    []key
	best    []Scored
}

// NewScorer returns a scorer, which takes [Model.ScorerBytes] and is worth keeping in a pool.
func (m *Model) NewScorer() *Scorer {
	return &Scorer{model: m, sums: newAccumulator(m.Items(), m.Items())}
}

// ScorerBytes returns the most memory that one of the model's scorers takes, beside the rows that Best returns.
func (m *Model) ScorerBytes() int { return 16*m.Items() + 4096 }

// Score ranks all items for a history, oldest first.
func (s *Scorer) Score(history []Event) {
	s.sums.reset()
	s.sources, s.keys = s.sources[:0], s.keys[:0]

	p := &s.model.profile
	for age := range min(len(history), 50) {
		event := &history[len(history)-1-age]
		if event.Item >= 0 && int(event.Item) < s.model.Items() && p.positive(event) {
			weight := 1 / float32(1+age)
			s.sources = append(s.sources, newKey(weight, event.Item))
			s.sums.addLinks(s.model.links[event.Item], weight)
			s.sums.add(event.Item, weight*p.Return[p.Types[event.Type].Group])
		}
	}

	for _, item := range s.sums.listed() {
		s.keys = append(s.keys, newKey(s.sums.sums[item], item))
	}
	largest(s.keys, len(s.keys))
}

// Best returns the first limit items that skip, which may be nil, lets through. The rows are valid until the next call
// of Best or Score.
func (s *Scorer) Best(limit int, skip func(item int32) bool) []Scored {
	s.best = s.best[:0]
	score := 1.0
	for _, k := range s.keys {
		score = float64(k.score()) / (1 + float64(k.score()))
		if len(s.best) < limit && (skip == nil || !skip(k.item())) {
			s.best = append(s.best, Scored{Item: k.item(), Score: score, Personal: true})
		}
	}

	for place, k := range s.model.popular {
		if len(s.best) >= limit {
			break
		}
		if s.sums.sums[k.item()] == 0 && (skip == nil || !skip(k.item())) {
			s.best = append(s.best, Scored{Item: k.item(), Score: score / float64(2+place)})
		}
	}

	return s.best
}

// Explain returns up to most of the history's items that did most for an item. Their shares sum to at most 1.
func (s *Scorer) Explain(item int32, most int) []Reason {
	parts := map[int32]float32{}
	for _, source := range s.sources {
		for _, l := range s.model.links[source.item()] {
			if l.Item == item {
				parts[source.item()] += source.score() * l.Strength
			}
		}
	}

	var keys []key
	for source, part := range parts {
		keys = append(keys, newKey(part, source))
	}

	var reasons []Reason
	for _, k := range largest(keys, most) {
		reasons = append(reasons, Reason{Item: k.item(), Share: 0.99999 * float64(k.score()/s.sums.sums[item])})
	}

	return reasons
}
