package format

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/covisit/covisit/internal/usage"
)

// columns= may name a value within a JSON record by its path, as in item:events.aid. A path through an array makes a row
// for each element, and the values outside the array are repeated in each. Arrays side by side are read in step.

// A pathValue is a value that a path has led to, with the rows of the record that it belongs to.
type pathValue struct {
	key        *objectKey
	cell       cell
	problem    string
	properties []Property
	// The rows are from first up to end. end is openEnd until the array element around the value has been read.
	first, end int
}

const openEnd = -1

// A rowCount says how many rows a value makes. One without an array makes none of its own, and is part of any.
type rowCount struct {
	rows     int
	hasArray bool
}

// nestedRows are the rows that the paths of the current record make.
type nestedRows struct {
	values []pathValue
	count  rowCount
	memory usage.Meter

	// These are what the record has outside its paths.
	line       int
	cells      []cell
	properties []Property

	// next is the row to deliver, and active are the indexes of the values that have been part of it or an earlier one.
	next   int
	active []int
	taken  int

	numberedID []byte // backs the current row's own ID
}

func (n *nestedRows) reset() {
	n.values = n.values[:0]
	n.count = rowCount{}
	n.next, n.taken = 0, 0
	n.active = n.active[:0]
}

// isPending reports whether the last record has rows that are not delivered yet.
func (n *nestedRows) isPending() bool { return n.next > 0 && n.next < n.count.rows }

// describePath says whether columns= leads through a key, or makes rows of an array under it.
func (o *objectReader) describePath(key *objectKey) {
	if o.rs.choices == nil {
		return
	}

	prefix := foldName(key.name) + "."
	leadsThrough := func(c columnChoice) bool { return strings.HasPrefix(foldName(c.name), prefix) }
	key.isOnPath = o.rs.chooses(leadsThrough)

	for f, choice := range o.rs.choices {
		field := &o.rs.schema.fields[f]
		isChosen := choice.isNamed(key.name)

		if isChosen && !key.takesList {
			key.makesRows = true
		}
		if field.required && (isChosen || leadsThrough(choice)) {
			key.leadsToRequired = true
		}
	}
}

// isNested reports whether a key's value, of that kind, has to be read by readPath.
func (key *objectKey) isNested(kind jsontext.Kind) bool {
	return (kind == '{' && key.isOnPath) || (kind == '[' && (key.isOnPath || key.makesRows))
}

// readPath reads the value of a key that is on a path or at its end. Its rows start at first.
func (o *objectReader) readPath(r *row, key *objectKey, first int) (rowCount, error) {
	kind := o.decoder.PeekKind()
	if !key.isNested(kind) {
		return rowCount{}, o.readPathValue(r, key, first)
	}

	if _, err := o.decoder.ReadToken(); err != nil {
		return rowCount{}, err
	}
	if err := o.checkNesting(r); err != nil {
		return rowCount{}, err
	}

	read := o.readPathObject
	if kind == '[' {
		read = o.readPathArray
	}

	count, err := read(r, key, first)
	if err != nil {
		return rowCount{}, err
	}

	_, err = o.decoder.ReadToken() // the closing brace or bracket
	return count, err
}

func (o *objectReader) readPathObject(r *row, key *objectKey, first int) (rowCount, error) {
	var total rowCount
	for o.decoder.PeekKind() == '"' {
		rawKey, err := o.decoder.ReadValue()
		if err != nil {
			return rowCount{}, err
		}

		count, err := o.readPath(r, o.lookUpKey(key, rawKey), first)
		if err != nil {
			return rowCount{}, err
		}
		total.join(count, r)
	}
	return total, nil
}

func (o *objectReader) readPathArray(r *row, key *objectKey, first int) (rowCount, error) {
	rows := 0
	for o.decoder.PeekKind() != ']' {
		start := len(o.nested.values)
		count, err := o.readPath(r, key, first+rows)
		if err != nil {
			return rowCount{}, err
		}

		if count.hasArray {
			rows += count.rows
		} else {
			rows++
		}
		o.nested.closeValues(start, first+rows)
	}

	// Several rows for one item would overwrite each other.
	if rows > 1 && o.rs.schema.takesProperties && !key.leadsToRequired {
		r.reject("", "the array "+quote(key.name)+" would make several rows for one item; leave its paths out of columns=")
	}

	// An empty array takes the record's rows away only if a row cannot do without it.
	return rowCount{rows: rows, hasArray: rows > 0 || key.leadsToRequired}, nil
}

// join adds the count of another member of the same object.
func (c *rowCount) join(other rowCount, r *row) {
	if !other.hasArray {
		return
	}

	if c.hasArray && c.rows != other.rows {
		r.reject("", "the arrays that columns= leads through have different lengths, so their elements do not pair up; "+
			"take all the fields from one array")
	}
	*c = other
}

