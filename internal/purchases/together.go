package purchases

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sort"
	"unsafe"

	"github.com/covisit/covisit/internal/contingency"
	"github.com/covisit/covisit/internal/rank"
	"github.com/covisit/covisit/internal/usage"
)

// Limits say which orders and pairs count.
type Limits struct {
	// MinSupport is how many orders must hold a pair for it to be listed.
	MinSupport int
	// MaxBasket is the most items that an order may have. A larger one is in no count at all.
	MaxBasket int
}

// Figure names what pairs are sorted by.
type Figure int

// The figures are the fields of [Pair].
const (
	ByScore Figure = iota
	ByTogether
	ByConfidence
	ByLift
)

// Pair describes an item b as seen from an item a, the anchor.
type Pair struct {
	Item int32
	// Together is the number of orders that hold both.
	Together int64
	// Confidence is together / orders(a).
	Confidence float64
	// Lift is together × all orders / (orders(a) × orders(b)).
	Lift float64
	// Score is the G² of the 2×2 table of the orders with and without each item. It is negative below chance.
	Score float64
}

// Row holds the counts of one anchor's pairs.
type Row struct {
	anchor                  int32
	anchorOrders, allOrders int64
	partners                []partner
}

// partner is an item that shares enough orders with the anchor.
type partner struct{ item, together, orders int32 }

// scratch is the working memory of one question. Only the slots that the question used are cleared after it, so its
// cost does not depend on the number of items.
type scratch struct {
	slots []int32 // by item; all 0 while in the pool
	used  []int32 // the items whose slots are not 0
}

const scratchBytesPerItem = 2 * numberBytes

func (m *Model) takeScratch() *scratch {
	if s, ok := m.scratches.Get().(*scratch); ok {
		return s
	}

	return &scratch{slots: make([]int32, len(m.habits)), used: make([]int32, 0, len(m.habits))}
}

func (m *Model) returnScratch(s *scratch) {
	for _, item := range s.used {
		s.slots[item] = 0
	}
	s.used = s.used[:0]

	m.scratches.Put(s)
}

// selectionBytes is the most that a candidate takes in a selection, whose buffer grows by appending, and in its answer.
const selectionBytes = int64(2*unsafe.Sizeof(rank.Entry[int32]{}) + unsafe.Sizeof(Pair{}))

// Row counts the pairs of an anchor, in time proportional to the sizes of the anchor's orders. An item that the model
// does not know has none. It reserves the memory of the row and of a call of Best, which the caller gives back.
func (m *Model) Row(ctx context.Context, anchor int32, limits Limits, reserve usage.Reserve) (Row, error) {
	return m.countRow(ctx, anchor, limits, reserve, selectionBytes)
}

// countRow reserves extraBytes for each partner, besides the partner's own.
func (m *Model) countRow(ctx context.Context, anchor int32, limits Limits, reserve usage.Reserve, extraBytes int64) (Row, error) {
	if m == nil || anchor < 0 || int(anchor) >= len(m.habits) {
		return Row{anchor: anchor}, nil
	}

	counted := m.ordersWithin(limits.MaxBasket)
	orders := m.holdersBelow(anchor, counted)

	s := m.takeScratch()
	defer m.returnScratch(s)

	if err := m.countItems(ctx, orders, s); err != nil {
		return Row{}, err
	}

	listed := func(item int32) bool { return item != anchor && int(s.slots[item]) >= limits.MinSupport }

	size := 0
	for _, item := range s.used {
		if listed(item) {
			size++
		}
	}

	meter := reserve.NewMeter()
	if err := meter.Set(int64(size) * (int64(unsafe.Sizeof(partner{})) + extraBytes)); err != nil {
		return Row{}, fmt.Errorf("counting what is bought together: %w", err)
	}

	partners := make([]partner, 0, size)
	for _, item := range s.used {
		if listed(item) {
			holders := m.holdersBelow(item, counted)
			partners = append(partners, partner{item: item, together: s.slots[item], orders: int32(len(holders))})
		}
	}

	return Row{anchor: anchor, anchorOrders: int64(len(orders)), allOrders: int64(counted), partners: partners}, nil
}

// ordersWithin returns the number of orders of at most maxBasket items. They are the model's first.
func (m *Model) ordersWithin(maxBasket int) int32 {
	return int32(sort.Search(m.orders.len(), func(order int) bool { return len(m.orders.at(int32(order))) > maxBasket }))
}

// holdersBelow returns the orders that hold an item, of those whose numbers are below end.
func (m *Model) holdersBelow(item, end int32) []int32 {
	holders := m.holders.at(item)
	if int(end) == m.orders.len() {
		return holders
	}

	count, _ := slices.BinarySearch(holders, end)

	return holders[:count]
}

// countItems leaves in each item's slot how many of the orders hold it.
func (m *Model) countItems(ctx context.Context, orders []int32, s *scratch) error {
	const checkEvery = 1024

	for i, order := range orders {
		if i%checkEvery == 0 && ctx.Err() != nil {
			return ctx.Err()
		}

		for _, item := range m.orders.at(order) {
			if s.slots[item] == 0 {
				s.used = append(s.used, item)
			}
			s.slots[item]++
		}
	}

	return nil
}

