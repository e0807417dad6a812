package api_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
	"github.com/covisit/covisit/store"
)

func startTastes(t *testing.T) *apitest.Server {
	t.Helper()
	s := apitest.Start(t, apitest.Options{})
	upload(t, s, shop+"/ratings?wait=true", tastes(90))
	return s
}

// resultOf returns the result of a job that is done, which must be as the API description has it.
func resultOf[Result any](t *testing.T, schema string, a apitest.Answer) (result Result) {
	t.Helper()
	job := apitest.OK[service.Job](t, a)
	require.Equal(t, store.JobDone, job.State, a.Body)
	apitest.Conforms(t, schema, job.Result)
	require.NoError(t, json.Unmarshal(job.Result, &result))
	return result
}

func evaluate(t *testing.T, s *apitest.Server, query string) apitest.Evaluation {
	t.Helper()
	e := resultOf[apitest.Evaluation](t, "Evaluation", s.Post(t, shop+"/evaluate?wait=true"+query, ""))
	e.Seconds = 0
	return e
}

func ended(t *testing.T, s *apitest.Server, job service.Job) (answer apitest.Answer) {
	t.Helper()
	require.Eventually(t, func() bool {
		answer = s.Get(t, jobPath(&job))
		return apitest.OK[service.Job](t, answer).State.Ended()
	}, time.Minute, 10*time.Millisecond)
	return answer
}

func TestAnEvaluationDependsOnTheSeedAndNotOnTheOrderOfUploads(t *testing.T) {
	t.Parallel()
	s := startTastes(t)
	first := evaluate(t, s, "&k=5")
	require.Equal(t, service.Holdout{K: 5, Share: 0.2, Split: "random"}, first.Holdout)
	require.Equal(t, apitest.OK[service.Dataset](t, s.Get(t, shop)).Ratings.Rows, int64(first.Trained+first.HeldOut))
	require.Greater(t, first.Accuracy.Recall, first.Baseline.Recall)
	require.NotEqual(t, first.Accuracy, evaluate(t, s, "&k=5&seed=1").Accuracy)

	upload(t, s, shop+"/ratings?wait=true", tastes(3)) // The same ratings again, which moves their rows.
	require.Equal(t, first, evaluate(t, s, "&k=5"))

	s.Patch(t, shop+"/settings", `{"ratings": {"measure": "cosine", "min_rating": 3}}`).Is(t, 200)
	second := evaluate(t, s, "&k=5")
	require.Equal(t, compute.Cosine, second.Settings.Measure)
	require.Less(t, second.Trained, first.Trained)
}

func TestTheLatestRatingsAreHeldOutAndNeverReachTheModel(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	var file strings.Builder
	for user := range 40 { // Everybody rates the same item last, and earlier than some who rate it rate the others.
		for i, item := range []string{"z", "y", "x", "w", "last"} {
			fmt.Fprintf(&file, "u%d,%s,1,%d\n", user, item, 1_700_000_000+10*user+i)
		}
	}
	upload(t, s, shop+"/ratings", file.String())
	byTime := evaluate(t, s, "")
	require.Equal(t, "time", byTime.Split)
	require.Zero(t, byTime.Accuracy.Recall)
	require.InDelta(t, 1, evaluate(t, s, "&split=random").Accuracy.Recall, 1e-9)
}

func TestATuningIsDoneOnceItsBestIsServing(t *testing.T) {
	t.Parallel()
	s := startTastes(t)
	s.Patch(t, shop+"/settings?wait=true", `{"ratings": {"min_support": 50}}`).Is(t, 200) // No pair has so many.
	const route = shop + "/users/u1/recommendations?fallback=false"
	require.Empty(t, scores(t, s.Get(t, route)))

	tried := resultOf[apitest.Tuning](t, "Tuning", s.Post(t, shop+"/tune?wait=true&timeout=600&apply=false&measure=cosine&k=5", ""))
	require.False(t, tried.Applied)
	require.Equal(t, 50, tried.Candidates[0].Settings.MinSupport)
	require.Equal(t, compute.Cosine, tried.Best.Settings.Measure)
	require.Empty(t, scores(t, s.Get(t, route)))

	tuned := resultOf[apitest.Tuning](t, "Tuning", s.Post(t, shop+"/tune?wait=true&timeout=600&measure=rp3&measure=cosine&k=5", ""))
	require.True(t, tuned.Applied)
	require.Greater(t, tuned.Best.Accuracy.NDCG, tuned.Baseline.NDCG)
	require.Contains(t, tuned.Candidates, *tuned.Best)
	require.Equal(t, tuned.Best.Settings, apitest.OK[service.Settings](t, s.Get(t, shop+"/settings")).Ratings)
	require.True(t, apitest.OK[service.Dataset](t, s.Get(t, shop)).Ratings.Fresh)
	require.NotEmpty(t, scores(t, s.Get(t, route)))
}

