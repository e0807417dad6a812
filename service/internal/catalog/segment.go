package catalog

import (
	"context"
	"fmt"
	"hash/maphash"
	"math/bits"
	"strings"
	"unsafe"

	"github.com/covisit/covisit/internal/ids"
	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/store"
)

// A segment holds the records of some items, which are numbered as rows from 0. It never changes once it is built.
//
// Each field is a column or an index over the rows. But for the names of categories they hold no pointers, so the
// garbage collector has nothing to scan, however many items there are. A further field of a record is one more column,
// to be counted in segmentSize and filled by the builder's two ways of adding a row.
type segment struct {
	// rows has one more element than there are rows, which marks where the last one's text and memberships end.
	rows []rowHeader
	// text is each row's ID and then its title.
	text          string
	surrogateKeys []int64

	// slots is a hash table of the IDs, probed linearly and at most half full. A slot holds a row plus 1, or 0 if free.
	slots []int32

	// memberships has the numbers of each row's categories, in the order in which they were uploaded.
	categories  ids.Table
	memberships []int32
	// members is the inverted index: the rows of category c are members[memberStarts[c]:memberStarts[c+1]], ascending.
	members      []int32
	memberStarts []int
}

// A rowHeader has together what every look-up of an item needs, so that it misses the processor's cache only once.
type rowHeader struct {
	textStart, membershipStart int
	idLength                   int32
	hidden                     bool
}

// hashSeed differs in each process, so that nobody can craft an upload whose IDs collide.
var hashSeed = maphash.MakeSeed()

func hashID(id string) uint64 { return maphash.String(hashSeed, id) }

func (s *segment) len() int32 { return int32(len(s.surrogateKeys)) }

func (s *segment) id(row int32) string {
	header := s.rows[row]

	return s.text[header.textStart : header.textStart+int(header.idLength)]
}

func (s *segment) title(row int32) string {
	header := s.rows[row]

	return s.text[header.textStart+int(header.idLength) : s.rows[row+1].textStart]
}

func (s *segment) categoriesOf(row int32) []int32 {
	return s.memberships[s.rows[row].membershipStart:s.rows[row+1].membershipStart]
}

func (s *segment) membersOf(category int32) []int32 {
	return s.members[s.memberStarts[category]:s.memberStarts[category+1]]
}

// find returns the row of an ID, given its hash.
func (s *segment) find(id string, hash uint64) (row int32, found bool) {
	row = *s.slotOf(id, hash) - 1

	return row, row >= 0
}

// slotOf returns the ID's slot, or the free one where it belongs.
func (s *segment) slotOf(id string, hash uint64) *int32 {
	// The high half of this product spreads hashes over any number of slots, without a division.
	size := uint64(len(s.slots))
	i, _ := bits.Mul64(hash, size)

	for s.slots[i] != 0 && s.id(s.slots[i]-1) != id {
		i++
		if i == size {
			i = 0
		}
	}

	return &s.slots[i]
}

func (s *segment) bytes() int {
	size := segmentSize{rows: int(s.len()), textBytes: len(s.text), memberships: len(s.memberships)}

	return size.bytes() + s.categoryBytes()
}

// categoryBytes is the memory that grows with the number of distinct categories.
func (s *segment) categoryBytes() int {
	// Each has a start in the index, and its name is an allocation that is rounded up.
	const bytesPerCategory = 8 + 8

	return s.categories.Bytes() + bytesPerCategory*s.categories.Len()
}

// A segmentSize is what is known of a segment before it is built.
type segmentSize struct{ rows, textBytes, memberships int }

// bytes is the segment's memory, but for its categoryBytes.
func (z segmentSize) bytes() int {
	const (
		bytesPerRow        = int(unsafe.Sizeof(rowHeader{})) + 8 + 2*4 // With a surrogate key and two slots.
		bytesPerMembership = 4 + 4                                     // By row, and by category.
	)

	return int(unsafe.Sizeof(segment{})) + bytesPerRow*(z.rows+1) + z.textBytes + bytesPerMembership*z.memberships
}

