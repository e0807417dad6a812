package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/jobs"
)

// One job moves the data of all the merges that a dataset got before it started. It reads the users of every batch while
// uploads go on, and keeps those out only to rewrite the batches that it found. It then waits for a build of the events'
// own model, because only that makes every server's live lists show the move. All other builds are paced.

// A job that moves data is followed by a cooldown, in which further merges gather for the next.
const (
	// Once events have been moved, every server counts those of the horizon afresh. Under steady merges, the cooldown
	// holds it to this rate, which takes about a third of a core.
	recountedPerSecond   = 100_000
	longestMergeCooldown = time.Minute
	// mergeCooldownPoll is how often a job in a cooldown looks whether somebody now waits for it, in case it missed being woken.
	mergeCooldownPoll = 2 * time.Second
)

// mergeJob is the type of a job that moves the data of merged IDs.
const mergeJob = "merge"

// mergeArgs are the arguments of such a job. They name no user, since jobs are kept: the rows of merged_users name the job.
type mergeArgs struct {
	jobArgs
	// Result is nil until the data has been moved.
	Result *mergeResult `json:"result,omitempty"`
	// Version is the first input version of the events' own model that has the move, or 0 if no event was moved.
	Version int64 `json:"version,omitempty"`
	// Hurried says that the build of that version has been made urgent.
	Hurried bool `json:"hurried,omitempty"`
}

// Kind implements jobs.Args.
func (mergeArgs) Kind() string { return mergeJob }

func (a mergeArgs) dataset() datasetRef { return datasetRef{ID: a.DatasetID, Name: a.Dataset} }

// mergeResult is what the job shows once it is done.
type mergeResult struct {
	// Merges is how many IDs the job has merged.
	Merges int         `json:"merges"`
	Moved  movedCounts `json:"moved"`
}

type movedCounts struct {
	Events      int64 `json:"events"`
	Impressions int64 `json:"impressions"`
	Ratings     int64 `json:"ratings"`
}

// isAwaitedSQL says whether somebody waits for the job whose ID is $1.
const isAwaitedSQL = `EXISTS (SELECT FROM covisit.merged_users WHERE job_id = $1 AND awaited)`

func isMergeAwaited(ctx context.Context, tx pgx.Tx, job int64) (bool, error) {
	var isAwaited bool
	if err := tx.QueryRow(ctx, `SELECT `+isAwaitedSQL, job).Scan(&isAwaited); err != nil {
		return false, fmt.Errorf("finding whether a merge is awaited: %w", err)
	}
	return isAwaited, nil
}

// workOnMerges makes one attempt at the job. The first that commits moves the data, and later ones wait for the build.
func (s *Store) workOnMerges(ctx context.Context, attempt *jobs.Attempt, _ mergeArgs) error {
	return attempt.Run(ctx, func(ctx context.Context, tx pgx.Tx) (json.RawMessage, error) {
		var args mergeArgs
		if err := attempt.ReadArgs(ctx, tx, &args); err != nil {
			return nil, err
		}

		if args.Result != nil {
			if err := s.awaitLiveLists(ctx, tx, attempt, args); err != nil {
				return nil, err
			}
			return json.Marshal(args.Result)
		}

		if err := startMergeJob(ctx, tx, attempt, args.DatasetID); err != nil {
			return nil, err
		}

		args, err := s.moveMergedUsers(ctx, tx, attempt.JobID, args)
		if err != nil {
			return nil, err
		}
		if args.Version != 0 {
			return nil, jobs.Continue(args)
		}
		return json.Marshal(args.Result)
	})
}

