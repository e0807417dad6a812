package scenarios

import (
	"cmp"
	"context"
	"time"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/service/internal/sliceutil"
	"github.com/covisit/covisit/store"
)

const day = 24 * time.Hour

// ReportQuery asks what a scenario's lists have led to.
type ReportQuery struct {
	Dataset, Scenario string
	// From and Until are dates or times, as an upload may have them, or empty for no bound. Until is not included.
	From, Until string
}

// Report is a scenario's figures in a span of whole days in UTC.
type Report struct {
	Scenario string `json:"scenario"`
	// From and Until are nil for no bound.
	From  *time.Time `json:"from"`
	Until *time.Time `json:"until"`
	Figures
	// Days are those on which anything was counted, oldest first.
	Days  []ReportDay `json:"days"`
	Notes []string    `json:"notes,omitempty"`
}

// ReportDay is a scenario's figures on one day, which is written as 2027-01-31.
type ReportDay struct {
	Day string `json:"day"`
	Figures
}

// Figures are what a scenario's lists have led to.
type Figures struct {
	// Users are those with an impression.
	Users       int64 `json:"users"`
	Impressions int64 `json:"impressions"`
	Clicks      int64 `json:"clicks"`
	// CTR is the clicks for each impression, or 0 without one.
	CTR float64 `json:"ctr"`
	// Purchases are those that are credited to a click, and Revenue is the sum of their values.
	Purchases int64   `json:"purchases"`
	Revenue   float64 `json:"revenue"`
}

func figuresOf(stored store.ScenarioFigures) Figures {
	f := Figures{
		Users: stored.Users, Impressions: stored.Impressions, Clicks: stored.Clicks, Purchases: stored.Purchases, Revenue: stored.Revenue,
	}
	if f.Impressions > 0 {
		f.CTR = float64(f.Clicks) / float64(f.Impressions)
	}

	return f
}

// Report returns a saved scenario's figures, which include every event that has been stored.
func (s *Service) Report(ctx context.Context, q ReportQuery) (Report, error) {
	report, err := q.emptyReport()
	if err != nil {
		return Report{}, err
	}

	versions, err := s.store.DatasetVersions(ctx, q.Dataset)
	if err != nil {
		return Report{}, err
	}

	if _, err := s.find(ctx, versions, q.Scenario); err != nil {
		return Report{}, err
	}

	total, days, err := s.store.ScenarioReport(ctx, versions.DatasetID, q.Scenario, report.From, report.Until)
	if err != nil {
		return Report{}, err
	}

	report.Figures = figuresOf(total)
	report.Days = sliceutil.Map(days, func(d store.ScenarioDay) ReportDay {
		return ReportDay{Day: d.Start.Format(time.DateOnly), Figures: figuresOf(d.ScenarioFigures)}
	})

	if total.Impressions == 0 {
		report.Notes = append(report.Notes, "The report has no impressions. To count them, ask for the list with record=true, or send events of the "+
			"type impression with the list_id of its answer.")
	}

	return report, nil
}

// emptyReport checks the query, and returns a report with its span widened to whole days.
func (q ReportQuery) emptyReport() (Report, error) {
	from, errOfFrom := parseBound("from", q.From)
	until, errOfUntil := parseBound("until", q.Until)
	if err := cmp.Or(checkNames(q.Dataset, q.Scenario), errOfFrom, errOfUntil); err != nil {
		return Report{}, err
	}

	if from != nil && until != nil && !from.Before(*until) {
		return Report{}, problem.BadParameter("until is not after from. It is not included, so for one day give the next as until.")
	}

	report := Report{Scenario: q.Scenario}
	isWidened := false

	if from != nil {
		report.From = new(from.Truncate(day))
		isWidened = !report.From.Equal(*from)
	}
	if until != nil {
		report.Until = new(until.Add(day - 1).Truncate(day))
		isWidened = isWidened || !report.Until.Equal(*until)
	}

	if isWidened {
		report.Notes = []string{"The totals are kept by day in UTC, so the span has been widened to whole days."}
	}

	return report, nil
}

// parseBound returns a time in UTC, or nil for no text.
func parseBound(name, text string) (*time.Time, error) {
	if text == "" {
		return nil, nil //nolint:nilnil // No bound is the answer.
	}

	// The last day that JSON can write the end of is a few hours before the year 10000.
	const lastYear = 9998

	at, err := format.ParseTime(text)
	if err != nil || at.Year() < 1 || at.Year() > lastYear {
		return nil, problem.BadParameter("%s is %.80q, but must be a date such as 2027-01-31 or a time such as 2027-01-31T09:00:00Z. "+
			"A + in a URL is written %%2B.", name, text)
	}

	return new(at.UTC()), nil
}
