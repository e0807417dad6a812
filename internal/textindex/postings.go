package textindex

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/covisit/covisit/internal/usage"
)

// postings has a list of rows for each of a segment's terms, which are numbered from 0. It never changes.
//
// A list is the gaps between its rows, as varints. Where that would take half as much as a bit for each of the
// segment's rows, it is such a bitmap instead, in which a row can be tested at once. So its length tells which it is.
type postings struct {
	rows   int32
	data   []byte
	starts []uint32
}

func (p *postings) bytes() int { return len(p.data) + 4*len(p.starts) }

func bitmapWords(rows int32) int { return (int(rows) + 63) / 64 }

func (p *postings) list(term int32) postingList {
	data := p.data[p.starts[term]:p.starts[term+1]]

	return postingList{data: data, isBitmap: len(data) == 8*bitmapWords(p.rows)}
}

// A postingList is the rows that have one term.
type postingList struct {
	data     []byte
	isBitmap bool
}

// word returns the bits of 64 rows. It and has are for a bitmap.
func (l postingList) word(i int) uint64 { return binary.LittleEndian.Uint64(l.data[8*i:]) }

func (l postingList) has(row int32) bool { return l.data[row/8]&(1<<(row%8)) != 0 }

// each visits the rows in ascending order.
func (l postingList) each(visit func(row int32)) {
	if !l.isBitmap {
		for c := newCursor(l.data); c.row != noRow; c.advance() {
			visit(c.row)
		}

		return
	}

	for i := range len(l.data) / 8 {
		for word := l.word(i); word != 0; word &= word - 1 {
			visit(int32(64*i + bits.TrailingZeros64(word)))
		}
	}
}

// markIn sets the rows' bits in a bitmap of all the segment's rows.
func (l postingList) markIn(bitmap []uint64) {
	if l.isBitmap {
		for i := range bitmap {
			bitmap[i] |= l.word(i)
		}

		return
	}

	for c := newCursor(l.data); c.row != noRow; c.advance() {
		bitmap[c.row/64] |= 1 << (c.row % 64)
	}
}

// noRow is where a cursor stands after the last row.
const noRow = math.MaxInt32

// A cursor walks a list of gaps.
type cursor struct {
	rest []byte
	row  int32
}

func newCursor(gaps []byte) cursor {
	c := cursor{rest: gaps, row: -1}
	c.advance()

	return c
}

func (c *cursor) advance() {
	gap, size := binary.Uvarint(c.rest)
	c.rest = c.rest[size:]
	c.row += int32(gap)

	if size == 0 {
		c.row = noRow
	}
}

// ErrTooLarge says that a segment has more words than an index can hold.
var ErrTooLarge = errors.New("the index would take over 4 GiB")

// A postingsBuilder takes the terms of one row after another. It keeps them in a log until it knows the size of every
// list, and so allocates all lists at once.
type postingsBuilder struct {
	row   int32
	lists []listSize
	// log has each row's terms plus 1 and then a 0, as varints. It is in chunks, so that it grows without being copied.
	log [][]byte

	logMeter, listsMeter, resultMeter usage.Meter
	// err is the first failure to reserve memory.
	err error
}

type listSize struct {
	// nextRow is the last row that has the term, plus 1.
	nextRow int32
	bytes   uint32
}

func newPostingsBuilder(reserve usage.Reserve) *postingsBuilder {
	return &postingsBuilder{logMeter: reserve.NewMeter(), listsMeter: reserve.NewMeter(), resultMeter: reserve.NewMeter()}
}

// add gives the present row a term, which may be the next that has no list yet. A repeat has no effect.
func (b *postingsBuilder) add(term int32) {
	if int(term) == len(b.lists) {
		b.lists = append(b.lists, listSize{})
	}

	list := &b.lists[term]
	if list.nextRow > b.row {
		return
	}

	gap := b.row + 1 - list.nextRow
	list.bytes += uint32(bits.Len32(uint32(gap))+6) / 7
	list.nextRow = b.row + 1

	b.write(uint64(term) + 1)
}

func (b *postingsBuilder) write(number uint64) {
	const firstChunk, largestChunk = 1 << 10, 1 << 20

	last := len(b.log) - 1
	if last < 0 || cap(b.log[last])-len(b.log[last]) < binary.MaxVarintLen32 {
		size := min(firstChunk<<min(len(b.log), 10), largestChunk)
		b.fail(b.logMeter.Add(int64(size)))
		b.log = append(b.log, make([]byte, 0, size))
		last++
	}

	b.log[last] = binary.AppendUvarint(b.log[last], number)
}

func (b *postingsBuilder) fail(err error) {
	if b.err == nil {
		b.err = err
	}
}

// endRow goes on to the next row. It returns an error if the builder has run out of memory.
func (b *postingsBuilder) endRow() error {
	b.write(0)
	b.row++

	// The lists are copied when they grow.
	b.fail(b.listsMeter.Raise(2 * int64(cap(b.lists)) * int64(unsafe.Sizeof(listSize{}))))

	return b.err
}

// finish returns the lists, and gives back all other memory. renumbered, unless nil, has a new number for each term.
func (b *postingsBuilder) finish(renumbered []int32) (postings, error) {
	defer b.logMeter.Release()
	defer b.listsMeter.Release()

	numberOf := func(term int) int32 {
		if renumbered == nil {
			return int32(term)
		}

		return renumbered[term]
	}

	p, err := b.allocate(numberOf)
	if err != nil {
		return postings{}, err
	}

	// From here on, a list's size is how much of it has been written.
	clear(b.lists)

	row := int32(0)
	for _, chunk := range b.log {
		for len(chunk) > 0 {
			number, size := binary.Uvarint(chunk)
			chunk = chunk[size:]

			if number == 0 {
				row++
				continue
			}

			term := int(number - 1)
			b.lists[term].appendTo(p.list(numberOf(term)), row)
		}
	}

	return p, nil
}

func (b *postingsBuilder) allocate(numberOf func(term int) int32) (postings, error) {
	bitmapBytes := uint32(8 * bitmapWords(b.row))

	total := int64(0)
	for i := range b.lists {
		list := &b.lists[i]
		if 2*list.bytes >= bitmapBytes {
			list.bytes = bitmapBytes
		}

		total += int64(list.bytes)
	}

	if total > math.MaxUint32 {
		return postings{}, ErrTooLarge
	}
	if err := b.resultMeter.Set(total + 4*int64(len(b.lists)+1)); err != nil {
		return postings{}, err
	}

	p := postings{rows: b.row, data: make([]byte, total), starts: make([]uint32, len(b.lists)+1)}
	for term, list := range b.lists {
		p.starts[numberOf(term)+1] = list.bytes
	}
	for term := range b.lists {
		p.starts[term+1] += p.starts[term]
	}

	return p, nil
}

func (written *listSize) appendTo(list postingList, row int32) {
	if list.isBitmap {
		list.data[row/8] |= 1 << (row % 8)
		return
	}

	written.bytes += uint32(binary.PutUvarint(list.data[written.bytes:], uint64(row+1-written.nextRow)))
	written.nextRow = row + 1
}

// isSet reports whether a bitmap has a row. A nil bitmap has none.
func isSet(bitmap []uint64, row int32) bool {
	return bitmap != nil && bitmap[row/64]&(1<<(row%64)) != 0
}

func isEmpty(bitmap []uint64) bool {
	return !slices.ContainsFunc(bitmap, func(word uint64) bool { return word != 0 })
}
