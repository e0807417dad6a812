package livelists

import (
	"context"
	"maps"
	"time"

	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/service/internal/sliceutil"
	"github.com/covisit/covisit/store"
)

const (
	// pollInterval is how often a server looks for datasets that have changed.
	pollInterval = 250 * time.Millisecond
	// maxCheckInterval is the longest between two checks of every dataset's copy. A lower publish_seconds shortens it.
	maxCheckInterval = 10 * time.Second
	// The pause after a failure doubles from the first of these to the second.
	minRetryDelay = time.Second
	maxRetryDelay = 8 * time.Second
)

// A schedule decides when one server publishes each dataset.
//
// A dataset is looked at when its versions change, and is published if its copy is outdated and its publish_seconds have
// passed. Every few seconds all are looked at, which finds a copy that has lost data. With a checkablePublisher that is
// one query and one request, so a dataset that is idle costs next to nothing.
type schedule struct {
	service   *Service
	publisher Publisher

	// polled has the versions that the last poll found, and lookAt when to look at a dataset next. Both go by its ID.
	polled map[int64]store.StreamVersion
	lookAt map[int64]time.Time
	// checkAllAt is when to look at every dataset, and for those that have been deleted.
	checkAllAt time.Time
	// attempts goes by the dataset's name, as its copy does.
	attempts map[string]attempt
}

// An attempt is this server's last round for a dataset.
type attempt struct {
	started time.Time
	// before is where the dataset stood then.
	before store.Publication
	// retryDelay is 0 unless the round failed. Then retryAt is when to try again.
	retryDelay time.Duration
	retryAt    time.Time
}

func (a attempt) failed() bool { return a.retryDelay > 0 }

// nextAt returns when an outdated copy is to be published. New events wait for the interval to pass, but something that
// has been erased, hidden or deleted does not.
func (a attempt) nextAt(now store.Publication, held string, interval time.Duration) time.Time {
	removedSince := withoutEvents(now.Stored) != withoutEvents(a.before.Stored)

	switch {
	case now.RemovalOwed && (removedSince || !a.failed()):
		return time.Time{}
	case a.failed():
		return a.retryAt
	case now.Published.Data == 0 || wentBack(held, now.Published):
		return time.Time{} // There is no whole copy, or only one that may have got back what was erased.
	default:
		return a.started.Add(interval)
	}
}

// withoutEvents returns the part of a version that new events do not change.
func withoutEvents(v store.ListsVersion) store.ListsVersion {
	v.Data = 0
	return v
}

// PublishTo keeps p up to date until ctx ends: each dataset every publish_seconds, by one server at a time.
func (s *Service) PublishTo(ctx context.Context, p Publisher) {
	sc := newSchedule(s, p)

	failing := false
	for {
		pause := pollInterval
		if failing {
			pause = minRetryDelay
		}

		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}

		err := sc.step(ctx)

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
	}
}

func newSchedule(s *Service, p Publisher) *schedule {
	return &schedule{service: s, publisher: p, lookAt: map[int64]time.Time{}, attempts: map[string]attempt{}}
}

// step publishes what is due. Its error is one that concerns all datasets. One dataset's failure is logged, and does not
// hold up the others.
func (sc *schedule) step(ctx context.Context) error {
	if err := sc.poll(ctx); err != nil {
		return err
	}

	publications, err := sc.takeDue(ctx)
	if err != nil || len(publications) == 0 {
		return err
	}

	held, checkErr := sc.heldVersions(ctx, publications)

	// Removals go first. They are tried even if the copy seems out of reach, so that the store learns that they are late.
	for i, publication := range publications {
		if publication.RemovalOwed {
			sc.consider(ctx, publication, held[i])
		}
	}

	if checkErr != nil {
		sc.checkAllAt = time.Now()
		return checkErr
	}

	for i, publication := range publications {
		if !publication.RemovalOwed {
			sc.consider(ctx, publication, held[i])
		}
	}

	return nil
}

// poll has the datasets that changed looked at.
func (sc *schedule) poll(ctx context.Context) error {
	versions, err := sc.service.store.StreamVersions(ctx, nil)
	if err != nil {
		return err
	}

	now := time.Now()
	for dataset, version := range versions {
		if sc.polled[dataset] != version {
			sc.lookAt[dataset] = now
		}
	}

	for dataset := range sc.polled {
		if _, exists := versions[dataset]; !exists {
			sc.checkAllAt = now
		}
	}

	sc.polled = versions

	return nil
}

