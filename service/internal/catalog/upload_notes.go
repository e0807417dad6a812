package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

// remark puts the notes on the items themselves before those on their properties.
func (u *itemUpload) remark(all settings.Settings, remarks *store.Remarks) {
	ofReplacement := describeReplacement(u.replacement, all.Items)

	remarks.Notes = slices.Concat(ofReplacement.Notes, u.noteShadowedProperties(all.Items), remarks.Notes)
	remarks.Quoted = slices.Concat(ofReplacement.Quoted, remarks.Quoted)
}

// describeReplacement returns the notes on what replacing a catalog did.
func describeReplacement(replacement store.Replacement, current settings.Items) store.Remarks {
	var remarks store.Remarks
	note := func(items store.SomeItems, message string) {
		if items.Count > 0 {
			remarks.Notes = append(remarks.Notes, fmt.Sprintf(message, describeItems(items)))
			remarks.Quoted = append(remarks.Quoted, items.Examples...)
		}
	}

	note(replacement.Unhidden, "The replacement unhides %s, which the file does not mark as hidden. "+
		"To keep an item out of lists, give it hidden=true; to keep what a file lacks, leave mode=replace out.")

	if current.OnlyCatalog {
		note(replacement.RatedOutside, "The replacement leaves %s with ratings outside the catalog. "+
			"Since items.only_catalog is set, such an item is in no list.")
	} else {
		note(replacement.HiddenAndDropped, "The replacement unhides %s that the file lacks, and that ratings or events "+
			"bring back into lists. Keep such an item in the file with hidden=true, or set items.only_catalog.")
		note(replacement.RatedOutside, "The replacement leaves %s with ratings outside the catalog. Such an item is "+
			"still listed, without a title or properties. To list only what the catalog has, set items.only_catalog.")
	}

	return remarks
}

// noteShadowedProperties points out a column such as "name" that was read as a field, though it is a property too.
// An earlier file made it one by also having a column with the field's own name.
func (u *itemUpload) noteShadowedProperties(current settings.Items) (notes []string) {
	for _, field := range []string{"title", "categories", "hidden"} {
		column := u.fieldColumns[field]
		if _, isProperty := current.Properties[column]; isProperty {
			notes = append(notes, fmt.Sprintf("%q was read as %q, and not as the property of its own name. To set the "+
				`property, send %[2]q too, or put it in an object named "properties".`, column, field))
		}
	}

	return notes
}

// describeItems returns the likes of `5 items ("a", "b", "c", …)`.
func describeItems(items store.SomeItems) string {
	var examples []string
	for _, id := range items.Examples {
		examples = append(examples, fmt.Sprintf("%.80q", id))
	}
	if items.Count > len(examples) {
		examples = append(examples, "…")
	}

	noun := "items"
	if items.Count == 1 {
		noun = "item"
	}

	return fmt.Sprintf("%d %s (%s)", items.Count, noun, strings.Join(examples, ", "))
}
