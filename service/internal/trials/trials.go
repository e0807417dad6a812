// Package trials scores settings on a dataset's own ratings. A trial is a job that hides some of each user's ratings,
// builds a model from the rest, and sees how many of the hidden ones its lists find. An evaluation does that for the
// dataset's settings; a tuning searches for better ones, and may apply them. Package compute has the mathematics.
package trials

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/datasets"
	"github.com/covisit/covisit/service/internal/jobs"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/service/internal/ratings"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

// minRatings is fewer ratings than any trial can use. A dataset with fewer is refused at once, without a job.
const minRatings = 40

// Service starts and runs trials. It is safe for concurrent use.
type Service struct {
	store    *store.Store
	jobs     *jobs.Service
	datasets *datasets.Service
	budget   *memory.Budget
}

// New returns a Service.
func New(st *store.Store, waiter *jobs.Service, sets *datasets.Service, budget *memory.Budget) *Service {
	return &Service{store: st, jobs: waiter, datasets: sets, budget: budget}
}

// Holdout says which ratings a trial hides from its models, to score their lists on.
type Holdout struct {
	// K is the length of the lists.
	K int `json:"k"`
	// Share is the part of each user's ratings to hold out.
	Share float64 `json:"holdout"`
	// Split is "time", "random" or "mixed". The default depends on the trial and the ratings.
	Split string `json:"split"`
	Seed  uint32 `json:"seed"`
}

func (h Holdout) check() error {
	return cmp.Or(
		check.Between("k", h.K, 1, paging.MaxLimit),
		check.Between("holdout", h.Share, 0.01, 0.9),
		check.EmptyOrOneOf("split", h.Split, compute.SplitByTime, compute.SplitRandom, compute.SplitMixed),
	)
}

// TrialRequest asks for settings to be tried on a dataset's ratings.
type TrialRequest struct {
	Dataset string
	Holdout Holdout
	// Wait is how long to wait for the job to end; 0 does not wait.
	Wait time.Duration
}

// jobOptions are stored with a trial's job, so a later release must be able to read them. All but the holdout are
// for a tuning.
type jobOptions struct {
	Holdout
	Apply         bool              `json:"apply,omitempty"`
	BudgetSeconds float64           `json:"budget,omitempty"`
	Measures      []compute.Measure `json:"measures,omitempty"`
}

// enqueue queues a trial's job, and waits for it if the caller wants that.
func (s *Service) enqueue(
	ctx context.Context, r TrialRequest, trialType store.TrialType, options jobOptions,
) (store.Job, error) {
	if err := r.Holdout.check(); err != nil {
		return store.Job{}, err
	}

	if err := s.checkEnoughRatings(ctx, r.Dataset); err != nil {
		return store.Job{}, err
	}

	options.Holdout = r.Holdout

	encoded, err := json.Marshal(options)
	if err != nil {
		return store.Job{}, fmt.Errorf("encode the trial's options: %w", err)
	}

	job, err := s.store.RequestTrial(ctx, r.Dataset, trialType, encoded)
	if err != nil {
		return store.Job{}, err
	}

	if r.Wait > 0 {
		job = s.jobs.Await(ctx, job, time.Now().Add(r.Wait))
	}

	return job, nil
}

func (s *Service) checkEnoughRatings(ctx context.Context, name string) error {
	dataset, err := s.datasets.Get(ctx, name)
	if err != nil {
		return err
	}

	var count int64
	if dataset.Ratings != nil {
		count = dataset.Ratings.Rows
	}

	if count < minRatings {
		return problem.Errorf(problem.Unusable, "too_little_data",
			"There is too little data to hold any out: the dataset has %d ratings. "+
				"Upload more; it takes a few dozen users with several ratings each.", count)
	}

	return nil
}

// trial is a running job, with all that it works from.
type trial struct {
	job      *store.Trial
	options  jobOptions
	settings settings.Settings
	ratings  compute.Ratings

	// reservation has the memory of the ratings, and that of the work on them.
	reservation *memory.Reservation
}

// Run works on a trial's job, and returns its result.
func (s *Service) Run(ctx context.Context, job *store.Trial) (json.RawMessage, error) {
	t, err := newTrial(job)
	if err != nil {
		return nil, err
	}

	t.reservation = s.budget.NewReservation("Reading the ratings", "")
	defer t.reservation.Release()

	t.ratings, err = ratings.ReadAll(ctx, job.RatingsReader, t.reservation)
	if err != nil {
		return nil, fmt.Errorf("read the ratings: %w", err)
	}

	if job.Type == store.TrialTune {
		t.reservation.Describe("Tuning", "") // The search chooses the settings itself.

		return s.tune(ctx, t)
	}

	t.reservation.Describe("Evaluating the settings", ratings.Remedy(settings.Recipe(t.settings.Ratings)))

	return t.evaluate(ctx)
}

func newTrial(job *store.Trial) (*trial, error) {
	current, err := settings.Resolve(job.Settings)
	if err != nil {
		return nil, err
	}

	var options jobOptions
	if err := json.Unmarshal(job.Options, &options); err != nil {
		return nil, fmt.Errorf("decode the trial's options: %w", err)
	}

	return &trial{job: job, options: options, settings: current}, nil
}

// holdout returns the trial's holdout in the form that package compute takes.
func (t *trial) holdout() compute.Holdout {
	return compute.Holdout{
		K:         t.options.K,
		Share:     t.options.Share,
		Split:     t.options.Split,
		Seed:      uint64(t.options.Seed),
		MinRating: t.settings.Ratings.MinRating,
	}
}

// holdoutAsUsed returns the holdout to show in a result. It names the split that was chosen, if the request named none.
func (t *trial) holdoutAsUsed(used compute.Holdout) Holdout {
	shown := t.options.Holdout
	shown.Split = used.Split

	return shown
}

// candidate is some settings, and how they did on the held-out ratings.
type candidate struct {
	Settings settings.Ratings `json:"settings"`
	Accuracy compute.Accuracy `json:"accuracy"`
	Seconds  float64          `json:"seconds"`
}