func (o *objectReader) readPathValue(r *row, key *objectKey, first int) error {
	start := o.decoder.InputOffset()

	c, problem, err := o.readCell(r, key)
	if err != nil || len(key.fields)+len(key.properties) == 0 {
		return err
	}

	// The row's own list of properties is borrowed to collect the value's.
	own := len(r.properties)
	o.addProperties(r, key, start, o.decoder.InputOffset())
	properties := slices.Clone(r.properties[own:])
	r.properties = r.properties[:own]

	const bytesPerValue, usualValues = 320, 100 // in a list that append is growing
	if len(o.nested.values) > usualValues {
		if err := o.nested.memory.Raise(bytesPerValue * int64(len(o.nested.values))); err != nil {
			return err
		}
	}

	value := pathValue{key: key, cell: c, problem: problem, properties: properties, first: first, end: openEnd}
	o.nested.values = append(o.nested.values, value)
	return nil
}

// closeValues ends the rows of the values from an index on, where that has not been done.
func (n *nestedRows) closeValues(start, end int) {
	for i := start; i < len(n.values); i++ {
		if n.values[i].end == openEnd {
			n.values[i].end = end
		}
	}
}

// startNestedRows turns a record that has been read into its first row. If it has none, it is ignored.
func (o *objectReader) startNestedRows(r *row) {
	n := &o.nested
	if !n.count.hasArray {
		n.count.rows = 1
	}

	if n.count.rows == 0 {
		r.ignored = true
		return
	}

	n.closeValues(0, n.count.rows)

	// Each row decodes its cells anew, so a long value outside a long array would take quadratic time.
	const bytesPerRow = 2 << 10
	if n.repeatedBytes(r) > max(int64(o.rs.Limits.LineBytes), bytesPerRow*int64(n.count.rows)) {
		r.reject("", fmt.Sprintf("the values outside the array would be repeated in %d rows, and are too long for that; "+
			"shorten them to %d bytes together", n.count.rows, bytesPerRow))
		return
	}

	slices.SortStableFunc(n.values, func(a, b pathValue) int { return cmp.Compare(a.first, b.first) })

	n.line = r.line
	n.cells = append(n.cells[:0], r.cells...)
	n.properties = append(n.properties[:0], r.properties...)

	o.fillNestedRow(r)
}

// repeatedBytes returns the size of the cells and the properties of all the rows of a record, of which r has the part
// outside the paths.
func (n *nestedRows) repeatedBytes(r *row) int64 {
	var total int64
	for _, c := range r.cells {
		if c.present {
			total += c.bytes() * int64(n.count.rows)
		}
	}
	total += propertiesBytes(r.properties) * int64(n.count.rows)

	for _, v := range n.values {
		total += (v.cell.bytes() + propertiesBytes(v.properties)) * int64(v.end-v.first)
	}
	return total
}

func (c cell) bytes() int64 {
	size := len(c.text)
	for _, element := range c.list {
		size += len(element) + 1
	}
	return int64(size)
}

func propertiesBytes(properties []Property) int64 {
	var size int
	for _, p := range properties {
		size += len(p.Name) + len(p.Text)
	}
	return int64(size)
}

// fillNestedRow fills a row with the record's next.
func (o *objectReader) fillNestedRow(r *row) {
	n := &o.nested

	r.line = n.line
	copy(r.cells, n.cells)
	r.properties = append(r.properties[:0], n.properties...)

	for ; n.taken < len(n.values) && n.values[n.taken].first <= n.next; n.taken++ {
		// Of a key that an object repeats, the last value counts. That also keeps this list as short as columns= is.
		key := n.values[n.taken].key
		n.active = slices.DeleteFunc(n.active, func(i int) bool { return n.values[i].key.name == key.name })
		n.active = append(n.active, n.taken)
	}
	n.active = slices.DeleteFunc(n.active, func(i int) bool { return n.values[i].end <= n.next })

	ownID := o.rs.schema.ownID
	firstWithID := 0
	for _, i := range n.active {
		value := &n.values[i]
		o.fillFields(r, value.key, value.cell, value.problem)
		r.properties = append(r.properties, value.properties...)

		if slices.Contains(value.key.fields, ownID) {
			firstWithID = value.first
		}
	}

	// Rows that shared an ID would be dropped as repeats, so those after the first get its number too, as in "e1#2".
	if ownID > 0 && n.next > firstWithID && r.hasValue(ownID) {
		n.numberedID = fmt.Appendf(n.numberedID[:0], "%s#%d", r.cells[ownID].text, n.next-firstWithID+1)
		r.cells[ownID].text = n.numberedID
	}
	n.next++
}
