package browser_test

import (
	"net/http"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"

	"github.com/covisit/covisit/internal/testkit/browsertest"
)

func TestATagAndAnElementAreEnough(t *testing.T) {
	s := newSite(t, `
		<script type="module" async src="$COVISIT/covisit.js"
			data-dataset="$DATASET" data-key="$KEY" data-consent="true" data-view="tea"></script>
		<covisit-list scenario="all" item="tea" exclude='["jam"]' link="/p/{item}" currency="eur">Our bestsellers</covisit-list>`)
	b := s.open()

	b.awaitState("ready")
	assert.Equal(t, "Cup€4.50", b.Text("covisit-list"))
	assert.Equal(t, "/p/cup", browsertest.Evaluate[string](b.Tab, `document.querySelector("a").pathname`))
	assert.Equal(t, "grid", browsertest.Evaluate[string](b.Tab, `getComputedStyle(document.querySelector("covisit-list")).display`))

	b.Run(`import(%s).then((library) => { window.covisit = library })`, s.covisit+"/covisit.js")
	s.awaitEvents(b.visitor(), "view tea", "impression cup")
}

func TestTheCatalogCannotRunScript(t *testing.T) {
	s := newSite(t, `<covisit-list scenario="bad"><template><p>`+
		`<a data-href="{url}" data-text="{title}" data-onclick="{title}"></a>`+
		`<a data-href="/p/{item}?from={title}" data-text="{constructor}"></a>`+
		`<img data-src="{url}" data-alt="{title}">`+
		`<iframe data-src="{url}"></iframe><script data-text="{title}" type="text/plain"></script>`+
		`<b data-if="price">Sale</b>`+
		`</p></template></covisit-list>`)

	const markup = `<img src=x onerror=alert(1)>`
	s.server.Post(t, s.path+"/items?mode=replace", browsertest.Script(`[
		{"item": "a/../#?", "title": %s, "url": "javascript:alert(1)"},
		{"item": "b", "url": " \tJaVa\nScRiPt:alert(1)"},
		{"item": "c", "url": "data:text/html,<script>alert(1)</script>"},
		{"item": "d", "title": "{url}", "url": "/fine.png", "price": 1}]`, markup)).Is(t, 200)
	s.server.Put(t, s.path+"/scenarios/bad", `{"sources": ["newest"], "fields": ["url", "price"], "public": true}`).Is(t, 200)

	b := s.open()
	b.start("")
	b.awaitState("ready")

	const unbound = `<iframe></iframe><script type="text/plain"></script>`
	rows := browsertest.Evaluate[[]string](b.Tab, `[...document.querySelectorAll("p")].map((row) => row.innerHTML.replaceAll(origin, ""))`)
	assert.Equal(t, []string{
		`<a data-onclick="{title}">&lt;img src=x onerror=alert(1)&gt;</a>` +
			`<a href="/p/a%2F..%2F%23%3F?from=%3Cimg%20src%3Dx%20onerror%3Dalert(1)%3E"></a>` + unbound,
		`<a data-onclick="{title}">b</a><a href="/p/b?from=b"></a>` + unbound,
		`<a data-onclick="{title}">c</a><a href="/p/c?from=c"></a>` + unbound,
		`<a data-onclick="{title}" href="/fine.png">{url}</a><a href="/p/d?from=%7Burl%7D"></a>` +
			`<img src="/fine.png" alt="{url}">` + unbound + `<b>Sale</b>`,
	}, rows)
}

func TestOnlyTheAnswerToTheLastAttributesIsShown(t *testing.T) {
	s := newSite(t, oneList)
	b := s.open()
	b.start("")
	b.awaitState("ready")

	release := s.hold(listRequest)
	b.Run(`window.element = document.querySelector("covisit-list"); element.setAttribute("item", "cup"); window.slow = element.refresh(); 0`)
	s.awaitCount(listRequest, 2)

	s.meddle("", nil)
	b.Run(`element.setAttribute("item", "jam"); element.setAttribute("limit", "1")`)
	b.awaitState("ready")
	release()
	b.Run(`slow`)

	assert.Equal(t, []string{"cup"}, b.items())
	assert.Equal(t, 3, s.count(listRequest), "changes that come together share a request")
}

