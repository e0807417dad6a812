package ratings

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/store"
)

const (
	maxBatchUsers    = 1000
	maxExplainedRows = 100_000

	// usersPerRead is how many of a batch's users have their ratings in memory at once.
	usersPerRead = 64
)

// RecommendationQuery asks for a page of recommendations.
type RecommendationQuery struct {
	itemlist.ItemQuery
	// IncludeSeen keeps the items that the user rated.
	IncludeSeen bool
	// NoFallback leaves a list short that the model cannot fill.
	NoFallback bool
	// Explain gives each row the largest terms of its score.
	Explain bool
}

// Recommend lists items for a user, from the last build and the user's ratings as of now.
func (s *Service) Recommend(ctx context.Context, q RecommendationQuery, user string) (itemlist.ScoredPage, error) {
	if err := cmp.Or(itemlist.Check(q.ItemQuery), check.ID("user", user)); err != nil {
		return itemlist.ScoredPage{}, err
	}

	space := s.newReadMemory(q.Dataset, q.Page)
	defer space.end(ctx)

	const withTimes = false
	versions, rated, err := s.ratingsOf(ctx, space, user, withTimes)
	if err != nil {
		return itemlist.ScoredPage{}, err
	}

	request := itemlist.Request{ItemQuery: q.ItemQuery}

	return answerAt(ctx, s, request, versions, space, func(m *model, list *itemlist.List) ([]itemlist.ScoredItem, error) {
		return m.recommend(ctx, list, q, rated)
	})
}

// UserList is one user's recommendations.
type UserList struct {
	User    string                `json:"user"`
	Results []itemlist.ScoredItem `json:"results"`
}

// RecommendBatch is Recommend for each of the users, from one build.
func (s *Service) RecommendBatch(
	ctx context.Context, q RecommendationQuery, users []string,
) (paging.Ranking[UserList], error) {
	if err := cmp.Or(itemlist.Check(q.ItemQuery), checkBatch(q, users)); err != nil {
		return paging.Ranking[UserList]{}, err
	}

	space := s.newReadMemory(q.Dataset, q.Page)
	space.remedy = "Send fewer users, or lower limit or offset"
	defer space.end(ctx)

	// Short histories are counted only once they have been read. If batches waited for their turns only then, any number
	// of them could hold megabytes that nobody has reserved.
	if len(users)*shortHistoryBytes > largeRead {
		if err := space.takeTurn(ctx); err != nil {
			return paging.Ranking[UserList]{}, err
		}
	}

	// A batch can take long, and its own reservation could evict the results that it is using.
	ctx, release := s.loader.Registry.Cache().Hold(ctx)
	defer release()

	versions, err := s.store.ModelVersions(ctx, q.Dataset, Model)
	if err != nil {
		return paging.Ranking[UserList]{}, err
	}

	request := itemlist.Request{ItemQuery: q.ItemQuery}

	return answerAt(ctx, s, request, versions, space, func(m *model, list *itemlist.List) ([]UserList, error) {
		if err := space.setAnswer(ctx, int64(len(users))*listBytes(q, m.items.Len(), list)); err != nil {
			return nil, err
		}

		lists := make([]UserList, 0, len(users))
		for some := range slices.Chunk(users, usersPerRead) {
			err := s.eachHistory(ctx, space, versions.DatasetID, some, func(user string, rated []store.Rating) error {
				page, err := m.recommend(ctx, list, q, rated)
				if err != nil {
					return err
				}
				lists = append(lists, UserList{User: user, Results: page})

				return ctx.Err()
			})
			if err != nil {
				return nil, err
			}
		}

		return lists, nil
	})
}

// listBytes returns the most that one user's page takes in an answer, if there are so many items.
func listBytes(q RecommendationQuery, items int, list *itemlist.List) int64 {
	rowBytes := answerRowBytes + list.PropertyBytes()
	if q.Explain {
		rowBytes += reasonsBytes
	}

	return rowBytes * int64(min(q.Page.Limit, max(items-q.Page.Offset, 0)))
}

func checkBatch(q RecommendationQuery, users []string) error {
	if len(users) > maxBatchUsers {
		return problem.Errorf(problem.TooLarge, "too_many_users",
			"The batch has %d users, but may have %d at most. Send it in parts.", len(users), maxBatchUsers)
	}

	if q.Explain && len(users)*q.Page.Limit > maxExplainedRows {
		return problem.Errorf(problem.TooLarge, "too_many_users",
			"%d users with limit=%d make over the %d rows that a batch can explain. Send it in parts.",
			len(users), q.Page.Limit, maxExplainedRows)
	}

	for i, user := range users {
		if err := format.CheckID(user); err != nil {
			return problem.Errorf(problem.Unusable, "bad_body", "users[%d] cannot be used: %v.", i, err)
		}
	}

	return nil
}

