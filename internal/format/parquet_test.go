package format_test

import (
	"bytes"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/format"
)

func parquetOf[T any](t require.TestingT, records ...T) string {
	var file bytes.Buffer
	require.NoError(
		t,
		parquet.Write(
			&file,
			records,
			parquet.MaxRowsPerRowGroup(700),
			parquet.PageBufferSize(1024),
			parquet.Compression(&parquet.Snappy),
		),
	)
	return file.String()
}

func TestParquetTypes(t *testing.T) {
	t.Parallel()
	noon := time.Date(2024, 3, 1, 12, 0, 0, 250e6, time.UTC)
	file := parquetOf(t, struct {
		Text     string           `parquet:"text"`
		Unsigned uint64           `parquet:"unsigned"`
		Whole    float64          `parquet:"whole"`
		Short    float32          `parquet:"short"`
		Decimal  int64            `parquet:"decimal,decimal(2:10)"`
		Wide     [2]byte          `parquet:"wide,decimal(1:4)"`
		Null     *int32           `parquet:"null"`
		Instant  time.Time        `parquet:"instant,timestamp(microsecond)"`
		Local    time.Time        `parquet:"local,timestamp(millisecond:local)"`
		Date     int32            `parquet:"date,date"`
		Hive     deprecated.Int96 `parquet:"hive"`
		List     []string         `parquet:"list,list"`
	}{" a", math.MaxUint64, 101, 4.1, 450, [2]byte{0xff, 0xf1}, nil, noon, noon, 19783, deprecated.Int96{1e9, 0, 2460371}, nil})

	for columns, want := range map[string]string{
		"user:text,item:unsigned,rating:short,time:instant": "1:  a/18446744073709551615=4.1@2024-03-01T12:00:00.25Z",
		"user:whole,item:3,rating:decimal,time:local":       "1: 101/101=4.5@2024-03-01T04:00:00.25Z",
		"user:3,item:3,rating:wide,time:date":               "1: 101/101=-1.5@2024-02-29T16:00:00Z",
		"user:3,item:3,time:hive":                           "1: 101/101=1@2024-03-01T00:00:01Z",
		"user:3,item:3,time:null":                           "1: 101/101=1",
		"user:3,item:null":                                  "1: bad item",
	} {
		t.Run(columns, func(t *testing.T) {
			t.Parallel()
			out := read(t, file, format.Options{Columns: columns, Timezone: "+08:00"})
			require.NoError(t, out.err)
			assert.Equal(t, rows(want), out.rows, columns)
		})
	}
	_ = requireError(t, read(t, file, format.Options{}).err, format.Unusable, "unknown_columns")
	_ = requireError(t, read(t, file, format.Options{Columns: "user:1,item:list"}).err, format.Unusable, "unsupported_column")
}

type storedItem struct {
	Item       int      `parquet:"item"`
	Categories []string `parquet:"categories,list"`
	Hidden     bool     `parquet:"hidden"`
}

func TestParquetListsAcrossPagesAndGroups(t *testing.T) {
	t.Parallel()
	var stored []storedItem
	var want []string
	for i := range 2000 {
		item := storedItem{Item: i, Hidden: i%2 == 0}
		listed := ""
		if i%3 > 0 {
			item.Categories = []string{"a|b", fmt.Sprint(i), "c"}
			listed = fmt.Sprintf("a|b+%d+c", i)
		}
		stored = append(stored, item)
		want = append(want, fmt.Sprintf("%d/[%s]/%v", i, listed, item.Hidden))
	}

	out := readItems(zstdFrame(parquetOf(t, stored...)), format.Options{})
	require.NoError(t, out.err)
	assert.Equal(t, want, out.rows)
	assert.Equal(t, "parquet", out.layout.Format)
}

func TestParquetTexts(t *testing.T) {
	t.Parallel()
	type text struct{ Name, Text string }
	file := parquetOf(t, text{"a", " two  words\r\n"}, text{"b", "\xff"})
	assert.Equal(t, rows("a/ two  words\r\n", "bad text"),
		readTexts(file, format.Options{Limits: format.Limits{LineBytes: 2}}).rows)
	_ = requireError(t, readTexts(file, format.Options{Limits: format.Limits{TextBytes: 5}}).err, format.TooLarge,
		"text_too_long")
}

func TestDamagedParquetIsRefusedOrWhole(t *testing.T) {
	t.Parallel()
	file := parquetOf(t, storedItem{1, []string{"a", "b"}, true}, storedItem{Item: 2})
	_ = requireError(t, readItems(file[:len(file)-1], format.Options{}).err, format.Unusable, "invalid_file")

	for i := 5; i < len(file); i++ {
		damaged := []byte(file)
		damaged[i] ^= 0x55
		out := readItems(string(damaged), format.Options{})
		if out.err != nil {
			require.ErrorAs(t, out.err, new(*format.Error), i)
		} else {
			require.Len(t, out.rows, 2, i)
		}
	}
}
