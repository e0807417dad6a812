package api_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit"
	"github.com/covisit/covisit/api"
	"github.com/covisit/covisit/internal/adapter/console"
	"github.com/covisit/covisit/internal/testkit/apitest"
)

func TestBadRequestsGetProblems(t *testing.T) { //nolint:tparallel // Its cases take turns on one server.
	t.Parallel()
	s := startShop(t)

	for target, detail := range map[string]string{
		"/popular?limit=0":                                "from 1 to 1000",
		"/popular?limit=1001":                             "from 1 to 1000",
		"/popular?limit=ten":                              `limit cannot be "ten"`,
		"/popular?limit=1&limit=2":                        "once",
		"/popular?offset=-1":                              "offset is -1",
		"/popular?exclude=":                               "exclude is not an ID",
		"/popular?exclude=50%":                            "%25",
		"/users/%00/ratings":                              "user is not an ID",
		"/users/%FF/recommendations":                      "user is not an ID",
		"/users/u1/ratings?user=":                         "user",
		"/users/-/ratings?user=u1&user=u2":                "once",
		"/items/" + strings.Repeat("x", 513) + "/similar": "512",
	} {
		t.Run(fmt.Sprintf("%.40s", target), func(t *testing.T) {
			assert.Contains(t, s.Get(t, shop+target).Fails(t, 400, "bad_parameter").Detail, detail)
		})
	}

	assert.Contains(t, s.Get(t, shop+"/popular?limt=1").Fails(t, 400, "unknown_parameter").Detail, "limit, offset")
	s.Get(t, "/healthz?x=1").Fails(t, 400, "unknown_parameter")
	assert.Contains(t, s.Get(t, shop+"/users/a/b/ratings").Fails(t, 404, "route_not_found").Detail, "%2F")

	for _, method := range []string{"PUT", "BREW"} {
		t.Run(method, func(t *testing.T) {
			answer := s.Do(t, apitest.Request{Method: method, Target: shop + "/settings"})
			answer.Fails(t, 405, "method_not_allowed")
			assert.Equal(t, "GET, PATCH", answer.Header.Get("Allow"))
		})
	}

	s.Do(t, apitest.Request{Method: "HEAD", Target: shop + "/users/a%2Fb/ratings?limit=1"}).Is(t, 200)
}

func TestRequestIDsAndHealth(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})

	idFor := func(sent string) string {
		answer := s.Do(t, apitest.Request{Method: "GET", Target: shop, Header: map[string]string{"X-Request-Id": sent}})
		id := answer.Fails(t, 404, "dataset_not_found").RequestID
		assert.Equal(t, id, answer.Header.Get("X-Request-Id"))
		return id
	}

	assert.Equal(t, "trace-1", idFor("trace-1"))
	assert.NotEqual(t, idFor(""), idFor("")) //nolint:testifylint // Each call is a request of its own.
	assert.Regexp(t, `^\w{26}$`, idFor(`<b> "x"`))
	assert.Regexp(t, `^\w{26}$`, idFor(strings.Repeat("x", 129)))

	s.Get(t, "/readyz").Is(t, 200)
	s.Service.Drain()
	s.Get(t, "/readyz").Fails(t, 503, "shutting_down")
	s.Get(t, "/healthz").Is(t, 200)
}

func TestDocsNeedNoOtherHost(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	assert.Equal(t, covisit.OpenAPI(), s.Get(t, "/openapi.yaml").Is(t, 200).Body)
	assert.Equal(t, "./docs", s.Get(t, "/").Is(t, 302).Header.Get("Location"))

	page := s.Get(t, "/docs").Is(t, 200).Body
	assert.Contains(t, page, "/openapi.yaml")
	assert.NotRegexp(t, `https?://\w`, page)
	assert.Regexp(t, `validatorUrl"?: *null`, page, "or the page would send its address to a public validator")
	assets := regexp.MustCompile(`(?:src|href)="([^"]+)"`).FindAllStringSubmatch(page, -1)
	require.NotEmpty(t, assets)

	for _, asset := range assets {
		require.Regexp(t, `^\./docs/`, asset[1])
		// Asking for gzip outright spares the client unpacking it.
		s.Do(t, apitest.Request{Method: "GET", Target: asset[1][1:], Header: map[string]string{"Accept-Encoding": "gzip"}}).Is(t, 200)
	}
}

func TestConsoleIsAtTheRoot(t *testing.T) { //nolint:tparallel // Its cases take turns on one server.
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true, API: api.Options{Console: console.Handler(), RequireKey: true}})
	assert.Contains(t, s.Get(t, "/").Is(t, 200).Body, "<title>covisit</title>")
	module, err := http.Get("http://" + s.Address() + "/console/main.js") // The description does not cover it.
	require.NoError(t, err)
	require.NoError(t, module.Body.Close())
	assert.Equal(t, http.StatusOK, module.StatusCode)

	for _, unknown := range []string{"/index.html", "/console", "/console/", "/console/views", "/console/absent.js", "/console/../go.mod"} {
		t.Run(unknown, func(t *testing.T) {
			s.Get(t, unknown).Fails(t, 404, "route_not_found")
		})
	}

	s.Post(t, "/", "").Fails(t, 405, "method_not_allowed")
}

func TestMetricsHaveBoundedLabels(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	s.Post(t, shop+"/ratings", "u,a,1\nu,b,x\n").Is(t, 422)
	s.Get(t, shop+"/users/secret/recommendations").Is(t, 200)
	s.Get(t, "/v1/datasets/secret").Is(t, 404)
	s.Get(t, "/secret").Is(t, 404)
	s.Do(t, apitest.Request{Method: "SECRET", Target: shop}).Is(t, 405)

	metrics := s.Get(t, "/metrics").Is(t, 200).Body
	assert.NotRegexp(t, `(?i)secret|shop`, metrics)

	for _, line := range []string{
		`covisit_http_requests_total{method="GET",route="/v1/datasets/{dataset}/users/{user}/recommendations",status="200"} 1`,
		`covisit_http_requests_total{method="other",route="unmatched",status="404"} 1`,
		`covisit_http_request_duration_seconds_count{method="POST",route="/v1/datasets/{dataset}/ratings"} 2`,
		`covisit_rows_read_total{kind="ratings"} 23`,
		`covisit_rows_skipped_total{kind="ratings"} 1`,
		`covisit_build_duration_seconds_count{kind="ratings",outcome="done"} 1`,
	} {
		assert.Contains(t, metrics, line+"\n")
	}

	for _, family := range []string{"results_age_seconds", "jobs", "pool_connections"} {
		assert.Regexp(t, `(?m)^covisit_`+family+`[{ ]`, metrics)
	}
}
