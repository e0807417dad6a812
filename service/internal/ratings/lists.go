package ratings

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/sliceutil"
	"github.com/covisit/covisit/store"
)

// A pageFunc makes the rows of a page from a model.
type pageFunc[Row any] func(*model, *itemlist.List) ([]Row, error)

// answer makes a page from the dataset's current model and catalog.
func answer[Row any](ctx context.Context, s *Service, q itemlist.Request, page pageFunc[Row]) (paging.Ranking[Row], error) {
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
func answerAt[Row any](
	ctx context.Context, s *Service, q itemlist.Request, versions store.Versions, space *readMemory, page pageFunc[Row],
) (paging.Ranking[Row], error) {
	makePage := func() (paging.Ranking[Row], error) { return tryAnswer(ctx, s, q, versions, space, page) }

	readVersions := func() (err error) {
		versions, err = s.store.ModelVersions(ctx, q.Dataset, Model)
		return err
	}

	return itemlist.RetryIfReplaced(makePage, readVersions)
}

func tryAnswer[Row any](
	ctx context.Context, s *Service, q itemlist.Request, versions store.Versions, space *readMemory, page pageFunc[Row],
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

	list, err := itemlist.New(q, items)
	if err != nil {
		return paging.Ranking[Row]{}, err
	}

	if m.items.Len() == 0 {
		list.NoteMissingData(ctx, s.store, store.KindRatings)
	}

	rows, err := page(m, list)
	if err != nil {
		return paging.Ranking[Row]{}, err
	}

	return itemlist.NewRanking(list, rows, built), nil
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

	request := itemlist.Request{ItemQuery: q.ItemQuery, Anchor: item}

	return answer(ctx, s, request, func(m *model, list *itemlist.List) ([]itemlist.ScoredItem, error) {
		if _, rated := m.items.Number(item); rated {
			list.NoteIfEmpty("No other item that can be listed shares a user with this one; see `alike`.")

			return list.RankScored(ctx, m.similarScorer(ctx, list, []string{item}).source())
		}

		if m.items.Len() > 0 {
			list.Note("Nobody had rated this item at the last build, so it has no similar items of its own. " +
				"`alike` finds items by title, categories and properties.")
		}
		if q.NoFallback {
			return list.RankScored(ctx)
		}

		categories := func() []string { return list.Catalog().Find(item).Categories }

		return list.RankScored(ctx, m.categoryFallback(list.Catalog(), categories))
	})
}

// Popular lists items by the number of users who rated them.
func (s *Service) Popular(ctx context.Context, q itemlist.ItemQuery) (itemlist.ScoredPage, error) {
	if err := itemlist.Check(q); err != nil {
		return itemlist.ScoredPage{}, err
	}

	return answer(ctx, s, itemlist.Request{ItemQuery: q}, func(m *model, list *itemlist.List) ([]itemlist.ScoredItem, error) {
		return list.RankScored(ctx, m.popularSource())
	})
}

// Rating is a user's rating of an item.
type Rating struct {
	Item   string     `json:"item"`
	Title  string     `json:"title,omitempty"`
	Rating float64    `json:"rating"`
	Time   *time.Time `json:"time"`
	itemlist.Details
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

	if err := space.add(ctx, rankingBytes(q.Page, len(stored))); err != nil {
		return paging.Ranking[Rating]{}, err
	}

	items, err := s.catalogs.Snapshot(ctx, versions)
	if err != nil {
		return paging.Ranking[Rating]{}, err
	}

	list, err := itemlist.New(itemlist.Request{ItemQuery: q}, items)
	if err != nil {
		return paging.Ranking[Rating]{}, err
	}

	if versions.Data == 0 {
		list.NoteMissingData(ctx, s.store, store.KindRatings)
	}
	if len(stored) == 0 {
		list.NoteIfEmpty("This user has no ratings.")
	}

	rows, err := rankRatings(ctx, list, stored)
	if err != nil {
		return paging.Ranking[Rating]{}, err
	}

	return itemlist.NewRanking(list, rows, paging.AsOf(versions.Data, versions.BuiltAt)), nil
}

// rankRatings makes a page of ratings that are in order of item. It changes their order.
func rankRatings(ctx context.Context, list *itemlist.List, stored []store.Rating) ([]Rating, error) {
	// A stable sort leaves ties in order of item.
	slices.SortStableFunc(stored, func(a, b store.Rating) int { return cmp.Compare(b.Value, a.Value) })

	highest := func(q itemlist.SourceQuery) []store.Rating {
		return itemlist.FirstRecords(q, stored, func(r store.Rating) string { return r.Item })
	}

	page, err := itemlist.RankRecords(ctx, list, highest, func(r store.Rating) itemlist.Candidate {
		return itemlist.Candidate{Item: r.Item, Score: r.Value}
	})

	return sliceutil.Map(page, func(ranked itemlist.Ranked[store.Rating]) Rating {
		row := Rating{Item: ranked.Record.Item, Rating: ranked.Record.Value}
		row.Title, row.Details = list.Describe(ranked.Row)
		if !ranked.Record.Time.IsZero() {
			row.Time = new(ranked.Record.Time)
		}

		return row
	}), err
}
