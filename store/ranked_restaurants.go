package store

import (
	"context"
	"fmt"
	"iter"
	"math/big"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/wire"
)

// RankedRestaurant is a build's result for one restaurant, over its dishes that count.
type RankedRestaurant struct {
	ID, Name      string
	Dishes, Sales int64
	// Rank and Rating are by the plain mean.
	Rank   int32
	Rating float64
	// RatingSum is the sum of the ratings, and WeightedSum that of rating × sales.
	RatingSum, WeightedSum *big.Rat
}

// PutRankedRestaurants replaces the results for restaurants.
func (b *Build) PutRankedRestaurants(ctx context.Context, restaurants iter.Seq[RankedRestaurant]) error {
	columns := []string{"restaurant_id", "name", "dishes", "sales", "rank", "rating", "rating_sum", "weighted_sum"}
	return replaceResults(ctx, b, "ranked_restaurants", columns, restaurants, func(out *wire.Copy, r RankedRestaurant) {
		out.Text(r.ID)
		out.Text(r.Name)
		out.Int8(r.Dishes)
		out.Int8(r.Sales)
		out.Int4(r.Rank)
		out.Float8(r.Rating)
		out.Text(r.RatingSum.RatString())
		out.Text(r.WeightedSum.RatString())
	})
}

// EachRankedRestaurant calls visit with each restaurant of the current results, in order of ID.
func (s *Store) EachRankedRestaurant(ctx context.Context, dataset int64, visit func(RankedRestaurant)) (Built, error) {
	return s.loadResults(ctx, dataset, KindRestaurants.model(), func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, `
			SELECT restaurant_id, name, dishes, sales, rank, rating, rating_sum, weighted_sum
			FROM covisit.ranked_restaurants WHERE dataset_id = $1 ORDER BY restaurant_id`, binaryResults, dataset)
		return eachRawRow(rows, "reading ranked_restaurants", func(row [][]byte) error {
			r := RankedRestaurant{
				ID:     string(row[0]),
				Name:   string(row[1]),
				Dishes: wire.Int8(row[2]),
				Sales:  wire.Int8(row[3]),
				Rank:   wire.Int4(row[4]),
				Rating: wire.Float8(row[5]),
			}

			if err := r.parseSums(string(row[6]), string(row[7])); err != nil {
				return err
			}

			visit(r)
			return nil
		})
	})
}

// parseSums sets the two sums from exact text, such as 47/5 or 94e-1.
func (r *RankedRestaurant) parseSums(ratingSum, weightedSum string) error {
	var ratingOK, weightedOK bool
	r.RatingSum, ratingOK = new(big.Rat).SetString(ratingSum)
	r.WeightedSum, weightedOK = new(big.Rat).SetString(weightedSum)
	if !ratingOK || !weightedOK {
		return fmt.Errorf("the stored sums %q and %q are no fractions", ratingSum, weightedSum)
	}
	return nil
}
