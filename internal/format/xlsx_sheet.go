package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/covisit/covisit/internal/property"
	"github.com/covisit/covisit/internal/usage"
)

// A sheetFit says how well a sheet's first rows suit the kind. Greater is better.
type sheetFit int

const (
	fitEmpty    sheetFit = iota
	fitNone              // most rows are bad
	fitPossible          // most rows are good, as any two columns of words would be
	fitEvident           // it has a known header, or numbers in the right columns
)

// maxSheetSampleBytes bounds the rows that decide a sheet's layout, once they are padded to one width.
const maxSheetSampleBytes = 1 << 20

// A sheetSource is the source for one sheet of a workbook.
type sheetSource struct {
	book workbook
	name string
	rs   *readState

	table      table
	ignored    []string // for Layout.IgnoredColumns
	leftMargin int      // the number of empty columns to the left of the table
	fit        sheetFit
	err        error // why the file is unusable, if this is its sheet

	sample       []sampleRow // the rows that were read to find the layout, and are not delivered yet
	sampleMemory usage.Meter

	rows  *excelize.Rows
	line  int
	atEOF bool

	// rawRows is a second cursor, which gives values as they are stored. It is opened for the first long number.
	rawRows *excelize.Rows
	rawLine int
	// numbers is a third cursor, which is opened for the first property that has a decimal point.
	numbers *numberCursor
}

func openSheet(book workbook, name string, rs *readState) (*sheetSource, error) {
	rows, err := book.Rows(name)
	if err != nil {
		return nil, err
	}
	s := &sheetSource{book: book, name: name, rs: rs, rows: rows, sampleMemory: rs.newMeter()}
	rs.closeLater(s)

	if err := s.readSample(); err != nil {
		return nil, err
	}
	if len(s.sample) == 0 {
		return s, nil
	}

	s.alignSample(rs)
	if rs.Layout != "" {
		s.fit = fitPossible
		return s, nil
	}

	s.table, s.err = newTable(s.sample, rs)
	s.sample = slices.DeleteFunc(s.sample, func(r sampleRow) bool { return r.line < s.table.firstDataLine })
	s.fit = s.measureFit(rs)
	return s, nil
}

func (s *sheetSource) readSample() error {
	var textBytes, width int
	for len(s.sample) < maxSampleRows && textBytes+width*len(s.sample) < maxSheetSampleBytes {
		current, err := s.readRow()
		if err != nil {
			return ignoreEOF(err)
		}

		s.sample = append(s.sample, current)
		width = max(width, len(current.cells))
		for _, text := range current.cells {
			textBytes += len(text)
		}

		const cellBytes = 24
		if err := s.sampleMemory.Set(int64(textBytes + cellBytes*width*len(s.sample))); err != nil {
			return err
		}
	}
	return nil
}

// alignSample pads the sample's rows to one width, since a sheet does not store the empty cells at the end of a row.
// It also cuts off the empty columns to the left of the table.
func (s *sheetSource) alignSample(rs *readState) {
	width := 0
	margin := excelize.MaxColumns
	for _, r := range s.sample {
		width = max(width, len(r.cells))
		margin = min(margin, slices.IndexFunc(r.cells, isFilled))
	}

	if rs.choices == nil { // The positions in columns= count from column A.
		s.leftMargin = margin
	}
	for i, r := range s.sample {
		s.sample[i].cells = padCells(r.cells, width)[s.leftMargin:]
	}
}

func padCells(cells [][]byte, width int) [][]byte {
	return append(cells, make([][]byte, max(width-len(cells), 0))...)
}

func (s *sheetSource) measureFit(rs *readState) sheetFit {
	if s.table.knownHeader {
		return fitEvident
	}
	if s.err != nil {
		return fitNone
	}

	goodRows := 0
	scratch := rs.newRow()
	for _, r := range s.sample {
		if s.table.isGoodRow(r.cells, scratch, rs) {
			goodRows++
		}
	}

	switch {
	case !isMajority(goodRows, len(s.sample)):
		return fitNone
	case s.table.hasTypedColumn:
		return fitEvident
	default:
		return fitPossible
	}
}

