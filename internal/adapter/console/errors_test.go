package console_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/apitest"
)

// apiTalk matches what only a caller of the API can act on: a parameter, a setting's path, a method or a route.
var apiTalk = regexp.MustCompile(`[a-z_]+=|\b(ratings|items|texts|events|for_you)\.[a-z]|\b(GET|POST|PATCH)\b|\(curl|\s/(v1|train|items)|in a URL`)

// errorBeside waits for the message in a control's own field, and checks that it can be seen and understood.
func (b tab) errorBeside(control, text string) {
	b.t.Helper()
	b.Until(`document.querySelector(%s).closest(".field").querySelector(".field-error")?.innerText.includes(%s)`, control, text)

	const message = ".field-error"
	assert.True(b.t, b.isOnScreen(message))
	assert.NotRegexp(b.t, apiTalk, b.Text(message))
}

func TestAnErrorStandsBesideItsFieldUntilThatIsMended(t *testing.T) {
	s := startServer(t, apitest.Options{})
	s.Post(t, shop+"/items", "item,price\ntea,4\n").Is(t, 200)
	b := openTab(t, s, "#/d/shop/settings")
	b.Do(chromedp.EmulateViewport(1280, 500))

	for _, c := range []struct{ name, control, wrong, message, right string }{
		{"a number", "[name=window]", "0", "“Window” is 0, but must be from 1 to 100", "2"},
		{"a fraction", "[name=window]", "1.5", "“Window” must be a whole number.", "2"},
		{"a name that two sections have", "#settings-events [name=min_support]", "0", "“Minimum support” is 0", "2"},
		{"a duration", "[name=publish_seconds]", "90000", "“Publishing” is 25 hours, but must be from 1 second to 24 hours", "10"},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := b.in(t)
			b.enter(c.control, c.wrong)
			b.errorBeside(c.control, c.message)

			b.Set(c.control, c.right)
			b.gone(".field-error, [aria-invalid]")
		})
	}

	t.Run("a filter", func(t *testing.T) {
		b := b.in(t)
		b.visit("#/d/shop/catalog")
		b.Press("Type it instead")
		b.Set("textarea[name=filter]", "item.prize > 3")
		b.errorBeside("[name=filter]", `the nearest is "price"`)

		b.Set("textarea[name=filter]", "item.price > 3")
		b.see("1 of 1 item")
		b.gone(".field-error")
	})

	t.Run("a file in Latin-1", func(t *testing.T) {
		b := b.in(t)
		b.visit("#/upload")
		b.choose(apitest.File{Name: "old.csv", Content: "user,item\nann,caf\xe9\n"})
		b.errorBeside("[name=encoding]", "choose its encoding")

		b.Set("[name=encoding]", "windows-1252")
		b.see("The file has 1 rating")
		b.gone(".field-error, .notice.bad")
		b.Press("Leave this file out")
	})
}

