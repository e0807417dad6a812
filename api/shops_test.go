package api_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/client"
	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

// startTown starts a server whose shop has made-up restaurants. Number 5 has no shop, 6 no dish, and 7 no dish that counts.
func startTown(t *testing.T) *apitest.Server {
	t.Helper()
	s := apitest.Start(t, apitest.Options{})

	upload(t, s, shop+"/restaurants?wait=true", "dish_id,restaurant_id,restaurant_name,rating,sales\n"+
		"a,1,Old name,4.9,10\nb,1,,5,2\na,2,Chez Zoé,4.5,90\nb,2,,3.5,10\na,3,南岸面坊,4.7,50\na,4,Noodle Bar,4.8,20\nb,4,,0,99\n"+
		"a,5,Corner Noodles,3,10\na,7,Quiet,5,1\n")
	upload(t, s, shop+"/shops", "restaurant_id,restaurant_name,city,cuisines,fee\n"+
		"1,Golden Noodle,Lyon,Chinese|Thai,2\n2,,Lyon,French,6\n3,,Brest,Chinese,4\n4,,Brest,,2\n6,Not open,Lyon,Thai,1\n")

	return s
}

// ranking spells a ranking as "group rank:ID".
func ranking(t *testing.T, s *apitest.Server, query string) string {
	t.Helper()

	var spelled []string
	for _, row := range apitest.OK[struct{ Results []map[string]json.RawMessage }](t, s.Get(t, shop+"/top-restaurants?"+escaped(query))).Results {
		spelled = append(spelled, strings.ReplaceAll(fmt.Sprintf("%s %s:%s", row["group"], row["rank"], row["restaurant_id"]), `"`, ""))
	}
	return strings.Join(strings.Fields(strings.Join(spelled, ", ")), " ")
}

func TestRestaurantsAreRankedByFilterAndByGroup(t *testing.T) {
	t.Parallel()
	s := startTown(t)

	for query, want := range map[string]string{
		`filter=restaurant.city=="Brest"`:                          "1:4, 2:3",
		`filter="Chinese" in restaurant.cuisines`:                  "1:1, 2:3",
		`filter=restaurant.name contains "Noodle"`:                 "1:1, 2:4, 3:5",
		`filter=restaurant.fee>100`:                                "",
		`group_by=city`:                                            "Brest 1:4, Brest 2:3, Lyon 1:1, Lyon 2:2, null 1:5",
		`group_by=city&limit=1`:                                    "Brest 1:4, Lyon 1:1, null 1:5",
		`group_by=city&offset=1`:                                   "Brest 2:3, Lyon 2:2",
		`group_by=city&min_dishes=2`:                               "Lyon 1:2",
		`group_by=cuisines`:                                        "Chinese 1:1, Chinese 2:3, French 1:2, Thai 1:1, null 1:4, null 2:5",
		`group_by=fee&filter=restaurant.fee<5`:                     "2 1:1, 2 2:4, 4 1:3",
		`group_by=city&filter=restaurant.id!="5"&rank_by=bayesian`: "Brest 1:4, Brest 2:3, Lyon 1:1, Lyon 2:2",
	} {
		t.Run(query, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, want, ranking(t, s, query))
		})
	}

	top := apitest.OK[client.TopRestaurants](t, s.Get(t, shop+"/top-restaurants?fields=city,fee&rank_by=bayesian"))
	assert.Equal(t, "Golden Noodle", top.Results[0].Name)
	assert.Equal(t, &client.Properties{"city": []byte(`"Lyon"`), "fee": []byte(`2`)}, top.Results[0].Properties)
	assert.Equal(t, &client.ListNotes{"1 of the 5 ranked restaurants have no shop of their restaurant_id, and so no properties."}, top.Notes)

	assert.Equal(t, "rank,restaurant_id,name,rating,dishes,sales,group,fee\n1,4,Noodle Bar,4.8,1,20,Brest,2\n"+
		"1,2,Chez Zoé,4.4,2,100,Lyon,6\n1,5,Corner Noodles,3,1,10,,\n",
		exported(t, s, `top-restaurants?bom=false&`+escaped(`rank_by=sales_weighted&group_by=city&limit=1&fields=fee&filter=restaurant.id!="1"`)))

	assert.Contains(t, s.Get(t, shop+"/top-restaurants?group_by=citty").Fails(t, 400, "unknown_property").Detail, `"city"`)
	s.Get(t, shop+"/top-restaurants?filter=restaurant.town==1").Fails(t, 400, "bad_expression")
	s.Get(t, shop+"/export/top-restaurants?group_by=city&format=hadoop").Fails(t, 400, "bad_parameter")
}

