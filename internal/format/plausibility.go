package format

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Without a header or columns=, a file's columns are taken in the order of the kind's fields. Nearly any file can be read
// so, and its first rows must therefore show that the result makes sense.

// A positionedSample is the first rows of a table whose columns are taken in the default order.
type positionedSample struct {
	rs    *readState
	table *table
	// rows are all the rows of data, and regular those of the table's width.
	rows, regular []sampleRow
	// spare are the columns beyond the fields that hold something.
	spare []int
	// bad counts the regular rows that do not decode.
	bad int
}

// checkPlausible refuses a table whose columns do not seem to be in the default order.
func (t *table) checkPlausible(sample []sampleRow, rs *readState) error {
	s := newPositionedSample(t, sample, rs)
	if len(s.regular) == 0 {
		return nil
	}

	if cause := s.findProse(); cause != "" {
		return s.refuse(cause, "upload it to …/texts, or name its columns in columns= if it is a table after all")
	}
	if cause := s.findBlockHeadings(); cause != "" {
		return s.refuse(cause, "put each heading's ID on every row below it, and name the columns in a header")
	}
	if cause := s.findItemLines(); cause != "" {
		return s.refuse(cause, adviseOnLayout(s.rows))
	}
	if cause := s.findMixedSeparators(); cause != "" {
		return s.refuse(cause, "save it with one separator throughout, or give separator= and columns= if it is meant so")
	}
	if err := s.refuseTimesAsRatings(); err != nil {
		return err
	}

	checks := []func() string{
		s.findRaggedRows, s.findTimesIn1970, s.findMisfits, s.findUnlikelyIDs, s.findUnlikelyNames,
		s.findSharedEventIDs, s.findDuplicates,
	}
	for _, check := range checks {
		if cause := check(); cause != "" {
			return s.refuse(cause, s.advise())
		}
	}

	s.explainBadRows()
	s.noteSharedIDs()
	return nil
}

func newPositionedSample(t *table, sample []sampleRow, rs *readState) *positionedSample {
	s := &positionedSample{rs: rs, table: t, rows: t.dataRows(sample)}

	scratch := rs.newRow()
	for _, r := range s.rows {
		if len(r.cells) != t.width {
			continue
		}

		s.regular = append(s.regular, r)
		if !t.isGoodRow(r.cells, scratch, rs) {
			s.bad++
		}
	}

	for column := range min(t.width, maxListedColumns) {
		if !slices.Contains(t.columns, column) && len(s.values(column)) > 0 {
			s.spare = append(s.spare, column)
		}
	}
	return s
}

// values returns the filled cells of a column, which may be -1 for none.
func (s *positionedSample) values(column int) [][]byte {
	if column < 0 {
		return nil
	}

	values := make([][]byte, 0, len(s.regular))
	for _, r := range s.regular {
		text := r.cells[column]
		if isFilled(text) && !s.rs.isMissing(text) {
			values = append(values, text)
		}
	}
	return values
}

// columnHolding returns the column of the first field with such cells, or -1.
func (s *positionedSample) columnHolding(c content) int {
	f := s.rs.schema.fieldHolding(c)
	if f < 0 {
		return -1
	}
	return s.table.columns[f]
}

func (s *positionedSample) refuse(cause, remedy string) error {
	return unusable("implausible_columns", s.rows[0].line,
		"the file has no known header, and does not fit the default order of columns: %s; %s; %s",
		cause, s.describeFirstRow(), remedy)
}

func (s *positionedSample) advise() string {
	return s.rs.adviseOnColumns(s.table.sampleColumns(s.rows, s.rs), s.rows)
}

// describeFirstRow says how the first regular row would be read.
func (s *positionedSample) describeFirstRow() string {
	first := s.regular[0]

	var parts []string
	for f, column := range s.table.placed {
		if column < 0 {
			continue
		}

		field := &s.rs.schema.fields[f]
		part := field.name + " " + quote(first.cells[column])
		if field.holds == holdsTime && isNumber(first.cells[column]) {
			if t, ok := s.rs.times.parseUnix(first.cells[column]); ok {
				part += " (" + t.UTC().Format(time.RFC3339) + ")"
			}
		}
		parts = append(parts, part)
	}

	reading := fmt.Sprintf("(%s) would be read as %s", quoteAll(first.cells), strings.Join(parts, ", "))
	if first.line == s.rows[0].line {
		return "the first row " + reading
	}
	return fmt.Sprintf("the first row (%s) would be a bad one, and the row %s", quoteAll(s.rows[0].cells), reading)
}

