package catalog

import (
	"context"

	"github.com/covisit/covisit/internal/tabular"
	"github.com/covisit/covisit/service/internal/export"
	"github.com/covisit/covisit/store"
)

// ItemsTable exports the catalog.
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
	return s.store.ExportCatalog(ctx, e.Versions.DatasetID, func(item store.CatalogItem) error {
		e.Out.Text(item.ID)
		e.Out.Text(item.Title)
		e.Out.List(item.Categories)
		e.Out.Bool(item.Hidden)

		return e.Out.EndRow()
	})
}
