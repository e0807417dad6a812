package api

import (
	"errors"
	"math"
	"net/http"
	"reflect"
	"time"

	"github.com/covisit/covisit/api/internal/oapi"
	"github.com/covisit/covisit/service"
)

const (
	defaultLimit = 10
	// defaultRecordLimit is the default for lists of datasets and the like, which people expect to see whole.
	defaultRecordLimit = 1000

	defaultWaitSeconds = 60
	maxWaitSeconds     = 3600
)

// valueOr returns an optional parameter's value, or the fallback if the request left it out.
func valueOr[T any](parameter *T, fallback T) T {
	if parameter == nil {
		return fallback
	}
	return *parameter
}

// sharedParams returns those of a route's parameters that the type Shared has too. The generated code has a struct for
// each route, with a field of the same name and type wherever openapi.yaml gives two routes the same parameter. Go
// cannot convert between structs that share only some fields, so this copies them by name.
func sharedParams[Shared, Route any](params Route) Shared {
	var shared Shared
	from, to := reflect.ValueOf(params), reflect.ValueOf(&shared).Elem()

	for i := range to.NumField() {
		field := from.FieldByName(to.Type().Field(i).Name)
		if field.IsValid() {
			to.Field(i).Set(field)
		}
	}

	return shared
}

func page(limit, offset *int, fallbackLimit int) service.Page {
	return service.Page{Limit: valueOr(limit, fallbackLimit), Offset: valueOr(offset, 0)}
}

// waitDuration returns how long the caller will wait for a job, or 0 if it did not ask to wait.
func waitDuration(wait *bool, timeout *float64) (time.Duration, error) {
	seconds := valueOr(timeout, defaultWaitSeconds)
	if math.IsNaN(seconds) || seconds < 0 || seconds > maxWaitSeconds {
		return 0, badParameter("timeout is %v, but must be from 0 to %d seconds.", seconds, maxWaitSeconds)
	}
	if !valueOr(wait, false) {
		return 0, nil
	}

	// A timeout of 0 is still a wait, which ends in 202 if the job is not done.
	return max(time.Duration(seconds*float64(time.Second)), time.Nanosecond), nil
}

// failBinding answers a request with a parameter that the generated code could not read.
func failBinding(w http.ResponseWriter, r *http.Request, err error) {
	fail(w, r, explainBinding(r, err))
}

func explainBinding(r *http.Request, err error) error {
	invalid, ok := errors.AsType[*oapi.InvalidParamFormatError](err)
	if !ok {
		return badParameter("%v.", err)
	}

	name := invalid.ParamName
	values := r.URL.Query()[name]
	switch len(values) {
	case 0:
		return badParameter("%s is missing or cannot be read; /docs describes it.", name)
	case 1:
		return badParameter(
			"%s cannot be %.80q. Numbers are written in digits, and switches as true or false; /docs describes it.",
			name, values[0])
	default:
		return badParameter("%s is given %d times; give it once.", name, len(values))
	}
}
