package store

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/internal/feedback"
)

// ScenarioFigures are what a scenario's lists led to in some span of time.
type ScenarioFigures struct {
	// Users are those with an impression. Purchases and Revenue are of those that are credited to a click.
	Users, Impressions, Clicks, Purchases int64
	Revenue                               float64
}

// ScenarioDay is a scenario's figures for the day in UTC that starts at a time.
type ScenarioDay struct {
	Start time.Time
	ScenarioFigures
}

// ScenarioReport returns a scenario's figures in all, and for each day that has any. It covers the days that start at from
// or later, and before until. Either may be nil, and is otherwise the start of a day.
func (s *Store) ScenarioReport(
	ctx context.Context, dataset int64, scenario string, from, until *time.Time,
) (total ScenarioFigures, days []ScenarioDay, _ error) {
	first, end := feedback.NoDay+1, feedback.Day(math.MaxInt32)
	if from != nil {
		first = feedback.DayOf(*from)
	}
	if until != nil {
		end = feedback.DayOf(*until)
	}

	// The row without a day is the total. It counts each user on the first of their days in the span.
	rows, _ := s.pool.Query(ctx, `
		SELECT day, coalesce(CASE WHEN day IS NULL THEN sum(users) FILTER (WHERE previous_day < $3) ELSE sum(users) END, 0)::bigint,
		       sum(impressions)::bigint, sum(clicks)::bigint, sum(purchases)::bigint, sum(revenue)::float8
		FROM covisit.scenario_totals WHERE dataset_id = $1 AND scenario = $2 AND day >= $3 AND day < $4
		GROUP BY ROLLUP (day) HAVING sum(impressions + clicks + purchases) > 0 ORDER BY day`,
		dataset, scenario, int32(first), int32(end))

	var (
		day *int32
		f   ScenarioFigures
	)
	_, err := pgx.ForEachRow(rows, []any{&day, &f.Users, &f.Impressions, &f.Clicks, &f.Purchases, &f.Revenue}, func() error {
		if day == nil {
			total = f
		} else {
			days = append(days, ScenarioDay{Start: feedback.Day(*day).Start(), ScenarioFigures: f})
		}
		return nil
	})
	if err != nil {
		return ScenarioFigures{}, nil, fmt.Errorf("reading the totals of the scenario %s: %w", scenario, err)
	}
	return total, days, nil
}

// VariantTotals are sums over the users of a variant. The squares and the product are of each user's own figures.
type VariantTotals struct {
	// Of the Users, Clickers have a click, Buyers a purchase, and Switchers have also been shown another variant.
	Users, Clickers, Buyers, Switchers int64

	Impressions, Clicks                                       int64
	ImpressionsSquared, ClicksSquared, ClicksTimesImpressions float64
	Revenue, RevenueSquared                                   float64
}

// ExperimentTotals returns the totals of each of an experiment's variants, in their order.
func (s *Store) ExperimentTotals(ctx context.Context, experiment Experiment) ([]VariantTotals, error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT variant, users, clickers, buyers, switchers, impressions, clicks,
		       impressions_squared::float8, clicks_squared::float8, clicks_times_impressions::float8,
		       revenue::float8, revenue_squared::float8
		FROM covisit.variant_totals WHERE experiment_id = $1`, experiment.ID)

	type row struct {
		Variant int
		VariantTotals
	}
	found, err := pgx.CollectRows(rows, pgx.RowToStructByPos[row])
	if err != nil {
		return nil, fmt.Errorf("reading the totals of the experiment %s: %w", experiment.Name, err)
	}

	totals := make([]VariantTotals, len(experiment.Variants))
	for _, r := range found {
		totals[r.Variant] = r.VariantTotals
	}
	return totals, nil
}
