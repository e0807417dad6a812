package wordindex

import (
	"context"
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"

	"github.com/covisit/covisit/internal/usage"
)

// postings has the positions of each word in ascending order. Each is kept as its distance from the one before, in a
// uvarint, which takes under 2 bytes on average in prose.
type postings struct {
	distances []byte
	// starts has the offset of each word's first distance, and then the length of all.
	starts []int
}

func (p postings) bytes() int64 { return int64(cap(p.distances) + 8*cap(p.starts)) }

// makePostings measures each word's distances in one pass, and writes them in another.
func (x *Index) makePostings(ctx context.Context, reserve usage.Reserve) error {
	const startBytes, scratchBytes = 8, 8 + 4

	words := len(x.lexicon.Words)

	memory := reserve.NewMeter()
	if err := memory.Set((startBytes + scratchBytes) * int64(words+1)); err != nil {
		return err
	}

	starts := make([]int, words+1)
	previous := make([]int32, words)
	for position := range x.length() {
		word := x.wordAt(position)
		starts[word+1] += uvarintBytes(position - previous[word])
		previous[word] = position
	}
	for word := range words {
		starts[word+1] += starts[word]
	}

	if err := memory.Add(int64(starts[words])); err != nil {
		return err
	}

	distances := make([]byte, starts[words])
	next := slices.Clone(starts)
	clear(previous)
	for position := range x.length() {
		word := x.wordAt(position)
		next[word] += binary.PutUvarint(distances[next[word]:], uint64(position-previous[word]))
		previous[word] = position
	}

	x.postings = postings{distances: distances, starts: starts}
	memory.Lower(x.postings.bytes())

	return ctx.Err()
}

func uvarintBytes(n int32) int { return (bits.Len32(uint32(n)|1) + 6) / 7 }

// positionsOf yields a word's positions in ascending order.
func (x *Index) positionsOf(word int32) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		rest := x.postings.distances[x.postings.starts[word]:x.postings.starts[word+1]]

		var position int32
		for len(rest) > 0 {
			distance, size := binary.Uvarint(rest)
			rest = rest[size:]

			position += int32(distance)
			if !yield(position) {
				return
			}
		}
	}
}
