package api_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

func TestJobsAreListedAndShown(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})

	list := func(query string) []service.Job {
		return apitest.OK[service.Listing[service.Job]](t, s.Get(t, "/v1/jobs"+query)).Results
	}

	assert.Empty(t, list(""))
	first := upload(t, s, shop+"/ratings?wait=true", "u,a\nu,b\n").Job
	second := upload(t, s, "/v1/datasets/other/ratings?wait=true", "u,a\n").Job

	assert.Equal(t, []service.Job{*second, *first}, list(""))
	assert.Equal(t, []service.Job{*first}, list("?dataset=shop"))
	assert.Equal(t, []service.Job{*first}, list("?limit=1&offset=1"))

	job := apitest.OK[service.Job](t, s.Get(t, jobPath(first)))
	assert.EqualValues(t, "done", job.State)
	assert.Equal(t, 1.0, job.Progress)
	assert.Contains(t, string(job.Result), `"items":2`)
	assert.NotNil(t, job.FinishedAt)

	s.Delete(t, jobPath(first)).Fails(t, 409, "job_finished")

	for _, id := range []string{"999", "abc", "99999999999999999999"} {
		t.Run(id, func(t *testing.T) {
			t.Parallel()
			s.Get(t, "/v1/jobs/"+id).Fails(t, 404, "job_not_found")
			s.Delete(t, "/v1/jobs/"+id).Fails(t, 404, "job_not_found")
		})
	}
}

func TestACancelledBuildLosesNothingAndCanBeRevived(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	job := upload(t, s, shop+"/ratings", "u,a\n").Job
	require.Equal(t, job.ID, upload(t, s, shop+"/ratings", "v,a\n").Job.ID, "changes share a build that has not started")

	for range 2 {
		assert.EqualValues(t, "cancelled", apitest.OK[service.Job](t, s.Delete(t, jobPath(job))).State)
	}

	s.RunBuilds(t)
	assert.Contains(t, s.Get(t, shop+"/popular").Fails(t, 503, "not_built").Detail, "cancelled")
	s.Patch(t, shop+"/settings?wait=true", "{}").Is(t, 200)
	assert.Equal(t, []string{"a=2"}, scores(t, s.Get(t, shop+"/popular")))

	s.HoldBuilds()
	s.Delete(t, jobPath(upload(t, s, shop+"/ratings", "w,a\n").Job)).Is(t, 200)
	s.RunBuilds(t)
	assert.Equal(t, []string{"a=2"}, scores(t, s.Get(t, shop+"/popular")))
	upload(t, s, shop+"/ratings?wait=true", "x,a\n")
	assert.Equal(t, []string{"a=4"}, scores(t, s.Get(t, shop+"/popular")))
}

func TestAQueuedBuildSurvivesARestart(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	job := upload(t, s, shop+"/ratings", "u,a\n").Job
	s = s.Restart(t, apitest.Options{})
	assert.Equal(t, []string{"a=1"}, scores(t, s.Get(t, shop+"/popular")))
	assert.EqualValues(t, "done", apitest.OK[service.Job](t, s.Get(t, jobPath(job))).State)
}

func TestAFailedBuildIsReportedAndTheOldResultsServe(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	_, err := s.SQL(t).Exec(t.Context(), `ALTER TABLE covisit.rated_items ADD CONSTRAINT no_poison CHECK (item <> 'poison')`)
	require.NoError(t, err)

	job := upload(t, s, shop+"/ratings?wait=true", "u9,poison\n").Job
	require.EqualValues(t, "failed", job.State)
	assert.Contains(t, *job.Error, "no_poison")
	assert.Equal(t, u1Scores, scores(t, s.Get(t, forU1)))
	assert.Equal(t, []string{"poison=1"}, ratings(t, s.Get(t, shop+"/users/u9/ratings")))
}
