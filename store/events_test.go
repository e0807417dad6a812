package store_test

import (
	"encoding/json"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/store"
)

func TestADryRunCountsEventsAsAnUploadWould(t *testing.T) { //nolint:tparallel // The steps build on each other.
	t.Parallel()
	s := newServer(t)
	for _, step := range []struct {
		name    string
		ids     int
		replace bool
		want    int64
	}{
		{name: "a first upload", ids: 3000, want: 3001},
		{name: "some IDs are stored", ids: 5000, want: 2001},
		{name: "replacing forgets them", ids: 4000, replace: true, want: 4001},
	} {
		t.Run(step.name, func(t *testing.T) {
			// Each ID comes twice, and one event has none.
			events := []store.Event{{User: "ann", Item: "v1", Time: time.Unix(1e9, 0)}}
			for n := range 2 * step.ids {
				event := events[0]
				event.ID = strconv.Itoa(n % step.ids)
				events = append(events, event)
			}
			u := store.EventsUpload{Upload: store.Upload{Dataset: dataset, Replace: step.replace}, Events: rowsOf(events...)}

			count, err := s.CountNewEvents(t.Context(), u)
			require.NoError(t, err)
			require.Equal(t, step.want, count)

			receipts, err := s.PutEvents(t.Context(), store.EventsCommit{Uploads: []store.EventsUpload{u}, Bounds: noBounds})
			require.NoError(t, err)
			require.Equal(t, step.want, receipts[0].Stored)
		})
	}
}

// putBatch stores events as one batch.
func (s *server) putBatch(dataset string, events ...store.Event) {
	s.t.Helper()
	upload := store.EventsUpload{Upload: store.Upload{Dataset: dataset, Hurry: true}, Events: rowsOf(events...)}
	_, err := s.PutEvents(s.t.Context(), store.EventsCommit{Uploads: []store.EventsUpload{upload}, Bounds: noBounds})
	require.NoError(s.t, err)
}

func (s *server) eventRows() int {
	s.t.Helper()
	return value[int](s, `
		SELECT row_count FROM covisit.holdings JOIN covisit.datasets d ON d.id = dataset_id
		WHERE d.name = $1 AND kind = 'events'`, dataset)
}

func TestAnErasureCarriesOverEveryColumnOfABatch(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	require.ElementsMatch(t,
		[]string{
			"dataset_id", "number", "oldest", "newest", "size", "users", "items", "times", "ids",
			"types", "amounts", "sessions", "orders", "list_ids",
		},
		value[[]string](s, `
			SELECT array_agg(attname::text) FROM pg_attribute
			WHERE attrelid = 'covisit.event_batches'::regclass AND attnum > 0 AND NOT attisdropped`),
		"have decodeEvents and encodeEvents carry a new column over, give it values in the events below, and then list it here")

	erased := store.Event{User: "ann", Item: "a", Time: time.Unix(1, 0)}
	withoutID := store.Event{User: "bob", Item: "b", Time: time.Unix(3, 0)}
	withID := store.Event{User: "cy", Item: "c", Time: time.Unix(2, 0), ID: "1"}
	withID.Type, withID.Value, withID.Session, withID.Order, withID.ListID = "cart", new(-2.5), "s", "o", "l"
	s.putBatch(dataset, withoutID, erased, withID)
	s.putBatch(dataset, erased, withoutID)
	s.putBatch(dataset, erased)
	s.putBatch("expected", withoutID, withID)
	s.putBatch("expected", withoutID)

	_, err := s.Erase(t.Context(), store.Erasure{Dataset: dataset, User: erased.User})
	require.NoError(t, err)

	const batches = `
		SELECT jsonb_agg(to_jsonb(b) - 'dataset_id' ORDER BY number)::text
		FROM covisit.event_batches b JOIN covisit.datasets d ON d.id = b.dataset_id WHERE d.name = $1`
	assert.JSONEq(t, value[string](s, batches, "expected"), value[string](s, batches, dataset))
	assert.Equal(t, 3, s.eventRows())
}

// keepFrom returns bounds under which the events before a Unix time expire.
func keepFrom(second int64) store.BoundsFunc {
	return func(json.RawMessage, time.Time) (store.EventBounds, error) {
		return store.EventBounds{Kept: time.Unix(second, 0)}, nil
	}
}

func playedAt(second int64) store.Event {
	return store.Event{User: "ann", Item: "a", Time: time.Unix(second, 0)}
}

func TestExpiryRebuildsTheOtherModelsThatReadEvents(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.RegisterModels(second, blend)
	s.putBatch(dataset, playedAt(10))
	s.putBatch(dataset, playedAt(20), playedAt(30))
	s.workPausing("events")
	b := s.nextBuild()

	for _, step := range []struct {
		name               string
		keepFrom           int64
		rows, blendVersion int
	}{
		{name: "nothing expires", keepFrom: 5, rows: 3, blendVersion: 2},
		{name: "a whole batch expires", keepFrom: 15, rows: 2, blendVersion: 3},
		{name: "a part of a batch expires", keepFrom: 25, rows: 1, blendVersion: 4},
	} {
		require.NoError(t, s.ExpireEvents(t.Context(), b.Build, keepFrom(step.keepFrom)), step.name)
		require.Equal(t, step.rows, s.eventRows(), step.name)
		require.Equal(t, map[string]int{"events": 2, "blend": step.blendVersion}, s.inputVersions(), step.name)
		s.awaitSQL(`built_version = input_version FROM covisit.models WHERE name = 'blend'`)
	}

	b.outcome <- nil
	s.awaitFresh()
}

func TestExpiryByAChangeOfSettingsRebuildsTheOtherModelsThatReadEvents(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.RegisterModels(blend)
	s.putBatch(dataset, playedAt(10), playedAt(20))
	s.workPausing("")
	change := func(bounds store.BoundsFunc) {
		s.awaitFresh()
		_, err := s.ChangeSettings(t.Context(), store.SettingsChange{
			Dataset: dataset,
			Bounds:  bounds,
			Patch: func(overrides json.RawMessage) (json.RawMessage, []store.ModelName, error) {
				return overrides, []store.ModelName{"events"}, nil
			},
		})
		require.NoError(t, err)
	}

	change(keepFrom(5))
	assert.Equal(t, map[string]int{"events": 2, "blend": 1}, s.inputVersions())

	change(keepFrom(15))
	assert.Equal(t, map[string]int{"events": 3, "blend": 2}, s.inputVersions())
	s.awaitFresh()
}
