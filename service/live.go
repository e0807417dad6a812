package service

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/covisit/covisit/internal/live"
	"github.com/covisit/covisit/internal/rank"
)

const (
	sourceTrending = "trending"
	maxHops        = 3
)

var liveFigures = map[string]live.Figure{
	"relatedness": live.ByRelatedness, "together": live.ByTogether, "confidence": live.ByConfidence, "lift": live.ByLift,
}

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
	ItemQuery
	// Sort names a figure; the default is "relatedness".
	Sort string
}

// Related lists the items that viewers play in the same window as an item.
func (s *Service) Related(ctx context.Context, q RelatedQuery, item string) (Ranking[RelatedItem], error) {
	if err := cmp.Or(q.check(), checkID("item", item), checkChoice("sort", q.Sort, slices.Sorted(maps.Keys(liveFigures))...)); err != nil {
		return Ranking[RelatedItem]{}, err
	}
	return liveList(ctx, s, q.ItemQuery, func(counts *live.Counter, best live.Query, filter itemFilter) []RelatedItem {
		return convert(counts.Related(item, liveFigures[cmp.Or(q.Sort, "relatedness")], best), filter.related)
	})
}

func (f itemFilter) related(r live.Related) RelatedItem {
	return RelatedItem{Item: r.Item, Title: f.title(r.Item), Together: r.Together, Relatedness: r.Relatedness, Confidence: r.Confidence, Lift: r.Lift}
}

// TrendingItem is an item with its plays over the horizon.
type TrendingItem struct {
	Item  string `json:"item"`
	Title string `json:"title,omitempty"`
	Plays int64  `json:"plays"`
}

// Trending lists items by their plays over the horizon.
func (s *Service) Trending(ctx context.Context, q ItemQuery) (Ranking[TrendingItem], error) {
	if err := q.check(); err != nil {
		return Ranking[TrendingItem]{}, err
	}
	return liveList(ctx, s, q, func(counts *live.Counter, best live.Query, filter itemFilter) []TrendingItem {
		return convert(counts.Trending(best), func(t live.Scored) TrendingItem {
			return TrendingItem{Item: t.Item, Title: filter.title(t.Item), Plays: int64(t.Score)}
		})
	})
}

// UpNextQuery asks for a page of what a viewer might play next.
type UpNextQuery struct {
	ItemQuery
	// Hops is the length of the longest walk, from 1 to 3.
	Hops int
	// NoFallback leaves a list short that the walks cannot fill.
	NoFallback bool
}

// UpNext lists items that walks along related items reach from those that a user has played.
func (s *Service) UpNext(ctx context.Context, q UpNextQuery, user string) (Ranking[ScoredItem], error) {
	if err := cmp.Or(q.check(), checkID("user", user)); err != nil {
		return Ranking[ScoredItem]{}, err
	}
	if q.Hops < 1 || q.Hops > maxHops {
		return Ranking[ScoredItem]{}, badParameter("hops is %d, but must be from 1 to %d.", q.Hops, maxHops)
	}
	hops := q.Hops
	return liveList(ctx, s, q.ItemQuery, func(counts *live.Counter, best live.Query, filter itemFilter) []ScoredItem {
		var next []live.Next
		sources := []rank.Source[string]{{Name: sourceModel, Best: func(q rank.Query[string]) []rank.Candidate[string] {
			next = counts.UpNext(user, hops, live.Query{Limit: q.Limit, Skip: q.Skip, Unexplained: best.Unexplained})
			return convert(next, func(n live.Next) rank.Candidate[string] { return rank.Candidate[string](n.Scored) })
		}}}
		if !q.NoFallback {
			sources = append(sources, rank.Source[string]{Name: sourceTrending, Fallback: true, Best: func(q rank.Query[string]) []rank.Candidate[string] {
				played := setOf(counts.Played(user))
				trending := counts.Trending(live.Query{Limit: q.Limit, Skip: func(item string) bool { return played[item] || q.Skip(item) }})
				return convert(trending, func(s live.Scored) rank.Candidate[string] { return rank.Candidate[string](s) })
			}})
		}
		return convert(rank.Pipeline[string]{Sources: sources, Drop: best.Skip, Limit: best.Limit}.Run(), func(r rank.Row[string]) ScoredItem {
			row := ScoredItem{Item: r.Item, Title: filter.title(r.Item), Score: r.Score, Source: r.Source, Because: []Reason{}}
			if r.Source == sourceModel {
				for _, term := range next[r.Index].Because {
					row.Because = filter.addReason(row.Because, term.Item, term.Score)
				}
			}
			return row
		})
	})
}
