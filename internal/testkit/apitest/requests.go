package apitest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"strings"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/covisit/covisit/service"
)

// T is the part of *testing.T that *rapid.T has too, so that property tests can use these helpers.
type T interface {
	require.TestingT
	Helper()
	Context() context.Context
}

// Request is a request to a Server.
type Request struct {
	Method string
	// Target is the path and the query, escaped.
	Target string
	Header map[string]string
	Body   string
	// Chunked sends the body without saying how long it is.
	Chunked bool
}

// File is a part of a form.
type File struct{ Name, Content string }

// Form returns a POST of files in a multipart form, with a new boundary each time.
func Form(t T, target string, files ...File) Request {
	t.Helper()

	var body strings.Builder
	form := multipart.NewWriter(&body)
	for _, file := range files {
		part, err := form.CreateFormFile("file", file.Name)
		require.NoError(t, err)
		_, err = io.WriteString(part, file.Content)
		require.NoError(t, err)
	}
	require.NoError(t, form.Close())

	return Request{
		Method: http.MethodPost,
		Target: target,
		Header: map[string]string{"Content-Type": form.FormDataContentType()},
		Body:   body.String(),
	}
}

// Get sends a GET.
func (s *Server) Get(t T, target string) Answer {
	t.Helper()
	return s.Do(t, Request{Method: http.MethodGet, Target: target})
}

// Post sends a POST without a Content-Type.
func (s *Server) Post(t T, target, body string) Answer {
	t.Helper()
	return s.Do(t, Request{Method: http.MethodPost, Target: target, Body: body})
}

// Put sends a PUT without a Content-Type.
func (s *Server) Put(t T, target, body string) Answer {
	t.Helper()
	return s.Do(t, Request{Method: http.MethodPut, Target: target, Body: body})
}

// Patch sends a PATCH without a Content-Type.
func (s *Server) Patch(t T, target, body string) Answer {
	t.Helper()
	return s.Do(t, Request{Method: http.MethodPatch, Target: target, Body: body})
}

// Delete sends a DELETE.
func (s *Server) Delete(t T, target string) Answer {
	t.Helper()
	return s.Do(t, Request{Method: http.MethodDelete, Target: target})
}

// Do sends a request, and fails the test unless the answer is as openapi.yaml describes.
func (s *Server) Do(t T, r Request) Answer {
	t.Helper()
	return s.AtOnce(t, r)[0]
}

// AtOnce is Do for concurrent requests.
func (s *Server) AtOnce(t T, requests ...Request) []Answer {
	t.Helper()

	answers := make([]Answer, len(requests))
	var sending errgroup.Group
	for i, r := range requests {
		sending.Go(func() error {
			answer, err := s.send(t.Context(), r)
			if err != nil {
				return fmt.Errorf("sending %s %.200s: %w", r.Method, r.Target, err)
			}
			if err := conforms(r.Method, r.Target, answer); err != nil {
				return fmt.Errorf("checking the answer to %s %.200s: %w", r.Method, r.Target, err)
			}

			answers[i] = answer
			return nil
		})
	}
	require.NoError(t, sending.Wait())

	return answers
}

func (s *Server) send(ctx context.Context, r Request) (Answer, error) {
	request, err := http.NewRequestWithContext(ctx, r.Method, s.http.URL+r.Target, strings.NewReader(r.Body))
	if err != nil {
		return Answer{}, err
	}

	if s.Key != "" {
		request.Header.Set("Authorization", "Bearer "+s.Key)
	}
	for name, value := range r.Header {
		request.Header.Set(name, value)
	}
	request.Host = r.Header["Host"]
	if r.Chunked {
		request.ContentLength = -1
	}

	response, err := s.http.Client().Transport.RoundTrip(request) // A client would follow redirects.
	if err != nil {
		return Answer{}, err
	}
	defer response.Body.Close()

	body, err := io.ReadAll(response.Body)
	return Answer{Status: response.StatusCode, Header: response.Header, Body: string(body)}, err
}

// Answer is a Server's whole response.
type Answer struct {
	Status int
	Header http.Header
	Body   string
}

// Is requires a status.
func (a Answer) Is(t T, status int) Answer {
	t.Helper()
	require.Equal(t, status, a.Status, a.Body)
	return a
}

// Problem is an error's body.
type Problem struct {
	Status    int                `json:"status"`
	Code      string             `json:"code"`
	Detail    string             `json:"detail"`
	RequestID string             `json:"request_id"`
	Errors    []service.RowError `json:"errors"`
}

// Fails requires an error with this status and code.
func (a Answer) Fails(t T, status int, code string) Problem {
	t.Helper()
	problem := As[Problem](t, a, status)
	require.Equal(t, code, problem.Code, problem.Detail)
	require.Equal(t, status, problem.Status)
	return problem
}

// As requires a status, and decodes the body.
func As[Body any](t T, a Answer, status int) (body Body) {
	t.Helper()
	a.Is(t, status)
	require.NoError(t, json.Unmarshal([]byte(a.Body), &body))
	return body
}

// OK is As for status 200.
func OK[Body any](t T, a Answer) Body {
	t.Helper()
	return As[Body](t, a, http.StatusOK)
}
