package format

import (
	"bytes"
	"slices"
)

// These functions tell, by a file's first rows, that its lines hold several items each and need layout=.

// holdsItemLines reports whether some rows are lines of items: ragged ones, or ones of any shape in which the same
// values turn up in every column.
func holdsItemLines(columns []sampledColumn, rows []sampleRow) bool {
	// A header that names each column, and does not merely number them, is a table's.
	isOutgrown := slices.ContainsFunc(rows, func(r sampleRow) bool { return len(r.cells) > len(columns) })
	if len(columns) > 2 && !isOutgrown {
		last := columns[len(columns)-1].name
		if last != "" && !isDigit(last[len(last)-1]) {
			return false
		}
	}

	if hasRaggedItems(rows) || hasItemsInOneCell(rows) {
		return true
	}
	return commonWidth(rows) > 2 && !hasTableEvidence(rows) && isOneVocabulary(rows)
}

// hasRaggedItems reports whether rows differ in length, other than as those of a table with some broken rows do.
// Empty cells at the end do not count, since a spreadsheet pads short rows with them.
func hasRaggedItems(rows []sampleRow) bool {
	const fewRows, manyRows = 2, 10

	counts := map[int]int{}
	mostCommon := 0
	for _, r := range rows {
		width := len(withoutPadding(r.cells))
		counts[width]++
		mostCommon = max(mostCommon, counts[width])
	}

	irregular := len(rows) - mostCommon - counts[0]
	if irregular < fewRows || 10*irregular < len(rows) || hasTableEvidence(rows) {
		return false
	}
	return (irregular >= manyRows && len(counts) > 2) || sharesValues(rows)
}

