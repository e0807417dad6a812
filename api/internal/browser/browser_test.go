package browser_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/api"
	"github.com/covisit/covisit/internal/testkit/apitest"
)

func TestAnyPageMayLoadTheLibraryButNotCallTheAPI(t *testing.T) {
	s := apitest.Start(t, apitest.Options{HoldBuilds: true, API: api.Options{RequireKey: true}})

	get := func(path, etag string) *http.Response {
		request, err := http.NewRequest(http.MethodGet, "http://"+s.Address()+path, nil)
		require.NoError(t, err)
		request.Header = http.Header{"Origin": {"https://other.example"}, "Sec-Fetch-Site": {"cross-site"}, "If-None-Match": {etag}}

		answer, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		require.NoError(t, answer.Body.Close())
		return answer
	}

	library := get("/covisit.js", `"old"`)
	require.Equal(t, http.StatusOK, library.StatusCode)
	assert.Equal(t, "text/javascript; charset=utf-8", library.Header.Get("Content-Type"))
	assert.Equal(t, "*", library.Header.Get("Access-Control-Allow-Origin"))
	assert.Equal(t, "nosniff", library.Header.Get("X-Content-Type-Options"))
	assert.Contains(t, library.Header.Get("Cache-Control"), "max-age")
	assert.True(t, library.Uncompressed, "it came compressed")

	assert.Equal(t, http.StatusNotModified, get("/covisit.js", library.Header.Get("ETag")).StatusCode)
	assert.Equal(t, http.StatusOK, get("/covisit.d.ts", library.Header.Get("ETag")).StatusCode)
	assert.Equal(t, http.StatusForbidden, get("/v1/datasets", "").StatusCode)
}
