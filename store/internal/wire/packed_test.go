package wire

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/migrations"
)

func TestPackedNumbersReadBackInGoAndInSQL(t *testing.T) {
	t.Parallel()
	pool, err := pgxpool.New(t.Context(), pgtest.URL(t))
	require.NoError(t, err)
	defer pool.Close()
	require.NoError(t, migrations.Apply(t.Context(), pool))

	for width, numbers := range [][]int32{{}, {0, 255, 7}, {256, 1, 65535}, {3, 65536, 1<<24 - 1}, {1 << 24, math.MaxInt32, 0}} {
		var c Copy
		Packed(&c, numbers)
		packed := c.buf[4:]
		require.Len(t, packed, 1+width*len(numbers))
		require.Equal(t, numbers, AppendPacked([]int32{}, packed))
		var unpacked []int32
		require.NoError(t, pool.QueryRow(t.Context(), `SELECT covisit.unpack($1)`, packed).Scan(&unpacked))
		require.Equal(t, numbers, unpacked)
	}
}
