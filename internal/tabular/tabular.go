// Package tabular writes a table as CSV, JSON Lines, Parquet or the lines of a Hadoop job, streaming.
//
// Start with [Writer]. Each format has a file and a constructor: [NewCSV], [NewJSONLines], [NewParquet] and
// [NewHadoop]. This file also has what the three text formats share.
package tabular

import (
	"io"
	"math"
	"strconv"
	"time"
)

// Type is what a column holds.
type Type int

// The types of column. ID and Prose are both written with Writer.Text.
const (
	ID    Type = iota // short text that repeats, and must not be altered
	Prose             // text of any length
	Int
	Float
	Bool
	Time
	List
)

// Column describes one column of a table.
type Column struct {
	Name string
	Type Type
	// Optional allows nulls. An empty text and a zero time are then null too.
	Optional bool
}

// A Writer takes each row as one call a column, in order, and then EndRow. It writes nothing before it has
// some 64 KB, so an early failure leaves the destination untouched.
type Writer interface {
	Text(string)
	Int(int64)
	Float(float64)
	Bool(bool)
	Time(time.Time)
	List([]string)
	Null()
	EndRow() error
	// Close completes the file. After a failure it must not be called.
	Close() error
}

// bufferBytes is about how much is written at once.
const bufferBytes = 64 << 10

// A lineWriter is what the formats of one line a row have in common. They append their cells to its buffer.
type lineWriter struct {
	to     io.Writer
	buffer []byte
	column int // of the next cell
}

func (l *lineWriter) EndRow() error {
	l.endLine()
	if len(l.buffer) < bufferBytes {
		return nil
	}
	return l.flush()
}

func (l *lineWriter) Close() error { return l.flush() }

func (l *lineWriter) endLine() {
	l.buffer = append(l.buffer, '\n')
	l.column = 0
}

func (l *lineWriter) flush() error {
	_, err := l.to.Write(l.buffer)
	l.buffer = l.buffer[:0]
	return err
}

// appendDecimal appends the shortest decimal that reads back as v, without an exponent.
func appendDecimal(dst []byte, v float64) []byte {
	// A whole number has the same digits as an integer, which is faster to format. Zero is left out for the sake of -0.
	whole := int64(v)
	if float64(whole) == v && v != 0 && math.Abs(v) < 1<<53 {
		return strconv.AppendInt(dst, whole, 10)
	}
	return strconv.AppendFloat(dst, v, 'f', -1, 64)
}

// appendNumber is appendDecimal, but with an exponent for the very small and very large, as JSON encoders write them.
func appendNumber(dst []byte, v float64) []byte {
	magnitude := math.Abs(v)
	if magnitude != 0 && (magnitude < 1e-6 || magnitude >= 1e21) {
		return strconv.AppendFloat(dst, v, 'e', -1, 64)
	}
	return appendDecimal(dst, v)
}

func appendTime(dst []byte, t time.Time) []byte { return t.UTC().AppendFormat(dst, time.RFC3339Nano) }

// A byteSet finds ASCII characters in short texts several times as fast as strings.IndexAny.
type byteSet [256]bool

func newByteSet(members string) *byteSet {
	var set byteSet
	for _, c := range []byte(members) {
		set[c] = true
	}
	return &set
}

// index returns the index of the first byte of text that is in the set, or -1.
func (s *byteSet) index(text string) int {
	for i := range len(text) {
		if s[text[i]] {
			return i
		}
	}
	return -1
}
