package store

import (
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"

	"github.com/covisit/covisit/internal/storelimits"
)

// HistoryEvent is an event as a model reads it: without its user, and without the IDs that only tell it from others.
type HistoryEvent struct {
	Item string
	// Type is never empty.
	Type string
	// Micros is the time in Unix microseconds.
	Micros int64
	// Value is NaN for none.
	Value float64
	// Session and Order are hashes of those IDs, and 0 for none.
	Session, Order uint32
}

// HistoryID returns what a HistoryEvent has for the ID of a session or an order.
func HistoryID(id string) uint32 {
	if id == "" {
		return 0
	}

	// A CRC never confuses two IDs that differ only in four neighboring bytes, as one user's serial numbers do.
	return max(crc32.ChecksumIEEE([]byte(id)), 1)
}

func (e *Event) inHistory() HistoryEvent {
	value := math.NaN()
	if e.Value != nil {
		value = *e.Value
	}

	return HistoryEvent{
		Item:    e.Item,
		Type:    e.TypeOrView(),
		Micros:  e.Time.UnixMicro(),
		Value:   value,
		Session: HistoryID(e.Session),
		Order:   HistoryID(e.Order),
	}
}

// A packedHistory is events one after another, so two can be joined. Each is a byte of flags, its time, its item, and
// then the fields that the flags name. A text follows its length, which is a varint, and numbers are little-endian.
type packedHistory []byte

// The flags of a packed event, in the order of their fields.
const (
	hasType = 1 << iota
	hasValue
	hasSession
	hasOrder
)

// leastPackedBytes is the size of the smallest packed event.
const leastPackedBytes = 1 + 8 + 2

// mostUntrimmedBytes is the size up to which a packed history cannot have too many events.
const mostUntrimmedBytes = storelimits.HistoryLength * leastPackedBytes

func packHistory(events []HistoryEvent) packedHistory {
	var packed packedHistory
	for _, event := range events {
		packed = packed.append(event)
	}
	return packed
}

func (p packedHistory) append(e HistoryEvent) packedHistory {
	flagsAt := len(p)
	p = append(p, 0)
	p = binary.LittleEndian.AppendUint64(p, uint64(e.Micros))
	p = p.appendText(e.Item)

	if e.Type != EventView {
		p[flagsAt] |= hasType
		p = p.appendText(e.Type)
	}
	if !math.IsNaN(e.Value) {
		p[flagsAt] |= hasValue
		p = binary.LittleEndian.AppendUint64(p, math.Float64bits(e.Value))
	}
	if e.Session != 0 {
		p[flagsAt] |= hasSession
		p = binary.LittleEndian.AppendUint32(p, e.Session)
	}
	if e.Order != 0 {
		p[flagsAt] |= hasOrder
		p = binary.LittleEndian.AppendUint32(p, e.Order)
	}
	return p
}

func (p packedHistory) appendText(text string) packedHistory {
	return append(binary.AppendUvarint(p, uint64(len(text))), text...)
}

// unpack appends the events to a slice, in the order in which they were packed. Their texts share one copy of p.
func (p packedHistory) unpack(events []HistoryEvent) []HistoryEvent {
	copied := string(p)
	at := 0

	next := func(size int) []byte {
		at += size
		return p[at-size : at]
	}
	nextText := func() string {
		length, size := binary.Uvarint(p[at:])
		at += size + int(length)
		return copied[at-int(length) : at]
	}

	for at < len(p) {
		flags := next(1)[0]
		e := HistoryEvent{Type: EventView, Value: math.NaN()}
		e.Micros = int64(binary.LittleEndian.Uint64(next(8)))
		e.Item = nextText()

		if flags&hasType != 0 {
			e.Type = nextText()
		}
		if flags&hasValue != 0 {
			e.Value = math.Float64frombits(binary.LittleEndian.Uint64(next(8)))
		}
		if flags&hasSession != 0 {
			e.Session = binary.LittleEndian.Uint32(next(4))
		}
		if flags&hasOrder != 0 {
			e.Order = binary.LittleEndian.Uint32(next(4))
		}

		events = append(events, e)
	}
	return events
}

// trimmed returns the history without the events that are not among its newest storelimits.HistoryLength.
func (p packedHistory) trimmed() packedHistory {
	if len(p) <= mostUntrimmedBytes {
		return p
	}

	return packHistory(newestInOrder(p.unpack(nil)))
}

// newestInOrder takes events in the order of their arrival, sorts them by time, and returns as many of the
// last as a history keeps.
func newestInOrder(events []HistoryEvent) []HistoryEvent {
	slices.SortStableFunc(events, func(a, b HistoryEvent) int { return cmp.Compare(a.Micros, b.Micros) })

	return events[max(len(events)-storelimits.HistoryLength, 0):]
}
