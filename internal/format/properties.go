package format

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/covisit/covisit/internal/property"
)

// A kind whose schema takes properties gets the cells that its fields leave over, each under its column's name. Such
// cells were once ignored, so nothing in them makes a row bad or a file unusable. What cannot be read is noted.

// The limits on properties.
const (
	// MaxPropertyColumns is how many differently named columns or keys of an upload are looked at.
	MaxPropertyColumns = 1000

	maxPropertyNameBytes = 128
	maxPropertyBytes     = 16 << 10
	maxListElements      = 1000
)

const (
	// propertiesObject is the column or key whose value is an object of properties.
	propertiesObject = "properties"
	// spareID is the property that a column named "id" becomes.
	spareID = "source_id"
)

// Property is one record's cell for a property, before the property's type is known.
type Property struct {
	Name string
	// Text is trimmed, and is empty for an empty cell or a null. For a native list it is a JSON array.
	Text string
	// Native is the type that the file's format gives the cell. It is 0 in delimited text, and in a workbook but for a
	// number with decimals. For a string in JSON it is Text.
	Native property.Type
	// IsJSONString says that a native text may yet stand for a time or an exact decimal, for which JSON has no types.
	IsJSONString bool
	// Problem, unless empty, says why no type could hold the value, as in "holds a NUL character". Text is then empty.
	Problem string
}

// These are the values of Property.Problem.
var (
	problemTooLong      = fmt.Sprintf("is longer than the limit of %d bytes", maxPropertyBytes)
	problemManyElements = fmt.Sprintf("has more than the limit of %d elements", maxListElements)
)

const (
	problemNUL     = "holds a NUL character"
	problemNotUTF8 = "is not valid UTF-8"
	problemNested  = "is an object, or an array that holds objects or arrays"
	problemRowFull = "is in a row whose properties are longer than the limit on a line"
)

// newProperty returns the property for a cell's text.
func newProperty(name string, text []byte, native property.Type) Property {
	text = bytes.TrimSpace(text)

	switch {
	case len(text) > maxPropertyBytes:
		return Property{Name: name, Problem: problemTooLong}
	case bytes.IndexByte(text, 0) >= 0:
		return Property{Name: name, Problem: problemNUL}
	case !utf8.Valid(text):
		return Property{Name: name, Problem: problemNotUTF8}
	default:
		return Property{Name: name, Text: string(text), Native: native}
	}
}

// addTextProperty adds a cell that is no list to the row's properties.
func (rs *readState) addTextProperty(r *row, name string, text []byte, native property.Type) {
	if name == propertiesObject {
		rs.addPropertiesObject(r, text)
		return
	}

	rs.addProperty(r, newProperty(name, text, native))
}

func (rs *readState) addProperty(r *row, p Property) {
	if len(r.properties) == MaxPropertyColumns {
		rs.noteTooManyColumns()
		return
	}

	// Parquet has no lines to bound a row, and columns= can name one column many times.
	if r.propertyBytes+len(p.Text) > rs.Limits.LineBytes {
		p = Property{Name: p.Name, Problem: problemRowFull}
	}

	r.propertyBytes += len(p.Text)
	r.properties = append(r.properties, p)
}

func (rs *readState) noteTooManyColumns() {
	rs.note("A row has more than %d columns or keys for properties, and the rest were not read. "+
		"Choose among them with columns=.", MaxPropertyColumns)
}

// CheckItemProperty says why a property of items cannot have a name, if it cannot.
func CheckItemProperty(name string) error { return itemKind.schema.checkPropertyName(name) }

func (s *schema) checkPropertyName(name string) error {
	switch {
	case name == "":
		return errors.New("the name is empty")
	case len(name) > maxPropertyNameBytes:
		return fmt.Errorf("the name is longer than the limit of %d bytes", maxPropertyNameBytes)
	case !utf8.ValidString(name):
		return errors.New("the name is not valid UTF-8")
	case strings.ContainsFunc(name, unicode.IsControl):
		return errors.New("the name holds a control character")
	case name != trimName(name):
		return errors.New("the name starts or ends with a space")
	case s.isReserved(name):
		return fmt.Errorf("no property may be named %s, id or %s",
			strings.Join(slices.Concat(s.fieldNames(), s.reservedNames), ", "), propertiesObject)
	default:
		return nil
	}
}

// isReserved ignores case and punctuation as a header does, or an export could not be uploaded again.
func (s *schema) isReserved(name string) bool {
	folded := foldName(name)

	return folded == "id" || folded == propertiesObject || slices.Contains(s.reservedNames, folded) ||
		slices.ContainsFunc(s.fields, func(f field) bool { return f.hasOwnName(name) })
}

