package foryou

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"sort"
	"time"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/nextitem"
	"github.com/covisit/covisit/internal/purchases"
	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/models"
	"github.com/covisit/covisit/service/internal/progress"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

const (
	// leastEvents is the fewest that a training is cut down to for want of memory. Events are taken in whole batches.
	leastEvents = 8192

	// These are the job's progress after each of its stages.
	readingDone  = 0.1
	trainingDone = 0.95
)

// TrainRequest asks for a dataset to be trained, now and from then on.
type TrainRequest struct {
	Dataset string
	// BudgetSeconds is the time after which the training ends as soon as it can.
	BudgetSeconds float64
	// Force has the new model serve even if it validates clearly worse than the present one.
	Force bool
	// Wait is how long to wait for the job to end; 0 does not wait.
	Wait time.Duration
}

// trainingOptions are stored with the model, so a later release must be able to read them.
type trainingOptions struct {
	BudgetSeconds float64 `json:"budget"`
}

// Train queues a training, and returns its job.
func (s *Service) Train(ctx context.Context, r TrainRequest) (store.Job, error) {
	if err := cmp.Or(check.DatasetName(r.Dataset), check.Budget(r.BudgetSeconds)); err != nil {
		return store.Job{}, err
	}

	options, err := json.Marshal(trainingOptions{BudgetSeconds: r.BudgetSeconds})
	if err != nil {
		return store.Job{}, fmt.Errorf("encode the training's options: %w", err)
	}

	job, err := s.store.RequestTraining(ctx, store.TrainingRequest{Dataset: r.Dataset, Model: Model, Options: options, Force: r.Force})
	if err != nil {
		return store.Job{}, err
	}

	if r.Wait > 0 {
		job = s.jobs.Await(ctx, job, time.Now().Add(r.Wait))
	}

	return job, nil
}

// trainingSettings are those under which a model is of no further use once they change.
type trainingSettings struct {
	Goal           *settings.EventTypes `json:"goal"`
	PurchaseTypes  settings.EventTypes  `json:"purchase_types"`
	NegativeTypes  settings.EventTypes  `json:"negative_types"`
	SessionSeconds int64                `json:"session_seconds"`
	MinRating      *float64             `json:"min_rating"`
	// Private properties are no content, or the lists would tell of them.
	Private []string `json:"private"`
}

func trainingSettingsOf(s settings.Settings) trainingSettings {
	return trainingSettings{
		Goal:           s.ForYou.Goal,
		PurchaseTypes:  s.Events.PurchaseTypes,
		NegativeTypes:  s.Events.NegativeTypes,
		SessionSeconds: s.Events.SessionSeconds,
		MinRating:      s.Ratings.MinRating,
		Private:        slices.Clone(s.Items.Private),
	}
}

func (t trainingSettings) equal(other trainingSettings) bool { return reflect.DeepEqual(t, other) }

// A training is one run of a training's job.
type training struct {
	service *Service
	build   *store.Build
	meaning *meaning
	catalog *catalog.Snapshot

	workers  int
	deadline time.Time

	// serving is the model that the new one must not be clearly worse than, or nil if the new one replaces it regardless.
	serving      *model
	servingBuilt store.Built
}

// train is the model's build.
func (s *Service) train(ctx context.Context, b *store.Build, current settings.Settings) (store.Outcome, error) {
	// A model must not serve before the histories that it is asked with are there. Filling those is no part of the budget.
	if err := s.store.KeepHistories(ctx, b); err != nil {
		return store.Outcome{}, err
	}

	// The catalog and the serving model stay in memory throughout, so the budget must go on counting them.
	ctx, release := s.cache.Hold(ctx)
	defer release()

	t, err := s.newTraining(ctx, b, current)
	if err != nil {
		return store.Outcome{}, err
	}

	reservation := s.budget.NewReservation("Training the model", "Give the server more --memory")
	defer reservation.Release()

	trained, report, err := t.trainWithinMemory(ctx, reservation)
	if err != nil {
		return store.Outcome{}, err
	}

	var outcome store.Outcome
	if report.Replaced {
		outcome, err = t.save(ctx, trained, report, current)
	} else {
		outcome = t.keepServing()
	}
	if err != nil {
		return store.Outcome{}, err
	}

	// With a cooldown of its own, the model's next retraining waits for a multiple of this one's duration, whatever its size.
	outcome.Rest = time.Second

	outcome.Report, err = json.Marshal(report)
	if err != nil {
		return store.Outcome{}, fmt.Errorf("encode the training's report: %w", err)
	}

	return outcome, nil
}

func (s *Service) newTraining(ctx context.Context, b *store.Build, current settings.Settings) (*training, error) {
	var options trainingOptions
	if err := json.Unmarshal(b.Options, &options); err != nil {
		return nil, fmt.Errorf("decode the training's options: %w", err)
	}

	// A training that nobody waits for leaves half of the cores to requests, and takes as much longer.
	cores := runtime.GOMAXPROCS(0)
	t := &training{service: s, build: b, meaning: meaningOf(current), workers: cores}
	if !b.Urgent {
		t.workers = max(cores/2, 1)
	}

	// A quick try must not leave every later training short of time.
	if !b.Requested {
		options.BudgetSeconds = max(options.BudgetSeconds, compute.DefaultBudget.Seconds())
	}

	budget := options.BudgetSeconds * float64(cores) / float64(t.workers)
	t.deadline = time.Now().Add(time.Duration(budget * float64(time.Second)))

	versions, err := s.store.ModelVersions(ctx, b.Dataset, Model)
	if err != nil {
		return nil, err
	}

	t.catalog, err = s.catalogs.Snapshot(ctx, versions)
	if err != nil {
		return nil, err
	}

	if !b.First && !b.MustReplace {
		t.findServing(ctx, versions, trainingSettingsOf(current))
	}

	return t, nil
}

