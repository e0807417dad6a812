package words

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/property"
	"github.com/covisit/covisit/internal/rule"
	"github.com/covisit/covisit/internal/tabular"
	"github.com/covisit/covisit/internal/usage"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/export"
	"github.com/covisit/covisit/service/internal/fields"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/store"
)

// TextQuery asks for a page of the texts, by name.
type TextQuery struct {
	Dataset string
	Page    paging.Page
	// Filter is an expression that chooses texts.
	Filter string
}

// Text describes a stored text.
type Text struct {
	Name  string `json:"name"`
	Bytes int64  `json:"bytes"`
	// Properties is nil for a text that has none.
	Properties property.Values `json:"properties,omitempty"`
}

// Texts lists a dataset's texts as of now, by name.
func (s *Service) Texts(ctx context.Context, q TextQuery) (paging.Ranking[Text], error) {
	if err := cmp.Or(check.DatasetName(q.Dataset), paging.Check(q.Page)); err != nil {
		return paging.Ranking[Text]{}, err
	}

	versions, err := s.store.ModelVersions(ctx, q.Dataset, Model)
	if err != nil {
		return paging.Ranking[Text]{}, err
	}

	l := textLister{ctx: ctx, query: q, rows: []Text{}, answer: memory.Meter{Purpose: "Listing the texts", Remedy: "Lower limit"}}

	err = s.store.ScanTexts(ctx, versions.DatasetID, l.begin, l.offer)
	if err == nil {
		err = fields.ExplainStop("filter", l.filter)
	}
	if err != nil {
		return paging.Ranking[Text]{}, err
	}

	return paging.Ranking[Text]{Results: l.rows, Version: versions.Data, BuiltAt: versions.BuiltAt}, nil
}

// TextSizes is Texts without their properties.
func (s *Service) TextSizes(ctx context.Context, dataset string, page paging.Page) (paging.Ranking[store.TextSize], error) {
	if err := cmp.Or(check.DatasetName(dataset), paging.Check(page)); err != nil {
		return paging.Ranking[store.TextSize]{}, err
	}

	versions, err := s.store.ModelVersions(ctx, dataset, Model)
	if err != nil {
		return paging.Ranking[store.TextSize]{}, err
	}

	sizes, err := s.store.Texts(ctx, versions.DatasetID, store.Page(page))

	return paging.Ranking[store.TextSize]{Results: sizes, Version: versions.Data, BuiltAt: versions.BuiltAt}, err
}

// A textLister gathers one page from the texts that it is offered.
type textLister struct {
	ctx    context.Context
	query  TextQuery
	answer memory.Meter

	packer fields.Packer
	// filter is nil if the query has none.
	filter *rule.Bound

	skipped int
	rows    []Text
}

func (l *textLister) begin(overrides json.RawMessage) (err error) {
	l.packer.Schema, err = fields.ResolveSchema(subject, overrides)
	if err != nil {
		return err
	}

	l.filter, err = l.packer.Schema.BindFilter(l.ctx, l.query.Filter)

	return err
}

func (l *textLister) offer(summary store.TextSummary) (wantsMore bool, err error) {
	packed, err := l.packer.Pack(summary.Properties)
	if err != nil {
		return false, err
	}

	record := &textRecord{name: summary.Name, properties: property.Packed(packed)}
	if l.filter != nil && !l.filter.Passes(record) {
		return l.filter.Err() == nil, nil
	}
	if l.skipped < l.query.Page.Offset {
		l.skipped++
		return true, nil
	}

	row := Text{Name: summary.Name, Bytes: summary.Bytes}
	if len(packed) > 0 {
		properties := l.packer.Schema.Properties()
		if err := l.answer.Add(l.ctx, int64(len(packed))+fields.ValuesBytes(properties)); err != nil {
			return false, err
		}
		row.Properties = fields.Values(record, properties)
	}
	l.rows = append(l.rows, row)

	return len(l.rows) < l.query.Page.Limit, nil
}

// TextsTable exports the texts themselves. A column for each property follows those that it names.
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

	properties := fields.StoredColumns{Export: e, Subject: subject}

	return s.store.ExportTextsWithProperties(ctx, e.Versions.DatasetID, properties.Begin, func(text store.Text, object []byte) error {
		largest = max(largest, int64(len(text.Content)))
		if err := held.Raise(readCopies*largest + writingBytes(e.Query.Format, text.Content)); err != nil {
			return err
		}

		e.Out.Text(text.Name)
		e.Out.Text(text.Content)

		if err := properties.Write(object); err != nil {
			return fmt.Errorf("export %q: %w", text.Name, err)
		}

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
