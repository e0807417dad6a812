package format

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// parseNumber reads a finite number with a decimal point or a decimal comma. It is stricter than strconv, which also
// takes NaN, Inf, hexadecimal and underscores.
func parseNumber(text []byte) (float64, error) {
	if v, ok := parseShortDecimal(text); ok {
		return v, nil
	}

	text = bytes.TrimSpace(text)
	if len(text) == 0 {
		return 0, errors.New("the value is empty; give a number such as 4 or 3.5")
	}

	var buffer [32]byte
	number := buffer[:0]
	for i, c := range text {
		switch {
		case isDigit(c), c == '.', c == '-', c == '+', c == 'e', c == 'E':
			number = append(number, c)
		case c == ',' && len(text[i+1:]) == 3:
			return 0, fmt.Errorf("the comma in %s could mark decimals or thousands; "+
				"use a decimal point and no grouping", quote(text))
		case c == ',':
			number = append(number, '.')
		default:
			return 0, notANumber(text)
		}
	}

	v, err := strconv.ParseFloat(string(number), 64)
	if err != nil {
		return 0, notANumber(text)
	}
	return v, nil
}

// parseShortDecimal is a fast path for the likes of 4 and 3.5. Up to 15 digits and their power of ten are both exact
// in a float64, so the one division rounds just as strconv would.
func parseShortDecimal(text []byte) (v float64, ok bool) {
	if len(text) == 0 || len(text) > 15 || !isDigit(text[0]) {
		return 0, false
	}

	var digits int64
	var divisor int64 // stays 0 until the point
	for _, c := range text {
		switch {
		case isDigit(c):
			digits = digits*10 + int64(c-'0')
			divisor *= 10
		case c == '.' && divisor == 0:
			divisor = 1
		default:
			return 0, false
		}
	}
	return float64(digits) / float64(max(divisor, 1)), true
}

func notANumber(text []byte) error {
	return fmt.Errorf("%s is not a finite decimal number; give one such as 4 or 3.5", quote(text))
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

var (
	// groupedNumber captures digits with one kind of mark between the thousands, and then any decimal mark and decimals.
	groupedNumber = regexp.MustCompile(`^([1-9]\d{0,2}(?:(?:,\d{3})+|(?:\.\d{3})+|(?:[ '’]\d{3})+))(?:([.,])(\d+))?$`)

	// English and German read 1.200 and 1,200 in opposite ways.
	ambiguousPoint = regexp.MustCompile(`^[1-9]\d{0,2}\.\d{3}$`)
	ambiguousComma = regexp.MustCompile(`^\d+,\d{3}$`)
)

// parseFormattedNumber is parseNumber for what people type. It also takes full-width digits, and thousands that are
// marked in a way that cannot be misread: 1,250.5 but not 1,250.
func parseFormattedNumber(text []byte) (float64, error) {
	v, plainErr := parseNumber(text)
	if plainErr == nil {
		return v, nil
	}

	narrow := strings.TrimSpace(foldWidth(string(text)))
	if ambiguousComma.MatchString(narrow) {
		return 0, plainErr
	}
	v, err := parseNumber(removeGrouping(narrow))
	if err != nil {
		return 0, plainErr // It quotes the text as the user wrote it.
	}
	return v, nil
}

// foldWidth turns full-width digits and signs, and spaces of any kind, into ASCII.
func foldWidth(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return ' '
		}
		return r
	}, width.Fold.String(text))
}

// removeGrouping removes the marks between thousands, if a number has them. A lone point stays a decimal point.
func removeGrouping(number string) []byte {
	match := groupedNumber.FindStringSubmatch(number)
	if match == nil || ambiguousPoint.MatchString(number) {
		return []byte(number)
	}

	whole, decimalMark, decimals := match[1], match[2], match[3]
	if decimalMark != "" && strings.Contains(whole, decimalMark) { // One mark cannot have both meanings.
		return []byte(number)
	}

	var plain []byte
	for _, c := range []byte(whole) {
		if isDigit(c) {
			plain = append(plain, c)
		}
	}
	plain = append(plain, '.')
	return append(plain, decimals...)
}

// maxAmount bounds prices and sales, so that sums over millions of dishes fit an int64.
const maxAmount = 1e12

