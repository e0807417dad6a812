package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/pg"
)

// A dataset keeps its newest bad messages, up to this many, each cut to this length, for this long.
const (
	badMessagesKept    = 1000
	badMessageBytes    = 8 << 10
	badMessageLifetime = 7 * 24 * time.Hour
)

// BadMessage is a message of a feed that could not be read.
type BadMessage struct {
	ReceivedAt time.Time `json:"received_at"`
	Topic      string    `json:"topic"`
	Partition  int32     `json:"partition"`
	Offset     int64     `json:"offset"`
	Error      string    `json:"error"`
	// Value is the start of its content, which need not be valid UTF-8.
	Value string `json:"value"`
}

// BadMessages lists those that are kept for a dataset, newest first.
func (s *Store) BadMessages(ctx context.Context, dataset int64, page Page) ([]BadMessage, error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT received_at, topic, partition, message_offset, error, value FROM covisit.bad_messages
		WHERE dataset_id = $1 ORDER BY number DESC LIMIT $2 OFFSET $3`, dataset, page.Limit, page.Offset)
	messages, err := pgx.CollectRows(rows, scanBadMessage)
	if err != nil {
		return nil, fmt.Errorf("listing bad messages: %w", err)
	}
	return messages, nil
}

func scanBadMessage(row pgx.CollectableRow) (BadMessage, error) {
	var (
		m     BadMessage
		value []byte
	)
	err := row.Scan(&m.ReceivedAt, &m.Topic, &m.Partition, &m.Offset, &m.Error, &value)
	m.Value = string(value)
	return m, err
}

// keepBadMessages stores bad messages, and deletes the dataset's oldest beyond badMessagesKept.
func keepBadMessages(ctx context.Context, tx pgx.Tx, dataset int64, topic string, bad []Message) error {
	if len(bad) == 0 {
		return nil
	}

	batch := &pgx.Batch{}
	newest := bad[max(0, len(bad)-badMessagesKept):]
	for _, m := range newest {
		value := m.Value[:min(len(m.Value), badMessageBytes)]
		batch.Queue(`
			INSERT INTO covisit.bad_messages (dataset_id, topic, partition, message_offset, error, value)
			VALUES ($1, $2, $3, $4, $5, coalesce($6, ''::bytea))`, dataset, topic, m.Partition, m.Offset, m.Error, value)
	}

	batch.Queue(`
		DELETE FROM covisit.bad_messages WHERE dataset_id = $1 AND number <= (
			SELECT number FROM covisit.bad_messages WHERE dataset_id = $1 ORDER BY number DESC OFFSET $2 LIMIT 1)`,
		dataset, badMessagesKept)

	if err := tx.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("storing bad messages: %w", err)
	}
	return nil
}

func (s *Store) expireBadMessages(ctx context.Context) error {
	err := pg.Write(ctx, s.pool, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `DELETE FROM covisit.bad_messages WHERE received_at < now() - $1::interval`, badMessageLifetime)
		return err
	})
	if err != nil {
		return fmt.Errorf("deleting expired bad messages: %w", err)
	}
	return nil
}
