package format

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
)

// maxSampleRows is how many rows decide a file's layout.
const maxSampleRows = 1000

// A sampleRow is a row as the file has it, before its cells are assigned to fields. Blank rows are left out.
type sampleRow struct {
	line     int
	nextLine int      // the first line after the row, which may take several
	cells    [][]byte // nil if its quotes are broken
}

// A table says which column holds each field. CSV, xlsx and Parquet share it.
type table struct {
	header [][]byte // nil if there is none
	// knownHeader says that the header names the required fields. Another header is merely skipped.
	knownHeader bool
	// firstDataLine is the line after the header or the preamble, or 0 if there is neither.
	firstDataLine int
	width         int

	columns        []int             // by field: the index of its cell, or -1; nil if the fields could not be placed
	placed         []int             // columns, up to the last field that has one
	labels         map[string]string // for Layout.Columns
	hasTypedColumn bool
	// isFallback says, by field, that its column has only a fallback name. It is nil if none has.
	isFallback []bool
	// isGuessed says that the fields are in their default order, for which there must be evidence.
	isGuessed bool
	// export is the known export that the header shows the file to be, or nil.
	export *knownExport
	// notes are for the sink, if this table is the one that is read.
	notes []string

	// These belong to properties.go.
	properties        []propertyColumn
	unread            []unreadColumn
	hasTooManyColumns bool
}

// newTable works out a table from a file's first rows. With an error, it still returns what it had found by then,
// since that helps to choose among separators or sheets.
func newTable(sample []sampleRow, rs *readState) (table, error) {
	t := table{labels: map[string]string{}}
	if len(sample) == 0 {
		return t, nil
	}
	t.width = commonWidth(sample)

	if match := rs.matchTableExport(sample); match.export != nil {
		// The choice of columns holds only for this table, which may be one sheet of several.
		defer func(before chosenColumns) { rs.chosenColumns = before }(rs.chosenColumns)

		rs.chosenColumns = match.chosen
		t.export = match.export
		t.notes = append(t.notes, match.note)
	}

	var err error
	headerIndex := rs.findKnownHeader(sample)
	if headerIndex >= 0 && !rs.declaresDefaultOrder(sample[headerIndex].cells) {
		err = t.placeUnderKnownHeader(sample[headerIndex], sample[headerIndex+1:], rs)
	} else {
		err = t.placeWithoutKnownHeader(rs.skipToUnknownHeader(t.skipPreamble(sample)), rs)
	}
	if err != nil {
		return t, err
	}

	err = t.refuseDayNumbers(sample, rs)
	return t, err
}

// adopt is called for the one table of a file that is to be read, with the error that newTable gave for it. It returns
// that error or another, if the file is to be refused.
func (t *table) adopt(sample []sampleRow, err error, rs *readState) error {
	if rs.survey != nil {
		rs.survey(newSurvey(rs.schema, t.sampleColumns(sample, rs), t.dataRows(sample)))
	}

	if t.isGuessed {
		err = cmp.Or(t.checkPlausible(sample, rs), err)
	}
	if err != nil {
		return err
	}

	rs.noteAll(t.notes)
	t.noteUnreadFields(sample, rs)
	t.noteItemsInOneCell(sample, rs)
	rs.adoptExport(t.export)
	t.adoptCategorySeparator(sample, rs)
	return nil
}

// hasFallbackName reports whether the column of field f has only a fallback name.
func (t *table) hasFallbackName(f int) bool { return t.isFallback != nil && t.isFallback[f] }

// dataRows returns the rows of the sample that are below the header and the preamble.
func (t *table) dataRows(sample []sampleRow) []sampleRow {
	for len(sample) > 0 && sample[0].line < t.firstDataLine {
		sample = sample[1:]
	}
	return sample
}

// ignoredColumns returns the labels of the columns that are not read. One without a name counts only if the sample has
// something in it, since it may be no more than a separator at the end of each line.
func (t *table) ignoredColumns(sample []sampleRow) []string {
	isRead := map[int]bool{}
	for _, column := range t.columns {
		isRead[column] = true
	}
	for _, p := range t.properties {
		isRead[p.column] = true
	}

	var ignored []string
	for column := 0; column < t.width && len(ignored) < maxListedColumns; column++ {
		if isRead[column] {
			continue
		}

		hasName := column < len(t.header) && isFilled(t.header[column])
		hasCell := func(r sampleRow) bool { return column < len(r.cells) && isFilled(r.cells[column]) }
		if hasName || slices.ContainsFunc(t.dataRows(sample), hasCell) {
			ignored = AppendIgnored(ignored, columnLabel(t.header, column))
		}
	}
	return ignored
}

