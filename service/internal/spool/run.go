package spool

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/covisit/covisit/internal/ids"
)

// A run is as many records as are sorted in memory at once, in their order of arrival.
//
// Its data is a series of spans. A span is a group's ID and then consecutive records of that group, each a key and a
// payload; all of these are written by [Payload.Text]. Files usually keep a group's rows together, so there are far
// fewer spans to sort than records.
type run struct {
	data       Payload
	spanStarts []uint32
	lastGroup  []byte // the ID of the last span
}

func (r *run) add(group, key []byte, payload Payload) {
	const maxLengthBytes = 24 // for the three lengths

	// Double the buffer. append would grow a large one by a quarter, and leave five times its size as garbage.
	needed := len(group) + len(key) + len(payload) + maxLengthBytes
	if cap(r.data)-len(r.data) < needed {
		r.data = slices.Grow(r.data, max(needed, len(r.data)))
	}

	if len(r.spanStarts) == 0 || !bytes.Equal(r.lastGroup, group) {
		r.spanStarts = append(r.spanStarts, uint32(len(r.data)))
		r.data = r.data.Text(group)
		r.lastGroup = r.data[len(r.data)-len(group):]
	}
	r.data = r.data.Text(key).Text(payload)
}

// memoryBytes estimates the run's memory, including what sorting it will take.
func (r *run) memoryBytes() int {
	const bytesPerSpan = 24
	return len(r.data) + bytesPerSpan*len(r.spanStarts)
}

// span returns the ID and the packed records of span n.
func (r *run) span(n int) (group, records []byte) {
	end := len(r.data)
	if n+1 < len(r.spanStarts) {
		end = int(r.spanStarts[n+1])
	}
	span := r.data[r.spanStarts[n]:end]

	idSize, lengthSize := binary.Uvarint(span)
	span = span[lengthSize:]
	return span[:idSize], span[idSize:]
}

// A groupReader reads a sorted run, in memory or on disk. It gives the groups in bytewise order of ID.
type groupReader interface {
	// next moves to the next group, and returns its ID and the size of its packed records, or io.EOF.
	next() (id string, size int, err error)
	// copyRecords writes the current group's packed records. It must be called before moving on.
	copyRecords(io.Writer) error
}

// A memoryRun is a groupReader over a run in memory. It leaves the data in place, and sorts only an index of the spans.
type memoryRun struct {
	run    *run
	groups ids.Table // numbered in bytewise order

	spans       []int32 // by group, and then in order of arrival
	groupStarts []int32 // group g has spans[groupStarts[g]:groupStarts[g+1]]
	groupSizes  []int   // the bytes of each group's records

	current int32 // the group that next has moved to
}

// sorted orders the run's spans by group, with a counting sort.
func (r *run) sorted() *memoryRun {
	m := &memoryRun{run: r, current: -1}

	groupOfSpan := make([]int32, len(r.spanStarts))
	for n := range groupOfSpan {
		id, _ := r.span(n)
		groupOfSpan[n] = m.groups.Add(id)
	}
	renumbered := m.groups.Sort()

	// Count each group's spans and bytes.
	m.groupStarts = make([]int32, len(renumbered)+1)
	m.groupSizes = make([]int, len(renumbered))
	for n, unsorted := range groupOfSpan {
		group := renumbered[unsorted]
		groupOfSpan[n] = group

		_, records := r.span(n)
		m.groupStarts[group]++
		m.groupSizes[group] += len(records)
	}

	// Sum the counts into each group's end. Placing its spans from last to first then moves that back to its start.
	for group := range renumbered {
		m.groupStarts[group+1] += m.groupStarts[group]
	}
	m.spans = make([]int32, len(groupOfSpan))
	for n, group := range slices.Backward(groupOfSpan) {
		m.groupStarts[group]--
		m.spans[m.groupStarts[group]] = int32(n)
	}
	return m
}

func (m *memoryRun) next() (id string, size int, err error) {
	m.current++
	if int(m.current) == m.groups.Len() {
		return "", 0, io.EOF
	}
	return m.groups.Name(m.current), m.groupSizes[m.current], nil
}

func (m *memoryRun) copyRecords(w io.Writer) error {
	for _, n := range m.spans[m.groupStarts[m.current]:m.groupStarts[m.current+1]] {
		_, records := m.run.span(int(n))
		if _, err := w.Write(records); err != nil {
			return err
		}
	}
	return nil
}

// A groupHeader precedes a group's ID and its packed records on disk.
type groupHeader struct{ IDBytes, RecordBytes uint32 }

// writeRun writes a sorted run in the form that a diskRun reads.
func writeRun(w io.Writer, groups groupReader) error {
	out := bufio.NewWriterSize(w, 256<<10)
	for {
		id, size, err := groups.next()
		if errors.Is(err, io.EOF) {
			return out.Flush()
		}
		if err != nil {
			return err
		}

		header := groupHeader{IDBytes: uint32(len(id)), RecordBytes: uint32(size)}
		if err := binary.Write(out, binary.LittleEndian, header); err != nil {
			return err
		}
		if _, err := out.WriteString(id); err != nil {
			return err
		}
		if err := groups.copyRecords(out); err != nil {
			return err
		}
	}
}

// A diskRun is a groupReader over what writeRun wrote.
type diskRun struct {
	in     *bufio.Reader
	unread int // bytes of the current group's records
}

func newDiskRun(r io.Reader) *diskRun { return &diskRun{in: bufio.NewReaderSize(r, 64<<10)} }

func (d *diskRun) next() (id string, size int, err error) {
	var header groupHeader
	if err := binary.Read(d.in, binary.LittleEndian, &header); err != nil {
		return "", 0, err
	}

	idBytes := make([]byte, header.IDBytes)
	if _, err := io.ReadFull(d.in, idBytes); err != nil {
		return "", 0, noEOF(err)
	}

	d.unread = int(header.RecordBytes)
	return string(idBytes), d.unread, nil
}

// copyRecords writes straight from the reader's buffer, where io.CopyN would allocate another for every group.
func (d *diskRun) copyRecords(w io.Writer) error {
	for d.unread > 0 {
		chunk, err := d.in.Peek(min(d.unread, d.in.Size()))
		if err != nil {
			return noEOF(err)
		}
		if _, err := w.Write(chunk); err != nil {
			return err
		}

		_, _ = d.in.Discard(len(chunk)) // It cannot fail for bytes that are in the buffer.
		d.unread -= len(chunk)
	}
	return nil
}

// noEOF keeps a file that ends within a group from passing for the regular end of a run.
func noEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
