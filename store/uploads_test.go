package store_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/covisit/covisit/store"
)

func (s *server) storedRatings() int64 {
	s.t.Helper()
	return value[int64](s, `SELECT count(*) FROM covisit.ratings`)
}

func TestOverlappingUploads(t *testing.T) {
	t.Parallel()
	for name, replacing := range map[string]bool{"merging": false, "merging and replacing": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newServer(t)
			s.workWith(copyItems)

			const count = 24
			random := rand.New(rand.NewPCG(1, 2))
			pairs := map[string]bool{}
			var uploads errgroup.Group
			for n := range count {
				own := fmt.Sprint("item ", n)
				var users []string
				for u := range 60 {
					if user := fmt.Sprintf("%02d", u); random.IntN(2) == 0 {
						users = append(users, user)
						pairs[user+own], pairs[user+"shared"] = true, true
					}
				}
				uploads.Go(func() error {
					u := store.Upload{Dataset: dataset, Hurry: true, Replace: replacing && n%5 == 0}
					_, err := s.PutRatings(t.Context(), ratings(u, users, own, "shared"))
					return err
				})
			}
			require.NoError(t, uploads.Wait())

			s.await(s.holding().JobID, store.JobDone)
			assert.EqualValues(t, count, s.holding().BuiltVersion)
			assert.Equal(t, s.storedRatings(), s.holding().Rows)
			assert.Equal(t, value[[]string](s, `SELECT ARRAY(SELECT DISTINCT item FROM covisit.ratings ORDER BY 1)`), s.results())
			if !replacing {
				assert.EqualValues(t, len(pairs), s.storedRatings())
			}
		})
	}
}

func TestAnUploadThatFailsMidwayChangesNothing(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.rate("a")
	before := s.holding()

	errBroken := errors.New("broken spool")
	for _, u := range []store.Upload{{Dataset: dataset}, {Dataset: dataset, Replace: true}, {Dataset: "new"}} {
		upload := ratings(u, nil)
		upload.Users = func(yield func(store.UserRatings, error) bool) {
			if yield(store.UserRatings{User: "bob", Ratings: []store.Rating{{Item: "b"}}}, nil) {
				yield(store.UserRatings{}, errBroken)
			}
		}
		_, err := s.PutRatings(t.Context(), upload)
		require.ErrorIs(t, err, errBroken)
	}

	assert.Equal(t, before, s.holding())
	assert.EqualValues(t, 1, s.storedRatings())
	_, err := s.Dataset(t.Context(), "new")
	require.ErrorIs(t, err, store.ErrNoDataset)
}

func TestUploadsUnderOneKeyAreStoredOnce(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	u := store.Upload{Dataset: dataset, Key: "k", Fingerprint: []byte("same")}
	var uploads errgroup.Group
	for range 6 {
		uploads.Go(func() error {
			receipt, err := s.PutRatings(t.Context(), ratings(u, []string{"ann"}, "a", "b"))
			assert.EqualValues(t, 2, receipt.Stored)
			return err
		})
	}
	require.NoError(t, uploads.Wait())
	assert.EqualValues(t, 1, s.holding().DataVersion)

	u.Fingerprint = []byte("other")
	_, err := s.PutRatings(t.Context(), ratings(u, []string{"ann"}, "c"))
	require.ErrorIs(t, err, store.ErrKeyReused)
}
