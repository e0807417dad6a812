package events

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/ingest"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/service/internal/sliceutil"
	"github.com/covisit/covisit/store"
)

// FeedOptions names a topic to read into a dataset.
type FeedOptions struct {
	Dataset, Topic string
	Reading        ingest.Reading
}

// Feed turns a topic's messages into events, each exactly once.
type Feed struct {
	service *Service
	feed    store.Feed
	decoder *format.EventDecoder
}

// Message is a message of a topic.
type Message struct {
	Partition int32
	Offset    int64
	Value     []byte
	// Time stands in for an event's, where it has none.
	Time time.Time
}

// Feed checks the options and returns a feed. It does no I/O.
func (s *Service) Feed(o FeedOptions) (*Feed, error) {
	if err := check.DatasetName(o.Dataset); err != nil {
		return nil, err
	}

	decoder, err := format.NewEventDecoder(s.uploader.FormatOptions(o.Reading))
	if err != nil {
		return nil, ingest.ExplainUnreadable("", err)
	}

	return &Feed{service: s, feed: store.Feed{Dataset: o.Dataset, Topic: o.Topic}, decoder: decoder}, nil
}

// Offsets returns the next offset of each partition that has been read.
func (f *Feed) Offsets(ctx context.Context) (map[int32]int64, error) {
	return f.service.store.Offsets(ctx, f.feed)
}

// State says whether the topic's messages can be read, and which generation of it is being read.
func (f *Feed) State(ctx context.Context) (store.FeedState, error) {
	return f.service.store.FeedState(ctx, f.feed)
}

// InGeneration returns a feed whose Store and Jump fail with ErrFeedRewound once the topic is rewound. A reader that is
// to follow rewinds takes the generation from State before it reads Offsets, and starts over on that error.
func (f *Feed) InGeneration(generation int64) *Feed {
	bound := *f
	bound.feed.Generation = generation

	return &bound
}

// Store stores the messages' events, keeps the bad ones and moves the offsets, in one transaction. Messages
// below the stored offsets are dropped, so a retry is harmless. Each partition's must come in order and
// without holes. It is for one goroutine at a time.
func (f *Feed) Store(ctx context.Context, messages []Message) error {
	now := time.Now()
	decoded := sliceutil.Map(messages, func(m Message) store.Message { return f.decode(m, now) })

	receipt, err := f.service.store.PutMessages(ctx, f.feed, decoded, settings.EventBounds)
	if err != nil {
		return fmt.Errorf("store messages: %w", err)
	}

	f.service.uploader.CountRows(store.KindEvents, receipt.Messages, receipt.Bad)
	f.service.lateEvents.Add(float64(receipt.Late))
	f.service.commits.Inc()

	return nil
}

// decode returns a message with its event, or with the reason that it is bad, or with neither if it is no play.
func (f *Feed) decode(m Message, now time.Time) store.Message {
	// A producer's clock may be unset or ahead, and a time in the future would move the horizon past real events.
	if m.Time.Unix() <= 0 || m.Time.After(now) {
		m.Time = now
	}

	decoded := store.Message{Partition: m.Partition, Offset: m.Offset}

	event, bad := f.decoder.Decode(m.Value, m.Time)
	switch {
	case bad != nil:
		decoded.Error = storableText(bad.Message)
		decoded.Value = m.Value
	case event != nil:
		decoded.Event = copyEvent(event)

		if unread := f.decoder.UnreadCells(); unread > 0 {
			f.service.unreadFields.Add(float64(unread))
		}
	}

	return decoded
}

// copyEvent returns an event that shares no memory with the decoder.
func copyEvent(e *format.Event) store.Event {
	event := store.Event{
		User:    string(e.User),
		Item:    string(e.Item),
		Time:    e.Time,
		ID:      string(e.ID),
		Type:    e.Type,
		Session: string(e.Session),
		Order:   string(e.Order),
		ListID:  string(e.ListID),
	}
	if e.HasValue {
		event.Value = new(e.Value)
	}

	return event
}

// storableText replaces what Postgres refuses in text. An error's message quotes the bad message, and if it could not
// be stored, the topic would be stuck there.
func storableText(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", `\0`), "?")
}

// Jump moves a partition from an offset that the broker no longer has to one that it has, if it still
// stands there, and records that among the bad messages. It reports whether it did.
func (f *Feed) Jump(ctx context.Context, partition int32, from, to int64) (moved bool, err error) {
	why := fmt.Sprintf("offsets %d to %d were deleted from the broker before they were read", from, to-1)
	if to < from {
		why = fmt.Sprintf("the broker has no offset %d, so the topic was probably recreated or truncated; "+
			"reading goes on from %d", from, to)
	}

	record := store.Message{Partition: partition, Offset: from, Error: why}

	return f.service.store.MoveOffset(ctx, f.feed, record, to, settings.EventBounds)
}

// BadMessages lists a dataset's recent bad messages, newest first.
func (s *Service) BadMessages(
	ctx context.Context, dataset string, page paging.Page,
) (paging.Listing[store.BadMessage], error) {
	if err := cmp.Or(check.DatasetName(dataset), paging.Check(page)); err != nil {
		return paging.Listing[store.BadMessage]{}, err
	}

	versions, err := s.store.Versions(ctx, dataset, store.KindEvents)
	if err != nil {
		return paging.Listing[store.BadMessage]{}, err
	}

	messages, err := s.store.BadMessages(ctx, versions.DatasetID, store.Page(page))

	return paging.Listing[store.BadMessage]{Results: messages}, err
}
