// Package client calls a covisit server. Its types and methods come from openapi.yaml.
//
// Each route has a method, such as [ClientWithResponses.RecommendForUserWithResponse]. With a client from [New],
// a refusal is an error that holds a [*Problem].
//
// Later releases add parameters and fields, so write struct literals with field names. They add routes too, as
// methods of [Client] and [ClientWithResponses]. [ClientInterface] and [ClientWithResponsesInterface] keep the
// methods of the first release; to stand in for a later route, declare an interface of your own.
package client

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

//go:generate go run github.com/oapi-codegen/oapi-codegen/v2/cmd/oapi-codegen -config oapi-codegen.yaml ../openapi.yaml
//go:generate go run ./internal/generate

// maxProblemBytes bounds what is read of a refusal, which may come from any server.
const maxProblemBytes = 1 << 20

// Options configures a client.
type Options struct {
	// Key, unless empty, goes with every request.
	Key string
	// HTTPClient defaults to http.DefaultClient. Redirects are never followed, since that can turn a write into a GET.
	HTTPClient *http.Client
}

// New returns a client for the server at a URL such as http://localhost:8080.
func New(server string, o Options) (*ClientWithResponses, error) {
	u, err := url.Parse(server)
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil, fmt.Errorf("%q is not a server's URL, such as http://localhost:8080", server)
	}

	// The copy leaves the caller's client as it is.
	httpClient := *cmp.Or(o.HTTPClient, http.DefaultClient)
	httpClient.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

	return NewClientWithResponses(server, WithHTTPClient(doer{key: o.Key, httpClient: &httpClient}))
}

// A doer sends requests with the key, and turns every answer but a success into a [*Problem].
type doer struct {
	key        string
	httpClient *http.Client
}

func (d doer) Do(request *http.Request) (*http.Response, error) {
	if d.key != "" {
		request.Header.Set("Authorization", "Bearer "+d.key)
	}

	response, err := d.httpClient.Do(request)
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return response, err
	}
	defer response.Body.Close()
	return nil, readProblem(response)
}

// readProblem returns the problem document in an answer, or makes one up if there is none.
func readProblem(response *http.Response) *Problem {
	problem := &Problem{}
	err := json.NewDecoder(io.LimitReader(response.Body, maxProblemBytes)).Decode(problem)
	if err != nil || problem.Code == "" {
		problem = &Problem{
			Detail: "The answer was " + response.Status + ", from a proxy or some other server than covisit.",
		}
	}

	location, err := response.Location()
	if err == nil && response.StatusCode < http.StatusBadRequest {
		problem.Detail = fmt.Sprintf("The answer was %s, to %s. Redirects are not followed; give the server's own URL.",
			response.Status, location.Redacted())
	}

	problem.Status = response.StatusCode
	problem.RetryAfter = parseRetryAfter(response.Header.Get("Retry-After"))
	return problem
}

// parseRetryAfter reads a number of seconds, as covisit sends, or a date, as a proxy may. Anything else is 0.
func parseRetryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(header); err == nil {
		return max(time.Until(date), 0)
	}
	return 0
}

// Error returns the cause and the remedy.
func (p *Problem) Error() string { return p.Detail }
