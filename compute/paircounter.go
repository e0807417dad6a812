package compute

import (
	"encoding/binary"

	"github.com/covisit/covisit/compute/internal/simd"
)

// pairCounter is one worker's scratch space for counting rows of C. Rows and columns are ranks.
//
// It follows Gustavson's algorithm for a sparse matrix product: for each basket that holds the row's item, it adds 1
// to the counter of each item in that basket. The caller must zero the counters again before the next row.
type pairCounter struct {
	*pairIndex
	counts       []uint32                   // by column
	narrowCounts *[simd.NarrowColumns]uint8 // in place of counts for a narrow row; made on first need
	tracked      []int32                    // room for a list of columns, and for one write past its end

	// chunkSums holds the counts of the tiled columns, for the dense rows of the chunk that starts at chunkStart.
	chunkSums  []uint32
	chunkStart int32

	prefetched int32 // never read: it keeps loads from being optimized away
}

const (
	noBasket = -1
	noChunk  = -1
)

func newPairCounter(x *pairIndex) *pairCounter {
	return &pairCounter{
		pairIndex:  x,
		counts:     make([]uint32, x.width()),
		tracked:    make([]int32, x.width()+1),
		chunkStart: noChunk,
	}
}

// countDense counts a row that fills many of the counters, without tracking which: its popular columns by tiles, and
// the rest by increments. isDense must report the rows that are counted this way.
func (c *pairCounter) countDense(row int32, isDense func(row int32) bool) {
	if len(c.tiles) > 0 {
		chunkStart := row - row%rowsPerChunk
		if chunkStart != c.chunkStart {
			c.sumChunkTiles(chunkStart, isDense)
		}
		copy(c.counts, c.tileSums(row))
	}

	firstUntiled := c.tiledColumns()
	if firstUntiled >= len(c.items) {
		return
	}

	holders := c.holders(row)
	for i, basket := range holders {
		c.prefetch(holders, i)
		incrementFrom(c.counts, c.ranked.row(basket), int32(firstUntiled))
	}
}

func (c *pairCounter) tiledColumns() int { return len(c.tiles) * simd.TileColumns }

// tileSums returns a row's part of chunkSums.
func (c *pairCounter) tileSums(row int32) []uint32 {
	return c.chunkSums[int(row-c.chunkStart)*c.tiledColumns():][:c.tiledColumns()]
}

// sumChunkTiles counts the tiled columns for all the dense rows of a chunk at once. It goes band by band rather than
// row by row, since one band's tiles may fit in the cache where all of them do not.
func (c *pairCounter) sumChunkTiles(chunkStart int32, isDense func(row int32) bool) {
	c.chunkStart = chunkStart
	c.chunkSums = resized(c.chunkSums, rowsPerChunk*c.tiledColumns())

	denseRows := make([]int32, 0, rowsPerChunk)
	for row := chunkStart; int(row) < min(int(chunkStart)+rowsPerChunk, len(c.items)); row++ {
		if isDense(row) {
			denseRows = append(denseRows, row)
			clear(c.tileSums(row))
		}
	}

	for band, tiles := range c.tiles {
		for _, row := range denseRows {
			sums := (*[simd.TileColumns]uint32)(c.tileSums(row)[band*simd.TileColumns:])
			simd.SumTiles(sums, tiles, c.holders(row))
		}
	}
}

// countSparse counts a row over all its baskets but one, which may be noBasket. It returns the columns whose counts
// reach trackAt, in c.tracked.
func (c *pairCounter) countSparse(row, except int32, trackAt uint32) []int32 {
	holders := c.holders(row)

	n := 0
	for i, basket := range holders {
		c.prefetch(holders, i)
		if basket != except {
			n += incrementAndTrack(c.counts, c.ranked.row(basket), c.tracked[n:], trackAt)
		}
	}

	return c.tracked[:n]
}

// countNarrow counts a narrow row in c.narrowCounts. It returns the columns whose counts reach trackAt, in c.tracked.
func (c *pairCounter) countNarrow(row int32, trackAt uint8) []int32 {
	// With room for every 16-bit column, the kernel needs no checks of bounds.
	if c.narrowCounts == nil {
		c.narrowCounts = new([simd.NarrowColumns]uint8)
		c.tracked = make([]int32, simd.NarrowColumns+1)
	}

	tracked := (*[simd.NarrowColumns + 1]int32)(c.tracked)
	return simd.Increment(c.narrowCounts, tracked, c.ranked.starts, c.narrowRanks, c.holders(row), trackAt)
}

