package format

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// An objectReader turns JSON objects into rows, for both of the sources in json.go. It matches keys to fields as if they
// were a header.
type objectReader struct {
	rs      *readState
	decoder jsontext.Decoder

	keys    map[string]*objectKey // memoizes lookUpKey, by the key as it is written, quotes included
	labels  map[string]string     // for Layout.Columns: the first key that was seen for each field
	ignored []string              // for Layout.IgnoredColumns
	objects int                   // how many have been read
	// required lists the required fields.
	required []int
	// previous is the top-level key that was read last, in this record or the one before. It is for predictKey.
	previous *objectKey
	// memoized counts the keys in all the memos.
	memoized int
	// incomplete counts the objects that lacked a required key, and remedy is the advice that the first of them suggested.
	incomplete int
	remedy     string
	// propertySeen says, for each property in columns=, that some object had its key.
	propertySeen []bool
	// between returns the part of the current record between two of the decoder's offsets.
	between func(start, end int64) []byte

	// These describe the current record.
	baseDepth  int          // the decoder's depth just outside it
	keyOfField []*objectKey // valid for the fields that are present
	cellBuffer []byte       // backs the cells
	aliases    []aliasMember
	nested     nestedRows

	// The rest belongs to envelopes.go. inner reads what is within this reader's envelopes.
	inner *jsonLinesSource
	// envelopeDepth is how many envelopes are around this reader's records, and envelopeCount how many of those records
	// have been envelopes themselves.
	envelopeDepth, envelopeCount int
	// shippedTime is the current envelope's own time, and shippedTimeKey the key that it was under.
	shippedTime    cell
	shippedTimeKey string
	// usedShippedTime says that some row had no other time.
	usedShippedTime bool
	// isOfVector says that the current record has had Vector's key source_type.
	isOfVector bool
}

func newObjectReader(rs *readState) (*objectReader, error) {
	if rs.chooses(func(c columnChoice) bool { return c.position > 0 }) {
		return nil, unusable("missing_column", 0,
			"columns= gives a position, but the file is JSON, whose objects have none; give the keys' names")
	}

	var required []int
	for f := range rs.schema.fields {
		if rs.schema.fields[f].required {
			required = append(required, f)
		}
	}

	return &objectReader{
		rs:           rs,
		required:     required,
		previous:     &objectKey{},
		keys:         map[string]*objectKey{},
		labels:       map[string]string{},
		keyOfField:   make([]*objectKey, len(rs.schema.fields)),
		propertySeen: make([]bool, len(rs.propertyChoices)),
		nested:       nestedRows{memory: rs.newMeter()},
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
	o.nested.reset()
	o.isOfVector = false

	start := o.decoder.InputOffset()
	for isFirst := true; o.decoder.PeekKind() == '"'; isFirst = false {
		if err := o.readMember(r, isFirst); err != nil {
			return err
		}
	}
	if _, err := o.decoder.ReadToken(); err != nil { // the closing brace
		return err
	}
	o.objects++
	o.placeAliases(r)

	hasPaths := len(o.nested.values) > 0 || o.nested.count.hasArray
	if hasPaths && r.rejection == nil {
		o.startNestedRows(r)
	}

	if o.isPlainlyComplete(r) {
		return nil
	}

	// A record with paths has been read as columns= says, so it is no envelope.
	if hasPaths || !o.lacksRequiredKey(r) {
		o.finishRow(r)
		return nil
	}

	record := slices.Concat([]byte("{"), o.between(start, o.decoder.InputOffset()))
	isEnvelope, err := o.readEnveloped(r, record)
	if !isEnvelope {
		o.countIncomplete(record)
		o.finishRow(r)
	}
	return err
}

// isPlainlyComplete reports whether a row has each required field itself, and under no fallback name. Nearly all rows do,
// and need none of the slower checks in finishRow.
func (o *objectReader) isPlainlyComplete(r *row) bool {
	for _, f := range o.required {
		c := &r.cells[f]
		if !c.present || c.isFallback {
			return false
		}
	}
	return true
}

// lacksRequiredKey reports whether a row has neither some required field nor a stand-in for it.
func (o *objectReader) lacksRequiredKey(r *row) bool {
	for f := range r.fields {
		if o.rs.schema.lacksRequired(f, r.has) {
			return true
		}
	}
	return false
}

// finishRow checks that a row has the required fields.
func (o *objectReader) finishRow(r *row) {
	if r.ignored {
		return
	}

	for f := range r.fields {
		field := &r.fields[f]
		if !field.required {
			continue
		}

		if r.has(f) && r.cells[f].isFallback && field.yieldsToStandIn(r.has) {
			r.cells[f].present = false
		}

		// An export's row without its record is ignored by the kind's decoder.
		if o.rs.schema.lacksRequired(f, r.has) && !r.lacksExportRecord(f) {
			r.reject(field.name, fmt.Sprintf(
				"the object has no key for the %s; add %q, or name the keys, as in columns=%[1]s:KEY",
				field.name, field.name))
		}
	}
}

// countIncomplete counts a record that lacks a required key. While all do, the file has been misread.
func (o *objectReader) countIncomplete(record []byte) {
	o.incomplete++
	if o.incomplete == 1 && o.objects == 1 {
		o.remedy = o.adviseOnRecord(record)
	}
}

func (o *objectReader) adviseOnRecord(record []byte) string {
	if line := openEnvelope(record); looksLikeAccessLog(line) {
		return "The objects hold the lines of an access log; " + adviseOnAccessLog(line)
	}

	guess := guessColumns(o.rs.schema, sampleJSONColumns(record))
	if !guess.isComplete() || o.rs.schema.documents {
		return ""
	}
	return "Say which key is which; " + fittingColumns + guess.parameters(o.rs)
}

// hasPendingRows reports whether the last record has more rows, which its paths have made.
func (o *objectReader) hasPendingRows() bool {
	return o.nested.isPending() || (o.inner != nil && o.inner.hasPendingRows())
}

func (o *objectReader) dropPendingRows() {
	o.nested.reset()
	if o.inner != nil {
		o.inner.dropPendingRows()
	}
}

// nextOfRecord fills a row with the next of those, and reports whether there was one.
func (o *objectReader) nextOfRecord(r *row) bool {
	switch {
	case o.nested.isPending():
		o.fillNestedRow(r)
		o.finishRow(r)
		return true
	case o.inner != nil && o.inner.nextOfRecord(r):
		o.applyShippedTime(r)
		return true
	default:
		return false
	}
}

// describe returns the layout of what has been read. It also passes on the remedy for a file without one whole record.
func (o *objectReader) describe(format string) Layout {
	o.passOnRemedy(o.objects)

	labels, ignored := o.describeKeys()
	return Layout{Format: format, Columns: labels, IgnoredColumns: ignored}
}

// passOnRemedy marks the file as misread if all its records were incomplete, at this depth of envelopes or a greater one.
func (o *objectReader) passOnRemedy(records int) {
	if o.incomplete == records {
		o.rs.misread = o.remedy
	}
	if o.inner != nil {
		o.inner.passOnRemedy(records)
	}
}

// readMember reads one key and its value, and fills the cells of the fields that the key stands for.
func (o *objectReader) readMember(r *row, isFirst bool) error {
	rawKey, err := o.decoder.ReadValue()
	if err != nil {
		return err
	}
	key := o.predictKey(rawKey)
	start := o.decoder.InputOffset()

	if (key.isOnPath || key.makesRows) && key.isNested(o.decoder.PeekKind()) {
		count, err := o.readPath(r, key, 0)
		o.nested.count.join(count, r)
		return err
	}

	c, problem, err := o.readCell(r, key)
	if err != nil {
		return err
	}

	switch {
	case o.rs.schema.takesProperties:
		o.placeMember(r, key, c, problem, start)
	case key.isOfShippers:
		o.fillFields(r, o.asShipped(key, c, isFirst), c, problem)
	default:
		o.fillFields(r, key, c, problem)
	}
	return nil
}

// readCell reads a key's value. problem, unless empty, says why it does not suit the key's fields.
func (o *objectReader) readCell(r *row, key *objectKey) (c cell, problem string, err error) {
	c = cell{present: true, isFallback: key.isFallback}

	kind := o.decoder.PeekKind()
	switch {
	case kind == '[' && key.takesList:
		c.list, problem, err = o.readList(r)
	case kind == '{' || kind == '[':
		problem = "the value is an object or an array; give a string or a number, or name the keys in columns=, " +
			"where an array makes a row for each element and a path such as item.id leads into an object"
		err = o.skipNestedValue(r)
	default:
		var value jsontext.Value
		value, err = o.decoder.ReadValue()
		if err == nil && len(key.fields) > 0 {
			c.text, problem = o.scalarText(value, key.takesBoolean)
		}
	}
	return c, problem, err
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
		if c.unfit && !field.lenient && !key.isFallback {
			r.reject(field.name, problem)
		}

		r.cells[f] = c
		o.keyOfField[f] = key
	}
}

