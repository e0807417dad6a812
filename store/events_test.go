package store_test

import (
	"strconv"
	"testing"
	"time"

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
