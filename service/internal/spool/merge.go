package spool

import (
	"cmp"
	"errors"
	"io"
	"math/bits"
	"slices"
	"strings"
)

// A merger joins sorted runs into one series of groups. It reads a group's records only when its turn comes.
type merger struct {
	cursors []cursor // one for each run that has groups left, in the order of compareCursors
	runs    int
}

// A cursor is a run, and the group that it has reached.
type cursor struct {
	reader groupReader
	run    int // earlier runs have lower numbers
	id     string
	size   int
}

func compareCursors(a, b cursor) int {
	return cmp.Or(strings.Compare(a.id, b.id), cmp.Compare(a.run, b.run))
}

// add takes one more run, whose records arrived after those of the runs before it.
func (m *merger) add(reader groupReader) error {
	m.runs++
	return m.advance(cursor{reader: reader, run: m.runs})
}

// advance moves a cursor that is not in the list to its run's next group, and inserts it unless the run has ended.
func (m *merger) advance(c cursor) error {
	var err error
	c.id, c.size, err = c.reader.next()
	if errors.Is(err, io.EOF) {
		return nil
	}
	if err != nil {
		return err
	}

	i, _ := slices.BinarySearchFunc(m.cursors, c, compareCursors)
	m.cursors = slices.Insert(m.cursors, i, c)
	return nil
}

func (m *merger) hasMore() bool { return len(m.cursors) > 0 }

// nextSize returns the size of the packed records that nextGroup will return.
func (m *merger) nextSize() int {
	size := 0
	for _, c := range m.cursors {
		if c.id != m.cursors[0].id {
			break
		}
		size += c.size
	}
	return size
}

// nextGroup returns the group with the lowest ID, with its packed records from all runs in their order of arrival.
func (m *merger) nextGroup() (id string, packed Fields, err error) {
	id = m.cursors[0].id

	var joined strings.Builder
	joined.Grow(m.nextSize())

	for m.hasMore() && m.cursors[0].id == id {
		c := m.cursors[0]
		m.cursors = slices.Delete(m.cursors, 0, 1)

		if err := c.reader.copyRecords(&joined); err != nil {
			return "", "", err
		}
		if err := m.advance(c); err != nil {
			return "", "", err
		}
	}
	return id, Fields(joined.String()), nil
}

// A recordSorter unpacks and sorts the records of one group after another, reusing its memory.
type recordSorter struct {
	arrived  []Record
	sortKeys []uint64
	sorted   []Record
}

// sort returns a group's records by key and then by arrival. They are valid until the next call.
//
// Integers compare and move much faster than records. So it sorts one integer for each record, which has the start of
// the record's key in its high bits and the record's index in its low bits. Only records whose high bits are equal
// must then be compared in full.
func (s *recordSorter) sort(packed Fields, records int) []Record {
	// Old records would keep their group's bytes from being freed.
	clear(s.arrived)
	clear(s.sorted)

	s.arrived = slices.Grow(s.arrived[:0], records)
	s.sortKeys = slices.Grow(s.sortKeys[:0], records)
	s.sorted = slices.Grow(s.sorted[:0], records)

	s.unpack(packed)
	indexMask := uint64(1)<<bits.Len(uint(len(s.arrived))) - 1

	for i := range s.arrived {
		s.sortKeys = append(s.sortKeys, keyPrefix(s.arrived[i].Key)&^indexMask|uint64(i))
	}
	slices.Sort(s.sortKeys)

	tieStart := 0
	for i, sortKey := range s.sortKeys {
		s.sorted = append(s.sorted, s.arrived[sortKey&indexMask])

		tiedWithNext := i+1 < len(s.sortKeys) && s.sortKeys[i+1]&^indexMask == sortKey&^indexMask
		if tiedWithNext {
			continue
		}
		if i > tieStart {
			slices.SortFunc(s.sorted[tieStart:], compareRecords)
		}
		tieStart = i + 1
	}
	return s.sorted
}

func countRecords(packed Fields) (records int) {
	for ; len(packed) > 0; records++ {
		packed.Text() // the key
		packed.Text() // the payload
	}
	return records
}

func (s *recordSorter) unpack(packed Fields) {
	for len(packed) > 0 {
		key := packed.Text()
		payload := packed.Text()
		s.arrived = append(s.arrived, Record{Key: key, Fields: Fields(payload), Arrival: len(s.arrived)})
	}
}

// keyPrefix returns a key's first eight bytes, padded with zeros, as an integer that orders as they do.
func keyPrefix(key string) uint64 {
	var prefix uint64
	for i := range min(len(key), 8) {
		prefix |= uint64(key[i]) << ((56 - 8*i) & 63) // The mask spares the compiler's checks of the shift.
	}
	return prefix
}

func compareRecords(a, b Record) int {
	order := strings.Compare(a.Key, b.Key)
	if order != 0 {
		return order
	}
	return a.Arrival - b.Arrival
}
