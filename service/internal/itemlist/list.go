package itemlist

import (
	"cmp"
	"context"
	"maps"
	"time"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/rank"
	"github.com/covisit/covisit/internal/rule"
	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/sliceutil"
)

const (
	// maxFewSelected is the most selected items that a List copies into a set of its own. A source then asks in vain about
	// nearly all of its items, and a small set answers faster than a large catalog, which is not in the processor's cache.
	maxFewSelected = 256

	// candidateBytes is what a candidate takes under a boost or a cap: in its source, in a set, and as a row that waits.
	candidateBytes = 200
)

// List applies one request and one version of a catalog to any sources. It can make one page after another, as for a
// batch of users, but is not safe for concurrent use.
type List struct {
	request     Request
	rules       compiledRules
	now         time.Time
	catalog     *catalog.Snapshot
	onlyCatalog bool
	excluded    map[string]bool

	// selected is the items of the query's categories, or nil if it names none. If they are few, fewSelected has them too.
	selected    *catalog.Selection
	fewSelected map[string]bool

	// meter has reserved the memory of so many candidates.
	meter    memory.Meter
	reserved int

	failure error
	notes   notes
}

// New returns the List for a request, or an error if its rules do not fit the catalog.
func New(r Request, items *catalog.Snapshot) (*List, error) {
	rules, err := compileRules(r, items.Schema())
	if err != nil {
		return nil, err
	}

	l := Plain(r.Page, items)
	l.request = r
	l.rules = rules
	l.excluded = sliceutil.Set(r.Exclude)
	l.meter = memory.Meter{Purpose: "Applying the rules", Remedy: "Lower offset, or use a boost with a lower bound on it"}

	// In whole seconds, many requests share one value of now(), and so what the catalog has found for their filter.
	l.now = time.Now().Truncate(time.Second)

	if len(r.Categories) > 0 {
		l.selectCategories(r.Categories)
	}

	return l, nil
}

// Plain returns a List that only leaves out what the catalog says, as for an export.
func Plain(page paging.Page, items *catalog.Snapshot) *List {
	return &List{request: Request{ItemQuery: ItemQuery{Page: page}}, catalog: items, onlyCatalog: items.Schema().OnlyCatalog()}
}

func (l *List) selectCategories(categories []string) {
	l.selected = l.catalog.InCategories(categories)
	if l.selected.Size() > maxFewSelected {
		return
	}

	l.fewSelected = make(map[string]bool, l.selected.Size())
	for id := range l.selected.All {
		l.fewSelected[id] = true
	}
}

// Page returns the page that the request asks for.
func (l *List) Page() paging.Page { return l.request.Page }

// Catalog returns the catalog that the list is filtered by.
func (l *List) Catalog() *catalog.Snapshot { return l.catalog }

// Drops reports whether the catalog, exclude or category keeps an item out of the list. The filter is not asked.
func (l *List) Drops(id string) bool { return l.drops(id, nil) }

// drops takes nil for no filter.
func (l *List) drops(id string, filter *Filter) bool {
	if l.fewSelected != nil && !l.fewSelected[id] {
		return true
	}

	record := l.catalog.Record(id)

	switch {
	case record.Hidden() || l.excluded[id]:
		return true
	case l.onlyCatalog && !record.Exists():
		return true
	case l.selected != nil && !l.selected.Has(record):
		return true
	default:
		return filter != nil && filter.rejects(id, record)
	}
}

// Fail makes the present Rank or Arrange return an error, unless err is nil. It is for a source, which cannot return one.
func (l *List) Fail(err error) { l.failure = cmp.Or(l.failure, err) }

// Rank fills the list from each source in turn, and returns the page.
func (l *List) Rank(ctx context.Context, sources ...Source) ([]Row, error) {
	return l.Arrange(ctx, Arrangement{Sources: sources})
}

// Arrangement is the sources of a list, with the stages that only a scenario has.
type Arrangement struct {
	Sources []Source
	// Only, unless nil, has the only items that may be listed.
	Only map[string]bool
	Pins []rank.Pin[string]

	// Explore, unless nil, gives some places to the items that its function returns. That is passed a query for the items
	// which the list would let through.
	Explore *Exploration
}

