package demo_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/adapter/demo"
	"github.com/covisit/covisit/internal/testkit/apitest"
)

func TestTheShopIsTrainedOnceAndItsListsMakeSense(t *testing.T) {
	t.Parallel()
	const shop = "/v1/datasets/" + demo.ShopDataset

	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	require.NoError(t, demo.LoadShop(t.Context(), s.Service))

	type job struct {
		Type, State string
		Result      struct{ Ranker string }
	}
	trainings := func() []job {
		var found []job
		for _, j := range apitest.OK[struct{ Results []job }](t, s.Get(t, "/v1/jobs")).Results {
			if j.Type == "train" {
				found = append(found, j)
			}
		}
		return found
	}
	require.Len(t, trainings(), 1)

	s.RunBuilds(t)
	for trainings()[0].State == "queued" || trainings()[0].State == "running" {
		time.Sleep(50 * time.Millisecond)
	}

	require.NoError(t, demo.LoadShop(t.Context(), s.Service))
	require.Len(t, trainings(), 1, "a restart neither loads nor trains again")
	assert.Equal(t, "learned", trainings()[0].Result.Ranker)

	withEspresso := []string{"espresso-beans", "espresso-cups", "milk-frother", "bean-jar", "moka-pot"}
	for route, sensible := range map[string][]string{
		"/users/u1/for-you":                withEspresso,
		"/scenarios/home/items?user=u1":    withEspresso,
		"/users/u1/again":                  {"coffee"},
		"/items/coffee/bought-together":    {"filters"},
		"/scenarios/cart/items?item=grill": {"grill-tongs", "grill-brush", "skewers", "charcoal", "firelighters"},
		"/trending?sort=rising":            {"heated-blanket", "wool-blanket", "hot-water-bottle", "bed-socks"},
	} {
		t.Run(route, func(t *testing.T) {
			t.Parallel()

			rows := apitest.OK[struct{ Results []struct{ Item string } }](t, s.Get(t, shop+route)).Results
			require.NotEmpty(t, rows)
			assert.Contains(t, sensible, rows[0].Item)
		})
	}
}
