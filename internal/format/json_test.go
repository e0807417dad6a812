package format_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/format"
)

const object = `{"user":"u","item":"i"}`

func TestJSONShapes(t *testing.T) {
	t.Parallel()
	runCases(t, []readCase{
		{name: "object", file: object, want: rows("1: u/i=1")},
		{name: "pretty object", file: "\n{\n \"user\": \"u\",\n \"item\": \"i\"\n}\n", want: rows("2: u/i=1")},
		{name: "empty array", file: " [ ] "},
		{name: "array", file: "[" + object + ",\r\n\r\n" + object + "]", want: rows("1: u/i=1", "3: u/i=1")},
		{
			name: "not objects",
			file: "[1,\n[\"u\",[2]],\nnull,\n" + object + "]",
			want: rows("1: bad", "2: bad", "3: bad", "4: u/i=1"),
		},
		{
			name: "pretty objects in a row",
			file: strings.Repeat("{\n\"user\":1,\"item\":2\n}\n", 2),
			want: rows("1: 1/2=1", "4: 1/2=1"),
		},
		{name: "objects on one line", file: object + " " + object, want: rows("1: u/i=1", "1: u/i=1")},
		{
			name: "lines",
			file: "\ufeff" + object + "\r\n\r\n" + object + "\r" + object,
			want: rows("1: u/i=1", "3: u/i=1", "4: u/i=1"),
		},
		{
			name: "broken lines", file: object + "\n{\"user\":\"u\",\n" + object + " x\n[1]\n{\"user\":\"u\",}\n" + object,
			want: rows("1: u/i=1", "2: bad", "3: bad", "4: bad", "5: bad", "6: u/i=1"),
		},
		{name: "cut first line", file: "{\"user\":\n" + object + "\n" + object, want: rows("1: bad", "2: u/i=1", "3: u/i=1")},
		{name: "junk first line", file: "oops\n" + object, want: rows("1: bad", "2: u/i=1")},
		{name: "wrapped", file: `{"data":[` + object + `]}`, want: rows("1: bad user")},
	})
}

func TestJSONValues(t *testing.T) {
	t.Parallel()
	runCases(t, []readCase{
		{
			name: "numeric IDs",
			file: `{"user":12345678901234567891,"item":1.50}`,
			want: rows("1: 12345678901234567891/1.50=1"),
		},
		{
			name: "aliases and extras", file: `{"x":{"user":[1]},"Movie_ID":"i","userId":"u","stars":"4.5","ts":86400}`,
			want: rows("1: u/i=4.5@1970-01-02T00:00:00Z"),
		},
		{name: "escapes", file: `{"\u0075ser":"\ud83d\ude00","item":" a\tb"}`, want: rows("1: 😀/ a\tb=1")},
		{
			name: "absent after present",
			file: `[{"user":1,"item":2,"rating":3,"time":4},{"user":1,"item":2}]`,
			want: rows("1: 1/2=3@1970-01-01T00:00:04Z", "1: 1/2=1"),
		},
		{name: "null time", file: `{"user":1,"item":2,"time":null}`, want: rows("1: 1/2=1")},
		{name: "null rating", file: `{"user":1,"item":2,"rating":null}`, want: rows("1: bad rating")},
		{name: "missing item", file: `{"user":1}`, want: rows("1: bad item")},
		{
			name: "wrong types",
			file: `[{"user":true,"item":2},{"user":1,"item":[2]}]`,
			want: rows("1: bad user", "1: bad item"),
		},
		{
			name: "lone surrogates",
			file: `[{"user":"\ud83d","item":2},{"user":1,"item":"\ude00x"},` + object + `]`,
			want: rows("1: bad user", "1: bad item", "1: u/i=1"),
		},
		{name: "NUL", file: `{"user":"a\u0000","item":2}`, want: rows("1: bad user")},
		{name: "two keys for a field", file: `{"user":1,"user_id":2,"item":3}`, want: rows("1: bad user")},
		{
			name:    "chosen keys",
			file:    `{"a":1,"b":2,"rating":5}`,
			options: format.Options{Columns: "user:b,item:A"},
			want:    rows("1: 2/1=1"),
		},
	})
}

func TestJSONArrayOnOneLineOutgrowsTheLineLimit(t *testing.T) {
	t.Parallel()
	const count = 10_000
	out := read(t, "["+strings.Repeat(object+",", count-1)+object+"]", format.Options{Limits: format.Limits{LineBytes: 100}})
	require.NoError(t, out.err)
	assert.Len(t, out.rows, count)
	assert.Empty(t, out.messages)
}
