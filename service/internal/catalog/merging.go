package catalog

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/panics"
	"github.com/covisit/covisit/service/internal/modelcache"
)

// Every change adds a segment, and leaves deleted rows in others. Merging copies the live rows of the newest few
// segments into one, as a log-structured merge tree does. It needs no database, and no read waits for a large one.

const (
	// smallBytes is the most that is merged while reads wait, which takes about a millisecond.
	smallBytes = 256 << 10

	// A segment is merged with the newer ones once they take 1/mergeRatio of its memory, or that share of its rows is
	// deleted. So a million items have about five segments at most.
	mergeRatio = 4

	// mergeRetryInterval is the pause after a merge that failed, most likely for lack of memory.
	mergeRetryInterval = 5 * time.Second
)

var errNoMerge = errors.New("no merge is due that has room")

// mergeSmallParts returns the snapshot with its newest segments merged, as far as they are small.
func (c *Snapshot) mergeSmallParts(ctx context.Context, reservation *memory.Reservation) (*Snapshot, error) {
	from := len(c.parts)
	for from > 0 && bytesOf(c.parts[from-1:]) <= smallBytes {
		from--
	}
	if len(c.parts)-from < 2 {
		return c, nil
	}

	sources := c.parts[from:]
	b, err := newBuilder(ctx, reservation, liveSize(sources))
	if err != nil {
		return nil, err
	}

	merged, err := b.merge(ctx, sources)
	if err != nil {
		return nil, err
	}

	return c.withMerged(sources, merged), nil
}

// isMergeDue reports whether the parts from that one on should be merged.
func (c *Snapshot) isMergeDue(from int) bool {
	p := c.parts[from]

	return mergeRatio*bytesOf(c.parts[from+1:]) >= p.bytes() || mergeRatio*p.deletedRows >= int(p.len())
}

func (c *Snapshot) needsMerge() bool {
	for from := range c.parts {
		if c.isMergeDue(from) {
			return true
		}
	}

	return false
}

// liveSize returns the size of a segment of the parts' live rows.
func liveSize(parts []part) segmentSize {
	var size segmentSize
	for _, p := range parts {
		for row := range p.live {
			size.rows++
			size.textBytes += len(p.text(row))
			size.memberships += len(p.categoriesOf(row))
		}
	}

	return size
}

// merge returns a segment of the parts' live rows.
func (b *builder) merge(ctx context.Context, parts []part) (*segment, error) {
	for _, p := range parts {
		for row := range p.live {
			if err := b.copyRow(ctx, p.segment, row); err != nil {
				return nil, err
			}
		}
	}

	return b.finish(), nil
}

// withMerged returns the snapshot with a merged segment in place of the parts that it was made from. Those may come
// from an earlier snapshot, so what has happened to them since is done to the merged segment too.
func (c *Snapshot) withMerged(sources []part, merged *segment) *Snapshot {
	// Without the oldest source the merge is of little use, as after the whole catalog was read again.
	first := indexOfSegment(c.parts, sources[0].segment)
	if first < 0 {
		return c
	}

	replacement := newEdit([]part{{segment: merged}})
	for _, source := range sources {
		// A segment that has gone was deleted row by row, or merged into another.
		outdated := source.live
		if i := indexOfSegment(c.parts, source.segment); i >= 0 {
			outdated = c.parts[i].deletedSince(source)
		}

		for row := range outdated {
			replacement.deleteItem(source.id(row))
		}
	}

	isSource := func(p part) bool { return indexOfSegment(sources, p.segment) >= 0 }
	newer := slices.DeleteFunc(slices.Clone(c.parts[first:]), isSource)

	return newEdit(slices.Concat(c.parts[:first], replacement.parts, newer)).finish(c.version, c.schema)
}

func indexOfSegment(parts []part, wanted *segment) int {
	return slices.IndexFunc(parts, func(p part) bool { return p.segment == wanted })
}

// startMerge merges a dataset's cached snapshot in the background, unless that is under way.
func (s *Service) startMerge(ctx context.Context, dataset int64) {
	if !s.merging.add(dataset) {
		return
	}

	ctx = context.WithoutCancel(ctx)
	go func() {
		err := panics.Catch(func() error { return s.mergeCached(ctx, dataset) })
		if err == nil {
			s.merging.remove(dataset)
			return
		}

		// The snapshot stays correct without the merge, and a later read asks for it again.
		if errors.Is(err, panics.Err) {
			slog.ErrorContext(ctx, "cannot merge a catalog's segments", "error", err)
		}
		time.AfterFunc(mergeRetryInterval, func() { s.merging.remove(dataset) })
	}()
}

// mergeCached makes one merge, and puts it into whichever snapshot is cached by then.
func (s *Service) mergeCached(ctx context.Context, dataset int64) error {
	reservation := s.newReservation()
	defer reservation.Release()

	sources, b, err := s.prepareMerge(ctx, dataset, reservation)
	if err != nil {
		return err
	}

	merged, err := b.merge(ctx, sources)
	if err != nil {
		return err
	}

	modelcache.Rewrite(s.cache, cacheKey(dataset), func(c *Snapshot) *Snapshot { return c.withMerged(sources, merged) })

	return nil
}

// prepareMerge chooses the largest merge that is due and fits beside the cached snapshot, and reserves its memory.
func (s *Service) prepareMerge(
	ctx context.Context, dataset int64, reservation *memory.Reservation,
) (sources []part, _ *builder, _ error) {
	// The hold keeps the budget from evicting the snapshot to make room for its own merge.
	snapshot, release, ok := modelcache.GetAndHold[*Snapshot](s.cache, cacheKey(dataset))
	if !ok {
		return nil, nil, errNoMerge
	}
	defer release()

	for from := range snapshot.parts {
		if !snapshot.isMergeDue(from) {
			continue
		}

		sources = snapshot.parts[from:]
		size := liveSize(sources)
		if int64(snapshot.Bytes()+size.bytes()) > s.budget.Capacity() {
			continue
		}

		if b, err := newBuilder(ctx, reservation, size); err == nil {
			return sources, b, nil
		}
	}

	return nil, nil, errNoMerge
}

// mergingDatasets is the set of datasets whose catalogs are being merged. It is safe for concurrent use.
type mergingDatasets struct {
	mu       sync.Mutex
	datasets map[int64]bool
}

// add reports whether the dataset is new to the set.
func (m *mergingDatasets) add(dataset int64) bool {
	m.mu.Lock()
	defer m.mu.Unlock()

	if m.datasets[dataset] {
		return false
	}

	if m.datasets == nil {
		m.datasets = map[int64]bool{}
	}
	m.datasets[dataset] = true

	return true
}

func (m *mergingDatasets) remove(dataset int64) {
	m.mu.Lock()
	defer m.mu.Unlock()

	delete(m.datasets, dataset)
}
