package compute

import (
	"fmt"
	"slices"
)

// Baskets records which basket holds which item. It is immutable and safe for concurrent use.
type Baskets struct {
	members matrix // each basket's items, ascending
	holders matrix // each item's baskets, ascending

	dense *denseRows // nil unless the baskets come from Indexed
}

// NewBaskets returns the baskets in which basket b holds members[starts[b]:starts[b+1]]: distinct items,
// in any order. It takes ownership of both slices and may reorder members.
func NewBaskets(items int, starts []int, members []int32) (*Baskets, error) {
	m := matrix{starts: starts, columns: members}
	if err := m.check(items, "basket", "item"); err != nil {
		return nil, fmt.Errorf("malformed baskets: %w", err)
	}

	return &Baskets{members: m, holders: m.sortAndTranspose(items)}, nil
}

// NewBasketsByItem is [NewBaskets] from the other side: item i is in the baskets
// holders[starts[i]:starts[i+1]].
func NewBasketsByItem(baskets int, starts []int, holders []int32) (*Baskets, error) {
	m := matrix{starts: starts, columns: holders}
	if err := m.check(baskets, "item", "basket"); err != nil {
		return nil, fmt.Errorf("malformed baskets: %w", err)
	}

	return &Baskets{members: m.sortAndTranspose(baskets), holders: m}, nil
}

// Len returns the number of baskets.
func (b *Baskets) Len() int { return b.members.rows() }

// Items returns the number of items, including any that no basket holds.
func (b *Baskets) Items() int { return b.holders.rows() }

func (b *Baskets) hasItem(item int32) bool { return item >= 0 && int(item) < b.Items() }

// Holders returns the baskets that hold item, ascending. The caller must not change them.
func (b *Baskets) Holders(item int32) []int32 { return slices.Clip(b.holders.row(item)) }

// Bytes returns the memory that b occupies.
func (b *Baskets) Bytes() int {
	bytes := b.members.bytes() + b.holders.bytes()
	if b.dense != nil {
		bytes += b.dense.bytes(b.Items())
	}

	return bytes
}
