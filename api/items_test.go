package api_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/apitest"
)

func TestSimilarAndPopularItems(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	for path, want := range map[string][]string{
		"/items/i101/similar":                      {"i103=4", "i104=4", "i102=3", "i105=2", "i106=2", "i107=1"},
		"/items/i107/similar":                      {"i101=1", "i104=1", "i105=1"},
		"/items/i101/similar?limit=1&exclude=i103": {"i104=4"},
		"/items/unknown/similar":                   nil,
		"/popular":                                 {"i101=5", "i103=4", "i104=4", "i102=3", "i105=2", "i106=2", "i107=1"},
		"/popular?limit=1&offset=1&exclude=i101":   {"i104=4"},
	} {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, want, scores(t, s.Get(t, shop+path)))
		})
	}
}

func TestPagesNeitherRepeatNorSkip(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	// Nearly everything ties, and the model runs out halfway down the list.
	var file strings.Builder
	file.WriteString("me,seed\nfriend,seed\n")

	for i := range 12 {
		fmt.Fprintf(&file, "friend,f%d\nstranger,S%d\n", i, i)
	}
	upload(t, s, shop+"/ratings?wait=true", file.String())

	for path, length := range map[string]int{"/users/me/recommendations": 24, "/items/seed/similar": 12, "/popular": 25, "/users/friend/ratings": 13} {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			whole := scores(t, s.Get(t, shop+path+"?limit=1000"))
			require.Len(t, whole, length)
			assert.Equal(t, whole[:10], scores(t, s.Get(t, shop+path)))
			for _, limit := range []int{1, 5, 12} {
				var paged []string
				for offset := 0; offset <= length; offset += limit {
					paged = append(paged, scores(t, s.Get(t, fmt.Sprintf("%s%s?limit=%d&offset=%d", shop, path, limit, offset)))...)
				}
				assert.Equal(t, whole, paged, "%s by %d", path, limit)
			}
		})
	}
}
