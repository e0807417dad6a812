// Package wire writes and reads Postgres's binary format for the bulk tables.
// pgx's codecs allocate for every array element, and these tables have millions of them.
//
// Copy writes rows for COPY, array.go reads the raw values of a query, and packed.go has covisit's own compact form
// for lists of whole numbers.
package wire

import (
	"encoding/binary"
	"io"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
)

const (
	// copySignature starts a stream: the format's mark, no flags, and an empty extension of the header.
	copySignature = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	// endOfRows stands where a row's number of columns would, and null where a value's size would. Both are -1.
	endOfRows = math.MaxUint16
	null      = math.MaxUint32
	// flushBytes is how much is buffered before it is written.
	flushBytes = 64 << 10
	// maxReusedBytes is the largest buffer that is kept for another stream. It holds a batch of events.
	maxReusedBytes = 1 << 20
	// epochMicros is Postgres's epoch, the year 2000, in Unix microseconds.
	epochMicros = 946_684_800_000_000
)

var order = binary.BigEndian

// Copy writes the input of COPY … FROM STDIN BINARY: Row, then one call a column, and so on until Close.
type Copy struct {
	out     io.Writer
	columns uint16
	buf     []byte
}

// closedCopies are reused for their buffers. Each batch of events is a stream, be it of one event or of thousands, so no
// size would suit a new buffer.
var closedCopies = sync.Pool{New: func() any { return new(Copy) }}

// NewCopy starts a stream whose rows have that many columns.
func NewCopy(out io.Writer, columns uint16) *Copy {
	c := closedCopies.Get().(*Copy)
	*c = Copy{out: out, columns: columns, buf: append(c.buf[:0], copySignature...)}

	return c
}

// Row starts a row.
func (c *Copy) Row() error {
	if len(c.buf) >= flushBytes {
		if _, err := c.out.Write(c.buf); err != nil {
			return err
		}
		c.buf = c.buf[:0]
	}

	c.buf = order.AppendUint16(c.buf, c.columns)
	return nil
}

// Close ends the stream. The Copy must not be used again.
func (c *Copy) Close() error {
	_, err := c.out.Write(order.AppendUint16(c.buf, endOfRows))

	if cap(c.buf) <= maxReusedBytes {
		c.out = nil
		closedCopies.Put(c)
	}
	return err
}

// Null writes a NULL.
func (c *Copy) Null() { c.word(null) }

// Bool writes a boolean.
func (c *Copy) Bool(v bool) {
	var value byte
	if v {
		value = 1
	}
	c.word(1)
	c.buf = append(c.buf, value)
}

// Int4 writes an integer.
func (c *Copy) Int4(v int32) { c.buf = appendInt4(c.buf, v) }

// appendInt4 appends an integer's size and value, which are 32 bits each, in one step.
func appendInt4(buf []byte, v int32) []byte {
	const size = 4
	return order.AppendUint64(buf, size<<32|uint64(uint32(v)))
}

// Int8 writes a bigint.
func (c *Copy) Int8(v int64) {
	c.word(8)
	c.buf = order.AppendUint64(c.buf, uint64(v))
}

// Float8 writes a double.
func (c *Copy) Float8(v float64) { c.Int8(int64(math.Float64bits(v))) }

// Text writes a text.
func (c *Copy) Text(v string) {
	c.word(uint32(len(v)))
	c.buf = append(c.buf, v...)
}

// Bytes is Text for bytes.
func (c *Copy) Bytes(v []byte) {
	c.word(uint32(len(v)))
	c.buf = append(c.buf, v...)
}

// Time writes a timestamptz, or NULL for the zero time.
func (c *Copy) Time(v time.Time) {
	if v.IsZero() {
		c.Null()
		return
	}
	c.Int8(v.UnixMicro() - epochMicros)
}

// Array writes a one-dimensional array of n elements of the type oid, which elements must write.
func (c *Copy) Array(oid uint32, n int, elements func()) {
	start := len(c.buf)
	c.word(0) // The array's size in bytes is filled in below.
	c.word(1) // It has one dimension,
	c.word(0) // and no flags.
	c.word(oid)
	c.word(uint32(n))
	c.word(1) // Its first index is 1.

	elements()
	order.PutUint32(c.buf[start:], uint32(len(c.buf)-start-4))
}

// ArrayOf writes an array of one field of each row.
func ArrayOf[Row any](c *Copy, oid uint32, rows []Row, field func(*Row)) {
	c.Array(oid, len(rows), func() {
		for i := range rows {
			field(&rows[i])
		}
	})
}

// Int4s writes an integer[].
func Int4s(c *Copy, values []int32) {
	c.Array(pgtype.Int4OID, len(values), func() {
		buf := slices.Grow(c.buf, 8*len(values))
		for _, v := range values {
			buf = appendInt4(buf, v)
		}
		c.buf = buf
	})
}

// Float8s writes a float8[].
func (c *Copy) Float8s(values []float64) {
	c.Array(pgtype.Float8OID, len(values), func() {
		for _, v := range values {
			c.Float8(v)
		}
	})
}

// word writes 32 bits.
func (c *Copy) word(v uint32) { c.buf = order.AppendUint32(c.buf, v) }
