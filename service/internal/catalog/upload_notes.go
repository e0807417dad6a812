package catalog

import (
	"fmt"
	"strings"

	"github.com/covisit/covisit/service/internal/ingest"
	"github.com/covisit/covisit/store"
)

// remark returns what the report says of the upload's properties and, before that, of what it replaced.
func (u *itemUpload) remark(replacement store.Replacement) *store.Remarks {
	var remarks store.Remarks
	note := func(items store.SomeItems, message string) {
		if items.Count > 0 {
			remarks.Notes = append(remarks.Notes, fmt.Sprintf(message, describeItems(items)))
			remarks.Quoted = append(remarks.Quoted, items.Examples...)
		}
	}

	note(replacement.Unhidden, "The replacement unhides %s, which the file does not mark as hidden. "+
		"To keep an item out of lists, give it hidden=true; to keep what a file lacks, leave mode=replace out.")

	if u.settings.OnlyCatalog {
		note(replacement.RatedOutside, "The replacement leaves %s with ratings outside the catalog. "+
			"Since items.only_catalog is set, such an item is in no list.")
	} else {
		note(replacement.HiddenAndDropped, "The replacement unhides %s that the file lacks, and that ratings or events "+
			"bring back into lists. Keep such an item in the file with hidden=true, or set items.only_catalog.")
		note(replacement.RatedOutside, "The replacement leaves %s with ratings outside the catalog. Such an item is "+
			"still listed, without a title or properties. To list only what the catalog has, set items.only_catalog.")
	}

	remarks.Notes = append(remarks.Notes, u.noteShadowedProperties()...)

	fields := []ingest.Field{
		{Name: "title", Spellings: []string{"title"}, Present: u.hasTitle},
		{Name: "categories", Spellings: []string{"categories", "category", "genres"}, Present: u.hasCategories},
		{Name: "hidden", Spellings: []string{"hidden", "ishidden"}, Present: u.hasHidden},
	}
	lists := []ingest.NameList{{Setting: "private", Names: u.settings.Private}}
	if u.settings.Released != nil {
		lists = append(lists, ingest.NameList{Setting: "released", Names: []string{*u.settings.Released}})
	}

	ofProperties := u.properties.Remarks("items", fields, lists)
	remarks.Properties = ofProperties.Properties
	remarks.Notes = append(remarks.Notes, ofProperties.Notes...)
	remarks.Quoted = append(remarks.Quoted, ofProperties.Quoted...)

	if len(remarks.Properties) == 0 && len(remarks.Notes) == 0 {
		return nil
	}

	return &remarks
}

// noteShadowedProperties points out a column such as "name" that was read as a field, though it is a property too.
// An earlier file made it one by also having a column with the field's own name.
func (u *itemUpload) noteShadowedProperties() (notes []string) {
	for _, field := range []string{"title", "categories", "hidden"} {
		column := u.fieldColumns[field]
		if _, isProperty := u.settings.Properties[column]; isProperty {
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
