package format

import (
	"bytes"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Log shippers put each line into a JSON object of their own, beside the host, the file and the time at which they read it.

// maxEnvelopes allows for Docker's envelope within Filebeat's, within Kafka Connect's.
const maxEnvelopes = 3

// An envelope has the keys under which the shippers put a line or a record.
type envelope struct {
	Payload jsontext.Value `json:"payload"` // Kafka Connect
	JSON    jsontext.Value `json:"json"`    // Filebeat, where it has parsed the line
	Message jsontext.Value `json:"message"` // Filebeat, Logstash and Vector
	Log     jsontext.Value `json:"log"`     // Fluent Bit and Docker; Filebeat's is an object that describes the file
}

// openEnvelope returns the line or the JSON object within an envelope, or nil if the text is none.
func openEnvelope(text []byte) []byte {
	if !bytes.HasPrefix(text, []byte("{")) {
		return nil
	}

	var e envelope
	if json.Unmarshal(text, &e, lenientJSON...) != nil {
		return nil
	}

	for _, value := range []jsontext.Value{e.Payload, e.JSON} {
		if value.Kind() == '{' {
			return value
		}
	}

	for _, value := range []jsontext.Value{e.Payload, e.Message, e.Log} {
		if value.Kind() == '"' && len(value) > len(`""`) {
			// Invalid bytes become U+FFFD, as most shippers have made them already.
			line, _ := jsontext.AppendUnquote(nil, []byte(value))
			return bytes.TrimRight(line, "\r\n")
		}
	}
	return nil
}

// cutRegistryFraming removes the zero byte and the schema's number that a schema registry's serializer puts first.
func cutRegistryFraming(message []byte) (content []byte, isFramed bool) {
	const framingBytes = 5

	if len(message) <= framingBytes || message[0] != 0 {
		return message, false
	}
	return message[framingBytes:], true
}

// readEnveloped fills a row from the object within a record that lacks the required keys itself. It reports whether there
// is such an object. An event's own time wins over the envelope's.
func (o *objectReader) readEnveloped(r *row, record []byte) (isEnvelope bool, err error) {
	content := bytes.TrimSpace(openEnvelope(record))
	if o.envelopeDepth == maxEnvelopes || !bytes.HasPrefix(content, []byte("{")) {
		return false, nil
	}

	if o.inner == nil {
		reader, err := newObjectReader(o.rs)
		if err != nil {
			return false, err
		}

		reader.envelopeDepth = o.envelopeDepth + 1
		o.inner = newJSONLinesSource(reader, nil)
	}

	o.findShippedTime(r, record)

	r.reset()
	o.nested.reset()
	o.envelopeCount++
	if err := o.inner.parseLine(r, content); err != nil {
		return true, err
	}

	o.applyShippedTime(r)
	return true, nil
}

// findShippedTime keeps the time of an envelope, whose own keys have been read into r.
func (o *objectReader) findShippedTime(r *row, record []byte) {
	o.shippedTime = cell{}

	f := o.rs.schema.fieldHolding(holdsTime)
	if f < 0 {
		return
	}
	if r.hasValue(f) {
		o.shippedTime = r.cells[f]
		o.shippedTimeKey = o.labels["time"]
		return
	}

	// columns= is about the content, so an envelope's time is found though it names none.
	if o.rs.choices == nil || o.rs.choices[f].isSet() {
		return
	}
	for _, c := range sampleJSONColumns(record) {
		if slices.Contains([]string{shipperTime, "timestamp", "date", "time"}, c.name) && len(c.cells) > 0 {
			o.shippedTime = cell{text: c.cells[0], present: true, isFallback: true}
			o.shippedTimeKey = c.name
			return
		}
	}
}

// applyShippedTime gives that time to a row of the envelope's content that has none.
func (o *objectReader) applyShippedTime(r *row) {
	if !o.shippedTime.present {
		return
	}

	f := o.rs.schema.fieldHolding(holdsTime)
	if !r.has(f) {
		r.cells[f] = o.shippedTime
		o.usedShippedTime = true
	}
}

// describeKeys returns Layout.Columns and Layout.IgnoredColumns. The keys of mere envelopes are no part of either.
func (o *objectReader) describeKeys() (labels map[string]string, ignored []string) {
	if o.inner == nil {
		return o.labels, o.ignored
	}

	innerLabels, ignored := o.inner.describeKeys()

	labels = map[string]string{}
	if o.envelopeCount < o.objects {
		maps.Copy(labels, o.labels)
		for _, name := range o.ignored {
			ignored = AppendIgnored(ignored, name)
		}
	}
	if o.usedShippedTime {
		labels["time"] = o.shippedTimeKey
	}

	maps.Copy(labels, innerLabels)
	return labels, ignored
}

// shippersKeys are those that asShipped has to see.
var shippersKeys = []string{"source_type", "timestamp", "date"}

// asShipped returns the key to use for a member, which is a lesser one if a shipper has added it beside the event's own
// keys. Vector's timestamp follows its source_type. Fluent Bit's date comes first, and is Unix seconds with a fraction.
func (o *objectReader) asShipped(key *objectKey, c cell, isFirst bool) *objectKey {
	var isShipped bool
	switch key.name {
	case "source_type":
		o.isOfVector = true
	case "timestamp":
		isShipped = o.isOfVector
	default:
		isShipped = isFirst && bytes.IndexByte(c.text, '.') == len("1700000000")
	}

	if !isShipped || o.rs.choices != nil {
		return key
	}

	if key.shipped == nil {
		lesser := *key
		lesser.rank = rankShipper
		key.shipped = &lesser
	}
	return key.shipped
}