func (s *sheetSource) next(r *row) error {
	if len(s.sample) > 0 {
		r.line = s.sample[0].line
		cells := s.sample[0].cells
		s.sample = s.sample[1:]
		return s.fillRow(r, cells)
	}

	current, err := s.readRow()
	if err != nil {
		return err
	}
	r.line = current.line

	// Under a header, cells beside the table are taken for notes. Without one, the row may be shifted.
	start, end := s.leftMargin, s.leftMargin+s.table.width
	cells := padCells(current.cells, end)
	if s.table.header == nil && (!allEmpty(cells[:start]) || !allEmpty(cells[end:])) {
		r.reject("", fmt.Sprintf("most rows have %d columns, but this row has cells beside them; "+
			"remove those, or add a header", s.table.width))
	}
	return s.fillRow(r, cells[start:end])
}

func (s *sheetSource) fillRow(r *row, cells [][]byte) error {
	if err := s.markNumbers(r.line, cells); err != nil {
		return err
	}

	s.table.fillDataRow(r, cells, s.rs)
	checkSheetCells(r, s.rs)
	return nil
}

// nextCells returns the cells of the next row as they are, for a sheet that is no table.
func (s *sheetSource) nextCells(r *row) ([][]byte, error) {
	if len(s.sample) > 0 {
		current := s.sample[0]
		s.sample = s.sample[1:]
		r.line = current.line
		return current.cells, nil
	}

	current, err := s.readRow()
	r.line = current.line
	return current.cells[min(s.leftMargin, len(current.cells)):], err
}

// formulaErrors are what a spreadsheet shows for a formula that has failed.
var formulaErrors = []string{
	"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#ERROR!", "#GETTING_DATA",
}

// checkSheetCells finds the cells that would pass for IDs or names, but have lost their value in the spreadsheet.
func checkSheetCells(r *row, rs *readState) {
	for f := range r.cells {
		c := &r.cells[f]
		if !r.hasValue(f) || rs.isMissing(c.text) {
			continue
		}

		switch {
		case c.text[0] == '#' && slices.Contains(formulaErrors, string(c.text)):
			r.refuseCell(f, fmt.Errorf("%s is the error of a formula; correct it, or read it as empty with missing=%s (in a URL, # is %%23)",
				quote(c.text), c.text))
		case r.fields[f].holds == holdsID && isScientific(string(c.text)) && isPastExactIntegers(c.text):
			r.refuseCell(f, inexactIDError(c.text))
		}
	}
}

func isPastExactIntegers(text []byte) bool {
	v, err := parseNumber(text)
	return err == nil && math.Abs(v) >= firstInexactFloat64
}

// markNumbers gives the type number to the properties' cells that are stored as numbers with decimals. Otherwise 1.125
// would be taken for 1125 beside a text such as 4,5. Other cells read the same either way, or are dates or padded codes.
func (s *sheetSource) markNumbers(line int, cells [][]byte) (err error) {
	var isNumber []bool // by the sheet's column

	for i := range s.table.properties {
		p := &s.table.properties[i]
		p.native = 0
		if !hasDecimalPoint(cells[p.column]) {
			continue
		}

		if isNumber == nil {
			isNumber, err = s.findNumbers(line, s.leftMargin+len(cells))
			if err != nil {
				return err
			}
		}

		if isNumber[s.leftMargin+p.column] {
			p.native = property.Number
		}
	}
	return nil
}

// hasDecimalPoint reports whether a text is digits with a point among them, and perhaps a sign.
func hasDecimalPoint(text []byte) bool { return string(bytes.Trim(text, "-0123456789")) == "." }

// findNumbers reports, for each of a row's first columns, whether its cell is stored as a number.
func (s *sheetSource) findNumbers(line, columns int) (isNumber []bool, err error) {
	if s.numbers == nil {
		s.numbers, err = openNumberCursor(s.book, s.name, s.rs)
		if err != nil {
			return nil, err
		}
	}

	isNumber = make([]bool, columns)
	return isNumber, s.numbers.readRow(line, isNumber)
}

