package words

import (
	"cmp"
	"context"
	"strings"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/internal/tabular"
	"github.com/covisit/covisit/internal/usage"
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
	largest, err := s.store.LargestText(ctx, e.Versions.DatasetID)
	if err != nil {
		return err
	}

	// A text is held as Postgres sent it and as a string, and then in the file's format.
	const readCopies = 2

	reservation := s.budget.NewReservation("Exporting the longest text", "Upload it as several shorter texts")
	defer reservation.Release()

	held := usage.Reserve(reservation.Reserver(ctx)).NewMeter()
	if err := held.Set(readCopies * largest); err != nil {
		return err
	}

	return s.store.ExportTexts(ctx, e.Versions.DatasetID, func(text store.Text) error {
		largest = max(largest, int64(len(text.Content)))
		if err := held.Raise(readCopies*largest + writingBytes(e.Query.Format, text.Content)); err != nil {
			return err
		}

		e.Out.Text(text.Name)
		e.Out.Text(text.Content)

		return e.Out.EndRow()
	})
}

// writingBytes returns about the most memory that an export in that format takes to write a text.
func writingBytes(fileFormat, text string) int64 {
	size := int64(len(text))

	switch fileFormat {
	case "parquet":
		return 5 * size
	case "jsonl":
		// The buffer grows as the escapes are written, and is copied each time.
		return (size + jsonEscapeBytes(text)) * 9 / 4
	default:
		// A text that a spreadsheet would take for a formula is copied once more.
		return 2*size + int64(strings.Count(text, `"`))
	}
}

// jsonEscapeBytes returns how much longer a text is in JSON.
func jsonEscapeBytes(text string) (extra int64) {
	for i := range len(text) {
		switch c := text[i]; {
		case c == '"', c == '\\', c == '\n', c == '\r', c == '\t':
			extra++
		case c < ' ':
			extra += int64(len(`u0000`))
		}
	}

	return extra
}
