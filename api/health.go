package api

import (
	"context"
	"net/http"
	"time"
)

const readinessTimeout = 2 * time.Second

type health struct {
	Status string `json:"status"`
}

func (s *server) GetHealth(w http.ResponseWriter, r *http.Request) {
	respond(w, r, health{Status: "ok"}, nil)
}

func (s *server) GetReadiness(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), readinessTimeout)
	defer cancel()

	respond(w, r, health{Status: "ok"}, s.service.Ready(ctx))
}

func (s *server) GetMetrics(w http.ResponseWriter, r *http.Request) {
	s.metrics.ServeHTTP(w, r)
}
