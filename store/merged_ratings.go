package store

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

// This file has what merging users does to ratings: to those that are stored, and to those of later uploads.

// moveRatings joins the IDs' ratings with those of the users whom they stand for. It returns how many the IDs had, and
// how many ratings gave way to a later one of the same item. The caller keeps other writers out.
func (m mergedIDs) moveRatings(ctx context.Context, tx pgx.Tx, dataset int64) (moved, dropped int64, err error) {
	rows, _ := tx.Query(ctx, `
		SELECT user_id, cardinality(items) FROM covisit.user_ratings WHERE dataset_id = $1 AND user_id = ANY ($2) ORDER BY 1`,
		dataset, slices.Collect(maps.Keys(m)))
	raters, err := pgx.CollectRows(rows, pgx.RowToStructByPos[rater])
	if err != nil {
		return 0, 0, fmt.Errorf("finding the merged IDs that have ratings: %w", err)
	}

	for _, r := range raters {
		moved += int64(r.Ratings)
	}

	dropped, err = RatingsUpload{Merge: keepLaterRatings}.moveRaters(ctx, tx, dataset, raters)
	return moved, dropped, err
}

// keepLaterRatings joins a user's ratings with those of a merged ID. Of two for one item it keeps the one with the later
// time, where none counts as the earliest. Of equal times it keeps the user's own.
func keepLaterRatings(own []Rating, merged UserRatings) ([]Rating, error) {
	all := slices.Concat(own, merged.Ratings)
	slices.SortStableFunc(all, func(a, b Rating) int { return cmp.Or(strings.Compare(a.Item, b.Item), b.Time.Compare(a.Time)) })

	return slices.CompactFunc(all, func(a, b Rating) bool { return a.Item == b.Item }), nil
}

// A rater is an ID that has a row of ratings, with their number.
type rater struct {
	ID      string
	Ratings int
}

// moveRaters deletes the rows of some merged IDs, and stores their ratings as the upload would have. It returns how many
// ratings were replaced.
func (u RatingsUpload) moveRaters(ctx context.Context, tx pgx.Tx, dataset int64, raters []rater) (replaced int64, err error) {
	var (
		ids  []string
		size int
	)
	for i, r := range raters {
		ids = append(ids, r.ID)
		size += r.Ratings
		if size < chunkRatings && len(ids) < rewriteUsers && i < len(raters)-1 {
			continue
		}

		taken, err := takeRatings(ctx, tx, dataset, ids)
		if err != nil {
			return 0, err
		}

		inChunk, err := u.storeUnderPresentIDs(ctx, tx, dataset, taken)
		if err != nil {
			return 0, err
		}

		replaced += int64(inChunk)
		ids, size = ids[:0], 0
	}
	return replaced, nil
}

// takeRatings deletes the rows of some users, and returns them in order.
func takeRatings(ctx context.Context, tx pgx.Tx, dataset int64, users []string) ([]UserRatings, error) {
	rows, _ := tx.Query(ctx, `
		DELETE FROM covisit.user_ratings WHERE dataset_id = $1 AND user_id = ANY ($2)
		RETURNING user_id, items, ratings, times`, binaryResults, dataset, users)

	var taken []UserRatings
	err := eachRawRow(rows, "deleting the ratings of merged IDs", func(row [][]byte) error {
		taken = append(taken, UserRatings{User: string(row[0]), Ratings: decodeRatings(nil, row[1], row[2], row[3])})
		return nil
	})

	slices.SortFunc(taken, func(a, b UserRatings) int { return strings.Compare(a.User, b.User) })
	return taken, err
}

// storeUnderPresentIDs is storeUsers for IDs that may have been merged. It locks rows in no set order, so no other upload
// may run beside it.
func (u RatingsUpload) storeUnderPresentIDs(
	ctx context.Context, tx pgx.Tx, dataset int64, users []UserRatings,
) (replaced int, err error) {
	ids := make([]string, len(users))
	for i, user := range users {
		ids[i] = user.User
	}

	merged, err := lookUpMerges(ctx, tx, dataset, ids)
	if err != nil {
		return 0, err
	}

	// storeUsers takes each user once, so a user's second ID waits for a second round, and so on.
	var rounds [][]UserRatings
	nextRound := make(map[string]int, len(users))
	for _, user := range users {
		user.User = merged.resolve(user.User)

		round := nextRound[user.User]
		nextRound[user.User]++
		if round == len(rounds) {
			rounds = append(rounds, nil)
		}
		rounds[round] = append(rounds[round], user)
	}

	for _, round := range rounds {
		inRound, err := u.storeUsers(ctx, tx, dataset, round)
		if err != nil {
			return 0, err
		}
		replaced += inRound
	}
	return replaced, nil
}

// moveCopiedRatings follows the COPY of a first or replacing upload, which has stored every ID as it came. It moves
// the ratings of those that are merged, and returns how many ratings that replaced.
func (u RatingsUpload) moveCopiedRatings(ctx context.Context, tx pgx.Tx, dataset int64) (replaced int64, err error) {
	for after := ""; ; {
		// OFFSET keeps this a look-up by key for each merge, since the statistics know nothing of the new rows.
		rows, _ := tx.Query(ctx, `
			SELECT m.user_id, r.size FROM covisit.merged_users m,
			LATERAL (SELECT cardinality(items) AS size FROM covisit.user_ratings WHERE dataset_id = $1 AND user_id = m.user_id OFFSET 0) r
			WHERE m.dataset_id = $1 AND m.user_id > $2 ORDER BY m.user_id LIMIT $3`, dataset, after, maxJobMerges)
		raters, err := pgx.CollectRows(rows, pgx.RowToStructByPos[rater])
		if err != nil {
			return 0, fmt.Errorf("finding the merged IDs among the uploaded: %w", err)
		}
		if len(raters) == 0 {
			return replaced, nil
		}

		inPage, err := u.moveRaters(ctx, tx, dataset, raters)
		if err != nil {
			return 0, err
		}

		replaced += inPage
		after = raters[len(raters)-1].ID
	}
}
