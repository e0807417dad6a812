package store

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/pg"
	"github.com/covisit/covisit/store/internal/wire"
)

// No table lists a dataset's users. They are those of user_ratings and exposures, and whoever is in a batch of events.
// The batches have no index by user, which would slow every upload of events, so a listing reads the users of all of them.

// Users returns the first users whose IDs come after one, in bytewise order. Each has a rating, a stored event or
// an impression. The limit is at least 1.
func (s *Store) Users(ctx context.Context, dataset, after string, limit int) ([]string, error) {
	first := newFirstUsers(after, limit)

	err := pg.Read(ctx, s.pool, func(tx pgx.Tx) error {
		id, err := findDataset(ctx, tx, dataset)
		if err != nil {
			return err
		}

		if err := preferIndexOrder(ctx, tx); err != nil {
			return err
		}

		for _, table := range []string{"user_ratings", "exposures"} {
			rows, _ := tx.Query(ctx, `
				SELECT DISTINCT user_id FROM covisit.`+table+` WHERE dataset_id = $1 AND user_id > $2 ORDER BY user_id LIMIT $3`,
				binaryResults, id, after, limit)
			err := eachRawRow(rows, "listing the users of "+table, func(row [][]byte) error {
				first.add(row[0])
				return nil
			})
			if err != nil {
				return err
			}
		}

		// Sending the arrays whole takes Postgres a fraction of the time that taking them apart would.
		rows, _ := tx.Query(ctx, `SELECT users FROM covisit.event_batches WHERE dataset_id = $1`, binaryResults, id)
		return eachRawRow(rows, "listing the users who have events", func(row [][]byte) error {
			for user := range wire.Elements(row[0]) {
				first.add(user)
			}
			return nil
		})
	})
	if err != nil {
		return nil, err
	}

	return first.sorted(), nil
}

// ExportUsers calls visit with the ID of each user who has a rating or a stored event, once, in bytewise order.
// Unlike Users, it leaves out those who have only impressions.
func (s *Store) ExportUsers(ctx context.Context, dataset int64, visit func(user string) error) error {
	// Postgres sorts the users of the events, on disk if they are many, and merges them with those of the index.
	const query = `
		SELECT user_id FROM (
			(SELECT user_id FROM covisit.user_ratings WHERE dataset_id = $1 ORDER BY 1)
			UNION ALL
			(SELECT DISTINCT unnest(users) FROM covisit.event_batches WHERE dataset_id = $1 ORDER BY 1)
		) users ORDER BY 1`

	var previous string // No ID is empty.
	return s.export(ctx, dataset, query, func(row [][]byte) error {
		if string(row[0]) == previous {
			return nil
		}

		previous = string(row[0])
		return visit(previous)
	})
}

// firstUsers keeps the lowest of the IDs that it is given, and holds no more than twice as many as it must return.
type firstUsers struct {
	after string
	limit int

	kept map[string]struct{}
	// last is an ID that ends a full page, so that later ones can be passed over. It is empty until there is one.
	last string
}

func newFirstUsers(after string, limit int) *firstUsers {
	return &firstUsers{after: after, limit: limit, kept: map[string]struct{}{}}
}

func (f *firstUsers) add(user []byte) {
	if string(user) <= f.after || (f.last != "" && string(user) >= f.last) {
		return
	}
	if _, isKept := f.kept[string(user)]; isKept {
		return
	}

	f.kept[string(user)] = struct{}{}
	if len(f.kept) < 2*f.limit {
		return
	}

	f.last = f.sorted()[f.limit-1]
	maps.DeleteFunc(f.kept, func(id string, _ struct{}) bool { return id > f.last })
}

// sorted returns the lowest IDs, up to the limit.
func (f *firstUsers) sorted() []string {
	users := slices.Sorted(maps.Keys(f.kept))
	return users[:min(len(users), f.limit)]
}
