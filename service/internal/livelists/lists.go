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
	itemlist.Details
}

// RelatedQuery asks for a page of related items.
type RelatedQuery struct {
	itemlist.ItemQuery
	// Sort names a figure; the default is "relatedness".
	Sort string
}

// Related lists the items that users play in the same window as an item.
func (s *Service) Related(ctx context.Context, q RelatedQuery, item string) (paging.Ranking[RelatedItem], error) {
	err := cmp.Or(itemlist.Check(q.ItemQuery), check.ID("item", item), check.EmptyOrOneOf("sort", q.Sort, figureNames...))
	if err != nil {
		return paging.Ranking[RelatedItem]{}, err
	}

	by := figures[cmp.Or(q.Sort, defaultFigure)]

	request := itemlist.Request{ItemQuery: q.ItemQuery, Anchor: item}

	return answer(ctx, s, request, func(reader live.Reader, list *itemlist.List) ([]RelatedItem, error) {
		list.NoteIfEmpty("No item that can be listed was played with this one as often as events.min_support asks, " +
			"within events.horizon_seconds.")

		return rankRelated(ctx, list, by, func(q live.Query) []live.Related {
			related, err := reader.Related(ctx, item, by.sortBy, q)
			list.Fail(err)

			return related
		})
	})
}

// rankRelated makes a page of one item's related items, which best finds in a counter or in a snapshot of one.
func rankRelated(
	ctx context.Context, list *itemlist.List, by figure, best func(live.Query) []live.Related,
) ([]RelatedItem, error) {
	source := func(q itemlist.SourceQuery) []live.Related { return best(live.Query{Limit: q.Limit, Skip: q.Skip}) }

	// An expression could keep the counts locked for seconds.
	if list.HasFilter() {
		unfiltered := &itemlist.Prefix[live.Related]{
			Top:    func(limit int) []live.Related { return best(live.Query{Limit: limit}) },
			ItemOf: func(r live.Related) string { return r.Item },
		}
		source = unfiltered.Best
	}

	asCandidate := func(r live.Related) itemlist.Candidate { return itemlist.Candidate{Item: r.Item, Score: by.value(r)} }

	page, err := itemlist.RankRecords(ctx, list, source, asCandidate)

	return sliceutil.Map(page, func(ranked itemlist.Ranked[live.Related]) RelatedItem {
		r := ranked.Record
		row := RelatedItem{Item: r.Item, Together: r.Together, Relatedness: r.Relatedness, Confidence: r.Confidence, Lift: r.Lift}
		row.Title, row.Details = list.Describe(ranked.Row)

		return row
	}), err
}

// UpNextQuery asks for a page of what a user might play next.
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

	request := itemlist.Request{ItemQuery: q.ItemQuery}

	return answer(ctx, s, request, func(reader live.Reader, list *itemlist.List) ([]itemlist.ScoredItem, error) {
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

	const keepPlayed = false
	reached, explain := walkSource(ctx, walks, keepPlayed)

	sources := []itemlist.Source{reached}
	if q.NoFallback {
		list.NoteIfEmpty("No item that can be listed is related to this user's plays in the horizon, and fallback=false.")
	} else {
		unplayed := trendingSource(ctx, reader, list).Without(walks.Played)
		unplayed.Fallback = true
		sources = append(sources, unplayed)
	}

	page, err := list.RankScored(ctx, sources...)
	if err != nil {
		return nil, err
	}

	return page, list.Explain(page, map[string]itemlist.Explainer{sourceModel: explain})
}

// walkSource lists the items that walks reach.
func walkSource(ctx context.Context, walks *live.Walks, keepPlayed bool) (itemlist.Source, itemlist.Explainer) {
	best := func(q itemlist.SourceQuery) []itemlist.Candidate {
		return sliceutil.Map(walks.Best(live.Query{Limit: q.Limit, Skip: q.Skip, KeepPlayed: keepPlayed}), candidate)
	}

	explain := func(items []string) ([][]itemlist.Candidate, error) {
		explained, err := walks.Explain(ctx, items)

		return sliceutil.Map(explained, func(terms []live.Scored) []itemlist.Candidate { return sliceutil.Map(terms, candidate) }), err
	}

	return itemlist.Source{Name: sourceModel, Best: best}, explain
}

func candidate(scored live.Scored) itemlist.Candidate {
	return itemlist.Candidate{Item: scored.Item, Score: scored.Score}
}
