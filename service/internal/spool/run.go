package spool

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/covisit/covisit/internal/ids"
	"github.com/covisit/covisit/internal/usage"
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
	memory     usage.Meter
}

const (
	maxLengthBytes = 24 // for a record's three lengths
	spanStartBytes = 4
)

func (r *run) hasRoom(recordBytes int) bool {
	return cap(r.data)-len(r.data) >= recordBytes+maxLengthBytes && len(r.spanStarts) < cap(r.spanStarts)
}

// grow makes room for a record by doubling the buffers, though not far past the size at which the run ends. append would
// grow a large one by a quarter, and leave five times its size as garbage.
func (r *run) grow(recordBytes, runBytes int) error {
	const minBytes, minSpans = 256, 16

	dataSize, spans := cap(r.data), cap(r.spanStarts)
	if needed := len(r.data) + recordBytes + maxLengthBytes; needed > dataSize {
		dataSize = max(needed, min(2*len(r.data), runBytes+runBytes/64), minBytes)
	}
	if len(r.spanStarts) == spans {
		spans = max(2*spans, minSpans)
	}

	if err := r.memory.Set(int64(dataSize + spanStartBytes*spans)); err != nil {
		return err
	}

	if dataSize > cap(r.data) {
		r.data = append(make(Payload, 0, dataSize), r.data...)
		r.lastGroup = bytes.Clone(r.lastGroup) // It would keep the old buffer from being freed.
	}
	r.spanStarts = slices.Grow(r.spanStarts, spans-len(r.spanStarts))
	return nil
}

func (r *run) free() {
	r.memory.Release()
	*r = run{}
}

// add takes a record that the run has room for.
func (r *run) add(group, key []byte, payload Payload) {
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

// sorted orders the run's spans by group, with a counting sort. It sets index to the memory that this takes.
func (r *run) sorted(index *usage.Meter) (*memoryRun, error) {
	const (
		bytesPerSpan = 4 + 4
		// Beside its place in the table, a group is sorted and renumbered, and has a start and a size.
		bytesPerGroup = 24 + 4 + 4 + 8
		groupsPerStep = 1024
	)

	spansBytes := bytesPerSpan * int64(len(r.spanStarts))
	if err := index.Set(spansBytes); err != nil {
		return nil, err
	}

	m := &memoryRun{run: r, current: -1}

	groupOfSpan := make([]int32, len(r.spanStarts))
	idBytes := 0
	for n := range groupOfSpan {
		id, _ := r.span(n)

		known := m.groups.Len()
		groupOfSpan[n] = m.groups.Add(id)
		if m.groups.Len() == known {
			continue
		}

		idBytes += len(id)
		if m.groups.Len()%groupsPerStep == 0 {
			planned := m.groups.Len() + groupsPerStep
			if err := index.Set(spansBytes + ids.TableBytes(planned, idBytes) + bytesPerGroup*int64(planned)); err != nil {
				return nil, err
			}
		}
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
	return m, nil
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

// These bound the buffer of a diskRun.
const minReadBytes, maxReadBytes = 4 << 10, 64 << 10

func newDiskRun(r io.Reader, bufferBytes int) *diskRun {
	return &diskRun{in: bufio.NewReaderSize(r, bufferBytes)}
}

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
