package format_test

import (
	"archive/zip"
	"bytes"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/covisit/covisit/internal/format"
)

// A testBook is a workbook being written. Cells have the types that excelize takes.
type testBook struct {
	*excelize.File
	t require.TestingT
}

func newBook(t require.TestingT) testBook { return testBook{excelize.NewFile(), t} }

func (b testBook) row(sheet, cell string, values ...any) testBook {
	_, err := b.NewSheet(sheet)
	require.NoError(b.t, err)
	require.NoError(b.t, b.SetSheetRow(sheet, cell, &values))
	return b
}

func (b testBook) style(cell, code string) testBook {
	style, err := b.NewStyle(&excelize.Style{CustomNumFmt: &code})
	require.NoError(b.t, err)
	require.NoError(b.t, b.SetCellStyle("Sheet1", cell, cell, style))
	return b
}

func (b testBook) file() string {
	file, err := b.WriteToBuffer()
	require.NoError(b.t, err)
	return file.String()
}

// withSheetXML returns a workbook whose first sheet has been edited.
func withSheetXML(t require.TestingT, file string, edit func(string) string) string {
	archive, err := zip.NewReader(strings.NewReader(file), int64(len(file)))
	require.NoError(t, err)
	var edited bytes.Buffer
	w := zip.NewWriter(&edited)
	for _, part := range archive.File {
		if part.Name != "xl/worksheets/sheet1.xml" {
			require.NoError(t, w.Copy(part))
			continue
		}
		r, err := part.Open()
		require.NoError(t, err)
		content, err := io.ReadAll(r)
		require.NoError(t, err)
		entry, err := w.CreateHeader(&zip.FileHeader{Name: part.Name})
		require.NoError(t, err)
		_, err = io.WriteString(entry, edit(string(content)))
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return edited.String()
}

func TestWorkbookValues(t *testing.T) {
	t.Parallel()
	noon := time.Date(2024, 3, 1, 12, 30, 15, 0, time.UTC)
	file := newBook(t).row("Sheet1", "B1", "March").row("Sheet1", "B3", "user", "item", "rating", "time").
		row("Sheet1", "B4", 101, int64(1234567890123456789), 4.1, noon).
		style("B4", "#,##0.00").style("D4", `0 "days"`).style("E4", "d/m/yy").
		row("Sheet1", "B6", 7, 9780306406157, 3).style("B6", "000").style("C6", "0.00E+00").
		row("Sheet1", "B7", "007", 1e20, 2, noon, "a note").
		row("Sheet1", "B8", "u", nil, 2).file()
	want := rows(
		"4: 101/1234567890123456789=4.1@2024-03-01T12:30:15Z",
		"6: 007/9780306406157=3",
		"7: 007/100000000000000000000=2@2024-03-01T12:30:15Z",
		"8: bad item",
	)

	tempDir := t.TempDir()
	for _, file := range []string{file, gzipped(file)} {
		out := read(t, file, format.Options{TempDir: tempDir, TimeFormat: "%d/%m/%Y"})
		require.NoError(t, out.err)
		assert.Equal(t, want, out.rows)
		assert.Equal(t, "xlsx Sheet1", out.layout.Format+" "+out.layout.Sheet)
	}
	left, err := os.ReadDir(tempDir)
	require.NoError(t, err)
	assert.Empty(t, left)

	mac := newBook(t).row("Sheet1", "C2", "u", "i", 5, 43890.5).style("F2", "yyyy\"年\"m\"月\"")
	require.NoError(t, mac.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: new(true)}))
	assert.Equal(t, rows("2: u/i=5@2024-03-01T04:00:00Z"), read(t, mac.file(), format.Options{Timezone: "+08:00"}).rows)

	catalog := newBook(t).row("Sheet1", "A1", "item", "hidden", "title").row("Sheet1", "A2", 1, true)
	assert.Equal(t, rows("1//true"), readItems(catalog.file(), format.Options{}).rows)
}

func TestSheets(t *testing.T) {
	t.Parallel()
	book := newBook(t)
	out := read(t, book.file(), format.Options{})
	require.NoError(t, out.err)
	assert.Empty(t, out.rows)

	book.row("Notes", "A1", "made by", "the shop").row("May", "A1", "user", "item").row("May", "A2", "u", "i")
	assert.Equal(t, rows("2: u/i=1"), read(t, book.file(), format.Options{}).rows)

	file := book.row("June", "A1", "v", "j", 4).file()
	assert.Contains(t, requireError(t, read(t, file, format.Options{}).err, format.Unusable, "ambiguous_sheet").Message,
		`"May", "June"`)
	assert.Equal(t, rows("1: v/j=4"), read(t, file, format.Options{Sheet: "june"}).rows)
	_ = requireError(t, read(t, file, format.Options{Sheet: "July"}).err, format.Unusable, "missing_sheet")
}

func TestUnreadableWorkbooks(t *testing.T) {
	t.Parallel()
	file := newBook(t).row("Sheet1", "A1", "u", "i").row("Sheet1", "A2", "v", "j").file()
	cut := withSheetXML(t, file, func(xml string) string { return strings.Split(xml, `<row r="2"`)[0] })
	long := withSheetXML(t, file,
		func(xml string) string { return strings.Replace(xml, "<v>", "<v>"+strings.Repeat(" ", 1<<17), 1) })
	_ = requireError(t, read(t, file[:len(file)/2], format.Options{}).err, format.Unusable, "invalid_file")
	_ = requireError(t, read(t, cut, format.Options{}).err, format.Unusable, "invalid_file")
	_ = requireError(t, read(t, long, format.Options{Limits: format.Limits{LineBytes: 100}}).err, format.TooLarge,
		"line_too_long")
	_ = requireError(t, read(t, file, format.Options{Limits: format.Limits{ExpandedBytes: int64(len(file))}}).err,
		format.TooLarge, "expands_too_far")
	_ = requireError(t, read(t, strings.ReplaceAll(file, "xl/workbook", "word/a-text"), format.Options{}).err,
		format.Unusable, "unsupported_format")
}