func withoutPadding(cells [][]byte) [][]byte {
	for len(cells) > 0 && len(cells[len(cells)-1]) == 0 {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// hasTableEvidence reports whether the third or fourth column holds ratings or times, unlike the second.
func hasTableEvidence(rows []sampleRow) bool {
	cellsOf := func(column int) [][]byte {
		var cells [][]byte
		for _, r := range rows {
			if column < len(r.cells) && isFilled(r.cells[column]) {
				cells = append(cells, r.cells[column])
			}
		}
		return cells
	}

	first, second := cellsOf(0), cellsOf(1)
	for _, cells := range [][][]byte{cellsOf(2), cellsOf(3)} {
		switch {
		case half(cells, isRecentTime) && !half(second, isRecentTime):
			return true
		case half(cells, isNumber) && !half(second, isNumber):
			return true
		case nearlyAll(cells, isOnRatingScale) && (!half(first, isOnRatingScale) || !half(second, isOnRatingScale)):
			return true
		}
	}
	return false
}

// sharesValues reports whether many cells have a value that another column has too. The first column counts only in a
// file of two, since it may hold users, who can be numbered as the items are.
func sharesValues(rows []sampleRow) bool {
	const elsewhere = -1

	first := 0
	if slices.ContainsFunc(rows, func(r sampleRow) bool { return len(r.cells) > 2 && isNumber(r.cells[0]) }) {
		first = 1
	}

	columnOf := map[string]int{}
	for _, r := range rows {
		for column := first; column < len(r.cells); column++ {
			text := r.cells[column]
			if earlier, ok := columnOf[string(text)]; !ok {
				columnOf[string(text)] = column
			} else if earlier != column {
				columnOf[string(text)] = elsewhere
			}
		}
	}

	var filled, shared int
	for _, r := range rows {
		for _, text := range r.cells[min(first, len(r.cells)):] {
			if isFilled(text) {
				filled++
				shared += scoreIf(columnOf[string(text)] == elsewhere)
			}
		}
	}
	return shared > 0 && 3*shared >= filled
}

// isOneVocabulary reports whether each column has values that the next has too, and none holds fractions or times.
func isOneVocabulary(rows []sampleRow) bool {
	width := min(commonWidth(rows), MaxListedColumns)

	columns := make([][][]byte, width)
	for _, r := range rows {
		for column, text := range r.cells[:min(len(r.cells), width)] {
			if isFilled(text) {
				columns[column] = append(columns[column], text)
			}
		}
	}

	// Flags and the cells of a matrix share their few values too.
	const minDistinct = 4
	all := slices.Concat(columns...)
	if countDistinct(all) < minDistinct || slices.ContainsFunc(all, isFraction) {
		return false
	}

	overlaps := 0
	for column := 1; column+1 < width; column++ {
		together := countDistinct(slices.Concat(columns[column], columns[column+1]))
		overlaps += scoreIf(together < countDistinct(columns[column])+countDistinct(columns[column+1]))
	}

	hasTimes := slices.ContainsFunc(columns, func(cells [][]byte) bool { return half(cells, isRecentTime) })
	return !hasTimes && 4*overlaps >= 3*(width-2) && (!half(all, isNumber) || hasZeroPadding(rows) || haveLikeSizes(columns[1:]))
}

// haveLikeSizes reports whether three or more columns of numbers have medians of about one size. Any two columns of small
// numbers have some in common.
func haveLikeSizes(columns [][][]byte) bool {
	var medians []float64
	for _, cells := range columns {
		var numbers []float64
		for _, text := range cells {
			if v, ok := numberIn(text); ok {
				numbers = append(numbers, v)
			}
		}

		if len(numbers) > 0 {
			slices.Sort(numbers)
			medians = append(medians, numbers[len(numbers)/2])
		}
	}
	return len(medians) >= 3 && slices.Max(medians) <= 4*slices.Min(medians)
}

// hasZeroPadding reports whether most rows start or end in zeros and have none elsewhere, as padded sequences do.
func hasZeroPadding(rows []sampleRow) bool {
	isZero := func(text []byte) bool { return string(text) == "0" }
	isNotZero := func(text []byte) bool { return !isZero(text) }

	padded := 0
	for _, r := range rows {
		start := slices.IndexFunc(r.cells, isNotZero)
		if start < 0 {
			continue
		}

		rest := r.cells[start:]
		end := slices.IndexFunc(rest, isZero)
		if (end < 0 && start > 0) || (end > 0 && !slices.ContainsFunc(rest[end:], isNotZero)) {
			padded++
		}
	}
	return isMajority(padded, len(rows))
}

// hasItemsInOneCell reports whether rows are a user and then a cell such as "a,b,c", with different numbers of items.
func hasItemsInOneCell(rows []sampleRow) bool {
	if len(rows) < convincingRows || commonWidth(rows) != 2 {
		return false
	}

	var cells [][]byte
	for _, r := range rows {
		if len(r.cells) == 2 {
			cells = append(cells, r.cells[1])
		}
	}

	// A comma with a space after it is more likely a title's.
	separator := innerSeparator(cells)
	hasProse := func(text []byte) bool { return !isBracketed(string(text)) && bytes.Contains(text, []byte(", ")) }
	if separator == "" || half(cells, hasProse) {
		return false
	}

	lengths := map[int]bool{}
	for _, text := range cells {
		lengths[bytes.Count(text, []byte(separator))] = true
	}
	return len(lengths) > 2
}

// innerSeparator returns what stands between the items within most of some cells, or "". A space counts only between
// codes, since names have spaces of their own.
func innerSeparator(cells [][]byte) string {
	for _, separator := range []string{",", "|", ";"} {
		if half(cells, func(text []byte) bool { return bytes.Contains(text, []byte(separator)) }) {
			return separator
		}
	}

	areCodes := func(text []byte) bool {
		words := bytes.Fields(text)
		return len(words) > 1 && atMostFail(words, hasDigit, 0)
	}
	if half(cells, areCodes) {
		return space.text
	}
	return ""
}

// adviseOnLayout returns the remedy for a file of such lines, with the likelier layout first.
func adviseOnLayout(rows []sampleRow) string {
	const (
		baskets = "layout=baskets if each line is one basket's items"
		lists   = "layout=lists if each line is a user and then that user's items"
	)

	advice := "give " + baskets + ", or " + lists
	if startsWithUsers(rows) {
		advice = "give " + lists + ", or " + baskets
	}

	if hasZeroPadding(rows) {
		advice += ", and missing=0 if zeros only pad the lines"
	}
	return advice
}

// startsWithUsers reports whether no two rows start with the same cell, as those of different users would not.
func startsWithUsers(rows []sampleRow) bool {
	var firsts [][]byte
	others := map[string]bool{}
	for _, r := range rows {
		if len(r.cells) == 0 {
			continue
		}

		firsts = append(firsts, r.cells[0])
		for _, text := range r.cells[1:] {
			others[string(text)] = true
		}
	}

	isItem := func(text []byte) bool { return others[string(text)] && !isNumber(text) }
	return countDistinct(firsts) == len(firsts) && !slices.ContainsFunc(firsts, isItem)
}
