package format_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/format"
)

func gzipped(text string) string {
	var file bytes.Buffer
	w := gzip.NewWriter(&file)
	w.Name = "ratings.csv"
	_, _ = io.WriteString(w, text) // A buffer cannot fail.
	_ = w.Close()
	return file.String()
}

func zstdFrame(text string) string { return string(zstd.EncodeTo(nil, []byte(text))) }

func TestCompression(t *testing.T) {
	t.Parallel()
	for name, compress := range map[string]func(string) string{"gzip": gzipped, "zstd": zstdFrame} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			first := compress("u,i,5\nv,")
			file := first + compress("j,4\n")
			want := rows("1: u/i=5", "2: v/j=4")

			for _, header := range []string{"", name, "identity"} {
				out := read(t, file, format.Options{ContentEncoding: header})
				require.NoError(t, out.err)
				assert.Equal(t, want, out.rows)
				assert.Equal(t, name, out.layout.Compression)
			}
			assert.Equal(t, want, read(t, gzipped(file), format.Options{ContentEncoding: "gzip"}).rows)

			for end := 4; end < len(file); end++ {
				if end != len(first) {
					_ = requireError(t, read(t, file[:end], format.Options{}).err, format.Unusable, "invalid_compression")
				}
			}
			_ = requireError(t, read(t, file+"more", format.Options{}).err, format.Unusable, "invalid_compression")
			_ = requireError(t, read(t, file, format.Options{Limits: format.Limits{ExpandedBytes: 11}}).err,
				format.TooLarge, "expands_too_far")
			_ = requireError(t, read(t, compress(strings.Repeat("x", 2<<20)), format.Options{}).err, format.TooLarge,
				"line_too_long")

			lost := errors.New("connection lost")
			assert.ErrorIs(t,
				readFrom(io.MultiReader(strings.NewReader(first), iotest.ErrReader(lost)), format.Options{}).err, lost)
		})
	}

	_ = requireError(t, read(t, gzipped(gzipped(gzipped("u,i"))), format.Options{}).err, format.Unusable,
		"unsupported_format")

	const gigabyteWindow = "\x28\xb5\x2f\xfd\x00\xa0\x19\x00\x00u,i"
	_ = requireError(t, read(t, gigabyteWindow, format.Options{}).err, format.TooLarge, "window_too_large")
}

func TestHeadersThatSayWhatTheBodyIs(t *testing.T) {
	t.Parallel()
	for name, o := range map[string]format.Options{
		"says gzip":    {ContentEncoding: "gzip"},
		"says zstd":    {ContentType: "application/zstd"},
		"says Parquet": {ContentType: "application/vnd.apache.parquet"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_ = requireError(t, read(t, "u,i\n", o).err, format.Unusable, "content_mismatch")
		})
	}
	_ = requireError(t, read(t, "u,i\n", format.Options{ContentEncoding: "br"}).err, format.BadOption, "unsupported_encoding")

	for _, habit := range []string{
		"application/x-www-form-urlencoded", "text/plain", "application/octet-stream", "application/vnd.ms-excel",
		"application/gzip",
	} {
		t.Run(habit, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, rows("1: u/i=1"), read(t, gzipped("u,i\n"), format.Options{ContentType: habit}).rows, habit)
		})
	}
}

func TestAWideZstdWindowMakesASmallFileLarge(t *testing.T) {
	t.Parallel()
	full := errors.New("no room for a large upload")
	o := format.Options{Large: func() error { return full }}
	// The magic number, no flags, a window of 2^bits bytes, and a last raw block of four bytes.
	frame := func(bits byte) string {
		return "\x28\xb5\x2f\xfd\x00" + string([]byte{(bits - 10) << 3}) + "\x21\x00\x00u,i\n"
	}
	require.NoError(t, read(t, frame(23), o).err)
	require.ErrorIs(t, read(t, frame(24), o).err, full)
}
