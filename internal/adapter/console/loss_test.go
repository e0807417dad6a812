package console_test

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"

	"github.com/covisit/covisit/internal/testkit/apitest"
)

const accessLog = `192.0.2.1 - - [01/Mar/2024:12:00:00 +0000] "GET /static/app.js HTTP/1.1" 200 5 "-" "player"
192.0.2.1 - - [01/Mar/2024:12:00:01 +0000] "GET /watch/7?t=3 HTTP/1.1" 200 5 "-" "player"
192.0.2.1 - - [01/Mar/2024:12:00:02 +0000] "GET /img/7.png?v=2 HTTP/1.1" 200 5 "-" "player"
192.0.2.2 - - [01/Mar/2024:12:00:03 +0000] "GET /clips/8.mp4 HTTP/1.1" 200 5 "-" "player"
`

func TestARetentionSaysHowManyEventsGo(t *testing.T) {
	s := startServer(t, apitest.Options{})
	s.Post(t, shop+"/events?wait=true", madeUpRows(100, func(day int) string {
		return fmt.Sprintf("ann,tea,%d", 1700000000+86400*day)
	})).Is(t, 200)

	b := openTab(t, s, "#/d/shop/settings")
	b.enter("[name=retention_seconds]", "30")
	b.shows("dialog", "Delete 69 events?", "The dataset has 100 events")
	b.Press("Cancel")
	b.gone("dialog, [aria-busy]")
	assert.Nil(t, settingsOf(t, s).Events.RetentionSeconds)

	b.enter("[name=retention_seconds]", "30")
	b.Press("Save, and delete them")
	b.see("Saved")
	assert.Equal(t, new(int64(30*86400)), settingsOf(t, s).Events.RetentionSeconds)

	s.Patch(t, shop+"/settings?wait=true", `{}`).Is(t, 200)
	assert.EqualValues(t, 31, holdingsOf(t, s).Events.Rows)
}

func TestAnUploadAsksBeforeItReplacesOrRepeats(t *testing.T) {
	s := startServer(t, apitest.Options{})
	s.Post(t, shop+"/ratings?wait=true", "ann,tea\nann,cup\nbob,tea\n").Is(t, 200)
	b := openTab(t, s, "#/upload?dataset=shop")

	t.Run("replacing", func(t *testing.T) {
		b := b.in(t)
		b.choose(apitest.File{Name: "few.csv", Content: "user,item,rating\ncy,jam,4\n"})
		b.see("The file has 1 rating")
		b.Set("[name=mode]", "replace")
		b.Press("Upload file")
		b.shows("dialog", "Delete 3 ratings?", "this file's 1")
		b.Press("Cancel")
		b.gone("dialog")
		assert.EqualValues(t, 3, holdingsOf(t, s).Ratings.Rows)

		b.Press("Upload file")
		b.Press("Replace them")
		b.see("Recommended for user cy")
		assert.EqualValues(t, 1, holdingsOf(t, s).Ratings.Rows)
	})

	t.Run("the same log twice", func(t *testing.T) {
		b := b.in(t)
		b.drop(apitest.File{Name: "access.log", Content: accessLog})
		b.Press("Upload file")
		b.see("Stored 2 events", "Trending")

		b.drop(apitest.File{Name: "access.log", Content: accessLog})
		b.Press("Upload file")
		b.shows("dialog", "first event is there already", "has 2 events", "count twice")
		b.Press("Cancel")
		b.Press("Leave this file out")
		assert.EqualValues(t, 2, holdingsOf(t, s).Events.Rows)
	})
}

func TestReplacingSettingsListsWhatChanges(t *testing.T) {
	s := startServer(t, apitest.Options{})
	postTunableRatings(t, s, "shop")
	s.Post(t, shop+"/tune?wait=true&apply=false&measure=cosine", "").Is(t, 200)
	s.Post(t, shop+"/items", "item,code\ni1,12\n").Is(t, 200)
	s.Patch(t, shop+"/settings", `{"ratings": {"min_rating": 3}, "items": {"only_catalog": true, "properties": {"code": "text"}}}`).Is(t, 200)

	b := openTab(t, s, "#/d/shop/tuning")
	b.Press("Apply the best")
	b.shows("dialog", "Minimum rating\t3\tNone")
	b.Press("Cancel")
	b.gone("dialog, [aria-busy]")
	assert.Equal(t, new(3.0), settingsOf(t, s).Ratings.MinRating)

	b.visit("#/d/shop/settings")
	b.Press("Restore defaults")
	b.shows("dialog", "Only the catalog\tyes\tno")
	b.Press("Restore them")
	b.see("Saved")
	assert.Contains(t, s.Get(t, shop+"/settings").Body, `"items":{"properties":{"code":"text"},"only_catalog":false`)
}

