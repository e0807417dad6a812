package browser_test

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/api"
	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/internal/testkit/browsertest"
)

func TestMain(m *testing.M) { os.Exit(browsertest.Main(m)) }

// catalog is in the order in which the scenario "all" lists it.
const catalog = `item,title,price,url
cup,Cup,4.5,/next
jam,Jam,3,/next
tea,Tea,12,/next
`

// policy is stricter than most sites' would be: nothing inline, and no text may become markup.
const policy = "default-src 'none'; script-src %[1]s; connect-src %[1]s; img-src 'self'; require-trusted-types-for 'script'; trusted-types 'none'"

// A site has pages on one origin. On another, under a sub-path, is a proxy to covisit that a test can meddle with.
type site struct {
	t       *testing.T
	server  *apitest.Server
	dataset string
	// path is the dataset's in the API.
	path      string
	publicKey string
	pages     *httptest.Server
	// covisit is the server's URL as the pages know it.
	covisit string

	mu   sync.Mutex
	body string
	// requests has the method and the end of the path of each call to the API, such as "POST tokens".
	requests []string
	meddler  meddler
}

// A meddler handles a request to the API in the proxy's place, and may pass it on.
type meddler func(w http.ResponseWriter, r *http.Request, pass http.Handler)

// newSite starts a site whose pages have this body, but for /next, which is empty.
func newSite(t *testing.T, body string) *site {
	t.Helper()

	// The library stores under the dataset's name, so tests that happen to get the same port still share nothing.
	dataset := strings.ToLower(rand.Text())
	s := &site{t: t, dataset: dataset, path: "/v1/datasets/" + dataset, body: body}

	s.pages = httptest.NewUnstartedServer(http.HandlerFunc(s.servePage))
	origin := "http://" + s.pages.Listener.Addr().String()
	s.server = apitest.Start(t, apitest.Options{HoldBuilds: true, API: api.Options{CORSOrigins: []string{origin}}})

	proxy := httptest.NewServer(http.StripPrefix("/recs", http.HandlerFunc(s.serveProxy)))
	s.covisit = proxy.URL + "/recs"
	s.pages.Start()
	t.Cleanup(proxy.Close)
	t.Cleanup(s.pages.Close)

	type key struct{ Key string }
	s.server.Key = apitest.As[key](t, s.server.Post(t, "/v1/keys", `{"role": "admin"}`), 201).Key
	s.publicKey = apitest.As[key](t, s.server.Post(t, "/v1/keys", `{"role": "public"}`), 201).Key

	s.server.Post(t, s.path+"/items", catalog).Is(t, 200)
	s.server.Put(t, s.path+"/scenarios/all", `{"sources": ["newest"], "fields": ["price", "url"], "public": true}`).Is(t, 200)
	return s
}

func (s *site) servePage(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", fmt.Sprintf(policy, s.covisit+"/"))
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = io.WriteString(w, `<!doctype html><html lang="en"><body>`)

	if r.URL.Path == "/" {
		_, _ = io.WriteString(w, strings.NewReplacer("$COVISIT", s.covisit, "$DATASET", s.dataset, "$KEY", s.publicKey).Replace(s.body))
	}
}

func (s *site) serveProxy(w http.ResponseWriter, r *http.Request) {
	pass := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: s.server.Address()})
	pass.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }

	route, isAPI := strings.CutPrefix(r.URL.Path, s.path+"/")
	if !isAPI {
		pass.ServeHTTP(w, r)
		return
	}

	s.mu.Lock()
	s.requests = append(s.requests, r.Method+" "+route)
	meddle := s.meddler
	s.mu.Unlock()

	if meddle == nil {
		pass.ServeHTTP(w, r)
		return
	}
	meddle(w, r, pass)
}

// meddle hands the requests of one sort, such as "POST events", to m. With "", the proxy passes all on again.
func (s *site) meddle(request string, m meddler) {
	s.mu.Lock()
	defer s.mu.Unlock()

	s.meddler = func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
		if r.Method+" "+strings.TrimPrefix(r.URL.Path, s.path+"/") == request {
			m(w, r, pass)
			return
		}
		pass.ServeHTTP(w, r)
	}
}

// hold keeps the requests of one sort that arrive from now on from covisit, until release is called.
func (s *site) hold(request string) (release func()) {
	released := make(chan struct{})
	s.meddle(request, func(w http.ResponseWriter, r *http.Request, pass http.Handler) {
		<-released
		pass.ServeHTTP(w, r)
	})

	release = sync.OnceFunc(func() { close(released) })
	s.t.Cleanup(release)
	return release
}

