package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// StageRatings copies each user's items, without the user's ID, to "baskets". Ratings below minRating, unless that
// is nil, are left out. The cluster is to fill "items", "neighbors" and, for the whole matrix, "raters".
func (s *Staging) StageRatings(ctx context.Context, minRating *float64) error {
	err := s.create(ctx, map[string]string{
		"baskets":   `items text[] NOT NULL`,
		"items":     `item text NOT NULL, users integer NOT NULL`,
		"raters":    `raters integer[] NOT NULL`,
		"neighbors": `neighbors bytea NOT NULL, counts bytea, weights float8[]`,
	})
	if err != nil {
		return err
	}

	err = s.area.Write(ctx, func(tx pgx.Tx) error {
		if err := preferIndexOrder(ctx, tx); err != nil {
			return err
		}

		// OFFSET has each user's items filtered once, rather than wherever they are used.
		err := tx.QueryRow(ctx, `
			WITH copied AS (
				INSERT INTO `+s.area.Name("baskets")+`
				SELECT row_number() OVER (ORDER BY user_id) - 1, counted.items
				FROM covisit.user_ratings u CROSS JOIN LATERAL (
					SELECT CASE WHEN $2::float8 IS NULL THEN u.items ELSE ARRAY(
						SELECT item FROM unnest(u.items, u.ratings) AS r (item, rating) WHERE coalesce(rating, 1) >= $2
					) END AS items
					OFFSET 0) counted
				WHERE dataset_id = $1 AND cardinality(counted.items) > 0
				RETURNING cardinality(items)::bigint AS size)
			SELECT coalesce(sum(size * (size - 1) / 2), 0)::bigint FROM copied`, s.build.DatasetID, minRating).Scan(&s.Pairs)
		if err != nil {
			return fmt.Errorf("copying from user_ratings: %w", err)
		}
		return nil
	})
	if err != nil {
		return err
	}

	return s.Seal(ctx, "baskets")
}

// PutRatedItems replaces the results for ratings with the cluster's, and returns how many ratings they count.
func (s *Staging) PutRatedItems(ctx context.Context) (ratings int64, err error) {
	if err := s.checkSameRows("items", "neighbors"); err != nil {
		return 0, err
	}
	if s.tables["raters"].Rows > 0 {
		if err := s.checkSameRows("items", "raters"); err != nil {
			return 0, err
		}
	}

	err = s.moveResults(ctx, "rated_items", `
		INSERT INTO covisit.rated_items (dataset_id, number, users, item, raters, neighbors, counts, weights)
		SELECT $1, number, i.users, i.item, r.raters, n.neighbors, n.counts, n.weights
		FROM `+s.area.Name("items")+` i
		JOIN `+s.area.Name("neighbors")+` n USING (number)
		LEFT JOIN `+s.area.Name("raters")+` r USING (number)
		ORDER BY number`)
	if err != nil {
		return 0, err
	}

	err = s.build.tx.QueryRow(ctx, `SELECT coalesce(sum(users), 0) FROM `+s.area.Name("items")).Scan(&ratings)
	if err != nil {
		return 0, fmt.Errorf("counting the ratings: %w", err)
	}
	return ratings, nil
}
