package words

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/ids"
	"github.com/covisit/covisit/internal/tokenize"
	"github.com/covisit/covisit/service/internal/models"
	"github.com/covisit/covisit/service/internal/progress"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

// model is the results of a build of texts. Words are numbered in bytewise order.
type model struct {
	// tokenizer has the options that the texts were read under. A query's words must be normalized by the same.
	tokenizer   tokenize.Options
	words       *ids.Table
	occurrences []int64
	pairs       *compute.WordPairs
	// commonest holds every word's number, ordered by how often the word occurs.
	commonest []int32
}

func newModel(builtUnder settings.Texts, words *ids.Table, occurrences []int64, pairs *compute.WordPairs) *model {
	commonest := make([]int32, len(occurrences))
	for i := range commonest {
		commonest[i] = int32(i)
	}

	slices.SortFunc(commonest, func(a, b int32) int {
		return cmp.Or(cmp.Compare(occurrences[b], occurrences[a]), cmp.Compare(a, b))
	})

	return &model{
		tokenizer:   tokenizerOptions(builtUnder),
		words:       words,
		occurrences: occurrences,
		pairs:       pairs,
		commonest:   commonest,
	}
}

func emptyModel() (*model, error) {
	pairs, err := compute.NewWordPairs([]int{0}, nil, nil, nil)
	if err != nil {
		return nil, fmt.Errorf("make an empty table of pairs: %w", err)
	}

	return newModel(settings.Texts{}, &ids.Table{}, nil, pairs), nil
}

func (m *model) Bytes() int {
	const bytesPerWord = 8 + 4 // In occurrences and in commonest.

	return m.words.Bytes() + m.pairs.Bytes() + bytesPerWord*m.words.Len()
}

// build counts and stores the pairs of words in all of a dataset's texts.
func (s *Service) build(ctx context.Context, b *store.Build, all settings.Settings) (store.Outcome, error) {
	var texts int64
	reportReading := progress.Stage(b.Progress, 0, 0.5)

	corpus, err := tokenize.Read(ctx, tokenizerOptions(all.Texts), func(add func([]byte) error) error {
		return b.EachText(ctx, func(text []byte) error {
			reportReading(progress.Share(texts, b.Rows))
			texts++

			return add(text)
		})
	})
	if err != nil {
		return store.Outcome{}, fmt.Errorf("read the texts: %w", err)
	}

	window := compute.WindowOptions{Progress: progress.Stage(b.Progress, 0.5, 0.8)}
	window.Left, window.Right = windowSides(all.Texts)

	pairs, err := compute.CountWordPairs(ctx, corpus.Words.Len(), corpus.Tokens, window)
	if err != nil {
		return store.Outcome{}, fmt.Errorf("count pairs: %w", err)
	}

	m := newModel(all.Texts, corpus.Words, corpus.Counts, pairs)

	rows := progress.Rows(m.words.Len(), progress.Stage(b.Progress, 0.8, 0.99), m.storedRow)
	if err := b.PutCountedWords(ctx, rows); err != nil {
		return store.Outcome{}, fmt.Errorf("write the results: %w", err)
	}

	var tokens int64
	for _, count := range m.occurrences {
		tokens += count
	}

	outcome, err := models.NewOutcome(all.Texts, map[string]int64{
		"texts":  texts,
		"tokens": tokens,
		"words":  int64(m.words.Len()),
		"pairs":  int64(pairs.Len()),
		"total":  pairs.GrandTotal(),
	})
	if err != nil {
		return store.Outcome{}, err
	}

	outcome.Serving = s.loader.CacheOnCommit(b, m)

	return outcome, nil
}

func (m *model) storedRow(word int32) store.CountedWord {
	neighbors, counts := m.pairs.Row(word)

	return store.CountedWord{
		Word:          m.words.Name(word),
		Occurrences:   m.occurrences[word],
		Total:         m.pairs.Total(word),
		NeighborTotal: m.pairs.NeighborTotal(word),
		Neighbors:     neighbors,
		Counts:        counts,
	}
}

// load reads a dataset's stored results.
func (s *Service) load(ctx context.Context, dataset int64) (*model, store.Built, error) {
	var (
		words               = &ids.Table{}
		occurrences, totals []int64

		// The rows of a sparse matrix, one after another: each word's neighbors, and how often it meets each.
		starts            = []int{0}
		neighbors, counts []int32
	)

	built, err := s.store.EachCountedWord(ctx, dataset, func(word store.CountedWord) {
		words.Append(word.Word)
		occurrences = append(occurrences, word.Occurrences)
		totals = append(totals, word.Total)

		neighbors = append(neighbors, word.Neighbors...)
		counts = append(counts, word.Counts...)
		starts = append(starts, len(neighbors))
	})
	if err != nil {
		return nil, store.Built{}, err
	}

	builtUnder, err := models.BuiltUnder[settings.Texts](built)
	if err != nil {
		return nil, store.Built{}, err
	}

	pairs, err := compute.NewWordPairs(starts, neighbors, counts, totals)
	if err != nil {
		return nil, store.Built{}, fmt.Errorf("assemble the pairs: %w", err)
	}

	return newModel(builtUnder, words, occurrences, pairs), built, nil
}