// Best returns up to limit pairs, best first, with ties to the lower number. Skip, if not nil, names the items to leave
// out. It may be called again for more, and does not count again.
func (r Row) Best(by Figure, limit int, skip func(item int32) bool) []Pair {
	var top rank.Top[int32]
	top.Reset(limit, math.Inf(-1))

	for i, p := range r.partners {
		offer(&top, rank.Entry[int32]{Item: p.item, Ref: int32(i), Score: r.figure(p, by)}, skip)
	}

	best := top.Best()
	pairs := make([]Pair, len(best))
	for i, selected := range best {
		p := r.partners[selected.Ref]
		pairs[i] = Pair{
			Item:       p.item,
			Together:   int64(p.together),
			Confidence: r.figure(p, ByConfidence),
			Lift:       r.figure(p, ByLift),
			Score:      r.figure(p, ByScore),
		}
	}

	return pairs
}

// offer asks skip, which may be costly, only about an entry that could be kept.
func offer(top *rank.Top[int32], entry rank.Entry[int32], skip func(item int32) bool) {
	if top.Admits(entry.Item, entry.Score) && (skip == nil || !skip(entry.Item)) {
		top.Add(entry)
	}
}

// figure returns one of a pair's figures. A ratio is a single division of whole numbers, so equal fractions tie.
func (r Row) figure(p partner, f Figure) float64 {
	together, orders := int64(p.together), int64(p.orders)

	switch f {
	case ByTogether:
		return float64(together)
	case ByConfidence:
		return float64(together) / float64(r.anchorOrders)
	case ByLift:
		return float64(together*r.allOrders) / float64(r.anchorOrders*orders)
	default:
		return contingency.Table{Both: together, Row: r.anchorOrders, Column: orders, All: r.allOrders}.LLR()
	}
}

// Scored is an item with a score.
type Scored struct {
	Item  int32
	Score float64
}

// Sum holds, for each item that is in the row of any of several anchors, the sum of its scores there. An anchor may
// itself be in another's row.
type Sum struct {
	rows   []Row // by anchor, each with its partners by item
	totals []Scored
}

// Sum counts the rows of some anchors, and adds up their scores. An anchor that is named twice counts once. It reserves
// the memory of the sum and of a call of Best, which the caller gives back, after an error too.
func (m *Model) Sum(ctx context.Context, anchors []int32, limits Limits, reserve usage.Reserve) (Sum, error) {
	if m == nil {
		return Sum{}, nil
	}

	// How a sum rounds depends on the order of its terms, which must not depend on the caller's.
	anchors = slices.Compact(slices.Sorted(slices.Values(anchors)))

	rows := make([]Row, len(anchors))
	for i, anchor := range anchors {
		row, err := m.countRow(ctx, anchor, limits, reserve, 0)
		if err != nil {
			return Sum{}, err
		}

		slices.SortFunc(row.partners, func(a, b partner) int { return cmp.Compare(a.item, b.item) })
		rows[i] = row
	}

	totals, err := m.addRows(ctx, rows, reserve)
	if err != nil {
		return Sum{}, err
	}

	return Sum{rows: rows, totals: totals}, nil
}

func (m *Model) addRows(ctx context.Context, rows []Row, reserve usage.Reserve) ([]Scored, error) {
	s := m.takeScratch()
	defer m.returnScratch(s)

	// An item's slot holds its place among the totals, plus one.
	for _, row := range rows {
		for _, p := range row.partners {
			if s.slots[p.item] == 0 {
				s.used = append(s.used, p.item)
				s.slots[p.item] = int32(len(s.used))
			}
		}
	}

	meter := reserve.NewMeter()
	if err := meter.Set(int64(len(s.used)) * (int64(unsafe.Sizeof(Scored{})) + selectionBytes)); err != nil {
		return nil, fmt.Errorf("adding up what is bought together: %w", err)
	}

	totals := make([]Scored, len(s.used))
	for _, row := range rows {
		if err := ctx.Err(); err != nil {
			return nil, err
		}

		for _, p := range row.partners {
			total := &totals[s.slots[p.item]-1]
			total.Item = p.item
			total.Score += row.figure(p, ByScore)
		}
	}

	return totals, nil
}

// Best is like [Row.Best], by the summed scores. Those may be 0 or negative.
func (s Sum) Best(limit int, skip func(item int32) bool) []Scored {
	var top rank.Top[int32]
	top.Reset(limit, math.Inf(-1))

	for _, total := range s.totals {
		offer(&top, rank.Entry[int32]{Item: total.Item, Score: total.Score}, skip)
	}

	best := top.Best()
	scored := make([]Scored, len(best))
	for i, selected := range best {
		scored[i] = Scored{Item: selected.Item, Score: selected.Score}
	}

	return scored
}

// Terms returns the anchors whose rows have an item, each with the item's score there, the largest first.
func (s Sum) Terms(item int32) []Scored {
	var terms []Scored
	for _, row := range s.rows {
		i, found := slices.BinarySearchFunc(row.partners, item, func(p partner, item int32) int {
			return cmp.Compare(p.item, item)
		})
		if found {
			terms = append(terms, Scored{Item: row.anchor, Score: row.figure(row.partners[i], ByScore)})
		}
	}

	slices.SortStableFunc(terms, func(a, b Scored) int { return cmp.Compare(b.Score, a.Score) })

	return terms
}
