package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/api"
	"github.com/covisit/covisit/internal/testkit/apitest"
)

// startShop starts a server whose most popular products are tea, pot, jam and cup, in that order.
func startShop(t *testing.T, o apitest.Options) *apitest.Server {
	t.Helper()
	s := startServer(t, o)
	s.Post(t, shop+"/items", products).Is(t, 200)
	s.Post(t, shop+"/ratings?wait=true", "a,tea\nb,tea\nc,tea\nd,tea\na,pot\nb,pot\nc,pot\na,jam\nb,jam\na,cup\n").Is(t, 200)

	return s
}

func TestBuildingAScenarioBesideItsPreview(t *testing.T) {
	s := startShop(t, apitest.Options{})
	b := openTab(t, s, "#/d/shop/scenarios")

	b.enter("#scenario-name", "home")
	b.lists("#saved", "tea", "pot", "jam", "cup")

	b.Press("Add a condition")
	b.Set("[name=filter-0-field]", "price")
	b.Set("[name=filter-0-test]", "is below")
	b.enter("[name=filter-0-value]", "10")
	b.lists("#draft", "tea", "jam", "cup")
	b.shows("#saved [data-key=pot]", "Gone")

	b.Press("Add a boost")
	b.Set("[name=boost-0-value]", "acme")
	b.Set("[name=boost-0-factor]", "5")
	b.lists("#draft", "cup", "tea", "jam")
	b.shows("#draft [data-key=cup]", "Popular", "Boost × 5", "Up 3")

	b.enter("#pin", "plum")
	b.lists("#draft", "jam", "cup", "tea")
	b.shows("#draft [data-key=jam]", "Pinned")

	b.Set("[name=pins-0-from]", "2030-01-02T00:00")
	b.shows("#draft", "Pinned, but not listed: jam")
	b.Set("[name=pins-0-until]", "2030-01-01T00:00")
	b.Press("Go to the field")
	b.errorBeside("[name=pins-0-until]", "“Until” is not after “From”")
	b.Set("[name=pins-0-until]", "")
	b.Set("[name=pins-0-from]", "")

	b.Press("Add a cap")
	b.Press("c")
	b.shows("#draft [data-key=cup]", "Recommendations", "Because of", "Green tea")
	b.FitsAPhone()
	assert.Contains(t, s.Get(t, shop+"/scenarios/home").Body, `"filter":""`, "nothing is saved yet")

	b.Press("Save")
	b.see("Saved")
	b.lists("#saved", "jam", "cup")
	assert.JSONEq(t, `{
		"name": "home", "sources": ["recommendations", "popular", "newest"], "filter": "item.price < 10",
		"boost": "item.brand == \"acme\" ? 5 : 1", "max_per": {"brand": 2}, "pins": [{"item": "jam", "position": 1, "from": null, "until": null}],
		"fields": ["price"], "include_seen": false, "explore": 0, "fatigue": null, "limit": 10, "public": false
	}`, s.Get(t, shop+"/scenarios/home").Body)

	b.Press("All scenarios")
	b.enter("#scenario-name", "home")
	b.errorBeside("#scenario-name", "“Name” is taken")
}

func TestTheEditorKeepsWhatItWasNotAskedToChange(t *testing.T) {
	const scenario = `{
		"name": "home", "sources": ["newest", "popular"], "filter": "item.price < (context.max ?? 99) || item.id == 'x'",
		"boost": "1 + item.price / 10", "max_per": {"brand": 3}, "fields": ["price", "brand"], "include_seen": true, "explore": 0.07,
		"pins": [{"item": "jam", "position": 2, "from": "2020-01-31T09:00:30Z", "until": null}],
		"fatigue": {"shown": 5, "days": 0.5}, "limit": 4, "public": true}`

	s := startShop(t, apitest.Options{})
	s.Put(t, shop+"/scenarios/home", scenario).Is(t, 200)
	b := openTab(t, s, "#/d/shop/scenarios?name=home")

	b.Set("[name=context]", `{"max": 4}`)
	b.lists("#draft", "jam")
	b.Press("Use menus")
	b.see("The menus cannot show this expression")

	b.Set("textarea[name=boost]", "item.prize")
	b.errorBeside("[name=boost]", "“Boost” cannot be used")
	b.Press("Undo")
	b.Press("Discard the changes")
	b.gone(".field-error")

	b.Set("[name=limit]", "5")
	s.Put(t, shop+"/scenarios/home", `{"sources": ["popular"]}`).Is(t, 200)
	b.see("Somebody has saved another version")
	b.Press("Save")
	b.Press("Replace it")
	b.see("Saved")
	assert.NotContains(t, b.mainText(), "Somebody")
	assert.JSONEq(t, strings.Replace(scenario, `"limit": 4`, `"limit": 5`, 1), s.Get(t, shop+"/scenarios/home").Body)

	b.Press("Delete")
	b.Press("Delete it")
	b.see("Deleted home", "No scenarios yet")
}

