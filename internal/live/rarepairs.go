package live

// rarePairs counts the pairs that few baskets hold. Most pairs are rare, and most of a Counter's memory is here, so
// this is a hash table like those of table.go but more compact: a slot is 8 bytes, and a part grows by half.
type rarePairs struct {
	// whole holds all the pairs until there are enough to be worth shards.
	whole       rareShard
	shards      *[shardCount]rareShard
	used, slots int
}

// rareShard is a hash table with linear probing, of any number of slots.
type rareShard struct {
	slots []rareSlot
	used  int
}

// rareSlot packs two item ids and, in its lowest bits, their count. It is zero while it is empty.
type rareSlot uint64

const (
	countBits = 4
	idBits    = 30

	maxRareCount = 1<<countBits - 1
	// maxItemID is more items than 100 GB hold.
	maxItemID = 1<<idBits - 1

	rareSlotBytes = 8
	minRareSlots  = 8
)

// rareKey returns the pair's slot with a count of zero.
func rareKey(pair idPair) rareSlot {
	return rareSlot(pair.a)<<(idBits+countBits) | rareSlot(pair.b)<<countBits
}

func (s rareSlot) key() rareSlot { return s &^ maxRareCount }
func (s rareSlot) count() int    { return int(s & maxRareCount) }
func (s rareSlot) hash() uint64  { return mix(uint64(s.key())) }

func (r *rarePairs) shard(hash uint64) *rareShard {
	if r.shards == nil {
		return &r.whole
	}

	return &r.shards[shardIndex(hash)]
}

// firstSlot returns the slot where a search for the pair would begin, or nil. It does not read the slot.
func (r *rarePairs) firstSlot(pair idPair) *rareSlot {
	hash := rareKey(pair).hash()

	shard := r.shard(hash)
	if shard.used == 0 {
		return nil
	}

	return &shard.slots[shard.home(hash)]
}

// add changes a pair's count by delta, and returns the new count. It removes the pair if that is zero, or limit, which
// is at most maxRareCount + 1.
func (r *rarePairs) add(pair idPair, delta, limit int) int {
	key := rareKey(pair)
	hash := key.hash()

	shard := r.shard(hash)
	if shard.slots == nil {
		r.resize(shard, minRareSlots)
	}

	i := shard.find(key, hash)
	before := shard.slots[i].count()
	after := before + delta

	switch {
	case after > 0 && after < limit:
		shard.slots[i] = key | rareSlot(after)
		if before == 0 {
			r.added(shard)
		}
	case before > 0:
		shard.remove(i)
		r.removed(shard)
	}

	return after
}

// added records a new pair in a shard, which grows when it is over three quarters full.
func (r *rarePairs) added(shard *rareShard) {
	shard.used++
	r.used++

	switch {
	case shard.used*4 <= len(shard.slots)*3:
	case r.shards == nil && r.used > maxUnsharded:
		r.split()
	default:
		r.resize(shard, len(shard.slots)/2*3)
	}
}

// removed records that a shard has lost a pair. It halves when it is under a fifth full.
func (r *rarePairs) removed(shard *rareShard) {
	shard.used--
	r.used--

	if shard.used*5 < len(shard.slots) && len(shard.slots) >= 2*minRareSlots {
		r.resize(shard, len(shard.slots)/2)
	}
}

// split moves the pairs to shards. These start at different sizes, so that they do not all grow at the same moment.
func (r *rarePairs) split() {
	const smallest = 32

	pairs := r.whole.slots
	*r = rarePairs{shards: new([shardCount]rareShard)}

	for i := range r.shards {
		r.resize(&r.shards[i], smallest+smallest/2*i/shardCount)
	}

	for _, s := range pairs {
		if s != 0 {
			shard := r.shard(s.hash())
			shard.slots[shard.find(s.key(), s.hash())] = s
			r.added(shard)
		}
	}
}

func (r *rarePairs) resize(shard *rareShard, size int) {
	old := shard.slots
	shard.slots = make([]rareSlot, size)
	r.slots += size - len(old)

	for _, s := range old {
		if s != 0 {
			shard.slots[shard.find(s.key(), s.hash())] = s
		}
	}
}

func (r *rarePairs) bytes() int {
	if r.shards == nil {
		return r.slots * rareSlotBytes
	}

	return r.slots*rareSlotBytes + sizeOf[[shardCount]rareShard]()
}

// home returns the slot where a search begins. It scales the low half of the hash to the number of slots.
func (s *rareShard) home(hash uint64) int {
	return int(uint64(uint32(hash)) * uint64(len(s.slots)) >> 32)
}

func (s *rareShard) next(i int) int {
	if i+1 == len(s.slots) {
		return 0
	}

	return i + 1
}

// distance returns how many steps a search takes from one slot to another, around the end if need be.
func (s *rareShard) distance(from, to int) int {
	if to < from {
		return to - from + len(s.slots)
	}

	return to - from
}

// find returns the index of a key's slot, or of the empty slot where it belongs.
func (s *rareShard) find(key rareSlot, hash uint64) int {
	i := s.home(hash)
	for s.slots[i] != 0 && s.slots[i].key() != key {
		i = s.next(i)
	}

	return i
}

// remove empties a slot, and closes the gap as table.closeGap does.
func (s *rareShard) remove(gap int) {
	for i := s.next(gap); s.slots[i] != 0; i = s.next(i) {
		if s.distance(s.home(s.slots[i].hash()), i) >= s.distance(gap, i) {
			s.slots[gap] = s.slots[i]
			gap = i
		}
	}

	s.slots[gap] = 0
}
