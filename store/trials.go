package store

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/jobs"
)

// maxTrialSnooze is the longest between two looks of a trial that waits for its turn. The trial before it wakes it,
// but only if that succeeds.
const maxTrialSnooze = 4 * time.Second

// TrialType says what a trial is for.
type TrialType string

// The types of trial.
const (
	TrialEvaluate TrialType = "evaluate"
	TrialTune     TrialType = "tune"
)

// Trial is one run of a job that tries settings on a dataset's ratings: an evaluation or a tuning.
type Trial struct {
	RatingsReader
	JobID   int64
	Dataset string
	Type    TrialType
	// Options are those that the trial was asked for with.
	Options json.RawMessage
	// Settings are the dataset's overrides.
	Settings json.RawMessage
	// Progress reports the share of the work that is done, and Report the result so far. Both are cheap.
	Progress func(done float64)
	Report   func(result json.RawMessage)
}

type trialArgs struct {
	jobArgs
	Options json.RawMessage `json:"options"`
}

// The two types of trial have the same arguments, but the queue needs a Go type for each type of job.
type (
	evaluateArgs trialArgs
	tuneArgs     trialArgs
)

// Kind implements jobs.Args.
func (evaluateArgs) Kind() string { return string(TrialEvaluate) }

// Kind implements jobs.Args.
func (tuneArgs) Kind() string { return string(TrialTune) }

// typed returns the arguments as those of one type of trial.
func (a trialArgs) typed(as TrialType) (jobs.Args, error) {
	switch as {
	case TrialEvaluate:
		return evaluateArgs(a), nil
	case TrialTune:
		return tuneArgs(a), nil
	default:
		return nil, fmt.Errorf("%q is no type of trial", as)
	}
}

// RequestTrial queues a trial, which is not tried again if it fails.
func (s *Store) RequestTrial(ctx context.Context, dataset string, of TrialType, options json.RawMessage) (Job, error) {
	var job Job
	err := s.writeTo(ctx, dataset, wholeDataset, func(tx pgx.Tx) error {
		locked, err := lockDataset(ctx, tx, dataset)
		if err != nil {
			return err
		}

		args, err := trialArgs{jobArgs: newJobArgs(locked, KindRatings), Options: options}.typed(of)
		if err != nil {
			return err
		}

		id, err := s.queue.Insert(ctx, tx, args, jobs.InsertOptions{Queue: jobs.TrialQueue, MaxAttempts: 1})
		if err != nil {
			return err
		}

		job, err = jobByID(ctx, tx, id)
		return err
	})
	return job, err
}

// A trialWorker runs the trials of one type.
type trialWorker[A evaluateArgs | tuneArgs] struct {
	try func(context.Context, *Trial) (json.RawMessage, error)
}

// work runs a trial on the data and settings as they are when it starts.
func (w trialWorker[A]) work(ctx context.Context, attempt *jobs.Attempt, typed A) error {
	args := trialArgs(typed)
	err := attempt.Run(ctx, func(ctx context.Context, tx pgx.Tx) (json.RawMessage, error) {
		// A dataset's trials take turns, so that it cannot occupy every worker.
		locked, err := trialLock(args.DatasetID).TryExclusive(ctx, tx)
		if err != nil {
			return nil, err
		}
		if !locked {
			return nil, jobs.Snooze(min(shortSnooze+jobs.PollDelay(attempt.QueuedAt), maxTrialSnooze))
		}

		trial := &Trial{
			RatingsReader: RatingsReader{DatasetID: args.DatasetID, tx: tx},
			JobID:         attempt.JobID,
			Dataset:       args.Dataset,
			Type:          TrialType(attempt.Type),
			Options:       args.Options,
			Progress:      attempt.SetProgress,
			Report:        attempt.SetPartialResult,
		}

		err = tx.QueryRow(ctx, `
			SELECT d.settings, coalesce(h.row_count, 0)
			FROM covisit.datasets d LEFT JOIN covisit.holdings h ON h.dataset_id = d.id AND h.kind = $2
			WHERE d.id = $1`, args.DatasetID, KindRatings).Scan(&trial.Settings, &trial.Rows)
		if err != nil {
			return nil, ifNoRows(errDatasetDeleted, fmt.Errorf("reading the dataset's settings: %w", err))
		}

		work := fmt.Sprint("trial ", attempt.JobID)
		if err := attempt.Open(ctx, work, "Change the dataset's data or settings, and ask again."); err != nil {
			return nil, err
		}

		trial.Progress(0)
		return w.try(ctx, trial)
	})

	// The dataset's next trial can start. If waking it fails, it only starts later.
	if err == nil {
		_ = jobs.WakeDataset(ctx, attempt.Pool, jobs.TrialQueue, args.DatasetID)
	}
	return err
}