// Each of the methods that start with "find" returns the cause for refusing the file, or "".

// findProse finds lines that start with a sentence, or with much of one.
func (s *positionedSample) findProse() string {
	const sentenceWords = 5

	var starts [][]byte
	for _, r := range s.rows {
		starts = append(starts, r.cells[:min(len(r.cells), 1)]...)
	}

	isSentence := func(text []byte) bool {
		return isWording(text) && (bytes.Count(text, []byte(" ")) >= sentenceWords-1 || bytes.ContainsAny(text, "。，"))
	}
	isLongEnough := func(text []byte) bool { return len(text) > 2*sentenceWords && isSentence(text) }

	// A table may be keyed by long titles, but then has as many cells in every row.
	isTable := s.table.width > 1 && 10*len(s.regular) >= 9*len(s.rows)
	if len(starts) < convincingRows || isTable || !atLeastHalf(starts, isLongEnough) {
		return ""
	}
	return "it looks like prose"
}

var blockHeading = regexp.MustCompile(`^\d+:$`)

// findBlockHeadings finds the Netflix Prize's layout, in which a line such as "544:" is the item of the rows below it.
func (s *positionedSample) findBlockHeadings() string {
	first := s.rows[0].cells
	if len(first) != 1 || !blockHeading.Match(first[0]) {
		return ""
	}
	return "a line such as " + quote(first[0]) + " seems to be the heading of those below it"
}

var severalNumbers = regexp.MustCompile(`^\d+([ \t,;|]+[\d.]+)+$`)

// findMixedSeparators finds a row such as "1 7 4.5\t97", which its tab has cut in two.
func (s *positionedSample) findMixedSeparators() string {
	if len(s.regular) < convincingRows || s.rs.separator != "" {
		return ""
	}

	for f, column := range s.table.placed {
		field := &s.rs.schema.fields[f]
		if field.holds == holdsID && nearlyAll(s.values(column), severalNumbers.Match) {
			return "each " + field.name + " would be several numbers"
		}
	}
	return ""
}

func (s *positionedSample) findItemLines() string {
	switch {
	case s.rs.schema.itemLines == nil:
		return ""
	case hasRaggedItems(s.rows):
		return "its rows have different numbers of cells"
	case hasItemsInOneCell(s.rows):
		return "its second column holds several items in each cell"
	default:
		return ""
	}
}

// findRaggedRows finds a file that is no table, though it is neither prose nor lines of items.
func (s *positionedSample) findRaggedRows() string {
	const minIrregular = 10

	irregular := len(s.rows) - len(s.regular)
	widths := map[int]bool{}
	for _, r := range s.rows {
		widths[len(r.cells)] = true
	}

	if irregular < minIrregular || !isMajority(irregular, len(s.rows)) || len(widths) <= 2 {
		return ""
	}
	return "most of its rows have different numbers of cells"
}

// refuseTimesAsRatings stops a file of user, item and Unix time from loading as huge ratings.
func (s *positionedSample) refuseTimesAsRatings() error {
	column := s.columnHolding(holdsRating)
	suspects := slices.DeleteFunc(s.values(column), func(text []byte) bool { return !looksLikeUnixTime(text) })
	if !isMajority(len(suspects), len(s.rows)) {
		return nil
	}

	asTimes := "columns=user:1,item:2,time:3"
	guess := guessColumns(s.rs.schema, s.table.sampleColumns(s.rows, s.rs))
	if guess.isAnotherOrder(s.table) {
		asTimes = guess.parameters(s.rs)
	}

	return unusable("ambiguous_columns", s.regular[0].line,
		"the third column (%s) could hold ratings or Unix times, and %s; say which with %s or columns=user:1,item:2,rating:3",
		quote(suspects[0]), s.describeFirstRow(), asTimes)
}

