package settings

import (
	"cmp"
	"maps"
	"slices"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/internal/property"
	"github.com/covisit/covisit/service/internal/problem"
)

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
	return cmp.Or(checkProperties("items.properties", i.Properties, format.CheckItemProperty), i.checkPrivate(), i.checkReleased())
}

// checkPrivate allows a property that is not known yet, so that it can be private from its first upload on.
func (i Items) checkPrivate() error {
	if len(i.Private) > MaxProperties {
		return problem.BadParameter("items.private has %d names, but may have %d at most.", len(i.Private), MaxProperties)
	}

	for _, name := range i.Private {
		if err := checkPropertyName("items.private", name, format.CheckItemProperty); err != nil {
			return err
		}
	}

	return nil
}

// checkNearMisses refuses a private name that is most likely a slip, which would leave the intended property public.
// An upload can bring two such names together, and that must not block other changes.
func (i Items) checkNearMisses(before Items) error {
	for _, name := range i.Private {
		if _, isDeclared := i.Properties[name]; isDeclared {
			continue
		}

		for _, other := range slices.Sorted(maps.Keys(i.Properties)) {
			_, wasDeclared := before.Properties[other]
			hadBoth := wasDeclared && slices.Contains(before.Private, name)
			if !hadBoth && !slices.Contains(i.Private, other) && property.IsNearMiss(name, other) {
				return problem.BadParameter("items.private names %q, which is no property, and would leave %q public. "+
					"Correct the name or, if it is another property, give it a type in items.properties too.", name, other)
			}
		}
	}

	return nil
}

// checkReleased allows a property that is not known yet, whose first upload then makes it a time.
func (i Items) checkReleased() error {
	if i.Released == nil {
		return nil
	}

	if slices.Contains(i.Private, *i.Released) {
		return problem.BadParameter("items.released names %.80q, which is in items.private, but the order and scores of "+
			"the newest items would show its values to every key. Take it out of one of the two.", *i.Released)
	}

	typeName, isKnown := i.Properties[*i.Released]
	if isKnown && typeName != property.Time.String() {
		return problem.BadParameter("items.released names %q, whose type is %s, but it must be time. "+
			"Change the type in items.properties too, or set items.released to null.", *i.Released, typeName)
	}

	return checkPropertyName("items.released", *i.Released, format.CheckItemProperty)
}
