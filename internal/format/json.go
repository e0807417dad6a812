package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// lenientJSON stops the decoder from failing on repeated keys and invalid strings. The objectReader makes them one
// bad row instead, and only where they touch a field.
var lenientJSON = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// openJSON tells JSON Lines from other JSON, and opens a source for it.
func openJSON(lines *lineReader, rs *readState) (source, error) {
	objects, err := newObjectReader(rs)
	if err != nil {
		return nil, err
	}

	lines.copies++ // The decoder has a buffer of its own.
	start, err := lines.peek(sampleBytes)
	if err != nil {
		return nil, err
	}

	if isJSONLines(bytes.TrimSpace(firstBytes(start, sampleBytes))) {
		jsonLines := &jsonLinesSource{objectReader: objects, lines: lines}
		objects.between = func(start, end int64) []byte { return jsonLines.line[start:end] }
		return jsonLines, nil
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

func (j *jsonLinesSource) next(r *row) error {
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

	if _, overLimit := errors.AsType[*Error](err); overLimit {
		return err
	}
	r.rejection = nil // Bad syntax matters more than whatever was found wrong before it.
	r.reject("", fmt.Sprintf("the line %s is not valid JSON (%s); write one whole object on each line",
		quote(line), describeSyntaxError(err)))
	return nil
}

func (j *jsonLinesSource) layout() Layout { return Layout{Format: "jsonl", Columns: j.labels} }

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
	return unusable("invalid_json", j.lines.line, "the file is not valid JSON (%s); "+
		"send one object, an array of objects or JSON Lines, or give separator= if it is delimited text",
		describeSyntaxError(err))
}

func (j *jsonStreamSource) layout() Layout { return Layout{Format: "json", Columns: j.labels} }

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

// An objectReader turns JSON objects into rows, for both of the sources above. It matches keys to fields as if they
// were a header.
type objectReader struct {
	rs      *readState
	decoder jsontext.Decoder

	keys    map[string]*objectKey // memoizes lookUpKey, by the key as it is written, quotes included
	labels  map[string]string     // for Layout.Columns: the first key that was seen for each field
	objects int                   // how many have been read
	// propertySeen says, for each property in columns=, that some object had its key.
	propertySeen []bool
	// between returns the part of the current record between two of the decoder's offsets.
	between func(start, end int64) []byte

	// These describe the current record.
	baseDepth  int          // the decoder's depth just outside it
	keyOfField []*objectKey // valid for the fields that are present
	cellBuffer []byte       // backs the cells
	aliases    []aliasMember
}

// An objectKey is a key with the fields that it stands for. That is usually one or none, but columns= may give more.
type objectKey struct {
	name   string
	fields []int
	// rank is that of its name among those of its field. It is 0 under columns=.
	rank int
	// isNoted says that a note tells of its having been passed over for a better key.
	isNoted bool
	// These say that there are fields, and that all of them take such a value.
	takesList, takesBoolean bool

	// properties are those that it stands for. With isAlias, it does so only where another key is its field.
	properties []string
	isAlias    bool
}

func newObjectReader(rs *readState) (*objectReader, error) {
	if rs.chooses(func(c columnChoice) bool { return c.position > 0 }) {
		return nil, unusable("missing_column", 0,
			"columns= gives a position, but the file is JSON, whose objects have none; give the keys' names")
	}
	return &objectReader{
		rs:           rs,
		keys:         map[string]*objectKey{},
		labels:       map[string]string{},
		keyOfField:   make([]*objectKey, len(rs.schema.fields)),
		propertySeen: make([]bool, len(rs.propertyChoices)),
	}, nil
}

// readRecord fills a row from a value whose first token, of the given kind, has just been read.
func (o *objectReader) readRecord(r *row, first jsontext.Kind) error {
	o.baseDepth = o.decoder.StackDepth()
	if first == '{' || first == '[' {
		o.baseDepth--
	}

	if first != '{' {
		r.reject("", fmt.Sprintf("the record is not a JSON object; write it as one, with keys from %s",
			quoteAll(o.rs.schema.fieldNames())))
		return o.skipToDepth(r, 0)
	}

	o.cellBuffer = o.cellBuffer[:0]
	o.aliases = o.aliases[:0]
	for o.decoder.PeekKind() == '"' {
		if err := o.readMember(r); err != nil {
			return err
		}
	}
	if _, err := o.decoder.ReadToken(); err != nil { // the closing brace
		return err
	}
	o.objects++
	o.placeAliases(r)

	for f := range r.fields {
		field := &r.fields[f]
		if o.rs.schema.lacksRequired(f, r.has) {
			r.reject(field.name, fmt.Sprintf(
				"the object has no key for the %s; add %q, or name the keys, as in columns=%[1]s:KEY",
				field.name, field.name))
		}
	}
	return nil
}

// readMember reads one key and its value, and fills the cells of the fields that the key stands for.
func (o *objectReader) readMember(r *row) error {
	rawKey, err := o.decoder.ReadValue()
	if err != nil {
		return err
	}
	key := o.lookUpKey(rawKey)
	start := o.decoder.InputOffset()

	var (
		text    []byte
		list    []string
		problem string // why the value does not suit the key's fields
	)
	kind := o.decoder.PeekKind()
	switch {
	case kind == '[' && key.takesList:
		list, problem, err = o.readList(r)
	case kind == '{' || kind == '[':
		problem = "the value is an object or an array; give a string or a number"
		err = o.skipNestedValue(r)
	default:
		var value jsontext.Value
		value, err = o.decoder.ReadValue()
		if err == nil && len(key.fields) > 0 {
			text, problem = o.scalarText(value, key.takesBoolean)
		}
	}
	if err != nil {
		return err
	}

	c := cell{text: text, list: list, present: true}
	if o.rs.schema.takesProperties {
		o.placeMember(r, key, c, problem, start)
	} else {
		o.fillFields(r, key, c, problem)
	}
	return nil
}

// fillFields gives a cell to each field that a key stands for. problem, unless empty, says why it does not suit them.
func (o *objectReader) fillFields(r *row, key *objectKey, c cell, problem string) {
	for _, f := range key.fields {
		if r.has(f) && !o.settleRivalKeys(r, f, key) {
			continue
		}

		// The value of a fallback alias must not spoil the row, since a better key may follow.
		field := &r.fields[f]
		c.unfit = problem != ""
		if c.unfit && !field.lenient && key.rank == 0 {
			r.reject(field.name, problem)
		}

		r.cells[f] = c
		o.keyOfField[f] = key
	}
}

// settleRivalKeys deals with a key for a field that the object has given already. It reports whether the key takes the
// earlier one's place.
func (o *objectReader) settleRivalKeys(r *row, f int, key *objectKey) (replaces bool) {
	field := &r.fields[f]
	earlier := o.keyOfField[f]

	if key.rank == 0 && earlier.rank == 0 && !field.lenient {
		r.reject(field.name, fmt.Sprintf("the keys %s and %s could each be the %s; keep one, or choose with %s",
			quote(earlier.name), quote(key.name), field.name, o.suggestKeys(field.name, earlier, key)))
		return true
	}

	taken, passedOver := earlier, key
	if key.rank < earlier.rank {
		taken, passedOver = key, earlier
	}

	if !passedOver.isNoted {
		passedOver.isNoted = true
		o.labels[field.name] = taken.name
		if field.lenient {
			o.rs.note("%s", rivalNote(field.name, taken.name, passedOver.name))
		}
	}
	return key.rank < earlier.rank
}

// suggestKeys returns the columns= that would choose one or the other of two keys for a field.
func (o *objectReader) suggestKeys(field string, first, second *objectKey) string {
	if !o.rs.canSuggestColumns() || foldName(first.name) == foldName(second.name) {
		return "columns="
	}
	return suggestColumns(field, first.name, second.name)
}

// readList reads a member's array of strings or numbers. After a problem, it skips the rest of the array.
func (o *objectReader) readList(r *row) (list []string, problem string, err error) {
	if _, err := o.decoder.ReadToken(); err != nil { // the opening bracket
		return nil, "", err
	}

	for problem == "" {
		kind := o.decoder.PeekKind()
		if kind == ']' {
			break
		}
		if kind == '{' || kind == '[' {
			problem = "the array holds an object or an array; give an array of strings"
			break
		}

		value, err := o.decoder.ReadValue()
		if err != nil {
			return nil, "", err
		}
		var text []byte
		text, problem = o.scalarText(value, false)
		if len(list) <= maxCategories { // One value too many is enough for the row to be rejected.
			list = append(list, string(text))
		}
	}
	return list, problem, o.skipToDepth(r, 1)
}

// scalarText returns a value as the text of a cell. A number keeps its digits, and null is an empty cell.
func (o *objectReader) scalarText(value jsontext.Value, takesBoolean bool) (text []byte, problem string) {
	start := len(o.cellBuffer)

	switch value.Kind() {
	case '"':
		var err error
		o.cellBuffer, err = jsontext.AppendUnquote(o.cellBuffer, []byte(value))
		if err == nil {
			break
		}

		inner := []byte(value[1 : len(value)-1])
		if utf8.Valid(inner) {
			return nil, fmt.Sprintf(`the string %s holds half of a \u surrogate pair; write the whole character`,
				quote(inner))
		}
		// Invalid bytes are kept as they are, because a log's line of junk may yet be ignored. If the cell is used,
		// its getter rejects them.
		o.cellBuffer = appendUnescaped(o.cellBuffer[:start], inner)
	case '0':
		o.cellBuffer = append(o.cellBuffer, value...)
	case 'n':
	default:
		if !takesBoolean {
			return nil, fmt.Sprintf("the value is %s; give a string or a number", value)
		}
		o.cellBuffer = append(o.cellBuffer, value...)
	}
	return o.cellBuffer[start:], ""
}

// skipNestedValue skips a member's object or array. Unlike the decoder's SkipValue, it enforces the limit on nesting.
func (o *objectReader) skipNestedValue(r *row) error {
	if _, err := o.decoder.ReadToken(); err != nil {
		return err
	}
	return o.skipToDepth(r, 1)
}

// skipToDepth reads tokens until the decoder is back at a depth: 0 for after the record, and 1 for among its members.
func (o *objectReader) skipToDepth(r *row, target int) error {
	limit := o.rs.Limits.Nesting
	for {
		depth := o.decoder.StackDepth() - o.baseDepth
		if depth <= target {
			return nil
		}
		if depth > limit {
			return tooLarge("nesting_too_deep", r.line,
				"the JSON record is nested deeper than the limit of %d levels; flatten it", limit)
		}

		if _, err := o.decoder.ReadToken(); err != nil {
			return err
		}
	}
}

// lookUpKey finds the fields that a key stands for. It is given the key as it is written, in quotes.
func (o *objectReader) lookUpKey(raw jsontext.Value) *objectKey {
	if key, ok := o.keys[string(raw)]; ok {
		return key
	}

	name, _ := jsontext.AppendUnquote(nil, []byte(raw)) // A damaged key matches no field.
	key := &objectKey{name: string(name)}
	var lists, booleans int
	for _, f := range o.rs.fieldsNamedBy(key.name) {
		field := &o.rs.schema.fields[f]

		key.fields = append(key.fields, f)
		if o.rs.choices == nil {
			key.rank = field.rank(key.name)
		}
		if field.list {
			lists++
		}
		if field.boolean {
			booleans++
		}
		if _, seen := o.labels[field.name]; !seen {
			o.labels[field.name] = key.name
		}
	}
	key.takesList = lists > 0 && lists == len(key.fields)
	key.takesBoolean = booleans > 0 && booleans == len(key.fields)
	o.describeProperties(key)

	// The memo is bounded, because a file may have any number of distinct keys.
	const maxKeys, maxKeyBytes = 1024, 256
	if len(o.keys) < maxKeys && len(raw) < maxKeyBytes {
		o.keys[string(raw)] = key
	}
	return key
}

// finish returns the error that ended the read. If that is the end of the file, it first checks that each key in
// columns= was seen, since a misspelled one would otherwise pass as absent from every object.
func (o *objectReader) finish(err error) error {
	if ignoreEOF(err) != nil || o.objects == 0 {
		return err
	}

	for f, choice := range o.rs.choices {
		_, seen := o.labels[o.rs.schema.fields[f].name]
		if choice.name != "" && !seen {
			return missingKey(choice.name)
		}
	}

	if i := slices.Index(o.propertySeen, false); i >= 0 {
		return missingKey(o.rs.propertyChoices[i].name)
	}
	return err
}

func missingKey(name string) error {
	return unusable("missing_column", 0,
		"columns= asks for %s, but no object has that key; correct it or leave it out", quote(name))
}
