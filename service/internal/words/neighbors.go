package words

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/tabular"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/export"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/problem"
)

// figures are what pairs of words can be sorted by.
var figures = map[string]compute.Figure{
	"count":              compute.ByCount,
	"relative_frequency": compute.ByRelativeFrequency,
	"pmi":                compute.ByPMI,
	"log_dice":           compute.ByLogDice,
	"t_score":            compute.ByTScore,
	"llr":                compute.ByLLR,
}

var figureNames = slices.Sorted(maps.Keys(figures))

// Query asks for a page of pairs of words.
type Query struct {
	Dataset string
	Page    paging.Page
	// Sort names a figure; the default depends on the list.
	Sort string
	// MinCount leaves out rarer pairs.
	MinCount int64

	// The next three are for a word's neighbors. Filter is an expression that chooses texts. Window and Direction, unless
	// they are nil and empty, stand in for the settings of those names.
	Filter    string
	Window    *int
	Direction string

	// WithoutMirrors, for the strongest pairs, gives each pair once, in its commoner order.
	WithoutMirrors bool
}

// check checks all of a query but its page and its window.
func (q Query) check() error {
	return cmp.Or(
		check.NotNegative("min_count", q.MinCount),
		check.DatasetName(q.Dataset),
		check.EmptyOrOneOf("sort", q.Sort, figureNames...),
	)
}

// forCompute returns the query in the form that package compute takes.
func (q Query) forCompute(defaultSort string) compute.CollocationQuery {
	return compute.CollocationQuery{
		Sort:     figures[cmp.Or(q.Sort, defaultSort)],
		MinCount: q.MinCount,
		Limit:    q.Page.Limit,
		Offset:   q.Page.Offset,
	}
}

// Collocation says how strongly one word goes with another. The last four figures are nil for words that never meet.
type Collocation struct {
	// Word is the neighbor, except in the list of the corpus's pairs, which has both.
	Word              string   `json:"word"`
	Neighbor          string   `json:"neighbor,omitempty"`
	Count             int64    `json:"count"`
	RelativeFrequency float64  `json:"relative_frequency"`
	PMI               *float64 `json:"pmi"`
	LogDice           *float64 `json:"log_dice"`
	TScore            *float64 `json:"t_score"`
	LLR               *float64 `json:"llr"`
}

// Neighbors is a page of a word's neighbors.
type Neighbors struct {
	paging.Ranking[Collocation]
	// Total counts all its neighbors, with repeats.
	Total int64 `json:"total"`
}

// A neighborhood is one word's neighbors under one query. It must be closed.
type neighborhood interface {
	// best returns a page of them. The numbers in the rows are for word.
	best(ctx context.Context, q compute.CollocationQuery) ([]compute.Collocation, error)
	// pair returns the figures of one word, which need not be among them.
	pair(ctx context.Context, neighbor string) (compute.Collocation, error)
	word(number int32) string
	// describe returns an answer without rows.
	describe() Neighbors
	close()
}

// openNeighborhood takes a word's neighbors from the counted pairs if the query leaves the settings as they are, and
// otherwise counts them in the index.
func (s *Service) openNeighborhood(ctx context.Context, q Query, word string) (neighborhood, error) {
	if strings.TrimSpace(q.Filter) != "" || q.Window != nil || q.Direction != "" {
		return s.countNeighborhood(ctx, q, word)
	}

	m, built, err := s.loader.Current(ctx, q.Dataset)
	if err != nil {
		return nil, err
	}

	number, err := m.find(ctx, word)
	if err != nil {
		return nil, err
	}

	return storedNeighborhood{model: m, built: built, number: number, budget: s.budget}, nil
}

