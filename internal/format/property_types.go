package format

import (
	"strings"
	"unicode"

	"github.com/covisit/covisit/internal/property"
)

// TypeEvidence is what all the cells of one property in an upload say of its type. The zero value has seen none.
type TypeEvidence struct {
	// values counts the cells that are neither empty nor a spelling of a missing value, and strings those of them that
	// the format marks as text.
	values, strings int
	// hasDoubtfulText says that a cell such as NA was seen, which is text if the column has nothing else.
	hasDoubtfulText bool

	numbers, booleans, times Tally
	marks                    [markAmbiguousComma + 1]bool

	// A column is boolean only if it has one of the words, or both letters. F alone is as likely a grade or a sex.
	hasBooleanWord, hasTrueLetter, hasFalseLetter bool
	// hasParquetText says that some text is marked as such by a format that has types for times and decimals.
	hasParquetText bool
	// hasDecimals says that some number has decimals or a currency, and so is unlikely to be a code.
	hasDecimals bool
	// dayMonthDates counts the likes of 01/03/2024.
	dayMonthDates int

	nativeLists, spelledLists, prose int
}

// Tally counts the cells that fit a type, and those that do not.
type Tally struct {
	Fits, Misfits int
	// FirstMisfit is the text of a cell that does not fit, and Record the ID of its record.
	FirstMisfit, Record string
}

// isHopeless spares a column of prose the cost of trying each cell as a number and a time.
func (t *Tally) isHopeless() bool { return t.Misfits > 100 && t.Misfits > t.Fits }

func (t *Tally) add(fits bool, text string, record []byte) {
	if fits {
		t.Fits++
		return
	}

	if t.Misfits == 0 {
		t.FirstMisfit = quote(text)
		t.Record = string(record)
	}
	t.Misfits++
}

func (t *Tally) allFit() bool { return t.Fits > 0 && t.Misfits == 0 }

// Observe adds a record's cell to the evidence.
func (p *PropertyParser) Observe(e *TypeEvidence, cell Property, record []byte) {
	switch {
	case cell.Text == "":
		return
	case cell.Native == property.List:
		e.nativeLists++
		return
	case isMissingValue(cell.Text):
		if cell.Native == property.Text || (cell.Native == 0 && !isNull(cell.Text)) {
			e.hasDoubtfulText = true
		}
		return
	}

	e.values++
	if cell.Native == property.Text {
		e.strings++
		e.hasParquetText = e.hasParquetText || !cell.IsJSONString
	}

	isNumber := e.observeNumber(cell, record)
	e.observeBoolean(cell, record)
	p.observeTime(e, cell, isNumber, record)

	if !isNumber {
		p.observeList(e, cell.Text)
	}
}

func (e *TypeEvidence) observeNumber(cell Property, record []byte) (isNumber bool) {
	if e.numbers.isHopeless() {
		return false
	}

	_, mark, isNumber := parseCellNumber(cell, false)
	e.numbers.add(isNumber, cell.Text, record)
	e.marks[mark] = true

	if isNumber && !e.hasDecimals {
		e.hasDecimals = mark != markUnknown || strings.ContainsFunc(cell.Text, isCurrencySign)
	}

	return isNumber
}

func isCurrencySign(r rune) bool { return unicode.Is(unicode.Sc, r) }

func (e *TypeEvidence) observeBoolean(cell Property, record []byte) {
	if e.booleans.isHopeless() {
		return
	}

	truth, fits := parseBoolean(cell.Text)
	e.booleans.add(fits, cell.Text, record)

	switch {
	case !fits || isDigit(cell.Text[0]):
	case len(cell.Text) > 1:
		e.hasBooleanWord = true
	case truth:
		e.hasTrueLetter = true
	default:
		e.hasFalseLetter = true
	}
}

func (p *PropertyParser) observeTime(e *TypeEvidence, cell Property, isNumber bool, record []byte) {
	if e.times.isHopeless() {
		return
	}

	// Any number could be a Unix time. Only a pattern such as time_format=%Y%m%d makes one a time by its looks.
	text := []byte(cell.Text)

	var fits bool
	if !p.times.allowsUnix {
		_, fits = p.times.tryLayouts(text)
	}
	if !fits && !isNumber {
		_, err := p.standardTimes.parse(text)
		fits = err == nil
	}

	e.times.add(fits, cell.Text, record)
	if !fits && !isNumber && isDayMonthDate(text) {
		e.dayMonthDates++
	}
}

