package livelists

import (
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/covisit/covisit/internal/live"
	"github.com/covisit/covisit/internal/tabular"
	"github.com/covisit/covisit/service/internal/export"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/models"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

// build removes the events that have expired, and copies the live counts to Postgres for those who read them with
// SQL. The API's lists never wait for it.
func (s *Service) build(ctx context.Context, b *store.Build, all settings.Settings) (store.Outcome, error) {
	if err := s.store.ExpireEvents(ctx, b, settings.EventBounds); err != nil {
		return store.Outcome{}, fmt.Errorf("remove expired events: %w", err)
	}

	f := s.followers.use(b.Dataset, store.Versions{DatasetID: b.DatasetID, Data: b.Version})
	if err := f.await(ctx, b.Version); err != nil {
		return store.Outcome{}, fmt.Errorf("count the events: %w", err)
	}

	snapshot, size := f.snapshot()
	b.Progress(0.5)

	lists := func(yield func(store.RelatedList) bool) {
		for row := range snapshot.Rows() {
			if !yield(store.RelatedList(row)) {
				return
			}
		}
	}
	if err := b.PutRelatedLists(ctx, lists); err != nil {
		return store.Outcome{}, fmt.Errorf("write the results: %w", err)
	}

	outcome, err := models.NewOutcome(all.Events, map[string]int64{
		"items":   int64(size.Items),
		"baskets": snapshot.Baskets(),
	})
	if err != nil {
		return store.Outcome{}, err
	}

	// Events never stop coming, so without a cooldown one build would follow another.
	outcome.Rest = time.Duration(all.Events.PublishSeconds) * time.Second

	return outcome, nil
}

// RelatedTable exports every item's related items.
func (s *Service) RelatedTable() export.Table {
	return export.Table{
		Name:  "related",
		Model: Model,
		Columns: []tabular.Column{
			{Name: "item", Type: tabular.ID},
			{Name: "related", Type: tabular.ID},
			{Name: "together", Type: tabular.Int},
			{Name: "relatedness", Type: tabular.Float},
			{Name: "confidence", Type: tabular.Float},
			{Name: "lift", Type: tabular.Float},
		},
		TakesLimit: true,
		Write:      s.exportRelated,
	}
}

func (s *Service) exportRelated(ctx context.Context, e *export.Export) error {
	q := itemlist.ItemQuery{Dataset: e.Query.Dataset, Page: paging.Page{Limit: e.Limit()}}

	// The export works from a copy of the counts, so that new events do not wait for a slow client.
	var (
		snapshot *live.Snapshot
		list     *itemlist.List
	)
	_, err := s.withCounter(ctx, q, func(counter *live.Counter, filtered *itemlist.List) {
		snapshot = counter.Snapshot()
		list = filtered
	})
	if err != nil {
		return err
	}

	if snapshot == nil {
		return nil // The dataset has no events.
	}

	for item, related := range eachRelated(snapshot, list) {
		if err := ctx.Err(); err != nil {
			return err
		}

		if list.Drops(item) {
			continue
		}

		for _, other := range related {
			e.Out.Text(item)
			e.Out.Text(other.Item)
			e.Out.Int(other.Together)
			e.Out.Float(other.Relatedness)
			e.Out.Float(other.Confidence)
			e.Out.Float(other.Lift)

			if err := e.Out.EndRow(); err != nil {
				return err
			}
		}
	}

	return nil
}

// eachRelated yields each item that has any related items to list, with the page of them.
func eachRelated(snapshot *live.Snapshot, list *itemlist.List) iter.Seq2[string, []RelatedItem] {
	return func(yield func(string, []RelatedItem) bool) {
		for item, best := range snapshot.EachRelated() {
			related := rankRelated(list, figures[defaultFigure], best)
			if len(related) > 0 && !yield(item, related) {
				return
			}
		}
	}
}
