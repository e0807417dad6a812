package livelists

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/covisit/covisit/internal/live"
	"github.com/covisit/covisit/internal/rank"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/sliceutil"
	"github.com/covisit/covisit/store"
)

// What scenarios call the sources, besides sourceTrending.
const (
	sourceUpNext  = "up-next"
	sourceRelated = "related"
	sourceRising  = "rising"
)

// scenarioHops is the length of the longest walk in a scenario, which is the route's default.
const scenarioHops = 2

// Product offers what is up next, related items, and trending and rising items to scenarios.
func (s *Service) Product() itemlist.Product {
	return itemlist.Product{
		Model: Model,
		Kind:  store.KindEvents,
		Sources: map[string]itemlist.Start{
			sourceUpNext:   itemlist.FromUser,
			sourceRelated:  itemlist.FromItems,
			sourceTrending: itemlist.FromNothing,
			sourceRising:   itemlist.FromNothing,
		},
		Open: func(subject itemlist.Subject, list *itemlist.List) itemlist.View {
			return &view{service: s, subject: subject, list: list}
		},
	}
}

// view implements itemlist.View.
type view struct {
	service *Service
	subject itemlist.Subject
	list    *itemlist.List

	// reading is nil until it is needed.
	reading *reading
}

func (v *view) reader(ctx context.Context) (live.Reader, error) {
	if v.reading == nil {
		const reachable = true // The versions have just been read.

		begun, err := v.service.beginReading(ctx, v.subject.Dataset, v.subject.Versions, reachable)
		if err != nil {
			return live.Reader{}, err
		}
		v.reading = &begun
	}

	return v.reading.reader(ctx), nil
}

func (v *view) Source(ctx context.Context, name string) (itemlist.Source, itemlist.Explainer, error) {
	reader, err := v.reader(ctx)
	if err != nil {
		return itemlist.Source{}, nil, err
	}

	switch name {
	case sourceTrending:
		return trendingSource(ctx, reader, v.list), nil, nil

	case sourceRising:
		source, err := risingSource(ctx, reader, v.list)

		return source, nil, err

	case sourceRelated:
		sums, err := sumRelated(ctx, reader, v.subject.Items)

		return itemlist.Source{Best: sums.best}, sums.explain, err

	default:
		walks, err := reader.Walks(ctx, v.subject.User, scenarioHops, v.subject.Items...)
		if err != nil {
			return itemlist.Source{}, nil, err
		}

		source, explain := walkSource(ctx, walks, v.subject.IncludeSeen)

		return source, explain, nil
	}
}

func (v *view) History(ctx context.Context) (itemlist.History, error) {
	reader, err := v.reader(ctx)
	if err != nil {
		return itemlist.History{}, err
	}

	const noSteps = 0
	walks, err := reader.Walks(ctx, v.subject.User, noSteps)
	if err != nil {
		return itemlist.History{}, err
	}

	return itemlist.History{Has: walks.Played, Liked: walks.NewestPlays}, nil
}

func (v *view) Exposure(ctx context.Context, items []string) ([]int64, error) {
	reader, err := v.reader(ctx)
	if err != nil {
		return nil, err
	}

	return reader.Plays(ctx, items)
}

func (v *view) Close(context.Context) {
	if v.reading != nil {
		v.reading.end()
	}
}

// relatedTerms has, for each item that is related to any of some others, its relatedness to each of those.
type relatedTerms map[string][]itemlist.Candidate

// sumRelated reads all the related items of each item. The items must be sorted, since how a sum rounds depends on the
// order of its terms.
func sumRelated(ctx context.Context, reader live.Reader, items []string) (relatedTerms, error) {
	// A term takes this much if its item is new to the map. A few need no reservation.
	const termBytes, unreserved = 112, 1 << 20

	terms := relatedTerms{}
	pending := 0

	for _, item := range items {
		all, err := reader.Related(ctx, item, live.ByRelatedness, live.Query{Limit: math.MaxInt32})
		if err != nil {
			return nil, err
		}

		pending += termBytes * len(all)
		if pending > unreserved {
			if err := reader.Reserve(pending); err != nil {
				return nil, err
			}
			pending = 0
		}

		for _, related := range all {
			terms[related.Item] = append(terms[related.Item], itemlist.Candidate{Item: item, Score: related.Relatedness})
		}
	}

	return terms, nil
}

func (r relatedTerms) best(q itemlist.SourceQuery) []itemlist.Candidate {
	var top rank.Top[string]
	top.Reset(q.Limit, 0)

	for item, terms := range r {
		sum := 0.0
		for _, term := range terms {
			sum += term.Score
		}

		if top.Admits(item, sum) && !q.Skip(item) {
			top.Add(rank.Entry[string]{Item: item, Score: sum})
		}
	}

	return itemlist.Candidates(top.Best())
}

// explain is an itemlist.Explainer.
func (r relatedTerms) explain(items []string) ([][]itemlist.Candidate, error) {
	return sliceutil.Map(items, func(item string) []itemlist.Candidate {
		terms := slices.Clone(r[item])
		slices.SortStableFunc(terms, func(a, b itemlist.Candidate) int { return cmp.Compare(b.Score, a.Score) })

		return terms[:min(itemlist.MaxReasons, len(terms))]
	}), nil
}
