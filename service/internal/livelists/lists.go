package livelists

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/covisit/covisit/internal/live"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/sliceutil"
)

// What a row's source is called in an answer.
const (
	sourceModel    = "model"
	sourceTrending = "trending"
)

const maxHops = 3

// A figure is what related items can be sorted by.
type figure struct {
	sortBy live.Figure
	value  func(live.Related) float64
}

const defaultFigure = "relatedness"

var figures = map[string]figure{
	"relatedness": {live.ByRelatedness, func(r live.Related) float64 { return r.Relatedness }},
	"together":    {live.ByTogether, func(r live.Related) float64 { return float64(r.Together) }},
	"confidence":  {live.ByConfidence, func(r live.Related) float64 { return r.Confidence }},
	"lift":        {live.ByLift, func(r live.Related) float64 { return r.Lift }},
}

var figureNames = slices.Sorted(maps.Keys(figures))

// RelatedItem is an item that is played together with another.
type RelatedItem struct {
	Item        string  `json:"item"`
	Title       string  `json:"title,omitempty"`
	Together    int64   `json:"together"`
	Relatedness float64 `json:"relatedness"`
	Confidence  float64 `json:"confidence"`
	Lift        float64 `json:"lift"`
}

// RelatedQuery asks for a page of related items.
type RelatedQuery struct {
	itemlist.ItemQuery
	// Sort names a figure; the default is "relatedness".
	Sort string
}

// Related lists the items that viewers play in the same window as an item.
func (s *Service) Related(ctx context.Context, q RelatedQuery, item string) (paging.Ranking[RelatedItem], error) {
	err := cmp.Or(itemlist.Check(q.ItemQuery), check.ID("item", item), check.EmptyOrOneOf("sort", q.Sort, figureNames...))
	if err != nil {
		return paging.Ranking[RelatedItem]{}, err
	}

	by := figures[cmp.Or(q.Sort, defaultFigure)]

	return answer(ctx, s, q.ItemQuery, func(reader live.Reader, list *itemlist.List) ([]RelatedItem, error) {
		var err error
		rows := rankRelated(list, by, func(q live.Query) (related []live.Related) {
			related, err = reader.Related(ctx, item, by.sortBy, q)
			return related
		})

		return rows, err
	})
}

// rankRelated makes a page of one item's related items, which best finds in a counter or in a snapshot of one.
func rankRelated(list *itemlist.List, by figure, best func(live.Query) []live.Related) []RelatedItem {
	source := func(q itemlist.SourceQuery) []live.Related { return best(live.Query{Limit: q.Limit, Skip: q.Skip}) }
	asCandidate := func(r live.Related) itemlist.Candidate { return itemlist.Candidate{Item: r.Item, Score: by.value(r)} }

	return sliceutil.Map(itemlist.RankRecords(list, source, asCandidate), func(r live.Related) RelatedItem {
		return RelatedItem{
			Item:        r.Item,
			Title:       list.Title(r.Item),
			Together:    r.Together,
			Relatedness: r.Relatedness,
			Confidence:  r.Confidence,
			Lift:        r.Lift,
		}
	})
}

// TrendingItem is an item with its plays over the horizon.
type TrendingItem struct {
	Item  string `json:"item"`
	Title string `json:"title,omitempty"`
	Plays int64  `json:"plays"`
}

// Trending lists items by their plays over the horizon.
func (s *Service) Trending(ctx context.Context, q itemlist.ItemQuery) (paging.Ranking[TrendingItem], error) {
	if err := itemlist.Check(q); err != nil {
		return paging.Ranking[TrendingItem]{}, err
	}

	return answer(ctx, s, q, func(reader live.Reader, list *itemlist.List) ([]TrendingItem, error) {
		var err error
		rows := list.Rank(trendingSource(ctx, reader, &err))

		return sliceutil.Map(rows, func(row itemlist.Row) TrendingItem {
			return TrendingItem{Item: row.Item, Title: list.Title(row.Item), Plays: int64(row.Score)}
		}), err
	})
}

// trendingSource puts any error in *failure, since a source cannot return one.
func trendingSource(ctx context.Context, reader live.Reader, failure *error) itemlist.Source {
	best := func(q itemlist.SourceQuery) []itemlist.Candidate {
		trending, err := reader.Trending(ctx, live.Query{Limit: q.Limit, Skip: q.Skip, Among: q.Among})
		if err != nil {
			*failure = err
		}

		return sliceutil.Map(trending, candidate)
	}

	return itemlist.Source{Name: sourceTrending, Best: best}
}

// UpNextQuery asks for a page of what a viewer might play next.
type UpNextQuery struct {
	itemlist.ItemQuery
	// Hops is the length of the longest walk, from 1 to 3.
	Hops int
	// NoFallback leaves a list short that the walks cannot fill.
	NoFallback bool
}

// UpNext lists items that walks along related items reach from those that a user has played.
func (s *Service) UpNext(ctx context.Context, q UpNextQuery, user string) (itemlist.ScoredPage, error) {
	err := cmp.Or(itemlist.Check(q.ItemQuery), check.ID("user", user), check.Between("hops", q.Hops, 1, maxHops))
	if err != nil {
		return itemlist.ScoredPage{}, err
	}

	return answer(ctx, s, q.ItemQuery, func(reader live.Reader, list *itemlist.List) ([]itemlist.ScoredItem, error) {
		return upNext(ctx, reader, list, q, user)
	})
}

// upNext makes the page: the items that the walks reach, and then the trending items that the user has not played.
func upNext(
	ctx context.Context, reader live.Reader, list *itemlist.List, q UpNextQuery, user string,
) ([]itemlist.ScoredItem, error) {
	walks, err := reader.Walks(ctx, user, q.Hops)
	if err != nil {
		return nil, err
	}

	// reached keeps the reasons for each of the first source's candidates.
	var reached []live.Next

	walk := func(want itemlist.SourceQuery) []itemlist.Candidate {
		// Explaining is costly, and the rows before the page need none.
		reached, err = walks.Best(ctx, live.Query{Limit: want.Limit, Skip: want.Skip, Unexplained: q.Page.Offset})

		return sliceutil.Map(reached, func(next live.Next) itemlist.Candidate { return candidate(next.Scored) })
	}

	sources := []itemlist.Source{{Name: sourceModel, Best: walk}}
	if !q.NoFallback {
		unplayed := trendingSource(ctx, reader, &err).Without(walks.Played)
		unplayed.Fallback = true
		sources = append(sources, unplayed)
	}

	rows := list.Rank(sources...)
	if err != nil {
		return nil, err
	}

	page := list.ScoredItems(rows)

	for i, row := range rows {
		page[i].Because = []itemlist.Reason{}
		if row.Source != sourceModel {
			continue
		}

		for _, term := range reached[row.Index].Because {
			page[i].Because = list.AppendReason(page[i].Because, term.Item, term.Score)
		}
	}

	return page, nil
}

func candidate(scored live.Scored) itemlist.Candidate {
	return itemlist.Candidate{Item: scored.Item, Score: scored.Score}
}
