package api_test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit"
	"github.com/covisit/covisit/api"
	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

func newKey(t *testing.T, s *apitest.Server, body string) service.Key {
	t.Helper()
	return apitest.As[service.Key](t, s.Post(t, "/v1/keys", body), 201)
}

func with(key, method, target string) apitest.Request {
	return apitest.Request{Method: method, Target: target, Header: map[string]string{"Authorization": "Bearer " + key}}
}

func keyPath(key service.Key) string { return fmt.Sprint("/v1/keys/", key.ID) }

// leastRole says what a route takes, by rule and so apart from the API description: 0 for read, 1 for write, 2 for admin.
func leastRole(method, pattern string) (role int, allDatasets bool) {
	rest := strings.TrimPrefix(pattern, "/v1/datasets/{dataset}")
	switch {
	case strings.HasPrefix(pattern, "/v1/keys"):
		return 2, true
	case strings.HasPrefix(rest, "/export/"), rest == "/bad-messages", rest == "/tune", rest == "/evaluate", rest == "/train",
		rest == "/kafka/rewind", rest == "/users", rest == "/experiments/{name}/stop", rest == "/settings/preview",
		method == http.MethodPatch, method == http.MethodPut,
		method == http.MethodDelete && (rest == "" || rest == "/scenarios/{name}" || rest == "/experiments/{name}" ||
			pattern == "/v1/jobs/{id}"):
		return 2, false
	case method == http.MethodGet, strings.HasPrefix(rest, "/recommendations"), rest == "/rank",
		rest == "/scenarios/{name}/items", rest == "/for-you":
		return 0, pattern == "/metrics"
	}
	return 1, false
}

// A browser is a public key or a token, with the only routes that it may call on the dataset "mine".
type browser struct {
	name, secret string
	routes       []string
}

// browsers makes the datasets "mine" and "other", the first with a public scenario "999", and a browser of each sort.
func browsers(t *testing.T, s *apitest.Server) []browser {
	t.Helper()
	token := func(dataset, body string) string {
		upload(t, s, "/v1/datasets/"+dataset+"/items", "item\ntea\n")
		return apitest.OK[service.IssuedToken](t, s.Post(t, "/v1/datasets/"+dataset+"/tokens", body)).Token
	}
	publicKey := func(datasets string) string {
		return newKey(t, s, fmt.Sprintf(`{"role": "public", "datasets": %s}`, datasets)).Secret
	}

	ofUsers := []string{"GET /scenarios/{name}/items", "POST /scenarios/{name}/items", "POST /events"}
	all := []browser{
		{"a public key for all datasets", publicKey(`null`), []string{"POST /tokens"}},
		{"a public key", publicKey(`["mine"]`), []string{"POST /tokens"}},
		{"another dataset's public key", publicKey(`["other"]`), nil},
		{"a visitor's token", token("mine", `{}`), append([]string{"POST /tokens"}, ofUsers...)},
		{"a named user's token", token("mine", `{"user": "999"}`), ofUsers},
		{"another dataset's token", token("other", `{}`), nil},
	}
	s.Put(t, "/v1/datasets/mine/scenarios/999", `{"sources": ["newest"], "public": true}`).Is(t, 200)

	return all
}