func TestGroupsEqualThoseOfAWindowQuery(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})

	// Few different ratings and sales make many ties.
	random := rand.New(rand.NewPCG(1, 8))
	dishes, shops := "dish_id,restaurant_id,rating,sales\n", "restaurant_id,city,fee\n"
	for restaurant := range 300 {
		shops += fmt.Sprintf("%d,c%d,%d\n", restaurant, random.IntN(7), random.IntN(10))
		for dish := range random.IntN(5) {
			dishes += fmt.Sprintf("%d,%d,4.%d,%d\n", dish, restaurant, random.IntN(3), 5+5*random.IntN(3))
		}
	}
	upload(t, s, shop+"/shops", shops)
	upload(t, s, shop+"/restaurants?wait=true", dishes)

	type row struct {
		Group string
		Rank  int
		ID    string `json:"restaurant_id"`
	}

	for rankBy, mean := range map[string]string{
		"mean":           "avg(stars)",
		"sales_weighted": "sum(stars * sales) / sum(sales)",
		"bayesian":       "(sum(stars) + 5 * (SELECT avg(stars) FROM counted)) / (count(*) + 5)",
	} {
		t.Run(rankBy, func(t *testing.T) {
			t.Parallel()
			want := apitest.Rows[row](t, s.SQL(t), `
				WITH counted AS (SELECT restaurant_id, rating::numeric(40, 30) AS stars, sales FROM covisit.dishes WHERE sales >= 10)
				SELECT * FROM (
					SELECT properties ->> 'city' AS city,
						row_number() OVER (PARTITION BY properties ->> 'city' ORDER BY round(`+mean+`, 20) DESC, sum(sales) DESC, restaurant_id) AS rank,
						restaurant_id
					FROM counted JOIN covisit.shops USING (restaurant_id)
					WHERE (properties -> 'fee')::numeric < 8 GROUP BY restaurant_id, properties
				) ranked WHERE rank <= 12 ORDER BY city, rank`)
			require.Len(t, want, 7*12)

			query := "top-restaurants?group_by=city&limit=12&filter=restaurant.fee%3C8&rank_by=" + rankBy
			assert.Equal(t, want, apitest.OK[struct{ Results []row }](t, s.Get(t, shop+"/"+query)).Results)
			assert.Equal(t, want, exportedRows[row](t, s, query+"&format=jsonl"))
		})
	}
}

func TestAChangeOfShopsAppliesToTheNextAnswerOfEveryServer(t *testing.T) {
	t.Parallel()
	s := startTown(t)
	s.HoldBuilds()
	other := s.Another(t, apitest.Options{HoldBuilds: true})
	require.Equal(t, "1:4, 2:3", ranking(t, other, `filter=restaurant.city=="Brest"`))

	report := upload(t, s, shop+"/shops?wait=true", `{"id": "1", "city": "Brest", "fee": "free"}`+"\n"+`{"id": "4", "city": null}`)
	assert.Nil(t, report.Job)
	requireNotes(t, report, `{"restaurants": {"properties": {"fee": "text"}}}`)
	assert.Equal(t, "1:1, 2:3", ranking(t, other, `filter=restaurant.city=="Brest"`))

	s.Patch(t, shop+"/settings?wait=true", `{"restaurants": {"properties": {"fee": "text"}}}`).Is(t, http.StatusOK)
	assert.Equal(t, "1:1", ranking(t, other, `filter=restaurant.fee=="free"`))
	assert.Contains(t, other.Get(t, shop+"/restaurants/1").Body, `"name":"Golden Noodle"`, "what an upload lacks is kept")

	for _, format := range []string{"csv", "jsonl", "parquet"} {
		s.Patch(t, "/v1/datasets/"+format+"/settings", s.Get(t, shop+"/settings").Body).Is(t, http.StatusOK)
		upload(t, s, "/v1/datasets/"+format+"/shops", exported(t, s, "shops?format="+format))
		assert.Equal(t, exported(t, s, "shops"), s.Get(t, "/v1/datasets/"+format+"/export/shops").Body, format)
	}

	upload(t, s, shop+"/shops?mode=replace", "restaurant_id,city\n5,Brest\n")
	assert.Equal(t, "1:5", ranking(t, other, `filter=restaurant.city=="Brest"`))
	assert.EqualValues(t, 1, apitest.OK[service.Dataset](t, s.Get(t, shop)).Shops.Rows)
}

