package api_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

func TestEveryUploadTakesTheTimeParameters(t *testing.T) { //nolint:tparallel // Its cases take turns on one server.
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	for kind, file := range map[string]string{
		"items": "item,title\ntea,Tea\n", "restaurants": "dish_id,restaurant_id,rating,sales\n1,inn,4,20\n", "texts": "tea and jam",
	} {
		t.Run(kind, func(t *testing.T) {
			assert.EqualValues(t, 1, upload(t, s, shop+"/"+kind+"?timezone=Asia/Shanghai&time_format=unix", file).Stored)
		})
	}
	s.Post(t, shop+"/ratings?timezone=Mars", "ann,tea\n").Fails(t, 400, "bad_parameter")
}

func TestATrialRefusesOptionsInAChunkedBody(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	for body, status := range map[string]int{`{"apply": false}`: 400, `{}`: 404} {
		t.Run(body, func(t *testing.T) {
			t.Parallel()
			// The wrapper hides the length.
			answer, err := http.Post("http://"+s.Address()+shop+"/tune", "application/json", io.MultiReader(strings.NewReader(body)))
			require.NoError(t, err)
			require.NoError(t, answer.Body.Close())
			assert.Equal(t, status, answer.StatusCode)
		})
	}
}

func TestOffsetsIntoWords(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	upload(t, s, shop+"/texts?wait=true", "tea toast")
	for query, rows := range map[string]int{"word-pairs?offset=1": 1, "word-pairs?offset=2000000000": 0, "words?offset=1": 1, "words?prefix=to&offset=1": 0} {
		t.Run(query, func(t *testing.T) {
			t.Parallel()
			assert.Len(t, apitest.OK[service.Ranking[service.Collocation]](t, s.Get(t, shop+"/"+query)).Results, rows)
		})
	}
}
