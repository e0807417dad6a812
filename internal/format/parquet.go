package format

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	metadata "github.com/parquet-go/parquet-go/format"

	"github.com/covisit/covisit/internal/usage"
)

// A parquetSource is the source for Parquet. It reads only the columns that it needs, and writes each value as
// the text that a CSV file would hold. Its own errors, like the library's, are explained by a guardedSource.
type parquetSource struct {
	rs      *readState
	file    *parquet.File
	labels  map[string]string
	ignored []string         // for Layout.IgnoredColumns
	columns []*parquetColumn // by field; nil for a field that has none

	maxRowBytes   int
	maxTotalBytes int64

	groupsLeft      []parquet.RowGroup
	rowsLeftInGroup int64
	rowNumber       int
	// totalBytes is the size of the rows so far, as text. A dictionary can store any amount in next to nothing.
	totalBytes  int64
	cellBuffer  []byte // backs the current row's cells
	cellsMemory usage.Meter

	// These belong to parquet_properties.go.
	properties        []*parquetProperty
	propertyPageBytes int64
	propertyBuffer    []byte
}

// openParquet finds the stored column of each field, checks it, and returns a source that reads only those columns.
func openParquet(content *io.SectionReader, rs *readState) (source, error) {
	file, err := openParquetFile(content, rs)
	if err != nil {
		return nil, err
	}

	stored := file.Root().Columns()
	t, err := newParquetTable(stored, rs)
	if err != nil {
		return nil, err
	}

	p := &parquetSource{
		rs:            rs,
		file:          file,
		labels:        t.labels,
		columns:       make([]*parquetColumn, len(t.placed)),
		maxRowBytes:   rs.Limits.LineBytes,
		maxTotalBytes: rs.Limits.ExpandedBytes,
		groupsLeft:    file.RowGroups(),
		cellsMemory:   rs.newMeter(),
	}
	if rs.schema.documents {
		p.maxRowBytes += rs.Limits.TextBytes
	}
	rs.closeLater(p)
	rs.times.nativeDates = true

	for f, storedIndex := range t.placed {
		if storedIndex < 0 { // The file has no column for this field.
			continue
		}

		field := rs.schema.fields[f]
		p.columns[f], err = p.openField(content, stored[storedIndex], field)

		// A column that must not spoil the file is left out if it is unusable, unless columns= asks for it.
		_, isUnusable := errors.AsType[*Error](err)
		isFallback := t.hasFallbackName(f)
		isDispensable := field.lenient || (isFallback && !field.required)

		switch {
		case isUnusable && isDispensable && !rs.choice(f).isSet() && rs.stopped == nil:
			rs.note("The %s was not read: %v.", field.name, err)
			delete(p.labels, field.name)
			t.columns[f] = -1
		case err != nil:
			return nil, err
		default:
			p.columns[f].isFallback = isFallback
		}
	}

	if err := p.openProperties(content, stored, t); err != nil {
		return nil, err
	}

	p.ignored = t.ignoredColumns(nil)
	return p, nil
}

// openField checks the stored column of a field, and reserves the memory for its pages.
func (p *parquetSource) openField(content *io.SectionReader, stored *parquet.Column, f field) (*parquetColumn, error) {
	column, err := newParquetColumn(stored, f)
	if err != nil {
		return nil, err
	}

	largest, err := p.checkPages(content, column.index)
	if err != nil {
		return nil, err
	}
	if err := p.rs.reserve(largest.dictionary.decodingBytes() + largest.data.decodingBytes()); err != nil {
		return nil, err
	}
	return column, nil
}

// openParquetFile decodes the footer, which describes every column of every row group.
func openParquetFile(content *io.SectionReader, rs *readState) (*parquet.File, error) {
	const (
		trailerBytes = 8 // the footer's size, and the magic number
		bytesPerByte = 12
	)

	var trailer [trailerBytes]byte
	if _, err := content.ReadAt(trailer[:], max(content.Size()-trailerBytes, 0)); err != nil {
		return nil, err
	}

	// The library refuses a footer that is longer than the file.
	footerBytes := int64(binary.LittleEndian.Uint32(trailer[:]))
	if footerBytes < content.Size() {
		if err := rs.reserve(bytesPerByte * footerBytes); err != nil {
			return nil, err
		}
	}

	codecs, err := newBoundedCodecs(rs)
	if err != nil {
		return nil, err
	}
	return parquet.OpenFile(checkedReaderAt{r: content, rs: rs}, content.Size(),
		parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.FileCompressionCodecs(codecs...))
}

