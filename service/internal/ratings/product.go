package ratings

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/sliceutil"
	"github.com/covisit/covisit/store"
)

// What scenarios call the sources, besides sourcePopular.
const (
	sourceRecommendations = "recommendations"
	sourceSimilar         = "similar"
)

// Product offers recommendations, similar items and popular items to scenarios.
func (s *Service) Product() itemlist.Product {
	return itemlist.Product{
		Model: Model,
		Kind:  store.KindRatings,
		Sources: map[string]itemlist.Start{
			sourceRecommendations: itemlist.FromUser,
			sourceSimilar:         itemlist.FromItems,
			sourcePopular:         itemlist.FromNothing,
		},
		Open: func(subject itemlist.Subject, list *itemlist.List) itemlist.View {
			return &view{service: s, subject: subject, list: list, space: s.newReadMemory(subject.Dataset, list.Page())}
		},
	}
}

// view implements itemlist.View.
type view struct {
	service *Service
	subject itemlist.Subject
	list    *itemlist.List
	space   *readMemory

	// These are nil until they are needed. rated is in order of item.
	model *model
	rated []store.Rating
}

func (v *view) Source(ctx context.Context, name string) (itemlist.Source, itemlist.Explainer, error) {
	if err := v.loadModel(ctx); err != nil {
		return itemlist.Source{}, nil, err
	}

	if err := v.space.add(ctx, rankingBytes(v.list.Page(), v.model.items.Len())); err != nil {
		return itemlist.Source{}, nil, err
	}

	switch name {
	case sourcePopular:
		return v.model.popularSource(), nil, nil

	case sourceSimilar:
		scorer := v.model.similarScorer(ctx, v.list, v.subject.Items)

		return scorer.source(), scorer.explain, nil

	default:
		if err := v.readRatings(ctx); err != nil {
			return itemlist.Source{}, nil, err
		}

		scorer := v.model.userScorer(ctx, v.list, v.withRequestItems(), v.subject.IncludeSeen)

		return scorer.source(), scorer.explain, nil
	}
}

// withRequestItems returns the user's ratings, and one for each item of the request that the user has not rated.
func (v *view) withRequestItems() []store.Rating {
	if len(v.subject.Items) == 0 {
		return v.rated
	}

	all := slices.Clone(v.rated)
	for _, item := range v.subject.Items {
		if !hasRated(v.rated, item) {
			all = append(all, store.Rating{Item: item, Value: v.model.impliedRating()})
		}
	}
	slices.SortFunc(all, func(a, b store.Rating) int { return strings.Compare(a.Item, b.Item) })

	return all
}

func (v *view) History(ctx context.Context) (itemlist.History, error) {
	if err := v.readRatings(ctx); err != nil {
		return itemlist.History{}, err
	}

	return itemlist.History{
		Has:   func(item string) bool { return hasRated(v.rated, item) },
		Liked: func(most int) []string { return v.highestRated(ctx, most) },
	}, nil
}

// highestRated returns up to so many of the items that the user likes, the best first. Only this part of a history needs
// the model, whose settings say which ratings count.
func (v *view) highestRated(ctx context.Context, most int) []string {
	if err := v.loadModel(ctx); err != nil {
		v.list.Fail(err)
		return nil
	}

	liked := slices.DeleteFunc(slices.Clone(v.rated), func(r store.Rating) bool { return !v.model.isLike(r) })
	slices.SortStableFunc(liked, func(a, b store.Rating) int { return cmp.Compare(b.Value, a.Value) })

	return sliceutil.Map(liked[:min(most, len(liked))], func(r store.Rating) string { return r.Item })
}

func (v *view) Exposure(ctx context.Context, items []string) ([]int64, error) {
	if err := v.loadModel(ctx); err != nil {
		return nil, err
	}

	return sliceutil.Map(items, func(item string) int64 {
		position, rated := v.model.popularPosition(item)
		if !rated {
			return 0
		}

		return int64(v.model.popular[position].Score)
	}), nil
}

func (v *view) Close(ctx context.Context) { v.space.end(ctx) }

func (v *view) loadModel(ctx context.Context) (err error) {
	if v.model == nil {
		v.model, _, err = v.service.loader.At(ctx, v.subject.Dataset, v.subject.Versions)
	}

	return err
}

func (v *view) readRatings(ctx context.Context) error {
	if v.rated != nil || v.subject.User == "" {
		return nil
	}

	const withTimes = false
	versions, rated, err := v.service.ratingsOf(ctx, v.space, v.subject.User, withTimes)
	if err != nil {
		return err
	}

	if versions.DatasetID != v.subject.Versions.DatasetID {
		return store.ErrNoDataset // It has been deleted, and another has its name.
	}

	v.rated = rated
	if rated == nil {
		v.rated = []store.Rating{}
	}

	return nil
}
