// Package checksummed writes and reads the stored form of a model: little-endian values of fixed sizes, among which stand
// checksums of all the bytes before them. A checksum after a header lets a reader trust its sizes before it allocates.
//
// A Writer and a Reader do nothing after their first error, so a caller need only ask for it at the end.
package checksummed

import (
	"bufio"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"
)

// ChunkLength is how many values are converted to or from bytes at a time.
const ChunkLength = 4096

// ErrDamaged says that a checksum is wrong, or that what was read cannot be.
var ErrDamaged = errors.New("it is damaged")

// A Writer must be ended with Finish.
type Writer struct {
	out      *bufio.Writer
	table    *crc32.Table
	checksum uint32
	written  int64
	buffer   []byte
	err      error
}

// NewWriter returns a writer whose checksums are the CRC-32 of that table.
func NewWriter(to io.Writer, table *crc32.Table) *Writer {
	return &Writer{out: bufio.NewWriterSize(to, 64<<10), table: table}
}

// Bytes writes data as it is.
func (w *Writer) Bytes(data []byte) {
	if w.err != nil {
		return
	}

	w.checksum = crc32.Update(w.checksum, w.table, data)

	var n int
	n, w.err = w.out.Write(data)
	w.written += int64(n)
}

// Put writes values that encoding/binary takes.
func Put[T any](w *Writer, values ...T) {
	for chunk := range slices.Chunk(values, ChunkLength) {
		if w.err != nil {
			return
		}

		w.buffer, w.err = binary.Append(w.buffer[:0], binary.LittleEndian, chunk)
		w.Bytes(w.buffer)
	}
}

// PutChecksum writes the checksum of all that has been written.
func (w *Writer) PutChecksum() { Put(w, w.checksum) }

// Finish writes what is buffered. It returns how many bytes have been written in all, and the first error.
func (w *Writer) Finish() (int64, error) {
	if w.err == nil {
		w.err = w.out.Flush()
	}

	return w.written - int64(w.out.Buffered()), w.err
}

// A Reader reads what a Writer wrote, and no further.
type Reader struct {
	in       io.Reader
	table    *crc32.Table
	checksum uint32
	buffer   []byte
	err      error
}

// NewReader returns a reader whose checksums are the CRC-32 of that table.
func NewReader(from io.Reader, table *crc32.Table) *Reader { return &Reader{in: from, table: table} }

// Err returns the first error. Input that ends too soon gives io.ErrUnexpectedEOF.
func (r *Reader) Err() error { return r.err }

// Bytes returns the next n bytes, which are valid until the next call. After an error it returns none.
func (r *Reader) Bytes(n int) []byte {
	if r.err != nil {
		return nil
	}

	if len(r.buffer) < n {
		r.buffer = make([]byte, n)
	}
	data := r.buffer[:n]

	_, r.err = io.ReadFull(r.in, data)
	if errors.Is(r.err, io.EOF) {
		r.err = io.ErrUnexpectedEOF
	}
	if r.err != nil {
		return nil
	}

	r.checksum = crc32.Update(r.checksum, r.table, data)

	return data
}

// Fill reads as many values as a slice has. After an error it leaves the rest as they are.
func Fill[T any](r *Reader, values []T) {
	for chunk := range slices.Chunk(values, ChunkLength) {
		data := r.Bytes(binary.Size(chunk))
		if r.err != nil {
			return
		}

		_, r.err = binary.Decode(data, binary.LittleEndian, chunk)
	}
}

// Get reads n values. After an error they are zero.
func Get[T any](r *Reader, n uint32) []T {
	values := make([]T, n)
	Fill(r, values)

	return values
}

// Require records ErrDamaged, unless ok or there is an earlier error.
func (r *Reader) Require(ok bool) {
	if r.err == nil && !ok {
		r.err = ErrDamaged
	}
}

// VerifyChecksum reads what PutChecksum wrote, and requires it to be right.
func (r *Reader) VerifyChecksum() {
	want := r.checksum
	r.Require(Get[uint32](r, 1)[0] == want)
}
