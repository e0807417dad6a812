package tokenize

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"strings"
	"sync"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/interruptible"
)

// merge numbers the words of all scanners, and joins their batches in those numbers.
func merge(ctx context.Context, o Options, scanners []*scanner, batches []*batch) (*Corpus, error) {
	words, finalNumbers, err := numberWords(ctx, o, scanners)
	if err != nil {
		return nil, err
	}

	dropRedundantBreaks(batches)
	starts := make([]int, len(batches)+1)
	for i, b := range batches {
		starts[i+1] = starts[i] + len(b.tokens)
	}

	tokensMemory := o.Reserve.NewMeter()
	if err := tokensMemory.Set(tokenBytes * int64(starts[len(batches)])); err != nil {
		return nil, err
	}
	corpus := &Corpus{Words: words.words, Counts: words.counts, Tokens: make([]int32, starts[len(batches)])}

	var group sync.WaitGroup
	for worker, s := range scanners {
		group.Go(func() {
			for i, b := range batches {
				if b.scanner == s {
					renumber(corpus.Tokens[starts[i]:], b.tokens, finalNumbers[worker])
				}
			}
		})
	}
	group.Wait()

	for _, s := range scanners {
		s.batchesMemory.Release()
		s.spellings.memory.Release()
	}
	return corpus, nil
}

// dropRedundantBreaks removes the break from the start of each batch before which no scope is open.
func dropRedundantBreaks(batches []*batch) {
	scopeIsOpen := false
	for _, b := range batches {
		if !scopeIsOpen && len(b.tokens) > 0 && b.tokens[0] == compute.TokenBreak {
			b.tokens = b.tokens[1:]
		}
		if len(b.tokens) > 0 {
			scopeIsOpen = b.tokens[len(b.tokens)-1] != compute.TokenBreak
		}
	}
}

// renumber copies tokens to out, each word under its new number and each marker as it is.
func renumber(out, tokens, numbers []int32) {
	for i, token := range tokens {
		if token >= 0 {
			token = numbers[token]
		}
		out[i] = token
	}
}

// numberWords returns the corpus's words and their counts.
//
// A spelling is a token just as it stands in the text, under the number that one worker gave it. A word is a spelling
// once normalized, under its number in the corpus. With Lowercase, "The" and "the" are two spellings of one word.
//
// The second result says, by worker and then by spelling, which token a spelling becomes: its word's number, or a gap
// if the word is a stop word or too long.
func numberWords(ctx context.Context, o Options, scanners []*scanner) (*vocabulary, [][]int32, error) {
	stopWords := make(map[string]bool, len(o.StopWords))
	for _, word := range o.StopWords {
		stopWords[o.Normalize(word)] = true
	}

	// Two sorted lists of entries are merged into a third, so each entry is held twice at first.
	entriesMemory := o.Reserve.NewMeter()
	defer entriesMemory.Release()
	if err := entriesMemory.Set(entriesBytes(scanners, min(len(scanners), 2))); err != nil {
		return nil, nil, err
	}

	numbers := make([][]int32, len(scanners))
	for worker, s := range scanners {
		numbers[worker] = slices.Repeat([]int32{compute.TokenGap}, len(s.spellings.counts))
	}

	// Sorting brings together the spellings of one word, from all workers.
	entries := sortedEntries(ctx, scanners, stopWords)
	entriesMemory.Lower(entriesBytes(scanners, 1))

	all := newVocabulary(o.Reserve)
	stop := stopper{ctx: ctx, err: ctx.Err()}
	previous := ""
	for _, entry := range entries {
		if !stop.goesOn() {
			break
		}

		if entry.word != previous {
			all.words.Append(entry.word)
			stop.stopOn(all.added(len(entry.word)))
			previous = entry.word
		}

		number := len(all.counts) - 1
		numbers[entry.worker][entry.spelling] = int32(number)
		all.counts[number] += scanners[entry.worker].spellings.counts[entry.spelling]
	}
	return &all, numbers, stop.err
}

// entriesBytes returns the size of so many copies of all workers' entries, with their final numbers and lowered words.
func entriesBytes(scanners []*scanner, copies int) int64 {
	const entryBytes = 32

	var total int64
	for _, s := range scanners {
		total += int64(len(s.spellings.counts)) * int64(copies*entryBytes+tokenBytes)
		if s.options.Lowercase {
			total += int64(s.spellings.wordBytes)
		}
	}
	return total
}

// A wordEntry is one spelling in one worker's table, with the word that it stands for.
type wordEntry struct {
	prefix   uint64 // the word's first eight bytes, which settle most comparisons without following a pointer
	word     string
	worker   int32
	spelling int32
}

func compareEntries(a, b wordEntry) int {
	if a.prefix != b.prefix {
		return cmp.Compare(a.prefix, b.prefix)
	}
	return strings.Compare(a.word, b.word)
}

// sortedEntries returns the entries of all workers in the order of their words, by a parallel merge sort. It drops the
// workers' tables. If ctx ends, the result is useless.
func sortedEntries(ctx context.Context, scanners []*scanner, stopWords map[string]bool) []wordEntry {
	// sortWorkers sorts the entries of the workers from first up to, but not including, end.
	var sortWorkers func(first, end int) []wordEntry
	sortWorkers = func(first, end int) []wordEntry {
		if end-first == 1 {
			return scanners[first].sortedEntries(ctx, first, stopWords)
		}

		middle := (first + end) / 2
		var left []wordEntry
		var group sync.WaitGroup
		group.Go(func() { left = sortWorkers(first, middle) })
		right := sortWorkers(middle, end)
		group.Wait()

		return mergeSorted(left, right)
	}

	return sortWorkers(0, len(scanners))
}

func mergeSorted(left, right []wordEntry) []wordEntry {
	merged := make([]wordEntry, 0, len(left)+len(right))
	for len(left) > 0 && len(right) > 0 {
		if compareEntries(left[0], right[0]) <= 0 {
			merged = append(merged, left[0])
			left = left[1:]
		} else {
			merged = append(merged, right[0])
			right = right[1:]
		}
	}

	merged = append(merged, left...)
	return append(merged, right...)
}

// sortedEntries returns one worker's entries in the order of their words. It leaves out the stop words, and the words
// that lowering has made too long.
func (s *scanner) sortedEntries(ctx context.Context, worker int, stopWords map[string]bool) []wordEntry {
	defer s.spellings.dropTable()

	stop := stopper{ctx: ctx}
	entries := make([]wordEntry, 0, s.spellings.words.Len())
	for spelling := range int32(s.spellings.words.Len()) {
		if !stop.goesOn() {
			return nil
		}

		word := s.spellings.words.Name(spelling)
		if s.options.Lowercase {
			word = s.options.Normalize(word)
		}
		if stopWords[word] || len(word) > maxWordBytes {
			continue
		}

		var prefix [8]byte
		copy(prefix[:], word)
		entries = append(entries, wordEntry{
			prefix:   binary.BigEndian.Uint64(prefix[:]),
			word:     word,
			worker:   int32(worker),
			spelling: spelling,
		})
	}

	if interruptible.Sort(ctx, entries, compareEntries) != nil {
		return nil
	}
	return entries
}
