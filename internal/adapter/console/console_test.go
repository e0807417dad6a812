package console_test

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/adapter/console"
)

func TestEveryFileIsServedUnderThePolicy(t *testing.T) {
	get := func(path, etag string) *httptest.ResponseRecorder {
		request := httptest.NewRequest(http.MethodGet, path, nil)
		request.Header.Set("If-None-Match", etag)
		answer := httptest.NewRecorder()
		console.Handler().ServeHTTP(answer, request)
		return answer
	}

	paths := []string{"/"}
	require.NoError(t, fs.WalkDir(os.DirFS("static"), ".", func(name string, file fs.DirEntry, err error) error {
		if err == nil && !file.IsDir() {
			paths = append(paths, "/console/"+name)
		}
		return err
	}))

	for _, path := range paths {
		t.Run(path, func(t *testing.T) {
			answer := get(path, `"old"`)
			require.Equal(t, http.StatusOK, answer.Code)
			assert.NotEmpty(t, answer.Header().Get("Content-Type"))
			assert.Contains(t, answer.Header().Get("Content-Security-Policy"), "default-src 'none'")
			assert.NotContains(t, answer.Header().Get("Content-Security-Policy"), "unsafe")
			assert.Equal(t, http.StatusNotModified, get(path, answer.Header().Get("ETag")).Code)
		})
	}

	for _, path := range []string{
		"/main.js", "/console/", "/console/package.json", "/console/../console.go", "/console/openapi.d.ts",
	} {
		t.Run(path, func(t *testing.T) {
			assert.Equal(t, http.StatusNotFound, get(path, "").Code)
		})
	}
}
