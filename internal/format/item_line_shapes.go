package format

import (
	"bytes"
	"regexp"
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

	if hasRaggedItems(rows) || hasItemsInOneCell(rows) || findPadding(rows) != "" {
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
	if irregular < fewRows || hasTableEvidence(rows) {
		return false
	}

	// Any two columns of numbers have some in common, so those need more than two lengths.
	startsWithNumber := slices.ContainsFunc(rows, func(r sampleRow) bool { return len(r.cells) > 0 && isNumber(r.cells[0]) })
	if 10*irregular < len(rows) {
		return !startsWithNumber && hasItemsBeyondPairs(rows)
	}
	if len(counts) <= 2 {
		return !startsWithNumber && sharesValues(rows)
	}

	isEvident := (irregular >= manyRows && 4*irregular >= len(rows)) || (len(rows) >= convincingRows && 2*irregular >= len(rows))
	return isEvident || sharesValues(rows)
}

// hasItemsBeyondPairs reports whether the few rows with more than two cells have more of the same there.
func hasItemsBeyondPairs(rows []sampleRow) bool {
	firsts := map[string]bool{}
	var beyond [][]byte
	for _, r := range rows {
		cells := withoutPadding(r.cells)
		if len(cells) > 0 {
			firsts[string(cells[0])] = true
		}
		beyond = append(beyond, cells[min(len(cells), 2):]...)
	}

	return commonWidth(rows) == 2 && len(beyond) > 1 && atLeastHalf(beyond, func(text []byte) bool { return firsts[string(text)] })
}

func withoutPadding(cells [][]byte) [][]byte {
	for len(cells) > 0 && len(cells[len(cells)-1]) == 0 {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// filledCells returns the cells of a column that hold something, from rows of any length.
func filledCells(rows []sampleRow, column int) [][]byte {
	var cells [][]byte
	for _, r := range rows {
		if column < len(r.cells) && isFilled(r.cells[column]) {
			cells = append(cells, r.cells[column])
		}
	}
	return cells
}

// hasTableEvidence reports whether the third or fourth column holds ratings or times, unlike the second.
func hasTableEvidence(rows []sampleRow) bool {
	first, second := filledCells(rows, 0), filledCells(rows, 1)
	for _, cells := range [][][]byte{filledCells(rows, 2), filledCells(rows, 3)} {
		switch {
		case atLeastHalf(cells, isRecentTime) && !atLeastHalf(second, isRecentTime):
			return true
		case atLeastHalf(cells, isNumber) && !atLeastHalf(second, isNumber):
			return true
		case nearlyAll(cells, isOnRatingScale) && (!atLeastHalf(first, isOnRatingScale) || !atLeastHalf(second, isOnRatingScale)):
			return true
		}
	}
	return false
}

// sharesValues reports whether many cells have a value that another column has too. Numbers in the first of three or more
// columns do not count, since they may be users, who can be numbered as the items are.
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
				shared += oneIf(columnOf[string(text)] == elsewhere)
			}
		}
	}
	return shared > 0 && 3*shared >= filled
}