// takeDue returns the datasets that are to be looked at now, and takes them off the schedule.
func (sc *schedule) takeDue(ctx context.Context) ([]store.Publication, error) {
	now := time.Now()
	if !now.Before(sc.checkAllAt) {
		return sc.takeAll(ctx)
	}

	var due []int64
	for dataset, at := range sc.lookAt {
		if !now.Before(at) {
			due = append(due, dataset)
		}
	}
	if len(due) == 0 {
		return nil, nil
	}

	publications, err := sc.service.store.Publications(ctx, due)
	if err != nil {
		return nil, err
	}

	for _, dataset := range due {
		delete(sc.lookAt, dataset)
	}

	return publications, nil
}

// takeAll is takeDue for every dataset. It also forgets those that are gone.
func (sc *schedule) takeAll(ctx context.Context) ([]store.Publication, error) {
	publications, err := sc.service.store.Publications(ctx, nil)
	if err != nil {
		return nil, err
	}

	sc.checkAllAt = time.Now().Add(maxCheckInterval)
	clear(sc.lookAt)

	known := make(map[string]bool, len(publications))
	for _, publication := range publications {
		known[publication.Dataset] = true
	}
	maps.DeleteFunc(sc.attempts, func(dataset string, _ attempt) bool { return !known[dataset] })

	return publications, nil
}

// heldVersions returns the version that the copy holds of each dataset, which is empty if that is not known.
func (sc *schedule) heldVersions(ctx context.Context, publications []store.Publication) ([]string, error) {
	unknown := make([]string, len(publications))

	checkable, ok := sc.publisher.(checkablePublisher)
	if !ok {
		return unknown, nil
	}

	ctx, cancel := context.WithTimeout(ctx, publishTimeout)
	defer cancel()

	held, err := checkable.Versions(ctx, sliceutil.Map(publications, func(p store.Publication) string { return p.Dataset }))
	if err != nil {
		return unknown, err
	}

	return held, nil
}

// consider publishes a dataset if that is due, and otherwise notes when it will be. held is the version of its copy.
func (sc *schedule) consider(ctx context.Context, publication store.Publication, held string) {
	if ctx.Err() != nil {
		return
	}

	current, err := settings.Resolve(publication.Settings)
	if err != nil {
		sc.record(ctx, publication, time.Now(), err)
		return
	}

	interval := time.Duration(current.Events.PublishSeconds) * time.Second
	sc.checkAllBy(time.Now().Add(interval))

	last := sc.attempts[publication.Dataset]
	isCurrent := publication.Published == publication.Stored && held == formatVersion(publication.Stored)
	if isCurrent && !last.failed() {
		return
	}

	next := last.nextAt(publication, held, interval)
	if time.Now().Before(next) {
		sc.lookAgain(publication, next)
		return
	}

	started := time.Now()
	err = sc.service.publish(ctx, publisherFor(sc.publisher, publication, held), publication.Dataset)
	sc.record(ctx, publication, started, err)

	// Even without an error the copy may be outdated, if another server was in the middle of a round.
	sc.lookAgain(publication, sc.attempts[publication.Dataset].retryAt)
}

// lookAgain has a dataset looked at once a time has come.
func (sc *schedule) lookAgain(publication store.Publication, at time.Time) {
	if publication.Stored.DatasetID == 0 {
		sc.checkAllBy(at) // Nothing else finds a dataset that has been deleted.
		return
	}

	sc.lookAt[publication.Stored.DatasetID] = at
}

func (sc *schedule) checkAllBy(at time.Time) {
	if at.Before(sc.checkAllAt) {
		sc.checkAllAt = at
	}
}

// record notes how a round ended. It logs the first of a run of failures, and the first that leaves a removal owed.
func (sc *schedule) record(ctx context.Context, before store.Publication, started time.Time, err error) {
	log := sc.service.log.With("dataset", before.Dataset)
	last := sc.attempts[before.Dataset]

	this := attempt{started: started, before: before}
	if err != nil {
		this.retryDelay = min(max(2*last.retryDelay, minRetryDelay), maxRetryDelay)
		this.retryAt = time.Now().Add(this.retryDelay)
	}
	sc.attempts[before.Dataset] = this

	wasOwed := last.failed() && last.before.RemovalOwed

	switch {
	case ctx.Err() != nil:
	case err == nil && last.failed():
		log.InfoContext(ctx, "publishing related items again")
	case err == nil:
	case before.RemovalOwed && !wasOwed && !isPruned(err):
		log.ErrorContext(ctx, "cannot remove erased, hidden or deleted data from the published lists; retrying", "error", err)
	case !last.failed():
		log.WarnContext(ctx, "cannot publish related items; retrying", "error", err)
	}
}
