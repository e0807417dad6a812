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
	"github.com/covisit/covisit/service/internal/sliceutil"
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
}

func (q Query) check() error {
	return cmp.Or(
		check.NotNegative("min_count", q.MinCount),
		check.DatasetName(q.Dataset),
		paging.Check(q.Page),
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

// Neighbors lists the words that occur near a word.
func (s *Service) Neighbors(ctx context.Context, q Query, word string) (Neighbors, error) {
	if err := q.check(); err != nil {
		return Neighbors{}, err
	}

	m, built, err := s.loader.Current(ctx, q.Dataset)
	if err != nil {
		return Neighbors{}, err
	}

	number, err := m.find(word)
	if err != nil {
		return Neighbors{}, err
	}

	neighbors, _ := m.pairs.Row(number)

	reservation, err := reserveSearch(ctx, s.budget, len(neighbors))
	if err != nil {
		return Neighbors{}, err
	}
	defer reservation.Release()

	best, err := m.pairs.NeighborsContext(ctx, number, q.forCompute("relative_frequency"))
	if err != nil {
		return Neighbors{}, err
	}

	rows := sliceutil.Map(best, m.describeNeighbor)

	return Neighbors{Ranking: paging.NewRanking(rows, built), Total: m.pairs.Total(number)}, nil
}

// Pair returns the figures of one neighbor of a word.
func (s *Service) Pair(ctx context.Context, dataset, word, neighbor string) (Collocation, error) {
	if err := check.DatasetName(dataset); err != nil {
		return Collocation{}, err
	}

	m, _, err := s.loader.Current(ctx, dataset)
	if err != nil {
		return Collocation{}, err
	}

	wordNumber, err := m.find(word)
	if err != nil {
		return Collocation{}, err
	}

	neighborNumber, err := m.find(neighbor)
	if err != nil {
		return Collocation{}, err
	}

	return m.describeNeighbor(m.pairs.Pair(wordNumber, neighborNumber)), nil
}

// Pairs lists the strongest pairs of the whole corpus.
func (s *Service) Pairs(ctx context.Context, q Query) (paging.Ranking[Collocation], error) {
	if err := q.check(); err != nil {
		return paging.Ranking[Collocation]{}, err
	}

	// Searches take turns, so this request may have the results for a while.
	ctx, releaseResults := s.loader.Registry.Cache().Hold(ctx)
	defer releaseResults()

	m, built, err := s.loader.Current(ctx, q.Dataset)
	if err != nil {
		return paging.Ranking[Collocation]{}, err
	}

	best, err := m.strongest.page(ctx, s.budget, q.forCompute("llr"))
	if err != nil {
		return paging.Ranking[Collocation]{}, err
	}

	return paging.NewRanking(sliceutil.Map(best, m.describePair), built), nil
}

// wordsPerCheck is how many words a loop takes between two looks at its context.
const wordsPerCheck = 4096

// WordCount is how often a word occurs.
type WordCount struct {
	Word  string `json:"word"`
	Count int64  `json:"count"`
}

// Words lists the words that start with a prefix, commonest first.
func (s *Service) Words(ctx context.Context, dataset, prefix string, page paging.Page) (paging.Ranking[WordCount], error) {
	if err := cmp.Or(check.DatasetName(dataset), paging.Check(page)); err != nil {
		return paging.Ranking[WordCount]{}, err
	}

	m, built, err := s.loader.Current(ctx, dataset)
	if err != nil {
		return paging.Ranking[WordCount]{}, err
	}

	prefix = m.tokenizer.Normalize(prefix)
	rows := []WordCount{}
	matches := 0

	for i, number := range m.commonest {
		if i%wordsPerCheck == 0 && ctx.Err() != nil {
			return paging.Ranking[WordCount]{}, ctx.Err()
		}

		word := m.words.Name(number)
		if !strings.HasPrefix(word, prefix) {
			continue
		}

		matches++
		if matches > page.Offset {
			rows = append(rows, WordCount{Word: word, Count: m.occurrences[number]})
		}
		if len(rows) == page.Limit {
			break
		}
	}

	return paging.NewRanking(rows, built), nil
}

// find returns a word's number, or an error that says why the model lacks it.
func (m *model) find(word string) (int32, error) {
	normalized := m.tokenizer.Normalize(word)
	if number, known := m.words.Number(normalized); known {
		return number, nil
	}

	for _, stopWord := range m.tokenizer.StopWords {
		if m.tokenizer.Normalize(stopWord) == normalized {
			return 0, problem.Errorf(problem.NotFound, "word_not_found",
				"%.80q is a stop word, so it is not counted. The setting texts.stop_words lists them.", word)
		}
	}

	return 0, problem.Errorf(problem.NotFound, "word_not_found",
		"No text of this dataset has the word %.80q. Case matters unless texts.lowercase is set; "+
			"/words?prefix= lists what there is.", word)
}

// describeNeighbor makes a row for a request that has named the pair's first word, so the row names only the second.
func (m *model) describeNeighbor(pair compute.Collocation) Collocation {
	row := Collocation{Word: m.words.Name(pair.Neighbor), Count: pair.Count, RelativeFrequency: pair.RelativeFrequency}
	if pair.Count > 0 {
		row.PMI = &pair.PMI
		row.LogDice = &pair.LogDice
		row.TScore = &pair.TScore
		row.LLR = &pair.LLR
	}

	return row
}

// describePair makes a row that names both words.
func (m *model) describePair(pair compute.Collocation) Collocation {
	row := m.describeNeighbor(pair)
	row.Word = m.words.Name(pair.Word)
	row.Neighbor = m.words.Name(pair.Neighbor)

	return row
}

// PairsTable exports every pair of words that meet, with all its figures.
func (s *Service) PairsTable() export.Table {
	return export.Table{
		Name:  "word-pairs",
		Model: Model,
		Columns: []tabular.Column{
			{Name: "word", Type: tabular.ID},
			{Name: "neighbor", Type: tabular.ID},
			{Name: "count", Type: tabular.Int},
			{Name: "relative_frequency", Type: tabular.Float},
			{Name: "pmi", Type: tabular.Float},
			{Name: "log_dice", Type: tabular.Float},
			{Name: "t_score", Type: tabular.Float},
			{Name: "llr", Type: tabular.Float},
		},
		// The comma is not among the separators. No word holds a comma before a space, so 1,000 does no harm.
		Line:  tabular.Line{Pattern: "({word}, {neighbor})\t{relative_frequency}", Separators: "\t\r\n"},
		Write: s.exportPairs,
	}
}

func (s *Service) exportPairs(ctx context.Context, e *export.Export) error {
	m, _, err := s.loader.Current(ctx, e.Query.Dataset)
	if err != nil {
		return err
	}

	for word := range int32(m.words.Len()) {
		if err := ctx.Err(); err != nil {
			return err
		}

		neighbors, _ := m.pairs.Row(word)
		for i, neighbor := range neighbors {
			if (i+1)%wordsPerCheck == 0 && ctx.Err() != nil {
				return ctx.Err()
			}

			pair := m.pairs.Pair(word, neighbor)

			e.Out.Text(m.words.Name(word))
			e.Out.Text(m.words.Name(neighbor))
			e.Out.Int(pair.Count)
			e.Out.Float(pair.RelativeFrequency)
			e.Out.Float(pair.PMI)
			e.Out.Float(pair.LogDice)
			e.Out.Float(pair.TScore)
			e.Out.Float(pair.LLR)

			if err := e.Out.EndRow(); err != nil {
				return err
			}
		}
	}

	return nil
}
