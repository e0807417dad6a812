package wordindex

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"

	"github.com/covisit/covisit/internal/tokenize"
	"github.com/covisit/covisit/internal/usage"
)

// A Phrase is consecutive tokens of one text, each of which must be one of some words.
type Phrase []WordSet

// A WordSet is the words that fit one word of a query.
type WordSet struct {
	words *bitset.BitSet
	// occurrences is how many tokens are one of them.
	occurrences int64
}

// IsEmpty reports whether no text has any such word.
func (s WordSet) IsEmpty() bool { return s.occurrences == 0 }

func (s WordSet) has(word int32) bool { return s.words.Test(uint(word)) }

// WordsLike returns the words that fit a normalized word of a query, in which tokenize.Wildcard is any characters.
func (x *Index) WordsLike(pattern string) WordSet {
	words := x.lexicon.Words
	set := WordSet{words: bitset.New(uint(len(words)))}
	parts := strings.Split(pattern, tokenize.Wildcard)

	// The words that start with the first part stand together, and that part itself comes first among them.
	first, _ := slices.BinarySearch(words, parts[0])
	for word := first; word < len(words) && strings.HasPrefix(words[word], parts[0]); word++ {
		if fitsAfterStart(words[word][len(parts[0]):], parts[1:]) {
			set.words.Set(uint(word))
			set.occurrences += int64(x.lexicon.Occurrences[word])
		}
		if len(parts) == 1 {
			break
		}
	}

	return set
}

// fitsAfterStart reports whether the rest of a word is some parts in turn, with any characters before each.
func fitsAfterStart(rest string, parts []string) bool {
	if len(parts) == 0 {
		return rest == ""
	}

	last := len(parts) - 1
	for _, part := range parts[:last] {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			return false
		}
	}

	return strings.HasSuffix(rest, parts[last])
}

// eachMatch calls visit with the first position of each occurrence of a phrase, in ascending order. Occurrences may overlap.
//
// It goes through the positions of the phrase's rarest word, and looks the others up in the stream.
func (x *Index) eachMatch(
	ctx context.Context, phrase Phrase, in *Subset, reserve usage.Reserve, visit func(start int32) error,
) error {
	rarest := 0
	for i, set := range phrase {
		if set.occurrences < phrase[rarest].occurrences {
			rarest = i
		}
	}

	positions, err := x.positionsOfAny(phrase[rarest], reserve)
	if err != nil {
		return err
	}

	var (
		text  tokenize.Text
		steps int
	)
	for position := range positions {
		steps++
		if steps%positionsPerCheck == 0 && ctx.Err() != nil {
			return ctx.Err()
		}

		start := position - int32(rarest)
		if !in.has(position) || !x.hasPhraseAt(phrase, start, rarest) {
			continue
		}

		if len(phrase) > 1 {
			if position >= text.End {
				text = x.stream.Texts[x.textAt(position)]
			}
			if start < text.Start || int(text.End-start) < len(phrase) {
				continue
			}
		}

		if err := visit(start); err != nil {
			return err
		}
	}

	return nil
}

// hasPhraseAt reports whether a phrase's words stand from a position on, but for one that is known to.
func (x *Index) hasPhraseAt(phrase Phrase, start int32, known int) bool {
	if start < 0 || int(x.length()-start) < len(phrase) {
		return false
	}

	for i, set := range phrase {
		if i != known && !set.has(x.wordAt(start+int32(i))) {
			return false
		}
	}

	return true
}

// positionsOfAny yields the positions of a set's words in ascending order.
func (x *Index) positionsOfAny(set WordSet, reserve usage.Reserve) (iter.Seq[int32], error) {
	if set.words.Count() == 1 {
		word, _ := set.words.NextSet(0)
		return x.positionsOf(int32(word)), nil
	}

	positions, err := x.newPositionSet(reserve)
	if err != nil {
		return nil, err
	}

	for word := range set.words.EachSet() {
		for position := range x.positionsOf(int32(word)) {
			positions.Set(uint(position))
		}
	}

	return ascending(positions), nil
}

func ascending(positions *bitset.BitSet) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for position := range positions.EachSet() {
			if !yield(int32(position)) {
				return
			}
		}
	}
}
