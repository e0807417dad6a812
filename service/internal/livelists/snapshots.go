package livelists

import (
	"context"
	"fmt"
	"time"

	"github.com/covisit/covisit/internal/live"
	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/tabular"
	"github.com/covisit/covisit/service/internal/export"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/models"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

// A snapshot is a copy of a dataset's counts, with the memory that it takes.
type snapshot struct {
	*live.Snapshot
	reservation *memory.Reservation
}

func (s snapshot) release() { s.reservation.Release() }

// snapshotAt copies a dataset's counts once they have reached these versions. The caller must release the copy.
func (s *Service) snapshotAt(ctx context.Context, dataset string, versions store.Versions) (snapshot, error) {
	f := s.followers.use(dataset, versions)
	defer f.release()

	current, err := f.awaitCounts(ctx, versions.Data)
	if err != nil {
		return snapshot{}, fmt.Errorf("count the events: %w", err)
	}

	return f.snapshot(ctx, current)
}

// snapshot copies the pairs that can be listed. The caller must release the copy.
func (f *follower) snapshot(ctx context.Context, of counts) (snapshot, error) {
	reservation := f.budget.NewReservation("Copying the related items", snapshotRemedy)

	reserve := func(bytes int) error {
		// The counts stay while they are copied. If the two can never fit, asking for both says so and does not wait.
		both := of.reservation.Bytes() + reservation.Bytes() + int64(bytes)
		if both > f.budget.Capacity() {
			return reservation.Resize(ctx, both)
		}

		return reservation.Grow(ctx, int64(bytes))
	}

	copied, err := f.reader(of, reserve).Snapshot(ctx)
	if err != nil {
		reservation.Release()
		return snapshot{}, fmt.Errorf("copy the counts: %w", err)
	}

	return snapshot{Snapshot: copied, reservation: reservation}, nil
}

// build removes the events that have expired, and copies the live counts to Postgres for those who read them with
// SQL. The API's lists never wait for it.
func (s *Service) build(ctx context.Context, b *store.Build, all settings.Settings) (store.Outcome, error) {
	if err := s.store.ExpireEvents(ctx, b, settings.EventBounds); err != nil {
		return store.Outcome{}, fmt.Errorf("remove expired events: %w", err)
	}

	snapshot, err := s.snapshotAt(ctx, b.Dataset, store.Versions{DatasetID: b.DatasetID, Data: b.Version})
	if err != nil {
		return store.Outcome{}, err
	}
	defer snapshot.release()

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
		"items":   snapshot.Items(),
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
		Takes: []string{"limit"},
		Write: s.exportRelated,
	}
}

func (s *Service) exportRelated(ctx context.Context, e *export.Export) error {
	if e.Versions.Data == 0 {
		return nil // The dataset has no events.
	}

	items, err := s.catalogs.Snapshot(ctx, e.Versions)
	if err != nil {
		return err
	}
	list := itemlist.Plain(paging.Page{Limit: e.Limit()}, items)

	// The export works from a copy of the counts, so that new events do not wait for a slow client.
	copied, err := s.copyCounts(ctx, e.Query.Dataset, e.Versions)
	if err != nil {
		return err
	}
	defer copied.release()

	for item, best := range copied.EachRelated() {
		if err := ctx.Err(); err != nil {
			return err
		}

		if list.Drops(item) {
			continue
		}

		related, err := rankRelated(ctx, list, figures[defaultFigure], best)
		if err != nil {
			return err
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

// copyCounts copies the counts that a list would be made from. The caller must release the copy.
func (s *Service) copyCounts(ctx context.Context, dataset string, versions store.Versions) (snapshot, error) {
	const reachable = true

	current, err := s.beginReading(ctx, dataset, versions, reachable)
	if err != nil {
		return snapshot{}, err
	}
	defer current.end()

	return current.follower.snapshot(ctx, current.counts)
}
