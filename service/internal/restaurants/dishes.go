package restaurants

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/tabular"
	"github.com/covisit/covisit/service/internal/export"
	"github.com/covisit/covisit/service/internal/ingest"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/service/internal/spool"
	"github.com/covisit/covisit/store"
)

// Upload stores restaurants' dishes and has the ranking rebuilt.
func (s *Service) Upload(ctx context.Context, u ingest.Upload) (ingest.Report, error) {
	return ingest.RunGrouped(ctx, s.uploader, u, ingest.GroupedSpec[format.Dish, store.Restaurant]{
		Input:  ingest.Input[format.Dish]{Kind: store.KindRestaurants, Read: format.ReadDishes, SkipBadRows: true},
		Pack:   packDish,
		Unpack: unpackRestaurant,
		Store:  s.putDishes,
	})
}

func (s *Service) putDishes(
	ctx context.Context, to store.Upload, rows iter.Seq2[store.Restaurant, error],
) (store.Receipt, error) {
	merging := s.uploader.NewMergeReservation()
	defer merging.Release()

	// A merge can return no error, so it ends the transaction's context instead.
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	merge := func(stored, uploaded store.Restaurant) store.Restaurant {
		if ctx.Err() != nil {
			return uploaded
		}
		if err := merging.Grow(ctx, mergingBytes(stored)); err != nil {
			stop(err)
			return uploaded
		}

		return mergeRestaurant(stored, uploaded)
	}

	receipt, err := s.store.PutDishes(ctx,
		store.DishesUpload{Upload: to, Restaurants: ingest.ReleasingBetween(rows, merging), Merge: merge})
	if err != nil && ctx.Err() != nil {
		return store.Receipt{}, context.Cause(ctx)
	}

	return receipt, err
}

// mergingBytes returns about how much memory a restaurant's stored dishes take until they have been written again.
func mergingBytes(stored store.Restaurant) int64 {
	size := store.RestaurantSize{Dishes: int64(len(stored.Dishes))}
	for _, dish := range stored.Dishes {
		size.TextBytes += int64(len(dish.ID) + len(dish.Name))
	}

	return readingBytes(size) + size.TextBytes + dishBytes*size.Dishes
}

// packDish groups dishes by restaurant and keys them by ID. unpackDish reads the fields back in the same order.
func packDish(d *format.Dish, payload spool.Payload) (group, key []byte, packed spool.Payload) {
	payload = payload.Text(d.RestaurantName).Text(d.Name)
	payload = payload.Float(d.Price).Bool(d.HasPrice).Float(d.Rating).Int(d.Sales)

	return d.Restaurant, d.ID, payload
}

func unpackDish(id string, fields spool.Fields) (dish store.Dish, restaurantName string) {
	restaurantName = fields.Text()

	dish.ID = id
	dish.Name = fields.Text()
	dish.Price = fields.Float()
	dish.HasPrice = fields.Bool()
	dish.Rating = fields.Float()
	dish.Sales = fields.Int()

	return dish, restaurantName
}

// unpackRestaurant keeps the last record of each dish, and the name that the upload gave the restaurant last.
func unpackRestaurant(group spool.Group, _ store.Restaurant) (restaurant store.Restaurant, records int) {
	restaurant = store.Restaurant{ID: group.ID, Dishes: make([]store.Dish, 0, len(group.Records))}
	nameArrival := -1

	// The records come in order of dish, and those of one dish in order of arrival.
	for _, record := range group.Records {
		dish, name := unpackDish(record.Key, record.Fields)

		if name != "" && record.Arrival > nameArrival {
			restaurant.Name = name
			nameArrival = record.Arrival
		}

		last := len(restaurant.Dishes) - 1
		if last >= 0 && restaurant.Dishes[last].ID == dish.ID {
			restaurant.Dishes[last] = dish
		} else {
			restaurant.Dishes = append(restaurant.Dishes, dish)
		}
	}

	return restaurant, len(restaurant.Dishes)
}

