package format

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// An objectKey is a key with the fields that it stands for. That is usually one or none, but columns= may give more.
type objectKey struct {
	// name is its whole path, if it is nested.
	name   string
	fields []int
	// rank says how good a name it is for its field; a lower one wins. It is 0 if columns= has chosen the key.
	rank int
	// isFallback is as in a cell.
	isFallback bool
	// raw is the key as it is written, or "" if it is not memoized. follower is the memoized key that came after it the
	// last time, which predictKey expects again.
	raw      string
	follower *objectKey
	// isOfShippers says that it is one that asShipped looks at. shipped, unless nil, is a copy of a lesser rank.
	isOfShippers bool
	shipped      *objectKey
	// isNoted says that a note tells of its having been passed over for a better key.
	isNoted bool
	// These say that there are fields, and that all of them take such a value.
	takesList, takesBoolean bool

	// properties are those that it stands for. With isAlias, it does so only where another key is its field.
	properties []string
	isAlias    bool

	// isOnPath says that columns= names something within its value, and members memoizes the keys there. makesRows says
	// that columns= names the key itself, so that an array under it makes a row for each element.
	isOnPath, makesRows, leadsToRequired bool
	members                              map[string]*objectKey
}

// predictKey is lookUpKey for a key of the record itself. Records mostly have their keys in one order, so it first tries
// the one that followed the previous key before.
func (o *objectReader) predictKey(raw jsontext.Value) *objectKey {
	key := o.previous.follower
	if key == nil || key.raw != string(raw) {
		key = o.lookUpKey(nil, raw)
		if key.raw != "" {
			o.previous.follower = key
		}
	}

	o.previous = key
	return key
}

// lookUpKey finds the fields that a key stands for. It is given the key as it is written, in quotes, and the key of the
// object that it is in, which is nil for the record itself.
func (o *objectReader) lookUpKey(parent *objectKey, raw jsontext.Value) *objectKey {
	memo := o.keys
	if parent != nil {
		memo = parent.members
	}
	if key, ok := memo[string(raw)]; ok {
		return key
	}

	name, _ := jsontext.AppendUnquote(nil, []byte(raw)) // A damaged key matches no field.
	key := &objectKey{name: string(name)}
	if parent != nil {
		key.name = parent.name + "." + key.name
	}

	key.isOfShippers = slices.Contains(shippersKeys, key.name)
	o.describeFields(key)
	o.describePath(key)
	o.describeProperties(key)

	if key.isOnPath {
		key.members = map[string]*objectKey{}
	} else if len(key.fields)+len(key.properties) == 0 {
		o.ignored = AppendIgnored(o.ignored, key.name)
	}

	// The memos are bounded, because a file may have any number of distinct keys.
	const maxKeys, maxKeyBytes = 1024, 256
	if o.memoized < maxKeys && len(raw) < maxKeyBytes {
		key.raw = string(raw)
		memo[key.raw] = key
		o.memoized++
	}
	return key
}

// describeFields says which fields a key stands for.
func (o *objectReader) describeFields(key *objectKey) {
	var lists, booleans int
	for _, f := range o.rs.fieldsNamedBy(key.name) {
		field := &o.rs.schema.fields[f]

		key.fields = append(key.fields, f)
		if !o.rs.choice(f).isSet() {
			key.rank = field.rank(key.name)
			key.isFallback = field.isFallbackName(key.name)
		}
		if field.list {
			lists++
		}
		if field.boolean {
			booleans++
		}
		if _, seen := o.labels[field.name]; !seen {
			o.labels[field.name] = key.name
		}
	}
	key.takesList = lists > 0 && lists == len(key.fields)
	key.takesBoolean = booleans > 0 && booleans == len(key.fields)
}

// settleRivalKeys deals with a key for a field that the object has given already. It reports whether the key takes the
// earlier one's place.
func (o *objectReader) settleRivalKeys(r *row, f int, key *objectKey) (replaces bool) {
	field := &r.fields[f]
	earlier := o.keyOfField[f]

	if key.rank == 0 && earlier.rank == 0 && !field.lenient {
		r.reject(field.name, fmt.Sprintf("the keys %s and %s could each be the %s; keep one, or choose with %s",
			quote(earlier.name), quote(key.name), field.name, o.suggestKeys(field.name, earlier, key)))
		return true
	}

	taken, passedOver := earlier, key
	if key.rank < earlier.rank {
		taken, passedOver = key, earlier
	}

	if !passedOver.isNoted {
		passedOver.isNoted = true
		o.labels[field.name] = taken.name
		o.ignored = AppendIgnored(o.ignored, passedOver.name)
		if field.lenient {
			o.rs.note("%s", rivalNote(field.name, taken.name, passedOver.name))
		}
	}
	return key.rank < earlier.rank
}

// suggestKeys returns the columns= that would choose one or the other of two keys for a field.
func (o *objectReader) suggestKeys(field string, first, second *objectKey) string {
	if !o.rs.canSuggestColumns() || foldName(first.name) == foldName(second.name) {
		return "columns="
	}
	return suggestColumns(field, first.name, second.name)
}