// newParquetTable matches the columns' names to the fields, as if they were a header.
func newParquetTable(stored []*parquet.Column, rs *readState) (*table, error) {
	var header sampleRow
	for _, column := range stored {
		header.cells = append(header.cells, []byte(column.Name()))
	}

	t := &table{labels: map[string]string{}}
	t.setHeader(header)

	match := rs.matchTableExport([]sampleRow{header})
	if match.export != nil {
		rs.chosenColumns = match.chosen
		t.export = match.export
		t.notes = append(t.notes, match.note)
	}

	var err error
	if rs.choices == nil && !rs.isKnownHeader(header.cells) {
		err = unusable("unknown_columns", 0, "the file's columns (%s) do not name the required ones; %s",
			quoteAll(header.cells), rs.adviseOnColumns(flatColumns(t.sampleColumns(nil, rs), stored), nil))
	} else {
		err = t.placeByName(header, nil, rs)
	}
	return t, t.adopt(nil, err, rs)
}

// flatColumns leaves out the columns that hold lists or structs.
func flatColumns(columns []sampledColumn, stored []*parquet.Column) []sampledColumn {
	return slices.DeleteFunc(columns, func(c sampledColumn) bool {
		column := stored[c.position-1]
		return !column.Leaf() || column.Repeated()
	})
}

func (p *parquetSource) next(r *row) error {
	for p.rowsLeftInGroup <= 0 {
		if err := p.rs.step(); err != nil {
			return err
		}
		if err := p.nextGroup(); err != nil {
			return err
		}
	}
	p.rowsLeftInGroup--
	p.rowNumber++
	r.line = p.rowNumber

	p.cellBuffer = p.cellBuffer[:0]
	for f, column := range p.columns {
		if column == nil {
			continue
		}

		isInexact, err := p.readCell(column, &r.cells[f])
		if err != nil {
			return err
		}
		if isInexact && r.fields[f].holds == holdsID {
			r.refuseCell(f, inexactIDError(r.cells[f].text))
		}
	}

	propertyBytes, err := p.readProperties(r)
	if err != nil {
		return err
	}

	// Each cell counts for one byte more, as its separator would in CSV, so that empty rows reach the limit too.
	p.totalBytes += int64(len(p.cellBuffer) + len(p.columns) + propertyBytes)
	if p.totalBytes > p.maxTotalBytes {
		return expandsTooFar(p.maxTotalBytes)
	}

	// A few long rows take as much time as the many short ones between two regular checks.
	if len(p.cellBuffer)+propertyBytes > longRowBytes {
		return p.rs.check()
	}
	return nil
}

// readCell reads a column's value, or its list of values, for the current row. A null is an empty cell.
// It reports whether the value is a float that is too large to tell one integer from the next.
func (p *parquetSource) readCell(column *parquetColumn, c *cell) (isInexact bool, err error) {
	value, err := column.peek()
	if err != nil {
		if errors.Is(err, io.EOF) {
			return false, errors.New("a column has fewer values than the file has rows")
		}
		return false, p.explainPadding(err)
	}

	*c = cell{present: true, isFallback: column.isFallback}
	if column.isList {
		return false, p.readList(column, value, c)
	}

	column.consume()

	// No lenient field takes so long a value, which must not make the row too long either.
	if column.isLenient && value.Kind() == parquet.ByteArray && len(value.ByteArray()) > longRowBytes {
		c.unfit = true
		return false, nil
	}

	start := len(p.cellBuffer)
	if err := p.appendValue(column, value); err != nil {
		return false, err
	}
	c.text = p.cellBuffer[start:]
	return isInexactFloat(value), p.checkRowSize()
}

// explainPadding names the cause if the library has failed on the eight bytes that fastparquet adds to each page. Those
// are harmless except after values of 12 bytes.
func (p *parquetSource) explainPadding(err error) error {
	isOfFastparquet := strings.HasPrefix(p.file.Metadata().CreatedBy, "fastparquet")
	if !isOfFastparquet || !strings.Contains(err.Error(), "cannot decode INT96") {
		return err
	}

	return unusable("unsupported_column", 0, "the file has INT96 timestamps in pages that fastparquet has padded, "+
		"which cannot be read; write it with times='int64', or with pyarrow")
}

