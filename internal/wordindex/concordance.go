package wordindex

import (
	"cmp"
	"context"
	"errors"

	"github.com/covisit/covisit/internal/interruptible"
	"github.com/covisit/covisit/internal/usage"
)

// Order is how the lines of a concordance are sorted.
type Order int

// The orders. Those by context compare its words bytewise, from the nearest outwards, and break ties by position.
const (
	ByPosition Order = iota
	ByLeft
	ByRight
)

// ConcordanceQuery asks for the first occurrences of a phrase.
type ConcordanceQuery struct {
	// Phrase has at least one word.
	Phrase Phrase
	In     *Subset
	// Near, unless nil, keeps only the occurrences that have one of its words within Window.
	Near   *WordSet
	Window Window
	Order  Order
	// Width is how many tokens of context a line has on each side.
	Width int
	Limit int
}

const positionBytes = 4

var errPageIsFull = errors.New("the page is full")

// Concordance returns the positions at which the first occurrences start, and how many there are in all.
func (x *Index) Concordance(
	ctx context.Context, q ConcordanceQuery, reserve usage.Reserve,
) (starts []int32, total int64, err error) {
	first := firstMatches{limit: q.Limit, memory: reserve.NewMeter()}
	if q.Order != ByPosition {
		first.compare = x.contextOrder(q)
	}

	// How often a single word occurs in all texts is known, so the search can end with the page.
	endsWithPage := len(q.Phrase) == 1 && q.In == nil && q.Near == nil && q.Order == ByPosition

	err = x.eachMatch(ctx, q.Phrase, q.In, reserve, func(start int32) error {
		if endsWithPage && len(first.starts) == q.Limit {
			return errPageIsFull
		}
		if q.Near != nil && !x.hasNeighbor(start, start+int32(len(q.Phrase)), q.Window, *q.Near) {
			return nil
		}

		total++

		return first.offer(ctx, start)
	})
	if errors.Is(err, errPageIsFull) {
		return first.starts, q.Phrase[0].occurrences, nil
	}
	if err != nil {
		return nil, 0, err
	}

	err = first.trim(ctx)

	return first.starts, total, err
}

// firstMatches keeps the first of the matches that it is offered, which come in order of position.
type firstMatches struct {
	limit int
	// compare is nil for the order of position.
	compare func(a, b int32) int

	starts []int32
	// isTrimmed says that the first limit starts are sorted, so that a match after the last of them is not needed.
	isTrimmed bool
	memory    usage.Meter
}

func (f *firstMatches) offer(ctx context.Context, start int32) (err error) {
	switch {
	case f.compare == nil && len(f.starts) == f.limit:
		return nil
	case f.isTrimmed && f.compare(start, f.starts[f.limit-1]) > 0:
		return nil
	}

	f.starts, err = push(f.starts, start, positionBytes, &f.memory)
	if err != nil || len(f.starts)/2 < f.limit {
		return err
	}

	f.isTrimmed = true

	return f.trim(ctx)
}

func (f *firstMatches) trim(ctx context.Context) error {
	if f.compare == nil {
		return nil
	}

	err := interruptible.Sort(ctx, f.starts, f.compare)
	f.starts = f.starts[:min(len(f.starts), f.limit)]

	return err
}

// contextOrder returns the comparison of two matches by the words to one side of them.
func (x *Index) contextOrder(q ConcordanceQuery) func(a, b int32) int {
	// A word of context is at start + first + step × i.
	first, step := len(q.Phrase), 1
	if q.Order == ByLeft {
		first, step = -1, -1
	}

	return func(a, b int32) int {
		for i := range q.Width {
			distance := first + step*i

			wordA, wordB := x.wordInText(a, distance), x.wordInText(b, distance)
			if wordA != wordB {
				return cmp.Compare(wordA, wordB)
			}
			if wordA == noWord {
				break
			}
		}

		return cmp.Compare(a, b)
	}
}

// noWord sorts before every word.
const noWord = -1

// wordInText returns the word at a distance from a match, or noWord if that is outside its text. The positions in between
// must be inside it.
func (x *Index) wordInText(start int32, distance int) int32 {
	position := int(start) + distance
	if position < 0 || position >= len(x.stream.Tokens) {
		return noWord
	}

	// Texts part only where scopes do, which spares most words the search for their text.
	later := int32(position)
	if distance < 0 {
		later++
	}
	if !x.continuesScope(later) && x.stream.Texts[x.textAt(later)].Start == later {
		return noWord
	}

	return x.wordAt(int32(position))
}
