package store

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
)

// trialQueue is apart from that of builds: a tuning takes minutes, and then waits for a build.
const trialQueue = "trials"

// TrialType says what a trial is for.
type TrialType string

// The types of trial.
const (
	TrialEvaluate TrialType = "evaluate"
	TrialTune     TrialType = "tune"
)

// Trial is one run of a job that tries settings on a dataset's ratings.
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

// River tells types of job apart by their arguments' types.
type (
	evaluateArgs trialArgs
	tuneArgs     trialArgs
)

func (evaluateArgs) Kind() string { return string(TrialEvaluate) }
func (tuneArgs) Kind() string     { return string(TrialTune) }

type anyTrialArgs interface {
	evaluateArgs | tuneArgs
	river.JobArgs
}

// RequestTrial queues a trial, which is not tried again if it fails.
func (s *Store) RequestTrial(ctx context.Context, dataset string, of TrialType, options json.RawMessage) (job Job, err error) {
	err = s.writeTo(ctx, dataset, "", func(tx pgx.Tx) error {
		args := trialArgs{jobArgs: jobArgs{datasetRef: datasetRef{Name: dataset}, Of: KindRatings}, Options: options}
		if args.ID, err = lockDataset(ctx, tx, dataset); err != nil {
			return err
		}
		typed := map[TrialType]river.JobArgs{TrialEvaluate: evaluateArgs(args), TrialTune: tuneArgs(args)}[of]
		inserted, err := s.queue.InsertTx(ctx, tx, typed, &river.InsertOpts{Queue: trialQueue, MaxAttempts: 1})
		if err == nil {
			job, err = jobByID(ctx, tx, inserted.Job.ID)
		}
		return err
	})
	return job, err
}

type trialWorker[A anyTrialArgs] struct {
	river.WorkerDefaults[A]
	runner
	try func(context.Context, *Trial) (json.RawMessage, error)
}

// Work runs a trial on the data and settings as they are now.
func (w *trialWorker[A]) Work(ctx context.Context, job *river.Job[A]) error {
	args := trialArgs(job.Args)
	return runJob(ctx, w.runner, job, func(ctx context.Context, r *run) (json.RawMessage, error) {
		// One at a time for each dataset, so that none can take every worker.
		if free, err := tryLock(ctx, r.tx, trialLock(args.ID)); err != nil || !free {
			return nil, cmp.Or(err, river.JobSnooze(turnRetry/4))
		}
		t := &Trial{
			RatingsReader: RatingsReader{DatasetID: args.ID, tx: r.tx},
			JobID:         job.ID, Dataset: args.Name, Type: TrialType(job.Kind), Options: args.Options, Progress: r.progress, Report: r.partialResult,
		}
		err := r.tx.QueryRow(ctx, `
			SELECT d.settings, coalesce(h.row_count, 0) FROM covisit.datasets d
			LEFT JOIN covisit.holdings h ON h.dataset_id = d.id AND h.kind = $2 WHERE d.id = $1`, t.DatasetID, KindRatings).Scan(&t.Settings, &t.Rows)
		if err != nil {
			return nil, orMissing(err, river.JobCancel(ErrNoDataset))
		}
		r.progress(0)
		return w.try(ctx, t)
	})
}
