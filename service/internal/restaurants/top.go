package restaurants

import (
	"cmp"
	"context"
	"slices"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/property"
	"github.com/covisit/covisit/internal/tabular"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/export"
	"github.com/covisit/covisit/service/internal/fields"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/problem"
)

const (
	defaultPrior = 5
	maxPrior     = 1e9
)

// meanKinds are what restaurants can be ranked by.
var meanKinds = map[string]compute.MeanKind{
	"mean":           compute.PlainMean,
	"sales_weighted": compute.WeightedMean,
	"bayesian":       compute.BayesianMean,
}

// Query asks for a page of the top restaurants.
type Query struct {
	Dataset string
	Page    paging.Page
	// RankBy is "mean" (the default), "sales_weighted" or "bayesian".
	RankBy string
	// Prior is how many imaginary dishes "bayesian" adds; nil means 5.
	Prior *float64
	// MinDishes leaves out restaurants with fewer dishes that count.
	MinDishes int64
	// Filter is an expression that chooses restaurants, and Fields, unless nil, are the properties that each row gets.
	Filter string
	Fields *[]string
	// GroupBy, unless empty, is a property for each of whose values there is a ranking. The page is then of each.
	GroupBy string
}

func (q Query) prior() float64 {
	if q.Prior == nil {
		return defaultPrior
	}

	return *q.Prior
}

// check checks all of a query but its page.
func (q Query) check() error {
	priorInRange := q.prior() >= 0 && q.prior() <= maxPrior // False for NaN too.
	if !priorInRange {
		return problem.BadParameter("prior is %v, but must be from 0 to %.0f.", q.prior(), maxPrior)
	}

	return cmp.Or(
		check.NotNegative("min_dishes", q.MinDishes),
		check.DatasetName(q.Dataset),
		check.EmptyOrOneOf("rank_by", q.RankBy, "mean", "sales_weighted", "bayesian"),
	)
}

// RankedRestaurant is a row of the top restaurants. Its figures are over the dishes that count.
type RankedRestaurant struct {
	Rank int    `json:"rank"`
	ID   string `json:"restaurant_id"`
	Name string `json:"name"`
	// Rating is the mean that the list is ranked by.
	Rating float64 `json:"rating"`
	Dishes int64   `json:"dishes"`
	Sales  int64   `json:"sales"`
	// Group is nil without GroupBy, and unset for the restaurants that lack the property.
	Group *property.Value `json:"group,omitempty"`
	// Properties has those of the fields asked for that the restaurant has. It is nil where none were asked for.
	Properties *property.Values `json:"properties,omitempty"`
}

// Top is a page of the top restaurants.
type Top struct {
	paging.Ranking[RankedRestaurant]
	// Filtered counts the dishes that do not count, by reason.
	Filtered map[string]int64 `json:"filtered"`
}

// maxGroupedRows bounds the pages of all groups together.
const maxGroupedRows = 100_000

// Top ranks restaurants by the ratings of their dishes.
func (s *Service) Top(ctx context.Context, q Query) (Top, error) {
	const rowBytes = 96

	if err := cmp.Or(q.check(), paging.Check(q.Page)); err != nil {
		return Top{}, err
	}

	// A deep page of a long list can take seconds.
	ctx, releaseResults := s.loader.Registry.Cache().Hold(ctx)
	defer releaseResults()

	reservation := s.budget.NewReservation("Ranking the restaurants up to this page", "Lower offset")
	defer reservation.Release()

	r, err := s.startRanking(ctx, q, reservation)
	if err != nil {
		return Top{}, err
	}

	mostRows := r.mostRows()
	if mostRows > maxGroupedRows {
		return Top{}, problem.BadParameter("group_by makes %d groups, whose pages have over %d rows together. "+
			"Lower limit, give a filter, or export top-restaurants.", len(r.groups), maxGroupedRows)
	}

	answer := memory.Meter{Purpose: "Listing the restaurants", Remedy: "Lower limit, or name fewer fields"}
	if err := answer.Add(ctx, int64(mostRows)*(rowBytes+fields.ValuesBytes(r.fields))); err != nil {
		return Top{}, err
	}

	top := Top{Ranking: paging.NewRanking(make([]RankedRestaurant, 0, mostRows), r.built), Filtered: map[string]int64{}}
	top.Notes = r.notes()
	for _, reason := range reasons {
		top.Filtered[reason] = r.built.Counts[reason]
	}

	err = r.eachGroup(ctx, func(g *group, page []compute.Scored) error {
		for place, scored := range page {
			row, restaurant := r.describe(g, place, scored)
			if r.fields != nil {
				row.Properties = new(fields.Values(restaurant, r.fields))
			}
			top.Results = append(top.Results, row)
		}

		return nil
	})
	if err != nil {
		return Top{}, err
	}

	return top, nil
}

