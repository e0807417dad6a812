package format_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/internal/usage/usagetest"
)

// windowFrame returns a frame with a window of 2^bits bytes, which holds a short text in one raw block.
func windowFrame(bits byte, text string) string {
	return "\x28\xb5\x2f\xfd\x00" + string([]byte{(bits - 10) << 3, byte(len(text)<<3 | 1), 0, 0}) + text
}

func zstdOf(t require.TestingT, text string, options ...zstd.EOption) string {
	encoder, err := zstd.NewWriter(nil, append(options, zstd.WithEncoderConcurrency(1))...)
	require.NoError(t, err)
	return string(encoder.EncodeAll([]byte(text), nil))
}

// withPart returns a workbook with one part added or replaced.
func withPart(t *testing.T, file, name string, content io.Reader) string {
	t.Helper()

	archive, err := zip.NewReader(strings.NewReader(file), int64(len(file)))
	require.NoError(t, err)

	var edited bytes.Buffer
	w := zip.NewWriter(&edited)
	for _, part := range archive.File {
		if part.Name != name {
			require.NoError(t, w.Copy(part))
		}
	}

	entry, err := w.Create(name)
	require.NoError(t, err)
	_, err = io.Copy(entry, content)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return edited.String()
}

type plainRating struct {
	User string `parquet:"user"`
	Item string `parquet:"item"`
}

func parquetOfRatings(t *testing.T, count int, options ...parquet.WriterOption) string {
	t.Helper()

	ratings := make([]plainRating, count)
	for i := range ratings {
		ratings[i] = plainRating{fmt.Sprint("the user with the number ", i), fmt.Sprint("item", i)}
	}

	var file bytes.Buffer
	require.NoError(t, parquet.Write(&file, ratings, options...))
	return file.String()
}

// A repeating reader yields a text again and again.
type repeating struct {
	text string
	at   int
}

func (e *repeating) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.at:])
	e.at = (e.at + n) % len(e.text)
	return n, nil
}

func discardRatings(r io.Reader, o format.Options, each func()) error {
	_, err := format.ReadRatings(r, o, format.Sink[format.Rating]{
		Record: func(int, *format.Rating) error { each(); return nil },
		Bad:    func(format.RowError) error { return nil },
	})
	return err
}

func TestEveryReaderStopsWhenItIsToldTo(t *testing.T) {
	t.Parallel()

	many := func(text string) string { return strings.Repeat(text, 1000) }
	book := newBook(t).row("Sheet1", "A1", "u", "i").file()
	farRow := withSheetXML(t, book, func(xml string) string {
		return strings.Replace(xml, "</sheetData>", `<row r="1000000"/></sheetData>`, 1)
	})

	// A file with a repeated part has no end, so only the check can end its read.
	for name, c := range map[string]struct{ start, repeated string }{
		"blank lines":           {"", many("\n")},
		"blank lines in CSV":    {"user,item\nu,i\n", many(",\n")},
		"bad rows":              {"user,item\nu,i\n", many("# a comment\n")},
		"blank JSON Lines":      {`{"user":1,"item":2}` + "\n" + `{"user":1,"item":3}`, many(" \n")},
		"empty JSON arrays":     {"[]", many(" []")},
		"newlines in zstd":      {"", zstdOf(t, many(many("\n")))},
		"empty zstd frames":     {"", many(windowFrame(10, ""))},
		"skippable zstd frames": {"", many("\x50\x2a\x4d\x18\x00\x00\x00\x00")},
		"empty gzip members":    {"", gzipped("")},
		"empty frames in gzip":  {"", gzipped(many(windowFrame(10, "")))},
		"empty workbook rows":   {farRow, ""},
		"Parquet":               {parquetOfRatings(t, 100_000, parquet.Compression(&parquet.Zstd)), ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			file := io.Reader(strings.NewReader(c.start))
			if c.repeated != "" {
				file = io.MultiReader(file, &repeating{text: c.repeated})
			}

			gone := errors.New("the client has gone")
			checks := 0
			o := format.Options{TempDir: t.TempDir(), Check: func() error {
				checks++
				if checks > 300 {
					return gone
				}
				return nil
			}}
			assert.ErrorIs(t, discardRatings(file, o, func() {}), gone)
		})
	}
}

