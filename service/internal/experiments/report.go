package experiments

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/covisit/covisit/internal/abtest"
	"github.com/covisit/covisit/store"
)

// Report compares an experiment's variants.
type Report struct {
	Experiment string     `json:"experiment"`
	Metric     string     `json:"metric"`
	Control    string     `json:"control"`
	StartedAt  time.Time  `json:"started_at"`
	StoppedAt  *time.Time `json:"stopped_at"`
	// Variants are in order of name.
	Variants []VariantReport `json:"variants"`

	// Winner is nil until one variant is clearly best by the Metric.
	Winner *string `json:"winner"`
	// SampleRatioMismatch says that the variants' numbers of users do not fit their shares.
	SampleRatioMismatch bool `json:"sample_ratio_mismatch"`
	// UsersNeeded is about how many more it would take to name a winner. It is nil where that cannot be told.
	UsersNeeded *int64 `json:"users_needed"`
	// Verdict is the outcome in plain words.
	Verdict string   `json:"verdict"`
	Notes   []string `json:"notes,omitempty"`
}

// VariantReport is the figures of one variant.
type VariantReport struct {
	Variant  string  `json:"variant"`
	Scenario string  `json:"scenario"`
	Share    float64 `json:"share"`

	// Users are those with an impression.
	Users       int64   `json:"users"`
	Impressions int64   `json:"impressions"`
	Clicks      int64   `json:"clicks"`
	CTR         float64 `json:"ctr"`
	// These two count all of a user's purchases after their first impression.
	Conversion     float64 `json:"conversion"`
	RevenuePerUser float64 `json:"revenue_per_user"`

	// Lift is by metric, and nil for the control.
	Lift map[string]Lift `json:"lift"`
}

// Lift is a difference relative to the control, with its 95% interval. A field is nil while the data does not give it.
type Lift struct {
	Estimate *float64 `json:"estimate"`
	Low      *float64 `json:"low"`
	High     *float64 `json:"high"`
}

// Report compares an experiment's variants, as of now.
func (s *Service) Report(ctx context.Context, dataset, name string) (Report, error) {
	experiment, err := s.find(ctx, dataset, name)
	if err != nil {
		return Report{}, err
	}

	totals, err := s.store.ExperimentTotals(ctx, experiment)
	if err != nil {
		return Report{}, err
	}

	return newReport(experiment, totals), nil
}

func newReport(e store.Experiment, totals []store.VariantTotals) Report {
	variants := make([]abtest.Variant, len(totals))
	for i, t := range totals {
		variants[i] = abtest.Variant{Share: e.Shares[i], Sums: sumsOf(t)}
	}

	result := abtest.Analyze(variants, slices.Index(e.Variants, e.Control), abtest.Metric(e.Metric))

	report := Report{
		Experiment:          e.Name,
		Metric:              e.Metric,
		Control:             e.Control,
		StartedAt:           e.StartedAt,
		StoppedAt:           e.StoppedAt,
		SampleRatioMismatch: result.SampleRatioMismatch,
	}

	for i, v := range variants {
		report.Variants = append(report.Variants, VariantReport{
			Variant:        e.Variants[i],
			Scenario:       e.Scenarios[i],
			Share:          v.Share,
			Users:          v.Users,
			Impressions:    v.Impressions,
			Clicks:         v.Clicks,
			CTR:            v.Value(abtest.CTR),
			Conversion:     v.Value(abtest.Conversion),
			RevenuePerUser: v.Value(abtest.RevenuePerUser),
			Lift:           liftsOf(result.Lifts[i]),
		})
	}

	if result.Winner >= 0 {
		report.Winner = &e.Variants[result.Winner]
	}
	if result.UsersNeeded > 0 {
		report.UsersNeeded = &result.UsersNeeded
	}

	report.Verdict = report.verdict(result)
	report.Notes = notes(result, totals)

	return report
}

func sumsOf(t store.VariantTotals) abtest.Sums {
	return abtest.Sums{
		Users:                  t.Users,
		Clickers:               t.Clickers,
		Buyers:                 t.Buyers,
		Impressions:            t.Impressions,
		Clicks:                 t.Clicks,
		ImpressionsSquared:     t.ImpressionsSquared,
		ClicksSquared:          t.ClicksSquared,
		ClicksTimesImpressions: t.ClicksTimesImpressions,
		Revenue:                t.Revenue,
		RevenueSquared:         t.RevenueSquared,
	}
}

func liftsOf(byMetric map[abtest.Metric]abtest.Lift) map[string]Lift {
	if byMetric == nil {
		return nil
	}

	lifts := make(map[string]Lift, len(byMetric))
	for metric, lift := range byMetric {
		shown := Lift{Estimate: ifFinite(lift.Estimate), Low: ifFinite(lift.Low), High: ifFinite(lift.High)}

		// No lift can be below -1, so by itself that bound says nothing.
		if shown.Estimate == nil && lift.Low <= -1 {
			shown.Low = nil
		}

		lifts[string(metric)] = shown
	}

	return lifts
}

func ifFinite(number float64) *float64 {
	if math.IsNaN(number) || math.IsInf(number, 0) {
		return nil
	}

	return &number
}
