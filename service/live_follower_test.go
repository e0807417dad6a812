package service

import (
	"context"
	"iter"
	"log/slog"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/panics"
	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/store"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

var quiet = slog.New(slog.DiscardHandler)

// withEvents returns a service that has stored an event in the dataset tv, and has not counted it.
func withEvents(t *testing.T) *Service {
	t.Helper()
	st, err := store.Open(t.Context(), store.Options{URL: pgtest.URL(t), Logger: quiet})
	require.NoError(t, err)
	t.Cleanup(st.Close)
	s := New(st, Options{Logger: quiet})
	_, err = s.UploadEvents(t.Context(), Upload{Dataset: "tv", Files: func(yield func(File, error) bool) {
		yield(File{Body: strings.NewReader("ann,v1\n")}, nil)
	}})
	require.NoError(t, err)
	return s
}

func TestAColdReadDuringShutdownIsToldToTryAgain(t *testing.T) {
	t.Parallel()
	s := withEvents(t)
	s.Drain()
	_, err := s.Trending(t.Context(), ItemQuery{Dataset: "tv", Page: Page{Limit: 1}})
	require.Error(t, err)
	require.Equal(t, "shutting_down", Explain(err).Code)
}

func TestAFollowerOutlivesAPanic(t *testing.T) {
	t.Parallel()
	s := withEvents(t)
	v, err := s.store.Versions(t.Context(), "tv", store.KindEvents)
	require.NoError(t, err)
	f := &follower{dataset: v.DatasetID, log: quiet} // Without a store, it panics.
	f.notice(t.Context(), v)
	require.ErrorIs(t, f.await(t.Context(), v.Data), panics.Err)
	f.store = s.store
	f.notice(t.Context(), v)
	require.NoError(t, f.await(t.Context(), v.Data))
}

// upToDate is a Publisher that has every version.
type upToDate struct{ Publisher }

func (upToDate) Publish(context.Context, string, string, func() (iter.Seq2[string, []RelatedItem], error)) error {
	return nil
}

func TestARoundWithNothingToPublishNeedsNoFollower(t *testing.T) {
	t.Parallel()
	s := withEvents(t)
	require.NoError(t, s.publish(t.Context(), upToDate{}, "tv"))
	require.Empty(t, s.followers.all())
}