// mergeRestaurant returns what a restaurant has after an upload: the uploaded dishes, and the stored ones that the
// upload does not have.
func mergeRestaurant(stored, uploaded store.Restaurant) store.Restaurant {
	// The sort is stable and compacting keeps the first of each ID, which is then the uploaded one.
	dishes := slices.Concat(uploaded.Dishes, stored.Dishes)
	slices.SortStableFunc(dishes, func(a, b store.Dish) int { return strings.Compare(a.ID, b.ID) })
	dishes = slices.CompactFunc(dishes, func(a, b store.Dish) bool { return a.ID == b.ID })

	return store.Restaurant{ID: stored.ID, Name: cmp.Or(uploaded.Name, stored.Name), Dishes: dishes}
}

// dishBytes is the size of a store.Dish, without its texts.
const dishBytes = 64

// readingBytes returns the memory that it takes to read a stored restaurant. It is held as Postgres sent it, and decoded.
func readingBytes(size store.RestaurantSize) int64 {
	const numbersBytes = 3 * 12 // a dish's price, rating and sales, as they are sent

	return 2*size.TextBytes + (numbersBytes+dishBytes)*size.Dishes
}

// reserveLargest reserves the memory for reading any one of a dataset's restaurants.
func (s *Service) reserveLargest(ctx context.Context, dataset, purpose string) (*memory.Reservation, error) {
	largest, err := s.store.LargestRestaurant(ctx, dataset, "")
	if err != nil {
		return nil, err
	}

	return s.budget.Reserve(ctx, readingBytes(largest), purpose, "")
}

// DishesTable exports all dishes, or with filtered= those that do not count, and then with their reason in a last column.
func (s *Service) DishesTable() export.Table {
	return export.Table{
		Name:  "dishes",
		Model: Model,
		Columns: []tabular.Column{
			{Name: "dish_id", Type: tabular.ID},
			{Name: "dish_name", Type: tabular.Prose, Optional: true},
			{Name: "restaurant_id", Type: tabular.ID},
			{Name: "restaurant_name", Type: tabular.Prose, Optional: true},
			{Name: "price", Type: tabular.Float, Optional: true},
			{Name: "rating", Type: tabular.Float},
			{Name: "sales", Type: tabular.Int},
		},
		Takes: []string{"filtered"},
		Check: func(_ context.Context, e *export.Export) error { return checkFiltered(e.Query.Filtered) },
		Write: s.exportDishes,
	}
}

func (s *Service) exportDishes(ctx context.Context, e *export.Export) error {
	current, err := settings.Read(ctx, s.store, e.Query.Dataset)
	if err != nil {
		return err
	}
	rules := newCleaningRules(current.Restaurants)

	hasReasons := e.Query.Filtered != ""
	if hasReasons {
		e.AddColumns([]tabular.Column{{Name: "reason", Type: tabular.ID}})
	}

	reservation, err := s.reserveLargest(ctx, e.Query.Dataset, "Exporting the restaurant with the most dishes")
	if err != nil {
		return err
	}
	defer reservation.Release()

	return s.store.ExportDishes(ctx, e.Versions.DatasetID, func(restaurant store.Restaurant) error {
		for _, dish := range restaurant.Dishes {
			if err := ctx.Err(); err != nil {
				return err
			}

			reason := rules.reason(restaurant.ID, dish)
			if !isChosen(e.Query.Filtered, reason) {
				continue
			}

			e.Out.Text(dish.ID)
			e.Out.Text(dish.Name)
			e.Out.Text(restaurant.ID)
			e.Out.Text(restaurant.Name)
			if dish.HasPrice {
				e.Out.Float(dish.Price)
			} else {
				e.Out.Null()
			}
			e.Out.Float(dish.Rating)
			e.Out.Int(dish.Sales)
			if hasReasons {
				e.Out.Text(reason)
			}

			if err := e.Out.EndRow(); err != nil {
				return err
			}
		}

		return nil
	})
}
