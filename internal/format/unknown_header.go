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
	// missingValue matches the words that stand in a data row for a number that is missing.
	missingValue = regexp.MustCompile(`^(?i:[+-]?(nan|inf|infinity)|null|none|nil|n/?a|\\N|[-?])$`)
)

// convincingRows is how many rows of numbers it takes for a word above them to be more than chance.
const convincingRows = 5

// looksLikeHeader reports whether the first row is evidently a header, though it does not name the required fields.
func (rs *readState) looksLikeHeader(sample []sampleRow) bool {
	return rs.hasOnlyPlainNames(sample) || rs.isUnlikeTheRest(sample) || isCountFromZero(sample)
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
		if below.repeatsFirstRow || missingValue.Match(text) || (!isName && !plainWords.Match(text)) {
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
	for column, text := range first[:min(len(first), MaxListedColumns)] {
		below := cellsBelow(sample, column)
		if len(text) == 0 || len(below) == 0 {
			continue
		}

		isName := isColumnName(text) && !half(below, isColumnName)

		switch {
		case isRecentTime(text) && nearlyAll(below, isRecentTime):
			return false
		case isLikeCells(text, below):
			like++
		case isUnlikeCells(text, below) && (len(below) > 1 || isName || isMeasurement(below[0])):
			unlike++
			weaklyUnlike += scoreIf(!isName && !isMeasurement(below[0]))
			hasNameAboveNumbers = hasNameAboveNumbers || isName
			hasWordAboveManyNumbers = hasWordAboveManyNumbers || len(below) >= convincingRows || rs.isTypedColumn(column)
		case isName && len(below) > 1:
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
	if isMeasurement(text) || missingValue.Match(text) || isCode(text) {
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

// isCountFromZero reports whether the first row is 0, 1, 2…, as pandas names the columns of a frame that has no names.
// That could be data too, so it takes a row of some length, or a column that has no numbers below it.
func isCountFromZero(sample []sampleRow) bool {
	const convincingColumns = 4

	first := sample[0].cells
	if len(first) > 0 && len(first[0]) == 0 { // The frame's index has no name.
		first = first[1:]
	}
	if len(first) < 2 || len(sample) < 2 {
		return false
	}

	for i, text := range first {
		if string(text) != strconv.Itoa(i) {
			return false
		}
	}

	for column := range sample[0].cells[:min(len(sample[0].cells), MaxListedColumns)] {
		below := cellsBelow(sample, column)
		isOfOtherSort := len(below) > 0 && !slices.ContainsFunc(below, isNumber)
		if isOfOtherSort || (len(first) >= convincingColumns && nearlyAll(below, isRecentTime)) {
			return true
		}
	}
	return false
}

// nameWords are what the names of columns are commonly made of. The Chinese ones may be any part of a name.
var (
	nameWords = []string{
		"id", "ids", "name", "title", "code", "key", "number", "date", "time", "type", "email", "price", "qty",
		"quantity", "count", "amount", "user", "item", "items", "product", "products", "customer", "sku", "order",
		"rating", "score", "category", "description", "session", "basket", "transaction", "column", "col",
	}
	chineseNameWords = []string{
		"用户", "客户", "会员", "买家", "顾客", "商品", "产品", "物品", "店铺", "订单", "名称", "姓名", "昵称", "编号", "编码",
		"时间", "日期", "评分", "价格", "数量", "类型", "类别", "标题", "描述", "内容", "地址", "备注",
	}
)

// isColumnName reports whether a text is short, and has a word that the names of columns commonly have.
func isColumnName(text []byte) bool {
	const maxNameBytes = 48
	if len(text) > maxNameBytes {
		return false
	}

	words := wordsOfName(string(text))
	isPart := func(word string) bool { return hasWord(words, word) }
	return slices.ContainsFunc(nameWords, isPart) || slices.ContainsFunc(chineseNameWords, isPart)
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
