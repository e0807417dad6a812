package settings

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/covisit/covisit/internal/live"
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

// ForYou say what the for-you model predicts, and when it is trained again.
type ForYou struct {
	// Goal is nil for events of any type.
	Goal *EventTypes `json:"goal"`
	// RetrainSeconds is nil if the model is trained only on request.
	RetrainSeconds *int64 `json:"retrain_seconds"`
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
