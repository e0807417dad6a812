package settings

import (
	"cmp"
	"slices"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/limits"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/store"
)

const (
	maxNeighbors = 100_000
	maxBasket    = 10_000
	maxSupport   = 1_000_000_000
	maxSales     = 1e15
	// MaxSeconds bounds the settings that are lengths of time.
	MaxSeconds = 200 * 365 * 86400
)

// validate describes the first setting that a change leaves out of its range.
func validate(before, after Settings, l limits.Limits) error {
	// The server's limit may have been lowered since the window was set, and that must not block other changes.
	if after.Texts.Window != before.Texts.Window {
		if err := check.Between("texts.window", after.Texts.Window, 1, l.TextWindow); err != nil {
			return problem.BadParameter("%v The server's --max-text-window sets the limit.", err)
		}
	}

	return cmp.Or(
		after.Ratings.check(),
		after.Items.check(),
		after.Items.checkNearMisses(before.Items),
		after.Texts.check(),
		after.Restaurants.check(),
		after.Events.check(),
		after.ForYou.check(),
		check.OneOf("engine", after.Engine, EngineLocal, EngineSpark),
		check.Between("max_stale_seconds", after.MaxStaleSeconds, 0, 86400),
		CheckEngineBuilds(after.Engine, "ratings.measure", after.Ratings.Measure),
	)
}

func (r Ratings) check() error {
	// The defaults that Effective fills in are all allowed, so only what was set can be refused.
	effective := Effective(r)

	err := cmp.Or(
		check.OneOf("ratings.measure", r.Measure, compute.Measures()...),
		nilOrBetween("ratings.neighbors", r.Neighbors, 1, maxNeighbors),
		check.OneOf("ratings.preference", *effective.Preference,
			compute.PreferRating, compute.PreferBinary, compute.PreferLog),
		check.Between("ratings.min_support", r.MinSupport, 1, maxSupport),
	)
	if err != nil {
		return err
	}

	if err := r.parameters().Check(); err != nil {
		return problem.BadParameter("Under ratings, %v.", err)
	}

	return nil
}

func (r Restaurants) check() error {
	return cmp.Or(
		check.Between("restaurants.min_sales", r.MinSales, 0, maxSales),
		allIDs("restaurants.exclude", r.Exclude),
		checkProperties("restaurants.properties", r.Properties, format.CheckShopProperty),
	)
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

func (f ForYou) check() error {
	if err := nilOrBetween("for_you.retrain_seconds", f.RetrainSeconds, 1, MaxSeconds); err != nil {
		return err
	}

	switch {
	case f.Goal == nil:
		return nil
	case len(f.Goal.All()) == 0:
		return problem.BadParameter("for_you.goal is empty; name a type, or set it to null for any.")
	case slices.Contains(f.Goal.All(), store.EventImpression):
		return problem.BadParameter("for_you.goal cannot have impression, which says only that an item was shown.")
	default:
		return f.Goal.check("for_you.goal")
	}
}

func nilOrBetween[Number int | int64](name string, value *Number, least, most Number) error {
	if value == nil {
		return nil
	}

	return check.Between(name, *value, least, most)
}

func allIDs(name string, ids []string) error {
	for i, id := range ids {
		if err := format.CheckID(id); err != nil {
			return problem.BadParameter("%s[%d] cannot be used: %v.", name, i, err)
		}
	}

	return nil
}
