package textindex

import "slices"

// pageLen is the number of values in a page. Scoring takes the rows of one page at a time.
const pageLen = 1 << 12

// A pagedArray is an array that shares its pages with its copies until they are written to. So a copy with a few
// changes costs a few pages, however long the array is.
type pagedArray struct {
	pages [][]uint32
	// owned says of each page whether no earlier copy has it.
	owned []bool
	len   int
}

func newPagedArray(length int) pagedArray {
	a := pagedArray{len: length}
	for start := 0; start < length; start += pageLen {
		a.pages = append(a.pages, make([]uint32, min(pageLen, length-start)))
		a.owned = append(a.owned, true)
	}

	return a
}

// copy returns an array that can be changed. The original must not change from then on.
func (a *pagedArray) copy() pagedArray {
	return pagedArray{pages: slices.Clone(a.pages), owned: make([]bool, len(a.pages)), len: a.len}
}

func (a *pagedArray) bytes() int { return 4 * a.len }

func (a *pagedArray) at(i int32) uint32 { return a.pages[uint32(i)/pageLen][uint32(i)%pageLen] }

// add adds to a value. The sum wraps around, so adding a difference of two uint32s can lower it.
func (a *pagedArray) add(i int32, change uint32) {
	page := uint32(i) / pageLen
	if !a.owned[page] {
		a.pages[page] = slices.Clone(a.pages[page])
		a.owned[page] = true
	}

	a.pages[page][uint32(i)%pageLen] += change
}
