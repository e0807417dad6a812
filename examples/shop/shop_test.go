package main

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/api"
	"github.com/covisit/covisit/internal/adapter/demo"
	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/internal/testkit/browsertest"
)

const dataset = "/v1/datasets/" + demo.ShopDataset

func TestMain(m *testing.M) { os.Exit(browsertest.Main(m)) }

// startShop starts covisit with keys and the trained demo, and the shop on another site.
func startShop(t *testing.T) (s *apitest.Server, origin string) {
	t.Helper()
	front := httptest.NewUnstartedServer(nil)
	origin = "http://" + strings.Replace(front.Listener.Addr().String(), "127.0.0.1", "localhost", 1)

	s = apitest.Start(t, apitest.Options{HoldBuilds: true, API: api.Options{CORSOrigins: []string{origin}}})
	require.NoError(t, demo.LoadShop(t.Context(), s.Service))
	s.RunBuilds(t)
	s.Post(t, dataset+"/train?wait=true", "").Is(t, 200)

	newKey := func(role string) string {
		return apitest.As[struct{ Key string }](t, s.Post(t, "/v1/keys", `{"role": "`+role+`"}`), 201).Key
	}
	s.Key = newKey("admin")
	c := config{Server: "http://" + s.Address(), Dataset: demo.ShopDataset, PublicKey: newKey("public"), WriteKey: newKey("write")}

	_, err := newShop(t.Context(), c, "http://other.example")
	require.ErrorContains(t, err, "--cors-origin")

	front.Config.Handler, err = newShop(t.Context(), c, origin)
	require.NoError(t, err)
	front.Start()
	t.Cleanup(front.Close)
	return s, origin
}

// A customer uses the shop in a tab.
type customer struct {
	browsertest.Tab
	origin string
}

func (c customer) see(text string) { c.Until(`document.body.innerText.includes(%s)`, text) }

// list returns the items of the page's list, once that has loaded and covisit has the page's events.
func (c customer) list() []string {
	c.Until(`document.querySelector("covisit-list[data-state=ready]") && !Object.keys(localStorage).some((key) => key.includes(":batch:"))`)
	return browsertest.Evaluate[[]string](c.Tab, `[...document.querySelectorAll("[data-item]")].map((row) => row.dataset.item)`)
}

func (c customer) homeList() []string {
	c.Go(c.origin)
	return c.list()
}

func (c customer) view(item string) {
	c.Go(c.origin + "/product.html?item=" + item)
	c.list()
}

// buy orders the product on the page.
func (c customer) buy() {
	c.see("Add to cart")
	c.Press("Add to cart")
	c.Press("Cart (1)")
	c.see("Total")
	c.Press("Check out")
	c.see("Thank you")
}

func (c customer) logIn(user string) {
	c.see("Log in")
	c.Set("#login input", user)
	c.Press("Log in")
	c.see("Log out")
}

// history returns a user's events, newest first, each as "type item".
func history(t *testing.T, s *apitest.Server, user string) []string {
	t.Helper()
	var events []string
	for _, event := range apitest.OK[struct{ Results []struct{ Type, Item string } }](t, s.Get(t, dataset+"/users/"+user+"/events")).Results {
		events = append(events, event.Type+" "+event.Item)
	}
	return events
}

// homeListOf returns the items that the home page should have for a user.
func homeListOf(t *testing.T, s *apitest.Server, user string) []string {
	t.Helper()
	var items []string
	for _, row := range apitest.OK[struct{ Results []struct{ Item string } }](t, s.Get(t, dataset+"/scenarios/home/items?limit=6&user="+user)).Results {
		items = append(items, row.Item)
	}
	return items
}

