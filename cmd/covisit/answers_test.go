package main

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/proctest"
)

// storeEveryKind fills two datasets with made-up data, and waits for their results.
func storeEveryKind(t *testing.T, s *proctest.Server) {
	t.Helper()
	for _, request := range [][3]string{
		{"PATCH", "all/settings", `{"texts": {"lowercase": true}, "restaurants": {"exclude": ["r3"]}, "events": {"min_support": 1}}`},
		{"POST", "all/ratings", "user,item,rating,time\nann,a,5,2020-01-02T03:04:05Z\nann,b,2.5,2020-01-03\nbo,a,4,2020-01-04\nbo,c,1,2020-01-05\n"},
		{"POST", "all/ratings", "user,item\ncy,a\ncy,b\ncy,007\ncy,茶\n"},
		{"POST", "all/items", "item,title,categories,hidden\na,Green tea,drinks|green,false\nc,Teapot,kitchen,false\n007,Spoon,kitchen,true\n"},
		{"POST", "all/texts?name=one", "Tea is hot. Tea is good.\nThe pot is hot"},
		{"POST", "all/restaurants", "1,Soup,r1,North,4.5,4.6,20\n2,Rice,r1,North,,4.8,30\n1,Tea,r2,南,2,4.7,90\n2,Bun,r2,南,1,0,50\n1,Pie,r3,West,3,5,10\n"},
		{"POST", "all/events", "user,item,time,id\nann,a,1600000000,e1\nann,b,1600000010,e2\nbo,a,1600000020,e3\nbo,b,1600000030,e4\nbo,c,1600000040,e5\n"},
		{"PATCH", "cosine/settings", `{"ratings": {"measure": "cosine", "neighbors": 2}}`},
		{"POST", "cosine/ratings", "ann,a\nann,b\nbo,a\nbo,c\ncy,a\ncy,b\ncy,d\n"},
	} {
		path, query, _ := strings.Cut(request[1], "?")
		status, body := s.Do(request[0], "/v1/datasets/"+path+"?wait=true&"+query, strings.NewReader(request[2]))
		require.Equal(t, http.StatusOK, status, body)
	}
}

// questions are paths, and the names of SQL's views and functions. Jobs are left out, since they expire.
var questions = strings.Fields(`
	/v1/datasets /v1/datasets/all /v1/datasets/all/settings /v1/datasets/cosine/settings
	/v1/datasets/all/users/ann/ratings /v1/datasets/all/users/ann/recommendations?explain=true
	/v1/datasets/all/items/a /v1/datasets/all/items/a/similar /v1/datasets/all/popular
	/v1/datasets/cosine/users/bo/recommendations?explain=true /v1/datasets/cosine/items/a/similar
	/v1/datasets/all/texts /v1/datasets/all/words /v1/datasets/all/word-pairs
	/v1/datasets/all/words/tea/neighbors /v1/datasets/all/words/is/neighbors/hot
	/v1/datasets/all/top-restaurants /v1/datasets/all/top-restaurants?rank_by=bayesian /v1/datasets/all/restaurants/r2
	/v1/datasets/all/items/a/related /v1/datasets/all/trending /v1/datasets/all/users/ann/up-next /v1/datasets/all/bad-messages
	ratings items dishes texts events popular_items item_neighbors top_restaurants words word_pairs related_items
	recommendations('all','ann')`)

// answers holds the JSON that each question got.
type answers map[string]json.RawMessage

func askAll(t *testing.T, s *proctest.Server, database string, questions []string) answers {
	t.Helper()
	conn := connectTo(t, database)

	got := answers{}
	for _, question := range questions {
		var answer string
		if strings.HasPrefix(question, "/") {
			var status int
			status, answer = s.Do(http.MethodGet, question, nil)
			require.Equal(t, http.StatusOK, status, answer)
		} else {
			query := `SELECT jsonb_agg(v ORDER BY v::text) FROM covisit.` + question + ` v`
			require.NoError(t, conn.QueryRow(t.Context(), query).Scan(&answer))
		}
		got[question] = json.RawMessage(answer)
	}
	return got
}

