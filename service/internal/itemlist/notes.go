package itemlist

import (
	"context"

	"github.com/covisit/covisit/store"
)

// notes are what a list has to tell its caller.
type notes struct {
	always []string
	// ifEmpty is the product's reason for a list to be empty.
	ifEmpty string
	// filtered says that the filter has left items out.
	filtered bool
}

// Note adds a sentence of advice to the answer.
func (l *List) Note(advice string) { l.notes.always = append(l.notes.always, advice) }

// NoteIfEmpty says why the sources have nothing to list, should the list turn out empty. The first reason counts.
func (l *List) NoteIfEmpty(reason string) {
	if l.notes.ifEmpty == "" {
		l.notes.ifEmpty = reason
	}
}

func (n notes) forPage(listIsEmpty, onlyAnEmptyCatalog bool) []string {
	switch {
	case !listIsEmpty || len(n.always) > 0:
		return n.always
	case n.filtered:
		return []string{"No item passes the filter. It lets none through where it needs a property, a key of context " +
			"or an anchor that is missing, or compares a number with a text from context."}
	case onlyAnEmptyCatalog:
		return []string{"The setting items.only_catalog is on, and the catalog is empty."}
	case n.ifEmpty != "":
		return []string{n.ifEmpty}
	default:
		return []string{"Every item of this list is hidden, excluded, already seen or of another category."}
	}
}

// listsFrom names the lists that each kind of data gives.
var listsFrom = []struct {
	kind        store.Kind
	name, lists string
}{
	{store.KindRatings, "ratings", "`recommendations`, `similar` and `popular`"},
	{store.KindEvents, "events", "`related`, `trending` and `up-next`"},
	{store.KindItems, "a catalog", "`alike` and `newest`"},
}

// NoteMissingData says that the list is empty because the dataset has no data of a kind, and which lists it does have.
// That takes a query, which such a list has time for.
func (l *List) NoteMissingData(ctx context.Context, st *store.Store, missing store.Kind) {
	// If the query fails, the answer is still right without its advice.
	dataset, _ := st.Dataset(ctx, l.request.Dataset)

	for _, other := range listsFrom {
		if other.kind != missing && dataset.Holdings[other.kind].Rows > 0 {
			l.NoteIfEmpty("This dataset has " + other.name + " but no " + string(missing) + "; see " + other.lists + ".")
		}
	}

	l.NoteIfEmpty("This dataset has no " + string(missing) + ". POST some to its /" + string(missing) + ".")
}
