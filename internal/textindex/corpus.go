package textindex

import (
	"context"
	"math/bits"
	"slices"

	"github.com/covisit/covisit/internal/usage"
)

// Corpus has the TF-IDF vectors of all items of one version of a catalog. It never changes, and holds none of the
// catalog's memory. The zero value is that of an empty catalog.
//
// An item has a term or lacks it, so the term frequency is 1 or 0. A term's weight is that of its kind times its inverse
// document frequency, which is rounded to steps. So most changes to the catalog change no weight, and one that does is
// applied to the norms of just that term's items. Weights and squared norms are whole numbers. They are therefore the
// same to the last digit, whichever segments the items are in and whichever changes came before.
type Corpus struct {
	parts []corpusPart
	items int
}

// A corpusPart is what a Corpus knows of one segment.
type corpusPart struct {
	index   *termIndex
	deleted []uint64
	// counts has for each term the number of rows with it that are not deleted.
	counts pagedArray
	// squaredNorms has for each row the sum of its terms' squared weights.
	squaredNorms pagedArray
}

// Bytes returns the memory that the corpus takes.
func (c *Corpus) Bytes() int {
	bytes := 0
	for i := range c.parts {
		p := &c.parts[i]
		bytes += p.index.bytes() + p.counts.bytes() + p.squaredNorms.bytes()
	}

	return bytes
}

// A term's rarity is its inverse document frequency: 1 + 4·log₂(items / items with the term).
const (
	// titleRarity is added for a title's word, so that sharing two common words can outweigh sharing one rare word.
	titleRarity = 8
	// maxRarity keeps the squared norm of an item with the most terms within 32 bits.
	maxRarity = 88
)

// quarterOctaves returns 4·log₂(n), rounded down, for n above 0. It uses no logarithm, which processors round differently.
func quarterOctaves(n int) int {
	// These are 2^¼, 2^½ and 2^¾ in units of 2⁻³¹, rounded up.
	steps := [...]uint64{2553802834, 3037000500, 3611622603}

	octaves := bits.Len64(uint64(n)) - 1
	fraction := uint64(n) << (63 - octaves) >> 32

	quarters := 4 * octaves
	for _, step := range steps {
		if fraction >= step {
			quarters++
		}
	}

	return quarters
}

// squaredWeight returns the square of a term's weight in each item that has it.
func (c *Corpus) squaredWeight(t term) uint32 {
	count := 0
	for i := range c.parts {
		p := &c.parts[i]
		if number, found := p.index.number(t); found {
			count += int(p.counts.at(number))
		}
	}

	// A value that no other item has, such as a serial number, would only make the item less like all others.
	if count == 0 || (count == 1 && !t.kind().isOfTitle()) {
		return 0
	}

	rarity := 1 + quarterOctaves(c.items) - quarterOctaves(count)
	if t.kind().isOfTitle() {
		rarity += titleRarity
	}

	weight := kindWeights[t.kind()] * uint32(min(rarity, maxRarity))

	return weight * weight
}

// Update returns the corpus of a later version of the catalog. It indexes only the segments that are new, and what it
// keeps reserved is the memory that the two do not share.
func (c *Corpus) Update(ctx context.Context, segments []Segment, reserve usage.Reserve) (*Corpus, error) {
	u := &update{earlier: c, next: &Corpus{}, reserve: reserve, meter: reserve.NewMeter(), reweighed: map[term]bool{}}

	for _, segment := range segments {
		if err := u.addPart(ctx, segment); err != nil {
			return nil, err
		}
	}

	// The number of items is in every weight. After many changes, too, it is quicker to start afresh.
	sameScale := c.items > 0 && u.next.items > 0 && quarterOctaves(c.items) == quarterOctaves(u.next.items)
	keepNorms := sameScale && !u.recounted && 2*u.keptRows >= max(c.items, u.next.items)

	if keepNorms {
		u.reweighChangedTerms()
	}

	for i := range u.next.parts {
		p := &u.next.parts[i]
		if !keepNorms || c.partOf(p.index.serial) == nil {
			u.next.sumNorms(p)
		}
	}

	return u.next, nil
}

func (c *Corpus) partOf(serial uint64) *corpusPart {
	i := slices.IndexFunc(c.parts, func(p corpusPart) bool { return p.index.serial == serial })
	if i < 0 {
		return nil
	}

	return &c.parts[i]
}

