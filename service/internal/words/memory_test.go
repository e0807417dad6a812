package words

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/tabular"
	"github.com/covisit/covisit/internal/usage/usagetest"
	"github.com/covisit/covisit/service/internal/export"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/servicetest"
	"github.com/covisit/covisit/store"
)

// madeUpText returns one line of random words.
func madeUpText(tokens, words int) string {
	random := rand.New(rand.NewPCG(1, 2))

	var text strings.Builder
	for range tokens {
		fmt.Fprintf(&text, "w%d ", random.IntN(words))
	}

	return text.String()
}

func newWorking(t *testing.T, memoryBytes int64) (*servicetest.Server, *Service) {
	t.Helper()

	server := servicetest.New(t, servicetest.Options{MemoryBytes: memoryBytes})
	s := New(server.Store, server.Uploader, server.Models)
	server.Work()

	return server, s
}

func firstPairs() Query { return Query{Dataset: servicetest.Dataset, Page: paging.Page{Limit: 5}} }

func TestABuildThatCannotFitFailsAndNamesTheSetting(t *testing.T) {
	t.Parallel()

	server, s := newWorking(t, memory.MinBudget)
	server.Patch(`{"texts": {"window": 100}}`)

	report, err := s.Upload(t.Context(), servicetest.UploadAndWait(madeUpText(40_000, 20_000)))
	require.NoError(t, err)
	require.Equal(t, store.JobFailed, report.Job.State)
	assert.Contains(t, fmt.Sprint(*report.Job.Error), "Lower texts.window")

	server.Patch(`{"texts": {"window": 2}}`)

	pairs, err := s.Pairs(t.Context(), firstPairs())
	require.NoError(t, err)
	assert.Len(t, pairs.Results, 5)
}

// This test measures the heap, so it is not parallel.
func TestALoadIsAsLargeAsItsEstimateOrIsRefused(t *testing.T) {
	server, s := newWorking(t, 0)
	server.Patch(`{"texts": {"window": 10}}`)

	_, err := s.Upload(t.Context(), servicetest.UploadAndWait(madeUpText(60_000, 60_000)))
	require.NoError(t, err)

	versions, err := server.Store.ModelVersions(t.Context(), servicetest.Dataset, Model)
	require.NoError(t, err)

	before := usagetest.LiveHeap()
	m, _, err := s.load(t.Context(), versions.DatasetID)
	require.NoError(t, err)
	measured := usagetest.LiveHeap() - before

	size := store.CountedWordsSize{Words: m.words.Len(), WordBytes: 6 * m.words.Len(), Pairs: m.pairs.Len()}
	assert.InEpsilon(t, measured, m.Bytes(), 0.15)
	assert.InDelta(t, 1.25, float64(loadingBytes(size))/float64(measured), 0.25)

	small := servicetest.New(t, servicetest.Options{URL: server.URL, MemoryBytes: 60 << 20})
	_, err = New(small.Store, small.Uploader, small.Models).Pairs(t.Context(), firstPairs())
	servicetest.RequireCode(t, "not_enough_memory", err)
	assert.Zero(t, small.Memory.Reserved())
}

func TestPagesOfPairsAreThoseOfASearchAndAreRemembered(t *testing.T) {
	t.Parallel()

	_, s := newWorking(t, 0)
	_, err := s.Upload(t.Context(), servicetest.UploadAndWait(madeUpText(20_000, 300)))
	require.NoError(t, err)

	m, _, err := s.loader.Current(t.Context(), servicetest.Dataset)
	require.NoError(t, err)

	for _, q := range []compute.CollocationQuery{
		{Sort: compute.ByLLR, Limit: 10},
		{Sort: compute.ByLLR, Limit: 1000, Offset: 999},
		{Sort: compute.ByLLR, Limit: 10, MinCount: 3},
		{Sort: compute.ByCount, Limit: 10},
		{Sort: compute.ByPMI, Limit: 1000, Offset: m.pairs.Len() - 500},
		{Sort: compute.ByPMI, Limit: 1, Offset: m.pairs.Len()},
	} {
		want, err := m.pairs.Strongest(t.Context(), q)
		require.NoError(t, err)

		got, err := m.strongest.page(t.Context(), s.budget, q, nil)
		require.NoError(t, err)
		assert.Equal(t, want, got, "%+v", q)
	}

	// While a search is under way, a page that is remembered is served, and another waits until its caller gives up.
	m.strongest.searching <- struct{}{}

	_, err = s.Pairs(t.Context(), firstPairs())
	require.NoError(t, err)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()

	_, err = m.strongest.page(ctx, s.budget, compute.CollocationQuery{Sort: compute.ByTScore, Limit: 1}, nil)
	assert.ErrorIs(t, err, context.Canceled)
}