// appendValue adds a value's text to the current row's cells.
func (p *parquetSource) appendValue(column *parquetColumn, value parquet.Value) error {
	if value.IsNull() {
		return nil
	}

	// A long value is copied here, and again by the sink.
	if kind := value.Kind(); kind == parquet.ByteArray || kind == parquet.FixedLenByteArray {
		size := len(p.cellBuffer) + len(value.ByteArray())
		if size > longRowBytes {
			if err := p.cellsMemory.Raise(2 * int64(size)); err != nil {
				return err
			}
		}
	}

	p.cellBuffer = column.appendText(p.cellBuffer, value)
	return nil
}

// readList reads the list whose first value has just been peeked at.
func (p *parquetSource) readList(column *parquetColumn, value parquet.Value, c *cell) error {
	for {
		column.consume()
		start := len(p.cellBuffer)
		if err := p.appendValue(column, value); err != nil {
			return err
		}

		// One value too many is enough for the decoder to reject the row. The others only count toward the row's
		// size, and by at least a byte each, so that an endless list of nulls is stopped too.
		if len(c.list) <= maxCategories {
			c.list = append(c.list, string(p.cellBuffer[start:]))
		} else {
			p.cellBuffer = append(p.cellBuffer, '|')
		}
		if err := p.checkRowSize(); err != nil {
			return err
		}

		var err error
		value, err = column.peek()
		if err != nil {
			return ignoreEOF(err)
		}
		if value.RepetitionLevel() == 0 { // It starts the next row's list.
			return nil
		}
	}
}

func (p *parquetSource) checkRowSize() error {
	if len(p.cellBuffer) > p.maxRowBytes {
		return rowTooLong(p.rowNumber, p.maxRowBytes)
	}
	return nil
}

// nextGroup closes the current row group and opens the next, or returns io.EOF.
func (p *parquetSource) nextGroup() error {
	if err := p.checkNoValuesLeft(); err != nil {
		return err
	}
	if err := p.Close(); err != nil { // This closes only the readers of the current group's columns.
		return err
	}

	if len(p.groupsLeft) == 0 {
		if int64(p.rowNumber) != p.file.NumRows() {
			return errors.New("its row groups do not add up")
		}
		return io.EOF
	}

	group := p.groupsLeft[0]
	p.groupsLeft = p.groupsLeft[1:]
	p.rowsLeftInGroup = group.NumRows()
	for _, column := range p.columns {
		if column != nil && p.rowsLeftInGroup > 0 {
			column.values = parquet.NewColumnChunkValueReader(group.ColumnChunks()[column.index])
		}
	}

	if p.rowsLeftInGroup > 0 {
		p.openPropertyGroups(group)
	}
	return nil
}

// checkNoValuesLeft finds the damage that would otherwise drop a group's last rows without a word.
func (p *parquetSource) checkNoValuesLeft() error {
	for _, column := range p.columns {
		if column == nil || column.values == nil {
			continue
		}

		_, err := column.peek()
		if err == nil {
			return errors.New("a column has more values than the file has rows")
		}
		if ignoreEOF(err) != nil {
			return err
		}
	}
	return nil
}

// Close releases the current group's pages.
func (p *parquetSource) Close() error {
	p.closePropertyGroups()

	var errs []error
	for _, column := range p.columns {
		if column == nil || column.values == nil {
			continue
		}
		if err := column.values.Close(); err != nil {
			errs = append(errs, err)
		}
		column.values = nil
	}
	return errors.Join(errs...)
}

func (p *parquetSource) layout() Layout {
	return Layout{Format: "parquet", Header: true, Columns: p.labels, IgnoredColumns: p.ignored}
}

// A parquetColumn yields one column's values in the current row group.
type parquetColumn struct {
	index      int // among the file's leaf columns
	isList     bool
	isLenient  bool
	isFallback bool // as in a cell
	appendText valueFormatter

	values  parquet.ColumnChunkValueReader // nil between groups
	buffer  [256]parquet.Value
	pending []parquet.Value // the part of buffer that is not consumed yet
}

