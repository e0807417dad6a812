package nextitem

import (
	"context"
	"slices"
)

// additions are the items that were added to a model after its training.
type additions struct {
	terms    [][]Term
	vectors  table             // by item, counting from the first added
	postings map[int32][]entry // by term
	newTerms int               // those that training did not meet, which are numbered after its own
}

// WithNewItems returns a model that also has these items, numbered from m.Items() on. They are like items that were in
// the catalog but had no events. It shares m's memory, and its cost is in proportion to the items added since training.
func (m *Model) WithNewItems(content [][]Term) *Model {
	if len(content) == 0 {
		return m
	}

	added := additions{terms: slices.Clone(m.added.terms), postings: map[int32][]entry{}}
	for _, terms := range content {
		added.terms = append(added.terms, exact(terms))
	}

	newTerms := map[uint64]int32{}
	find := func(id uint64) (int32, float32) {
		if number, found := slices.BinarySearch(m.content.ids, id); found {
			return int32(number), m.content.rarities[number]
		}
		if _, found := newTerms[id]; !found {
			newTerms[id] = int32(len(m.content.ids) + len(newTerms))
		}

		return newTerms[id], rarity(len(m.counts)+1, 1)
	}
	added.vectors, _ = newVectors(context.Background(), added.terms, find) // Only a context's end makes it fail.
	added.newTerms = len(newTerms)

	byTerm := map[int32][]key{}
	for i := range int32(len(added.terms)) {
		for _, e := range added.vectors.row(i) {
			byTerm[e.Number] = append(byTerm[e.Number], newKey(e.Weight, int32(len(m.counts))+i))
		}
	}
	for term, keys := range byTerm {
		postings := make([]entry, 0, min(len(keys), coldPostings))
		for _, k := range largest(keys, coldPostings) {
			postings = append(postings, entry{Number: k.item(), Weight: k.score()})
		}
		added.postings[term] = postings
	}

	extended := *m
	extended.added = added

	return &extended
}

func (a *additions) bytes() int {
	const mapEntryBytes = 80

	total := a.vectors.bytes() + len(a.terms)*sliceBytes
	for _, terms := range a.terms {
		total += len(terms) * termBytes
	}
	for _, postings := range a.postings {
		total += mapEntryBytes + 8*len(postings)
	}

	return total
}
