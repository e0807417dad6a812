package trials

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/service/internal/datasets"
	"github.com/covisit/covisit/service/internal/ratings"
	"github.com/covisit/covisit/service/internal/servicetest"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

var request = TrialRequest{Dataset: servicetest.Dataset, Holdout: Holdout{K: 5, Share: 0.2}, Wait: servicetest.Wait}

// start returns a service whose dataset has made-up ratings, in which each user keeps to one of eight genres.
// Unless it is nil, during is called once a trial's job has started.
func start(t *testing.T, users int, during func(*servicetest.Server)) (*servicetest.Server, *Service) {
	t.Helper()

	server := servicetest.New(t, servicetest.Options{})
	uploads := ratings.New(server.Store, server.Uploader, server.Models, server.Catalog)
	s := New(server.Store, server.Jobs, server.Datasets, server.Memory)

	server.RunTrial = func(ctx context.Context, job *store.Trial) (json.RawMessage, error) {
		if during != nil {
			during(server)
		}

		return s.Run(ctx, job)
	}
	server.Work()

	var file strings.Builder
	random := rand.New(rand.NewPCG(1, 2))
	for user := range users {
		for _, item := range random.Perm(12)[:8] {
			fmt.Fprintf(&file, "u%d,g%d-%d,5\n", user, user%8, item)
		}
	}

	_, err := uploads.Upload(t.Context(), ratings.Upload{Upload: servicetest.UploadAndWait(file.String())})
	require.NoError(t, err)

	return server, s
}

func resultOf[Result any](t *testing.T, job store.Job) Result {
	t.Helper()

	require.Equal(t, store.JobDone, job.State, job.Error)

	var result Result
	require.NoError(t, json.Unmarshal(job.Result, &result))

	return result
}

func TestAnEvaluationBeatsPopularityWhereUsersKeepToAGenre(t *testing.T) {
	t.Parallel()
	_, s := start(t, 160, nil)

	job, err := s.Evaluate(t.Context(), request)
	require.NoError(t, err)

	result := resultOf[evaluationResult](t, job)
	assert.Equal(t, compute.SplitRandom, result.Split, "the ratings have no times")
	assert.Equal(t, 160*8, result.Trained+result.HeldOut)
	assert.Greater(t, result.Accuracy.Recall, 2*result.Baseline.Recall)
}

func TestATuningAppliesItsBestSettingsUnlessOthersCameFirst(t *testing.T) {
	t.Parallel()

	changeSettings := func(server *servicetest.Server) {
		patch := datasets.SettingsPatch{Dataset: servicetest.Dataset, Patch: []byte(`{"ratings": {"neighbors": 3}}`)}
		_, err := server.Datasets.PatchSettings(t.Context(), patch)
		assert.NoError(t, err)
	}

	for name, during := range map[string]func(*servicetest.Server){"undisturbed": nil, "overtaken": changeSettings} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server, s := start(t, 160, during)

			job, err := s.Tune(t.Context(),
				TuneRequest{TrialRequest: request, Apply: true, BudgetSeconds: 600, Measures: []string{"cosine"}})
			require.NoError(t, err)

			result := resultOf[tuningResult](t, job)
			current, err := server.Datasets.Settings(t.Context(), servicetest.Dataset)
			require.NoError(t, err)

			assert.False(t, result.CurrentTooLarge)

			if during == nil {
				assert.True(t, result.Applied)
				assert.Equal(t, result.Best.Settings, current.Ratings)

				return
			}

			assert.False(t, result.Applied)
			assert.Contains(t, result.Notes[0], "changed during the search")
			assert.Equal(t, new(3), current.Ratings.Neighbors)
		})
	}
}

func TestATrialThatCannotWorkGetsNoJob(t *testing.T) {
	t.Parallel()
	_, s := start(t, 4, nil)

	_, err := s.Evaluate(t.Context(), request)
	servicetest.RequireCode(t, "too_little_data", err)

	_, err = s.Tune(t.Context(), TuneRequest{TrialRequest: request, BudgetSeconds: 1, Measures: []string{"magic"}})
	servicetest.RequireCode(t, "bad_parameter", err)

	_, err = s.Tune(t.Context(), TuneRequest{TrialRequest: request})
	servicetest.RequireCode(t, "bad_parameter", err)
}

func TestATuningTriesOnlyWhatTheEngineNowBuilds(t *testing.T) {
	t.Parallel()

	onSpark := func(requested ...compute.Measure) ([]compute.Measure, error) {
		job := trial{settings: settings.Settings{Engine: settings.EngineSpark}, options: jobOptions{Measures: requested}}
		return job.measuresToTry()
	}

	measures, err := onSpark(compute.Ridge, compute.Cosine)
	require.NoError(t, err)
	assert.Equal(t, []compute.Measure{compute.Cosine}, measures)

	_, err = onSpark(compute.Ridge)
	assert.ErrorContains(t, err, `measure is "ridge"`)
}
