package paging_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/store"
)

func TestPages(t *testing.T) {
	t.Parallel()

	for name, c := range map[string]struct {
		page paging.Page
		// rows is nil where the page is refused.
		rows []int
	}{
		"the first":         {paging.Page{Limit: 2}, []int{1, 2}},
		"a short last one":  {paging.Page{Limit: 2, Offset: 2}, []int{3}},
		"far past the end":  {paging.Page{Limit: paging.MaxLimit, Offset: math.MaxInt32}, []int{}},
		"no rows":           {paging.Page{}, nil},
		"too many rows":     {paging.Page{Limit: paging.MaxLimit + 1}, nil},
		"a negative offset": {paging.Page{Limit: 1, Offset: -1}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			if c.rows == nil {
				assert.Error(t, paging.Check(c.page))
				return
			}

			assert.NoError(t, paging.Check(c.page))
			assert.Equal(t, c.rows, paging.Cut([]int{1, 2, 3}, c.page))
		})
	}
}

func TestARankingHasATimeOnlyOnceThereIsABuild(t *testing.T) {
	t.Parallel()

	assert.Nil(t, paging.NewRanking([]int{}, store.Built{}).BuiltAt)

	at := time.Unix(1000, 0)
	ranking := paging.NewRanking([]int{1}, store.Built{Version: 4, At: at})
	assert.Equal(t, paging.Ranking[int]{Results: []int{1}, Version: 4, BuiltAt: &at}, ranking)
}
