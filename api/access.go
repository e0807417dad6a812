package api

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/covisit/covisit/service"
)

// queryTimeout is the deadline of a request that only reads.
const queryTimeout = 30 * time.Second

// callerKey is the context key under which a request carries its API key.
type callerKey struct{}

// caller returns the API key of a request that has been authorized, or the stand-in for its token.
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

	// A browser's limits are on by default. A route that is closed to it says so however often it is called.
	forbidden := op.checkRights(r, key)
	if forbidden != nil && isBrowser(key) {
		return key, forbidden
	}

	if err := s.rateLimits.charge(r, key); err != nil {
		return key, err
	}
	return key, forbidden
}

// checkRights refuses a key or a token that may not call the operation, or not for the request's dataset.
func (op operation) checkRights(r *http.Request, key service.Key) error {
	switch {
	case key.Token != nil && !op.takesToken:
		return tokenForbidden("A token may only get its user's list from a public scenario, send its user's events, " +
			"and renew itself. Call this route from the site's own server, with a key.")

	case key.Role == service.RolePublic && !op.takesPublicKey:
		return refusal(service.Forbidden, "role_forbidden",
			"A public key may only make a visitor's token, with POST /v1/datasets/{dataset}/tokens. Send that token instead.")

	case !isBrowser(key) && !key.Role.Includes(op.role):
		return refusal(service.Forbidden, "role_forbidden",
			"This route takes the role %s, and this key's is %s. Use another key.", op.role, key.Role)

	case op.allDatasets && key.Datasets != nil:
		return refusal(service.Forbidden, "dataset_forbidden",
			"This route takes a key for all datasets, and this one is for only some. Use another key.")

	case op.datasetInPath:
		return key.CheckDataset(chi.URLParam(r, datasetParameter))

	default:
		return nil
	}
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
