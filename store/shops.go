package store

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/pg"
	"github.com/covisit/covisit/store/internal/wire"
)

// ShopChange is a change to what is known of a restaurant apart from its dishes. What it lacks keeps its stored value.
type ShopChange struct {
	ID, Name   string
	HasName    bool
	Properties []PropertyChange

	stored storedProperties
}

// UploadShops stores changes to distinct shops, all or none. They need no build.
func (s *Store) UploadShops(ctx context.Context, u PropertyUpload[ShopChange]) (Receipt, error) {
	var encoder propertyEncoder

	rows := keyedRows[ShopChange]{
		table:   shopsTable.name,
		columns: []string{"restaurant_id", "name", "properties", "set_aside"},
		rows:    u.Changes,
		key:     func(c ShopChange) string { return c.ID },
		size:    func(c ShopChange) (int, int) { return 1, len(c.Name) + bytesOf(c.Properties) },
		encode: func(out *wire.Copy, c ShopChange) {
			out.Text(c.ID)
			out.Text(c.Name)
			encoder.encode(out, c.stored, c.Properties)
		},
		combine: func(stored [][]byte, c ShopChange) (ShopChange, int) {
			if !c.HasName {
				c.Name = string(stored[1])
			}
			c.stored = storedProperties{values: string(stored[2]), setAside: string(stored[3])}
			return c, 1
		},
		reserve: u.Reserve,
	}

	return s.upload(ctx, u.Upload, u.withProperties(shopsTable, rows.loader(KindShops)))
}

// Shop is a stored shop. Its name is empty if it has none.
type Shop struct {
	ID, Name string
	// Properties are a JSON object or empty, and are valid only during the call that is given the shop.
	Properties []byte
}

const selectShops = `SELECT restaurant_id, name, properties FROM covisit.shop_records WHERE dataset_id = $1 ORDER BY restaurant_id`

func decodeShop(row [][]byte) Shop {
	return Shop{ID: string(row[0]), Name: string(row[1]), Properties: row[2]}
}

// LoadShops calls visit with each shop, in order of ID. It first calls begin with the overrides of the dataset's settings,
// which give the properties their types, and the number of shops.
func (s *Store) LoadShops(
	ctx context.Context, dataset int64, begin func(overrides json.RawMessage, shops int) error, visit func(Shop) error,
) (Built, error) {
	return s.loadResults(ctx, dataset, KindShops.model(), func(tx pgx.Tx) error {
		var (
			overrides json.RawMessage
			shops     int
		)
		err := tx.QueryRow(ctx, `
			SELECT settings, (SELECT count(*) FROM covisit.shop_records WHERE dataset_id = $1)
			FROM covisit.datasets WHERE id = $1`, dataset).Scan(&overrides, &shops)
		if err != nil {
			return fmt.Errorf("counting the shops: %w", err)
		}

		if err := begin(overrides, shops); err != nil {
			return err
		}

		rows, _ := tx.Query(ctx, selectShops, binaryResults, dataset)
		return eachRawRow(rows, "reading shop_records", func(row [][]byte) error { return visit(decodeShop(row)) })
	})
}

// ExportShops calls begin with the overrides of the dataset's settings, and then visit with each shop, in order of ID.
func (s *Store) ExportShops(ctx context.Context, dataset int64, begin func(json.RawMessage) error, visit func(Shop) error) error {
	return s.exportWithSettings(ctx, dataset, selectShops, begin, func(row [][]byte) error { return visit(decodeShop(row)) })
}

// EachRestaurantName calls visit with every restaurant that has dishes or a shop, in order of ID. A shop's name comes before
// that which the dishes give. It returns the sum of the input versions of the two kinds' models, as of the same moment.
func (s *Store) EachRestaurantName(ctx context.Context, dataset int64, visit func(id, name string) error) (version int64, err error) {
	err = pg.Read(ctx, s.pool, func(tx pgx.Tx) error {
		err := tx.QueryRow(ctx, `
			SELECT coalesce(sum(input_version), 0)::bigint FROM covisit.models WHERE dataset_id = $1 AND name IN ($2, $3)`,
			dataset, KindRestaurants.model(), KindShops.model()).Scan(&version)
		if err != nil {
			return fmt.Errorf("reading the versions of the restaurants: %w", err)
		}

		rows, _ := tx.Query(ctx, `
			SELECT restaurant_id, coalesce(nullif(s.name, ''), d.name, '')
			FROM (SELECT restaurant_id, name FROM covisit.restaurant_dishes WHERE dataset_id = $1) d
			FULL JOIN (SELECT restaurant_id, name FROM covisit.shop_records WHERE dataset_id = $1) s USING (restaurant_id)
			ORDER BY restaurant_id`, binaryResults, dataset)
		return eachRawRow(rows, "reading the restaurants' names", func(row [][]byte) error {
			return visit(string(row[0]), string(row[1]))
		})
	})
	return version, err
}
