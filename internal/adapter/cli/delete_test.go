package cli_test

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRecordsAreErased(t *testing.T) {
	s := start(t)
	s.stdin = "user,item\nann,tea\nann,jam\n..,tea\nbob,tea\nbob,saw\n"
	s.output("import shop ratings")
	require.Equal(t, "USER\n..\nann\nbob\n", s.output("users shop"))
	require.Equal(t, "USER\nann\n", s.output("users shop --after .. -n 1"))

	require.Equal(t, "Erased ratings: 1.\n", s.output("delete user shop .."))
	require.Equal(t, "Erased ratings: 1.\n", s.output("delete rating shop ann jam"))
	require.Equal(t, "ITEM  RATING\ntea        1\n", s.output("ratings shop ann"))
	require.Equal(t, "Erased ratings: 2.\n", s.output("delete item shop tea"))
	require.Equal(t, "ITEM  SCORE\nsaw       1\n", s.output("popular shop"))
	s.failure(5, "delete user shop nobody")

	s.output("import shop texts --no-wait --name story")
	require.Contains(t, s.output("delete text shop story --no-wait --json"), `"type":"erase"`)
	s.failure(5, "delete text shop story")

	s.stdin = "dish_id,restaurant_id,rating,sales\nd1,r1,4,20\nd2,r1,5,20\n"
	s.output("import shop restaurants --no-wait")
	require.Equal(t, "Erased dishes: 2.\n", s.output("delete restaurant shop r1"))
}

func TestDeletingADatasetTakesAYes(t *testing.T) {
	s := start(t)
	s.output("import shop ratings --no-wait " + examples + "ratings.csv")
	s.output("settings set other {}")

	s.stdin = "y\n"
	require.Contains(t, s.failure(2, "delete dataset shop"), "--yes")

	s.isTerminal = true
	for _, s.stdin = range []string{"", "\n", "no\n"} {
		require.Contains(t, s.failure(130, "delete dataset shop"), "ratings: 21")
	}

	s.stdin = "Y\n"
	s.output("delete dataset shop")

	s.isTerminal = false
	s.output("delete dataset other --yes")
	require.Empty(t, s.output("datasets"))
	s.failure(5, "delete dataset other --yes")
}
