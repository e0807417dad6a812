package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func TestSettingsAreSetAsTheyAreShown(t *testing.T) {
	s := start(t)
	s.output("import shop ratings " + examples + "ratings.csv")

	require.Equal(t, ""+
		"NAME                VALUE\n"+
		"items.only_catalog  true\n"+
		"ratings.measure     \"rp3\"\n"+
		"ratings.rp3.beta    0.2\n"+
		"texts.stop_words    [\"a\",\"the\"]\n",
		s.output("settings set shop items.only_catalog=true ratings.measure=rp3 ratings.rp3.beta=0.2 texts.stop_words=a,the"))
	require.Contains(t, s.output("datasets"), "fresh", "the command waits for the build")

	require.Regexp(t, `restaurants.exclude +\["7"\]`, s.output("settings set shop restaurants.exclude=7"))
	require.Regexp(t, `texts.stop_words +\[\]`, s.output("settings set shop texts.stop_words="))
	require.Regexp(t, `ratings.measure +"count"\n(.*\n)*ratings.neighbors +null`, s.output(`settings set shop {"ratings":null}`))

	s.stdin = s.output("settings shop --json")
	s.output("settings set copy")
	require.Equal(t, s.output("settings shop"), s.output("settings show copy"))
}

func TestAPatchIsReadAsWindowsSavesIt(t *testing.T) {
	s := start(t)
	patch, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("{\"texts\":\r\n{\"window\": 3}}\r\n")
	require.NoError(t, err)

	file := filepath.Join(t.TempDir(), "patch.json")
	require.NoError(t, os.WriteFile(file, []byte(patch), 0o600))
	require.Regexp(t, `texts.window +3`, s.output("settings set shop "+file))
}

func TestABadChangeOfSettingsChangesNothing(t *testing.T) {
	s := start(t)
	s.output("settings set shop {}")
	before := s.output("settings shop")

	require.Contains(t, s.failure(6, "settings set shop texts.window=3 ratings.mesure=rp3"), "mesure")
	require.Contains(t, s.failure(6, "settings set shop texts.window=wide"), "window")
	require.Contains(t, s.failure(2, "settings set shop texts.window 3"), "NAME=VALUE")
	require.Contains(t, s.failure(2, "settings set shop"), "standard input is empty")
	s.stdin = "{\n\"texts\": {window: 3}}"
	require.Contains(t, s.failure(2, "settings set shop"), "at line 2")

	require.Equal(t, before, s.output("settings shop"))
}

func TestTypesAreListsAndNullTurnsRetrainingOff(t *testing.T) {
	s := start(t)

	require.Equal(t, ""+
		"NAME                     VALUE\n"+
		"events.negative_types    []\n"+
		"events.purchase_types    [\"4\"]\n"+
		"for_you.goal             [\"cart\",\"4\"]\n"+
		"for_you.retrain_seconds  null\n",
		s.output("settings set shop for_you.goal=cart,4 for_you.retrain_seconds=null events.purchase_types=4 events.negative_types="))

	s.stdin = s.output("settings shop --json")
	s.output("settings set copy")
	require.Equal(t, s.output("settings shop"), s.output("settings copy"))

	require.Regexp(t, `for_you.goal +null\nfor_you.retrain_seconds +3600\n`, s.output("settings set shop for_you=null"))
}
