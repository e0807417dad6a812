package itemlist

import (
	"cmp"
	"slices"

	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/problem"
)

// ItemQuery asks for a page of a list of items. Its filters and rules apply before the page is cut.
type ItemQuery struct {
	Dataset string
	Page    paging.Page
	// Exclude names items to leave out.
	Exclude []string
	// Categories, if there are any, keeps only the items that are in one of them.
	Categories []string
	Rules      Rules
}

// Rules steer a list by the items' properties. The zero value has none.
type Rules struct {
	// Filter and Boost are expressions; see docs/expressions.md.
	Filter, Boost string
	// MaxPer has, for some properties, the most rows with one value.
	MaxPer map[string]int
	// Fields names the properties to add to each row. "*" is all.
	Fields []string
	// Context is a JSON object for the expressions, or empty.
	Context []byte
	// SeesPrivate says that the caller may see the private properties, as an admin may.
	SeesPrivate bool
}

// Request is a query with what its route adds.
type Request struct {
	ItemQuery
	// Anchor is the first item that the request names, or "".
	Anchor string
	// Saved says that the rules are those of a saved scenario. Its expressions and caps see the private properties
	// whoever calls, and its fields leave those out for a caller who may not see them.
	Saved bool
}

// Check refuses a query with a parameter that is wrong. What the rules name is checked by New, which has the catalog.
func Check(q ItemQuery) error {
	for _, item := range q.Exclude {
		if err := check.ID("exclude", item); err != nil {
			return err
		}
	}

	if slices.Contains(q.Categories, "") {
		return problem.BadParameter("category is empty; name one, or leave the parameter out.")
	}

	return cmp.Or(check.DatasetName(q.Dataset), paging.Check(q.Page))
}
