package format

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/covisit/covisit/internal/usage"
)

// These are the values of layout=, for files whose lines hold several items each.
const (
	layoutBaskets = "baskets" // a line is one basket's items
	layoutLists   = "lists"   // a line is a user and then that user's items
)

// itemLineFields are the fields of a kind that such a line fills.
type itemLineFields struct {
	user, item int
	// order takes a basket's ID too. It is -1 if the kind has no orders.
	order int
}

// checkLayout refuses a layout= that is unknown, or that does not go with the kind or the other options.
func (s *schema) checkLayout(o Options) error {
	switch {
	case o.Layout == "":
		return nil
	case o.Layout != layoutBaskets && o.Layout != layoutLists:
		return badOption("invalid_layout", "layout=%s is unknown; give layout=baskets or layout=lists", quote(o.Layout))
	case s.itemLines == nil:
		return badOption("invalid_layout", "layout= is only for ratings and events; leave it out")
	case o.Columns != "" || o.Format != "":
		return badOption("invalid_layout", "layout= says what each cell of a line is, so columns= and format= do not go with it")
	default:
		return nil
	}
}

func notItemLines(layout, format string) error {
	return unusable("content_mismatch", 0, "layout=%s is for delimited text and workbooks, but the file is %s; leave it out. "+
		"In JSON, columns=user:KEY,item:KEY makes a row for each element of an array", layout, format)
}

// An itemLinesSource is the source for such a file. It yields a row for each item.
type itemLinesSource struct {
	rs     *readState
	fields itemLineFields
	// nextCells returns the cells of the next line and sets the row's line. It rejects the row if the line is broken.
	nextCells func(*row) ([][]byte, error)
	described Layout

	// firstItemColumn is 1 if the lines start with a user, and otherwise 0.
	firstItemColumn int
	// firstDataLine is the line after the header or the preamble, or 0 if there is neither.
	firstDataLine int
	// skippedColumns are those that the header shows to hold no items.
	skippedColumns map[int]bool
	// innerSeparator, unless empty, stands between the items of a line that has them all in one cell.
	innerSeparator []byte
	// basketPrefix starts the made-up IDs of this file's baskets.
	basketPrefix string

	// These describe the current line.
	line   int
	user   []byte
	items  [][]byte
	taken  int
	memory usage.Meter
}

// openDelimitedItemLines is newItemLinesSource for delimited text, of which sample is the start.
func openDelimitedItemLines(lines *lineReader, sample []byte, cellsMemory usage.Meter, rs *readState) (source, error) {
	chosen := candidate{separator: separator{text: rs.separator}}
	if rs.separator == "" {
		var err error
		chosen.separator, err = commonestSeparator(sample, lines.line, rs)
		if err != nil {
			return nil, err
		}
	}

	scanner := &csvScanner{splitter: splitter{separator: chosen.separator.text}, lines: lines, memory: cellsMemory}
	nextCells := func(r *row) ([][]byte, error) {
		if err := scanner.scan(); err != nil {
			return nil, err
		}

		r.line = scanner.line
		if scanner.problem != quotesOK {
			r.reject("", string(scanner.problem))
		}
		return scanner.cells, nil
	}

	described := Layout{Format: "csv", Separator: chosen.separator.text}
	return newItemLinesSource(chosen.splitSample(sample, lines.line), nextCells, described, rs)
}

// commonestSeparator returns the separator that most lines of a sample have. Spaces come last, since the names of items
// have them too.
func commonestSeparator(sample []byte, firstLineNumber int, rs *readState) (separator, error) {
	lines := bytes.FieldsFunc(sample, isLineEndRune)

	// Between codes, spaces are the separator unless another is at all common.
	best, mostLines := space, 0
	if atLeastHalf(lines, areCodes) {
		mostLines = len(lines) / 20
	}

	for _, s := range separatorsButSpace {
		count := 0
		for _, line := range lines {
			count += oneIf(bytes.Contains(line, []byte(s.text)))
		}

		if count > mostLines {
			best, mostLines = s, count
		}
	}

	if best != space || rs.Layout != layoutBaskets {
		return best, nil
	}

	// "whole milk" is one item, and "milk bread" two. Only a longer line would show that spaces part the items.
	isTwoWords := func(line []byte) bool { return len(bytes.Fields(line)) == 2 && !areCodes(line) }
	isLonger := func(line []byte) bool { return len(bytes.Fields(line)) > 2 }

	i := slices.IndexFunc(lines, isTwoWords)
	if i >= 0 && !slices.ContainsFunc(lines, isLonger) {
		return best, unusable("ambiguous_separator", firstLineNumber,
			"%s could be one item or two; say which with separator=comma or separator=space", quote(lines[i]))
	}
	return best, nil
}

