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

// narrowNoBreakSpace stands before ! and ? in French. UAX #29 takes it for a part of a word, for the sake of Mongolian.
const narrowNoBreakSpace = '\u202f'

// mask returns the piece as the segmenter is to see it, with every offset the same. Most pieces need no change, and are
// not copied.
//
// The piece need not be composed (NFC), since UAX #29 cuts canonically equivalent texts alike.
func (s *scanner) mask(piece []byte) []byte {
	splitsAtApostrophes := s.options.Apostrophes == apostrophesSplit
	if !splitsAtApostrophes && !mayNeedMask(piece) {
		return piece
	}

	masked, isCopy := piece, false
	for next := 0; next < len(piece); {
		at := next
		r, size := utf8.DecodeRune(piece[at:])
		next += size

		var replacement []byte
		switch {
		case r == narrowNoBreakSpace, splitsAtApostrophes && isApostrophe(r):
			replacement = []byte("   ")[:size]
		case isCompatibilityIdeograph(r):
			replacement = norm.NFC.Bytes(piece[at : at+size]) // The dictionary of Chinese has only the usual form.
		}
		if len(replacement) != size {
			continue
		}

		if !isCopy {
			if s.stopOn(s.maskMemory.Raise(int64(len(piece)))) {
				return nil
			}
			s.maskBuffer = append(s.maskBuffer[:0], piece...)
			masked, isCopy = s.maskBuffer, true
		}
		copy(masked[at:], replacement)
	}

	return masked
}

// mayNeedMask is a quick search for narrowNoBreakSpace, and for the start of any compatibility ideograph.
func mayNeedMask(piece []byte) bool {
	starts := []string{string(narrowNoBreakSpace), "\xef", "\xf0\xaf"}

	return slices.ContainsFunc(starts, func(start string) bool { return bytes.Contains(piece, []byte(start)) })
}

func isCompatibilityIdeograph(r rune) bool {
	return (r >= 0xf900 && r <= 0xfaff) || (r >= 0x2f800 && r <= 0x2fa1f)
}

// scanUnicode emits the segments of UAX #29 that hold a letter or a number, given the masked piece. For speed it cuts
// ASCII itself, and asks the library wherever another character could affect the result.
func (s *scanner) scanUnicode(masked []byte) {
	for at := 0; at < len(masked) && s.goesOn(); {
		if length := s.userWordAt(masked, at); length > 0 {
			s.emit(at, at+length)
			at += length
			continue
		}

		end, classes, ok := asciiSegment(masked, at)
		if !ok {
			end = s.scanSegment(masked, at)
		} else if classes&(asciiLetter|asciiDigit) != 0 {
			s.emit(at, end)
		}
		at = end
	}
}

// userWordAt returns the length of the word of the user's dictionary that starts at an offset, or 0.
func (s *scanner) userWordAt(masked []byte, at int) int {
	if s.options.UserDictionary == nil {
		return 0
	}

	return s.options.UserDictionary.longest(s.piece[at:], masked[at:])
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
			// A few letters count as marks, and so join the spaces before them.
			spaces := len(segment) - len(bytes.TrimLeft(segment, " "))
			s.emit(start+spaces, start+len(segment))
		}
		return start + len(segment)
	}

	// UAX #29 makes a segment of each Chinese character, so they are gathered and then cut by the dictionary.
	end = start
	for isIdeograph(segment) && end-start < maxChineseRunBytes {
		end += len(segment)
		if s.userWordAt(piece, end) > 0 {
			break
		}
		segment = firstSegment(piece[end:])
	}

	if s.dictionary == nil && s.stopOn(s.getDictionary()) {
		return end
	}

	s.check() // One run can take as long as thousands of other steps.

	run := piece[start:end]
	s.path = s.dictionary.cut(run, s.path)
	for at := 0; at < len(run); at = s.path[at].end {
		s.emit(start+at, start+s.path[at].end)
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