func TestRestaurantsAreFoundByName(t *testing.T) {
	t.Parallel()
	s := startTown(t)

	found := func(query string) string {
		list := apitest.OK[client.FoundRestaurants](t, s.Get(t, shop+"/restaurants?"+escaped(query)))
		spelled := []string{fmt.Sprint(list.Total, ":")}
		for _, row := range list.Results {
			spelled = append(spelled, row.RestaurantID)
		}
		return strings.Join(spelled, " ")
	}

	assert.Equal(t, "3: 4 1 5", found("q=noodle"))
	assert.Equal(t, "3: 1", found("q=noodle&limit=1&offset=1"))
	assert.Equal(t, "1: 1", found(`q=nood&filter=restaurant.city=="Lyon"`))
	assert.Equal(t, "1: 2", found("q=ZOE"))
	assert.Equal(t, "1: 3", found("q=面"))
	assert.Equal(t, "0:", found("q=old"), "the shop's name replaces that of the dishes")
	assert.Equal(t, "7: 1 2 3 4 5 6 7", found("q="))

	assert.Contains(t, s.Get(t, shop+"/restaurants?q=chez&fields=fee").Body,
		`{"restaurant_id":"2","name":"Chez Zoé","rating":4,"dishes":2,"sales":100,"properties":{"fee":6}}`)
	assert.JSONEq(t, `{"restaurant_id": "6", "name": "Not open", "rating": null, "sales": 0, "dishes": [],
		"properties": {"city": "Lyon", "cuisines": ["Thai"], "fee": 1}}`, s.Get(t, shop+"/restaurants/6").Body)

	upload(t, s, shop+"/restaurants", "dish_id,restaurant_id,restaurant_name,rating,sales\na,8,Noodle,1,1\n")
	assert.Equal(t, "4: 8 4 1 5", found("q=noodle"))

	assert.Contains(t, s.Delete(t, shop+"/restaurants/1?wait=true").Is(t, http.StatusOK).Body, `"shops":1`)
	s.Delete(t, shop+"/restaurants/6?wait=true").Is(t, http.StatusOK)
	assert.Equal(t, "6: 2 3 4 5 7 8", found("q="))
	s.Get(t, shop+"/restaurants/6").Fails(t, 404, "restaurant_not_found")

	s.Delete(t, shop).Is(t, http.StatusNoContent)
	assert.Empty(t, apitest.Rows[struct{ ID string }](t, s.SQL(t), `SELECT restaurant_id FROM covisit.shop_records`))
}

func TestTheRemovedDishesAreThoseThatTheRankingCounts(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	s.Patch(t, shop+"/settings", `{"restaurants": {"exclude": ["152161001"]}}`).Is(t, http.StatusOK)
	stored := upload(t, s, shop+"/restaurants?wait=true", testdata(t, "dishes.tsv")).Stored

	counts := topRestaurants(t, s, "").Filtered
	counts["any"] = counts["excluded"] + counts["zero_rating"] + counts["low_sales"]

	for reason, count := range counts {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			all := apitest.OK[service.Dishes](t, s.Get(t, shop+"/dishes?limit=1000&filtered="+reason))
			require.Positive(t, count)
			require.Len(t, all.Results, int(count))

			var paged []service.ListedDish
			for offset := 0; offset <= int(count); offset += 3 {
				page := apitest.OK[service.Dishes](t, s.Get(t, fmt.Sprintf("%s/dishes?limit=3&offset=%d&filtered=%s", shop, offset, reason)))
				assert.EqualValues(t, count, page.Total)
				paged = append(paged, page.Results...)
			}
			assert.Equal(t, all.Results, paged)

			for i, dish := range exportedRows[service.ListedDish](t, s, "dishes?format=jsonl&filtered="+reason) {
				assert.Equal(t, all.Results[i], dish)
				assert.Contains(t, []string{*dish.Reason, "any"}, reason)
			}
		})
	}

	assert.EqualValues(t, stored, apitest.OK[service.Dishes](t, s.Get(t, shop+"/dishes")).Total)
	s.Get(t, shop+"/dishes?filtered=stale").Fails(t, 400, "bad_parameter")
}
