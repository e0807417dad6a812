package property_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/property"
)

func TestOneReaderReadsObjectAfterObject(t *testing.T) {
	t.Parallel()

	var reader property.ObjectReader
	numbers := func(object string) map[string]float64 {
		found := map[string]float64{}
		for name := range reader.Names([]byte(object)) {
			if value := reader.Value(property.Number); value.IsSet() {
				found[string(name)] = value.Number()
			}
		}

		return found
	}

	assert.Equal(t, map[string]float64{"a": 1, `"b"`: 2}, numbers(`{"a": 1, "list": ["x"], "\"b\"": 2}`))
	require.NoError(t, reader.Err())

	numbers(`{"a": 1,`)
	require.Error(t, reader.Err())

	assert.Empty(t, numbers(""))
	require.NoError(t, reader.Err())
}
