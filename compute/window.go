package compute

import (
	"context"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"sync/atomic"
)

// The markers that stand among word numbers in a stream of tokens.
const (
	// TokenBreak ends a scope, such as a line: no pair reaches across it.
	TokenBreak int32 = -1 - iota
	// TokenGap keeps its position and is in no pair, like a stop word.
	TokenGap
	// TokenBlank keeps its position and counts in the totals of the words around it, but has no neighbors
	// and is listed as nobody's.
	TokenBlank
)

// WindowOptions are the options of [CountWordPairs].
type WindowOptions struct {
	// Left and Right are how many positions a word's neighbors reach on each side. Either may be 0.
	Left, Right int
	// Workers is the number of goroutines that count. The default is GOMAXPROCS.
	Workers int
	// Progress, unless nil, is told the fraction done: up to 100 times, rising to 1, one call at a time.
	Progress func(done float64)
	// Reserve is as in [NeighborOptions].
	Reserve func(bytes int64) error
}

// CountWordPairs counts the neighbors of every word. Each token is a marker or a word's number, from 0 and
// below words. If ctx ends first, it returns the context's error.
func CountWordPairs(ctx context.Context, words int, tokens []int32, o WindowOptions) (*WordPairs, error) {
	return countWordPairs(ctx, words, tokens, o, math.MaxInt32)
}

// countWordPairs refuses a count, or a number of pairs, above limit.
//
// It indexes where each word stands, and then counts one word's whole row at a time. So it needs no hash table, and
// the workers share nothing that they write.
func countWordPairs(ctx context.Context, words int, tokens []int32, o WindowOptions, limit int64) (*WordPairs, error) {
	if o.Left < 0 || o.Right < 0 {
		return nil, fmt.Errorf("the window reaches %d left and %d right: neither may be negative", o.Left, o.Right)
	}
	if words < 0 || words > math.MaxInt32 || len(tokens) > math.MaxInt32 {
		return nil, fmt.Errorf("there are %d words and %d tokens: each must be from 0 to %d",
			words, len(tokens), math.MaxInt32)
	}

	memory := soleAccount(o.Reserve)
	job := rowJob{rows: words, workers: o.Workers, progress: o.Progress}
	if err := memory.grow(countingBytes(words, len(tokens), job.goroutines())); err != nil {
		return nil, err
	}

	positions, err := wordPositions(ctx, words, tokens)
	if err != nil {
		return nil, err
	}

	// A worker that runs into a limit stops the others, with the error as the cause.
	counting, abort := context.WithCancelCause(ctx)
	defer abort(nil)

	rows := make([]wordRow, words)
	totals := make([]int64, words)
	var pairs atomic.Int64
	job.cost = func(word int32) int { return positions.size(word) + 1 }
	err = job.run(counting, func() func(int32) {
		counter := newWindowCounter(words, tokens, o)

		return func(word int32) {
			totals[word] = counter.count(counting, positions.row(word))
			if err := counter.makeRoom(memory); err != nil {
				abort(err)
				return
			}

			row, largest := counter.drain()
			rows[word] = row

			if largest > limit {
				abort(fmt.Errorf("a pair of words occurs over %d times: use a narrower window or less text", limit))
			}
			if pairs.Add(int64(len(row.neighbors()))) > limit {
				abort(fmt.Errorf("there are over %d different pairs of words: use a narrower window or less text", limit))
			}
		}
	})

	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, context.Cause(counting)
	}

	if err := memory.grow(pairs.Load() * bytesPerPair); err != nil {
		return nil, err
	}

	return joinRows(rows, totals, int(pairs.Load())), nil
}

// bytesPerPair is the size of a neighbor and its count.
const bytesPerPair = 4 + 4

// countingBytes returns what a count allocates apart from its pairs.
func countingBytes(words, tokens, workers int) int64 {
	const (
		perToken = 4 // its position
		// A word has a start and a cursor in the index of positions, a row, and a start and two totals in the result.
		perWord          = 8 + 8 + 24 + 8 + 8 + 8
		perWordAndWorker = 8 + 4 // in a windowCounter's counts and touched
	)

	return perToken*int64(tokens) + (perWord+perWordAndWorker*int64(workers))*int64(words)
}

// wordPositions returns the inverted index of tokens: for each word, the positions at which it stands.
func wordPositions(ctx context.Context, words int, tokens []int32) (matrix, error) {
	const tokensPerCheck = 1 << 16

	starts := make([]int, words+1)
	for position, token := range tokens {
		if position%tokensPerCheck == 0 && ctx.Err() != nil {
			return matrix{}, ctx.Err()
		}
		if token < TokenBlank || int(token) >= words {
			return matrix{}, fmt.Errorf("token %d is %d, which is neither a marker nor one of the %d words",
				position, token, words)
		}
		if token >= 0 {
			starts[token+1]++
		}
	}
	prefixSums(starts)

	positions := make([]int32, starts[words])
	next := slices.Clone(starts)
	for position, token := range tokens {
		if position%tokensPerCheck == 0 && ctx.Err() != nil {
			return matrix{}, ctx.Err()
		}
		if token >= 0 {
			positions[next[token]] = int32(position)
			next[token]++
		}
	}

	return matrix{starts: starts, columns: positions}, nil
}

// wordRow holds a word's neighbors, ascending, followed by as many counts.
type wordRow []int32

func (r wordRow) neighbors() []int32 { return r[:len(r)/2] }
func (r wordRow) counts() []int32    { return r[len(r)/2:] }