func TestTheFallbackShowsWheneverThereAreNoRows(t *testing.T) {
	s := newSite(t, `<covisit-list scenario="all" ><h2>For you: </h2>`+
		`<ul><template><li data-text="{title}"></li></template><li>Bestsellers</li></ul></covisit-list>`)
	b := s.open()

	refresh := func(state, text string) {
		t.Helper()
		b.Run(`document.querySelector("covisit-list").refresh()`)
		b.awaitState(state)
		assert.Equal(t, "For you: "+text, b.shownText())
	}

	s.meddle("POST tokens", refuse(500))
	b.start("consent: true")
	refresh("error", "Bestsellers")
	s.meddle("", nil)
	refresh("ready", "Cup Jam Tea")

	// A refusal for coming too often is waited out.
	s.meddle(listRequest, func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
		s.meddle("", nil)
		refuse(429)(w, r, pass)
	})
	refresh("ready", "Cup Jam Tea")

	b.Run(`document.querySelector("covisit-list").setAttribute("category", "none")`)
	refresh("empty", "Bestsellers")
	b.Run(`document.querySelector("covisit-list").setAttribute("context", "no JSON")`)
	refresh("error", "Bestsellers")

	// A server that never answers holds up neither a list nor a checkout.
	b.Go(s.pages.URL)
	s.mu.Lock()
	s.meddler = func(_ http.ResponseWriter, _ *http.Request, _ http.Handler) { <-t.Context().Done() }
	s.mu.Unlock()
	b.start("timeoutMs: 100")
	b.track("view", "tea")
	refresh("error", "Bestsellers")
}

func TestAFrameworkMayBuildMoveAndRemoveAList(t *testing.T) {
	s := newSite(t, "")
	b := s.open()
	b.Run(stopClock)
	b.start("consent: true")
	visitor := b.visitor()

	// React builds a template like this, with nothing in its content.
	b.Run(`{
		const make = (tag, ...children) => { const node = document.createElement(tag); node.append(...children); return node };
		const row = make("div", make("button"));
		row.firstChild.dataset.text = "{title}";
		window.note = make("p", "Wait");
		window.element = make("covisit-list", make("template", row), "Bestsellers", note);
		element.setAttribute("scenario", "all");
		element.addEventListener("covisit-load", ({ detail }) => { window.loaded = detail });
		document.body.append(element);
	}`)
	b.awaitState("ready")
	assert.Equal(t, "Cup Jam Tea", b.shownText())
	assert.Equal(t, 3, browsertest.Evaluate[int](b.Tab, `loaded.results.length`))

	// The framework still finds its nodes where it has put them.
	b.Run(`element.removeChild(note), 0`)

	// A move keeps the rows, so they are not counted again under another list's ID.
	assert.True(t, browsertest.Evaluate[bool](b.Tab, `{
		const row = element.lastChild;
		document.body.prepend(element);
		covisit.visitorToken().then(() => row.isConnected && element.dataset.state === "ready");
	}`))

	// A row's button may be within a component.
	b.Run(`element.lastChild.attachShadow({ mode: "open" }).appendChild(document.createElement("button")).click()`)

	// A router takes the list away before the click has reached its row.
	b.Run(`addEventListener("click", () => element.remove(), { capture: true, once: true })`)
	b.Do(chromedp.Click("[data-item=jam] button"))
	s.awaitEvents(visitor, "impression tea", "click tea", "impression jam", "click jam")
	assert.Equal(t, "Bestsellers", browsertest.Evaluate[string](b.Tab, `element.textContent`))
	assert.Zero(t, browsertest.Evaluate[int](b.Tab, `timers.size`), "rows that are gone can have no impression")

	b.Run(`document.body.append(element)`)
	b.Until(`element.querySelectorAll("[data-item]").length === 3`)
}
