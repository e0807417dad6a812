package live

import "unsafe"

// key is what a table can be keyed by.
type key interface {
	comparable
	hash() uint64
}

// idPair is a key made of two ids.
type idPair struct{ a, b id }

func (k id) hash() uint64     { return mix(uint64(k)) }
func (k idPair) hash() uint64 { return mix(uint64(k.a)<<32 | uint64(k.b)) }

// mix scrambles a number, so that consecutive ones differ both in their low bits, which choose a slot, and in their
// high bits, which choose a shard.
func mix(x uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15 // 2⁶⁴ over the golden ratio

	x = (x ^ x>>32) * odd
	x = (x ^ x>>32) * odd

	return x ^ x>>32
}

// table is a hash table with linear probing, in which an absent key has the value zero. Unlike a built-in map, it
// leaves no tombstones and it shrinks, so keys can come and go without end at no cost in memory.
//
// Its methods take the key's hash from the caller, who has often needed it already to choose a shard.
type table[K key] struct {
	slots []slot[K] // none, or a power of two of them
	used  int
}

// slot is empty while its value is zero.
type slot[K key] struct {
	key   K
	value uint32
}

const minSlots = 4

// find returns the index of k's slot, or of the empty slot where it belongs. The table must have slots.
func (t *table[K]) find(k K, hash uint64) int {
	mask := len(t.slots) - 1
	i := int(hash) & mask
	for t.slots[i].value != 0 && t.slots[i].key != k {
		i = (i + 1) & mask
	}

	return i
}

func (t *table[K]) get(k K, hash uint64) uint32 {
	if t.used == 0 {
		return 0
	}

	return t.slots[t.find(k, hash)].value
}

// peek reads the slot where a search for this hash would begin, to bring it into the processor's cache.
func (t *table[K]) peek(hash uint64) uint32 {
	if t.used == 0 {
		return 0
	}

	return t.slots[int(hash)&(len(t.slots)-1)].value
}

// locate is find for a caller who is about to store: it gives an empty table its first slots.
func (t *table[K]) locate(k K, hash uint64) int {
	if t.slots == nil {
		t.resize(minSlots)
	}

	return t.find(k, hash)
}

// store writes at the index that locate gave for k. A value of zero removes the key. The table doubles when it is over
// three quarters full, and halves when it is under a fifth.
func (t *table[K]) store(i int, k K, value uint32) {
	present := t.slots[i].value != 0
	t.slots[i] = slot[K]{k, value}

	switch {
	case !present && value != 0:
		t.used++
		if t.used*4 > len(t.slots)*3 {
			t.resize(len(t.slots) * 2)
		}
	case present && value == 0:
		t.closeGap(i)
		t.used--
		if t.used*5 < len(t.slots) && len(t.slots) > minSlots {
			t.resize(len(t.slots) / 2)
		}
	}
}

// full reports whether one more key would double the table.
func (t *table[K]) full() bool { return (t.used+1)*4 > len(t.slots)*3 }

// closeGap repairs the table after a slot has been emptied (backward-shift deletion). A search stops at an empty
// slot, so each later key whose search passes the gap is moved into it, which leaves a new gap to repair.
func (t *table[K]) closeGap(gap int) {
	mask := len(t.slots) - 1
	for i := (gap + 1) & mask; t.slots[i].value != 0; i = (i + 1) & mask {
		// The mask makes distances wrap around the end of the table.
		distanceFromHome := (i - int(t.slots[i].key.hash())) & mask
		distanceFromGap := (i - gap) & mask

		if distanceFromHome >= distanceFromGap {
			t.slots[gap] = t.slots[i]
			t.slots[i] = slot[K]{}
			gap = i
		}
	}
}

func (t *table[K]) resize(size int) {
	old := t.slots
	t.slots = make([]slot[K], size)

	for _, s := range old {
		if s.value != 0 {
			t.slots[t.find(s.key, s.key.hash())] = s
		}
	}
}

func (t *table[K]) bytes() int { return len(t.slots) * sizeOf[slot[K]]() }

const (
	shardBits  = 8
	shardCount = 1 << shardBits
	// maxUnsharded is how many keys a table holds in one part. It keeps a small counter small.
	maxUnsharded = 2048
)

func shardIndex(hash uint64) uint64 { return hash >> (64 - shardBits) }

// shardedTable is a table that splits into many parts once it is large. Each part resizes by itself, so no one write
// has to move millions of keys.
type shardedTable[K key] struct {
	whole  table[K]
	shards *[shardCount]table[K] // nil until the table has split
	slots  int                   // in all
}

// shard returns the part that k belongs in, and k's hash.
func (s *shardedTable[K]) shard(k K) (*table[K], uint64) {
	hash := k.hash()
	if s.shards == nil {
		return &s.whole, hash
	}

	return &s.shards[shardIndex(hash)], hash
}

func (s *shardedTable[K]) get(k K) uint32 {
	t, hash := s.shard(k)
	return t.get(k, hash)
}

func (s *shardedTable[K]) set(k K, value uint32) {
	t, hash := s.shard(k)

	slotsBefore := len(t.slots)
	t.store(t.locate(k, hash), k, value)
	if t.used == 0 {
		t.slots = nil
	}
	s.slots += len(t.slots) - slotsBefore

	if s.whole.used > maxUnsharded {
		s.split()
	}
}

func (s *shardedTable[K]) remove(k K) { s.set(k, 0) }

func (s *shardedTable[K]) split() {
	slots := s.whole.slots
	*s = shardedTable[K]{shards: new([shardCount]table[K])}

	for _, moved := range slots {
		if moved.value != 0 {
			s.set(moved.key, moved.value)
		}
	}
}

func (s *shardedTable[K]) bytes() int {
	if s.shards == nil {
		return s.slots * sizeOf[slot[K]]()
	}

	return s.slots*sizeOf[slot[K]]() + sizeOf[[shardCount]table[K]]()
}

func sizeOf[T any]() int {
	var zero T
	return int(unsafe.Sizeof(zero))
}
