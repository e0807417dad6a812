package strictjson_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/strictjson"
)

type settings struct {
	Name  string   `json:"name"`
	On    bool     `json:"on"`
	Share float64  `json:"share"`
	Words []string `json:"words"`
	Inner struct {
		Count int `json:"count"`
	} `json:"inner"`
}

func TestDecodeKeepsFieldsThatTheDocumentLacks(t *testing.T) {
	t.Parallel()
	got := settings{Name: "kept"}
	require.NoError(t, strictjson.Decode([]byte(`{"on": true}`), &got))
	require.Equal(t, settings{Name: "kept", On: true}, got)
}

func TestDecodeNamesTheWrongMember(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct{ document, want string }{
		"unknown member": {`{"inner": {"size": 1}}`, `"inner.size" is not a known name`},
		"string":         {`{"name": 1}`, `"name" must be a string`},
		"boolean":        {`{"on": "yes"}`, `"on" must be true or false`},
		"number":         {`{"share": "half"}`, `"share" must be a finite number`},
		"integer":        {`{"inner": {"count": 1.5}}`, `"inner.count" must be a whole number`},
		"array":          {`{"words": "the"}`, `"words" must be an array`},
		"whole body":     {`[]`, `the body must be an object`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			err := strictjson.Decode([]byte(tc.document), &settings{})
			require.EqualError(t, err, tc.want)
			require.NotErrorIs(t, err, strictjson.ErrSyntax)
		})
	}
}

func TestDecodeMarksBadSyntax(t *testing.T) {
	t.Parallel()
	for name, document := range map[string]string{
		"cut short":       `{"on":`,
		"repeated member": `{"on": true, "on": false}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			require.ErrorIs(t, strictjson.Decode([]byte(document), &settings{}), strictjson.ErrSyntax)
		})
	}
}