func TestEveryRouteHoldsEveryKeyToItsRoleAndDatasets(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	s.Key = newKey(t, s, `{"role": "admin"}`).Secret
	var keys []service.Key
	for _, datasets := range []string{`null`, `["mine"]`, `["other"]`} {
		for _, role := range []string{"read", "write", "admin"} {
			keys = append(keys, newKey(t, s, fmt.Sprintf(`{"role": %q, "datasets": %s}`, role, datasets)))
		}
	}

	spec, err := openapi3.NewLoader().LoadFromData([]byte(covisit.OpenAPI()))
	require.NoError(t, err)
	require.Greater(t, spec.Paths.Len(), 30)

	targetOf := func(pattern string) string {
		return regexp.MustCompile(`{\w+}`).ReplaceAllString(strings.Replace(pattern, "{dataset}", "mine", 1), "999")
	}

	// The browsers go first, because the keys delete the dataset, which ends its tokens.
	for _, b := range browsers(t, s) {
		for pattern, path := range spec.Paths.Map() {
			for method := range path.Operations() {
				route := method + " " + strings.TrimPrefix(pattern, "/v1/datasets/{dataset}")
				allowed := slices.Contains(b.routes, route) || pattern == "/healthz" || pattern == "/readyz"

				status := s.Do(t, with(b.secret, method, targetOf(pattern))).Status
				require.Equal(t, allowed, status != 403, "%s %s by %s: %d", method, pattern, b.name, status)
				require.NotContains(t, []int{401, 429, 500}, status)
			}
		}
	}

	for pattern, path := range spec.Paths.Map() {
		target := targetOf(pattern)
		for method := range path.Operations() {
			if pattern == "/healthz" || pattern == "/readyz" {
				s.Do(t, with("", method, target)).Is(t, 200)
				continue
			}
			require.Equal(t, "Bearer", s.Do(t, with("", method, target)).Is(t, 401).Header.Get("WWW-Authenticate"))
			s.Do(t, with("cvk_wrong", method, target)).Fails(t, 401, "key_unknown")
			if method == http.MethodGet {
				s.Do(t, with("", http.MethodHead, target)).Is(t, 401)
			}
			least, allDatasets := leastRole(method, pattern)
			for i, key := range keys {
				allowed := i%3 >= least && (key.Datasets == nil || !allDatasets && (key.Datasets[0] == "mine" || !strings.Contains(pattern, "{dataset}")))
				status := s.Do(t, with(key.Secret, method, target)).Status
				require.Equal(t, allowed, status != 403, "%s %s by %s of %v: %d", method, pattern, key.Role, key.Datasets, status)
				require.NotContains(t, []int{401, 500}, status)
			}
		}
	}
}

func TestListsKeepToTheDatasetsOfTheKey(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	own, other := upload(t, s, shop+"/ratings", "ann,tea\n").Job, upload(t, s, "/v1/datasets/bank/ratings", "ann,tea\n").Job
	s.Key = newKey(t, s, `{"role": "admin"}`).Secret
	s.Key = newKey(t, s, `{"role": "admin", "datasets": ["shop", "later"]}`).Secret

	require.Equal(t, []string{"shop"}, datasetNames(t, s.Get(t, "/v1/datasets?limit=1")))
	require.Equal(t, []service.Job{*own}, apitest.OK[service.Listing[service.Job]](t, s.Get(t, "/v1/jobs")).Results)
	s.Get(t, jobPath(own)).Is(t, 200)

	for _, answer := range []apitest.Answer{
		s.Get(t, jobPath(other)), s.Delete(t, jobPath(other)), s.Get(t, "/v1/jobs?dataset=bank"), s.Get(t, "/v1/datasets/%62ank"), s.Get(t, "/v1/datasets/none"),
	} {
		answer.Fails(t, 403, "dataset_forbidden")
	}

	s.Get(t, shop+"/popular?dataset=bank").Fails(t, 400, "unknown_parameter")
}

func TestKeysAreMadeAndRevokedOnEveryServer(t *testing.T) { //nolint:tparallel // Its cases take turns on one server.
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	other := s.Another(t, apitest.Options{HoldBuilds: true})
	s.Post(t, "/v1/keys", `{"role": "read"}`).Fails(t, 409, "admin_key_needed")
	s.Post(t, "/v1/keys", `{"role": "admin", "datasets": ["shop"]}`).Fails(t, 409, "admin_key_needed")
	other.Get(t, "/v1/datasets").Is(t, 200)

	first := newKey(t, s, `{"role": "admin", "name": "first"}`)
	other.Post(t, "/v1/keys", `{"role": "admin"}`).Fails(t, 401, "key_required") // Though it may not have heard of the first.
	s.Key = first.Secret
	for _, body := range []string{`{}`, `{"role": "root"}`, `{"role": "read", "datasets": []}`, `{"role": "read", "datasets": ["Shop"]}`, `{"role": "read", "name": "\u0000"}`} {
		t.Run(body, func(t *testing.T) {
			s.Post(t, "/v1/keys", body).Fails(t, 422, "bad_body")
		})
	}

	s.Delete(t, keyPath(first)).Fails(t, 409, "admin_key_needed")

	reader := newKey(t, s, `{"role": "read"}`)
	other.Key = reader.Secret
	other.Get(t, "/v1/datasets").Is(t, 200)
	require.NotContains(t, s.Get(t, "/v1/keys").Is(t, 200).Body, "cvk_")
	require.NotContains(t, dump(t, s), strings.TrimPrefix(reader.Secret, "cvk_"))

	s.Delete(t, keyPath(reader)).Is(t, 204)
	s.Do(t, with(reader.Secret, http.MethodGet, "/v1/datasets")).Fails(t, 401, "key_unknown")
	time.Sleep(time.Second) // The promise is a bound on time.
	other.Get(t, "/v1/datasets").Fails(t, 401, "key_unknown")
	s.Delete(t, keyPath(reader)).Fails(t, 404, "key_not_found")
	require.Len(t, apitest.OK[service.Listing[service.Key]](t, s.Get(t, "/v1/keys")).Results, 1)
}

