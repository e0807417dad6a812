package live

import "iter"

// id names a record in a slab. Ids start at 1, so that zero can mean none.
type id uint32

// slab allocates records in pages, and names them by id. A record never moves, so a pointer to it is good until it is
// freed. Ids are reused, and a page with no record in use is left to the garbage collector.
type slab[T any] struct {
	pages     []*page[T] // nil where a page is empty
	notFull   []int      // a stack of the indexes of the pages with room, the nil ones included
	allocated int        // how many pages are not nil
}

// pageSize is small because even a counter of one event has a page of each slab. An index into a page must fit in a byte.
const pageSize = 32

type page[T any] struct {
	records [pageSize]T
	vacant  [pageSize]uint8 // vacant[used:] are the indexes of the records that are not in use
	used    int
}

func newPage[T any]() *page[T] {
	p := new(page[T])
	for i := range p.vacant {
		p.vacant[i] = uint8(i)
	}

	return p
}

func recordID(pageIndex, index int) id { return id(pageIndex*pageSize + index + 1) }

func (s *slab[T]) at(i id) *T { return &s.pages[(i-1)/pageSize].records[(i-1)%pageSize] }

// alloc returns a zeroed record and its id.
func (s *slab[T]) alloc() (id, *T) {
	if len(s.notFull) == 0 {
		s.notFull = append(s.notFull, len(s.pages))
		s.pages = append(s.pages, nil)
	}

	pageIndex := s.notFull[len(s.notFull)-1]
	if s.pages[pageIndex] == nil {
		s.pages[pageIndex] = newPage[T]()
		s.allocated++
	}

	p := s.pages[pageIndex]
	index := int(p.vacant[p.used])
	p.used++
	if p.used == pageSize {
		s.notFull = s.notFull[:len(s.notFull)-1]
	}

	return recordID(pageIndex, index), &p.records[index]
}

// free zeroes a record, and lets its id be used again.
func (s *slab[T]) free(i id) {
	pageIndex, index := int((i-1)/pageSize), uint8((i-1)%pageSize)
	p := s.pages[pageIndex]
	if p.used == pageSize {
		s.notFull = append(s.notFull, pageIndex)
	}

	var zero T
	p.records[index] = zero
	p.used--
	p.vacant[p.used] = index

	if p.used == 0 {
		s.pages[pageIndex] = nil
		s.allocated--
	}
}

// all yields every record in use, in order of id. It also yields some vacant records, which are zero.
func (s *slab[T]) all() iter.Seq2[id, *T] {
	return func(yield func(id, *T) bool) {
		for pageIndex, p := range s.pages {
			if p == nil {
				continue
			}

			for index := range p.records {
				if !yield(recordID(pageIndex, index), &p.records[index]) {
					return
				}
			}
		}
	}
}

func (s *slab[T]) bytes() int {
	return s.allocated*sizeOf[page[T]]() + (cap(s.pages)+cap(s.notFull))*sizeOf[int]()
}