func TestAVisitorBrowsesBuysAndLogsIn(t *testing.T) {
	s, origin := startShop(t)
	var covisitIsDown atomic.Bool
	c := customer{browsertest.Open(t, func(m chromedp.ConsoleMessage) bool { return covisitIsDown.Load() && m.Source == "network" }), origin}
	barbecue := []string{"picnic-grill", "grill-brush", "skewers", "charcoal", "firelighters"}

	// A visitor views two products, and the home list changes.
	strangers := c.homeList()
	assert.NotContains(t, barbecue, strangers[0])
	c.FitsAPhone()
	c.Press("Yes")
	c.view("grill")
	c.view("grill-tongs")
	c.FitsAPhone()
	picked := c.homeList()[0]
	require.Contains(t, barbecue, picked)

	// They click and buy, and the report shows it.
	c.Do(chromedp.Click("[data-item] a"))
	c.Until(`location.pathname === "/product.html"`)
	c.list()
	c.buy()

	type report struct {
		Users, Impressions, Clicks, Purchases int
		Revenue                               float64
	}
	price := apitest.OK[struct{ Properties struct{ Price float64 } }](t, s.Get(t, dataset+"/items/"+picked)).Properties.Price
	home := apitest.OK[report](t, s.Get(t, dataset+"/scenarios/home/report"))
	assert.Positive(t, home.Impressions)
	assert.Equal(t, report{Users: 1, Impressions: home.Impressions, Clicks: 1, Purchases: 1, Revenue: price}, home)

	// They log in, and keep their history.
	c.logIn("new-customer")
	s.Post(t, dataset+"/users/nobody/merge?wait=true", `{"into": "no-one"}`).Is(t, 200) // On a busy machine, the shop gives up waiting.
	assert.Equal(t, []string{"purchase " + picked, "cart " + picked, "view " + picked, "click " + picked, "view grill-tongs", "view grill"},
		history(t, s, "new-customer"))
	assert.Empty(t, browsertest.Evaluate[string](c.Tab, `document.querySelector("#login input").value`), "a logout would show the name")

	// The page that the back button restores is from before the login.
	c.Run(`history.back()`)
	c.Until(`location.pathname === "/product.html" && document.body.innerText.includes("Log out")`)
	c.list()

	assert.Equal(t, homeListOf(t, s, "new-customer"), c.homeList())
	assert.NotEqual(t, homeListOf(t, s, "a-stranger"), c.list())
	assert.Equal(t, home.Revenue, apitest.OK[report](t, s.Get(t, dataset+"/scenarios/home/report")).Revenue)

	// They follow a link in an e-mail, and both of its events are theirs.
	mailed := apitest.OK[struct {
		ListID string `json:"list_id"`
	}](t, s.Get(t, dataset+"/scenarios/home/items?user=new-customer"))
	c.view("coffee&list_id=" + mailed.ListID)
	assert.ElementsMatch(t, []string{"click coffee", "view coffee"}, history(t, s, "new-customer")[:2])
	assert.Equal(t, 2, apitest.OK[report](t, s.Get(t, dataset+"/scenarios/home/report")).Clicks)

	// The next person at this browser is a stranger.
	c.Press("Log out")
	c.see("Log in")
	assert.Equal(t, homeListOf(t, s, "a-stranger"), c.homeList())

	// A page cannot have another customer merged, by their ID or by their token.
	token := apitest.OK[struct{ Token string }](t, s.Post(t, dataset+"/tokens", `{"user": "u1"}`)).Token
	for _, claim := range []string{"u1", token} {
		answer, err := http.Post(origin+"/api/login", "application/json", strings.NewReader(`{"user": "other", "visitorToken": "`+claim+`"}`))
		require.NoError(t, err)
		require.NoError(t, answer.Body.Close())
		assert.Equal(t, http.StatusNoContent, answer.StatusCode)
	}
	assert.Empty(t, history(t, s, "other"))

	// Without covisit, the shop goes on selling.
	covisitIsDown.Store(true)
	s.Stop()
	c.Go(origin)
	c.Until(`document.querySelector("covisit-list").dataset.state === "error"`)
	c.see("Have a look through our shelves")

	// So it does for a browser that has no copy of the library.
	c.Do(chromedp.Func(func(ctx context.Context, tab *chromedp.Target) error {
		return tab.Call(ctx, "Network.setCacheDisabled", map[string]bool{"cacheDisabled": true}, nil)
	}))
	c.Do(chromedp.Click("#products a"))
	c.buy()
	assert.False(t, browsertest.Evaluate[bool](c.Tab, `Boolean(customElements.get("covisit-list"))`))
	c.logIn("new-customer")
}
