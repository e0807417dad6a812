package catalog

import "runtime"

// prefetchBatch is how many items' look-ups overlap. The processor can wait for about a dozen cache lines at once.
const prefetchBatch = 32

// Prefetch brings the records of some items into the processor's cache, for a caller that is about to look them all up.
//
// A look-up in a large catalog misses the cache four times, and each miss must wait for the one before. Here each step is
// taken for many items in turn, so that their misses overlap.
func (c *Snapshot) Prefetch(ids []string) {
	if len(c.parts) == 0 {
		return
	}

	// The oldest segment is mostly the only large one.
	for start := 0; start < len(ids); start += prefetchBatch {
		c.parts[0].prefetch(ids[start:min(start+prefetchBatch, len(ids))])
	}
}

func (s *segment) prefetch(ids []string) {
	const cacheLine = 64

	var (
		positions [prefetchBatch]uint64
		rows      [prefetchBatch]int32
		// sum takes what is read, or the compiler would leave the reads out.
		sum byte
	)

	for _, id := range ids {
		sum += id[0]
	}
	for i, id := range ids {
		positions[i] = s.firstSlot(hashID(id))
	}

	// A slot may be free or another item's. Reading the wrong row then only costs a little time.
	for i := range ids {
		rows[i] = max(s.slots[positions[i]]-1, 0)
	}
	for _, row := range rows[:len(ids)] {
		sum += byte(s.rows[row].idLength)
	}
	for _, row := range rows[:len(ids)] {
		text := s.text(row)
		sum += text[0] + text[min(cacheLine, len(text)-1)]
	}

	runtime.KeepAlive(sum)
}
