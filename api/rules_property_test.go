package api_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

// A good is an item of a made-up catalog. A nil or empty field is a property that it lacks.
type good struct {
	ID         string   `json:"item"`
	Title      string   `json:"title"`
	Categories []string `json:"categories"`
	Hidden     bool     `json:"hidden"`
	Price      *float64 `json:"price"`
	Brand      string   `json:"brand"`
	Regions    []string `json:"regions"`
}

const (
	goods = 70
	// The last few are rated and played, and the catalog lacks them.
	goodsInCatalog = 64
)

func goodID(number int) string { return fmt.Sprint("g", number) }

func madeUpGood(number int, random *rand.Rand) good {
	pick := func(values ...string) string { return values[random.IntN(len(values))] }

	g := good{
		ID:         goodID(number),
		Title:      pick("red", "blue", "green") + " " + pick("mug", "plate", "bowl", "jug"),
		Categories: [][]string{{}, {"x"}, {"y"}, {"x", "z"}}[random.IntN(4)],
		Hidden:     random.IntN(12) == 0,
		Brand:      pick("", "own", "acme", "acme", "zenith", "b1", "b2"),
		Regions:    [][]string{nil, {"EU"}, {"US"}, {"EU", "US"}, {"US", "US"}}[random.IntN(5)],
	}
	if random.IntN(6) > 0 {
		g.Price = new(float64(random.IntN(40)) * 2.5)
	}

	return g
}

// Each expression is written a second time in Go. The anchor is the zero good where there is none.
var (
	naiveFilters = map[string]func(item, anchor good) bool{
		``:                               func(good, good) bool { return true },
		`item.price < 50`:                func(g, _ good) bool { return g.Price != nil && *g.Price < 50 },
		`context.region in item.regions`: func(g, _ good) bool { return slices.Contains(g.Regions, "EU") },
		`item.brand != "acme"`:           func(g, _ good) bool { return g.Brand != "" && g.Brand != "acme" },
		`item.brand == nil || "x" in item.categories`: func(g, _ good) bool {
			return g.Brand == "" || slices.Contains(g.Categories, "x")
		},
		`item.price >= anchor.price`: func(g, a good) bool { return g.Price != nil && a.Price != nil && *g.Price >= *a.Price },
		`item.id endsWith "7"`:       func(g, _ good) bool { return strings.HasSuffix(g.ID, "7") },
	}

	naiveBoosts = map[string]func(item good) float64{
		``:                              func(good) float64 { return 1 },
		`item.brand == "own" ? 1.5 : 1`: func(g good) float64 { return map[bool]float64{true: 1.5, false: 1}[g.Brand == "own"] },
		`item.brand in ["own", "b1"] ? 20 : 0.5`: func(g good) float64 {
			return map[string]float64{"": 1, "own": 20, "b1": 20, "acme": 0.5, "zenith": 0.5, "b2": 0.5}[g.Brand]
		},
		`item.price - 20`:      func(g good) float64 { return max(*cmp.Or(g.Price, new(21.0))-20, 0) },
		`len(item.categories)`: func(g good) float64 { return float64(len(g.Categories)) },
	}

	naiveGroups = map[string]func(item good) []string{
		"brand":      func(g good) []string { return strings.Fields(g.Brand) },
		"regions":    func(g good) []string { return slices.Compact(slices.Clone(g.Regions)) },
		"categories": func(g good) []string { return g.Categories },
	}
)

// A listedRow is a row of any list.
type listedRow struct {
	Item, Source                      string
	Score, Rating, Relatedness, Plays float64
}

type listedRows = service.Ranking[listedRow]

// A ruledShop compares the lists under rules with those that it makes of the whole lists without any.
type ruledShop struct {
	server  *apitest.Server
	catalog map[string]good
}

func startRuledShop(t *testing.T) *ruledShop {
	t.Helper()

	s := &ruledShop{server: apitest.Start(t, apitest.Options{}), catalog: map[string]good{}}
	random := rand.New(rand.NewPCG(1, 2))

	var ratings, events strings.Builder
	for user := range 40 {
		for range 9 {
			fmt.Fprintf(&ratings, "u%d,%s,%d\n", user, goodID(random.IntN(1+random.IntN(goods))), random.IntN(7)-1)
			fmt.Fprintf(&events, "u%d,%s,1700000000\n", user, goodID(random.IntN(1+random.IntN(goods))))
		}
	}
	ratings.WriteString("u0,g69,4\nu1,g69,4\nu1,g66,3\n")
	events.WriteString("u0,g68,1700000000\nu1,g68,1700000000\n")

	upload(t, s.server, shop+"/ratings?wait=true", ratings.String())
	upload(t, s.server, shop+"/events?wait=true&type=purchase", events.String())
	s.server.Patch(t, shop+"/settings?wait=true", `{"events": {"min_support": 1}}`).Is(t, 200)

	var all []good
	for number := range goodsInCatalog {
		all = append(all, madeUpGood(number, random))
	}
	s.put(t, all...)
	train(t, s.server, "")

	return s
}

