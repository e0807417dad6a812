package compute

import (
	"context"
	"math"
	"slices"

	"github.com/covisit/covisit/compute/internal/simd"
)

// tiers is how many ranges of ranks the tail is cut into. An item's maxima then fill one cache line.
const tiers = 16

// denseRows is the part of C that decides most lists, with upper bounds on the rest.
//
// Items are ranked by popularity. The first ranks are the head, and all others the tail. The best scores under counts
// mostly belong to the head, so its columns are kept, as a dense row for each item that is popular enough.
type denseRows struct {
	denseShape
	items []int32 // by rank
	ranks []int32 // by item

	// cells holds the head's columns of C, row after row. Rows and columns are ranks.
	cells []uint32

	// Tier t is the ranks from tierStarts[t] to before tierStarts[t+1]. No cell of C in a row and a tier exceeds
	// maxima[row][tier], but for the one on the diagonal.
	tierStarts [tiers + 1]int32
	maxima     [][tiers]uint32
	// tierEntries holds, for each tier, the sum of its items' numbers of baskets.
	tierEntries [tiers]int

	rowSums []int // by rank: the sum of the row of C, which is the additions that the item adds to the second pass
}

// denseShape says how much of C is kept. The zero value keeps none.
type denseShape struct {
	// head is the number of columns, and rows the number of rows, which is no smaller.
	head, rows int32
	// maxCounted is the most items of the tail that a basket may hold for its pairs to be counted for the maxima.
	maxCounted int
}

// IndexBytes returns the memory that [Baskets.Indexed] would add to the baskets, which is at most maxBytes, and how much
// more it would take while it works. Both are 0 if an index would not pay or would not fit.
func (b *Baskets) IndexBytes(maxBytes int) (kept, temporary int) {
	shape := b.denseShape(maxBytes)
	if shape.head == 0 {
		return 0, 0
	}

	tailEntries := 0
	for _, item := range b.holders.longestFirst()[shape.head:] {
		tailEntries += b.holders.size(item)
	}

	// The tiles are garbage by the time that the tail is counted, but may not have been collected.
	const tileBytes, bytesPerItem = simd.TileColumns / 8, 14 + 3*intBytes
	temporary = (tileBytes+2*intBytes)*b.Len() + 4*tailEntries + bytesPerItem*b.Items()

	return shape.bytes(b.Items()), temporary
}

// Indexed returns the same baskets with an index of at most maxBytes, which makes [Baskets.Recommend] and
// [Baskets.Explain] many times faster where most baskets overlap. Their results stay the same to the last bit.
//
// It returns b itself if [Baskets.IndexBytes] is 0, and the context's error if ctx ends first.
func (b *Baskets) Indexed(ctx context.Context, maxBytes int) (*Baskets, error) {
	shape := b.denseShape(maxBytes)
	if shape.head == 0 {
		return b, nil
	}

	return b.withDenseRows(ctx, shape)
}

// denseShape chooses the shape for a limit on memory. The rows never take more than the baskets themselves.
func (b *Baskets) denseShape(maxBytes int) denseShape {
	const (
		// Two passes of fewer additions take less time than the rest of a request.
		minAdditions = 400_000
		// Scoring the head must be this many times faster than the two passes. It is wasted if they have to take over.
		minSpeedup = 12
		// A row is kept if its sum is this many times its length. Any other is quick to work out from the baskets.
		minSumPerCell = 16

		widestHead, narrowestHead = 2 * simd.TileColumns, simd.TileColumns / 2
		maxCounted                = 2048
	)

	additions, meanSize := b.typicalQuery()
	if additions < minAdditions {
		return denseShape{}
	}

	maxBytes = min(maxBytes, b.members.bytes()+b.holders.bytes())
	maxCells := (maxBytes - denseShape{}.bytes(b.Items())) / 4

	byRank := b.holders.longestFirst()
	rowSum := func(rank int) float64 { return float64(b.holders.size(byRank[rank])) * meanSize }

	// If memory is short, the head narrows first, and only then are there fewer rows.
	for width := widestHead; width >= narrowestHead; width /= 2 {
		head := min(width, b.Items())

		rows := head
		for rows < b.Items() && rowSum(rows) >= float64(minSumPerCell*head) {
			rows++
		}
		if width == narrowestHead {
			rows = min(rows, maxCells/head)
		}
		if rows < head || rows*head > maxCells {
			continue
		}

		headAdditions := 0.0
		for rank, item := range byRank {
			cost := float64(head) / 2 // Cells that lie in a row are quicker to add than scattered ones.
			if rank >= rows {
				cost = rowSum(rank)
			}
			headAdditions += cost * float64(b.holders.size(item)) / float64(b.Len())
		}

		if headAdditions*minSpeedup <= additions {
			return denseShape{head: int32(head), rows: int32(rows), maxCounted: maxCounted}
		}
	}

	return denseShape{}
}

// typicalQuery estimates the additions of the two passes, if the preferences are a random basket's items. It also
// returns the mean size of the baskets that those reach, among which the large are more likely.
func (b *Baskets) typicalQuery() (additions, meanSize float64) {
	entries := float64(len(b.members.columns))
	if entries == 0 {
		return 0, 0
	}

	firstPass := b.holders.sumOfSquaredSizes() / float64(b.Len())
	meanSize = b.members.sumOfSquaredSizes() / entries

	return firstPass + min(firstPass*meanSize, entries), meanSize
}

// bytes returns the memory of dense rows of this shape.
func (s denseShape) bytes(items int) int {
	const bytesPerItem = 4 + 4 + 4*tiers + intBytes

	return 4*int(s.head)*int(s.rows) + bytesPerItem*items
}

