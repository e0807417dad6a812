package scenarios

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/covisit/covisit/internal/rank"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/problem"
)

const (
	defaultLimit = 10
	maxPins      = 100
	maxFields    = 256

	maxFatigueShown = 1000
	maxFatigueDays  = 365
)

// Scenario is a recipe for the list in one place of a site. Only Sources is required.
type Scenario struct {
	// Name is empty for a scenario that is not saved.
	Name string `json:"name,omitempty"`
	// Sources fill the list in turn.
	Sources []string `json:"sources"`

	// These three and Fields are as in the rules of any list.
	Filter string         `json:"filter"`
	Boost  string         `json:"boost"`
	MaxPer map[string]int `json:"max_per"`

	Pins []Pin `json:"pins"`
	// IncludeSeen keeps the items that the user has rated or played.
	IncludeSeen bool `json:"include_seen"`
	// Explore is the share of the places, from 0 to 1, that go to seldom-shown items.
	Explore float64 `json:"explore"`
	// Fatigue is nil for none.
	Fatigue *Fatigue `json:"fatigue"`
	Fields  []string `json:"fields"`
	// Limit is the length of a page, where the request names none. Nil is 10.
	Limit *int `json:"limit"`
	// Public lets a token get its own user's list.
	Public bool `json:"public"`
}

// Fatigue drops an item that the user was shown so often, within so many days, without a click.
type Fatigue struct {
	Shown int     `json:"shown"`
	Days  float64 `json:"days"`
}

// Pin puts an item at a position, from 1. It applies from From and before Until, either of which may be nil.
type Pin struct {
	Item     string     `json:"item"`
	Position int        `json:"position"`
	From     *time.Time `json:"from"`
	Until    *time.Time `json:"until"`
}

// withDefaults fills in what a scenario leaves out, so that its JSON has no nulls but for fatigue and the pins' times.
func (sc Scenario) withDefaults() Scenario {
	sc.Limit = cmp.Or(sc.Limit, new(defaultLimit))
	sc.Pins = append([]Pin{}, sc.Pins...)
	sc.Fields = append([]string{}, sc.Fields...)
	if sc.MaxPer == nil {
		sc.MaxPer = map[string]int{}
	}

	return sc
}

func (sc Scenario) rules() itemlist.Rules {
	return itemlist.Rules{Filter: sc.Filter, Boost: sc.Boost, MaxPer: sc.MaxPer, Fields: sc.Fields}
}

// pinsAt returns the pins that apply at a time.
func (sc Scenario) pinsAt(now time.Time) []rank.Pin[string] {
	var pins []rank.Pin[string]
	for _, pin := range sc.Pins {
		hasStarted := pin.From == nil || !now.Before(*pin.From)
		hasEnded := pin.Until != nil && !now.Before(*pin.Until)

		if hasStarted && !hasEnded {
			pins = append(pins, rank.Pin[string]{Item: pin.Item, Position: pin.Position})
		}
	}

	return pins
}

// check refuses a scenario, with its defaults, for what is wrong with it in any dataset.
func (s *Service) check(sc Scenario) error {
	err := cmp.Or(
		s.checkSources(sc.Sources),
		checkPins(sc.Pins),
		sc.Fatigue.check(),
		check.Between("explore", sc.Explore, 0, 1),
		check.Between("limit", *sc.Limit, 1, paging.MaxLimit),
		check.Between("the number of fields", len(sc.Fields), 0, maxFields),
	)
	if err != nil {
		return problem.Errorf(problem.Unusable, "bad_scenario", "%v", err)
	}

	return nil
}

func (s *Service) checkSources(sources []string) error {
	if len(sources) == 0 {
		return problem.BadParameter(`sources is missing or empty. Name at least one, as in {"sources": ["popular"]}.`)
	}

	for i, source := range sources {
		if err := check.OneOf(fmt.Sprintf("sources[%d]", i), source, s.sourceNames...); err != nil {
			return err
		}

		if slices.Contains(sources[:i], source) {
			return problem.BadParameter("sources has %q twice, and it could add nothing the second time.", source)
		}
	}

	return nil
}

func (f *Fatigue) check() error {
	if f == nil {
		return nil
	}

	if f.Days <= 0 || f.Days > maxFatigueDays {
		return problem.BadParameter("fatigue.days is %v, but must be above 0 and at most %d.", f.Days, maxFatigueDays)
	}

	return check.Between("fatigue.shown", f.Shown, 1, maxFatigueShown)
}

func checkPins(pins []Pin) error {
	if err := check.Between("the number of pins", len(pins), 0, maxPins); err != nil {
		return err
	}

	for i, pin := range pins {
		name := fmt.Sprintf("pins[%d]", i)

		err := cmp.Or(check.ID(name+".item", pin.Item), check.Between(name+".position", pin.Position, 1, paging.MaxLimit))
		if err != nil {
			return err
		}

		if pin.From != nil && pin.Until != nil && !pin.From.Before(*pin.Until) {
			return problem.BadParameter("%s.until is not after its from, so the pin would never apply.", name)
		}
	}

	return nil
}
