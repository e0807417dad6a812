package store

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/covisit/covisit/store/internal/pg"
	"github.com/covisit/covisit/store/internal/wire"
)

// Restaurant is a restaurant with its distinct dishes, in bytewise order of ID. A name is empty where it is unknown.
type Restaurant struct {
	ID, Name string
	Dishes   []Dish
}

// Dish is one dish of a restaurant.
type Dish struct {
	ID, Name string
	Price    float64
	HasPrice bool
	// Rating is 0 for a dish that has none.
	Rating float64
	Sales  int64
}

// DishesUpload is dishes to be stored.
type DishesUpload struct {
	Upload
	// Restaurants yields each restaurant once.
	Restaurants iter.Seq2[Restaurant, error]
	// Merge joins what is stored of a restaurant with what is uploaded.
	Merge func(stored, uploaded Restaurant) Restaurant
}

// PutDishes stores dishes, all or none, and asks for a build.
func (s *Store) PutDishes(ctx context.Context, u DishesUpload) (Receipt, error) {
	rows := keyedRows[Restaurant]{
		table:   "restaurant_dishes",
		columns: []string{"restaurant_id", "name", "dish_ids", "dish_names", "prices", "ratings", "sales"},
		rows:    u.Restaurants,
		key:     func(r Restaurant) string { return r.ID },
		size:    func(r Restaurant) (int, int) { return len(r.Dishes), restaurantBytes(r) },
		encode:  encodeRestaurant,
		combine: func(row [][]byte, uploaded Restaurant) (Restaurant, int) {
			stored := decodeRestaurant(row)
			return u.Merge(stored, uploaded), len(stored.Dishes)
		},
	}

	return s.upload(ctx, u.Upload, rows.loader(KindRestaurants))
}

// restaurantBytes returns about how much memory a restaurant occupies.
func restaurantBytes(r Restaurant) int {
	const bytesPerDish = 96

	size := len(r.ID) + len(r.Name)
	for _, dish := range r.Dishes {
		size += bytesPerDish + len(dish.ID) + len(dish.Name)
	}
	return size
}

// restaurantColumns are those that encodeRestaurant writes and decodeRestaurant reads. All but the first two are
// parallel arrays, with an element for each dish.
const restaurantColumns = `restaurant_id, name, dish_ids, dish_names, prices, ratings, sales`

func encodeRestaurant(out *wire.Copy, r Restaurant) {
	out.Text(r.ID)
	out.Text(r.Name)
	wire.ArrayOf(out, pgtype.TextOID, r.Dishes, func(d *Dish) { out.Text(d.ID) })
	wire.ArrayOf(out, pgtype.TextOID, r.Dishes, func(d *Dish) { out.Text(d.Name) })
	wire.ArrayOf(out, pgtype.Float8OID, r.Dishes, func(d *Dish) {
		if d.HasPrice {
			out.Float8(d.Price)
		} else {
			out.Null()
		}
	})
	wire.ArrayOf(out, pgtype.Float8OID, r.Dishes, func(d *Dish) { out.Float8(d.Rating) })
	wire.ArrayOf(out, pgtype.Int8OID, r.Dishes, func(d *Dish) { out.Int8(d.Sales) })
}

func decodeRestaurant(row [][]byte) Restaurant {
	r := Restaurant{ID: string(row[0]), Name: string(row[1])}
	r.Dishes = make([]Dish, wire.Len(row[2]))
	r.Dishes = wire.Fill(r.Dishes, row[2], func(d *Dish, v []byte) { d.ID = string(v) })
	r.Dishes = wire.Fill(r.Dishes, row[3], func(d *Dish, v []byte) { d.Name = string(v) })
	r.Dishes = wire.Fill(r.Dishes, row[4], func(d *Dish, v []byte) {
		d.HasPrice = v != nil
		if d.HasPrice {
			d.Price = wire.Float8(v)
		}
	})
	r.Dishes = fillRatingsAndSales(r.Dishes, row[5], row[6])
	return r
}

func fillRatingsAndSales(dishes []Dish, ratings, sales []byte) []Dish {
	dishes = wire.Fill(dishes, ratings, func(d *Dish, v []byte) { d.Rating = wire.Float8(v) })
	return wire.Fill(dishes, sales, func(d *Dish, v []byte) { d.Sales = wire.Int8(v) })
}

