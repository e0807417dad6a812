package api_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

// trainings returns the dataset's jobs of that type, the newest first.
func trainings(t *testing.T, s *apitest.Server) (jobs []service.Job) {
	t.Helper()

	for _, job := range apitest.OK[service.Listing[service.Job]](t, s.Get(t, "/v1/jobs")).Results {
		if job.Type == "train" {
			jobs = append(jobs, job)
		}
	}

	return jobs
}

func trainedModel(t apitest.T, s *apitest.Server) *service.Holding {
	t.Helper()

	return apitest.OK[service.Dataset](t, s.Get(t, shop)).ForYou
}

// awaitRetraining returns once a dataset's model includes all of its data.
func awaitRetraining(t *testing.T, s *apitest.Server, dataset string) {
	t.Helper()

	deadline := time.Now().Add(5 * time.Minute)
	for !apitest.OK[service.Dataset](t, s.Get(t, dataset)).ForYou.Fresh {
		require.True(t, time.Now().Before(deadline), "the dataset was not trained again")
		time.Sleep(20 * time.Millisecond)
	}
}

func TestATrainingSaysWhatItDid(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})

	s.Patch(t, shop+"/settings", `{}`).Is(t, 200)
	assert.Contains(t, train(t, s, "").Notes[0], "no events")
	assert.Contains(t, apitest.OK[itemList](t, s.Get(t, shop+"/users/u1/for-you")).Notes[0], "no events")

	// These are the first events of a dataset that keeps histories already.
	upload(t, s, shop+"/events", chainEvents(90))
	upload(t, s, shop+"/ratings", "ann,a1\nann,d1\n")
	upload(t, s, shop+"/items", "item,hidden\ncold,false\nunlisted,true\n")
	assert.False(t, trainedModel(t, s).Fresh)

	result := train(t, s, "")
	assert.Equal(t, []int{272, 91, 26}, []int{result.Events, result.Users, result.Items})
	assert.Equal(t, "fixed_sum", result.Ranker)
	assert.Contains(t, result.Notes[0], "too little data")
	assert.Greater(t, result.Model.MRR, result.Baselines["popular"].MRR)
	assert.NotContains(t, itemsOf(t, s.Get(t, shop+"/users/ann/for-you?limit=100")), "a1")

	model := trainedModel(t, s)
	assert.True(t, model.Fresh)
	assert.EqualValues(t, 272, model.Rows)

	upload(t, s, shop+"/events?type=impression", "ann,a1\n")
	assert.True(t, trainedModel(t, s).Fresh, "an impression is nothing to learn from")

	// A short budget holds for that training alone.
	assert.True(t, train(t, s, "&budget=0.000001").CutShort)
	erase(t, s, "/users/u1")
	assert.Contains(t, string(trainings(t, s)[0].Result), `"cut_short":false`)

	s.Patch(t, shop+"/settings", `{"for_you": {"goal": ["purchase"]}}`).Is(t, 200)
	assert.Contains(t, train(t, s, "").Notes[0], "for_you.goal")

	assert.Contains(t, s.Post(t, shop+"/train?budget=0", "").Fails(t, 400, "bad_parameter").Detail, "budget")
	assert.Contains(t, s.Post(t, shop+"/train", `{"budget": 5}`).Fails(t, 400, "bad_parameter").Detail, "?budget=")
}

func TestTheSameDataGivesTheSameModelHoweverItCame(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})

	events := strings.SplitAfter(strings.TrimPrefix(chainEvents(300), typedHeader), "\n")
	const catalog = "item,title,brand\na1,Red mug,acme\nb1,Red plate,acme\nnew,Blue mug,zenith\n"

	upload(t, s, "/v1/datasets/other/items", catalog)
	upload(t, s, "/v1/datasets/other/events", typedHeader+strings.Join(events[500:], ""))
	upload(t, s, "/v1/datasets/other/events", typedHeader+strings.Join(events[:500], ""))
	s.Post(t, "/v1/datasets/other/train?wait=true&timeout=600", "").Is(t, 200)

	upload(t, s, shop+"/events", typedHeader+strings.Join(events, ""))
	upload(t, s, shop+"/items", catalog)
	train(t, s, "")

	stored := apitest.Rows[struct{ Digest string }](t, s.SQL(t), `
		SELECT md5(string_agg(bytes, '' ORDER BY part, number)) FROM covisit.for_you_parts GROUP BY dataset_id`)
	require.Len(t, stored, 2)
	assert.Equal(t, stored[0], stored[1])
}

