package store_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/store"
)

func TestUsersAreThoseOfRatingsAndEventsOnceEachInOrder(t *testing.T) { //nolint:tparallel // The subtests share a database.
	t.Parallel()
	s := newServer(t)

	random := rand.New(rand.NewPCG(1, 2))
	someUser := func() string {
		prefixes := []string{"", "a", "B", "é", "用户", "a b"}
		return prefixes[random.IntN(len(prefixes))] + strconv.Itoa(random.IntN(30))
	}

	all := map[string]bool{}
	for range 60 {
		all[someUser()] = true
	}
	_, err := s.PutRatings(t.Context(), ratings(store.Upload{Dataset: dataset}, slices.Sorted(maps.Keys(all)), "tea"))
	require.NoError(t, err)

	for range 5 {
		events := make([]store.Event, 40)
		for i := range events {
			events[i] = store.Event{User: someUser(), Item: "tea", Time: time.Unix(1e9, 0)}
			all[events[i].User] = true
		}
		s.putBatch(dataset, events...)
	}
	s.putBatch("other", store.Event{User: "stranger", Item: "tea", Time: time.Unix(1e9, 0)})
	want := slices.Sorted(maps.Keys(all))

	for _, limit := range []int{1, 7, 1000} {
		t.Run("in pages of "+strconv.Itoa(limit), func(t *testing.T) {
			after := ""
			for wantPage := range slices.Chunk(want, limit) {
				page, err := s.Users(t.Context(), dataset, after, limit)
				require.NoError(t, err)
				require.Equal(t, wantPage, page)
				after = page[len(page)-1]
			}

			page, err := s.Users(t.Context(), dataset, after, limit)
			require.NoError(t, err)
			assert.Empty(t, page)
		})
	}

	t.Run("exported", func(t *testing.T) {
		versions, err := s.Versions(t.Context(), dataset, store.KindRatings)
		require.NoError(t, err)

		var exported []string
		require.NoError(t, s.ExportUsers(t.Context(), versions.DatasetID, func(user string) error {
			exported = append(exported, user)
			return nil
		}))
		assert.Equal(t, want, exported)
	})
}
