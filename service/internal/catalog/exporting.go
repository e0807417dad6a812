package catalog

import (
	"context"
	"fmt"

	"github.com/covisit/covisit/internal/tabular"
	"github.com/covisit/covisit/service/internal/export"
	"github.com/covisit/covisit/service/internal/fields"
	"github.com/covisit/covisit/store"
)

// ItemsTable exports the catalog. A column for each property follows those that it names.
func (s *Service) ItemsTable() export.Table {
	return export.Table{
		Name:  "items",
		Model: Model,
		Columns: []tabular.Column{
			{Name: "item", Type: tabular.ID},
			{Name: "title", Type: tabular.Prose, Optional: true},
			{Name: "categories", Type: tabular.List},
			{Name: "hidden", Type: tabular.Bool},
		},
		Write: s.exportItems,
	}
}

func (s *Service) exportItems(ctx context.Context, e *export.Export) error {
	properties := fields.StoredColumns{Export: e, Subject: subject}

	return s.store.ExportCatalogWithProperties(ctx, e.Versions.DatasetID, properties.Begin, func(item store.CatalogItem, object []byte) error {
		e.Out.Text(item.ID)
		e.Out.Text(item.Title)
		e.Out.List(item.Categories)
		e.Out.Bool(item.Hidden)

		if err := properties.Write(object); err != nil {
			return fmt.Errorf("export %q: %w", item.ID, err)
		}

		return e.Out.EndRow()
	})
}
