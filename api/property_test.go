package api_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

var (
	randomUsers = []string{"u1", "u2", "u3", "u4", "u5"}
	// Their bytewise order is neither numeric nor that of any language.
	randomItems = []string{"a", "B", "10", "9", "é", "z", "_"}
)

func TestHTTPAndSQLAgreeWithANaiveImplementation(t *testing.T) {
	t.Parallel()
	builder := apitest.Start(t, apitest.Options{})
	// One server answers from what it built, and the other from what it loads.
	servers := []*apitest.Server{builder, builder.Another(t, apitest.Options{HoldBuilds: true})}
	conn := builder.SQL(t)
	runs := 0
	rapid.Check(t, func(t *rapid.T) {
		runs++
		d := randomDataset{name: fmt.Sprint("d", runs), conn: conn, naive: naive{tenths: map[string]map[string]int{}}}
		for range rapid.IntRange(1, 3).Draw(t, "uploads") {
			d.upload(t, builder)
		}
		d.configure(t, builder)
		for _, user := range randomUsers {
			d.checkUser(t, servers[rapid.IntRange(0, 1).Draw(t, "server")], user)
		}
		d.checkItems(t, servers[rapid.IntRange(0, 1).Draw(t, "server")])
		d.uploadCatalog(t, builder)
		for _, user := range randomUsers {
			d.checkRecommendations(t, servers[rapid.IntRange(0, 1).Draw(t, "server")], user)
		}
	})
}

type randomDataset struct {
	name  string
	conn  *pgx.Conn
	naive naive
}

func (d *randomDataset) path() string { return "/v1/datasets/" + d.name }

func (d *randomDataset) upload(t *rapid.T, s *apitest.Server) {
	mode := rapid.SampledFrom([]string{"merge", "merge", "replace"}).Draw(t, "mode")
	onRepeat := rapid.SampledFrom([]string{"last", "sum"}).Draw(t, "on_repeat")
	if mode == "replace" {
		clear(d.naive.tenths)
	}
	var file strings.Builder
	distinct := map[[2]string]bool{}
	rows := int64(30 - rapid.IntRange(0, 29).Draw(t, "rows fewer")) // Small draws are the likeliest.
	for range rows {
		user, item := rapid.SampledFrom(randomUsers).Draw(t, "user"), rapid.SampledFrom(randomItems).Draw(t, "item")
		tenths := rapid.IntRange(-20, 50).Draw(t, "tenths")
		fmt.Fprintf(&file, "%s,%s,%v\n", user, item, float64(tenths)/10)
		distinct[[2]string{user, item}] = true
		if d.naive.tenths[user] == nil {
			d.naive.tenths[user] = map[string]int{}
		}
		if onRepeat == "sum" {
			tenths += d.naive.tenths[user][item]
		}
		d.naive.tenths[user][item] = tenths
	}
	report := upload(t, s, d.path()+"/ratings?mode="+mode+"&on_repeat="+onRepeat, file.String())
	stored := int64(len(distinct))
	require.Equal(t, counts{Rows: rows, Stored: stored, Duplicates: rows - stored}, countsOf(report))
}

func (d *randomDataset) configure(t *rapid.T, s *apitest.Server) {
	d.naive.settings = service.RatingSettings{
		Measure:    "count",
		Neighbors:  rapid.SampledFrom([]*int{nil, nil, new(1), new(3)}).Draw(t, "neighbors"),
		Preference: rapid.SampledFrom([]*compute.Preference{nil, new(compute.PreferLog), new(compute.PreferBinary), new(compute.PreferRating)}).Draw(t, "preference"),
		MinRating:  rapid.SampledFrom([]*float64{nil, nil, new(0.3), new(-0.5), new(99.0)}).Draw(t, "min_rating"),
		MinSupport: rapid.SampledFrom([]int{1, 1, 2, 3}).Draw(t, "min_support"),
	}
	patch, err := json.Marshal(map[string]service.RatingSettings{"ratings": d.naive.settings})
	require.NoError(t, err)
	s.Patch(t, d.path()+"/settings?wait=true", string(patch)).Is(t, 200)
}

