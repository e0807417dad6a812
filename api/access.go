package api

import (
	"context"
	"math"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/go-chi/chi/v5"
	"golang.org/x/time/rate"

	"github.com/covisit/covisit/service"
)

// queryTimeout is the deadline of a request that only reads.
const queryTimeout = 30 * time.Second

// callerKey is the context key under which a request carries its API key.
type callerKey struct{}

// caller returns the API key of a request that has been authorized.
func caller(r *http.Request) service.Key {
	return r.Context().Value(callerKey{}).(service.Key)
}

// checkRequest holds a request to what openapi.yaml says of its route: the role that it takes, the query parameters
// that it knows, and whether it has a deadline.
func (s *server) checkRequest(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		op := s.operations[route{r.Method, chi.RouteContext(r.Context()).RoutePattern()}]

		// The query can override path parameters, so it is applied first: authorization must see the values that the
		// handler will. Its error is held back, so that a caller without access learns only that.
		queryErr := op.applyQuery(r)

		if op.role != noRole {
			key, err := s.authorize(r, op)
			if err != nil {
				fail(w, r, err)
				return
			}

			ctx := context.WithValue(r.Context(), callerKey{}, key)
			if op.isQuery(r.Method) {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, queryTimeout)
				defer cancel()
			}
			r = r.WithContext(ctx)
		}

		if queryErr != nil {
			fail(w, r, queryErr)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// authorize returns the request's API key, and an error unless that key may call the operation now.
func (s *server) authorize(r *http.Request, op operation) (service.Key, error) {
	key, err := s.authenticate(r)
	if err != nil {
		return key, err
	}

	if !s.rateLimits.allow(key.ID, s.options.RateLimit) {
		return key, refusal(service.TooFrequent, "rate_limited",
			"This key is past its limit of %v requests a second (--rate-limit). Slow down.", s.options.RateLimit)
	}
	if !key.Role.Includes(op.role) {
		return key, refusal(service.Forbidden, "role_forbidden",
			"This route takes the role %s, and this key's is %s. Use another key.", op.role, key.Role)
	}
	if op.allDatasets && key.Datasets != nil {
		return key, refusal(service.Forbidden, "dataset_forbidden",
			"This route takes a key for all datasets, and this one is for only some. Use another key.")
	}
	if op.datasetInPath {
		return key, key.CheckDataset(chi.URLParam(r, datasetParameter))
	}
	return key, nil
}

// authenticate returns the request's API key. While the database has no keys, that is a stand-in with ID 0.
func (s *server) authenticate(r *http.Request) (service.Key, error) {
	key, err := s.service.Authenticate(r.Context(), bearerToken(r))
	if err != nil || key.ID != 0 {
		return key, err
	}

	if s.options.RequireKey {
		return key, refusal(service.Unauthorized, "key_required",
			"This server needs a key, and its database has none. Restart it with COVISIT_ADMIN_KEY set.")
	}
	if !s.isKeylessHost(r.Host) {
		return key, refusal(service.Forbidden, "host_forbidden",
			"Without keys this server answers only under localhost or an IP address, so that no web page can reach it "+
				"by a name of its own. Set COVISIT_ADMIN_KEY, or pass this name in --keyless-host.")
	}
	return key, nil
}

func bearerToken(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// rateLimits has a token bucket for each key that has been used. A bucket holds one second's worth of requests.
type rateLimits struct {
	mu    sync.Mutex
	byKey map[int64]*rate.Limiter
}

// allow takes a token from the key's bucket, and reports whether there was one. A rate of 0 is no limit.
func (l *rateLimits) allow(keyID int64, perSecond float64) bool {
	if perSecond == 0 {
		return true
	}

	l.mu.Lock()
	defer l.mu.Unlock()

	if l.byKey == nil {
		l.byKey = map[int64]*rate.Limiter{}
	}
	if l.byKey[keyID] == nil {
		l.byKey[keyID] = rate.NewLimiter(rate.Limit(perSecond), int(math.Ceil(perSecond)))
	}
	return l.byKey[keyID].Allow()
}
