package api_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/client"
	"github.com/covisit/covisit/internal/testkit/apitest"
)

func TestOnlyTheFirstRatingsUnderPlainCountsAreToldOfTuning(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})

	notes := func(target, key string) []string {
		request := apitest.Request{Method: "POST", Target: target, Body: "ann,tea\n", Header: map[string]string{"Idempotency-Key": key}}
		return apitest.OK[client.Report](t, s.Do(t, request)).Notes
	}

	first := notes(shop+"/ratings", "first")
	require.Len(t, first, 1)
	assert.Contains(t, first[0], "covisit tune")

	assert.Empty(t, notes(shop+"/ratings", "second"))
	assert.Empty(t, notes(shop+"/ratings?mode=replace", "third"))
	assert.Equal(t, first, notes("/v1/datasets/nightly/ratings?mode=replace", "first"))

	s.Patch(t, shop+"/settings", `{"ratings": {"measure": "cosine"}}`).Is(t, 200)
	assert.Equal(t, first, notes(shop+"/ratings", "first"), "a retry gets the same report")

	s.Patch(t, "/v1/datasets/chosen/settings", `{"ratings": {"measure": "cosine"}}`).Is(t, 200)
	assert.Empty(t, notes("/v1/datasets/chosen/ratings", "first"))
}
