package livelists

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/covisit/covisit/service/internal/sliceutil"
	"github.com/covisit/covisit/store"
)

const (
	followInterval = 200 * time.Millisecond
	// followerLifetime is how long live counts stay in memory after their last use.
	followerLifetime = time.Hour
)

// followers holds the live counts that this server has in memory. It is a prometheus.Collector.
type followers struct {
	// background is the context that followers catch up under.
	background context.Context
	store      *store.Store
	log        *slog.Logger

	mu sync.Mutex
	// byName is keyed by the dataset's name, since its ID cannot be looked up while the database is away.
	byName map[string]*follower
}

func newFollowers(background context.Context, st *store.Store, log *slog.Logger) *followers {
	return &followers{background: background, store: st, log: log, byName: map[string]*follower{}}
}

// use returns a dataset's follower, which is on its way to these versions if it has not reached them.
func (fs *followers) use(name string, versions store.Versions) *follower {
	f := fs.findOrAdd(name, versions.DatasetID)
	f.markUsed()
	f.follow(fs.background, versions)

	return f
}

func (fs *followers) findOrAdd(name string, dataset int64) *follower {
	fs.mu.Lock()
	defer fs.mu.Unlock()

	// A dataset that was deleted and made again has its old name and a new ID.
	f := fs.byName[name]
	if f == nil || f.dataset != dataset {
		f = &follower{dataset: dataset, store: fs.store, log: fs.log}
		f.status.lastUsed = time.Now()
		fs.byName[name] = f
	}

	return f
}

// find returns a dataset's follower, or nil.
func (fs *followers) find(name string) *follower {
	fs.mu.Lock()
	defer fs.mu.Unlock()

	return fs.byName[name]
}

func (fs *followers) all() []*follower {
	fs.mu.Lock()
	defer fs.mu.Unlock()

	return slices.Collect(maps.Values(fs.byName))
}

func (fs *followers) forget(dataset int64) {
	fs.mu.Lock()
	defer fs.mu.Unlock()

	maps.DeleteFunc(fs.byName, func(_ string, f *follower) bool { return f.dataset == dataset })
}

// Follow keeps the followers up to date until ctx ends, so that a read has little to catch up on. It drops those
// that are no longer used.
func (s *Service) Follow(ctx context.Context) {
	ticker := time.NewTicker(followInterval)
	defer ticker.Stop()

	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			s.updateFollowers(ctx)
		}
	}
}

func (s *Service) updateFollowers(ctx context.Context) {
	all := s.followers.all()
	if len(all) == 0 {
		return
	}

	streams, err := s.store.Streams(ctx, sliceutil.Map(all, func(f *follower) int64 { return f.dataset }))
	if err != nil {
		return // The store's sweep logs an outage, and reads are served from memory meanwhile.
	}

	current := make(map[int64]store.Versions, len(streams))
	for _, stream := range streams {
		current[stream.DatasetID] = stream.Versions
	}

	for _, f := range all {
		versions, exists := current[f.dataset]
		if !exists || time.Since(f.currentStatus().lastUsed) > followerLifetime {
			s.followers.forget(f.dataset)
			continue
		}

		f.follow(s.followers.background, versions)
		s.preloadCatalog(ctx, f, versions)
	}
}

// preloadCatalog keeps a dataset's catalog current in memory, so that its lists can be served during an outage. One
// that the cache has evicted is left for a read to load, or a full cache would load and evict it without end.
func (s *Service) preloadCatalog(ctx context.Context, f *follower, versions store.Versions) {
	if f.hadCatalog && !s.catalogs.IsCached(f.dataset) {
		return
	}

	items, err := s.catalogs.Snapshot(ctx, versions)
	if err == nil && items.Version() > 0 {
		f.hadCatalog = true
	}
}

var (
	sizeMetric = prometheus.NewDesc("covisit_live_size",
		"What this server's live counts hold, over all datasets.", []string{"of"}, nil)
	lagMetric = prometheus.NewDesc("covisit_live_lag_seconds",
		"The longest that a dataset's live counts on this server have been catching up with stored events.", nil, nil)
)

// Describe implements prometheus.Collector.
func (*followers) Describe(out chan<- *prometheus.Desc) {
	out <- sizeMetric
	out <- lagMetric
}

// Collect implements prometheus.Collector.
func (fs *followers) Collect(out chan<- prometheus.Metric) {
	all := fs.all()
	totals := map[string]int{"datasets": len(all), "events": 0, "items": 0, "baskets": 0, "pairs": 0, "bytes": 0}

	var lag time.Duration
	for _, f := range all {
		size := f.size()
		totals["events"] += size.Events
		totals["items"] += size.Items
		totals["baskets"] += size.Baskets
		totals["pairs"] += size.Pairs
		totals["bytes"] += size.Bytes

		if status := f.currentStatus(); status.behind() && status.running() {
			lag = max(lag, time.Since(status.stepStarted))
		}
	}

	for of, total := range totals {
		out <- prometheus.MustNewConstMetric(sizeMetric, prometheus.GaugeValue, float64(total), of)
	}
	out <- prometheus.MustNewConstMetric(lagMetric, prometheus.GaugeValue, lag.Seconds())
}
