package format

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"golang.org/x/text/transform"
)

// EventDecoder reads single messages: one JSON object each or, with Format "nginx", one log line. Either may be in a
// shipper's envelope.
// It is not safe for concurrent use.
type EventDecoder struct {
	kind     *eventKind
	json     *jsonLinesSource
	maxBytes int
	toUTF8   transform.Transformer // nil if the messages are UTF-8

	// These are reused from one message to the next.
	converted []byte
	row       *row
	event     Event
}

// NewEventDecoder returns a decoder, or an *Error of kind BadOption.
func NewEventDecoder(o Options) (*EventDecoder, error) {
	events, err := newEventKind(o)
	if err != nil {
		return nil, err
	}
	rs, err := newReadState(o, &events.schema)
	if err != nil {
		return nil, err
	}
	objects, err := newObjectReader(rs)
	if err != nil {
		return nil, badOption("invalid_columns",
			"columns= gives a position, but a message is a JSON object, which has none; give the keys' names")
	}
	decoder, encoding, err := declaredEncoding(o)
	if err != nil {
		return nil, err
	}

	d := &EventDecoder{
		kind:     events,
		json:     newJSONLinesSource(objects, nil),
		maxBytes: rs.Limits.LineBytes,
		row:      rs.newRow(),
	}
	if encoding != "utf-8" {
		d.toUTF8 = transform.Chain(decoder, utf8Validator{afterDecoder: true})
	}
	return d, nil
}

// Decode returns a message's event, which is valid until the next call and while the message is unchanged, or says
// why the message is bad. It returns neither for one that is ignored: a request that is no play, or a blank message.
// An event without a time gets absentTime, or the present if that is zero.
func (d *EventDecoder) Decode(message []byte, absentTime time.Time) (event *Event, bad *RowError) {
	r := d.row
	r.reset()
	r.line = 1

	d.fillRow(r, message)
	if r.rejection != nil || r.ignored {
		return nil, r.rejection
	}
	r.clearMissing(d.json.rs.Missing)

	// The clock is read only for an event that may need it.
	if absentTime.IsZero() && (!r.has(eventTime) || r.cells[eventTime].isFallback) {
		absentTime = d.kind.now()
	}
	d.kind.defaultTime = absentTime.UTC()

	d.kind.decodeEvent(r, &d.event)
	if r.rejection != nil || r.ignored {
		return nil, r.rejection
	}
	return &d.event, nil
}

// UnreadCells returns how many cells of the last event, such as its value, could not be read and were left unset.
func (d *EventDecoder) UnreadCells() int { return len(d.row.unread) }

// fillRow does for one message what a source does for a file.
func (d *EventDecoder) fillRow(r *row, message []byte) {
	if len(message) > d.maxBytes {
		r.reject("", fmt.Sprintf("the message is longer than the limit of %d bytes; send one event in each", d.maxBytes))
		return
	}

	if d.toUTF8 == nil { // In UTF-16, a message may start with a zero byte.
		var isFramed bool
		message, isFramed = cutRegistryFraming(message)

		if isFramed && message[0] != '{' {
			r.reject("", "the message is framed for a schema registry, but holds no JSON object; "+
				"have the producer write JSON, and not Avro or Protobuf")
			return
		}
	} else {
		var err error
		d.converted, _, err = transform.Append(d.toUTF8, d.converted[:0], message)
		if err != nil {
			r.reject("", "the message holds bytes that are not valid in the encoding given; correct one or the other")
			return
		}
		message = d.converted
	}

	message = bytes.TrimPrefix(message, []byte(utf8BOM))
	message = bytes.TrimRight(message, "\r\n")
	trimmed := bytes.TrimSpace(message)

	switch {
	case len(trimmed) == 0:
		r.ignored = true
	case d.kind.log == nil:
		// Passing a limit would end the read of a file. Here it spoils only the one message.
		err := d.json.parseLine(r, trimmed)
		if overLimit, ok := errors.AsType[*Error](err); ok {
			r.reject("", overLimit.Message)
		}

		if d.json.hasPendingRows() {
			r.reject("", "columns= leads through an array, which makes several events of the message; send one event in each")
		}
	case bytes.IndexByte(message, '\n') >= 0 && trimmed[0] != '{':
		r.reject("", "the message holds several lines; send one log line in each")
	default:
		d.kind.log.parseLine(r, message)
	}
}
