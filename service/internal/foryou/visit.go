package foryou

import (
	"context"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/modelcache"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/store"
)

// A visit is what one request reads: the model, and one user's history.
type visit struct {
	service  *Service
	versions store.Versions
	dataset  string
	history  *history

	// model is nil until loadModel has been called, and for a dataset that has not been trained.
	model *model
	built store.Built

	// These are nil until they are needed.
	scored      *scoredHistory
	reservation *memory.Reservation
}

// newVisit reads the history of a user, who may be "", and puts a request's events after it. The caller must call end.
func (s *Service) newVisit(ctx context.Context, dataset, user string, sent []store.HistoryEvent) (_ *visit, err error) {
	v := &visit{service: s, dataset: dataset}
	defer func() {
		if err != nil {
			v.end()
		}
	}()

	own, err := s.store.UserHistory(ctx, dataset, user, func(bytes int64) error { return v.reserve(ctx, bytes) })
	if err != nil {
		return nil, err
	}
	v.versions = own.Versions

	cached, _, _ := modelcache.Get[*model](s.cache, modelcache.Key{Dataset: own.Versions.DatasetID, Model: Model})

	m, err := cached.meaningUnder(own.Settings)
	if err != nil {
		return nil, err
	}
	v.history = newHistory(own.Events, sent, m)

	return v, nil
}

// loadModel gets the dataset's model, if it has one. A scenario that only asks what the user has seen does without.
func (v *visit) loadModel(ctx context.Context) (err error) {
	if v.model == nil && v.versions.Built > 0 {
		v.model, v.built, err = v.service.loader.At(ctx, v.dataset, v.versions)
	}

	return err
}

// reserve takes memory until the visit ends.
func (v *visit) reserve(ctx context.Context, bytes int64) error {
	if v.reservation == nil {
		v.reservation = v.service.budget.NewReservation("Reading the user's history and the items' orders", "")
	}

	return v.reservation.Grow(ctx, bytes)
}

func (v *visit) end() {
	if v.scored != nil {
		v.scored.release()
	}
	if v.reservation != nil {
		v.reservation.Release()
	}
}

// answer makes a route's page from the current model and catalog, and the history of a user, who may be "".
func answer[Row any](
	ctx context.Context, s *Service, r itemlist.Request, user string, sent []store.HistoryEvent,
	rows func(*visit, *itemlist.List) ([]Row, error),
) (paging.Ranking[Row], error) {
	v, err := s.newVisit(ctx, r.Dataset, user, sent)
	if err != nil {
		return paging.Ranking[Row]{}, err
	}
	defer v.end()

	if err := v.loadModel(ctx); err != nil {
		return paging.Ranking[Row]{}, err
	}

	items, err := s.catalogs.Snapshot(ctx, v.versions)
	if err != nil {
		return paging.Ranking[Row]{}, err
	}

	list, err := itemlist.New(r, items)
	if err != nil {
		return paging.Ranking[Row]{}, err
	}

	page, err := rows(v, list)
	if err != nil {
		return paging.Ranking[Row]{}, err
	}

	return itemlist.NewRanking(list, page, v.built), nil
}
