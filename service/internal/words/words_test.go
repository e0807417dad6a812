package words

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/service/internal/export"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/servicetest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func TestTheServerThatBuiltAndOneThatLoadsGiveTheSameCounts(t *testing.T) {
	t.Parallel()

	first := servicetest.New(t, servicetest.Options{})
	second := servicetest.New(t, servicetest.Options{URL: first.URL})
	builder := New(first.Store, first.Uploader, first.Models)
	loader := New(second.Store, second.Uploader, second.Models)

	first.Work()
	first.Patch(`{"texts": {"window": 1, "direction": "right", "lowercase": true, "stop_words": ["Of"]}}`)

	all := paging.Page{Limit: 10}
	before, err := loader.Words(t.Context(), WordListQuery{Dataset: servicetest.Dataset, Page: all})
	require.NoError(t, err)
	assert.Empty(t, before.Results)

	_, err = builder.Upload(t.Context(), servicetest.UploadAndWait("The cat\nthe cat\nthe cow\nthe tea\nof\n"))
	require.NoError(t, err)

	for name, s := range map[string]*Service{"built": builder, "loaded": loader} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			neighbors, err := s.Neighbors(t.Context(), Query{Dataset: servicetest.Dataset, Page: all}, "THE")
			require.NoError(t, err)
			require.Len(t, neighbors.Results, 3)
			assert.Equal(t, int64(4), neighbors.Total)
			assert.Equal(t, "cat", neighbors.Results[0].Word)
			assert.Equal(t, 0.5, neighbors.Results[0].RelativeFrequency)

			pairs, err := s.Pairs(t.Context(), Query{Dataset: servicetest.Dataset, Page: all, MinCount: 2})
			require.NoError(t, err)
			require.Len(t, pairs.Results, 1)
			assert.Equal(t, []string{"the", "cat"}, []string{pairs.Results[0].Word, pairs.Results[0].Neighbor})

			leftward, err := s.Pair(t.Context(), Query{Dataset: servicetest.Dataset}, "cat", "the")
			require.NoError(t, err)
			assert.Equal(t, Collocation{Word: "the"}, leftward)

			words, err := s.Words(t.Context(), WordListQuery{Dataset: servicetest.Dataset, Prefix: "C", Page: paging.Page{Limit: 1, Offset: 1}})
			require.NoError(t, err)
			assert.Equal(t, []WordCount{{Word: "cow", Count: 1}}, words.Results)

			_, err = s.Pair(t.Context(), Query{Dataset: servicetest.Dataset}, "the", "OF")
			assert.ErrorContains(t, err, "is a stop word")

			file, err := first.Export(s.PairsTable(), export.Query{Format: "hadoop"})
			require.NoError(t, err)
			assert.Equal(t, "(the, cat)\t0.5\n(the, cow)\t0.25\n(the, tea)\t0.25\n", file)
		})
	}
}

func TestTheVersionOfKeywordsRisesWithEitherDataset(t *testing.T) {
	t.Parallel()

	_, s := newWorking(t, 0)

	upload := func(dataset, text string) {
		u := servicetest.UploadAndWait(text)
		u.Dataset = dataset

		_, err := s.Upload(t.Context(), u)
		require.NoError(t, err)
	}
	version := func() int64 {
		page, err := s.Keywords(t.Context(), KeywordQuery{Dataset: "sea", Reference: "land", Page: paging.Page{Limit: 1}})
		require.NoError(t, err)

		return page.Version
	}

	upload("sea", "the whale")
	upload("land", "the cow")

	for _, dataset := range []string{"sea", "land"} {
		before := version()
		upload(dataset, "the gull")
		assert.Greater(t, version(), before, "after an upload to %s", dataset)
	}
}
