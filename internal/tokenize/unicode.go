package tokenize

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/words"
	"golang.org/x/text/unicode/norm"
)

// These bits say what UAX #29 makes of an ASCII character.
const (
	asciiLetter uint8 = 1 << iota
	asciiDigit
	asciiUnderscore
	joinsLetters // it stays in a word between two letters, as in can't
	joinsDigits  // it stays in a word between two digits, as in 1,000

	asciiWord = asciiLetter | asciiDigit | asciiUnderscore
)

// asciiClasses has those bits for each byte.
var asciiClasses = makeASCIIClasses()

func makeASCIIClasses() [256]uint8 {
	membersOf := map[uint8]string{
		asciiLetter:     "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz",
		asciiDigit:      "0123456789",
		asciiUnderscore: "_",
		joinsLetters:    ".':",
		joinsDigits:     ".',;",
	}

	var classes [256]uint8
	for class, members := range membersOf {
		for _, b := range []byte(members) {
			classes[b] |= class
		}
	}
	return classes
}

// toNFC returns the piece in Unicode's composed form. Most text is in it already, and is not copied.
func (s *scanner) toNFC(piece []byte) []byte {
	if norm.NFC.QuickSpan(piece) == len(piece) {
		return piece
	}

	const maxExpansion = 3 // by UAX #15
	if s.stopOn(s.nfcMemory.Raise(maxExpansion * int64(len(piece)))) {
		return nil
	}

	// The piece is taken in parts, so that a long one can be given up.
	s.nfcBuffer = slices.Grow(s.nfcBuffer[:0], len(piece))
	for len(piece) > 0 && !s.stopOn(s.ctx.Err()) {
		size := nfcPartSize(piece)
		s.nfcBuffer = norm.NFC.Append(s.nfcBuffer, piece[:size]...)
		piece = piece[size:]
	}
	return s.nfcBuffer
}

// nfcPartSize returns the length of a start of text that can be composed without the rest.
func nfcPartSize(text []byte) int {
	const partBytes = 1 << 20

	if len(text) > partBytes {
		if boundary := norm.NFC.LastBoundary(text[:partBytes]); boundary > 0 {
			return boundary
		}
	}
	return len(text)
}

// scanUnicode emits the segments of UAX #29 that hold a letter or a number. For speed it cuts ASCII itself, and asks
// the library wherever another character could affect the result.
func (s *scanner) scanUnicode(piece []byte) {
	for at := 0; at < len(piece) && s.goesOn(); {
		end, classes, ok := asciiSegment(piece, at)
		if !ok {
			end = s.scanSegment(piece, at)
		} else if classes&(asciiLetter|asciiDigit) != 0 {
			s.emit(at, piece[at:end])
		}
		at = end
	}
}

// asciiSegment returns the end of the segment at start, and the union of the classes of its word characters.
// It fails if a character outside ASCII is in the segment, or close enough after it to perhaps extend it.
func asciiSegment(text []byte, start int) (end int, classes uint8, ok bool) {
	first := text[start]
	end = start + 1

	switch {
	case first >= utf8.RuneSelf:
		return 0, 0, false

	case first == ' ':
		for end < len(text) && text[end] == ' ' {
			end++
		}

	case asciiClasses[first]&asciiWord != 0:
		classes = asciiClasses[first]
		for ; end < len(text); end++ {
			class := asciiClasses[text[end]]
			if class&asciiWord != 0 {
				classes |= class
				continue
			}

			// The word ends here, unless this is punctuation that joins its two neighbors.
			if class == 0 || end+1 == len(text) {
				break
			}
			if text[end+1] >= utf8.RuneSelf {
				return 0, 0, false
			}
			if !joins(class, asciiClasses[text[end-1]]&asciiClasses[text[end+1]]) {
				break
			}
		}
	}
	return end, classes, end == len(text) || text[end] < utf8.RuneSelf
}

// joins reports whether punctuation stays in a word, given the class that both of its neighbors have.
func joins(class, neighbors uint8) bool {
	return (neighbors == asciiLetter && class&joinsLetters != 0) || (neighbors == asciiDigit && class&joinsDigits != 0)
}

// scanSegment emits the segment at start if it is a word, or the words of the run of Chinese that it begins.
// It returns the end of what it has read.
func (s *scanner) scanSegment(piece []byte, start int) (end int) {
	segment := firstSegment(piece[start:])
	if !isIdeograph(segment) {
		if bytes.ContainsFunc(segment, isLetterOrNumber) {
			s.emit(start, segment)
		}
		return start + len(segment)
	}

	// UAX #29 makes a segment of each Chinese character, so they are gathered and then cut by the dictionary.
	end = start
	for isIdeograph(segment) && end-start < maxChineseRunBytes {
		end += len(segment)
		segment = firstSegment(piece[end:])
	}

	if s.dictionary == nil && s.stopOn(s.getDictionary()) {
		return end
	}

	s.check() // One run can take as long as thousands of other steps.

	run := piece[start:end]
	s.path = s.dictionary.cut(run, s.path)
	for at := 0; at < len(run); at = s.path[at].end {
		s.emit(start+at, run[at:s.path[at].end])
	}
	return end
}

func (s *scanner) getDictionary() (err error) {
	if s.options.Dictionary == nil {
		s.dictionary = chinese()
		return nil
	}

	s.dictionary, err = s.options.Dictionary()
	return err
}

func firstSegment(text []byte) []byte {
	_, segment, _ := words.SplitFunc(text, true) // It has no error to return.
	return segment
}

func isLetterOrNumber(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

// isIdeograph reports whether a segment is one Chinese character and nothing else.
func isIdeograph(segment []byte) bool {
	r, size := utf8.DecodeRune(segment)
	return size == len(segment) && isHan(r)
}

func isHan(r rune) bool {
	// The block of the common characters is checked first, to spare them the search of a table.
	const firstCommon, lastCommon = 0x4e00, 0x9fff
	return (r >= firstCommon && r <= lastCommon) || unicode.Is(unicode.Unified_Ideograph, r) || r == '〇'
}
