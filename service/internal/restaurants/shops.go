package restaurants

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/internal/property"
	"github.com/covisit/covisit/internal/tabular"
	"github.com/covisit/covisit/internal/usage"
	"github.com/covisit/covisit/service/internal/export"
	"github.com/covisit/covisit/service/internal/fields"
	"github.com/covisit/covisit/service/internal/ingest"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/service/internal/spool"
	"github.com/covisit/covisit/store"
)

// UploadShops stores restaurants' names and properties. What a record lacks keeps its stored value.
func (s *Service) UploadShops(ctx context.Context, u ingest.Upload) (ingest.Report, error) {
	return ingest.RunDescribed(ctx, s.uploader, u, ingest.DescribedSpec[format.Shop, store.ShopChange]{
		Input: ingest.Input[format.Shop]{
			Kind:      store.KindShops,
			Read:      format.ReadShops,
			OnRepeats: "repeat a shop, and each has overwritten the one before. If they are dishes, upload them as restaurants.",
		},
		Section:      subject.Section,
		Types:        subject.Types,
		Pack:         packShop,
		Unpack:       unpackShop,
		IDOf:         func(change store.ShopChange) string { return change.ID },
		PropertiesOf: func(change *store.ShopChange) *[]store.PropertyChange { return &change.Properties },
		Store:        s.store.UploadShops,
	})
}

func packShop(shop *format.Shop, payload spool.Payload) (id []byte, packed spool.Payload, properties []format.Property) {
	return shop.ID, payload.Bool(shop.HasName).Text(shop.Name), shop.Properties
}

func unpackShop(id string, packed *spool.Fields, change *store.ShopChange) {
	hasName := packed.Bool()
	name := packed.Text()

	change.ID = id
	if hasName {
		change.Name, change.HasName = name, true
	}
}

// A record is what a filter sees of a restaurant.
type record struct {
	id, name   string
	properties property.Packed
}

const (
	fieldID = -1 - iota
	fieldName
	// fieldGroup is only in an export.
	fieldGroup
)

var subject = fields.Subject{
	Name:    "restaurant",
	Section: "restaurants",
	Types:   func(all settings.Settings) map[string]string { return all.Restaurants.Properties },
	BuiltIn: []fields.Field{
		{Name: "id", Number: fieldID, Type: property.Text},
		{Name: "name", Number: fieldName, Type: property.Text},
	},
}

// Value implements rule.Record.
func (r *record) Value(number int) property.Value {
	switch number {
	case fieldID:
		return property.NewText(r.id)
	case fieldName:
		return property.NewText(r.name)
	default:
		return r.properties.Value(number)
	}
}

// shopList is a dataset's shops in memory.
type shopList struct {
	schema *fields.Schema
	// records are in order of ID.
	records []record
	// textBytes is the size of what the records point to.
	textBytes int
}

const recordBytes = 3 * stringBytes

var noShops = &shopList{schema: fields.NewSchema(subject, nil)}

func (l *shopList) Bytes() int { return recordBytes*cap(l.records) + l.textBytes }

func (s *Service) loadShops(ctx context.Context, dataset int64) (*shopList, store.Built, error) {
	const roundingBytes = 8

	reservation := s.budget.NewReservation("Loading the shops", "Remove properties, or spread the restaurants over several datasets")
	defer reservation.Release()

	var (
		list   shopList
		packer fields.Packer
		held   = usage.Reserve(reservation.Reserver(ctx)).NewMeter()
	)

	begin := func(overrides json.RawMessage, shops int) error {
		all, err := settings.Resolve(overrides)
		if err != nil {
			return err
		}

		list.schema = fields.NewSchema(subject, subject.Types(all))
		packer.Schema = list.schema

		if err := held.Set(recordBytes * int64(shops)); err != nil {
			return err
		}
		list.records = make([]record, 0, shops)

		return nil
	}

	built, err := s.store.LoadShops(ctx, dataset, begin, func(shop store.Shop) error {
		packed, err := packer.Pack(shop.Properties)
		if err != nil {
			return err
		}

		list.records = append(list.records, record{id: shop.ID, name: shop.Name, properties: property.Packed(packed)})
		list.textBytes += len(shop.ID) + len(shop.Name) + len(packed) + 2*roundingBytes

		return held.Raise(roundUp(list.Bytes()))
	})

	return &list, built, err
}

// roundUp returns a size in whole steps, so that a growing list need not reserve memory for each row.
func roundUp(bytes int) int64 { return int64(bytes/stepBytes+1) * stepBytes }

// find returns the record of a restaurant, to which its dishes give that name. Its shop's name comes first.
func (l *shopList) find(id, name string) (_ record, hasShop bool) {
	i, _ := slices.BinarySearchFunc(l.records, id, func(r record, id string) int { return strings.Compare(r.id, id) })

	return l.at(i, id, name)
}

// at is find, given the first shop whose ID is not below the restaurant's.
func (l *shopList) at(i int, id, name string) (_ record, hasShop bool) {
	if i == len(l.records) || l.records[i].id != id {
		return record{id: id, name: name}, false
	}

	shop := l.records[i]
	shop.name = cmp.Or(shop.name, name)

	return shop, true
}

// A shopFinder is a quicker shopList.find, for restaurants that come in order of ID.
type shopFinder struct {
	list *shopList
	next int
}

func (f *shopFinder) find(id, name string) (_ record, hasShop bool) {
	for f.next < len(f.list.records) && f.list.records[f.next].id < id {
		f.next++
	}

	return f.list.at(f.next, id, name)
}

// ShopsTable exports the shops. A column for each property follows those that it names.
func (s *Service) ShopsTable() export.Table {
	return export.Table{
		Name:  "shops",
		Model: ShopsModel,
		Columns: []tabular.Column{
			{Name: "restaurant_id", Type: tabular.ID},
			{Name: "restaurant_name", Type: tabular.Prose, Optional: true},
		},
		Write: s.exportShops,
	}
}

func (s *Service) exportShops(ctx context.Context, e *export.Export) error {
	properties := fields.StoredColumns{Export: e, Subject: subject}

	return s.store.ExportShops(ctx, e.Versions.DatasetID, properties.Begin, func(shop store.Shop) error {
		e.Out.Text(shop.ID)
		e.Out.Text(shop.Name)

		if err := properties.Write(shop.Properties); err != nil {
			return fmt.Errorf("export %q: %w", shop.ID, err)
		}

		return e.Out.EndRow()
	})
}
