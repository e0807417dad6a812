package livelists

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/live"
	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/service/internal/datasets"
	"github.com/covisit/covisit/service/internal/events"
	"github.com/covisit/covisit/service/internal/export"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/service/internal/servicetest"
	"github.com/covisit/covisit/store"
)

const (
	// smallBudget lets 16 MiB be reserved, and 12 MiB by one reservation.
	smallBudget = 72 << 20
	dataset     = servicetest.Dataset
	someSecond  = 1_600_000_000
)

// A rig is a server with live lists, and a second one on the same database that takes the writes.
type rig struct {
	*Service
	server, other *servicetest.Server
	t             *testing.T
}

func newRig(t *testing.T, memoryBytes int64) *rig {
	t.Helper()

	start := func(o servicetest.Options) (*servicetest.Server, *Service) {
		server := servicetest.New(t, o)
		s := New(server.Background, Options{Store: server.Store, Models: server.Models, Catalogs: server.Catalog, Logger: server.Log})
		server.Store.RegisterModels(server.Models.ForStore()...)

		return server, s
	}

	server, s := start(servicetest.Options{MemoryBytes: memoryBytes})
	other, _ := start(servicetest.Options{URL: server.URL})

	return &rig{Service: s, server: server, other: other, t: t}
}

// post stores made-up plays: a basket of that size for each user, of items that nobody else plays.
func (r *rig) post(name string, users, basket int, second int64) {
	r.t.Helper()

	var file strings.Builder
	file.WriteString("user,item,time\n")
	for n := range users * basket {
		fmt.Fprintf(&file, "u%d,v%d,%d\n", n/basket, n, second)
	}

	upload := servicetest.Upload(file.String())
	upload.Dataset = name

	_, err := events.New(r.other.Store, r.other.Uploader, slog.Default(), nil).Upload(r.t.Context(), upload)
	require.NoError(r.t, err)
}

func (r *rig) patch(eventsSettings string) {
	r.t.Helper()

	patch := datasets.SettingsPatch{Dataset: dataset, Patch: []byte(`{"events": ` + eventsSettings + `}`)}
	_, err := r.other.Datasets.PatchSettings(r.t.Context(), patch)
	require.NoError(r.t, err)
}

// begin has a dataset's follower set out for its newest version.
func (r *rig) begin(name string) (*follower, store.Versions) {
	r.t.Helper()

	versions, err := r.store.ModelVersions(r.t.Context(), name, Model)
	require.NoError(r.t, err)

	f := r.followers.use(name, versions)
	f.release()

	return f, versions
}

// count returns once a dataset's follower has counted all events or failed to, and has come to rest.
func (r *rig) count(name string) (*follower, error) {
	r.t.Helper()

	f, versions := r.begin(name)
	err := f.await(r.t.Context(), versions.Data)
	r.awaitRest(f)

	return f, err
}

func (r *rig) eventually(condition func() bool) {
	r.t.Helper()
	require.Eventually(r.t, condition, servicetest.Wait, 5*time.Millisecond)
}

func (r *rig) awaitRest(f *follower) {
	r.t.Helper()
	r.eventually(func() bool { return f.currentStatus().stepStarted.IsZero() })
}

func TestCountsThatDoNotFitFailWithTheRemedyAndRecover(t *testing.T) {
	t.Parallel()

	for name, remedy := range map[string]func(*rig){
		"by a lower max_basket": func(r *rig) { r.patch(`{"max_basket": 10}`) },
		"by expiry":             func(r *rig) { r.post(dataset, 1, 2, someSecond+2*86400) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, smallBudget)
			r.post(dataset, 16, 500, someSecond)

			f, err := r.count(dataset)
			servicetest.RequireCode(t, "not_enough_memory", err)
			assert.Regexp(t, `at least 1\d MiB.*events.max_basket.*events.horizon_seconds`, err.Error())
			assert.Zero(t, r.server.Memory.Reserved())

			// Neither a read nor more events have it count again: the error is the very same.
			r.post(dataset, 1, 2, someSecond)
			_, again := r.count(dataset)
			assert.Same(t, err, again)

			_, readErr := r.Trending(t.Context(), TrendingQuery{ItemQuery: servicetest.FirstPage(1)})
			assert.Same(t, err, readErr)

			_, buildErr := r.snapshotAt(t.Context(), dataset, f.currentStatus().stored)
			require.ErrorIs(t, buildErr, err)

			r.post("other", 1, 2, someSecond)
			_, err = r.count("other")
			require.NoError(t, err)

			remedy(r)
			_, err = r.count(dataset)
			require.NoError(t, err)

			trending, err := r.Trending(t.Context(), TrendingQuery{ItemQuery: servicetest.FirstPage(1)})
			require.NoError(t, err)
			assert.Len(t, trending.Results, 1)
		})
	}
}

