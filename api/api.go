// Package api serves covisit over HTTP, as openapi.yaml describes. Start at [New], which lists the middleware.
//
// Routing and parameter binding are generated into internal/oapi, which calls one method of server for each route.
// A handler only translates: it fills in defaults, calls package service, and responds. Handlers are in files named
// for their resources, such as ratings.go and jobs.go. The other files serve every route:
//
//   - observe.go: request IDs, logs, metrics and panics
//   - origins.go, access.go, rate_limits.go: who may call, and how often
//   - operations.go: what openapi.yaml says of each route, such as its role and its query parameters
//   - parameters.go, lists.go, body.go, uploads.go, read_ahead.go: reading a request
//   - respond.go, answer.go, prefix.go: writing an answer or an error
package api

import (
	"cmp"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/rs/cors"

	"github.com/covisit/covisit/api/internal/oapi"
	"github.com/covisit/covisit/service"
)

const (
	defaultMaxUploadBytes = 4 << 30
	defaultStallTimeout   = time.Minute
)

// Options configures the handler. Zero values choose the defaults.
type Options struct {
	Logger *slog.Logger
	// Registry takes the HTTP metrics, and is what /metrics shows.
	Registry *prometheus.Registry
	// MaxUploadBytes bounds an upload's body.
	MaxUploadBytes int64
	// StallTimeout is how long a client may send nothing of a body, or take nothing of an export.
	StallTimeout time.Duration
	// Console serves the page at / and its files under /console/, to anybody. Without it, / leads to /docs.
	Console http.Handler

	// KeylessHosts are the names, beside localhost and IP addresses, by which a server without keys may be called.
	// "*" is any name.
	KeylessHosts []string
	// RequireKey refuses every caller while there are no keys. Without it, every caller is then let in.
	RequireKey bool
	// CORSOrigins are the origins whose pages may call the API.
	CORSOrigins []string
	// RateLimit is the requests a second that each key may make of this server. 0 is no limit.
	RateLimit float64
	// TokenRateLimit is the same for each user who calls with a token, in bursts of five seconds' worth. The default is
	// 10, and below 0 is no limit.
	TokenRateLimit float64
	// NewVisitorRateLimit is the tokens a second that each client address may get with public keys, in bursts of ten
	// seconds' worth. The default is 10, and below 0 is no limit.
	NewVisitorRateLimit float64
	// TrustedProxies are the callers whose X-Forwarded-For is believed to give the client's address.
	TrustedProxies []netip.Prefix
}

func (o Options) withDefaults() Options {
	o.Logger = cmp.Or(o.Logger, slog.Default())
	o.MaxUploadBytes = cmp.Or(o.MaxUploadBytes, defaultMaxUploadBytes)
	o.StallTimeout = cmp.Or(o.StallTimeout, defaultStallTimeout)
	o.TokenRateLimit = cmp.Or(o.TokenRateLimit, defaultTokenRateLimit)
	o.NewVisitorRateLimit = cmp.Or(o.NewVisitorRateLimit, defaultNewVisitorRateLimit)
	if o.Registry == nil {
		o.Registry = prometheus.NewRegistry()
	}
	return o
}

// server implements [oapi.ServerInterface].
type server struct {
	service    *service.Service
	options    Options
	operations map[route]operation
	metrics    http.Handler
	cors       *cors.Cors // Nil if no other origin may call.
	rateLimits rateLimits
}

// New returns the handler for all routes.
func New(svc *service.Service, o Options) (http.Handler, error) {
	operations, err := loadOperations()
	if err != nil {
		return nil, fmt.Errorf("read the API description: %w", err)
	}

	o = o.withDefaults()
	s := &server{
		service:    svc,
		options:    o,
		operations: operations,
		metrics:    promhttp.HandlerFor(o.Registry, promhttp.HandlerOpts{}),
		cors:       newCORS(o.CORSOrigins),
		rateLimits: newRateLimits(o),
	}

	router := chi.NewRouter()
	router.Use(observe(o.Logger, o.Registry), s.setReadDeadline, s.checkOrigin, s.holdMemory, middleware.GetHead)
	router.NotFound(routeNotFound)
	router.MethodNotAllowed(methodNotAllowed(router))

	// The documentation, the browser library and the console's files are open to anybody.
	mountDocs(router)
	mountLibrary(router)
	mountConsole(router, o.Console)

	oapi.HandlerWithOptions(s, oapi.ChiServerOptions{
		BaseRouter:       router.With(s.checkRequest),
		ErrorHandlerFunc: failBinding,
	})
	return router, nil
}

// holdMemory keeps what a request reserves for its body and its answer until that has been sent.
func (s *server) holdMemory(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, end := s.service.BeginRequest(r.Context())
		defer end()

		next.ServeHTTP(w, r.WithContext(ctx))
	})
}
