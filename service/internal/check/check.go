// Package check validates the parameters of a request. Each function returns nil, or a problem.BadParameter that
// names the parameter and what it must be. None has any effect, so callers list several in cmp.Or to get the first
// error.
package check

import (
	"regexp"
	"slices"
	"strings"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/service/internal/sliceutil"
)

var plainName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,62}$`)

// DatasetName refuses a name that no dataset can have.
func DatasetName(name string) error { return Name("dataset", name) }

// Name refuses a name that is unfit for a dataset, a scenario or another thing that people name.
func Name(thing, name string) error {
	if !plainName.MatchString(name) {
		return problem.BadParameter(
			"%.80q cannot name a %s: use 1 to 63 of a-z, 0-9, _ and -, starting with a letter or digit.", name, thing)
	}

	return nil
}

// ID refuses a value that could not have been stored as the ID of a user, an item or any other record.
func ID(parameter, id string) error {
	if err := format.CheckID(id); err != nil {
		return problem.BadParameter("%s is not an ID: %v.", parameter, err)
	}

	return nil
}

// OneOf refuses a value that is not among those allowed.
func OneOf[Text ~string](parameter string, value Text, allowed ...Text) error {
	if slices.Contains(allowed, value) {
		return nil
	}

	names := sliceutil.Map(allowed, func(name Text) string { return string(name) })

	return problem.BadParameter("%s is %.80q, but must be one of: %s.", parameter, value, strings.Join(names, ", "))
}

// EmptyOrOneOf is OneOf for a parameter that may be left out.
func EmptyOrOneOf(parameter, value string, allowed ...string) error {
	if value == "" {
		return nil
	}

	return OneOf(parameter, value, allowed...)
}

// Between refuses a number outside a range that includes both its ends. NaN is in no range.
func Between[Number int | int64 | float64](parameter string, value, least, most Number) error {
	if value >= least && value <= most {
		return nil
	}

	return problem.BadParameter("%s is %v, but must be from %v to %v.", parameter, value, least, most)
}

// NotNegative refuses a number below 0.
func NotNegative(parameter string, value int64) error {
	if value < 0 {
		return problem.BadParameter("%s is %d, but cannot be negative.", parameter, value)
	}

	return nil
}

// Budget refuses a number of seconds that a job cannot be given.
func Budget(seconds float64) error {
	const most = 86400

	if seconds > 0 && seconds <= most { // False for NaN too.
		return nil
	}

	return problem.BadParameter("budget is %v, but must be above 0 and at most %d seconds.", seconds, most)
}