// startMergeJob has later merges get another job. Its error snoozes the job while another runs, or during the cooldown.
func startMergeJob(ctx context.Context, tx pgx.Tx, attempt *jobs.Attempt, dataset int64) error {
	isFree, err := mergeJobLock(dataset).TryExclusive(ctx, tx)
	if err != nil {
		return err
	}
	if !isFree {
		return jobs.Snooze(shortSnooze)
	}

	// This commits apart from the job's transaction, so that new merges need not wait for the search of the batches.
	var (
		isStarted    bool
		cooldownLeft time.Duration
	)
	err = attempt.Pool.QueryRow(ctx, `
		UPDATE covisit.merge_queues
		SET next_job = CASE WHEN next_job = $1 AND (cooldown_until <= now() OR `+isAwaitedSQL+`) THEN NULL ELSE next_job END
		WHERE dataset_id = $2
		RETURNING next_job IS DISTINCT FROM $1, greatest(cooldown_until, now()) - now()`,
		attempt.JobID, dataset).Scan(&isStarted, &cooldownLeft)
	if err != nil {
		return ifNoRows(errDatasetDeleted, fmt.Errorf("starting to merge users: %w", err))
	}
	if !isStarted {
		return jobs.Snooze(min(cooldownLeft, mergeCooldownPoll))
	}

	attempt.SetProgress(0)
	return nil
}

// moveMergedUsers moves the data of a job's merges, and returns the job's arguments with the outcome.
func (s *Store) moveMergedUsers(ctx context.Context, tx pgx.Tx, job int64, args mergeArgs) (mergeArgs, error) {
	started := time.Now()
	args.Result = &mergeResult{}

	merged, err := unmovedMerges(ctx, tx, job)
	if err != nil || len(merged) == 0 {
		return args, err
	}

	search, err := searchBatches(ctx, tx, args.DatasetID, newUserSet(slices.Collect(maps.Keys(merged))...))
	if err != nil {
		return args, err
	}

	recounted, err := countEventsInHorizon(ctx, tx, args.DatasetID)
	if err != nil {
		return args, err
	}
	searchTook := time.Since(started)

	if err := lockForMoving(ctx, tx, args.dataset()); err != nil {
		return args, err
	}
	locked := time.Now()

	// During the search, an ID may have been erased, or the user whom it stands for merged in turn.
	merged, err = unmovedMerges(ctx, tx, job)
	if err != nil {
		return args, err
	}

	moved, changes, err := merged.moveData(ctx, tx, search)
	if err != nil {
		return args, err
	}
	args.Result = &mergeResult{Merges: len(merged), Moved: moved}

	cooldown := max(cooldownFactor*(searchTook+time.Since(locked)), shortestCooldown)
	if moved.Events > 0 {
		cooldown = max(cooldown, time.Duration(recounted)*(time.Second/recountedPerSecond))
	}
	if err := finishMerges(ctx, tx, job, args.DatasetID, min(cooldown, longestMergeCooldown)); err != nil {
		return args, err
	}

	return s.rebuildAfterMove(ctx, tx, job, args, changes)
}

// rebuildAfterMove records the changes and requests the builds. It returns the job's arguments with the one to wait for.
func (s *Store) rebuildAfterMove(
	ctx context.Context, tx pgx.Tx, job int64, args mergeArgs, changes []holdingChange,
) (_ mergeArgs, err error) {
	args.Hurried, err = isMergeAwaited(ctx, tx, job)
	if err != nil {
		return args, err
	}

	stale, err := s.recordChanges(ctx, tx, args.DatasetID, changes...)
	if err != nil {
		return args, err
	}

	for _, model := range stale {
		isLive := model.Name == KindEvents.model()
		if isLive {
			args.Version = model.inputVersion
		}

		if _, err := s.requestBuild(ctx, tx, args.dataset(), model, writePriority(isLive && args.Hurried)); err != nil {
			return args, err
		}
	}
	return args, nil
}

// unmovedMerges returns the merges whose data a job has to move.
func unmovedMerges(ctx context.Context, tx pgx.Tx, job int64) (mergedIDs, error) {
	rows, _ := tx.Query(ctx, `SELECT user_id, into_id FROM covisit.merged_users WHERE job_id = $1 AND NOT moved`, binaryResults, job)
	return scanMerges(rows)
}

