package settings

import (
	"cmp"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/limits"
	"github.com/covisit/covisit/service/internal/problem"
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
