package format

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/covisit/covisit/internal/property"
)

// PropertyParser reads cells as values of a given type. It is not safe for concurrent use.
type PropertyParser struct {
	// times follows time_format=. standardTimes has the spellings that need none, which another column may have.
	times, standardTimes *timeParser
	lists                listReader
}

// NewPropertyParser returns a parser that follows the upload parameters time_format= and timezone=, which may be "".
func NewPropertyParser(timeFormat, timezone string) (*PropertyParser, error) {
	times, err := newTimeParser(timeFormat, timezone)
	if err != nil {
		return nil, err
	}

	standard := &timeParser{zone: times.zone, layouts: defaultLayouts}

	return &PropertyParser{times: times, standardTimes: standard}, nil
}

// Parse returns a cell's value, which is unset for an empty cell, or false if the cell does not fit the type.
// decimalComma says that the cell's column writes 1,5 for one and a half.
func (p *PropertyParser) Parse(cell Property, t property.Type, decimalComma bool) (_ property.Value, fits bool) {
	switch {
	case cell.Text == "":
		return property.Value{}, true
	case t == property.List:
		return p.parseList(cell.Text)
	case cell.Native == property.List:
		return property.Value{}, false
	case t == property.Text:
		return property.NewText(cell.Text), true
	case isMissingValue(cell.Text):
		return property.Value{}, true
	}

	var value property.Value
	switch t {
	case property.Number:
		var number float64
		number, _, fits = parseCellNumber(cell, decimalComma)
		value = property.NewNumber(number)
	case property.Boolean:
		var truth bool
		truth, fits = parseBoolean(cell.Text)
		value = property.NewBoolean(truth)
	default:
		var instant time.Time
		instant, fits = p.parseTime(cell.Text)
		value = property.NewTime(instant)
	}

	if !fits {
		return property.Value{}, false
	}

	return value, true
}

func (p *PropertyParser) parseList(text string) (_ property.Value, fits bool) {
	elements, problem := p.lists.read(text)
	if len(elements) == 0 {
		return property.Value{}, problem == ""
	}

	return property.NewList(elements), true
}

func parseCellNumber(cell Property, decimalComma bool) (v float64, mark decimalMark, ok bool) {
	if cell.Native == property.Number {
		v, ok = parseNativeNumber(cell.Text)
		return v, markUnknown, ok
	}

	return parseTypedNumber(cell.Text, decimalComma)
}

// parseTime reads a date, a year, or a Unix time. Without time_format=, a small number is not taken for a moment in
// January 1970.
func (p *PropertyParser) parseTime(text string) (_ time.Time, ok bool) {
	const minUnixSeconds = 1e8

	number, isNumber := parseShortDecimal([]byte(text))
	if isNumber && p.times.format == "" && number < minUnixSeconds {
		year, err := time.ParseInLocation("2006", text, p.times.zone)
		return year, err == nil && year.Year() >= 1000
	}

	t, err := p.times.parse([]byte(text))
	if err != nil && p.times.format != "" {
		t, err = p.standardTimes.parse([]byte(text))
	}

	return t, err == nil
}

// A Converter gives the stored values of one property another type.
//
// Beside its value, a property may have a text that was set aside: what it was before an earlier conversion, or what
// did not fit. A conversion starts from that if there is one, and sets its text aside unless the new value keeps all
// of it. So no series of conversions loses anything.
type Converter struct {
	parser   *PropertyParser
	to       property.Type
	evidence TypeEvidence
}

// NewConverter returns a converter to a type, or to none for 0.
func (p *PropertyParser) NewConverter(to property.Type) *Converter {
	return &Converter{parser: p, to: to}
}

// Observe must see every value before any is converted to a number. As in an upload, the others settle the likes of 1.200.
func (c *Converter) Observe(value property.Value, setAside string) {
	_, mark, _ := parseTypedNumber(textToConvert(value, setAside), false)
	c.evidence.marks[mark] = true
}

// Convert returns the new value, and the text to set aside.
func (c *Converter) Convert(value property.Value, setAside string) (property.Value, string) {
	text := textToConvert(value, setAside)

	var converted property.Value
	if c.to != 0 {
		decimalComma, _ := c.evidence.ChooseDecimalMark(DecimalMarks{})
		converted, _ = c.parser.Parse(Property{Text: text}, c.to, decimalComma)
	}

	if spellValue(converted) == text {
		return converted, ""
	}

	return converted, text
}

func textToConvert(value property.Value, setAside string) string {
	if setAside != "" {
		return setAside
	}

	return spellValue(value)
}

// spellValue returns a text that Parse reads back as the value.
func spellValue(v property.Value) string {
	switch v.Type() {
	case property.Number:
		return string(property.AppendJSON(nil, v))
	case property.Boolean:
		return strconv.FormatBool(v.Boolean())
	case property.Time:
		return v.Time().Format(time.RFC3339Nano)
	case property.List:
		elements := slices.Collect(v.Elements())
		if joinsWithPipes(elements) {
			return strings.Join(elements, "|")
		}

		return string(property.AppendJSON(nil, v))
	default:
		return v.Text()
	}
}
