package console_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/api"
	"github.com/covisit/covisit/internal/adapter/console"
	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/internal/testkit/browsertest"
)

func TestMain(m *testing.M) { os.Exit(browsertest.Main(m)) }

func startServer(t *testing.T, o apitest.Options) *apitest.Server {
	t.Helper()
	o.API = api.Options{Console: console.Handler()}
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

// isRefusal picks what Chromium logs for each refusal of the API, which the console expects and shows.
func isRefusal(message chromedp.ConsoleMessage) bool {
	return message.Source == "network" && strings.Contains(message.URL, "/v1/") && strings.Contains(message.Text, "status of 4")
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