// looksLikeUnixTime reports whether text is a number that could be a time, in seconds or a smaller unit.
func looksLikeUnixTime(text []byte) bool {
	v, ok := numberIn(text)
	return ok && v >= march1973 && (v < startOfYear10000*1000 || isRecentTime(text))
}

func (s *positionedSample) findTimesIn1970() string {
	column := s.columnHolding(holdsTime)
	values := s.values(column)
	if s.rs.TimeFormat != "" || !atLeastHalf(values, isTimeIn1970) {
		return ""
	}

	// A file whose times are all ambiguous has that error in each row.
	if s.bad == len(s.regular) && nearlyAll(values, compactDate.Match) {
		return ""
	}
	if len(s.spare) == 0 && s.countsLikeClock(column) {
		return ""
	}
	return "its times would be in 1970"
}

// countsLikeClock reports whether a column's small numbers are seconds from the start of a recording. From each row of a
// user to the next, those never go back, and mostly go on. Ratings, counts and categories do neither. A few rows may have
// no user twice, and must then go on from each row to the next.
func (s *positionedSample) countsLikeClock(column int) bool {
	values := s.values(column)
	if nearlyAll(values, isOnRatingScale) || atLeastHalf(values, compactDate.Match) {
		return false
	}

	latest := map[string]float64{}
	var steps, forward int

	previous := math.Inf(-1)
	isAscending := true
	for _, r := range s.regular {
		v, ok := numberIn(r.cells[column])
		if !ok {
			continue
		}

		isAscending = isAscending && v > previous
		previous = v

		user := string(r.cells[0])
		if before, ok := latest[user]; ok {
			if v < before {
				return false
			}

			steps++
			if v > before {
				forward++
			}
		}
		latest[user] = v
	}

	const fewRows = 10
	return isMajority(forward, steps) || (isAscending && len(s.rows) < fewRows && len(s.regular) == len(s.rows))
}

func (s *positionedSample) findMisfits() string {
	if len(s.spare) == 0 || !isMajority(s.bad, len(s.regular)) {
		return ""
	}
	return fmt.Sprintf("it has %d columns, and most rows' values do not suit their fields", s.table.width)
}

// findUnlikelyIDs finds times, prices and the like where an ID should be. In a file of two columns, the first may
// be a time that stands for a basket.
func (s *positionedSample) findUnlikelyIDs() string {
	for f, column := range s.table.placed {
		field := &s.rs.schema.fields[f]
		if !field.required || field.holds != holdsID {
			continue
		}

		values := s.values(column)
		if field.name == "user" && atLeastHalf(values, isASIN) && !atLeastHalf(s.values(column+1), isASIN) {
			return "the users would be Amazon's codes for products"
		}
		if s.table.width <= 2 && column == 0 {
			continue
		}

		if nearlyAll(values, isDate) {
			return "each " + field.name + " would be a date"
		}
		if len(values) >= convincingRows && s.table.width > 2 && atLeastHalf(values, isFraction) {
			return "most " + field.name + "s would be decimal fractions"
		}
		if s.table.width > 2 && len(values) > 2 && nearlyAll(values, isCommonEventType) {
			return "each " + field.name + " would be a type of event"
		}

		// IDs can look like Unix times, so this takes ratings that are on no scale too.
		ratings := s.values(s.columnHolding(holdsRating))
		if len(values) >= convincingRows && nearlyAll(values, isRecentTime) && len(ratings) > 0 && !atLeastHalf(ratings, isOnRatingScale) {
			return "each " + field.name + " would be a Unix time"
		}
	}
	return ""
}

// findUnlikelyNames finds numbers or dates in the place of titles and the like. Categories may be numbered.
func (s *positionedSample) findUnlikelyNames() string {
	const manyRows = 10

	for f, column := range s.table.placed {
		field := &s.rs.schema.fields[f]
		values := s.values(column)
		if field.holds != holdsName || (len(values) < manyRows && len(s.spare) == 0) {
			continue
		}

		if nearlyAll(values, isDate) {
			return "the " + field.name + " would be dates"
		}
		if nearlyAll(values, isNumber) && (!field.list || atLeastHalf(values, isFraction)) {
			return "the " + field.name + " would be numbers"
		}
	}
	return ""
}

