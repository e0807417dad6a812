package inspect

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/internal/property"
	"github.com/covisit/covisit/service/internal/ingest"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/service/internal/sliceutil"
	"github.com/covisit/covisit/service/internal/spool"
	"github.com/covisit/covisit/store"
)

const (
	// maxReadRows decide whether a kind fits, and the first maxShownRows of them are shown.
	maxReadRows, maxShownRows = 1000, 10
	maxShownTextBytes         = 500
)

// Row is a record of any kind, as it would be stored. It has only the fields of its kind.
type Row struct {
	User   string    `json:"user,omitempty"`
	Item   string    `json:"item,omitempty"`
	Rating *float64  `json:"rating,omitempty"`
	Time   time.Time `json:"time,omitzero"`

	ID      string   `json:"id,omitempty"`
	Type    string   `json:"type,omitempty"`
	Value   *float64 `json:"value,omitempty"`
	Session string   `json:"session,omitempty"`
	Order   string   `json:"order,omitempty"`
	ListID  string   `json:"list_id,omitempty"`

	Title      string                    `json:"title,omitempty"`
	Categories []string                  `json:"categories,omitempty"`
	Hidden     *bool                     `json:"hidden,omitempty"`
	Properties map[string]property.Value `json:"properties,omitempty"`

	DishID         string   `json:"dish_id,omitempty"`
	DishName       string   `json:"dish_name,omitempty"`
	RestaurantID   string   `json:"restaurant_id,omitempty"`
	RestaurantName string   `json:"restaurant_name,omitempty"`
	Price          *float64 `json:"price,omitempty"`
	Sales          *int64   `json:"sales,omitempty"`

	Name string `json:"name,omitempty"`
	// Text is only its start.
	Text string `json:"text,omitempty"`
}

// A kindReader reads a sample as one kind.
type kindReader struct {
	name store.Kind
	read func(*Kind, *format.Sample, format.Options) error
	// accepts reports whether the kind's upload has all the parameters that were given.
	accepts func(ingest.Reading) bool
}

// kindReaders are in the order in which kinds that are equally likely are listed.
var kindReaders = []kindReader{
	{store.KindRatings, readRatings, isForRatingsOrDishes},
	{store.KindEvents, readEvents, func(r ingest.Reading) bool { return r.CategorySeparator == "" }},
	{store.KindItems, readItems, func(r ingest.Reading) bool { return !isForEvents(r) }},
	{store.KindRestaurants, readDishes, isForRatingsOrDishes},
	{store.KindTexts, readTexts, isForPlainRecords},
	{store.KindShops, readShops, isForPlainRecords},
}

func isForEvents(r ingest.Reading) bool {
	return r.IgnoreRobots || cmp.Or(r.Type, r.Format, r.LogFormat, r.ItemPattern, r.UserField, r.IDField) != ""
}

func isForRatingsOrDishes(r ingest.Reading) bool { return !isForEvents(r) && r.CategorySeparator == "" }

func isForPlainRecords(r ingest.Reading) bool { return isForRatingsOrDishes(r) && r.Layout == "" }

func kindNames() []string {
	return sliceutil.Map(kindReaders, func(reader kindReader) string { return string(reader.name) })
}

// readers returns those of the kinds that a request asks about.
func (r Request) readers() []kindReader {
	return slices.DeleteFunc(slices.Clone(kindReaders), func(reader kindReader) bool {
		return r.Kind != "" && r.Kind != string(reader.name)
	})
}

