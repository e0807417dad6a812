// Package ids numbers opaque text IDs, so that the rest can work on dense integers.
package ids

import (
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"unsafe"
)

// Table gives each distinct ID a number, from 0 in order of appearance. Its zero value is empty and ready.
//
// It is asked once for every rating and every word, so it is a hash table of its own rather than a map. Most IDs are
// short enough to be kept in the slot itself, and looking one up then misses the cache once rather than twice.
type Table struct {
	slots     []slot   // probed linearly; a power of two in length, and at most half full
	names     []string // the IDs, by number
	nameBytes int
}

type slot struct {
	key    uint64 // 0 if the slot is free
	number int32
}

const (
	// maxShort is the most bytes that fit in a key beside its marker bit.
	maxShort = 7
	minSlots = 16
)

// The hash functions differ in each process, so that nobody can craft an upload whose IDs collide.
var (
	seed       = maphash.MakeSeed()
	multiplier = rand.Uint64() | 1
)

// keyOf returns an ID's key, which is never 0.
//
// A short ID's key is a 1 bit followed by its bytes, so equal keys mean equal IDs. A long ID's key is its hash with
// the top bit set, so it equals no short ID's, but it may equal another long one's.
func keyOf(id string) uint64 {
	if len(id) > maxShort {
		return maphash.String(seed, id) | 1<<63
	}

	key := uint64(1)
	for i := range len(id) {
		key = key<<8 | uint64(id[i])
	}

	return key
}

// find returns the ID's slot, or the free one where it belongs.
func (t *Table) find(key uint64, id string) *slot {
	// One multiplication would bunch consecutive IDs together under some multipliers. Folding the product's halves and
	// multiplying again, by 2⁶⁴ over the golden ratio, spreads them evenly under all.
	high, low := bits.Mul64(key, multiplier)
	mask := uint64(len(t.slots) - 1)

	for i := (high ^ low) * 0x9e3779b97f4a7c15 >> 32; ; i++ {
		s := &t.slots[i&mask]
		if s.key == 0 || (s.key == key && (len(id) <= maxShort || t.names[s.number] == id)) {
			return s
		}
	}
}

// Add returns the ID's number, giving it the next one if it has none. It allocates only for a new ID.
func (t *Table) Add(id []byte) int32 {
	//nolint:gosec // Number does not keep the string, so it need not be a copy.
	if number, known := t.Number(unsafe.String(unsafe.SliceData(id), len(id))); known {
		return number
	}

	return t.Append(string(id))
}

// Append numbers an ID that is known to be new.
func (t *Table) Append(id string) int32 {
	if 2*len(t.names) >= len(t.slots) {
		t.resize(max(minSlots, 2*len(t.slots)))
	}

	key := keyOf(id)
	number := int32(len(t.names))
	*t.find(key, id) = slot{key: key, number: number}

	t.names = append(t.names, id)
	t.nameBytes += len(id)

	return number
}

// Grow makes room for n more IDs at once, which is quicker than growing step by step.
func (t *Table) Grow(n int) {
	t.names = slices.Grow(t.names, n)

	slots := minSlots
	for slots < 2*(len(t.names)+n) {
		slots *= 2
	}
	if slots > len(t.slots) {
		t.resize(slots)
	}
}

func (t *Table) resize(slots int) {
	old := t.slots
	t.slots = make([]slot, slots)

	for _, s := range old {
		if s.key != 0 {
			*t.find(s.key, t.names[s.number]) = s
		}
	}
}

// Number returns the number of an ID that has one.
func (t *Table) Number(id string) (number int32, known bool) {
	if len(t.slots) == 0 {
		return 0, false
	}

	s := t.find(keyOf(id), id)
	return s.number, s.key != 0
}

// Name returns the ID that has a number.
func (t *Table) Name(number int32) string { return t.names[number] }

// Len is the number of IDs.
func (t *Table) Len() int { return len(t.names) }

// Bytes estimates the table's memory.
func (t *Table) Bytes() int {
	const stringSize, slotSize = 16, 16

	return t.nameBytes + stringSize*cap(t.names) + slotSize*len(t.slots)
}

// Sort renumbers the IDs in bytewise order, so that ties can go by number. It returns the new number of each old one.
func (t *Table) Sort() (renumbered []int32) {
	type numbered struct {
		name   string
		number int32
	}

	sorted := make([]numbered, len(t.names))
	for i, name := range t.names {
		sorted[i] = numbered{name, int32(i)}
	}
	slices.SortFunc(sorted, func(a, b numbered) int { return strings.Compare(a.name, b.name) })

	renumbered = make([]int32, len(sorted))
	for i, id := range sorted {
		renumbered[id.number] = int32(i)
		t.names[i] = id.name
	}

	for i, s := range t.slots {
		if s.key != 0 {
			t.slots[i].number = renumbered[s.number]
		}
	}

	return renumbered
}

// TableBytes returns about the most that a Table takes, with the IDs' own bytes, on its way to so many IDs. That
// includes the arrays which it has just outgrown.
func TableBytes(ids, idBytes int) int64 {
	const (
		slotBytes     = int(unsafe.Sizeof(slot{}))
		stringBytes   = int(unsafe.Sizeof(""))
		roundingBytes = 8
	)

	slots := 1
	for slots < 2*ids {
		slots *= 2
	}

	return int64(slotBytes*slots+stringBytes*ids)*3/2 + int64(idBytes+roundingBytes*ids)
}