func TestCountsThatDoNotFitEstimateTheirWholeSize(t *testing.T) {
	t.Parallel()

	small, large := newRig(t, smallBudget), newRig(t, 0)
	small.post(dataset, 40, 500, someSecond)
	large.post(dataset, 40, 500, someSecond)

	f, err := large.count(dataset)
	require.NoError(t, err)
	wholeMiB := float64(f.size().Bytes) / (1 << 20)

	_, err = small.count(dataset)
	require.Error(t, err)
	found := regexp.MustCompile(`at that rate needs (\d+) MiB in all`).FindStringSubmatch(err.Error())
	require.NotNil(t, found, err)

	estimate, err := strconv.ParseFloat(found[1], 64)
	require.NoError(t, err)
	assert.InEpsilon(t, wholeMiB, estimate, 0.5)
}

func TestABuildThatDoesNotFitFailsAsAJob(t *testing.T) {
	t.Parallel()
	r := newRig(t, smallBudget)
	r.post(dataset, 16, 500, someSecond)
	r.server.Work()

	_, versions := r.begin(dataset)

	var job store.Job
	r.eventually(func() bool {
		job, _ = r.store.Job(t.Context(), versions.JobID)
		return job.State == store.JobFailed
	})
	require.NotNil(t, job.Error)
	assert.Contains(t, *job.Error, "events.max_basket")

	r.server.Patch(`{"events": {"max_basket": 10}}`)
	_, versions = r.begin(dataset)
	assert.Equal(t, versions.Data, versions.Built)
}

func TestWhenACountThatDidNotFitIsTriedAgain(t *testing.T) {
	t.Parallel()

	options := countingOptions{Options: live.Options{WindowSeconds: 1, HorizonSeconds: 100}}
	failed := func(ago time.Duration) shortage {
		ended := time.Now().Add(-ago)

		return shortage{
			err: &memory.ShortageError{}, options: options, start: 1, newest: 50,
			endedAt: ended, took: time.Minute, retryAt: ended.Add(24 * time.Hour),
		}
	}

	for name, tc := range map[string]struct {
		ago           time.Duration
		newest, epoch int64
		want          bool
	}{
		"not for more events":               {ago: time.Hour, newest: 100},
		"after the long back-off":           {ago: 25 * time.Hour, newest: 100, want: true},
		"not at once when some expired":     {newest: 110},
		"a while after some expired":        {ago: time.Hour, newest: 110, want: true},
		"at once when all expired":          {newest: 150, want: true},
		"at once when events were replaced": {newest: 100, epoch: 1, want: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			stream := store.Stream{Versions: store.Versions{Data: 9}, Epoch: tc.epoch, Newest: new(time.Unix(tc.newest, 0))}
			assert.Equal(t, tc.want, !failed(tc.ago).carriedTo(stream, options).holdsFor(stream.Data))
		})
	}
}

func TestARecountDropsTheOldCountsIfBothDoNotFit(t *testing.T) {
	t.Parallel()
	r := newRig(t, smallBudget)
	r.post(dataset, 5, 500, someSecond)

	f, err := r.count(dataset)
	require.NoError(t, err)
	require.Greater(t, 2*f.currentStatus().bytes, r.server.Memory.Capacity())

	r.patch(`{"min_support": 3}`)
	_, err = r.count(dataset)
	require.NoError(t, err)

	assert.Equal(t, f.currentStatus().bytes, r.server.Memory.Reserved())
}

func TestOnlyCountsThatAreNotInUseAreEvicted(t *testing.T) {
	t.Parallel()
	r := newRig(t, smallBudget)

	countAndAge := func(name string, users int, age time.Duration) *follower {
		r.post(name, users, 500, someSecond)

		f, err := r.count(name)
		require.NoError(t, err)
		f.updateStatus(func(s *status) { s.lastUsed = time.Now().Add(-age) })

		return f
	}

	countAndAge("in-use", 2, 3*time.Minute)
	defer r.followers.use("in-use", r.followers.find("in-use").currentStatus().stored).release()
	r.followers.find("in-use").updateStatus(func(s *status) { s.lastUsed = time.Time{} })

	countAndAge("oldest", 3, 2*time.Minute)
	countAndAge("older", 1, time.Minute)
	countAndAge("new", 4, 0)

	assert.Nil(t, r.followers.find("oldest"))

	var held int64
	for _, name := range []string{"in-use", "older", "new"} {
		require.NotNil(t, r.followers.find(name), name)
		held += r.followers.find(name).currentStatus().bytes
	}
	assert.Equal(t, held, r.server.Memory.Reserved())
}

