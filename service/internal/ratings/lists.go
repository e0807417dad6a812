package ratings

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/sliceutil"
	"github.com/covisit/covisit/store"
)

// maxAttempts bounds how often a list is started again because a build replaced the results under it.
const maxAttempts = 5

// A pageFunc makes the rows of a page from a model.
type pageFunc[Row any] func(*model, *itemlist.List) ([]Row, error)

// answer makes a page from the dataset's current model and catalog.
func answer[Row any](ctx context.Context, s *Service, q itemlist.ItemQuery, page pageFunc[Row]) (paging.Ranking[Row], error) {
	versions, err := s.store.ModelVersions(ctx, q.Dataset, Model)
	if err != nil {
		return paging.Ranking[Row]{}, err
	}

	space := s.newReadMemory(q.Dataset, q.Page)
	defer space.end(ctx)

	return answerAt(ctx, s, q, versions, space, page)
}

// answerAt is answer for a caller that has just read the versions, and spares a query. It counts the memory of
// making a page in space.
//
// A paged model reads rows while it answers, and a build may have replaced them. The page is then made again from
// the new results, so that it never mixes two builds.
func answerAt[Row any](
	ctx context.Context, s *Service, q itemlist.ItemQuery, versions store.Versions, space *readMemory, page pageFunc[Row],
) (paging.Ranking[Row], error) {
	for attempt := 1; ; attempt++ {
		ranking, err := tryAnswer(ctx, s, q, versions, space, page)
		if !errors.Is(err, store.ErrResultsReplaced) || attempt == maxAttempts {
			return ranking, err
		}

		versions, err = s.store.ModelVersions(ctx, q.Dataset, Model)
		if err != nil {
			return paging.Ranking[Row]{}, err
		}
	}
}

func tryAnswer[Row any](
	ctx context.Context, s *Service, q itemlist.ItemQuery, versions store.Versions, space *readMemory, page pageFunc[Row],
) (paging.Ranking[Row], error) {
	m, built, err := s.loader.At(ctx, q.Dataset, versions)
	if err != nil {
		return paging.Ranking[Row]{}, err
	}

	items, err := s.catalogs.Snapshot(ctx, versions)
	if err != nil {
		return paging.Ranking[Row]{}, err
	}

	defer space.shrinkTo(space.bytes)
	if err := space.add(ctx, rankingBytes(q.Page, m.items.Len())); err != nil {
		return paging.Ranking[Row]{}, err
	}

	list := itemlist.New(q, items)

	rows, err := page(m, list)
	if err != nil {
		return paging.Ranking[Row]{}, err
	}

	return paging.NewRanking(rows, list.WithCatalogVersion(built)), nil
}

// SimilarQuery asks for a page of similar items.
type SimilarQuery struct {
	itemlist.ItemQuery
	// NoFallback leaves the list of an item that nobody rated empty.
	NoFallback bool
}

// Similar lists the items that go with an item. For one that nobody rated, it lists the popular items of its
// categories.
func (s *Service) Similar(ctx context.Context, q SimilarQuery, item string) (itemlist.ScoredPage, error) {
	if err := cmp.Or(itemlist.Check(q.ItemQuery), check.ID("item", item)); err != nil {
		return itemlist.ScoredPage{}, err
	}

	return answer(ctx, s, q.ItemQuery, func(m *model, list *itemlist.List) ([]itemlist.ScoredItem, error) {
		var sources []itemlist.Source

		if number, rated := m.items.Number(item); rated {
			// An item's row of the matrix is what a user would get who liked that item alone.
			itself := []compute.Scored{{Item: number, Score: 1}}

			weights, release, err := m.acquire(ctx, scoring{preferences: itself})
			if err != nil {
				return nil, err
			}
			defer release()

			sources = append(sources, m.scoredSource(weights, itself, []int32{number}))
		} else if !q.NoFallback {
			categories := func() []string { return list.Catalog().Find(item).Categories }
			sources = append(sources, m.categoryFallback(list.Catalog(), categories))
		}

		return list.ScoredItems(list.Rank(sources...)), nil
	})
}

// Popular lists items by the number of users who rated them.
func (s *Service) Popular(ctx context.Context, q itemlist.ItemQuery) (itemlist.ScoredPage, error) {
	if err := itemlist.Check(q); err != nil {
		return itemlist.ScoredPage{}, err
	}

	return answer(ctx, s, q, func(m *model, list *itemlist.List) ([]itemlist.ScoredItem, error) {
		return list.ScoredItems(list.Rank(m.popularSource())), nil
	})
}

// Rating is a user's rating of an item.
type Rating struct {
	Item   string     `json:"item"`
	Title  string     `json:"title,omitempty"`
	Rating float64    `json:"rating"`
	Time   *time.Time `json:"time"`
}

// UserRatings lists a user's ratings as of now, highest first. It needs no build.
func (s *Service) UserRatings(ctx context.Context, q itemlist.ItemQuery, user string) (paging.Ranking[Rating], error) {
	if err := cmp.Or(itemlist.Check(q), check.ID("user", user)); err != nil {
		return paging.Ranking[Rating]{}, err
	}

	space := s.newReadMemory(q.Dataset, q.Page)
	defer space.end(ctx)

	const withTimes = true
	versions, stored, err := s.ratingsOf(ctx, space, user, withTimes)
	if err != nil {
		return paging.Ranking[Rating]{}, err
	}

	// The rows have one source, and need no selection.
	if err := space.add(ctx, rankingBytes(q.Page, len(stored))/2); err != nil {
		return paging.Ranking[Rating]{}, err
	}

	items, err := s.catalogs.Snapshot(ctx, versions)
	if err != nil {
		return paging.Ranking[Rating]{}, err
	}

	// The ratings are stored in order of item, so a stable sort leaves ties in that order.
	highest := func(q itemlist.SourceQuery) []store.Rating {
		kept := slices.DeleteFunc(stored, func(r store.Rating) bool { return q.Skip(r.Item) })
		slices.SortStableFunc(kept, func(a, b store.Rating) int { return cmp.Compare(b.Value, a.Value) })

		return kept[:min(q.Limit, len(kept))]
	}

	list := itemlist.New(q, items)
	page := itemlist.RankRecords(list, highest, func(r store.Rating) itemlist.Candidate {
		return itemlist.Candidate{Item: r.Item, Score: r.Value}
	})

	rows := sliceutil.Map(page, func(r store.Rating) Rating {
		row := Rating{Item: r.Item, Title: list.Title(r.Item), Rating: r.Value}
		if !r.Time.IsZero() {
			row.Time = new(r.Time)
		}

		return row
	})

	return paging.Ranking[Rating]{Results: rows, Version: versions.Data + items.Version(), BuiltAt: versions.BuiltAt}, nil
}