func (p *PropertyParser) observeList(e *TypeEvidence, text string) {
	if isBracketed(text) {
		if _, problem := p.lists.readArray(text); problem == "" {
			e.spelledLists++
			return
		}
	}

	switch {
	case isProse(text):
		e.prose++
	case strings.Contains(text, "|"):
		e.spelledLists++
	}
}

// Type returns the type that holds every cell, or 0 if they are all empty.
func (e *TypeEvidence) Type() property.Type {
	apparent := e.ApparentType()

	// A program that writes "12345" in quotes where it could have written a number mostly means a code.
	allMarkedAsText := e.values > 0 && e.strings == e.values && e.nativeLists == 0
	if !allMarkedAsText {
		return apparent
	}

	// But JSON can write a time only in quotes, and shops write prices so to keep them exact.
	needsQuotes := apparent == property.Time || (apparent == property.Number && e.hasDecimals)
	if needsQuotes && !e.hasParquetText {
		return apparent
	}

	return property.Text
}

// ApparentType is the Type that the cells would have if the format had marked none of them as text.
func (e *TypeEvidence) ApparentType() property.Type {
	switch {
	case e.nativeLists > 0:
		return property.List
	case e.values == 0 && !e.hasDoubtfulText:
		return 0
	case e.times.allFit():
		return property.Time
	case e.numbers.allFit():
		return property.Number
	case e.booleans.allFit() && e.looksBoolean():
		return property.Boolean
	case e.spelledLists > e.prose:
		return property.List
	default:
		return property.Text
	}
}

func (e *TypeEvidence) looksBoolean() bool {
	return e.hasBooleanWord || (e.hasTrueLetter && e.hasFalseLetter)
}

// MajorityType returns a type that most cells fit but not all, with its tally, or 0 if there is none.
func (e *TypeEvidence) MajorityType() (property.Type, Tally) {
	mostFit := func(t Tally) bool { return t.Misfits > 0 && isMajority(t.Fits, e.values) }

	switch {
	case mostFit(e.times):
		return property.Time, e.times
	case mostFit(e.numbers):
		return property.Number, e.numbers
	case mostFit(e.booleans) && e.looksBoolean():
		return property.Boolean, e.booleans
	default:
		return 0, Tally{}
	}
}

// NeedsTimeFormat reports whether the cells are dates that do not say which number is the day and which the month.
func (e *TypeEvidence) NeedsTimeFormat() bool { return isMajority(e.dayMonthDates, e.times.Misfits) }

// DecimalMarks says which decimal marks some numbers have that can be read in only one way, such as 1.5 and 1,5.
type DecimalMarks struct {
	Point, Comma bool
}

// With returns the marks that either has.
func (m DecimalMarks) With(other DecimalMarks) DecimalMarks {
	return DecimalMarks{Point: m.Point || other.Point, Comma: m.Comma || other.Comma}
}

// DecimalMarks returns those of the column's numbers.
func (e *TypeEvidence) DecimalMarks() DecimalMarks {
	return DecimalMarks{Point: e.marks[markPoint], Comma: e.marks[markComma]}
}

// ChooseDecimalMark settles 1,200 and 1.200 by the column's other numbers, or else by the marks of the upload's other
// columns, or else as in English. guess is one of those two if the column has the like, and it is taken for
// thousands on little evidence.
func (e *TypeEvidence) ChooseDecimalMark(ofUpload DecimalMarks) (decimalComma bool, guess string) {
	marks := e.DecimalMarks()
	if marks.Point != marks.Comma {
		return marks.Comma, ""
	}

	decimalComma = ofUpload.Comma && !ofUpload.Point

	switch {
	case decimalComma && e.marks[markAmbiguousPoint]:
		return true, "1.200"
	case ofUpload.Point == ofUpload.Comma && e.marks[markAmbiguousComma]:
		return false, "1,200"
	default:
		return decimalComma, ""
	}
}