func TestTheConfiguredKeyCanBeReplacedAndStaysRevoked(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	works := func(key string) bool { return s.Do(t, with(key, http.MethodGet, "/v1/keys")).Status == 200 }
	for _, secret := range []string{"old", "new", "new", "old"} {
		require.NoError(t, s.Service.SetAdminKey(t.Context(), secret))
	}

	require.Equal(t, []bool{false, true}, []bool{works("old"), works("new")})

	s.Key = "new"
	configured := apitest.OK[service.Listing[service.Key]](t, s.Get(t, "/v1/keys")).Results[0]
	s.Key = newKey(t, s, `{"role": "admin"}`).Secret
	s.Delete(t, keyPath(configured)).Is(t, 204)
	require.NoError(t, s.Service.SetAdminKey(t.Context(), "new"))
	require.False(t, works("new"))

	require.NoError(t, s.Service.SetAdminKey(t.Context(), "newer"))
	require.NoError(t, s.Service.SetAdminKey(t.Context(), s.Key))
	require.Equal(t, []bool{false, true}, []bool{works("newer"), works(s.Key)})
}

func TestKeysHoldWhileTheDatabaseIsAway(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	cold := s.Another(t, apitest.Options{HoldBuilds: true})
	s.Key = newKey(t, s, `{"role": "admin"}`).Secret
	upload(t, s, shop+"/events", "ann,tea\n")
	s.Get(t, shop+"/trending").Is(t, 200)
	defer s.CutDatabase(t)()

	s.Do(t, with("cvk_wrong", http.MethodGet, shop+"/trending")).Is(t, 503)
	s.Do(t, with("", http.MethodGet, shop+"/trending")).Is(t, 401)
	s.Get(t, shop+"/trending").Is(t, 200)
	cold.Get(t, "/metrics").Is(t, 503)
}

func TestEachKeyHasItsOwnRateLimit(t *testing.T) {
	t.Parallel()
	free := apitest.Start(t, apitest.Options{HoldBuilds: true})
	free.Key = newKey(t, free, `{"role": "admin"}`).Secret
	s := free.Another(t, apitest.Options{HoldBuilds: true, API: api.Options{RateLimit: 0.001}})

	for range 2 {
		s.Key = newKey(t, free, `{"role": "read"}`).Secret
		s.Get(t, "/v1/datasets").Is(t, 200)
		refused := s.Get(t, "/v1/datasets")
		require.Contains(t, refused.Fails(t, 429, "rate_limited").Detail, "--rate-limit")
		require.NotEmpty(t, refused.Header.Get("Retry-After"))
		s.Get(t, "/healthz").Is(t, 200)
	}
}

func TestNoRouteLetsTheQueryNameAnotherDataset(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	s.Key = newKey(t, s, `{"role": "admin"}`).Secret
	key := newKey(t, s, `{"role": "admin", "datasets": ["mine"]}`).Secret
	spec, err := openapi3.NewLoader().LoadFromData([]byte(covisit.OpenAPI()))
	require.NoError(t, err)

	for pattern, path := range spec.Paths.Map() {
		if !strings.Contains(pattern, "{dataset}") {
			continue
		}
		target := func(inPath, inQuery string) string {
			named := strings.Replace(pattern, "{dataset}", inPath, 1)
			return regexp.MustCompile(`{\w+}`).ReplaceAllString(named, "999") + "?dataset=" + inQuery
		}

		for method := range path.Operations() {
			t.Run(method+" "+pattern, func(t *testing.T) {
				t.Parallel()
				s.Do(t, with(key, method, target("mine", "other"))).Fails(t, 400, "unknown_parameter")
				s.Do(t, with(key, method, target("other", "mine"))).Fails(t, 403, "dataset_forbidden")
			})
		}
	}
}
