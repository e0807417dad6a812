package console_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

func TestFindingAnItem(t *testing.T) {
	s := startServer(t, apitest.Options{})

	// The wanted items are less popular than over a thousand others.
	fillers := madeUpRows(2200, func(i int) string { return fmt.Sprintf("u%d,f%d", i%2, i/2) })
	s.Post(t, shop+"/ratings?wait=true", "user,item\n"+fillers+"ann,53\nann,1\nann,2\nann,3\nann,300\nann,7\nann,uncataloged\n").Is(t, 200)
	s.Post(t, shop+"/items", "item,title\n53,Lamerica (1994)\n1,Toy Story (1995)\n2,Toy Story 2 (1999)\n"+
		"3,\"Matrix, The (1999)\"\n300,Quiz Show (1994)\n7,300 (2007)\n").Is(t, 200)

	b := openTab(t, s, "#/d/shop/similar")

	for typed, title := range map[string]string{
		"Lamerica (1994)": "Lamerica (1994)",
		"The Matrix":      "Matrix, The (1999)",
		" 53 ":            "Lamerica (1994)",
		"uncataloged":     "uncataloged",
	} {
		t.Run("only one match for "+typed, func(t *testing.T) {
			b := b.in(t)
			b.visit("#/d/shop/similar?item=f1")
			b.enter("#item", typed)
			b.see("Similar to " + title)
		})
	}

	t.Run("a choice by keyboard", func(t *testing.T) {
		b := b.in(t)
		b.enter("#item", "Toy Story")
		b.shows(".popup", "Choose one", "Toy Story (1995)", "Toy Story 2 (1999)")
		b.Do(chromedp.KeyEvent(kb.ArrowDown + kb.Enter))
		b.see("Similar to Toy Story 2 (1999)")
	})

	t.Run("one item's ID and another's title", func(t *testing.T) {
		b := b.in(t)
		b.enter("#item", "300")
		b.shows(".popup", "Choose one", "Quiz Show (1994)", "300 (2007)")
		b.Do(chromedp.Click("#item-match-0"))
		b.see("Similar to 300 (2007)")
	})

	t.Run("no such item", func(t *testing.T) {
		b := b.in(t)
		b.visit("#/d/shop/basket")
		b.enter("#item", "Citizen Kane")
		b.shows(".popup", "No such item")
		b.see("The basket is empty")
	})

	t.Run("played only before the horizon", func(t *testing.T) {
		b := b.in(t)
		s.Post(t, "/v1/datasets/tv/events", "ann,old,2020-01-01\nann,new,2024-01-01\n").Is(t, 200)
		b.visit("#/d/tv/live")
		b.enter("#item", "old")
		b.shows(".popup", "No such item in the catalog or the recent events", "anyway")
		b.Do(chromedp.KeyEvent(kb.ArrowDown + kb.Enter))
		b.Until(`location.hash.endsWith("item=old")`)
	})
}

func TestADoubleClickIsOneAction(t *testing.T) {
	s := startServer(t, apitest.Options{})
	postTunableRatings(t, s, "shop")
	s.Patch(t, shop+"/settings?wait=true", `{}`).Is(t, 200)

	const inBasket = `document.querySelectorAll(".basket li").length`
	b := openTab(t, s, "#/d/shop/basket?item=i1&item=i2")
	b.see("Because of")

	b.DoubleClick("Remove", func() { b.Until(inBasket + " === 1") })
	assert.Equal(t, 1, evaluate[int](b, inBasket))

	b.see("Because of i2")
	first := evaluate[string](b, `document.querySelector("tbody button").ariaLabel`)
	b.DoubleClick(first, func() { b.Until(`document.querySelector("tbody button").ariaLabel !== %s`, first) })
	assert.Equal(t, 2, evaluate[int](b, inBasket))

	s.HoldBuilds()
	b.visit("#/d/shop/tuning")
	b.see("No recent tuning")
	b.Do(chromedp.Click("[name=apply]"))
	b.DoubleClick("Only evaluate the current ones", func() { b.see("Evaluation · job") })
	b.DoubleClick("Start tuning", func() { b.see("Tuning · job") })

	assert.False(t, evaluate[bool](b, `document.querySelector("[name=apply]").checked`))
	assert.Equal(t, 1, strings.Count(s.Get(t, "/v1/jobs").Body, `"evaluate"`))
	assert.Equal(t, 1, strings.Count(s.Get(t, "/v1/jobs").Body, `"tune"`))
}

