package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

func topRestaurants(t *testing.T, s *apitest.Server, query string) service.TopRestaurants {
	t.Helper()
	return apitest.OK[service.TopRestaurants](t, s.Get(t, shop+"/top-restaurants?"+query))
}

func TestTheWorkedExampleOfRestaurants(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	report := upload(t, s, shop+"/restaurants?wait=true", testdata(t, "dishes.tsv"))
	require.Len(t, report.Errors, 2)
	assert.Equal(t, []int64{198, 21, 91}, []int64{report.Rows, int64(report.Errors[0].Line), int64(report.Errors[1].Line)})
	assert.Equal(t, "152161001", topRestaurants(t, s, "").Results[0].ID)

	s.Patch(t, shop+"/settings?wait=true", `{"restaurants": {"exclude": ["152161001"]}}`).Is(t, http.StatusOK)
	top := topRestaurants(t, s, "")
	got := []string{"restaurant_id,name,rating,dishes,sales"}
	for i, r := range top.Results {
		assert.Equal(t, i+1, r.Rank)
		got = append(got, fmt.Sprintf("%s,%s,%.6f,%d,%d", r.ID, r.Name, r.Rating, r.Dishes, r.Sales))
	}

	assert.Equal(t, strings.Fields(testdata(t, "dishes.top30.csv")), got)
	assert.Equal(t, top.Results[7:12], topRestaurants(t, s, "offset=7&limit=5").Results)
	assert.Equal(t, top.Results, apitest.Rows[service.RankedRestaurant](t, s.SQL(t),
		`SELECT rank, restaurant_id, name, rating, dishes, sales, NULL::json, NULL::json
		FROM covisit.top_restaurants WHERE dataset = 'shop' ORDER BY rank LIMIT 30`))

	type counts struct{ Excluded, Zero, Low, All int64 }
	assert.Equal(t, []counts{{top.Filtered["excluded"], top.Filtered["zero_rating"], top.Filtered["low_sales"], report.Stored}},
		apitest.Rows[counts](t, s.SQL(t), `
			SELECT count(*) FILTER (WHERE out), count(*) FILTER (WHERE NOT out AND rating = 0),
			       count(*) FILTER (WHERE NOT out AND rating <> 0 AND sales < 10), count(*)
			FROM (SELECT *, restaurant_id = '152161001' AS out FROM covisit.dishes) d`))

	bayesian := topRestaurants(t, s, "rank_by=bayesian")
	s = s.Restart(t, apitest.Options{HoldBuilds: true})
	assert.Equal(t, top, topRestaurants(t, s, ""))
	assert.Equal(t, bayesian, topRestaurants(t, s, "rank_by=bayesian"))
}

func TestTheOtherRankingsOfRestaurants(t *testing.T) { //nolint:tparallel // Its cases take turns on one server.
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	upload(t, s, shop+"/restaurants?wait=true", "dish_id,restaurant_id,rating,sales\n"+
		"1,lone,5,10\n1,steady,4.8,10\n2,steady,4.8,10\n3,steady,4.8,10\n1,uneven,4.9,990\n2,uneven,0.9,10\n")

	for query, want := range map[string]string{
		"":                         "lone=5 steady=4.8 uneven=2.9",
		"min_dishes=2":             "steady=4.8 uneven=2.9",
		"rank_by=sales_weighted":   "lone=5 uneven=4.86 steady=4.8",
		"rank_by=bayesian":         "steady=4.425 lone=4.333 uneven=3.829", // The mean of all is 4.2.
		"rank_by=bayesian&prior=0": "lone=5 steady=4.8 uneven=2.9",
	} {
		t.Run(query, func(t *testing.T) {
			var got []string
			for _, r := range topRestaurants(t, s, query).Results {
				got = append(got, fmt.Sprintf("%s=%.4g", r.ID, r.Rating))
			}
			assert.Equal(t, want, strings.Join(got, " "))
		})
	}

	for _, query := range []string{"rank_by=best", "prior=-1", "prior=NaN", "min_dishes=-1"} {
		t.Run(query, func(t *testing.T) {
			s.Get(t, shop+"/top-restaurants?"+query).Fails(t, http.StatusBadRequest, "bad_parameter")
		})
	}
}

func TestARestaurantIsItsLatestNameAndDishes(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	upload(t, s, shop+"/restaurants", "2\t12\" pizza\tr/1\tFirst\t¥18.5\t4.6\t1,200\n1\t\"招牌\"炒饭\tr/1\tSecond\t\t3\t1000+\n")
	first := apitest.OK[service.Restaurant](t, s.Get(t, shop+"/restaurants/r%2F1"))
	assert.Equal(t, []string{"Second", `"招牌"炒饭`}, []string{first.Name, first.Dishes[0].Name})

	report := upload(t, s, shop+"/restaurants?wait=true",
		"1\tRice\tr/1\t\t\t1\t月售123\n1\tRice\tr/1\t\t\t4.8\t月售123\n3\tSoup\tr/1\t\t\t\t5\n4\tTea\tr/1\t\t\t5\t9\n")
	assert.EqualValues(t, 1, report.Duplicates)
	assert.Equal(t, service.Restaurant{ID: "r/1", Name: "Second", Rating: new(4.7), Sales: 1323, Dishes: []service.Dish{
		{ID: "1", Name: "Rice", Rating: 4.8, Sales: 123, Counts: true},
		{ID: "2", Name: `12" pizza`, Price: new(18.5), Rating: 4.6, Sales: 1200, Counts: true},
		{ID: "3", Name: "Soup", Sales: 5, Reason: new("zero_rating")},
		{ID: "4", Name: "Tea", Rating: 5, Sales: 9, Reason: new("low_sales")},
	}}, apitest.OK[service.Restaurant](t, s.Get(t, shop+"/restaurants/r%2F1")))
	assert.EqualValues(t, 4, apitest.OK[service.Dataset](t, s.Get(t, shop)).Restaurants.Rows)

	// A replacement fails on a bad row by default, since it would otherwise lose what that row replaces.
	s.Post(t, shop+"/restaurants?mode=replace", "1\tA\tr2\tB\t1\t4\t20\n2\tA\tr2\tB\t1\tbad\t20\n").Fails(t, http.StatusUnprocessableEntity, "bad_rows")
	upload(t, s, shop+"/restaurants?mode=replace&wait=true", "1\tA\tr2\tB\t1\t4\t20\n")
	s.Get(t, shop+"/restaurants/r%2F1").Fails(t, http.StatusNotFound, "restaurant_not_found")
	assert.Len(t, topRestaurants(t, s, "").Results, 1)
}

func TestListsOfAKindThatIsNotHeldAreEmpty(t *testing.T) { //nolint:tparallel // Its cases take turns on one server.
	t.Parallel()
	s := startShop(t)
	for _, path := range []string{"/top-restaurants", "/word-pairs", "/words", "/texts"} {
		t.Run(path, func(t *testing.T) {
			assert.Contains(t, s.Get(t, shop+path).Is(t, http.StatusOK).Body, `"results":[]`)
			s.Get(t, "/v1/datasets/none"+path).Fails(t, http.StatusNotFound, "dataset_not_found")
		})
	}
	s.Get(t, shop+"/words/tea/neighbors").Fails(t, http.StatusNotFound, "word_not_found")
}
