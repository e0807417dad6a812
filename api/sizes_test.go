package api_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/covisit/covisit/internal/testkit/apitest"
)

func TestABatchTooLargeToExplainIsRefused(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	const route = shop + "/recommendations/batch?limit=1000"
	users := `{"users": [` + strings.Repeat(`"u1",`, 100) + `"u1"]}`
	s.Post(t, route, users).Is(t, 200)
	s.Post(t, route+"&explain=true", users).Fails(t, 413, "too_many_users")
}

func TestASumPastTheRangeOfRatingsIsRefused(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	const route, row = shop + "/ratings?on_repeat=sum", "user,item,rating\nu,a,6e14\n"
	s.Post(t, route, row+"u,a,6e14\n").Fails(t, 422, "bad_rows")
	upload(t, s, route, row)
	s.Post(t, route, row).Fails(t, 422, "bad_rows")
	assert.Equal(t, []string{"a=6e+14"}, ratings(t, s.Get(t, shop+"/users/u/ratings")))
}
