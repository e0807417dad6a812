package format

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
)

// An oddity is something in a good row that may well be unintended. The row is stored as it is, and a note says how to
// have it read otherwise.
type oddity struct {
	sort  oddSort
	field int
	text  []byte
}

type oddSort int

const (
	oddPlaceholder oddSort = iota // an ID such as NA
	oddFloatID                    // an ID such as 17850.0 or 1.2E+11
	oddTime                       // a Unix time in 1970
	oddCategories                 // a category with a comma
	oddRobot                      // a play by a robot
	oddProxy                      // a play that a proxy has passed on
)

// An oddityCount counts the rows with one sort of oddity in one field.
type oddityCount struct {
	sort  oddSort
	field int
	rows  int
	// These are of the first such row.
	line int
	text string
}

// markOdd is for a source or a decoder that has found an oddity.
func (r *row) markOdd(sort oddSort, f int, text []byte) {
	r.oddities = append(r.oddities, oddity{sort: sort, field: f, text: text})
}

// countOddities looks at a row that is delivered. What would hold for a whole column is looked for in the first rows only.
func (rs *readState) countOddities(r *row) {
	rs.records++

	for _, f := range rs.idFields {
		c := &r.cells[f]
		if c.present && len(c.text) > 0 && isPlaceholder(c.text) {
			r.markOdd(oddPlaceholder, f, c.text)
		}
	}
	if rs.records <= maxSampleRows {
		rs.markOddColumns(r)
	}

	for _, o := range r.oddities {
		rs.countOddity(o, r.line)
	}
}

func (rs *readState) countOddity(o oddity, line int) {
	// Each placeholder needs a missing= of its own.
	i := slices.IndexFunc(rs.oddities, func(c oddityCount) bool {
		return c.sort == o.sort && c.field == o.field && (o.sort != oddPlaceholder || c.text == string(o.text))
	})

	if i < 0 {
		i = len(rs.oddities)
		rs.oddities = append(rs.oddities, oddityCount{sort: o.sort, field: o.field, line: line, text: Shorten(o.text, maxIDBytes)})
	}
	rs.oddities[i].rows++
}

var floatID = regexp.MustCompile(`^\d+\.0$|^\d\.\d+[eE]\+\d\d$`)

func (rs *readState) markOddColumns(r *row) {
	for f := range r.cells {
		if !r.hasValue(f) {
			continue
		}

		text := r.cells[f].text
		holds := r.fields[f].holds

		switch {
		case holds == holdsID && bytes.IndexByte(text, '.') > 0 && floatID.Match(text):
			r.markOdd(oddFloatID, f, text)
		case holds == holdsTime && rs.TimeFormat == "" && isTimeIn1970(text):
			r.markOdd(oddTime, f, text)
		}
	}
}

// noteOddities adds a note for each that was counted.
func (rs *readState) noteOddities() {
	for _, c := range rs.oddities {
		if c.isWorthNoting(rs.records) {
			rs.note("%s", c.note(rs.schema.fields[c.field].name))
		}
	}
}

func (c oddityCount) isWorthNoting(records int) bool {
	const manyRows = 20

	switch {
	case c.sort == oddProxy:
		return isMajority(c.rows, records)
	case c.sort == oddPlaceholder && slices.Contains(namesForNobody, c.text):
		return c.rows >= manyRows
	default:
		return true
	}
}

func (c oddityCount) note(field string) string {
	example := fmt.Sprintf("%s on line %d", quote(c.text), c.line)

	switch c.sort {
	case oddPlaceholder:
		return fmt.Sprintf("The %s of %s is %s, first on line %d, which was read as one ID. If it means that there is none, "+
			"give missing=%s to read it as an empty cell.", field, countRows(c.rows), quote(c.text), c.line, c.text)
	case oddFloatID:
		return fmt.Sprintf("Some IDs of the %s are written as floating-point numbers, such as %s. An ID is kept as it is "+
			"written, so these do not match plain digits, and long ones have lost some. Save the column as text or integers.",
			field, example)
	case oddTime:
		return fmt.Sprintf("Some times are small numbers, such as %s, and were read as Unix seconds in about 1970. "+
			"If the column is no time, leave it out of columns=. If it is meant so, give time_format=unix.", example)
	case oddCategories:
		return fmt.Sprintf("The categories of %s hold a comma, such as %s, which was read as one category. "+
			"If commas part them, give category_separator=,", countRows(c.rows), example)
	case oddRobot:
		return fmt.Sprintf("Robots are among the users, in %s at least. The first is %s. To leave them out, give ignore_robots=true.",
			countRows(c.rows), example)
	default:
		return fmt.Sprintf("Most requests were passed on by a proxy, for an address such as %s, so their users are "+
			"the proxy's addresses. To tell users apart, give user_field=http_x_forwarded_for.", example)
	}
}

func countRows(rows int) string {
	if rows == 1 {
		return "1 row"
	}
	return fmt.Sprintf("%d rows", rows)
}
