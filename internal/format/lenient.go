package format

import (
	"errors"
	"fmt"
	"slices"
)

// A lenient field, such as an event's type, can spoil neither a file nor a row. It is read only by name, and has no say
// in finding the header or the separator. Of several columns with its names, the best-named is read. A cell that does
// not decode is left unset, and counted in a note.

// errNotScalar is why a lenient field's cell that is marked as unfit cannot be read.
var errNotScalar = errors.New("it is not a short string or a number")

// An unreadCell is a lenient field's cell that did not decode.
type unreadCell struct {
	field int
	line  int
	cause error
}

// lenientText returns the cell of a lenient field, unchecked. It is empty if the cell is absent, null or unfit.
func (r *row) lenientText(f int) []byte {
	c := &r.cells[f]

	switch {
	case !c.present || string(c.text) == `\N`:
		return nil
	case c.unfit:
		r.leaveUnset(f, errNotScalar)
		return nil
	default:
		return c.text
	}
}

// lenientID returns the ID in a lenient field, or nil.
func (r *row) lenientID(f int) []byte {
	text := r.lenientText(f)
	if len(text) == 0 {
		return nil
	}
	if isValidASCIIID(text) {
		return text
	}

	if err := checkID(text); err != nil {
		r.leaveUnset(f, err)
		return nil
	}
	return text
}

// leaveUnset records why the cell of a lenient field was not read.
func (r *row) leaveUnset(f int, cause error) {
	r.unread = append(r.unread, unreadCell{field: f, line: r.line, cause: cause})
}

// An unreadCount counts the cells of one field that were left unset.
type unreadCount struct {
	first unreadCell
	cells int
}

// countUnread counts the cells that were left unset in a row that is delivered.
func (rs *readState) countUnread(r *row) {
	for _, c := range r.unread {
		i := slices.IndexFunc(rs.unread, func(count unreadCount) bool { return count.first.field == c.field })
		if i < 0 {
			rs.unread = append(rs.unread, unreadCount{first: c, cells: 1})
		} else {
			rs.unread[i].cells++
		}
	}
}

// noteUnread adds a note for each field with cells that were left unset. These are few, and not subject to maxNotes.
func (rs *readState) noteUnread() {
	for _, count := range rs.unread {
		rs.notes = append(rs.notes, count.note(rs.schema.fields[count.first.field].name))
	}
}

func (c unreadCount) note(field string) string {
	return fmt.Sprintf("The %s of %s could not be read, and was left unset. The first is on line %d: %v.",
		field, countRows(c.cells), c.first.line, c.first.cause)
}

// rivalNote says that a lenient field was read from one column or key, and not from another.
func rivalNote(field, taken, passedOver string) string {
	return fmt.Sprintf("Both %s and %s could be the %s, and the first was read. To choose, give columns=.",
		quote(taken), quote(passedOver), field)
}

// bestNamed returns the column, among several that name a lenient field, whose name is the best. It notes the choice.
func (t *table) bestNamed(f *field, columns []int) int {
	rank := func(column int) int { return f.rank(string(t.header[column])) }
	columns = slices.SortedStableFunc(slices.Values(columns), func(a, b int) int { return rank(a) - rank(b) })

	t.notes = append(t.notes, rivalNote(f.name, string(t.header[columns[0]]), string(t.header[columns[1]])))
	return columns[0]
}

// placeLenientByName finds the lenient fields in a header whose other fields are placed by position.
func (t *table) placeLenientByName(columns []int, rs *readState) {
	for f := range rs.schema.fields {
		field := &rs.schema.fields[f]
		if !field.lenient {
			continue
		}

		matches := rs.columnsNaming(f, t.header)
		if len(matches) == 0 {
			continue
		}

		column := matches[0]
		if len(matches) > 1 {
			column = t.bestNamed(field, matches)
		}
		columns[f] = column

		other := slices.Index(columns, column)
		if other != f && !slices.Contains(rs.schema.fields[other].standIns, f) {
			t.notes = append(t.notes, fmt.Sprintf(
				"Under header=true, the column %s was also read as the %s, by its position. If it is not that, give columns=.",
				quote(t.header[column]), rs.schema.fields[other].name))
		}
	}
}

// dropUnreadableFallback is for an optional field that is not lenient, such as a rating. A column with only a fallback
// name may mean something else, and earlier releases ignored it, so it must not spoil a row either. If its cell fails
// the check, the field becomes absent.
func (r *row) dropUnreadableFallback(f int, check func(*row, int) error) {
	// This much is inlined, and is all that most files need.
	if r.cells[f].isFallback {
		r.dropIfUnreadable(f, check)
	}
}

func (r *row) dropIfUnreadable(f int, check func(*row, int) error) {
	c := &r.cells[f]
	if !c.present {
		return
	}

	err := errNotScalar
	if !c.unfit {
		err = check(r, f)
	}
	if err != nil {
		r.leaveUnset(f, err)
		c.present = false
	}
}

// These are checks for dropUnreadableFallback.

func checkNumberCell(r *row, f int) error {
	_, err := parseFormattedNumber(r.cells[f].text)
	return err
}

func checkTimeCell(r *row, f int) error {
	_, err := r.times.parse(r.trimmed(f))
	return err
}

func checkOptionalTimeCell(r *row, f int) error {
	if !r.hasValue(f) {
		return nil
	}
	return checkTimeCell(r, f)
}

func checkTextCell(r *row, f int) error { return checkText(r.cells[f].text) }

// refuseCell is for a source that knows a cell to be wrong. It rejects the row, unless the field cannot spoil one.
func (r *row) refuseCell(f int, cause error) {
	if !r.fields[f].lenient && (!r.cells[f].isFallback || r.fields[f].required) {
		r.check(f, cause)
		return
	}

	r.leaveUnset(f, cause)
	r.cells[f].present = false
}
