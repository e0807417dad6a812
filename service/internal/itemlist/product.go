package itemlist

import (
	"context"

	"github.com/covisit/covisit/store"
)

// Product is what a product, such as ratings, offers to scenarios. Products do not import each other, so service.New
// hands these to package scenarios.
type Product struct {
	// Model is the one that its sources read, and Kind the data that it needs.
	Model store.ModelName
	Kind  store.Kind
	// Sources says what each of its sources starts from, by the source's name.
	Sources map[string]Start
	// NoteUntilBuilt is for a product that has nothing to offer until somebody has its model built. It says how.
	NoteUntilBuilt string
	// Open returns its view of one subject, and should be cheap: a scenario may need nothing of it.
	Open func(Subject, *List) View
}

// CanList reports whether the product has anything to offer, given the versions of its model.
func (p Product) CanList(versions store.Versions) bool {
	if p.NoteUntilBuilt != "" {
		return versions.Built > 0
	}

	return versions.Data > 0
}

// Start is what a source starts from.
type Start int

const (
	// FromUser is for a source that starts from the user, and leaves out the user's own items by itself.
	FromUser Start = iota
	// FromItems is for one that starts from the request's items, and sums their scores.
	FromItems
	// FromNothing is for one that is the same for everybody.
	FromNothing
)

// Subject says whom and what a scenario's list is for.
type Subject struct {
	Dataset string
	// Versions are those of the product's model, as of the request.
	Versions store.Versions
	// User is empty for none.
	User string
	// Items count as the newest thing that the user did. They are distinct and sorted, and ItemsAsGiven are not.
	Items, ItemsAsGiven []string

	IncludeSeen bool
}

// View is a product's data as one subject's list sees it. It reads what it needs when it is first asked, and is for one
// goroutine. Its methods are called only for a dataset for which the product CanList.
type View interface {
	// Source returns one of the product's sources, without any fallback. The explainer may be nil.
	Source(ctx context.Context, name string) (Source, Explainer, error)
	// History returns what the product knows of the user.
	History(ctx context.Context) (History, error)
	// Exposure returns how often each of some items has been met by any user, as far as the product knows.
	Exposure(ctx context.Context, items []string) ([]int64, error)
	// Close releases what the view holds.
	Close(ctx context.Context)
}

// History is the items that a user has met. The zero value has none.
type History struct {
	// Has reports whether an item is among them. It takes no lock, so a source may call it under its own.
	Has func(item string) bool
	// Liked returns up to so many of those that say most about the user's taste.
	Liked func(most int) []string
}
