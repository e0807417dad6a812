package nextitem

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/covisit/covisit/internal/interruptible"
)

const (
	// maxTerms is how many terms an item keeps: those with the largest weights.
	maxTerms = 32
	// A term leads to at most so many items with visits, and so many without.
	warmPostings = 48
	coldPostings = 96
)

// entry is a cell of a sparse row: a term of an item, or an item of a term. Its fields are exported for encoding/binary.
type entry struct {
	Number int32
	Weight float32
}

// table is rows of entries. It may have no rows at all, and any row that it lacks is empty.
type table struct {
	starts  []int32
	entries []entry
}

func (t *table) row(number int32) []entry {
	if int(number) >= len(t.starts)-1 {
		return nil
	}

	return t.entries[t.starts[number]:t.starts[number+1]]
}

func (t *table) bytes() int { return 4*cap(t.starts) + 8*cap(t.entries) }

// content describes the items by their terms, which are numbered in order of ID.
type content struct {
	ids      []uint64
	rarities []float32 // each term's inverse document frequency
	vectors  table     // each item's TF-IDF weights, of length 1
}

func (c *content) bytes() int { return 8*cap(c.ids) + 4*cap(c.rarities) + c.vectors.bytes() }

func rarity(items, having int) float32 {
	return float32(math.Log(1 + float64(items)/float64(having)))
}

func newContent(ctx context.Context, log *Log) (content, error) {
	all := make([]uint64, 0, log.terms())
	for _, terms := range log.Content {
		for _, term := range terms {
			all = append(all, term.ID)
		}
	}
	if len(all) == 0 {
		return content{}, nil
	}
	if err := interruptible.Sort(ctx, all, cmp.Compare[uint64]); err != nil {
		return content{}, err
	}

	var c content
	for rest := all; len(rest) > 0; {
		having := 1
		for having < len(rest) && rest[having] == rest[0] {
			having++
		}

		// The distinct IDs are gathered at the front of all, which has been read up to there.
		all[len(c.rarities)] = rest[0]
		c.rarities = append(c.rarities, rarity(log.Items, having))
		rest = rest[having:]
	}
	c.ids, c.rarities = exact(all[:len(c.rarities)]), exact(c.rarities)

	vectors, err := newVectors(ctx, log.Content, func(id uint64) (int32, float32) {
		number, _ := slices.BinarySearch(c.ids, id)
		return int32(number), c.rarities[number]
	})
	c.vectors = vectors

	return c, err
}

// exact returns a copy with no spare capacity.
func exact[T any](values []T) []T { return append(make([]T, 0, len(values)), values...) }

// newVectors returns the items' TF-IDF vectors. The function find gives a term's number and its rarity.
func newVectors(ctx context.Context, items [][]Term, find func(id uint64) (int32, float32)) (table, error) {
	most := 0
	for _, terms := range items {
		most += min(len(terms), maxTerms)
	}
	t := table{starts: make([]int32, 1, len(items)+1), entries: make([]entry, 0, most)}

	var keys []key
	for item, terms := range items {
		if item%1024 == 0 && ctx.Err() != nil {
			return table{}, ctx.Err()
		}

		keys = keys[:0]
		for _, term := range terms {
			if term.Weight > 1e-6 {
				number, rarity := find(term.ID)
				keys = append(keys, newKey(min(term.Weight, 1e6)*rarity, number))
			}
		}

		t.entries = appendVector(t.entries, largest(keys, len(keys)))
		t.starts = append(t.starts, int32(len(t.entries)))
	}

	if len(t.entries) < most {
		t.entries = exact(t.entries)
	}

	return t, nil
}

// appendVector appends the first distinct terms, scaled to a length of 1.
func appendVector(entries []entry, terms []key) []entry {
	start := len(entries)

	var squares float32
	for _, term := range terms {
		if len(entries)-start == maxTerms {
			break
		}
		if !slices.ContainsFunc(entries[start:], func(e entry) bool { return e.Number == term.item() }) {
			entries = append(entries, entry{Number: term.item(), Weight: term.score()})
			squares += term.score() * term.score()
		}
	}

	for i := start; i < len(entries); i++ {
		entries[i].Weight = min(entries[i].Weight/sqrt(squares), 1)
	}

	return entries
}

// newPostings returns, for each term, up to most of its items: those for which its weight times the item's priority is
// largest. An item with a priority of 0 is left out.
func newPostings(ctx context.Context, vectors *table, terms, most int, priority func(item int32) float32) (table, error) {
	if terms == 0 {
		return table{}, nil
	}

	itemsOf := newIndex(terms, func(add func(term, item int32)) {
		for item := int32(0); int(item) < len(vectors.starts)-1 && (item%1024 != 0 || ctx.Err() == nil); item++ {
			if priority(item) > 0 {
				for _, e := range vectors.row(item) {
					add(e.Number, item)
				}
			}
		}
	})

	total := 0
	for term := range int32(terms) {
		if term%1024 == 0 && ctx.Err() != nil {
			return table{}, ctx.Err()
		}
		total += min(len(itemsOf.of(term)), most)
	}
	t := table{starts: make([]int32, 1, terms+1), entries: make([]entry, 0, total)}

	var keys []key
	for term := range int32(terms) {
		if term%64 == 0 && ctx.Err() != nil {
			return table{}, ctx.Err()
		}

		keys = keys[:0]
		for _, item := range itemsOf.of(term) {
			keys = append(keys, newKey(weightOf(vectors.row(item), term)*priority(item), item))
		}
		for _, k := range largest(keys, most) {
			t.entries = append(t.entries, entry{Number: k.item(), Weight: weightOf(vectors.row(k.item()), term)})
		}
		t.starts = append(t.starts, int32(len(t.entries)))
	}

	return t, nil
}

func weightOf(row []entry, number int32) float32 {
	for _, e := range row {
		if e.Number == number {
			return e.Weight
		}
	}

	return 0
}
