package api_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
	"github.com/covisit/covisit/store"
)

func postMerge(t *testing.T, s *apitest.Server, user, into, query string) apitest.Answer {
	t.Helper()
	return s.Post(t, shop+"/users/"+user+"/merge"+query, fmt.Sprintf(`{"into": %q}`, into))
}

// merge returns the result of the job.
func merge(t *testing.T, s *apitest.Server, user, into string) string {
	t.Helper()
	job := apitest.OK[service.Job](t, postMerge(t, s, user, into, "?wait=true"))
	require.Equal(t, store.JobDone, job.State)
	return string(job.Result)
}

func TestAMergeMovesWhatAVisitorDidAndWhatTheyDoLater(t *testing.T) { //nolint:tparallel // The steps build on each other.
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	other := s.Another(t, apitest.Options{HoldBuilds: true})
	s.Patch(t, shop+"/settings", `{"events": {"min_support": 1}}`).Is(t, 200)

	upload(t, s, shop+"/events?wait=true", "user,item,time,type\n"+
		"guest,tea,1700000001,view\nann,jam,1700000002,view\nguest,pot,1700000003,cart\nguest,saw,1700000004,impression\n")
	upload(t, s, shop+"/ratings?wait=true", "user,item,rating,time\n"+
		"guest,tea,5,1700000002\nann,tea,1,1700000001\nguest,jam,1,1700000001\nann,jam,4,1700000002\n"+
		"guest,pot,3,1700000001\nann,pot,1,\nguest,saw,1,\nann,saw,2,\nguest,urn,1.5,\n")
	require.NotContains(t, other.Get(t, shop+"/items/tea/related").Is(t, 200).Body, "jam")

	t.Run("the job moves what is stored", func(t *testing.T) {
		require.JSONEq(t, `{"merges": 1, "moved": {"events": 2, "impressions": 1, "ratings": 5}}`, merge(t, s, "guest", "ann"))

		require.Equal(t, []string{"cart pot", "view jam", "view tea"}, userEvents(t, other, "ann/events"))
		require.Equal(t, []string{"impression saw"}, userEvents(t, other, "ann/impressions"))
		require.Equal(t, []string{"tea=5", "jam=4", "pot=3", "saw=2", "urn=1.5"}, ratings(t, other.Get(t, shop+"/users/ann/ratings")))
		require.Contains(t, other.Get(t, shop+"/items/tea/related").Is(t, 200).Body, "jam")

		require.Empty(t, ratings(t, other.Get(t, shop+"/users/guest/ratings")))
		require.Contains(t, other.Get(t, shop+"/users/guest/events").Is(t, 200).Body, "has been merged")
	})

	t.Run("later uploads follow a chain", func(t *testing.T) {
		merge(t, s, "new", "guest")
		merge(t, s, "ann", "account")

		upload(t, other, shop+"/events", "user,item,time\nnew,urn,1700000009\n")
		upload(t, other, shop+"/ratings?on_repeat=sum", "user,item,rating\nnew,tea,1\nguest,tea,2\naccount,tea,3\n")

		require.Equal(t, []string{"view urn"}, userEvents(t, s, "account/events?limit=1"))
		require.Equal(t, []string{"tea=11"}, ratings(t, s.Get(t, shop+"/users/account/ratings?limit=1")))
		require.Regexp(t, `^user,into,time\r?\nann,account,.*\nguest,account,.*\nnew,account,.*\n$`, s.Get(t, shop+"/export/merges").Body)
	})

	t.Run("merges outlast a replacement", func(t *testing.T) {
		upload(t, other, shop+"/events?mode=replace", "user,item,time\nguest,cup,1700000009\n")
		upload(t, other, shop+"/ratings?mode=replace&on_repeat=sum", "user,item,rating\nguest,cup,1\nann,cup,2\nnew,tea,1\nbob,tea,1\n")

		require.Equal(t, []string{"view cup"}, userEvents(t, s, "account/events"))
		require.Equal(t, []string{"cup=3", "tea=1"}, ratings(t, s.Get(t, shop+"/users/account/ratings")))
		require.EqualValues(t, 3, apitest.OK[service.Dataset](t, s.Get(t, shop)).Ratings.Rows)
	})

	t.Run("deleting the dataset removes them", func(t *testing.T) {
		s.Delete(t, shop).Is(t, 204)
		require.NotContains(t, dump(t, s), "guest")
	})
}

