package format

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/covisit/covisit/internal/usage"
)

// A kind is one type of record: its fields, and how their cells become a T.
type kind[T any] struct {
	schema schema
	// decode fills the whole record, or rejects the row.
	decode func(*row, *T)
}

// A source yields the rows of a file in one format.
type source interface {
	// next fills a row that has just been reset. It returns io.EOF after the last row.
	next(*row) error
	layout() Layout
}

// read streams the records of one file into sink.
func (k *kind[T]) read(r io.Reader, o Options, sink Sink[T]) (Layout, error) {
	rs, err := newReadState(o, &k.schema)
	if err != nil {
		return emptyLayout(), err
	}
	defer rs.close()

	rs.survey = sink.Survey

	layout, err := k.readWith(r, rs, sink)
	if rs.stopped != nil {
		return layout, rs.stopped
	}

	if remedy := cmp.Or(rs.times.swapRemedy(), rs.misread); remedy != "" && sink.Misread != nil {
		sink.Misread(remedy)
	}

	if sink.Note != nil {
		rs.noteUnread()
		rs.noteOddities()
		if k.schema.noteOnLayout != nil {
			k.schema.noteOnLayout(layout, rs)
		}

		for _, note := range rs.notes {
			sink.Note(note)
		}
	}
	return layout, err
}

func (k *kind[T]) readWith(r io.Reader, rs *readState, sink Sink[T]) (Layout, error) {
	var discarded T
	rs.decodes = func(current *row) bool {
		current.clearMissing(rs.Missing)
		k.decode(current, &discarded)
		return current.rejection == nil
	}

	content, err := decompress(r, rs)
	if err != nil {
		return emptyLayout(), err
	}
	if err := rs.reserve(content.workingBytes()); err != nil {
		return emptyLayout(), err
	}
	content.Reader = &largeFileNotifier{r: content.Reader, left: smallFileBytes, notify: rs.markLarge}

	rows, encoding, err := openSource(content, rs)
	if err != nil {
		return emptyLayout(), err
	}
	rs.times.forgetDayOrder() // Testing guesses at the layout may have parsed cells that are no times.
	rs.times.eightDigitsAreUnix = k.schema.smallNumbersAreUnix && !rows.layout().Header

	err = k.deliver(rows, rs, sink)

	// The layout is taken last because JSON's keys are known only once they have been read.
	layout := rows.layout()
	layout.Encoding = encoding
	layout.Compression = strings.Join(content.compressions, ", ")
	if layout.Columns == nil {
		layout.Columns = map[string]string{}
	}
	if layout.IgnoredColumns == nil {
		layout.IgnoredColumns = []string{}
	}
	return layout, err
}

// deliver decodes each row of a source, and passes it to the sink.
func (k *kind[T]) deliver(rows source, rs *readState, sink Sink[T]) error {
	current := rs.newRow()
	var record T
	for {
		if err := rs.step(); err != nil {
			return err
		}

		current.reset()
		if err := rows.next(current); err != nil {
			return ignoreEOF(err)
		}
		if k.schema.documents {
			if err := checkTextSize(current, rs.Limits.TextBytes); err != nil {
				return err
			}
		}

		if current.rejection == nil && !current.ignored {
			current.clearMissing(rs.Missing)
			k.decode(current, &record)
		}

		var err error
		switch {
		case current.rejection != nil:
			err = sink.Bad(*current.rejection)
		case !current.ignored:
			rs.countUnread(current)
			rs.countOddities(current)
			err = sink.Record(current.line, &record)
		case sink.Ignored != nil:
			sink.Ignored()
		}
		if err != nil {
			return err
		}
	}
}

// A readState is what the steps of one read share. It has no type parameter, so that sources need not know the kind.
type readState struct {
	Options
	schema *schema

	chosenColumns
	separator string // the parsed separator=, as it appears in the file; "" if it is absent
	times     *timeParser
	// categorySeparator is the parsed category_separator=, or else the one that the file implies, or else "".
	categorySeparator string
	// export is the known export that the file is, or nil.
	export *knownExport

	// acceptsCutStream says that compressed content may end anywhere, as the start of a file does.
	acceptsCutStream bool

	// decodes reports whether a row makes a good record. A source uses it to test a guess at the file's layout.
	decodes func(*row) bool
	closers []io.Closer

	notes  []string
	unread []unreadCount
	// misread, unless empty, is for [Sink.Misread].
	misread string
	// survey is [Sink.Survey].
	survey func(Survey)

	// These belong to oddities.go.
	records  int
	idFields []int
	oddities []oddityCount

	// These are reused for each property that is read from JSON.
	lists         listReader
	objectDecoder jsontext.Decoder
	unquoted      []byte
	nestedNames   map[string]string // memoizes propertyOfNestedKey

	// These belong to hooks.go.
	memory  usage.Meter
	steps   int
	stopped error
}

func newReadState(o Options, s *schema) (*readState, error) {
	chosen, err := s.parseColumns(o.Columns)
	if err != nil {
		return nil, err
	}
	separator, err := parseSeparator(o.Separator)
	if err != nil {
		return nil, err
	}
	times, err := newTimeParser(o.TimeFormat, o.Timezone)
	if err != nil {
		return nil, err
	}

	categorySeparator, err := parseCategorySeparator(o.CategorySeparator)
	if err != nil {
		return nil, err
	}
	if err := s.checkLayout(o); err != nil {
		return nil, err
	}
	o.Missing, err = parseMissing(o.Missing)
	if err != nil {
		return nil, err
	}

	times.eightDigitsAreUnix = s.smallNumbersAreUnix
	o.Limits = o.Limits.withDefaults()
	return &readState{
		Options:           o,
		schema:            s,
		chosenColumns:     chosen,
		separator:         separator,
		times:             times,
		categorySeparator: categorySeparator,
		idFields:          s.idFields(),
		memory:            o.Reserve.NewMeter(),
	}, nil
}

func (rs *readState) newRow() *row {
	return &row{
		cells:    make([]cell, len(rs.schema.fields)),
		fields:   rs.schema.fields,
		times:    rs.times,
		freeText: rs.schema.freeText,

		categorySeparator: rs.categorySeparator,
		export:            rs.export,
	}
}

// maxNotes bounds the notes on one file, which may have any number of keys that cannot be read. Only noteUnread goes past it.
const maxNotes = 10

// note keeps a sentence for [Sink.Note], unless it has that one already.
func (rs *readState) note(format string, args ...any) {
	if len(rs.notes) >= maxNotes {
		return
	}

	note := fmt.Sprintf(format, args...)
	if !slices.Contains(rs.notes, note) {
		rs.notes = append(rs.notes, note)
	}
}

// noteAll keeps the notes of the table that has been chosen.
func (rs *readState) noteAll(notes []string) {
	for _, note := range notes {
		rs.note("%s", note)
	}
}

// closeLater arranges for c to be closed when the read ends. As with defer, the latest is closed first.
func (rs *readState) closeLater(c io.Closer) { rs.closers = append(rs.closers, c) }

func (rs *readState) close() {
	for _, c := range slices.Backward(rs.closers) {
		_ = c.Close() // Nothing was written that outlives the read.
	}
	rs.memory.Release()
}