func newItemLinesSource(
	sample []sampleRow, nextCells func(*row) ([][]byte, error), described Layout, rs *readState,
) (source, error) {
	s := &itemLinesSource{rs: rs, fields: *rs.schema.itemLines, nextCells: nextCells, described: described, memory: rs.newMeter()}

	s.described.Columns = map[string]string{"item": "1…"}
	if rs.Layout == layoutLists {
		s.firstItemColumn = 1
		s.described.Columns = map[string]string{"user": "1", "item": "2…"}
	}

	// The IDs are random, and no hash of the content, because two files that are the same can be different baskets.
	const randomLetters = 13
	s.basketPrefix = "basket:" + strings.ToLower(rand.Text()[:randomLetters]) + "-"

	sample = s.skipPreamble(sample)
	if len(sample) > 0 && !rs.headerDenied() && (rs.headerDeclared() || rs.hasItemLinesHeader(sample)) {
		if err := s.setHeader(sample[0]); err != nil {
			return nil, err
		}
		sample = sample[1:]
	}

	s.innerSeparator = []byte(s.findInnerSeparator(sample))
	return s, nil
}

// skipPreamble drops a caption or comments above the lines, as above a table. Since those could be a basket of one item,
// it says so.
func (s *itemLinesSource) skipPreamble(sample []sampleRow) []sampleRow {
	if len(sample) == 0 {
		return nil
	}

	t := table{width: commonWidth(sample)}
	rest := t.skipPreamble(sample)
	if t.firstDataLine > 0 {
		s.firstDataLine = t.firstDataLine
		s.rs.note("What stands above line %d, starting with %s, was taken for a title and not read.",
			t.firstDataLine, quote(sample[0].cells[0]))
	}
	return rest
}

// hasItemLinesHeader reports whether the first row has names, such as "Item 1" or "user", unlike the rows below.
func (rs *readState) hasItemLinesHeader(sample []sampleRow) bool {
	first := withoutPadding(sample[0].cells)
	below := cellsBelow(sample, 0)
	if len(first) == 0 || len(below) == 0 {
		return false
	}

	isName := func(text []byte) bool {
		f := rs.schema.fieldByTellingName(string(text))
		return isColumnName(text) || (f >= 0 && !slices.Contains(weakItemAliases, foldName(string(text))))
	}
	startsWithName := isName(first[0]) && !atLeastHalf(below, isName) && !isLikeCells(first[0], below)

	startsUnlike := !isLikeCells(first[0], below) && isUnlikeCells(first[0], below) && !slices.ContainsFunc(first, isNumber)
	isNameOrEmpty := func(text []byte) bool { return len(text) == 0 || isName(text) }

	// A user is a name or a number as the others are, but a basket's first item may be anything.
	switch {
	case isNumberedSeries(sample):
		return true
	case rs.Layout == layoutLists:
		return startsWithName || startsUnlike
	case startsWithName:
		return allPass(first, isNameOrEmpty) || namesUserOrBasket(first[0])
	default:
		return startsUnlike && isName(first[len(first)-1])
	}
}

// setHeader finds the columns that hold no items. Where the header numbers those that do, it is all the others.
func (s *itemLinesSource) setHeader(header sampleRow) error {
	s.firstDataLine = header.nextLine
	s.described.Header = true

	isNumbered := func(name []byte) bool { return len(name) > 0 && isDigit(name[len(name)-1]) }
	if len(header.cells) > 1 && isNumbered(header.cells[len(header.cells)-1]) {
		s.skippedColumns = map[int]bool{}

		for column, name := range header.cells {
			if column >= s.firstItemColumn && !isNumbered(name) {
				s.skippedColumns[column] = true
				s.described.IgnoredColumns = AppendIgnored(s.described.IgnoredColumns, columnLabel(header.cells, column))
			}
		}
		return nil
	}

	// Two columns without numbers are an ID and its items.
	startsWithID := len(header.cells) == 2 || (len(header.cells) > 2 && namesUserOrBasket(header.cells[0]))
	if s.firstItemColumn == 0 && startsWithID && (!s.rs.headerDeclared() || namesUserOrBasket(header.cells[0])) {
		return unusable("content_mismatch", header.line, "layout=baskets would take the column %s for an item; "+
			"give layout=lists, under which it names the user or the basket", quote(header.cells[0]))
	}
	return nil
}