func TestADatasetTrainsAgainByItself(t *testing.T) {
	t.Parallel()
	s := startTrainedShop(t)

	const newChain = "x,d1,1700000000\nx,d2,1700000060\ny,d1,1700000000\ny,d2,1700000060\n"
	afterD1 := func() []string {
		return itemsOf(t, s.Post(t, shop+"/for-you?fallback=false", `{"events": [{"item": "d1"}]}`))
	}

	// Neither new data nor an unrelated setting starts a training before its time, and with null none ever does.
	upload(t, s, shop+"/events?wait=true", newChain)
	off := apitest.OK[service.Settings](t, s.Patch(t, shop+"/settings?wait=true", `{"for_you": {"retrain_seconds": null}}`))
	assert.Nil(t, off.ForYou.RetrainSeconds)

	s.Patch(t, shop+"/settings?wait=true", `{"events": {"min_support": 1}}`).Is(t, 200)
	assert.Nil(t, apitest.OK[service.Settings](t, s.Get(t, shop+"/settings")).ForYou.RetrainSeconds)

	// This stands for the passing of a year. Another dataset shows when the sweep has looked since.
	upload(t, s, "/v1/datasets/other/events", newChain)
	s.Post(t, "/v1/datasets/other/train?wait=true&timeout=600", "").Is(t, 200)
	upload(t, s, "/v1/datasets/other/events", newChain)

	_, err := s.SQL(t).Exec(t.Context(), `
		UPDATE covisit.models SET
			built_at = built_at - interval '1 year', job_queued_at = job_queued_at - interval '1 year', cooldown_until = now()`)
	require.NoError(t, err)

	awaitRetraining(t, s, "/v1/datasets/other")
	assert.Len(t, trainings(t, s), 3)
	assert.Empty(t, afterD1())
	assert.Zero(t, s.Metric(t, `covisit_results_lag_seconds{kind="for-you"}`), "a model that is not due is not late")

	s.Patch(t, shop+"/settings", `{"for_you": {"retrain_seconds": 60}}`).Is(t, 200)
	awaitRetraining(t, s, shop)
	assert.Equal(t, []string{"d2"}, afterD1())
	assert.Len(t, trainings(t, s), 4)
}

// floodOfRobots makes up robots that each view two of the chains' items at random, and then one that they promote.
func floodOfRobots() string {
	random := rand.New(rand.NewPCG(3, 4))
	anyItem := func() string { return fmt.Sprintf("%c%d", "abc"[random.IntN(3)], 1+random.IntN(8)) }

	var events strings.Builder
	for robot := range 1500 {
		for step, item := range []string{anyItem(), anyItem(), "spam"} {
			fmt.Fprintf(&events, "robot%d,%s,%d\n", robot, item, typedStart+100*day+3600*robot+60*step)
		}
	}

	return events.String()
}

func TestAClearlyWorseModelDoesNotReplaceTheOneThatServes(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	upload(t, s, shop+"/events", chainEvents(300))
	require.True(t, train(t, s, "").Replaced)

	afterA3 := func(s *apitest.Server) []string {
		return itemsOf(t, s.Post(t, shop+"/for-you", `{"events": [{"item": "a2"}, {"item": "a3"}]}`))
	}
	warning := func() string { return apitest.OK[service.Dataset](t, s.Get(t, shop)).Warning }
	before := afterA3(s)

	upload(t, s, shop+"/events", floodOfRobots())
	rejected := train(t, s, "")
	assert.False(t, rejected.Replaced)
	assert.Contains(t, strings.Join(rejected.Notes, " "), "force=true")
	assert.Contains(t, warning(), "clearly worse")

	assert.Equal(t, before, afterA3(s))
	assert.Equal(t, before, afterA3(s.Another(t, apitest.Options{HoldBuilds: true})))
	assert.EqualValues(t, 3*300, trainedModel(t, s).Rows)

	assert.True(t, train(t, s, "&force=true").Replaced)
	assert.Regexp(t, "^spam", afterA3(s)[0])
	assert.Empty(t, warning())
}

