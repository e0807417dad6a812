package tokenize

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/ids"
)

// A scanner is one worker's state. It numbers tokens just as they are spelled, in a table of its own, so that workers
// share nothing.
type scanner struct {
	options   Options
	spellings ids.Table
	counts    []int64 // by spelling

	tokens    []int32 // of the current batch so far
	scopeEnds []int   // the offsets in the current piece at which a scope ends, past the last token so far

	// These only keep their memory from one use to the next.
	scopes      scopeFinder
	nfcBuffer   []byte
	tokenBuffer []byte
	path        []step
}

func (s *scanner) scanBatch(b *batch) {
	s.tokens = s.tokens[:0]

	start := 0
	for _, end := range b.textEnds {
		s.scanPiece(b.text[start:end])
		s.endScope()
		start = end
	}
	s.scanPiece(b.text[start:])

	b.tokens = slices.Clone(s.tokens)
	b.scanner = s
}

// scanPiece adds the tokens of a text, or of the part of one that is in the batch.
func (s *scanner) scanPiece(piece []byte) {
	if s.options.Tokenizer == tokenizerUnicode {
		piece = s.toNFC(piece)
	}
	s.scopeEnds = s.scopes.find(s.options.Scope, piece)

	switch s.options.Tokenizer {
	case tokenizerUnicode:
		s.scanUnicode(piece)
	case tokenizerWhitespace:
		s.scanWhitespace(piece)
	case tokenizerHadoop:
		s.scanHadoop(piece)
	}

	if len(s.scopeEnds) > 0 { // A scope ends after the last token.
		s.endScope()
	}
}

// emit adds the token that starts at an offset of the piece. It belongs to the scope in which it starts.
func (s *scanner) emit(start int, token []byte) {
	for len(s.scopeEnds) > 0 && s.scopeEnds[0] <= start {
		s.scopeEnds = s.scopeEnds[1:]
		s.endScope()
	}

	var number int32
	switch {
	case len(token) == 0:
		number = compute.TokenBlank
	case len(token) > maxWordBytes:
		number = compute.TokenGap
	default:
		number = s.spellings.Add(token)
		if int(number) == len(s.counts) { // The spelling is new.
			s.counts = append(s.counts, 0)
		}
		s.counts[number]++
	}
	s.tokens = append(s.tokens, number)
}

// endScope adds a break, unless the last token is one. A break at the start of a batch ends the scope that the batch
// before it left open; if there is none, merge drops it.
func (s *scanner) endScope() {
	if len(s.tokens) == 0 || s.tokens[len(s.tokens)-1] != compute.TokenBreak {
		s.tokens = append(s.tokens, compute.TokenBreak)
	}
}

// scanWhitespace emits whatever stands between white space.
func (s *scanner) scanWhitespace(piece []byte) {
	start := 0
	for at := 0; at < len(piece); {
		if piece[at] > ' ' && piece[at] < utf8.RuneSelf { // Most bytes need no decoding.
			at++
			continue
		}

		r, size := utf8.DecodeRune(piece[at:])
		if unicode.IsSpace(r) {
			if at > start {
				s.emit(start, piece[start:at])
			}
			start = at + size
		}
		at += size
	}

	if start < len(piece) {
		s.emit(start, piece[start:])
	}
}

// scanHadoop tokenizes as the classic MapReduce job does. It skips lines of fewer than two fields, cuts the others at
// spaces, and deletes all but ASCII letters, digits and underscores from each field. A field that this leaves empty
// is a blank token.
func (s *scanner) scanHadoop(piece []byte) {
	for offset, line := range lines(piece) {
		line = bytes.TrimRight(line, "\r\n")
		if !hasTwoFields(line) {
			continue
		}

		for at := 0; at < len(line); at++ {
			start := at
			token := s.tokenBuffer[:0]
			for ; at < len(line) && line[at] != ' '; at++ {
				if asciiClasses[line[at]]&asciiWord != 0 {
					token = append(token, line[at])
				}
			}
			s.tokenBuffer = token

			if at > start {
				s.emit(offset+start, token)
			}
		}
	}
}

func hasTwoFields(line []byte) bool { return bytes.IndexByte(bytes.Trim(line, " "), ' ') >= 0 }
