package format

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/bits"

	"github.com/covisit/covisit/internal/usage"
)

// sampleBytes is how much of a file decides its layout.
const sampleBytes = 64 << 10

// A lineReader buffers a stream and counts its lines, which end in LF, CRLF or CR. Unlike bufio's readers, it can
// peek many lines ahead and then consume only one. The bytes that it returns are valid until the next peek.
type lineReader struct {
	r            io.Reader
	encoding     string // of the original file, for messages
	maxLineBytes int

	// memory is that of long lines. Reading one takes so many copies of the buffer, itself included.
	memory usage.Meter
	copies int

	buffer []byte
	start  int  // buffer[start:] is not consumed yet
	line   int  // the number of the line at start
	atEOF  bool // the buffer holds all that is left of the stream
}

// newMemoryLineReader returns a reader of text that is in memory, whose first line has the given number.
func newMemoryLineReader(text []byte, line int) *lineReader {
	return &lineReader{buffer: text, atEOF: true, line: line, maxLineBytes: len(text)}
}

// peek returns all the unconsumed bytes in the buffer: at least n, unless the stream ends before. A failed read is
// an error at once, so that the last line of a stream that was cut is never taken for a whole one.
func (l *lineReader) peek(n int) ([]byte, error) {
	for len(l.buffer)-l.start < n && !l.atEOF {
		if len(l.buffer) == cap(l.buffer) {
			if err := l.makeRoom(); err != nil {
				return nil, err
			}
		}

		read, err := l.r.Read(l.buffer[len(l.buffer):cap(l.buffer)])
		l.buffer = l.buffer[:len(l.buffer)+read]
		if errors.Is(err, errInvalidText) {
			return nil, unusable("invalid_text", l.line+countLineEnds(l.buffer[l.start:]),
				"the file holds bytes that are not valid %s; "+
					"name its encoding with encoding=, such as encoding=gbk or encoding=windows-1252", l.encoding)
		}
		if ignoreEOF(err) != nil {
			return nil, err
		}
		l.atEOF = err != nil
	}
	return l.buffer[l.start:], nil
}

// makeRoom moves the unconsumed bytes to the front of a buffer of at least twice their size. With half of it free,
// moving takes linear time overall.
func (l *lineReader) makeRoom() error {
	unconsumed := l.buffer[l.start:]
	size := max(2*len(unconsumed), 4096)
	if size > cap(l.buffer) {
		const usualBytes = 4 * sampleBytes // These are part of every read's working memory.
		if err := l.memory.Raise(int64(l.copies * (size - usualBytes))); err != nil {
			return err
		}

		l.buffer = make([]byte, 0, size)
	}

	l.buffer = append(l.buffer[:0], unconsumed...)
	l.start = 0
	return nil
}

// peekLine returns the next line without its line end, and its size with it. It returns io.EOF after the last.
func (l *lineReader) peekLine() (line []byte, size int, err error) {
	data := l.buffer[l.start:]
	end := 0
	for {
		end += lineEnd(data[end:])
		if end > l.maxLineBytes {
			return nil, 0, tooLarge("line_too_long", l.line,
				"the line is longer than the limit of %d bytes; put each record on a line of its own", l.maxLineBytes)
		}

		// One byte past the line end must be in view, because a CR may be half of a CRLF.
		if end+1 < len(data) || l.atEOF {
			break
		}
		data, err = l.peek(len(data) + 1)
		if err != nil {
			return nil, 0, err
		}
	}

	if len(data) == 0 {
		return nil, 0, io.EOF
	}
	return data[:end], nextLineStart(data, end), nil
}

// consumeLine consumes one line, of the size that peekLine returned.
func (l *lineReader) consumeLine(size int) {
	l.start += size
	l.line++
}

// consume consumes n bytes, which must not end inside a CRLF.
func (l *lineReader) consume(n int) {
	l.line += countLineEnds(l.buffer[l.start : l.start+n])
	l.start += n
}

// skipBlankLines consumes blank lines, and peeks at what follows them: sampleBytes or more, or all that is left.
func (l *lineReader) skipBlankLines() ([]byte, error) {
	for {
		data, err := l.peek(sampleBytes)
		if err != nil {
			return nil, err
		}

		end := lineEnd(data)
		if end == len(data) || len(bytes.TrimSpace(data[:end])) > 0 {
			return data, nil
		}
		l.consumeLine(nextLineStart(data, end))
	}
}

// peekSample returns the next line, and the whole lines within sampleBytes after it. The result depends on the
// content alone, and never on the sizes of the reads, so a file is always detected in the same way.
func (l *lineReader) peekSample() ([]byte, error) {
	_, size, err := l.peekLine()
	if err != nil {
		return nil, ignoreEOF(err)
	}

	size += sampleBytes
	data, err := l.peek(size + 1)
	if err != nil {
		return nil, err
	}
	if len(data) <= size {
		return data, nil
	}

	lastLineEnd := bytes.LastIndexAny(data[:size], "\r\n")
	return data[:lastLineEnd+1], nil
}

// isLineEnd reports whether c is LF or CR. Its first comparison settles most bytes.
func isLineEnd(c byte) bool { return c <= '\r' && (c == '\n' || c == '\r') }

func isLineEndRune(r rune) bool { return r == '\n' || r == '\r' }

// lineEnd returns the index of the first LF or CR, or len(data) if there is none.
func lineEnd(data []byte) int {
	i := 0
	for ; i+8 <= len(data); i += 8 {
		matches := matchEightBytes(data[i:], '\n') | matchEightBytes(data[i:], '\r')
		if matches != 0 {
			return i + firstMatch(matches)
		}
	}

	for i < len(data) && !isLineEnd(data[i]) {
		i++
	}
	return i
}

// matchEightBytes compares the first eight bytes of data with c, all at once. In the result, which is little-endian,
// a byte is 0x80 where they are equal and 0 elsewhere. On short lines this beats calls of bytes.IndexByte.
func matchEightBytes(data []byte, c byte) uint64 {
	const ones, lowBits = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f

	// A byte of x is zero where data has c. Adding 0x7f to any other low seven bits carries into the top bit.
	x := binary.LittleEndian.Uint64(data) ^ ones*uint64(c)
	return ^((x&lowBits + lowBits) | x | lowBits)
}

// firstMatch returns the index of the first equal byte in a result of matchEightBytes.
func firstMatch(matches uint64) int { return bits.TrailingZeros64(matches) / 8 }

// nextLineStart returns the index that follows the line end at data[end].
func nextLineStart(data []byte, end int) int {
	if end+1 < len(data) && data[end] == '\r' && data[end+1] == '\n' {
		return end + 2
	}
	return min(end+1, len(data))
}

// countLineEnds counts each LF, CRLF and CR once.
func countLineEnds(data []byte) int {
	return bytes.Count(data, []byte("\n")) + bytes.Count(data, []byte("\r")) - bytes.Count(data, []byte("\r\n"))
}

func firstLine(data []byte) []byte { return data[:lineEnd(data)] }

// firstBytes returns the first n bytes of data, or all of it if there are fewer.
func firstBytes(data []byte, n int) []byte { return data[:min(len(data), n)] }
