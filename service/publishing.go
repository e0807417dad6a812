package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/covisit/covisit/internal/live"
	"github.com/covisit/covisit/store"
)

const (
	publishedItems = 100
	publishPoll    = 250 * time.Millisecond
	publishRetry   = time.Second
	publishTimeout = 5 * time.Minute
)

// Publisher holds a copy of the related items outside Postgres.
type Publisher interface {
	// Publish makes the copy hold exactly these lists for a dataset. The version changes whenever they may have,
	// and lists, which is costly, need be called only if the copy lacks that version. No list is empty.
	Publish(ctx context.Context, dataset, version string, lists func() (iter.Seq2[string, []RelatedItem], error)) error
	// Remove deletes the copy of a dataset that is gone.
	Remove(ctx context.Context, dataset string) error
}

// publication is a dataset's last round of publishing.
type publication struct {
	at time.Time
	// urgent holds what must not wait for the next round when it changes: hidden items and erasures.
	urgent [2]int64
}

// PublishTo keeps p up to date until ctx ends: each dataset every publish_seconds, by one server at a time.
func (s *Service) PublishTo(ctx context.Context, p Publisher) {
	var (
		last     map[int64]publication
		failedAt time.Time
	)
	for range ticks(ctx, publishPoll) {
		if time.Since(failedAt) < publishRetry {
			continue
		}
		var err error
		last, err = s.publishDue(ctx, p, last)
		switch failing := !failedAt.IsZero(); {
		case ctx.Err() != nil:
		case err != nil && !failing:
			s.options.Logger.WarnContext(ctx, "cannot publish related items; retrying", "error", err)
		case err == nil && failing:
			s.options.Logger.InfoContext(ctx, "publishing related items again")
		}
		if failedAt = (time.Time{}); err != nil {
			failedAt = time.Now()
		}
	}
}

// publishDue returns the rounds that have succeeded, so a dataset whose round failed is due again.
func (s *Service) publishDue(ctx context.Context, p Publisher, last map[int64]publication) (map[int64]publication, error) {
	streams, streamsErr := s.store.Streams(ctx, nil)
	deleted, err := s.store.Unpublishable(ctx)
	if err := cmp.Or(streamsErr, err); err != nil {
		return last, err
	}
	done := make(map[int64]publication, len(streams))
	for _, stream := range streams {
		settings, failure := resolveSettings(stream.Settings)
		round, before := publication{at: time.Now(), urgent: [2]int64{stream.Catalog, stream.Epoch}}, last[stream.DatasetID]
		if round.urgent == before.urgent && round.at.Sub(before.at) < time.Duration(settings.Events.PublishSeconds)*time.Second {
			round = before
		} else if failure == nil {
			failure = s.publish(ctx, p, stream.Dataset)
		}
		if err = cmp.Or(err, failure); failure == nil {
			done[stream.DatasetID] = round
		}
	}
	for _, dataset := range deleted {
		err = cmp.Or(err, s.publish(ctx, p, dataset))
	}
	return done, err
}

func (s *Service) publish(ctx context.Context, p Publisher, dataset string) error {
	ctx, cancel := context.WithTimeout(ctx, publishTimeout)
	defer cancel()
	return s.store.Publishing(ctx, dataset, func() (removed bool, err error) {
		// Read within the turn, so that older results never follow another server's newer ones.
		v, err := s.store.Versions(ctx, dataset, store.KindEvents)
		if errors.Is(err, store.ErrNoDataset) || (err == nil && v.Data == 0) {
			return true, p.Remove(ctx, dataset)
		} else if err != nil {
			return false, err
		}
		version := fmt.Sprintf("%d.%d.%d", v.DatasetID, v.Data, v.Catalog)
		return false, p.Publish(ctx, dataset, version, func() (iter.Seq2[string, []RelatedItem], error) { return s.relatedLists(ctx, dataset, v) })
	})
}

// relatedLists uses the dataset's follower, so a round that has nothing to publish lets that expire.
func (s *Service) relatedLists(ctx context.Context, dataset string, v store.Versions) (iter.Seq2[string, []RelatedItem], error) {
	f := s.follower(dataset, v)
	filter, err := s.itemFilter(ctx, ItemQuery{}, v)
	if err := cmp.Or(err, f.await(ctx, v.Data)); err != nil {
		return nil, err
	}
	snapshot, _ := f.snapshot()
	return func(yield func(string, []RelatedItem) bool) {
		for item, best := range snapshot.EachRelated() {
			related := best(live.Query{Limit: publishedItems, Skip: filter.drops})
			if len(related) > 0 && !yield(item, convert(related, filter.related)) {
				return
			}
		}
	}, nil
}
