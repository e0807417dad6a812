package words

import (
	"cmp"
	"context"
	"slices"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/tabular"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/export"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/sliceutil"
)

// Pairs lists the strongest pairs of the whole corpus.
func (s *Service) Pairs(ctx context.Context, q Query) (paging.Ranking[Collocation], error) {
	if err := cmp.Or(q.check(), paging.Check(q.Page)); err != nil {
		return paging.Ranking[Collocation]{}, err
	}

	// Searches take turns, so this request may have the results for a while.
	ctx, releaseResults := s.loader.Registry.Cache().Hold(ctx)
	defer releaseResults()

	m, built, err := s.loader.Current(ctx, q.Dataset)
	if err != nil {
		return paging.Ranking[Collocation]{}, err
	}

	var orders *commonerOrders
	if q.WithoutMirrors {
		orders, err = s.findCommonerOrders(ctx, q.Dataset, m)
		if err != nil {
			return paging.Ranking[Collocation]{}, err
		}
	}

	best, err := m.strongest.page(ctx, s.budget, q.forCompute("llr"), orders)
	if err != nil {
		return paging.Ranking[Collocation]{}, err
	}

	return paging.NewRanking(sliceutil.Map(best, m.describePair), built), nil
}

// describePair makes a row that names both words.
func (m *model) describePair(pair compute.Collocation) Collocation {
	row := describeNeighbor(m.words.Name(pair.Word), pair)
	row.Neighbor = m.words.Name(pair.Neighbor)

	return row
}

// PairsTable exports every pair of words that meet, with all its figures.
func (s *Service) PairsTable() export.Table {
	return export.Table{
		Name:    "word-pairs",
		Model:   Model,
		Columns: slices.Concat([]tabular.Column{{Name: "word", Type: tabular.ID}, {Name: "neighbor", Type: tabular.ID}}, figureColumns),
		Takes:   []string{"mirrored", "min_count"},
		// The comma is not among the separators. No word holds a comma before a space, so 1,000 does no harm.
		Line: tabular.Line{Pattern: "({word}, {neighbor})\t{relative_frequency}", Separators: "\t\r\n"},
		Check: func(_ context.Context, e *export.Export) error {
			return check.NotNegative("min_count", e.Query.MinCount)
		},
		Write: s.exportPairs,
	}
}

func (s *Service) exportPairs(ctx context.Context, e *export.Export) error {
	m, _, err := s.loader.Current(ctx, e.Query.Dataset)
	if err != nil {
		return err
	}

	var orders *commonerOrders
	if e.Query.WithoutMirrors {
		orders, err = s.findCommonerOrders(ctx, e.Query.Dataset, m)
		if err != nil {
			return err
		}
	}

	var seen uint
	for word := range int32(m.words.Len()) {
		neighbors, counts := m.pairs.Row(word)
		for i, neighbor := range neighbors {
			seen++
			if seen%wordsPerCheck == 1 && ctx.Err() != nil {
				return ctx.Err()
			}

			if int64(counts[i]) < e.Query.MinCount || (orders != nil && !orders.Test(seen-1)) {
				continue
			}

			e.Out.Text(m.words.Name(word))
			e.Out.Text(m.words.Name(neighbor))
			writeFigures(e.Out, m.pairs.Pair(word, neighbor))

			if err := e.Out.EndRow(); err != nil {
				return err
			}
		}
	}

	return nil
}
