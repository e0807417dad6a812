package words

import (
	"cmp"
	"context"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/internal/tabular"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/export"
	"github.com/covisit/covisit/service/internal/ingest"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/spool"
	"github.com/covisit/covisit/store"
)

// Upload stores texts and has their words counted.
func (s *Service) Upload(ctx context.Context, u ingest.Upload) (ingest.Report, error) {
	return ingest.RunGrouped(ctx, s.uploader, u, ingest.GroupedSpec[format.Text, store.Text]{
		Input:  ingest.Input[format.Text]{Kind: store.KindTexts, Read: format.ReadTexts, FileNamesAreData: true},
		Pack:   packText,
		Unpack: unpackText,
		Store:  s.store.PutTexts,
	})
}

// packText groups texts by name. The content is the whole payload.
func packText(text *format.Text, payload spool.Payload) (group, key []byte, packed spool.Payload) {
	return []byte(text.Name), nil, append(payload, text.Content...)
}

// unpackText keeps the last of the texts that have one name.
func unpackText(group spool.Group, _ store.Text) (text store.Text, records int) {
	last := group.Records[len(group.Records)-1]

	return store.Text{Name: group.ID, Content: string(last.Fields)}, 1
}

// Texts lists a dataset's texts as of now, by name.
func (s *Service) Texts(ctx context.Context, dataset string, page paging.Page) (paging.Ranking[store.TextSize], error) {
	if err := cmp.Or(check.DatasetName(dataset), paging.Check(page)); err != nil {
		return paging.Ranking[store.TextSize]{}, err
	}

	versions, err := s.store.ModelVersions(ctx, dataset, Model)
	if err != nil {
		return paging.Ranking[store.TextSize]{}, err
	}

	texts, err := s.store.Texts(ctx, versions.DatasetID, store.Page(page))
	if err != nil {
		return paging.Ranking[store.TextSize]{}, err
	}

	return paging.Ranking[store.TextSize]{Results: texts, Version: versions.Data, BuiltAt: versions.BuiltAt}, nil
}

// TextsTable exports the texts themselves.
func (s *Service) TextsTable() export.Table {
	return export.Table{
		Name:  "texts",
		Model: Model,
		Columns: []tabular.Column{
			{Name: "name", Type: tabular.ID},
			{Name: "text", Type: tabular.Prose},
		},
		Write: s.exportTexts,
	}
}

func (s *Service) exportTexts(ctx context.Context, e *export.Export) error {
	return s.store.ExportTexts(ctx, e.Versions.DatasetID, func(text store.Text) error {
		e.Out.Text(text.Name)
		e.Out.Text(text.Content)

		return e.Out.EndRow()
	})
}
