package settings

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/covisit/covisit/internal/live"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/store"
)

// Events say what events mean, and shape live co-visitation.
type Events struct {
	WindowSeconds    int64  `json:"window_seconds"`
	HorizonSeconds   int64  `json:"horizon_seconds"`
	MinSupport       int    `json:"min_support"`
	MaxBasket        int    `json:"max_basket"`
	RepeatSeconds    int64  `json:"repeat_seconds"`
	PublishSeconds   int64  `json:"publish_seconds"`
	RetentionSeconds *int64 `json:"retention_seconds"`

	// SessionSeconds is the pause that ends a session, where the events name none.
	SessionSeconds int64      `json:"session_seconds"`
	PurchaseTypes  EventTypes `json:"purchase_types"`
	NegativeTypes  EventTypes `json:"negative_types"`

	// AttributionSeconds is how long after a click in a list a purchase of that item is credited to it.
	AttributionSeconds int64 `json:"attribution_seconds"`
	// BrowserTypes are those that a token may send.
	BrowserTypes EventTypes `json:"browser_types"`
}

func (e Events) check() error {
	return cmp.Or(
		check.Between("events.window_seconds", e.WindowSeconds, 1, MaxSeconds),
		check.Between("events.horizon_seconds", e.HorizonSeconds, 1, MaxSeconds),
		check.Between("events.min_support", e.MinSupport, 1, maxSupport),
		check.Between("events.max_basket", e.MaxBasket, 1, maxBasket),
		check.Between("events.repeat_seconds", e.RepeatSeconds, 0, MaxSeconds),
		check.Between("events.publish_seconds", e.PublishSeconds, 1, 86400),
		nilOrBetween("events.retention_seconds", e.RetentionSeconds, 0, MaxSeconds),
		check.Between("events.session_seconds", e.SessionSeconds, 1, MaxSeconds),
		e.PurchaseTypes.check("events.purchase_types"),
		e.NegativeTypes.check("events.negative_types"),
		check.Between("events.attribution_seconds", e.AttributionSeconds, 1, MaxSeconds),
		e.BrowserTypes.check("events.browser_types"),
	)
}

// CounterOptions returns the settings in the form that a live counter takes.
func CounterOptions(e Events) live.Options {
	return live.Options{
		WindowSeconds:  e.WindowSeconds,
		HorizonSeconds: e.HorizonSeconds,
		RepeatSeconds:  e.RepeatSeconds,
		MinSupport:     e.MinSupport,
		MaxBasket:      e.MaxBasket,
	}
}

func (e Events) attribution() *store.Attribution {
	negative := e.NegativeTypes.All()
	types := slices.DeleteFunc(e.PurchaseTypes.All(), func(name string) bool { return slices.Contains(negative, name) })

	return &store.Attribution{Types: types, Within: time.Duration(e.AttributionSeconds) * time.Second}
}

// EventBounds says, given the time of a dataset's newest event, from when its events are counted and from when they
// are kept. It is a store.BoundsFunc, which the store calls with the overrides that its transaction sees.
func EventBounds(overrides json.RawMessage, newest time.Time) (store.EventBounds, error) {
	resolved, err := Resolve(overrides)
	if err != nil {
		return store.EventBounds{}, err
	}
	events := resolved.Events

	bounds := store.EventBounds{
		Counted: time.Unix(CounterOptions(events).Start(newest.Unix()), 0),
		Horizon: time.Duration(events.HorizonSeconds) * time.Second,

		Attribution: events.attribution(),
	}
	if events.RetentionSeconds == nil {
		return bounds, nil
	}

	// An event that still counts is kept, whatever the retention. The horizon is rounded to whole windows, so it
	// can reach a little further back than horizon_seconds.
	bounds.Kept = newest.Add(-time.Duration(*events.RetentionSeconds) * time.Second)
	if bounds.Kept.After(bounds.Counted) {
		bounds.Kept = bounds.Counted
	}

	return bounds, nil
}
