package store

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"

	"github.com/jackc/pgx/v5"
)

var errTooManyDigits = errors.New("the dishes' ratings span more digits than Spark can sum exactly: " +
	`round them, or PATCH the settings with {"engine": "local"}`)

// DishRules say which dishes count.
type DishRules struct {
	MinSales int64
	Exclude  []string
}

// StageDishes copies each restaurant's figures to "menus", numbered in order of ID. A rating is the text of the shortest
// decimal that names it; those that count have at most the returned decimal places. The cluster is to fill "ranks".
func (s *Staging) StageDishes(ctx context.Context, rules DishRules) (decimals int, err error) {
	err = s.create(ctx, map[string]string{
		"menus": `restaurant_id text NOT NULL, name text NOT NULL, excluded boolean NOT NULL,
			ratings text[] NOT NULL, sales bigint[] NOT NULL`,
		// The sums are in units of the last decimal place. Rank is NULL where no dish counts.
		"ranks": `rank integer, dishes bigint NOT NULL, sales numeric(38) NOT NULL,
			rating_sum numeric(38) NOT NULL, weighted_sum numeric(38) NOT NULL,
			excluded bigint NOT NULL, zero_rating bigint NOT NULL, low_sales bigint NOT NULL`,
	})
	if err != nil {
		return 0, err
	}

	err = s.area.Write(ctx, func(tx pgx.Tx) error {
		if err := s.copyMenus(ctx, tx, rules.Exclude); err != nil {
			return err
		}

		var err error
		decimals, err = s.measureRatings(ctx, tx, rules.MinSales)
		return err
	})
	if err != nil {
		return 0, err
	}

	return decimals, s.Seal(ctx, "menus")
}

func (s *Staging) copyMenus(ctx context.Context, tx pgx.Tx, exclude []string) error {
	// This has floats written as their shortest decimals, whatever the database's default.
	if _, err := tx.Exec(ctx, `SET LOCAL extra_float_digits = 1`); err != nil {
		return fmt.Errorf("setting the format of floats: %w", err)
	}

	// The cast to numeric spells out any exponent.
	_, err := tx.Exec(ctx, `
		INSERT INTO `+s.area.Name("menus")+`
		SELECT row_number() OVER (ORDER BY restaurant_id) - 1, restaurant_id, name,
		       restaurant_id IN (SELECT unnest($2::text[])), ratings::text::numeric[]::text[], sales
		FROM covisit.restaurant_dishes WHERE dataset_id = $1`, s.build.DatasetID, exclude)
	if err != nil {
		return fmt.Errorf("copying from restaurant_dishes: %w", err)
	}
	return nil
}

// measureRatings returns the most decimal places that a staged rating which counts has. The cluster sums ratings as
// whole numbers of the last place, so this fails if those could overflow Spark's decimals. They have 38 digits,
// of which a quotient gives 6 to its fraction.
func (s *Staging) measureRatings(ctx context.Context, tx pgx.Tx, minSales int64) (decimals int, err error) {
	var fits bool
	err = tx.QueryRow(ctx, `
		SELECT coalesce(max(places), 0),
		       coalesce(max(best) * 10::numeric ^ max(places) < 1e31 AND max(total) * 10::numeric ^ max(places) < 1e37, true)
		FROM `+s.area.Name("menus")+` m CROSS JOIN LATERAL (
			SELECT max(scale(rating)) AS places, max(rating) AS best, sum(rating * greatest(sold, 1)) AS total
			FROM unnest(m.ratings::numeric[], m.sales) AS dish (rating, sold) WHERE rating <> 0 AND sold >= $1) counted
		WHERE NOT m.excluded`, minSales).Scan(&decimals, &fits)
	if err != nil {
		return 0, fmt.Errorf("measuring the ratings' digits: %w", err)
	}
	if !fits {
		return 0, errTooManyDigits
	}
	return decimals, nil
}

// DishTotals count all dishes, and those that do not count by the first reason that fits.
type DishTotals struct {
	Dishes, Excluded, ZeroRating, LowSales int64
}

// PutRankedRestaurants replaces the results for restaurants with the cluster's.
func (s *Staging) PutRankedRestaurants(ctx context.Context, decimals int) (DishTotals, error) {
	if err := s.checkSameRows("menus", "ranks"); err != nil {
		return DishTotals{}, err
	}

	var totals DishTotals
	err := s.area.Write(ctx, func(tx pgx.Tx) error {
		err := tx.QueryRow(ctx, `
			SELECT coalesce(sum(dishes + excluded + zero_rating + low_sales), 0),
			       coalesce(sum(excluded), 0), coalesce(sum(zero_rating), 0), coalesce(sum(low_sales), 0)
			FROM `+s.area.Name("ranks")).Scan(&totals.Dishes, &totals.Excluded, &totals.ZeroRating, &totals.LowSales)
		if err != nil {
			return fmt.Errorf("counting the dishes: %w", err)
		}
		return s.moveRanks(ctx, tx, decimals)
	})
	return totals, err
}

// moveRanks reads the cluster's ranks on tx and writes them on the build's transaction. They pass through Go one at
// a time, since SQL can neither reduce a fraction nor round one to the nearest float.
func (s *Staging) moveRanks(ctx context.Context, tx pgx.Tx, decimals int) error {
	exponent := fmt.Sprintf("e-%d", decimals)
	rows, _ := tx.Query(ctx, `
		SELECT m.restaurant_id, m.name, r.dishes, least(r.sales, $1::bigint)::bigint, r.rank,
		       r.rating_sum || $2::text, r.weighted_sum || $2::text
		FROM `+s.area.Name("menus")+` m JOIN `+s.area.Name("ranks")+` r USING (number)
		WHERE r.rank IS NOT NULL ORDER BY number`, int64(math.MaxInt64), exponent)
	defer rows.Close()

	var scanErr error
	err := s.build.PutRankedRestaurants(ctx, func(yield func(RankedRestaurant) bool) {
		for rows.Next() {
			var restaurant RankedRestaurant
			restaurant, scanErr = scanStagedRank(rows)
			if scanErr != nil || !yield(restaurant) {
				return
			}
		}
		scanErr = rows.Err()
	})
	if err != nil {
		return err
	}
	if scanErr != nil {
		return fmt.Errorf("reading the cluster's ranks: %w", scanErr)
	}
	return nil
}

func scanStagedRank(row pgx.Row) (RankedRestaurant, error) {
	var (
		r                      RankedRestaurant
		ratingSum, weightedSum string
	)
	if err := row.Scan(&r.ID, &r.Name, &r.Dishes, &r.Sales, &r.Rank, &ratingSum, &weightedSum); err != nil {
		return RankedRestaurant{}, err
	}

	if err := r.parseSums(ratingSum, weightedSum); err != nil {
		return RankedRestaurant{}, err
	}

	mean := new(big.Rat).Quo(r.RatingSum, big.NewRat(r.Dishes, 1))
	r.Rating, _ = mean.Float64()
	return r, nil
}