// readList reads a member's array of strings or numbers. After a problem, it skips the rest of the array.
func (o *objectReader) readList(r *row) (list []string, problem string, err error) {
	depth := o.decoder.StackDepth() - o.baseDepth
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
	return list, problem, o.skipToDepth(r, depth)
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
	depth := o.decoder.StackDepth() - o.baseDepth
	if _, err := o.decoder.ReadToken(); err != nil {
		return err
	}
	return o.skipToDepth(r, depth)
}

// skipToDepth reads tokens until the decoder is back at a depth: 0 for after the record, and 1 for among its members.
func (o *objectReader) skipToDepth(r *row, target int) error {
	for o.decoder.StackDepth()-o.baseDepth > target {
		if err := o.checkNesting(r); err != nil {
			return err
		}

		if _, err := o.decoder.ReadToken(); err != nil {
			return err
		}
	}
	return nil
}

func (o *objectReader) checkNesting(r *row) error {
	limit := o.rs.Limits.Nesting
	if o.decoder.StackDepth()-o.baseDepth > limit {
		return tooLarge("nesting_too_deep", r.line,
			"the JSON record is nested deeper than the limit of %d levels; flatten it", limit)
	}
	return nil
}

// finish returns the error that ended the read. If that is the end of the file, it first checks that each key in
// columns= was seen, since a misspelled one would otherwise pass as absent from every object.
func (o *objectReader) finish(err error) error {
	if ignoreEOF(err) != nil || o.objects == 0 || o.rs.export != nil {
		return err
	}

	labels, _ := o.describeKeys()
	for f, choice := range o.rs.choices {
		_, seen := labels[o.rs.schema.fields[f].name]
		if choice.name != "" && !seen {
			return missingKey(choice.name)
		}
	}

	if i := slices.Index(o.propertySeen, false); i >= 0 && o.inner == nil {
		return missingKey(o.rs.propertyChoices[i].name)
	}
	return err
}

func missingKey(name string) error {
	return unusable("missing_column", 0,
		"columns= asks for %s, but no object has that key; correct it or leave it out", quote(name))
}
