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
	prefix     string
	operations []operation
	random     *rand.Rand
	// listIDs has, for each of its users, the ID of a list from each of the reportedScenarios.
	listIDs map[string][]string

	// acknowledged is what must be stored. The last write that made it so is kept, to be repeated.
	acknowledged table
	last         *write
	// inDoubt was sent and not acknowledged.
	inDoubt *write
}

// newWriters has one writer for each kind of data in the dataset "own", and several for a kind in "shared". The dataset
// "shop" is trained, has scenarios, and has users who are merged and erased.
func newWriters(random *rand.Rand) []*writer {
	often := func(f *file) []operation { return f.uploads(merge, merge, merge, replace) }
	visits, stars := visitsFile.upload(merge), starsFile.upload(merge)
	ofUsers := []operation{visits, visits, visits, visits, stars, mergeUser, mergeUser, eraseUsers}

	writers := []*writer{
		{dataset: "own", kind: ratings, operations: ratingsFile.uploads(merge, sum, sum, replace)},
		{dataset: "own", kind: events, operations: often(eventsFile)},
		{dataset: "own", kind: dishes, operations: often(dishesFile)},
		{dataset: "own", kind: shops, operations: often(shopsFile)},
		{dataset: "own", kind: texts, operations: often(textsFile)},
		{dataset: "own", kind: catalog, operations: often(catalogFile)},
		{dataset: "own", kind: settings, operations: []operation{changeSettings}},
		{dataset: "shared", kind: ratings, prefix: "a", operations: ratingsFile.uploads(merge, sum)},
		{dataset: "shared", kind: ratings, prefix: "b", operations: ratingsFile.uploads(sum)},
		{dataset: "shared", kind: events, prefix: "a", operations: eventsFile.uploads(merge)},
		{dataset: "shared", kind: events, prefix: "b", operations: eventsFile.uploads(merge)},
		{dataset: "shop", kind: users, prefix: "a", operations: ofUsers},
		{dataset: "shop", kind: users, prefix: "b", operations: ofUsers},
		{dataset: "shop", kind: scenarios, prefix: "s", operations: []operation{changeScenario}},
		{dataset: "shop", kind: experiments, operations: []operation{advanceExperiment}},
		{dataset: "shop", kind: training, operations: []operation{train}},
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

// firstSettings are what the writers start from. The shortest pauses between builds of events, and between trainings,
// keep a fault short.
var firstSettings = map[string]string{
	"own":    `{"events": {"publish_seconds": 1}, "ratings": {"min_rating": 3}, "texts": {"window": 3}, "restaurants": {"min_sales": 3}}`,
	"shared": `{"events": {"publish_seconds": 1}}`,
	"shop": fmt.Sprintf(`{"events": {"publish_seconds": 1, "attribution_seconds": %d}, "for_you": {"retrain_seconds": 1}}`,
		attributionSeconds),
}

func (w *writer) String() string { return w.dataset + "/" + w.kind.name + " " + w.prefix }

// next makes up a write, which is in doubt from then on.
func (w *writer) next() *write {
	w.inDoubt = w.operations[w.random.IntN(len(w.operations))](w)
	return w.inDoubt
}

// acknowledge counts the write in doubt as stored.
func (w *writer) acknowledge() {
	w.acknowledged = w.inDoubt.after(w.acknowledged)
	w.last = w.inDoubt
	w.inDoubt = nil
}

func (w *writer) request(ctx context.Context, server string, change *write) *http.Request {
	url := fmt.Sprintf("%s/v1/datasets/%s/%s", server, w.dataset, change.path)
	request, err := http.NewRequestWithContext(ctx, change.method, url, bytes.NewReader(change.body))
	if err != nil {
		panic(err)
	}

	request.Header.Set("Content-Type", change.contentType)
	if change.idempotencyKey != "" {
		request.Header.Set("Idempotency-Key", change.idempotencyKey)
	}
	request.GetBody = nil // Or net/http would itself repeat a request that has a key.
	return request
}

var (
	errNoAnswer = errors.New("no answer")
	// errUnavailable is the only refusal that a fault may cause.
	errUnavailable = errors.New("503")
)

// send returns the body of a success. The repeat of a DELETE has succeeded too if it finds nothing.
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
	case response.StatusCode < http.StatusMultipleChoices,
		response.StatusCode == http.StatusNotFound && request.Method == http.MethodDelete:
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