func newParquetColumn(stored *parquet.Column, f field) (*parquetColumn, error) {
	leaf := stored
	for !leaf.Leaf() && len(leaf.Columns()) == 1 { // A list's values lie two levels down.
		leaf = leaf.Columns()[0]
	}

	listDepth := leaf.MaxRepetitionLevel()
	var formatter valueFormatter
	if leaf.Leaf() && (listDepth == 0 || (listDepth == 1 && f.list)) {
		formatter = formatterFor(leaf.Type())
	}
	if formatter == nil {
		return nil, unusable("unsupported_column", 0, "the column %s is nested or of a type that cannot be the %s; "+
			"store it as text, a number or a timestamp, or choose another with columns=", quote(stored.Name()), f.name)
	}
	return &parquetColumn{index: leaf.Index(), isList: listDepth == 1, isLenient: f.lenient, appendText: formatter}, nil
}

// peek returns the next value without consuming it, or io.EOF at the end of the group.
func (c *parquetColumn) peek() (parquet.Value, error) {
	if len(c.pending) == 0 {
		n, err := c.values.ReadValues(c.buffer[:])
		if n == 0 {
			return parquet.Value{}, err
		}
		c.pending = c.buffer[:n]
	}
	return c.pending[0], nil
}

// consume moves past the value that peek returned.
func (c *parquetColumn) consume() { c.pending = c.pending[1:] }

// These bound a page. Most writers aim at 1 MiB, but DuckDB's pages reach 100 MiB.
const (
	maxPageBytes  = 128 << 20
	maxPageValues = 16 << 20
)

// A pageSize is the most of each measure among some pages.
type pageSize struct{ compressed, bytes, values int64 }

func (s *pageSize) include(page *metadata.PageHeader, values int32) {
	s.compressed = max(s.compressed, int64(page.CompressedPageSize))
	s.bytes = max(s.bytes, int64(page.UncompressedPageSize))
	s.values = max(s.values, int64(values))
}

// decodingBytes returns the memory for such a page as it is stored, decompressed and decoded. The library rounds its
// buffers up, and decodes most pages in place.
func (s *pageSize) decodingBytes() int64 {
	const bytesPerValue = 10 // a number, an offset or an index, and two levels

	return s.compressed + s.bytes*3/2 + bytesPerValue*s.values
}

// largestPages describes the pages of one column.
type largestPages struct{ dictionary, data pageSize }

// checkPages reads all the page headers of a column before the library does, because it allocates whatever sizes
// they declare.
func (p *parquetSource) checkPages(file *io.SectionReader, column int) (largest largestPages, err error) {
	maxBytes := max(maxPageBytes, p.maxRowBytes)

	buffered := bufio.NewReader(nil)
	for _, group := range p.file.Metadata().RowGroups {
		chunk := group.Columns[column].MetaData
		offset := chunk.DataPageOffset
		if chunk.DictionaryPageOffset != 0 {
			offset = chunk.DictionaryPageOffset
		}
		end := offset + chunk.TotalCompressedSize

		for offset < end {
			if err := p.rs.step(); err != nil {
				return largest, err
			}

			page, headerSize, err := readPageHeader(io.NewSectionReader(file, offset, end-offset), buffered)
			if err != nil {
				return largest, err
			}

			offset += headerSize + int64(page.CompressedPageSize)
			if page.CompressedPageSize < 0 || offset > min(end, file.Size()) {
				return largest, errors.New("a page runs past its column")
			}

			values := max(page.DataPageHeader.V.NumValues, page.DataPageHeaderV2.V.NumValues,
				page.DictionaryPageHeader.V.NumValues)
			if int(page.UncompressedPageSize) > maxBytes || values > maxPageValues {
				return largest, tooLarge("page_too_large", 0,
					"a page of the Parquet file holds more than the limit of %d bytes or %d values; "+
						"write it with smaller pages", maxBytes, maxPageValues)
			}

			if page.Type == metadata.DictionaryPage {
				largest.dictionary.include(page, values)
			} else {
				largest.data.include(page, values)
			}
		}
	}
	return largest, nil
}

// readPageHeader returns the header at the start of a section, and its size. It reuses buffered.
func readPageHeader(section *io.SectionReader, buffered *bufio.Reader) (*metadata.PageHeader, int64, error) {
	buffered.Reset(section)
	decoder := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(buffered))

	var header metadata.PageHeader
	if err := decoder.Decode(&header); err != nil {
		return nil, 0, err
	}

	position, _ := section.Seek(0, io.SeekCurrent) // Asking for the position cannot fail.
	return &header, position - int64(buffered.Buffered()), nil
}
