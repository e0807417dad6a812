package scenarios

import (
	"context"
	"slices"

	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/sliceutil"
)

// sourceCandidates is what a row is called that is listed only for being among the request's candidates.
const sourceCandidates = "candidates"

// A visit makes one page for one user. Most pages are filled by their first source, so it opens the products, and reads
// what they know of the user, only as it needs them.
type visit struct {
	*ranker
	user string

	// views has an element for each product, which is nil until it is opened.
	views []itemlist.View
	// histories is nil until they have been read.
	histories  []itemlist.History
	explainers map[string]itemlist.Explainer
	// fatigued are the items that the user has been shown too often.
	fatigued map[string]bool
}

func (r *ranker) newVisit(user string) *visit {
	return &visit{ranker: r, user: user, views: make([]itemlist.View, len(r.service.products))}
}

func (v *visit) page(ctx context.Context) ([]itemlist.ScoredItem, error) {
	defer v.close(ctx)

	var err error
	v.fatigued, err = v.readFatigued(ctx)
	if err != nil {
		return nil, err
	}

	arrangement := itemlist.Arrangement{Pins: v.scenario.pinsAt(v.now)}
	for _, name := range v.scenario.Sources {
		arrangement.Sources = append(arrangement.Sources, v.withoutFatigued(v.source(ctx, name)))
	}

	if v.scenario.Explore > 0 {
		arrangement.Explore = v.exploration(ctx, arrangement.Sources)
	}

	if candidates := v.query.Candidates; candidates != nil {
		arrangement.Only = sliceutil.Set(candidates)
		if arrangement.Only == nil {
			arrangement.Only = map[string]bool{}
		}
		arrangement.Sources = append(arrangement.Sources, v.withoutFatigued(asGiven(candidates)))
	}

	rows, err := v.list.Arrange(ctx, arrangement)
	if err != nil {
		return nil, err
	}

	return v.describe(rows)
}

// describe makes the rows of the answer. They have their boosts only with their explanations.
func (v *visit) describe(rows []itemlist.Row) ([]itemlist.ScoredItem, error) {
	page := v.list.ScoredItems(rows)
	showsBoost := v.query.Explain && !v.list.BoostIsPrivate()

	for i, row := range rows {
		page[i].Boost = nil
		if showsBoost {
			page[i].Boost = new(row.Boost)
		}
	}

	if !v.query.Explain {
		return page, nil
	}

	return page, v.list.Explain(page, v.explainers)
}

func (v *visit) close(ctx context.Context) {
	for _, view := range v.views {
		if view != nil {
			view.Close(ctx)
		}
	}
}

// subjectFor returns what a product is to list for. It reports whether the dataset has that product's data.
func (v *visit) subjectFor(product int) (_ itemlist.Subject, hasData bool) {
	subject := itemlist.Subject{
		Dataset:      v.query.Dataset,
		Versions:     v.versions.Of(v.service.products[product].Model),
		User:         v.user,
		Items:        v.distinctItems,
		ItemsAsGiven: v.query.Items,
		IncludeSeen:  v.scenario.IncludeSeen,
	}

	return subject, v.service.products[product].CanList(subject.Versions)
}

// view opens a product's view, or returns nil if the dataset lacks its data.
func (v *visit) view(product int) itemlist.View {
	if subject, hasData := v.subjectFor(product); hasData && v.views[product] == nil {
		v.views[product] = v.service.products[product].Open(subject, v.list)
	}

	return v.views[product]
}

// source returns a source that is prepared when it is first asked.
func (v *visit) source(ctx context.Context, name string) itemlist.Source {
	var prepared *itemlist.Source

	return itemlist.Source{Name: name, Best: func(q itemlist.SourceQuery) []itemlist.Candidate {
		if prepared == nil {
			source, err := v.prepare(ctx, name)
			if err != nil {
				v.list.Fail(err)
				return nil
			}
			prepared = &source
		}

		return prepared.Best(q)
	}}
}

var emptySource = itemlist.Source{Best: func(itemlist.SourceQuery) []itemlist.Candidate { return nil }}

func (v *visit) prepare(ctx context.Context, name string) (itemlist.Source, error) {
	view := v.view(v.service.productOf[name])
	if view == nil {
		return emptySource, nil
	}

	source, explain, err := view.Source(ctx, name)
	if err != nil {
		return itemlist.Source{}, err
	}

	if explain != nil && v.query.Explain {
		if v.explainers == nil {
			v.explainers = map[string]itemlist.Explainer{}
		}
		v.explainers[name] = explain
	}

	if v.service.startOf(name) == itemlist.FromUser {
		return source, nil
	}

	return v.withoutSeen(ctx, source)
}

// withoutSeen leaves out of a source the items that any product knows the user to have met, unless those are wanted.
func (v *visit) withoutSeen(ctx context.Context, source itemlist.Source) (itemlist.Source, error) {
	if v.scenario.IncludeSeen {
		return source, nil
	}

	histories, err := v.readHistories(ctx)
	if err != nil || len(histories) == 0 {
		return source, err
	}

	return source.Without(func(item string) bool {
		return slices.ContainsFunc(histories, func(h itemlist.History) bool { return h.Has(item) })
	}), nil
}

// readHistories returns the user's history in each product that keeps one.
func (v *visit) readHistories(ctx context.Context) ([]itemlist.History, error) {
	if v.histories != nil || v.user == "" {
		return v.histories, nil
	}

	histories := []itemlist.History{}
	for product := range v.views {
		view := v.view(product)
		if view == nil {
			continue
		}

		history, err := view.History(ctx)
		if err != nil {
			return nil, err
		}

		if history.Has != nil {
			histories = append(histories, history)
		}
	}
	v.histories = histories

	return histories, nil
}

// asGiven lists items in the order given. Their scores are below 0, which no boost changes, and are shown as 0.
func asGiven(items []string) itemlist.Source {
	inOrder := func(yield func(itemlist.Candidate) bool) {
		listed := make(map[string]bool)

		for i, item := range items {
			if !listed[item] && !yield(itemlist.Candidate{Item: item, Score: -float64(i + 1)}) {
				return
			}
			listed[item] = true
		}
	}

	best := func(q itemlist.SourceQuery) []itemlist.Candidate { return q.First(inOrder) }

	return itemlist.Source{Name: sourceCandidates, Best: best, Fallback: true}
}