// startStuckTuning starts a tuning that has read the settings, and cannot read the ratings until release is called.
func startStuckTuning(t *testing.T, s *apitest.Server) (job service.Job, release func()) {
	t.Helper()
	tx, err := s.SQL(t).Begin(t.Context())
	require.NoError(t, err)
	_, err = tx.Exec(t.Context(), `LOCK covisit.user_ratings`)
	require.NoError(t, err)
	job = apitest.As[service.Job](t, s.Post(t, shop+"/tune?measure=cosine", "{}"), 202)
	require.Eventually(t, func() bool {
		return apitest.OK[service.Job](t, s.Get(t, jobPath(&job))).State == store.JobRunning
	}, time.Minute, 10*time.Millisecond)
	return job, func() { require.NoError(t, tx.Rollback(t.Context())) }
}

func TestATuningLeavesSettingsThatChangedMeanwhile(t *testing.T) {
	t.Parallel()
	s := startTastes(t)
	job, release := startStuckTuning(t, s)
	require.NotEmpty(t, scores(t, s.Get(t, shop+"/popular")))
	s.Patch(t, shop+"/settings", `{"ratings": {"measure": "lift"}}`).Is(t, 200)
	release()

	result := resultOf[apitest.Tuning](t, "Tuning", ended(t, s, job))
	require.False(t, result.Applied)
	require.Contains(t, result.Notes[0], "were changed")
	require.Equal(t, compute.Lift, apitest.OK[service.Settings](t, s.Get(t, shop+"/settings")).Ratings.Measure)
}

func TestACancelledTuningChangesNothing(t *testing.T) {
	t.Parallel()
	s := startTastes(t)
	s.Patch(t, shop+"/settings?wait=true", `{"ratings": {"min_support": 50}}`).Is(t, 200)
	job, release := startStuckTuning(t, s)
	require.Equal(t, store.JobCancelled, apitest.OK[service.Job](t, s.Delete(t, jobPath(&job))).State)
	release()

	require.Eventually(t, func() bool {
		return apitest.OK[service.Job](t, s.Get(t, jobPath(&job))).FinishedAt != nil
	}, time.Minute, 10*time.Millisecond)

	require.Equal(t, 50, apitest.OK[service.Settings](t, s.Get(t, shop+"/settings")).Ratings.MinSupport)
}

func TestTrialsSayWhatIsWrong(t *testing.T) { //nolint:tparallel // Its cases take turns on one server.
	t.Parallel()
	s := startShop(t)

	for _, route := range []string{"/evaluate", "/tune"} {
		t.Run(route, func(t *testing.T) {
			require.Contains(t, s.Post(t, shop+route, "").Fails(t, 422, "too_little_data").Detail, "too little data")
			s.Post(t, "/v1/datasets/none"+route, "").Fails(t, 404, "dataset_not_found")
			s.Post(t, shop+route, `{"k": 5}`).Fails(t, 400, "bad_parameter")
			for _, query := range []string{"k=0", "holdout=1", "holdout=NaN", "split=latest", "seed=-1"} {
				s.Post(t, shop+route+"?"+query, "").Fails(t, 400, "bad_parameter")
			}
		})
	}

	s.Post(t, shop+"/tune?budget=0", "").Fails(t, 400, "bad_parameter")
	s.Post(t, shop+"/tune?measure=ease", "").Fails(t, 400, "bad_parameter")

	var lone strings.Builder
	for user := range 100 {
		fmt.Fprintf(&lone, "u%d,tea\n", user)
	}
	upload(t, s, shop+"/ratings?mode=replace", lone.String())
	job := apitest.OK[service.Job](t, s.Post(t, shop+"/tune?wait=true&timeout=600", ""))
	require.Equal(t, store.JobFailed, job.State)
	require.Contains(t, *job.Error, "too little data")
	require.Nil(t, job.RetryAt)
}
