package ratings

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

const (
	maxReasons       = 5
	maxBatchUsers    = 1000
	maxExplainedRows = 100_000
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

	versions, rated, err := s.store.UntimedRatingsOf(ctx, q.Dataset, user)
	if err != nil {
		return itemlist.ScoredPage{}, err
	}

	return answerAt(ctx, s, q.ItemQuery, versions, func(m *model, list *itemlist.List) ([]itemlist.ScoredItem, error) {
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

	versions, ratedByUser, err := s.store.RatingsOfMany(ctx, q.Dataset, users)
	if err != nil {
		return paging.Ranking[UserList]{}, err
	}

	return answerAt(ctx, s, q.ItemQuery, versions, func(m *model, list *itemlist.List) ([]UserList, error) {
		lists := make([]UserList, len(users))
		for i, user := range users {
			page, err := m.recommend(ctx, list, q, ratedByUser[i])
			if err != nil {
				return nil, err
			}

			if err := ctx.Err(); err != nil {
				return nil, err
			}

			lists[i] = UserList{User: user, Results: page}
		}

		return lists, nil
	})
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
}

// RecommendForCart lists items for a visitor with these ratings, and stores nothing. Of a repeated item the last
// counts.
func (s *Service) RecommendForCart(ctx context.Context, q RecommendationQuery, cart []CartItem) (itemlist.ScoredPage, error) {
	if err := itemlist.Check(q.ItemQuery); err != nil {
		return itemlist.ScoredPage{}, err
	}

	rated := make([]store.Rating, len(cart))
	for i, item := range cart {
		if err := cmp.Or(format.CheckID(item.Item), format.CheckRating(item.Rating)); err != nil {
			return itemlist.ScoredPage{}, problem.Errorf(problem.Unusable, "bad_body", "items[%d] cannot be used: %v.", i, err)
		}

		rated[i] = store.Rating{Item: item.Item, Value: item.Rating}
	}
	rated = keepLast.merge(nil, rated)

	return answer(ctx, s, q.ItemQuery, func(m *model, list *itemlist.List) ([]itemlist.ScoredItem, error) {
		return m.recommend(ctx, list, q, rated)
	})
}

// recommend makes the page for somebody with these ratings, which must be in order of item. The model's scores come
// first, then the popular items of the rated items' categories, and then the popular items of all.
func (m *model) recommend(
	ctx context.Context, list *itemlist.List, q RecommendationQuery, rated []store.Rating,
) ([]itemlist.ScoredItem, error) {
	user := m.history(rated, history{})

	weights, err := m.matrixFor(ctx, user.preferences)
	if err != nil {
		return nil, err
	}

	seen := user.rated
	if q.IncludeSeen {
		seen = nil
	}

	sources := []itemlist.Source{m.scoredSource(weights, user.preferences, seen)}
	if !q.NoFallback {
		sources = append(sources, m.fallbacks(list.Catalog(), rated, q.IncludeSeen)...)
	}

	page := list.ScoredItems(list.Rank(sources...))
	if q.Explain {
		m.explain(page, list, weights, user.preferences)
	}

	return page, nil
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

// hasRated looks an item up among ratings that are in order of item.
func hasRated(rated []store.Rating, id string) bool {
	_, found := slices.BinarySearchFunc(rated, id, func(r store.Rating, id string) int {
		return strings.Compare(r.Item, id)
	})

	return found
}

// categoriesOf returns the categories of the items whose ratings count, with repeats.
func (m *model) categoriesOf(rated []store.Rating, items *catalog.Snapshot) []string {
	var categories []string
	for _, rating := range rated {
		if settings.RatingCounts(m.settings, rating.Value) {
			categories = append(categories, items.Find(rating.Item).Categories...)
		}
	}

	return categories
}

// explain gives each row of a page the largest terms of its score. A row that only tops the list up has none.
func (m *model) explain(page []itemlist.ScoredItem, list *itemlist.List, weights matrix, preferences []compute.Scored) {
	var (
		scoredRows  []*itemlist.ScoredItem
		scoredItems []int32
	)
	for i := range page {
		row := &page[i]
		row.Because = []itemlist.Reason{}

		if row.Source == sourceModel {
			number, _ := m.items.Number(row.Item)
			scoredRows = append(scoredRows, row)
			scoredItems = append(scoredItems, number)
		}
	}

	// A hidden item is never named. Leaving it out beforehand lets the next largest term have its place.
	visible := slices.DeleteFunc(preferences, func(p compute.Scored) bool {
		return list.Catalog().Find(m.items.Name(p.Item)).Hidden
	})

	for i, terms := range weights.Explain(visible, scoredItems, maxReasons) {
		for _, term := range terms {
			scoredRows[i].Because = list.AppendReason(scoredRows[i].Because, m.items.Name(term.Item), term.Score)
		}
	}
}
