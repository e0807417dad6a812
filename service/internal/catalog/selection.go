package catalog

import "slices"

// Selection is the items of a snapshot that are in any of some categories. It can both test an item and list its items,
// so that a list need not try every item to find those of a rare category. It never changes.
type Selection struct {
	snapshot *Snapshot
	// categories has, for each of the snapshot's parts, the categories' numbers there in ascending order.
	categories [][]int32
	size       int
}

// InCategories selects the items that are in at least one of the categories, whose names may repeat.
func (c *Snapshot) InCategories(names []string) *Selection {
	selection := &Selection{snapshot: c, categories: make([][]int32, len(c.parts))}

	for i, p := range c.parts {
		var numbers []int32
		for _, name := range names {
			if number, known := p.categories.Number(name); known {
				numbers = append(numbers, number)
			}
		}

		slices.Sort(numbers)
		selection.categories[i] = slices.Compact(numbers)

		for _, number := range selection.categories[i] {
			selection.size += len(p.membersOf(number))
		}
	}

	return selection
}

// Size is the number of steps that All takes, which is at least the number of items.
func (s *Selection) Size() int { return s.size }

// Has reports whether an item is selected. The record must come from the selection's snapshot.
func (s *Selection) Has(r Record) bool {
	if r.segment == nil {
		return false
	}

	for _, category := range r.segment.categoriesOf(r.row) {
		if _, found := slices.BinarySearch(s.categories[r.part], category); found {
			return true
		}
	}

	return false
}

// All yields the ID of each item, in no particular order, and once for each of the categories that it is in.
func (s *Selection) All(yield func(id string) bool) {
	for i := range s.snapshot.parts {
		p := &s.snapshot.parts[i]
		for _, category := range s.categories[i] {
			for _, row := range p.membersOf(category) {
				if !p.isDeleted(row) && !yield(p.id(row)) {
					return
				}
			}
		}
	}
}