// columnLabel returns a column's name in the header, or else its position.
func columnLabel(header [][]byte, column int) string {
	if column < len(header) && isFilled(header[column]) {
		return string(header[column])
	}
	return strconv.Itoa(column + 1)
}

// commonWidth returns the number of cells that most rows have; of equally common widths, the one that comes first.
// Rows of one cell, which may be a preamble, count only if there are no wider ones.
func commonWidth(sample []sampleRow) int {
	counts := map[int]int{}
	for _, r := range sample {
		counts[len(r.cells)]++
	}

	best := 0
	for _, r := range sample {
		width := len(r.cells)
		switch {
		case best < 2:
			best = max(best, width)
		case width >= 2 && counts[width] > counts[best]:
			best = width
		}
	}
	return best
}

func (t *table) setHeader(header sampleRow) {
	t.header = header.cells
	t.width = len(header.cells)
	t.firstDataLine = header.nextLine
}

func (t *table) placeUnderKnownHeader(header sampleRow, rows []sampleRow, rs *readState) error {
	t.knownHeader = true
	t.setHeader(header)
	t.allowTrailingSeparators(rows)

	// A row such as "customer,book,5" may be data after all, unless the options say that there is a header.
	if rs.Header == nil && !rs.choosesByName() {
		number := rs.findNumberInTypedColumn(t.header)
		if number != nil {
			return unusable("ambiguous_header", header.line,
				"the row (%s) names columns but also holds the number %s; "+
					"say whether it is a header with header=true or header=false", quoteAll(t.header), quote(number))
		}
	}
	return t.placeByName(header, rows, rs)
}

// placeWithoutKnownHeader finds each field's column in a file where no row names the fields that are needed. It takes
// the positions that columns= gives, or else the order of the kind's fields.
func (t *table) placeWithoutKnownHeader(sample []sampleRow, rs *readState) error {
	first := sample[0]

	// If columns= gives names, no row has them all. placeByName is called for its error, which says what is missing.
	if rs.choosesByName() {
		if rs.headerDenied() {
			return badOption("invalid_columns",
				"columns= gives a header name, but header=false; give positions, as in %s", rs.schema.exampleColumns())
		}
		t.setHeader(first)
		return t.placeByName(first, sample, rs)
	}

	headerDetected := rs.Header == nil && rs.looksLikeHeader(sample)
	if headerDetected || rs.headerDeclared() {
		t.setHeader(first)

		// Under columns=, the row is skipped and the file is not refused, so a less evident header must not go in silence.
		if headerDetected && !rs.hasOnlyPlainNames(sample) {
			t.notes = append(t.notes, fmt.Sprintf("The first row (%s) was taken for a header. If it is data, give header=false.",
				quoteAll(first.cells)))
		}
		sample = sample[1:]
	}
	if t.header != nil && rs.choices != nil && rs.takesSpareColumns { // The header may name the fields that are left to the *.
		return t.placeByName(first, sample, rs)
	}

	err := t.placeByPosition(first, rs)
	if rs.choices != nil { // The user gave the positions, so they are not doubted.
		return err
	}

	// Nothing says that the columns are in the default order, so refuse a file that suggests otherwise.
	if headerDetected || (err == nil && rs.headerDeclared() && t.contradictsHeader(rs.schema)) {
		return t.refuseHeader(sample, first.line, err, rs)
	}

	t.isGuessed = err == nil
	return err
}

// refuseHeader returns the error for a header that does not name the required fields. tooNarrow is the error of placing
// them by position, if there was one.
func (t *table) refuseHeader(rows []sampleRow, line int, tooNarrow error, rs *readState) error {
	const format = "the first row (%s) looks like a header, but does not name the required columns; " +
		"give header=false if it is data, and otherwise %s"

	advice := rs.adviseOnColumns(t.sampleColumns(rows, rs), rows)

	switch {
	case tooNarrow == nil:
		return unusable("unknown_columns", line, format, quoteAll(t.header), advice)
	case t.width > 1:
		return unusable("missing_column", line, format, quoteAll(t.header), advice)
	default:
		return tooNarrow // Its advice is on the separator.
	}
}