func (b *Baskets) withDenseRows(ctx context.Context, shape denseShape) (*Baskets, error) {
	d := &denseRows{
		denseShape: shape,
		items:      b.holders.longestFirst(),
		ranks:      make([]int32, b.Items()),
		cells:      make([]uint32, int(shape.head)*int(shape.rows)),
		tierStarts: geometricTiers(shape.head, int32(b.Items())),
		maxima:     make([][tiers]uint32, b.Items()),
		rowSums:    make([]int, b.Items()),
	}

	for rank, item := range d.items {
		if err := ctx.Err(); err != nil {
			return nil, err
		}

		d.ranks[item] = int32(rank)
		for _, basket := range b.holders.row(item) {
			d.rowSums[rank] += b.members.size(basket)
		}
	}

	if err := d.countHead(ctx, b); err != nil {
		return nil, err
	}
	if err := d.countTail(ctx, b); err != nil {
		return nil, err
	}

	return &Baskets{members: b.members, holders: b.holders, dense: d}, nil
}

// geometricTiers cuts the ranks from first to before end into tiers that each end the same factor further on.
// Popularity tends to follow a power law, and so falls by about the same factor within each.
func geometricTiers(first, end int32) (starts [tiers + 1]int32) {
	for t := range tiers {
		starts[t] = int32(float64(first) * math.Pow(float64(end)/float64(first), float64(t)/tiers))
	}
	starts[tiers] = end

	return starts
}

// row returns the dense row of a rank that has one.
func (d *denseRows) row(rank int32) []uint32 { return d.cells[int(rank)*int(d.head):][:d.head] }

// cell returns the cell of C for two items, if the dense rows have it or its mirror image.
func (d *denseRows) cell(i, j int32) (count uint32, ok bool) {
	column, row := min(d.ranks[i], d.ranks[j]), max(d.ranks[i], d.ranks[j])
	if column >= d.head || row >= d.rows {
		return 0, false
	}

	return d.row(row)[column], true
}

// tiersByRank returns the tier of each rank in the tail, and 0 for the others.
func (d *denseRows) tiersByRank() []uint8 {
	tierOf := make([]uint8, len(d.items))
	for tier := range uint8(tiers) {
		for rank := d.tierStarts[tier]; rank < d.tierStarts[tier+1]; rank++ {
			tierOf[rank] = tier
		}
	}

	return tierOf
}

// countHead counts the head's columns of every row, a band of tiles at a time. C is symmetric, so that also gives the
// maxima of the head's rows.
func (d *denseRows) countHead(ctx context.Context, b *Baskets) error {
	tiles := make([]simd.Tile, b.Len())
	tierOf := d.tiersByRank()

	for first := int32(0); first < d.head; first += simd.TileColumns {
		band := d.items[first:min(first+simd.TileColumns, d.head)]

		clear(tiles)
		for column, item := range band {
			if err := ctx.Err(); err != nil {
				return err
			}

			for _, basket := range b.holders.row(item) {
				tiles[basket].Add(column)
			}
		}

		var counts [simd.TileColumns]uint32
		for rank := range int32(len(d.items)) {
			if err := ctx.Err(); err != nil {
				return err
			}

			clear(counts[:])
			simd.SumTiles(&counts, tiles, b.holders.row(d.items[rank]))

			if rank < d.rows {
				copy(d.row(rank)[first:], counts[:len(band)])
			}

			if rank >= d.head {
				for column, count := range counts[:len(band)] {
					largest := &d.maxima[int(first)+column][tierOf[rank]]
					*largest = max(*largest, count)
				}
			}
		}
	}

	return nil
}

// countTail finds the maxima of the tail's rows. It counts each pair once, in the row of its more popular item.
// Its columns are numbered from the start of the tail.
func (d *denseRows) countTail(ctx context.Context, b *Baskets) error {
	const basketsPerCheck = 4096 // of the context

	tail := b.holders.transposeRows(d.items[d.head:], b.Len())
	tierOf := d.tiersByRank()[d.head:]
	maxima := d.maxima[d.head:]

	counts := make([]uint32, len(maxima))
	tracked := make([]int32, len(maxima)+1)
	columnMaxima := make([]uint32, len(maxima)) // over the rows of one tier

	// The rows go in order of rank, so each basket's next entry is the row's own, and the less popular items follow it.
	next := slices.Clone(tail.starts)

	for tier := range tiers {
		for rank := d.tierStarts[tier]; rank < d.tierStarts[tier+1]; rank++ {
			holders := b.holders.row(d.items[rank])
			d.tierEntries[tier] += len(holders)

			n := 0
			for i, basket := range holders {
				if i%basketsPerCheck == 0 && ctx.Err() != nil {
					return ctx.Err()
				}

				next[basket]++
				if tail.size(basket) <= d.maxCounted {
					n += incrementAndTrack(counts, tail.columns[next[basket]:tail.starts[basket+1]], tracked[n:], 1)
				}
			}

			rowMaxima := &d.maxima[rank]
			for _, column := range tracked[:n] {
				rowMaxima[tierOf[column]] = max(rowMaxima[tierOf[column]], counts[column])
				columnMaxima[column] = max(columnMaxima[column], counts[column])
				counts[column] = 0
			}
		}

		for column, largest := range columnMaxima {
			maxima[column][tier] = max(maxima[column][tier], largest)
		}
		clear(columnMaxima)
	}

	// A huge basket has too many pairs to count. It adds at most 1 to any cell in the rows of its items.
	for basket := range int32(b.Len()) {
		if tail.size(basket) <= d.maxCounted {
			continue
		}
		if err := ctx.Err(); err != nil {
			return err
		}

		for _, column := range tail.row(basket) {
			for tier := range tiers {
				maxima[column][tier]++
			}
		}
	}

	return nil
}