// readAsEachKind returns the kinds, likeliest first.
func readAsEachKind(sample *format.Sample, options format.Options, request Request) ([]Kind, error) {
	look := sample.Look()

	// The sample is decompressed, and its media type is held only against the file itself.
	options.ContentEncoding = ""
	options.ContentType = sample.ContentType(options.ContentType)

	var kinds []Kind
	for _, reader := range request.readers() {
		kind := newKind(string(reader.name))

		var err error
		if reader.accepts(request.Reading) {
			err = reader.read(kind, sample, options)
		} else {
			err = problem.BadParameter("An upload of %s does not take all of these parameters; /docs lists its own.", reader.name)
		}

		if err != nil && !isRefusal(err) {
			return nil, err
		}
		if err != nil {
			kind.refuse(err)
		} else {
			kind.Rows = kind.records[:min(len(kind.records), maxShownRows)]
		}

		kind.Compression = sample.Compression
		if look == format.LooksLikeAccessLog && reader.name == store.KindEvents && err != nil {
			kind.Format = "nginx"
		}
		kinds = append(kinds, *kind)
	}

	sortByLikelihood(kinds, look)

	return kinds, nil
}

// isRefusal reports whether an error is about the file or the parameters, and not about the server.
func isRefusal(err error) bool {
	refusal, ok := errors.AsType[*problem.Error](err)
	return ok && slices.Contains([]problem.Class{problem.BadRequest, problem.Unusable, problem.TooLarge}, refusal.Class)
}

var errEnoughRows = errors.New("enough rows to judge the file by")

// readSample fills in a kind from its first rows, and returns the error that an upload would get for them.
func readSample[Record any](
	kind *Kind, sample *format.Sample, options format.Options,
	read func(io.Reader, format.Options, format.Sink[Record]) (format.Layout, error), show func(*Record) Row,
) error {
	var bad ingest.BadRows
	count := func() error {
		if len(kind.records)+bad.Count >= maxReadRows {
			return errEnoughRows
		}
		return nil
	}

	kind.records = []Row{}
	layout, err := read(sample.Open(), options, format.Sink[Record]{
		Record: func(_ int, record *Record) error {
			kind.records = append(kind.records, show(record))
			return count()
		},
		Bad: func(row format.RowError) error {
			bad.Add(problem.RowError{Line: row.Line, Column: row.Column, Message: row.Message})
			return count()
		},
		Misread: func(remedy string) { bad.Remedy = remedy },
		Note:    func(note string) { kind.Notes = append(kind.Notes, note) },
		Survey:  func(survey format.Survey) { kind.survey = survey },
	})

	bad.NoteLayout(layout)

	kind.Layout = layout
	kind.FileColumns = append(kind.FileColumns, kind.survey.Columns...)
	kind.Errors = append(kind.Errors, bad.Listed[:min(len(bad.Listed), maxShownRows)]...)

	rows := len(kind.records) + bad.Count
	hasEnded := err == nil || errors.Is(err, errEnoughRows) || (rows > 0 && format.IsCutShort(err))

	switch {
	case len(kind.records) == 0 && sample.EndsInFirstRecord() && (hasEnded || format.IsCutShort(err)):
		kind.Errors = kind.Errors[:0]
		kind.Notes = append(kind.Notes, "The first JSON record is longer than the part of a file that is inspected. "+
			"Try the whole file with dry_run=true.")
		return nil
	case !hasEnded:
		return ingest.ExplainUnreadable("", err)
	case sample.IsEmpty():
		return problem.ErrEmptyUpload
	case bad.ShowMisreading() || (bad.Count > 0 && !bad.LeavesRowsWorthStoring(rows)):
		return bad.Refuse(fmt.Sprintf("%d of the first %d rows cannot be read", bad.Count, rows), rows)
	default:
		return nil
	}
}

func readRatings(kind *Kind, sample *format.Sample, options format.Options) error {
	return readSample(kind, sample, options, format.ReadRatings, func(r *format.Rating) Row {
		return Row{User: string(r.User), Item: string(r.Item), Rating: new(r.Value), Time: r.Time.Truncate(time.Microsecond)}
	})
}

func readEvents(kind *Kind, sample *format.Sample, options format.Options) error {
	return readSample(kind, sample, options, format.ReadEvents, func(e *format.Event) Row {
		row := Row{
			User:    string(e.User),
			Item:    string(e.Item),
			Time:    e.Time.Truncate(time.Microsecond),
			ID:      string(e.ID),
			Type:    cmp.Or(e.Type, store.EventView),
			Session: string(e.Session),
			Order:   string(e.Order),
			ListID:  string(e.ListID),
		}
		if e.HasValue {
			row.Value = new(e.Value)
		}

		return row
	})
}

