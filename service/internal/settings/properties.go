package settings

import (
	"maps"
	"slices"

	"github.com/covisit/covisit/internal/property"
	"github.com/covisit/covisit/service/internal/problem"
)

// MaxProperties is how many properties a dataset's items may have, and likewise its texts and its shops.
const MaxProperties = 200

// checkProperties checks a setting that gives properties their types. checkName says why one cannot have a name.
func checkProperties(setting string, types map[string]string, checkName func(string) error) error {
	if len(types) > MaxProperties {
		return problem.BadParameter("%s has %d properties, but may have %d at most. Set one to null to remove it.",
			setting, len(types), MaxProperties)
	}

	for _, name := range slices.Sorted(maps.Keys(types)) {
		if err := checkPropertyName(setting, name, checkName); err != nil {
			return err
		}

		if _, known := property.ParseType(types[name]); !known {
			return problem.BadParameter("%s gives %q the type %.80q, but it must be one of: "+
				"number, text, boolean, time, list.", setting, name, types[name])
		}
	}

	return nil
}

func checkPropertyName(setting, name string, checkName func(string) error) error {
	if err := checkName(name); err != nil {
		return problem.BadParameter("%s names %.80q, which no property can be called: %v.", setting, name, err)
	}

	return nil
}
