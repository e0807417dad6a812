package tokenize

import (
	"bytes"
	"context"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/usage"
)

// A scanner is one worker's state. It numbers tokens just as they are spelled, in a table of its own, so that workers
// share nothing.
type scanner struct {
	stopper
	options    Options
	spellings  vocabulary
	dictionary *Dictionary // nil until Chinese is met

	tokens []int32 // of the current batch so far
	scopes scopeFinder
	// nextScopeEnd is the first offset in the current piece, past the last token so far, at which a scope ends.
	nextScopeEnd int

	// These only keep their memory from one use to the next.
	nfcBuffer   []byte
	tokenBuffer []byte
	path        []step

	// batchesMemory is that of the tokens of all the batches that have been scanned.
	tokensMemory, nfcMemory, batchesMemory usage.Meter
}

const tokenBytes = 4

func newScanner(ctx context.Context, o Options) *scanner {
	s := &scanner{
		stopper:       stopper{ctx: ctx},
		options:       o,
		spellings:     newVocabulary(o.Reserve),
		tokensMemory:  o.Reserve.NewMeter(),
		nfcMemory:     o.Reserve.NewMeter(),
		batchesMemory: o.Reserve.NewMeter(),
	}
	s.scopes = scopeFinder{stopper: &s.stopper, memory: o.Reserve.NewMeter()}

	return s
}

func (s *scanner) scanBatch(b *batch) error {
	s.tokens = s.tokens[:0]

	start := 0
	for _, end := range b.textEnds {
		s.scanPiece(b.text[start:end])
		s.endScope()
		start = end
	}
	s.scanPiece(b.text[start:])

	if s.err != nil {
		return s.err
	}
	if err := s.batchesMemory.Add(tokenBytes * int64(len(s.tokens))); err != nil {
		return err
	}

	b.tokens = slices.Clone(s.tokens)
	b.scanner = s
	return nil
}

// dropBuffers frees what only scanning needs.
func (s *scanner) dropBuffers() {
	s.tokens = nil
	s.tokensMemory.Release()

	s.nfcBuffer = nil
	s.nfcMemory.Release()

	s.scopes.memory.Release()
	s.scopes = scopeFinder{}
}

// scanPiece adds the tokens of a text, or of the part of one that is in the batch.
func (s *scanner) scanPiece(piece []byte) {
	if s.options.Tokenizer == tokenizerUnicode {
		piece = s.toNFC(piece)
	}

	s.scopes.find(s.options.Scope, piece)
	if s.err != nil {
		return
	}
	s.nextScopeEnd = s.scopes.firstEndFrom(0)

	switch s.options.Tokenizer {
	case tokenizerUnicode:
		s.scanUnicode(piece)
	case tokenizerWhitespace:
		s.scanWhitespace(piece)
	case tokenizerHadoop:
		s.scanHadoop(piece)
	}

	if s.nextScopeEnd != noScopeEnd { // A scope ends after the last token.
		s.endScope()
	}
}

// emit adds the token that starts at an offset of the piece. It belongs to the scope in which it starts.
func (s *scanner) emit(start int, token []byte) {
	if s.nextScopeEnd <= start {
		s.nextScopeEnd = s.scopes.firstEndFrom(start + 1)
		s.endScope()
	}

	var number int32
	switch {
	case len(token) == 0:
		number = compute.TokenBlank
	case len(token) > maxWordBytes:
		number = compute.TokenGap
	default:
		number = s.spellings.words.Add(token)
		if int(number) == len(s.spellings.counts) { // The spelling is new.
			s.stopOn(s.spellings.added(len(token)))
		}
		s.spellings.counts[number]++
	}
	s.addToken(number)
}

func (s *scanner) addToken(token int32) {
	if len(s.tokens) < cap(s.tokens) || s.growTokens() {
		s.tokens = append(s.tokens, token)
	}
}

// growTokens doubles the room for tokens, and reports whether it could.
func (s *scanner) growTokens() bool {
	const minTokens = 1024

	size := max(2*len(s.tokens), minTokens)
	if s.err != nil || s.stopOn(s.tokensMemory.Add(tokenBytes*int64(size))) {
		return false
	}

	s.tokens = append(make([]int32, 0, size), s.tokens...)
	s.tokensMemory.Lower(tokenBytes * int64(size))
	return true
}

// endScope adds a break, unless the last token is one. A break at the start of a batch ends the scope that the batch
// before it left open; if there is none, merge drops it.
func (s *scanner) endScope() {
	if len(s.tokens) == 0 || s.tokens[len(s.tokens)-1] != compute.TokenBreak {
		s.addToken(compute.TokenBreak)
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

		if !s.goesOn() {
			return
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
		if !s.goesOn() {
			return
		}

		line = bytes.TrimRight(line, "\r\n")
		if !hasTwoFields(line) {
			continue
		}

		for at := 0; at < len(line) && s.goesOn(); at++ {
			start := at
			token := s.tokenBuffer[:0]
			for ; at < len(line) && line[at] != ' '; at++ {
				// One byte too many is enough for emit to make a gap of the token.
				if asciiClasses[line[at]]&asciiWord != 0 && len(token) <= maxWordBytes {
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
