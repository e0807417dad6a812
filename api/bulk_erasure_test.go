package api_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
	"github.com/covisit/covisit/store"
)

func usersJSON(t *testing.T, users []string) string {
	t.Helper()
	body, err := json.Marshal(map[string][]string{"users": users})
	require.NoError(t, err)
	return string(body)
}

// strangers returns IDs of some length, at least 5, that no test stores.
func strangers(count, length int) []string {
	users := make([]string, count)
	for i := range users {
		users[i] = fmt.Sprintf("%05d", i) + strings.Repeat("x", length-5)
	}
	return users
}

func TestManyUsersAreErasedInOneJob(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})

	for kind, body := range map[string]string{
		"ratings": "user,item,rating\nbob,tea,1\nbob,jam,1\nzelda,tea,3\nzelda,saw,1\nyusuf,saw,2\n",
		"events": "user,item,time\nbob,tea,1700000000\nzelda,tea,1700000001\nzelda,saw,1700000002\n" +
			"987654321,tea,1700000003\n987654321,saw,1700000004\n",
	} {
		s.Post(t, shop+"/"+kind+"?wait=true", body).Is(t, 200)
	}

	feed, err := s.Service.Feed(service.FeedOptions{Dataset: "shop", Topic: "plays"})
	require.NoError(t, err)
	require.NoError(t, feed.Store(t.Context(), []service.Message{
		{Offset: 0, Value: []byte(`{"user": "xenia"`)},
		{Offset: 1, Value: []byte(`{"user": "bob"`)},
	}))
	require.Contains(t, s.Get(t, shop+"/items/tea/related").Body, "saw")

	const body = `{"users": ["zelda", "yusuf", 987654321, "xenia", "zelda", "nobody"]}`
	job := apitest.OK[service.Job](t, s.Post(t, shop+"/erasures?wait=true", body))
	require.Equal(t, store.JobDone, job.State)
	assert.JSONEq(t, `{"removed": {"ratings": 3, "events": 4, "bad_messages": 1}, "users_found": 4}`, string(job.Result))
	assert.NotContains(t, s.Get(t, shop+"/items/tea/related").Body, "saw")

	left := dump(t, s)
	require.Contains(t, left, "bob")
	for _, gone := range []string{"zelda", "yusuf", "987654321", "xenia", "nobody", "saw"} {
		assert.NotContains(t, left, gone)
	}

	before := s.Get(t, shop).Body
	job = apitest.OK[service.Job](t, s.Post(t, shop+"/erasures?wait=true", body))
	require.Equal(t, store.JobDone, job.State)
	assert.JSONEq(t, `{"removed": {}, "users_found": 0}`, string(job.Result))
	assert.Equal(t, before, s.Get(t, shop).Body, "a repeat changes nothing")

	most := append(strangers(9_999, 400), "bob")
	job = apitest.OK[service.Job](t, s.Post(t, shop+"/erasures?wait=true", usersJSON(t, most)))
	assert.JSONEq(t, `{"removed": {"ratings": 2, "events": 1, "bad_messages": 1}, "users_found": 1}`, string(job.Result))
}

func TestAWrongBulkErasureIsRefusedWhole(t *testing.T) { //nolint:tparallel // The check at the end follows the cases.
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	s.Post(t, shop+"/ratings", "ann,tea,1\n").Is(t, 200)

	for name, c := range map[string]struct {
		body       string
		status     int
		code, says string
	}{
		"no list":       {`{}`, 422, "bad_body", "is missing"},
		"an empty list": {`{"users": []}`, 400, "bad_parameter", "from 1 to 10000"},
		"too many":      {usersJSON(t, strangers(10_001, 5)), 400, "bad_parameter", "has 10001 IDs"},
		"an empty ID":   {`{"users": ["ann", ""]}`, 400, "bad_parameter", "users[1] is not an ID"},
		"a null":        {`{"users": ["ann", null]}`, 400, "bad_parameter", "users[1] is not an ID"},
		"a long ID":     {usersJSON(t, strangers(1, 513)), 400, "bad_parameter", "users[0] is not an ID"},
		"a large body":  {usersJSON(t, strangers(10_000, 512)), 413, "body_too_large", "Send it in parts"},
	} {
		t.Run(name, func(t *testing.T) {
			answer := s.Post(t, shop+"/erasures", c.body)
			answer.Fails(t, c.status, c.code)
			assert.Contains(t, answer.Body, c.says)
		})
	}

	s.Post(t, "/v1/datasets/absent/erasures", `{"users": ["ann"]}`).Fails(t, 404, "dataset_not_found")
	assert.Contains(t, s.Get(t, shop+"/users/ann/ratings").Body, "tea")
}
