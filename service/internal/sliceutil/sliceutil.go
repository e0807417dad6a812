// Package sliceutil has the two functions on slices that the standard library lacks and the service needs.
package sliceutil

// Map converts each element. The result is never nil, so an empty one is [] and not null in JSON.
func Map[From, To any](from []From, convert func(From) To) []To {
	to := make([]To, len(from))
	for i, element := range from {
		to[i] = convert(element)
	}

	return to
}

// Set returns the elements as a set for looking up. The set of no elements is nil, which costs no allocation.
func Set[Element comparable](elements []Element) map[Element]bool {
	if len(elements) == 0 {
		return nil
	}

	set := make(map[Element]bool, len(elements))
	for _, element := range elements {
		set[element] = true
	}

	return set
}
