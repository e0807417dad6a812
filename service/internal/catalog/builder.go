package catalog

import (
	"context"
	"fmt"
	"math"
	"sync/atomic"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/property"
	"github.com/covisit/covisit/store"
)

const (
	// chunkBytes is the size from which a chunk takes no more rows.
	chunkBytes = 256 << 10

	// noTime stands for a time that is not known. It is before every other.
	noTime = math.MinInt64
)

var lastSerial atomic.Uint64

// A builder fills a segment whose number of rows is known, so that each column is allocated once.
type builder struct {
	segment *segment
	// chunk is the one that rows are being added to.
	chunk []byte

	reservation *memory.Reservation
	// These are the parts of the reservation that the rows' text and the distinct categories may take.
	reservedForText, reservedForCategories int
}

// newBuilder adds the segment's memory to the reservation, and then allocates it.
func newBuilder(ctx context.Context, reservation *memory.Reservation, size segmentSize) (*builder, error) {
	if err := reservation.Grow(ctx, int64(size.bytes())); err != nil {
		return nil, fmt.Errorf("make room for %d items: %w", size.rows, err)
	}

	return &builder{reservation: reservation, reservedForText: size.textBytes, segment: &segment{
		serial:        lastSerial.Add(1),
		rows:          make([]rowHeader, 0, size.rows+1),
		surrogateKeys: make([]int64, 0, size.rows),
		addedAt:       make([]int64, 0, size.rows),
		memberships:   make([]int32, 0, size.memberships),
	}}, nil
}

// add appends a row from the database, whose properties have been packed.
func (b *builder) add(ctx context.Context, row store.CatalogRow, properties []byte) error {
	header := rowHeader{
		idLength:         uint16(len(row.ID)),
		titleLength:      uint32(len(row.Title)),
		propertiesLength: uint32(len(properties)),
		hidden:           row.Hidden,
	}

	addedAt := int64(noTime)
	if !row.AddedAt.IsZero() {
		addedAt = row.AddedAt.UnixMicro()
	}

	if err := b.startRow(ctx, header, row.SurrogateKey, addedAt); err != nil {
		return err
	}

	b.chunk = append(b.chunk, row.ID...)
	b.chunk = append(b.chunk, row.Title...)
	b.chunk = append(b.chunk, properties...)

	for _, name := range row.Categories {
		if err := b.addMembership(ctx, b.segment.categories.Add(name)); err != nil {
			return err
		}
	}

	return nil
}

// copyRow appends a row of another segment.
func (b *builder) copyRow(ctx context.Context, from *segment, row int32) error {
	if err := b.startRow(ctx, from.rows[row], from.surrogateKeys[row], from.addedAt[row]); err != nil {
		return err
	}

	b.chunk = append(b.chunk, from.text(row)...)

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

// startRow appends a row, and makes room for its text. It fills in the header's positions.
func (b *builder) startRow(ctx context.Context, header rowHeader, surrogateKey, addedAt int64) error {
	s := b.segment

	s.textBytes += int(header.textLength())
	if missing := s.textBytes - b.reservedForText; missing > 0 {
		more := missing + s.textBytes/32
		if err := b.reservation.Grow(ctx, int64(more)); err != nil {
			return fmt.Errorf("make room for the properties of %d items: %w", s.len(), err)
		}
		b.reservedForText += more
	}

	if len(b.chunk) >= chunkBytes {
		b.endChunk()
	}

	header.chunk = uint32(len(s.chunks))
	header.start = uint32(len(b.chunk))
	header.membershipStart = uint32(len(s.memberships))

	s.rows = append(s.rows, header)
	s.surrogateKeys = append(s.surrogateKeys, surrogateKey)
	s.addedAt = append(s.addedAt, addedAt)

	return nil
}

func (b *builder) endChunk() {
	b.segment.chunks = append(b.segment.chunks, string(b.chunk))
	b.chunk = b.chunk[:0]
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
	b.endChunk()
	s.rows = append(s.rows, rowHeader{membershipStart: uint32(len(s.memberships))})

	s.indexIDs()
	s.indexCategories()
	s.measureRanges()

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

// A valueRange bounds some numbers. That of no numbers has its low above its high.
type valueRange struct{ low, high float64 }

var emptyRange = valueRange{low: math.Inf(1), high: math.Inf(-1)}

func (r valueRange) union(other valueRange) valueRange {
	return valueRange{low: min(r.low, other.low), high: max(r.high, other.high)}
}

func (s *segment) measureRanges() {
	for row := range s.len() {
		for number, value := range s.properties(row).All {
			var x float64
			switch value.Type() {
			case property.Number:
				x = value.Number()
			case property.Time:
				x = float64(property.UnixMicro(value))
			default:
				continue
			}

			for len(s.ranges) <= number {
				s.ranges = append(s.ranges, emptyRange)
			}
			s.ranges[number] = s.ranges[number].union(valueRange{low: x, high: x})
		}
	}
}