// Exploration is rank.Exploration for items that are found by a source.
type Exploration struct {
	Share, Phase float64
	Items        func(SourceQuery) []string
}

// Arrange is Rank with all the stages.
func (l *List) Arrange(ctx context.Context, a Arrangement) ([]Row, error) {
	filter := l.Filter(ctx)
	passing := l.among(filter)

	pipeline := rank.Pipeline[string]{
		Sources: a.Sources,
		Drop:    func(id string) bool { return l.drops(id, filter) },
		Among:   l.smallestSubset(a.Only, passing),
		Pins:    a.Pins,
		Reserve: func(candidates int) bool { return l.reserve(ctx, candidates) },
		Offset:  l.request.Page.Offset,
		Limit:   l.request.Page.Limit,
	}
	if a.Only != nil {
		pipeline.Drop = func(id string) bool { return !a.Only[id] || l.drops(id, filter) }
	}
	if e := a.Explore; e != nil {
		allowed := SourceQuery{Skip: pipeline.Drop, Among: pipeline.Among}
		pipeline.Explore = &rank.Exploration[string]{Share: e.Share, Phase: e.Phase, Items: func() []string { return e.Items(allowed) }}
	}

	boost := l.addCapAndBoost(ctx, &pipeline)
	rows := pipeline.Run()

	if filter != nil {
		l.Fail(filter.Err())
		filter.reportRejections()
		l.notes.filtered = filter.rejections > 0 || passing != nil && passing.Size == 0
	}
	if boost != nil {
		l.Fail(explainStop("boost", boost))
	}

	failure := l.failure
	l.failure = nil
	if failure != nil {
		return nil, failure
	}

	return rows, nil
}

// smallestSubset returns the fewest items that are known to include all that the list lets through, or nil.
func (l *List) smallestSubset(only map[string]bool, passing *Subset) *Subset {
	var smallest *Subset
	consider := func(subset *Subset) {
		if subset != nil && (smallest == nil || subset.Size < smallest.Size) {
			smallest = subset
		}
	}

	if only != nil {
		consider(&Subset{All: maps.Keys(only), Size: len(only)})
	}
	if l.selected != nil {
		consider(subsetOf(l.selected))
	}
	consider(passing)

	return smallest
}

// addCapAndBoost gives the pipeline those two stages, as far as the rules have them. It returns the boost, or nil.
func (l *List) addCapAndBoost(ctx context.Context, pipeline *rank.Pipeline[string]) *rule.Bound {
	// Once the brand that is boosted has its rows, the boost no longer keeps the list from ending.
	var isCapped func(field int, text string) bool
	if len(l.rules.caps) > 0 {
		counts := newCapCounts(l.catalog, l.rules.caps)
		pipeline.Cap = counts
		isCapped = counts.excludes
	}

	if l.rules.boost == nil {
		return nil
	}

	boost := l.bind(ctx, l.rules.boost)
	current := &item{}

	pipeline.Boost = &rank.Boost[string]{
		Of: func(id string) float64 {
			*current = item{id: id, record: l.catalog.Record(id)}

			return boost.Boost(current)
		},
		Max: func() float64 { return boost.MaxBoost(l.catalog.Range, isCapped) },
	}

	return boost
}

// reserve makes room for so many candidates, and reports whether the list can go on.
func (l *List) reserve(ctx context.Context, candidates int) bool {
	if candidates > l.reserved {
		l.Fail(l.meter.Add(ctx, candidateBytes*int64(candidates-l.reserved)))
		l.reserved = candidates
	}

	l.Fail(ctx.Err())

	return l.failure == nil
}

// InCategories returns a source that lists only the items of some categories.
func InCategories(source Source, items *catalog.Snapshot, categories []string) Source {
	selected := items.InCategories(categories)
	inNone := func(id string) bool { return !selected.Has(items.Record(id)) }

	return source.Without(inNone).Within(subsetOf(selected))
}

func subsetOf(selected *catalog.Selection) *Subset {
	return &Subset{All: selected.All, Size: selected.Size()}
}