// findServing loads the model that serves, if it was trained under the same settings. One that cannot be loaded serves
// nobody, so that is no error: the new model then replaces it.
func (t *training) findServing(ctx context.Context, versions store.Versions, current trainingSettings) {
	serving, built, err := t.service.loader.At(ctx, t.build.Dataset, versions)
	if err != nil {
		return
	}

	trainedUnder, err := models.BuiltUnder[trainingSettings](built)
	if err == nil && trainedUnder.equal(current) {
		t.serving, t.servingBuilt = serving, built
	}
}

// trainWithinMemory trains on as many of the newest events as fit. How many that is depends on their users and items,
// so it starts from an estimate, and tries again with fewer if that was too many.
func (t *training) trainWithinMemory(ctx context.Context, reservation *memory.Reservation) (*model, Report, error) {
	stored := t.build.RowsOf(store.KindEvents) + t.build.RowsOf(store.KindRatings)

	// The estimate is cautious, so a dataset that is not far above it gets one try with all its events.
	estimate := t.eventsThatFit()
	most := estimate
	if stored > estimate && stored <= 2*estimate {
		most = stored
	}

	for {
		trained, report, err := t.trainOnNewest(ctx, most, reservation)

		shortage, isShortage := errors.AsType[*memory.ShortageError](err)
		if isShortage && shortage.Needed > t.room() && most > leastEvents {
			reservation.Release()

			fewer := min(most, stored) * 2 / 3
			most = max(min(fewer, estimate), leastEvents)

			continue
		}
		if err != nil {
			return nil, Report{}, err
		}

		if stored > most {
			report.EventsLeftOut = stored - report.Events
		}
		report.Notes = report.explain()

		return trained, report, nil
	}
}

// room returns the memory that the training can ever get, beside the catalog and the serving model that it holds.
func (t *training) room() int64 {
	held := t.catalog.Bytes()
	if t.serving != nil {
		held += t.serving.Bytes()
	}

	return min(t.service.budget.Largest(), t.service.budget.Capacity()-int64(held))
}

// limits returns the options that bound a training's cores and memory. The rest of its room is for the orders and the
// items' IDs.
func (t *training) limits() nextitem.Options {
	return nextitem.Options{Workers: t.workers, MemoryBytes: max(t.room()*7/8, 1)}
}

// eventsThatFit estimates how many events a training can take within the server's budget.
func (t *training) eventsThatFit() int64 {
	const (
		most          = 1<<31 - 1
		eventsPerItem = 50
		termsPerItem  = 12
	)

	options := t.limits()
	options.Workers = runtime.GOMAXPROCS(0) // A retraining, which has fewer, must take the same events.

	firstTooMany := sort.Search(most, func(events int) bool {
		cold := min(t.catalog.Len(), maxColdItems, events/4)

		return options.TrainingBytes(events, events/eventsPerItem+cold, termsPerItem*cold) > options.MemoryBytes
	})

	return max(int64(firstTooMany-1), leastEvents)
}

func (t *training) trainOnNewest(ctx context.Context, most int64, reservation *memory.Reservation) (*model, Report, error) {
	log, err := readLog(ctx, t.build, t.meaning, t.catalog, most, reservation)
	if err != nil {
		return nil, Report{}, err
	}

	bought, err := purchases.Count(ctx, &log.Log, t.meaning.sessionGap, reservation.Reserver(ctx))
	if err != nil {
		return nil, Report{}, fmt.Errorf("count the orders: %w", err)
	}

	options := t.limits()
	options.Budget = max(time.Until(t.deadline), 1) // 0 would mean the default.
	options.SessionGap = t.meaning.sessionGap
	options.Reserve = reservation.Reserver(ctx)
	options.Progress = progress.Stage(t.build.Progress, readingDone, trainingDone)

	if t.serving != nil {
		options.Serving = t.serving.trained.model
		options.ServingItems = make([]int32, log.Items)

		for item := range options.ServingItems {
			options.ServingItems[item] = t.serving.trained.number(log.items.Name(int32(item)))
		}
	}

	next, validation, err := nextitem.Train(ctx, log.Log, options)
	if err != nil {
		return nil, Report{}, fmt.Errorf("train on %d events: %w", len(log.Events), err)
	}

	return newModel(log.items, next, bought), newReport(log, bought, validation), nil
}

// save stores a model in place of the one that serves.
func (t *training) save(ctx context.Context, trained *model, report Report, current settings.Settings) (store.Outcome, error) {
	if err := trained.save(ctx, t.build); err != nil {
		return store.Outcome{}, fmt.Errorf("store the model: %w", err)
	}

	counts := map[string]int64{"events": report.Events, "users": report.Users, "items": report.Items, "orders": report.Orders}

	outcome, err := models.NewOutcome(trainingSettingsOf(current), counts)
	outcome.Serving = t.service.loader.CacheOnCommit(t.build, trained)

	return outcome, err
}

// keepServing returns the outcome of a training whose model is rejected. It writes nothing, so the stored model stays.
func (t *training) keepServing() store.Outcome {
	counts := maps.Clone(t.servingBuilt.Counts)
	counts[models.RejectedTrainings]++

	return store.Outcome{Settings: t.servingBuilt.Settings, Counts: counts, Serving: t.service.loader.CacheOnCommit(t.build, t.serving)}
}
