package nextitem

import (
	"math"
	"slices"
)

// key packs an item with a score that is not negative. A larger key has a higher score, or else a lower item.
type key uint64

func newKey(score float32, item int32) key {
	return key(math.Float32bits(score))<<32 | key(^uint32(item))
}

func (k key) item() int32 { return int32(^uint32(k)) }

func (k key) score() float32 { return math.Float32frombits(uint32(k >> 32)) }

// largest moves the n largest keys to the front, largest first, and returns them. The others stay behind them.
func largest(keys []key, n int) []key {
	if n <= 0 {
		return keys[:0]
	}

	front := keys
	if len(keys) > n+64 {
		front = shortlist(keys, n)
	}
	slices.Sort(front)
	slices.Reverse(front)

	return front[:min(n, len(front))]
}

// shortlist moves a few more than the n largest keys to the front, by a histogram of their leading bits.
func shortlist(keys []key, n int) []key {
	const (
		shift = 52 // leaves the exponent and three bits of the mantissa
		bins  = 1 << 11
	)

	var histogram [bins]int32
	var top key
	for _, k := range keys {
		histogram[k>>shift%bins]++
		top = max(top, k)
	}

	bin := top >> shift % bins
	for count := histogram[bin]; int(count) < n; count += histogram[bin] {
		bin--
	}

	kept := 0
	for i, k := range keys {
		if k >= bin<<shift {
			keys[i], keys[kept] = keys[kept], k
			kept++
		}
	}

	return keys[:kept]
}

// accumulator sums positive amounts by item, and lists the items that have any.
type accumulator struct {
	sums  []float32
	items []int32 // the first n are in use; one is spare, so that add needs no branch
	n     int
}

// newAccumulator makes room for sums of up to most of so many items.
func newAccumulator(items, most int) accumulator {
	return accumulator{sums: make([]float32, items), items: make([]int32, min(items, most)+1)}
}

// leastAmount is added to every amount, so that a sum of 0 always means an item that is not listed.
const leastAmount = 1e-20

func (a *accumulator) add(item int32, amount float32) {
	sum := a.sums[item]
	a.items[a.n] = item
	if math.Float32bits(sum) == 0 {
		a.n++
	}
	a.sums[item] = sum + (amount + leastAmount)
}

// addLinks adds each link's strength, times a weight. It is the innermost loop of serving.
func (a *accumulator) addLinks(links []link, weight float32) {
	sums, items, n := a.sums, a.items, a.n
	for i := range links {
		item := links[i].Item
		sum := sums[item]
		items[n] = item

		isNew := 0
		if math.Float32bits(sum) == 0 {
			isNew = 1
		}
		n += isNew
		sums[item] = sum + (weight*links[i].Strength + leastAmount)
	}
	a.n = n
}

func (a *accumulator) listed() []int32 { return a.items[:a.n] }

func (a *accumulator) reset() {
	for _, item := range a.listed() {
		a.sums[item] = 0
	}
	a.n = 0
}
