package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/pg"
)

// WithExpressLimit returns the Work with another limit for the builds in the express queue.
func (w Work) WithExpressLimit(limit time.Duration) Work {
	w.expressLimit = limit
	return w
}

// UnpackHistory returns the events of a user's rows of user_histories, joined in order, oldest first.
func UnpackHistory(packed []byte) []HistoryEvent {
	return newestInOrder(packedHistory(packed).unpack(nil))
}

// MoveMergedUsers does the moving of a merge's job, without a worker.
func (s *Store) MoveMergedUsers(ctx context.Context, job Job) error {
	return pg.Write(ctx, s.pool, func(tx pgx.Tx) error {
		dataset, err := lockDataset(ctx, tx, job.Dataset)
		if err != nil {
			return err
		}

		_, err = s.moveMergedUsers(ctx, tx, job.ID, mergeArgs{jobArgs: newJobArgs(dataset, KindEvents)})
		return err
	})
}

// ExpireTokenEndings does that chore of the sweeper.
func (s *Store) ExpireTokenEndings(ctx context.Context) error { return s.expireTokenEndings(ctx) }
