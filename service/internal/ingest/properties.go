package ingest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/internal/property"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/service/internal/spool"
	"github.com/covisit/covisit/store"
)

// Properties carries the properties of one upload's records. A new property's type depends on all its cells, and on
// the settings as they are once the data is locked. So there are three steps:
//
//  1. While the files are read, Pack spools each cell as text, and gathers evidence of its column's type.
//  2. Under the lock, Decide gives each column its type.
//  3. As the records are stored, Unpack parses their cells, and countMisfits counts those that do not fit.
//
// The method remarks (property_notes.go) then says what the uploader should know.
type Properties struct {
	parser  *format.PropertyParser
	columns []*propertyColumn
	// numbers has each column's index by its name.
	numbers map[string]int
	// firstUnread is the first name beyond format.MaxPropertyColumns.
	firstUnread string

	// declared has the types that there were before the upload, by name.
	declared map[string]string
	// unpacked counts the calls of Unpack.
	unpacked int
}

// A propertyColumn is what an upload has under one name.
type propertyColumn struct {
	name     string
	evidence format.TypeEvidence
	// unstorable are the cells that no type could hold, and misfits those that the column's type cannot.
	unstorable, misfits badCells
	// filledCells counts the cells that are not empty, and textBytes their bytes.
	filledCells, textBytes int64

	// declaredType is 0 if the column is no property, because it is empty, too large, or there is no room for another.
	declaredType                 property.Type
	isNew, lacksRoom, isTooLarge bool
	// These are what format.TypeEvidence.ChooseDecimalMark returns for a column of numbers.
	decimalComma     bool
	guessedThousands string

	// lastUnpacked is the call of Unpack that last met the column, and position its place in that call's changes.
	lastUnpacked, position int
}

// packedBytes returns about how much of a server's memory the column's values would take, as those of a type.
func (c *propertyColumn) packedBytes(t property.Type) int64 {
	return property.PackedBytes(t, c.filledCells, c.textBytes)
}

// badCells counts cells, and has the first one's record and its text or problem.
type badCells struct {
	count          int
	record, detail string
}

func (b *badCells) add(record, detail string) {
	const maxDetailBytes = 200

	if b.count == 0 {
		b.record = strings.Clone(record)
		b.detail = strings.Clone(detail[:min(len(detail), maxDetailBytes)])
	}
	b.count++
}

// NewProperties returns the Properties for an upload that is read in this way.
func NewProperties(r Reading) (*Properties, error) {
	parser, err := format.NewPropertyParser(r.TimeFormat, r.Timezone)
	if err != nil {
		return nil, ExplainUnreadable("", err)
	}

	return &Properties{parser: parser, numbers: map[string]int{}}, nil
}

// Pack appends the cells of the record with that ID to its payload, of which they must be the last part.
func (p *Properties) Pack(id []byte, cells []format.Property, payload spool.Payload) spool.Payload {
	for _, cell := range cells {
		number, ok := p.numberOf(cell.Name)
		if !ok {
			continue
		}

		column := p.columns[number]
		p.parser.Observe(&column.evidence, cell, id)
		if cell.Problem != "" {
			column.unstorable.add(string(id), cell.Problem)
		}
		if cell.Text != "" {
			column.filledCells++
			column.textBytes += int64(len(cell.Text))
		}

		payload = payload.Int(int64(number)).Int(int64(cell.Native)).String(cell.Text)
	}

	return payload
}

// numberOf returns the index of a name's column, which it adds if there is room.
func (p *Properties) numberOf(name string) (number int, ok bool) {
	if number, ok := p.numbers[name]; ok {
		return number, true
	}

	if len(p.columns) == format.MaxPropertyColumns {
		if p.firstUnread == "" {
			p.firstUnread = name
		}

		return 0, false
	}

	p.numbers[name] = len(p.columns)
	p.columns = append(p.columns, &propertyColumn{name: name})

	return len(p.columns) - 1, true
}

