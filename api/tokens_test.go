package api_test

import (
	"fmt"
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/api"
	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

const homeItems = shop + "/scenarios/home/items"

// noBrowserLimits is for tests that send more than a visitor would.
var noBrowserLimits = api.Options{TokenRateLimit: -1, NewVisitorRateLimit: -1}

func postWith(secret, target, body string) apitest.Request {
	request := with(secret, http.MethodPost, target)
	request.Body = body

	return request
}

func newToken(t *testing.T, s *apitest.Server, secret, body string) service.IssuedToken {
	t.Helper()
	return apitest.OK[service.IssuedToken](t, s.Do(t, postWith(secret, shop+"/tokens", body)))
}

// openShop gives a server a catalog, a public scenario and a private one, and then an admin key. It returns a public key.
func openShop(t *testing.T, s *apitest.Server) service.Key {
	t.Helper()
	s.Patch(t, shop+"/settings", `{"items": {"private": ["margin"]}}`).Is(t, 200)
	upload(t, s, shop+"/items", "item,price,margin\ntea,3,0.5\nmilk,1,0.1\n")
	s.Put(t, shop+"/scenarios/home", `{"sources": ["newest"], "fields": ["price", "margin"], "public": true}`).Is(t, 200)
	s.Put(t, shop+"/scenarios/staff", `{"sources": ["newest"]}`).Is(t, 200)
	s.Key = newKey(t, s, `{"role": "admin"}`).Secret

	return newKey(t, s, `{"role": "public", "datasets": ["shop"]}`)
}

// eventsOf spells a user's stored events as "item:type", newest first.
func eventsOf(t *testing.T, s *apitest.Server, user string) []string {
	t.Helper()
	var spelled []string
	for _, event := range apitest.OK[service.Ranking[service.UserEvent]](t, s.Get(t, shop+"/users/"+user+"/events")).Results {
		spelled = append(spelled, event.Item+":"+event.Type)
	}
	return spelled
}

func TestWhoMayMakeWhichToken(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	public := openShop(t, s).Secret
	writer := newKey(t, s, `{"role": "write"}`).Secret

	named, visitor := newToken(t, s, writer, `{"user": 7}`), newToken(t, s, public, "")
	assert.Equal(t, "7", named.User)
	assert.WithinDuration(t, time.Now().Add(time.Hour), named.ExpiresAt, 10*time.Minute)
	assert.WithinDuration(t, time.Now().Add(30*24*time.Hour), visitor.ExpiresAt, 10*time.Minute)
	assert.Regexp(t, `^visitor-\w{26}$`, visitor.User)
	assert.NotEqual(t, visitor.User, newToken(t, s, public, `{"user": null}`).User)
	assert.Equal(t, "no-store", s.Post(t, shop+"/tokens", "{}").Is(t, 200).Header.Get("Cache-Control"))

	assert.Equal(t, visitor.User, newToken(t, s, visitor.Token, "").User)
	assert.Equal(t, visitor.User, newToken(t, s, visitor.Token, fmt.Sprintf(`{"user": %q}`, visitor.User)).User)

	longest := newToken(t, s, writer, fmt.Sprintf(`{"user": "%s"}`, strings.Repeat("<", 512)))
	s.Do(t, with(longest.Token, http.MethodGet, homeItems)).Is(t, 200)

	s.Post(t, "/v1/datasets/none/tokens", "").Fails(t, 404, "dataset_not_found")

	for name, c := range map[string]struct {
		secret, body string
		status       int
		code         string
	}{
		"a public key names a user":     {public, `{"user": "ann"}`, 403, "role_forbidden"},
		"a public key names a visitor":  {public, fmt.Sprintf(`{"user": %q}`, visitor.User), 403, "role_forbidden"},
		"a public key sends too much":   {public, strings.Repeat(" ", 300_000), 413, "body_too_large"},
		"a visitor names another":       {visitor.Token, `{"user": "ann"}`, 403, "token_forbidden"},
		"a named user renews":           {named.Token, `{}`, 403, "token_forbidden"},
		"an empty user is no visitor":   {writer, `{"user": ""}`, 422, "bad_body"},
		"no lifetime":                   {writer, `{"ttl_seconds": 0}`, 422, "bad_body"},
		"a second more than 30 days":    {public, `{"ttl_seconds": 2592001}`, 422, "bad_body"},
		"a lifetime that would wrap":    {writer, `{"ttl_seconds": 9223372036854775807}`, 422, "bad_body"},
		"a member that does not exist":  {writer, `{"role": "admin"}`, 422, "bad_body"},
		"a body that is no JSON at all": {writer, `user=ann`, 400, "bad_json"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s.Do(t, postWith(c.secret, shop+"/tokens", c.body)).Fails(t, c.status, c.code)
		})
	}
}