// isOneVocabulary reports whether each column has values that the next has too, and none holds fractions or times.
func isOneVocabulary(rows []sampleRow) bool {
	width := min(commonWidth(rows), maxListedColumns)

	columns := make([][][]byte, width)
	for column := range columns {
		columns[column] = filledCells(rows, column)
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
		overlaps += oneIf(together < countDistinct(columns[column])+countDistinct(columns[column+1]))
	}

	hasTimes := slices.ContainsFunc(columns, func(cells [][]byte) bool { return atLeastHalf(cells, isRecentTime) })
	return !hasTimes && 4*overlaps >= 3*(width-2) && (!atLeastHalf(all, isNumber) || haveLikeSizes(columns[1:]))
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

// findPadding returns the number with which sequences of different lengths have been padded to one, or "".
func findPadding(rows []sampleRow) string {
	const minWidth = 4
	if commonWidth(rows) < minWidth {
		return ""
	}

	for _, padding := range []string{"0", "-1"} {
		if isPaddedWith(rows, padding) {
			return padding
		}
	}
	return ""
}

// isPaddedWith reports whether many rows start or end in a run of some text, of differing lengths, and next to none has
// it elsewhere.
func isPaddedWith(rows []sampleRow, padding string) bool {
	isPadding := func(text []byte) bool { return string(text) == padding }

	var others, thirds [][]byte
	var padded, mixed int
	lengths := map[int]bool{}
	for _, r := range rows {
		cells := r.cells
		for len(cells) > 0 && isPadding(cells[0]) {
			cells = cells[1:]
		}
		for len(cells) > 0 && isPadding(cells[len(cells)-1]) {
			cells = cells[:len(cells)-1]
		}

		lengths[len(cells)] = true
		padded += oneIf(len(cells) < len(r.cells))
		mixed += oneIf(slices.ContainsFunc(cells, isPadding))

		others = append(others, cells...)
		if len(r.cells) > 2 && !isPadding(r.cells[2]) {
			thirds = append(thirds, r.cells[2])
		}
	}

	// Ratings of 0 and times of 0 are no padding, and neither are the flags of a matrix.
	areRatings := nearlyAll(thirds, isOnRatingScale) && !nearlyAll(others, isOnRatingScale)
	isTable := areRatings || slices.ContainsFunc(others, isFraction) || slices.ContainsFunc(others, isRecentTime)
	return isMajority(padded, len(rows)) && 10*mixed <= len(rows) && len(lengths) > 1 && !isTable
}

// hasItemsInOneCell reports whether rows are a user and then a cell such as "a,b,c".
func hasItemsInOneCell(rows []sampleRow) bool {
	if commonWidth(rows) != 2 {
		return false
	}

	var cells [][]byte
	for _, r := range rows {
		if len(r.cells) == 2 {
			cells = append(cells, r.cells[1])
		}
	}
	if atLeastHalf(cells, isListInBrackets) {
		return true
	}

	const oneIn = 4
	separator := []byte(innerSeparator(cells, max(len(cells)/oneIn, 1)))
	if len(rows) < convincingRows || len(separator) == 0 {
		return false
	}

	var pieces [][]byte
	lengths := map[int]bool{}
	for _, text := range cells {
		lengths[bytes.Count(text, separator)] = true
		for piece := range bytes.SplitSeq(text, separator) {
			pieces = append(pieces, bytes.TrimSpace(piece))
		}
	}

	// Few items make many lists, whereas titles with commas have more pieces than there are titles.
	hasProse := func(text []byte) bool { return bytes.Contains(text, []byte(", ")) }
	return countDistinct(pieces) < countDistinct(cells) || (len(lengths) > 2 && !slices.ContainsFunc(cells, hasProse))
}

// listInBrackets matches the start of a list as a data frame writes it, or all of an empty one or one of a single number.
var listInBrackets = regexp.MustCompile(`^\[(['"]|\d+[,\]]|\]$)`)

func isListInBrackets(text []byte) bool {
	return bytes.HasSuffix(text, []byte("]")) && listInBrackets.Match(text)
}

// innerSeparator returns what stands between the items within so many of some cells at least, or "". A space counts only
// between codes, since names have spaces of their own.
func innerSeparator(cells [][]byte, atLeast int) string {
	if atLeastHalf(cells, isListInBrackets) {
		return comma.text
	}

	for _, separator := range []string{",", "|", ";"} {
		has := func(text []byte) bool { return bytes.Contains(text, []byte(separator)) }
		if atMostFail(cells, has, len(cells)-atLeast) {
			return separator
		}
	}

	if atMostFail(cells, areCodes, len(cells)-atLeast) {
		return space.text
	}
	return ""
}

// areCodes reports whether a text is several words that each have a digit.
func areCodes(text []byte) bool {
	words := bytes.Fields(text)
	return len(words) > 1 && allPass(words, hasDigit)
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

	if padding := findPadding(rows); padding != "" {
		advice += ", and missing=" + padding + " if that only pads the lines"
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
