package api_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/testkit/apitest"
)

func TestBodiesAndAnswersAreUnderTheMemoryBudget(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{MemoryBytes: memory.MinBudget})

	// JSON writes each < as six bytes, and a batch repeats a title for every user.
	title := strings.Repeat("<", 100_000)
	s.Post(t, shop+"/items", fmt.Sprintf("item,title\ntea,%s\n", title)).Is(t, 200)
	s.Post(t, shop+"/ratings?wait=true", "ann,tea\n").Is(t, 200)

	batchOf := func(users int) apitest.Answer {
		ids := make([]string, users)
		for i := range ids {
			ids[i] = fmt.Sprint(i)
		}

		return s.Post(t, shop+"/recommendations/batch", `{"users": [`+strings.Join(ids, ",")+`]}`)
	}

	refused := batchOf(1000).Fails(t, 422, "not_enough_memory")
	assert.Contains(t, refused.Detail, "The answer needs at least")
	assert.Equal(t, 3, strings.Count(batchOf(3).Is(t, 200).Body, strings.Repeat(`\u003c`, len(title))))

	hugeCart := `{"items": [` + strings.Repeat(`{"item":1},`, 300_000) + `{"item":1}]}`
	refused = s.Post(t, shop+"/recommendations", hugeCart).Fails(t, 422, "not_enough_memory")
	assert.Contains(t, refused.Detail, "The request's body needs at least")

	// Had either refusal kept its memory, these would not fit.
	for range 3 {
		batchOf(40).Is(t, 200)
	}
}
