package format

import (
	"bytes"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A Survey says what a file's first rows look like, whether or not they can be read as a kind.
type Survey struct {
	Columns []FileColumn
	// Likely has, for each field that some column seems to hold, an index into Columns. It is empty unless the required
	// fields are among those.
	Likely map[string]int
	// HasItemLines says that the lines seem to hold several items each, and so need layout=.
	HasItemLines bool
}

// newSurvey describes some columns. rows are the rows of data, if they are a table's.
func newSurvey(s *schema, columns []sampledColumn, rows []sampleRow) Survey {
	survey := Survey{Columns: describeColumns(columns), Likely: map[string]int{}}
	survey.HasItemLines = s.itemLines != nil && holdsItemLines(columns, rows)

	guess := guessColumns(s, columns)
	if !guess.isComplete() {
		return survey
	}

	for f, column := range guess.columnOf {
		if column >= 0 {
			survey.Likely[s.fields[f].name] = column
		}
	}
	return survey
}

// FileColumn is one of a file's own columns, or a key of its JSON objects.
type FileColumn struct {
	// Name is its name in the header, or its path in JSON. It is empty if it has none.
	Name string `json:"name"`
	// Position counts from 1. It is 0 in JSON.
	Position int `json:"position,omitempty"`
	// Examples are its cells in the first rows, shortened if they are long.
	Examples []string `json:"examples"`
}

// A sampledColumn is a FileColumn with all its cells in the sample, empty ones included.
type sampledColumn struct {
	name     string
	position int
	cells    [][]byte
}

// sampleColumns returns the table's columns, with their cells in those rows of the sample that are whole rows of data.
func (t *table) sampleColumns(sample []sampleRow, rs *readState) []sampledColumn {
	columns := make([]sampledColumn, min(t.width, maxListedColumns))
	for i := range columns {
		columns[i].position = i + 1
		if i < len(t.header) {
			columns[i].name = string(t.header[i])
		}
	}

	for _, r := range t.dataRows(sample) {
		if len(r.cells) != t.width {
			continue
		}

		for i := range columns {
			text := r.cells[i]
			if rs.isMissing(text) {
				text = nil
			}
			columns[i].cells = append(columns[i].cells, text)
		}
	}
	return columns
}

func describeColumns(columns []sampledColumn) []FileColumn {
	const maxExamples, maxExampleBytes = 10, 100

	described := make([]FileColumn, len(columns))
	for i, c := range columns {
		described[i] = FileColumn{Name: Shorten(c.name, maxPropertyNameBytes), Position: c.position, Examples: []string{}}
		for _, text := range c.cells[:min(len(c.cells), maxExamples)] {
			described[i].Examples = append(described[i].Examples, Shorten(text, maxExampleBytes))
		}
	}
	return described
}

// filled returns the cells that hold a value.
func (c sampledColumn) filled() [][]byte {
	return slices.DeleteFunc(slices.Clone(c.cells), func(text []byte) bool { return len(text) == 0 || isPlaceholder(text) })
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

func countDistinct(cells [][]byte) int {
	seen := map[string]bool{}
	for _, text := range cells {
		seen[string(text)] = true
	}
	return len(seen)
}

// nearlyAll reports whether there are cells, and nine in ten of them pass a test.
func nearlyAll(cells [][]byte, test func([]byte) bool) bool {
	return atMostFail(cells, test, len(cells)/10)
}

// atLeastHalf reports whether there are cells, and at least half of them pass a test.
func atLeastHalf(cells [][]byte, test func([]byte) bool) bool {
	return atMostFail(cells, test, len(cells)/2)
}

// allPass reports whether there are cells, and all of them pass a test.
func allPass(cells [][]byte, test func([]byte) bool) bool { return atMostFail(cells, test, 0) }

func atMostFail(cells [][]byte, test func([]byte) bool, allowed int) bool {
	for _, text := range cells {
		if !test(text) {
			allowed--
		}
		if allowed < 0 {
			return false
		}
	}
	return len(cells) > 0
}

// The tests below say what a cell looks like. They are looser and quicker than the parsers of the fields.

// numberIn returns the number in a cell that holds only one.
func numberIn(text []byte) (v float64, ok bool) {
	if len(text) == 0 || !isDigit(text[len(text)-1]) || (!isDigit(text[0]) && text[0] != '-' && text[0] != '.') {
		return 0, false
	}

	v, err := parseFormattedNumber(text)
	return v, err == nil
}

func isNumber(text []byte) bool {
	_, ok := numberIn(text)
	return ok
}

// isFraction reports whether a cell is a number that is not whole, such as a price or a latitude. A larger one
// may be an ID, as arXiv's 2011.14503 is.
func isFraction(text []byte) bool {
	const largest = 500

	v, ok := numberIn(text)
	return ok && v != math.Trunc(v) && math.Abs(v) < largest
}

// isOnRatingScale reports whether a cell is a number that one of the usual scales of ratings has.
func isOnRatingScale(text []byte) bool {
	v, ok := numberIn(text)
	return ok && v >= -1 && v <= 10
}

// march1973 is the first Unix time of nine digits. A smaller number is seldom meant as one.
const march1973 = 1e8

func isTimeIn1970(text []byte) bool {
	v, ok := numberIn(text)
	return ok && v < march1973
}

// These are the parts of datePattern.
const (
	anyYear     = `(19|20)\d\d`
	dayOrMonth  = `(0?[1-9]|[12]\d|3[01])`
	monthInWord = `(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*`
	anyClock    = `((,? |[T:])\d\d?(:\d\d[\d:.+ A-Z-]*)?)?`
)

var datePattern = regexp.MustCompile(`^(` + strings.Join([]string{
	anyYear + `[-/.年]` + dayOrMonth + `[-/.月]` + dayOrMonth + `日?`,
	dayOrMonth + `[-/.]` + dayOrMonth + `[-/.]` + anyYear,
	dayOrMonth + `/` + dayOrMonth + `/\d\d`,
	dayOrMonth + `[-/ ]` + monthInWord + `[-/ ]` + anyYear,
	monthInWord + ` ` + dayOrMonth + `,? ` + anyYear,
}, "|") + `)` + anyClock + `$`)

func isDate(text []byte) bool {
	return len(text) >= len("1/2/24") && bytes.ContainsAny(text, "-/. 年") && datePattern.Match(text)
}

// isRecentTime reports whether a cell is a date, or a Unix time between 1990 and 2040 in any of its units.
func isRecentTime(text []byte) bool {
	const earliest, latest = 6.3e8, 2.2e9

	v, ok := numberIn(text)
	if !ok {
		return isDate(text)
	}

	for v >= latest {
		v /= 1000
	}
	return v >= earliest || compactDate.Match(text)
}

// isMeasurement reports whether a cell is a number or a date, which the name of a column seldom is.
func isMeasurement(text []byte) bool { return isNumber(text) || isDate(text) }

// isASIN reports whether a cell is an Amazon product's code. Some public sets of ratings have that first.
func isASIN(text []byte) bool {
	return len(text) == len("B00005N7P0") && bytes.HasPrefix(text, []byte("B0")) && bytes.ContainsFunc(text[2:], unicode.IsUpper)
}

func isWording(text []byte) bool {
	return !isCode(text) && !isDate(text) && bytes.ContainsFunc(text, unicode.IsLetter)
}

// commonEventTypes are the types that shops and public data sets use most, as foldName spells them.
var commonEventTypes = []string{
	"view", "views", "pv", "pageview", "viewitem", "click", "clicks", "cart", "carts", "addtocart", "removefromcart",
	"buy", "purchase", "order", "orders", "transaction", "checkout", "fav", "favorite", "collect", "like", "dislike",
	"play", "watch", "share", "return", "refund", "impression", "浏览", "点击", "加购", "收藏", "购买",
}

func isCommonEventType(text []byte) bool {
	return len(text) < maxTypeBytes && !hasDigit(text) && slices.Contains(commonEventTypes, foldName(string(text)))
}

// reference returns what columns= can call the column at an index, in a form that can go into a URL as it is.
func reference(columns []sampledColumn, index int) string {
	const maxNameBytes = 40

	c := columns[index]

	name := c.name
	if strings.ContainsFunc(name, unicode.IsSpace) || strings.Contains(name, ":") {
		name = foldName(name)
	}

	isOdd := func(r rune) bool { return !isLetterOrDigit(r) && !strings.ContainsRune("_-.@", r) }
	isTwin := func(other sampledColumn) bool {
		return other.position != c.position && foldName(other.name) == foldName(name)
	}
	isUnfit := name == "" || len(name) > maxNameBytes || isNumber([]byte(name)) || strings.ContainsFunc(name, isOdd)

	if c.position > 0 && (isUnfit || slices.ContainsFunc(columns, isTwin)) {
		return strconv.Itoa(c.position)
	}
	return name
}