func TestATokenGetsOnlyItsOwnListsOfPublicScenarios(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{API: noBrowserLimits})
	openShop(t, s)
	upload(t, s, shop+"/ratings?wait=true", "ann,tea\nbob,tea\nbob,milk\ncat,jam\ndan,jam\n")
	s.Put(t, shop+"/scenarios/mine", `{"sources": ["recommendations"], "public": true}`).Is(t, 200)
	token := newToken(t, s, s.Key, `{"user": "ann"}`).Token

	const mine = shop + "/scenarios/mine/items"
	own := scores(t, s.Get(t, mine+"?user=ann"))
	require.NotEqual(t, own, scores(t, s.Get(t, mine)))
	assert.Equal(t, own, scores(t, s.Do(t, with(token, http.MethodGet, mine))))
	assert.Equal(t, own, scores(t, s.Do(t, with(token, http.MethodGet, mine+"?user=ann&explain=false&record=false"))))
	assert.Equal(t, own, scores(t, s.Do(t, postWith(token, mine, `{"context": {"region": "EU"}}`))))

	require.Contains(t, s.Get(t, homeItems).Body, "margin")
	shown := s.Do(t, with(token, http.MethodGet, homeItems+"?record=true")).Is(t, 200).Body
	assert.Contains(t, shown, "price")
	assert.NotContains(t, shown, "margin")

	reader := newKey(t, s, `{"role": "read"}`).Secret
	for name, c := range map[string]struct {
		request apitest.Request
		code    string
	}{
		"another user":           {with(token, http.MethodGet, mine+"?user=bob"), "token_forbidden"},
		"another user in a body": {postWith(token, mine, `{"user": "bob"}`), "token_forbidden"},
		"explain":                {with(token, http.MethodGet, mine+"?explain=true"), "token_forbidden"},
		"explain with a body":    {postWith(token, mine+"?explain=true", `{}`), "token_forbidden"},
		"candidates":             {postWith(token, mine, `{"candidates": []}`), "token_forbidden"},
		"a deep page":            {with(token, http.MethodGet, mine+"?offset=1001"), "token_forbidden"},
		"many impressions":       {with(token, http.MethodGet, mine+"?record=true&limit=101"), "token_forbidden"},
		"a private scenario":     {with(token, http.MethodGet, shop+"/scenarios/staff/items"), "scenario_not_public"},
		"no such scenario":       {postWith(token, shop+"/scenarios/none/items", `{}`), "scenario_not_public"},
		"a reader records":       {with(reader, http.MethodGet, mine+"?user=ann&record=true"), "role_forbidden"},
		"so with a body":         {postWith(reader, mine+"?record=true", `{"user": "ann"}`), "role_forbidden"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s.Do(t, c.request).Fails(t, 403, c.code)
		})
	}
}

