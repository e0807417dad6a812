package content

import (
	"context"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/store"
)

// sourceAlike is what scenarios call the source.
const sourceAlike = "alike"

// Product offers the items that are alike to scenarios.
func (s *Service) Product() itemlist.Product {
	return itemlist.Product{
		Model:   catalog.Model,
		Kind:    store.KindItems,
		Sources: map[string]itemlist.Start{sourceAlike: itemlist.FromItems},
		Open: func(subject itemlist.Subject, list *itemlist.List) itemlist.View {
			return &view{service: s, subject: subject, list: list, reservation: s.newAlikeReservation()}
		},
	}
}

// view implements itemlist.View.
type view struct {
	service     *Service
	subject     itemlist.Subject
	list        *itemlist.List
	reservation *memory.Reservation
}

func (v *view) Source(ctx context.Context, _ string) (itemlist.Source, itemlist.Explainer, error) {
	return v.service.alikeSource(ctx, v.subject.Versions, v.list, v.subject.Items, v.reservation)
}

// History has no items, since the catalog knows nothing of users.
func (v *view) History(context.Context) (itemlist.History, error) { return itemlist.History{}, nil }

// Exposure is 0 for every item, for the same reason.
func (v *view) Exposure(_ context.Context, items []string) ([]int64, error) {
	return make([]int64, len(items)), nil
}

func (v *view) Close(context.Context) { v.reservation.Release() }
