package foryou

import (
	"context"
	"fmt"
	"slices"

	"github.com/covisit/covisit/service/internal/itemlist"
)

// standInItems is how many of the history's newest items the stand-ins start from.
const standInItems = 20

// standInSources fill a for-you list in turn, until the dataset has been trained.
var standInSources = []string{"up-next", "recommendations", "trending", "popular"}

// untrainedNote says that the dataset has no model yet, and what follows from that for a list.
func (v *visit) untrainedNote(consequence string) string {
	remedy := "POST to its /train."
	if v.versions.JobID != 0 {
		remedy = fmt.Sprintf("Its /train has been called: follow GET /v1/jobs/%d.", v.versions.JobID)
	}

	return "This dataset has not been trained, so " + consequence + ". " + remedy
}

// standInPage makes a for-you list from the sources that need no training.
func (v *visit) standInPage(ctx context.Context, list *itemlist.List, q Query, user string) ([]itemlist.ScoredItem, error) {
	list.Note(v.untrainedNote("this list comes from `up-next`, `recommendations`, `trending` and `popular`"))

	versions, err := v.service.store.DatasetVersions(ctx, q.Dataset)
	if err != nil {
		return nil, err
	}

	// The history decides what is seen, as it will once there is a model, and so the products are not to.
	liked := v.history.newestLiked(standInItems)
	subject := itemlist.Subject{Dataset: q.Dataset, User: user, Items: slices.Sorted(slices.Values(liked)), IncludeSeen: true}
	isBarred := v.history.isBarred(q.IncludeSeen)

	sources := make([]itemlist.Source, len(standInSources))
	explainers := map[string]itemlist.Explainer{}

	for _, product := range v.service.standIns {
		subject.Versions = versions.Of(product.Model)
		if !product.CanList(subject.Versions) {
			continue
		}

		view := product.Open(subject, list)
		defer view.Close(ctx)

		for place, name := range standInSources {
			start, isOffered := product.Sources[name]
			if !isOffered || q.NoFallback && start == itemlist.FromNothing {
				continue
			}

			source, explain, err := view.Source(ctx, name)
			if err != nil {
				return nil, err
			}

			sources[place] = source.Without(isBarred)
			sources[place].Name = name
			if explain != nil {
				explainers[name] = explain
			}
		}
	}

	page, err := list.RankScored(ctx, slices.DeleteFunc(sources, func(s itemlist.Source) bool { return s.Best == nil })...)
	if err != nil || !q.Explain {
		return page, err
	}

	return page, list.Explain(page, explainers)
}
