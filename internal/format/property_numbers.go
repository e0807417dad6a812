package format

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

// A decimalMark is what the spelling of a number shows of its file's convention.
type decimalMark int

const (
	markUnknown decimalMark = iota // 12
	markPoint                      // 12.5 or 1,200,000
	markComma                      // 12,5 or 1.200.000
	// English and German read these two in opposite ways.
	markAmbiguousPoint // 1.200
	markAmbiguousComma // 1,200
)

// maxTypedNumberBytes is the length past which a text is not worth trying as a number that somebody typed.
const maxTypedNumberBytes = 60

// parseTypedNumber reads a number as people type it, perhaps with a currency. It refuses a code whose digits a number
// would not keep. decimalComma settles 1.200 and 1,200, which are otherwise read as in English.
func parseTypedNumber(text string, decimalComma bool) (v float64, mark decimalMark, ok bool) {
	if len(text) > maxTypedNumberBytes || !strings.ContainsAny(text, "0123456789０１２３４５６７８９") {
		return 0, markUnknown, false
	}

	digits, negative := stripSignAndCurrency(text)
	if digits == "" || (len(digits) > 1 && digits[0] == '0' && isDigit(digits[1])) {
		return 0, markUnknown, false
	}

	mark = findDecimalMark(digits)
	readsComma := mark == markComma || (decimalComma && (mark == markAmbiguousComma || mark == markAmbiguousPoint))

	v, ok = parseUnsigned(digits, readsComma)
	if !ok || (v >= 1<<53 && !strings.ContainsAny(digits, "eE")) {
		return 0, markUnknown, false
	}

	if negative {
		v = -v
	}

	return v, mark, true
}

// hasCurrency tells a currency from the letters of a code such as US12, which priceWithCurrency would strip too.
var hasCurrency = regexp.MustCompile(`\p{Sc}|元|円|RMB|CNY|USD|EUR|GBP|JPY|CHF|HKD`)

// stripSignAndCurrency returns what is left of the likes of -$5, $-5 and 5 €, or "" if that starts as no number does.
func stripSignAndCurrency(text string) (digits string, negative bool) {
	digits, negative = strings.CutPrefix(text, "-")
	isPlain := digits != "" && isDigit(digits[0]) && isDigit(digits[len(digits)-1]) && isASCII(digits)
	if isPlain {
		return digits, negative
	}

	digits = strings.Replace(foldWidth(text), "−", "-", 1)
	digits, negative = strings.CutPrefix(digits, "-")

	match := priceWithCurrency.FindStringSubmatch(digits)
	if match != nil && hasCurrency.MatchString(digits) {
		digits = match[1]
	}
	if !negative {
		digits, negative = strings.CutPrefix(digits, "-")
	}

	// A leading + is mostly that of a telephone number.
	if digits == "" || (!isDigit(digits[0]) && digits[0] != '.') {
		return "", false
	}

	return digits, negative
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > '~' })
}

func findDecimalMark(digits string) decimalMark {
	last := strings.LastIndexAny(digits, ".,")
	if last < 0 {
		return markUnknown
	}

	isPoint := digits[last] == '.'
	isRepeated := strings.IndexByte(digits, digits[last]) < last
	mayMarkThousands := last >= 1 && last <= 3 && digits[0] != '0' && len(digits)-last == len(".200")

	switch {
	case mayMarkThousands && !isRepeated && isPoint:
		return markAmbiguousPoint
	case mayMarkThousands && !isRepeated:
		return markAmbiguousComma
	case isPoint != isRepeated: // A mark that is repeated stands between thousands.
		return markPoint
	default:
		return markComma
	}
}

var swapMarks = strings.NewReplacer(",", ".", ".", ",")

func parseUnsigned(digits string, decimalComma bool) (v float64, ok bool) {
	if decimalComma {
		digits = swapMarks.Replace(digits)
	}

	if v, ok := parseShortDecimal([]byte(digits)); ok {
		return v, true
	}

	plain := removeGrouping(digits)
	if strings.Contains(string(plain), ",") {
		return 0, false
	}

	v, err := parseNumber(plain)

	return v, err == nil
}

// parseNativeNumber reads a number of JSON or Parquet. It refuses an integer whose digits a float64 would not keep.
func parseNativeNumber(text string) (v float64, ok bool) {
	v, err := parseNumber([]byte(text))
	if err != nil {
		return 0, false
	}

	if math.Abs(v) >= 1<<53 && !strings.ContainsAny(text, ".eE") {
		return v, strconv.FormatFloat(v, 'f', -1, 64) == text
	}

	return v, true
}
