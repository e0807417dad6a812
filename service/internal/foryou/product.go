package foryou

import (
	"context"

	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/sliceutil"
	"github.com/covisit/covisit/store"
)

// What scenarios call the sources.
const (
	sourceForYou   = "for-you"
	sourceAgain    = "again"
	sourceTogether = "bought-together"
)

// Product offers the three lists to scenarios.
func (s *Service) Product() itemlist.Product {
	return itemlist.Product{
		Model: Model,
		Kind:  store.KindEvents,
		Sources: map[string]itemlist.Start{
			sourceForYou:   itemlist.FromUser,
			sourceAgain:    itemlist.FromUser,
			sourceTogether: itemlist.FromItems,
		},
		NoteUntilBuilt: "This dataset has not been trained, so `for-you`, `again` and `bought-together` list nothing. POST to its /train.",
		Open: func(subject itemlist.Subject, list *itemlist.List) itemlist.View {
			return &view{service: s, subject: subject, list: list}
		},
	}
}

// view implements itemlist.View. Scenarios open it only for a dataset that has been trained.
type view struct {
	service *Service
	subject itemlist.Subject
	list    *itemlist.List

	// visit is nil until it is needed.
	visit *visit
}

func (v *view) open(ctx context.Context) error {
	if v.visit != nil {
		return nil
	}

	opened, err := v.service.newVisit(ctx, v.subject.Dataset, v.subject.User, viewsOf(v.subject.ItemsAsGiven))
	if err != nil {
		return err
	}

	if opened.versions.DatasetID != v.subject.Versions.DatasetID {
		opened.end()
		return store.ErrNoDataset // It has been deleted, and another has its name.
	}
	v.visit = opened

	return nil
}

func (v *view) openWithModel(ctx context.Context) error {
	if err := v.open(ctx); err != nil {
		return err
	}

	return v.visit.loadModel(ctx)
}

func (v *view) Source(ctx context.Context, name string) (itemlist.Source, itemlist.Explainer, error) {
	if err := v.openWithModel(ctx); err != nil {
		return itemlist.Source{}, nil, err
	}

	switch name {
	case sourceAgain:
		return v.againSource(ctx)
	case sourceTogether:
		return v.togetherSource(ctx)
	default:
		return v.personalSource(ctx)
	}
}

func (v *view) History(ctx context.Context) (itemlist.History, error) {
	if err := v.open(ctx); err != nil {
		return itemlist.History{}, err
	}

	const includeSeen = false

	return itemlist.History{Has: v.visit.history.isBarred(includeSeen), Liked: v.visit.history.newestLiked}, nil
}

func (v *view) Exposure(ctx context.Context, items []string) ([]int64, error) {
	if err := v.openWithModel(ctx); err != nil {
		return nil, err
	}
	trained := v.visit.model.trained

	return sliceutil.Map(items, func(item string) int64 {
		if number := trained.number(item); number != unknownItem {
			return trained.model.Count(number)
		}

		return 0
	}), nil
}

func (v *view) Close(context.Context) {
	if v.visit != nil {
		v.visit.end()
	}
}
