// Package rank is the one pipeline behind every list of items: recommendations, similar and popular items, the live
// lists, their exports, and the lists that an evaluation scores. It does no I/O and imports nothing else of ours.
//
// A list is made in these stages:
//
//  1. Sources yield candidates, each source's best first. A later source only fills the room that is left.
//  2. A filter leaves items out. No item is listed twice.
//  3. A boost multiplies each source's scores, and so changes their order (boost.go).
//  4. A cap leaves out the items of groups that have their share of rows.
//  5. Pinned items and exploration take their places (places.go).
//  6. The page is cut.
//
// The filter is handed to each source rather than applied to what it returns. So a page is full whenever enough
// items pass, and a source never has to rank more than the page needs. For a boost or a cap, the source is asked
// again for more, until no item that it has not given could reach the page.
//
// The pipeline knows an item only as an ordered value. The service uses IDs, so that a source can list an item
// which no model has numbered. An evaluation uses its model's numbers.
package rank

import (
	"cmp"
	"iter"
	"slices"
)

// Candidate is an item with the score that a source gives it.
type Candidate[Item comparable] struct {
	Item  Item
	Score float64
}

// Query is what the pipeline asks of a source.
type Query[Item comparable] struct {
	// Limit is the most candidates to return. It is at least 1, and may be far more than there are items.
	Limit int
	// Skip reports whether an item must be left out. It is never nil.
	Skip func(Item) bool
	// Among, unless nil, has every item that Skip lets through, and may have others. A source is free to ignore it.
	// One that would try all its items can try these instead, if they are fewer.
	Among *Subset[Item]
}

// usualPage is as many candidates as most queries want at most. Room for them is made at once.
const usualPage = 32

// First answers the query from candidates that are already in order. It reads no more of them than it needs.
func (q Query[Item]) First(ordered iter.Seq[Candidate[Item]]) []Candidate[Item] {
	var first []Candidate[Item]
	for candidate := range ordered {
		if q.Skip(candidate.Item) {
			continue
		}

		if first == nil {
			first = make([]Candidate[Item], 0, min(q.Limit, usualPage))
		}

		first = append(first, candidate)
		if len(first) == q.Limit {
			break
		}
	}

	return first
}

// Source is one way of finding items for a list, such as a model or the most popular items.
type Source[Item comparable] struct {
	// Name is given to each row that comes from this source.
	Name string
	// Best returns up to Limit distinct items that Skip lets through: the highest scores first, and ties by item.
	// It is not called if earlier sources have filled the page. Under a boost, a cap or pins it may be called again,
	// with a Skip that leaves out what it has returned.
	Best func(Query[Item]) []Candidate[Item]
	// Fallback marks a source that only tops a list up. Its rows score 0, because its scores cannot be compared
	// with those of the rows above.
	Fallback bool
}

// Without returns the source with a further filter of its own, such as for the items that a user has seen.
func (s Source[Item]) Without(leaveOut func(Item) bool) Source[Item] {
	best := s.Best
	s.Best = func(q Query[Item]) []Candidate[Item] {
		skip := func(item Item) bool { return leaveOut(item) || q.Skip(item) }

		return best(Query[Item]{Limit: q.Limit, Skip: skip, Among: q.Among})
	}

	return s
}

// Within returns the source with a promise that its filters let through only items of the subset. If the list has
// a subset too, the source is given the smaller.
func (s Source[Item]) Within(subset *Subset[Item]) Source[Item] {
	best := s.Best
	s.Best = func(q Query[Item]) []Candidate[Item] {
		if q.Among == nil || subset.Size < q.Among.Size {
			q.Among = subset
		}

		return best(q)
	}

	return s
}

// Row is a row of a list.
type Row[Item comparable] struct {
	Item   Item
	Score  float64
	Source string
	// Index is the row's position among all the candidates that its source has returned. A source that knows more
	// about a candidate than its score can find that by it.
	Index int
	// Boost is what the source's score was multiplied by.
	Boost float64
}

// Pipeline describes one page of a list.
type Pipeline[Item cmp.Ordered] struct {
	// Sources fill the list in turn. A row of a later source never overtakes one of an earlier source.
	Sources []Source[Item]
	// Drop reports whether an item must not be listed. Nil drops nothing.
	Drop func(Item) bool
	// Exclude, unless nil, must make Drop report an item from then on. The pipeline calls it for the items that a
	// later source must not repeat, instead of building a set of them. That is faster where Drop reads an array.
	Exclude func(Item)
	// Among, unless nil, has every item that Drop lets through. It is passed on to the sources.
	Among *Subset[Item]

	// These are the later stages. Each may be nil.
	Boost   *Boost[Item]
	Cap     Cap[Item]
	Pins    []Pin[Item]
	Explore *Exploration[Item]
	// Reserve, unless nil, is told how many candidates those stages are about to hold. If it returns false, the
	// source is asked for no more.
	Reserve func(candidates int) bool

	// Offset is how many rows come before the page, and Limit the most that the page has.
	Offset, Limit int
}

// Run returns the page.
func (p Pipeline[Item]) Run() []Row[Item] { return p.RunInto(nil) }

// RunInto is Run for a caller that makes many lists. It overwrites buffer, and allocates only if that has too little
// capacity for the rows up to the end of the page.
func (p Pipeline[Item]) RunInto(buffer []Row[Item]) []Row[Item] {
	rows := buffer[:0]
	if p.Among != nil && p.Among.Size == 0 {
		return rows
	}

	if p.Boost != nil || p.Cap != nil || len(p.Pins) > 0 || p.Explore != nil {
		rows = p.fillPlaces(rows)
	} else {
		rows = p.concatenate(rows)
	}

	return rows[min(p.Offset, len(rows)):]
}

// concatenate makes a list that has none of the later stages, for which each source is asked only once.
func (p Pipeline[Item]) concatenate(rows []Row[Item]) []Row[Item] {
	for _, source := range p.Sources {
		room := p.Offset + p.Limit - len(rows)
		if room <= 0 {
			break
		}

		candidates := source.Best(Query[Item]{Limit: room, Skip: p.skipper(rows), Among: p.Among})
		rows = appendRows(rows, source, candidates)
	}

	return rows
}

// skipper returns the filter for the next source, which also leaves out the items that are listed already.
func (p Pipeline[Item]) skipper(rows []Row[Item]) func(Item) bool {
	drop := p.Drop
	if drop == nil {
		drop = func(Item) bool { return false }
	}

	// Most lists are filled by their first source, and so never need the set.
	if len(rows) == 0 {
		return drop
	}

	if p.Exclude != nil {
		for _, row := range rows {
			p.Exclude(row.Item)
		}
		return drop
	}

	listed := make(map[Item]bool, len(rows))
	for _, row := range rows {
		listed[row.Item] = true
	}

	return func(item Item) bool { return listed[item] || drop(item) }
}

func appendRows[Item comparable](rows []Row[Item], source Source[Item], candidates []Candidate[Item]) []Row[Item] {
	rows = slices.Grow(rows, len(candidates))
	for i, candidate := range candidates {
		row := Row[Item]{Item: candidate.Item, Score: candidate.Score, Source: source.Name, Index: i, Boost: 1}
		if source.Fallback {
			row.Score = 0
		}

		rows = append(rows, row)
	}

	return rows
}
