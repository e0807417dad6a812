package store

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/covisit/covisit/store/internal/wire"
)

// This file has an event, and how a batch of them is kept as one row with an array for each field.

// The types of event that have a meaning of their own. The settings say which others are purchases, or negative.
const (
	// EventView is the type of an event that names none.
	EventView = "view"
	// EventImpression says that an item was shown in a list. Such events are kept apart from all others.
	EventImpression = "impression"
	// EventClick, with a ListID, says that an item was chosen from a list. It is no play, since a view follows it.
	EventClick = "click"
)

// Event is something that a user did with an item.
type Event struct {
	User, Item string
	Time       time.Time
	// ID, if not empty, makes a repeat count once.
	ID string
	// Type is a word in lower case. Empty stands for EventView, and is read back as empty: see TypeOrView.
	Type string
	// Value is nil for none. Below 0, it makes the event negative.
	Value *float64
	// These are empty for none.
	Session, Order, ListID string
}

// TypeOrView returns the event's type, which is never empty.
func (e Event) TypeOrView() string { return cmp.Or(e.Type, EventView) }

// textBytes returns the size of the event's texts.
func (e Event) textBytes() int {
	return len(e.User) + len(e.Item) + len(e.ID) + len(e.Type) + len(e.Session) + len(e.Order) + len(e.ListID)
}

func textBytesOf(events []Event) int {
	bytes := 0
	for i := range events {
		bytes += events[i].textBytes()
	}
	return bytes
}

// A batchTable is one of the two tables of batches, which have the same columns.
type batchTable string

const (
	eventBatches      batchTable = "event_batches"
	impressionBatches batchTable = "impression_batches"
)

// batchArrays are the columns that decodeEvents reads, and encodeEvents writes.
const batchArrays = "users, items, times, ids, types, amounts, sessions, orders, list_ids"

// batchColumns are those of a table of batches, in the order in which they are written.
var batchColumns = strings.Split("dataset_id, number, oldest, newest, size, "+batchArrays, ", ")

// An eventBatch is the events of one row. It has at least one.
type eventBatch struct {
	number int64
	events []Event
}

// span returns the times of the batch's oldest and newest events.
func (b eventBatch) span() (oldest, newest time.Time) {
	oldest, newest = b.events[0].Time, b.events[0].Time
	for i := range b.events {
		at := b.events[i].Time
		if at.Before(oldest) {
			oldest = at
		} else if at.After(newest) {
			newest = at
		}
	}
	return oldest, newest
}

// insert writes batches to the table.
func (t batchTable) insert(ctx context.Context, tx pgx.Tx, dataset int64, batches ...eventBatch) error {
	if len(batches) == 0 {
		return nil
	}

	return copyInto(ctx, tx, string(t), batchColumns, func(out *wire.Copy) error {
		for _, batch := range batches {
			if err := out.Row(); err != nil {
				return err
			}

			oldest, newest := batch.span()
			out.Int8(dataset)
			out.Int8(batch.number)
			out.Time(oldest)
			out.Time(newest)
			out.Int4(int32(len(batch.events)))
			encodeEvents(out, batch.events)
		}
		return nil
	})
}

// encodeEvents writes the batchArrays. That of an optional field is NULL if no event has the field.
func encodeEvents(out *wire.Copy, events []Event) {
	wire.ArrayOf(out, pgtype.TextOID, events, func(e *Event) { out.Text(e.User) })
	wire.ArrayOf(out, pgtype.TextOID, events, func(e *Event) { out.Text(e.Item) })
	wire.ArrayOf(out, pgtype.TimestamptzOID, events, func(e *Event) { out.Time(e.Time) })
	encodeOptionalTexts(out, events, func(e *Event) string { return e.ID })
	encodeOptionalTexts(out, events, func(e *Event) string { return e.Type })
	encodeValues(out, events)
	encodeOptionalTexts(out, events, func(e *Event) string { return e.Session })
	encodeOptionalTexts(out, events, func(e *Event) string { return e.Order })
	encodeOptionalTexts(out, events, func(e *Event) string { return e.ListID })
}

func encodeOptionalTexts(out *wire.Copy, events []Event, field func(*Event) string) {
	for i := range events {
		if field(&events[i]) != "" {
			wire.ArrayOf(out, pgtype.TextOID, events, func(e *Event) { out.Text(field(e)) })
			return
		}
	}

	out.Null()
}

func encodeValues(out *wire.Copy, events []Event) {
	if !slices.ContainsFunc(events, func(e Event) bool { return e.Value != nil }) {
		out.Null()
		return
	}

	wire.ArrayOf(out, pgtype.Float8OID, events, func(e *Event) {
		if e.Value == nil {
			out.Null()
		} else {
			out.Float8(*e.Value)
		}
	})
}

// decodeEvents reads the batchArrays, into the space of a slice that is no longer needed. The texts of one field share
// their memory, so one that is kept for long should be cloned.
func decodeEvents(reuse []Event, arrays [][]byte) []Event {
	events := wire.Fill(reuse[:0], arrays[2], func(e *Event, at []byte) { e.Time = wire.Time(at) })

	decodeTexts := func(array []byte, field func(*Event) *string) {
		i := 0
		for text := range wire.Texts(array) {
			*field(&events[i]) = text
			i++
		}
	}
	decodeTexts(arrays[0], func(e *Event) *string { return &e.User })
	decodeTexts(arrays[1], func(e *Event) *string { return &e.Item })
	decodeTexts(arrays[3], func(e *Event) *string { return &e.ID })
	decodeTexts(arrays[4], func(e *Event) *string { return &e.Type })
	decodeTexts(arrays[6], func(e *Event) *string { return &e.Session })
	decodeTexts(arrays[7], func(e *Event) *string { return &e.Order })
	decodeTexts(arrays[8], func(e *Event) *string { return &e.ListID })

	return wire.Fill(events, arrays[5], func(e *Event, value []byte) {
		if value != nil {
			e.Value = new(wire.Float8(value))
		}
	})
}
