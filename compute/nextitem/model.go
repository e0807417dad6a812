// Package nextitem predicts the item of a user's next goal event.
package nextitem

import "slices"

// Model is a trained model. It never changes, is safe for concurrent use, and holds nothing of any user.
type Model struct {
	profile profile
	types   []string

	// By item.
	counts []int64
	priors []priors
	links  [][]link

	popular []key // every item, the most popular first
}

// Items returns the number of items.
func (m *Model) Items() int { return len(m.counts) }

// Type returns the number of a type for [Event.Type]. All the names that training did not meet share one number.
func (m *Model) Type(name string) uint8 {
	if number := slices.Index(m.types, name); number >= 0 {
		return uint8(number)
	}

	return otherType
}

// Count returns an item's number of positive events in training.
func (m *Model) Count(item int32) int64 {
	if item < 0 || int(item) >= len(m.counts) {
		return 0
	}

	return m.counts[item]
}

// Bytes returns the memory that the model takes.
func (m *Model) Bytes() int {
	total := 4096 + len(m.counts)*(8+priorCount+24+8)
	for _, links := range m.links {
		total += len(links) * linkBytes
	}

	return total
}
