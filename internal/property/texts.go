package property

import "strings"

// Texts is the elements of a list, held in one string so that they can be passed on without allocating.
type Texts string

// TextsOf returns the elements of a value of the type List.
func TextsOf(v Value) Texts { return Texts(v.text) }

// Len returns the number of elements.
func (t Texts) Len() int {
	if t == "" {
		return 0
	}

	return strings.Count(string(t), separator) + 1
}

// Cut returns the first element and the others. Texts with no elements are empty.
func (t Texts) Cut() (first string, rest Texts) {
	end := strings.IndexByte(string(t), separator[0])
	if end < 0 {
		return string(t), ""
	}

	return string(t[:end]), t[end+1:]
}