// The server's real messages are put through the console's rewording, so a new way of saying something fails here.
func TestTheServersAdviceIsInTheScreensWords(t *testing.T) {
	s := startServer(t, apitest.Options{})
	s.Post(t, shop+"/events?wait=true", "ann,tea,2024-01-01\n").Is(t, 200)
	s.Post(t, shop+"/items", "item\ncup\n").Is(t, 200)
	b := openTab(t, s, "")

	dates := "user,item,time\n" + madeUpRows(5, func(i int) string { return fmt.Sprintf("ann,i%d,3/%d/2024", i, i+1) })

	for name, c := range map[string]struct {
		answer apitest.Answer
		want   string
	}{
		"dates":         {s.Post(t, shop+"/ratings", dates), "set “Time format” to a pattern such as “%d/%m/%Y”"},
		"columns":       {s.Post(t, shop+"/ratings", "dealId,note,shopperId\nd1,1,u1\n"), "“Which column is which”"},
		"a bad row":     {s.Post(t, shop+"/ratings", "user,item,rating\nann,tea,4\nann,cup,a=b\n"), `"a=b"`},
		"baskets":       {s.Post(t, shop+"/ratings", "apples,flour,tea\nflour,jam\ntea\njam,tea,apples,milk\nmilk,tea\n"), "“A basket a line”"},
		"a log":         {s.Post(t, shop+"/events", accessLog), "“Plays, in an nginx log”"},
		"no file":       {s.Post(t, shop+"/ratings", ""), "The upload is empty."},
		"the horizon":   {s.Post(t, shop+"/events?dry_run=true", "ann,tea,2023-01-01\n"), "To count them, set “Horizon” to 367 days."},
		"untyped":       {s.Post(t, shop+"/events?dry_run=true", "order_id,item\no1,tea\n"), "“Type of event”"},
		"untrained":     {s.Get(t, shop+"/users/ann/again"), "Train it first"},
		"other data":    {s.Get(t, shop+"/popular"), "“Trending”"},
		"unknown item":  {s.Get(t, shop+"/items/tea/alike"), "Upload its record to the catalog"},
		"no pairs":      {s.Get(t, shop+"/items/tea/related"), "“Minimum support”"},
		"a measure's":   {s.Patch(t, shop+"/settings", `{"ratings": {"rp3": {"alpha": 9}}}`), "Alpha of rp3 is 9"},
		"a list's line": {s.Patch(t, shop+"/settings", `{"texts": {"stop_lists": ["klingon"]}}`), `“Stop lists” is "klingon"`},
	} {
		t.Run(name, func(t *testing.T) {
			var body struct {
				Detail string
				Notes  []string
				Errors []struct{ Message string }
			}
			require.NoError(t, json.Unmarshal([]byte(c.answer.Body), &body))

			messages := append(body.Notes, body.Detail) //nolint:gocritic // The body is not used again.
			for _, row := range body.Errors {
				messages = append(messages, row.Message)
			}

			var reworded []string
			for _, message := range messages {
				if message != "" {
					const reword = `import("./console/lib/wording.js").then((m) => m.inScreenWords(%s))`
					reworded = append(reworded, evaluate[string](b.in(t), reword, message))
				}
			}

			shown := strings.Join(reworded, "\n")
			require.NotEmpty(t, shown, c.answer.Body)
			assert.Contains(t, shown, c.want)
			assert.NotRegexp(t, apiTalk, regexp.MustCompile(`"[^"]*"`).ReplaceAllString(shown, ""))
		})
	}
}

func TestThereIsAWayOn(t *testing.T) {
	s := startServer(t, apitest.Options{HoldBuilds: true})
	s.Post(t, shop+"/ratings", "ann,tea\nann,cup\n").Is(t, 200)
	s.Post(t, shop+"/restaurants", "dish_id,dish_name,restaurant_id,restaurant_name,rating,sales\n"+
		"1,Soup,r1,The Inn,4,50\n2,Rare pie,r1,The Inn,5,2\n").Is(t, 200)
	b := openTab(t, s, "#/d/shop/jobs")

	t.Run("from a cancelled build", func(t *testing.T) {
		b := b.in(t)
		b.Press(fmt.Sprintf("Cancel job %v", holdingsOf(t, s).Ratings.JobID))
		b.see("Cancelled")

		b.Press("Similar items")
		b.see("was cancelled")
		assert.NotRegexp(t, apiTalk, b.mainText())

		b.Press("See the jobs")
		b.Press("Build again")
		s.RunBuilds(t)
		b.Press("Similar items")
		b.see("tea")
	})

	t.Run("from a log that is given as events", func(t *testing.T) {
		b := b.in(t)
		b.Press("Overview")
		b.Press("Upload Events")
		b.choose(apitest.File{Name: "access.log", Content: accessLog})
		b.see("The file has 2 events", "/watch/7", "/clips/8.mp4")
		assert.NotContains(t, b.Text(".preview"), "app.js")

		b.Set("#items-path", "/watch/")
		b.see("The file has 1 event")
		b.Press("Upload file")
		b.see("Trending")
		b.lists(".columns > :first-child", "7")
	})

	t.Run("from a mistyped address", func(t *testing.T) {
		b := b.in(t)
		b.visit("#/d/shop/restaurants?rank_by=foo&min_dishes=x&group_by=city")
		b.see("The Inn", "plain mean")

		b.visit("#/d/shop/recommendations?user=" + fmt.Sprintf("%0600d", 1))
		b.Press("Start afresh")
		b.see("Recommended for user 192.0.2.1")
	})

	t.Run("from the counts of removed dishes", func(t *testing.T) {
		b := b.in(t)
		b.Press("Restaurants")
		b.Press("Too few sales: 1 dish")
		b.see("Rare pie", "1 of 1 dish")
		b.FitsAPhone()
		b.Press("The Inn")
		b.see("Soup")
	})
}
