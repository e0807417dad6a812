package ingest

import (
	"context"
	"encoding/json"
	"errors"
	"iter"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/service/internal/spool"
	"github.com/covisit/covisit/store"
)

// DescribedSpec describes records that have an ID and properties, as items, texts and shops do. All the records of one
// ID make one change, in which the later wins.
type DescribedSpec[Record, Change any] struct {
	Input[Record]
	// Section is that of the settings from which Types takes the properties' types.
	Section string
	Types   func(settings.Settings) map[string]string

	// Pack returns a record's ID, the payload with its own fields appended, and its properties.
	Pack func(*Record, spool.Payload) (id []byte, packed spool.Payload, properties []format.Property)
	// Unpack reads those fields back, and lays them over what the earlier records of the ID have given.
	Unpack func(id string, fields *spool.Fields, change *Change)
	// IDOf returns a change's ID, and PropertiesOf says where it has its properties.
	IDOf         func(Change) string
	PropertiesOf func(*Change) *[]store.PropertyChange

	// Hints, unless nil, is called once all records have been packed, with the settings that they are stored under.
	Hints func(settings.Settings) PropertyHints

	Store func(context.Context, store.PropertyUpload[Change]) (store.Receipt, error)
	// Preview, unless nil, reads all the changes in a dry run, and refuses what Store would.
	Preview func(context.Context, iter.Seq2[Change, error]) error
	// Remark, unless nil, adds to the remarks once all changes have been read. It is given the settings that they are stored under.
	Remark func(settings.Settings, *store.Remarks)
}

// PropertyHints are what a kind of data adds to the choice of its properties, and to the notes on them.
type PropertyHints struct {
	// TimeProperty names a property that the settings rely on being a time, or is empty.
	TimeProperty string
	// FieldBytes is the memory that a server needs for the records without their properties, if it holds them all at once.
	FieldBytes int64
	// Fields and Lists have names that a new property's may be a slip for.
	Fields []Field
	Lists  []NameList
}

// RunDescribed is Run for records that have an ID and properties.
func RunDescribed[Record, Change any](ctx context.Context, up *Uploader, u Upload, spec DescribedSpec[Record, Change]) (Report, error) {
	properties, err := NewProperties(u.Reading)
	if err != nil {
		return Report{}, err
	}

	d := &describedUpload[Record, Change]{spec: spec, uploader: up, properties: properties}

	return RunGrouped(ctx, up, u, GroupedSpec[Record, Change]{
		Input:   spec.Input,
		Pack:    d.pack,
		Unpack:  d.unpack,
		Check:   d.countMisfits,
		Store:   d.store,
		Preview: d.preview,
	})
}

// A describedUpload is one such upload on its way through the spool to the store.
type describedUpload[Record, Change any] struct {
	spec       DescribedSpec[Record, Change]
	uploader   *Uploader
	properties *Properties
	// settings are those that the upload is stored under.
	settings settings.Settings
	hints    PropertyHints

	// These are reused for each ID. A variable whose address went to the spec's functions would be allocated each time.
	change           Change
	packedProperties []spool.Fields
}

func (d *describedUpload[Record, Change]) pack(record *Record, payload spool.Payload) (group, key []byte, packed spool.Payload) {
	id, payload, cells := d.spec.Pack(record, payload)

	return id, nil, d.properties.Pack(id, cells, payload)
}

func (d *describedUpload[Record, Change]) unpack(group spool.Group, _ Change) (_ Change, records int) {
	var empty Change
	d.change = empty

	// Reading a record's own fields leaves its properties.
	d.packedProperties = d.packedProperties[:0]
	for i, record := range group.Records {
		d.packedProperties = append(d.packedProperties, record.Fields)
		d.spec.Unpack(group.ID, &d.packedProperties[i], &d.change)
	}

	*d.spec.PropertiesOf(&d.change) = d.properties.Unpack(d.packedProperties)

	return d.change, 1
}

func (d *describedUpload[Record, Change]) countMisfits(change Change) error {
	d.change = change
	d.properties.countMisfits(d.spec.IDOf(change), *d.spec.PropertiesOf(&d.change))

	return nil
}

func (d *describedUpload[Record, Change]) store(
	ctx context.Context, to store.Upload, changes iter.Seq2[Change, error],
) (store.Receipt, error) {
	merging := d.uploader.NewMergeReservation()
	defer merging.Release()

	return d.spec.Store(ctx, store.PropertyUpload[Change]{
		Upload: to, Changes: changes, Declare: d.declare, Remark: d.remark, Reserve: merging.Reserver(ctx),
	})
}

func (d *describedUpload[Record, Change]) preview(
	ctx context.Context, to store.Upload, changes iter.Seq2[Change, error],
) (*store.Remarks, error) {
	overrides, err := d.uploader.store.Settings(ctx, to.Dataset)
	if errors.Is(err, store.ErrNoDataset) {
		overrides = json.RawMessage(`{}`)
	} else if err != nil {
		return nil, err
	}

	if _, err := d.declare(overrides); err != nil {
		return nil, err
	}

	read := readThrough[Change]
	if d.spec.Preview != nil {
		read = d.spec.Preview
	}

	if err := read(ctx, changes); err != nil {
		return nil, err
	}

	return d.remark(), nil
}

// declare decides the types of the new properties.
func (d *describedUpload[Record, Change]) declare(overrides json.RawMessage) (_ map[string]string, err error) {
	d.settings, err = settings.Resolve(overrides)
	if err != nil {
		return nil, err
	}

	if d.spec.Hints != nil {
		d.hints = d.spec.Hints(d.settings)
	}

	freeBytes := d.uploader.budget.Largest() - d.hints.FieldBytes

	return d.properties.Decide(d.spec.Types(d.settings), d.hints.TimeProperty, freeBytes), nil
}

func (d *describedUpload[Record, Change]) remark() *store.Remarks {
	remarks := d.properties.remarks(d.spec.Section, d.hints.Fields, d.hints.Lists)
	if d.spec.Remark != nil {
		d.spec.Remark(d.settings, &remarks)
	}

	if len(remarks.Properties) == 0 && len(remarks.Notes) == 0 {
		return nil
	}

	return &remarks
}