// Restaurant returns one restaurant, or ErrNoDataset or ErrNoRecord.
func (s *Store) Restaurant(ctx context.Context, dataset, id string) (Restaurant, error) {
	const query = `
		SELECT ` + restaurantColumns + ` FROM covisit.restaurant_dishes WHERE dataset_id = d.id AND restaurant_id = $2`
	return findRecord(ctx, s, dataset, id, query, decodeRestaurant)
}

// RestaurantSize is the size of one restaurant's dishes, which are read all at once.
type RestaurantSize struct {
	// TextBytes is about the length of the dishes' IDs and names together.
	Dishes, TextBytes int64
}

// LargestRestaurant returns the most dishes and the most text that any of a dataset's restaurants has or, if id is not
// empty, that this one has. To be quick, it passes over those that take only a few kilobytes on disk.
func (s *Store) LargestRestaurant(ctx context.Context, dataset, id string) (RestaurantSize, error) {
	const query = `
		SELECT coalesce(max(cardinality(ratings)), 0),
			coalesce(max(octet_length(array_send(dish_ids))::bigint + octet_length(array_send(dish_names))), 0)
		FROM covisit.restaurant_dishes
		WHERE dataset_id = (SELECT id FROM covisit.datasets WHERE name = $1)
			AND pg_column_size(dish_ids) + pg_column_size(dish_names) > 4096`

	var (
		size RestaurantSize
		err  error
	)
	if id == "" {
		// A scan of the whole dataset needs a transaction, which lifts the database's timeouts.
		err = pg.Read(ctx, s.pool, func(tx pgx.Tx) error {
			return tx.QueryRow(ctx, query, dataset).Scan(&size.Dishes, &size.TextBytes)
		})
	} else {
		err = s.pool.QueryRow(ctx, query+` AND restaurant_id = $2`, dataset, id).Scan(&size.Dishes, &size.TextBytes)
	}
	if err != nil {
		return RestaurantSize{}, fmt.Errorf("measuring the restaurants: %w", err)
	}
	return size, nil
}

// EachRestaurant calls visit with each restaurant, in order of ID. Its dishes have only their ratings and sales,
// and are valid only during the call.
func (b *Build) EachRestaurant(ctx context.Context, visit func(Restaurant)) error {
	if err := preferIndexOrder(ctx, b.tx); err != nil {
		return err
	}

	return eachRestaurantsFigures(ctx, b.tx, b.DatasetID, visit)
}

func eachRestaurantsFigures(ctx context.Context, tx pgx.Tx, dataset int64, visit func(Restaurant)) error {
	rows, _ := tx.Query(ctx, `
		SELECT restaurant_id, name, ratings, sales FROM covisit.restaurant_dishes
		WHERE dataset_id = $1 ORDER BY restaurant_id`, binaryResults, dataset)

	var dishes []Dish
	return eachRawRow(rows, "reading restaurant_dishes", func(row [][]byte) error {
		dishes = fillRatingsAndSales(slices.Grow(dishes[:0], wire.Len(row[2])), row[2], row[3])
		visit(Restaurant{ID: string(row[0]), Name: string(row[1]), Dishes: dishes})
		return nil
	})
}

// SearchDishes reads a dataset's restaurants as of one moment, in order of ID. It calls begin with the overrides of the
// settings, shows wants each restaurant as EachRestaurant has it, and then calls visit with the whole of those that it wanted.
func (s *Store) SearchDishes(
	ctx context.Context, dataset int64, begin func(json.RawMessage) error, wants func(Restaurant) bool, visit func(Restaurant),
) error {
	return pg.Read(ctx, s.pool, func(tx pgx.Tx) error {
		if err := beginOrderedRead(ctx, tx, dataset, begin); err != nil {
			return err
		}

		var wanted []string
		err := eachRestaurantsFigures(ctx, tx, dataset, func(r Restaurant) {
			if wants(r) {
				wanted = append(wanted, r.ID)
			}
		})
		if err != nil {
			return err
		}

		rows, _ := tx.Query(ctx, `
			SELECT `+restaurantColumns+` FROM covisit.restaurant_dishes
			WHERE dataset_id = $1 AND restaurant_id = ANY ($2) ORDER BY restaurant_id`, binaryResults, dataset, wanted)
		return eachRawRow(rows, "reading the chosen dishes", func(row [][]byte) error {
			visit(decodeRestaurant(row))
			return nil
		})
	})
}
