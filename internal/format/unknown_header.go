package format

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A header that does not name the required fields is told from data by how its cells differ from those below them.

var (
	// typicalColumnName matches the likes of dealId, deal_id and column_1.
	typicalColumnName = regexp.MustCompile(`[a-z]I[dD]$|[_ -](?i:id)$|^(?i:id|(col|column|field|_c)[_ ]?\d+)$`)
	plainWords        = regexp.MustCompile(`^\pL[\pL _.()-]*$`)
)

// convincingRows is how many rows of numbers it takes for a word above them to be more than chance.
const convincingRows = 5

// looksLikeHeader reports whether the first row is evidently a header, though it does not name the required fields.
func (rs *readState) looksLikeHeader(sample []sampleRow) bool {
	if recursBelow(sample) {
		return false
	}
	return rs.hasOnlyPlainNames(sample) || rs.isUnlikeTheRest(sample) || isNumberedSeries(sample) || declaresTypes(sample)
}

// skipToUnknownHeader drops the captions above a row that looks like a header, if there is one. They have one cell each.
func (rs *readState) skipToUnknownHeader(sample []sampleRow) []sampleRow {
	i := slices.IndexFunc(sample, func(r sampleRow) bool { return countFilled(r.cells) > 1 })
	if i <= 0 || i > maxPreambleRows || rs.Header != nil || len(sample[i].cells) != commonWidth(sample) {
		return sample
	}

	if rs.looksLikeHeader(sample[i:]) {
		return sample[i:]
	}
	return sample
}

// recursBelow reports whether most of the first row's words come again in other rows, as a basket's items do.
func recursBelow(sample []sampleRow) bool {
	const maxRows = 100

	first := sample[0].cells[:min(len(sample[0].cells), maxListedColumns)]

	recurs := map[string]bool{}
	for _, text := range first {
		if isWording(text) {
			recurs[string(text)] = false
		}
	}

	count := 0
	for _, r := range sample[1:min(len(sample), maxRows)] {
		if slices.EqualFunc(r.cells, sample[0].cells, bytes.Equal) { // Joined files have their header again.
			continue
		}

		for _, text := range r.cells {
			if seen, isWord := recurs[string(text)]; isWord && !seen {
				recurs[string(text)] = true
				count++
			}
		}
	}
	return isMajority(count, countFilled(first))
}

// hasOnlyPlainNames reports whether every filled cell of the first row could be a name, and has no digits. Beyond that,
// one of them must surely be a name, or all of them must stand above numbers or codes.
func (rs *readState) hasOnlyPlainNames(sample []sampleRow) bool {
	var filled, aboveDigits int
	hasSureName := false
	for column, text := range sample[0].cells {
		if len(text) == 0 {
			continue
		}
		filled++

		below := summarizeColumn(sample, column)
		isName := typicalColumnName.Match(text) || rs.schema.fieldByTellingName(string(text)) >= 0
		if below.repeatsFirstRow || missingNumber.Match(text) || (!isName && !plainWords.Match(text)) {
			return false
		}
		if isName {
			hasSureName = true
		}

		if below.nearlyAllHaveDigits() {
			aboveDigits++
			if below.rows >= convincingRows || rs.isTypedColumn(column) {
				hasSureName = true
			}
		}
	}
	return filled > 1 && (hasSureName || aboveDigits == filled)
}

// A columnSummary describes the cells below one cell of the first row.
type columnSummary struct {
	rows            int // only those as wide as the first
	withDigits      int
	repeatsFirstRow bool
}

func summarizeColumn(sample []sampleRow, column int) columnSummary {
	first := sample[0].cells

	var summary columnSummary
	for _, r := range sample[1:] {
		if len(r.cells) != len(first) {
			continue
		}

		summary.rows++
		if hasDigit(r.cells[column]) {
			summary.withDigits++
		}
		if !summary.repeatsFirstRow {
			summary.repeatsFirstRow = bytes.Equal(r.cells[column], first[column])
		}
	}
	return summary
}

func (c columnSummary) nearlyAllHaveDigits() bool { return c.rows > 0 && 10*c.withDigits >= 9*c.rows }

