package words

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"sync"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/panics"
	"github.com/covisit/covisit/internal/tokenize"
	"github.com/covisit/covisit/service/internal/models"
	"github.com/covisit/covisit/service/internal/progress"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

// A builder holds what the steps of one build pass on.
type builder struct {
	*Service
	build       *store.Build
	rules       wordRules
	reservation *memory.Reservation

	tokens *tokenized
	// tokenizedTexts is how many texts could not be taken from the build before.
	tokenizedTexts int
	lexicon        *tokenize.Lexicon
	model          *model
}

// build tokenizes the texts that have changed, counts the pairs of words in all, and stores the tokens and the pairs.
func (s *Service) build(ctx context.Context, b *store.Build, all settings.Settings) (store.Outcome, error) {
	reservation := s.budget.NewReservation("Reading the texts", "Upload shorter texts or spread them over several datasets")
	defer reservation.Release()

	steps := &builder{Service: s, build: b, rules: newWordRules(all.Texts), reservation: reservation}

	if err := steps.readTexts(ctx); err != nil {
		return store.Outcome{}, fmt.Errorf("read the texts: %w", err)
	}
	if err := steps.countPairs(ctx); err != nil {
		return store.Outcome{}, fmt.Errorf("count pairs: %w", err)
	}

	// Writing mostly waits for Postgres, so the index is made meanwhile.
	indexing := steps.startIndexing(ctx)
	err := steps.write(ctx)
	index := indexing()
	if err != nil {
		return store.Outcome{}, fmt.Errorf("write the results: %w", err)
	}

	return steps.outcome(index)
}

func (b *builder) readTexts(ctx context.Context) error {
	options := b.rules.tokenizer
	options.Reserve = b.reservation.Reserver(ctx)

	isDone, err := b.updateEarlierTokens(ctx, options)
	if err == nil && !isDone {
		b.reservation.Release()
		err = b.tokenizeTexts(ctx, options, nil)
	}
	if err != nil {
		return err
	}
	b.reservation.TryResize(b.tokens.bytes())

	b.lexicon, err = tokenize.NewLexicon(ctx, b.tokens.stream, options)

	return err
}

// updateEarlierTokens tokenizes only the texts that have changed since the build before, and reports whether it could.
func (b *builder) updateEarlierTokens(ctx context.Context, options tokenize.Options) (isDone bool, err error) {
	var earlier *tokenized
	err = b.build.ReadTokenStream(ctx, func(r io.Reader) (err error) {
		earlier, err = decodeTokenized(r, options.Reserve)
		return err
	})

	if err == nil && earlier != nil && earlier.fingerprint == options.Fingerprint() {
		err = b.tokenizeTexts(ctx, options, earlier)
		isDone = err == nil
	}

	// The earlier tokens only save time. The texts may fit without them, as they will once most have been erased.
	if shortage, isShortage := errors.AsType[*memory.ShortageError](err); isShortage && !shortage.Temporary {
		return false, nil
	}

	return isDone, err
}

func (b *builder) tokenizeTexts(ctx context.Context, options tokenize.Options, earlier *tokenized) (err error) {
	report := progress.Stage(b.build.Progress, 0, 0.4)
	b.tokens, b.tokenizedTexts, err = b.tokenizeChanged(ctx, b.build.ReadTexts, options, earlier, report)

	return err
}

func (b *builder) countPairs(ctx context.Context) error {
	corpus, err := tokenize.NewCorpus(b.tokens.stream, b.lexicon, b.reservation.Reserver(ctx))
	if err != nil {
		return err
	}

	// From here on the settings decide the size.
	b.reservation.Describe("Counting the word pairs", fewerPairs)
	if err := b.reservation.Grow(ctx, commonestBytes*int64(corpus.Words.Len())); err != nil {
		return err
	}

	window := b.rules.window(nil, "")
	pairs, err := compute.CountWordPairs(ctx, corpus.Words.Len(), corpus.Tokens, compute.WindowOptions{
		Left:     window.Left,
		Right:    window.Right,
		Progress: progress.Stage(b.build.Progress, 0.4, 0.7),
		Reserve:  b.reservation.Reserver(ctx),
	})
	if err != nil {
		return err
	}

	b.model, err = newModel(ctx, b.rules, corpus.Words, corpus.Counts, pairs)
	if err != nil {
		return err
	}

	// Writing takes longer than counting, and needs only the results and a little of them encoded.
	encodingBytes := int64(rowBytesPerWord*b.model.words.Len()) + b.tokens.codingBytes()

	return b.reservation.Resize(ctx, b.tokens.bytes()+b.lexicon.Bytes()+int64(b.model.Bytes())+encodingBytes)
}

// startIndexing makes the index in the background, and returns a function that waits for it. That returns nil if no memory
// was free for the index, which the first request that needs it then loads.
func (b *builder) startIndexing(ctx context.Context) (wait func() *index) {
	var (
		x     *index
		group sync.WaitGroup
	)

	// Whatever goes wrong here goes wrong again in that load, which reports it.
	group.Go(func() {
		_ = panics.Catch(func() (err error) {
			x, err = newIndex(ctx, b.rules, b.tokens, b.lexicon, b.reserveIfFree)
			return err
		})
	})

	return func() *index {
		group.Wait()
		return x
	}
}

var errNoFreeMemory = errors.New("no memory is free")

// reserveIfFree is a usage.Reserve that neither waits nor evicts anything.
func (b *builder) reserveIfFree(bytes int64) error {
	if !b.reservation.TryResize(b.reservation.Bytes() + bytes) {
		return errNoFreeMemory
	}

	return nil
}

func (b *builder) write(ctx context.Context) error {
	if err := b.build.ReplaceTokenStream(ctx, b.tokens.encode); err != nil {
		return err
	}

	rows := progress.Rows(b.model.words.Len(), progress.Stage(b.build.Progress, 0.8, 0.99), b.model.storedRow)

	return b.build.PutCountedWords(ctx, rows)
}

// outcome describes the build, and has its results cached once they are committed. The index may be nil.
func (b *builder) outcome(x *index) (store.Outcome, error) {
	var tokens int64
	for _, count := range b.model.occurrences {
		tokens += count
	}

	outcome, err := models.NewOutcome(b.rules.settings, map[string]int64{
		"texts":  int64(len(b.tokens.texts)),
		"tokens": tokens,
		"words":  int64(b.model.words.Len()),
		"pairs":  int64(b.model.pairs.Len()),
		"total":  b.model.pairs.GrandTotal(),
	})
	if err != nil {
		return store.Outcome{}, err
	}

	// These describe the job, and not the data.
	report := maps.Clone(outcome.Counts)
	report["tokenized_texts"] = int64(b.tokenizedTexts)
	if x != nil {
		report["index_bytes"] = int64(x.Bytes())
	}

	outcome.Report, err = json.Marshal(report)
	if err != nil {
		return store.Outcome{}, fmt.Errorf("encode the build's figures: %w", err)
	}

	outcome.Serving = func(built store.Built) {
		// The pairs come last, so that they are what stays in a cache that is too small for both.
		if x != nil {
			b.indexes.CacheOnCommit(b.build, x)(built)
		}
		b.loader.CacheOnCommit(b.build, b.model)(built)
	}

	return outcome, nil
}
