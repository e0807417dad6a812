package livelists

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/service/internal/sliceutil"
	"github.com/covisit/covisit/store"
)

const (
	followInterval = 200 * time.Millisecond
	// maxNamedInPoll is the most followers whose datasets a poll names. Beyond it, asking about all is cheaper.
	maxNamedInPoll = 200
	// followAllInterval takes the place of followInterval then. A read does not wait for a poll, so only the counts that
	// serve during an outage are older for it.
	followAllInterval = time.Second
	// preloadInterval is how often an unchanged catalog is marked as in use.
	preloadInterval = 5 * time.Second

	// followerLifetime is how long live counts stay in memory after their last use.
	followerLifetime = time.Hour
	// unreadLifetime takes its place for counts that no request has read, and that are quick to make again because they
	// are under smallCounts bytes.
	unreadLifetime = 30 * time.Second
	smallCounts    = 4 << 20
	// evictableAfter is how long after its last use a follower can be evicted. It keeps two busy datasets that do not
	// fit together from evicting each other between any two reads.
	evictableAfter = time.Second
)

// followers holds the live counts that this server has in memory. It is a memory.Cache and a prometheus.Collector.
type followers struct {
	// background is the context that followers catch up under.
	background context.Context
	store      *store.Store
	budget     *memory.Budget
	log        *slog.Logger

	mu sync.Mutex
	// byName is keyed by the dataset's name, since its ID cannot be looked up while the database is away.
	byName map[string]*follower
}

func newFollowers(background context.Context, st *store.Store, budget *memory.Budget, log *slog.Logger) *followers {
	return &followers{background: background, store: st, budget: budget, log: log, byName: map[string]*follower{}}
}

// use returns a dataset's follower, which is on its way to these versions if it has not reached them. It is not evicted
// until the caller has called its release.
func (fs *followers) use(name string, versions store.Versions) *follower {
	f := fs.acquire(name, versions.DatasetID)
	f.follow(fs.background, versions)

	return f
}

func (fs *followers) acquire(name string, dataset int64) *follower {
	fs.mu.Lock()
	defer fs.mu.Unlock()

	f := fs.byName[name]
	if f == nil || f.dataset != dataset {
		f = fs.add(name, dataset)
	}
	f.updateStatus(func(s *status) { s.users++ })

	return f
}

// add is called with the lock held.
func (fs *followers) add(name string, dataset int64) *follower {
	added := &follower{dataset: dataset, store: fs.store, budget: fs.budget, log: fs.log}

	// A dataset that was deleted and made again has its old name and a higher ID.
	if existing := fs.byName[name]; existing != nil {
		if existing.dataset > dataset {
			added.stop()
			return added
		}
		existing.stop()
	}
	fs.byName[name] = added

	return added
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

func (fs *followers) count() int {
	fs.mu.Lock()
	defer fs.mu.Unlock()

	return len(fs.byName)
}

// dropIf stops and removes the followers that drop picks. Nobody can begin to use one meanwhile.
func (fs *followers) dropIf(drop func(*follower) bool) {
	fs.mu.Lock()
	defer fs.mu.Unlock()

	for name, f := range fs.byName {
		if drop(f) {
			f.stop()
			delete(fs.byName, name)
		}
	}
}

func (fs *followers) forget(dataset int64) {
	fs.dropIf(func(f *follower) bool { return f.dataset == dataset })
}

// expired reports whether a follower has gone unused for too long to be kept.
func (s *status) expired(now time.Time) bool {
	lifetime := followerLifetime

	// A count that has failed is kept for its error, and so that it is not repeated.
	if !s.wasRead && !s.behind() && s.bytes < smallCounts {
		lifetime = unreadLifetime
	}

	return s.users == 0 && now.Sub(s.lastUsed) > lifetime
}

// evictableBytes returns what dropping the follower would release at once, or 0 if it is in use.
func (s *status) evictableBytes() int64 {
	if s.users > 0 || s.running() || time.Since(s.lastUsed) < evictableAfter {
		return 0
	}

	return s.bytes
}

// Evictable implements memory.Cache.
func (fs *followers) Evictable() int64 {
	var total int64
	for _, f := range fs.all() {
		status := f.currentStatus()
		total += status.evictableBytes()
	}

	return total
}

// Evict implements memory.Cache. It drops the followers that were last used longest ago.
func (fs *followers) Evict(bytes int64) {
	type candidate struct {
		follower *follower
		status   status
	}

	candidates := sliceutil.Map(fs.all(), func(f *follower) candidate { return candidate{f, f.currentStatus()} })
	slices.SortFunc(candidates, func(a, b candidate) int { return a.status.lastUsed.Compare(b.status.lastUsed) })

	chosen := map[*follower]bool{}
	for _, c := range candidates {
		if freed := c.status.evictableBytes(); freed > 0 && bytes > 0 {
			chosen[c.follower] = true
			bytes -= freed
		}
	}

	// One may have come into use since.
	fs.dropIf(func(f *follower) bool {
		status := f.currentStatus()

		return chosen[f] && status.evictableBytes() > 0
	})
}

// Follow keeps the followers up to date until ctx ends, so that a read has little to catch up on. It drops those
// that are no longer used.
func (s *Service) Follow(ctx context.Context) {
	for {
		interval := followInterval
		if s.followers.count() > maxNamedInPoll {
			interval = followAllInterval
		}

		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
			s.updateFollowers(ctx)
		}
	}
}

func (s *Service) updateFollowers(ctx context.Context) {
	all := s.followers.all()
	if len(all) == 0 {
		return
	}

	var datasets []int64
	if len(all) <= maxNamedInPoll {
		datasets = sliceutil.Map(all, func(f *follower) int64 { return f.dataset })
	}

	current, err := s.store.StreamVersions(ctx, datasets)
	if err != nil {
		return // The store's sweep logs an outage, and reads are served from memory meanwhile.
	}

	now := time.Now()
	deleted := map[*follower]bool{}
	someExpired := false

	for _, f := range all {
		version, exists := current[f.dataset]
		if !exists {
			deleted[f] = true
			continue
		}

		status := f.currentStatus()
		if status.expired(now) {
			someExpired = true
			continue
		}

		versions := status.stored
		versions.DatasetID, versions.Data, versions.Catalog = f.dataset, version.Data, version.Catalog

		if status.behind() || versions != status.stored {
			f.follow(s.followers.background, versions)
		}
		s.preloadCatalog(ctx, f, versions, now)
	}

	if len(deleted) > 0 || someExpired {
		s.followers.dropIf(func(f *follower) bool {
			status := f.currentStatus()

			return deleted[f] || status.expired(now)
		})
	}
}

// preloadedCatalog says which version of a dataset's catalog was last asked for ahead of a read, and when.
type preloadedCatalog struct {
	version int64
	at      time.Time
	// everLoaded says that some version has been in memory.
	everLoaded bool
}

// preloadCatalog keeps a dataset's catalog current in memory, so that its lists can be served during an outage. One
// that the cache has evicted is left for a read to load, or a full cache would load and evict it without end.
func (s *Service) preloadCatalog(ctx context.Context, f *follower, versions store.Versions, now time.Time) {
	last := &f.preloaded
	if versions.Catalog == 0 || versions.Catalog == last.version && now.Sub(last.at) < preloadInterval {
		return
	}

	last.version = versions.Catalog
	last.at = now

	if last.everLoaded && !s.catalogs.IsCached(f.dataset) {
		return
	}

	if _, err := s.catalogs.Snapshot(ctx, versions); err == nil {
		last.everLoaded = true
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
