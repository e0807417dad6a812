package tokenize

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/covisit/covisit/internal/usage"
)

// A Token is one occurrence of a spelling. Its lowest bit says whether it is the first of its scope.
type Token uint32

const tokenBytes = 4

func newToken(spelling int32, startsScope bool) Token {
	token := Token(spelling) << 1
	if startsScope {
		token |= 1
	}

	return token
}

// Spelling returns the token's index in [Stream.Spellings].
func (t Token) Spelling() int32 { return int32(t >> 1) }

// StartsScope reports whether the token is the first of a scope, as the first of every text is.
func (t Token) StartsScope() bool { return t&1 == 1 }

// A Stream is some texts as tokens, from which each can be put together again byte for byte: its leading separator, and
// then each token's spelling and the separator that follows it. A token's position is its index in Tokens.
type Stream struct {
	// Spellings are the distinct tokens as they are written, and Separators the distinct stretches between tokens, which
	// may be empty. Both are in order of first appearance, so the common ones mostly have small numbers.
	Spellings, Separators []string
	Tokens                []Token
	// Following has, for each token, the number of the separator after it as a uvarint.
	Following []byte
	Texts     []Text
}

// Text is where one text is in a Stream.
type Text struct {
	// Start and End are the positions of its first token, and after its last.
	Start, End int32
	// FollowingStart is the offset in Stream.Following of its first token's entry.
	FollowingStart int64
	// Lead is the number of the separator before its first token. That is all of a text without tokens.
	Lead int32
}

const textBytes = 24

// Bytes returns about how much memory s occupies.
func (s *Stream) Bytes() int64 {
	arrays := tokenBytes*cap(s.Tokens) + cap(s.Following) + textBytes*cap(s.Texts)

	return int64(arrays) + stringsBytes(s.Spellings) + stringsBytes(s.Separators)
}

// followingOf returns the part of Following that belongs to one text.
func (s *Stream) followingOf(text int) []byte {
	if text+1 == len(s.Texts) {
		return s.Following[s.Texts[text].FollowingStart:]
	}

	return s.Following[s.Texts[text].FollowingStart:s.Texts[text+1].FollowingStart]
}

// A Pick names one text of a stream.
type Pick struct {
	Stream *Stream
	Text   int
}

// Join makes a stream of texts that other streams have, in the order of the picks. It is the same as [Split] would make
// of those texts, and so keeps no spelling of any other.
func Join(ctx context.Context, picks []Pick, reserve usage.Reserve) (*Stream, error) {
	var size streamSize
	for _, pick := range picks {
		text := pick.Stream.Texts[pick.Text]
		size.tokens += int(text.End - text.Start)
		size.following += len(pick.Stream.followingOf(pick.Text))
		size.texts++
	}

	j, err := newJoiner(ctx, size, reserve)
	if err != nil {
		return nil, err
	}

	sources := map[*Stream]*source{}
	for _, pick := range picks {
		from := pick.Stream
		if sources[from] == nil {
			sources[from] = j.newSource(from.Spellings, from.Separators)
		}

		text := from.Texts[pick.Text]
		j.addPiece(sources[from], piece{
			lead:      text.Lead,
			tokens:    from.Tokens[text.Start:text.End],
			following: from.followingOf(pick.Text),
			endsText:  true,
		})
	}

	return j.finish()
}

// A piece is a text, or a part of one, in the numbers of some source.
type piece struct {
	lead      int32
	tokens    []Token
	following []byte
	// endsScope says that a scope ends after its last token.
	endsScope, endsText bool
}

// A source is the spellings and separators by whose numbers some pieces go.
type source struct {
	spellings, separators renumbering
}

// A renumbering gives a source's strings their numbers in a vocabulary, each when it is first met.
type renumbering struct {
	texts []string
	// numbers are -1 for the strings that have not been met.
	numbers []int32
	into    *vocabulary
}

func (r *renumbering) of(number int32) int32 {
	if r.numbers[number] < 0 {
		r.numbers[number] = r.into.addString(r.texts[number])
	}

	return r.numbers[number]
}

// A streamSize is the lengths of a stream's arrays. That of Following is an estimate.
type streamSize struct{ tokens, following, texts int }

// A joiner makes a stream of pieces.
type joiner struct {
	stopper
	stream                *Stream
	spellings, separators vocabulary

	// text is the one that the next piece belongs to.
	text Text
	// separator is what has come since the last token, or the text's start. It is not numbered until the next token
	// or the text's end, because a separator may go on over many pieces.
	separator []byte
	// scopeEnded says that the next token starts a scope.
	scopeEnded bool

	streamMemory, sourcesMemory, separatorMemory usage.Meter
}

