package service

import (
	"context"

	"github.com/covisit/covisit/service/internal/catalog"
)

// Item is a record of the catalog.
type Item = catalog.Item

// UploadItems stores catalog records, which apply to the very next answer.
func (s *Service) UploadItems(ctx context.Context, u Upload) (Report, error) {
	return s.catalog.Upload(ctx, u)
}

// Item returns an item's catalog record, without its private properties.
func (s *Service) Item(ctx context.Context, dataset, id string) (Item, error) {
	return s.catalog.Item(ctx, dataset, id, false)
}

// ItemWithPrivate is Item with the private properties too.
func (s *Service) ItemWithPrivate(ctx context.Context, dataset, id string) (Item, error) {
	return s.catalog.Item(ctx, dataset, id, true)
}
