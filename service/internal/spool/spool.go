// Package spool holds an upload's records until they are stored, and hands them back grouped and sorted: ratings by
// user, dishes by restaurant. It is an external merge sort, so its memory is bounded whatever the upload's size.
//
// Start with [Spool]. run.go has the runs, in memory and on disk. merge.go joins them, and sorts the records of each
// group. payload.go packs a record's fields into bytes. temp_file.go has the file, which exports use too.
package spool

import (
	"cmp"
	"fmt"
	"io"
	"iter"

	"golang.org/x/sync/errgroup"

	"github.com/covisit/covisit/internal/panics"
	"github.com/covisit/covisit/internal/tempfile"
	"github.com/covisit/covisit/internal/usage"
)

const (
	// MaxRunBytes is the default size of a run. Larger ones make an upload no faster.
	MaxRunBytes = 16 << 20
	// maxKeptBytes is the most that the caller of Groups is taken to keep of earlier groups, to store them together.
	maxKeptBytes = 8 << 20
)

// Spool collects records, and writes them to disk as sorted runs when there are many. Its zero value is ready.
type Spool struct {
	// Dir takes the runs. Empty means the system's folder for temporary files.
	Dir string
	// RunBytes is the size of a run. One run fills while the one before it is sorted and written.
	RunBytes int
	// Reserve is told of the spool's memory, and of that of the rows which its caller makes of the groups. Close does not
	// give it back.
	Reserve usage.Reserve

	current run

	// While writer runs, nothing else may change the members below it, or read spilled.
	writer   *errgroup.Group
	previous run
	file     *tempfile.File
	spilled  []*io.SectionReader // the runs in file
}

// Group is the records that share an ID, in bytewise order of key and then in order of arrival.
type Group struct {
	ID      string
	Records []Record
	// Bytes is the size of the one string that all the records' keys and fields are part of.
	Bytes int
}

// Record is a member of a group.
type Record struct {
	Key    string
	Fields Fields
	// Arrival is its position within the group, from 0, in the order in which the records were added.
	Arrival int
}

// Add takes a copy of one record.
func (s *Spool) Add(group, key []byte, payload Payload) error {
	if s.current.memoryBytes() >= s.runBytes() {
		if err := s.spill(); err != nil {
			return fmt.Errorf("spool the upload: %w", err)
		}
	}

	if err := s.makeRoom(len(group) + len(key) + len(payload)); err != nil {
		return err
	}

	s.current.add(group, key, payload)
	return nil
}

// makeRoom sees to it that the current run can take a record of that size.
func (s *Spool) makeRoom(recordBytes int) error {
	if s.current.hasRoom(recordBytes) {
		return nil
	}

	if s.current.data == nil {
		s.current.memory = s.Reserve.NewMeter()
	}
	return s.current.grow(recordBytes, s.runBytes())
}

func (s *Spool) runBytes() int { return cmp.Or(s.RunBytes, MaxRunBytes) }

// spill starts to write the current run to disk in the background, and begins a new one.
func (s *Spool) spill() error {
	if s.file == nil {
		file, err := tempfile.Create(s.Dir, "covisit-upload-")
		if err != nil {
			return err
		}
		s.file = file
	}

	if err := s.waitForWriter(); err != nil {
		return err
	}

	// The run that has just been written lends its memory to the new one.
	written := s.previous
	s.previous = s.current
	s.current = run{data: written.data[:0], spanStarts: written.spanStarts[:0], memory: written.memory}

	s.writer = &errgroup.Group{}
	s.writer.Go(func() error { return panics.Catch(s.writePrevious) })

	// One huge record, such as a text, can make a run far larger than planned. Two such must not be held at once.
	if s.previous.memoryBytes() > 2*s.runBytes() {
		err := s.waitForWriter()
		s.previous.free()
		return err
	}
	return nil
}

// writePrevious sorts the previous run, and appends it to the file.
func (s *Spool) writePrevious() error {
	start, err := s.file.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}

	index := s.Reserve.NewMeter()
	defer index.Release()

	sorted, err := s.previous.sorted(&index)
	if err != nil {
		return err
	}
	if err := writeRun(s.file, sorted); err != nil {
		return err
	}
	end, err := s.file.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}

	s.spilled = append(s.spilled, io.NewSectionReader(s.file, start, end-start))
	return nil
}

func (s *Spool) waitForWriter() error {
	if s.writer == nil {
		return nil
	}
	return s.writer.Wait()
}

// Close frees the memory and the disk space.
func (s *Spool) Close() {
	if s.file != nil {
		_ = s.waitForWriter() // Nothing that it writes is needed any more.
		_ = s.file.Close()
	}
	*s = Spool{}
}

// Groups yields each group once, in bytewise order of ID. A group's slice of records is valid until the next group.
// A Spool can be iterated over only once.
func (s *Spool) Groups() iter.Seq2[Group, error] {
	return func(yield func(Group, error) bool) {
		if err := s.yieldGroups(yield); err != nil {
			yield(Group{}, fmt.Errorf("spool the upload: %w", err))
		}
	}
}

func (s *Spool) yieldGroups(yield func(Group, error) bool) error {
	// The last run never goes to disk. It is sorted while the one before it may still be being written.
	index := s.Reserve.NewMeter()
	last, err := s.current.sorted(&index)
	if err != nil {
		return err
	}
	if err := s.waitForWriter(); err != nil {
		return err
	}
	s.previous.free()

	// The runs on disk share about as much memory as one run took.
	bufferBytes := min(max(s.runBytes()/max(len(s.spilled), 1), minReadBytes), maxReadBytes)
	if err := index.Add(int64(bufferBytes * len(s.spilled))); err != nil {
		return err
	}

	var runs merger
	for _, section := range s.spilled {
		if err := runs.add(newDiskRun(section, bufferBytes)); err != nil {
			return err
		}
	}
	if err := runs.add(last); err != nil {
		return err
	}

	var sorter recordSorter
	memory := groupMemory{meter: s.Reserve.NewMeter()}
	for runs.hasMore() {
		size := runs.nextSize()
		if err := memory.reserve(size, 0); err != nil {
			return err
		}

		id, packed, err := runs.nextGroup()
		if err != nil {
			return err
		}

		records := countRecords(packed)
		if err := memory.reserve(size, records); err != nil {
			return err
		}

		if !yield(Group{ID: id, Records: sorter.sort(packed, records), Bytes: size}, nil) {
			break
		}
	}
	return nil
}

// groupMemory reserves for the largest group so far, since the buffers for that one are reused.
type groupMemory struct {
	meter usage.Meter
	// kept is the size of the rows so far, up to maxKeptBytes.
	kept int64
	// largest is the most that one group has needed.
	largest int64
	// previousSize is that of the group before, which is still in use while the next is joined.
	previousSize int
}

// reserve is called for each group with its size, and again once its records have been counted.
func (m *groupMemory) reserve(size, records int) error {
	const (
		sortBytes = 2*40 + 8 // two Records and a key
		// A record becomes a struct in a row, and is encoded for Postgres.
		structBytes, encodedBytes = 64, 64
		// step spares most groups a call of Reserve.
		step = 16 << 10
	)

	// A group's bytes are held once joined, and once encoded in a buffer that has grown by up to a quarter.
	m.largest = max(m.largest, int64(m.previousSize+size*9/4)+int64(records)*(sortBytes+structBytes+encodedBytes))
	if records > 0 {
		m.kept = min(m.kept+int64(size)+int64(records)*(structBytes+encodedBytes), maxKeptBytes)
		m.previousSize = size
	}

	return m.meter.Raise((m.largest + m.kept) / step * step)
}
