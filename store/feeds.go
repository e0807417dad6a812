package store

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/pg"
)

// Feed is a topic that is read into a dataset.
type Feed struct {
	Dataset, Topic string
	// Generation, unless 0, makes writes fail with ErrFeedRewound once it is no longer that of the feed's FeedState.
	Generation int64
}

// Message is a message of a feed: an event, a bad one, or neither.
type Message struct {
	Partition int32
	Offset    int64
	// Event has no User unless the message holds one.
	Event Event
	// Error says why the message is bad, and Value is then its content.
	Error string
	Value []byte
}

// FeedReceipt counts what became of the messages that had not been stored before.
type FeedReceipt struct {
	Messages, Stored, Late, Bad int64
}

// Offsets returns the next offset of each partition of a feed that has been read.
func (s *Store) Offsets(ctx context.Context, feed Feed) (map[int32]int64, error) {
	return offsetsOf(ctx, s.pool, feed)
}

func offsetsOf(ctx context.Context, db pg.DB, feed Feed) (map[int32]int64, error) {
	rows, _ := db.Query(ctx, `
		SELECT partition, next_offset FROM covisit.feed_offsets WHERE dataset = $1 AND topic = $2`, feed.Dataset, feed.Topic)

	var (
		partition int32
		next      int64
	)
	offsets := map[int32]int64{}
	_, err := pgx.ForEachRow(rows, []any{&partition, &next}, func() error {
		offsets[partition] = next
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("reading the offsets of %s: %w", feed.Topic, err)
	}
	return offsets, nil
}

// lockOffsets returns a feed's offsets, which nobody else can move or rewind until the transaction ends.
func lockOffsets(ctx context.Context, tx pgx.Tx, feed Feed) (map[int32]int64, error) {
	if err := lockFeed(ctx, tx, feed); err != nil {
		return nil, err
	}
	return offsetsOf(ctx, tx, feed)
}

// setOffsets stores the next offset of some partitions. The caller has locked the feed.
func setOffsets(ctx context.Context, tx pgx.Tx, feed Feed, offsets map[int32]int64) error {
	batch := &pgx.Batch{}
	for _, partition := range slices.Sorted(maps.Keys(offsets)) {
		batch.Queue(`
			INSERT INTO covisit.feed_offsets (dataset, topic, partition, next_offset) VALUES ($1, $2, $3, $4)
			ON CONFLICT (dataset, topic, partition) DO UPDATE SET next_offset = $4`,
			feed.Dataset, feed.Topic, partition, offsets[partition])
	}

	if err := tx.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("storing the offsets of %s: %w", feed.Topic, err)
	}
	return nil
}

// PutMessages stores events, keeps bad messages and moves the offsets, in one transaction. It drops the messages
// below the stored offsets, so each counts once whoever sends it again.
func (s *Store) PutMessages(ctx context.Context, feed Feed, messages []Message, bounds BoundsFunc) (FeedReceipt, error) {
	var receipt FeedReceipt
	err := pg.Write(ctx, s.pool, func(tx pgx.Tx) error {
		a, err := s.openAppender(ctx, tx, feed.Dataset, bounds)
		if err != nil {
			return err
		}

		stored, err := lockOffsets(ctx, tx, feed)
		if err != nil {
			return err
		}

		unread := unreadMessages{stored: stored, moved: map[int32]int64{}}
		var counts appendCounts
		if err := a.append(ctx, unread.events(messages), &counts); err != nil {
			return err
		}

		receipt = FeedReceipt{Messages: unread.count, Stored: counts.stored, Late: counts.late, Bad: int64(len(unread.bad))}

		if err := keepBadMessages(ctx, tx, a.dataset.ID, feed.Topic, unread.bad); err != nil {
			return err
		}

		if err := countBadInARow(ctx, tx, feed, unread.hadEvent, unread.badInARow); err != nil {
			return err
		}

		if err := setOffsets(ctx, tx, feed, unread.moved); err != nil {
			return err
		}
		if counts.stored == 0 {
			return nil
		}

		_, err = s.closeAppender(ctx, a, false, true)
		return err
	})
	return receipt, err
}

// unreadMessages picks out the messages that have not been stored before.
type unreadMessages struct {
	// stored has each partition's next offset as the database has it, and moved those that the messages advance.
	stored, moved map[int32]int64
	// count is how many messages were unread, and bad has those of them that hold an error.
	count int64
	bad   []Message
	// hadEvent says that one of them holds an event, and badInARow how many are bad after the last that does.
	hadEvent  bool
	badInARow int64
}

// events yields the events of the unread messages. The other fields are complete once it has been read to its end.
func (u *unreadMessages) events(messages []Message) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		for _, m := range messages {
			if m.Offset < max(u.stored[m.Partition], u.moved[m.Partition]) {
				continue
			}

			u.moved[m.Partition] = m.Offset + 1
			u.count++

			switch {
			case m.Error != "":
				u.bad = append(u.bad, m)
				u.badInARow++
			case m.Event.User != "":
				u.hadEvent = true
				u.badInARow = 0
				if !yield(m.Event, nil) {
					return
				}
			}
		}
	}
}

// MoveOffset sets a partition's next offset if that is still note's, and keeps the note among the bad messages.
// It reports whether it did.
func (s *Store) MoveOffset(ctx context.Context, feed Feed, note Message, to int64, bounds BoundsFunc) (bool, error) {
	var moved bool
	err := pg.Write(ctx, s.pool, func(tx pgx.Tx) error {
		// Nothing is appended, but the note needs the dataset, and the lock of its events.
		a, err := s.openAppender(ctx, tx, feed.Dataset, bounds)
		if err != nil {
			return err
		}

		stored, err := lockOffsets(ctx, tx, feed)
		if err != nil {
			return err
		}
		if stored[note.Partition] != note.Offset {
			return nil
		}

		moved = true
		if err := keepBadMessages(ctx, tx, a.dataset.ID, feed.Topic, []Message{note}); err != nil {
			return err
		}

		return setOffsets(ctx, tx, feed, map[int32]int64{note.Partition: to})
	})
	return moved && err == nil, err
}
