package words

import (
	"cmp"
	"context"
	"fmt"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/ids"
	"github.com/covisit/covisit/internal/interruptible"
	"github.com/covisit/covisit/internal/wordindex"
	"github.com/covisit/covisit/service/internal/models"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

// model is the counted pairs of a build of texts. It has only the words that are counted, numbered in bytewise order.
type model struct {
	wordRules
	words       *ids.Table
	occurrences []int64
	pairs       *compute.WordPairs
	// commonest holds every word's number, ordered by how often the word occurs.
	commonest []int32
	strongest *strongestPairs
}

// commonestBytes is what each word takes in a model's commonest.
const commonestBytes = 4

func newModel(
	ctx context.Context, rules wordRules, words *ids.Table, occurrences []int64, pairs *compute.WordPairs,
) (*model, error) {
	commonest := make([]int32, len(occurrences))
	for i := range commonest {
		commonest[i] = int32(i)
	}

	err := interruptible.Sort(ctx, commonest, func(a, b int32) int {
		return cmp.Or(cmp.Compare(occurrences[b], occurrences[a]), cmp.Compare(a, b))
	})
	if err != nil {
		return nil, err
	}

	return &model{
		wordRules:   rules,
		words:       words,
		occurrences: occurrences,
		pairs:       pairs,
		commonest:   commonest,
		strongest:   newStrongestPairs(pairs),
	}, nil
}

func emptyModel() (*model, error) {
	pairs, err := compute.NewWordPairs([]int{0}, nil, nil, nil)
	if err != nil {
		return nil, fmt.Errorf("make an empty table of pairs: %w", err)
	}

	rules, err := defaultWordRules()
	if err != nil {
		return nil, err
	}

	return newModel(context.Background(), rules, &ids.Table{}, nil, pairs)
}

func (m *model) Bytes() int {
	const occurrencesBytes = 8

	size := m.words.Bytes() + m.pairs.Bytes() + m.strongest.maxBytes() + m.rulesBytes()

	return size + occurrencesBytes*cap(m.occurrences) + commonestBytes*len(m.commonest)
}

// allWords yields the words in bytewise order, with how often each occurs.
func (m *model) allWords(yield func(word string, count int64) bool) {
	for number, count := range m.occurrences {
		if !yield(m.words.Name(int32(number)), count) {
			return
		}
	}
}

// commonestWords yields the words, commonest first.
func (m *model) commonestWords(yield func(wordindex.WordCount) bool) {
	for _, number := range m.commonest {
		if !yield(wordindex.WordCount{Word: m.words.Name(number), Count: m.occurrences[number]}) {
			return
		}
	}
}

// fewerPairs is the remedy for results that do not fit in memory.
const fewerPairs = "Lower texts.window, narrow texts.scope or spread the texts over several datasets"

// rowBytesPerWord is the most that one stored row takes, encoded and decoded, for each word that could be in it.
const rowBytesPerWord = 16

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
		starts            []int
		neighbors, counts []int32
	)

	reservation := s.budget.NewReservation("Loading the word pairs", fewerPairs)
	defer reservation.Release()

	makeRoom := func(size store.CountedWordsSize) error {
		if err := reservation.Resize(ctx, loadingBytes(size)); err != nil {
			return err
		}

		occurrences = make([]int64, 0, size.Words)
		totals = make([]int64, 0, size.Words)
		starts = make([]int, 1, size.Words+1)
		neighbors = make([]int32, 0, size.Pairs)
		counts = make([]int32, 0, size.Pairs)

		return nil
	}

	built, err := s.store.LoadCountedWords(ctx, dataset, makeRoom, func(word store.CountedWord) {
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

	m, err := newModel(ctx, newWordRules(builtUnder), words, occurrences, pairs)

	return m, built, err
}

// loadingBytes returns the most memory that load takes.
func loadingBytes(size store.CountedWordsSize) int64 {
	const (
		perPair = 4 + 4         // a neighbor and its count
		perWord = 8 + 8 + 8 + 8 // occurrences, a start and two totals
	)

	words := ids.TableBytes(size.Words, size.WordBytes) + (perWord+commonestBytes+rowBytesPerWord)*int64(size.Words)

	return words + perPair*int64(size.Pairs)
}

// find returns a word's number, or an error that says why the model lacks it.
func (m *model) find(ctx context.Context, word string) (int32, error) {
	if number, known := m.words.Number(m.tokenizer.Normalize(word)); known {
		return number, nil
	}

	return 0, m.explainMissing(ctx, word, m.allWords)
}