func TestLeavingAsksAboutUnsavedChanges(t *testing.T) {
	s := startServer(t, apitest.Options{})
	s.Post(t, shop+"/ratings?wait=true", "ann,tea\n").Is(t, 200)

	b := openTab(t, s, "#/d/shop/jobs")
	b.Press("Settings")
	b.Set("[name=neighbors]", "7")

	for name, leave := range map[string]func(b tab){
		"by a link":  func(b tab) { b.Press("Overview") },
		"going back": func(b tab) { b.Run(`history.back()`) },
	} {
		t.Run(name, func(t *testing.T) {
			b := b.in(t)
			leave(b)
			b.shows("dialog", "the settings under “Recommendations”")
			b.Press("Keep editing")
			b.Until(`location.hash === "#/d/shop/settings" && !document.querySelector("dialog")`)
			assert.Equal(t, "7", b.value("[name=neighbors]"))
		})
	}

	const closingAsks = `!dispatchEvent(new Event("beforeunload", { cancelable: true }))`
	assert.True(t, evaluate[bool](b, closingAsks))

	b.Run(`history.back()`)
	b.Press("Discard the changes")
	b.see("Build results from ratings")
	assert.False(t, evaluate[bool](b, closingAsks))
	assert.Nil(t, settingsOf(t, s).Ratings.Neighbors)
}

func TestWaitingFilesStayQueued(t *testing.T) {
	s := startServer(t, apitest.Options{})
	b := openTab(t, s, "#/upload?dataset=shop")
	b.Do(chromedp.EmulateViewport(1280, 800))

	ratings := "user,item,rating,time\n" + madeUpRows(9, func(i int) string { return fmt.Sprintf("u%d,tea,4,1700000000", i) })
	b.choose(apitest.File{Name: "first.csv", Content: ratings}, apitest.File{Name: "second.csv", Content: "item,title\ntea,Tea\n"})
	b.see("The file has 9 ratings", "second.csv")
	b.Run(`document.querySelector("details.options").open = true`)
	assert.True(t, b.isOnScreen("button.primary"), "Upload file needs no scrolling")
	b.Set("[name=timezone]", "Europe/Paris")

	b.Press("Upload")
	b.drop(apitest.File{Name: "third.txt", Content: "The tide came in. Nobody saw.\n"})
	b.see("first.csv", "second.csv", "third.txt")

	b.Press("Datasets")
	b.shows("body", "3 files wait")
	b.Press("Go to the uploads")
	b.see("The file has 9 ratings")
	assert.Equal(t, "Europe/Paris", b.value("[name=timezone]"))

	b.Press("Leave second.csv out")
	b.Press("Upload file")
	b.see("The file has 1 text")
	b.Press("Upload file")
	b.see("Stored 1 text", "Commonest words")

	holdings := holdingsOf(t, s)
	assert.EqualValues(t, 9, holdings.Ratings.Rows)
	assert.Nil(t, holdings.Items)
}

func TestAChangeThatEmptiesAScenarioAsksFirst(t *testing.T) {
	const scenario = `{"sources": ["popular"], "filter": "item.price > 1"}`

	s := startShop(t, apitest.Options{})
	before := s.Put(t, shop+"/scenarios/home", scenario).Is(t, 200).Body

	b := openTab(t, s, "#/d/shop/scenarios?name=home")
	b.lists("#saved", "tea", "pot", "jam", "cup")
	b.Set("[name=filter-0-value]", "5000")
	b.Press("Save")
	b.shows("dialog", "Save an empty list?")
	assert.True(t, evaluate[bool](b, `document.querySelector("#scenario").inert`), "no edit can slip in while it saves")
	b.Press("Cancel")
	b.gone("dialog, [inert]")

	b.Press("Settings")
	b.Press("Discard the changes")
	b.Set(`[data-param="items.properties.price"]`, "text")
	b.Press("Save")
	b.shows("dialog", "1 scenario uses", "“home”")
	b.Press("Cancel")
	b.gone("dialog, [inert]")

	assert.Equal(t, before, s.Get(t, shop+"/scenarios/home").Body)
	s.Get(t, shop+"/scenarios/home/items").Is(t, 200)
}