func TestATokenSendsEventsInTheUsualShapes(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	public := openShop(t, s).Secret

	for name, c := range map[string]struct {
		query, body string
		want        []string
	}{
		"an array":       {"", `[{"item": "tea"}, {"item": 7, "type": " Cart", "list_id": null}]`, []string{"7:cart", "tea:view"}},
		"one object":     {"", `{"item": "tea", "user": "USER"}`, []string{"tea:view"}},
		"JSON Lines":     {"", "\ufeff{\"item\": \"tea\"}\r\n{\"item\": \"jam\"}\n", []string{"jam:view", "tea:view"}},
		"CSV":            {"", "type,item\ncart,\"a,b\"\n,tea\n", []string{"tea:view", "a,b:cart"}},
		"a default type": {"?type=cart", `[{"item": "tea"}, {"item": "jam", "type": "view"}]`, []string{"jam:view", "tea:cart"}},
		"no events":      {"", `[]`, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			visitor := newToken(t, s, public, "")
			body := strings.ReplaceAll(c.body, "USER", visitor.User)

			report := apitest.OK[service.Report](t, s.Do(t, postWith(visitor.Token, shop+"/events"+c.query, body)))

			assert.EqualValues(t, len(c.want), report.Stored)
			assert.Nil(t, report.Job)
			assert.Equal(t, c.want, eventsOf(t, s, visitor.User))
		})
	}
}

func TestATokensEventsAreRefusedWholeIfOneIsForbidden(t *testing.T) { //nolint:tparallel // It checks the outcome of all its cases.
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true, API: noBrowserLimits})
	visitor := newToken(t, s, openShop(t, s).Secret, "")
	send := func(query, body string) apitest.Answer {
		return s.Do(t, postWith(visitor.Token, shop+"/events"+query, body))
	}

	const good = `{"item": "tea"}` + "\n"
	for name, c := range map[string]struct{ query, body string }{
		"a time":                  {"", good + `{"item": "tea", "time": 1700000000}`},
		"a time under an alias":   {"", good + `{"item": "tea", "timestamp": null}`},
		"a value":                 {"", good + `{"item": "tea", "value": -1}`},
		"an ID":                   {"", good + `{"item": "tea", "id": "e1"}`},
		"a nested member":         {"", `{"events": [` + good + `]}`},
		"another user":            {"", good + `{"item": "tea", "user": "ann"}`},
		"a purchase":              {"", good + `{"item": "tea", "type": "purchase"}`},
		"a purchase in a bad row": {"", good + `{"type": "purchase"}`},
		"a purchase by default":   {"?type=purchase", good},
		"101 events":              {"", strings.Repeat(good, 101)},
		"101 rows":                {"", "item\n" + strings.Repeat("tea\n", 101)},
		"too many bytes":          {"", good + strings.Repeat(" ", 300_000)},
		"a column":                {"", "item,session\ntea,s1\n"},
		"no header":               {"", "ann,tea\n"},
		"replacing":               {"?mode=replace", good},
		"columns":                 {"?columns=user:item", good},
		"waiting":                 {"?wait=true", good},
	} {
		t.Run(name, func(t *testing.T) { send(c.query, c.body).Fails(t, 403, "token_forbidden") })
	}

	for body, code := range map[string]string{
		"":                           "no_rows",
		"[" + good:                   "invalid_json",
		"[" + good + `, "jam"]`:      "invalid_json",
		`{"item": ["tea"]}`:          "invalid_json",
		`{"item": "a", "item": "b"}`: "invalid_json",
		`{"type": "view"}`:           "bad_rows",
		"item,item\na,b\n":           "ambiguous_columns",
		"item\na,b\n":                "unsupported_format",
	} {
		t.Run(code, func(t *testing.T) { send("", body).Fails(t, 422, code) })
	}

	require.Nil(t, apitest.OK[service.Dataset](t, s.Get(t, shop)).Events, "nothing was stored")

	report := apitest.OK[service.Report](t, send("", strings.Repeat(good, 99)+`{"item": ""}`))
	assert.EqualValues(t, 99, report.Stored)
	require.Len(t, report.Errors, 1)
	assert.Equal(t, 100, report.Errors[0].Line)

	s.Patch(t, shop+"/settings", `{"events": {"browser_types": ["Like"]}}`).Is(t, 200)
	send("", `{"item": "tea", "type": "like"}`).Is(t, 200)
	send("", good).Fails(t, 403, "token_forbidden")
}