func TestTheDictionaryIsInTheBudgetAndYieldsToOtherWork(t *testing.T) {
	t.Parallel()

	tooSmall, _ := newDictionaryCache(memory.NewBudget(memory.MinBudget)).use(t.Context())
	_, err := tooSmall()
	servicetest.RequireCode(t, "not_enough_memory", err)

	budget := memory.NewBudget(256 << 20)
	cache := newDictionaryCache(budget)

	get, release := cache.use(t.Context())
	dictionary, err := get()
	require.NoError(t, err)
	assert.Equal(t, int64(dictionary.Bytes()), budget.Reserved())
	assert.Zero(t, cache.Evictable())

	release()

	_, err = budget.Reserve(t.Context(), budget.Largest(), "Other work", "")
	require.NoError(t, err)
	assert.Nil(t, cache.loaded)
}

func TestExportingATextThatCannotFitIsRefused(t *testing.T) {
	t.Parallel()

	server := servicetest.New(t, servicetest.Options{})
	s := New(server.Store, server.Uploader, server.Models)
	server.Store.RegisterModels(server.Models.ForStore()...)

	_, err := s.Upload(t.Context(), servicetest.Upload(strings.Repeat("word ", 1<<20)))
	require.NoError(t, err)

	small := servicetest.New(t, servicetest.Options{URL: server.URL, MemoryBytes: 70 << 20})
	_, err = small.Export(New(small.Store, small.Uploader, small.Models).TextsTable(), export.Query{})
	servicetest.RequireCode(t, "not_enough_memory", err)
	assert.ErrorContains(t, err, "several shorter texts")
}

// This test measures the heap, so it is not parallel.
func TestWritingATextTakesAboutItsEstimate(t *testing.T) {
	columns := []tabular.Column{{Name: "text", Type: tabular.Prose}}
	text := "=" + madeUpText(1<<20, 1<<30) + strings.Repeat("\"\x01", 1<<20)

	for name, out := range map[string]tabular.Writer{
		"csv":     tabular.NewCSV(io.Discard, columns, nil),
		"jsonl":   tabular.NewJSONLines(io.Discard, columns),
		"parquet": tabular.NewParquet(io.Discard, columns, func(int64) bool { return true }),
	} {
		t.Run(name, func(t *testing.T) {
			allocated := usagetest.Allocated(func() {
				out.Text(text)
				require.NoError(t, out.EndRow())
				require.NoError(t, out.Close())
			})
			t.Logf("%.2f times the text", float64(allocated)/float64(len(text)))
			assert.InEpsilon(t, allocated, writingBytes(name, text), 0.5)
		})
	}
}

func TestABuildDoesWithoutEarlierTokensThatDoNotFit(t *testing.T) { //nolint:tparallel // One server must stop before the other works.
	t.Parallel()

	small := servicetest.New(t, servicetest.Options{MemoryBytes: 60 << 20})
	s := New(small.Store, small.Uploader, small.Models)

	t.Run("a larger server builds them", func(t *testing.T) {
		large := servicetest.New(t, servicetest.Options{URL: small.URL})
		builder := New(large.Store, large.Uploader, large.Models)
		large.Work()

		_, err := builder.Upload(t.Context(), servicetest.UploadAndWait(strings.Repeat("a b c d\n", 400_000)))
		require.NoError(t, err)
	})
	small.Work()

	_, err := s.Concordance(t.Context(), ConcordanceQuery{Dataset: servicetest.Dataset, Phrase: "a", Page: paging.Page{Limit: 1}})
	servicetest.RequireCode(t, "not_enough_memory", err)

	replacement := servicetest.UploadAndWait("a short text")
	replacement.Mode = "replace"

	report, err := s.Upload(t.Context(), replacement)
	require.NoError(t, err)
	assert.Equal(t, store.JobDone, report.Job.State)
}
