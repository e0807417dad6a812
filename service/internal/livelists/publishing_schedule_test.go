package livelists

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/service/internal/datasets"
	"github.com/covisit/covisit/service/internal/events"
	"github.com/covisit/covisit/service/internal/servicetest"
	"github.com/covisit/covisit/service/internal/sliceutil"
	"github.com/covisit/covisit/store"
)

// recorder is a checkablePublisher that keeps only versions, and lists the rounds that it is asked for.
type recorder struct {
	versions map[string]string
	rounds   []string
	// broken is a dataset whose rounds fail.
	broken string
}

func (r *recorder) round(method, dataset, version string) error {
	r.rounds = append(r.rounds, method+" "+dataset)
	if dataset == r.broken {
		return errors.New("refused")
	}

	r.versions[dataset] = version

	return nil
}

func (r *recorder) Publish(_ context.Context, dataset, version string, _ listsLoader) error {
	return r.round("publish", dataset, version)
}

func (r *recorder) Refresh(_ context.Context, dataset, version string, _ listsLoader) error {
	return r.round("refresh", dataset, version)
}

func (r *recorder) Remove(_ context.Context, dataset string) error {
	return r.round("remove", dataset, "")
}

func (r *recorder) Versions(_ context.Context, names []string) ([]string, error) {
	return sliceutil.Map(names, func(dataset string) string { return r.versions[dataset] }), nil
}

func TestOnlyDatasetsThatChangedGetARound(t *testing.T) {
	t.Parallel()
	server, s := withEvents(t)

	play := func(dataset string) {
		upload := servicetest.Upload("ann,v1,1700000000\nbob,v1,1700000000\n")
		upload.Dataset = dataset
		_, err := events.New(server.Store, server.Uploader, slog.Default(), nil).Upload(t.Context(), upload)
		require.NoError(t, err)
	}
	play("idle")
	play("broken")
	server.Work()
	server.Patch(`{"events": {"publish_seconds": 86400}}`)

	copied := &recorder{versions: map[string]string{}, broken: "broken"}
	sc := newSchedule(s, copied)
	step := func() []string {
		copied.rounds = nil
		require.NoError(t, sc.step(t.Context()))
		return copied.rounds
	}

	// checkAll takes a step as if every interval had passed.
	checkAll := func() []string {
		sc.checkAllAt = time.Time{}
		clear(sc.attempts)
		return step()
	}

	assert.ElementsMatch(t, []string{"refresh broken", "refresh idle", "refresh shop"}, step())

	copied.broken = ""
	assert.Equal(t, []string{"refresh broken"}, checkAll())

	_, err := server.Datasets.EraseUser(t.Context(), datasets.Erasure{Dataset: servicetest.Dataset}, "cal")
	require.NoError(t, err)
	assert.Equal(t, []string{"publish shop"}, step())

	play(servicetest.Dataset)
	assert.Empty(t, step(), "new events wait for the interval")
	assert.Equal(t, []string{"refresh shop"}, checkAll())
	assert.Empty(t, checkAll(), "nothing has changed")

	delete(copied.versions, "idle")
	assert.Equal(t, []string{"refresh idle"}, checkAll(), "the copy was lost")

	require.NoError(t, server.Datasets.Delete(t.Context(), "idle"))
	assert.Equal(t, []string{"remove idle"}, step())
	assert.Empty(t, checkAll())
}

func TestOnlyNewEventsAndRetriesWaitForTheNextRound(t *testing.T) {
	t.Parallel()

	const interval = time.Hour
	var (
		started = time.Unix(1000, 0)
		retryAt = time.Unix(1008, 0)
		atOnce  time.Time

		published = store.ListsVersion{DatasetID: 1, Data: 5, Catalog: 1, Epoch: 1}
		played    = store.Publication{Published: published, Stored: store.ListsVersion{DatasetID: 1, Data: 9, Catalog: 1, Epoch: 1}}
		erased    = store.Publication{
			Published: published, Stored: store.ListsVersion{DatasetID: 1, Data: 9, Catalog: 1, Epoch: 2}, RemovalOwed: true,
		}
	)

	succeeded := attempt{started: started, before: played}
	failedAt := func(before store.Publication) attempt {
		return attempt{started: started, before: before, retryDelay: time.Second, retryAt: retryAt}
	}

	for name, c := range map[string]struct {
		last attempt
		now  store.Publication
		held string
		want time.Time
	}{
		"new events":                 {succeeded, played, "1.5.1", started.Add(interval)},
		"an erasure":                 {succeeded, erased, "1.5.1", atOnce},
		"an old snapshot":            {succeeded, played, "1.4.1", atOnce},
		"a retry":                    {failedAt(played), played, "1.5.1", retryAt},
		"an erasure after a failure": {failedAt(played), erased, "1.5.1", atOnce},
		"a retry of an erasure":      {failedAt(erased), erased, "1.5.1", retryAt},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, c.want, c.last.nextAt(c.now, c.held, interval))
		})
	}
}
