package store

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/mention"
)

// A userSet is some users, such as those of an erasure. It says of each whether anything of theirs has been found.
type userSet map[string]bool

func newUserSet(users ...string) userSet {
	set := make(userSet, len(users))
	for _, user := range users {
		set[user] = false
	}
	return set
}

// add takes a user of whom nothing has been found yet.
func (s userSet) add(user string) { s[user] = false }

func (s userSet) has(user []byte) bool {
	_, ok := s[string(user)]
	return ok
}

func (s userSet) sorted() []string { return slices.Sorted(maps.Keys(s)) }

// markFound takes a user who is in the set.
func (s userSet) markFound(user string) { s[user] = true }

// addMergedIDs adds the users whom any of the IDs stand for, and every ID that has been merged into one of them all.
// It returns those merges, and keeps new ones out until the transaction ends.
//
// An old ID takes its user with it, because the events that came under the two can no longer be told apart.
func (s userSet) addMergedIDs(ctx context.Context, tx pgx.Tx, dataset int64) (mergedIDs, error) {
	if err := mergeLock(dataset).Shared(ctx, tx); err != nil {
		return nil, err
	}

	named, err := lookUpMerges(ctx, tx, dataset, s.sorted())
	if err != nil {
		return nil, err
	}
	for _, into := range named {
		s.add(into)
	}

	merged, err := lookUpOldIDs(ctx, tx, dataset, s.sorted())
	if err != nil {
		return nil, err
	}
	for id := range merged {
		s.add(id)
	}
	return merged, nil
}

// delete removes the records of the merges, and returns how many they were.
func (m mergedIDs) delete(ctx context.Context, tx pgx.Tx, dataset int64) (int64, error) {
	if len(m) == 0 {
		return 0, nil
	}

	tag, err := tx.Exec(ctx, `DELETE FROM covisit.merged_users WHERE dataset_id = $1 AND user_id = ANY ($2)`,
		dataset, slices.Collect(maps.Keys(m)))
	if err != nil {
		return 0, fmt.Errorf("deleting merges: %w", err)
	}
	return tag.RowsAffected(), nil
}

// removeRatings deletes all the ratings of the users.
func (s userSet) removeRatings(ctx context.Context, tx pgx.Tx, dataset int64) (int64, error) {
	rows, _ := tx.Query(ctx, `
		DELETE FROM covisit.user_ratings WHERE dataset_id = $1 AND user_id = ANY ($2)
		RETURNING user_id, cardinality(items)`, dataset, s.sorted())

	var (
		user             string
		ratings, removed int64
	)
	_, err := pgx.ForEachRow(rows, []any{&user, &ratings}, func() error {
		s.markFound(user)
		removed += ratings
		return nil
	})
	return removed, err
}

// deleteBadMessagesMentioning deletes the messages that mention any of some IDs, and returns how many they were.
// It calls found with each ID that a message mentions.
func deleteBadMessagesMentioning(
	ctx context.Context, tx pgx.Tx, dataset int64, ids []string, found func(id string),
) (int64, error) {
	// The error's text is searched only where the message was cut short, since it may then quote the part
	// that was not kept.
	rows, _ := tx.Query(ctx, `
		SELECT number, CASE WHEN length(value) < $2 THEN value ELSE value || convert_to(' ' || error, 'UTF8') END
		FROM covisit.bad_messages WHERE dataset_id = $1 AND value <> ''`, dataset, badMessageBytes)

	var (
		wanted   = mention.NewSet(ids)
		number   int64
		message  []byte
		matching []int64
	)
	_, err := pgx.ForEachRow(rows, []any{&number, &message}, func() error {
		mentioned := wanted.In(string(message))
		if len(mentioned) > 0 {
			matching = append(matching, number)
		}

		for _, id := range mentioned {
			found(id)
		}
		return ctx.Err()
	})
	if err != nil {
		return 0, fmt.Errorf("searching the bad messages: %w", err)
	}

	tag, err := tx.Exec(ctx, `DELETE FROM covisit.bad_messages WHERE dataset_id = $1 AND number = ANY ($2)`, dataset, matching)
	if err != nil {
		return 0, fmt.Errorf("deleting bad messages: %w", err)
	}
	return tag.RowsAffected(), nil
}
