package format

import (
	"archive/zip"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// A workbook is an open xlsx file, with its parts for what excelize does not tell.
type workbook struct {
	*excelize.File
	archive *zip.Reader
}

// openWorkbook returns a source for the sheet of an xlsx file that holds the data. The library's errors are returned
// as they are, for a guardedSource to explain.
func openWorkbook(file *io.SectionReader, rs *readState) (source, error) {
	archive, err := checkWorkbook(file, rs)
	if err != nil {
		return nil, err
	}

	book, err := excelize.OpenReader(file, excelize.Options{TmpDir: rs.TempDir, UnzipXMLSizeLimit: maxCellsInMemory})
	if book != nil { // It may have made temporary files before it failed.
		rs.closeLater(book)
	}
	if err != nil {
		return nil, err
	}

	if err := normalizeNumberFormats(book); err != nil {
		return nil, err
	}
	rs.times.nativeDates = true

	sheet, err := chooseSheet(workbook{File: book, archive: archive}, rs)
	if err != nil {
		return nil, err
	}

	if rs.Layout != "" {
		return newItemLinesSource(sheet.sample, sheet.nextCells, Layout{Format: "xlsx", Sheet: sheet.name}, rs)
	}

	if err := sheet.table.adopt(sheet.sample, sheet.err, rs); err != nil {
		return nil, err
	}
	sheet.ignored = sheet.table.ignoredColumns(sheet.sample)
	return sheet, nil
}

var (
	// nonDateParts matches the parts of a number format whose letters do not stand for a date: literals, colors and
	// conditions, escaped characters, "General" in any language, and exponents.
	nonDateParts = regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|[\\_*].|(?i:general|G/\S+|e[+-])`)
	zeroPadding  = regexp.MustCompile(`^000+$`)
)

// normalizeNumberFormats restyles the workbook in memory, because excelize returns cells as they are displayed.
// Afterwards every date is written in one way, and other numbers are not rounded. Only padding with zeros stays, as it
// is part of an ID.
func normalizeNumberFormats(book *excelize.File) error {
	if book.Styles == nil || book.Styles.CellXfs == nil {
		return nil
	}

	dateStyle, err := book.NewStyle(&excelize.Style{CustomNumFmt: new("yyyy-mm-dd hh:mm:ss")})
	if err != nil {
		return err
	}
	styles := book.Styles.CellXfs.Xf
	dateFormatID := styles[dateStyle].NumFmtID
	noFormatID := new(-1)

	customFormats := map[int]string{}
	for _, f := range book.Styles.NumFmts.NumFmt {
		customFormats[f.NumFmtID] = f.FormatCode
	}

	for i, style := range styles {
		id := 0
		if style.NumFmtID != nil {
			id = *style.NumFmtID
		}

		code, isCustom := customFormats[id]
		switch {
		case isCustom && isDateFormat(code), !isCustom && isBuiltInDateFormat(id):
			styles[i].NumFmtID = dateFormatID
		case !zeroPadding.MatchString(code):
			styles[i].NumFmtID = noFormatID
		}
	}
	return nil
}

func isDateFormat(code string) bool {
	return strings.ContainsAny(nonDateParts.ReplaceAllString(code, ""), "ymdhYMDH")
}

// isBuiltInDateFormat knows the numbers that ECMA-376 gives to formats of dates and times.
func isBuiltInDateFormat(id int) bool {
	common := (14 <= id && id <= 22) || (45 <= id && id <= 47)
	eastAsian := (27 <= id && id <= 36) || (50 <= id && id <= 58)
	thai := 71 <= id && id <= 81
	return common || eastAsian || thai
}

// chooseSheet opens the sheet that sheet= names, or else the one whose first rows suit the kind best.
func chooseSheet(book workbook, rs *readState) (*sheetSource, error) {
	names := book.GetSheetList()
	if rs.Sheet != "" {
		i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, rs.Sheet) })
		if i < 0 {
			return nil, unusable("missing_sheet", 0,
				"the workbook has no sheet %s; give sheet= one of %s", quote(rs.Sheet), quoteAll(names))
		}
		return openSheet(book, names[i], rs)
	}

	best := &sheetSource{rs: rs, atEOF: true} // A workbook of empty sheets has no rows.
	var tied []string                         // the sheets that fit as well as the best, itself included
	for _, name := range names {
		if err := rs.check(); err != nil {
			return nil, err
		}

		sheet, err := openSheet(book, name, rs)
		if err != nil {
			return nil, err
		}

		switch {
		case sheet.fit > best.fit:
			best.discard()
			best = sheet
			tied = []string{name}
		case sheet.fit == best.fit && sheet.fit != fitEmpty:
			sheet.discard()
			tied = append(tied, name)
		default:
			sheet.discard()
		}
	}

	if len(tied) > 1 {
		return nil, unusable("ambiguous_sheet", 0,
			"the sheets %s could each hold the data; say which with sheet=", quoteAll(tied))
	}
	return best, nil
}