// lockForMoving keeps out all other changes to a dataset's merges, ratings and events.
func lockForMoving(ctx context.Context, tx pgx.Tx, dataset datasetRef) error {
	if err := relockDataset(ctx, tx, dataset); err != nil {
		return err
	}
	if err := mergeLock(dataset.ID).Exclusive(ctx, tx); err != nil {
		return err
	}
	if err := dataLock(dataset.ID, KindRatings).Exclusive(ctx, tx); err != nil {
		return err
	}
	return dataLock(dataset.ID, KindEvents).Exclusive(ctx, tx)
}

// relockDataset shares the lock of a job's dataset. Its error cancels the job if the dataset has been deleted.
func relockDataset(ctx context.Context, tx pgx.Tx, dataset datasetRef) error {
	present, err := lockDataset(ctx, tx, dataset.Name)
	if errors.Is(err, ErrNoDataset) || (err == nil && present.ID != dataset.ID) {
		return errDatasetDeleted
	}
	return err
}

// moveData puts all that is stored under the IDs under the users whom they stand for. The caller keeps other writers out,
// and records the changes that are returned.
func (m mergedIDs) moveData(ctx context.Context, tx pgx.Tx, search batchSearch) (movedCounts, []holdingChange, error) {
	var (
		moved   movedCounts
		changes []holdingChange
	)

	ratings, dropped, err := m.moveRatings(ctx, tx, search.dataset)
	if err != nil {
		return movedCounts{}, nil, err
	}
	moved.Ratings = ratings
	if moved.Ratings > 0 {
		changes = append(changes, holdingChange{kind: KindRatings, rows: -dropped})
	}

	moved.Impressions, err = m.moveInBatches(ctx, tx, impressionBatches, search)
	if err != nil {
		return movedCounts{}, nil, err
	}

	if err := m.moveExposures(ctx, tx, search.dataset); err != nil {
		return movedCounts{}, nil, err
	}
	if err := m.moveFeedback(ctx, tx, search.dataset); err != nil {
		return movedCounts{}, nil, err
	}

	moved.Events, err = m.moveEvents(ctx, tx, search)
	if err != nil {
		return movedCounts{}, nil, err
	}
	if moved.Events > 0 {
		changes = append(changes, holdingChange{kind: KindEvents})
	}
	return moved, changes, nil
}

// moveEvents moves the IDs' events, in the histories too, and returns how many they were.
func (m mergedIDs) moveEvents(ctx context.Context, tx pgx.Tx, search batchSearch) (int64, error) {
	moved, err := m.moveInBatches(ctx, tx, eventBatches, search)
	if err != nil || moved == 0 {
		return 0, err
	}

	if err := moveHistories(ctx, tx, search.dataset, m); err != nil {
		return 0, err
	}

	// The events may have been counted in other baskets than they now belong to, so every server must count afresh.
	_, err = tx.Exec(ctx, `UPDATE covisit.event_streams SET epoch = epoch + 1, changed_at = now() WHERE dataset_id = $1`, search.dataset)
	if err != nil {
		return 0, fmt.Errorf("raising the epoch of the events: %w", err)
	}
	return moved, nil
}

// moveInBatches rewrites the batches of one table that have any of the IDs, and returns how many events that moved.
func (m mergedIDs) moveInBatches(ctx context.Context, tx pgx.Tx, table batchTable, search batchSearch) (int64, error) {
	found, err := search.complete(ctx, tx, table)
	if err != nil {
		return 0, err
	}

	var moved int64
	err = table.rewrite(ctx, tx, search.dataset, found, func(events []Event) []Event {
		moved += m.rename(events)
		return events
	})
	return moved, err
}

// A batchSearch is the batches in which some users have events, as found without keeping writers out.
type batchSearch struct {
	dataset int64
	users   userSet
	// lastBatch is the last that the search is sure to have seen.
	lastBatch int64
	numbers   map[batchTable][]int64
}