func (d *randomDataset) uploadCatalog(t *rapid.T, s *apitest.Server) {
	d.naive.catalog = map[string]service.Item{}
	var records []service.Item
	for _, id := range randomItems {
		categories := rapid.SampledFrom([][]string{{"x"}, {"y"}, {}, {"x", "z"}}).Draw(t, "categories")
		d.naive.catalog[id] = service.Item{Item: id, Categories: categories, Hidden: rapid.IntRange(0, 5).Draw(t, "hidden") == 1}
		records = append(records, d.naive.catalog[id])
	}

	body, err := json.Marshal(records)
	require.NoError(t, err)
	upload(t, s, d.path()+"/items", string(body))
}

func (d *randomDataset) checkUser(t *rapid.T, s *apitest.Server, user string) {
	rated := d.naive.ratings(user)
	require.Equal(t, rated, apitest.OK[service.Ranking[service.Rating]](t, s.Get(t, d.path()+"/users/"+user+"/ratings")).Results)
	require.Equal(t, rated, apitest.Rows[service.Rating](t, d.conn,
		`SELECT item, '', rating, time, NULL, NULL FROM covisit.ratings WHERE dataset = $1 AND user_id = $2 ORDER BY rating DESC, item`, d.name, user))
	d.checkRecommendations(t, s, user)
}

func (d *randomDataset) checkRecommendations(t *rapid.T, s *apitest.Server, user string) {
	rated := d.naive.ratings(user)
	includeSeen, fallback := rapid.Bool().Draw(t, "include_seen"), rapid.Bool().Draw(t, "fallback")
	route := fmt.Sprintf("/recommendations?include_seen=%t&fallback=%t", includeSeen, fallback)
	overHTTP := apitest.OK[itemList](t, s.Get(t, d.path()+"/users/"+user+route)).Results
	inSQL := apitest.Rows[service.ScoredItem](t, d.conn,
		`SELECT item, '', score, source, NULL, NULL, NULL FROM covisit.recommendations($1, $2, 10, $3, $4) ORDER BY rank`, d.name, user, includeSeen, fallback)

	basket := make([]string, len(rated))
	for i, r := range rated {
		basket[i] = fmt.Sprintf(`{"item":%q,"rating":%v}`, r.Item, r.Rating)
	}

	require.Equal(t, overHTTP, apitest.OK[itemList](t, s.Post(t, d.path()+route, `{"items":[`+strings.Join(basket, ",")+`]}`)).Results)
	batch := apitest.OK[service.Ranking[service.UserList]](t, s.Post(t, d.path()+strings.Replace(route, "?", "/batch?", 1), `{"users":["u1","`+user+`"]}`))
	require.Equal(t, service.UserList{User: user, Results: overHTTP}, batch.Results[1])

	want := d.naive.recommend(user, includeSeen, fallback)
	for _, got := range [][]service.ScoredItem{overHTTP, inSQL} {
		if d.naive.preference() == "log" {
			requireNearly(t, want, got)
		} else {
			require.Equal(t, want, got)
		}
	}
}

// requireNearly allows for logarithms that round: near ties may swap, and a sum near 0 may fall on either side.
func requireNearly(t *rapid.T, want, got []service.ScoredItem) {
	const tolerance = 1e-9
	scoreOf := map[string]float64{}
	for i, row := range want {
		if scoreOf[row.Item] = row.Score; row.Score > tolerance {
			require.Greater(t, len(got), i)
			require.InDelta(t, row.Score, got[i].Score, tolerance)
		}
	}
	for _, row := range got {
		require.InDelta(t, scoreOf[row.Item], row.Score, tolerance, row.Item)
	}
}

func (d *randomDataset) checkItems(t *rapid.T, s *apitest.Server) {
	require.Equal(t, d.naive.popular(), apitest.OK[itemList](t, s.Get(t, d.path()+"/popular")).Results)
	require.Equal(t, d.naive.popular(), apitest.Rows[service.ScoredItem](t, d.conn,
		`SELECT item, '', score, '', NULL, NULL, NULL FROM covisit.popular_items WHERE dataset = $1 ORDER BY rank`, d.name))
	for _, item := range randomItems {
		want := d.naive.similar(item)
		require.Equal(t, want, apitest.OK[itemList](t, s.Get(t, d.path()+"/items/"+url.PathEscape(item)+"/similar")).Results)
		require.Equal(t, want, apitest.Rows[service.ScoredItem](t, d.conn,
			`SELECT neighbor, '', score, 'model', NULL, NULL, NULL FROM covisit.item_neighbors WHERE dataset = $1 AND item = $2 ORDER BY rank`, d.name, item))
	}
}
