package format

import (
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/parquet-go/parquet-go"
	metadata "github.com/parquet-go/parquet-go/format"

	"github.com/covisit/covisit/internal/panics"
	"github.com/covisit/covisit/internal/property"
)

// A parquetProperty is a column that holds a property. If it cannot be read, the file is read without it.
type parquetProperty struct {
	*parquetColumn
	name   string
	native property.Type
	failed bool
}

// openProperties checks the table's columns of properties, and keeps those that can be read.
func (p *parquetSource) openProperties(content *io.SectionReader, stored []*parquet.Column, t *table) error {
	if t.hasTooManyColumns {
		p.rs.noteTooManyColumns()
	}
	for _, unread := range t.unread {
		p.rs.note("%s", unread.note)
	}

	for _, placed := range t.properties {
		column := stored[placed.column]
		if placed.name != propertiesObject || !isStruct(column) {
			if err := p.openProperty(content, column, placed.name); err != nil {
				return err
			}
			continue
		}

		for _, member := range column.Columns() {
			name, ok := p.rs.propertyOfNestedKey(member.Name())
			if !ok {
				continue
			}
			if err := p.openProperty(content, member, name); err != nil {
				return err
			}
		}
	}

	return nil
}

func isStruct(column *parquet.Column) bool {
	return !column.Leaf() && !column.Repeated() && column.Type().LogicalType() == nil
}

// openProperty returns an error only if the whole read must stop.
func (p *parquetSource) openProperty(content *io.SectionReader, stored *parquet.Column, name string) error {
	if len(p.properties) == MaxPropertyColumns {
		p.rs.noteTooManyColumns()
		return nil
	}

	var (
		column  *parquetColumn
		largest largestPages
	)
	err := panics.Catch(func() (err error) {
		column, err = newParquetColumn(stored, field{list: name != propertiesObject})
		if err == nil {
			largest, err = p.checkPages(content, column.index)
		}

		return err
	})
	if p.rs.stopped != nil {
		return p.rs.stopped
	}

	// The column's own buffer of values counts too, since there may be a thousand columns.
	const columnBytes = 16 << 10
	bytes := columnBytes + largest.dictionary.decodingBytes() + largest.data.decodingBytes()

	switch {
	case column == nil || isStruct(stored):
		p.rs.note("The column %s was not read: it is nested, or of a type that no property has. "+
			"Store it as text, a number, a boolean, a timestamp or a list of those.", quote(stored.Name()))

	case err != nil || p.propertyPageBytes+bytes > p.rs.Limits.PropertyPageBytes:
		p.rs.note("The column %s was not read: its pages are damaged, or too large for the server's memory. "+
			"Write the file with smaller pages, or choose fewer properties with columns=.", quote(stored.Name()))

	default:
		p.propertyPageBytes += bytes
		p.properties = append(p.properties, &parquetProperty{parquetColumn: column, name: name, native: nativeType(stored)})

		return p.rs.reserve(bytes)
	}

	return nil
}

// nativeType returns the type of property that suits a column which is no list.
func nativeType(column *parquet.Column) property.Type {
	if !column.Leaf() {
		return property.List
	}

	if annotation := column.Type().LogicalType(); annotation != nil {
		switch annotation.Value.(type) {
		case *metadata.TimestampType, *metadata.DateType:
			return property.Time
		case *metadata.DecimalType:
			return property.Number
		}
	}

	switch column.Type().Kind() {
	case parquet.Boolean:
		return property.Boolean
	case parquet.Int96:
		return property.Time
	case parquet.ByteArray, parquet.FixedLenByteArray:
		return property.Text
	default:
		return property.Number
	}
}

