package wordindex

import (
	"context"
	"math"
	"strings"

	"github.com/covisit/covisit/internal/contingency"
	"github.com/covisit/covisit/internal/rank"
	"github.com/covisit/covisit/internal/usage"
)

// WordCount is how often a word occurs.
type WordCount struct {
	Word  string
	Count int64
}

// WordCountBytes is the size of a WordCount, which shares its word's memory.
const WordCountBytes = 24

// WordCounts returns the counted words of a subset, and those of the other texts, each in bytewise order.
func (x *Index) WordCounts(ctx context.Context, in *Subset, reserve usage.Reserve) (inside, outside []WordCount, err error) {
	words := len(x.lexicon.Words)

	memory := reserve.NewMeter()
	if err := memory.Set((4 + 2*WordCountBytes) * int64(words)); err != nil {
		return nil, nil, err
	}

	counts := make([]int32, words)
	err = x.eachScope(ctx, in, func(start, end int32) {
		for position := start; position < end; position++ {
			counts[x.wordAt(position)]++
		}
	})
	if err != nil {
		return nil, nil, err
	}

	inside, outside = make([]WordCount, 0, words), make([]WordCount, 0, words)
	for word, count := range counts {
		if !x.isCounted(int32(word)) {
			continue
		}

		if count > 0 {
			inside = append(inside, WordCount{x.lexicon.Words[word], int64(count)})
		}
		if rest := x.lexicon.Occurrences[word] - count; rest > 0 {
			outside = append(outside, WordCount{x.lexicon.Words[word], int64(rest)})
		}
	}

	return inside, outside, nil
}

// Keyword compares how common a word is in a corpus and in a reference.
type Keyword struct {
	Word                  string
	Count, ReferenceCount int64
	// LLR is Dunning's G² of the word and all others in the two corpora. It is negative where the word is rarer here.
	LLR float64
	// LogRatio is log₂ of the ratio of the word's relative frequencies, in which a count of 0 is taken as a half.
	LogRatio float64
}

// KeywordQuery asks for the words that are most typical of a corpus.
type KeywordQuery struct {
	// Corpus and Reference are in bytewise order, and neither is empty.
	Corpus, Reference []WordCount
	// ByLogRatio sorts by that figure, rather than by LLR.
	ByLogRatio bool
	// MinCount leaves out the words that neither corpus has so often.
	MinCount int64
	Limit    int
}

// Keywords returns the words of either corpus, those with the highest figure first. Ties go by word, bytewise.
func Keywords(ctx context.Context, q KeywordQuery, reserve usage.Reserve) ([]Keyword, error) {
	const keywordBytes, entryBytes = 48, 2 * 16

	words := len(q.Corpus) + len(q.Reference)

	memory := reserve.NewMeter()
	if err := memory.Set(keywordBytes*int64(words) + (keywordBytes+entryBytes)*int64(min(words, q.Limit))); err != nil {
		return nil, err
	}

	all := joinCounts(q.Corpus, q.Reference)
	size, referenceSize := SumCounts(q.Corpus), SumCounts(q.Reference)

	var top rank.Top[int32]
	top.Reset(q.Limit, math.Inf(-1))

	for i := range all {
		k := &all[i]
		if max(k.Count, k.ReferenceCount) < q.MinCount {
			continue
		}

		k.LLR = contingency.Table{Both: k.Count, Row: k.Count + k.ReferenceCount, Column: size, All: size + referenceSize}.LLR()

		// The counts are divided first, so that words whose counts are in one ratio tie exactly.
		countsRatio := max(float64(k.Count), 0.5) / max(float64(k.ReferenceCount), 0.5)
		k.LogRatio = math.Log2(countsRatio * float64(referenceSize) / float64(size))

		score := k.LLR
		if q.ByLogRatio {
			score = k.LogRatio
		}
		top.Offer(rank.Entry[int32]{Item: int32(i), Score: score})
	}

	entries := top.Best()
	best := make([]Keyword, len(entries))
	for i, entry := range entries {
		best[i] = all[entry.Item]
	}

	return best, ctx.Err()
}

// SumCounts returns how many tokens some words have together.
func SumCounts(words []WordCount) (sum int64) {
	for _, word := range words {
		sum += word.Count
	}

	return sum
}

// joinCounts merges two sorted lists into keywords that have only their counts.
func joinCounts(corpus, reference []WordCount) []Keyword {
	joined := make([]Keyword, 0, len(corpus)+len(reference))

	for len(corpus) > 0 || len(reference) > 0 {
		var order int
		switch {
		case len(reference) == 0:
			order = -1
		case len(corpus) == 0:
			order = 1
		default:
			order = strings.Compare(corpus[0].Word, reference[0].Word)
		}

		var k Keyword
		if order <= 0 {
			k.Word, k.Count = corpus[0].Word, corpus[0].Count
			corpus = corpus[1:]
		}
		if order >= 0 {
			k.Word, k.ReferenceCount = reference[0].Word, reference[0].Count
			reference = reference[1:]
		}
		joined = append(joined, k)
	}

	return joined
}