const currencyCode = `(?:RMB|CNY|USD|EUR|GBP|JPY|CHF|HKD?|US|NT|CN)`

// priceWithCurrency captures what stands between any currency codes and signs.
var priceWithCurrency = regexp.MustCompile(
	`^` + currencyCode + `?\p{Sc}?\s*(.*?)\s*(?:\p{Sc}|元|円|` + currencyCode + `)?$`)

// parsePrice reads a number that may have a currency around it, such as ¥18.5, 18.5元 or $1,200.50.
func parsePrice(text []byte) (float64, error) {
	v, err := parseNumber(text)
	if err != nil {
		match := priceWithCurrency.FindStringSubmatch(foldWidth(string(text)))
		if match != nil {
			v, err = parseNumber(removeGrouping(match[1]))
		}
	}

	if err != nil || v < 0 || v > maxAmount {
		return 0, fmt.Errorf("%s is not a price from 0 to 1e12; give one such as 18.5 or ¥18.5, or nothing", quote(text))
	}
	return max(v, 0), nil // max turns -0 into 0.
}

// parseSignedAmount reads a number that may have a sign and a currency, such as -4.5, -$1,200.50 or (€3).
func parseSignedAmount(text []byte) (float64, error) {
	v, plainErr := parseFormattedNumber(text)
	if plainErr == nil {
		return v, nil
	}

	unsigned, negative := cutMinus(foldWidth(string(text)))

	match := priceWithCurrency.FindStringSubmatch(unsigned)
	if match == nil {
		return 0, plainErr
	}
	v, err := parseFormattedNumber([]byte(match[1]))
	if err != nil || (negative && v < 0) {
		return 0, plainErr
	}

	if negative {
		return -v, nil
	}
	return v, nil
}

// cutMinus removes what marks an amount as negative, in the ways of spreadsheets and accounts: -5, 5- or (5).
func cutMinus(amount string) (unsigned string, negative bool) {
	const minusSign = "\u2212"
	amount = strings.Replace(amount, minusSign, "-", 1)

	if strings.HasPrefix(amount, "(") && strings.HasSuffix(amount, ")") {
		return amount[1 : len(amount)-1], true
	}
	if strings.HasPrefix(amount, "-") {
		return amount[1:], true
	}
	return strings.CutSuffix(amount, "-")
}

var (
	// displayedSales captures the number and its multiplier, between a label such as 月售 ("sold a month") and a
	// unit such as 份 ("portions").
	displayedSales = regexp.MustCompile(`^(?:(?:月售|月销量?|已售|销量):?)?\s*(.*?)\s*([千万kKwW]?)\+?[份单]?\+?$`)

	// salesExponents spell the multipliers as exponents, which scale exactly: 1.1e4 is whole, but 1.1 × 10000 is not.
	salesExponents = map[string]string{"千": "e3", "k": "e3", "K": "e3", "万": "e4", "w": "e4", "W": "e4"}
)

// parseSales reads a count as shops display it, such as 120, 1,200, 1000+, 月售123 or 1.2万.
func parseSales(text []byte) (int64, error) {
	short, ok := parseShortDecimal(text)
	if ok && short <= maxAmount && bytes.IndexByte(text, '.') < 0 {
		return int64(short), nil
	}
	if len(text) == 0 {
		return 0, errors.New("the sales are empty; give a whole number, or 0")
	}

	n, err := strconv.ParseInt(string(text), 10, 64)
	if err == nil && n >= 0 && n <= maxAmount {
		return n, nil
	}

	match := displayedSales.FindStringSubmatch(foldWidth(string(text)))
	if match == nil {
		return 0, notASalesCount(text)
	}
	number, exponent := match[1], salesExponents[match[2]]
	if exponent == "" && ambiguousPoint.MatchString(number) {
		return 0, fmt.Errorf("the point in %s could mark decimals or thousands; give a whole number without it",
			quote(text))
	}

	v, err := parseNumber(append(removeGrouping(number), exponent...))
	if err != nil || v < 0 || v > maxAmount || v != math.Trunc(v) {
		return 0, notASalesCount(text)
	}
	return int64(v), nil
}

func notASalesCount(text []byte) error {
	return fmt.Errorf("%s is not a whole number from 0 to 1e12; give one such as 120, 1,200 or 1000+", quote(text))
}