func TestATokensRepeatsCountOnce(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	public := openShop(t, s).Secret
	first, second := newToken(t, s, public, "").Token, newToken(t, s, public, "").Token
	stored := func(secret, key, body string) int64 {
		request := postWith(secret, shop+"/events", body)
		request.Header["Idempotency-Key"] = key

		return apitest.OK[service.Report](t, s.Do(t, request)).Stored
	}

	const feedback = "item,type,list_id\ntea,impression,L\ntea,click,L\ntea,click,L\njam,click,L\ntea,view,L\n"
	assert.EqualValues(t, 4, stored(first, "", feedback))
	assert.EqualValues(t, 1, stored(first, "", feedback), "only the view counts again")
	assert.EqualValues(t, 4, stored(second, "", feedback))

	// One idempotency key is another for each user, and for keys.
	before := apitest.OK[service.Dataset](t, s.Get(t, shop)).Events.Rows
	stored(first, "k", `{"item": "a"}`)
	stored(first, "k", `{"item": "a"}`)
	stored(second, "k", `{"item": "b"}`)
	stored(s.Key, "k", `{"user": "ann", "item": "c"}`)
	assert.Equal(t, before+3, apitest.OK[service.Dataset](t, s.Get(t, shop)).Events.Rows)
}

func TestTokensEndOnEveryServer(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true, API: noBrowserLimits})
	other := s.Another(t, apitest.Options{HoldBuilds: true, API: noBrowserLimits})
	public := openShop(t, s)
	named := func(user string) string { return newToken(t, s, s.Key, fmt.Sprintf(`{"user": %q}`, user)).Token }
	list := func(on *apitest.Server, token string) apitest.Answer {
		return on.Do(t, with(token, http.MethodGet, homeItems))
	}

	upload(t, s, shop+"/events", "erased-user,tea\nrated-user,tea\n")
	upload(t, s, shop+"/ratings", "rated-user,tea\n")
	s.Post(t, shop+"/users/old-id/merge", `{"into": "erased-user"}`).Is(t, 200)

	merged, idle := newToken(t, s, s.Key, ""), newToken(t, s, s.Key, "")
	ofKey := newToken(t, s, public.Secret, "")
	ending := map[string]string{
		"of a revoked key":        ofKey.Token,
		"renewed from that":       newToken(t, s, ofKey.Token, "").Token,
		"merged":                  merged.Token,
		"erased":                  named("erased-user"),
		"merged into the erased":  named("old-id"),
		"erased among others":     named("bulk-user"),
		"erased without any data": idle.Token,
	}
	lasting := map[string]string{"merged into": named("kept-user"), "one rating erased": named("rated-user")}
	for name, token := range ending {
		require.Equal(t, 200, list(other, token).Status, name)
		require.Equal(t, 200, list(s, token).Status, name)
	}

	s.Delete(t, keyPath(public)).Is(t, 204)
	s.Post(t, shop+"/users/"+merged.User+"/merge", `{"into": "kept-user"}`).Is(t, 200)
	s.Delete(t, shop+"/users/erased-user").Is(t, 200)
	s.Post(t, shop+"/erasures", `{"users": ["bulk-user", "nobody"]}`).Is(t, 200)
	s.Delete(t, shop+"/users/rated-user/ratings/tea").Is(t, 200)
	s.Delete(t, shop+"/users/"+idle.User).Fails(t, 404, "user_not_found")
	lasting["made after the erasure"] = named("erased-user")

	check := func(on *apitest.Server) {
		for name, token := range ending {
			assert.Contains(t, list(on, token).Body, `"token_ended"`, name)
		}
		for name, token := range lasting {
			assert.Equal(t, 200, list(on, token).Status, name)
		}
	}

	check(s)
	time.Sleep(time.Second) // The promise is a bound on time.
	check(other)
	check(s.Another(t, apitest.Options{HoldBuilds: true}))
	assert.NotContains(t, dump(t, s), "bulk-user")
}

