package inspect

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/store"
)

// An evidence is how a kind has found its fields in a file. Stronger evidence wins, whatever the fields. So a header that
// names them decides even where the rows are bad, as dates without a time_format= are.
type evidence int

const (
	none       evidence = iota
	anyText             // any file can be one text
	refused             // a table was refused, with advice
	byPosition          // the rows are good in the default order, or in one that was given
	byLook              // the file is prose or an access log
	byName
)

// A likelihood orders the kinds. Many files can be read as several, so among those with equal evidence, the kind whose
// fields are the more telling wins.
type likelihood struct {
	evidence evidence
	fit      int
}

func sortByLikelihood(kinds []Kind, look format.Look) {
	likelihoods := map[string]likelihood{}
	for i := range kinds {
		likelihoods[kinds[i].Kind] = kinds[i].likelihood(look)
	}

	slices.SortStableFunc(kinds, func(a, b Kind) int {
		x, y := likelihoods[a.Kind], likelihoods[b.Kind]
		return cmp.Or(cmp.Compare(y.evidence, x.evidence), cmp.Compare(y.fit, x.fit))
	})
}

func (k *Kind) likelihood(look format.Look) likelihood {
	kind := store.Kind(k.Kind)

	switch {
	case k.Problem != nil && k.Problem.Code == "bad_parameter":
		return likelihood{}
	case kind == store.KindShops && !k.looksLikeShops():
		return likelihood{}
	case kind == store.KindItems && k.repeats(func(r Row) string { return r.Item }):
		return likelihood{evidence: refused}
	case kind == store.KindItems && strings.EqualFold(k.Columns["item"], "id") && !k.has("title", "categories"):
		// Any table may have a column "id".
		return likelihood{refused, seemsNumberedItems}
	case kind == store.KindTexts && k.Format == "csv" && len(k.records) > 0 && !slices.ContainsFunc(k.records, isProse):
		// A column "content" may as well have items' IDs.
		return likelihood{evidence: anyText}
	case k.hasNamedFields():
		return likelihood{byName, k.fitByName()}
	case look == format.LooksLikeAccessLog && kind == store.KindEvents:
		return likelihood{evidence: byLook}
	case look == format.LooksLikeProse && kind == store.KindTexts:
		return likelihood{evidence: byLook}
	case kind == store.KindTexts && k.Problem == nil:
		return likelihood{evidence: anyText}
	case k.Problem == nil:
		return k.likelihoodByPosition()
	default:
		return k.likelihoodOfRefused()
	}
}

// isProse reports whether a text has several words, or letters of a script that may do without spaces.
func isProse(r Row) bool {
	return strings.ContainsFunc(r.Text, func(c rune) bool { return c == ' ' || c > unicode.MaxLatin1 })
}

// looksLikeShops reports whether a column is named as a restaurant's ID, and has each only once. Any table with a column
// "id", or with none that is named, can be read as shops too.
func (k *Kind) looksLikeShops() bool {
	return k.hasNamedFields() && !strings.EqualFold(k.Columns["restaurant_id"], "id") &&
		!k.repeats(func(r Row) string { return r.RestaurantID })
}

// has reports whether a column was found for any of some fields.
func (k *Kind) has(fields ...string) bool {
	return slices.ContainsFunc(fields, func(field string) bool { return k.Columns[field] != "" })
}

// hasNamedFields reports whether the file's header or keys name the fields that the kind requires.
func (k *Kind) hasNamedFields() bool {
	if !k.Header && k.Format != "json" && k.Format != "jsonl" {
		return false
	}

	switch store.Kind(k.Kind) {
	case store.KindRatings:
		return k.has("user") && k.has("item")
	case store.KindEvents:
		return k.has("user", "order") && k.has("item")
	case store.KindItems:
		return k.has("item")
	case store.KindRestaurants:
		return k.has("dish_id") && k.has("restaurant_id") && k.has("rating") && k.has("sales")
	case store.KindShops:
		return k.has("restaurant_id")
	default:
		return k.has("text")
	}
}

// fitByName gives each kind its place among those that a header may name at once.
func (k *Kind) fitByName() int {
	const (
		bareItems = iota + 1
		bareEvents
		textRecords
		shops
		titledItems
		bareRatings
		timedEvents
		valuedRatings
		typedEvents
		dishes
	)

	switch store.Kind(k.Kind) {
	case store.KindRestaurants:
		return dishes

	case store.KindShops:
		return shops

	case store.KindRatings:
		if k.has("rating") {
			return valuedRatings
		}
		return bareRatings

	case store.KindEvents:
		// Without a user, a column that is called just "order" is more likely a catalog's order of display.
		isDisplayOrder := !k.has("user") && strings.EqualFold(k.Columns["order"], "order")

		switch {
		case isDisplayOrder:
			return 0
		case k.has("order", "list_id") || k.hasTypesOtherThanRating():
			return typedEvents
		case k.has("time"):
			return timedEvents
		default:
			return bareEvents
		}

	case store.KindItems:
		if k.has("title", "categories") {
			return titledItems
		}
		return bareItems

	default:
		return textRecords
	}
}

