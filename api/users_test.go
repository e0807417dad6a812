package api_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/covisit/covisit/internal/testkit/apitest"
)

func TestUsersAreListedAsOfTheRequest(t *testing.T) { //nolint:tparallel // The last step changes the data.
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	s.Post(t, shop+"/ratings", "user,item\nbob,tea\nZoe,tea\n").Is(t, 200)
	s.Post(t, shop+"/events", "user,item,time\nbob,tea,1700000000\nann,tea,1700000001\n").Is(t, 200)

	for query, want := range map[string]string{
		"":                   `[{"user": "Zoe"}, {"user": "ann"}, {"user": "bob"}]`,
		"?after=Zoe&limit=1": `[{"user": "ann"}]`,
		"?after=b":           `[{"user": "bob"}]`,
		"?after=bob":         `[]`,
	} {
		t.Run("users"+query, func(t *testing.T) {
			assert.JSONEq(t, `{"results": `+want+`}`, s.Get(t, shop+"/users"+query).Is(t, 200).Body)
		})
	}

	t.Run("bad requests", func(t *testing.T) {
		s.Get(t, shop+"/users?limit=1001").Is(t, 400)
		s.Get(t, shop+"/users?after=%00").Is(t, 400)
		s.Get(t, "/v1/datasets/absent/users").Is(t, 404)
	})

	t.Run("after an erasure", func(t *testing.T) {
		s.Delete(t, shop+"/users/bob").Is(t, 200)
		assert.JSONEq(t, `{"results": [{"user": "Zoe"}, {"user": "ann"}]}`, s.Get(t, shop+"/users").Is(t, 200).Body)
	})
}
