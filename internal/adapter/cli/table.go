package cli

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

// A column shows one thing of each row. One that is empty throughout is left out.
type column[Row any] struct {
	head    string
	cell    func(Row) string
	numeric bool
}

func text[Row any](head string, cell func(Row) string) column[Row] {
	return column[Row]{head: head, cell: func(row Row) string { return printable(cell(row)) }}
}

func number[Row any, N int | int64 | float64](head string, cell func(Row) N) column[Row] {
	return column[Row]{head: head, numeric: true, cell: func(row Row) string { return figure(float64(cell(row))) }}
}

// figure gives whole numbers in full, and others to four significant digits at least.
func figure(x float64) string {
	if x == math.Trunc(x) || math.Abs(x) >= 1000 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', 4, 64)
}

// printable keeps users' text from moving the cursor or reversing the line.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

// printTable aligns by width on the screen, which text/tabwriter gets wrong for Chinese.
func printTable[Row any](s session, rows []Row, ifEmpty string, columns ...column[Row]) {
	if len(rows) == 0 {
		s.note("%s", ifEmpty)
		return
	}
	lines := make([]string, 1+len(rows))
	for _, c := range columns {
		cells, width := []string{strings.ToUpper(c.head)}, 0
		for _, row := range rows {
			cells = append(cells, c.cell(row))
			width = max(width, uniseg.StringWidth(cells[len(cells)-1]))
		}
		if width == 0 {
			continue
		}
		for i, cell := range cells {
			if pad := strings.Repeat(" ", max(width, len(c.head))-uniseg.StringWidth(cell)); c.numeric {
				lines[i] += pad + cell + "  "
			} else {
				lines[i] += cell + pad + "  "
			}
		}
	}
	for _, line := range lines {
		fmt.Fprintln(s.Out, strings.TrimRight(line, " "))
	}
}
