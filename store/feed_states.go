package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/pg"
)

// A feed's row in the table feeds says whether its messages can be read, and how often it has been rewound. Whatever
// changes the feed's offsets locks that row first.

var (
	// ErrNoFeed means that the dataset has never read the topic.
	ErrNoFeed = errors.New("the dataset has never read this topic")
	// ErrFeedRewound means that messages were not stored, because the feed has been rewound since they were fetched.
	ErrFeedRewound = errors.New("the topic has been rewound")
)

// allBad is the condition under which a feed counts as giving only bad messages. A few in a row are normal in a topic
// that gives events too.
const allBad = `bad_in_a_row >= CASE WHEN had_event THEN 10 ELSE 1 END`

// FeedState is what is known of a feed beside its offsets.
type FeedState struct {
	Topic string
	// Generation starts at 1, and rises with each rewind.
	Generation int64
	// BadInARow counts the bad messages since the last event. AllBad says that they are too many to be an accident.
	BadInARow int64
	AllBad    bool
}

const feedStateColumns = `topic, generation, bad_in_a_row, ` + allBad

// FeedState returns a feed's state, even before any of its messages is stored.
func (s *Store) FeedState(ctx context.Context, feed Feed) (FeedState, error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT `+feedStateColumns+` FROM covisit.feeds WHERE dataset = $1 AND topic = $2`, feed.Dataset, feed.Topic)

	state, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[FeedState])
	if errors.Is(err, pgx.ErrNoRows) {
		return FeedState{Topic: feed.Topic, Generation: 1}, nil
	}
	if err != nil {
		return FeedState{}, fmt.Errorf("reading the state of %s: %w", feed.Topic, err)
	}
	return state, nil
}

// FeedStates returns, for each of the datasets, the states of the topics that it has read, in order of topic.
func (s *Store) FeedStates(ctx context.Context, datasets ...string) (map[string][]FeedState, error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT dataset, `+feedStateColumns+` FROM covisit.feeds WHERE dataset = ANY ($1) ORDER BY topic`, datasets)

	var (
		dataset string
		state   FeedState
	)
	states := map[string][]FeedState{}
	_, err := pgx.ForEachRow(rows, []any{&dataset, &state.Topic, &state.Generation, &state.BadInARow, &state.AllBad}, func() error {
		states[dataset] = append(states[dataset], state)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("reading the states of the topics: %w", err)
	}
	return states, nil
}

// RewindFeed forgets a feed's offsets and starts its next generation, or returns ErrNoFeed. It waits for a commit of
// messages that is under way. The events and the bad messages stay, and the dataset need not exist any more.
func (s *Store) RewindFeed(ctx context.Context, feed Feed) error {
	return pg.Write(ctx, s.pool, func(tx pgx.Tx) error {
		tag, err := tx.Exec(ctx, `
			UPDATE covisit.feeds SET generation = generation + 1, had_event = false, bad_in_a_row = 0
			WHERE dataset = $1 AND topic = $2`, feed.Dataset, feed.Topic)
		if err != nil {
			return fmt.Errorf("rewinding %s: %w", feed.Topic, err)
		}
		if tag.RowsAffected() == 0 {
			return ErrNoFeed
		}

		// This is a statement of its own, so that it sees the offsets of a commit that the last one waited for.
		_, err = tx.Exec(ctx, `DELETE FROM covisit.feed_offsets WHERE dataset = $1 AND topic = $2`, feed.Dataset, feed.Topic)
		if err != nil {
			return fmt.Errorf("deleting the offsets of %s: %w", feed.Topic, err)
		}
		return nil
	})
}

// lockFeed locks a feed's row, creating it if need be. It returns ErrFeedRewound if the feed names a past generation.
func lockFeed(ctx context.Context, tx pgx.Tx, feed Feed) error {
	var generation int64

	batch := &pgx.Batch{}
	batch.Queue(`INSERT INTO covisit.feeds (dataset, topic) VALUES ($1, $2) ON CONFLICT DO NOTHING`, feed.Dataset, feed.Topic)
	lock := batch.Queue(`
		SELECT generation FROM covisit.feeds WHERE dataset = $1 AND topic = $2 FOR UPDATE`, feed.Dataset, feed.Topic)
	lock.QueryRow(func(row pgx.Row) error { return row.Scan(&generation) })
	if err := tx.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("locking the offsets of %s: %w", feed.Topic, err)
	}

	if feed.Generation != 0 && feed.Generation != generation {
		return ErrFeedRewound
	}
	return nil
}

// countBadInARow records that some messages ended with that many bad ones, after an event or without any.
func countBadInARow(ctx context.Context, tx pgx.Tx, feed Feed, afterEvent bool, bad int64) error {
	_, err := tx.Exec(ctx, `
		UPDATE covisit.feeds SET had_event = had_event OR $3, bad_in_a_row = $4 + CASE WHEN $3 THEN 0 ELSE bad_in_a_row END
		WHERE dataset = $1 AND topic = $2`, feed.Dataset, feed.Topic, afterEvent, bad)
	if err != nil {
		return fmt.Errorf("counting the bad messages of %s: %w", feed.Topic, err)
	}
	return nil
}
