package format

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/covisit/covisit/internal/property"
)

// An aliasMember is a member whose key is an alias of a field, such as "id". It is that field only if no other key of
// its object has the field's own name, and otherwise a property. So it waits for the end of the object.
type aliasMember struct {
	key     *objectKey
	cell    cell
	problem string
	// start and end are the offsets of its value.
	start, end int64
}

// maxAliasMembers is more than there are aliases. An object with more repeats its keys, and is a bad row.
const maxAliasMembers = 100

// describeProperties says which properties a key stands for, once its fields are known.
func (o *objectReader) describeProperties(key *objectKey) {
	for i, choice := range o.rs.propertyChoices {
		if choice.isNamed(key.name) {
			key.properties = append(key.properties, choice.property)
			o.propertySeen[i] = true
		}
	}

	if !o.rs.takesSpareColumns || len(key.properties) > 0 || key.isOnPath {
		return
	}

	if len(key.fields) > 0 {
		f := key.fields[0]
		key.isAlias = !o.rs.choice(f).isSet() && !o.rs.schema.fields[f].hasOwnName(key.name)
		if !key.isAlias {
			return
		}
	}

	name, ok := o.rs.propertyOfKey(key.name)
	if ok {
		key.properties = []string{name}
	}
}

// propertyOfKey returns the name of the property that a spare key makes, or notes why it makes none.
func (rs *readState) propertyOfKey(key string) (name string, ok bool) {
	name, err := rs.schema.propertyName(key)
	if err != nil {
		rs.note("The key %s was not read: %v. To keep it as a property, rename it.", quote(key), err)
	}

	return name, err == nil
}

// placeMember takes a member that has just been read, in a kind with properties. Its value started at an offset.
func (o *objectReader) placeMember(r *row, key *objectKey, c cell, problem string, start int64) {
	end := o.decoder.InputOffset()
	if key.isAlias && len(o.aliases) < maxAliasMembers {
		o.aliases = append(o.aliases, aliasMember{key: key, cell: c, problem: problem, start: start, end: end})
		return
	}

	o.fillFields(r, key, c, problem)
	o.addProperties(r, key, start, end)
}

// placeAliases makes each alias of the object that has just ended a field or a property.
func (o *objectReader) placeAliases(r *row) {
	for _, member := range o.aliases {
		fieldKey := o.chooseKey(r, member)
		if fieldKey == member.key {
			o.fillFields(r, member.key, member.cell, member.problem)
			continue
		}

		o.addProperties(r, member.key, member.start, member.end)

		// The layout must not say that the field was read from a key that is a property.
		field := r.fields[member.key.fields[0]].name
		switch {
		case o.labels[field] != member.key.name:
		case fieldKey == nil:
			delete(o.labels, field)
		default:
			o.labels[field] = fieldKey.name
		}
	}
}

// chooseKey returns the key that is read as an alias's field: a better one, or else the alias's own. It returns nil if
// several equally good aliases are all properties.
func (o *objectReader) chooseKey(r *row, member aliasMember) *objectKey {
	f := member.key.fields[0]
	if r.has(f) && !o.keyOfField[f].isAlias {
		return o.keyOfField[f]
	}

	hasRival := false
	for _, other := range o.aliases {
		if other.key.fields[0] != f || other.start == member.start {
			continue
		}

		if other.key.rank < member.key.rank {
			return other.key
		}
		hasRival = hasRival || other.key.rank == member.key.rank
	}

	if hasRival && o.rs.takesOnlyLoneAlias(f) {
		return nil
	}

	return member.key
}

// addProperties adds the value between two offsets to the row, as each property that its key stands for.
func (o *objectReader) addProperties(r *row, key *objectKey, start, end int64) {
	for _, name := range key.properties {
		value := jsontext.Value(bytes.TrimLeft(o.between(start, end), ":, \t\r\n"))

		switch {
		case name != propertiesObject:
			o.rs.addProperty(r, o.rs.jsonProperty(name, value))
		case value.Kind() == '"':
			text, _ := jsontext.AppendUnquote(nil, []byte(value)) // What is damaged will not pass for an object.
			o.rs.addPropertiesObject(r, text)
		default:
			o.rs.addPropertiesObject(r, value)
		}
	}
}

// jsonProperty returns the property for a value of valid syntax.
func (rs *readState) jsonProperty(name string, value jsontext.Value) Property {
	switch value.Kind() {
	case 'n':
		return Property{Name: name}

	case '0':
		return newProperty(name, value, property.Number)

	case 't', 'f':
		return newProperty(name, value, property.Boolean)

	case '"':
		var err error
		rs.unquoted, err = jsontext.AppendUnquote(rs.unquoted[:0], []byte(value))
		if err != nil {
			return Property{Name: name, Problem: problemNotUTF8}
		}

		p := newProperty(name, rs.unquoted, property.Text)
		p.IsJSONString = true

		return p

	case '[':
		return rs.listProperty(name, value)

	default:
		return Property{Name: name, Problem: problemNested}
	}
}

// listProperty returns the property for a JSON array. One without elements is an empty cell.
func (rs *readState) listProperty(name string, array []byte) Property {
	p := newProperty(name, array, property.List)
	if p.Problem != "" {
		return p
	}

	elements, problem := rs.lists.readJSON(p.Text)
	if len(elements) == 0 {
		return Property{Name: name, Problem: problem}
	}

	return p
}

// addPropertiesObject adds each member of a JSON object to the row's properties.
func (rs *readState) addPropertiesObject(r *row, text []byte) {
	object := jsontext.Value(bytes.TrimSpace(text))
	if len(object) == 0 || string(object) == "null" {
		return
	}

	if object.Kind() != '{' || !object.IsValid(lenientJSON...) {
		rs.note("A value under %q is not a JSON object, and was not read. To keep it, give it another name.", propertiesObject)
		return
	}

	// The syntax has been checked, so reading cannot fail.
	decoder := &rs.objectDecoder
	decoder.Reset(bytes.NewBuffer(object), lenientJSON...)
	_, _ = decoder.ReadToken()

	for decoder.PeekKind() == '"' {
		key, _ := decoder.ReadToken()
		name, ok := rs.propertyOfNestedKey(key.String())

		value, _ := decoder.ReadValue()
		isChosen := slices.ContainsFunc(rs.propertyChoices, func(c propertyChoice) bool { return c.property == name })
		if ok && !isChosen {
			rs.addProperty(r, rs.jsonProperty(name, value))
		}
	}
}

// propertyOfNestedKey is propertyOfKey for a key of the object of properties.
func (rs *readState) propertyOfNestedKey(key string) (name string, ok bool) {
	if name, ok := rs.nestedNames[key]; ok {
		return name, true
	}

	name, ok = rs.propertyOfKey(key)
	if name == propertiesObject {
		rs.note("An object %q within another was not read.", propertiesObject)
		return "", false
	}

	if ok && len(key) <= maxPropertyNameBytes && len(rs.nestedNames) < MaxPropertyColumns {
		if rs.nestedNames == nil {
			rs.nestedNames = map[string]string{}
		}
		rs.nestedNames[key] = name
	}

	return name, ok
}