// Decide gives each column its declared type or else the one that its cells suggest, and returns the new ones. If the
// settings rely on a property being a time, timeProperty names it. freeBytes is the most memory that a server could give
// the upload's properties.
func (p *Properties) Decide(declared map[string]string, timeProperty string, freeBytes int64) map[string]string {
	p.declared = declared
	room := settings.MaxProperties - len(declared)

	for _, column := range p.columns {
		if typeName, ok := declared[column.name]; ok {
			column.declaredType, _ = property.ParseType(typeName)
			continue
		}

		suggested := column.evidence.Type()
		if suggested == 0 {
			continue
		}
		if room <= 0 {
			column.lacksRoom = true
			continue
		}

		room--
		column.isNew = true
		column.declaredType = suggested
		if column.name == timeProperty {
			column.declaredType = property.Time
		}
	}

	p.leaveOutLargest(freeBytes)
	p.chooseDecimalMarks()

	return p.made()
}

// leaveOutLargest keeps a column that nobody asked for, such as long descriptions, from making the records too large
// to serve. The new properties may take half of what the declared ones leave, and the smallest come first.
func (p *Properties) leaveOutLargest(freeBytes int64) {
	size := func(c *propertyColumn) int64 { return c.packedBytes(c.declaredType) }

	var added []*propertyColumn
	for _, column := range p.columns {
		if column.isNew {
			added = append(added, column)
		} else if column.declaredType != 0 {
			freeBytes -= size(column)
		}
	}
	slices.SortStableFunc(added, func(a, b *propertyColumn) int { return cmp.Compare(size(a), size(b)) })

	var total int64
	for _, column := range added {
		total += size(column)
		if total > freeBytes/2 {
			column.isTooLarge = true
			column.isNew = false
			column.declaredType = 0
		}
	}
}

func (p *Properties) chooseDecimalMarks() {
	numeric := slices.DeleteFunc(slices.Clone(p.columns), func(c *propertyColumn) bool { return c.declaredType != property.Number })

	var ofUpload format.DecimalMarks
	for _, column := range numeric {
		ofUpload = ofUpload.With(column.evidence.DecimalMarks())
	}

	for _, column := range numeric {
		column.decimalComma, column.guessedThousands = column.evidence.ChooseDecimalMark(ofUpload)
	}
}

// made returns the type of each new property, or nil if there is none.
func (p *Properties) made() map[string]string {
	if !slices.ContainsFunc(p.columns, func(c *propertyColumn) bool { return c.isNew }) {
		return nil
	}

	types := map[string]string{}
	for _, column := range p.columns {
		if column.isNew {
			types[column.name] = column.declaredType.String()
		}
	}

	return types
}

// Unpack returns the changes that the cells of one record's rows make. Each of packed is what Pack appended for a row.
// Of two cells for one property, the later wins.
func (p *Properties) Unpack(packed []spool.Fields) []store.PropertyChange {
	p.unpacked++

	var changes []store.PropertyChange
	for _, fields := range packed {
		for fields != "" {
			column := p.columns[fields.Int()]
			cell := format.Property{Native: property.Type(fields.Int()), Text: fields.Text()}
			if column.lacksRoom || column.isTooLarge {
				continue
			}

			if changes == nil {
				const usualCells = 16
				changes = make([]store.PropertyChange, 0, min(len(p.columns), usualCells))
			}

			if column.lastUnpacked != p.unpacked {
				column.lastUnpacked = p.unpacked
				column.position = len(changes)
				changes = append(changes, store.PropertyChange{})
			}
			changes[column.position] = p.parse(column, cell)
		}
	}

	return changes
}

func (p *Properties) parse(column *propertyColumn, cell format.Property) store.PropertyChange {
	// An empty cell clears even what was set aside when its property was removed.
	if column.declaredType == 0 {
		return store.PropertyChange{Name: column.name}
	}

	value, fits := p.parser.Parse(cell, column.declaredType, column.decimalComma)
	if !fits {
		return store.PropertyChange{Name: column.name, SetAside: cell.Text}
	}

	return store.PropertyChange{Name: column.name, Value: value}
}

// countMisfits must be called once for each record, with what Unpack returned for it.
func (p *Properties) countMisfits(id string, changes []store.PropertyChange) {
	for i := range changes {
		if change := &changes[i]; change.SetAside != "" {
			p.columns[p.numbers[change.Name]].misfits.add(id, change.SetAside)
		}
	}
}
