package catalog

import (
	"context"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/service/internal/ingest"
	"github.com/covisit/covisit/service/internal/spool"
	"github.com/covisit/covisit/store"
)

// Upload stores catalog records. A field that a record lacks keeps its stored value.
func (s *Service) Upload(ctx context.Context, u ingest.Upload) (ingest.Report, error) {
	return ingest.RunGrouped(ctx, s.uploader, u, ingest.GroupedSpec[format.Item, store.CatalogChange]{
		Input:  ingest.Input[format.Item]{Kind: store.KindItems, Read: format.ReadItems},
		Pack:   packItem,
		Unpack: unpackItem,
		Store:  s.store.PutCatalog,
	})
}

// packItem groups records by item. unpackChange reads the fields back in the same order.
func packItem(item *format.Item, payload spool.Payload) (group, key []byte, packed spool.Payload) {
	payload = payload.Bool(item.HasTitle).Bool(item.HasCategories).Bool(item.HasHidden)
	payload = payload.Text(item.Title).Bool(item.Hidden)
	for _, category := range item.Categories {
		payload = payload.Text([]byte(category))
	}

	return item.ID, nil, payload
}

// unpackItem combines an item's records into one change, in which a later record's fields win.
func unpackItem(group spool.Group, _ store.CatalogChange) (combined store.CatalogChange, records int) {
	for _, record := range group.Records {
		combined = unpackChange(group.ID, record.Fields).After(combined)
	}

	return combined, 1
}

func unpackChange(id string, fields spool.Fields) store.CatalogChange {
	var change store.CatalogChange
	change.ID = id
	change.HasTitle = fields.Bool()
	change.HasCategories = fields.Bool()
	change.HasHidden = fields.Bool()
	change.Title = fields.Text()
	change.Hidden = fields.Bool()

	for fields != "" {
		change.Categories = append(change.Categories, fields.Text())
	}

	return change
}
