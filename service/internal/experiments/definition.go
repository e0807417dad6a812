package experiments

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/covisit/covisit/internal/abtest"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/store"
)

const (
	maxVariants = 10
	// A share may be in any unit. Within these bounds, no sum or quotient of shares overflows or vanishes.
	leastShare, mostShare = 1e-6, 1e9
)

// Definition says how the users who ask for one scenario are split among several.
type Definition struct {
	// Scenario is the one that requests name.
	Scenario string `json:"scenario"`
	// Variants has the scenario of each variant, by the variant's name.
	Variants map[string]string `json:"variants"`
	// Control is the variant that the others are compared with. Empty is the one whose scenario is Scenario.
	Control string `json:"control"`
	// Shares has each variant's share of the users, in any unit. Nil makes them equal.
	Shares map[string]float64 `json:"shares"`
	// Metric decides the winner: "ctr" (the default), "conversion" or "revenue_per_user".
	Metric string `json:"metric"`
}

// Experiment is a definition that has been started, with its defaults. Its shares add up to 1.
type Experiment struct {
	Name string `json:"name"`
	Definition
	StartedAt time.Time `json:"started_at"`
	// StoppedAt is nil while it runs.
	StoppedAt *time.Time `json:"stopped_at"`
}

// forStore checks a definition for what is wrong with it in any dataset, and fills in its defaults.
func (d Definition) forStore(name string) (store.Experiment, error) {
	e := store.Experiment{
		Name:     name,
		Scenario: d.Scenario,
		Variants: slices.Sorted(maps.Keys(d.Variants)),
		Control:  d.Control,
		Metric:   cmp.Or(d.Metric, string(abtest.CTR)),
	}

	if d.Scenario == "" {
		return e, problem.BadParameter("scenario is missing. Name the one that the pages ask for.")
	}
	if err := check.Between("the number of variants", len(e.Variants), 2, maxVariants); err != nil {
		return e, err
	}

	for _, variant := range e.Variants {
		if err := check.ID("A variant's name", variant); err != nil {
			return e, err
		}

		e.Scenarios = append(e.Scenarios, d.Variants[variant])
		if e.Control == "" && d.Variants[variant] == d.Scenario {
			e.Control = variant
		}
	}

	if e.Control == "" {
		return e, problem.BadParameter("control is missing. Name the variant that the others are to be compared with.")
	}

	err := cmp.Or(
		check.OneOf("control", e.Control, e.Variants...),
		check.OneOf("metric", abtest.Metric(e.Metric), abtest.CTR, abtest.Conversion, abtest.RevenuePerUser),
	)
	if err != nil {
		return e, err
	}

	e.Shares, err = d.sharesOf(e.Variants)

	return e, err
}

// sharesOf returns the variants' shares, in their order, scaled to add up to 1.
func (d Definition) sharesOf(variants []string) ([]float64, error) {
	if d.Shares == nil {
		return slices.Repeat([]float64{1 / float64(len(variants))}, len(variants)), nil
	}

	for _, name := range slices.Sorted(maps.Keys(d.Shares)) {
		if err := check.OneOf("A name in shares", name, variants...); err != nil {
			return nil, err
		}
	}

	sum := 0.0
	for _, variant := range variants {
		share, isGiven := d.Shares[variant]
		if !isGiven {
			return nil, problem.BadParameter("shares lacks the variant %.80q. Give each a share, or leave shares out for equal ones.", variant)
		}
		if err := check.Between(fmt.Sprintf("The share of %.80q", variant), share, leastShare, mostShare); err != nil {
			return nil, err
		}

		sum += share
	}

	shares := make([]float64, len(variants))
	for i, variant := range variants {
		shares[i] = d.Shares[variant] / sum
	}

	return shares, nil
}

// isRepeat reports whether a request asks for an experiment as it is stored. Shares that have been shown and sent back
// may differ by their rounding.
func isRepeat(wanted, stored store.Experiment) bool {
	isClose := func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }

	return wanted.Scenario == stored.Scenario && wanted.Control == stored.Control && wanted.Metric == stored.Metric &&
		slices.Equal(wanted.Variants, stored.Variants) && slices.Equal(wanted.Scenarios, stored.Scenarios) &&
		slices.EqualFunc(wanted.Shares, stored.Shares, isClose)
}

func fromStored(e store.Experiment) Experiment {
	d := Definition{Scenario: e.Scenario, Variants: map[string]string{}, Control: e.Control, Shares: map[string]float64{}, Metric: e.Metric}
	for i, variant := range e.Variants {
		d.Variants[variant] = e.Scenarios[i]
		d.Shares[variant] = e.Shares[i]
	}

	return Experiment{Name: e.Name, Definition: d, StartedAt: e.StartedAt, StoppedAt: e.StoppedAt}
}
