package mention

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnIDIsMentionedOnlyAsAWhole(t *testing.T) {
	t.Parallel()
	for message, id := range map[string]string{
		`1`:                      "1",
		`{"item": 11, "user": 1`: "1",
		`\x22ann\x22`:            "ann",
		`uid%3Dann`:              "ann",
		`a\nann`:                 "ann",
		`/v/7.mp4`:               "7",
		`"\u5f20\u4E09`:          "张三",
		`a%20b`:                  "a b",
		`10.0.0.1:80`:            "10.0.0.1",
	} {
		t.Run(message, func(t *testing.T) {
			t.Parallel()
			assert.Contains(t, NewSet([]string{id}).In(message), id)
		})
	}
	for message, id := range map[string]string{
		`{"user": "u1", "time": 1700000001`: "1",
		`127.0.0.1 "GET / HTTP/1.1"`:        "1",
		`joanne`:                            "ann",
		`张三丰`:                               "张三",
		`10.0.0.12`:                         "10.0.0.1",
	} {
		t.Run(message, func(t *testing.T) {
			t.Parallel()
			assert.Empty(t, NewSet([]string{id}).In(message))
		})
	}
}

func TestASetFindsWhatASearchForEachIDFinds(t *testing.T) {
	t.Parallel()

	random := rand.New(rand.NewPCG(1, 2))
	madeUp := func(most int, pieces ...string) string {
		var text strings.Builder
		for range 1 + random.IntN(most) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		return text.String()
	}

	var mentions int
	for range 500 {
		message := madeUp(30, "a", "b", "1", ".", " ", "é", "%61", `\x62`, `\u00e9`, `\n`, "%")
		ids := make([]string, 20)
		for i := range ids {
			ids[i] = madeUp(3, "a", "b", "1", ".", "é")
		}

		want := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !mentionsNaively(message, id) })
		require.Equal(t, distinct(want), distinct(NewSet(ids).In(message)), "%q in %q", ids, message)
		mentions += len(want)
	}

	assert.Greater(t, mentions, 500)
}

func mentionsNaively(message, id string) bool {
	for start := range len(message) {
		if strings.HasPrefix(message[start:], id) && standsAlone(message, id, start) {
			return true
		}
	}

	for _, decoded := range decodings(message) {
		for start := range len(decoded.text) {
			if strings.HasPrefix(decoded.text[start:], id) && decoded.wasEscaped(id, start) {
				return true
			}
		}
	}

	return false
}

func distinct(ids []string) []string { return slices.Compact(slices.Sorted(slices.Values(ids))) }
