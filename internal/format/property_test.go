package format_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/covisit/covisit/internal/format"
)

type written struct {
	User   string    `json:"user"`
	Item   string    `json:"item"`
	Rating float64   `json:"rating"`
	Time   time.Time `json:"time"`
}

func (w written) at(line int) string {
	return fmt.Sprintf("%d: %s/%s=%v@%s", line, w.User, w.Item, w.Rating, w.Time.Format(time.RFC3339Nano))
}

// The IDs hold no digits, so that no piece of one can pass for a rating.
var awkwardRatings = rapid.SliceOfN(rapid.Custom(func(t *rapid.T) written {
	// A line that ends inside quotes after \" can be read two ways, so a row has one or the other.
	either := rapid.SampledFrom([]string{"\n", `\`}).Draw(t, "line end or backslash")
	id := rapid.StringOfN(rapid.RuneFrom([]rune("a宫 \t,;|:\"{%"+either)), 1, 8, -1)
	return written{
		User:   id.Draw(t, "user"),
		Item:   id.Draw(t, "item"),
		Rating: rapid.Float64Range(-1e6, 1e6).Draw(t, "rating"),
		Time: time.Unix(rapid.Int64Range(1e8, 4e9).Draw(t, "seconds"), rapid.Int64Range(0, 1e9-1).Draw(t, "nanoseconds")).
			UTC(),
	}
}), 1, 20)

func TestDelimitedRoundTrip(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		separator := rapid.SampledFrom([]string{",", ";", "|", " ", "\t", "::"}).Draw(t, "separator")
		lineEnd := rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "line end")
		quote := func(id string) string { return `"` + strings.ReplaceAll(id, `"`, `""`) + `"` }

		lines := []string{strings.Join([]string{"time", "item", "user", "rating"}, separator)}
		line := 2
		var want []string
		for _, w := range awkwardRatings.Draw(t, "ratings") {
			unix := fmt.Sprintf("%d.%09d", w.Time.Unix(), w.Time.Nanosecond())
			text := strings.Join(
				[]string{unix, quote(w.Item), quote(w.User), strconv.FormatFloat(w.Rating, 'g', -1, 64)},
				separator,
			)
			lines = append(lines, text)
			want = append(want, w.at(line))
			line += 1 + strings.Count(text, "\n")
		}

		out := read(t, strings.Join(lines, lineEnd), format.Options{})
		require.NoError(t, out.err)
		require.Equal(t, want, out.rows)
	})
}

// unmistakable keeps an ID that is written without quotes from starting JSON, ending in
// padding, or giving a file of one row a second credible layout.
func unmistakable(id string) string {
	return "x" + strings.NewReplacer("\t", "", "\n", "").Replace(id) + "x"
}

func TestHeaderlessCSVRoundTrip(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		var file bytes.Buffer
		writer := csv.NewWriter(&file)
		writer.Comma = rapid.SampledFrom([]rune(",;|")).Draw(t, "separator")
		var want []string
		for _, w := range awkwardRatings.Draw(t, "ratings") {
			w.User, w.Item = unmistakable(w.User), unmistakable(w.Item)
			want = append(want, w.at(1+strings.Count(file.String(), "\n")))
			require.NoError(t, writer.Write([]string{w.User, w.Item, fmt.Sprint(w.Rating), w.Time.Format(time.RFC3339Nano)}))
			writer.Flush()
		}

		out := read(t, file.String(), format.Options{})
		require.NoError(t, out.err)
		require.Equal(t, want, out.rows)
	})
}

func TestJSONRoundTrip(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		ratings := awkwardRatings.Draw(t, "ratings")
		var lines bytes.Buffer
		var wantLines, wantArray []string
		for i, w := range ratings {
			require.NoError(t, json.NewEncoder(&lines).Encode(w))
			wantLines = append(wantLines, w.at(1+i))
			wantArray = append(wantArray, w.at(2+6*i))
		}
		array, err := json.MarshalIndent(ratings, "", "  ")
		require.NoError(t, err)
		require.Equal(t, wantLines, read(t, lines.String(), format.Options{}).rows)
		require.Equal(t, wantArray, read(t, string(array), format.Options{}).rows)
	})
}
