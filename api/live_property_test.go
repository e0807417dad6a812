package api_test

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

type play struct {
	User, Item string
	Second     int
}

type liveSettings struct{ Window, Horizon, Repeat, Support, Basket int }

// naiveRelated follows the definitions over all plays at once.
func naiveRelated(all []play, o liveSettings, a string) []service.RelatedItem {
	newest := slices.MaxFunc(all, func(x, y play) int { return x.Second - y.Second }).Second / o.Window
	baskets, plays, seen := map[play]map[string]bool{}, map[string]float64{}, map[play]bool{}
	for _, p := range all {
		if p.Second/o.Window <= newest-(o.Horizon+o.Window-1)/o.Window {
			continue
		}
		if slice := (play{p.User, p.Item, p.Second / max(o.Repeat, 1)}); o.Repeat == 0 || !seen[slice] {
			seen[slice] = true
			plays[p.Item]++
		}
		key := play{User: p.User, Second: p.Second / o.Window}
		if baskets[key] == nil {
			baskets[key] = map[string]bool{}
		}
		baskets[key][p.Item] = true
	}

	var total float64
	holding, together := map[string]float64{}, map[string]float64{}
	for _, basket := range baskets {
		if len(basket) <= o.Basket {
			total++
			for b := range basket {
				if holding[b]++; basket[a] && b != a {
					together[b]++
				}
			}
		}
	}

	rows := []service.RelatedItem{}
	for b, n := range together {
		if int(n) >= o.Support {
			rows = append(rows, service.RelatedItem{
				Item: b, Together: int64(n), Relatedness: n / (plays[a] * plays[b]), Confidence: n / holding[a], Lift: n * total / (holding[a] * holding[b]),
			})
		}
	}

	slices.SortFunc(rows, func(x, y service.RelatedItem) int {
		return cmp.Or(cmp.Compare(y.Relatedness, x.Relatedness), cmp.Compare(x.Item, y.Item))
	})
	return rows
}

func TestLiveListsAndSQLAgreeWithANaiveBatch(t *testing.T) {
	t.Parallel()
	builder := apitest.Start(t, apitest.Options{})
	servers := []*apitest.Server{builder, builder.Another(t, apitest.Options{HoldBuilds: true})}
	conn := builder.SQL(t)
	items := []string{"a", "b", "c", "d"}
	runs, listed := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		runs++
		name := fmt.Sprint("live", runs)
		dataset := "/v1/datasets/" + name
		var (
			all []play
			o   liveSettings
		)
		for step := range 3 {
			s := servers[rapid.IntRange(0, 1).Draw(t, "server")]
			if step == 0 || rapid.Bool().Draw(t, "change settings") {
				o = liveSettings{
					rapid.IntRange(5, 30).Draw(t, "window"), rapid.IntRange(20, 90).Draw(t, "horizon"), rapid.IntRange(0, 20).Draw(t, "repeat"),
					rapid.IntRange(1, 2).Draw(t, "support"), rapid.IntRange(2, 4).Draw(t, "basket"),
				}
				s.Patch(t, dataset+"/settings", fmt.Sprintf(
					`{"events": {"window_seconds": %d, "horizon_seconds": %d, "repeat_seconds": %d, "min_support": %d, "max_basket": %d}}`,
					o.Window, o.Horizon, o.Repeat, o.Support, o.Basket)).Is(t, http.StatusOK)
			}
			var file strings.Builder
			file.WriteString("user,item,time\n")
			for range 20 {
				p := play{
					rapid.SampledFrom([]string{"u", "v", "w"}).Draw(t, "user"), rapid.SampledFrom(items).Draw(t, "item"),
					25*step + rapid.IntRange(0, 60).Draw(t, "second"),
				}
				all = append(all, p)
				fmt.Fprintf(&file, "%s,%s,%d\n", p.User, p.Item, p.Second)
			}
			upload(t, s, dataset+"/events?wait=true", file.String())
			for _, item := range items {
				want := naiveRelated(all, o, item)
				listed += len(want)
				for _, s := range servers {
					require.Equal(t, want, related(t, s, dataset, item+"/related"))
				}
				require.Equal(t, want, apitest.Rows[service.RelatedItem](t, conn, `
					SELECT related, '', together, relatedness, confidence, lift, NULL, NULL FROM covisit.related_items
					WHERE dataset = $1 AND item = $2 ORDER BY relatedness DESC, related`, name, item))
			}
		}
	})

	require.Positive(t, listed)
}
