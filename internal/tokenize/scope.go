package tokenize

import (
	"bytes"
	"iter"
	"math"
	"math/bits"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/sentences"

	"github.com/covisit/covisit/internal/usage"
)

// lines yields the offset and the bytes of each line, with its LF, CRLF or CR if it has one.
func lines(text []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		offset := 0
		// bytes.Lines cuts only at LF, so each of its chunks is cut again at any lone CR.
		for chunk := range bytes.Lines(text) {
			for len(chunk) > 0 {
				size := bytes.IndexByte(chunk, '\r') + 1
				if size == 0 || (size < len(chunk) && chunk[size] == '\n') {
					size = len(chunk)
				}

				if !yield(offset, chunk[:size]) {
					return
				}
				offset += size
				chunk = chunk[size:]
			}
		}
	}
}

func isLineEnd(b byte) bool { return b == '\n' || b == '\r' }

// noScopeEnd stands for an offset where no scope end is left.
const noScopeEnd = math.MaxInt

// A scopeFinder finds where scopes end. It keeps its buffers from one piece to the next.
type scopeFinder struct {
	*stopper
	// ends has a bit for each offset of the piece. A list of offsets could take eight times the piece's size.
	ends      []uint64
	unwrapped []byte
	memory    usage.Meter
}

func (f *scopeFinder) addEnd(offset int) { f.ends[offset/64] |= 1 << (offset % 64) }

// firstEndFrom returns the first scope end at or after an offset, or noScopeEnd.
func (f *scopeFinder) firstEndFrom(offset int) int {
	for ; offset/64 < len(f.ends); offset += 64 - offset%64 {
		if later := f.ends[offset/64] >> (offset % 64); later != 0 {
			return offset + bits.TrailingZeros64(later)
		}
	}
	return noScopeEnd
}

// find notes the offsets at which a scope ends. The end of the piece is not one in itself, since the text may go on in
// the next batch.
func (f *scopeFinder) find(scope string, piece []byte) {
	f.ends = f.ends[:0]
	if scope == scopeDocument {
		return
	}

	needed := len(piece) / 8
	if scope == scopeSentence {
		needed += len(piece)
	}
	if f.stopOn(f.memory.Raise(int64(needed))) {
		return
	}
	f.ends = append(f.ends, make([]uint64, len(piece)/64+1)...)

	// A blank line ends a paragraph, and with it a sentence.
	paragraphStart := 0
	for offset, line := range lines(piece) {
		if !f.goesOn() {
			return
		}

		isWholeLine := isLineEnd(line[len(line)-1])
		endsScope := isWholeLine && (scope == scopeLine || len(bytes.TrimSpace(line)) == 0)
		if !endsScope {
			continue
		}

		end := offset + len(line)
		if scope == scopeSentence {
			f.findSentences(piece[paragraphStart:end], paragraphStart)
		}
		f.addEnd(end)
		paragraphStart = end
	}

	if scope == scopeSentence {
		f.findSentences(piece[paragraphStart:], paragraphStart)
	}
}

// findSentences adds the ends of all but the last sentence of the paragraph at offset.
func (f *scopeFinder) findSentences(paragraph []byte, offset int) {
	text := f.unwrap(paragraph)
	for len(text) > 0 && f.goesOn() {
		size, _, _ := sentences.SplitFunc(text, true) // It has no error to return.
		offset += size
		text = text[size:]

		if len(text) > 0 {
			f.addEnd(offset)
		}
	}
}

// unwrap copies a paragraph with spaces for its line ends, which UAX #29 would take for ends of sentences.
// Every offset stays the same.
//
// The splitter takes time quadratic in the spaces and brackets that follow a full stop. So a line end is put into any
// very long stretch without a letter or a digit, and ends the sentence there.
func (f *scopeFinder) unwrap(paragraph []byte) []byte {
	const maxStretch = 256
	f.unwrapped = append(f.unwrapped[:0], paragraph...)
	text := f.unwrapped

	stretch := 0 // characters since the last letter or digit
	for at := 0; at < len(text) && f.goesOn(); {
		r, size := utf8.DecodeRune(text[at:])
		stretch++

		switch {
		case isLetter(r) || unicode.IsDigit(r):
			stretch = 0
		case stretch > maxStretch:
			copy(text[at:at+size], "\n\n\n\n") // This overwrites every byte of the character.
			stretch = 0
		case isLineEnd(text[at]):
			text[at] = ' '
		}
		at += size
	}
	return text
}