// findSharedEventIDs finds a column such as a type or a session in the place of the events' IDs. Different events would
// share an ID, and be dropped as repeats.
func (s *positionedSample) findSharedEventIDs() string {
	const minConflicts = 3

	f := s.rs.schema.ownID
	if f == 0 || s.table.columns[f] < 0 {
		return ""
	}
	column := s.table.columns[f]

	// A retry repeats the whole row, and so is no conflict.
	firstWithID := map[string][][]byte{}
	conflicts := 0
	for _, r := range s.regular {
		id := string(r.cells[column])
		first, isSeen := firstWithID[id]

		switch {
		case id == "" || s.rs.isMissing(r.cells[column]):
		case !isSeen:
			firstWithID[id] = r.cells
		case !slices.EqualFunc(first[:2], r.cells[:2], bytes.Equal):
			conflicts++
		}
	}

	if (conflicts >= minConflicts && 10*conflicts >= len(s.regular)) || atLeastHalf(s.values(column), isCommonEventType) {
		return fmt.Sprintf("column %d would be each event's own ID, and events that share one are dropped", column+1)
	}
	return ""
}

// findDuplicates finds a file of which next to nothing would be left. Rows that are the same throughout lose nothing.
func (s *positionedSample) findDuplicates() string {
	const minRows = 10

	if len(s.regular) < minRows || len(s.rs.schema.key) == 0 || s.rs.ExpectsRepeats {
		return ""
	}

	// Ratings and times in their right places outweigh the repeats, which a log of a few users has.
	if nearlyAll(s.values(s.columnHolding(holdsRating)), isOnRatingScale) && nearlyAll(s.values(s.columnHolding(holdsTime)), isRecentTime) {
		return ""
	}

	keys := map[string]bool{}
	var key []byte
	for _, r := range s.regular {
		key = key[:0]
		for _, f := range s.rs.schema.key {
			key = append(key, r.cells[s.table.columns[f]]...)
			key = append(key, 0)
		}

		keys[string(key)] = true
		if 5*len(keys) > len(s.regular) {
			return ""
		}
	}

	distinctRows := map[string]bool{}
	for _, r := range s.regular {
		distinctRows[string(bytes.Join(r.cells, []byte{0}))] = true
	}

	// With spare columns, four in five is enough. Without, the repeats may be a log's.
	isNearlyAll := 10*len(keys) <= len(s.regular) || len(s.spare) > 0
	if !isNearlyAll || len(distinctRows) < 2*len(keys) {
		return ""
	}

	cause := fmt.Sprintf("%d of its first %d rows would be dropped as duplicates", len(s.regular)-len(keys), len(s.regular))
	if s.columnHolding(holdsRating) >= 0 {
		cause += " (if they are meant, say with on_repeat= which is to count)"
	}
	return cause
}

// explainBadRows sets the remedy for a file whose rows are mostly bad, if another order of columns would suit it.
func (s *positionedSample) explainBadRows() {
	if !isMajority(s.bad, len(s.regular)) {
		return
	}

	columns := s.table.sampleColumns(s.rows, s.rs)
	guess := guessColumns(s.rs.schema, columns)
	if guess.isAnotherOrder(s.table) || (s.rs.schema.itemLines != nil && holdsItemLines(columns, s.rows)) {
		s.rs.misread = "The file has no known header, so " + s.describeFirstRow() + "; " + s.rs.adviseOnColumns(columns, s.rows)
	}
}

// noteSharedIDs points out that pairs of words, in which the same ones come first and second, may be baskets of two.
// They may also be users who follow users, and so are not refused.
func (s *positionedSample) noteSharedIDs() {
	if s.rs.schema.itemLines != nil && s.table.width == 2 && !atLeastHalf(s.values(0), isNumber) && sharesValues(s.regular) {
		s.rs.note("Many of the users in column 1 are also items in column 2. If each line is a basket of two items, " +
			"give layout=baskets.")
	}
}
