package console_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/api"
	"github.com/covisit/covisit/internal/adapter/console"
	"github.com/covisit/covisit/internal/testkit/apitest"
)

func TestEveryViewNoticesARestart(t *testing.T) {
	s := startServer(t, apitest.Options{})
	s.Post(t, shop+"/events?wait=true", "ann,tea\n").Is(t, 200)
	s.Post(t, shop+"/ratings?wait=true", "ann,tea\n").Is(t, 200)

	// A restarted server has another port, so the tab reaches each through a proxy.
	var address atomic.Pointer[string]
	address.Store(new(s.Address()))
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.SetURL(&url.URL{Scheme: "http", Host: *address.Load()}) },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	})
	t.Cleanup(proxy.Close)

	b := openTab(t, s, "")
	b.Go(proxy.URL + "/#/d/shop/settings")
	b.Set("[name=neighbors]", "7")

	s.Stop()
	b.shows(".outage", "The server does not answer")
	assert.Equal(t, "7", b.value("[name=neighbors]"))

	b.Press("Live")
	b.Press("Discard the changes")
	b.shows("main h2", "Paused")
	b.Press("Tuning")
	b.see("No answer for now")

	s = s.Restart(t, apitest.Options{API: api.Options{Console: console.Handler()}})
	address.Store(new(s.Address()))
	b.see("No recent tuning")
	b.gone(".outage *")

	b.Press("Live")
	b.shows("main h2", "Live")
}

func TestEveryViewNoticesAKey(t *testing.T) {
	s := startServer(t, apitest.Options{})
	s.Post(t, shop+"/ratings?wait=true", "ann,tea\n").Is(t, 200)
	b := openTab(t, s, "#/d/shop/tuning")
	b.see("No recent tuning")

	for _, c := range []struct{ view, text string }{{"Tuning", "No recent tuning"}, {"Settings", "Minimum rating"}} {
		t.Run(c.view, func(t *testing.T) {
			b := b.in(t)
			b.Press(c.view)
			b.see(c.text)

			s.Key = "the-admin-key-for-" + c.view
			require.NoError(t, s.Service.SetAdminKey(t.Context(), s.Key))
			b.shows(".outage", "This server needs a key")

			b.Press("Enter a key")
			b.Until(`document.activeElement.id === "key"`)
			b.Do(chromedp.KeyEvent(s.Key + kb.Enter))
			b.Until(`!document.body.innerText.includes("needs a key")`)
			b.see(c.text)
		})
	}
}

func TestEveryViewNoticesChangesFromElsewhere(t *testing.T) {
	s := startServer(t, apitest.Options{})
	b := openTab(t, s, "#/d/shop/live")
	b.see("No such dataset")

	s.Post(t, shop+"/events", "ann,tea\n").Is(t, 200)
	b.see("Trending", "tea")

	b.Press("Settings")
	b.Set("[name=min_rating]", "2")
	b.Do(chromedp.Focus("[name=min_rating]"))
	s.Patch(t, shop+"/settings", `{"ratings": {"measure": "rp3"}}`).Is(t, 200)
	b.Until(`document.querySelector("[name=measure]").value === "rp3"`)
	assert.Equal(t, "2", evaluate[string](b, `document.activeElement.value`), "what is being typed stays")

	s.Delete(t, shop).Is(t, 204)
	b.see("No such dataset")
}

func TestAUserWhoseItemsAreHiddenHasRatings(t *testing.T) {
	s := startServer(t, apitest.Options{})
	s.Post(t, shop+"/ratings?wait=true", "ann,tea\nbob,cup\n").Is(t, 200)

	b := openTab(t, s, "#/d/shop/recommendations?user=ann")
	s.Post(t, shop+"/items", "item,hidden\ntea,true\n").Is(t, 200)
	b.see("None of their rated items can be listed")

	b.enter("#user", "cy")
	b.see("No ratings from this user")
}

func TestATuningSaysWhatBecameOfIt(t *testing.T) {
	s := startServer(t, apitest.Options{})
	postTunableRatings(t, s, "shop")
	postTunableRatings(t, s, "other")
	job := apitest.OK[struct{ ID string }](t, s.Post(t, shop+"/tune?wait=true&measure=cosine", ""))
	b := openTab(t, s, "")

	t.Run("in another dataset", func(t *testing.T) {
		b := b.in(t)
		b.visit("#/d/other/tuning?job=" + job.ID)
		b.see("is another dataset's")
		assert.NotContains(t, b.mainText(), "Apply the best\n")
		b.Press("Show the latest")
		b.see("No recent tuning")
	})

	t.Run("cancelled after it applied", func(t *testing.T) {
		b := b.in(t)

		// The moment between applying and the end of the build is too short to cancel in, so the job is put in that state.
		_, err := s.SQL(t).Exec(t.Context(), `UPDATE covisit.river_job SET state = 'cancelled' WHERE id = $1::text::bigint`, job.ID)
		require.NoError(t, err)
		assert.Regexp(t, `"state":"cancelled".*"applied": ?true`, s.Get(t, "/v1/jobs/"+job.ID).Body)

		b.visit("#/d/shop/tuning")
		b.see("The best settings are in use")
		assert.NotContains(t, b.mainText(), "Cancel")
	})

	t.Run("changed since", func(t *testing.T) {
		b := b.in(t)
		s.Patch(t, shop+"/settings", `{"ratings": {"measure": "lift"}}`).Is(t, 200)
		b.see("were applied, but have been changed since")
	})
}
