package console_test

import (
	"net/url"
	"os/exec"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/adapter/demo"
	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/internal/testkit/browsertest"
	"github.com/covisit/covisit/service"
)

const shop = "/v1/datasets/shop"

func TestEveryViewShowsTheDemo(t *testing.T) {
	const data, home = "/v1/datasets/" + demo.Dataset, "#/d/" + demo.Dataset
	s := startServer(t, apitest.Options{})
	require.NoError(t, demo.Load(t.Context(), s.Service))
	s.Patch(t, data+"/settings?wait=true", `{}`).Is(t, 200)
	first := func(route string) string {
		return apitest.OK[service.Ranking[struct{ Title string }]](t, s.Get(t, data+route)).Results[0].Title
	}

	best := apitest.OK[struct{ Results []struct{ Name string } }](t, s.Get(t, data+"/top-restaurants")).Results[0].Name

	b := openTab(t, s, "")
	b.see(demo.Dataset, "Made-up data", "Up to date")
	b.FitsAPhone()
	for route, texts := range map[string][]string{
		"":                      {"1,500 users", "61 restaurants"},
		"/recommendations":      {"Recommended for user u1", first("/users/u1/recommendations"), first("/users/u1/ratings"), "Because they rated"},
		"/similar?item=f1":      {first("/items/f1/similar"), first("/popular")},
		"/basket?item=f40":      {first("/items/f40/similar"), "Because of"},
		"/words":                {"Commonest words", "Log-likelihood"},
		"/words?word=sea":       {"Neighbors of “sea”", "open", "%"},
		"/words?word=absent":    {"This word is not in the texts"},
		"/restaurants":          {best, "Too few sales"},
		"/restaurants?id=r0":    {"Staff Test Kitchen", "Excluded", "0 of 8"},
		"/live?item=f1":         {first("/trending"), first("/items/f1/related")},
		"/live?user=u1":         {first("/users/u1/up-next"), "Because they played"},
		"/catalog":              {"25 of"},
		"/catalog?item=f1":      {"Alike", "Hide from all lists"},
		"/scenarios":            {"No scenarios yet", "New scenario"},
		"/experiments":          {"An experiment takes two scenarios"},
		"/for-you":              {"For user u1", "Their timeline", "Their ratings", "Go to Training"},
		"/training":             {"Not trained yet"},
		"/concordance":          {"Which word?"},
		"/concordance?q=sea":    {"25 of"},
		"/ngrams":               {"An n-gram lies within one line"},
		"/keywords":             {"Compared with what?"},
		"/jobs":                 {"Build results from ratings", "Done"},
		"/settings":             {"Stop words", "Delete this dataset"},
		"/constructor":          {"No such page"},
		"-gone/recommendations": {"No such dataset"},
	} {
		t.Run(demo.Dataset+route, func(t *testing.T) {
			b := b.in(t)
			b.visit(home + route)
			b.see(texts...)
			b.FitsAPhone()
		})
	}

	b.visit(home + "/tuning")
	b.see("No recent tuning")
	job := apitest.OK[struct{ ID string }](t, s.Post(t, data+"/tune?wait=true&apply=false&measure=cosine", ""))
	b.see("job "+job.ID, "Most popular", "cosine")
	tuned := apitest.OK[struct{ Result apitest.Tuning }](t, s.Get(t, "/v1/jobs/"+job.ID)).Result
	assert.Len(t, tuned.Candidates, evaluate[int](b, `document.querySelectorAll(".plot i").length`))
	b.FitsAPhone()
	b.Press("Apply the best")
	b.Press("Apply them")
	b.see("The best settings are in use")
	assert.Equal(t, tuned.Best.Settings, apitest.OK[service.Settings](t, s.Get(t, data+"/settings")).Ratings)
}

func TestUsersTextStaysText(t *testing.T) {
	const title = `<img src=x onerror="alert(1)"><script>alert(2)</script>`
	ids := []string{"..", `a/b?c=%2F&d#e 用户`, `'; echo "$(echo run)" '<b>`, strings.Repeat("W", 300)}
	s := startServer(t, apitest.Options{})
	for _, id := range ids {
		s.Post(t, shop+"/items", browsertest.Script(`{"item": %s, "title": %s, "note": %s}`, id, title+id, title+id)).Is(t, 200)
		for _, kind := range []string{"/ratings", "/events"} {
			s.Post(t, shop+kind, browsertest.Script(`[{"user": %s, "item": "tea"}, {"user": "ann", "item": %s}, {"user": "ann", "item": "tea"}]`, id, id)).Is(t, 200)
		}
		s.Post(t, shop+"/restaurants", browsertest.Script(`{"dish_id": "d", "dish_name": %s, "restaurant_id": %s, "rating": 4, "sales": 50}`, title, id)).Is(t, 200)
	}

	s.Put(t, shop+"/scenarios/home", browsertest.Script(`{"sources": ["newest"], "fields": ["note"], "pins": [{"item": %s, "position": 1}]}`, ids[3])).Is(t, 200)
	s.Post(t, shop+"/texts", "<b>bold</b> "+ids[3]).Is(t, 200)
	s.Patch(t, shop+"/settings?wait=true", `{"texts": {"tokenizer": "whitespace"}}`).Is(t, 200)

	b := openTab(t, s, "")
	check := func(route string, texts ...string) {
		t.Helper()
		b.visit("#/d/shop/" + route)
		b.see(texts...)
		assert.Zero(t, evaluate[int](b, `document.querySelectorAll("main :is(img, script, b)").length`))
		b.FitsAPhone()
	}

	check("words?word="+url.QueryEscape(ids[3]), "<b>bold</b>")
	check("concordance?q="+url.QueryEscape(ids[3]), "<b>bold</b>")
	check("ngrams?n=2", "<b>bold</b>")
	check("live", title)
	check("catalog", title)
	check("scenarios?name=home", title, "Pinned")
	for _, id := range ids {
		check("restaurants?id="+url.QueryEscape(id), id, title)
		check("catalog?item="+url.QueryEscape(id), title+id)
		check("for-you?user="+url.QueryEscape(id), "For user "+id, "tea")
		check("similar?item="+url.QueryEscape(id), "Similar to "+title+id, "tea")
		check("recommendations?user="+url.QueryEscape(id), "Recommended for user "+id, "Because they rated tea", title)
		check("basket?item="+url.QueryEscape(id), "Because of "+title+id)
		assert.Equal(t,
			[]string{"http://" + s.Address() + shop + "/recommendations?explain=true&limit=10", "-d", `{"items":[{"item":"` + strings.ReplaceAll(id, `"`, `\"`) + `"}]}`},
			curlArguments(t, b.Text(".curl code")))
	}

	b.visit("#/d/shop/recommendations")
	b.Set("#user", ids[1])
	b.Press("Show")
	b.see("Recommended for user " + ids[1])
	b.Do(chromedp.Reload())
	b.see("Recommended for user "+ids[1], "Because they rated tea")
}

