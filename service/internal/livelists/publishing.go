package livelists

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/covisit/covisit/internal/live"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/store"
)

const (
	publishedItems = 100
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

// listsLoader returns each item with its related items.
type listsLoader = func() (iter.Seq2[string, []RelatedItem], error)

// A checkablePublisher is a Publisher that can tell what its copy holds, as the one for Redis can.
type checkablePublisher interface {
	Publisher
	// Versions returns the version that the copy holds in full of each dataset, or else some other text.
	Versions(ctx context.Context, datasets []string) ([]string, error)
	// Refresh is Publish for a copy that holds nothing which must go. So an outdated list that cannot be written again
	// may stay, where Publish would delete it.
	Refresh(ctx context.Context, dataset, version string, lists listsLoader) error
}

// refresher publishes with Refresh.
type refresher struct{ checkablePublisher }

func (r refresher) Publish(ctx context.Context, dataset, version string, lists listsLoader) error {
	return r.Refresh(ctx, dataset, version, lists)
}

// publisherFor returns p, or a refresher if that will do for a copy which holds the version held.
func publisherFor(p Publisher, publication store.Publication, held string) Publisher {
	checkable, ok := p.(checkablePublisher)
	if !ok || publication.RemovalOwed || wentBack(held, publication.Published) {
		return p
	}

	return refresher{checkable}
}

// versionFormat has a dataset's ID, the version of its events and that of its catalog.
const versionFormat = "%d.%d.%d"

func formatVersion(v store.ListsVersion) string {
	return fmt.Sprintf(versionFormat, v.DatasetID, v.Data, v.Catalog)
}

// wentBack reports whether a copy holds an older version than was published, as after a restart from a snapshot.
// It may then have got back what was erased.
func wentBack(held string, published store.ListsVersion) bool {
	var v store.ListsVersion
	if _, err := fmt.Sscanf(held, versionFormat, &v.DatasetID, &v.Data, &v.Catalog); err != nil {
		return false
	}

	return v.DatasetID != published.DatasetID || v.Data < published.Data || v.Catalog < published.Catalog
}

// isPruned reports whether a round that failed has at least deleted the outdated lists, as store.Publishing describes.
func isPruned(err error) bool {
	var pruning interface{ Pruned() bool }
	return errors.As(err, &pruning) && pruning.Pruned()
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

		version := formatVersion(store.ListsVersion{DatasetID: versions.DatasetID, Data: versions.Data, Catalog: versions.Catalog})
		lists := func() (iter.Seq2[string, []RelatedItem], error) { return s.listsToPublish(ctx, dataset, versions) }

		return false, p.Publish(ctx, dataset, version, lists)
	})
}

// listsToPublish is the only part of publishing that uses the dataset's follower. So the follower of a dataset that
// has nothing new to publish can expire. The lists hold memory until ctx ends.
func (s *Service) listsToPublish(
	ctx context.Context, dataset string, versions store.Versions,
) (iter.Seq2[string, []RelatedItem], error) {
	items, err := s.catalogs.Snapshot(ctx, versions)
	if err != nil {
		return nil, err
	}

	snapshot, err := s.snapshotAt(ctx, dataset, versions)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, snapshot.release)

	list := itemlist.Plain(paging.Page{Limit: publishedItems}, items)

	return eachRelated(ctx, snapshot.Snapshot, list), nil
}

// eachRelated yields each item that has any related items to list, with the page of them.
func eachRelated(ctx context.Context, snapshot *live.Snapshot, list *itemlist.List) iter.Seq2[string, []RelatedItem] {
	return func(yield func(string, []RelatedItem) bool) {
		for item, best := range snapshot.EachRelated() {
			// A plain list of a snapshot has nothing that can fail.
			related, _ := rankRelated(ctx, list, figures[defaultFigure], best)
			if len(related) > 0 && !yield(item, related) {
				return
			}
		}
	}
}