func (k *Kind) hasTypesOtherThanRating() bool {
	isRating := func(r Row) bool { return strings.HasPrefix(r.Type, "rat") }
	return k.has("type") && (len(k.records) == 0 || slices.ContainsFunc(k.records, func(r Row) bool { return !isRating(r) }))
}

// likelihoodByPosition is for a file without a known header, whose rows are good.
func (k *Kind) likelihoodByPosition() likelihood {
	const (
		bareEvents = iota + 1
		bareRatings
		titledItems
		valuedRatings
		timedEvents
		dishes
	)

	switch store.Kind(k.Kind) {
	case store.KindRestaurants:
		return likelihood{byPosition, dishes}

	case store.KindRatings:
		// A catalog's years or prices pass for ratings, but then no user has two.
		const highestRating = 10
		isOffScale := func(r Row) bool { return *r.Rating > highestRating }
		if k.has("rating") && (!slices.ContainsFunc(k.records, isOffScale) || k.repeats(func(r Row) string { return r.User })) {
			return likelihood{byPosition, valuedRatings}
		}
		return likelihood{byPosition, bareRatings}

	case store.KindEvents:
		if k.has("time") {
			return likelihood{byPosition, timedEvents}
		}
		return likelihood{byPosition, bareEvents}

	default:
		// Nearly any table can be read as a catalog, so that must look like one to count.
		if k.looksLikeCatalog() {
			return likelihood{byPosition, titledItems}
		}
		return likelihood{evidence: refused}
	}
}

// repeats reports whether a field has the same values again and again, as the items of ratings and events are.
func (k *Kind) repeats(field func(Row) string) bool {
	values := map[string]bool{}
	for _, r := range k.records {
		values[field(r)] = true
	}

	return 10*len(values) < 9*len(k.records)
}

// looksLikeCatalog reports whether the items are codes and the titles are words. Pairs of a user and an item may look so
// too, so those take many rows, or titles of several words.
func (k *Kind) looksLikeCatalog() bool {
	const manyRows = 20

	if k.repeats(func(r Row) string { return r.Title }) {
		return false
	}

	var worded, spaced, coded int
	for _, r := range k.records {
		if strings.ContainsFunc(r.Title, unicode.IsLetter) {
			worded++
		}
		if strings.Contains(r.Title, " ") {
			spaced++
		}
		if strings.ContainsFunc(r.Item, unicode.IsDigit) {
			coded++
		}
	}

	rows := len(k.records)

	return 2*worded > rows && 2*coded > rows && (rows > manyRows || k.has("categories") || 2*spaced > rows)
}

// These are the fits of the kinds that have been refused, or have next to no evidence.
const (
	seemsBareItems = iota + 1
	seemsUnknown
	seemsPairs
	seemsNumberedItems
	seemsTimedEvents
	seemsTitledItems
	seemsValuedRatings
	seemsTypedEvents
	seemsItemLines
	seemsDishes
)

// likelihoodOfRefused goes by the fields that the file's columns seem to hold.
func (k *Kind) likelihoodOfRefused() likelihood {
	seemsToHave := func(field string) bool {
		_, ok := k.survey.Likely[field]
		return ok
	}

	fit := seemsPairs
	switch kind := store.Kind(k.Kind); {
	case kind == store.KindTexts:
		return likelihood{}
	case k.survey.HasItemLines:
		fit = seemsItemLines
	case len(k.survey.Likely) == 0 && kind != store.KindRatings:
		fit = 0
	case len(k.survey.Likely) == 0:
		fit = seemsUnknown
	case kind == store.KindRestaurants:
		fit = seemsDishes
	case kind == store.KindRatings && seemsToHave("rating"):
		fit = seemsValuedRatings
	case kind == store.KindEvents && (seemsToHave("type") || seemsToHave("order")):
		fit = seemsTypedEvents
	case kind == store.KindEvents && seemsToHave("time"):
		fit = seemsTimedEvents
	case kind == store.KindItems && seemsToHave("title") && k.hasDistinctItems():
		fit = seemsTitledItems
	case kind == store.KindItems:
		fit = seemsBareItems
	}

	// Two names for one field are no reason to doubt the kind.
	hasNames := slices.ContainsFunc(k.FileColumns, func(c format.FileColumn) bool { return c.Name != "" })
	if k.Problem.Code == "ambiguous_columns" && hasNames {
		return likelihood{byName, fit}
	}
	return likelihood{refused, fit}
}

// hasDistinctItems reports whether the first rows differ in the column that seems to hold the item, and in the first.
func (k *Kind) hasDistinctItems() bool {
	for _, column := range []int{0, k.survey.Likely["item"]} {
		examples := slices.Sorted(slices.Values(k.FileColumns[column].Examples))
		if len(slices.Compact(examples)) < len(k.FileColumns[column].Examples) {
			return false
		}
	}

	return true
}