// refuse returns a meddler that answers with a status.
func refuse(status int) meddler {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		w.WriteHeader(status)
	}
}

// count returns how many requests of one sort have reached the proxy.
func (s *site) count(request string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(s.requests), func(r string) bool { return r != request }))
}

func (s *site) awaitCount(request string, least int) {
	s.t.Helper()
	require.Eventually(s.t, func() bool { return s.count(request) >= least }, browsertest.WaitTimeout, 10*time.Millisecond, request)
}

// userToken returns a named user's token, as the site's backend would.
func (s *site) userToken(user string) string {
	s.t.Helper()
	return apitest.OK[struct{ Token string }](s.t, s.server.Post(s.t, s.path+"/tokens", `{"user": "`+user+`"}`)).Token
}

// awaitEvents waits until a user's stored events and impressions are exactly these, each as "type item".
func (s *site) awaitEvents(user string, want ...string) {
	s.t.Helper()

	var got []string
	for deadline := time.Now().Add(browsertest.WaitTimeout); time.Now().Before(deadline); time.Sleep(30 * time.Millisecond) {
		got = nil
		for _, table := range []string{"/events", "/impressions"} {
			answer := s.server.Get(s.t, s.path+"/users/"+user+table+"?limit=1000")
			for _, event := range apitest.OK[struct{ Results []struct{ Type, Item string } }](s.t, answer).Results {
				got = append(got, event.Type+" "+event.Item)
			}
		}
		if len(got) >= len(want) {
			break
		}
	}
	assert.ElementsMatch(s.t, want, got)
}

// A tab shows a site's pages.
type tab struct {
	browsertest.Tab
	site *site
}

// open shows the site's first page, without the library. Chromium logs a failed request, and no script can help that.
func (s *site) open() tab {
	s.t.Helper()
	b := tab{browsertest.Open(s.t, func(m chromedp.ConsoleMessage) bool { return m.Source == "network" }), s}
	b.Go(s.pages.URL)
	return b
}

// start loads the library as covisit, and configures it with these further options, which are JavaScript.
func (b tab) start(options string, values ...string) {
	b.site.t.Helper()
	b.Run(`import(%s).then((library) => {
		window.covisit = library;
		covisit.configure({ dataset: %s, key: %s, timeoutMs: 600000, `+options+` });
	})`, append([]string{b.site.covisit + "/covisit.js", b.site.dataset, b.site.publicKey}, values...)...)
}

// awaitState waits until every list is in a state.
func (b tab) awaitState(state string) {
	b.site.t.Helper()
	b.Until(`[...document.querySelectorAll("covisit-list")].every((list) => list.dataset.state === %s)`, state)
}

// items returns those of the rows on the page.
func (b tab) items() []string {
	b.site.t.Helper()
	return browsertest.Evaluate[[]string](b.Tab, `[...document.querySelectorAll("[data-item]")].map((row) => row.dataset.item)`)
}

// shownText returns the text that the first list shows, on one line.
func (b tab) shownText() string {
	b.site.t.Helper()
	return strings.Join(strings.Fields(browsertest.Evaluate[string](b.Tab, `document.querySelector("covisit-list").innerText`)), " ")
}

// stored returns the names under which the library has put something in localStorage.
func (b tab) stored() []string {
	b.site.t.Helper()
	return browsertest.Evaluate[[]string](b.Tab, `Object.keys(localStorage).flatMap((key) => key.split(%s)[1] ?? [])`, b.site.dataset+":")
}

// visitor returns the ID of the visitor whose token the library holds.
func (b tab) visitor() string {
	b.site.t.Helper()
	s := b.site
	token := browsertest.Evaluate[string](b.Tab, `covisit.list("all").then(covisit.visitorToken)`)

	renewal := apitest.Request{Method: http.MethodPost, Target: s.path + "/tokens", Header: map[string]string{"Authorization": "Bearer " + token}}
	return apitest.OK[struct{ User string }](s.t, s.server.Do(s.t, renewal)).User
}

// track reports an event, and returns once the library has tried to send all that waits.
func (b tab) track(eventType, item string) {
	b.site.t.Helper()
	b.Run(`covisit.track(%s, %s), covisit.visitorToken()`, eventType, item)
}
