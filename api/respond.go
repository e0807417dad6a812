package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5"

	"github.com/covisit/covisit/service"
)

// statusOf gives the HTTP status for each class of error.
var statusOf = map[service.Class]int{
	service.Internal:     http.StatusInternalServerError,
	service.BadRequest:   http.StatusBadRequest,
	service.NotFound:     http.StatusNotFound,
	service.Conflict:     http.StatusConflict,
	service.TooLarge:     http.StatusRequestEntityTooLarge,
	service.Unusable:     http.StatusUnprocessableEntity,
	service.Unavailable:  http.StatusServiceUnavailable,
	service.Unauthorized: http.StatusUnauthorized,
	service.Forbidden:    http.StatusForbidden,
	service.TooFrequent:  http.StatusTooManyRequests,
}

// A problem is the body of an error, as RFC 9457 describes it.
type problem struct {
	Type        string             `json:"type"`
	Title       string             `json:"title"`
	Status      int                `json:"status"`
	Code        string             `json:"code"`
	Detail      string             `json:"detail"`
	RequestID   string             `json:"request_id"`
	Errors      []service.RowError `json:"errors,omitempty"`
	Suggestions []string           `json:"suggestions,omitempty"`
}

// respond answers with what a call to the service returned: its error, or else its result and 200.
func respond[T any](w http.ResponseWriter, r *http.Request, result T, err error) {
	respondOrAccept(w, r, result, false, err)
}

// respondOrAccept is like respond, but answers with 202 if a job is still pending.
func respondOrAccept[T any](w http.ResponseWriter, r *http.Request, result T, pending bool, err error) {
	status := http.StatusOK
	if pending {
		status = http.StatusAccepted
	}
	respondWithStatus(w, r, status, result, err)
}

// respondEmpty answers with the error, or else with 204.
func respondEmpty(w http.ResponseWriter, r *http.Request, err error) {
	if err != nil {
		fail(w, r, err)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}

func respondWithStatus[T any](w http.ResponseWriter, r *http.Request, status int, result T, err error) {
	if err != nil {
		fail(w, r, err)
		return
	}
	if err := writeJSON(r.Context(), w, status, "application/json", result); err != nil {
		fail(w, r, err)
	}
}

// fail is the one place where an error becomes HTTP.
func fail(w http.ResponseWriter, r *http.Request, err error) {
	if recorder, ok := w.(*recordingWriter); ok {
		recorder.err = err
	}

	explained := service.Explain(err)
	status := statusOf[explained.Class]
	// Work that failed because the client hung up is no fault of the server's.
	if status >= http.StatusInternalServerError && errors.Is(r.Context().Err(), context.Canceled) {
		status = statusClientClosedRequest
	}

	switch status {
	case http.StatusServiceUnavailable, http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "1")
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	writeProblem(w, status, explained)
}

func writeProblem(w http.ResponseWriter, status int, e *service.Error) {
	// A problem holds only strings and integers, and is written outside the memory budget, so this cannot fail.
	_ = writeJSON(context.Background(), w, status, "application/problem+json", problem{
		Type:        "about:blank",
		Title:       http.StatusText(status),
		Status:      status,
		Code:        e.Code,
		Detail:      e.Detail,
		RequestID:   w.Header().Get(requestIDHeader),
		Errors:      e.Rows,
		Suggestions: e.Suggestions,
	})
}

// refusal makes an error whose message is shown to the caller. docs/errors.md lists every code.
//
// It is for what only HTTP knows of, such as routes, headers and the query's syntax. The service makes its other
// refusals with constructors of its own, which it does not export.
func refusal(class service.Class, code, format string, args ...any) *service.Error {
	return &service.Error{Class: class, Code: code, Detail: fmt.Sprintf(format, args...)}
}

func badParameter(format string, args ...any) error {
	return refusal(service.BadRequest, "bad_parameter", format, args...)
}

func tokenForbidden(format string, args ...any) error {
	return refusal(service.Forbidden, "token_forbidden", format, args...)
}

func routeNotFound(w http.ResponseWriter, r *http.Request) {
	fail(w, r, refusal(service.NotFound, "route_not_found",
		"No route has this path; /docs lists them. A / in an ID is written %%2F."))
}

// methodNotAllowed returns a handler that names the methods which the request's path does take.
func methodNotAllowed(routes chi.Routes) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var allowed []string
		for _, method := range [...]string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
			if routes.Match(chi.NewRouteContext(), method, r.URL.EscapedPath()) {
				allowed = append(allowed, method)
			}
		}
		if allowed == nil {
			routeNotFound(w, r)
			return
		}

		list := strings.Join(allowed, ", ")
		w.Header().Set("Allow", list)

		// No class of error stands for 405, so the status is given here.
		writeProblem(w, http.StatusMethodNotAllowed,
			refusal(service.BadRequest, "method_not_allowed", "This path takes only %s.", list))
	}
}
