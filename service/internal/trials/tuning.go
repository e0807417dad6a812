package trials

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/datasets"
	"github.com/covisit/covisit/service/internal/progress"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/service/internal/sliceutil"
	"github.com/covisit/covisit/store"
)

// searchShare is the part of a tuning's progress that comes before its build.
const searchShare = 0.85

var errSettingsChanged = errors.New("the settings changed during the search")

// TuneRequest asks for a search for the best settings.
type TuneRequest struct {
	TrialRequest
	// Apply makes the best candidate the dataset's settings.
	Apply bool
	// BudgetSeconds is the time after which the search stops.
	BudgetSeconds float64
	// Measures are those to try; the default is all that the dataset's engine builds.
	Measures []string
}

// tuningResult is the result of a tuning's job. While the search runs, it has only the candidates so far.
type tuningResult struct {
	*Holdout
	// Users counts those who were scored, and Folds the splits that each accuracy is a mean over.
	Users      int         `json:"users,omitempty"`
	Folds      int         `json:"folds,omitempty"`
	Candidates []candidate `json:"candidates"`
	// CurrentTooLarge says that the first candidate is not the current settings, which did not fit in memory.
	CurrentTooLarge bool       `json:"current_too_large,omitempty"`
	Best            *candidate `json:"best,omitempty"`
	// Baseline is the accuracy of listing the most popular items.
	Baseline *compute.Accuracy `json:"baseline,omitempty"`
	Applied  bool              `json:"applied"`
	Notes    []string          `json:"notes,omitempty"`
}

// Tune starts a job that compares measures and parameters on held-out ratings.
func (s *Service) Tune(ctx context.Context, r TuneRequest) (store.Job, error) {
	if err := check.Budget(r.BudgetSeconds); err != nil {
		return store.Job{}, err
	}

	measures := sliceutil.Map(r.Measures, func(name string) compute.Measure { return compute.Measure(name) })
	if err := s.checkMeasures(ctx, r.Dataset, measures); err != nil {
		return store.Job{}, err
	}

	options := jobOptions{Apply: r.Apply, BudgetSeconds: r.BudgetSeconds, Measures: measures}

	return s.enqueue(ctx, r.TrialRequest, store.TrialTune, options)
}

// checkMeasures refuses a measure that does not exist, or that the dataset's engine cannot build.
func (s *Service) checkMeasures(ctx context.Context, dataset string, measures []compute.Measure) error {
	if len(measures) == 0 {
		return nil
	}

	for _, measure := range measures {
		if err := check.OneOf("measure", measure, compute.Measures()...); err != nil {
			return err
		}
	}

	current, err := s.datasets.Settings(ctx, dataset)
	if err != nil {
		return err
	}

	for _, measure := range measures {
		if err := settings.CheckEngineBuilds(current.Engine, "measure", measure); err != nil {
			return err
		}
	}

	return nil
}

// tune searches, and then applies the best settings and waits for their build, if the request asked for that.
func (s *Service) tune(ctx context.Context, t *trial) (json.RawMessage, error) {
	result, err := t.search(ctx)
	if err != nil {
		return nil, err
	}

	if !t.options.Apply {
		return json.Marshal(result)
	}

	// The build can use that memory.
	t.ratings = compute.Ratings{}
	t.reservation.Release()

	builds, err := s.apply(ctx, t, result.Best.Settings)
	if errors.Is(err, errSettingsChanged) {
		result.Notes = slices.Insert(result.Notes, 0,
			"The settings were changed during the search, and stay so. To apply the best, PATCH them with its settings.")

		return json.Marshal(result)
	}
	if err != nil {
		return nil, fmt.Errorf("apply the best settings: %w", err)
	}

	result.Applied = true
	t.showSoFar(result)

	for _, build := range builds {
		if build.Kind != store.KindRatings {
			continue
		}

		if err := s.awaitBuild(ctx, build, progress.Stage(t.job.Progress, searchShare, 0.99)); err != nil {
			return nil, err
		}
	}

	return json.Marshal(result)
}

