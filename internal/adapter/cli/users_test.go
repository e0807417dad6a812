package cli_test

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAVisitorIsMergedAndTheEventsAreListed(t *testing.T) {
	s := start(t)
	s.stdin = "user,item,time,type,value\n..,tea,1700000000,view,\nann,jam,1700000001,purchase,4.5\n..,saw,1700000002,impression,\n"
	s.output("import shop events")

	require.Regexp(t, `^Merged\. Job \d+ moved events: 1, impressions: 1\.\n$`, s.output("merge shop .. ann"))
	require.Contains(t, s.output("merge shop guest ann --no-wait --json"), `"type":"merge"`)

	require.Regexp(t, `^TIME +TYPE +ITEM +VALUE\n2023-11-14T22:13:21Z +purchase +jam +4\.5\n2023-11-14T22:13:20Z +view +tea *\n$`,
		s.output("events shop ann"))
	require.NotContains(t, s.output("events shop ann --type cart,view"), "jam")
	require.Contains(t, s.output("events shop ann --impressions"), "saw")

	require.Contains(t, s.failure(6, "merge shop .. bob"), "merged into another user")
	s.failure(2, "merge shop ann ann")
}
