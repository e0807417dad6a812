package textindex

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/covisit/covisit/internal/rank"
)

// Place is where an item is: the position of its segment among a corpus's, and its row there.
type Place struct{ Segment, Row int32 }

// Alike scores items by the sum of their cosines with some anchor items. It is not safe for concurrent use.
//
// An item's score is the sum of the values of the terms that it shares with the anchors, over its norm. The values are
// whole numbers, so the order in which they are added makes no difference, and scores that are equal on paper tie.
type Alike struct {
	corpus   *Corpus
	segments []Segment
	anchors  []anchor

	// terms are those of all anchors, with the ones that matter least first.
	terms  []queryTerm
	values map[term]uint64
	// unit is the value of a squared weight of 1 in the anchor with the smallest norm, and squaredNorm is that anchor's.
	unit, squaredNorm float64

	analyzer Analyzer
}

type anchor struct {
	terms       []term
	squaredNorm float64
}

type queryTerm struct {
	term  term
	value uint64
	// weight is that of the term in the sum of the anchors' unit vectors.
	weight float64
	// bound is the most that an item can score with only this term and those before it.
	bound float64
}

// Alike returns the scoring for some anchors. The segments must be those that the corpus was made for.
func (c *Corpus) Alike(segments []Segment, anchors []Place) *Alike {
	a := &Alike{corpus: c, segments: segments, values: map[term]uint64{}, squaredNorm: math.Inf(1)}

	for _, place := range anchors {
		added := anchor{terms: slices.Clone(a.termsOf(place)), squaredNorm: c.squaredNormOf(place)}
		a.anchors = append(a.anchors, added)

		if added.squaredNorm > 0 {
			a.squaredNorm = min(a.squaredNorm, added.squaredNorm)
		}
	}

	// Each anchor adds less than 2³² units to a sum, which must fit in 63 bits.
	a.unit = math.Ldexp(1, 31-bits.Len(uint(len(anchors))))
	a.weighTerms()

	return a
}

func (a *Alike) termsOf(place Place) []term {
	return a.analyzer.analyze(a.segments[place.Segment], place.Row)
}

func (c *Corpus) squaredNormOf(place Place) float64 {
	return float64(c.parts[place.Segment].squaredNorms.at(place.Row))
}

func (a *Alike) weighTerms() {
	for _, anchor := range a.anchors {
		if anchor.squaredNorm == 0 {
			continue
		}

		units := uint64(math.Round(a.unit * math.Sqrt(a.squaredNorm/anchor.squaredNorm)))
		for _, t := range anchor.terms {
			a.values[t] += units * uint64(a.corpus.squaredWeight(t))
		}
	}

	for t, value := range a.values {
		if value > 0 {
			a.terms = append(a.terms, queryTerm{term: t, value: value, weight: a.score(value, a.corpus.squaredWeight(t))})
		}
	}

	slices.SortFunc(a.terms, func(x, y queryTerm) int { return cmp.Compare(x.weight, y.weight) })

	// By the Cauchy-Schwarz inequality, no unit vector's product with a part of the query is above that part's norm.
	const roundingMargin = 1 + 1e-9

	squares := 0.0
	for i := range a.terms {
		squares += a.terms[i].weight * a.terms[i].weight
		a.terms[i].bound = math.Sqrt(squares) * roundingMargin
	}
}

func (a *Alike) score(sum uint64, squaredNorm uint32) float64 {
	return float64(int64(sum)) / (a.unit * math.Sqrt(a.squaredNorm*float64(squaredNorm)))
}

// HasTerms reports whether the anchors have anything that another item could share.
func (a *Alike) HasTerms() bool { return len(a.terms) > 0 }

// Score returns one item's score, which is 0 if it shares nothing with the anchors.
func (a *Alike) Score(place Place) float64 {
	sum := uint64(0)
	for _, t := range a.termsOf(place) {
		sum += a.values[t]
	}

	if sum == 0 {
		return 0
	}

	return a.score(sum, a.corpus.parts[place.Segment].squaredNorms.at(place.Row))
}

// Cosines returns an item's cosine with each anchor.
func (a *Alike) Cosines(place Place) []float64 {
	weights := map[term]uint32{}
	for _, t := range a.termsOf(place) {
		weights[t] = a.corpus.squaredWeight(t)
	}

	cosines := make([]float64, len(a.anchors))
	for i, anchor := range a.anchors {
		product := uint32(0)
		for _, t := range anchor.terms {
			product += weights[t]
		}

		if product > 0 {
			cosines[i] = float64(product) / math.Sqrt(anchor.squaredNorm*a.corpus.squaredNormOf(place))
		}
	}

	return cosines
}

// Best returns up to limit items that score above 0 and that skip lets through, by score and then by ID. The anchors
// themselves are among them unless they are skipped. The result is exact.
//
// It prunes as MaxScore does. Once the best so far score more than an item could with the lesser terms alone, only the
// items that have one of the other, essential terms are looked at.
func (a *Alike) Best(limit int, skip func(Place) bool) []rank.Entry[string] {
	s := &scan{Alike: a, skip: skip}
	s.top.Reset(limit, 0)

	for i := range a.corpus.parts {
		s.scanPart(int32(i))
	}

	return s.top.Best()
}

