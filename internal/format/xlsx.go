package format

import (
	"archive/zip"
	"encoding/xml"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

const (
	// maxWorkbookBytes bounds a workbook once it is unzipped. A full sheet of ratings takes a quarter of this.
	maxWorkbookBytes = 1 << 30
	// maxInMemoryBytes bounds what excelize keeps in memory: the zip file, and those of its parts that hold no cells.
	maxInMemoryBytes = 128 << 20
)

// openWorkbook returns a source for the sheet of an xlsx file that holds the data. The library's errors are returned
// as they are, for a guardedSource to explain.
func openWorkbook(file *io.SectionReader, rs *readState) (source, error) {
	if err := checkWorkbook(file, rs); err != nil {
		return nil, err
	}

	book, err := excelize.OpenReader(file, excelize.Options{TmpDir: rs.TempDir})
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

	sheet, err := chooseSheet(book, rs)
	if err != nil {
		return nil, err
	}
	return sheet, sheet.err
}

// checkWorkbook reads a workbook through before excelize does, which has no limits and takes a damaged sheet for a
// shorter one.
func checkWorkbook(file *io.SectionReader, rs *readState) error {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return err
	}

	isWorkbookPart := func(part *zip.File) bool { return strings.EqualFold(partName(part), "xl/workbook.xml") }
	if !slices.ContainsFunc(archive.File, isWorkbookPart) {
		return rs.schema.unsupportedFormat("a zip archive, or an office document other than xlsx")
	}
	if err := checkPartSizes(archive.File, file.Size(), rs.Limits); err != nil {
		return err
	}

	for _, part := range archive.File {
		if err := checkPart(part, rs.Limits.LineBytes); err != nil {
			return err
		}
	}
	return nil
}

// checkPartSizes can trust the sizes that the parts declare, because archive/zip reads no more than that.
func checkPartSizes(parts []*zip.File, zipSize int64, limits Limits) error {
	maxTotal := min(limits.ExpandedBytes, maxWorkbookBytes)

	var total uint64
	inMemory := uint64(zipSize)
	for _, part := range parts {
		total += min(part.UncompressedSize64, maxWorkbookBytes+1) // min keeps the sum from overflowing.
		if total > uint64(maxTotal) {
			return expandsTooFar(maxTotal)
		}
		if !holdsCells(part) {
			inMemory += part.UncompressedSize64
		}
	}

	if inMemory > maxInMemoryBytes {
		return tooLarge("expands_too_far", 0, "the workbook, with its styles and pictures unpacked, "+
			"is larger than the limit of %d bytes; save the sheet as CSV", maxInMemoryBytes)
	}
	return nil
}

func partName(part *zip.File) string { return strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/")) }

// holdsCells reports whether a part is a sheet or the shared strings, which excelize streams from disk if it is large.
func holdsCells(part *zip.File) bool {
	name := partName(part)
	return strings.HasPrefix(name, "xl/worksheets/sheet") || name == "xl/sharedstrings.xml"
}

// checkPart reads one part to its end, which verifies its checksum.
func checkPart(part *zip.File, maxRowBytes int) error {
	content, err := part.Open()
	if err != nil {
		return err
	}
	defer content.Close()

	if holdsCells(part) {
		return checkCellsXML(content, maxRowBytes)
	}
	_, err = io.Copy(io.Discard, io.LimitReader(content, maxInMemoryBytes+1))
	return err
}

// checkCellsXML checks that a sheet or the shared strings are well-formed XML, with no row or string that is too long.
func checkCellsXML(content io.Reader, maxRowBytes int) error {
	const (
		markupFactor = 8 // Markup takes several times the room of the cells' text.
		rowDepth     = 2 // A row lies inside <worksheet> and <sheetData>, and a shared string less deep.
	)
	bytesPerRow := markupFactor*int64(maxRowBytes) + sampleBytes
	limited := &limitedReader{r: content, left: bytesPerRow, errTooLong: rowTooLong(0, maxRowBytes)}
	decoder := xml.NewDecoder(limited)

	depth := 0
	for {
		token, err := decoder.Token()
		if err != nil {
			return ignoreEOF(err)
		}

		switch token.(type) {
		case xml.StartElement:
			depth++
		case xml.EndElement:
			depth--
			if depth <= rowDepth {
				limited.left = bytesPerRow
			}
		}
	}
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
func chooseSheet(book *excelize.File, rs *readState) (*sheetSource, error) {
	names := book.GetSheetList()
	if rs.Sheet != "" {
		i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, rs.Sheet) })
		if i < 0 {
			return nil, unusable("missing_sheet", 0,
				"the workbook has no sheet %s; give sheet= one of %s", quote(rs.Sheet), quoteAll(names))
		}
		return openSheet(book, names[i], rs)
	}

	best := &sheetSource{atEOF: true} // A workbook of empty sheets has no rows.
	var tied []string                 // the sheets that fit as well as the best, itself included
	for _, name := range names {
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
