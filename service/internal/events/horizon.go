package events

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

// A horizonWatch finds out which of an upload's events, and of those stored before, the live lists will not count.
// Its methods make a store.EventsObserver.
type horizonWatch struct {
	// held has the upload's events.
	held *eventSpool

	// earlier is the time of the dataset's newest event before the upload, or zero if it had none.
	earlier time.Time
	// newest and bounds are as of after the upload.
	newest time.Time
	bounds store.EventBounds
}

// begin works out the horizon.
func (w *horizonWatch) begin(overrides json.RawMessage, earlier time.Time) (horizonStart time.Time, err error) {
	w.earlier = earlier

	w.newest = time.UnixMicro(w.held.newest)
	if !earlier.IsZero() && earlier.After(w.newest) {
		w.newest = earlier
	}

	w.bounds, err = settings.EventBounds(overrides, w.newest)

	return w.bounds.Counted, err
}

// notes says what the horizon leaves out.
func (w *horizonWatch) notes(outside int64) []string {
	if w.held.timed == 0 {
		return nil
	}

	horizon := int64(w.bounds.Horizon.Seconds())
	newest := w.newest.UTC().Format(time.RFC3339)

	var notes []string
	if outside > 0 {
		notes = append(notes, fmt.Sprintf("%d of %d events are outside events.horizon_seconds (%d), which counts back from "+
			"the dataset's newest event, at %s. They are stored, but the live lists do not count them. %s",
			outside, w.held.timed, horizon, newest, w.remedy(time.UnixMicro(w.held.oldest))))
	}

	if !w.earlier.IsZero() && w.earlier.Before(w.bounds.Counted) {
		notes = append(notes, fmt.Sprintf("This upload moves the dataset's newest event from %s to %s, so all its earlier events "+
			"are now outside events.horizon_seconds (%d), and the live lists do not count them. %s",
			w.earlier.UTC().Format(time.RFC3339), newest, horizon, w.remedy(w.earlier.Add(-w.bounds.Horizon))))
	}

	return notes
}

// remedy names a horizon, in whole days, that reaches back to a time.
func (w *horizonWatch) remedy(oldest time.Time) string {
	const day = 86400

	seconds := ((w.newest.Unix()-oldest.Unix())/day + 2) * day
	if seconds > settings.MaxSeconds {
		return "No horizon is long enough for them, so check how the times were read."
	}

	return fmt.Sprintf(`To count them, PATCH the settings with {"events": {"horizon_seconds": %d}}.`, seconds)
}
