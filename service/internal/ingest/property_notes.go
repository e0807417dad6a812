package ingest

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/internal/property"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

// maxPropertyNotes bounds the notes on an upload's properties, of which there may be a thousand.
const maxPropertyNotes = 30

// A Field is a column that the kind of data itself has, and that a property's name may be a misspelling of.
type Field struct {
	Name string
	// Spellings are its name, and its aliases that are worth comparing.
	Spellings []string
	// Present says that some record of the upload has it.
	Present bool
}

// A NameList is a setting that names properties, which need not exist yet.
type NameList struct {
	// Setting is its name within its section, such as "private".
	Setting string
	Names   []string
}

// remarks returns the new properties, and the notes on all of them. section is that of their settings, such as "items".
func (p *Properties) remarks(section string, fields []Field, lists []NameList) store.Remarks {
	r := remarker{Properties: p, section: section, written: store.Remarks{Properties: p.made()}}

	for _, list := range lists {
		r.noteNearMisses(list)
	}

	r.noteLimits()
	for _, column := range p.columns {
		r.noteName(column, fields)
	}
	for _, column := range p.columns {
		r.noteBadCells(column)
		r.noteType(column)
	}

	if r.leftOut > 0 {
		r.written.Notes = append(r.written.Notes, fmt.Sprintf("%d more notes on properties are left out.", r.leftOut))
	}

	return r.written
}

// A remarker writes the notes on one upload's properties.
type remarker struct {
	*Properties
	section string
	written store.Remarks
	leftOut int
}

// note adds a note. record is the ID of the record that it quotes, or "".
func (r *remarker) note(record, message string, args ...any) {
	if len(r.written.Notes) == maxPropertyNotes {
		r.leftOut++
		return
	}

	r.written.Notes = append(r.written.Notes, fmt.Sprintf(message, args...))
	if record != "" {
		r.written.Quoted = append(r.written.Quoted, record)
	}
}

// patch returns the change of settings that gives a property a type or, for 0, removes it.
func (r *remarker) patch(name string, t property.Type) string {
	quotedName, _ := json.Marshal(name) // A string always has a JSON form.

	value := "null"
	if t != 0 {
		value = `"` + t.String() + `"`
	}

	return fmt.Sprintf(`PATCH the settings with {"%s": {"properties": {%s: %s}}}`, r.section, quotedName, value)
}

func (r *remarker) noteLimits() {
	var lacking []string
	for _, column := range r.columns {
		if column.lacksRoom {
			lacking = append(lacking, column.name)
		}
	}

	if len(lacking) > 0 {
		r.note("", "A dataset may have %d properties, so %s not stored, starting with %q. Choose among them with "+
			"columns=, or make room by removing others from the setting %s.properties.",
			settings.MaxProperties, counted(len(lacking), "column or key was", "columns or keys were"), lacking[0], r.section)
	}

	for _, column := range r.columns {
		if column.isTooLarge {
			suggested := column.evidence.Type()
			r.note("", "%q was not stored, because its values would take %s of a server's memory, which is too much "+
				"beside the rest. To store it, raise --memory, or %s; then upload again.",
				column.name, humanize.IBytes(uint64(column.packedBytes(suggested))), r.patch(column.name, suggested))
		}
	}

	if r.firstUnread != "" {
		r.note("", "The upload has more than %d different columns or keys, and the rest were not read, starting with %q. "+
			"Choose among them with columns=.", format.MaxPropertyColumns, r.firstUnread)
	}
}

// noteNearMisses points out a new property that a setting was most likely meant for, but does not apply to.
func (r *remarker) noteNearMisses(list NameList) {
	for _, name := range list.Names {
		_, wasDeclared := r.declared[name]
		_, isMade := r.written.Properties[name]
		if wasDeclared || isMade {
			continue
		}

		for _, column := range r.columns {
			if column.isNew && !slices.Contains(list.Names, column.name) && property.IsNearMiss(column.name, name) {
				r.note("", "%q is a new property, and the setting %s.%s does not apply to it, because that names %q. "+
					"If they are the same, put %[1]q in the setting.", column.name, r.section, list.Setting, name)
			}
		}
	}
}

