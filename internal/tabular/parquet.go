package tabular

import (
	"io"
	"time"

	"github.com/parquet-go/parquet-go"
)

// These sizes count values before compression.
const (
	// batchBytes is how much is collected, by column, before it is handed to the library.
	batchBytes = 32 << 10
	// A row group is what the library holds in memory before it writes. It ends early if memory is short.
	minRowGroupBytes = 1 << 20
	maxRowGroupBytes = 32 << 20
	// rowGroupExpansion is the memory that a byte of a row group takes at worst, which is when short IDs are all
	// different and fill the dictionaries.
	rowGroupExpansion = 5
	// bytesPerValue is what each value counts for, beside any text.
	bytesPerValue = 8
)

type parquetWriter struct {
	file    *parquet.Writer //nolint:staticcheck // Its successor needs a Go type for the row, which we do not have.
	columns []Column
	column  int // of the next cell
	mayHold func(bytes int64) bool

	batch      [][]parquet.Value // by column
	textBuffer []byte            // backs the texts in the batch

	bytesInBatch int
	bytesInGroup int // without the batch
}

// NewParquet returns a writer of Parquet. It keeps to what every reader knows: Snappy, pages of version 1, and the
// plain and dictionary encodings. It asks mayHold, again and again, whether it may take that much memory in all.
func NewParquet(to io.Writer, columns []Column, mayHold func(bytes int64) bool) Writer {
	options := []parquet.WriterOption{
		parquetSchema(columns),
		parquet.Compression(&parquet.Snappy),
		parquet.DataPageVersion(1),
		parquet.WriteBufferSize(bufferBytes),
	}
	for _, column := range columns {
		// Statistics would copy the least and the greatest text, whole, into page headers and the footer.
		if column.Type == Prose {
			options = append(options, parquet.SkipPageBounds(column.Name), parquet.SkipPageStatistics(column.Name))
		}
	}

	return &parquetWriter{
		file:    parquet.NewWriter(to, options...),
		columns: columns,
		mayHold: mayHold,
		batch:   make([][]parquet.Value, len(columns)),
	}
}

func parquetSchema(columns []Column) *parquet.Schema {
	dictionaryString := parquet.Encoded(parquet.String(), &parquet.RLEDictionary)
	nodeOfType := [...]parquet.Node{
		ID:    dictionaryString,
		Prose: parquet.Encoded(parquet.String(), &parquet.Plain),
		Int:   parquet.Int(64),
		Float: parquet.Leaf(parquet.DoubleType),
		Bool:  parquet.Leaf(parquet.BooleanType),
		Time:  parquet.Timestamp(parquet.Microsecond),
		List:  parquet.List(dictionaryString),
	}

	root := orderedGroup{Group: parquet.Group{}}
	for _, column := range columns {
		node := nodeOfType[column.Type]
		// A list that is null is written as an empty one.
		if column.Optional && column.Type != List {
			node = parquet.Optional(node)
		}
		root.Group[column.Name] = node
		// Only a group can make a parquet.Field, so each column gets one of its own.
		root.fields = append(root.fields, parquet.Group{column.Name: node}.Fields()...)
	}
	return parquet.NewSchema("covisit", root)
}

// An orderedGroup keeps the columns in their order, where parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func (w *parquetWriter) Text(text string) { w.addCell(w.textValue(text), text == "") }
func (w *parquetWriter) Int(n int64)      { w.addCell(parquet.Int64Value(n), false) }
func (w *parquetWriter) Float(v float64)  { w.addCell(parquet.DoubleValue(v), false) }
func (w *parquetWriter) Bool(b bool)      { w.addCell(parquet.BooleanValue(b), false) }
func (w *parquetWriter) Time(t time.Time) { w.addCell(parquet.Int64Value(t.UnixMicro()), t.IsZero()) }
func (w *parquetWriter) Null()            { w.addCell(parquet.NullValue(), true) }

// Parquet stores each value with two levels, from which a reader rebuilds the rows.
type (
	// A repetitionLevel says whether a value starts a row's cell or continues the list in it.
	repetitionLevel int
	// A definitionLevel says whether a value is there, in a column where it may be missing.
	definitionLevel int
)

const (
	startsCell    repetitionLevel = 0
	continuesList repetitionLevel = 1
)

const (
	required definitionLevel = 0 // any value of a column in which none may be missing
	missing  definitionLevel = 0 // a null in an optional column, or the placeholder of an empty list
	present  definitionLevel = 1 // a value in an optional column or in a list
)

func (w *parquetWriter) List(list []string) {
	if len(list) == 0 {
		w.addValue(parquet.NullValue(), startsCell, missing)
	}

	repetition := startsCell
	for _, text := range list {
		w.addValue(w.textValue(text), repetition, present)
		repetition = continuesList
	}
	w.column++
}

// addCell adds a value and moves on to the next column. In an optional column, an empty value becomes a null.
func (w *parquetWriter) addCell(v parquet.Value, empty bool) {
	switch {
	case !w.columns[w.column].Optional:
		w.addValue(v, startsCell, required)
	case empty:
		w.addValue(parquet.NullValue(), startsCell, missing)
	default:
		w.addValue(v, startsCell, present)
	}
	w.column++
}

// addValue adds a value to the current column.
func (w *parquetWriter) addValue(v parquet.Value, repetition repetitionLevel, definition definitionLevel) {
	w.batch[w.column] = append(w.batch[w.column], v.Level(int(repetition), int(definition), w.column))
	w.bytesInBatch += bytesPerValue
}

// textValue returns a value that holds a copy of text, which lasts until the batch is written.
func (w *parquetWriter) textValue(text string) parquet.Value {
	start := len(w.textBuffer)
	w.textBuffer = append(w.textBuffer, text...)
	w.bytesInBatch += len(text)
	return parquet.ByteArrayValue(w.textBuffer[start:])
}

func (w *parquetWriter) EndRow() error {
	w.column = 0
	if w.bytesInBatch < batchBytes {
		return nil
	}

	if err := w.writeBatch(); err != nil {
		return err
	}
	if w.rowGroupMayGrow() {
		return nil
	}

	w.bytesInGroup = 0
	return w.file.Flush()
}

func (w *parquetWriter) rowGroupMayGrow() bool {
	if w.bytesInGroup < minRowGroupBytes {
		return true
	}

	return w.bytesInGroup < maxRowGroupBytes && w.mayHold(rowGroupExpansion*int64(w.bytesInGroup))
}

func (w *parquetWriter) writeBatch() error {
	if w.bytesInBatch == 0 {
		return nil
	}

	for i, column := range w.file.ColumnWriters() {
		if _, err := column.WriteRowValues(w.batch[i]); err != nil {
			return err
		}
		w.batch[i] = w.batch[i][:0]
	}

	w.textBuffer = w.textBuffer[:0]
	w.bytesInGroup += w.bytesInBatch
	w.bytesInBatch = 0
	return nil
}

func (w *parquetWriter) Close() error {
	if err := w.writeBatch(); err != nil {
		return err
	}
	return w.file.Close()
}