// A builder fills a segment whose size is known, so that each column is allocated once.
type builder struct {
	segment *segment
	text    strings.Builder

	reservation *memory.Reservation
	// reservedForCategories is the part of the reservation that the distinct categories may take.
	reservedForCategories int
}

// newBuilder adds the segment's memory to the reservation, and then allocates it.
func newBuilder(ctx context.Context, reservation *memory.Reservation, size segmentSize) (*builder, error) {
	if err := reservation.Grow(ctx, int64(size.bytes())); err != nil {
		return nil, fmt.Errorf("make room for %d items: %w", size.rows, err)
	}

	b := &builder{reservation: reservation, segment: &segment{
		rows:          make([]rowHeader, 0, size.rows+1),
		surrogateKeys: make([]int64, 0, size.rows),
		memberships:   make([]int32, 0, size.memberships),
	}}
	b.text.Grow(size.textBytes)

	return b, nil
}

// add appends a row from the database.
func (b *builder) add(ctx context.Context, row store.CatalogRow) error {
	b.startRow(row.SurrogateKey, len(row.ID), row.Hidden)
	b.text.Write(row.ID)
	b.text.Write(row.Title)

	for _, name := range row.Categories {
		if err := b.addMembership(ctx, b.segment.categories.Add(name)); err != nil {
			return err
		}
	}

	return nil
}

// copyRow appends a row of another segment.
func (b *builder) copyRow(ctx context.Context, from *segment, row int32) error {
	id := from.id(row)
	b.startRow(from.surrogateKeys[row], len(id), from.rows[row].hidden)
	b.text.WriteString(id)
	b.text.WriteString(from.title(row))

	for _, category := range from.categoriesOf(row) {
		name := from.categories.Name(category)
		number, known := b.segment.categories.Number(name)
		if !known {
			number = b.segment.categories.Append(name)
		}

		if err := b.addMembership(ctx, number); err != nil {
			return err
		}
	}

	return nil
}

func (b *builder) startRow(surrogateKey int64, idLength int, hidden bool) {
	s := b.segment
	s.surrogateKeys = append(s.surrogateKeys, surrogateKey)
	s.rows = append(s.rows, rowHeader{
		textStart: b.text.Len(), membershipStart: len(s.memberships), idLength: int32(idLength), hidden: hidden,
	})
}

// addMembership puts the last row in a category. How many distinct ones there are is not known ahead, so it keeps
// twice their memory reserved, which leaves their table room for its next doubling.
func (b *builder) addMembership(ctx context.Context, category int32) error {
	const step = 16 << 10

	b.segment.memberships = append(b.segment.memberships, category)

	missing := 2*b.segment.categoryBytes() - b.reservedForCategories
	if missing <= 0 {
		return nil
	}

	if err := b.reservation.Grow(ctx, int64(missing+step)); err != nil {
		return fmt.Errorf("make room for %d categories: %w", b.segment.categories.Len(), err)
	}
	b.reservedForCategories += missing + step

	return nil
}

// finish builds the indexes, and returns the segment.
func (b *builder) finish() *segment {
	s := b.segment
	s.text = b.text.String()
	s.rows = append(s.rows, rowHeader{textStart: len(s.text), membershipStart: len(s.memberships)})

	s.indexIDs()
	s.indexCategories()

	return s
}

func (s *segment) indexIDs() {
	s.slots = make([]int32, 2*int(s.len())+1)
	for row := range s.len() {
		id := s.id(row)
		*s.slotOf(id, hashID(id)) = row + 1
	}
}

// indexCategories inverts the memberships with a counting sort.
func (s *segment) indexCategories() {
	// memberStarts first holds where each category's members end.
	s.memberStarts = make([]int, s.categories.Len()+1)
	for _, category := range s.memberships {
		s.memberStarts[category]++
	}
	for category := range s.categories.Len() {
		s.memberStarts[category+1] += s.memberStarts[category]
	}

	// Filling each category from its end moves that to its start.
	s.members = make([]int32, len(s.memberships))
	for row := s.len() - 1; row >= 0; row-- {
		for _, category := range s.categoriesOf(row) {
			s.memberStarts[category]--
			s.members[s.memberStarts[category]] = row
		}
	}
}
