package nextitem

import (
	"math"
	"slices"

	"github.com/covisit/covisit/internal/nextitem/internal/neural"
	"github.com/covisit/covisit/internal/splitmix"
)

const (
	// mostFittedRows is about the most rows that the examples have in all.
	mostFittedRows = 4_400_000
	// The ranker is fitted on a sample of a case's wrong candidates, which is larger if the case has more events.
	leastWrong, mostWrong = 20, 96
	// rightRows is the most right candidates of a case that the ranker is fitted on.
	rightRows = 16
	// maxRows is the most rows that an example has.
	maxRows = mostWrong + 1 + rightRows
)

// fittedRows returns about the most rows that the examples have in all. Where memory is short they get a quarter of it,
// since the signals gain more from more events than the ranker does from more examples.
func (o Options) fittedRows() int {
	if o.MemoryBytes <= 0 {
		return mostFittedRows
	}

	return int(min(mostFittedRows, o.MemoryBytes/4/int64(exampleBytes(0, 1))))
}

func (c testCase) wrongRows() int { return min(leastWrong+8*int(c.end-c.start-1), mostWrong) }

// rowsOf returns the most rows that the examples for some cases have.
func rowsOf(cases []testCase) int {
	rows := 0
	for _, c := range cases {
		rows += c.wrongRows() + 1 + min(int(c.end-c.start), rightRows)
	}

	return rows
}

// thin returns an evenly spaced part of the cases, whose examples have about so many rows at most.
func thin(cases []testCase, rows int) []testCase {
	return appendSpread(nil, cases, len(cases)*rows/max(rowsOf(cases), 1))
}

// targets appends the distinct items of a step's goal events.
func (p *profile) targets(items []int32, step []Event) []int32 {
	for i := range step {
		if p.goal(&step[i]) {
			items = append(items, step[i].Item)
		}
	}
	slices.Sort(items)

	return slices.Compact(items)
}

// example returns the candidates for a history as the ranker is fitted on them: the right ones, and a sample of the
// others. If none is right there is nothing to learn, and the list is empty.
func (s *Scorer) example(history []Event, targets []int32, of testCase) neural.List {
	seed := uint64(of.user)<<16 | uint64(of.start)

	s.begin(history, noItem)
	if len(s.sources) == 0 {
		return neural.List{}
	}
	s.chooseCandidates()

	var rows []int
	for _, item := range targets {
		if row := s.marks[item].row; row > 0 {
			rows = append(rows, int(row)-1)
		}
	}
	if len(rows) == 0 {
		return neural.List{}
	}

	right := slices.Clone(rows)
	for len(rows) > rightRows {
		seed = splitmix.Hash(seed)
		dropped := int(seed % uint64(len(rows)))
		rows = slices.Delete(rows, dropped, dropped+1)
	}
	list := neural.List{Right: len(rows)}
	offsets := make([]float32, len(rows), maxRows)
	for i := range offsets {
		offsets[i] = float32(math.Log(float64(len(right)) / float64(len(rows))))
	}

	// The sample is systematic, and favors the candidates that are hard to tell from right ones.
	var total float64
	for _, c := range s.candidates {
		total += s.sampleWeight(c)
	}
	due := uniform(seed)
	for row, c := range s.candidates {
		chance := min(float64(of.wrongRows())*s.sampleWeight(c)/total, 1)
		due += chance
		if due < 1 {
			continue
		}

		due--
		if !slices.Contains(right, row) {
			rows = append(rows, row)
			offsets = append(offsets, float32(-math.Log(chance)))
		}
	}

	features := s.describeCandidates()
	list.Offsets = exact(offsets)
	list.Features = make([]uint8, 0, len(rows)*featureCount)
	for _, row := range rows {
		list.Features = neural.Pack(list.Features, features[row*featureCount:][:featureCount])
	}

	return list
}

// sampleWeight favors the best candidates of each kind, and the history's own where goals are often among those.
func (s *Scorer) sampleWeight(c candidate) float64 {
	weight := 1 / float64(c.place+10)
	if s.marks[c.item].own > 0 {
		weight += float64(s.model.profile.Converted) / 4
	}

	return weight
}