// sumNorms works out all of a part's norms.
func (c *Corpus) sumNorms(p *corpusPart) {
	p.squaredNorms = newPagedArray(int(p.index.postings.rows))

	for number, t := range p.index.terms {
		p.addToNorms(int32(number), c.squaredWeight(t))
	}
}

func (p *corpusPart) addToNorms(number int32, change uint32) {
	if change != 0 {
		p.index.postings.list(number).each(func(row int32) { p.squaredNorms.add(row, change) })
	}
}

// countTerms works out all of a part's counts.
func (p *corpusPart) countTerms() {
	p.counts = newPagedArray(len(p.index.terms))

	for number := range int32(len(p.index.terms)) {
		count := uint32(0)
		p.index.postings.list(number).each(func(row int32) {
			if !isSet(p.deleted, row) {
				count++
			}
		})

		p.counts.add(number, count)
	}
}

// An update makes a corpus from an earlier one.
type update struct {
	earlier, next *Corpus
	reserve       usage.Reserve
	meter         usage.Meter

	// kept has the positions in next of the parts that earlier has too, and keptRows counts their rows.
	kept     []int
	keptRows int
	// deletedTerms has the terms of the rows that have been deleted from those parts.
	deletedTerms termTable
	// recounted says that some of those rows were too many to go through.
	recounted bool
	// reweighed has the terms whose new weights are in the kept parts' norms.
	reweighed map[term]bool
}

func (u *update) addPart(ctx context.Context, segment Segment) error {
	p := corpusPart{deleted: segment.Deleted()}

	earlier := u.earlier.partOf(segment.Serial())
	if earlier != nil {
		p.index = earlier.index
	} else {
		index, err := newTermIndex(ctx, segment, u.reserve)
		if err != nil {
			return err
		}

		p.index = index
	}

	if err := u.meter.Add(4 * int64(len(p.index.terms)+int(segment.Len()))); err != nil {
		return err
	}

	if earlier != nil {
		u.kept = append(u.kept, len(u.next.parts))
		u.keptRows += int(segment.Len())
		p.squaredNorms = earlier.squaredNorms.copy()
		u.uncountDeleted(&p, earlier, segment)
	} else {
		p.countTerms()
	}

	u.next.parts = append(u.next.parts, p)
	u.next.items += int(segment.Len()) - countBits(p.deleted)

	return nil
}

func countBits(bitmap []uint64) int {
	count := 0
	for _, word := range bitmap {
		count += bits.OnesCount64(word)
	}

	return count
}

// uncountDeleted gives a part the counts that it had earlier, less the rows that have been deleted since.
func (u *update) uncountDeleted(p, earlier *corpusPart, segment Segment) {
	// Analyzing a row takes about as long as counting this many from their postings.
	const rowsPerAnalysis = 32
	const minusOne = ^uint32(0)

	deletedSince := countBits(p.deleted) - countBits(earlier.deleted)
	if deletedSince > max(int(segment.Len()), pageLen/4)/rowsPerAnalysis {
		u.recounted = true
		p.countTerms()

		return
	}

	p.counts = earlier.counts.copy()

	var analyzer Analyzer
	for i, word := range p.deleted {
		if earlier.deleted != nil {
			word &^= earlier.deleted[i]
		}

		for ; word != 0; word &= word - 1 {
			for _, t := range analyzer.analyze(segment, int32(64*i+bits.TrailingZeros64(word))) {
				if number, found := p.index.number(t); found {
					p.counts.add(number, minusOne)
					u.deletedTerms.add(t)
				}
			}
		}
	}
}

// reweighChangedTerms brings the kept parts' norms up to date. Only a term of a row that has come or gone can have a
// new weight.
func (u *update) reweighChangedTerms() {
	u.reweigh(u.deletedTerms.terms)

	for _, p := range u.next.parts {
		if u.earlier.partOf(p.index.serial) == nil {
			u.reweigh(p.index.terms)
		}
	}

	for _, p := range u.earlier.parts {
		if u.next.partOf(p.index.serial) == nil {
			u.reweigh(p.index.terms)
		}
	}
}

func (u *update) reweigh(terms []term) {
	for _, t := range terms {
		change := u.next.squaredWeight(t) - u.earlier.squaredWeight(t)
		if change == 0 || u.reweighed[t] {
			continue
		}

		for _, i := range u.kept {
			p := &u.next.parts[i]
			if number, found := p.index.number(t); found {
				p.addToNorms(number, change)
				u.reweighed[t] = true
			}
		}
	}
}