// isUnlikeTheRest weighs the first row's cells that differ from those below them against the cells that are like them.
// It finds the headers whose names have digits or punctuation, such as "Tax 1 Name" and "配送费（元）".
func (rs *readState) isUnlikeTheRest(sample []sampleRow) bool {
	const maxRows = 100

	first := sample[0].cells
	sample = sample[:min(len(sample), maxRows)]

	// A lone cell above a wider table is a caption.
	if countFilled(first) < 2 && commonWidth(sample) > 1 {
		return false
	}

	// weaklyUnlike counts those of the unlike cells that are only a plain word above codes, as "ann" is above u1 and u2.
	var unlike, weaklyUnlike, like, names int
	var hasNameAboveNumbers, hasWordAboveManyNumbers bool
	for column, text := range first[:min(len(first), maxListedColumns)] {
		below := cellsBelow(sample, column)
		if len(text) == 0 || len(below) == 0 {
			continue
		}

		isName := isColumnName(text) && !atLeastHalf(below, isColumnName)

		switch {
		case isRecentTime(text) && nearlyAll(below, isRecentTime):
			return false
		case isLikeCells(text, below):
			like++
		case isUnlikeCells(text, below) && (len(below) > 1 || isName || isMeasurement(below[0])):
			unlike++
			weaklyUnlike += oneIf(!isName && !isMeasurement(below[0]))
			hasNameAboveNumbers = hasNameAboveNumbers || isName
			hasWordAboveManyNumbers = hasWordAboveManyNumbers || len(below) >= convincingRows || rs.isTypedColumn(column)
		case isName && len(below) > 1 && !repeatsEarlierCell(first, column):
			names++
		}
	}

	if like > 0 {
		// The rest may be named by numbers, such as years. But "guest_user,5,4" is no such header.
		unlike -= weaklyUnlike
		return (unlike > 1 && unlike+names > like) || (hasNameAboveNumbers && rs.hasSureName(first))
	}
	return unlike+names > 1 || hasNameAboveNumbers || hasWordAboveManyNumbers
}

// repeatsEarlierCell reports whether a row has a cell twice but for its spelling, as it has a product's slug and its title.
func repeatsEarlierCell(cells [][]byte, column int) bool {
	folded := foldName(string(cells[column]))
	return slices.ContainsFunc(cells[:column], func(text []byte) bool { return foldName(string(text)) == folded })
}

// declaresTypes reports whether the first row has a cell such as src:token, unlike most of those below it.
func declaresTypes(sample []sampleRow) bool {
	hasType := func(text []byte) bool {
		_, declared := cutDeclaredType(string(text))
		return declared != ""
	}

	first := sample[0].cells
	if !slices.ContainsFunc(first[:min(len(first), maxListedColumns)], hasType) {
		return false
	}

	column := slices.IndexFunc(first, hasType)
	return !atLeastHalf(cellsBelow(sample, column), hasType)
}

// hasSureName reports whether a row has a cell such as user or deal_id, which is all but never data.
func (rs *readState) hasSureName(cells [][]byte) bool {
	return slices.ContainsFunc(cells, func(text []byte) bool {
		f := rs.schema.fieldByTellingName(string(text))
		return typicalColumnName.Match(text) || (f >= 0 && rs.schema.fields[f].hasOwnName(string(text)))
	})
}

// cellsBelow returns the filled cells of a column below the first row. It leaves out the copies of that row, which
// joined files have.
func cellsBelow(sample []sampleRow, column int) [][]byte {
	var below [][]byte
	for _, r := range sample[1:] {
		if column < len(r.cells) && isFilled(r.cells[column]) && !slices.EqualFunc(r.cells, sample[0].cells, bytes.Equal) {
			below = append(below, r.cells[column])
		}
	}
	return below
}

// isLikeCells reports whether a cell is evidently data, as those below it are.
func isLikeCells(text []byte, below [][]byte) bool {
	if isMeasurement(text) || missingNumber.Match(text) || isCode(text) {
		return true
	}

	// This takes u7 for like u12, and a word for like only itself.
	pattern := withoutDigits(text)
	return slices.ContainsFunc(below, func(other []byte) bool {
		return hasDigit(other) == hasDigit(text) && bytes.Equal(withoutDigits(other), pattern)
	})
}

// isUnlikeCells reports whether a cell is a word above numbers or dates, or one without digits above codes.
func isUnlikeCells(text []byte, below [][]byte) bool {
	if !bytes.ContainsFunc(text, unicode.IsLetter) {
		return false
	}
	return nearlyAll(below, isMeasurement) || (!hasDigit(text) && nearlyAll(below, hasDigit))
}

func withoutDigits(text []byte) []byte { return slices.DeleteFunc(bytes.Clone(text), isDigit) }

