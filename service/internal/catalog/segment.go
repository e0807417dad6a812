package catalog

import (
	"hash/maphash"
	"math/bits"
	"unsafe"

	"github.com/covisit/covisit/internal/ids"
	"github.com/covisit/covisit/internal/property"
)

// A segment holds the records of some items, which are numbered as rows from 0. The records never change once it is
// built.
//
// Each field is a column or an index over the rows. But for the names of categories they hold no pointers, so the
// garbage collector has nothing to scan, however many items there are. A further field of a record is one more column,
// to be counted in segmentSize and filled by the builder's two ways of adding a row.
type segment struct {
	// serial tells the segment from every other in the process.
	serial uint64

	// rows has one more element than there are rows, which marks where the last one's memberships end.
	rows []rowHeader
	// chunks have each row's ID, title and packed properties, one after the other. Finding an item by its ID so brings
	// the rest into the processor's cache. The size of packed properties is not known ahead, so they are not one string.
	chunks        []string
	textBytes     int
	surrogateKeys []int64
	// addedAt has the Unix microseconds of each row's first upload, or noTime.
	addedAt []int64

	// slots is a hash table of the IDs, probed linearly and at most half full. A slot holds a row plus 1, or 0 if free.
	slots []int32

	// memberships has the numbers of each row's categories, in the order in which they were uploaded.
	categories  ids.Table
	memberships []int32
	// members is the inverted index: the rows of category c are members[memberStarts[c]:memberStarts[c+1]], ascending.
	members      []int32
	memberStarts []int

	// ranges bounds the values of each number or time property, by the property's number.
	ranges []valueRange

	// These are made when they are first needed.
	newest  newestOrder
	matches matchCache
}

// A rowHeader has together what every look-up of an item needs, so that it misses the processor's cache only once.
type rowHeader struct {
	chunk, start                  uint32
	titleLength, propertiesLength uint32
	membershipStart               uint32
	idLength                      uint16
	hidden                        bool
}

func (h *rowHeader) textLength() uint32 {
	return uint32(h.idLength) + h.titleLength + h.propertiesLength
}

// hashSeed differs in each process, so that nobody can craft an upload whose IDs collide.
var hashSeed = maphash.MakeSeed()

func hashID(id string) uint64 { return maphash.String(hashSeed, id) }

func (s *segment) len() int32 { return int32(len(s.surrogateKeys)) }

// text returns a row's ID, title and packed properties.
func (s *segment) text(row int32) string {
	header := &s.rows[row]

	return s.chunks[header.chunk][header.start:][:header.textLength()]
}

func (s *segment) id(row int32) string {
	header := &s.rows[row]

	return s.chunks[header.chunk][header.start:][:header.idLength]
}

func (s *segment) title(row int32) string {
	header := &s.rows[row]

	return s.text(row)[header.idLength:][:header.titleLength]
}

func (s *segment) properties(row int32) property.Packed {
	header := &s.rows[row]

	return property.Packed(s.text(row)[uint32(header.idLength)+header.titleLength:])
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

// firstSlot returns where the search for an ID with this hash starts.
func (s *segment) firstSlot(hash uint64) uint64 {
	// The high half of this product spreads hashes over any number of slots, without a division.
	position, _ := bits.Mul64(hash, uint64(len(s.slots)))

	return position
}

// slotOf returns the ID's slot, or the free one where it belongs.
func (s *segment) slotOf(id string, hash uint64) *int32 {
	size := uint64(len(s.slots))
	i := s.firstSlot(hash)

	for s.slots[i] != 0 && s.id(s.slots[i]-1) != id {
		i++
		if i == size {
			i = 0
		}
	}

	return &s.slots[i]
}

func (s *segment) bytes() int {
	size := segmentSize{rows: int(s.len()), textBytes: s.textBytes, memberships: len(s.memberships)}

	return size.bytes() + s.categoryBytes()
}

// categoryBytes is the memory that grows with the number of distinct categories.
func (s *segment) categoryBytes() int {
	// Each has a start in the index, and its name is an allocation that is rounded up.
	const bytesPerCategory = 8 + 8

	return s.categories.Bytes() + bytesPerCategory*s.categories.Len()
}

// A segmentSize is what is known of a segment before it is built. Its textBytes may be too few.
type segmentSize struct{ rows, textBytes, memberships int }

// bytes is the segment's memory, but for its categoryBytes.
func (z segmentSize) bytes() int {
	const (
		// A row also has a surrogate key, a time, two slots, a place among the newest, and room in the cache of matches.
		bytesPerRow        = int(unsafe.Sizeof(rowHeader{})) + 8 + 8 + 2*4 + 4 + 4
		bytesPerMembership = 4 + 4 // By row, and by category.
	)

	return int(unsafe.Sizeof(segment{})) + bytesPerRow*(z.rows+1) + z.textBytes + bytesPerMembership*z.memberships
}
