package sliceutil_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/covisit/covisit/service/internal/sliceutil"
)

func TestMapIsNeverNil(t *testing.T) {
	t.Parallel()

	assert.Equal(t, []string{"1", "2"}, sliceutil.Map([]int{1, 2}, strconv.Itoa))
	assert.Equal(t, []string{}, sliceutil.Map(nil, strconv.Itoa))
}

func TestSet(t *testing.T) {
	t.Parallel()

	assert.Equal(t, map[string]bool{"a": true, "b": true}, sliceutil.Set([]string{"a", "b", "a"}))
	assert.Nil(t, sliceutil.Set([]string{}))
}