func TestTokensWithoutKeysEndWithTheDatasetOrTheFirstKey(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	send := func(token string) apitest.Answer { return s.Do(t, postWith(token, shop+"/events", `{"item": "tea"}`)) }

	upload(t, s, shop+"/items", "item\ntea\n")
	first := newToken(t, s, "", "").Token
	send(first).Is(t, 200)
	s.Do(t, with(first, http.MethodDelete, shop)).Fails(t, 403, "token_forbidden")
	s.Do(t, with(first+"x", http.MethodDelete, shop)).Fails(t, 401, "token_invalid")

	s.Delete(t, shop).Is(t, 204)
	upload(t, s, shop+"/items", "item\ntea\n")
	send(first).Fails(t, 401, "token_ended")

	second := newToken(t, s, "", "").Token
	send(second).Is(t, 200)
	newKey(t, s, `{"role": "admin"}`)
	send(second).Fails(t, 401, "token_ended")
}

func TestBrowsersHaveRateLimitsOfTheirOwn(t *testing.T) {
	t.Parallel()
	free := apitest.Start(t, apitest.Options{HoldBuilds: true})
	public := openShop(t, free).Secret

	// Nothing refills within the test. Every burst is one request.
	limits := api.Options{RateLimit: 0.001, TokenRateLimit: 0.001}
	s := free.Another(t, apitest.Options{HoldBuilds: true, API: limits})

	for range 2 {
		visitor := newToken(t, free, free.Key, "")
		renewed := newToken(t, s, visitor.Token, "")

		refused := s.Do(t, with(renewed.Token, http.MethodGet, homeItems))
		assert.Contains(t, refused.Fails(t, 429, "rate_limited").Detail, "--token-rate-limit")
		assert.NotEmpty(t, refused.Header.Get("Retry-After"))
	}
	s.Do(t, with(free.Key, http.MethodGet, shop)).Is(t, 200) // Its tokens have left the key's own bucket full.

	mint := func(on *apitest.Server, forwardedFor string) apitest.Answer {
		request := postWith(public, shop+"/tokens", "")
		request.Header["X-Forwarded-For"] = forwardedFor

		return on.Do(t, request)
	}

	limits = api.Options{NewVisitorRateLimit: 0.001}
	direct := free.Another(t, apitest.Options{HoldBuilds: true, API: limits})
	mint(direct, "192.0.2.1").Is(t, 200)
	assert.Contains(t, mint(direct, "192.0.2.2").Fails(t, 429, "rate_limited").Detail, "--trusted-proxy")
	newToken(t, direct, free.Key, "")

	limits.TrustedProxies = []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8"), netip.MustParsePrefix("::1/128")}
	proxied := free.Another(t, apitest.Options{HoldBuilds: true, API: limits})
	mint(proxied, "192.0.2.1").Is(t, 200)
	mint(proxied, "192.0.2.2").Is(t, 200)
	mint(proxied, "192.0.2.3, 192.0.2.1").Fails(t, 429, "rate_limited")
}

// A server hears of an ending up to a second late. The service is called here as such a server would call it.
func TestAnEndedTokenStoresNothingThoughItWasLetIn(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	visitor := newToken(t, s, openShop(t, s).Secret, "")

	caller, err := s.Service.Authenticate(t.Context(), visitor.Token)
	require.NoError(t, err)
	s.Post(t, shop+"/erasures", `{"users": ["`+visitor.User+`"]}`).Is(t, 200)

	_, err = s.Service.UploadBrowserEvents(t.Context(), service.BrowserUpload{Token: *caller.Token, Body: strings.NewReader(`{"item": "tea"}`)})
	require.Error(t, err)
	assert.Equal(t, "token_ended", service.Explain(err).Code)

	query := service.ScenarioQuery{Dataset: "shop", User: visitor.User, Record: true, Token: caller.Token}
	_, err = s.Service.ScenarioItems(t.Context(), query, "home")
	require.Error(t, err)
	assert.Equal(t, "token_ended", service.Explain(err).Code)

	assert.NotContains(t, dump(t, s), visitor.User)
}
