package catalog

import (
	"context"
	"crypto/sha256"
	"iter"
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/covisit/covisit/internal/rank"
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
	Holds(Record) bool
	// Err says why the answers of Holds cannot be trusted, if they cannot.
	Err() error
}

// ConditionKey is a digest of all that a condition depends on. Conditions with one key hold for the same records.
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
	usable   bool
	rows     []int32

	positions rank.Positions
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
// newCondition is called for each segment that has to be scanned.
func (c *Snapshot) Matches(ctx context.Context, key ConditionKey, newCondition func() Condition) *rank.Subset[string] {
	if !c.isWorthScanning(key) {
		return nil
	}

	parts := c.Parts()
	rows := make([][]int32, len(parts))
	matches := &rank.Subset[string]{Parts: make([]rank.Part[string], len(parts))}

	for i, p := range parts {
		entry := p.matchEntry(key)
		if !p.findMatches(ctx, key, entry, newCondition) {
			return nil
		}

		rows[i] = entry.rows
		matches.Size += len(entry.rows)
		matches.Parts[i] = rank.Part[string]{All: p.ids(entry.rows), Positions: &entry.positions}
	}

	matches.All = func(yield func(id string) bool) {
		for i, p := range parts {
			for _, row := range rows[i] {
				if !p.isDeleted(row) && !yield(p.id(row)) {
					return
				}
			}
		}
	}

	return matches
}

// ids yields the IDs of some rows, deleted or not.
func (s *segment) ids(rows []int32) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, row := range rows {
			if !yield(s.id(row)) {
				return
			}
		}
	}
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

// findMatches fills an entry, unless that has been done, and reports whether it has the rows. Those never change again.
func (p Part) findMatches(ctx context.Context, key ConditionKey, entry *matchEntry, newCondition func() Condition) bool {
	entry.scanning.Lock()
	defer entry.scanning.Unlock()

	if entry.scanned {
		return entry.usable
	}

	condition := newCondition()
	rows, few := p.scan(condition)
	if ctx.Err() != nil {
		return false
	}

	// A condition that is too costly for a scan would be so again.
	entry.scanned = true
	entry.usable = few && condition.Err() == nil
	if entry.usable {
		entry.rows = rows
		p.weighEntry(key, entry, 2*cap(rows)) // Their positions take as much again.
	}

	return entry.usable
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

	for cache.rows > max(int(s.len()), 3*fewMatches) {
		cache.entries.RemoveOldest()
	}
}