// A scan is one call of Best. It goes through the rows a page at a time, so that their sums stay in the processor's cache.
type scan struct {
	*Alike
	skip func(Place) bool
	top  rank.Top[string]
	// firstEssential is the position of the first term that an item needs, or else a later one, to be among the best.
	firstEssential int

	// gaps and bitmaps have the present part's lists, in the order of the terms.
	gaps    []gapsTerm
	bitmaps []bitmapTerm

	// sums has what each of the page's rows has been given, and candidates has the rows with an essential term.
	sums       [pageLen]uint64
	candidates [pageLen / 64]uint64
}

type gapsTerm struct {
	cursor
	position int
	value    uint64
}

type bitmapTerm struct {
	postingList
	position int
	value    uint64
}

// couldAdmit reports whether an item with this score and the first of all IDs would be among the best so far.
func (s *scan) couldAdmit(score float64) bool { return s.top.Admits("", score) }

func (s *scan) scanPart(segment int32) {
	part := &s.corpus.parts[segment]
	s.openLists(part.index)

	for page := range part.squaredNorms.pages {
		for s.firstEssential < len(s.terms) && !s.couldAdmit(s.terms[s.firstEssential].bound) {
			s.firstEssential++
		}

		// A lesser term's bitmap is only asked about the rows that could be among the best with it.
		lesser, _ := slices.BinarySearchFunc(s.bitmaps, s.firstEssential, func(b bitmapTerm, position int) int {
			return cmp.Compare(b.position, position)
		})

		first := Place{Segment: segment, Row: int32(page * pageLen)}
		s.addGaps(first.Row)
		s.addBitmaps(s.bitmaps[lesser:], first.Row)
		s.offerCandidates(first, s.bitmaps[:lesser])

		clear(s.sums[:])
		clear(s.candidates[:])
	}
}

func (s *scan) openLists(index *termIndex) {
	s.gaps, s.bitmaps = s.gaps[:0], s.bitmaps[:0]

	for position, t := range s.terms {
		number, found := index.number(t.term)
		if !found {
			continue
		}

		list := index.postings.list(number)
		if list.isBitmap {
			s.bitmaps = append(s.bitmaps, bitmapTerm{postingList: list, position: position, value: t.value})
		} else {
			s.gaps = append(s.gaps, gapsTerm{cursor: newCursor(list.data), position: position, value: t.value})
		}
	}
}

func (s *scan) addGaps(firstRow int32) {
	for i := range s.gaps {
		t := &s.gaps[i]

		essential := uint64(0)
		if t.position >= s.firstEssential {
			essential = 1
		}

		c := t.cursor
		for ; c.row-firstRow < pageLen; c.advance() {
			offset := uint32(c.row) % pageLen
			s.sums[offset] += t.value
			s.candidates[offset/64] |= essential << (offset % 64)
		}
		t.cursor = c
	}
}

func (s *scan) addBitmaps(essential []bitmapTerm, firstRow int32) {
	firstWord := int(firstRow / 64)

	for _, t := range essential {
		for i := range min(len(s.candidates), len(t.data)/8-firstWord) {
			word := t.word(firstWord + i)
			s.candidates[i] |= word

			for ; word != 0; word &= word - 1 {
				s.sums[(64*i+bits.TrailingZeros64(word))%pageLen] += t.value
			}
		}
	}
}

func (s *scan) offerCandidates(first Place, lesser []bitmapTerm) {
	part := &s.corpus.parts[first.Segment]
	squaredNorms := part.squaredNorms.pages[first.Row/pageLen]

	allLesser := uint64(0)
	for _, t := range lesser {
		allLesser += t.value
	}

	for i, word := range s.candidates {
		if word != 0 && part.deleted != nil {
			word &^= part.deleted[int(first.Row/64)+i]
		}

		for ; word != 0; word &= word - 1 {
			offset := 64*i + bits.TrailingZeros64(word)

			if s.couldAdmit(s.score(s.sums[offset]+allLesser, squaredNorms[offset])) {
				place := Place{Segment: first.Segment, Row: first.Row + int32(offset)}
				s.offer(place, s.sums[offset], squaredNorms[offset], lesser)
			}
		}
	}
}

// offer completes a row's sum, and keeps the row if it is among the best so far.
func (s *scan) offer(place Place, sum uint64, squaredNorm uint32, lesser []bitmapTerm) {
	for _, t := range lesser {
		if t.has(place.Row) {
			sum += t.value
		}
	}

	score := s.score(sum, squaredNorm)
	if !s.couldAdmit(score) {
		return
	}

	id := s.segments[place.Segment].ID(place.Row)
	if s.top.Admits(id, score) && !s.skip(place) {
		s.top.Add(rank.Entry[string]{Item: id, Score: score})
	}
}
