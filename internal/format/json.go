package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"
)

// lenientJSON stops the decoder from failing on repeated keys and invalid strings. The objectReader makes them one
// bad row instead, and only where they touch a field.
var lenientJSON = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// openJSON tells JSON Lines from other JSON, and opens a source for it.
func openJSON(lines *lineReader, rs *readState) (source, error) {
	lines.copies++ // The decoder has a buffer of its own.
	start, err := lines.peek(sampleBytes)
	if err != nil {
		return nil, err
	}
	start = firstBytes(start, sampleBytes)

	if rs.survey != nil {
		rs.survey(newSurvey(rs.schema, sampleJSONColumns(start), nil))
	}
	rs.adoptJSONExport(start)

	objects, err := newObjectReader(rs)
	if err != nil {
		return nil, err
	}

	if isJSONLines(bytes.TrimSpace(start)) {
		return newJSONLinesSource(objects, lines), nil
	}

	stream := &jsonStreamSource{objectReader: objects, lines: lines}
	stream.decoder.Reset(stream, lenientJSON...)
	objects.between = stream.peekBetween
	return stream, nil
}

// objectOnLaterLine matches a line, other than the first, that is one whole object.
var objectOnLaterLine = regexp.MustCompile(`[\r\n]\{[^\r\n]*\}[ \t]*([\r\n]|$)`)

// isJSONLines tells objects that have a line each from an array, a single object, or objects laid out otherwise.
func isJSONLines(sample []byte) bool {
	if bytes.HasPrefix(sample, []byte("[")) {
		return false
	}

	first, err := jsontext.NewDecoder(bytes.NewReader(sample), lenientJSON...).ReadValue()
	if err != nil {
		// The first line is broken, or so long that the sample ends within it.
		return objectOnLaterLine.Match(sample) || lineEnd(sample) == sampleBytes
	}

	line := bytes.TrimSpace(firstLine(sample))
	if first.Kind() != '{' || len(line) > len(first) {
		// The first line is something other than just one object, so the later lines decide.
		return objectOnLaterLine.Match(sample)
	}

	fillsFirstLine := len(first) == len(line)
	return fillsFirstLine && len(line) < len(sample)
}

// A jsonLinesSource is the source for one object a line. A broken line is one bad row.
type jsonLinesSource struct {
	*objectReader
	lines *lineReader
	line  []byte
	input bytes.Reader // feeds the current line to the decoder
}

// newJSONLinesSource returns a source of lines, which may be nil if only parseLine is to be called.
func newJSONLinesSource(objects *objectReader, lines *lineReader) *jsonLinesSource {
	j := &jsonLinesSource{objectReader: objects, lines: lines}
	objects.between = func(start, end int64) []byte { return j.line[start:end] }
	return j
}

func (j *jsonLinesSource) next(r *row) error {
	if j.nextOfRecord(r) {
		return nil
	}

	for {
		line, size, err := j.lines.peekLine()
		if err != nil {
			return j.finish(err)
		}
		r.line = j.lines.line
		j.lines.consumeLine(size)

		line = bytes.TrimSpace(line)
		if len(line) > 0 {
			return j.parseLine(r, line)
		}
	}
}

// parseLine fills a row from one line. Bad syntax only rejects the row; an error means that a limit was passed.
func (j *jsonLinesSource) parseLine(r *row, line []byte) error {
	j.dropPendingRows()
	j.line = line
	j.input.Reset(line)
	j.decoder.Reset(&j.input, lenientJSON...)

	first, err := j.decoder.ReadToken()
	if err == nil {
		err = j.readRecord(r, first.Kind())
	}
	if err == nil && j.decoder.InputOffset() < int64(len(line)) {
		err = errors.New("more follows the first value")
	}
	if err == nil {
		return nil
	}

	j.dropPendingRows()
	if _, overLimit := errors.AsType[*Error](err); overLimit || j.rs.stopped != nil {
		return err
	}
	r.rejection = nil // Bad syntax matters more than whatever was found wrong before it.
	r.reject("", fmt.Sprintf("the line %s is not valid JSON (%s); write one whole object on each line",
		quote(line), describeSyntaxError(err)))
	return nil
}