func TestTheSnippetWorksWhenItIsPasted(t *testing.T) {
	var snippet atomic.Pointer[string]
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, `<!doctype html><link rel="icon" href="data:,">`, *snippet.Load())
	}))
	t.Cleanup(site.Close)

	s := startShop(t, apitest.Options{API: api.Options{CORSOrigins: []string{site.URL}}})
	s.Put(t, shop+"/scenarios/home", `{"sources": ["popular"], "fields": ["price"]}`).Is(t, 200)

	b := openTab(t, s, "#/keys")
	b.see("No keys yet")
	b.enter("#key-name", "Console")
	b.Press("Make it")
	b.see("shown only this once", "All datasets")
	b.FitsAPhone()
	s.Key = b.Text("#secret")

	b.visit("#/d/shop/scenarios?name=home&tab=snippet")
	b.see("This scenario is not public")
	s.Put(t, shop+"/scenarios/home", `{"sources": ["popular"], "fields": ["price"], "public": true}`).Is(t, 200)
	b.gone("main .notice.warn")

	reader := apitest.As[struct{ ID, Key string }](t, s.Post(t, "/v1/keys", `{"role": "read"}`), 201)
	b.Set("[name=public-key]", reader.Key)
	b.errorBeside("[name=public-key]", "It must never be in a page")
	assert.NotContains(t, b.Text("#snippet"), reader.Key)
	s.Delete(t, "/v1/keys/"+reader.ID).Is(t, 204)

	b.Press("Make one")
	b.see("The new key is in the snippet")
	b.FitsAPhone()
	snippet.Store(new(b.Text("#snippet")))

	b.Press("Report")
	b.Press("Snippet")
	b.Until(`document.querySelector("#snippet")?.textContent === %s`, *snippet.Load())

	b.Go(site.URL)
	b.shows("covisit-list", "Green tea", "€4.50")
	assert.Equal(t, "/products/tea", evaluate[string](b, `document.querySelector("covisit-list a").pathname`))

	b.Go("http://" + s.Address() + "/#/keys")
	b.Press("Revoke Pages of shop")
	b.Press("Revoke it")
	b.Until(`document.querySelectorAll("tbody tr").length === 1`)
	assert.NotContains(t, s.Get(t, "/v1/keys").Body, "public")
}

// showToUsers has each of some users see a scenario's first row. Those of the variant home-new click it half the time, and all
// others one time in ten.
func showToUsers(t *testing.T, s *apitest.Server, users int) {
	t.Helper()

	s.Post(t, shop+"/events", "user,item,type,list_id\n"+madeUpRows(users, func(i int) string {
		list := apitest.OK[struct {
			ListID  string `json:"list_id"`
			Variant string
		}](t, s.Get(t, fmt.Sprintf("%s/scenarios/home/items?user=v%d", shop, i)))

		rows := fmt.Sprintf("v%d,tea,impression,%s", i, list.ListID)
		if i%10 == 0 || list.Variant == "home-new" && i%2 == 0 {
			rows += fmt.Sprintf("\nv%d,tea,click,%s", i, list.ListID)
		}
		return rows
	})).Is(t, 200)
}

func TestAScenariosReport(t *testing.T) {
	s := startShop(t, apitest.Options{})
	s.Put(t, shop+"/scenarios/home", `{"sources": ["popular"]}`).Is(t, 200)
	b := openTab(t, s, "#/d/shop/scenarios?name=home&tab=report")
	b.see("Nothing was counted")

	showToUsers(t, s, 100)
	s.Post(t, shop+"/events", "user,item,type,value\nv0,tea,purchase,1234.5\n").Is(t, 200)

	// Wilson's interval for 10 of 100 is from 0.0552 to 0.1744.
	b.see("1,234.50", "10.0%", "Likely 5.5% to 17.4%")
	assert.Equal(t, 30, evaluate[int](b, `document.querySelectorAll(".plot > div").length`))
	assert.Equal(t, "27.6% 87.2%", evaluate[string](b, `{
		const { style } = document.querySelector(".whisker");
		style.getPropertyValue("--start") + " " + style.getPropertyValue("--share");
	}`), "on an axis to 20%")

	b.Set("[name=figure]", "revenue")
	b.see("Revenue by day")
	b.FitsAPhone()
}

func TestFromAnExperimentToItsWinner(t *testing.T) {
	s := startShop(t, apitest.Options{})
	s.Put(t, shop+"/scenarios/home", `{"sources": ["popular"], "public": true}`).Is(t, 200)

	b := openTab(t, s, "#/d/shop/scenarios")
	b.Set("[name=start]", "copy home")
	b.enter("#scenario-name", "home-new")
	b.Set("[name=sources-0]", "newest")
	b.Do(chromedp.Click("[name=public]"))
	b.Press("Save")
	b.see("Saved")

	b.Press("Experiments")
	b.see("New experiment")
	b.FitsAPhone()
	b.Set("[name=variants-0]", "home")
	b.enter("#experiment-name", "fresh")
	b.errorBeside("[name=variants-0]", "must differ from the control")
	b.Set("[name=variants-0]", "home-new")
	b.Press("Start the experiment")
	b.see("Running", "the control has none")

	showToUsers(t, s, 1000)
	b.see("Winner")
	b.FitsAPhone()

	report := apitest.OK[struct {
		Variants []struct {
			Lift *struct{ CTR struct{ Low float64 } }
		}
	}](t, s.Get(t, shop+"/experiments/fresh/report"))
	require.NotNil(t, report.Variants[1].Lift)
	b.shows("[data-key=ctr]", fmt.Sprintf("+%.1f%%", 100*report.Variants[1].Lift.CTR.Low))
	b.Until(`document.querySelector("[data-key=ctr] .range.above")`)

	b.Press("home")
	b.see("cannot be changed until that stops")
	b.Press("fresh")
	b.Press("Use the winner")
	b.Press("Use it")
	b.see("Stopped", "now has the sources and rules")
	assert.Regexp(t, `"sources":\["newest"\].*"public":true`, s.Get(t, shop+"/scenarios/home").Body)

	b.Press("Delete")
	b.shows("dialog", "1,000 users")
	b.Press("Delete it")
	b.see("No experiments yet")
}
