package browser_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/covisit/covisit/internal/testkit/browsertest"
)

const (
	oneList     = `<covisit-list scenario="all" hidden></covisit-list>`
	listRequest = "GET scenarios/all/items"
)

func TestNothingIsStoredOrReportedWithoutConsent(t *testing.T) {
	s := newSite(t, oneList+oneList)
	b := s.open()

	b.start("")
	b.awaitState("ready")
	b.track("view", "tea")
	assert.Equal(t, 1, s.count("POST tokens"), "the lists share a token")
	assert.Zero(t, s.count("POST events"))
	assert.Empty(t, b.stored())
	assert.True(t, browsertest.Evaluate[bool](b.Tab, `covisit.visitorToken().then(async (token) =>
		token === null && document.cookie === "" && sessionStorage.length === 0 && (await indexedDB.databases()).length === 0)`))

	// A yes sends what has waited, and holds on the next page.
	b.Run(`covisit.consent(true)`)
	first := b.visitor()
	b.Go(s.pages.URL)
	b.start("")
	b.track("view", "jam")
	s.awaitEvents(first, "view tea", "view jam")
	assert.Equal(t, 1, s.count("POST tokens"))

	// A no removes all, and what happens after it is not sent under a later yes.
	b.Run(`covisit.consent(false)`)
	b.track("view", "cup")
	b.awaitState("ready")
	assert.Empty(t, b.stored())

	b.Run(`covisit.consent(true)`)
	b.Run(`covisit.track("view", undefined)`) // It must not become the item "undefined".
	b.track("cart", "tea")
	s.awaitEvents(b.visitor(), "cart tea")
}

func TestAllWorksWithinAPageWhoseStorageThrows(t *testing.T) {
	for name, sabotage := range map[string]string{
		"blocked": `Object.defineProperty(window, "localStorage", { get() { throw new Error("blocked") } }), 0`,
		"full":    `Storage.prototype.setItem = () => { throw new Error("full") }, 0`,
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, oneList)
			b := s.open()

			b.Run(sabotage)
			b.start("consent: true")
			b.awaitState("ready")
			b.track("view", "tea")
			s.awaitEvents(b.visitor(), "view tea")
		})
	}
}

func TestAVisitorsTokenIsRenewedAndAnEndedOneReplaced(t *testing.T) {
	s := newSite(t, oneList)
	b := s.open()
	b.start("consent: true")
	first := b.visitor()

	const savedAt = `JSON.parse(localStorage.getItem("covisit:" + %s + ":visitor")).savedAt`
	b.Run(`{ const later = Date.now() + 2 * 86400000; Date.now = () => later }`)
	b.track("view", "tea")
	b.Until(savedAt+` === Date.now()`, s.dataset)
	assert.Equal(t, first, b.visitor())

	s.server.RunBuilds(t)
	s.server.Post(t, s.path+"/users/"+first+"/merge?wait=true", `{"into": "ann"}`).Is(t, 200)
	b.track("view", "jam")
	s.awaitEvents(b.visitor(), "view jam")
	s.awaitEvents("ann", "view tea")
}

func TestANamedUsersTokenIsFetchedAgainAndNeverStored(t *testing.T) {
	s := newSite(t, oneList+oneList)
	b := s.open()

	// The first token is one that has ended.
	ended := s.userToken("bob")
	s.server.Post(t, s.path+"/users/bob/merge", `{"into": "ann"}`).Is(t, 200)
	b.Run(`window.tokens = [%s, %s, "a third is not asked for"]`, ended, s.userToken("ann"))

	b.start("consent: true, userToken: async () => tokens.shift()")
	b.awaitState("ready")
	b.track("view", "tea")
	s.awaitEvents("ann", "view tea")
	assert.Equal(t, 1, browsertest.Evaluate[int](b.Tab, `tokens.length`))
	assert.Equal(t, []string{"consent"}, b.stored())

	// Her session runs out while events wait, one of them for a token. They are not the next visitor's.
	s.meddle("POST events", refuse(503))
	b.track("cart", "tea")
	b.Run(`covisit.login(() => Promise.reject(new Error("the backend has no token")))`)
	b.track("cart", "cup")
	b.Go(s.pages.URL)
	s.meddle("", nil)
	b.start("")
	b.track("view", "jam")
	s.awaitEvents(b.visitor(), "view jam")
}

func TestTabsShareConsentAVisitorAndALogout(t *testing.T) {
	s := newSite(t, oneList)
	one, other := s.open(), s.open()
	for _, b := range []tab{one, other} {
		b.start("")
		b.awaitState("ready")
	}

	other.track("view", "jam")
	one.Run(`covisit.consent(true)`)
	first := one.visitor()
	s.awaitEvents(first, "view jam")

	for _, b := range []tab{one, other} {
		b.Run(`covisit.login(%s)`, s.userToken("ann"))
	}
	other.track("view", "tea")
	one.Run(`covisit.logout()`)
	second := one.visitor()
	assert.NotEqual(t, first, second)

	const stored = `localStorage.getItem("covisit:" + %s + ":visitor")`
	other.Until(stored+` === %s`, s.dataset, browsertest.Evaluate[string](one.Tab, stored, s.dataset))
	other.track("view", "cup")
	s.awaitEvents(second, "view cup")
	s.awaitEvents("ann", "view tea")

	one.Run(`covisit.consent(false)`)
	other.Until(`localStorage.getItem("covisit:" + %s + ":consent") === null`, s.dataset)
	sent := s.count("POST events")
	other.track("view", "tea")
	other.awaitState("ready")
	assert.Equal(t, sent, s.count("POST events"))
	assert.Empty(t, other.stored())
}