func (s *ruledShop) put(t apitest.T, changed ...good) {
	for _, g := range changed {
		s.catalog[g.ID] = g
	}

	upload(t, s.server, shop+"/items", jsonText(t, changed))
}

func jsonText[V any](t apitest.T, value V) string {
	text, err := json.Marshal(value)
	require.NoError(t, err)

	return string(text)
}

// whole returns a list without rules, to its end.
func (s *ruledShop) whole(t *rapid.T, path string) []listedRow {
	separator := map[bool]string{true: "&", false: "?"}[strings.Contains(path, "?")]
	rows := apitest.OK[listedRows](t, s.server.Get(t, shop+path+separator+"limit=1000")).Results

	// A row has only one of these figures.
	for i, row := range rows {
		rows[i] = listedRow{Item: row.Item, Source: row.Source, Score: row.Score + row.Rating + row.Relatedness + row.Plays}
	}

	return rows
}

type drawnRules struct {
	filter, boost string
	maxPer        map[string]int
	exclude       []string
	anchor        string
}

func drawRules(t *rapid.T) drawnRules {
	return drawnRules{
		filter:  rapid.SampledFrom(slices.Sorted(maps.Keys(naiveFilters))).Draw(t, "filter"),
		boost:   rapid.SampledFrom(slices.Sorted(maps.Keys(naiveBoosts))).Draw(t, "boost"),
		maxPer:  rapid.MapOfN(rapid.SampledFrom(slices.Sorted(maps.Keys(naiveGroups))), rapid.IntRange(1, 6), 0, 2).Draw(t, "max_per"),
		exclude: rapid.SliceOfN(anyGood, 0, 3).Draw(t, "exclude"),
	}
}

var anyGood = rapid.Map(rapid.IntRange(0, goods-1), goodID)

func (s *ruledShop) good(id string) good {
	g := s.catalog[id]
	g.ID = id

	return g
}

func (s *ruledShop) passes(rules drawnRules, id string) bool {
	g := s.good(id)

	return !g.Hidden && !slices.Contains(rules.exclude, id) && naiveFilters[rules.filter](g, s.good(rules.anchor))
}

// rerank applies one rule after the other to the whole lists of some sources.
func (s *ruledShop) rerank(rules drawnRules, sources ...[]listedRow) []listedRow {
	var list []listedRow
	listed := map[string]bool{}

	for _, rows := range sources {
		rows = slices.DeleteFunc(slices.Clone(rows), func(r listedRow) bool { return listed[r.Item] || !s.passes(rules, r.Item) })
		for i, row := range rows {
			listed[row.Item] = true
			if row.Score > 0 {
				rows[i].Score *= naiveBoosts[rules.boost](s.good(row.Item))
			}
		}

		slices.SortFunc(rows, func(a, b listedRow) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Item, b.Item)) })
		list = append(list, rows...)
	}

	counts := map[string]int{}

	return slices.DeleteFunc(list, func(row listedRow) bool {
		var groups []string
		for name, most := range rules.maxPer {
			for _, value := range naiveGroups[name](s.good(row.Item)) {
				if counts[name+value] == most {
					return true
				}
				groups = append(groups, name+value)
			}
		}

		for _, group := range groups {
			counts[group]++
		}

		return false
	})
}

// requirePages reads a list page by page, and requires that the pages make up the rows that are wanted.
func requirePages(t *rapid.T, want []listedRow, page func(paging string) apitest.Answer) (got []listedRow) {
	limit := rapid.IntRange(3, 25).Draw(t, "limit")

	for offset := 0; offset <= len(want); offset += limit {
		rows := apitest.OK[listedRows](t, page(fmt.Sprintf("limit=%d&offset=%d", limit, offset))).Results
		require.Len(t, rows, min(limit, len(want)-offset), "at offset %d", offset)
		got = append(got, rows...)
	}

	for i, row := range want {
		require.Equal(t, row.Item, got[i].Item, "row %d of %v, which should be %v", i, got, want)
	}

	return got
}

// splitBySource cuts a list into its sources' rows. Those that only top it up get the figures that they go by.
func splitBySource(rows, popularity []listedRow) (sources [][]listedRow) {
	for i, row := range rows {
		if i == 0 || row.Source != rows[i-1].Source {
			sources = append(sources, nil)
		}

		if row.Source != "" && row.Source != "model" {
			row.Score = popularity[slices.IndexFunc(popularity, func(p listedRow) bool { return p.Item == row.Item })].Score
		}
		sources[len(sources)-1] = append(sources[len(sources)-1], row)
	}

	return sources
}