func (s *Service) startRanking(ctx context.Context, q Query, reservation *memory.Reservation) (*ranking, error) {
	v, err := s.openView(ctx, q.Dataset)
	if err != nil {
		return nil, err
	}

	return newRanking(ctx, v, q, reservation)
}

// TopTable exports a ranking. The column group and those of any fields follow those that it names.
func (s *Service) TopTable() export.Table {
	return export.Table{
		Name:  "top-restaurants",
		Model: Model,
		Columns: []tabular.Column{
			{Name: "rank", Type: tabular.Int},
			{Name: "restaurant_id", Type: tabular.ID},
			{Name: "name", Type: tabular.Prose},
			{Name: "rating", Type: tabular.Float},
			{Name: "dishes", Type: tabular.Int},
			{Name: "sales", Type: tabular.Int},
		},
		Line:  tabular.Line{Pattern: "{restaurant_id},{name},{rating}", Separators: ",\r\n"},
		Takes: []string{"limit", "rank_by", "prior", "min_dishes", "filter", "fields", "group_by"},
		Check: checkTopExport,
		Write: s.exportTop,
	}
}

func topQuery(e *export.Export) Query {
	q := e.Query

	return Query{
		Dataset:   q.Dataset,
		Page:      e.Page(),
		RankBy:    q.RankBy,
		Prior:     q.Prior,
		MinDishes: q.MinDishes,
		Filter:    q.Filter,
		Fields:    &q.Fields,
		GroupBy:   q.GroupBy,
	}
}

func checkTopExport(_ context.Context, e *export.Export) error {
	if e.IsHadoop() && (e.Query.GroupBy != "" || len(e.Query.Fields) > 0) {
		return problem.BadParameter("The lines of format=hadoop have no place for group_by or fields; export csv, jsonl or parquet.")
	}

	return topQuery(e).check()
}

func (s *Service) exportTop(ctx context.Context, e *export.Export) error {
	reservation := s.budget.NewReservation("Ranking the restaurants to export", "Lower limit")
	defer reservation.Release()

	r, err := s.startRanking(ctx, topQuery(e), reservation)
	if err != nil {
		return err
	}

	columns := fields.AddColumns(e, slices.Concat(r.groupColumn(), r.fields))

	return r.eachGroup(ctx, func(g *group, page []compute.Scored) error {
		// The only format that refuses some IDs has no groups, so these are all the rows.
		for _, scored := range page {
			if err := e.CheckID("restaurant_id", r.ids[scored.Item]); err != nil {
				return err
			}
		}

		for place, scored := range page {
			row, restaurant := r.describe(g, place, scored)

			e.Out.Int(int64(row.Rank))
			e.Out.Text(row.ID)
			e.Out.Text(row.Name)
			e.Out.Float(row.Rating)
			e.Out.Int(row.Dishes)
			e.Out.Int(row.Sales)
			columns.Write(groupedRecord{record: restaurant, group: row.Group})

			if err := e.EndRow(ctx); err != nil {
				return err
			}
		}

		return nil
	})
}

// groupColumn returns the field of an export's column "group", if it has one.
func (r *ranking) groupColumn() []fields.Field {
	if r.groupBy == nil {
		return nil
	}

	column := fields.Field{Name: "group", Number: fieldGroup, Type: r.groupBy.Type}
	if column.Type == property.List {
		column.Type = property.Text
	}

	return []fields.Field{column}
}

// A groupedRecord is a record that has its row's group as one more field.
type groupedRecord struct {
	*record
	group *property.Value
}

// Value implements rule.Record.
func (r groupedRecord) Value(number int) property.Value {
	if number == fieldGroup {
		return *r.group
	}

	return r.record.Value(number)
}