// readRow returns the next row that is not blank, or io.EOF.
func (s *sheetSource) readRow() (sampleRow, error) {
	if s.atEOF {
		return sampleRow{}, io.EOF
	}

	for s.rows.Next() {
		if err := s.rs.check(); err != nil {
			return sampleRow{}, err
		}

		s.line++
		cells, err := s.readCells()
		if err != nil {
			return sampleRow{}, err
		}
		if !allEmpty(cells) {
			return sampleRow{line: s.line, nextLine: s.line + 1, cells: cells}, nil
		}
	}
	if err := s.rows.Error(); err != nil {
		return sampleRow{}, err
	}

	s.atEOF = true
	return sampleRow{}, io.EOF
}

// readCells returns the cells of the row that the cursor is on.
func (s *sheetSource) readCells() ([][]byte, error) {
	texts, err := s.rows.Columns()
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(texts, isScientific) {
		if err := s.restoreDigits(texts); err != nil {
			return nil, err
		}
	}

	cells := make([][]byte, len(texts))
	size := 0
	for i, text := range texts {
		cells[i] = trimPadding([]byte(text))
		size += len(cells[i])
		if size > s.rs.Limits.LineBytes {
			return nil, rowTooLong(s.line, s.rs.Limits.LineBytes)
		}
	}
	return cells, nil
}

var scientificNotation = regexp.MustCompile(`^-?\d(\.\d+)?E\+\d\d$`)

func isScientific(text string) bool {
	return strings.Contains(text, "E+") && scientificNotation.MatchString(text)
}

// restoreDigits replaces the current row's numbers in scientific notation by their stored digits. excelize rounds a
// long number to 15 digits in that notation, which would spoil an ID.
func (s *sheetSource) restoreDigits(texts []string) error {
	stored, err := s.readRawCells()
	if err != nil {
		return err
	}

	for i := range min(len(stored), len(texts)) {
		if !isScientific(texts[i]) {
			continue
		}

		// The stored value may have an exponent too.
		texts[i] = stored[i]
		v, err := strconv.ParseFloat(stored[i], 64)
		if err == nil && strings.ContainsAny(stored[i], ".eE") {
			// The digits of a number that is too long for a float are not known, so it keeps its exponent.
			notation := byte('f')
			if math.Abs(v) >= firstInexactFloat64 {
				notation = 'E'
			}
			texts[i] = strconv.FormatFloat(v, notation, -1, 64)
		}
	}
	return nil
}

// readRawCells moves the second cursor to the current row, and returns that row's values as they are stored.
func (s *sheetSource) readRawCells() (stored []string, err error) {
	if s.rawRows == nil {
		s.rawRows, err = s.book.Rows(s.name)
		if err != nil {
			return nil, err
		}
	}

	for s.rawLine < s.line && s.rawRows.Next() {
		if err := s.rs.check(); err != nil {
			return nil, err
		}

		stored, err = s.rawRows.Columns(excelize.Options{RawCellValue: true})
		if err != nil {
			return nil, err
		}
		s.rawLine++
	}
	return stored, nil
}

// discard frees a sheet that was not chosen, so that a workbook of many sheets takes no more memory than one of two.
func (s *sheetSource) discard() {
	s.sample = nil
	s.sampleMemory.Release()
	_ = s.Close() // It was only read.
}

// Close releases the files into which excelize has unpacked a large sheet.
func (s *sheetSource) Close() error {
	var errs []error
	for _, cursor := range []*excelize.Rows{s.rows, s.rawRows} {
		if cursor == nil {
			continue
		}
		if err := cursor.Close(); err != nil {
			errs = append(errs, err)
		}
	}

	s.rows = nil
	s.rawRows = nil
	s.atEOF = true
	return errors.Join(errs...)
}

func (s *sheetSource) layout() Layout {
	return Layout{
		Format: "xlsx", Sheet: s.name, Header: s.table.header != nil, Columns: s.table.labels, IgnoredColumns: s.ignored,
	}
}
