package store_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/store"
)

func (s *server) startDeleting() <-chan error {
	deleted := make(chan error, 1)
	go func() {
		_, err := s.DeleteDataset(s.t.Context(), dataset)
		deleted <- err
	}()
	return deleted
}

// assertEmpty looks at every table that could hold something of a dataset, those of later migrations too.
func (s *server) assertEmpty() {
	s.t.Helper()
	tables := value[[]string](s, `
		SELECT array_agg(tablename::text) FROM pg_tables
		WHERE schemaname = 'covisit' AND tablename NOT IN ('migrations', 'signing_secret', 'token_endings')
		  AND (tablename = 'river_job' OR tablename NOT LIKE 'river%')`)
	require.Contains(s.t, tables, "user_ratings")
	for _, table := range tables {
		assert.Zero(s.t, value[int](s, `SELECT count(*) FROM covisit.`+table), table)
	}
}

func TestDeletingWhileABuildComputes(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	stop := s.work()
	s.complete(s.put(store.Upload{Dataset: dataset, Key: "k", Fingerprint: []byte("f")}, "a"))
	s.rate("b")
	b := s.nextBuild()
	s.rate("c")

	require.NoError(t, receive(t, s.startDeleting()))
	receive(t, b.interrupted)
	require.NoError(t, b.PutRatedItems(t.Context(), func(yield func(store.RatedItem) bool) { yield(store.RatedItem{ID: "late"}) }))
	b.outcome <- nil
	stop()
	s.assertEmpty()
	require.ErrorIs(t, receive(t, s.startDeleting()), store.ErrNoDataset)
}

func TestDeletingWhileABuildWrites(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	stop := s.work()
	s.complete(s.rate("a")) // A first build keeps nobody waiting.
	s.rate("b")
	b := s.write(s.nextBuild())

	deleted := s.startDeleting()
	s.awaitBlocked()
	b.outcome <- nil
	require.NoError(t, receive(t, deleted))
	stop()
	s.assertEmpty()
}

func TestDeletingDuringAnUpload(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	upload := ratings(store.Upload{Dataset: dataset, Key: "k", Fingerprint: []byte("f")}, []string{"ann", "bob"}, "a")
	users := upload.Users
	var deleted <-chan error
	upload.Users = func(yield func(store.UserRatings, error) bool) {
		deleted = s.startDeleting()
		s.awaitBlocked()
		users(yield)
	}

	_, err := s.PutRatings(t.Context(), upload)
	require.NoError(t, err)
	require.NoError(t, receive(t, deleted))
	s.assertEmpty()
}

func TestTimesAreUTCWhateverTheDatabasesZone(t *testing.T) {
	t.Parallel()
	s := openServer(t, pgtest.URL(t)+"&timezone=Asia/Tokyo")
	s.work()
	assert.Equal(t, time.UTC, s.complete(s.rate("a")).CreatedAt.Location())
	assert.Equal(t, time.UTC, s.holding().BuiltAt.Location())
}