// Neighbors lists the words that occur near a word.
func (s *Service) Neighbors(ctx context.Context, q Query, word string) (Neighbors, error) {
	if err := cmp.Or(q.check(), paging.Check(q.Page), s.checkWindow(q.Window, q.Direction)); err != nil {
		return Neighbors{}, err
	}

	n, err := s.openNeighborhood(ctx, q, word)
	if err != nil {
		return Neighbors{}, err
	}
	defer n.close()

	best, err := n.best(ctx, q.forCompute("relative_frequency"))
	if err != nil {
		return Neighbors{}, err
	}

	page := n.describe()
	for _, pair := range best {
		page.Results = append(page.Results, describeNeighbor(n.word(pair.Neighbor), pair))
	}

	return page, nil
}

// Pair returns the figures of one neighbor of a word. The query's page and order do not matter.
func (s *Service) Pair(ctx context.Context, q Query, word, neighbor string) (Collocation, error) {
	if err := cmp.Or(q.check(), s.checkWindow(q.Window, q.Direction)); err != nil {
		return Collocation{}, err
	}

	n, err := s.openNeighborhood(ctx, q, word)
	if err != nil {
		return Collocation{}, err
	}
	defer n.close()

	pair, err := n.pair(ctx, neighbor)
	if err != nil {
		return Collocation{}, err
	}

	return describeNeighbor(n.word(pair.Neighbor), pair), nil
}

// describeNeighbor makes a row that names one word of a pair.
func describeNeighbor(word string, pair compute.Collocation) Collocation {
	row := Collocation{Word: word, Count: pair.Count, RelativeFrequency: pair.RelativeFrequency}
	if pair.Count > 0 {
		row.PMI = &pair.PMI
		row.LogDice = &pair.LogDice
		row.TScore = &pair.TScore
		row.LLR = &pair.LLR
	}

	return row
}

var figureColumns = []tabular.Column{
	{Name: "count", Type: tabular.Int},
	{Name: "relative_frequency", Type: tabular.Float},
	{Name: "pmi", Type: tabular.Float},
	{Name: "log_dice", Type: tabular.Float},
	{Name: "t_score", Type: tabular.Float},
	{Name: "llr", Type: tabular.Float},
}

// writeFigures writes the cells of figureColumns.
func writeFigures(out tabular.Writer, pair compute.Collocation) {
	out.Int(pair.Count)
	out.Float(pair.RelativeFrequency)
	out.Float(pair.PMI)
	out.Float(pair.LogDice)
	out.Float(pair.TScore)
	out.Float(pair.LLR)
}

// NeighborsTable exports one word's neighbors.
func (s *Service) NeighborsTable() export.Table {
	return export.Table{
		Name:    "neighbors",
		Model:   Model,
		Columns: slices.Concat([]tabular.Column{{Name: "word", Type: tabular.ID}}, figureColumns),
		Takes:   []string{"limit", "word", "sort", "min_count", "filter", "window", "direction"},
		Check:   s.checkNeighborsExport,
		Write:   s.exportNeighbors,
	}
}

func neighborsQuery(e *export.Export) Query {
	q := e.Query

	return Query{
		Dataset: q.Dataset, Page: e.Page(), Sort: q.Sort, MinCount: q.MinCount, Filter: q.Filter, Window: q.Window, Direction: q.Direction,
	}
}

func (s *Service) checkNeighborsExport(_ context.Context, e *export.Export) error {
	if e.Query.Word == "" {
		return problem.BadParameter("word is missing; give the one whose neighbors to export, or export word-pairs for those of all.")
	}

	return cmp.Or(neighborsQuery(e).check(), s.checkWindow(e.Query.Window, e.Query.Direction))
}

func (s *Service) exportNeighbors(ctx context.Context, e *export.Export) error {
	q := neighborsQuery(e)

	n, err := s.openNeighborhood(ctx, q, e.Query.Word)
	if err != nil {
		return err
	}
	defer n.close()

	best, err := n.best(ctx, q.forCompute("relative_frequency"))
	if err != nil {
		return err
	}

	for _, pair := range best {
		e.Out.Text(n.word(pair.Neighbor))
		writeFigures(e.Out, pair)

		if err := e.EndRow(ctx); err != nil {
			return err
		}
	}

	return nil
}