func (t *trial) search(ctx context.Context) (tuningResult, error) {
	measures, err := t.measuresToTry()
	if err != nil {
		return tuningResult{}, err
	}

	// A budget that rounds to 0 would mean the default one.
	budget := max(time.Duration(t.options.BudgetSeconds*float64(time.Second)), 1)

	var (
		soFar    tuningResult
		tooLarge []compute.Recipe
	)
	passOver := func(recipe compute.Recipe, refusal error) bool {
		// The search starts with the current settings. If only other work leaves no room for them, the job waits for
		// that to end, or else a busy moment could replace good settings with worse ones.
		isCurrent := len(soFar.Candidates) == 0 && len(tooLarge) == 0
		if isCurrent && memory.IsTemporaryShortage(refusal) {
			return false
		}

		if isCurrent {
			soFar.CurrentTooLarge = true
		}
		tooLarge = append(tooLarge, recipe)

		return true
	}

	dislikes := dislikesToKeepOut(t.settings.Ratings, t.ratings.Values)
	describe := func(c compute.Candidate) candidate {
		return candidate{Settings: dislikes.settingsOf(c.Recipe), Accuracy: c.Accuracy, Seconds: c.Seconds}
	}

	holdout := t.holdout()
	holdout.MinRating = dislikes.minRating()

	found, err := compute.Tune(ctx, t.ratings, compute.TuneOptions{
		Holdout:          holdout,
		Current:          settings.Recipe(t.settings.Ratings),
		CurrentCountsAll: dislikes.currentKeepsThem(),
		Measures:         measures,
		Budget:           budget,
		Progress:         progress.Stage(t.job.Progress, 0, searchShare),
		Reserve:          t.reservation.Reserver(ctx),
		PassOver:         passOver,
		Tried: func(c compute.Candidate) {
			soFar.Candidates = append(soFar.Candidates, describe(c))
			t.showSoFar(soFar)
		},
	})
	if err != nil {
		return tuningResult{}, dislikes.explain(err) // Its text is the job's error, and is written for the user.
	}

	result := tuningResult{
		Holdout:         new(t.holdoutAsUsed(found.Holdout)),
		Users:           found.Users,
		Folds:           found.Folds,
		Candidates:      soFar.Candidates,
		CurrentTooLarge: soFar.CurrentTooLarge,
		Best:            new(describe(found.Candidates[found.Best])),
		Baseline:        &found.Baseline,
	}
	if dislikes.count > 0 {
		result.Notes = append(result.Notes, dislikes.note(result.Best.Settings))
	}
	if found.CutShort {
		result.Notes = append(result.Notes, "The search ran out of time. A larger budget= may find better settings.")
	}
	if len(tooLarge) > 0 {
		result.Notes = append(result.Notes, tooLargeNote(tooLarge, result.CurrentTooLarge))
	}

	return result, nil
}

// tooLargeNote says which candidates a search passed over for lack of memory.
func tooLargeNote(recipes []compute.Recipe, withCurrent bool) string {
	measures := sliceutil.Map(recipes, func(r compute.Recipe) string { return string(r.Measure) })
	slices.Sort(measures)

	note := fmt.Sprintf("There was too little memory for %d of the candidates, under %s. "+
		"A larger --memory may find better settings.", len(recipes), strings.Join(slices.Compact(measures), ", "))
	if withCurrent {
		note += " The current settings were among them, so the best was not compared with those."
	}

	return note
}

// measuresToTry returns those of the requested measures that the engine builds. The request was checked against the
// engine, but that may have changed since.
func (t *trial) measuresToTry() ([]compute.Measure, error) {
	buildable := settings.Measures(t.settings.Engine)
	requested := t.options.Measures
	if len(requested) == 0 {
		return buildable, nil
	}

	measures := slices.DeleteFunc(slices.Clone(buildable), func(measure compute.Measure) bool {
		return !slices.Contains(requested, measure)
	})
	if len(measures) == 0 {
		return nil, settings.CheckEngineBuilds(t.settings.Engine, "measure", requested[0])
	}

	return measures, nil
}

// showSoFar gives the running job a result, for whoever follows it.
func (t *trial) showSoFar(result tuningResult) {
	encoded, err := json.Marshal(result)
	if err != nil {
		return // The final result will fail to encode too, and that fails the job.
	}

	t.job.Report(encoded)
}

// apply makes the best settings the dataset's, and returns the builds that are owed. It returns errSettingsChanged
// if somebody else has changed the settings since the search began.
func (s *Service) apply(ctx context.Context, t *trial, best settings.Ratings) ([]store.Job, error) {
	patch, err := json.Marshal(map[string]settings.Ratings{"ratings": best})
	if err != nil {
		return nil, fmt.Errorf("encode them: %w", err)
	}

	unchanged := func(current settings.Settings) error {
		if current.Engine != t.settings.Engine || !reflect.DeepEqual(current.Ratings, t.settings.Ratings) {
			return errSettingsChanged
		}

		return nil
	}

	patched, err := s.datasets.ApplyPatch(ctx, t.job.Dataset, patch, datasets.Condition{JobID: t.job.JobID, Check: unchanged})
	if err != nil {
		return nil, err
	}

	return patched.Jobs, nil
}

// awaitBuild waits for a build to end however long that takes, and passes on its progress every second.
func (s *Service) awaitBuild(ctx context.Context, build store.Job, report func(done float64)) error {
	for !build.State.Ended() {
		// Await returns at once on a server that drains. The server is about to cancel this job, which puts it back
		// in the queue.
		if s.jobs.Draining() {
			<-ctx.Done()
		}

		build = s.jobs.Await(ctx, build, time.Now().Add(time.Second))
		if err := ctx.Err(); err != nil {
			return err
		}

		report(build.Progress)
	}

	if build.State != store.JobDone {
		return fmt.Errorf("the best settings were applied, but their build (job %d) is %s; the old results go on serving",
			build.ID, build.State)
	}

	return nil
}
