package api_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/covisit/covisit/internal/testkit/apitest"
)

const addToShop = shop + "/ratings?on_repeat=sum"

func keyed(key, target, body string) apitest.Request {
	return apitest.Request{Method: "POST", Target: target, Header: map[string]string{"Idempotency-Key": key}, Body: body}
}

func TestARetryGetsTheFirstAnswer(t *testing.T) { //nolint:tparallel // Its cases take turns on one server.
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	// Neither a refusal nor a dry run uses a key up.
	s.Do(t, keyed("k", addToShop, "u,a,1\nu,b,x\n")).Fails(t, 422, "bad_rows")
	s.Do(t, keyed("k", addToShop+"&dry_run=true", "u,z,1\n")).Is(t, 200)

	request := keyed("k", addToShop+"&wait=true", "u,a,1\n")
	first := s.Do(t, request).Is(t, 200)
	s = s.Restart(t, apitest.Options{HoldBuilds: true})
	assert.JSONEq(t, first.Body, s.Do(t, request).Is(t, 200).Body)

	for _, other := range []apitest.Request{
		keyed("k", addToShop, "u,a,2\n"),
		keyed("k", addToShop, "u,a,1\nu,b,x\n"),
		keyed("k", addToShop+"&mode=replace", "u,a,1\n"),
		keyed("k", shop+"/ratings", "u,a,1\n"),
	} {
		t.Run(other.Target, func(t *testing.T) {
			s.Do(t, other).Fails(t, 409, "idempotency_key_reused")
		})
	}

	s.Do(t, keyed(strings.Repeat("k", 256), addToShop, "u,a,1\n")).Fails(t, 400, "bad_parameter")
	assert.Equal(t, []string{"a=1"}, ratings(t, s.Get(t, shop+"/users/u/ratings")))

	s.Do(t, keyed("k", "/v1/datasets/other/ratings", "u,a,2\n")).Is(t, 200)
	s.Do(t, keyed(`a, "new" key; 100%`, addToShop, "u,a,1\n")).Is(t, 200)
	assert.Equal(t, []string{"a=2"}, ratings(t, s.Get(t, shop+"/users/u/ratings")))
}

func TestConcurrentRetriesStoreOnce(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	var forms []apitest.Request
	for range 8 {
		form := apitest.Form(t, addToShop, apitest.File{Name: "a.csv", Content: "u,a,1\n"}, apitest.File{Name: "b.csv", Content: "u,a,2\n"})
		form.Header["Idempotency-Key"] = "form"
		forms = append(forms, form)
	}

	for _, retries := range [][]apitest.Request{forms, slices.Repeat([]apitest.Request{keyed("raw", addToShop, "u,a,10\n")}, 8)} {
		answers := s.AtOnce(t, retries...)
		for _, answer := range answers {
			assert.JSONEq(t, answers[0].Body, answer.Is(t, 200).Body)
		}
	}

	assert.Equal(t, []string{"a=13"}, ratings(t, s.Get(t, shop+"/users/u/ratings")))
}
