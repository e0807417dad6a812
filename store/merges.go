package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/jobs"
	"github.com/covisit/covisit/store/internal/wire"
)

// A merge has two parts. MergeUser records in merged_users that an ID now stands for another user, and from then on every
// upload stores that ID's rows under the other. A job then moves what was stored before, as merge_jobs.go shows.
//
// No row can be left behind. An upload looks its users up while it holds the data's lock, so one that missed the record
// had that lock before the record was committed, and the job takes the same lock after that.

// maxJobMerges is the most merges that share a job, which holds their IDs in memory.
const maxJobMerges = 10_000

// hasMergesSQL says whether the dataset whose ID is $1 has ever had a merge.
const hasMergesSQL = `EXISTS (SELECT FROM covisit.merge_queues WHERE dataset_id = $1)`

var (
	// ErrMergedElsewhere says that the ID has been merged into somebody else.
	ErrMergedElsewhere = errors.New("the ID is merged into another user")
	// ErrMergeCycle says that the ID would end up merged into itself.
	ErrMergeCycle = errors.New("the merge would make a cycle")
)

// Merge asks that an ID count for another user.
type Merge struct {
	Dataset string
	// User is the old ID. If Into has been merged too, it stands for the user whom it was merged into.
	User, Into string
	// Hurry has the job, and the build of the events' own model, skip their cooldowns.
	Hurry bool
}

// MergeUser has later events and ratings of an ID stored under another, and returns the job that moves the earlier ones.
// A repeat gets the job of the first request, for as long as that is kept.
func (s *Store) MergeUser(ctx context.Context, m Merge) (Job, error) {
	defer s.noteTokensEnded()

	var job Job
	err := s.writeTo(ctx, m.Dataset, wholeDataset, func(tx pgx.Tx) error {
		dataset, err := lockDataset(ctx, tx, m.Dataset)
		if err != nil {
			return err
		}
		if err := mergeLock(dataset.ID).Exclusive(ctx, tx); err != nil {
			return err
		}

		id, err := s.recordMerge(ctx, tx, dataset, m)
		if err != nil {
			return err
		}

		if m.Hurry {
			if err := jobs.Schedule(ctx, tx, id, jobs.ErasureQueue, time.Time{}); err != nil {
				return err
			}
		}

		job, err = jobByID(ctx, tx, id)
		if err != nil {
			return err
		}
		return s.endTokens(ctx, tx, m.Dataset, m.User)
	})
	return job, err
}

// recordMerge checks a merge against the earlier ones, stores it, and returns the ID of its job.
func (s *Store) recordMerge(ctx context.Context, tx pgx.Tx, dataset datasetRef, m Merge) (int64, error) {
	earlier, err := lookUpMerges(ctx, tx, dataset.ID, []string{m.User, m.Into})
	if err != nil {
		return 0, err
	}

	m.Into = earlier.resolve(m.Into)
	present, isMerged := earlier[m.User]
	switch {
	case m.Into == m.User:
		return 0, ErrMergeCycle
	case isMerged && present != m.Into:
		return 0, ErrMergedElsewhere
	case isMerged:
		return s.repeatMerge(ctx, tx, dataset, m)
	}

	job, err := s.joinNextMergeJob(ctx, tx, dataset)
	if err != nil {
		return 0, err
	}

	// The IDs that were merged into this one follow it. The data of those that have been moved is now this job's to move.
	batch := &pgx.Batch{}
	batch.Queue(`
		UPDATE covisit.merged_users SET
			into_id = $3, job_id = CASE WHEN moved THEN $4 ELSE job_id END, awaited = awaited AND NOT moved
		WHERE dataset_id = $1 AND into_id = $2`, dataset.ID, m.User, m.Into, job)
	batch.Queue(`
		INSERT INTO covisit.merged_users (dataset_id, user_id, into_id, job_id, awaited) VALUES ($1, $2, $3, $4, $5)`,
		dataset.ID, m.User, m.Into, job, m.Hurry)
	if err := tx.SendBatch(ctx, batch).Close(); err != nil {
		return 0, fmt.Errorf("recording a merge: %w", err)
	}
	return job, nil
}

// repeatMerge returns the ID of the job for a merge that is recorded already.
func (s *Store) repeatMerge(ctx context.Context, tx pgx.Tx, dataset datasetRef, m Merge) (int64, error) {
	var id int64
	err := tx.QueryRow(ctx, `SELECT job_id FROM covisit.merged_users WHERE dataset_id = $1 AND user_id = $2`,
		dataset.ID, m.User).Scan(&id)
	if err != nil {
		return 0, fmt.Errorf("finding the job of a merge: %w", err)
	}

	job, err := jobByID(ctx, tx, id)
	if errors.Is(err, ErrNoJob) {
		id, err = s.joinNextMergeJob(ctx, tx, dataset)
	}
	if err != nil || job.State == JobDone {
		return id, err
	}

	_, err = tx.Exec(ctx, `
		UPDATE covisit.merged_users SET job_id = $3, awaited = awaited OR $4 WHERE dataset_id = $1 AND user_id = $2`,
		dataset.ID, m.User, id, m.Hurry)
	if err != nil {
		return 0, fmt.Errorf("recording the repeat of a merge: %w", err)
	}
	return id, nil
}

