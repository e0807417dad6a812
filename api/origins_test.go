package api_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/api"
	"github.com/covisit/covisit/internal/testkit/apitest"
)

func TestOtherSitesPagesCanNeitherReadNorWrite(t *testing.T) { //nolint:tparallel // Its cases take turns on one server.
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true, API: api.Options{KeylessHosts: []string{"recs.example"}}})
	type header = map[string]string
	for code, headers := range map[string][]header{
		"origin_forbidden": {
			{"Origin": "https://other.example"},
			{"Origin": "null"},
			{"Origin": "http://127.0.0.1:1"},
			{"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "no-cors"},
			{"Sec-Fetch-Site": "same-site", "Origin": "http://localhost:1"},
		},
		"host_forbidden": {{"Host": "other.example"}, {"Host": "localhost.other.example:80", "Origin": "http://localhost.other.example:80"}},
	} {
		for _, h := range headers {
			t.Run(fmt.Sprint(h), func(t *testing.T) {
				s.Do(t, apitest.Request{Method: http.MethodPost, Target: shop + "/ratings", Body: "ann,tea\n", Header: h}).Fails(t, 403, code)
				s.Do(t, apitest.Request{Method: http.MethodGet, Target: "/v1/datasets", Header: h}).Fails(t, 403, code)
			})
		}
	}

	for _, h := range []header{
		{"Origin": "http://" + s.Address()},
		{"Host": "LOCALHOST:8080"},
		{"Host": "[::1]:8080"},
		{"Host": "recs.example"},
		{"Sec-Fetch-Site": "same-origin", "Origin": "https://proxy.example"},
		{"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"},
	} {
		t.Run(fmt.Sprint(h), func(t *testing.T) {
			require.Empty(t, datasetNames(t, s.Do(t, apitest.Request{Method: http.MethodGet, Target: "/v1/datasets", Header: h})))
		})
	}

	s.Key = newKey(t, s, `{"role": "admin"}`).Secret
	s.Do(t, apitest.Request{Method: http.MethodGet, Target: "/v1/datasets", Header: header{"Host": "other.example"}}).Is(t, 200)
}

func TestNamedOriginsMayCall(t *testing.T) {
	t.Parallel()
	const page = "https://shop.example"
	s := apitest.Start(t, apitest.Options{HoldBuilds: true, API: api.Options{CORSOrigins: []string{page}}})
	s.Key = newKey(t, s, `{"role": "admin"}`).Secret

	asking, err := http.NewRequestWithContext(t.Context(), http.MethodOptions, "http://"+s.Address()+shop+"/events", nil)
	require.NoError(t, err)
	asking.Header = http.Header{"Origin": {page}, "Access-Control-Request-Method": {"POST"}, "Access-Control-Request-Headers": {"authorization,content-type"}}
	answer, err := http.DefaultClient.Do(asking)
	require.NoError(t, err)
	defer answer.Body.Close()
	require.Equal(t, page, answer.Header.Get("Access-Control-Allow-Origin"))

	from := func(origin string) apitest.Answer {
		return s.Do(t, apitest.Request{Method: http.MethodGet, Target: "/v1/datasets", Header: map[string]string{"Origin": origin}})
	}

	require.Equal(t, page, from(page).Is(t, 200).Header.Get("Access-Control-Allow-Origin"))
	from(page+".other.example").Fails(t, 403, "origin_forbidden")
}
