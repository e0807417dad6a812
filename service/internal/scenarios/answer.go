package scenarios

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/internal/listid"
	"github.com/covisit/covisit/service/internal/auth"
	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/fields"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/store"
)

const (
	maxItems      = 100
	maxCandidates = 10_000
)

// Query asks for a page of a scenario's list.
type Query struct {
	Dataset string
	// Limit is nil for the scenario's own.
	Limit  *int
	Offset int
	// Exclude names items to leave out.
	Exclude []string
	// Categories, if there are any, keeps only the items that are in one of them.
	Categories []string
	// Explain gives each row the largest terms of its score, and its boost.
	Explain bool
	// SeesPrivate says that the caller may see the private properties, as an admin may.
	SeesPrivate bool
	// Token is nil unless the caller is one, which may ask only for its own user's list from a public scenario.
	Token *auth.Token
	// Record has the rows of a saved scenario's list stored as the user's impressions.
	Record bool

	// User is whom the list is for, or "".
	User string
	// Items are those that the list starts from. None of them is listed, and the first is the anchor.
	Items []string
	// Candidates, unless nil, are the only items to list: those that a source scores first, and the rest as given.
	Candidates []string
	// Context is a JSON object for the expressions, or empty.
	Context []byte
	// InBody says that the last four came in a body, so that a fault of theirs is one of content and not of a parameter.
	InBody bool
}

// Page is a page of a saved scenario's list.
type Page struct {
	itemlist.ScoredPage
	// ListID is for the user's impressions and clicks of these rows.
	ListID string `json:"list_id"`
	// Variant is empty unless an experiment runs on the scenario.
	Variant string `json:"variant,omitempty"`
}

// Items returns a page of a saved scenario's list or, while an experiment runs on it, of that of the user's variant.
func (s *Service) Items(ctx context.Context, q Query, name string) (Page, error) {
	q, err := q.limitToToken()
	if err != nil {
		return Page{}, err
	}

	if err := cmp.Or(checkNames(q.Dataset, name), q.check()); err != nil {
		return Page{}, err
	}

	versions, err := s.store.DatasetVersions(ctx, q.Dataset)
	if err != nil {
		return Page{}, err
	}

	chosen, err := s.chooseFor(ctx, q, versions, name)
	if err != nil {
		return Page{}, err
	}

	key := listid.Key(s.store.ListKey(versions.DatasetID))
	page := Page{ListID: key.Issue(chosen.list, q.User), Variant: chosen.variant}

	page.ScoredPage, err = s.answer(ctx, q, chosen.scenario, versions)
	if err != nil {
		return Page{}, err
	}

	if q.Record {
		if err := s.record(ctx, q, &page); err != nil {
			return Page{}, err
		}
	}

	return page, nil
}

// chooseFor returns the scenario that is to answer a query for one by name, if the caller may ask for that.
func (s *Service) chooseFor(ctx context.Context, q Query, versions store.DatasetVersions, name string) (choice, error) {
	all, err := s.savedAt(ctx, versions)
	if err != nil {
		return choice{}, err
	}

	// A visitor is not told which scenarios there are.
	named, err := all.find(name)
	if q.Token != nil && !named.Public {
		return choice{}, errNotPublic
	}
	if err != nil {
		return choice{}, err
	}

	chosen, err := all.choose(name, q.User)
	if err != nil {
		return choice{}, err
	}

	return chosen, q.checkTokenRecords(chosen.scenario)
}

// Rank returns a page of the list of a scenario that is not saved.
func (s *Service) Rank(ctx context.Context, q Query, sc Scenario) (itemlist.ScoredPage, error) {
	// Without a name, the scenario has no more rights than its caller.
	sc.Name = ""
	sc = sc.withDefaults()

	if err := cmp.Or(q.check(), s.check(sc)); err != nil {
		return itemlist.ScoredPage{}, err
	}

	versions, err := s.store.DatasetVersions(ctx, q.Dataset)
	if err != nil {
		return itemlist.ScoredPage{}, err
	}

	return s.answer(ctx, q, sc, versions)
}

func (q Query) check() error {
	if err := itemlist.Check(q.itemQuery(defaultLimit)); err != nil {
		return err
	}

	err := q.checkSubject()
	if q.InBody {
		return problem.AsFaultOfBody(err)
	}

	return err
}

func (q Query) checkSubject() error {
	if q.User != "" {
		if err := check.ID("user", q.User); err != nil {
			return err
		}
	}

	if _, err := fields.ParseContext(q.Context); err != nil {
		return err
	}

	return cmp.Or(checkIDs("items", q.Items, maxItems), checkIDs("candidates", q.Candidates, maxCandidates))
}

func checkIDs(name string, ids []string, most int) error {
	if len(ids) > most {
		return problem.Errorf(problem.TooLarge, "too_many_items",
			"The request has %d %s, but may have %d at most.", len(ids), name, most)
	}

	for i, id := range ids {
		if format.CheckID(id) != nil {
			return check.ID(fmt.Sprintf("%s[%d]", name, i), id)
		}
	}

	return nil
}

// itemQuery returns what the query has in common with that of any list.
func (q Query) itemQuery(scenarioLimit int) itemlist.ItemQuery {
	page := paging.Page{Limit: *cmp.Or(q.Limit, &scenarioLimit), Offset: q.Offset}

	return itemlist.ItemQuery{Dataset: q.Dataset, Page: page, Exclude: q.Exclude, Categories: q.Categories}
}

