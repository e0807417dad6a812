package api_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

// tastes makes up ratings by users who each like one of six groups of items.
func tastes(users int) string {
	random := rand.New(rand.NewPCG(1, 2))
	var file strings.Builder
	for user := range users {
		for range 8 {
			fmt.Fprintf(&file, "u%d,g%d-%d,%d\n", user, user%6, random.IntN(20), 1+random.IntN(5))
		}
	}
	return file.String()
}

func TestEveryMeasureServesTheSumThatItExplains(t *testing.T) { //nolint:tparallel // Its cases take turns on one server.
	t.Parallel()
	builder := apitest.Start(t, apitest.Options{})
	loader := builder.Another(t, apitest.Options{HoldBuilds: true})
	conn := builder.SQL(t)
	upload(t, builder, shop+"/ratings", tastes(60))
	rated := apitest.OK[service.Ranking[service.Rating]](t, builder.Get(t, shop+"/users/u1/ratings?limit=100")).Results
	require.Greater(t, len(rated), 5)

	firstScores := map[float64]bool{}
	for _, measure := range compute.Measures() {
		t.Run(string(measure), func(t *testing.T) {
			builder.Patch(t, shop+"/settings?wait=true", fmt.Sprintf(`{"ratings": {"measure": %q, "preference": "rating"}}`, measure)).Is(t, 200)
			terms := map[string][]service.Reason{}
			for _, rating := range rated {
				for _, row := range apitest.OK[itemList](t, loader.Get(t, shop+"/items/"+rating.Item+"/similar?limit=1000")).Results {
					terms[row.Item] = append(terms[row.Item], service.Reason{Item: rating.Item, Contribution: rating.Rating * row.Score})
				}
			}
			const route = shop + "/users/u1/recommendations?explain=true&fallback=false&offset=1"
			list := apitest.OK[itemList](t, builder.Get(t, route)).Results
			require.Equal(t, list, apitest.OK[itemList](t, loader.Get(t, route)).Results)
			inSQL := apitest.Rows[service.ScoredItem](t, conn, `SELECT item, '', score, source, NULL, NULL, NULL FROM covisit.recommendations('shop', 'u1', 11) ORDER BY rank`)
			require.Len(t, list, 10)
			for i, row := range list {
				want, sum := terms[row.Item], 0.0
				for _, term := range want {
					sum += term.Contribution
				}
				slices.SortFunc(want, func(a, b service.Reason) int {
					return cmp.Or(cmp.Compare(b.Contribution, a.Contribution), cmp.Compare(a.Item, b.Item))
				})
				require.InEpsilon(t, sum, row.Score, 1e-12)
				require.InEpsilon(t, sum, inSQL[i+1].Score, 1e-12)
				require.Equal(t, want[:min(5, len(want))], row.Because)
			}
			firstScores[list[0].Score] = true
		})
	}

	require.Len(t, firstScores, len(compute.Measures()), "two measures gave the same score")
}

func TestOtherMeasuresIgnoreTheRatingByDefault(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	s.Patch(t, shop+"/settings", `{"ratings": {"measure": "cosine"}}`).Is(t, 200)
	upload(t, s, shop+"/ratings?wait=true", "ann,tea,5\nann,jam,5\nbob,tea,3\n")
	list := apitest.OK[itemList](t, s.Get(t, shop+"/users/bob/recommendations")).Results
	require.InEpsilon(t, 1/math.Sqrt2, list[0].Score, 1e-12)
}

func TestParametersShowOnceTheyMatter(t *testing.T) {
	t.Parallel()
	s := startShop(t)

	patch := func(ratings string) service.RatingSettings {
		return apitest.OK[service.Settings](t, s.Patch(t, shop+"/settings?wait=true", `{"ratings": `+ratings+`}`)).Ratings
	}

	usual := compute.DefaultParameters().RP3
	require.Equal(t, service.RatingSettings{Measure: compute.RP3, MinSupport: 1, RP3: &usual}, patch(`{"measure": "rp3"}`))
	before := scores(t, s.Get(t, shop+"/items/i101/similar"))
	require.Equal(t, &compute.RP3Parameters{Alpha: usual.Alpha, Gamma: usual.Gamma}, patch(`{"rp3": {"beta": 0}}`).RP3)
	require.NotEqual(t, before, scores(t, s.Get(t, shop+"/items/i101/similar")))
	require.NotNil(t, patch(`{"measure": null}`).RP3)
	require.Nil(t, patch(`{"rp3": {"beta": null}}`).RP3)

	for body, cause := range map[string]string{`{"ridge": {"lambda": -1}}`: "ridge.lambda is -1", `{"ridge": {"lamda": 1}}`: "lamda", `{"measure": "ease"}`: "cosine"} {
		t.Run(body, func(t *testing.T) {
			t.Parallel()
			require.Contains(t, s.Patch(t, shop+"/settings", `{"ratings": `+body+`}`).Fails(t, 422, "bad_setting").Detail, cause)
		})
	}
}

func TestTheCatalogHelpsWithNewUsersAndNewItems(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	upload(t, s, shop+"/ratings?wait=true", "a,tea\nb,tea\nc,tea\na,jam\nd,saw\ne,saw\nd,axe\n")
	upload(t, s, shop+"/items", "item,categories\ntea,food\njam,food\nsaw,tools\naxe,tools\nfile,tools\n")

	require.Equal(t, []string{"saw=0 category", "axe=0 category"}, scores(t, s.Get(t, shop+"/items/file/similar")))
	require.Empty(t, scores(t, s.Get(t, shop+"/items/file/similar?fallback=false")))
	require.Equal(t, []string{"axe=1"}, scores(t, s.Get(t, shop+"/items/saw/similar")))
	visitor := s.Post(t, shop+"/recommendations?explain=true", `{"items": [{"item": "file"}]}`)
	require.Equal(t, []string{"saw=0 category", "axe=0 category", "tea=0 popular", "jam=0 popular"}, scores(t, visitor))
	require.Equal(t, []service.Reason{}, apitest.OK[itemList](t, visitor).Results[0].Because)

	upload(t, s, shop+"/items", `{"item": "tea", "hidden": true}`)
	require.Equal(t, []service.ScoredItem{{Item: "jam", Score: 1, Source: "model", Because: []service.Reason{}}},
		apitest.OK[itemList](t, s.Get(t, shop+"/users/b/recommendations?explain=true&limit=1")).Results)
}

func TestABatchIsRefusedWholeOrAnsweredInOrder(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	const route = shop + "/recommendations/batch"
	lists := apitest.OK[service.Ranking[service.UserList]](t, s.Post(t, route+"?fallback=false", `{"users": ["u3", 7, "u3"]}`)).Results
	own := apitest.OK[itemList](t, s.Get(t, shop+"/users/u3/recommendations?fallback=false")).Results
	require.NotEmpty(t, own)
	require.Equal(t, []service.UserList{{User: "u3", Results: own}, {User: "7", Results: []service.ScoredItem{}}, {User: "u3", Results: own}}, lists)

	users := func(n int) string { return `{"users": [` + strings.Repeat(`"u1",`, n-1) + `"u1"]}` }
	s.Post(t, route, users(1000)).Is(t, 200)
	s.Post(t, route, users(1001)).Fails(t, 413, "too_many_users")
	s.Post(t, route, `{"users": [""]}`).Fails(t, 422, "bad_body")
	s.Post(t, route, `{}`).Fails(t, 422, "bad_body")
	s.Post(t, "/v1/datasets/none/recommendations/batch", users(1)).Fails(t, 404, "dataset_not_found")
}
