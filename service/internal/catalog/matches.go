package catalog

import (
	"crypto/sha256"
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// A filter that few items pass makes a list try very many. It is then cheaper to scan the catalog once, and to keep the
// rows that pass with each segment. Segments outlive changes, so a change costs only the scan of a small new one.

const (
	// The matches of a condition are kept if they are at most this share of a segment's rows, or at most fewMatches.
	// Where more pass, a list soon finds enough of them by itself.
	matchShare = 16
	fewMatches = 2048

	// scanSpeedup is about how many rows can be scanned in the time that it takes to find one by its ID and test it.
	scanSpeedup = 4

	// entryRows is what an entry of a cache counts as, in rows of 4 bytes, besides its matches.
	entryRows = 64
)

// Condition is a test of an item's record.
type Condition interface {
	// Key is equal for two conditions only if they hold for the same records.
	Key() ConditionKey
	Holds(Record) bool
	// Err says why the answers of Holds cannot be trusted, if they cannot.
	Err() error
}

// ConditionKey is a digest of all that a condition depends on.
type ConditionKey [sha256.Size]byte

// matchCache has what one segment knows of the conditions that were last asked about. Its memory is about 4 bytes for
// each of the segment's rows. It is safe for concurrent use.
type matchCache struct {
	mu      sync.Mutex
	entries *simplelru.LRU[ConditionKey, *matchEntry]
	rows    int
}

type matchEntry struct {
	// These two are guarded by the cache's lock. rejections counts the items that lists have tried in vain, and weight
	// is the entry's share of the cache's rows.
	rejections, weight int

	// scanning makes callers wait for one scan, rather than each make their own. It guards the rest.
	scanning sync.Mutex
	scanned  bool
	tooMany  bool
	rows     []int32
}

// CountRejections records that a list has tried that many items for which a condition does not hold.
func (c *Snapshot) CountRejections(key ConditionKey, rejections int) {
	if len(c.parts) == 0 {
		return
	}

	// The oldest segment keeps the count, since it lasts longest.
	oldest := c.parts[0]
	entry := oldest.matchEntry(key)

	oldest.matches.mu.Lock()
	defer oldest.matches.mu.Unlock()

	entry.rejections += rejections
}

// Matches returns the items for which a condition holds, or nil if they are many. It is also nil until the rejections
// have cost about as much as a scan does, so a condition that is used once, or on short lists, is never scanned for.
func (c *Snapshot) Matches(condition Condition) *Matches {
	key := condition.Key()
	if !c.isWorthScanning(key) {
		return nil
	}

	matches := &Matches{snapshot: c, rows: make([][]int32, len(c.parts))}
	for i, p := range c.Parts() {
		rows, few := p.matchingRows(key, condition)
		if !few {
			return nil
		}

		matches.rows[i] = rows
		matches.size += len(rows)
	}

	return matches
}

func (c *Snapshot) isWorthScanning(key ConditionKey) bool {
	if len(c.parts) == 0 {
		return false
	}

	cache := &c.parts[0].matches
	cache.mu.Lock()
	defer cache.mu.Unlock()

	if cache.entries == nil {
		return false
	}

	entry, known := cache.entries.Get(key)

	return known && scanSpeedup*entry.rejections >= c.Len()
}

// matchingRows returns the rows for which a condition holds, deleted or not, and whether they are few enough to list.
func (p Part) matchingRows(key ConditionKey, condition Condition) (rows []int32, few bool) {
	entry := p.matchEntry(key)
	entry.scanning.Lock()
	defer entry.scanning.Unlock()

	if entry.scanned {
		return entry.rows, !entry.tooMany
	}

	rows, few = p.scan(condition)
	if condition.Err() != nil {
		return nil, false
	}

	entry.scanned = true
	entry.tooMany = !few
	entry.rows = rows
	p.weighEntry(key, entry, cap(rows))

	return rows, few
}

func (p Part) scan(condition Condition) (rows []int32, few bool) {
	most := max(int(p.len())/matchShare, fewMatches)

	for row := range p.len() {
		if !condition.Holds(p.Record(row)) {
			continue
		}

		if len(rows) == most {
			return nil, false
		}
		rows = append(rows, row)
	}

	return rows, true
}

// matchEntry returns the segment's entry for a condition, and adds one if there is none.
func (s *segment) matchEntry(key ConditionKey) *matchEntry {
	cache := &s.matches
	cache.mu.Lock()
	defer cache.mu.Unlock()

	if cache.entries == nil {
		// The bound is on rows and not on entries. NewLRU fails only for a number below 1.
		cache.entries, _ = simplelru.NewLRU(math.MaxInt, func(_ ConditionKey, removed *matchEntry) {
			cache.rows -= removed.weight
		})
	}

	entry, known := cache.entries.Get(key)
	if !known {
		entry = &matchEntry{}
		cache.entries.Add(key, entry)
		s.addWeight(entry, entryRows)
	}

	return entry
}

// weighEntry counts an entry's matches, unless the cache has dropped it meanwhile.
func (s *segment) weighEntry(key ConditionKey, entry *matchEntry, rows int) {
	s.matches.mu.Lock()
	defer s.matches.mu.Unlock()

	if cached, _ := s.matches.entries.Peek(key); cached == entry {
		s.addWeight(entry, rows)
	}
}

// addWeight drops the least recently used entries to make room. The caller holds the cache's lock.
func (s *segment) addWeight(entry *matchEntry, rows int) {
	cache := &s.matches
	entry.weight += rows
	cache.rows += rows

	for cache.rows > max(int(s.len()), 2*fewMatches) {
		cache.entries.RemoveOldest()
	}
}

// Matches is the items of a snapshot for which a condition holds.
type Matches struct {
	snapshot *Snapshot
	// rows has the matches in each of the snapshot's parts, with those that are deleted.
	rows [][]int32
	size int
}

// Size is at least the number of items.
func (m *Matches) Size() int { return m.size }

// All yields the ID of each item, in no particular order.
func (m *Matches) All(yield func(id string) bool) {
	for i, rows := range m.rows {
		p := &m.snapshot.parts[i]
		for _, row := range rows {
			if !p.isDeleted(row) && !yield(p.id(row)) {
				return
			}
		}
	}
}
