package livelists

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

const (
	publishedItems = 100
	// publishInterval is how often a server looks for datasets that are due.
	publishInterval = 250 * time.Millisecond
	publishRetry    = time.Second
	publishTimeout  = 5 * time.Minute
)

// Publisher holds a copy of the related items outside Postgres.
type Publisher interface {
	// Publish makes the copy hold exactly these lists for a dataset. The version changes whenever they may have,
	// and lists, which is costly, need be called only if the copy lacks that version. No list is empty.
	Publish(ctx context.Context, dataset, version string, lists func() (iter.Seq2[string, []RelatedItem], error)) error
	// Remove deletes the copy of a dataset that is gone.
	Remove(ctx context.Context, dataset string) error
}

// publication records when a dataset was last published, and from which catalog and epoch.
type publication struct {
	at             time.Time
	catalog, epoch int64
}

// due reports whether a dataset must be published again. New events wait for the interval to pass, but an item that
// has been hidden or an event that has been erased does not.
func (last publication) due(stream store.Stream, interval time.Duration) bool {
	return stream.Catalog != last.catalog || stream.Epoch != last.epoch || time.Since(last.at) >= interval
}

// PublishTo keeps p up to date until ctx ends: each dataset every publish_seconds, by one server at a time.
func (s *Service) PublishTo(ctx context.Context, p Publisher) {
	ticker := time.NewTicker(publishInterval)
	defer ticker.Stop()

	var (
		published map[int64]publication
		failing   bool
		retryAt   time.Time
	)
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}

		if time.Now().Before(retryAt) {
			continue
		}

		var err error
		published, err = s.publishDue(ctx, p, published)

		// An outage is logged when it starts and when it ends, and not at each retry.
		switch {
		case ctx.Err() != nil:
			return
		case err != nil && !failing:
			s.log.WarnContext(ctx, "cannot publish related items; retrying", "error", err)
		case err == nil && failing:
			s.log.InfoContext(ctx, "publishing related items again")
		}

		failing = err != nil
		if failing {
			retryAt = time.Now().Add(publishRetry)
		}
	}
}

// publishDue publishes the datasets that are due, and removes those that were deleted. One that fails does not hold
// up the others. It returns the first error, and the last publication of each dataset that did not fail; a dataset
// without one is due at once.
func (s *Service) publishDue(ctx context.Context, p Publisher, last map[int64]publication) (map[int64]publication, error) {
	streams, err := s.store.Streams(ctx, nil)
	if err != nil {
		return last, err
	}

	deleted, err := s.store.Unpublishable(ctx)
	if err != nil {
		return last, err
	}

	var failures []error
	published := make(map[int64]publication, len(streams))

	for _, stream := range streams {
		latest, err := s.publishIfDue(ctx, p, stream, last[stream.DatasetID])
		if err != nil {
			failures = append(failures, err)
			continue
		}

		published[stream.DatasetID] = latest
	}

	for _, dataset := range deleted {
		if err := s.publish(ctx, p, dataset); err != nil {
			failures = append(failures, err)
		}
	}

	if len(failures) > 0 {
		return published, failures[0]
	}

	return published, nil
}

// publishIfDue returns the dataset's latest publication, which is the given one if it was not due.
func (s *Service) publishIfDue(ctx context.Context, p Publisher, stream store.Stream, last publication) (publication, error) {
	current, err := settings.Resolve(stream.Settings)
	if err != nil {
		return publication{}, err
	}

	if !last.due(stream, time.Duration(current.Events.PublishSeconds)*time.Second) {
		return last, nil
	}

	started := time.Now()
	if err := s.publish(ctx, p, stream.Dataset); err != nil {
		return publication{}, err
	}

	return publication{at: started, catalog: stream.Catalog, epoch: stream.Epoch}, nil
}

// publish brings the copy of one dataset up to date, or removes it if the dataset has no events any more. It holds a
// lock that keeps other servers from publishing the dataset meanwhile.
func (s *Service) publish(ctx context.Context, p Publisher, dataset string) error {
	ctx, cancel := context.WithTimeout(ctx, publishTimeout)
	defer cancel()

	return s.store.Publishing(ctx, dataset, func() (removed bool, err error) {
		// The versions are read under the lock, so that older lists never replace another server's newer ones.
		versions, err := s.store.ModelVersions(ctx, dataset, Model)
		if err != nil && !errors.Is(err, store.ErrNoDataset) {
			return false, err
		}

		if err != nil || versions.Data == 0 {
			return true, p.Remove(ctx, dataset)
		}

		version := fmt.Sprintf("%d.%d.%d", versions.DatasetID, versions.Data, versions.Catalog)
		lists := func() (iter.Seq2[string, []RelatedItem], error) { return s.listsToPublish(ctx, dataset, versions) }

		return false, p.Publish(ctx, dataset, version, lists)
	})
}
