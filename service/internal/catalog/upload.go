package catalog

import (
	"context"
	"io"
	"iter"
	"strings"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/service/internal/ingest"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/service/internal/spool"
	"github.com/covisit/covisit/store"
)

// Upload stores catalog records. A field or a property that a record lacks keeps its stored value.
func (s *Service) Upload(ctx context.Context, u ingest.Upload) (ingest.Report, error) {
	items := &itemUpload{}

	spec := ingest.DescribedSpec[format.Item, store.CatalogChange]{
		Input: ingest.Input[format.Item]{
			Kind:      store.KindItems,
			Read:      items.read,
			OnRepeats: "repeat an item, and each has overwritten the one before. If they are ratings or events, upload them as such.",
		},
		Section:      subject.Section,
		Types:        subject.Types,
		Pack:         items.pack,
		Unpack:       unpackItem,
		IDOf:         func(change store.CatalogChange) string { return change.ID },
		PropertiesOf: func(change *store.CatalogChange) *[]store.PropertyChange { return &change.Properties },
		Hints:        items.hints,
		Remark:       items.remark,
	}

	spec.Store = func(ctx context.Context, upload store.PropertyUpload[store.CatalogChange]) (store.Receipt, error) {
		return s.store.UploadCatalog(ctx, upload, func(replacement store.Replacement) { items.replacement = replacement })
	}

	if u.Mode == "replace" {
		spec.Preview = func(ctx context.Context, changes iter.Seq2[store.CatalogChange, error]) (err error) {
			items.replacement, err = s.store.PreviewReplacement(ctx, u.Dataset, changes)
			return err
		}
	}

	return ingest.RunDescribed(ctx, s.uploader, u, spec)
}

// An itemUpload gathers what the choice of an upload's properties, and its notes, depend on.
type itemUpload struct {
	// These say that some record has the field.
	hasTitle, hasCategories, hasHidden bool
	// fieldsSize is that of the records without their properties.
	fieldsSize segmentSize
	// fieldColumns has the header or key of each field, in the last file, unless columns= chose them all.
	fieldColumns map[string]string
	// replacement is zero for a merge.
	replacement store.Replacement
}

func (u *itemUpload) read(r io.Reader, o format.Options, sink format.Sink[format.Item]) (format.Layout, error) {
	layout, err := format.ReadItems(r, o, sink)
	if o.Columns == "" || strings.Contains(o.Columns, "*") {
		u.fieldColumns = layout.Columns
	}

	return layout, err
}

// pack appends an item's own fields. unpackItem reads them back in the same order.
func (u *itemUpload) pack(item *format.Item, payload spool.Payload) (id []byte, packed spool.Payload, properties []format.Property) {
	u.hasTitle = u.hasTitle || item.HasTitle
	u.hasCategories = u.hasCategories || item.HasCategories
	u.hasHidden = u.hasHidden || item.HasHidden

	u.fieldsSize.rows++
	u.fieldsSize.textBytes += len(item.ID) + len(item.Title)
	u.fieldsSize.memberships += len(item.Categories)

	payload = payload.Bool(item.HasTitle).Bool(item.HasCategories).Bool(item.HasHidden)
	payload = payload.Text(item.Title).Bool(item.Hidden).Int(int64(len(item.Categories)))
	for _, category := range item.Categories {
		payload = payload.String(category)
	}

	return item.ID, payload, item.Properties
}

func unpackItem(id string, fields *spool.Fields, combined *store.CatalogChange) {
	var change store.CatalogChange
	change.ID = id
	change.HasTitle = fields.Bool()
	change.HasCategories = fields.Bool()
	change.HasHidden = fields.Bool()
	change.Title = fields.Text()
	change.Hidden = fields.Bool()

	for range fields.Int() {
		change.Categories = append(change.Categories, fields.Text())
	}

	*combined = change.After(*combined)
}

func (u *itemUpload) hints(all settings.Settings) ingest.PropertyHints {
	hints := ingest.PropertyHints{
		// Every list needs the whole catalog in memory, as one piece of work.
		FieldBytes: int64(u.fieldsSize.bytes()),
		Fields: []ingest.Field{
			{Name: "title", Spellings: []string{"title"}, Present: u.hasTitle},
			{Name: "categories", Spellings: []string{"categories", "category", "genres"}, Present: u.hasCategories},
			{Name: "hidden", Spellings: []string{"hidden", "ishidden"}, Present: u.hasHidden},
		},
		Lists: []ingest.NameList{{Setting: "private", Names: all.Items.Private}},
	}

	if released := all.Items.Released; released != nil {
		hints.TimeProperty = *released
		hints.Lists = append(hints.Lists, ingest.NameList{Setting: "released", Names: []string{*released}})
	}

	return hints
}
