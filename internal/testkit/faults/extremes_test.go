package faults

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/internal/testkit/proctest"
)

var (
	extremeCount = flag.Int("requests", 400, "how many requests TestExtremes sends")
	extremeLimit = flag.Int64("data-limit", 512, "the limit on the data of TestExtremes's server, in MiB")
)

const (
	extremeClients = 8
	// extremeTimeout is when a client hangs up. Many legal requests take long, and must then stop with their client.
	extremeTimeout = 2 * time.Second
)

// TestExtremes sends legal requests, with settings and parameters at their extremes, to a server that has little memory
// and must find its budget by itself. It is not parallel, since it takes all the processors that it can get.
func TestExtremes(t *testing.T) {
	options := proctest.Options{Args: []string{"--database-url=" + pgtest.URL(t)}, DataLimit: *extremeLimit << 20}
	if runtime.GOOS != "linux" {
		options.Args = append(options.Args, fmt.Sprint("--memory=", options.DataLimit)) // The limit has no effect here.
	}
	server := proctest.Start(t, options)

	counts := &tally{}
	defer counts.log(t)

	mustDo(t, server, http.MethodPost, "/v1/datasets/bystander/ratings?wait=true", "ann,tea\nann,jam\nbob,tea\n")

	random := rand.New(rand.NewPCG(*firstSeed, 0))
	maker := newRequestMaker(t, random)
	sendAll(t, server, maker.firstUploads(), time.Minute, counts)

	// Whatever the first half has stored must not keep a server from stopping, or the next from starting.
	sendAll(t, server, maker.requests(*extremeCount/2), extremeTimeout, counts)
	server.Stop()
	server = proctest.Start(t, options)
	sendAll(t, server, maker.requests(*extremeCount/2), extremeTimeout, counts)

	assert.Contains(t, mustDo(t, server, http.MethodGet, "/v1/datasets/bystander/users/bob/recommendations", ""), "jam")
	assert.Positive(t, counts.byName["settings: 200"]+counts.byName["settings: 202"], "no setting was legal")

	// The work on a dataset ends with it, and gives all its memory back.
	for _, dataset := range append([]string{"bystander"}, extremeDatasets...) {
		mustDo(t, server, http.MethodPatch, "/v1/datasets/"+dataset+"/settings", "{}")
		mustDo(t, server, http.MethodDelete, "/v1/datasets/"+dataset, "")
	}
	awaitNothingReserved(t, server)

	server.Stop()
	assert.NotContains(t, server.Log(), "panic")
}

// sendAll sends the requests from several clients at once, and requires that the server outlives them.
func sendAll(t *testing.T, server *proctest.Server, requests []extremeRequest, timeout time.Duration, counts *tally) {
	t.Helper()

	queue := make(chan extremeRequest, len(requests))
	for _, request := range requests {
		queue <- request
	}
	close(queue)

	var clients sync.WaitGroup
	for range extremeClients {
		clients.Go(func() {
			for request := range queue {
				outcome, err := request.send(t.Context(), server.URL, timeout)
				if !assert.NoError(t, err, "%s %.300s %.300s", request.method, request.target, request.body) {
					return
				}

				counts.add("requests")
				counts.add(request.group + ": " + outcome)
			}
		})
	}
	clients.Wait()

	require.False(t, t.Failed(), "a request failed")
	mustDo(t, server, http.MethodGet, "/healthz", "")
}

// send returns the answer's status and code. A 500 and a lost connection are errors.
func (r extremeRequest) send(ctx context.Context, server string, timeout time.Duration) (outcome string, _ error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	request, err := http.NewRequestWithContext(ctx, r.method, server+r.target, bytes.NewReader(r.body))
	if err != nil {
		return "", err
	}

	response, err := http.DefaultClient.Do(request)
	if errors.Is(err, context.DeadlineExceeded) {
		return "hung up", nil
	}
	if err != nil {
		return "", err
	}
	defer response.Body.Close()

	// An export that fails midway is cut off on purpose, so a broken body is no sign of a dead server.
	if response.StatusCode < http.StatusBadRequest {
		_, _ = io.Copy(io.Discard, response.Body)
		return strconv.Itoa(response.StatusCode), nil
	}

	var problem struct{ Code, Detail string }
	_ = json.NewDecoder(response.Body).Decode(&problem)
	if response.StatusCode == http.StatusInternalServerError {
		return "", fmt.Errorf("500 under the request ID %s", response.Header.Get("X-Request-Id"))
	}

	return fmt.Sprint(response.StatusCode, " ", problem.Code), nil
}

// mustDo requires a request to succeed, after as many retries as the server asks for.
func mustDo(t *testing.T, server *proctest.Server, method, target, body string) string {
	t.Helper()

	for deadline := time.Now().Add(proctest.Timeout); ; time.Sleep(10 * poll) {
		status, answer := server.Do(method, target, strings.NewReader(body))
		if status != http.StatusServiceUnavailable || time.Now().After(deadline) {
			require.Less(t, status, http.StatusMultipleChoices, "%s %s: %s", method, target, answer)
			return answer
		}
	}
}

var reservedBytes = regexp.MustCompile(`(?m)^covisit_memory_reserved_bytes (\S+)$`)

func awaitNothingReserved(t *testing.T, server *proctest.Server) {
	t.Helper()

	for deadline := time.Now().Add(proctest.Timeout); ; time.Sleep(10 * poll) {
		reserved := reservedBytes.FindStringSubmatch(mustDo(t, server, http.MethodGet, "/metrics", ""))[1]
		if reserved == "0" {
			return
		}

		require.True(t, time.Now().Before(deadline), "%s bytes stay reserved", reserved)
	}
}