func TestAMergeThatMakesNoSenseIsRefused(t *testing.T) { //nolint:tparallel // Its cases take turns on one server.
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	postMerge(t, s, "guest", "ann", "").Fails(t, 404, "dataset_not_found")

	upload(t, s, shop+"/ratings", "ann,tea\n")
	job := apitest.As[service.Job](t, postMerge(t, s, "guest", "ann", "?wait=true&timeout=0"), 202)
	postMerge(t, s, "ann", "account", "").Is(t, 200)

	for _, c := range []struct {
		name, user, body string
		status           int
		code             string
	}{
		{"into oneself", "bob", `{"into": "bob"}`, 400, "bad_parameter"},
		{"a cycle", "account", `{"into": "guest"}`, 409, "merge_cycle"},
		{"a shared computer", "guest", `{"into": "bob"}`, 409, "already_merged"},
		{"an empty ID", "bob", `{"into": ""}`, 400, "bad_parameter"},
		{"an ID that cannot be stored", "bob", `{"into": "a\u0000"}`, 400, "bad_parameter"},
		{"no ID", "bob", `{}`, 422, "bad_body"},
		{"a list", "bob", `{"into": ["ann"]}`, 422, "bad_body"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s.Post(t, shop+"/users/"+c.user+"/merge", c.body).Fails(t, c.status, c.code)
		})
	}

	for _, into := range []string{"ann", "account"} {
		require.Equal(t, job.ID, apitest.OK[service.Job](t, postMerge(t, s, "guest", into, "")).ID, "a repeat")
	}
	s.Delete(t, jobPath(&job)).Fails(t, 409, "job_not_cancellable")
}

func TestAnErasureReachesMergedIDs(t *testing.T) {
	t.Parallel()
	const removed = `"removed": {"events": 3, "impressions": 1, "ratings": 2, "merges": 3, "bad_messages": 1}`

	for _, c := range []struct {
		name, method, target, body, result string
		isMoved                            bool
	}{
		{name: "the new ID", method: "DELETE", target: "/users/zelda", result: removed, isMoved: true},
		{name: "an old ID", method: "DELETE", target: "/users/guest3", result: removed, isMoved: true},
		{name: "the new ID while the merge waits", method: "DELETE", target: "/users/zelda", result: removed},
		{
			name: "in bulk while the merge waits", method: "POST", target: "/erasures",
			body: `{"users": ["guest1", "guest3", "nobody"]}`, result: removed + `, "users_found": 2`,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s := apitest.Start(t, apitest.Options{HoldBuilds: !c.isMoved})
			upload(t, s, shop+"/ratings", "guest1,tea\nzelda,jam\nbob,tea\n")
			upload(t, s, shop+"/events", "user,item,type\nguest1,tea,view\nguest2,tea,view\nguest2,jam,impression\nzelda,jam,view\ncy,jam,view\n")
			_, err := s.SQL(t).Exec(t.Context(), `
				INSERT INTO covisit.bad_messages (dataset_id, topic, partition, message_offset, error, value)
				SELECT id, 'plays', 0, 0, 'no item', '{"user": "guest2"}' FROM covisit.datasets`)
			require.NoError(t, err)

			var last service.Job
			for _, pair := range [][2]string{{"guest1", "guest2"}, {"guest2", "zelda"}, {"guest3", "zelda"}, {"cy", "bob"}} {
				last = apitest.OK[service.Job](t, postMerge(t, s, pair[0], pair[1], ""))
				if c.isMoved {
					merge(t, s, pair[0], pair[1])
				}
			}

			erasure := apitest.OK[service.Job](t, s.Do(t, apitest.Request{Method: c.method, Target: shop + c.target, Body: c.body}))
			require.NotRegexp(t, "guest|zelda", dump(t, s))

			if !c.isMoved {
				s.RunBuilds(t)
			}
			require.JSONEq(t, "{"+c.result+"}", string(apitest.OK[service.Job](t, ended(t, s, erasure)).Result))
			require.Equal(t, store.JobDone, apitest.OK[service.Job](t, ended(t, s, last)).State)
			require.Equal(t, []string{"view jam"}, userEvents(t, s, "bob/events"))
			require.NotRegexp(t, "guest|zelda", dump(t, s))
		})
	}
}
