package faults

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
)

// A writer changes its own part of a dataset, one write at a time, so at most one is ever in doubt.
type writer struct {
	dataset string
	kind    *kind
	// prefix starts its keys, where writers share a table.
	prefix string
	modes  []mode
	random *rand.Rand

	// acknowledged is what must be stored. The last write that made it so is kept, to be repeated.
	acknowledged table
	last         *write
	// inDoubt was sent and not acknowledged.
	inDoubt *write
}

// newWriters has one writer for each kind in the dataset "own", and several for a kind in "shared".
func newWriters(random *rand.Rand) []*writer {
	often := []mode{merge, merge, merge, replace}
	writers := []*writer{
		{dataset: "own", kind: ratings, modes: []mode{merge, sum, sum, replace}},
		{dataset: "own", kind: events, modes: often},
		{dataset: "own", kind: dishes, modes: often},
		{dataset: "own", kind: texts, modes: often},
		{dataset: "own", kind: catalog, modes: often},
		{dataset: "own", kind: settings, modes: []mode{merge}},
		{dataset: "shared", kind: ratings, prefix: "a", modes: []mode{merge, sum}},
		{dataset: "shared", kind: ratings, prefix: "b", modes: []mode{sum}},
		{dataset: "shared", kind: events, prefix: "a", modes: []mode{merge}},
		{dataset: "shared", kind: events, prefix: "b", modes: []mode{merge}},
	}

	for _, w := range writers {
		w.random = rand.New(rand.NewPCG(random.Uint64(), 0))
		w.acknowledged = table{}
		if w.kind == settings {
			w.acknowledged = table{minRating: "3", wordWindow: "3", minSales: "3"}
		}
	}
	return writers
}

// firstSettings are what the writers start from. The shortest cooldown between builds of events keeps a fault short.
var firstSettings = map[string]string{
	"own":    `{"events": {"publish_seconds": 1}, "ratings": {"min_rating": 3}, "texts": {"window": 3}, "restaurants": {"min_sales": 3}}`,
	"shared": `{"events": {"publish_seconds": 1}}`,
}

func (w *writer) String() string { return w.dataset + "/" + w.kind.route + " " + w.prefix }

// next makes up a write, which is in doubt from then on.
func (w *writer) next() *write {
	next := &write{kind: w.kind, mode: w.modes[w.random.IntN(len(w.modes))], key: fmt.Sprint(w.random.Uint64())}
	for range 1 + w.random.IntN(w.kind.maxRows) {
		key, value := w.kind.record(w.random)
		next.records = append(next.records, [2]string{w.prefix + key, value})
	}
	next.encode()
	w.inDoubt = next
	return next
}

// acknowledge counts the write in doubt as stored.
func (w *writer) acknowledge() {
	w.acknowledged = w.inDoubt.after(w.acknowledged)
	w.last = w.inDoubt
	w.inDoubt = nil
}

func (w *writer) request(ctx context.Context, server string, change *write) *http.Request {
	method := http.MethodPost
	if w.kind == settings {
		method = http.MethodPatch
	}
	url := fmt.Sprintf("%s/v1/datasets/%s/%s?%s", server, w.dataset, w.kind.route, change.mode)
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(change.body))
	if err != nil {
		panic(err)
	}

	request.Header.Set("Content-Type", change.contentType)
	if w.kind != settings { // A patch needs none.
		request.Header.Set("Idempotency-Key", change.key)
	}
	request.GetBody = nil // Or net/http would itself repeat a request that has a key.
	return request
}

var (
	errNoAnswer = errors.New("no answer")
	// errUnavailable is the only refusal that a fault may cause.
	errUnavailable = errors.New("503")
)

// send returns the body of a 200 or a 202.
func send(request *http.Request) ([]byte, error) {
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNoAnswer, err)
	}
	defer response.Body.Close()

	body, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: %w", errNoAnswer, err)
	case response.StatusCode == http.StatusOK, response.StatusCode == http.StatusAccepted:
		return body, nil
	case response.StatusCode == http.StatusServiceUnavailable && response.Header.Get("Retry-After") != "":
		return nil, fmt.Errorf("%w: %s", errUnavailable, body)
	}
	return nil, fmt.Errorf("%s %s: %s: %s", request.Method, request.URL, response.Status, body)
}

func get(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	return send(request)
}

// unless returns err if it is none of those that are expected.
func unless(err error, expected ...error) error {
	if slices.ContainsFunc(expected, func(e error) bool { return errors.Is(err, e) }) {
		return nil
	}
	return err
}
