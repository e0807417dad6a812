package store

import (
	"context"
	"encoding/json"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/pg"
)

// export calls visit with each row of a query, which sees the dataset's ID as $1. Postgres sends the rows only as fast
// as visit takes them, and an error from visit ends the query.
func (s *Store) export(ctx context.Context, dataset int64, query string, visit func(row [][]byte) error) error {
	return s.exportWithSettings(ctx, dataset, query, func(json.RawMessage) error { return nil }, visit)
}

// exportWithSettings is export, but first calls begin with the overrides of the dataset's settings, as of the same moment.
func (s *Store) exportWithSettings(
	ctx context.Context, dataset int64, query string, begin func(json.RawMessage) error, visit func(row [][]byte) error,
) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	return pg.Read(ctx, s.exportPool, func(tx pgx.Tx) error {
		if err := beginOrderedRead(ctx, tx, dataset, begin); err != nil {
			return err
		}

		rows, _ := tx.Query(ctx, query, binaryResults, dataset)
		return eachRawRow(rows, "reading the rows to export", func(row [][]byte) error {
			err := visit(row)
			if err != nil {
				cancel() // Closing the rows would otherwise read them all.
			}
			return err
		})
	})
}

// beginOrderedRead prepares a transaction to read a dataset's rows in order, and calls begin with the overrides of its settings.
func beginOrderedRead(ctx context.Context, tx pgx.Tx, dataset int64, begin func(json.RawMessage) error) error {
	// This takes the snapshot, so a dataset that has just been deleted does not pass for an empty one.
	overrides, err := readOverrides(ctx, tx, dataset)
	if err != nil {
		return err
	}

	if err := begin(overrides); err != nil {
		return err
	}

	return preferIndexOrder(ctx, tx)
}

// ExportRatings calls visit with each user's ratings, in order of ID. They are valid only during the call.
func (s *Store) ExportRatings(ctx context.Context, dataset int64, visit func(UserRatings) error) error {
	const query = `SELECT user_id, items, ratings, times FROM covisit.user_ratings WHERE dataset_id = $1 ORDER BY user_id`

	var ratings []Rating
	return s.export(ctx, dataset, query, func(row [][]byte) error {
		ratings = decodeRatings(ratings, row[1], row[2], row[3])
		return visit(UserRatings{User: string(row[0]), Ratings: ratings})
	})
}

// ExportRaters calls visit with the ID of each user who has ratings, in order.
func (s *Store) ExportRaters(ctx context.Context, dataset int64, visit func(user string) error) error {
	const query = `SELECT user_id FROM covisit.user_ratings WHERE dataset_id = $1 ORDER BY user_id`
	return s.export(ctx, dataset, query, func(row [][]byte) error { return visit(string(row[0])) })
}

// ExportCatalog calls visit with each item of the catalog, in order of ID.
// For their properties too, use ExportCatalogWithProperties.
func (s *Store) ExportCatalog(ctx context.Context, dataset int64, visit func(CatalogItem) error) error {
	const query = `SELECT ` + catalogColumns + ` FROM covisit.catalog_items WHERE dataset_id = $1 ORDER BY item`
	return s.export(ctx, dataset, query, func(row [][]byte) error { return visit(decodeCatalogItem(row)) })
}

// ExportCatalogWithProperties is ExportCatalog with each item's properties, as a JSON object or empty, which is valid
// only during the call. It first calls begin with the overrides of the dataset's settings, which give them their types.
func (s *Store) ExportCatalogWithProperties(
	ctx context.Context, dataset int64, begin func(json.RawMessage) error, visit func(CatalogItem, []byte) error,
) error {
	const query = `SELECT ` + catalogColumns + `, properties FROM covisit.catalog_items WHERE dataset_id = $1 ORDER BY item`
	return s.exportWithSettings(ctx, dataset, query, begin, func(row [][]byte) error {
		return visit(decodeCatalogItem(row), row[4])
	})
}

// ExportDishes calls visit with each restaurant, in order of ID.
func (s *Store) ExportDishes(ctx context.Context, dataset int64, visit func(Restaurant) error) error {
	const query = `
		SELECT ` + restaurantColumns + ` FROM covisit.restaurant_dishes WHERE dataset_id = $1 ORDER BY restaurant_id`
	return s.export(ctx, dataset, query, func(row [][]byte) error { return visit(decodeRestaurant(row)) })
}

// ExportTexts calls visit with each text, in order of name.
func (s *Store) ExportTexts(ctx context.Context, dataset int64, visit func(Text) error) error {
	ignoreSettings := func(json.RawMessage) error { return nil }
	return s.ExportTextsWithProperties(ctx, dataset, ignoreSettings, func(text Text, _ []byte) error { return visit(text) })
}

// ExportTextsWithProperties is to ExportTexts as ExportCatalogWithProperties is to ExportCatalog.
func (s *Store) ExportTextsWithProperties(
	ctx context.Context, dataset int64, begin func(json.RawMessage) error, visit func(Text, []byte) error,
) error {
	const query = `SELECT name, content, properties FROM covisit.named_texts WHERE dataset_id = $1 ORDER BY name`
	return s.exportWithSettings(ctx, dataset, query, begin, func(row [][]byte) error {
		return visit(Text{Name: string(row[0]), Content: string(row[1])}, row[2])
	})
}

// ExportEvents calls visit with each event but the impressions, in the order in which they were stored.
func (s *Store) ExportEvents(ctx context.Context, dataset int64, visit func(Event) error) error {
	return s.exportBatches(ctx, eventBatches, dataset, visit)
}

// ExportImpressions is ExportEvents for the impressions.
func (s *Store) ExportImpressions(ctx context.Context, dataset int64, visit func(Event) error) error {
	return s.exportBatches(ctx, impressionBatches, dataset, visit)
}

func (s *Store) exportBatches(ctx context.Context, table batchTable, dataset int64, visit func(Event) error) error {
	query := `SELECT ` + batchArrays + ` FROM covisit.` + string(table) + ` WHERE dataset_id = $1 ORDER BY number`

	var events []Event
	return s.export(ctx, dataset, query, func(row [][]byte) error {
		events = decodeEvents(events, row)

		for _, event := range events {
			if err := visit(event); err != nil {
				return err
			}
		}
		return nil
	})
}
