package format_test

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/covisit/covisit/internal/format"
)

func TestDecimalsRoundAsStrconvDoes(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[0-9]{1,14}(\.[0-9]{0,16})?`).Draw(t, "decimal")
		want, err := strconv.ParseFloat(text, 64)
		require.NoError(t, err)
		var got []float64
		_, err = format.ReadRatings(
			strings.NewReader("user,item,rating\nu,i,"+text),
			format.Options{},
			format.Sink[format.Rating]{
				Record: func(_ int, r *format.Rating) error {
					got = append(got, r.Value)
					return nil
				},
				Bad: func(format.RowError) error { return nil },
			},
		)
		require.NoError(t, err)
		require.Equal(t, []float64{want}, got)
	})
}

func TestRatingValues(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"4": "4", "-0.5": "-0.5", "+.5": "0.5", "2e3": "2000", "1e15": "1e+15", "4,5": "4.5", "４．５": "4.5",
		"1,250.5": "1250.5", "1.250,5": "1250.5", "1\u00a0250,5": "1250.5",
	} {
		t.Run("good/"+text, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, rows("2: u/i="+want), read(t, "user;item;rating\nu;i;"+text, format.Options{}).rows)
		})
	}

	for _, text := range []string{"", "NaN", "inf", "-Infinity", "0x10", "1_0", "1e999", "2e15", "1,200", "4 5", "-", "five"} {
		t.Run("bad/"+text, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, rows("2: bad rating"), read(t, "user;item;rating\nu;i;"+text, format.Options{}).rows, text)
		})
	}
}

func TestTimes(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ text, format, zone, want string }{
		{text: "0", want: "1970-01-01T00:00:00Z"},
		{text: "-1.5", want: "1969-12-31T23:59:58.5Z"},
		{text: "1700000000.123456789", want: "2023-11-14T22:13:20.123456789Z"},
		{text: "99999999999", want: "5138-11-16T09:46:39Z"},
		{text: "100000000000", want: "1973-03-03T09:46:40Z"},
		{text: "1700000000123.5", want: "2023-11-14T22:13:20.1235Z"},
		{text: "1.7e9", want: "2023-11-14T22:13:20Z"},
		{text: "1500", format: "unix_ms", want: "1970-01-01T00:00:01.5Z"},
		{text: "2024-03-01T12:00:00.25+08:00", zone: "Europe/Paris", want: "2024-03-01T04:00:00.25Z"},
		{text: "2024-03-01t12:00:00z", want: "2024-03-01T12:00:00Z"},
		{text: "2024-03-01 12:00:00+02", want: "2024-03-01T10:00:00Z"},
		{text: "2024-03-01 12:00:00 UTC", zone: "Asia/Shanghai", want: "2024-03-01T12:00:00Z"},
		{text: "2024-03-01 12:00", zone: "Asia/Shanghai", want: "2024-03-01T04:00:00Z"},
		{text: "2024-03-01", zone: " 08:00", want: "2024-02-29T16:00:00Z"},
		{text: "2024.3.1 9:05", want: "2024-03-01T09:05:00Z"},
		{text: "2024年3月1日", want: "2024-03-01T00:00:00Z"},
		{text: "1 March 2024", want: "2024-03-01T00:00:00Z"},
		{text: "01-Mar-2024 1:05 PM", want: "2024-03-01T13:05:00Z"},
		{text: "01/Mar/2024:12:00:00 +0800", want: "2024-03-01T04:00:00Z"},
		{text: "Mar 1 2024 12:00:00 GMT", zone: "Asia/Shanghai", want: "2024-03-01T12:00:00Z"},
		{text: "45352", format: "unix", want: "1970-01-01T12:35:52Z"},
		{text: "2024/3/1", want: "2024-03-01T00:00:00Z"},
		{text: "01/03/2024 9:05", format: "%d/%m/%Y %H:%M", want: "2024-03-01T09:05:00Z"},
		{text: "1/3/2024", format: "%m/%d/%Y", want: "2024-01-03T00:00:00Z"},
		{text: "01.03.2024", format: "02.01.2006", want: "2024-03-01T00:00:00Z"},
		{text: "20240301120000", format: "%Y%m%d%H%M%S", want: "2024-03-01T12:00:00Z"},
		{text: "20240301", format: "unix", want: "1970-08-23T06:18:21Z"},
		{text: "202403011200", format: "%Y%m%d%H%M", want: "2024-03-01T12:00:00Z"},
		{text: "202403011200", format: "unix_ms", want: "1976-05-31T15:03:31.2Z"},
		{text: "2024_03_01", format: "%Y_%m_%d", want: "2024-03-01T00:00:00Z"},
		{text: "2024_3_1", format: "%Y_%m_%d", want: "2024-03-01T00:00:00Z"},

		{text: "20240301"},
		{text: "202403011200"},
		{text: "01/03/2024"},
		{text: "2024-02-30"},
		{text: "2024-03-01 12:00:00 PST"},
		{text: "0000-01-01"},
		{text: "9999-12-31T23:00:00-05:00"},
		{text: "1700000000000001", want: "2023-11-14T22:13:20.000001Z"},
		{text: "1700000000000000001", want: "2023-11-14T22:13:20.000000001Z"},
		{text: "9700000000000000"},
		{text: "1e400"},
		{text: strings.Repeat("9", 30)},
		{text: "2024-03-01", format: "unix"},
		{text: "1700000000", format: "%d/%m/%Y"},
	} {
		t.Run(strings.TrimSpace(c.text+" "+c.format+" "+c.zone), func(t *testing.T) {
			t.Parallel()
			want := "2: u/i=1@" + c.want
			if c.want == "" {
				want = "2: bad time"
			}
			out := read(t, "user,item,time\nu,i,"+c.text, format.Options{TimeFormat: c.format, Timezone: c.zone})
			require.NoError(t, out.err, c)
			assert.Equal(t, rows(want), out.rows, c)
		})
	}
}

func TestEncodings(t *testing.T) {
	t.Parallel()
	runCases(t, []readCase{
		{name: "parameter", file: "u,\xb9\xac\xb1\xa3", options: format.Options{Encoding: "GBK"}, want: rows("1: u/宫保=1")},
		{
			name:    "charset",
			file:    "u,caf\xe9",
			options: format.Options{ContentType: "text/csv; charset=latin1"},
			want:    rows("1: u/café=1"),
		},
		{name: "UTF-16LE BOM", file: "\xff\xfeu\x00\t\x00\xe9\x00\r\x00\n\x00", want: rows("1: u/é=1")},
		{
			name:    "the BOM wins",
			file:    "\xfe\xff\x00u\x00,\x00\xe9",
			options: format.Options{Encoding: "gbk"},
			want:    rows("1: u/é=1"),
		},
		{name: "U+FFFD that UTF-8 really holds", file: "u,\ufffd", want: rows("1: u/\ufffd=1")},
	})
}

func TestCheckID(t *testing.T) {
	t.Parallel()
	for name, id := range map[string]string{
		"digits":      "007",
		"a space":     " ",
		"Chinese":     "宫保 鸡丁",
		"the longest": strings.Repeat("x", 512),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			require.NoError(t, format.CheckID(id))
			assert.Equal(t, rows("1: "+id+"/i=1"), read(t, `"`+id+`",i`, format.Options{}).rows)
		})
	}

	for id, cause := range map[string]string{"": "empty", "a\x00": "NUL", "\xff": "UTF-8", strings.Repeat("宫", 171): "513 bytes"} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			require.ErrorContains(t, format.CheckID(id), cause)
		})
	}
}

func TestCheckRating(t *testing.T) {
	t.Parallel()
	require.NoError(t, format.CheckRating(-1e15))
	for _, v := range []float64{math.NaN(), math.Inf(1), -1.1e15} {
		require.Error(t, format.CheckRating(v))
	}
}

func TestMessagesShortenValues(t *testing.T) {
	t.Parallel()
	out := read(t, "user,item\nu,"+strings.Repeat("宫", 1000), format.Options{})
	assert.Equal(t, []string{`the ID "` + strings.Repeat("宫", 13) + `…" has 3000 bytes; shorten it to 512 at most`},
		out.messages)
}
