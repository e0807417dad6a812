package words

import (
	"cmp"
	"context"
	"fmt"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/ids"
	"github.com/covisit/covisit/internal/interruptible"
	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/tokenize"
	"github.com/covisit/covisit/internal/usage"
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
	strongest *strongestPairs
}

// commonestBytes is what each word takes in a model's commonest.
const commonestBytes = 4

func newModel(
	ctx context.Context, builtUnder settings.Texts, words *ids.Table, occurrences []int64, pairs *compute.WordPairs,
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
		tokenizer:   tokenizerOptions(builtUnder),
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

	return newModel(context.Background(), settings.Texts{}, &ids.Table{}, nil, pairs)
}

func (m *model) Bytes() int {
	const occurrencesBytes, stopWordBytes = 8, 16

	size := m.words.Bytes() + m.pairs.Bytes() + m.strongest.maxBytes()
	size += occurrencesBytes*cap(m.occurrences) + commonestBytes*len(m.commonest)
	for _, word := range m.tokenizer.StopWords {
		size += stopWordBytes + len(word)
	}

	return size
}

// fewerPairs is the remedy for results that do not fit in memory.
const fewerPairs = "Lower texts.window, narrow texts.scope or spread the texts over several datasets"

// build counts and stores the pairs of words in all of a dataset's texts.
func (s *Service) build(ctx context.Context, b *store.Build, all settings.Settings) (store.Outcome, error) {
	reservation := s.budget.NewReservation("Reading the texts", "Upload shorter texts or spread them over several datasets")
	defer reservation.Release()

	corpus, texts, err := s.readTexts(ctx, b, all.Texts, reservation)
	if err != nil {
		return store.Outcome{}, fmt.Errorf("read the texts: %w", err)
	}

	// From here on the settings decide the size.
	reservation.Describe("Counting the word pairs", fewerPairs)
	if err := reservation.Resize(ctx, corpus.Bytes()+commonestBytes*int64(corpus.Words.Len())); err != nil {
		return store.Outcome{}, err
	}

	window := compute.WindowOptions{Progress: progress.Stage(b.Progress, 0.5, 0.8), Reserve: reservation.Reserver(ctx)}
	window.Left, window.Right = windowSides(all.Texts)

	pairs, err := compute.CountWordPairs(ctx, corpus.Words.Len(), corpus.Tokens, window)
	if err != nil {
		return store.Outcome{}, fmt.Errorf("count pairs: %w", err)
	}

	m, err := newModel(ctx, all.Texts, corpus.Words, corpus.Counts, pairs)
	if err != nil {
		return store.Outcome{}, err
	}

	// Writing takes longer than counting, and needs only the results and one encoded row.
	reservation.TryResize(int64(m.Bytes() + rowBytesPerWord*m.words.Len()))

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

// readTexts tokenizes a dataset's texts, and counts them. It adds their memory to the reservation.
func (s *Service) readTexts(
	ctx context.Context, b *store.Build, current settings.Texts, reservation *memory.Reservation,
) (corpus *tokenize.Corpus, texts int64, err error) {
	largest, err := s.store.LargestText(ctx, b.DatasetID)
	if err != nil {
		return nil, 0, err
	}

	dictionary, releaseDictionary := s.dictionary.use(ctx)
	defer releaseDictionary()

	options := tokenizerOptions(current)
	options.Reserve = reservation.Reserver(ctx)
	options.Dictionary = dictionary

	report := progress.Stage(b.Progress, 0, 0.5)
	corpus, err = tokenize.Read(ctx, options, func(add func([]byte) error) error {
		textMemory := options.Reserve.NewMeter()
		defer textMemory.Release()

		if err := textMemory.Set(largest); err != nil {
			return err
		}

		return b.EachText(ctx, func(text []byte) error {
			report(progress.Share(texts, b.Rows))
			texts++

			// A longer text may have been uploaded since they were measured.
			if err := textMemory.Raise(int64(len(text))); err != nil {
				return err
			}

			return add(text)
		})
	})
	if err != nil {
		return nil, 0, err
	}

	return corpus, texts, nil
}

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

	m, err := newModel(ctx, builtUnder, words, occurrences, pairs)

	return m, built, err
}

// loadingBytes returns the most memory that load takes.
func loadingBytes(size store.CountedWordsSize) int64 {
	const (
		perPair = 4 + 4         // a neighbor and its count
		perWord = 8 + 8 + 8 + 8 // occurrences, a start and two totals
	)

	words := usage.TableBytes(size.Words, size.WordBytes) + (perWord+commonestBytes+rowBytesPerWord)*int64(size.Words)

	return words + perPair*int64(size.Pairs)
}
