package api_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/apitest"
)

// startExploring returns two servers whose scenario explores a catalog of two items, for a user who likes a third. The
// tea is alike that one, so it comes before the saw unless it has been shown more.
func startExploring(t *testing.T) []*apitest.Server {
	t.Helper()

	s := apitest.Start(t, apitest.Options{})
	upload(t, s, shop+"/items", "item,title,categories\nliked,Green tea,tea\ntea,Black tea,tea\nsaw,Hand saw,tools\n")
	upload(t, s, shop+"/ratings?wait=true", "ann,liked\n")
	s.Put(t, home, `{"sources": ["popular"], "explore": 1}`).Is(t, 200)

	return []*apitest.Server{s, s.Another(t, apitest.Options{HoldBuilds: true})}
}

func assertExplored(t *testing.T, servers []*apitest.Server, want ...string) {
	t.Helper()

	for i, s := range servers {
		var explored []string
		for _, row := range apitest.OK[itemList](t, s.Get(t, home+"/items?user=ann")).Results {
			require.Equal(t, "explore", row.Source)
			explored = append(explored, row.Item)
		}

		assert.Equal(t, want, explored, "server %d", i)
	}
}

// showItem stores so many impressions of an item, in one upload.
func showItem(t *testing.T, s *apitest.Server, user, item string, times int) {
	t.Helper()

	var rows strings.Builder
	for n := range times {
		fmt.Fprintf(&rows, "%s,%s,%d\n", user, item, 1_700_000_000+n)
	}
	upload(t, s, shop+"/events?type=impression", "user,item,time\n"+rows.String())
}

func TestAnItemThatIsShownOftenGivesWayOnEveryServer(t *testing.T) {
	t.Parallel()
	servers := startExploring(t)
	assertExplored(t, servers, "tea", "saw")

	showItem(t, servers[0], "bob", "tea", 19)
	assertExplored(t, servers, "tea", "saw")

	showItem(t, servers[0], "cy", "tea", 1)
	assertExplored(t, servers, "saw", "tea")

	showItem(t, servers[1], "bob", "saw", 80)
	assertExplored(t, servers, "tea", "saw")
}

func TestImpressionsCountForExploringBesideManyRatings(t *testing.T) {
	t.Parallel()
	servers := startExploring(t)

	var ratings strings.Builder
	for n := range 100 {
		fmt.Fprintf(&ratings, "fan%d,tea\nfan%d,saw\n", n, n)
	}
	upload(t, servers[0], shop+"/ratings?wait=true", ratings.String())
	assertExplored(t, servers, "tea", "saw")

	showItem(t, servers[0], "bob", "tea", 20)
	assertExplored(t, servers, "saw", "tea")
}

func TestReloadingAPageDoesNotChangeWhatIsExplored(t *testing.T) {
	t.Parallel()
	servers := startExploring(t)

	for range 10 {
		rows := apitest.OK[itemList](t, servers[0].Get(t, home+"/items?user=ann&limit=1&record=true")).Results
		require.Len(t, rows, 1)
		assert.Equal(t, "tea", rows[0].Item)
	}

	require.Len(t, apitest.OK[itemList](t, servers[0].Get(t, shop+"/users/ann/impressions?limit=100")).Results, 10)
	assertExplored(t, servers, "tea", "saw")
}

func TestErasedImpressionsDoNotCountForExploring(t *testing.T) {
	t.Parallel()

	for _, erased := range []string{"users/bob", "items/tea"} {
		t.Run(erased, func(t *testing.T) {
			t.Parallel()
			servers := startExploring(t)

			// The saw's impression outlasts the erasure, so the servers still have something to count.
			showItem(t, servers[0], "cy", "saw", 1)
			showItem(t, servers[0], "bob", "tea", 100)
			assertExplored(t, servers, "saw", "tea")

			servers[0].Delete(t, shop+"/"+erased+"?wait=true").Is(t, 200)
			upload(t, servers[0], shop+"/items", "item,title,categories\ntea,Black tea,tea\n")
			assertExplored(t, servers, "tea", "saw")
		})
	}
}

func TestImpressionsCountInStepsOnceThereAreManyBatches(t *testing.T) {
	t.Parallel()
	servers := startExploring(t)
	showItem(t, servers[0], "cy", "saw", 1)

	// From here on a step is 256 batches, and the next one ends two batches later.
	apitest.Rows[struct{ Batch int64 }](t, servers[0].SQL(t), `UPDATE covisit.event_streams SET last_batch = 25598 RETURNING last_batch`)

	showItem(t, servers[0], "bob", "tea", 100)
	assertExplored(t, servers, "tea", "saw")

	showItem(t, servers[0], "cy", "saw", 1)
	assertExplored(t, servers, "saw", "tea")

	// A server that counts only now agrees with those that have counted before.
	showItem(t, servers[0], "cy", "saw", 400)
	late := servers[0].Another(t, apitest.Options{HoldBuilds: true})
	assertExplored(t, slices.Concat(servers, []*apitest.Server{late}), "saw", "tea")
}

func TestOnlyTheNewestImpressionsCountForExploring(t *testing.T) {
	t.Parallel()
	servers := startExploring(t)

	showItem(t, servers[0], "bob", "tea", 100)
	upload(t, servers[0], shop+"/events?type=impression", "user,item\n"+strings.Repeat("cy,other\n", 99_999))
	assertExplored(t, servers, "saw", "tea")

	showItem(t, servers[0], "cy", "other", 1)
	assertExplored(t, servers, "tea", "saw")
}
