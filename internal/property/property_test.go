package property_test

import (
	"bytes"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/covisit/covisit/internal/property"
)

// values returns a new generator, since parallel tests cannot share one.
func values() *rapid.Generator[property.Value] {
	// Some texts are longer than one byte of length can say.
	texts := rapid.OneOf(rapid.StringMatching(`[a-zé"\\|]{1,6}`), rapid.StringMatching(`[ab]{250,260}`))

	return rapid.OneOf(
		rapid.Map(rapid.Float64Range(-1e300, 1e300), property.NewNumber),
		rapid.Map(texts, property.NewText),
		rapid.Map(rapid.Bool(), property.NewBoolean),
		rapid.Map(rapid.Int64Range(-1e15, 4e15), func(micros int64) property.Value { return property.NewTime(time.UnixMicro(micros)) }),
		rapid.Map(rapid.SliceOfN(texts, 0, 4), property.NewList),
	)
}

func TestPackedValuesReadBackAsTheyWere(t *testing.T) {
	t.Parallel()

	rapid.Check(t, func(t *rapid.T) {
		want := rapid.MapOfN(rapid.IntRange(0, property.MaxPacked-1), values(), 0, 8).Draw(t, "values")

		var buffer []byte
		for _, number := range slices.Sorted(maps.Keys(want)) {
			buffer = property.AppendPacked(buffer, number, want[number])
		}
		packed := property.Packed(buffer)

		require.Equal(t, want, maps.Collect(packed.All))
		for number := range property.MaxPacked {
			require.True(t, want[number] == packed.Value(number), "property %d", number) //nolint:testifylint // == is the promise.
		}
	})
}

func TestJSONReadsBackAsTheSameValueOrAsUnset(t *testing.T) {
	t.Parallel()

	rapid.Check(t, func(t *rapid.T) {
		want := values().Draw(t, "value")
		document, err := json.Marshal(want)
		require.NoError(t, err)

		got, err := property.ReadJSON(jsontext.NewDecoder(bytes.NewReader(document)), want.Type())
		require.NoError(t, err)
		require.Equal(t, want, got)

		if want.Type() != property.Number {
			got, err = property.ReadJSON(jsontext.NewDecoder(bytes.NewReader(document)), property.Number)
			require.NoError(t, err)
			require.False(t, got.IsSet())
		}
	})
}

func TestValuesAreWrittenAsTheLibraryWritesTheirContents(t *testing.T) {
	t.Parallel()

	rapid.Check(t, func(t *rapid.T) {
		value := rapid.OneOf(values(), rapid.Map(rapid.StringN(1, 20, -1), property.NewText)).Draw(t, "value")

		var (
			want []byte
			err  error
		)
		switch value.Type() {
		case property.Number:
			want, err = json.Marshal(value.Number())
		case property.Boolean:
			want, err = json.Marshal(value.Boolean())
		case property.Time:
			want, err = json.Marshal(value.Time())
		case property.List:
			want, err = json.Marshal(slices.Collect(value.Elements()))
		default:
			want, err = json.Marshal(value.Text())
		}
		require.NoError(t, err)

		require.Equal(t, string(want), string(property.AppendJSON(nil, value)))
	})
}

func TestValuesAreWrittenAsPlainJSON(t *testing.T) {
	t.Parallel()

	document, err := json.Marshal(property.Values{
		"price":   property.NewNumber(1.5),
		"new":     property.NewBoolean(true),
		"from":    property.NewTime(time.Date(2027, 1, 31, 10, 0, 0, 0, time.FixedZone("", 3600))),
		"regions": property.NewList([]string{"EU", "US"}),
		"none":    property.NewList(nil),
	})
	require.NoError(t, err)

	assert.JSONEq(t, `{"price": 1.5, "new": true, "from": "2027-01-31T09:00:00Z", "regions": ["EU", "US"], "none": []}`, string(document))
}
