package ratings

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/servicetest"
)

func TestARatingBelowTheMinimumIsSeenButNotLiked(t *testing.T) {
	t.Parallel()

	s := newShop(t, servicetest.Options{})
	s.Work()
	s.put(t, "ann,gin,1\nann,jam,4\nann,rye,0\nann,tea,5\n")

	history := func() itemlist.History {
		versions, err := s.Store.ModelVersions(t.Context(), servicetest.Dataset, Model)
		require.NoError(t, err)

		subject := itemlist.Subject{Dataset: servicetest.Dataset, Versions: versions, User: "ann"}
		view := s.Product().Open(subject, itemlist.Plain(paging.Page{Limit: 1}, &catalog.Snapshot{}))
		t.Cleanup(func() { view.Close(t.Context()) })

		history, err := view.History(t.Context())
		require.NoError(t, err)

		return history
	}

	assert.Equal(t, []string{"tea", "jam", "gin"}, history().Liked(10))

	s.Patch(`{"ratings": {"min_rating": 3}}`)
	assert.Equal(t, []string{"tea", "jam"}, history().Liked(10))
	assert.True(t, history().Has("gin"))
}