// CartItem is an item that a visitor has shown interest in.
type CartItem struct {
	Item   string
	Rating float64
	// Unrated says that the visitor gave no rating. Rating is then ignored, and the item gets one that counts.
	Unrated bool
}

// RecommendForCart lists items for a visitor with these ratings, and stores nothing. Of a repeated item the last
// counts.
func (s *Service) RecommendForCart(ctx context.Context, q RecommendationQuery, cart []CartItem) (itemlist.ScoredPage, error) {
	if err := itemlist.Check(q.ItemQuery); err != nil {
		return itemlist.ScoredPage{}, err
	}

	space := s.newReadMemory(q.Dataset, q.Page)
	defer space.end(ctx)

	if err := space.add(ctx, cartItemBytes*int64(len(cart))); err != nil {
		return itemlist.ScoredPage{}, err
	}

	for i, item := range cart {
		if err := item.check(); err != nil {
			return itemlist.ScoredPage{}, problem.Errorf(problem.Unusable, "bad_body", "items[%d] cannot be used: %v.", i, err)
		}
	}

	versions, err := s.store.ModelVersions(ctx, q.Dataset, Model)
	if err != nil {
		return itemlist.ScoredPage{}, err
	}

	request := itemlist.Request{ItemQuery: q.ItemQuery}
	if len(cart) > 0 {
		request.Anchor = cart[0].Item
	}

	return answerAt(ctx, s, request, versions, space, func(m *model, list *itemlist.List) ([]itemlist.ScoredItem, error) {
		return m.recommend(ctx, list, q, m.ratingsOfCart(cart))
	})
}

func (c CartItem) check() error {
	if c.Unrated {
		return format.CheckID(c.Item)
	}

	return cmp.Or(format.CheckID(c.Item), format.CheckRating(c.Rating))
}

// ratingsOfCart returns one rating for each of a cart's items, in order of item.
func (m *model) ratingsOfCart(cart []CartItem) []store.Rating {
	rated := make([]store.Rating, len(cart))
	for i, item := range cart {
		rated[i] = store.Rating{Item: item.Item, Value: item.Rating}
		if item.Unrated {
			rated[i].Value = m.impliedRating()
		}
	}

	return keepLast.merge(nil, rated)
}

// impliedRating returns the rating of an item that a request names without one. That is 1, unless it takes more to count.
func (m *model) impliedRating() float64 {
	if least := m.settings.MinRating; least != nil {
		return max(1, *least)
	}

	return 1
}

// recommend makes the page for somebody with these ratings, which must be in order of item. The model's scores come
// first, then the popular items of the rated items' categories, and then the popular items of all.
func (m *model) recommend(
	ctx context.Context, list *itemlist.List, q RecommendationQuery, rated []store.Rating,
) ([]itemlist.ScoredItem, error) {
	scorer := m.userScorer(ctx, list, rated, q.IncludeSeen)

	sources := []itemlist.Source{scorer.source()}
	if q.NoFallback {
		list.NoteIfEmpty("No item that can be listed goes with this user's ratings, and fallback=false.")
	} else {
		sources = append(sources, m.fallbacks(list.Catalog(), rated, q.IncludeSeen)...)
	}

	page, err := list.RankScored(ctx, sources...)
	if err != nil || !q.Explain {
		return page, err
	}

	return page, list.Explain(page, map[string]itemlist.Explainer{sourceModel: scorer.explain})
}

// fallbacks returns the sources that top up the list of somebody with these ratings, in turn.
func (m *model) fallbacks(items *catalog.Snapshot, rated []store.Rating, includeSeen bool) []itemlist.Source {
	sources := []itemlist.Source{
		m.categoryFallback(items, func() []string { return m.categoriesOf(rated, items) }),
		m.popularFallback(),
	}
	if includeSeen {
		return sources
	}

	seen := func(id string) bool { return hasRated(rated, id) }
	for i, source := range sources {
		sources[i] = source.Without(seen)
	}

	return sources
}

// categoriesOf returns the distinct categories of the items that are liked, in no particular order.
func (m *model) categoriesOf(rated []store.Rating, items *catalog.Snapshot) []string {
	categories := map[string]bool{}
	for _, rating := range rated {
		if !m.isLike(rating) {
			continue
		}

		for _, category := range items.Find(rating.Item).Categories {
			categories[category] = true
		}
	}

	return slices.Collect(maps.Keys(categories))
}
