package format_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/format"
)

func requireError(t *testing.T, err error, kind format.ErrorKind, code string) *format.Error {
	t.Helper()
	var refusal *format.Error
	require.ErrorAs(t, err, &refusal)
	assert.Equal(t, kind, refusal.Kind, refusal)
	assert.Equal(t, code, refusal.Code, refusal)
	return refusal
}

func TestBadOptions(t *testing.T) {
	t.Parallel()
	for code, options := range map[string][]format.Options{
		"invalid_columns": {
			{Columns: "user:1"},
			{Columns: "user:1,item"},
			{Columns: "user:0,item:1"},
			{Columns: "user:1,item:2,color:3"},
			{Columns: "user:1,item:2,user:3"},
			{Columns: "user:a,item:b", Header: new(false)},
		},
		"invalid_encoding":    {{Encoding: "klingon"}, {Encoding: "iso-2022-kr"}},
		"invalid_separator":   {{Separator: "#"}},
		"invalid_time_format": {{TimeFormat: "soon"}, {TimeFormat: "%H:%M"}, {TimeFormat: "%F %Z"}},
		"invalid_timezone":    {{Timezone: "Mars/Olympus"}, {Timezone: "Local"}},
	} {
		for i, o := range options {
			t.Run(fmt.Sprint(code, "/", i), func(t *testing.T) {
				t.Parallel()
				_ = requireError(t, read(t, "u,i\n", o).err, format.BadOption, code)
			})
		}
	}
}

func TestUnusableFiles(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("u,i\r\n", 30_000)
	for _, c := range []struct {
		name, file string
		options    format.Options
		code, says string
		line       int
	}{
		{name: "times as ratings", file: "u,i,964981247\n", code: "ambiguous_columns", says: "columns=user:1,item:2,time:3", line: 1},
		{name: "day numbers", file: "user,item,time\nu,i,45352.52\nv,j,45360\n", code: "ambiguous_time", says: "time_format=unix", line: 2},
		{name: "two user columns", file: "user_id,session_id,item\n", code: "ambiguous_columns", says: `"user_id", "session_id"`, line: 1},
		{name: "two separators", file: "u,a;b\n", code: "ambiguous_separator", says: "separator=semicolon", line: 1},
		{name: "a tab or commas", file: "u\ta,b,5\n", code: "ambiguous_separator", says: "separator=tab", line: 1},
		{name: "unknown header", file: "who,what,mark\nann,pen,5\n", code: "unknown_columns", says: "columns=", line: 1},
		{name: "unknown header above codes", file: "\nwho,what\nu1,i1\n", code: "unknown_columns", says: `"who", "what"`, line: 2},
		{name: "half a header", file: "user,thing\nann,pen\n", code: "unknown_columns", says: "header=false", line: 1},
		{name: "header of IDs", file: "shopperId,dealId\nann,pen\n", code: "unknown_columns", says: "columns=", line: 1},
		{name: "declared header out of order", file: "item,who\n", options: format.Options{Header: new(true)}, code: "unknown_columns", says: "columns=", line: 1},
		{name: "header or data", file: "customer,book,5\n", code: "ambiguous_header", says: "header=false", line: 1},
		{name: "one column", file: "u\nv\n", code: "missing_column", says: "item", line: 1},
		{name: "name not in the header", file: "a,b\n", options: format.Options{Columns: "user:a,item:c"}, code: "missing_column", says: `"c"`, line: 1},
		{name: "position past the end", file: "1,2\n", options: format.Options{Columns: "user:1,item:3"}, code: "missing_column", says: "only 2", line: 1},
		{name: "key in no object", file: object, options: format.Options{Columns: "user:user,item:item,rating:r"}, code: "missing_column", says: `"r"`},
		{name: "only broken quotes", file: `u,"i`, code: "invalid_quotes", says: "closed", line: 1},
		{name: "invalid UTF-8", file: long + "u,caf\xe9\n", code: "invalid_text", says: "encoding=", line: 30_001},
		{name: "cut UTF-8", file: "u,\xe5\xae", code: "invalid_text", says: "encoding=", line: 1},
		{name: "invalid UTF-8 in JSON", file: "[\n{\"user\":\"\xff\"}]", code: "invalid_text", says: "encoding=", line: 2},
		{name: "invalid GBK", file: "u,i\nu,\x81\n", options: format.Options{Encoding: "gbk"}, code: "invalid_text", says: "gbk", line: 2},
		{name: "lone UTF-16 surrogate", file: "\xff\xfeu\x00,\x00\x00\xd8a\x00", code: "invalid_text", says: "utf-16le", line: 1},
		{name: "UTF-16 without a BOM", file: "u\x00,\x00i\x00", code: "invalid_text", says: "encoding=utf-16le", line: 1},
		{name: "broken array", file: "[" + object + ",\n" + object + "\n" + object + "]", code: "invalid_json", says: "not valid JSON", line: 3},
		{name: "cut array", file: "[" + object + ",\n" + object, code: "invalid_json", says: "ends too early", line: 2},
		{name: "words called JSON", file: "not json", options: format.Options{ContentType: "application/json"}, code: "invalid_json", says: `"not json"`, line: 1},
		{name: "HTML", file: "<!DOCTYPE html>\n<p>a b", code: "unsupported_format", says: "HTML"},
		{name: "PDF", file: "%PDF-1.7\n", code: "unsupported_format", says: "PDF"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			refusal := requireError(t, read(t, c.file, c.options).err, format.Unusable, c.code)
			assert.Contains(t, refusal.Message, c.says)
			assert.Equal(t, c.line, refusal.Line)
		})
	}
}

