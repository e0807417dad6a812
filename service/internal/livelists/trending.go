package livelists

import (
	"cmp"
	"context"
	"math"

	"github.com/covisit/covisit/internal/live"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/sliceutil"
)

// What trending items can be sorted by.
const (
	sortPlays  = "plays"
	sortRising = "rising"
)

// defaultSpan lets live.Reader.Recent choose the span.
const defaultSpan = 0

// TrendingItem is an item with its plays over the horizon, or over the span that was asked for.
type TrendingItem struct {
	Item  string `json:"item"`
	Title string `json:"title,omitempty"`
	Plays int64  `json:"plays"`
	// EarlierPlays, ExpectedPlays and Growth are set only in a list of rising items, as in [live.RecentItem].
	EarlierPlays  *int64   `json:"earlier_plays,omitempty"`
	ExpectedPlays *float64 `json:"expected_plays,omitempty"`
	Growth        *float64 `json:"growth,omitempty"`
	itemlist.Details
}

// TrendingQuery asks for a page of trending items.
type TrendingQuery struct {
	itemlist.ItemQuery
	// WithinSeconds, if not nil, counts only the plays in the newest windows that cover so many seconds.
	WithinSeconds *int64
	// Sort is "plays", the default, or "rising".
	Sort string
}

func (q TrendingQuery) check() error {
	if err := cmp.Or(itemlist.Check(q.ItemQuery), check.EmptyOrOneOf("sort", q.Sort, sortPlays, sortRising)); err != nil {
		return err
	}
	if q.WithinSeconds == nil {
		return nil
	}

	return check.Between("within_seconds", *q.WithinSeconds, 1, math.MaxInt64)
}

// Trending lists items by their plays in the newest windows, or by the growth of those over the windows before.
func (s *Service) Trending(ctx context.Context, q TrendingQuery) (paging.Ranking[TrendingItem], error) {
	if err := q.check(); err != nil {
		return paging.Ranking[TrendingItem]{}, err
	}

	span := int64(defaultSpan)
	if q.WithinSeconds != nil {
		span = *q.WithinSeconds
	}

	request := itemlist.Request{ItemQuery: q.ItemQuery}

	return answer(ctx, s, request, func(reader live.Reader, list *itemlist.List) ([]TrendingItem, error) {
		switch {
		case q.Sort == sortRising:
			return rankRising(ctx, reader, list, span)
		case span == defaultSpan || reader.Counter.CoversHorizon(span):
			return rankByPlays(ctx, list, trendingSource(ctx, reader, list))
		}

		recent, err := reader.Recent(ctx, span)
		if err != nil {
			return nil, err
		}

		return rankByPlays(ctx, list, mostPlayedSource(recent, list))
	})
}

// rankByPlays makes a page from a source whose scores are plays.
func rankByPlays(ctx context.Context, list *itemlist.List, source itemlist.Source) ([]TrendingItem, error) {
	// A row's score includes the boost, so the plays come from the source's own records.
	page, err := itemlist.RankRecords(ctx, list, source.Best, func(c itemlist.Candidate) itemlist.Candidate { return c })

	return sliceutil.Map(page, func(ranked itemlist.Ranked[itemlist.Candidate]) TrendingItem {
		row := TrendingItem{Item: ranked.Record.Item, Plays: int64(ranked.Record.Score)}
		row.Title, row.Details = list.Describe(ranked.Row)

		return row
	}), err
}

func rankRising(ctx context.Context, reader live.Reader, list *itemlist.List, span int64) ([]TrendingItem, error) {
	recent, err := reader.Recent(ctx, span)
	if err != nil {
		return nil, err
	}

	page, err := itemlist.RankRecords(ctx, list, risingRecords(recent, list), growthCandidate)
	if len(page) > 0 && !recent.HasEarlier() {
		list.Note("The horizon has no plays before the span to compare with, so the items go by their plays. " +
			"Lower within_seconds or events.window_seconds, or raise events.horizon_seconds.")
	}

	return sliceutil.Map(page, func(ranked itemlist.Ranked[live.RecentItem]) TrendingItem {
		r := ranked.Record
		row := TrendingItem{
			Item:          r.Item,
			Plays:         r.Plays,
			EarlierPlays:  &r.EarlierPlays,
			ExpectedPlays: &r.ExpectedPlays,
			Growth:        &r.Growth,
		}
		row.Title, row.Details = list.Describe(ranked.Row)

		return row
	}), err
}

// trendingSource lists items by their plays over the horizon.
func trendingSource(ctx context.Context, reader live.Reader, list *itemlist.List) itemlist.Source {
	best := func(q itemlist.SourceQuery) []itemlist.Candidate {
		trending, err := reader.Trending(ctx, live.Query{Limit: q.Limit, Skip: q.Skip, Among: q.Among})
		list.Fail(err)

		return sliceutil.Map(trending, candidate)
	}

	return itemlist.Source{Name: sourceTrending, Best: best}
}

// mostPlayedSource lists items by their plays in a span.
func mostPlayedSource(recent *live.Recent, list *itemlist.List) itemlist.Source {
	return itemlist.Source{Best: func(q itemlist.SourceQuery) []itemlist.Candidate {
		mostPlayed, err := recent.MostPlayed(live.Query{Limit: q.Limit, Skip: q.Skip})
		list.Fail(err)

		return sliceutil.Map(mostPlayed, func(r live.RecentItem) itemlist.Candidate {
			return itemlist.Candidate{Item: r.Item, Score: float64(r.Plays)}
		})
	}}
}

// risingSource lists items by their growth in the default span.
func risingSource(ctx context.Context, reader live.Reader, list *itemlist.List) (itemlist.Source, error) {
	recent, err := reader.Recent(ctx, defaultSpan)
	if err != nil {
		return itemlist.Source{}, err
	}

	records := risingRecords(recent, list)

	return itemlist.Source{Best: func(q itemlist.SourceQuery) []itemlist.Candidate {
		return sliceutil.Map(records(q), growthCandidate)
	}}, nil
}

func risingRecords(recent *live.Recent, list *itemlist.List) func(itemlist.SourceQuery) []live.RecentItem {
	return func(q itemlist.SourceQuery) []live.RecentItem {
		rising, err := recent.Rising(live.Query{Limit: q.Limit, Skip: q.Skip})
		list.Fail(err)

		return rising
	}
}

func growthCandidate(r live.RecentItem) itemlist.Candidate {
	return itemlist.Candidate{Item: r.Item, Score: r.Growth}
}
