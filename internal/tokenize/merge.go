package tokenize

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
	"sync"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/ids"
)

// merge numbers the words of all scanners, and joins their batches in those numbers.
func merge(o Options, scanners []*scanner, batches []*batch) *Corpus {
	corpus := &Corpus{Words: new(ids.Table)}
	finalNumbers := corpus.numberWords(o, scanners)

	dropRedundantBreaks(batches)
	starts := make([]int, len(batches)+1)
	for i, b := range batches {
		starts[i+1] = starts[i] + len(b.tokens)
	}
	corpus.Tokens = make([]int32, starts[len(batches)])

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
	return corpus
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

// numberWords fills in Words and Counts.
//
// A spelling is a token just as it stands in the text, under the number that one worker gave it. A word is a spelling
// once normalized, under its number in the corpus. With Lowercase, "The" and "the" are two spellings of one word.
//
// The result says, by worker and then by spelling, which token a spelling becomes: its word's number, or a gap if the
// word is a stop word or too long.
func (c *Corpus) numberWords(o Options, scanners []*scanner) [][]int32 {
	stopWords := make(map[string]bool, len(o.StopWords))
	for _, word := range o.StopWords {
		stopWords[o.Normalize(word)] = true
	}

	numbers := make([][]int32, len(scanners))
	for worker, s := range scanners {
		numbers[worker] = slices.Repeat([]int32{compute.TokenGap}, s.spellings.Len())
	}

	// Sorting brings together the spellings of one word, from all workers.
	previous := ""
	for _, entry := range sortedEntries(scanners, stopWords) {
		if entry.word != previous {
			c.Words.Append(entry.word)
			c.Counts = append(c.Counts, 0)
			previous = entry.word
		}

		number := len(c.Counts) - 1
		numbers[entry.worker][entry.spelling] = int32(number)
		c.Counts[number] += scanners[entry.worker].counts[entry.spelling]
	}
	return numbers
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

// sortedEntries returns the entries of all workers in the order of their words, by a parallel merge sort.
func sortedEntries(scanners []*scanner, stopWords map[string]bool) []wordEntry {
	// sortWorkers sorts the entries of the workers from first up to, but not including, end.
	var sortWorkers func(first, end int) []wordEntry
	sortWorkers = func(first, end int) []wordEntry {
		if end-first == 1 {
			return scanners[first].sortedEntries(first, stopWords)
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
func (s *scanner) sortedEntries(worker int, stopWords map[string]bool) []wordEntry {
	entries := make([]wordEntry, 0, s.spellings.Len())
	for spelling := range int32(s.spellings.Len()) {
		word := s.spellings.Name(spelling)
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

	slices.SortFunc(entries, compareEntries)
	return entries
}
