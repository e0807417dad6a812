package itemlist

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/rank"
	"github.com/covisit/covisit/internal/rule"
	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/fields"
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

	// meter has reserved the most that any one page has needed for its candidates, and for its rows' properties.
	meter                         memory.Meter
	candidateBytes, propertyBytes int64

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
	l.meter = memory.Meter{Purpose: "Applying the rules", Remedy: "Lower offset or limit, ask for fewer fields, or bound the boost with min()"}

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

// HasFilter reports whether the list has a filter, which can take long over an item.
func (l *List) HasFilter() bool { return l.rules.filter != nil }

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
	Only    map[string]bool
	Pins    []rank.Pin[string]
	Explore *rank.Exploration[string]
}

// Arrange is Rank with all the stages.
func (l *List) Arrange(ctx context.Context, a Arrangement) ([]Row, error) {
	filter := l.Filter(ctx)
	passing := l.among(ctx, filter)

	pipeline := rank.Pipeline[string]{
		Sources: a.Sources,
		Drop:    func(id string) bool { return l.drops(id, filter) },
		Among:   l.smallestSubset(a.Only, passing),
		Pins:    a.Pins,
		Explore: a.Explore,
		Reserve: func(candidates int) bool { return l.reserve(ctx, &l.candidateBytes, candidateBytes*int64(candidates)) },
		Offset:  l.request.Page.Offset,
		Limit:   l.request.Page.Limit,
	}
	if a.Only != nil {
		pipeline.Drop = func(id string) bool { return !a.Only[id] || l.drops(id, filter) }
	}

	// Pins that the filter rejects must not be taken for the reason why a list is empty.
	if len(a.Pins) > 0 && filter != nil {
		pipeline.Pins = slices.DeleteFunc(slices.Clone(a.Pins), func(pin rank.Pin[string]) bool { return pipeline.Drop(pin.Item) })
		filter.rejections = 0
	}

	boost := l.addCapAndBoost(ctx, &pipeline)
	rows := pipeline.Run()

	if l.rules.fields != nil {
		l.reserve(ctx, &l.propertyBytes, int64(len(rows))*l.PropertyBytes())
	}
	if filter != nil {
		l.Fail(filter.Err())
		filter.reportRejections()
		l.notes.filtered = filter.rejections > 0 || passing != nil && passing.Size == 0
	}
	if boost != nil {
		l.Fail(fields.ExplainStop("boost", boost))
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

// reserve raises one of the list's reservations to so many bytes, and reports whether the list can go on.
func (l *List) reserve(ctx context.Context, reserved *int64, bytes int64) bool {
	if bytes > *reserved {
		l.Fail(l.meter.Add(ctx, bytes-*reserved))
		*reserved = bytes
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
