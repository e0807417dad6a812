package api_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/client"
	"github.com/covisit/covisit/internal/testkit/apitest"
)

func TestATuningKeepsDislikesOut(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})

	// The ratings are made up. Each user likes one genre, and dislikes flops that tie all genres together under plain counts.
	var file strings.Builder
	random := rand.New(rand.NewPCG(1, 2))
	for user := range 120 {
		for _, item := range random.Perm(10)[:5] {
			fmt.Fprintf(&file, "u%d,g%d-%d,5\n", user, user%8, item)
		}
		for _, item := range random.Perm(30)[:10] {
			fmt.Fprintf(&file, "u%d,flop%d,-5\n", user, item)
		}
	}
	file.WriteString("me,g0-0,-5\nme,g0-1,-5\nme,g0-2,-5\nme,g1-0,5\n")
	s.Post(t, shop+"/ratings?wait=true", file.String()).Is(t, 200)

	tune := func(query string) client.Tuning {
		job := apitest.OK[client.Job](t, s.Post(t, shop+"/tune?wait=true&measure=cosine&k=5"+query, ""))

		var tuning client.Tuning
		require.NoError(t, json.Unmarshal(job.Result, &tuning))
		return tuning
	}

	proposed := tune("&apply=false")
	assert.Nil(t, proposed.Candidates[0].Settings.MinRating, "the current settings are scored as they are")
	assert.Equal(t, new(1.0), proposed.Best.Settings.MinRating)
	assert.Regexp(t, `below 1 .*\(1203 of 1804\).*set ratings.min_rating to -5`, proposed.Notes[0])

	require.True(t, tune("").Applied)
	list := apitest.OK[client.ScoredItems](t, s.Get(t, shop+"/users/me/recommendations?fallback=false"))
	require.NotEmpty(t, list.Results)
	for _, row := range list.Results {
		assert.Regexp(t, "^g1-", row.Item)
	}

	s.Patch(t, shop+"/settings", `{"ratings": {"min_rating": -5}}`).Is(t, 200)
	undone := tune("")
	assert.Equal(t, new(-5.0), undone.Best.Settings.MinRating)
	assert.Empty(t, undone.Notes)
}

func TestACartItemWithoutARatingCountsUnderAMinimum(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	s.Patch(t, shop+"/settings", `{"ratings": {"min_rating": 3}}`).Is(t, 200)
	s.Post(t, shop+"/ratings?wait=true", "ann,tea,5\nann,jam,4\nbob,tea,4\nbob,jam,5\n").Is(t, 200)

	recommend := func(item string) []string {
		return scores(t, s.Post(t, shop+"/recommendations?fallback=false", `{"items": [`+item+`]}`))
	}

	assert.Equal(t, []string{"jam=6"}, recommend(`{"item": "tea"}`))
	assert.Empty(t, recommend(`{"item": "tea", "rating": 1}`))
}
