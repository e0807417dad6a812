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

// answers holds the JSON that each question got.
type answers map[string]json.RawMessage

func askAll(t *testing.T, s *proctest.Server, database string, questions []string) answers {
	t.Helper()
	conn := connectTo(t, database)

	got := answers{}
	for _, question := range questions {
		var answer string
		if strings.HasPrefix(question, "/") {
			answer = askServer(t, s, question)
		} else {
			// The thousands of events that the ranker learns from would only make the saved answers large.
			query := `SELECT jsonb_agg(v ORDER BY v::text) FROM covisit.` + question + ` v
				WHERE to_jsonb(v) ->> 'dataset' IS DISTINCT FROM 'learned'`
			require.NoError(t, conn.QueryRow(t.Context(), query).Scan(&answer), question)
		}
		got[question] = json.RawMessage(answer)
	}
	return got
}

func askServer(t *testing.T, s *proctest.Server, question string) string {
	t.Helper()
	path, unwanted, hasUnwanted := strings.Cut(question, "#")
	status, answer := s.Do(http.MethodGet, path, nil)
	require.Equal(t, http.StatusOK, status, "%s: %s", path, answer)
	if !hasUnwanted {
		return answer
	}

	var decoded any
	require.NoError(t, json.Unmarshal([]byte(answer), &decoded))
	deleteFields(decoded, strings.Split(unwanted, ","))

	encoded, err := json.Marshal(decoded)
	require.NoError(t, err)
	return string(encoded)
}

// deleteFields deletes the fields of those names from decoded JSON, at any depth.
func deleteFields(value any, names []string) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			deleteFields(element, names)
		}
	case map[string]any:
		for _, name := range names {
			delete(value, name)
		}
		for _, field := range value {
			deleteFields(field, names)
		}
	}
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