// noteName points out a name that is nearly that of a field, or of another property.
func (r *remarker) noteName(column *propertyColumn, fields []Field) {
	for _, field := range fields {
		isNear := func(spelling string) bool {
			return property.IsMisspelling(property.SimplifyName(column.name), spelling)
		}
		if !field.Present && slices.ContainsFunc(field.Spellings, isNear) {
			r.note("", "%q was read as a property, and not as %q. If that was meant, correct the name and upload again; "+
				"to remove the property, %s.", column.name, field.Name, r.patch(column.name, 0))
			return
		}
	}

	if !column.isNew {
		return
	}

	if other, found := r.findSimilarProperty(column); found {
		r.note("", "%q is a new property, though the dataset has %q. If they are the same, correct the name and upload "+
			"again; to remove the new one, %s.", column.name, other, r.patch(column.name, 0))
	}
}

func (r *remarker) findSimilarProperty(column *propertyColumn) (name string, found bool) {
	simple := property.SimplifyName(column.name)

	for _, other := range slices.Sorted(maps.Keys(r.declared)) {
		// An upload that has both names most likely means two things by them.
		_, isInUpload := r.numbers[other]
		if property.SimplifyName(other) == simple || (!isInUpload && property.IsMisspelling(simple, property.SimplifyName(other))) {
			return other, true
		}
	}

	for _, other := range r.columns[:r.numbers[column.name]] {
		if other.isNew && property.SimplifyName(other.name) == simple {
			return other.name, true
		}
	}

	return "", false
}

func (r *remarker) noteBadCells(column *propertyColumn) {
	if bad := column.unstorable; bad.count > 0 {
		r.note(bad.record, "%s of %q cannot be stored, which leaves the property unset there. That of %.80q %s. "+
			"Correct it, or leave the property out with columns=.",
			counted(bad.count, "value", "values"), column.name, bad.record, bad.detail)
	}

	bad := column.misfits
	if bad.count == 0 {
		return
	}

	remedy := "Correct the file"
	if column.declaredType == property.Time {
		remedy += " or describe its times with time_format="
	}

	holdsAll := property.Text
	if column.evidence.Type() == property.List && column.declaredType != property.List {
		holdsAll = property.List
	}

	r.note(bad.record, "%s of %q did not fit its type, %s, which leaves the property unset there. The first is %.40q, "+
		"of %.80q. %s; or, to use the values as they are, %s.", counted(bad.count, "value", "values"), column.name,
		column.declaredType, bad.detail, bad.record, remedy, r.patch(column.name, holdsAll))
}

// noteType explains a reading that may not be the one that was meant.
func (r *remarker) noteType(column *propertyColumn) {
	evidence := &column.evidence
	if column.guessedThousands != "" {
		r.note("", "In %q, a number such as %s was read as 1200, with its mark between thousands. "+
			"If that marks decimals, write a fourth decimal, as in %[2]s0.", column.name, column.guessedThousands)
	}

	if !column.isNew || column.declaredType != property.Text {
		return
	}

	apparent := evidence.ApparentType()
	majority, tally := evidence.MajorityType()

	switch {
	case apparent != property.Text:
		r.note("", "%q is text, because the file has its values as strings. To make it a %s, %s.",
			column.name, apparent, r.patch(column.name, apparent))

	case evidence.NeedsTimeFormat():
		r.note("", "%q is text, because its dates do not say which number is the day and which the month. To make it a "+
			"time, %s, and upload again with a pattern such as time_format=%%d/%%m/%%Y.",
			column.name, r.patch(column.name, property.Time))

	case majority != 0:
		r.note(tally.Record, "%q is text, because of %s that no %s can hold. The first is %s, of %.80q. "+
			"To make it a %[3]s, unset there, %[6]s.", column.name, counted(tally.Misfits, "value", "values"), majority,
			tally.FirstMisfit, tally.Record, r.patch(column.name, majority))
	}
}

func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}

	return fmt.Sprintf("%d %s", n, many)
}
