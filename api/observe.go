package api

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"regexp"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

const (
	requestIDHeader = "X-Request-Id"
	// statusClientClosedRequest is what nginx records for a client that hung up.
	statusClientClosedRequest = 499
	// unmatchedRoute stands for the pattern of a request that matched no route.
	unmatchedRoute = "unmatched"
)

// validRequestID matches the IDs that are safe to copy from a request into the answer and the log.
var validRequestID = regexp.MustCompile(`^[\w.:/=+@-]{1,128}$`)

// A recordingWriter is the writer that every handler gets. It notes how the request went, for the log and the metrics.
type recordingWriter struct {
	http.ResponseWriter
	status int
	err    error
}

func (w *recordingWriter) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

// Unwrap lets an [http.ResponseController] reach the connection.
func (w *recordingWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// An observer logs and measures finished requests.
type observer struct {
	log      *slog.Logger
	requests *prometheus.CounterVec
	latency  *prometheus.HistogramVec
}

// observe returns the outermost middleware. It gives each request an ID, recovers from panics, logs and measures.
func observe(log *slog.Logger, registry prometheus.Registerer) func(http.Handler) http.Handler {
	o := &observer{
		log: log,
		requests: promauto.With(registry).NewCounterVec(prometheus.CounterOpts{
			Name: "covisit_http_requests_total",
			Help: "Requests answered, by route pattern and status.",
		}, []string{"method", "route", "status"}),
		latency: promauto.With(registry).NewHistogramVec(prometheus.HistogramOpts{
			Name:    "covisit_http_request_duration_seconds",
			Help:    "Time to answer a request.",
			Buckets: []float64{.0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10, 60},
		}, []string{"method", "route"}),
	}
	return o.middleware
}

func (o *observer) middleware(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		started := time.Now()
		id := requestID(r)
		w.Header().Set(requestIDHeader, id)
		w.Header().Set("X-Content-Type-Options", "nosniff")

		answer := &recordingWriter{ResponseWriter: w, status: http.StatusOK}
		aborted := serveAndRecover(next, answer, r)
		o.record(r, id, answer, time.Since(started))

		// The handler asked net/http to cut the connection. That was held back only to record the request.
		if aborted {
			panic(http.ErrAbortHandler)
		}
	})
}

func requestID(r *http.Request) string {
	id := r.Header.Get(requestIDHeader)
	if !validRequestID.MatchString(id) {
		return rand.Text()
	}
	return id
}

// serveAndRecover turns a handler's panic into a 500, unless it is [http.ErrAbortHandler], which it reports.
func serveAndRecover(next http.Handler, w http.ResponseWriter, r *http.Request) (aborted bool) {
	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		if err, ok := cause.(error); ok && errors.Is(err, http.ErrAbortHandler) {
			aborted = true
			return
		}
		fail(w, r, fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
	}()

	next.ServeHTTP(w, r)
	return false
}

func (o *observer) record(r *http.Request, id string, answer *recordingWriter, took time.Duration) {
	// A client can send any method and path. Only those of a route become labels, or there would be no end of series.
	routing := chi.RouteContext(r.Context())
	pattern := cmp.Or(routing.RoutePattern(), unmatchedRoute)
	method := r.Method
	if pattern == unmatchedRoute || answer.status == http.StatusMethodNotAllowed {
		method = "other"
	}
	o.requests.WithLabelValues(method, pattern, strconv.Itoa(answer.status)).Inc()
	o.latency.WithLabelValues(method, pattern).Observe(took.Seconds())

	level := logLevel(r.Method, answer.status)
	if !o.log.Enabled(r.Context(), level) {
		return
	}

	// Paths and refusals may quote users' IDs, so the log has the route's pattern and only the server's own errors.
	attrs := []slog.Attr{
		slog.String("id", id),
		slog.String("method", method),
		slog.String("route", pattern),
		slog.String("dataset", fmt.Sprintf("%.64s", routing.URLParam(datasetParameter))),
		slog.Int("status", answer.status),
		slog.Duration("took", took),
	}
	if answer.err != nil && answer.status >= http.StatusInternalServerError {
		attrs = append(attrs, slog.String("error", answer.err.Error()))
	}
	o.log.LogAttrs(r.Context(), level, "request", attrs...)
}

// logLevel keeps successful reads, which come by the thousand, out of the default log.
func logLevel(method string, status int) slog.Level {
	switch {
	case status == http.StatusServiceUnavailable:
		return slog.LevelWarn
	case status >= http.StatusInternalServerError:
		return slog.LevelError
	case status >= http.StatusBadRequest || !isRead(method):
		return slog.LevelInfo
	default:
		return slog.LevelDebug
	}
}
