// Package wordindex is the positional index of some texts, and the queries that it answers. It does no I/O.
//
// The index is a tokenize.Stream, which has the word at each position and can spell any stretch as it was written,
// together with each word's positions.
//
//	index.go        the index, and subsets of its texts
//	postings.go     each word's positions
//	phrase.go       finding a phrase, whose words may have wildcards
//	concordance.go  a phrase's occurrences, in order
//	lines.go        an occurrence with its context, as it was written
//	ngrams.go       the commonest sequences of words
//	neighbors.go    the words near a word, under any window
//	keywords.go     the words that set one corpus apart from another
package wordindex

import (
	"context"
	"sort"

	"github.com/bits-and-blooms/bitset"

	"github.com/covisit/covisit/internal/tokenize"
	"github.com/covisit/covisit/internal/usage"
)

// positionsPerCheck is how many positions a loop takes between two looks at its context.
const positionsPerCheck = 1 << 14

// Index is immutable, and safe for concurrent use. Words go by their numbers in its lexicon.
type Index struct {
	stream   *tokenize.Stream
	lexicon  *tokenize.Lexicon
	postings postings
	// checkpoints has the cursor of one position in every checkpointStep.
	checkpoints []checkpoint
}

// New indexes a stream. The memory that it adds to the stream's and the lexicon's is reserved, and not given back.
func New(ctx context.Context, stream *tokenize.Stream, lexicon *tokenize.Lexicon, reserve usage.Reserve) (*Index, error) {
	x := &Index{stream: stream, lexicon: lexicon}

	if err := x.makePostings(ctx, reserve); err != nil {
		return nil, err
	}
	if err := x.makeCheckpoints(ctx, reserve); err != nil {
		return nil, err
	}

	return x, nil
}

// Bytes returns about how much memory x occupies, with its stream and its lexicon.
func (x *Index) Bytes() int64 {
	return x.stream.Bytes() + x.lexicon.Bytes() + x.postings.bytes() + checkpointBytes*int64(cap(x.checkpoints))
}

// Lexicon returns the words, which the caller must not change.
func (x *Index) Lexicon() *tokenize.Lexicon { return x.lexicon }

func (x *Index) length() int32 { return int32(len(x.stream.Tokens)) }

func (x *Index) wordAt(position int32) int32 {
	return x.lexicon.WordOf[x.stream.Tokens[position].Spelling()]
}

// isCounted is false for a stop word, and for any other that is in no list.
func (x *Index) isCounted(word int32) bool { return x.lexicon.Counted[word] >= 0 }

// continuesScope reports whether there is a token at a position, and in the scope of the one before it.
func (x *Index) continuesScope(position int32) bool {
	return position < x.length() && !x.stream.Tokens[position].StartsScope()
}

// textAt returns the number of the text that has a position.
func (x *Index) textAt(position int32) int {
	texts := x.stream.Texts

	return sort.Search(len(texts), func(i int) bool { return texts[i].End > position })
}

// A Subset is some of an index's texts. Nil is all of them.
type Subset struct {
	positions *bitset.BitSet
}

// Select returns the texts, by their numbers in the stream, that pass a test.
func (x *Index) Select(passes func(text int) bool, reserve usage.Reserve) (*Subset, error) {
	positions, err := x.newPositionSet(reserve)
	if err != nil {
		return nil, err
	}

	for i, text := range x.stream.Texts {
		if passes(i) {
			positions.FlipRange(uint(text.Start), uint(text.End))
		}
	}

	return &Subset{positions: positions}, nil
}

func (s *Subset) has(position int32) bool { return s == nil || s.positions.Test(uint(position)) }

// newPositionSet returns an empty set, whose memory stays reserved.
func (x *Index) newPositionSet(reserve usage.Reserve) (*bitset.BitSet, error) {
	memory := reserve.NewMeter()
	if err := memory.Set(int64(x.length()) / 8); err != nil {
		return nil, err
	}

	return bitset.New(uint(x.length())), nil
}

// eachScope calls visit with the first position of each scope of a subset, and the one after its last.
func (x *Index) eachScope(ctx context.Context, in *Subset, visit func(start, end int32)) error {
	var checked int32

	for _, text := range x.stream.Texts {
		if !in.has(text.Start) {
			continue
		}

		for start := text.Start; start < text.End; {
			end := start + 1
			for x.continuesScope(end) {
				end++
			}

			visit(start, end)
			start = end

			if end-checked >= positionsPerCheck {
				checked = end
				if err := ctx.Err(); err != nil {
					return err
				}
			}
		}
	}

	return nil
}

// push appends to a slice, and first reserves the memory if that has to grow.
func push[T any](values []T, value T, valueBytes int, memory *usage.Meter) ([]T, error) {
	const minRoom = 64

	if len(values) == cap(values) {
		room := max(2*len(values), minRoom)
		if err := memory.Set(int64(valueBytes) * int64(len(values)+room)); err != nil {
			return nil, err
		}

		values = append(make([]T, 0, room), values...)
		memory.Lower(int64(valueBytes) * int64(room))
	}

	return append(values, value), nil
}