// readDescribed is readSample for a kind with properties. show also returns a record's ID and its cells. The properties get
// the types that they would in a new dataset, as far as the sample shows them.
func readDescribed[Record any](
	kind *Kind, sample *format.Sample, options format.Options,
	read func(io.Reader, format.Options, format.Sink[Record]) (format.Layout, error),
	show func(*Record) (row Row, id []byte, cells []format.Property),
) error {
	properties, err := ingest.NewProperties(ingest.Reading{TimeFormat: options.TimeFormat, Timezone: options.Timezone})
	if err != nil {
		return err
	}

	var packed []spool.Fields
	err = readSample(kind, sample, options, read, func(record *Record) Row {
		row, id, cells := show(record)

		payload := properties.Pack(id, cells, nil)
		if len(packed) < maxShownRows {
			packed = append(packed, spool.Fields(payload))
		}

		return row
	})
	if err != nil {
		return err
	}

	const plentyOfBytes = 1 << 40
	properties.Decide(nil, "", plentyOfBytes)

	for i := range packed {
		kind.records[i].Properties = map[string]property.Value{}
		for _, change := range properties.Unpack(packed[i : i+1]) {
			if change.Value.IsSet() {
				kind.records[i].Properties[change.Name] = change.Value
			}
		}
	}

	return nil
}

func readItems(kind *Kind, sample *format.Sample, options format.Options) error {
	return readDescribed(kind, sample, options, format.ReadItems, func(item *format.Item) (Row, []byte, []format.Property) {
		row := Row{Item: string(item.ID), Title: shorten(item.Title)}
		if len(kind.records) < maxShownRows {
			row.Categories = item.Categories
		}
		if item.HasHidden {
			row.Hidden = new(item.Hidden)
		}

		return row, item.ID, item.Properties
	})
}

func readShops(kind *Kind, sample *format.Sample, options format.Options) error {
	return readDescribed(kind, sample, options, format.ReadShops, func(shop *format.Shop) (Row, []byte, []format.Property) {
		return Row{RestaurantID: string(shop.ID), RestaurantName: shorten(shop.Name)}, shop.ID, shop.Properties
	})
}

func readDishes(kind *Kind, sample *format.Sample, options format.Options) error {
	return readSample(kind, sample, options, format.ReadDishes, func(d *format.Dish) Row {
		row := Row{
			DishID:         string(d.ID),
			DishName:       shorten(d.Name),
			RestaurantID:   string(d.Restaurant),
			RestaurantName: shorten(d.RestaurantName),
			Rating:         new(d.Rating),
			Sales:          new(d.Sales),
		}
		if d.HasPrice {
			row.Price = new(d.Price)
		}

		return row
	})
}

// readTexts shows no name for a whole file without one, since that would be the hash of more than the sample.
func readTexts(kind *Kind, sample *format.Sample, options format.Options) error {
	err := readDescribed(kind, sample, options, format.ReadTexts, func(t *format.Text) (Row, []byte, []format.Property) {
		return Row{Name: t.Name, Text: shorten(t.Content)}, []byte(t.Name), t.Properties
	})

	if kind.Format == "text" && options.Name == "" && len(kind.records) > 0 {
		kind.records[0].Name = ""
	}
	if strings.HasPrefix(kind.Format, "json") && err == nil {
		kind.Notes = append(kind.Notes, "Upload these records under Content-Type: application/json, or they are one text.")
	}
	if kind.Format == "csv" && options.Columns == "" && err == nil {
		kind.Notes = append(kind.Notes, "Upload these records under Content-Type: text/csv, or they are one text.")
	}

	return err
}

func shorten(text []byte) string { return format.Shorten(text, maxShownTextBytes) }
