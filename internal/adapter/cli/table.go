package cli

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/rivo/uniseg"
)

// A column of a table has a header, and gives the text of its cell in each row.
type column[Row any] struct {
	header     string
	cell       func(Row) string
	alignRight bool
}

func textColumn[Row any](header string, value func(Row) string) column[Row] {
	cell := func(row Row) string { return printable(value(row)) }
	return column[Row]{header: header, cell: cell}
}

func numberColumn[Row any, N int | int64 | float64](header string, value func(Row) N) column[Row] {
	cell := func(row Row) string { return formatNumber(float64(value(row))) }
	return column[Row]{header: header, cell: cell, alignRight: true}
}

// optionalNumberColumn is blank in the rows that have no value.
func optionalNumberColumn[Row any, N int64 | float64](header string, value func(Row) *N) column[Row] {
	cell := func(row Row) string {
		number := value(row)
		if number == nil {
			return ""
		}
		return formatNumber(float64(*number))
	}

	return column[Row]{header: header, cell: cell, alignRight: true}
}

// exactColumn shows an uploaded number, such as a price, without rounding it. It is blank in the rows that have none.
func exactColumn[Row any](header string, value func(Row) *float64) column[Row] {
	cell := func(row Row) string {
		number := value(row)
		if number == nil {
			return ""
		}
		return strconv.FormatFloat(*number, 'f', -1, 64)
	}

	return column[Row]{header: header, cell: cell, alignRight: true}
}

// shareColumn shows figures from 0 to 1 with equally many decimals, so that they are easy to compare.
func shareColumn[Row any](header string, value func(Row) float64) column[Row] {
	cell := func(row Row) string { return strconv.FormatFloat(value(row), 'f', 4, 64) }
	return column[Row]{header: header, cell: cell, alignRight: true}
}

// moneyColumn shows sums and means of money to the cent.
func moneyColumn[Row any](header string, value func(Row) float64) column[Row] {
	cell := func(row Row) string { return strconv.FormatFloat(value(row), 'f', 2, 64) }
	return column[Row]{header: header, cell: cell, alignRight: true}
}

// timeColumn is blank in the rows that have no time.
func timeColumn[Row any](header string, value func(Row) *time.Time) column[Row] {
	cell := func(row Row) string {
		at := value(row)
		if at == nil {
			return ""
		}
		return at.Format(time.RFC3339)
	}

	return column[Row]{header: header, cell: cell}
}

// namedValue is a row of a table that describes one thing.
type namedValue struct {
	name, value string
}

func (s session) printNamedValues(rows []namedValue) {
	printTable(s, rows, "",
		textColumn("name", func(r namedValue) string { return r.name }),
		textColumn("value", func(r namedValue) string { return r.value }),
	)
}

// printTable prints rows under a line of headers, leaving out any column whose cells are all empty. If there are no
// rows, it prints the note ifEmpty instead.
func printTable[Row any](s session, rows []Row, ifEmpty string, columns ...column[Row]) {
	if len(rows) == 0 {
		s.notef("%s", ifEmpty)
		return
	}

	lines := make([]string, 1+len(rows))
	for _, c := range columns {
		for i, cell := range c.render(rows) {
			lines[i] += cell + "  "
		}
	}

	for _, line := range lines {
		fmt.Fprintln(s.Out, strings.TrimRight(line, " "))
	}
}

// render returns the column's header and then its cells, padded to one width, or nil if every cell is empty. It
// measures width on the screen, which text/tabwriter gets wrong for wide characters such as Chinese ones.
func (c column[Row]) render(rows []Row) []string {
	cells := []string{printable(strings.ToUpper(c.header))} // A property's name is uploaded text too.
	widestCell := 0
	for _, row := range rows {
		cell := c.cell(row)
		cells = append(cells, cell)
		widestCell = max(widestCell, uniseg.StringWidth(cell))
	}
	if widestCell == 0 {
		return nil
	}

	width := max(widestCell, uniseg.StringWidth(cells[0]))
	for i, cell := range cells {
		padding := strings.Repeat(" ", width-uniseg.StringWidth(cell))
		if c.alignRight {
			cells[i] = padding + cell
		} else {
			cells[i] = cell + padding
		}
	}

	return cells
}

// formatNumber writes whole and large numbers without decimals, and others to four significant digits.
func formatNumber(x float64) string {
	if x == math.Trunc(x) || math.Abs(x) >= 1000 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', 4, 64)
}

func yesOrBlank(holds bool) string {
	if holds {
		return "yes"
	}
	return ""
}

// isControl reports whether uploaded text could use a character to move the cursor or reverse the line.
func isControl(r rune) bool {
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
}

// printable replaces control characters.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if isControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, s)
}
