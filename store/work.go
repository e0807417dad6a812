package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/jobs"
	"github.com/covisit/covisit/store/internal/staging"
)

const (
	sweepInterval = time.Second
	// sweepsPerCleanup is how many sweeps pass between those that also do the chores which can wait.
	sweepsPerCleanup = 600
)

// Work says how this server runs jobs.
type Work struct {
	// Workers is how many builds run at once, and how many trials beside them. Erasures, merges, and builds that take
	// only a few seconds, have workers of their own.
	Workers int
	// Spark takes the builds of datasets whose engine is Spark, instead of all other jobs. Try is then not needed.
	Spark bool
	// Build computes a model's results and writes them through the Build.
	Build func(context.Context, *Build) (Outcome, error)
	// Try runs a trial and returns its result.
	Try func(context.Context, *Trial) (json.RawMessage, error)
	// Ended, if not nil, is called after every attempt at a job.
	Ended func()

	// expressLimit, unless 0, takes the place of defaultExpressLimit.
	expressLimit time.Duration
}

// Work runs jobs until ctx ends. Jobs that are running then go back to the queue.
func (s *Store) Work(ctx context.Context, w Work) error {
	w.expressLimit = cmp.Or(w.expressLimit, defaultExpressLimit)

	queues := []string{jobs.DefaultQueue, jobs.ExpressQueue, jobs.ErasureQueue, jobs.TrialQueue}
	if w.Spark {
		queues = []string{jobs.SparkQueue}
	}

	startedAt := time.Now()
	worker, err := s.queue.StartWorker(ctx, jobs.WorkerOptions{
		Queues:      queues,
		Concurrency: w.Workers,
		Ended:       w.Ended,
		Handlers: []jobs.Handler{
			jobs.Handle(buildWorker{store: s, build: w.Build, expressLimit: w.expressLimit}.work),
			jobs.Handle(s.workOnErasure),
			jobs.Handle(s.workOnMerges),
			jobs.Handle(trialWorker[evaluateArgs]{try: w.Try}.work),
			jobs.Handle(trialWorker[tuneArgs]{try: w.Try}.work),
		},
	})
	if err != nil && ctx.Err() != nil {
		return nil // Being told to stop while waiting for the database is no failure.
	}
	if err != nil {
		return err
	}

	var announcing sync.WaitGroup
	defer announcing.Wait()
	if w.Spark {
		announcing.Go(func() { s.queue.AnnounceSparkWorker(ctx) })
	}

	sweeper := &sweeper{store: s, work: w, startedAt: startedAt, rescuer: s.queue.NewRescuer()}
	sweeper.run(ctx)
	return worker.Stop(ctx)
}

// A sweeper does, once a second on every server, the upkeep that no request asks for.
type sweeper struct {
	store   *Store
	work    Work
	rescuer *jobs.Rescuer
	// adopted is the registry whose models all datasets have been given, or nil.
	adopted *registry
	// startedAt is a time before the server took its first job.
	startedAt time.Time
	// hasSettledIn says that settleIn has succeeded.
	hasSettledIn bool
}

// run sweeps until ctx ends. It logs only the first of a run of failures.
func (s *sweeper) run(ctx context.Context) {
	failing := false
	for n := 0; ; n++ {
		err := s.sweep(ctx, n%sweepsPerCleanup == 0)
		if err != nil && !failing && ctx.Err() == nil {
			s.store.log.WarnContext(ctx, "cannot sweep the job queue", "error", err)
		}
		failing = err != nil

		select {
		case <-ctx.Done():
			return
		case <-time.After(sweepInterval): // A ticker would follow a slow sweep with another at once.
		}
	}
}

// sweep does each chore once. One that fails does not keep the others from running, unless it is the first,
// whose failure most likely means an outage.
func (s *sweeper) sweep(ctx context.Context, cleanUp bool) error {
	if err := s.rescuer.Rescue(ctx); err != nil {
		return err
	}

	chores := []func(context.Context) error{
		s.settleIn, s.routeBuilds, s.wakeDueBuilds, s.admitToExpress, s.dropStaging, s.adoptModels, s.store.queueDueRetraining,
	}
	if cleanUp {
		s.adopted = nil // A server that lacks a model may have made new datasets.
		chores = append(chores, s.store.expireIdempotencyKeys, s.store.expireBadMessages, s.store.queue.ExpireDeaths,
			s.store.expireTokenEndings, s.reviveJobs)
	}

	var failures []error
	for _, chore := range chores {
		failures = append(failures, chore(ctx))
	}
	return errors.Join(failures...)
}

// settleIn does the chores of a server that has just started, unless they are done.
func (s *sweeper) settleIn(ctx context.Context) error {
	if s.hasSettledIn {
		return nil
	}

	// Version 1.0 queued erasures with the builds.
	if err := jobs.Reroute(ctx, s.store.pool, erasureJob, `SELECT $2::text`, jobs.ErasureQueue); err != nil {
		return err
	}
	if err := s.store.queue.RetryOversized(ctx, time.Since(s.startedAt)); err != nil {
		return err
	}

	s.hasSettledIn = true
	return nil
}

func (s *sweeper) wakeDueBuilds(ctx context.Context) error {
	return wakeDueBuilds(ctx, s.store.pool, nil)
}

// admitToExpress is left to the servers, since a Spark worker does not know how many workers they have.
func (s *sweeper) admitToExpress(ctx context.Context) error {
	if s.work.Spark {
		return nil
	}
	return s.store.admitToExpress(ctx, s.work.Workers, s.work.expressLimit)
}

func (s *sweeper) routeBuilds(ctx context.Context) error {
	return s.store.routeBuilds(ctx, s.store.pool, nil)
}

func (s *sweeper) dropStaging(ctx context.Context) error {
	return staging.DropAbandoned(ctx, s.store.pool)
}

// adoptModels gives the datasets the models that they lack, unless that has been done for the current registry.
func (s *sweeper) adoptModels(ctx context.Context) error {
	models := s.store.models.Load()
	if models == s.adopted {
		return nil
	}

	complete, err := s.store.adoptModels(ctx, models)
	if complete {
		s.adopted = models
	}
	return err
}

// reviveJobs gives one more attempt to the jobs that have used up theirs but whose work is still owed.
// Those are all erasures and merges, and the newest build of each stale model.
func (s *sweeper) reviveJobs(ctx context.Context) error {
	rows, _ := s.store.pool.Query(ctx, `
		SELECT job_id FROM covisit.models WHERE input_version <> built_version AND job_id IS NOT NULL`)
	owed, err := pgx.CollectRows(rows, pgx.RowTo[int64])
	if err != nil {
		return fmt.Errorf("finding the builds that are owed: %w", err)
	}

	if err := s.store.queue.Revive(ctx, mergeJob, nil); err != nil {
		return err
	}
	return s.store.queue.Revive(ctx, erasureJob, owed)
}
