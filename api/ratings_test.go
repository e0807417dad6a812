package api_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

func TestAUsersRatings(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	upload(t, s, shop+"/ratings", "userId,movieId,rating,timestamp\r\n1,b,4.0,964982703\r\n")
	upload(t, s, shop+"/ratings", "1,c,4.5\n1,a,4\n1,d,-1\n")

	assert.JSONEq(t, `{"version": 2, "built_at": null, "results": [
		{"item": "c", "rating": 4.5, "time": null},
		{"item": "a", "rating": 4, "time": null},
		{"item": "b", "rating": 4, "time": "2000-07-30T18:45:03Z"}]}`, s.Get(t, shop+"/users/1/ratings?exclude=d").Body)
	assert.Empty(t, ratings(t, s.Get(t, shop+"/users/01/ratings")))
}

func TestAwkwardIDsRoundTrip(t *testing.T) { //nolint:tparallel // Its cases take turns on one server.
	t.Parallel()
	ids := []string{
		"a/b", "a%2Fb", "50%25", "50%", "50%/x", "007", "7", "宫保 鸡丁", ".", "..", "-", "a+b", "a b", "a,b", "a;b=c", "a?b#c&d",
		strings.Repeat("é", 256), `'); DROP TABLE covisit.datasets; --`, `<script>alert("x")</script>`, `{a,"b"}\`, "NULL",
	}
	// The user of each ID rates the item of that ID, and an item that says which ID it was.
	var file strings.Builder
	for i, id := range ids {
		quoted, err := json.Marshal(id)
		require.NoError(t, err)
		fmt.Fprintf(&file, `{"user":%s,"item":%[1]s,"rating":2}`+"\n"+`{"user":%[1]s,"item":"n%d","rating":1}`+"\n", quoted, i)
	}

	s := apitest.Start(t, apitest.Options{})
	upload(t, s, shop+"/ratings?wait=true", file.String())
	s = s.Restart(t, apitest.Options{HoldBuilds: true})

	for i, id := range ids {
		t.Run(fmt.Sprintf("%.20q", id), func(t *testing.T) {
			inQuery, marker := url.QueryEscape(id), fmt.Sprint("n", i)
			// The server sees a path differently once it holds an escaped slash.
			forms := [][2]string{{"-", "=" + inQuery}, {"x%2Fy", "=" + inQuery}}
			if id != "." && id != ".." {
				forms = append(forms, [2]string{url.PathEscape(id), ""})
			}
			for _, form := range forms {
				user, item := "", ""
				if form[1] != "" {
					user, item = "?user"+form[1], "?item"+form[1]
				}
				assert.Equal(t, []string{id + "=2", marker + "=1"}, ratings(t, s.Get(t, shop+"/users/"+form[0]+"/ratings"+user)), form)
				assert.Equal(t, []string{marker + "=1"}, scores(t, s.Get(t, shop+"/items/"+form[0]+"/similar"+item)), form)
			}
			assert.Equal(t, []string{id + "=1"}, scores(t, s.Get(t, shop+"/items/"+marker+"/similar")))
			assert.Equal(t, []string{marker + "=3"},
				scores(t, s.Get(t, shop+"/users/-/recommendations?include_seen=true&fallback=false&user="+inQuery+"&exclude="+inQuery)))
		})
	}

	assert.Equal(t, "a+b=2", ratings(t, s.Get(t, shop+"/users/a+b/ratings"))[0], "a plus in a path is no space")

	type row struct{ User string }
	var stored []string
	for _, r := range apitest.Rows[row](t, s.SQL(t), `SELECT user_id FROM covisit.ratings WHERE user_id = item`) {
		stored = append(stored, r.User)
	}

	assert.ElementsMatch(t, ids, stored)
}

func TestOnRepeat(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	report := upload(t, s, shop+"/ratings", "u,a,5\nu,b,1\nu,a,0.1\n")
	assert.Equal(t, counts{Rows: 3, Stored: 2, Duplicates: 1}, countsOf(report))

	report = upload(t, s, shop+"/ratings?on_repeat=sum", "u,a,0.2\nu,c,2\nu,c,2\n")
	assert.Equal(t, counts{Rows: 3, Stored: 2, Duplicates: 1}, countsOf(report))
	assert.Equal(t, []string{"c=4", "b=1", "a=0.3"}, ratings(t, s.Get(t, shop+"/users/u/ratings")))

	upload(t, s, shop+"/ratings?on_repeat=last", "u,c,0\n")
	assert.Equal(t, []string{"b=1", "a=0.3", "c=0"}, ratings(t, s.Get(t, shop+"/users/u/ratings")))
}

func TestConcurrentSumsLoseNothing(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	const target = shop + "/ratings?on_repeat=sum&wait=true"
	// Opposite orders would deadlock if users were locked as they come.
	requests := slices.Repeat([]apitest.Request{
		{Method: "POST", Target: target, Body: "ann,tea\nbob,tea\nbob,jam\n"},
		{Method: "POST", Target: target, Body: "bob,tea\nann,tea\n"},
	}, 12)
	for _, answer := range s.AtOnce(t, requests...) {
		assert.EqualValues(t, "done", apitest.OK[service.Report](t, answer).Job.State)
	}

	assert.Equal(t, []string{"tea=24"}, ratings(t, s.Get(t, shop+"/users/ann/ratings")))
	assert.Equal(t, []string{"tea=24", "jam=12"}, ratings(t, s.Get(t, shop+"/users/bob/ratings")))
	holding := apitest.OK[service.Dataset](t, s.Get(t, shop)).Ratings
	assert.EqualValues(t, 3, holding.Rows)
	assert.True(t, holding.Fresh)
}
