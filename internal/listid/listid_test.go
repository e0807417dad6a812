package listid_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/listid"
)

var (
	key  = listid.Key("the key of one dataset")
	list = listid.List{Scenario: "home", Experiment: 300, Variant: 2}
)

func TestAnIDSaysWhereItsListCameFromAndWhomItIsFor(t *testing.T) {
	t.Parallel()

	id := key.Issue(list, "ann")
	assert.NotEqual(t, id, key.Issue(list, "ann"))

	genuine, isGenuine := key.Check(id)
	require.True(t, isGenuine)
	assert.Equal(t, list, genuine.List)
	assert.True(t, genuine.IsFor("ann"))
	assert.False(t, genuine.IsFor("bob"))
	assert.False(t, genuine.IsFor(""))

	forNobody, _ := key.Check(key.Issue(list, ""))
	assert.True(t, forNobody.IsFor("bob"))
}

func TestNoChangeToAnIDIsGenuine(t *testing.T) {
	t.Parallel()

	id := key.Issue(list, "ann")
	changed := []string{"", ".", "home.", id + "A", id + "=", id + "\n", strings.Replace(id, "home", "cart", 1)}

	for i := range id {
		changed = append(changed, id[:i], id[:i]+id[i+1:], id[:i]+"\n"+id[i:])
		for b := range byte(128) {
			if b != id[i] {
				changed = append(changed, id[:i]+string(rune(b))+id[i+1:])
			}
		}
	}

	for _, forged := range changed {
		_, isGenuine := key.Check(forged)
		require.False(t, isGenuine, "%q, from %q", forged, id)
	}

	_, isGenuine := listid.Key("the key of another").Check(id)
	assert.False(t, isGenuine)
}
