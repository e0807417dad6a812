package api

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
)

// observed serves one request through observe, and returns the answer and the log.
func observed(method string, handler http.HandlerFunc) (*httptest.ResponseRecorder, string) {
	var log strings.Builder
	router := chi.NewRouter()
	router.Use(observe(slog.New(slog.NewTextHandler(&log, nil)), prometheus.NewRegistry()))
	router.Handle("/{dataset}/users/{user}", handler)
	answer := httptest.NewRecorder()
	router.ServeHTTP(answer, httptest.NewRequest(method, "/"+strings.Repeat("d", 1000)+"/users/alice", nil))
	return answer, log.String()
}

func TestAPanicIsLoggedAndNotShown(t *testing.T) {
	t.Parallel()
	answer, log := observed(http.MethodGet, func(http.ResponseWriter, *http.Request) { panic("boom") })
	assert.Equal(t, http.StatusInternalServerError, answer.Code)
	assert.Equal(t, "application/problem+json", answer.Header().Get("Content-Type"))
	assert.NotContains(t, answer.Body.String(), "boom")
	assert.Contains(t, log, "boom")
	assert.Contains(t, log, "id="+answer.Header().Get(requestIDHeader))
	assert.NotContains(t, log, "alice")
	assert.NotContains(t, log, strings.Repeat("d", 65))
}
