package content

import (
	"cmp"
	"context"
	"math"
	"strings"

	"github.com/covisit/covisit/internal/interruptible"
	"github.com/covisit/covisit/internal/property"
	"github.com/covisit/covisit/internal/textindex"
	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/fields"
)

// An order is that of a listing. Ties go by ID, ascending.
type order struct {
	// byRelevance is for a search. Otherwise the items go by a field, and those without it come last.
	byRelevance bool
	field       fields.Field
	descending  bool
}

// parseOrder reads the parameter sort, such as "-price".
func parseOrder(sort string, schema *catalog.Schema, isSearch, seesPrivate bool) (order, error) {
	// A + that was not encoded arrives as a space.
	name := strings.TrimPrefix(strings.TrimSpace(sort), "+")
	if name == "" && isSearch {
		return order{byRelevance: true}, nil
	}

	name, descending := strings.CutPrefix(cmp.Or(name, "id"), "-")
	field, err := schema.Find("sort", name, seesPrivate)

	return order{field: field, descending: descending}, err
}

// An entry is an item that competes for a place in a listing.
type entry struct {
	// key orders the entries whose keys differ, lowest first. So few comparisons have to read a record.
	key       uint64
	part, row int32
}

const entryBytes = 16

// relevanceKey returns the key of a search's match. Relevances are whole numbers that are not negative.
func relevanceKey(relevance float64) uint64 { return ^uint64(relevance) }

// keyOf returns the key of an item that goes by its field.
func (o *order) keyOf(record catalog.Record) uint64 {
	var key uint64

	if o.field.Number == catalog.FieldID {
		key = firstBytes(record.ID())
	} else {
		value := record.Value(o.field.Number)
		if !value.IsSet() {
			return math.MaxUint64
		}

		key = ascendingKey(value)
	}

	if o.descending {
		return ^key
	}

	return key
}

// firstBytes returns the first 8 bytes of an ID as a number.
func firstBytes(id string) uint64 {
	var key uint64
	for i := range min(len(id), 8) {
		key |= uint64(id[i]) << (56 - 8*i)
	}

	return key
}

// ascendingKey returns a key that rises with a value. But for a text, it is neither 0 nor the highest, which stands
// for no value.
func ascendingKey(value property.Value) uint64 {
	const signBit = 1 << 63

	switch {
	case value.Type() == property.Number && value.Number() < 0:
		return ^math.Float64bits(value.Number())
	case value.Type() == property.Number:
		return math.Float64bits(value.Number()) | signBit
	case value.Type() == property.Time:
		return uint64(property.UnixMicro(value)) ^ signBit
	case value.Type() == property.Boolean && value.Boolean():
		return 2
	case value.Type() == property.Boolean:
		return 1
	default:
		return textindex.TextOrder(value.Text())
	}
}

// compareTied orders two items with the same key. A text's key holds only its beginning.
func (o *order) compareTied(a, b catalog.Record) int {
	byID := strings.Compare(a.ID(), b.ID())

	switch {
	case o.field.Type != property.Text && o.field.Type != property.List:
		return byID
	case o.field.Number == catalog.FieldID:
		return o.directed(byID)
	}

	x, y := a.Value(o.field.Number), b.Value(o.field.Number)

	switch {
	case x.IsSet() && !y.IsSet():
		return -1
	case !x.IsSet() && y.IsSet():
		return 1
	case x == y:
		return byID
	default:
		return cmp.Or(o.directed(textindex.CompareTexts(x.Text(), y.Text())), byID)
	}
}

func (o *order) directed(ascending int) int {
	if o.descending {
		return -ascending
	}

	return ascending
}

// firstEntries selects the first entries of an order from a stream of them. Entries gather unordered, and whenever
// there are twice too many, the later half is dropped. What would come after the last that was kept is refused at once.
type firstEntries struct {
	order order
	parts []catalog.Part
	limit int

	entries []entry
	// last is that entry, if trimmed is set.
	last    entry
	trimmed bool
}

// entriesHeld returns how many entries it takes to select limit of them from so many items.
func entriesHeld(limit, items int) int { return min(2*limit, items) }

func newFirstEntries(o order, items *catalog.Snapshot, limit int) *firstEntries {
	return &firstEntries{order: o, parts: items.Parts(), limit: limit, entries: make([]entry, 0, entriesHeld(limit, items.Len()))}
}

func (f *firstEntries) record(e entry) catalog.Record { return f.parts[e.part].Record(e.row) }

func (f *firstEntries) compare(a, b entry) int {
	if a.key != b.key {
		return cmp.Compare(a.key, b.key)
	}

	return f.order.compareTied(f.record(a), f.record(b))
}

// admits reports whether an entry could be among the first.
func (f *firstEntries) admits(e entry) bool {
	return !f.trimmed || (e.key <= f.last.key && f.compare(e, f.last) < 0)
}

func (f *firstEntries) offer(ctx context.Context, e entry) error {
	if !f.admits(e) {
		return nil
	}

	f.entries = append(f.entries, e)
	if len(f.entries) < 2*f.limit {
		return nil
	}

	err := f.trim(ctx)
	f.last = f.entries[f.limit-1]
	f.trimmed = true

	return err
}

// trim puts the entries in order, and drops those past the limit.
func (f *firstEntries) trim(ctx context.Context) error {
	err := interruptible.Sort(ctx, f.entries, f.compare)
	f.entries = f.entries[:min(f.limit, len(f.entries))]

	return err
}
