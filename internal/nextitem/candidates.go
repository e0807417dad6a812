package nextitem

const (
	// maxSources is how many of a history's newest items have their links and terms followed.
	maxSources = 50
	// They share sourceLinks links, but the newest wholeSources have all of theirs followed.
	sourceLinks  = 2400
	wholeSources = 4

	// The ranker's candidates are the best by the fixed sum of each kind.
	otherCandidates   = 100
	ownCandidates     = 100
	coldCandidates    = 24
	popularCandidates = 8
	maxCandidates     = otherCandidates + ownCandidates + coldCandidates + popularCandidates

	// contentWeight is what a cosine of 1 with the history adds to the fixed sum.
	contentWeight = 0.03

	// queryTerms is how many of the history's terms lead to items.
	queryTerms = 12
	// nearItems is how many of the best items lend their terms, as what users with this history go on to.
	nearItems = 16
	// nearShare is what their terms count for in the search for cold items.
	nearShare = 0.5
)

// A taste is a weighted sum of items' vectors of terms.
const (
	tasteLast = iota
	tasteDecayed
	tasteEven
	tasteNear // of the items with the largest fixed sums
	tasteCount
)

// tasteTerm is a term's weight in each taste.
type tasteTerm struct {
	term    int32
	weights [tasteCount]float32
}

// followed returns the links that are followed from the source at a place.
func (s *Scorer) followed(place int) []link {
	links := s.model.linksOf(s.sources[place].item)
	if place < wholeSources {
		return links
	}

	return links[:min(len(links), sourceLinks/len(s.sources))]
}

// sumSignals works out the fixed sum of every item with visits that the history reaches.
func (s *Scorer) sumSignals() {
	var total float32
	for place, source := range s.sources {
		s.sums.addLinks(s.followed(place), source.weight)
		s.addTaste(source.item, [tasteCount]float32{source.views[viewLast], source.views[viewDecayed], source.views[viewEven]})
		total += source.weight
	}
	s.contentScale = contentWeight * total

	for _, term := range s.query(0) {
		s.addPostings(s.model.warm.row(term.item()), term.score())
	}

	for i := range s.own {
		own := &s.own[i]
		s.sums.add(own.item, own.returns)
		s.sums.sums[own.item] *= s.model.profile.ownFactor(own)
	}
}

// ownFactor scales the fixed sum of one of the history's own items, by how often users have goal events on such items.
func (p *profile) ownFactor(own *ownItem) float32 {
	if own.seen || own.refused {
		return min(0.05+10*p.Repeat, 1)
	}

	return 1 + 40*p.Converted*p.Converted
}

// sumCold adds the items without visits that the history's terms reach.
func (s *Scorer) sumCold() {
	for _, term := range s.query(nearShare) {
		s.addPostings(s.model.cold.row(term.item()), term.score())
		s.addPostings(s.model.added.postings[term.item()], term.score())
	}
}

func (s *Scorer) addPostings(postings []entry, weight float32) {
	for _, posting := range postings {
		s.sums.add(posting.Number, s.contentScale*weight*posting.Weight)
	}
}

func (s *Scorer) addTaste(item int32, weights [tasteCount]float32) {
	for _, e := range s.model.vectorOf(item) {
		if s.termPlaces[e.Number] == 0 {
			s.termPlaces[e.Number] = uint16(len(s.tastes))
			s.tastes = append(s.tastes, tasteTerm{term: e.Number})
		}

		sums := &s.tastes[s.termPlaces[e.Number]].weights
		for taste, weight := range weights {
			sums[taste] += weight * e.Weight
		}
	}
}

// query returns the terms that lead to items, with their weights. The near taste counts by the given factor.
func (s *Scorer) query(near float32) []key {
	s.termKeys = s.termKeys[:0]
	for _, t := range s.tastes[1:] {
		s.termKeys = append(s.termKeys, newKey(t.weights[tasteDecayed]+near*t.weights[tasteNear], t.term))
	}

	return largest(s.termKeys, queryTerms)
}

// chooseCandidates lists the ranker's candidates, and adds the cold items to the fixed sum on the way.
func (s *Scorer) chooseCandidates() {
	others := s.bestOthers(s.sums.listed(), otherCandidates)
	s.addCandidates(others)

	var total float32
	near := others[:min(len(others), nearItems)]
	for _, k := range near {
		total += k.score()
	}
	for _, k := range near {
		s.addTaste(k.item(), [tasteCount]float32{tasteNear: k.score() / total})
	}

	warm := len(s.sums.listed())
	s.sumCold()
	s.addCandidates(s.bestOthers(s.sums.listed()[warm:], coldCandidates))

	// A user's seen items are candidates only where users come back to theirs.
	keys := s.keys[:0]
	for i := range s.own {
		own := &s.own[i]
		if !own.refused && (!own.seen || s.model.profile.repeats()) {
			keys = append(keys, newKey(s.sums.sums[own.item], own.item))
		}
	}
	s.addCandidates(largest(keys, ownCandidates))

	// Popular items also make up for what the signals did not reach.
	wanted := len(s.candidates) + popularCandidates + (otherCandidates-len(others))/4
	for _, k := range s.model.popular[:min(len(s.model.popular), maxCandidates)] {
		if len(s.candidates) == wanted || k.score() == 0 {
			break
		}
		if s.marks[k.item()] == (mark{}) {
			s.sums.add(k.item(), 0)
			s.addCandidates([]key{newKey(s.sums.sums[k.item()], k.item())})
		}
	}
}

// bestOthers returns the best n of some items by the fixed sum, without the history's own.
func (s *Scorer) bestOthers(items []int32, n int) []key {
	keys := s.keys[:len(items)]
	for i, item := range items {
		keys[i] = newKey(s.sums.sums[item], item)
	}

	best := largest(keys, n+len(s.own))
	kept := best[:0]
	for _, k := range best {
		if len(kept) < n && s.marks[k.item()].own == 0 {
			kept = append(kept, k)
		}
	}

	return kept
}

func (s *Scorer) addCandidates(keys []key) {
	for place, k := range keys {
		s.candidates = append(s.candidates, candidate{item: k.item(), place: int32(place)})
		s.marks[k.item()].row = uint16(len(s.candidates))
	}
}