func namesUserOrBasket(name []byte) bool {
	return hasAnyWord(wordsOfName(string(name)), userHints)
}

// findInnerSeparator returns "" unless every line has all its items in one cell.
func (s *itemLinesSource) findInnerSeparator(sample []sampleRow) string {
	var cells [][]byte
	for _, r := range sample {
		switch width := len(withoutPadding(r.cells)); {
		case width > s.firstItemColumn+1:
			return ""
		case width > s.firstItemColumn:
			cells = append(cells, r.cells[s.firstItemColumn])
		}
	}

	// The layout says that lines hold several items, so a few such cells are enough.
	const oneIn = 10
	return innerSeparator(cells, max(len(cells)/oneIn, 1))
}

func (s *itemLinesSource) next(r *row) error {
	for s.taken == len(s.items) {
		cells, err := s.nextCells(r)
		if err != nil || r.rejection != nil {
			return err
		}
		if r.line < s.firstDataLine {
			continue
		}
		if len(cells) > 0 && bytes.HasPrefix(cells[0], []byte("```")) {
			r.reject("", "the line is Markdown's fence around code; remove it")
			return nil
		}

		if err := s.startLine(r.line, cells); err != nil {
			return err
		}

		// A long user would be checked again for each item.
		if len(s.user) > maxIDBytes {
			r.check(s.fields.user, checkID(s.user))
			s.items = s.items[:0]
			return nil
		}
		if len(s.items) == 0 {
			r.ignored = true
			return nil
		}
	}

	r.line = s.line
	r.cells[s.fields.user] = cell{text: s.user, present: true}
	r.cells[s.fields.item] = cell{text: s.items[s.taken], present: true}
	if s.firstItemColumn == 0 && s.fields.order >= 0 {
		r.cells[s.fields.order] = cell{text: s.user, present: true}
	}
	s.taken++

	if s.described.Format == "xlsx" {
		checkSheetCells(r, s.rs)
	}
	return nil
}

// startLine finds a line's user and items. Empty cells are no items.
func (s *itemLinesSource) startLine(line int, cells [][]byte) error {
	s.line = line
	s.items = s.items[:0]
	s.taken = 0

	if s.firstItemColumn == 0 {
		s.user = append(s.user[:0], s.basketPrefix...)
		s.user = strconv.AppendInt(s.user, int64(line), 10)
	} else if len(cells) > 0 {
		s.user = append(s.user[:0], cells[0]...)
	}

	for column := s.firstItemColumn; column < len(cells); column++ {
		if s.skippedColumns[column] {
			continue
		}

		if err := s.addCell(cells[column], len(cells)); err != nil {
			return fmt.Errorf("read line %d: %w", line, err)
		}
	}
	return nil
}

// addCell adds the items in one of a line's cells, of which there are so many.
func (s *itemLinesSource) addCell(text []byte, cells int) error {
	most := cells
	if len(s.innerSeparator) > 0 {
		most += len(s.items) + bytes.Count(text, s.innerSeparator)
	}
	if bytesPerCell*most > longRowBytes {
		if err := s.memory.Raise(bytesPerCell * int64(most)); err != nil {
			return err
		}
	}

	if len(s.innerSeparator) == 0 {
		s.addItem(text)
		return nil
	}

	// A data frame writes a list as ['a', 'b'] or [1, 2].
	padding := " "
	if bytes.HasPrefix(text, []byte("[")) && bytes.HasSuffix(text, []byte("]")) {
		text = text[1 : len(text)-1]
		padding = ` '"`
	}

	for item := range bytes.SplitSeq(text, s.innerSeparator) {
		s.addItem(bytes.Trim(item, padding))
	}
	return nil
}

func (s *itemLinesSource) addItem(text []byte) {
	if len(text) > 0 && !s.rs.isMissing(text) {
		s.items = append(s.items, text)
	}
}

func (s *itemLinesSource) layout() Layout { return s.described }
