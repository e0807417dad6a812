package compute

import (
	"context"
	"math"

	"github.com/covisit/covisit/compute/internal/simd"
)

// costModel chooses among ways of counting that all give the same answer. Its unit is one increment of
// one counter.
type costModel struct {
	tile      float64 // the cost of adding one basket's tile to a row
	scan      float64 // the cost of reading one counter in a scan, against that of tracking it when touched
	maxNarrow int     // the most baskets that a row may have, if it is to be counted in bytes
	minHuge   int     // the size from which a basket is worth looking items up in, instead of reading it through
}

var defaultCosts = func() costModel {
	if simd.Vectors {
		return costModel{tile: 6, scan: 0.25, maxNarrow: math.MaxUint8, minHuge: 2048}
	}
	return costModel{tile: 60, scan: 0.75, maxNarrow: math.MaxUint8, minHuge: 2048}
}()

// pairIndex is the baskets arranged for counting pairs. All workers share it, and only read it.
//
// It numbers the items afresh by popularity: an item's rank is 0 if the most baskets hold it. So the busiest counters
// share cache lines, and each sorted basket has its popular items first and its rare ones last. The rows and columns
// of C are ranks wherever pairs are counted.
type pairIndex struct {
	baskets *Baskets
	costs   costModel
	items   []int32 // by rank
	ranks   []int32 // by item
	ranked  matrix  // each basket's ranks, ascending
	rowSums []int   // by rank: the sum of the row of C, which is also the increments that counting it takes

	// The ranks are cut into bands of simd.TileColumns. For the first few bands, tiles[band][basket] is a bitmap of
	// the ranks in that band which the basket holds. Vector code adds those up faster than it could increment.
	tiles      [][]simd.Tile
	tiledShare float64 // the share of all increments that tiles can replace

	hugeBaskets map[int32]bitset // by basket, for the very large: its ranks
	largestHuge int              // the size of the largest of those

	narrowRanks []uint16 // the columns of ranked in 16 bits; nil unless indexNarrowRanks has made them

	// shortcuts has the memory of tiles and narrowRanks. They only save time, so they are made only if there is room.
	shortcuts account
}

func newPairIndex(ctx context.Context, b *Baskets, costs costModel, memory *ledger) (*pairIndex, error) {
	x := &pairIndex{baskets: b, costs: costs, shortcuts: account{ledger: memory}}
	essentials := &account{ledger: memory}

	if err := x.rankItems(ctx, essentials); err != nil {
		return nil, err
	}
	if err := x.indexHugeBaskets(essentials); err != nil {
		return nil, err
	}
	x.indexTiles(ctx)

	return x, ctx.Err()
}

func (x *pairIndex) rankItems(ctx context.Context, memory *account) error {
	b := x.baskets

	// The scratch space is that of the two counting sorts.
	scratch := bytesOf(b.Len(), 2*intBytes)
	if err := memory.grow(bytesOf(b.Items(), 4+4+intBytes) + bytesOf(len(b.members.columns), 4) + scratch); err != nil {
		return err
	}
	defer memory.free(scratch)

	x.items = b.holders.longestFirst()

	x.ranks = make([]int32, b.Items())
	x.rowSums = make([]int, b.Items())
	for rank, item := range x.items {
		if err := ctx.Err(); err != nil {
			return err
		}

		x.ranks[item] = int32(rank)
		for _, basket := range b.holders.row(item) {
			x.rowSums[rank] += b.members.size(basket)
		}
	}

	x.ranked = matrix{starts: b.members.starts, columns: make([]int32, len(b.members.columns))}
	b.holders.transposeInto(x.ranked, func(rank int32) int32 { return x.items[rank] })

	return nil
}

// indexTiles makes tiles for one band after another, for as long as they pay and take no more than 16 bytes for each
// entry of the baskets. It stops early if memory is refused or ctx ends.
func (x *pairIndex) indexTiles(ctx context.Context) {
	const tileBytes, entriesPerTile = simd.TileColumns / 8, 4

	allIncrements := sumAsFloat(x.rowSums)
	for first := 0; first < len(x.items); first += simd.TileColumns {
		if (len(x.tiles)+1)*x.baskets.Len() > len(x.ranked.columns)/entriesPerTile {
			return
		}

		// C is symmetric, so the increments in a band's columns are the sums of its rows.
		end := min(first+simd.TileColumns, len(x.items))
		increments := sumAsFloat(x.rowSums[first:end])
		if !x.tilesPay(first, increments) {
			return
		}
		if ctx.Err() != nil || x.shortcuts.grow(bytesOf(x.baskets.Len(), tileBytes)) != nil {
			return
		}

		tiles := make([]simd.Tile, x.baskets.Len())
		for rank := first; rank < end; rank++ {
			for _, basket := range x.holders(int32(rank)) {
				tiles[basket].Add(rank - first)
			}
		}
		x.tiles = append(x.tiles, tiles)
		x.tiledShare += increments / allIncrements
	}
}