// isCode reports whether a text has too many digits for a name, as B00005N7P0 has. Those of sales_2024 are not.
func isCode(text []byte) bool {
	digits := len(text) - len(withoutDigits(text))
	return digits > 2 && 2*digits > len(text)
}

// isNumberedSeries reports whether the first row is 0, 1, 2… or V1, V2, V3…, as pandas and R name the columns of a frame
// that has no names. That could be data too, so the rows below must differ from it.
func isNumberedSeries(sample []sampleRow) bool {
	const convincingColumns = 4

	first := sample[0].cells
	hasIndex := len(first) > 0 && len(first[0]) == 0 // The frame's index has no name.
	if hasIndex {
		first = first[1:]
	}
	if len(first) < 2 || len(sample) < 2 {
		return false
	}

	prefix := withoutDigits(first[0])
	start := oneIf(len(prefix) > 0 && bytes.HasSuffix(first[0], []byte("1")))
	for i, text := range first {
		if string(text) != string(prefix)+strconv.Itoa(start+i) {
			return false
		}
	}

	isSameSort := isNumber
	if len(prefix) > 0 {
		isSameSort = func(text []byte) bool { return bytes.Equal(withoutDigits(text), prefix) }
	}

	var hasOtherSort, hasSameSort bool
	for column := range sample[0].cells[:min(len(sample[0].cells), maxListedColumns)] {
		below := cellsBelow(sample, column)
		if slices.ContainsFunc(below, isSameSort) {
			hasSameSort = true
			hasOtherSort = hasOtherSort || (len(first) >= convincingColumns && nearlyAll(below, isRecentTime))
		} else if len(below) > 0 {
			hasOtherSort = true
		}
	}

	// Plain numbers are the same sort as most data, so for those one other column is enough.
	return hasIndex || (hasOtherSort && (len(prefix) == 0 || !hasSameSort))
}

var (
	// lastNameWords end the names of many columns, whatever comes before them.
	lastNameWords = []string{
		"id", "ids", "name", "title", "code", "number", "date", "time", "type", "email", "price", "qty", "quantity", "count",
		"amount", "sku", "rating", "score", "category", "description",
	}
	// nameWords make a name only with each other, since key-ring and test_user are data. "s" is the end of "Item(s)".
	nameWords = slices.Concat(lastNameWords, []string{
		"user", "item", "items", "s", "product", "products", "customer", "order", "session", "basket", "transaction", "key", "no",
		"column", "col", "list", "line",
	})
	// chineseNameWords may be any part of a name.
	chineseNameWords = []string{
		"用户", "客户", "会员", "买家", "顾客", "商品", "产品", "物品", "电影", "店铺", "订单", "名称", "品名", "姓名", "昵称", "编号",
		"编码", "货号", "时间", "日期", "评分", "价格", "数量", "类型", "类别", "标题", "描述", "内容", "地址", "备注",
	}
)

// isColumnName reports whether a text is short, and made as the names of columns commonly are.
func isColumnName(text []byte) bool {
	const maxNameBytes, maxWords = 48, 3
	if len(text) > maxNameBytes {
		return false
	}

	words := wordsOfName(string(text))
	if len(words) == 0 || len(words) > maxWords {
		return false
	}

	isOther := func(word string) bool { return !slices.Contains(nameWords, word) }
	return slices.Contains(lastNameWords, words[len(words)-1]) || !slices.ContainsFunc(words, isOther) ||
		hasAnyWord(words, chineseNameWords)
}

// wordInName matches a run of capitals, a word that may start with one, or a run of letters that have no case.
var wordInName = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+|\p{Lo}+`)

// wordsOfName returns the words of a name such as dealID, deal_id or "Deal ID 2", in lower case.
func wordsOfName(name string) []string {
	name, _ = cutDeclaredType(name)

	words := wordInName.FindAllString(name, -1)
	for i, word := range words {
		words[i] = strings.ToLower(word)
	}
	return words
}

// hasWord reports whether a word is among a name's. Chinese has no spaces, so such a word may be a part of one.
func hasWord(words []string, word string) bool {
	if word[0] <= unicode.MaxASCII {
		return slices.Contains(words, word)
	}
	return slices.ContainsFunc(words, func(other string) bool { return strings.Contains(other, word) })
}

func hasAnyWord(words, wanted []string) bool {
	return slices.ContainsFunc(wanted, func(word string) bool { return hasWord(words, word) })
}