// prefetch is called before counting baskets[i]. At every 32nd basket it loads a few entries of each of the next 32
// into the cache. Nothing here branches on what is loaded, so the cache misses overlap, as they cannot in the loops
// that count.
func (c *pairCounter) prefetch(baskets []int32, i int) {
	const ahead = 32
	if i%ahead != 0 {
		return
	}

	starts, columns := c.ranked.starts, c.ranked.columns
	var loaded int32
	for _, basket := range baskets[i:min(i+ahead, len(baskets))] {
		first, last := starts[basket], starts[basket+1]-1
		loaded += columns[first] + columns[(first+last)/2] + columns[last]
	}
	c.prefetched = loaded
}

// incrementFrom counts those of the ascending columns that are at least first. It goes from the end, four at a time.
//
// Like the other innermost loops of this package, it is not inlined, so that it has the registers to itself.
//
//go:noinline
func incrementFrom(counts []uint32, columns []int32, first int32) {
	i := len(columns)
	for ; i >= 4 && columns[i-4] >= first; i -= 4 {
		four := columns[i-4 : i]
		counts[four[0]]++
		counts[four[1]]++
		counts[four[2]]++
		counts[four[3]]++
	}

	for i--; i >= 0 && columns[i] >= first; i-- {
		counts[columns[i]]++
	}
}

// incrementAndTrack counts the columns, and writes to tracked those whose counts thereby reach trackAt. It returns how
// many they are.
//
//go:noinline
func incrementAndTrack(counts []uint32, columns, tracked []int32, trackAt uint32) int {
	n := 0
	for _, column := range columns {
		count := counts[column] + 1
		counts[column] = count

		// Every column is written, but the next one overwrites it unless n moves on. That avoids a branch.
		tracked[n] = column
		n += oneIfEqual(count, trackAt)
	}

	return n
}

// nonZeroColumns lists the columns whose counts are not zero in buffer, which must be longer than counts.
//
//go:noinline
func nonZeroColumns(counts []uint32, buffer []int32) []int32 {
	n := 0
	for column, count := range counts {
		buffer[n] = int32(column)
		n += 1 - oneIfEqual(count, 0)
	}

	return buffer[:n]
}

// oneIfEqual returns 1 if a equals b and otherwise 0, without a branch. a^b is zero only if they are equal, and only
// from zero does subtracting 1 set the top bit.
func oneIfEqual(a, b uint32) int { return int((uint64(a^b) - 1) >> 63) }

// copyCounts sets to[k] to the count of columns[k].
func copyCounts[C countType](to []float64, columns []int32, counts []C) {
	for k, column := range columns {
		to[k] = float64(counts[column])
	}
}

// cellType is what a row is added up in: counts, or sums of basket weights.
type cellType interface{ countType | float64 }

// clearIfFaster zeroes all the cells, if that is faster than zeroing the given number of them one by one. It reports
// whether it did.
func clearIfFaster[T cellType](cells []T, dirty int) bool {
	const bytesPerAccess = 96 // So many bytes are cleared in bulk in the time of one random access.

	if dirty <= len(cells)*binary.Size(T(0))/bytesPerAccess {
		return false
	}
	clear(cells)

	return true
}

// zeroColumns zeroes cells that are zero already, except in the given columns.
func zeroColumns[T cellType](cells []T, columns []int32) {
	if clearIfFaster(cells, len(columns)) {
		return
	}

	for _, column := range columns {
		cells[column] = 0
	}
}

// zeroRow zeroes the counts of a row whose columns were not all listed. It finds them in the row's baskets.
func zeroRow[C countType](x *pairIndex, counts []C, row int32) {
	if clearIfFaster(counts, x.rowSums[row]) {
		return
	}

	for _, basket := range x.holders(row) {
		for _, column := range x.ranked.row(basket) {
			counts[column] = 0
		}
	}
}