func trimName(name string) string {
	return strings.TrimFunc(name, func(r rune) bool { return r == '\ufeff' || unicode.IsSpace(r) })
}

// lineBreaksToSpaces joins the lines of a header cell that was wrapped in a spreadsheet.
var lineBreaksToSpaces = strings.NewReplacer("\r\n", " ", "\n", " ", "\r", " ", "\t", " ")

// propertyName returns the name of the property that a spare column or key makes, which may be propertiesObject.
func (s *schema) propertyName(column string) (string, error) {
	switch foldName(column) {
	case "id":
		return spareID, nil
	case propertiesObject:
		return propertiesObject, nil
	}

	column, _ = cutDeclaredType(column)
	name := lineBreaksToSpaces.Replace(trimName(column))

	return name, s.checkPropertyName(name)
}

// A propertyChoice is the column that columns= gives a property.
type propertyChoice struct {
	property string
	columnChoice
}

// A propertyColumn is a table's column that holds a property.
type propertyColumn struct {
	name   string
	column int
	// native is Property.Native for the current row's cell, which a workbook sets.
	native property.Type
}

// An unreadColumn is a spare column that can be no property. It is worth its note only if it holds something.
type unreadColumn struct {
	column int
	note   string
	noted  bool
}

// placeProperties finds the columns of the properties, once those of the fields are known.
func (t *table) placeProperties(fieldColumns []int, line int, rs *readState) error {
	taken := slices.Clone(fieldColumns)
	for _, choice := range rs.propertyChoices {
		column, err := t.findColumn(choice, line)
		if err != nil {
			return err
		}

		t.properties = append(t.properties, propertyColumn{name: choice.property, column: column})
		taken = append(taken, column)
	}

	if !rs.takesSpareColumns {
		return nil
	}

	width := t.width
	if t.header != nil {
		width = min(width, len(t.header))
	}

	spare := 0
	for column := range width {
		if slices.Contains(taken, column) {
			continue
		}

		spare++
		if spare > MaxPropertyColumns {
			t.hasTooManyColumns = true
			break
		}

		if t.header == nil {
			t.unread = append(t.unread, unreadColumn{column: column, note: "The file has no header, so its spare columns " +
				"were not read. To keep them as properties, add a header, or name them, as in " +
				rs.schema.exampleColumns() + ",price:" + strconv.Itoa(width) + "."})
		} else {
			t.placeSpareColumn(column, rs.schema)
		}
	}

	return nil
}

func (t *table) placeSpareColumn(column int, s *schema) {
	name, err := s.propertyName(string(t.header[column]))
	if err == nil && slices.ContainsFunc(t.properties, func(p propertyColumn) bool { return p.name == name }) {
		err = fmt.Errorf("another column is the property %s already", quote(name))
	}

	if err != nil {
		t.unread = append(t.unread, unreadColumn{column: column, note: fmt.Sprintf(
			"Column %d (%s) was not read: %v. To keep it as a property, rename it, or name it in columns=.",
			column+1, quote(t.header[column]), err)})
		return
	}

	t.properties = append(t.properties, propertyColumn{name: name, column: column})
}

// findColumn returns the column that columns= gives a property. As for a field, the exact spelling comes first.
func (t *table) findColumn(choice propertyChoice, line int) (int, error) {
	if choice.name == "" {
		if choice.position > t.width || (t.header != nil && choice.position > len(t.header)) {
			return 0, unusable("missing_column", line,
				"columns= puts %s in column %d, but the file has fewer; correct columns= or separator=",
				quote(choice.property), choice.position)
		}

		return choice.position - 1, nil
	}

	column := slices.IndexFunc(t.header, func(name []byte) bool { return string(name) == choice.name })
	if column < 0 {
		column = slices.IndexFunc(t.header, func(name []byte) bool { return choice.isNamed(string(name)) })
	}
	if column < 0 {
		return 0, unusable("missing_column", line,
			"columns= asks for %s, but the first row has %s; give one of those, or a position",
			quote(choice.name), quoteAll(t.header))
	}

	return column, nil
}

// fillProperties gives a row its properties, from cells of the right width.
func (t *table) fillProperties(r *row, cells [][]byte, rs *readState) {
	for _, p := range t.properties {
		text := cells[p.column]
		if string(text) == `\N` {
			text = nil
		}

		rs.addTextProperty(r, p.name, text, p.native)
	}

	for i := range t.unread {
		if unread := &t.unread[i]; !unread.noted && isFilled(cells[unread.column]) {
			rs.note("%s", unread.note)
			unread.noted = true
		}
	}

	if t.hasTooManyColumns {
		rs.noteTooManyColumns()
	}
}
