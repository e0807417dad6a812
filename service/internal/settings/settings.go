// Package settings holds a dataset's settings: their types, their defaults, and the rules for changing them.
//
// The store keeps only the overrides, which are the JSON members that somebody has set. Resolve lays them over the
// defaults, and Apply makes new overrides from a patch.
//
// Each section has a file. To add a setting, add its field and its rule there, and its default to Resolve.
package settings

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/store"
)

// Settings say how a dataset's results are computed. A nil field is JSON's null.
type Settings struct {
	Ratings     Ratings     `json:"ratings"`
	Items       Items       `json:"items"`
	Texts       Texts       `json:"texts"`
	Restaurants Restaurants `json:"restaurants"`
	Events      Events      `json:"events"`
	ForYou      ForYou      `json:"for_you"`
	Engine      string      `json:"engine"`
	// MaxStaleSeconds is the longest that a build is put off under steady writes.
	MaxStaleSeconds int `json:"max_stale_seconds"`
}

// Read returns a dataset's settings as of now.
func Read(ctx context.Context, st *store.Store, dataset string) (Settings, error) {
	if err := check.DatasetName(dataset); err != nil {
		return Settings{}, err
	}

	overrides, err := st.Settings(ctx, dataset)
	if err != nil {
		return Settings{}, err
	}

	return Resolve(overrides)
}

// Resolve lays a dataset's overrides over the defaults. It passes over names that it does not know, which a later
// release may have stored.
func Resolve(overrides json.RawMessage) (Settings, error) {
	// Every measure's parameters start at their defaults, so that an override can set one and leave the rest.
	resolved := Settings{
		Ratings: Ratings{Measure: compute.Count, MinSupport: 1}.withParameters(compute.DefaultParameters()),
		Items:   Items{Properties: map[string]string{}, Private: []string{}},
		Texts: Texts{
			Window:    2,
			Direction: "both",
			Scope:     "line",
			Tokenizer: "unicode",
			StopWords: []string{},

			StopLists:   []string{},
			Dictionary:  []string{},
			Apostrophes: "keep",
			Properties:  map[string]string{},
		},
		Restaurants: Restaurants{MinSales: 10, Exclude: []string{}, Properties: map[string]string{}},
		Events: Events{
			WindowSeconds:  900,
			HorizonSeconds: 86400, // The store has this default too, to pace merges by.
			MinSupport:     2,
			MaxBasket:      500,
			PublishSeconds: 10,
			SessionSeconds: 1800,
			PurchaseTypes:  defaultPurchaseTypes,
			NegativeTypes:  defaultNegativeTypes,

			AttributionSeconds: 7 * 86400,
			BrowserTypes:       defaultBrowserTypes,
		},
		ForYou:          ForYou{RetrainSeconds: new(int64(3600))}, // The store has this default too.
		Engine:          EngineLocal,
		MaxStaleSeconds: 300, // The store reads this setting in SQL, and has the same default.
	}

	if err := json.Unmarshal(overrides, &resolved); err != nil {
		return Settings{}, fmt.Errorf("decode the settings: %w", err)
	}

	resolved.Ratings = resolved.Ratings.withoutIdleParameters()

	return resolved, nil
}