// requireSameAnswers requires each question to get the answer that it got before. It allows what a later release
// may do: add fields, and round a number's last digits differently.
func requireSameAnswers(t *testing.T, then, now answers) {
	t.Helper()
	require.NotEmpty(t, then)
	for question, answer := range then {
		require.Empty(t, firstDifference(answer, now[question]), question)
	}
}

// firstDifference describes a place where the JSON now differs from the JSON then, or returns "" if there is none.
// Fields that only now has do not count.
func firstDifference(then, now json.RawMessage) string {
	if before, after, ok := decodeBoth[map[string]json.RawMessage](then, now); ok {
		for name, value := range before {
			found := firstDifference(value, after[name])
			if found != "" {
				return "." + name + found
			}
		}
		return ""
	}

	if before, after, ok := decodeBoth[[]json.RawMessage](then, now); ok && len(before) == len(after) {
		for i := range before {
			found := firstDifference(before[i], after[i])
			if found != "" {
				return fmt.Sprintf("[%d]%s", i, found)
			}
		}
		return ""
	}

	if string(then) == string(now) {
		return ""
	}

	if before, after, ok := decodeBoth[string](then, now); ok && before == after {
		return ""
	}

	if before, after, ok := decodeBoth[float64](then, now); ok && math.Abs(before-after) <= 1e-9 {
		return ""
	}

	return fmt.Sprintf(" was %s, and is %s", then, now)
}

// decodeBoth reports whether both values are a T. Null is not, although json.Unmarshal accepts it for any type.
func decodeBoth[T any](then, now json.RawMessage) (before, after T, ok bool) {
	if string(then) == "null" || string(now) == "null" {
		return before, after, false
	}

	thenErr := json.Unmarshal(then, &before)
	nowErr := json.Unmarshal(now, &after)
	return before, after, thenErr == nil && nowErr == nil
}

func TestOnlyAddedFieldsAreNoDifference(t *testing.T) {
	t.Parallel()
	then := json.RawMessage(`{"a": [{"b": 0, "c": "x", "d": null}]}`)
	assert.Empty(t, firstDifference(then, json.RawMessage(`{"a": [{"b": 0.0, "c": "x", "d": null, "e": 1}], "f": 2}`)))

	for name, now := range map[string]string{
		"a missing field":      `{}`,
		"a shorter array":      `{"a": []}`,
		"a longer array":       `{"a": [{"b": 0, "c": "x", "d": null}, {}]}`,
		"a missing null field": `{"a": [{"b": 0, "c": "x"}]}`,
		"another number":       `{"a": [{"b": 0.001, "c": "x", "d": null}]}`,
		"null for 0":           `{"a": [{"b": null, "c": "x", "d": null}]}`,
		"another string":       `{"a": [{"b": 0, "c": "y", "d": null}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			assert.NotEmpty(t, firstDifference(then, json.RawMessage(now)))
		})
	}
}

func connectTo(t *testing.T, database string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), database)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(t.Context()) }) // Its Postgres may have gone.
	return conn
}

// runPostgresTool runs the program, such as pg_dump, that came with the database's server.
func runPostgresTool(t *testing.T, database, program string, args ...string) (output string) {
	t.Helper()
	var folder string
	row := connectTo(t, database).QueryRow(t.Context(), `SELECT setting FROM pg_config WHERE name = 'BINDIR'`)
	require.NoError(t, row.Scan(&folder))

	var messages strings.Builder
	cmd := exec.CommandContext(t.Context(), filepath.Join(folder, program), append(args, "--dbname="+database)...)
	cmd.Stderr = &messages
	printed, err := cmd.Output()
	require.NoError(t, err, messages.String())
	return string(printed)
}