// readProperties gives the current row its properties, and returns their size.
func (p *parquetSource) readProperties(r *row) (size int, err error) {
	for _, column := range p.properties {
		if column.failed {
			continue
		}

		err := panics.Catch(func() error { return p.readProperty(r, column) })
		if p.rs.stopped != nil {
			return 0, p.rs.stopped
		}

		if err != nil {
			column.failed = true
			p.rs.note("The column for %s cannot be decoded from row %d on, and was not read there. Save the file again.",
				quote(column.name), p.rowNumber)
		}

		size += len(p.propertyBuffer) + 1
	}

	return size, nil
}

func (p *parquetSource) readProperty(r *row, column *parquetProperty) error {
	p.propertyBuffer = p.propertyBuffer[:0]

	problem, err := p.readPropertyText(column)
	if err != nil {
		return err
	}

	switch {
	case problem != "" && column.name == propertiesObject:
		p.rs.note("A value under %q %s, and was not read.", propertiesObject, problem)
	case problem != "":
		p.rs.addProperty(r, Property{Name: column.name, Problem: problem})
	case column.isList:
		p.rs.addProperty(r, p.rs.listProperty(column.name, p.propertyBuffer))
	default:
		p.rs.addTextProperty(r, column.name, p.propertyBuffer, column.native)
	}

	return nil
}

// readPropertyText reads the current row's value into propertyBuffer, a list as a JSON array.
func (p *parquetSource) readPropertyText(column *parquetProperty) (problem string, err error) {
	value, err := column.peek()
	if err != nil {
		return "", fmt.Errorf("read a value: %w", err)
	}

	if column.isList {
		return p.readPropertyList(column, value)
	}

	column.consume()
	if isTooLong(value) {
		return problemTooLong, nil
	}
	if !value.IsNull() {
		p.propertyBuffer = column.appendText(p.propertyBuffer, value)
	}

	return "", nil
}

// readPropertyList reads the list whose first value has just been peeked at. After a problem, it skips the rest.
func (p *parquetSource) readPropertyList(column *parquetProperty, value parquet.Value) (problem string, err error) {
	var element []byte

	p.propertyBuffer = append(p.propertyBuffer, '[')
	for count := 1; ; count++ {
		column.consume()

		switch {
		case count > p.maxRowBytes: // A few bytes of a file can stand for a list without end.
			return "", errors.New("a list is too long to skip")
		case problem != "" || value.IsNull():
		case len(p.propertyBuffer) > maxPropertyBytes || isTooLong(value):
			problem = problemTooLong
		default:
			element = column.appendText(element[:0], value)
			problem = p.appendElement(element)
		}

		if err := p.rs.step(); err != nil {
			return "", err
		}

		value, err = column.peek()
		if err != nil || value.RepetitionLevel() == 0 { // The group ends, or the next row's list starts.
			p.propertyBuffer = append(p.propertyBuffer, ']')
			return problem, ignoreEOF(err)
		}
	}
}

func (p *parquetSource) appendElement(text []byte) (problem string) {
	if len(p.propertyBuffer) > len("[") {
		p.propertyBuffer = append(p.propertyBuffer, ',')
	}

	var err error
	p.propertyBuffer, err = jsontext.AppendQuote(p.propertyBuffer, text)
	if err != nil {
		return problemNotUTF8
	}

	return ""
}

func isTooLong(value parquet.Value) bool {
	kind := value.Kind()

	return (kind == parquet.ByteArray || kind == parquet.FixedLenByteArray) && len(value.ByteArray()) > maxPropertyBytes
}

// openPropertyGroups moves the columns of properties to a row group.
func (p *parquetSource) openPropertyGroups(group parquet.RowGroup) {
	for _, column := range p.properties {
		if !column.failed {
			column.pending = nil
			column.values = parquet.NewColumnChunkValueReader(group.ColumnChunks()[column.index])
		}
	}
}

func (p *parquetSource) closePropertyGroups() {
	for _, column := range p.properties {
		if column.values != nil {
			_ = column.values.Close() // It was only read, and no such column may fail the file.
			column.values = nil
		}
	}
}
