package restaurants

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/service/internal/export"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/servicetest"
	"github.com/covisit/covisit/store"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

const header = "dish_id,dish_name,restaurant_id,restaurant_name,price,rating,sales\n"

func TestTheServerThatBuiltAndOneThatLoadsGiveTheSameRanking(t *testing.T) {
	t.Parallel()

	first := servicetest.New(t, servicetest.Options{})
	second := servicetest.New(t, servicetest.Options{URL: first.URL})
	builder := New(first.Store, first.Uploader, first.Models)
	loader := New(second.Store, second.Uploader, second.Models)

	first.Work()
	first.Patch(`{"restaurants": {"exclude": ["r3"]}}`)

	// The dishes are made up. The last three do not count, each for another reason.
	_, err := builder.Upload(t.Context(), servicetest.UploadAndWait(header+
		"d1,Soup,r1,Inn,5,5,90\nd2,Stew,r1,Inn,5,2,10\nd3,Pie,r2,Pub,5,4,10\n"+
		"d4,Tart,r2,Pub,5,0,50\nd5,Bun,r2,Pub,5,5,9\nd6,Ale,r3,Bar,5,0,1\n"))
	require.NoError(t, err)

	for name, s := range map[string]*Service{"built": builder, "loaded": loader} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			top, err := s.Top(t.Context(), Query{Dataset: servicetest.Dataset, Page: paging.Page{Limit: 5, Offset: 1}})
			require.NoError(t, err)
			assert.Equal(t, []RankedRestaurant{{Rank: 2, ID: "r1", Name: "Inn", Rating: 3.5, Dishes: 2, Sales: 100}}, top.Results)
			assert.Equal(t, map[string]int64{"excluded": 1, "zero_rating": 1, "low_sales": 1}, top.Filtered)

			top, err = s.Top(t.Context(), Query{Dataset: servicetest.Dataset, Page: paging.Page{Limit: 1}, RankBy: "sales_weighted"})
			require.NoError(t, err)
			assert.Equal(t, []RankedRestaurant{{Rank: 1, ID: "r1", Name: "Inn", Rating: 4.7, Dishes: 2, Sales: 100}}, top.Results)

			file, err := first.Export(s.TopTable(), export.Query{Format: "hadoop"})
			require.NoError(t, err)
			assert.Equal(t, "r2,Pub,4.0\nr1,Inn,3.5\n", file)
		})
	}
}

func TestTheLastRecordOfADishAndTheLastNameWin(t *testing.T) {
	t.Parallel()

	server := servicetest.New(t, servicetest.Options{})
	s := New(server.Store, server.Uploader, server.Models)

	for _, file := range []string{
		"d2,Stew,r1,Old inn,5,1,10\nd2,Stew,r1,,5,2,10\nd1,Soup,r1,New inn,5,1,10\n",
		"d1,Soup,r1,,,5,3\n",
	} {
		_, err := s.Upload(t.Context(), servicetest.Upload(header+file))
		require.NoError(t, err)
	}

	restaurant, err := s.Restaurant(t.Context(), servicetest.Dataset, "r1")
	require.NoError(t, err)

	assert.Equal(t, Restaurant{ID: "r1", Name: "New inn", Rating: new(2.0), Sales: 10, Dishes: []Dish{
		{ID: "d1", Name: "Soup", Rating: 5, Sales: 3, Reason: new("low_sales")},
		{ID: "d2", Name: "Stew", Price: new(5.0), Rating: 2, Sales: 10, Counts: true},
	}}, restaurant)

	_, err = s.Restaurant(t.Context(), servicetest.Dataset, "r2")
	servicetest.RequireCode(t, "restaurant_not_found", err)
}

func TestVersionsRiseWithTheShopsAndWithABuild(t *testing.T) { //nolint:tparallel // One server must stop before the other works.
	t.Parallel()

	server := servicetest.New(t, servicetest.Options{})
	s := New(server.Store, server.Uploader, server.Models)
	server.Store.RegisterModels(server.Models.ForStore()...)

	t.Run("another server makes the first build", func(t *testing.T) {
		other := servicetest.New(t, servicetest.Options{URL: server.URL})
		builder := New(other.Store, other.Uploader, other.Models)
		other.Work()

		_, err := builder.Upload(t.Context(), servicetest.UploadAndWait(header+"d1,Soup,r1,Inn,5,5,90\n"))
		require.NoError(t, err)
	})

	top := func() Top {
		page, err := s.Top(t.Context(), Query{Dataset: servicetest.Dataset, Page: paging.Page{Limit: 1}})
		require.NoError(t, err)

		return page
	}
	search := func() Found {
		page, err := s.Search(t.Context(), SearchQuery{Dataset: servicetest.Dataset, Page: paging.Page{Limit: 1}})
		require.NoError(t, err)

		return page
	}

	unnamed := top()
	_, err := s.UploadShops(t.Context(), servicetest.Upload("restaurant_id,restaurant_name\nr1,New inn\n"))
	require.NoError(t, err)

	named := top()
	require.Equal(t, "New inn", named.Results[0].Name)
	assert.Greater(t, named.Version, unnamed.Version, "the ranking shows a shop's name")

	report, err := s.Upload(t.Context(), servicetest.Upload(header+"d1,Soup,r1,Inn,5,3,90\n"))
	require.NoError(t, err)

	stale := search()
	require.Equal(t, new(5.0), stale.Results[0].Rating)

	server.Work()
	require.Equal(t, store.JobDone, server.Jobs.Await(t.Context(), *report.Job, time.Now().Add(servicetest.Wait)).State)

	built := search()
	require.Equal(t, new(3.0), built.Results[0].Rating)
	assert.Greater(t, built.Version, stale.Version, "a search shows the last build's ratings")
}

func TestASearchHasTheLimitsOfTheCatalogs(t *testing.T) {
	t.Parallel()

	server := servicetest.New(t, servicetest.Options{})
	s := New(server.Store, server.Uploader, server.Models)
	server.Work()

	_, err := s.UploadShops(t.Context(), servicetest.Upload("restaurant_id,restaurant_name\nr1,Inn\n"))
	require.NoError(t, err)

	search := func(text string) error {
		_, err := s.Search(t.Context(), SearchQuery{Dataset: servicetest.Dataset, Search: text, Page: paging.Page{Limit: 1}})
		return err
	}

	require.NoError(t, search(strings.Repeat("a", 512)))
	servicetest.RequireCode(t, "bad_parameter", search(strings.Repeat("a", 513)))
	servicetest.RequireCode(t, "bad_parameter", search("caf\xe9"))
}
