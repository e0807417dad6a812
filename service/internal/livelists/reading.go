package livelists

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/covisit/covisit/internal/live"
	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/models"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/store"
)

const (
	// stepTimeout is how long a follower's step may take before reads stop waiting, and take the counts as they are.
	stepTimeout = 500 * time.Millisecond
	// outageTimeout is how long a read that could be answered from memory waits for the database.
	outageTimeout = 2 * time.Second
)

var errStillReplaying = problem.Errorf(problem.Unavailable, "not_built",
	"This server is still replaying the dataset's events; try again shortly.")

// answer makes a page from a dataset's live counts. For a dataset without events the page is empty.
func answer[Row any](
	ctx context.Context, s *Service, q itemlist.Request, page func(live.Reader, *itemlist.List) ([]Row, error),
) (paging.Ranking[Row], error) {
	versions, reachable, err := s.versions(ctx, q.Dataset)
	if err != nil {
		return paging.Ranking[Row]{}, err
	}

	items, err := s.catalogs.Snapshot(ctx, versions)
	if err != nil {
		return paging.Ranking[Row]{}, err
	}

	list, err := itemlist.New(q, items)
	if err != nil {
		return paging.Ranking[Row]{}, err
	}

	if versions.Data == 0 {
		list.NoteMissingData(ctx, s.store, store.KindEvents)

		// No change of the catalog can change this answer, so it has no version.
		empty := itemlist.NewRanking(list, []Row{}, store.Built{})
		empty.Version = 0

		return empty, nil
	}

	current, err := s.beginReading(ctx, q.Dataset, versions, reachable)
	if err != nil {
		return paging.Ranking[Row]{}, err
	}
	defer current.end()

	rows, err := page(current.reader(ctx), list)
	if err != nil {
		return paging.Ranking[Row]{}, err
	}

	return itemlist.NewRanking(list, rows, current.counts.built), nil
}

// A reading is one request's use of a dataset's counts. Events after their version may show in what it finds too.
type reading struct {
	follower    *follower
	counts      counts
	reservation *memory.Reservation
}

func (r reading) reader(ctx context.Context) live.Reader {
	return r.follower.reader(r.counts, func(bytes int) error { return r.reservation.Grow(ctx, int64(bytes)) })
}

func (r reading) end() {
	r.reservation.Release()
	r.follower.release()
}

// reader returns a reader of some of the follower's counts. They may be replaced while it reads, and then no longer change.
func (f *follower) reader(of counts, reserve func(bytes int) error) live.Reader {
	return live.Reader{Counter: of.counter, Lock: f.countsMu.RLocker(), Reserve: reserve}
}

// beginReading lets the counts of a dataset that has events catch up. The caller must end the reading.
func (s *Service) beginReading(ctx context.Context, dataset string, versions store.Versions, reachable bool) (reading, error) {
	f := s.followers.use(dataset, versions)
	f.updateStatus(func(s *status) { s.wasRead = true })

	current, err := s.servableCounts(ctx, f, versions, reachable)
	if err != nil {
		f.release()
		return reading{}, err
	}

	reservation := s.followers.budget.NewReservation("Ranking this list", "Lower offset or hops")

	return reading{follower: f, counts: current, reservation: reservation}, nil
}

func (s *Service) servableCounts(ctx context.Context, f *follower, versions store.Versions, reachable bool) (counts, error) {
	// Counts that could not catch up may still serve, so this error is returned only if they may not.
	var catchUpErr error
	if reachable {
		catchUpErr = f.awaitForRead(ctx, versions)
	}

	var minEpoch int64
	if catchUpErr != nil {
		minEpoch = s.minServableEpoch(ctx, f, versions)
	}

	current := f.currentCounts()

	switch {
	case current.counter != nil && current.epoch >= minEpoch:
		return current, nil
	case catchUpErr == nil || errors.Is(catchUpErr, context.DeadlineExceeded):
		return counts{}, errStillReplaying
	default:
		return counts{}, catchUpErr
	}
}

// versions returns the versions of a dataset's events. If the database is away and the dataset has a follower, it
// returns the last that were seen, and says that the database is not reachable.
func (s *Service) versions(ctx context.Context, dataset string) (versions store.Versions, reachable bool, err error) {
	f := s.followers.find(dataset)
	if f == nil {
		versions, err = s.store.ModelVersions(ctx, dataset, Model)
		return versions, true, err
	}

	ctx, cancel := context.WithTimeout(ctx, outageTimeout)
	defer cancel()

	versions, err = s.store.ModelVersions(ctx, dataset, Model)
	if err != nil && problem.Explain(err).Class == problem.Unavailable {
		return f.currentStatus().stored, false, nil
	}

	return versions, true, err
}

// awaitForRead waits for the counts to reach the newest events, but only a moment. It waits longer if there are no
// counts yet, or if they lack what a finished job has told its caller is in the results.
func (f *follower) awaitForRead(ctx context.Context, versions store.Versions) error {
	status := f.currentStatus()
	if status.counted >= versions.Data {
		return nil
	}

	deadline := status.stepStarted.Add(stepTimeout)
	if status.counted == 0 || status.counted < versions.Built {
		deadline = time.Now().Add(models.FirstBuildTimeout)
	}

	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()

	return f.await(ctx, versions.Data)
}

// minServableEpoch returns the oldest epoch from which a follower that could not catch up may answer.
//
// Counts that are older than the last build may hold events whose erasure has been reported done. They may serve only
// if they have the stream's present epoch, which shows that nothing has been removed since they were counted.
func (s *Service) minServableEpoch(ctx context.Context, f *follower, versions store.Versions) int64 {
	if f.currentStatus().counted >= versions.Built {
		return 0
	}

	streams, err := s.store.Streams(ctx, []int64{versions.DatasetID})
	if err != nil || len(streams) == 0 {
		return math.MaxInt64
	}

	return streams[0].Epoch
}