// answer makes the page from the dataset's catalog and results at these versions.
func (s *Service) answer(ctx context.Context, q Query, sc Scenario, versions store.DatasetVersions) (itemlist.ScoredPage, error) {
	items, err := s.catalogs.Snapshot(ctx, versions.Of(catalog.Model))
	if err != nil {
		return itemlist.ScoredPage{}, err
	}

	r, err := s.newRanker(q, sc, versions, items)
	if err != nil {
		return itemlist.ScoredPage{}, err
	}

	page, err := r.pageFor(ctx, q.User)
	if err != nil {
		return itemlist.ScoredPage{}, err
	}

	r.noteUnbuiltSources()
	if len(page) == 0 {
		r.noteWhyEmpty(ctx)
	}

	return itemlist.NewRanking(r.list, page, r.built()), nil
}

// A ranker makes the pages of one scenario and query, for one user after another. It is for one goroutine.
type ranker struct {
	service  *Service
	query    Query
	scenario Scenario
	versions store.DatasetVersions
	list     *itemlist.List
	now      time.Time
	// distinctItems are the query's Items, sorted.
	distinctItems []string
}

func (s *Service) newRanker(q Query, sc Scenario, versions store.DatasetVersions, items *catalog.Snapshot) (*ranker, error) {
	request := itemlist.Request{ItemQuery: q.itemQuery(*sc.Limit), Saved: sc.Name != ""}
	request.Exclude = slices.Concat(q.Exclude, q.Items)
	request.Rules = sc.rules()
	request.Rules.Context = q.Context
	request.Rules.SeesPrivate = q.SeesPrivate

	if len(q.Items) > 0 {
		request.Anchor = q.Items[0]
	}

	list, err := itemlist.New(request, items)
	if err != nil {
		return nil, explainUnfitRules(sc, q, err)
	}

	r := &ranker{service: s, query: q, scenario: sc, versions: versions, list: list, now: time.Now()}
	r.distinctItems = slices.Compact(slices.Sorted(slices.Values(q.Items)))

	return r, nil
}

// explainUnfitRules returns the error for a scenario whose rules do not fit the dataset's properties.
func explainUnfitRules(sc Scenario, q Query, err error) error {
	if sc.Name == "" {
		return problem.AsFaultOfBody(err)
	}

	// The cause may name a private property.
	cause := "An admin key is told the cause."
	if q.SeesPrivate {
		cause = err.Error()
	}

	return problem.Errorf(problem.Conflict, "scenario_outdated",
		"The scenario %q no longer fits the setting items.properties. Save it again, or restore the setting. %s", sc.Name, cause)
}

// pageFor makes a user's page.
func (r *ranker) pageFor(ctx context.Context, user string) ([]itemlist.ScoredItem, error) {
	makePage := func() ([]itemlist.ScoredItem, error) { return r.newVisit(user).page(ctx) }

	readVersions := func() (err error) {
		r.versions, err = r.service.store.DatasetVersions(ctx, r.query.Dataset)
		return err
	}

	return itemlist.RetryIfReplaced(makePage, readVersions)
}

// built returns what to label a page with. Any product may shape a list, if only by what the user has seen, so the
// version is a sum over them all.
func (r *ranker) built() store.Built {
	built := store.Built{Version: r.versions.Scenarios}

	for _, product := range r.service.products {
		versions := r.versions.Of(product.Model)
		built.Version += versions.Data + versions.Built

		if versions.BuiltAt != nil && versions.BuiltAt.After(built.At) {
			built.At = *versions.BuiltAt
		}
	}

	return built
}

// noteUnbuiltSources says if one of the sources lists nothing until its model has been built.
func (r *ranker) noteUnbuiltSources() {
	for i, product := range r.service.products {
		if product.NoteUntilBuilt == "" || product.CanList(r.versions.Of(product.Model)) {
			continue
		}

		if slices.ContainsFunc(r.scenario.Sources, func(source string) bool { return r.service.productOf[source] == i }) {
			r.list.Note(product.NoteUntilBuilt)
		}
	}
}

// noteWhyEmpty gives the first reason why one of the sources could list nothing.
func (r *ranker) noteWhyEmpty(ctx context.Context) {
	if r.query.Candidates != nil {
		r.list.NoteIfEmpty("The request has no candidate that is neither hidden nor excluded.")
		return
	}

	for _, source := range r.scenario.Sources {
		product := r.service.products[r.service.productOf[source]]
		start := r.service.startOf(source)

		switch {
		case r.versions.Of(product.Model).Data == 0:
			r.list.NoteMissingData(ctx, r.service.store, product.Kind)
		case start == itemlist.FromItems && len(r.query.Items) == 0:
			r.list.NoteIfEmpty("The source `" + source + "` starts from items, and the request names none.")
		case start == itemlist.FromUser && len(r.query.Items) == 0 && r.query.User == "":
			r.list.NoteIfEmpty("The source `" + source + "` starts from a user or from items, and the request names neither.")
		}
	}

	r.list.NoteIfEmpty("The scenario's sources have nothing to list for this request. " +
		"End them with one that always has, such as `popular`, `trending` or `newest`.")
}
