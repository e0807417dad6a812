package wire_test

import (
	"bytes"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/store/internal/wire"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

type row struct {
	Big     int64
	Small   int32
	Text    string
	Ints    []int32
	Floats  []float64
	Moments []time.Time
}

var anyRow = rapid.Custom(func(t *rapid.T) row {
	moment := rapid.OneOf(rapid.Just(time.Time{}),
		rapid.Map(rapid.Int64Range(-1e16, 1e17), func(micros int64) time.Time { return time.UnixMicro(micros).UTC() }))
	return row{
		Big:   rapid.Int64().Draw(t, "big"),
		Small: rapid.Int32().Draw(t, "small"),
		// Long enough, at times, to fill the buffer.
		Text:    strings.Repeat(rapid.SampledFrom([]string{"", "a", "宫\n\\"}).Draw(t, "text"), rapid.IntRange(0, 20_000).Draw(t, "repeats")),
		Ints:    rapid.SliceOf(rapid.Int32()).Draw(t, "ints"),
		Floats:  rapid.SliceOf(rapid.Float64()).Draw(t, "floats"),
		Moments: rapid.SliceOf(moment).Draw(t, "moments"),
	}
})

func TestPostgresAndPgxAgreeWithBothDirections(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	conn, err := pgx.Connect(ctx, pgtest.URL(t))
	require.NoError(t, err)
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, `CREATE TABLE t (n serial, big int8, small int4, text text, ints int4[], floats float8[], moments timestamptz[])`)
	require.NoError(t, err)

	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(anyRow, 0, 5).Draw(t, "rows")
		var stream bytes.Buffer
		out := wire.NewCopy(&stream, 6)
		for _, r := range want {
			require.NoError(t, out.Row())
			out.Int8(r.Big)
			out.Int4(r.Small)
			out.Text(r.Text)
			wire.Int4s(out, r.Ints)
			out.Float8s(r.Floats)
			out.Array(pgtype.TimestamptzOID, len(r.Moments), func() {
				for _, moment := range r.Moments {
					out.Time(moment)
				}
			})
		}
		require.NoError(t, out.Close())
		_, err := conn.Exec(ctx, `DELETE FROM t`)
		require.NoError(t, err)
		_, err = conn.PgConn().CopyFrom(ctx, &stream, `COPY t (big, small, text, ints, floats, moments) FROM STDIN BINARY`)
		require.NoError(t, err)

		rows, _ := conn.Query(ctx, `SELECT big, small, text, ints, floats, moments FROM t ORDER BY n`, pgx.QueryResultFormats{pgx.BinaryFormatCode})
		got, err := pgx.CollectRows(rows, func(from pgx.CollectableRow) (r row, err error) {
			var moments []pgtype.Timestamptz
			if err := from.Scan(&r.Big, &r.Small, &r.Text, &r.Ints, &r.Floats, &moments); err != nil {
				return r, err
			}
			r.Moments = []time.Time{}
			for _, moment := range moments {
				require.Equal(t, moment.Valid, !moment.Time.IsZero())
				r.Moments = append(r.Moments, moment.Time.UTC())
			}
			raw := from.RawValues()
			require.Equal(t, r.Small, wire.Int4(raw[1]))
			require.Equal(t, r.Ints, wire.AppendInt4s([]int32{}, raw[3]))
			require.Equal(t, r.Floats, wire.AppendFloat8s([]float64{}, raw[4]))
			return r, nil
		})
		require.NoError(t, err)
		require.Equal(t, want, got)
	})
}