func (s *ruledShop) checkRoute(t *rapid.T, route string) {
	rules := drawRules(t)
	user, item := fmt.Sprint("u", rapid.IntRange(0, 40).Draw(t, "user")), anyGood.Draw(t, "item")
	if strings.Contains(route, "{item}") {
		rules.anchor = item
	}
	path := strings.NewReplacer("{user}", user, "{item}", item).Replace(route)

	popularity := s.whole(t, map[bool]string{true: "/trending", false: "/popular"}[strings.HasSuffix(route, "up-next")])
	sources := [][]listedRow{s.whole(t, path)}

	// All rows of a for-you list are in one order, by scores of their own.
	hasFallback := !strings.HasSuffix(route, "for-you")
	if hasFallback {
		sources = splitBySource(sources[0], popularity)
	}
	want := s.rerank(rules, sources...)

	query := url.Values{"filter": {rules.filter}, "boost": {rules.boost}, "exclude": rules.exclude, "context": {`{"region":"EU"}`}}
	for name, most := range rules.maxPer {
		query.Add("max_per", fmt.Sprint(name, ":", most))
	}

	got := requirePages(t, want, func(paging string) apitest.Answer { return s.server.Get(t, shop+path+"?"+query.Encode()+"&"+paging) })

	for i, row := range got {
		require.Equal(t, want[i].Source, row.Source)
		if row.Source == "model" || !hasFallback {
			require.Equal(t, want[i].Score, row.Score)
		} else if row.Source != "" {
			require.Zero(t, row.Score)
		}
	}
}

// sourcePaths has the route that lists each source of a scenario.
var sourcePaths = map[string]string{
	"recommendations": "/users/{user}/recommendations?fallback=false",
	"up-next":         "/users/{user}/up-next?fallback=false",
	"similar":         "/items/{item}/similar?fallback=false",
	"related":         "/items/{item}/related",
	"alike":           "/items/{item}/alike",
	"popular":         "/popular",
	"trending":        "/trending",
	"newest":          "/newest",
	"for-you":         "/users/{user}/for-you?fallback=false",
	"again":           "/users/{user}/again",
	"bought-together": "/items/{item}/bought-together",
}

// checkScenario asks for either a user or an item, since no other route lists for both.
func (s *ruledShop) checkScenario(t *rapid.T) {
	rules := drawRules(t)
	names := []string{"recommendations", "up-next", "for-you", "again"}
	user := fmt.Sprint("u", rapid.IntRange(0, 40).Draw(t, "user"))
	request := map[string]any{"user": user, "context": map[string]string{"region": "EU"}}

	includeSeen := true // The test of what a user has seen is with the examples.
	if rapid.Bool().Draw(t, "for an item") {
		names = []string{"similar", "related", "alike", "bought-together", "popular", "trending", "newest"}
		rules.anchor = anyGood.Draw(t, "item")
		rules.exclude = append(rules.exclude, rules.anchor)
		request["items"] = []string{rules.anchor}
	} else {
		includeSeen = false
	}
	names = rapid.SliceOfNDistinct(rapid.SampledFrom(names), 1, -1, rapid.ID).Draw(t, "sources")

	var sources [][]listedRow
	for _, name := range names {
		rows := s.whole(t, strings.NewReplacer("{user}", user, "{item}", rules.anchor).Replace(sourcePaths[name]))
		for i := range rows {
			rows[i].Source = name
		}
		sources = append(sources, rows)
	}
	want := s.rerank(rules, sources...)

	pin := service.Pin{Item: anyGood.Draw(t, "pinned"), Position: rapid.IntRange(1, 12).Draw(t, "position")}
	if s.passes(rules, pin.Item) {
		want = slices.DeleteFunc(want, func(r listedRow) bool { return r.Item == pin.Item })
		want = slices.Insert(want, min(pin.Position-1, len(want)), listedRow{Item: pin.Item, Source: "pin"})
	}

	request["scenario"] = service.Scenario{
		Sources: names, Filter: rules.filter, Boost: rules.boost, MaxPer: rules.maxPer, Pins: []service.Pin{pin}, IncludeSeen: includeSeen,
	}
	exclude := url.Values{"exclude": slices.DeleteFunc(slices.Clone(rules.exclude), func(id string) bool { return id == rules.anchor })}

	got := requirePages(t, want, func(paging string) apitest.Answer {
		return s.server.Post(t, shop+"/rank?"+paging+"&"+exclude.Encode(), jsonText(t, request))
	})
	require.True(t, slices.Equal(want, got), "want %v, got %v", want, got)
}

func TestAnyMixOfRulesEqualsRerankingTheWholeList(t *testing.T) {
	t.Parallel()
	s := startRuledShop(t)

	rapid.Check(t, func(t *rapid.T) {
		// Each change applies to the next answer, and adds a segment to the catalog.
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		s.put(t, madeUpGood(random.IntN(goodsInCatalog), random))

		for _, route := range []string{
			"/users/{user}/recommendations", "/users/{user}/ratings", "/users/{user}/up-next", "/popular", "/trending", "/newest",
			"/items/{item}/similar", "/items/{item}/related", "/items/{item}/alike",
			"/users/{user}/for-you", "/users/{user}/again", "/items/{item}/bought-together",
		} {
			s.checkRoute(t, route)
		}

		for range 3 {
			s.checkScenario(t)
		}
	})
}