func searchBatches(ctx context.Context, tx pgx.Tx, dataset int64, users userSet) (batchSearch, error) {
	search := batchSearch{dataset: dataset, users: users, numbers: map[batchTable][]int64{}}

	err := tx.QueryRow(ctx, `SELECT coalesce(max(last_batch), 0) FROM covisit.event_streams WHERE dataset_id = $1`,
		dataset).Scan(&search.lastBatch)
	if err != nil {
		return batchSearch{}, fmt.Errorf("reading the event stream: %w", err)
	}

	for _, table := range []batchTable{eventBatches, impressionBatches} {
		found, err := batchesOfUsers(ctx, tx, table, dataset, users, 0)
		if err != nil {
			return batchSearch{}, err
		}

		for _, batch := range found {
			if batch.Number <= search.lastBatch {
				search.numbers[table] = append(search.numbers[table], batch.Number)
			}
		}
	}
	return search, nil
}

// complete returns a table's batches as of now, when writers are kept out. Those that were found may have been
// rewritten since, and so have other addresses, and later ones may have come.
func (s batchSearch) complete(ctx context.Context, tx pgx.Tx, table batchTable) ([]foundBatch, error) {
	earlier, err := batchesWhere(ctx, tx, table, s.dataset, 0, `number = ANY ($3)`, s.numbers[table])
	if err != nil {
		return nil, err
	}

	later, err := batchesOfUsers(ctx, tx, table, s.dataset, s.users, s.lastBatch)
	return slices.Concat(earlier, later), err
}

// countEventsInHorizon returns about how many events the live lists count. Package settings has the same default horizon.
func countEventsInHorizon(ctx context.Context, tx pgx.Tx, dataset int64) (int64, error) {
	var events int64
	err := tx.QueryRow(ctx, `
		SELECT coalesce(sum(size), 0) FROM covisit.event_batches WHERE dataset_id = $1 AND newest >= (
			SELECT s.newest - make_interval(secs => coalesce((d.settings #>> '{events,horizon_seconds}')::float8, 86400))
			FROM covisit.event_streams s JOIN covisit.datasets d ON d.id = s.dataset_id WHERE d.id = $1)`, dataset).Scan(&events)
	if err != nil {
		return 0, fmt.Errorf("counting the events of the horizon: %w", err)
	}
	return events, nil
}

// finishMerges marks a job's merges as moved, and starts the cooldown.
func finishMerges(ctx context.Context, tx pgx.Tx, job, dataset int64, cooldown time.Duration) error {
	batch := &pgx.Batch{}
	batch.Queue(`UPDATE covisit.merged_users SET moved = true WHERE job_id = $1 AND NOT moved`, job)
	batch.Queue(`UPDATE covisit.merge_queues SET cooldown_until = clock_timestamp() + $2::interval WHERE dataset_id = $1`,
		dataset, cooldown)

	if err := tx.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("recording that merges are moved: %w", err)
	}
	return nil
}

// awaitLiveLists returns nil once the events' own model has the move. Otherwise its error has the job run again.
func (s *Store) awaitLiveLists(ctx context.Context, tx pgx.Tx, attempt *jobs.Attempt, args mergeArgs) error {
	const status = "the users are merged in the data but not yet in the live lists"

	notBuilt := awaitBuild(ctx, tx, args.DatasetID, KindEvents.model(), args.Version, attempt.QueuedAt, status)
	if notBuilt == nil || args.Hurried {
		return notBuilt
	}

	// A repeat of one of the merges may have asked to wait since the data was moved.
	isAwaited, err := isMergeAwaited(ctx, tx, attempt.JobID)
	if err != nil {
		return err
	}
	if !isAwaited {
		return notBuilt
	}

	if err := s.hurryLiveLists(ctx, tx, args.dataset()); err != nil {
		return err
	}

	args.Hurried = true
	return jobs.Continue(args)
}

// hurryLiveLists requests an urgent build of the events' own model.
func (s *Store) hurryLiveLists(ctx context.Context, tx pgx.Tx, dataset datasetRef) error {
	if err := relockDataset(ctx, tx, dataset); err != nil {
		return err
	}

	stale, err := s.models.Load().raiseVersions(ctx, tx, &pgx.Batch{}, dataset.ID, []ModelName{KindEvents.model()})
	if err != nil {
		return err
	}

	_, err = s.requestBuild(ctx, tx, dataset, stale[0], urgent)
	return err
}