// tilesPay reports whether the band that starts at rank first is quicker to count by tiles than by its increments.
func (x *pairIndex) tilesPay(first int, increments float64) bool {
	const basketCost = 40 // of reading a basket's list of ranks at all

	// Each basket's tile is added once for each of its members.
	if increments > x.costs.tile*float64(len(x.ranked.columns)) {
		return true
	}

	// With tiles up to the last column, the lists need not be read, which pays for a few sparse bands.
	bandsLeft := float64((x.width() - first) / simd.TileColumns)
	return bandsLeft*x.costs.tile <= basketCost
}

func sumAsFloat(values []int) float64 {
	sum := 0.0
	for _, value := range values {
		sum += float64(value)
	}

	return sum
}

// indexHugeBaskets gives a bitset to each very large basket, at no more than 32 bytes for each of its members.
func (x *pairIndex) indexHugeBaskets(memory *account) error {
	minSize := max(x.costs.minHuge, len(x.items)/256)

	x.hugeBaskets = make(map[int32]bitset)
	for basket := range int32(x.ranked.rows()) {
		size := x.ranked.size(basket)
		if size < minSize {
			continue
		}

		if err := memory.grow(bytesOf(bitsetWords(len(x.items)), 8)); err != nil {
			return err
		}
		x.hugeBaskets[basket] = newBitset(len(x.items), x.ranked.row(basket))
		x.largestHuge = max(x.largestHuge, size)
	}

	return nil
}

// indexNarrowRanks makes the 16-bit copy of the ranks, unless it exists, they do not fit, or tiles do most of the
// work. Only shortlisting reads the copy, so it is made on demand, before any worker starts.
func (x *pairIndex) indexNarrowRanks() {
	if x.narrowRanks != nil || len(x.items) > simd.NarrowColumns || x.tiledShare > 0.5 {
		return
	}
	if x.shortcuts.grow(bytesOf(len(x.ranked.columns), 2)) != nil {
		return
	}

	x.narrowRanks = make([]uint16, len(x.ranked.columns))
	for i, rank := range x.ranked.columns {
		x.narrowRanks[i] = uint16(rank)
	}
}

// dropShortcuts lets the tiles and the narrow ranks go. No worker may be running.
func (x *pairIndex) dropShortcuts() {
	x.tiles = nil
	x.tiledShare = 0
	x.narrowRanks = nil
}

// holders returns the baskets that hold the item of a rank.
func (x *pairIndex) holders(rank int32) []int32 { return x.baskets.holders.row(x.items[rank]) }

// heldItems returns the number of items that some basket holds. They have the first ranks.
func (x *pairIndex) heldItems() int {
	n := len(x.items)
	for n > 0 && x.rowSums[n-1] == 0 {
		n--
	}

	return n
}

// popularityPowers returns, by rank, the number of baskets that hold an item, raised to a power.
func (x *pairIndex) popularityPowers(exponent float64) []float64 {
	byItem := x.baskets.holders.sizePowers(exponent)

	byRank := make([]float64, len(x.items))
	for rank, item := range x.items {
		byRank[rank] = byItem[item]
	}

	return byRank
}

// rowCost estimates the work of a row: its increments, and a fixed amount for selecting the best.
func (x *pairIndex) rowCost(row int32) int { return x.rowSums[row] + 4096 }

// width is the number of columns, rounded up to whole tiles.
func (x *pairIndex) width() int {
	return (len(x.items) + simd.TileColumns - 1) / simd.TileColumns * simd.TileColumns
}

// isSparse reports whether tracking the columns that a row touches is cheaper than scanning them all.
func (x *pairIndex) isSparse(row int32) bool {
	return float64(x.rowSums[row]) < x.costs.scan*float64(len(x.items))
}

// isNarrow reports whether a row can be counted with 8-bit counters and 16-bit ranks, of which more stay in the cache.
// No count exceeds the row's number of baskets.
func (x *pairIndex) isNarrow(row int32) bool {
	return x.narrowRanks != nil && len(x.holders(row)) <= x.costs.maxNarrow
}

// dominantHugeBasket returns the huge basket that makes up over half of a row's increments, if there is one.
func (x *pairIndex) dominantHugeBasket(row int32) (basket int32, ok bool) {
	half := x.rowSums[row] / 2
	if half >= x.largestHuge {
		return 0, false
	}

	for _, basket := range x.holders(row) {
		if x.ranked.size(basket) > half {
			return basket, x.hugeBaskets[basket] != nil
		}
	}

	return 0, false
}