// endless repeats one byte for ever.
type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}

func TestLimitsStopEndlessInput(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		start    string
		repeated endless
		code     string
	}{
		"a line":                     {"", 'x', "line_too_long"},
		"a blank line":               {"", ' ', "line_too_long"},
		"a quoted cell":              {"u,i\nu,\"", 'x', "line_too_long"},
		"a JSON string":              {`[{"user":"`, 'x', "line_too_long"},
		"spaces in an array":         {`[`, ' ', "line_too_long"},
		"a later line of JSON Lines": {object + "\n" + object + "\n", '1', "line_too_long"},
		"arrays in a record":         {`[{"a":`, '[', "nesting_too_deep"},
		"arrays":                     {``, '[', "nesting_too_deep"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_ = requireError(t, readFrom(io.MultiReader(strings.NewReader(c.start), c.repeated), format.Options{}).err,
				format.TooLarge, c.code)
		})
	}
}

func TestLimitsAreExact(t *testing.T) {
	t.Parallel()
	for shape, file := range map[string]string{
		"CSV":        "user,item\nu," + strings.Repeat("i", len(object)-2) + "\r\n",
		"array":      "[" + object + "]",
		"JSON Lines": object + "\n" + object,
	} {
		t.Run("line/"+shape, func(t *testing.T) {
			t.Parallel()
			require.NoError(t, read(t, file, format.Options{Limits: format.Limits{LineBytes: len(object)}}).err)
			_ = requireError(t, read(t, file, format.Options{Limits: format.Limits{LineBytes: len(object) - 1}}).err,
				format.TooLarge, "line_too_long")
		})
	}

	const nested = `{"user":1,"item":2,"a":[[]]}`
	for shape, file := range map[string]string{"array": "[" + nested + "]", "JSON Lines": nested + "\n" + nested} {
		t.Run("nesting/"+shape, func(t *testing.T) {
			t.Parallel()
			require.NoError(t, read(t, file, format.Options{Limits: format.Limits{Nesting: 3}}).err)
			_ = requireError(t, read(t, file, format.Options{Limits: format.Limits{Nesting: 2}}).err, format.TooLarge,
				"nesting_too_deep")
		})
	}
}

func TestCutStreamGivesItsErrorAndNoPartialRecord(t *testing.T) {
	t.Parallel()
	for _, cut := range []error{io.ErrUnexpectedEOF, fmt.Errorf("connection lost: %w", io.EOF)} {
		for _, count := range []int{0, 20_000} {
			for where, file := range map[string]string{
				"in a cell":     strings.Repeat("u,i\n", count) + "u,cu",
				"in quotes":     strings.Repeat("u,i\n", count) + "u,\"cu\n",
				"in JSON Lines": strings.Repeat(object+"\n", count) + `{"user":1,"item":2`,
				"in an array":   "[" + strings.Repeat(object+",", count) + `{"user":1,"item":2`,
			} {
				t.Run(fmt.Sprintf("%v/after %d rows/%s", cut, count, where), func(t *testing.T) {
					t.Parallel()
					out := readFrom(io.MultiReader(strings.NewReader(file), iotest.ErrReader(cut)), format.Options{})
					require.ErrorIs(t, out.err, cut)
					assert.Equal(t, len(out.rows), strings.Count(strings.Join(out.rows, ""), "u/i=1"))
				})
			}
		}
	}
}

func TestCallbackErrorStopsTheRead(t *testing.T) {
	t.Parallel()
	stop := errors.New("stop")
	for callback, file := range map[string]string{"Record": "u,i\nv,j\n", "Bad": "u,\nv,\n"} {
		t.Run(callback, func(t *testing.T) {
			t.Parallel()
			calls := 0
			_, err := format.ReadRatings(strings.NewReader(file), format.Options{}, format.Sink[format.Rating]{
				Record: func(int, *format.Rating) error {
					calls++
					return stop
				},
				Bad: func(format.RowError) error {
					calls++
					return stop
				},
			})
			assert.Same(t, stop, err)
			assert.Equal(t, 1, calls)
		})
	}
}
