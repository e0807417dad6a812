package export

import (
	"maps"
	"slices"
	"strings"

	"github.com/covisit/covisit/service/internal/problem"
)

// Query asks for a whole table.
type Query struct {
	Dataset, Table string
	// Format is "csv" (the default), "jsonl", "parquet" or "hadoop".
	Format string
	// Name is the scenario whose list each user gets, and Context a JSON object for its expressions.
	Name, Context string
	// ListIDs adds the ID of each user's list as a last column.
	ListIDs bool
	// Limit, unless nil, keeps only the first rows: of the whole table, or of each user's, item's or group's list.
	Limit *int
	// IncludeSeen keeps the recommendations of items that the user rated. Where it is nil, only "hadoop" does.
	IncludeSeen *bool
	// BOM says whether a CSV file starts with a byte order mark. Where it is nil, one that starts with more than
	// ASCII does.
	BOM *bool
	// Measured, unless nil, is told the file's size before any of it is written. The file is then made on disk first.
	Measured func(bytes int64)

	// The rest are as in the queries for a page of the same list.

	Filter, Sort string
	Fields       []string

	// These are for the tables of words.
	Phrase, Word, Prefix, Near, Direction, Reference string
	N, Width, Window                                 *int
	MinCount                                         int64
	WithoutMirrors                                   bool

	// These are for top-restaurants, and the last for dishes.
	RankBy, GroupBy string
	Prior           *float64
	MinDishes       int64
	Filtered        string
}

// given returns the API's names for the optional fields that are set, in order.
func (q Query) given() []string {
	isSet := map[string]bool{
		"limit":        q.Limit != nil,
		"include_seen": q.IncludeSeen != nil,
		"name":         q.Name != "",
		"context":      q.Context != "",
		"list_ids":     q.ListIDs,
		"filter":       q.Filter != "",
		"sort":         q.Sort != "",
		"fields":       len(q.Fields) > 0,
		"q":            q.Phrase != "",
		"word":         q.Word != "",
		"prefix":       q.Prefix != "",
		"near":         q.Near != "",
		"direction":    q.Direction != "",
		"reference":    q.Reference != "",
		"n":            q.N != nil,
		"width":        q.Width != nil,
		"window":       q.Window != nil,
		"min_count":    q.MinCount != 0,
		"mirrored":     q.WithoutMirrors,
		"rank_by":      q.RankBy != "",
		"group_by":     q.GroupBy != "",
		"prior":        q.Prior != nil,
		"min_dishes":   q.MinDishes != 0,
		"filtered":     q.Filtered != "",
	}
	maps.DeleteFunc(isSet, func(_ string, set bool) bool { return !set })

	return slices.Sorted(maps.Keys(isSet))
}

// checkParameters refuses a parameter that a table does not take, and names the tables that do.
func (s *Service) checkParameters(q Query, table Table) error {
	for _, parameter := range q.given() {
		if slices.Contains(table.Takes, parameter) {
			continue
		}

		var takers []string
		for _, other := range s.tables {
			if slices.Contains(other.Takes, parameter) {
				takers = append(takers, other.Name)
			}
		}

		return problem.BadParameter("%s applies only to %s; leave it out.", parameter, strings.Join(takers, ", "))
	}

	return nil
}
