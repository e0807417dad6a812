package wordindex

import (
	"context"
	"encoding/binary"
	"strings"
	"unicode/utf8"

	"github.com/covisit/covisit/internal/usage"
)

// A cursor is a position with what it takes to spell the text from there.
type cursor struct {
	position int32
	checkpoint
}

// A checkpoint has a token's offset in its text, and that of its entry in the stream's Following.
type checkpoint struct {
	offset, following int64
}

const checkpointStep, checkpointBytes = 128, 16

func (x *Index) makeCheckpoints(ctx context.Context, reserve usage.Reserve) error {
	count := len(x.stream.Tokens)/checkpointStep + 1

	memory := reserve.NewMeter()
	if err := memory.Set(checkpointBytes * int64(count)); err != nil {
		return err
	}

	x.checkpoints = make([]checkpoint, 0, count)
	for i, text := range x.stream.Texts {
		for c := x.startOf(i); c.position < text.End; x.advance(&c) {
			if c.position%checkpointStep == 0 {
				x.checkpoints = append(x.checkpoints, c.checkpoint)
			}
		}
	}

	return ctx.Err()
}

func (x *Index) startOf(text int) cursor {
	t := x.stream.Texts[text]

	return cursor{t.Start, checkpoint{offset: int64(len(x.stream.Separators[t.Lead])), following: t.FollowingStart}}
}

// seek returns the cursor of a position in a text.
func (x *Index) seek(text int, position int32) cursor {
	c := x.startOf(text)
	if nearest := position - position%checkpointStep; nearest > c.position {
		c = cursor{nearest, x.checkpoints[nearest/checkpointStep]}
	}

	for c.position < position {
		x.advance(&c)
	}

	return c
}

// advance moves a cursor past its token and the separator after that, and returns both.
func (x *Index) advance(c *cursor) (spelling, separator string) {
	number, size := binary.Uvarint(x.stream.Following[c.following:])

	spelling = x.stream.Spellings[x.stream.Tokens[c.position].Spelling()]
	separator = x.stream.Separators[number]

	c.position++
	c.offset += int64(len(spelling) + len(separator))
	c.following += int64(size)

	return spelling, separator
}

// Line is an occurrence of a phrase with its context. Left, Match and Right together are one stretch of the text.
type Line struct {
	// Text is the text's number in the stream, and Offset the number of its bytes before Match.
	Text               int
	Offset             int64
	Left, Match, Right string
}

// Line spells the occurrence of a query's phrase that starts at a position. Where the text has fewer tokens to one side
// than the query's width, the context runs to the text's end.
func (x *Index) Line(q ConcordanceQuery, start int32) Line {
	number := x.textAt(start)
	text := x.stream.Texts[number]

	end := start + int32(len(q.Phrase))
	before, after := min(int32(q.Width), start-text.Start), min(int32(q.Width), text.End-end)

	var (
		c       = x.seek(number, start-before)
		written strings.Builder
		// separator follows the last token that has been written, and is not written itself until another is.
		separator string
	)
	writeUpTo := func(position int32) {
		for c.position < position {
			written.WriteString(shorten(separator))

			var spelling string
			spelling, separator = x.advance(&c)
			written.WriteString(shorten(spelling))
		}
	}
	writeSeparator := func() {
		written.WriteString(shorten(separator))
		separator = ""
	}

	if int(before) < q.Width {
		separator = x.stream.Separators[text.Lead]
	}
	writeUpTo(start)
	writeSeparator()
	matchStart, offset := written.Len(), c.offset

	writeUpTo(end)
	matchEnd := written.Len()

	writeUpTo(end + after)
	if int(after) < q.Width {
		writeSeparator()
	}

	whole := written.String()

	return Line{Text: number, Offset: offset, Left: whole[:matchStart], Match: whole[matchStart:matchEnd], Right: whole[matchEnd:]}
}

// maxShownBytes bounds what a line shows of one token, or of what stands between two. Either may be as long as a text.
const maxShownBytes = 512

// shorten replaces the middle of a very long token or separator with an ellipsis.
func shorten(text string) string {
	if len(text) <= maxShownBytes {
		return text
	}

	head, tail := maxShownBytes/2, len(text)-maxShownBytes/2
	for !utf8.RuneStart(text[head]) {
		head--
	}
	for !utf8.RuneStart(text[tail]) {
		tail++
	}

	return text[:head] + "…" + text[tail:]
}
