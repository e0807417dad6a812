package console_test

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"

	"github.com/covisit/covisit/api"
	"github.com/covisit/covisit/internal/adapter/console"
	"github.com/covisit/covisit/internal/testkit/apitest"
)

const products = `item,title,categories,brand,price
tea,Green tea,Drinks,own,4.5
pot,Iron teapot,Kitchen,acme,30
jam,Plum jam,Food,own,3
cup,Café cup,Kitchen,acme,8
`

func TestSearchingAndEditingTheCatalog(t *testing.T) {
	s := startServer(t, apitest.Options{})
	s.Post(t, shop+"/items", products).Is(t, 200)
	b := openTab(t, s, "#/d/shop/catalog")

	b.Set("[name=sort]", "-price")
	b.lists("main", "pot", "cup", "tea", "jam")

	b.Press("Add a condition")
	b.Set("[name=filter-0-value]", "acme ")
	b.lists("main", "pot", "cup")

	b.Set("[name=q]", "cafe")
	b.lists("main", "cup")
	b.FitsAPhone()

	b.Press("Café cup")
	b.Press("Edit")
	b.Set("[name=price]", "9.5")
	b.Set("[name=categories]", "Kitchen\nGifts")
	b.Set("[name=brand]", "")
	b.FitsAPhone()

	s.Post(t, shop+"/items", "item,title\ncup,Espresso cup\n").Is(t, 200)
	b.Press("Save")
	b.see("Saved", "9.5")
	b.Press("Hide from all lists")
	b.see("This item is hidden")

	assert.JSONEq(t, `{"item": "cup", "title": "Espresso cup", "categories": ["Kitchen", "Gifts"], "hidden": true, "properties": {"price": 9.5}}`,
		s.Get(t, shop+"/items/cup").Body, "the title that came meanwhile stays")

	b.Press("All items")
	b.see("No item matches")
	assert.Equal(t, "acme", b.value("[name=filter-0-value]"), "the search is as it was left")

	b.visit("#/d/shop/catalog?hidden=true")
	b.lists("main", "cup")

	s.Post(t, shop+"/items", "item,color\ncup,White\n").Is(t, 200)
	b.shows("[name=sort]", "color, A to Z")
	b.Press("Add a condition")
	b.Set("[name=filter-0-field]", "color")
	b.Do(chromedp.Focus("[name=filter-0-value]"))
	b.Until(`document.activeElement.list.options[0]?.value === "White"`)
}

func TestImagesAreLoadedOnlyFromTheOriginsOfTheFlag(t *testing.T) {
	var requests atomic.Int64
	images := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.Header().Set("Content-Type", "image/svg+xml")
		_, _ = w.Write([]byte(`<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>`))
	}))
	t.Cleanup(images.Close)

	s := startServer(t, apitest.Options{})
	s.Post(t, shop+"/items", "item,image_url\ntea,"+images.URL+"/tea.svg\ncup,javascript:alert(1)\n").Is(t, 200)

	b := openTab(t, s, "#/d/shop/catalog")
	b.see("--console-images " + images.URL)
	b.gone("main img")
	assert.Zero(t, requests.Load())

	allowing := s.Another(t, apitest.Options{API: api.Options{Console: console.Handler(images.URL)}})
	b.Go("http://" + allowing.Address() + "/#/d/shop/catalog")
	b.Until(`document.querySelector("[data-key=tea] img")?.naturalWidth === 9`)
	b.gone("[data-key=cup] img")
}

// Each test that the menus offer is written as an expression, evaluated by the server, and read back into the menus.
func TestEveryConditionOfTheMenus(t *testing.T) {
	s := startServer(t, apitest.Options{})
	s.Patch(t, shop+"/settings", `{"items": {"properties": {"regions": "list", "at": "time"}}}`).Is(t, 200)
	s.Post(t, shop+"/items", `[
		{"item": "a", "Unit Price": 1, "in": "Say \"V\" \\ F", "sale": true, "regions": ["x", "y"], "at": "2001-01-01"},
		{"item": "b", "Unit Price": 2, "in": "Say \"V\" \\ F", "sale": false, "regions": ["y"], "at": "2020-01-01"},
		{"item": "c", "Unit Price": 3, "in": "other", "regions": ["z"]},
		{"item": "d"}]`).Is(t, 200)
	b := openTab(t, s, "")

	// The page's item is b, which no list names.
	want := map[string]string{
		"Unit Price is above": "c", "Unit Price is at least": "c", "Unit Price is below": "a", "Unit Price is at most": "a",
		"Unit Price is": "", "Unit Price is not": "acd", "Unit Price has a value": "ac", "Unit Price has no value": "d",
		"Unit Price is above the page's item's": "c", "Unit Price is below the page's item's": "a",
		"in is": "a", "in is not": "cd", "in contains": "a", "in is the page's item's": "a", "in has a value": "ac", "in has no value": "d",
		"sale is yes": "a", "sale is not yes": "cd", "sale has a value": "a", "sale has no value": "cd",
		"regions includes": "a", "regions does not include": "cd", "regions shares one with the page's item": "a",
		"at is in the last": "", "at is on or after": "", "at is before": "a", "at has a value": "a", "at has no value": "cd",
	}

	got := evaluate[map[string]string](b, `import("./console/lib/conditions.js").then(async (m) => {
		const settings = await (await fetch("v1/datasets/shop/settings")).json();
		const subject = { ...m.subjectOf("item", settings), hasAnchor: true };
		const values = { "Unit Price": "2", in: 'Say "V" \\ F', sale: "", regions: "x", at: "2010-01-01" };

		async function rank(rules) {
			const body = JSON.stringify({ scenario: { sources: ["newest"], ...rules }, items: ["b"] });
			const answer = await (await fetch("v1/datasets/shop/rank?explain=true", { method: "POST", body })).json();
			if (!answer.results) throw new Error(body + answer.detail);
			return answer.results.sort((x, y) => x.item.localeCompare(y.item));
		}

		const got = {};
		for (const [field, typed] of Object.entries(values)) {
			for (const { label, input } of m.testsFor(subject, field)) {
				const condition = { field, test: label, value: input === "days" ? "7" : input ? typed : "" };
				const boosts = [{ ...condition, factor: "2" }, { field: "id", test: "has a value", value: "", factor: "1.5" }];

				const filter = m.filterForm.write(subject, [condition, condition]);
				const boost = m.boostForm.write(subject, boosts);
				const readBack = JSON.stringify([m.filterForm.read(subject, filter), m.boostForm.read(subject, boost)]);

				const passing = (await rank({ filter })).map((row) => row.item).join("");
				const boosted = (await rank({ boost })).map((row) => ({ 3: row.item, 1.5: "" })[row.boost]).join("");

				if (readBack !== JSON.stringify([[condition, condition], boosts])) got[field + " " + label] = "read back as " + readBack;
				else got[field + " " + label] = passing === boosted ? passing : passing + " pass, but " + boosted + " are boosted";
			}
		}
		return got;
	})`)
	assert.Equal(t, want, got)
}
