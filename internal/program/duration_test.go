package program_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/program"
)

func TestADurationWithoutAUnitIsInSeconds(t *testing.T) {
	t.Parallel()

	for text, want := range map[string]time.Duration{
		"20": 20 * time.Second, "0.5": 500 * time.Millisecond, "0": 0, "2m": 2 * time.Minute, "1m30s": 90 * time.Second,
	} {
		t.Run(text, func(t *testing.T) {
			t.Parallel()

			var d program.Duration
			require.NoError(t, d.UnmarshalText([]byte(text)))
			assert.Equal(t, want, time.Duration(d))
		})
	}

	for _, text := range []string{"", "soon", "NaN", "1m30", "99999999999999"} {
		t.Run("not "+text, func(t *testing.T) {
			t.Parallel()
			assert.ErrorContains(t, new(program.Duration).UnmarshalText([]byte(text)), "give seconds")
		})
	}
}
