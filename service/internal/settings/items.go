package settings

import (
	"cmp"
	"maps"
	"slices"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/internal/property"
	"github.com/covisit/covisit/service/internal/problem"
)

// MaxProperties is how many properties a dataset's items may have.
const MaxProperties = 200

// Items say what the catalog's properties are, and how lists use the catalog.
type Items struct {
	// Properties has the name of each property's type.
	Properties map[string]string `json:"properties"`
	// OnlyCatalog keeps items that the catalog lacks out of every list.
	OnlyCatalog bool `json:"only_catalog"`
	// Private names the properties that only admin keys and saved scenarios can see.
	Private []string `json:"private"`
	// Released names the time property that the newest items go by. If it is nil, they go by their first upload.
	Released *string `json:"released"`
}

func (i Items) check() error {
	if len(i.Properties) > MaxProperties {
		return problem.BadParameter("items.properties has %d properties, but may have %d at most. Set one to null to remove it.",
			len(i.Properties), MaxProperties)
	}

	for _, name := range slices.Sorted(maps.Keys(i.Properties)) {
		if err := checkPropertyName("items.properties", name); err != nil {
			return err
		}

		if _, known := property.ParseType(i.Properties[name]); !known {
			return problem.BadParameter("items.properties gives %q the type %.80q, but it must be one of: "+
				"number, text, boolean, time, list.", name, i.Properties[name])
		}
	}

	return cmp.Or(i.checkPrivate(), i.checkReleased())
}

// checkPrivate allows a property that is not known yet, so that it can be private from its first upload on.
func (i Items) checkPrivate() error {
	if len(i.Private) > MaxProperties {
		return problem.BadParameter("items.private has %d names, but may have %d at most.", len(i.Private), MaxProperties)
	}

	for _, name := range i.Private {
		if err := checkPropertyName("items.private", name); err != nil {
			return err
		}
	}

	return nil
}

// checkReleased allows a property that is not known yet, whose first upload then makes it a time.
func (i Items) checkReleased() error {
	if i.Released == nil {
		return nil
	}

	typeName, isKnown := i.Properties[*i.Released]
	if isKnown && typeName != property.Time.String() {
		return problem.BadParameter("items.released names %q, whose type is %s, but it must be time. "+
			"Change the type in items.properties too, or set items.released to null.", *i.Released, typeName)
	}

	return checkPropertyName("items.released", *i.Released)
}

func checkPropertyName(setting, name string) error {
	if err := format.CheckItemProperty(name); err != nil {
		return problem.BadParameter("%s names %.80q, which no property can be called: %v.", setting, name, err)
	}

	return nil
}
