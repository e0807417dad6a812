package tokenize

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/covisit/covisit/internal/usage"
)

// A scanner is one worker's state. It numbers spellings and separators in tables of its own, so that workers
// share nothing.
type scanner struct {
	stopper
	options               Options
	spellings, separators vocabulary
	// space is the number of the commonest separator, which is then not looked up.
	space      int32
	dictionary *Dictionary // nil until Chinese is met

	// These are as in a Stream, for the current batch so far.
	tokens    []Token
	following []byte

	// piece is the text that is being scanned. scanned is the offset after its last token so far, or -1 before the first.
	piece   []byte
	scanned int
	lead    int32

	scopes scopeFinder
	// nextScopeEnd is the first offset in the current piece, past the last token so far, at which a scope ends.
	nextScopeEnd int

	// These only keep their memory from one use to the next.
	maskBuffer []byte
	path       []step

	// batchesMemory is that of the tokens of all the batches that have been scanned.
	tokensMemory, maskMemory, batchesMemory usage.Meter
}

func newScanner(ctx context.Context, o Options) *scanner {
	s := &scanner{
		stopper:       stopper{ctx: ctx},
		options:       o,
		tokensMemory:  o.Reserve.NewMeter(),
		maskMemory:    o.Reserve.NewMeter(),
		batchesMemory: o.Reserve.NewMeter(),
	}
	s.scopes = scopeFinder{stopper: &s.stopper, memory: o.Reserve.NewMeter()}
	s.spellings = newVocabulary(&s.stopper, o.Reserve)
	s.separators = newVocabulary(&s.stopper, o.Reserve)
	s.space = s.separators.addString(" ")

	return s
}

func (s *scanner) scanBatch(b *batch) error {
	s.tokens = s.tokens[:0]
	s.following = s.following[:0]

	b.pieceEnds = make([]pieceEnd, 0, len(b.textEnds)+1)
	start := 0
	for _, end := range b.textEnds {
		b.pieceEnds = append(b.pieceEnds, s.scanPiece(b.text[start:end]))
		start = end
	}
	b.pieceEnds = append(b.pieceEnds, s.scanPiece(b.text[start:]))

	if s.err != nil {
		return s.err
	}
	if err := s.batchesMemory.Add(int64(tokenBytes*len(s.tokens) + len(s.following) + pieceEndBytes*len(b.pieceEnds))); err != nil {
		return err
	}

	b.tokens = slices.Clone(s.tokens)
	b.following = slices.Clone(s.following)
	b.scanner = s
	return nil
}

// dropBuffers frees what only scanning needs.
func (s *scanner) dropBuffers() {
	s.piece = nil

	s.tokens = nil
	s.following = nil
	s.tokensMemory.Release()

	s.maskBuffer = nil
	s.maskMemory.Release()

	s.scopes.memory.Release()
	s.scopes = scopeFinder{}
}

// scanPiece adds the tokens of a text, or of the part of one that is in the batch.
func (s *scanner) scanPiece(piece []byte) pieceEnd {
	s.piece = piece
	s.scanned = -1

	s.scopes.find(s.options.Scope, piece)
	if s.err != nil {
		return pieceEnd{}
	}
	s.nextScopeEnd = s.scopes.firstEndFrom(0)

	switch s.options.Tokenizer {
	case tokenizerUnicode:
		s.scanUnicode(s.mask(piece))
	case tokenizerWhitespace:
		s.scanWhitespace(piece)
	case tokenizerHadoop:
		s.scanHadoop(piece)
	}
	s.endSeparator(len(piece))

	return pieceEnd{tokens: len(s.tokens), following: len(s.following), lead: s.lead, endsScope: s.nextScopeEnd != noScopeEnd}
}

// emit adds the token between two offsets of the piece. It belongs to the scope in which it starts.
func (s *scanner) emit(start, end int) {
	if len(s.tokens) == cap(s.tokens) && !s.growTokens() {
		return
	}

	startsScope := s.nextScopeEnd <= start
	if startsScope {
		s.nextScopeEnd = s.scopes.firstEndFrom(start + 1)
	}

	s.endSeparator(start)
	s.tokens = append(s.tokens, newToken(s.spellings.add(s.piece[start:end]), startsScope))
	s.scanned = end
}

// endSeparator adds what stands between the last token and an offset.
func (s *scanner) endSeparator(end int) {
	if s.scanned < 0 {
		s.lead = s.separators.add(s.piece[:end])
		return
	}

	number := s.space
	if separator := s.piece[s.scanned:end]; len(separator) != 1 || separator[0] != ' ' {
		number = s.separators.add(separator)
	}
	s.following = binary.AppendUvarint(s.following, uint64(number))
}

// growTokens doubles the room for tokens, and reports whether it could.
func (s *scanner) growTokens() bool {
	const minTokens, followingBytes = 64, 2

	size := max(2*len(s.tokens), minTokens)
	bytes := (tokenBytes + followingBytes) * int64(size)
	if s.err != nil || s.stopOn(s.tokensMemory.Add(bytes)) {
		return false
	}

	s.tokens = append(make([]Token, 0, size), s.tokens...)
	s.tokensMemory.Lower(bytes)
	return true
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
				s.emit(start, at)
			}
			start = at + size
		}
		at += size
	}

	if start < len(piece) {
		s.emit(start, len(piece))
	}
}

// scanHadoop cuts as the classic MapReduce job does. It skips lines of fewer than two fields, and cuts the others at
// spaces. The rest of that job's rule, which strips each field, is in Options.wordOf.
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
			for at < len(line) && line[at] != ' ' {
				at++
			}

			if at > start {
				s.emit(offset+start, offset+at)
			}
		}
	}
}

func hasTwoFields(line []byte) bool { return bytes.IndexByte(bytes.Trim(line, " "), ' ') >= 0 }
