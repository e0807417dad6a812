package textindex

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Folding leaves of a text only what tells its words apart: letters in lower case and without accents, and digits.
// Every apostrophe becomes ', every bracket ( or ), and every other character a space.

// foldedASCII has the folded form of each ASCII character.
var foldedASCII = func() (table [utf8.RuneSelf]byte) {
	for c := range table {
		switch r := rune(c); {
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			table[c] = byte(unicode.ToLower(r))
		case r == '\'' || r == '`':
			table[c] = '\''
		case r == '(' || r == '[':
			table[c] = '('
		case r == ')' || r == ']':
			table[c] = ')'
		default:
			table[c] = ' '
		}
	}

	return table
}()

// respelled has the lower-case letters that Unicode does not decompose, as people type them without their key. It also
// has the other apostrophes and brackets.
var respelled = map[rune]string{
	'ß': "ss", 'ø': "o", 'ł': "l", 'đ': "d", 'ð': "d", 'þ': "th", 'æ': "ae", 'œ': "oe", 'ı': "i", 'ħ': "h", 'ŧ': "t", 'ς': "σ",
	'’': "'", '‘': "'", 'ʼ': "'", 'ʻ': "'", '´': "'", '′': "'",
	'【': "(", '】': ")",
}

// ignored are the characters that are left out without ending a word: the accents of the scripts in which people often
// omit them, and what is invisible.
var ignored = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 0x00ad, Hi: 0x00ad, Stride: 1}, // the soft hyphen
	{Lo: 0x0300, Hi: 0x036f, Stride: 1}, // Latin, Greek and Cyrillic accents
	{Lo: 0x0591, Hi: 0x05bd, Stride: 1}, // Hebrew points
	{Lo: 0x05c1, Hi: 0x05c2, Stride: 1},
	{Lo: 0x0640, Hi: 0x0640, Stride: 1}, // the Arabic stretching line
	{Lo: 0x064b, Hi: 0x065f, Stride: 1}, // Arabic vowel marks
	{Lo: 0x200c, Hi: 0x200f, Stride: 1}, // joiners and marks of direction
	{Lo: 0x20e3, Hi: 0x20e3, Stride: 1}, // the keycap around a digit
	{Lo: 0xfe00, Hi: 0xfe0f, Stride: 1}, // variation selectors
	{Lo: 0xfeff, Hi: 0xfeff, Stride: 1}, // the byte order mark
}}

// Fold returns the folded form of a text.
func Fold(text string) string { return string(appendFolded(nil, text)) }

// appendFolded appends the folded form of a text.
func appendFolded(to []byte, text string) []byte {
	to = slices.Grow(to, len(text))
	start := len(to)
	isASCII := true

	for i, r := range text {
		if r < utf8.RuneSelf {
			to = append(to, foldedASCII[r])
			continue
		}

		isASCII = false
		to = appendDecomposed(to, r, text[i:])
	}

	// Japanese and Korean characters can be written in several pieces, which must count as one.
	if !isASCII && norm.NFC.QuickSpan(to[start:]) < len(to)-start {
		to = norm.NFC.Append(to[:start], bytes.Clone(to[start:])...)
	}

	return to
}

// appendDecomposed folds the character that a text starts with. It takes the character apart first, as é into e and an
// accent, or a full-width letter into a plain one.
func appendDecomposed(to []byte, r rune, text string) []byte {
	if isCommonHan(r) {
		return utf8.AppendRune(to, r)
	}

	// Symbols stay whole, or "Lego™" would become the word "legotm".
	pieces := norm.NFKD.PropertiesString(text).Decomposition()
	if pieces == nil || r == '´' || unicode.Is(unicode.So, r) {
		return appendFoldedRune(to, r)
	}

	// The ³ of "Alien³" and the ½ of "8½" are numbers of their own.
	if unicode.Is(unicode.No, r) {
		to = append(to, ' ')
	}

	for _, piece := range string(pieces) {
		to = appendFoldedRune(to, piece)
	}

	return to
}

func appendFoldedRune(to []byte, r rune) []byte {
	r = unicode.ToLower(r)
	if r < utf8.RuneSelf {
		return append(to, foldedASCII[r])
	}

	if spelling, ok := respelled[r]; ok {
		return append(to, spelling...)
	}

	switch {
	case unicode.Is(ignored, r):
		return to
	case r >= 'ァ' && r <= 'ヶ':
		return utf8.AppendRune(to, r-'ァ'+'ぁ') // Katakana and hiragana spell the same sounds.
	case unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r):
		return utf8.AppendRune(to, r)
	default:
		return append(to, ' ')
	}
}

func isCommonHan(r rune) bool { return r >= 0x4e00 && r <= 0x9fff }

// CompareTexts orders two texts without regard to case or accents. Texts that differ only in those are equal.
func CompareTexts(a, b string) int {
	for i := range min(len(a), len(b)) {
		if a[i] >= utf8.RuneSelf || b[i] >= utf8.RuneSelf {
			break
		}

		if order := cmp.Compare(foldedASCII[a[i]], foldedASCII[b[i]]); order != 0 {
			return order
		}
	}

	if a == b {
		return 0
	}

	return bytes.Compare(appendFolded(nil, a), appendFolded(nil, b))
}

// TextOrder returns the first 8 bytes of a folded text as a number. Where two differ, they order their texts as
// CompareTexts does.
func TextOrder(text string) uint64 {
	var first [8]byte

	for i := range min(len(text), len(first)) {
		if text[i] >= utf8.RuneSelf {
			copy(first[:], appendFolded(nil, text))
			break
		}

		first[i] = foldedASCII[text[i]]
	}

	return binary.BigEndian.Uint64(first[:])
}
