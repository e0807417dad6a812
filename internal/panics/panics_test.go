package panics_test

import (
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/panics"
)

func TestCatch(t *testing.T) {
	t.Parallel()
	require.Equal(t, io.EOF, panics.Catch(func() error { return io.EOF }))

	err := panics.Catch(func() error { panic("out of range") })
	require.ErrorIs(t, err, panics.Err)
	require.ErrorContains(t, err, "out of range")
	require.ErrorContains(t, err, "panics_test.go")
}