func TestSnapshotsAreReservedAndReleased(t *testing.T) {
	t.Parallel()
	r := newRig(t, smallBudget)
	r.patch(`{"min_support": 1}`)
	r.post(dataset, 2, 300, someSecond)

	f, err := r.count(dataset)
	require.NoError(t, err)
	onlyCounts := func() bool { return r.server.Memory.Reserved() == f.currentStatus().bytes }

	ctx, cancel := context.WithCancel(t.Context())
	_, err = r.listsToPublish(ctx, dataset, f.currentStatus().stored)
	require.NoError(t, err)
	assert.False(t, onlyCounts())

	cancel()
	r.eventually(onlyCounts)

	_, err = r.server.Export(r.RelatedTable(), export.Query{})
	require.NoError(t, err)
	assert.True(t, onlyCounts())

	// These counts fit, but not beside a copy.
	r.post(dataset, 8, 300, someSecond+900)
	_, err = r.count(dataset)
	require.NoError(t, err)

	_, err = r.server.Export(r.RelatedTable(), export.Query{})
	servicetest.RequireCode(t, "not_enough_memory", err)
	assert.Contains(t, err.Error(), "events.min_support")
	assert.True(t, onlyCounts())
}

func TestACountStopsInsideABatch(t *testing.T) {
	t.Parallel()

	for name, tc := range map[string]struct {
		interrupt func(*rig)
		want      error
	}{
		"when the dataset is deleted here": {
			func(r *rig) { require.NoError(r.t, r.server.Datasets.Delete(r.t.Context(), dataset)) }, store.ErrNoDataset,
		},
		"when it is deleted through another server": {
			func(r *rig) { require.NoError(r.t, r.other.Datasets.Delete(r.t.Context(), dataset)) }, store.ErrNoDataset,
		},
		"when the settings change": {func(r *rig) { r.patch(`{"max_basket": 10}`) }, nil},
		"at shutdown":              {func(r *rig) { r.server.Drain() }, problem.ErrShuttingDown},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, 0)
			r.patch(`{"max_basket": 10000}`)
			r.post(dataset, 1, 1, someSecond)

			f, err := r.count(dataset)
			require.NoError(t, err)
			serving := f.currentCounts().counter

			// The count gets one slice of time for each turn that the test gives it, and so cannot end by itself on a
			// machine that is slow to interrupt it. The whole batch has 8 million pairs.
			const basket = 4000
			r.post(dataset, 1, basket, someSecond)

			f.countsMu.RLock()
			_, versions := r.begin(dataset)
			for serving.Size().Events == 1 {
				f.countsMu.RUnlock()
				time.Sleep(time.Millisecond)
				f.countsMu.RLock()
			}

			tc.interrupt(r)
			for f.counts.counter == serving && !f.currentStatus().stepStarted.IsZero() {
				time.Sleep(watchInterval)
				f.countsMu.RUnlock()
				f.countsMu.RLock()
			}
			f.countsMu.RUnlock()

			err = f.await(t.Context(), versions.Data)
			r.awaitRest(f)

			require.ErrorIs(t, err, tc.want)
			assert.Less(t, serving.Size().Events, basket)

			switch {
			case tc.want == nil:
				assert.Equal(t, basket+1, f.size().Events)
			case errors.Is(tc.want, store.ErrNoDataset):
				r.updateFollowers(t.Context())
				assert.Zero(t, r.server.Memory.Reserved())
			}
		})
	}
}

func TestThePollFollowsChangesAndDropsWhatIsNotWorthKeeping(t *testing.T) {
	t.Parallel()
	r := newRig(t, 0)

	for name, basket := range map[string]int{"read": 2, "unread": 2, "large": 500} {
		r.post(name, 4, basket, someSecond)

		_, err := r.count(name)
		require.NoError(t, err)
	}

	q := servicetest.FirstPage(1)
	q.Dataset = "read"
	_, err := r.Trending(t.Context(), TrendingQuery{ItemQuery: q})
	require.NoError(t, err)

	for _, f := range r.followers.all() {
		f.updateStatus(func(s *status) { s.lastUsed = time.Now().Add(-2 * unreadLifetime) })
	}
	r.post("read", 1, 1, someSecond)
	r.updateFollowers(t.Context())

	assert.Nil(t, r.followers.find("unread"))
	assert.NotNil(t, r.followers.find("large"))
	r.eventually(func() bool { return r.followers.find("read").size().Events == 9 })

	versions, err := r.store.StreamVersions(t.Context(), nil)
	require.NoError(t, err)
	assert.Len(t, versions, 3)
}

func TestABuildReplacesFarMoreListsThanItWrites(t *testing.T) {
	t.Parallel()
	r := newRig(t, 0)
	r.patch(`{"min_support": 1}`)
	r.server.Work()

	storedLists := func() (count int) {
		r.server.Patch(`{}`)

		conn, err := pgx.Connect(t.Context(), r.server.URL)
		require.NoError(t, err)
		defer conn.Close(t.Context())

		require.NoError(t, conn.QueryRow(t.Context(), `SELECT count(*) FROM covisit.related_lists`).Scan(&count))

		return count
	}

	r.post(dataset, 6000, 2, someSecond)
	require.Equal(t, 12_000, storedLists())

	// All of that expires. The one new pair's lists are the same as two of the old.
	r.post(dataset, 1, 2, someSecond+2*86400)
	assert.Equal(t, 2, storedLists())
}
