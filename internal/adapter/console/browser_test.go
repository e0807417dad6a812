package console_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/api"
	"github.com/covisit/covisit/internal/adapter/console"
	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/internal/testkit/pgtest"
)

// waitTimeout bounds a wait that would otherwise never end. It is no measure of speed.
const waitTimeout = 90 * time.Second

var closeBrowser = func() {}

// browser is the one Chromium that all tests share. They take turns, since only the tab in front is visible.
var browser = sync.OnceValues(func() (context.Context, error) {
	path, err := exec.LookPath("chromium")
	if err != nil {
		return nil, fmt.Errorf("%w; run the tests through: scripts/with postgres chromium", err)
	}

	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, _ := chromedp.NewContext(allocator)
	closeBrowser = stop
	return ctx, chromedp.Do(ctx)
})

func TestMain(m *testing.M) {
	code := pgtest.Main(m)
	closeBrowser()
	os.Exit(code)
}

func startServer(t *testing.T, o apitest.Options) *apitest.Server {
	t.Helper()
	o.API = api.Options{Console: console.Handler()}
	return apitest.Start(t, o)
}

// A tab shows a server's console. An exception, a logged error or a breach of the policy fails the test.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func openTab(t *testing.T, s *apitest.Server, route string) tab {
	t.Helper()
	shared, err := browser()
	require.NoError(t, err)
	ctx, closeTab := chromedp.NewContext(shared)
	require.NoError(t, chromedp.Do(ctx, chromedp.EmulateViewport(1280, 900)))

	messages := chromedp.Console(ctx)
	var listening sync.WaitGroup
	listening.Go(func() {
		for message, err := range messages {
			// Chromium logs each refusal of the API, which the console expects and shows.
			refusal := message.Source == "network" && strings.Contains(message.URL, "/v1/") && strings.Contains(message.Text, "status of 4")
			if err == nil && !refusal && (message.IsException() || message.Type == chromedp.ConsoleError) {
				t.Errorf("the browser logged %s (%s:%d)", message, message.URL, message.Line+1)
			}
		}
	})
	t.Cleanup(func() {
		closeTab()
		listening.Wait()
	})

	b := tab{t, ctx}
	b.do(chromedp.Navigate("http://" + s.Address() + "/" + route))
	return b
}

// in returns the same tab for a subtest, which its failures then belong to.
func (b tab) in(t *testing.T) tab {
	t.Helper()
	return tab{t, b.ctx}
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, waitTimeout)
	defer cancel()
	require.NoError(b.t, chromedp.Do(ctx, steps...))
}

// script puts values into JavaScript, as literals in place of each %s.
func script(code string, values ...string) string {
	for _, value := range values {
		literal, _ := json.Marshal(value)
		before, after, _ := strings.Cut(code, "%s")
		code = before + strings.ReplaceAll(string(literal), "%", `\u0025`) + after
	}
	return code
}

func evaluate[T any](b tab, code string, values ...string) T {
	b.t.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script(code, values...), chromedp.EvalAwaitPromise))
	require.NoError(b.t, err)
	return result
}

// until waits for an expression to be true. chromedp's own polling needs eval, which the policy forbids.
func (b tab) until(condition string, values ...string) {
	b.t.Helper()
	condition = script(condition, values...)
	met := evaluate[bool](b, fmt.Sprintf(`new Promise((resolve) => {
		const deadline = Date.now() + %d;
		const check = () => (%s) ? resolve(true) : Date.now() > deadline ? resolve(false) : setTimeout(check, 20);
		check();
	})`, waitTimeout.Milliseconds(), condition))
	if !met {
		require.Failf(b.t, "the page never met "+condition, "It shows:\n%s", b.text("body"))
	}
}

// see waits until the view has settled and shows each text.
func (b tab) see(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.until(`document.querySelector("main")?.innerText.includes(%s) && !document.querySelector(".loading, [aria-busy]")`, text)
	}
}

func (b tab) text(selector string) string {
	b.t.Helper()
	return evaluate[string](b, `document.querySelector(%s).textContent`, selector)
}

func (b tab) value(selector string) string {
	b.t.Helper()
	return evaluate[string](b, `document.querySelector(%s).value`, selector)
}

// visit goes to a route, and returns once the console has noticed.
func (b tab) visit(route string) {
	b.t.Helper()
	evaluate[bool](b, `new Promise((resolve) => {
		addEventListener("hashchange", () => resolve(true), { once: true });
		location.hash = %s;
	})`, route)
}

// press clicks the link or button that has a text.
func (b tab) press(text string) {
	b.t.Helper()
	const find = `[...document.querySelectorAll("a, button:enabled")].find((control) => control.textContent === %s)`
	b.until(find, text)
	evaluate[chromedp.Void](b, find+`.click()`, text)
}

// set gives a field a value, as choosing or pasting it would.
func (b tab) set(selector, value string) {
	b.t.Helper()
	b.until(`document.querySelector(%s)`, selector)
	evaluate[chromedp.Void](b, `{
		const field = document.querySelector(%s);
		field.value = %s;
		for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true }));
	}`, selector, value)
}

func (b tab) choose(files ...apitest.File) {
	b.t.Helper()
	var paths []string
	for _, file := range files {
		paths = append(paths, filepath.Join(b.t.TempDir(), file.Name))
		require.NoError(b.t, os.WriteFile(paths[len(paths)-1], []byte(file.Content), 0o600))
	}

	b.until(`document.querySelector("input[type=file]")`)
	b.do(chromedp.SetUploadFiles("input[type=file]", paths))
}

// fitsAPhone checks that the view needs no sideways scrolling at 375 px, with every curl line open.
func (b tab) fitsAPhone() {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(375, 700))
	width := evaluate[int](b, `document.querySelectorAll("details").forEach((d) => { d.open = true }), document.documentElement.scrollWidth`)
	assert.LessOrEqual(b.t, width, 375, evaluate[string](b, `location.hash`))
	b.do(chromedp.EmulateViewport(1280, 900))
}
