package words

import (
	"context"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/usage"
	"github.com/covisit/covisit/internal/wordindex"
	"github.com/covisit/covisit/service/internal/fields"
	"github.com/covisit/covisit/store"
)

// A search is one request's use of a dataset's index. It must be closed.
type search struct {
	*index
	service *Service
	built   store.Built

	// in is the texts that pass the request's filter, or nil if it has none. chosen counts them.
	in     *wordindex.Subset
	chosen int

	reservation    *memory.Reservation
	reserve        usage.Reserve
	releaseResults func()
}

// startSearch gets a dataset's index, and applies a filter to its texts. The remedy is for a search that takes too much memory.
func (s *Service) startSearch(ctx context.Context, dataset, filter, remedy string) (*search, error) {
	ctx, releaseResults := s.indexes.Registry.Cache().Hold(ctx)

	r, err := s.startSearchUnderHold(ctx, dataset, filter, remedy)
	if err != nil {
		releaseResults()
		return nil, err
	}
	r.releaseResults = releaseResults

	return r, nil
}

// startSearchUnderHold is startSearch for a caller with a hold on the cache, which keeps the index after the search is closed.
func (s *Service) startSearchUnderHold(ctx context.Context, dataset, filter, remedy string) (*search, error) {
	reservation := s.budget.NewReservation("Searching the texts", remedy)
	r := &search{service: s, reservation: reservation, reserve: reservation.Reserver(ctx), releaseResults: func() {}}

	var err error
	r.index, r.built, err = s.indexes.Current(ctx, dataset)
	if err == nil {
		err = r.applyFilter(ctx, filter)
	}
	if err != nil {
		r.close()
		return nil, err
	}

	return r, nil
}

func (r *search) applyFilter(ctx context.Context, filter string) error {
	expression, err := r.schema.BindFilter(ctx, filter)
	if expression == nil {
		return err
	}

	r.in, err = r.Select(func(text int) bool {
		passes := expression.Passes(&r.texts[text])
		if passes {
			r.chosen++
		}

		return passes
	}, r.reserve)
	if err != nil {
		return err
	}

	return fields.ExplainStop("filter", expression)
}

// notes returns what a list should say of its filter.
func (r *search) notes() []string {
	if r.in == nil || r.chosen > 0 {
		return nil
	}

	return []string{"No text passes the filter. One that lacks a property which the filter needs does not."}
}

func (r *search) close() {
	r.reservation.Release()
	r.releaseResults()
}
