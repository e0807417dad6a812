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

func TestUsersWithOnlyImpressionsAreListed(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	requireUsers := func(query, want string) {
		t.Helper()
		assert.JSONEq(t, `{"results": `+want+`}`, s.Get(t, shop+"/users"+query).Is(t, 200).Body)
	}

	s.Post(t, shop+"/events", `user,item,type,time
ann,tea,view,1700000000
ann,cup,impression,1700000001
bob,tea,impression,1700000002
bob,cup,impression,1700000003
cy,tea,impression,1700000004
dee,pot,impression,1700000005
eve,tea,impression,1700000006
`).Is(t, 200)
	requireUsers("?limit=3", `[{"user": "ann"}, {"user": "bob"}, {"user": "cy"}]`)
	requireUsers("?after=cy", `[{"user": "dee"}, {"user": "eve"}]`)

	s.Delete(t, shop+"/users/bob?wait=true").Is(t, 200)
	s.Delete(t, shop+"/items/pot?wait=true").Is(t, 200)
	s.Post(t, shop+"/users/cy/merge?wait=true", `{"into": "zoe"}`).Is(t, 200)
	requireUsers("", `[{"user": "ann"}, {"user": "eve"}, {"user": "zoe"}]`)
}