func TestATrainingTakesTheNewestEventsThatFitInMemory(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{MemoryBytes: 100 << 20})

	// The old events come last, so that it is their times which count. With such long IDs, the first estimate is too high.
	var old strings.Builder
	for i := range 60_000 {
		fmt.Fprintf(&old, "%0400d,o%d,%d\n", i, i%50, typedStart-200_000+i)
	}
	upload(t, s, shop+"/events", chainEvents(90))
	upload(t, s, shop+"/events", "old,oldest,1000000000\n"+old.String())

	result := train(t, s, "")
	assert.Positive(t, result.EventsLeftOut)
	assert.Equal(t, 60_001+3*90, result.Events+result.EventsLeftOut)
	assert.Contains(t, strings.Join(result.Notes, " "), "--memory")

	list := itemsOf(t, s.Post(t, shop+"/for-you?limit=1000", `{"events": [{"item": "a3"}]}`))
	assert.Equal(t, "a4", list[0])
	assert.NotContains(t, list, "oldest")
}

func TestAnErasureReachesTheTrainedModel(t *testing.T) {
	t.Parallel()
	s := startTrainedShop(t)
	s.Patch(t, shop+"/settings", `{"for_you": {"retrain_seconds": null}, "events": {"min_support": 1}}`).Is(t, 200)

	upload(t, s, shop+"/events?type=purchase", "forget-me,a1,1700000000\nforget-me,rare,1700000001\n"+
		"bob,b1,1700000000\nbob,recalled,1700000001\n")
	upload(t, s, shop+"/items", "item,hidden\nrecalled,true\n")
	train(t, s, "")
	require.Equal(t, []string{"rare"}, itemsOf(t, s.Get(t, shop+"/items/a1/bought-together")))
	require.Contains(t, dump(t, s), "recalled")

	erase(t, s, "/users/forget-me")
	erase(t, s, "/items/recalled")

	left := dump(t, s)
	for _, id := range []string{"forget-me", "rare", "recalled"} {
		assert.False(t, strings.Contains(left, id), id) //nolint:testifylint // A failure would print the whole dump.
	}
	assert.Empty(t, itemsOf(t, s.Get(t, shop+"/items/a1/bought-together")))
	assert.Equal(t, []string{"b1"}, itemsOf(t, s.Get(t, shop+"/users/bob/again")))

	// Once its events have been replaced, only the model has this item.
	upload(t, s, shop+"/events?mode=replace", strings.ReplaceAll(chainEvents(90), "c8", "c7"))
	require.Contains(t, itemsOf(t, s.Get(t, shop+"/users/stranger/for-you?limit=100")), "c8")
	s.Delete(t, shop+"/items/c").Fails(t, 404, "item_not_found")

	erase(t, s, "/items/c8")
	assert.NotContains(t, itemsOf(t, s.Get(t, shop+"/users/stranger/for-you?limit=100")), "c8")

	s.Delete(t, shop).Is(t, 204)
	assert.Empty(t, apitest.Rows[struct{ Dataset int64 }](t, s.SQL(t), `
		SELECT dataset_id FROM covisit.for_you_parts UNION ALL SELECT dataset_id FROM covisit.user_histories`))
}

func TestForYouSettingsAreChecked(t *testing.T) { //nolint:tparallel // Its cases take turns on one server.
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})

	for patch, detail := range map[string]string{
		`{"for_you": {"goal": "purchase"}}`:         `"for_you.goal" must be an array of types`,
		`{"for_you": {"goal": []}}`:                 "for_you.goal is empty",
		`{"for_you": {"goal": ["impression"]}}`:     "cannot have impression",
		`{"for_you": {"retrain_seconds": 0}}`:       "for_you.retrain_seconds is 0",
		`{"events": {"session_seconds": 0}}`:        "events.session_seconds is 0",
		`{"events": {"purchase_types": ["a", ""]}}`: "events.purchase_types[1]",
		`{"events": {"negative_types": [1]}}`:       `"events.negative_types" must be an array of types`,
	} {
		t.Run(patch, func(t *testing.T) {
			assert.Contains(t, s.Patch(t, shop+"/settings", patch).Fails(t, 422, "bad_setting").Detail, detail)
		})
	}

	set := apitest.OK[service.Settings](t, s.Patch(t, shop+"/settings", `{"events": {"negative_types": []}, "for_you": {"retrain_seconds": null}}`))
	assert.Empty(t, set.Events.NegativeTypes.All())

	reset := apitest.OK[service.Settings](t, s.Patch(t, shop+"/settings", `{"events": {"negative_types": null}, "for_you": null}`))
	assert.Contains(t, reset.Events.NegativeTypes.All(), "refund")
	assert.EqualValues(t, 3600, *reset.ForYou.RetrainSeconds)
}
