package catalog

import (
	"context"
	"encoding/json"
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
	properties, err := ingest.NewProperties(u.Reading)
	if err != nil {
		return ingest.Report{}, err
	}

	items := &itemUpload{service: s, properties: properties}

	return ingest.RunGrouped(ctx, s.uploader, u, ingest.GroupedSpec[format.Item, store.CatalogChange]{
		Input: ingest.Input[format.Item]{
			Kind:      store.KindItems,
			Read:      items.read,
			OnRepeats: "repeat an item, and each has overwritten the one before. If they are ratings or events, upload them as such.",
		},
		Pack:    items.pack,
		Unpack:  items.unpack,
		Check:   items.countMisfits,
		Store:   items.store,
		Preview: items.preview,
	})
}

// An itemUpload is one upload of items on its way through the spool to the store.
type itemUpload struct {
	service    *Service
	properties *ingest.Properties
	// These say that some record has the field.
	hasTitle, hasCategories, hasHidden bool
	// fieldsSize is that of the records without their properties.
	fieldsSize segmentSize
	// fieldColumns has the header or key of each field, in the last file, unless columns= chose them all.
	fieldColumns map[string]string
	// settings are those that the upload was stored under.
	settings settings.Items
	// packedProperties is reused for each item.
	packedProperties []spool.Fields
}

func (u *itemUpload) read(r io.Reader, o format.Options, sink format.Sink[format.Item]) (format.Layout, error) {
	layout, err := format.ReadItems(r, o, sink)
	if o.Columns == "" || strings.Contains(o.Columns, "*") {
		u.fieldColumns = layout.Columns
	}

	return layout, err
}

// pack groups records by item. unpackFields reads the fields back in the same order.
func (u *itemUpload) pack(item *format.Item, payload spool.Payload) (group, key []byte, packed spool.Payload) {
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

	return item.ID, nil, u.properties.Pack(item.ID, item.Properties, payload)
}

// unpack combines an item's records into one change, in which a later record's fields and properties win.
func (u *itemUpload) unpack(group spool.Group, _ store.CatalogChange) (combined store.CatalogChange, records int) {
	u.packedProperties = u.packedProperties[:0]
	for _, record := range group.Records {
		change, rest := unpackFields(group.ID, record.Fields)
		combined = change.After(combined)
		u.packedProperties = append(u.packedProperties, rest)
	}

	combined.Properties = u.properties.Unpack(u.packedProperties)

	return combined, 1
}

func unpackFields(id string, fields spool.Fields) (change store.CatalogChange, rest spool.Fields) {
	change.ID = id
	change.HasTitle = fields.Bool()
	change.HasCategories = fields.Bool()
	change.HasHidden = fields.Bool()
	change.Title = fields.Text()
	change.Hidden = fields.Bool()

	for range fields.Int() {
		change.Categories = append(change.Categories, fields.Text())
	}

	return change, fields
}

func (u *itemUpload) countMisfits(change store.CatalogChange) error {
	u.properties.CountMisfits(change.ID, change.Properties)

	return nil
}

func (u *itemUpload) store(
	ctx context.Context, to store.Upload, changes iter.Seq2[store.CatalogChange, error],
) (store.Receipt, error) {
	merging := u.service.uploader.NewMergeReservation()
	defer merging.Release()

	return u.service.store.UploadCatalog(ctx, store.CatalogUpload{
		Upload: to, Changes: changes, Declare: u.declare, Remark: u.remark, Reserve: merging.Reserver(ctx),
	})
}

func (u *itemUpload) preview(
	ctx context.Context, to store.Upload, changes iter.Seq2[store.CatalogChange, error],
) (*store.Remarks, error) {
	return u.service.store.PreviewCatalog(ctx, store.CatalogUpload{
		Upload: to, Changes: changes, Declare: u.declare, Remark: u.remark,
	})
}

// declare decides the types of the new properties.
func (u *itemUpload) declare(overrides json.RawMessage) (map[string]string, error) {
	resolved, err := settings.Resolve(overrides)
	if err != nil {
		return nil, err
	}
	u.settings = resolved.Items

	var released string
	if u.settings.Released != nil {
		released = *u.settings.Released
	}

	// Every list needs the whole catalog in memory, as one piece of work.
	freeBytes := u.service.budget.Largest() - int64(u.fieldsSize.bytes())

	return u.properties.Decide(u.settings.Properties, released, freeBytes), nil
}
