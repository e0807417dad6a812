// Package browsertest drives pages in Chromium. The test binary's TestMain must call [Main].
//
//	b := browsertest.Open(t, nil)
//	b.Go(server.URL)
//	b.Press("Log in")
//	b.Until(`document.body.innerText.includes(%s)`, "Welcome")
package browsertest

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/pgtest"
)

// WaitTimeout bounds a wait that would otherwise never end. It is no measure of speed.
const WaitTimeout = 90 * time.Second

// The size of a tab's viewport.
const (
	width  = 1280
	height = 900

	phoneWidth = 320
)

var closeBrowser = func() {}

// browser is the one Chromium that all of a package's tests share. They take turns, since only the tab in front is visible.
var browser = sync.OnceValues(func() (context.Context, error) {
	path, err := exec.LookPath("chromium")
	if err != nil {
		return nil, fmt.Errorf("%w; run the tests through: scripts/with postgres chromium", err)
	}

	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0),

		// Starting a process takes longer than most tests' work in it, so all pages share one.
		chromedp.Flag("disable-site-isolation-trials", true), chromedp.Flag("renderer-process-limit", "1"))
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, _ := chromedp.NewContext(allocator)
	closeBrowser = stop
	return ctx, chromedp.Do(ctx)
})

// Main runs the tests as [pgtest.Main] does, and then closes the browser.
func Main(m *testing.M) int {
	code := pgtest.Main(m)
	closeBrowser()
	return code
}

// A Tab shows a page. An exception, a logged error or a breach of the page's policy fails the test.
// All tabs share cookies and storage, as those of one person do.
type Tab struct {
	t   *testing.T
	ctx context.Context
}

// Open opens an empty tab until the test ends. expected, unless nil, picks the logged errors that do not fail the test.
func Open(t *testing.T, expected func(chromedp.ConsoleMessage) bool) Tab {
	t.Helper()
	shared, err := browser()
	require.NoError(t, err)
	ctx, closeTab := chromedp.NewContext(shared, chromedp.WithNewWindow(false))
	require.NoError(t, chromedp.Do(ctx, chromedp.EmulateViewport(width, height)))

	messages := chromedp.Console(ctx)
	var listening sync.WaitGroup
	listening.Go(func() {
		for message, err := range messages {
			isError := err == nil && (message.IsException() || message.Type == chromedp.ConsoleError)
			if isError && (expected == nil || !expected(message)) {
				t.Errorf("the browser logged %s (%s:%d)", message, message.URL, message.Line+1)
			}
		}
	})
	t.Cleanup(func() {
		closeTab()
		listening.Wait()
	})

	return Tab{t, ctx}
}

// In returns the same tab for a subtest, which its failures then belong to.
func (b Tab) In(t *testing.T) Tab {
	t.Helper()
	return Tab{t, b.ctx}
}

// Do runs chromedp's actions.
func (b Tab) Do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, WaitTimeout)
	defer cancel()
	require.NoError(b.t, chromedp.Do(ctx, steps...))
}

// Go loads a page.
func (b Tab) Go(url string) {
	b.t.Helper()
	b.Do(chromedp.Navigate(url))
}

// Script puts values into JavaScript, as literals in place of each %s.
func Script(code string, values ...string) string {
	for _, value := range values {
		literal, _ := json.Marshal(value)
		before, after, _ := strings.Cut(code, "%s")
		code = before + strings.ReplaceAll(string(literal), "%", `\u0025`) + after
	}
	return code
}

func evaluate[T any](b Tab, code string) (T, error) {
	ctx, cancel := context.WithTimeout(b.ctx, WaitTimeout)
	defer cancel()
	return chromedp.Run(ctx, chromedp.Evaluate[T](code, chromedp.EvalAwaitPromise))
}

// Evaluate returns what JavaScript gives, after awaiting it. Each %s in the code stands for a value, as a literal.
func Evaluate[T any](b Tab, code string, values ...string) T {
	b.t.Helper()
	result, err := evaluate[T](b, Script(code, values...))
	require.NoError(b.t, err)
	return result
}

// Run is [Evaluate] for code whose value does not matter.
func (b Tab) Run(code string, values ...string) {
	b.t.Helper()
	Evaluate[chromedp.Void](b, code, values...)
}

// Until waits for an expression to be true, on this page or on one that it leads to.
// chromedp's own polling needs eval, which a strict policy forbids.
func (b Tab) Until(condition string, values ...string) {
	b.t.Helper()
	condition = Script(condition, values...)

	var err error
	for deadline := time.Now().Add(WaitTimeout); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		// An error is no reason to give up, since the tab may be between two pages.
		var met bool
		met, err = evaluate[bool](b, "Boolean("+condition+")")
		if met {
			return
		}
	}
	require.Failf(b.t, "the page never met "+condition, "The last error was %v. It shows:\n%s", err, Evaluate[string](b, "document.body.innerText"))
}

// Text returns an element's text.
func (b Tab) Text(selector string) string {
	b.t.Helper()
	return Evaluate[string](b, `document.querySelector(%s).textContent`, selector)
}

// findControl is JavaScript for the visible link or button that has a text or a label. An open dialog hides all others.
const findControl = `[...(document.querySelector("dialog[open]") ?? document).querySelectorAll("a, button:enabled")].find(` +
	`(control) => [control.textContent, control.ariaLabel].includes(%s) && control.checkVisibility())`

// Press clicks the link or button that has a text or a label.
func (b Tab) Press(text string) {
	b.t.Helper()
	b.Until(findControl, text)
	b.Run(findControl+`.click()`, text)
}

// DoubleClick clicks twice with the mouse where a link or button is. between runs after the first click, so that the
// page can change under the pointer, as it does for a slow hand.
func (b Tab) DoubleClick(text string, between func()) {
	b.t.Helper()
	b.Until(findControl, text)
	point := Evaluate[struct{ X, Y float64 }](b, `{
		const control = `+findControl+`;
		control.scrollIntoView({ block: "nearest" });
		const { x, y, width, height } = control.getBoundingClientRect();
		({ x: x + width / 2, y: y + height / 2 });
	}`, text)

	b.Do(chromedp.MouseClickXY(point.X, point.Y))
	between()
	b.Do(chromedp.MouseClickXY(point.X, point.Y, chromedp.ClickCount(2)))
}

// Set gives a field a value, as choosing or pasting it would.
func (b Tab) Set(selector, value string) {
	b.t.Helper()
	b.Until(`document.querySelector(%s)`, selector)
	b.Run(`{
		const field = document.querySelector(%s);
		field.value = %s;
		for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true }));
	}`, selector, value)
}

// FitsAPhone checks that the page needs no sideways scrolling on the narrowest phone, with all its details open.
func (b Tab) FitsAPhone() {
	b.t.Helper()
	b.Do(chromedp.EmulateViewport(phoneWidth, 700))
	needed := Evaluate[int](b, `document.querySelectorAll("details").forEach((d) => { d.open = true }), document.documentElement.scrollWidth`)
	assert.LessOrEqual(b.t, needed, phoneWidth, Evaluate[string](b, `location.href`))
	b.Do(chromedp.EmulateViewport(width, height))
}