// joinNextMergeJob returns the ID of the dataset's job that has not started, which it queues if need be. That job
// cannot start before the transaction ends, since it must update the row of merge_queues to do so.
func (s *Store) joinNextMergeJob(ctx context.Context, tx pgx.Tx, dataset datasetRef) (int64, error) {
	var (
		next   *int64
		merges int
	)
	err := tx.QueryRow(ctx, `
		UPDATE covisit.merge_queues SET next_merges = next_merges + 1 WHERE dataset_id = $1
		RETURNING next_job, next_merges`, dataset.ID).Scan(&next, &merges)

	switch {
	case errors.Is(err, pgx.ErrNoRows):
		// From the first merge on, uploads of ratings take turns. None may still be running that does not know so.
		if err := dataLock(dataset.ID, KindRatings).ExclusiveWithBackOff(ctx, tx); err != nil {
			return 0, err
		}
	case err != nil:
		return 0, fmt.Errorf("finding the next job that merges users: %w", err)
	case next != nil && merges <= maxJobMerges:
		return *next, nil
	}

	args := mergeArgs{jobArgs: newJobArgs(dataset, KindEvents)}
	id, err := s.queue.Insert(ctx, tx, args, jobs.InsertOptions{Queue: jobs.ErasureQueue})
	if err != nil {
		return 0, err
	}

	_, err = tx.Exec(ctx, `
		INSERT INTO covisit.merge_queues (dataset_id, next_job, next_merges) VALUES ($1, $2, 1)
		ON CONFLICT (dataset_id) DO UPDATE SET next_job = $2, next_merges = 1`, dataset.ID, id)
	if err != nil {
		return 0, fmt.Errorf("recording the next job that merges users: %w", err)
	}
	return id, nil
}

// mergedIDs has, for some IDs that have been merged, the user whom each now stands for.
type mergedIDs map[string]string

// resolve returns the user whom an ID stands for.
func (m mergedIDs) resolve(id string) string {
	if into, isMerged := m[id]; isMerged {
		return into
	}
	return id
}

// rename puts each event under the user whom its ID stands for, and returns how many that changed.
func (m mergedIDs) rename(events []Event) (renamed int64) {
	for i := range events {
		if into, isMerged := m[events[i].User]; isMerged {
			events[i].User = into
			renamed++
		}
	}
	return renamed
}

// byUser returns the old IDs of each user, in order.
func (m mergedIDs) byUser() map[string][]string {
	oldIDs := map[string][]string{}
	for id, into := range m {
		oldIDs[into] = append(oldIDs[into], id)
	}

	for _, ids := range oldIDs {
		slices.Sort(ids)
	}
	return oldIDs
}

// scanMerges reads rows of user_id and into_id.
func scanMerges(rows pgx.Rows) (mergedIDs, error) {
	merged := mergedIDs{}
	err := eachRawRow(rows, "reading merged_users", func(row [][]byte) error {
		merged[string(row[0])] = string(row[1])
		return nil
	})
	return merged, err
}

// lookUpMerges returns those of some IDs that have been merged.
func lookUpMerges(ctx context.Context, tx pgx.Tx, dataset int64, ids []string) (mergedIDs, error) {
	// OFFSET keeps this a look-up by key for each ID, whatever the statistics say of the dataset.
	rows, _ := tx.Query(ctx, `
		SELECT u.id, m.into_id FROM unnest($2::text[]) u (id),
		LATERAL (SELECT into_id FROM covisit.merged_users WHERE dataset_id = $1 AND user_id = u.id OFFSET 0) m`,
		binaryResults, dataset, ids)
	return scanMerges(rows)
}

// lookUpOldIDs returns the IDs that have been merged into some users.
func lookUpOldIDs(ctx context.Context, tx pgx.Tx, dataset int64, users []string) (mergedIDs, error) {
	rows, _ := tx.Query(ctx, `
		SELECT m.user_id, u.id FROM unnest($2::text[]) u (id),
		LATERAL (SELECT user_id FROM covisit.merged_users WHERE dataset_id = $1 AND into_id = u.id OFFSET 0) m`,
		binaryResults, dataset, users)
	return scanMerges(rows)
}

// renameMergedUsers puts the events of merged IDs under the users whom those stand for.
func renameMergedUsers(ctx context.Context, tx pgx.Tx, dataset int64, events []Event) error {
	users := userSet{}
	for i := range events {
		users.add(events[i].User)
	}

	merged, err := lookUpMerges(ctx, tx, dataset, users.sorted())
	if err != nil {
		return err
	}

	merged.rename(events)
	return nil
}

// IsMerged reports whether an ID has been merged into another user.
func (s *Store) IsMerged(ctx context.Context, dataset int64, id string) (bool, error) {
	var isMerged bool
	err := s.pool.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM covisit.merged_users WHERE dataset_id = $1 AND user_id = $2)`, dataset, id).Scan(&isMerged)
	if err != nil {
		return false, fmt.Errorf("looking for a merge: %w", err)
	}
	return isMerged, nil
}

// ExportMerges calls visit with each merged ID, in order, with the user whom it stands for and the time of the merge.
func (s *Store) ExportMerges(ctx context.Context, dataset int64, visit func(id, into string, at time.Time) error) error {
	const query = `SELECT user_id, into_id, merged_at FROM covisit.merged_users WHERE dataset_id = $1 ORDER BY user_id`
	return s.export(ctx, dataset, query, func(row [][]byte) error {
		return visit(string(row[0]), string(row[1]), wire.Time(row[2]))
	})
}
