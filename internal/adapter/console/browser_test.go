package console_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/adapter/console"
	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/internal/testkit/browsertest"
	"github.com/covisit/covisit/service"
)

func TestMain(m *testing.M) { os.Exit(browsertest.Main(m)) }

func startServer(t *testing.T, o apitest.Options) *apitest.Server {
	t.Helper()
	if o.API.Console == nil {
		o.API.Console = console.Handler()
	}
	return apitest.Start(t, o)
}

// A tab shows a server's console.
type tab struct {
	browsertest.Tab
	t *testing.T
}

func openTab(t *testing.T, s *apitest.Server, route string) tab {
	t.Helper()
	b := tab{browsertest.Open(t, isRefusal), t}
	b.Go("http://" + s.Address() + "/" + route)
	return b
}

// refusalStatus matches the statuses that say no or not now. A 500 is a fault of the server's, and fails the test.
var refusalStatus = regexp.MustCompile(`status of (4..|502|503)`)

// isRefusal picks what Chromium logs for each refusal of the API, which the console expects and shows.
func isRefusal(message chromedp.ConsoleMessage) bool {
	// Chromium asks for the icon again after each navigation.
	isPolled := strings.Contains(message.URL, "/v1/") || strings.HasSuffix(message.URL, "/icon.svg")

	return message.Source == "network" && isPolled && refusalStatus.MatchString(message.Text)
}

// in returns the same tab for a subtest, which its failures then belong to.
func (b tab) in(t *testing.T) tab {
	t.Helper()
	return tab{b.In(t), t}
}

func evaluate[T any](b tab, code string, values ...string) T {
	b.t.Helper()
	return browsertest.Evaluate[T](b.Tab, code, values...)
}

// see waits until the view has settled and shows each text.
func (b tab) see(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.Until(`document.querySelector("main")?.innerText.includes(%s) && !document.querySelector(".loading, [aria-busy]")`, text)
	}
}

// shows waits until an element shows each text.
func (b tab) shows(selector string, texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.Until(`document.querySelector(%s)?.innerText.includes(%s)`, selector, text)
	}
}

// lists waits until the rows of the table in an element have these keys, in this order.
func (b tab) lists(selector string, keys ...string) {
	b.t.Helper()
	b.Until(`[...document.querySelectorAll(%s)].map((row) => row.dataset.key).join() === %s`, selector+" tbody tr", strings.Join(keys, ","))
}

// gone waits until no element matches.
func (b tab) gone(selector string) {
	b.t.Helper()
	b.Until(`!document.querySelector(%s)`, selector)
}

// enter types into a box in place of what it holds, and presses Enter.
func (b tab) enter(selector, text string) {
	b.t.Helper()
	b.gone("[inert]")
	b.Set(selector, "")
	b.Do(chromedp.Focus(selector), chromedp.KeyEvent(text+kb.Enter))
}

// isOnScreen reports whether all of an element is within the viewport.
func (b tab) isOnScreen(selector string) bool {
	b.t.Helper()
	return evaluate[bool](b, `{
		const { top, bottom } = document.querySelector(%s).getBoundingClientRect();
		top >= 0 && bottom <= innerHeight;
	}`, selector)
}

func (b tab) mainText() string {
	b.t.Helper()
	return evaluate[string](b, `document.querySelector("main").innerText`)
}

func (b tab) value(selector string) string {
	b.t.Helper()
	return evaluate[string](b, `document.querySelector(%s).value`, selector)
}

// visit goes to a route, and returns once the console has noticed.
func (b tab) visit(route string) {
	b.t.Helper()
	b.Run(`new Promise((resolve) => {
		addEventListener("hashchange", () => resolve(true), { once: true });
		location.hash = %s;
	})`, route)
}

func (b tab) choose(files ...apitest.File) {
	b.t.Helper()
	var paths []string
	for _, file := range files {
		paths = append(paths, filepath.Join(b.t.TempDir(), file.Name))
		require.NoError(b.t, os.WriteFile(paths[len(paths)-1], []byte(file.Content), 0o600))
	}

	b.Until(`document.querySelector("input[type=file]")`)
	b.Do(chromedp.SetUploadFiles("input[type=file]", paths))
}

// drop lets go of a file over the page.
func (b tab) drop(file apitest.File) {
	b.t.Helper()
	b.Run(`{
		const dataTransfer = new DataTransfer();
		dataTransfer.items.add(new File([%s], %s));
		dispatchEvent(new DragEvent("drop", { dataTransfer }));
	}`, file.Content, file.Name)
}

func settingsOf(t *testing.T, s *apitest.Server) service.Settings {
	t.Helper()
	return apitest.OK[service.Settings](t, s.Get(t, shop+"/settings"))
}

func holdingsOf(t *testing.T, s *apitest.Server) service.Dataset {
	t.Helper()
	return apitest.OK[service.Dataset](t, s.Get(t, shop))
}

// postTunableRatings stores made-up ratings of three tastes, which are enough to tune on.
func postTunableRatings(t *testing.T, s *apitest.Server, dataset string) {
	t.Helper()
	s.Post(t, "/v1/datasets/"+dataset+"/ratings", madeUpRows(3000, func(i int) string {
		user := i / 10
		return fmt.Sprintf("u%d,i%d,4", user, 20*(user%3)+(user/3+i*i%17)%20)
	})).Is(t, 200)
}
