// Package spool holds an upload's records until they are stored, and hands them back grouped and sorted: ratings by
// user, dishes by restaurant. It is an external merge sort, so its memory is bounded whatever the upload's size.
//
// Start with [Spool]. run.go has the runs, in memory and on disk. merge.go joins them, and sorts the records of each
// group. payload.go packs a record's fields into bytes.
package spool

import (
	"cmp"
	"fmt"
	"io"
	"iter"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/covisit/covisit/internal/panics"
)

const defaultRunBytes = 16 << 20

// Spool collects records, and writes them to disk as sorted runs when there are many. Its zero value is ready.
type Spool struct {
	// Dir takes the runs. Empty means the system's folder for temporary files.
	Dir string
	// RunBytes is the size of a run. One run fills while the one before it is sorted and written.
	RunBytes int

	current run

	// While writer runs, nothing else may change the members below it, or read spilled.
	writer   *errgroup.Group
	previous run
	file     *os.File
	spilled  []*io.SectionReader // the runs in file
}

// Group is the records that share an ID, in bytewise order of key and then in order of arrival.
type Group struct {
	ID      string
	Records []Record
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

	s.current.add(group, key, payload)
	return nil
}

func (s *Spool) runBytes() int { return cmp.Or(s.RunBytes, defaultRunBytes) }

// spill starts to write the current run to disk in the background, and begins a new one.
func (s *Spool) spill() error {
	if s.file == nil {
		if err := s.createFile(); err != nil {
			return err
		}
	}
	if err := s.waitForWriter(); err != nil {
		return err
	}

	// The run that has just been written lends its memory to the new one.
	written := s.previous
	s.previous = s.current
	s.current = run{data: written.data[:0], spanStarts: written.spanStarts[:0]}

	s.writer = &errgroup.Group{}
	s.writer.Go(func() error { return panics.Catch(s.writePrevious) })

	// One huge record, such as a text, can make a run far larger than planned. Two such must not be held at once.
	if s.previous.memoryBytes() > 2*s.runBytes() {
		err := s.waitForWriter()
		s.previous = run{}
		return err
	}
	return nil
}

// createFile unlinks the file at once, so that it cannot outlive a server that is killed.
func (s *Spool) createFile() error {
	file, err := os.CreateTemp(s.Dir, "covisit-upload-")
	if err != nil {
		return err
	}
	s.file = file
	return os.Remove(file.Name())
}

// writePrevious sorts the previous run, and appends it to the file.
func (s *Spool) writePrevious() error {
	start, err := s.file.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	if err := writeRun(s.file, s.previous.sorted()); err != nil {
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
		// Errors do not matter, since nothing in the file is needed any more.
		_ = s.waitForWriter()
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
	last := s.current.sorted()
	if err := s.waitForWriter(); err != nil {
		return err
	}
	s.previous = run{}

	var runs merger
	for _, section := range s.spilled {
		if err := runs.add(newDiskRun(section)); err != nil {
			return err
		}
	}
	if err := runs.add(last); err != nil {
		return err
	}

	var sorter recordSorter
	for runs.hasMore() {
		id, packed, err := runs.nextGroup()
		if err != nil {
			return err
		}
		if !yield(Group{ID: id, Records: sorter.sort(packed)}, nil) {
			break
		}
	}
	return nil
}