// joinRows lays the rows end to end. They have the given number of pairs in all.
func joinRows(rows []wordRow, totals []int64, pairs int) *WordPairs {
	p := &WordPairs{cells: emptyMatrix(len(rows), pairs), counts: make([]int32, 0, pairs), totals: totals}
	for _, row := range rows {
		p.cells.appendRow(row.neighbors())
		p.counts = append(p.counts, row.counts()...)
	}
	p.sumTotals()

	return p
}

// windowCounter is one worker's scratch space for counting the neighbors of one word at a time, in a dense row.
// Draining leaves the row zero, and takes time in proportion to what was counted.
type windowCounter struct {
	tokens      []int32
	left, right int
	counts      []int64 // by neighbor
	touched     []int32 // the neighbors counted; it has room for one more than all words
	slab        []int32 // unused room for rows

	// This bitset of two levels sorts the neighbors. It is empty between rows.
	present bitset // by neighbor
	summary bitset // by word of present: whether that word has any bit set

	prefetched int32 // never read: it keeps loads from being optimized away
}

func newWindowCounter(words int, tokens []int32, o WindowOptions) *windowCounter {
	return &windowCounter{
		tokens:  tokens,
		left:    min(o.Left, len(tokens)),
		right:   min(o.Right, len(tokens)),
		counts:  make([]int64, words),
		touched: make([]int32, 0, words+1),
		present: newBitset(words, nil),
		summary: newBitset(bitsetWords(words), nil),
	}
}

// count counts the tokens in the window around each of the positions. It returns their total, blanks included.
// If ctx ends, it leaves the row incomplete, since one very common word can take seconds.
func (c *windowCounter) count(ctx context.Context, positions []int32) int64 {
	const prefetchAhead = 64

	tokens, counts := c.tokens, c.counts
	touched := c.touched[:cap(c.touched)]
	distinct := 0
	var total int64

	for i, position := range positions {
		if i%prefetchAhead == 0 {
			if ctx.Err() != nil {
				break
			}
			c.prefetch(positions[i:min(i+prefetchAhead, len(positions))])
		}

		at := int(position)
		from, to := window(tokens, at, c.left, c.right)
		for _, side := range [2][]int32{tokens[from:at], tokens[at+1 : to]} {
			for _, token := range side {
				if token >= 0 {
					count := counts[token]
					counts[token] = count + 1
					touched[distinct] = token
					distinct += int(uint64(count-1) >> 63) // 1 if the count was 0, without a branch
				}
				if token != TokenGap {
					total++
				}
			}
		}
	}
	c.touched = touched[:distinct]

	return total
}

// window returns the bounds of the tokens that reach so far to the left and right of a position, or up to a break.
func window(tokens []int32, at, left, right int) (from, to int) {
	from = at
	for from > max(at-left, 0) && tokens[from-1] != TokenBreak {
		from--
	}

	to = at + 1
	for to < min(at+1+right, len(tokens)) && tokens[to] != TokenBreak {
		to++
	}

	return from, to
}

// prefetch loads the tokens at some positions into the cache. Nothing here branches on them, so the cache misses
// overlap, as they cannot in the loop that counts.
func (c *windowCounter) prefetch(positions []int32) {
	var loaded int32
	for _, position := range positions {
		loaded += c.tokens[position]
	}
	c.prefetched = loaded
}

// makeRoom sees to it that the slab can take the row that was counted.
func (c *windowCounter) makeRoom(memory *account) error {
	const slabSize = 1 << 16

	needed := 2 * len(c.touched)
	if needed <= len(c.slab) {
		return nil
	}

	size := max(needed, slabSize)
	if err := memory.grow(4 * int64(size)); err != nil {
		return err
	}
	c.slab = make([]int32, size)

	return nil
}

// drain returns the row that was counted, and its largest count. If that is too large for an int32, the row is wrong.
func (c *windowCounter) drain() (row wordRow, largest int64) {
	c.sortTouched()

	n := len(c.touched)
	row = c.slab[:2*n]
	c.slab = c.slab[2*n:]

	for i, neighbor := range c.touched {
		count := c.counts[neighbor]
		c.counts[neighbor] = 0
		row[i] = neighbor
		row[n+i] = int32(count)
		largest = max(largest, count)
	}

	return row, largest
}

// sortTouched sorts the neighbors by putting them in a bitset and reading them back, unless they are very few for its
// size. The summary lets it skip 64 empty words of the bitset at a time.
func (c *windowCounter) sortTouched() {
	const wordsPerSorted = 24 // So many words are scanned in the time that a comparison sort spends on one element.

	if len(c.touched)*wordsPerSorted < len(c.summary) {
		slices.Sort(c.touched)
		return
	}

	present, summary := c.present, c.summary
	for _, neighbor := range c.touched {
		present.add(neighbor)
		summary.add(neighbor >> 6)
	}

	// Each of the inner loops visits the set bits of a word from the lowest: x &= x-1 clears that bit.
	sorted := c.touched[:0]
	for i, occupied := range summary {
		for ; occupied != 0; occupied &= occupied - 1 {
			j := i<<6 + bits.TrailingZeros64(occupied)
			for word := present[j]; word != 0; word &= word - 1 {
				sorted = append(sorted, int32(j<<6+bits.TrailingZeros64(word)))
			}
			present[j] = 0
		}
	}
	clear(summary)
}