func newJoiner(ctx context.Context, size streamSize, reserve usage.Reserve) (*joiner, error) {
	if size.tokens > math.MaxInt32 {
		return nil, tooManyTokens(math.MaxInt32)
	}

	j := &joiner{
		stopper:         stopper{ctx: ctx},
		scopeEnded:      true,
		streamMemory:    reserve.NewMeter(),
		sourcesMemory:   reserve.NewMeter(),
		separatorMemory: reserve.NewMeter(),
	}
	j.spellings = newVocabulary(&j.stopper, reserve)
	j.separators = newVocabulary(&j.stopper, reserve)

	// A separator's new number may take a byte more than its old one.
	followingRoom := size.following + size.following/16
	if err := j.streamMemory.Set(int64(tokenBytes*size.tokens + followingRoom + textBytes*size.texts)); err != nil {
		return nil, err
	}

	j.stream = &Stream{
		Tokens:    make([]Token, 0, size.tokens),
		Following: make([]byte, 0, followingRoom),
		Texts:     make([]Text, 0, size.texts),
	}

	return j, nil
}

func tooManyTokens(limit int64) error {
	return fmt.Errorf("the texts have over %d tokens: spread them over several datasets", limit)
}

func (j *joiner) newSource(spellings, separators []string) *source {
	const numberBytes = 4

	j.stopOn(j.sourcesMemory.Add(numberBytes * int64(len(spellings)+len(separators))))

	// Most sources share most of their spellings, so the largest is a fair guess of the whole.
	j.spellings.expect(len(spellings))

	return &source{
		spellings:  renumbering{texts: spellings, numbers: slices.Repeat([]int32{-1}, len(spellings)), into: &j.spellings},
		separators: renumbering{texts: separators, numbers: slices.Repeat([]int32{-1}, len(separators)), into: &j.separators},
	}
}

func (j *joiner) addPiece(from *source, p piece) {
	if !j.goesOn() {
		return
	}

	j.extendSeparator(from.separators.texts[p.lead])
	if len(p.tokens) > 0 {
		j.endSeparator()
		j.addTokens(from, p)
	}

	j.scopeEnded = j.scopeEnded || p.endsScope || p.endsText

	if p.endsText {
		j.endSeparator()
		j.stream.Texts = append(j.stream.Texts, j.text)
		j.text = Text{Start: j.text.End, End: j.text.End, FollowingStart: int64(len(j.stream.Following))}
	}
}

// addTokens adds a piece's tokens, of which there is at least one, and leaves the separator after the last open.
func (j *joiner) addTokens(from *source, p piece) {
	stream := j.stream

	for i, token := range p.tokens {
		if !j.goesOn() {
			return
		}

		startsScope := token.StartsScope() || j.scopeEnded
		j.scopeEnded = false
		stream.Tokens = append(stream.Tokens, newToken(from.spellings.of(token.Spelling()), startsScope))

		separator, size := binary.Uvarint(p.following)
		p.following = p.following[size:]

		if i < len(p.tokens)-1 {
			stream.Following = binary.AppendUvarint(stream.Following, uint64(from.separators.of(int32(separator))))
		} else {
			j.extendSeparator(from.separators.texts[separator])
		}
	}

	j.text.End = int32(len(stream.Tokens))
}

func (j *joiner) extendSeparator(more string) {
	needed := len(j.separator) + len(more)

	// The buffer is held twice while it grows.
	if needed > cap(j.separator) && j.stopOn(j.separatorMemory.Raise(2*int64(needed))) {
		return
	}

	j.separator = append(j.separator, more...)
}

func (j *joiner) endSeparator() {
	number := j.separators.add(j.separator)
	j.separator = j.separator[:0]

	if j.text.Start == j.text.End {
		j.text.Lead = number
	} else {
		j.stream.Following = binary.AppendUvarint(j.stream.Following, uint64(number))
	}
}

func (j *joiner) finish() (*Stream, error) {
	j.check()
	if j.err != nil {
		return nil, j.err
	}

	j.stream.Spellings = j.spellings.finish()
	j.stream.Separators = j.separators.finish()
	j.sourcesMemory.Release()
	j.separatorMemory.Release()

	return j.stream, nil
}
