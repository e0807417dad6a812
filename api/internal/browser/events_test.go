package browser_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"github.com/covisit/covisit/internal/testkit/browsertest"
)

// stopClock keeps the timers of one second, which are the rows', from firing until the test calls passSecond().
const stopClock = `{
	const { setTimeout: set, clearTimeout: clear } = window;
	window.timers = new Map();
	window.setTimeout = (action, ms, ...rest) => {
		const id = ms === 1000 ? set(() => {}) : set(action, ms, ...rest);
		if (ms === 1000) timers.set(id, action);
		return id;
	};
	window.clearTimeout = (id) => { timers.delete(id); clear(id) };
	window.passSecond = () => { for (const [id, action] of [...timers]) { timers.delete(id); action() } };
}`

func TestAnImpressionTakesHalfARowForASecondInAVisibleTab(t *testing.T) {
	s := newSite(t, `<covisit-list scenario="all"><template><div></div></template></covisit-list>`)
	b := s.open()
	b.Run(stopClock)

	// The tab shows the first row whole, and less than half of the second.
	b.Run(`document.querySelector("template").content.firstChild.style.height = "700px"`)
	b.start("consent: true")
	visitor := b.visitor()

	passSecond := func() { b.Run(`passSecond(), covisit.visitorToken()`) }
	setHidden := func(hidden string) {
		b.Run(`Object.defineProperty(document, "hidden", { value: ` + hidden + `, configurable: true }),
			document.dispatchEvent(new Event("visibilitychange"))`)
	}
	// An observer that is made later than the library's is told later.
	scrollTo := func(y string) {
		b.Run(`scrollTo(0, ` + y + `), new Promise((resolve) => new IntersectionObserver(resolve).observe(document.body)).then(() => {})`)
	}

	b.Until(`timers.size === 1`)
	setHidden("true")
	passSecond()
	setHidden("false")

	b.Run(`document.body.style.opacity = 0`)
	passSecond()
	b.Run(`document.body.style.opacity = 1`)
	assert.Zero(t, s.count("POST events"), "the tab was hidden, and then the row")

	// The last row is only glimpsed.
	scrollTo("9999")
	scrollTo("0")
	passSecond()
	s.awaitEvents(visitor, "impression cup")

	scrollTo("9999")
	passSecond()
	scrollTo("0")
	passSecond()
	s.awaitEvents(visitor, "impression cup", "impression tea")
	assert.Equal(t, 2, s.count("POST events"), "a row that comes back into view is not reported again")
}

func TestAClickOutlastsItsPage(t *testing.T) {
	s := newSite(t, `<covisit-list scenario="all"></covisit-list>`)
	b := s.open()
	b.Run(stopClock)
	b.start("consent: true")
	b.awaitState("ready")
	visitor := b.visitor()

	// Not even the preflight is answered before the next page is there, and that page does not load the library.
	// The first page is replaced, since in the back-forward cache any request of its would go on.
	release := s.hold("OPTIONS events")
	b.Run(`addEventListener("click", (event) => { event.preventDefault(); location.replace("/next") })`)
	b.Do(chromedp.Click("[data-item=cup]"))
	b.Until(`location.pathname === "/next"`)
	release()
	s.awaitEvents(visitor, "impression cup", "click cup")

	b.Go(s.pages.URL)
	b.Run(stopClock)
	b.start("")
	b.awaitState("ready")

	// The middle button counts and the right one does not. Neither opens anything here.
	b.Run(`document.querySelector("[data-item=tea]").dispatchEvent(new MouseEvent("auxclick", { button: 2 }))`)
	b.Run(`addEventListener("auxclick", (event) => event.preventDefault())`)
	center := browsertest.Evaluate[[]float64](b.Tab, `{
		const box = document.querySelector("[data-item=jam]").getBoundingClientRect();
		[box.x + box.width / 2, box.y + box.height / 2];
	}`)
	b.Do(chromedp.MouseClickXY(center[0], center[1], chromedp.ButtonMiddle))
	s.awaitEvents(visitor, "impression cup", "click cup", "impression jam", "click jam")

	// A click by keyboard that covisit cannot take is sent by the next page.
	s.meddle("POST events", refuse(503))
	refused := s.count("POST events") + 1
	b.Do(chromedp.Focus("[data-item=tea]"), chromedp.KeyEvent(kb.Enter))
	b.Until(`location.pathname === "/next"`)
	s.awaitCount("POST events", refused)
	s.meddle("", nil)
	b.start("")
	s.awaitEvents(visitor, "impression cup", "click cup", "impression jam", "click jam", "impression tea", "click tea")
}

func TestTheNextPagesListKnowsOfAViewWhichCountsOnce(t *testing.T) {
	for name, lose := range map[string]meddler{
		"the request is lost": refuse(502),
		"the answer is lost": func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
			pass.ServeHTTP(httptest.NewRecorder(), r)
			refuse(502)(w, r, pass)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, oneList)
			b := s.open()
			b.start("consent: true")
			visitor := b.visitor()

			s.meddle("POST events", lose)
			b.track("view", "jam")
			b.Go(s.pages.URL)

			// The list is not asked for while the view is on its way.
			release := s.hold("POST events")
			views, lists := s.count("POST events"), s.count(listRequest)
			b.start("")
			s.awaitCount("POST events", views+1)
			b.awaitState("loading")
			assert.Equal(t, lists, s.count(listRequest))

			release()
			b.awaitState("ready")
			s.awaitEvents(visitor, "view jam")
			assert.ElementsMatch(t, []string{"consent", "visitor"}, b.stored())
		})
	}
}

func TestEventsAreSentAgainUnlessTheyAreForbidden(t *testing.T) {
	s := newSite(t, "")
	b := s.open()
	b.start("")

	// Over a hundred events have waited for consent.
	want := []string{"cart tea"}
	for range 100 {
		want = append(want, "view jam")
	}
	b.Run(`for (let i = 0; i < 100; i++) covisit.track("view", "jam"); covisit.track("cart", "tea")`)

	s.meddle("POST events", refuse(429))
	b.Run(`covisit.consent(true)`)
	s.awaitCount("POST events", 1)
	s.meddle("", nil)
	b.Until(`!Object.keys(localStorage).some((key) => key.includes(%s + ":batch"))`, s.dataset)

	b.track("purchase", "tea")
	assert.ElementsMatch(t, []string{"consent", "visitor"}, b.stored())
	s.awaitEvents(b.visitor(), want...)
}

func TestAPageFromTheBackForwardCacheLoadsItsListsAgain(t *testing.T) {
	s := newSite(t, oneList)
	b := s.open()
	b.start("consent: true")
	b.awaitState("ready")

	b.Run(`location.href = "/next"`)
	b.Until(`location.pathname === "/next" && document.readyState === "complete"`)
	s.server.Post(t, s.path+"/items", `{"item": "jam", "hidden": true}`).Is(t, 200)

	// Only the cached page has the library, so a page that was loaded afresh would have no rows.
	b.Run(`history.back()`)
	b.Until(`document.querySelectorAll("[data-item]").length === 2`)
	assert.Equal(t, []string{"cup", "tea"}, b.items())
}