func TestAWideWindowIsNoticedInAnyZstdFrame(t *testing.T) {
	t.Parallel()

	frames := []string{
		"\x50\x2a\x4d\x18\x03\x00\x00\x00abc", // skippable
		windowFrame(10, ""),
		windowFrame(23, "u,i\n"),
		zstdOf(t, strings.Repeat("\n", 300_000)), // run-length blocks
		zstdOf(t, strings.Repeat("ann,tea\n", 100), zstd.WithEncoderCRC(false)),
		zstdOf(t, strings.Repeat("bob,jam\n", 100), zstd.WithSingleSegment(true)),
	}

	rapid.Check(t, func(t *rapid.T) {
		before := strings.Join(rapid.SliceOfN(rapid.SampledFrom(frames), 1, 3).Draw(t, "frames"), "")

		full := errors.New("no room for a large upload")
		o := format.Options{Large: func() error { return full }}
		require.NoError(t, discardRatings(strings.NewReader(before), o, func() {}))
		require.ErrorIs(t, discardRatings(strings.NewReader(before+windowFrame(24, "u,i\n")), o, func() {}), full)
	})
}

func TestSharedStringsCountTowardAWorkbooksLimit(t *testing.T) {
	t.Parallel()

	spaces := io.LimitReader(&repeating{text: strings.Repeat(" ", 1<<16)}, 129<<20)
	file := withPart(t, newBook(t).row("Sheet1", "A1", "u", "i").file(), "xl/sharedStrings.xml", spaces)

	_ = requireError(t, read(t, file, format.Options{}).err, format.TooLarge, "expands_too_far")
}

// A falseCodec stores a page that expands to far more than the page's header says.
type falseCodec struct{ compress.Codec }

func (c falseCodec) Encode(dst, src []byte) ([]byte, error) {
	return c.Codec.Encode(dst, append(bytes.Clone(src), make([]byte, 4<<20)...))
}

func TestAParquetPageCannotOutgrowItsHeader(t *testing.T) {
	t.Parallel()

	for _, codec := range []compress.Codec{&parquet.Snappy, &parquet.Gzip, &parquet.Brotli, &parquet.Zstd, &parquet.Lz4Raw} {
		t.Run(codec.String(), func(t *testing.T) {
			t.Parallel()

			honest := read(t, parquetOfRatings(t, 2000, parquet.Compression(codec)), format.Options{})
			require.NoError(t, honest.err)
			assert.Len(t, honest.rows, 2000)

			swollen := read(t, parquetOfRatings(t, 10, parquet.Compression(falseCodec{codec})), format.Options{})
			_ = requireError(t, swollen.err, format.Unusable, "invalid_file")
		})
	}
}

// This test measures the heap, so it is not parallel.
func TestAReadReservesWhatItTakesAndGivesItBack(t *testing.T) {
	book := newBook(t).row("Sheet1", "A1", "u", "i").file()
	withStrings := func(count, length int) string {
		var xml strings.Builder
		xml.WriteString(`<sst xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">`)
		for i := range count {
			fmt.Fprintf(&xml, "<si><t>%0*d</t></si>", length, i)
		}
		xml.WriteString("</sst>")
		return withPart(t, book, "xl/sharedStrings.xml", strings.NewReader(xml.String()))
	}
	long := strings.Repeat("x", 6<<20)

	// Buffers are measured at rest, but reserved for the moment at which they are copied, and for the sink's copy.
	for name, c := range map[string]struct {
		file  string
		times float64
	}{
		"a wide zstd window":  {windowFrame(10, "u,i\n") + windowFrame(25, "u,i\n"), 1.1},
		"a long line":         {"user,item,note\nu,i," + long + "\n", 2.25},
		"a line of cells":     {"user,item\nu,i\n" + strings.Repeat("u,i\n", 20_000) + strings.Repeat(",", 1<<19) + "\nu,i\n", 2.25},
		"a long JSON record":  {`[{"user":1,"item":2,"note":"` + long + `"}]`, 1.5},
		"many shared strings": {withStrings(100_000, 8), 1.5},
		"a large Parquet page": {
			parquetOfRatings(t, 200_000, parquet.PageBufferSize(64<<20), parquet.Compression(&parquet.Snappy)), 2,
		},
	} {
		t.Run(name, func(t *testing.T) {
			recorder := usagetest.NewRecorder()
			o := format.Options{TempDir: t.TempDir(), Reserve: recorder.Reserve, Limits: format.Limits{LineBytes: 8 << 20}}

			records := 0
			require.NoError(t, discardRatings(strings.NewReader(c.file), o, func() {
				if records%20_001 == 0 {
					recorder.Sample()
				}
				records++
			}))

			recorder.Check(t, c.times)
			assert.Zero(t, recorder.Reserved())
			runtime.KeepAlive(c.file)
		})
	}
}
