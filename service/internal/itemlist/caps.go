package itemlist

import (
	"github.com/covisit/covisit/internal/property"
	"github.com/covisit/covisit/service/internal/catalog"
)

// A groupCap allows so many rows with one value of a field.
type groupCap struct{ field, most int }

// A group is the items that have one value of a field. An item is in a group for each element of a list.
type group struct {
	field int
	value property.Value
}

// capCounts counts the rows of one list by group. It implements rank.Cap.
type capCounts struct {
	catalog *catalog.Snapshot
	caps    []groupCap
	rows    map[group]int
}

func newCapCounts(items *catalog.Snapshot, caps []groupCap) *capCounts {
	return &capCounts{catalog: items, caps: caps, rows: make(map[group]int, 16)}
}

// IsFull reports whether any of an item's groups has all its rows.
func (c *capCounts) IsFull(id string) bool {
	record := c.catalog.Record(id)

	full := false
	for _, limit := range c.caps {
		eachGroup(record, limit.field, func(g group) { full = full || c.rows[g] >= limit.most })
	}

	return full
}

// Add counts a row in each of its groups.
func (c *capCounts) Add(id string) {
	record := c.catalog.Record(id)

	// A list may have an element twice.
	groups := map[group]bool{}
	for _, limit := range c.caps {
		eachGroup(record, limit.field, func(g group) { groups[g] = true })
	}

	for g := range groups {
		c.rows[g]++
	}
}

// excludes reports whether no further row can have this text in a field.
func (c *capCounts) excludes(field int, text string) bool {
	for _, limit := range c.caps {
		if limit.field == field {
			return c.rows[group{field: field, value: property.NewText(text)}] >= limit.most
		}
	}

	return false
}

func eachGroup(record catalog.Record, field int, visit func(group)) {
	switch value := record.Value(field); {
	case value.Type() == property.List:
		for element := range value.Elements() {
			visit(group{field: field, value: property.NewText(element)})
		}
	case value.IsSet():
		visit(group{field: field, value: value})
	}
}
