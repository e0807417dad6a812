package console_test

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/apitest"
)

func TestLiveListsLeaveTheUserAlone(t *testing.T) {
	s := startServer(t, apitest.Options{})
	s.Post(t, shop+"/events", "ann,cats\nbob,cats\nann,dogs\n").Is(t, 200)
	b := openTab(t, s, "#/d/shop/live?item=cats")
	b.see("dogs", "Nothing is played with this item yet")

	b.Do(chromedp.SendKeys("#user", "half an I"))
	s.Post(t, shop+"/events", "bob,dogs\n").Is(t, 200)
	b.see("Relatedness divides")
	b.Do(chromedp.KeyEvent("D"))
	assert.Equal(t, "half an ID", b.value("#user"))

	b.Do(chromedp.Focus("[data-key=dogs] a"))
	s.Post(t, shop+"/events", "cy,dogs\n").Is(t, 200)
	b.Until(`document.querySelector("tbody tr").dataset.key === "dogs"`)
	assert.Equal(t, "dogs", evaluate[string](b, `document.activeElement.textContent`), "the focus moves with its row")
}

// The test answers each load itself, so it alone decides their order.
func TestPollingDropsLateAnswersAndPausesWhileHidden(t *testing.T) {
	b := openTab(t, startServer(t, apitest.Options{}), "")
	steps := evaluate[[]string](b, `import("./console/lib/poll.js").then(async ({ poll }) => {
		const steps = [], answers = [], turn = () => new Promise((resolve) => setTimeout(resolve, 1));
		const hide = (value) => {
			Object.defineProperty(document, "hidden", { value, configurable: true });
			steps.push(value ? "hide" : "return");
			document.dispatchEvent(new Event("visibilitychange"));
		};
		const loader = poll(new AbortController().signal, {
			load: () => new Promise((resolve) => { steps.push("load"); answers.push(resolve); }),
			onAnswer: (answer) => steps.push(answer),
			onError: (error) => steps.push(String(error)),
			interval: () => 1,
		});
		loader.restart();
		hide(true);
		answers[1]("new");
		answers[0]("old");
		for (let i = 0; i < 5; i++) await turn();
		hide(false);
		return steps;
	})`)
	assert.Equal(t, []string{"load", "load", "hide", "new", "return", "load"}, steps)
}

func TestKeys(t *testing.T) {
	s := startServer(t, apitest.Options{})
	s.Post(t, shop+"/ratings?wait=true", "ann,tea\n").Is(t, 200)
	s.Key = "the-admin-key-of-this-test"
	require.NoError(t, s.Service.SetAdminKey(t.Context(), s.Key))
	reader := apitest.As[struct{ ID, Key string }](t, s.Post(t, "/v1/keys", `{"role": "read"}`), 201)

	b := openTab(t, s, "#/d/shop/similar")
	enter := func(key string) {
		t.Helper()
		b.Until(`document.activeElement.id === "key" && !document.activeElement.value`)
		b.Do(chromedp.KeyEvent(key + kb.Enter))
	}

	b.Until(`document.activeElement.id === "key"`)
	b.Do(chromedp.KeyEvent(kb.Escape))
	b.see("This server needs a key")
	b.Press("Enter a key")
	enter("wrong")
	b.Until(`document.querySelector("dialog")?.innerText.includes("does not know that key")`)
	enter(reader.Key)
	b.see("tea")

	b.Do(chromedp.Reload())
	b.see("tea")
	assert.Contains(t, curlArguments(t, b.Text(".curl code")), "Authorization: Bearer from-the-shell")
	assert.NotContains(t, evaluate[string](b, `document.documentElement.outerHTML + location + JSON.stringify(localStorage) + document.cookie`), reader.Key)

	b.visit("#/d/shop/tuning")
	b.Press("Start tuning")
	b.see("This key may not tune", "role admin")
	b.visit("#/upload")
	b.choose(apitest.File{Name: "shop.csv", Content: "user,item\nbob,cup\n"})
	b.see("This key may not upload this file", "role write")
	b.Press("Enter a key")
	enter(s.Key)
	b.see("The file has 1 rating")
}

func TestAKeyForAMistypedDatasetIsQuestioned(t *testing.T) {
	s := startServer(t, apitest.Options{})
	s.Post(t, shop+"/ratings?wait=true", "ann,tea\n").Is(t, 200)
	b := openTab(t, s, "#/keys")
	b.see("No keys yet")
	b.enter("#key-name", "Console")
	b.Press("Make it")
	b.see("shown only this once")
	s.Key = b.Text("#secret")

	b.enter("#key-datasets", "shop, shpo")
	b.shows("dialog", "No dataset is named “shpo”")
	assert.NotContains(t, b.Text("dialog"), "“shop”")
	assert.Len(t, apitest.As[struct{ Results []struct{} }](t, s.Get(t, "/v1/keys"), 200).Results, 1)

	b.Press("Make it anyway")
	b.shows("table", "shop, shpo")
}
