package format

import (
	"cmp"
	"slices"
	"time"

	"github.com/covisit/covisit/internal/usage"
)

// Options say how to read a file. The zero value leaves everything to be detected from the content.
type Options struct {
	// ContentType is only a hint, because plain curl calls every file a form.
	ContentType string
	// ContentEncoding is the header of that name. Compression is detected without it too.
	ContentEncoding string

	// These are the upload parameters of the same names, as the user gave them. "" means absent.
	Columns, Encoding, TimeFormat, Timezone, Separator, Sheet, Name string
	// These are likewise the parameters for events in an access log. Format is "" or "nginx".
	Format, LogFormat, ItemPattern, UserField, IDField string
	// Type is likewise the type of the events that have none of their own.
	Type string
	// These are likewise layout=, category_separator= and include=.
	Layout, CategorySeparator, Include string
	// Missing are the spellings of an empty cell.
	Missing []string
	// IgnoreRobots says that a robot's requests in a log hold no records.
	IgnoreRobots bool
	// ExpectsRepeats says that the caller has a rule for the rows that repeat a record, so that many are no bad sign.
	ExpectsRepeats bool
	// NameIsGiven says that Name is the parameter, which names one text, and not the file's own.
	NameIsGiven bool
	// Header says whether the first row is a header. If it is nil, the content decides.
	Header *bool

	// Now is the clock that dates events without a time, and rejects those from the future. Nil means time.Now.
	Now func() time.Time
	// TempDir is where xlsx and Parquet files are copied to be read. "" means the system's folder.
	TempDir string
	Limits  Limits
	// Large, unless nil, is called before a file takes much memory or disk, perhaps more than once.
	// An error from it stops the read.
	Large func() error
	// Check, unless nil, is called at short intervals, whether or not rows are found. An error from it stops the read.
	Check func() error
	// Reserve is told of the memory that reading takes, with room for the sink to copy one record. All is given back
	// when the read ends. An error from it stops the read.
	Reserve usage.Reserve
}

// Limits bound the memory that reading takes. A zero value means the default.
type Limits struct {
	LineBytes     int   // of one line or JSON record; 1 MiB by default
	Nesting       int   // of objects and arrays in one JSON record, itself included; 32 by default
	ExpandedBytes int64 // of a file once it is decompressed; 16 GiB by default
	TextBytes     int   // of one text; 128 MiB by default
	// PropertyPageBytes is for the pages of all of a Parquet file's properties; 256 MiB by default. Columns beyond it
	// are left out.
	PropertyPageBytes int64
}

func (l Limits) withDefaults() Limits {
	return Limits{
		LineBytes:     cmp.Or(max(l.LineBytes, 0), 1<<20),
		Nesting:       cmp.Or(max(l.Nesting, 0), 32),
		ExpandedBytes: cmp.Or(max(l.ExpandedBytes, 0), 16<<30),
		TextBytes:     cmp.Or(max(l.TextBytes, 0), 128<<20),

		PropertyPageBytes: cmp.Or(max(l.PropertyPageBytes, 0), 256<<20),
	}
}

// Sink receives every row of a file once, in order. A callback's error stops the read and is returned as it is.
type Sink[T any] struct {
	// Record gets a good row. The record and its bytes are reused after the call.
	Record func(line int, record *T) error
	// Bad gets the first thing that is wrong with a bad row.
	Bad func(RowError) error
	// Ignored, which may be nil, is told of a well-formed row that holds no record.
	Ignored func()
	// Note, which may be nil, gets a sentence on each thing that was left out or looks unintended.
	Note func(string)
	// Misread, which may be nil, is told at the end if the bad rows show that the options do not fit the file. Its good
	// rows cannot be trusted then. The remedy is a sentence without its full stop.
	Misread func(remedy string)
	// Survey, which may be nil, is told what the first rows look like, even if the file is then refused.
	Survey func(Survey)
}

// Layout says how a file was read.
type Layout struct {
	Format      string `json:"format"` // csv, json, jsonl, xlsx, parquet, nginx or text
	Compression string `json:"compression,omitempty"`
	Sheet       string `json:"sheet,omitempty"`
	Separator   string `json:"separator,omitempty"`
	Header      bool   `json:"header"`
	Encoding    string `json:"encoding,omitempty"`
	// Columns maps each field that was read to its header name, key or 1-based position. It is never nil.
	Columns map[string]string `json:"columns"`
	// IgnoredColumns are the names, or else the positions, of the columns and keys that were not read. It is never nil.
	IgnoredColumns []string `json:"ignored_columns"`
}

// maxListedColumns bounds the columns of a file that are listed for the user.
const maxListedColumns = 200

// AppendIgnored adds a name to a list such as Layout.IgnoredColumns, unless that has it already or is full.
func AppendIgnored(listed []string, name string) []string {
	if len(listed) == maxListedColumns {
		return listed
	}

	name = Shorten(name, maxPropertyNameBytes)
	if slices.Contains(listed, name) {
		return listed
	}
	return append(listed, name)
}

// emptyLayout is the layout of a file that could not be opened.
func emptyLayout() Layout { return Layout{Columns: map[string]string{}, IgnoredColumns: []string{}} }
