package nextitem

import (
	"slices"

	"github.com/covisit/covisit/internal/nextitem/internal/neural"
)

const (
	sliceBytes = 24
	termBytes  = 16
	// itemBytes is what a model takes for an item beside its links and terms.
	itemBytes = 8 + priorCount + sliceBytes + 8
	// fixedBytes is more than a model's profile and ranker take.
	fixedBytes = 64 << 10
)

// Model is a trained model. It never changes, is safe for concurrent use, and holds nothing of any user.
type Model struct {
	profile profile
	record  record
	types   []string

	// By item, without those that were added since training.
	counts []int64
	priors []priors
	links  [][]link

	popular []key // the same items, the most popular first

	content    content
	warm, cold table    // by term: some of its items with visits, and some without
	appeals    []appeal // by term
	added      additions

	ranker *neural.Network // nil for the fixed sum
}

// Items returns the number of items.
func (m *Model) Items() int { return len(m.counts) + len(m.added.terms) }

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
	total := fixedBytes + len(m.counts)*itemBytes + m.content.bytes() + m.signalBytes() + m.added.bytes()
	for _, name := range m.types {
		total += len(name)
	}

	return total
}

// signalBytes returns the memory of what is built anew for each fold, beside the arrays by item.
func (m *Model) signalBytes() int {
	total := m.warm.bytes() + m.cold.bytes() + len(m.appeals)*appealBytes
	for _, links := range m.links {
		total += len(links) * linkBytes
	}

	return total
}

func (m *Model) terms() int { return len(m.content.ids) + m.added.newTerms }

func (m *Model) linksOf(item int32) []link {
	if int(item) >= len(m.links) {
		return nil
	}

	return m.links[item]
}

func (m *Model) priorsOf(item int32) *priors {
	if int(item) >= len(m.priors) {
		return &coldPriors
	}

	return &m.priors[item]
}

func (m *Model) isCold(item int32) bool { return m.priorsOf(item)[priorCold] != 0 }

func (m *Model) vectorOf(item int32) []entry {
	if int(item) >= len(m.counts) {
		return m.added.vectors.row(item - int32(len(m.counts)))
	}

	return m.content.vectors.row(item)
}

// popularAt returns the item at a place in the order of popularity.
func (m *Model) popularAt(place int) key {
	if place >= len(m.popular) {
		return newKey(0, int32(place))
	}

	return m.popular[place]
}