// placeByName gives each field the column that the header names for it, or the position that columns= gives.
func (t *table) placeByName(header sampleRow, rows []sampleRow, rs *readState) error {
	columns := make([]int, len(rs.schema.fields))
	for f, field := range rs.schema.fields {
		choice := rs.choice(f)
		matches := rs.columnsNaming(f, header.cells)

		switch {
		case len(matches) > 1 && field.lenient:
			columns[f] = t.bestNamed(&field, matches)
		case len(matches) > 1:
			return rs.ambiguousColumns(field.name, header, matches, t.sampleColumns(rows, rs))
		case len(matches) == 1:
			columns[f] = matches[0]
		case choice.name != "":
			return unusable("missing_column", header.line,
				"columns= asks for %s, but the first row has %s; give one of those, or a position",
				quote(choice.name), quoteAll(header.cells))
		default:
			columns[f] = choice.position - 1 // This is -1 if columns= gives none.
		}

		if len(matches) > 0 && !choice.isSet() && field.isFallbackName(string(header.cells[columns[f]])) {
			if t.isFallback == nil {
				t.isFallback = make([]bool, len(columns))
			}
			t.isFallback[f] = true
		}
	}

	for f, isFallback := range t.isFallback {
		if isFallback && rs.schema.fields[f].yieldsToStandIn(func(f int) bool { return columns[f] >= 0 }) {
			columns[f] = -1
		}
	}
	return t.setColumns(columns, header.line, rs)
}

// ambiguousColumns returns the error for several columns of a header that each name a field.
func (rs *readState) ambiguousColumns(field string, header sampleRow, columns []int, all []sampledColumn) error {
	var (
		names   [][]byte
		choices []string
	)
	for _, column := range columns {
		name := header.cells[column]
		names = append(names, name)

		isTwin := func(other int) bool {
			return other != column && foldName(string(header.cells[other])) == foldName(string(name))
		}
		if slices.ContainsFunc(columns, isTwin) {
			choices = append(choices, strconv.Itoa(column+1))
		} else {
			choices = append(choices, string(name))
		}
	}

	advice := rs.adviseOnColumns(all, nil)
	if rs.canSuggestColumns() {
		advice = "say which it is, with " + suggestColumns(field, choices...)
	}
	return unusable("ambiguous_columns", header.line, "the columns %s could each be the %s; %s", quoteAll(names), field, advice)
}

// placeByPosition gives each field the position that columns= gives or, without that, its default one.
func (t *table) placeByPosition(first sampleRow, rs *readState) error {
	if t.width == 0 {
		return unusable("invalid_quotes", first.line,
			"the row cannot be read: a quoted cell must be closed, with a separator or the line's end after it")
	}

	columns := make([]int, len(rs.schema.fields))
	for f, field := range rs.schema.fields {
		columns[f] = rs.positionOf(f)
		if rs.choices != nil || columns[f] < t.width {
			continue
		}

		// The file is too narrow for this field's default position.
		if field.required {
			return unusable("missing_column", first.line, "the row (%s) has no column for the %s; "+
				"separate columns by comma, tab, semicolon, pipe, space or ::, and check separator= if you give it",
				quoteAll(first.cells), field.name)
		}
		columns[f] = -1
	}

	if t.header != nil && rs.choices == nil {
		t.placeLenientByName(columns, rs)
	}
	return t.setColumns(columns, first.line, rs)
}

// setColumns checks that the columns exist, and records them.
func (t *table) setColumns(columns []int, line int, rs *readState) error {
	isPlaced := func(f int) bool { return columns[f] >= 0 }
	for f, column := range columns {
		field := &rs.schema.fields[f]
		if rs.schema.lacksRequired(f, isPlaced) {
			return unusable("missing_column", line, "no column is named as the %s; say which it is, as in %s,*",
				field.name, rs.schema.exampleColumns())
		}
		if column < 0 {
			continue
		}
		if column >= t.width || (t.header != nil && column >= len(t.header)) {
			return unusable("missing_column", line,
				"columns= puts the %s in column %d, but the file has only %d; correct columns= or separator=",
				field.name, column+1, min(column, t.width))
		}

		t.labels[field.name] = columnLabel(t.header, column)

		if field.typed {
			t.hasTypedColumn = true
		}
	}

	if err := t.placeProperties(columns, line, rs); err != nil {
		return err
	}

	// Each row goes through the list, so the fields at its end that the file lacks are cut off.
	t.columns = columns
	t.placed = columns
	for len(t.placed) > 0 && t.placed[len(t.placed)-1] < 0 {
		t.placed = t.placed[:len(t.placed)-1]
	}
	return nil
}