func (j *jsonLinesSource) layout() Layout { return j.describe("jsonl") }

// A jsonStreamSource is the source for objects and arrays of objects, however they are laid out. After a syntax error
// nothing says where the next record starts, so the whole file is unusable.
//
// It is also the decoder's io.Reader. It leaves the current record unconsumed in the lineReader while the decoder
// reads it, which is how it counts lines and bounds the record's size.
type jsonStreamSource struct {
	*objectReader
	lines *lineReader

	consumed int64 // the offset in the stream up to which lines is consumed
	fed      int64 // the offset up to which the decoder has been fed
	readErr  error // from Read, kept because the decoder would wrap it
}

// Read feeds the decoder, which asks for more only when the current record needs it.
func (j *jsonStreamSource) Read(p []byte) (int, error) {
	if j.readErr != nil {
		return 0, j.readErr
	}

	pending := int(j.fed - j.consumed)
	if pending > j.lines.maxLineBytes {
		j.readErr = j.recordTooLong()
		return 0, j.readErr
	}

	data, err := j.lines.peek(pending + 1)
	if err != nil {
		j.readErr = err
		return 0, err
	}
	if len(data) == pending {
		return 0, io.EOF
	}

	n := copy(p, data[pending:])
	j.fed += int64(n)
	return n, nil
}

func (j *jsonStreamSource) next(r *row) error {
	if j.nextOfRecord(r) {
		return nil
	}

	for {
		atTopLevel := j.decoder.StackDepth() == 0
		first, err := j.decoder.ReadToken()
		if err != nil {
			return j.explain(err)
		}
		j.consumeTo(j.decoder.InputOffset())

		// The brackets of an outermost array only enclose the records.
		kind := first.Kind()
		if kind == ']' || (kind == '[' && atTopLevel) {
			continue
		}

		r.line = j.lines.line
		if err := j.readRecord(r, kind); err != nil {
			return j.explain(err)
		}
		if j.decoder.InputOffset()-j.consumed >= int64(j.lines.maxLineBytes) {
			return j.recordTooLong()
		}
		j.consumeTo(j.decoder.InputOffset())
		return nil
	}
}

func (j *jsonStreamSource) peekBetween(start, end int64) []byte {
	data, _ := j.lines.peek(int(end - j.consumed)) // The decoder has been fed that much, so this cannot fail.
	return data[start-j.consumed : end-j.consumed]
}

func (j *jsonStreamSource) consumeTo(offset int64) {
	j.lines.consume(int(offset - j.consumed))
	j.consumed = offset
}

func (j *jsonStreamSource) recordTooLong() error {
	return tooLarge("line_too_long", j.lines.line, "the JSON record is longer than the limit of %d bytes; "+
		"send an array of small objects, with nothing around it, or JSON Lines", j.lines.maxLineBytes)
}

// explain turns the decoder's error into the one that the caller should see.
func (j *jsonStreamSource) explain(err error) error {
	if j.readErr != nil {
		return j.readErr
	}
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return j.finish(err)
	}

	// Move to the error, so as to learn its line.
	j.consumeTo(min(max(syntax.ByteOffset, j.consumed), j.fed))
	return &Error{
		Kind: Unusable,
		Code: "invalid_json",
		Line: j.lines.line,
		Message: fmt.Sprintf("the file is not valid JSON (%s); send one object, an array of objects or JSON Lines, "+
			"or give separator= if it is delimited text", describeSyntaxError(err)),
		isCutShort: errors.Is(err, io.ErrUnexpectedEOF),
	}
}

func (j *jsonStreamSource) layout() Layout { return j.describe("json") }

// describeSyntaxError returns the cause alone, without the decoder's offsets and paths.
func describeSyntaxError(err error) string {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return "it ends too early"
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok && syntax.Err != nil {
		return syntax.Err.Error()
	}
	return err.Error()
}