func TestChoicesOutlastANavigation(t *testing.T) {
	s := startServer(t, apitest.Options{})
	postTunableRatings(t, s, "shop")
	s.Post(t, shop+"/texts", "the open sea and the open sky").Is(t, 200)
	s.Patch(t, shop+"/settings?wait=true", `{}`).Is(t, 200)
	b := openTab(t, s, "#/d/shop/words?word=sea")

	t.Run("the measure", func(t *testing.T) {
		b := b.in(t)
		b.see("Neighbors of “sea”", "Strongest pairs")
		b.Set("[name=pairs]", "pmi")
		b.see("Each point of PMI")
		b.Press("open")
		b.see("Neighbors of “open”")
		assert.Equal(t, "pmi", b.value("[name=pairs]"))
	})

	t.Run("a list's length and the scroll", func(t *testing.T) {
		b := b.in(t)
		const row = "tbody tr:nth-child(46) a"

		b.visit("#/d/shop/similar")
		for _, rows := range []string{"10", "30"} {
			b.Until(`document.querySelectorAll("tbody tr").length == %s`, rows)
			b.Press("Show more")
		}
		b.Until(`document.querySelector(%s)`, row)

		b.Run(`document.querySelector(%s).scrollIntoView({ block: "center" }), document.querySelector(%s).click()`, row, row)
		b.see("Similar to")
		b.Press("Jobs")
		b.see("Build results")

		b.Run(`history.go(-2)`)
		b.Until(`!location.hash.includes("item=") && document.querySelector(%s)`, row)
		assert.True(t, b.isOnScreen(row))
	})

	t.Run("the basket", func(t *testing.T) {
		b := b.in(t)
		b.Press("Basket")
		b.enter("#item", "i1")
		b.see("Because of i1")
		b.Press("Overview")
		b.see("What this dataset holds")
		b.Press("Basket")
		b.see("Because of i1")
	})
}

func TestStraySpacesAreTrimmed(t *testing.T) {
	s := startServer(t, apitest.Options{})
	s.Post(t, shop+"/ratings?wait=true", "ann,tea\nann,cup\nbob,tea\n").Is(t, 200)

	b := openTab(t, s, "#/d/shop/recommendations")
	b.enter("#user", " bob ")
	b.see("Because they rated tea")

	b.visit("#/d/shop/settings")
	b.Set("[name=stop_words]", "the \n \n\tof")
	b.Set("[name=exclude]", "r1 ")
	for _, form := range []string{"#settings-texts", "#settings-restaurants"} {
		b.Run(`document.querySelector(%s).requestSubmit()`, form)
		b.shows(form, "Saved")
	}

	saved := apitest.OK[service.Settings](t, s.Get(t, shop+"/settings"))
	assert.Equal(t, []string{"the", "of"}, saved.Texts.StopWords)
	assert.Equal(t, []string{"r1"}, saved.Restaurants.Exclude)
}

// Each view's own test checks that it needs no sideways scrolling.
func TestASmallScreenHidesNothing(t *testing.T) {
	const longWord = "incomprehensibilities"

	s := startServer(t, apitest.Options{})
	s.Post(t, shop+"/texts", longWord+" counterrevolutionaries").Is(t, 200)
	s.Post(t, shop+"/ratings", "ann,a\nann,b\nann,c\nann,d\nbob,a\nbob,b\nbob,c\n").Is(t, 200)
	s.Patch(t, shop+"/settings?wait=true", `{}`).Is(t, 200)

	b := openTab(t, s, "#/d/shop/words")
	b.Do(chromedp.EmulateViewport(390, 700))
	b.see(longWord + " + ")
	assert.Empty(t, evaluate[[]string](b, `[...document.querySelectorAll("main td, main td *")]
		.filter((element) => element.scrollWidth > element.clientWidth + 1 || element.getBoundingClientRect().right > innerWidth)
		.map((element) => element.textContent)`), "words that are cut short")

	b.Press("Menu")
	b.Press("Recommendations")
	b.Press("bob")
	b.see("and more")
	assert.NotContains(t, b.mainText(), "c adds")

	b.Do(chromedp.Focus("details.reason summary"), chromedp.KeyEvent(kb.Enter))
	b.see("c adds")
}