// contradictsHeader reports whether the header names a field in one column, and the table has it in another.
func (t *table) contradictsHeader(s *schema) bool {
	for column, name := range t.header {
		f := s.fieldByTellingName(string(name))
		if f >= 0 && t.columns[f] != column {
			return true
		}
	}
	return false
}

// skipPreamble drops the rows that stand above a table without a known header. Such a row has only its first cell
// filled, and is a comment, Excel's sep= line, or a caption: several words with a blank row below them.
func (t *table) skipPreamble(sample []sampleRow) []sampleRow {
	if t.width < 2 { // A preamble could not be told from data.
		return sample
	}

	preambleRows := 0
	for i, r := range sample[:min(len(sample)-1, maxPreambleRows)] {
		if len(r.cells) == 0 || !allEmpty(r.cells[1:]) {
			break
		}

		text := r.cells[0]
		isMarked := bytes.HasPrefix(text, []byte("# ")) || bytes.HasPrefix(text, []byte("sep="))
		blankRowFollows := sample[i+1].line > r.nextLine
		if isMarked || (blankRowFollows && bytes.ContainsRune(text, ' ')) {
			preambleRows = i + 1
			t.firstDataLine = r.nextLine
		}
	}
	return sample[preambleRows:]
}

// allowTrailingSeparators adopts the width of most rows, if they and the header differ only by empty cells at the end.
// It takes a majority, because one such row among others has more likely had its cells shifted.
func (t *table) allowTrailingSeparators(rows []sampleRow) {
	width := commonWidth(rows)
	shared := min(width, t.width)

	agreeing := 0
	for _, r := range rows {
		if len(r.cells) == width && allEmpty(r.cells[shared:]) {
			agreeing++
		}
	}

	if isMajority(agreeing, len(rows)) && allEmpty(t.header[shared:]) {
		t.width = width
		t.header = t.header[:shared]
	}
}

// refuseDayNumbers stops a spreadsheet's dates, saved as days since 1900, from loading as Unix seconds on the first
// day of 1970. It refuses the file only if every time in the sample could be such a date.
func (t *table) refuseDayNumbers(sample []sampleRow, rs *readState) error {
	f := rs.schema.fieldHolding(holdsTime)
	if f < 0 || t.columns[f] < 0 || t.hasFallbackName(f) {
		return nil
	}
	if rs.TimeFormat != "" || (rs.schema.smallNumbersAreUnix && t.header == nil) {
		return nil
	}
	column := t.columns[f]

	var first *sampleRow
	for i, r := range sample {
		if r.line < t.firstDataLine || !t.hasRightWidth(r.cells) || len(r.cells[column]) == 0 {
			continue
		}
		if !looksLikeDayNumber(r.cells[column]) {
			return nil
		}
		if first == nil {
			first = &sample[i]
		}
	}
	if first == nil {
		return nil
	}

	return unusable("ambiguous_time", first.line,
		"times such as %s could be a spreadsheet's day numbers or Unix seconds; "+
			"format the cells as dates, or give time_format=unix", quote(first.cells[column]))
}

func looksLikeDayNumber(text []byte) bool {
	const earliest, latest = 30_000, 60_000 // in 1982 and 2064
	v, err := parseNumber(text)
	return err == nil && v >= earliest && v <= latest
}

func isFilled(text []byte) bool { return len(text) > 0 }

func allEmpty(cells [][]byte) bool { return !slices.ContainsFunc(cells, isFilled) }

// onlyDashes reports whether a row is the rule that some programs draw below a header.
func onlyDashes(cells [][]byte) bool {
	for _, text := range cells {
		if len(bytes.Trim(text, "-")) > 0 {
			return false
		}
	}
	return true
}

// isMajority reports whether count is more than half of total.
func isMajority(count, total int) bool { return 2*count > total }
