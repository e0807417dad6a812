package itemlist

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/covisit/covisit/internal/property"
	"github.com/covisit/covisit/internal/rule"
	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/fields"
)

// manyRejections is how many items a filter must reject in one list, before that counts toward a scan of the catalog.
const manyRejections = 512

// An item is what an expression sees. One that the catalog lacks still has its ID.
type item struct {
	id     string
	record catalog.Record
}

// Value implements rule.Record.
func (i *item) Value(number int) property.Value {
	if number == catalog.FieldID {
		return property.NewText(i.id)
	}

	return i.record.Value(number)
}

// bind prepares an expression for one run of the list.
func (l *List) bind(ctx context.Context, expression *rule.Expression) *rule.Bound {
	inputs := rule.Inputs{Context: l.rules.context, Now: l.now}
	if l.request.Anchor != "" {
		inputs.Anchor = &item{id: l.request.Anchor, record: l.catalog.Record(l.request.Anchor)}
	}

	return expression.Bind(ctx, inputs)
}

// Filter is a request's filter, for one goroutine.
type Filter struct {
	text       string
	expression *rule.Bound
	catalog    *catalog.Snapshot

	// current is reused, so that passing it as an interface allocates nothing.
	current    item
	rejections int
}

// Filter returns the request's filter, or nil if it has none. Rank applies it by itself, so this is for a caller that
// goes through the catalog.
func (l *List) Filter(ctx context.Context) *Filter {
	if l.rules.filter == nil {
		return nil
	}

	return &Filter{text: l.request.Rules.Filter, expression: l.bind(ctx, l.rules.filter), catalog: l.catalog}
}

// Holds reports whether an item of the catalog passes.
func (f *Filter) Holds(record catalog.Record) bool {
	f.current = item{id: record.ID(), record: record}

	return f.expression.Passes(&f.current)
}

// rejects is the opposite of Holds, for an item that the catalog may lack. It counts the rejections.
func (f *Filter) rejects(id string, record catalog.Record) bool {
	f.current = item{id: id, record: record}
	if f.expression.Passes(&f.current) {
		return false
	}

	f.rejections++

	return true
}

// Passes is Holds for an item that the catalog may lack.
func (f *Filter) Passes(id string) bool { return !f.rejects(id, f.catalog.Record(id)) }

// Err says why the filter was stopped, if it was. It has then let nothing through since.
func (f *Filter) Err() error { return fields.ExplainStop("filter", f.expression) }

// key stands for the expression, with the properties' types and those of its inputs that it uses.
func (f *Filter) key() catalog.ConditionKey {
	return sha256.Sum256(fmt.Appendf(nil, "%d:%d:%s%s", f.catalog.Schema().Serial(), len(f.text), f.text, f.expression.Key()))
}

// among returns the items that pass, if the catalog knows them to be few. It knows nothing of the items that it lacks,
// so it is not asked if one of those could pass. The filter may be nil.
func (l *List) among(ctx context.Context, f *Filter) *Subset {
	if f == nil || !l.onlyCatalog && (l.rules.filter.Reads(catalog.FieldID) || f.Holds(catalog.Record{})) {
		return nil
	}

	// A scan has a limit of work of its own, so that a list which could do without it never fails for it.
	return l.catalog.Matches(ctx, f.key(), func() catalog.Condition { return l.Filter(ctx) })
}

// reportRejections tells the catalog of a filter that has been costly, so that it may find its matches for later lists.
func (f *Filter) reportRejections() {
	if f.rejections >= manyRejections && f.expression.Err() == nil {
		f.catalog.CountRejections(f.key(), f.rejections)
	}
}