// curlArguments is what a shell makes of a curl line.
func curlArguments(t *testing.T, line string) []string {
	t.Helper()
	out, err := exec.Command("sh", "-c", `COVISIT_KEY=from-the-shell; curl() { printf '%s\n' "$@"; }; `+line).Output()
	require.NoError(t, err)
	return strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
}

func TestKeyboardAlone(t *testing.T) {
	s := startServer(t, apitest.Options{})
	s.Post(t, shop+"/ratings?wait=true", "ann,tea\nann,cup\nbob,tea\n").Is(t, 200)
	b := openTab(t, s, "")
	tabTo := func(name string) {
		t.Helper()
		for range 30 {
			b.Do(chromedp.KeyEvent(kb.Tab))
			focused := evaluate[string](b, `document.activeElement.ariaLabel ?? document.activeElement.textContent`)
			if focused == name {
				return
			}
		}
		require.Fail(t, "Tab does not reach "+name)
	}

	b.see("shop")
	tabTo("shop")
	b.Do(chromedp.KeyEvent(kb.Enter))
	b.Until(`document.activeElement.matches("h1") && document.activeElement.textContent === "shop"`)
	tabTo("Explore Ratings")
	b.Do(chromedp.KeyEvent(kb.Enter))
	b.see("Recommended for user ann")
	tabTo("User ID")
	b.enter("#user", "bob")
	b.see("Because they rated tea")
	assert.Equal(t, "user", evaluate[string](b, `document.activeElement.id`), "the box keeps the focus, for the next ID")

	b.visit("#/d/shop/basket")
	b.see("The basket is empty")
	tabTo("Add tea")
	b.Do(chromedp.KeyEvent(" "))
	b.see("Because of tea")
	b.Do(chromedp.KeyEvent(kb.Tab))
	assert.Equal(t, "cup", evaluate[string](b, `document.activeElement.textContent`))
}

func TestSettingsAndJobs(t *testing.T) {
	s := startServer(t, apitest.Options{HoldBuilds: true})
	s.Post(t, shop+"/ratings", "ann,tea\nann,cup\n").Is(t, 200)
	b := openTab(t, s, "#/d/shop/jobs")
	b.see("Queued")
	b.Press("Cancel")
	b.see("Cancelled")
	b.visit("#/d/shop/words")
	b.see("This dataset has no texts yet")

	b.visit("#/d/shop/settings")
	b.Set("[name=neighbors]", "0")
	b.Press("Save")
	b.see("“Neighbors” is 0")
	s.Patch(t, shop+"/settings", `{"ratings": {"min_support": 3}}`).Is(t, 200)
	b.Set("[name=neighbors]", "7")
	b.Press("Save")
	b.see("Saved")
	saved := apitest.OK[service.Settings](t, s.Get(t, shop+"/settings")).Ratings
	assert.Equal(t, new(7), saved.Neighbors)
	assert.Equal(t, 3, saved.MinSupport, "somebody else's change stays")

	b.visit("#/d/shop/tuning")
	b.Press("Start tuning")
	b.see("Could not tune", "too little data")
	require.NoError(t, demo.Load(t.Context(), s.Service))
	b.visit("#/d/" + demo.Dataset + "/tuning")
	b.Press("Only evaluate the current ones")
	b.see("Evaluation · job", "Queued")
	s.RunBuilds(t)
	b.see("Over listing what is popular", "Done")

	b.visit("#/d/shop/settings")
	b.Set("[name=engine]", "spark")
	b.Run(`document.querySelector("[name=engine]").form.requestSubmit()`)
	b.see("Saved")
	b.visit("#/d/shop/jobs")
	b.see("Waiting", "covisit-spark")

	b.visit("#/d/shop/settings")
	b.Set("[name=confirm]", "shop")
	b.Press("Delete")
	b.see("Deleted shop")
	s.Get(t, shop).Is(t, 404)
}
