package itemlist

import (
	"context"
	"slices"

	"github.com/covisit/covisit/internal/property"
	"github.com/covisit/covisit/service/internal/fields"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/sliceutil"
	"github.com/covisit/covisit/store"
)

// Details are what the rules add to a row of any list.
type Details struct {
	// Properties has those of the fields asked for that the item has. It is nil where none were asked for.
	Properties *property.Values `json:"properties,omitempty"`
	// Boost is what the row's figure was multiplied by. It is nil where the request has no boost.
	Boost *float64 `json:"boost,omitempty"`
}

// ScoredItem is a row of a ranked list of items.
type ScoredItem struct {
	Item  string  `json:"item"`
	Title string  `json:"title,omitempty"`
	Score float64 `json:"score"`
	// Source says where a row comes from: "model" or what tops the list up, or in a scenario the source's name.
	Source string `json:"source,omitempty"`
	// Because holds the largest terms of the score before any boost. It is nil where no explanation was asked for.
	Because []Reason `json:"because,omitzero"`
	Details
}

// ScoredPage is the answer of a list whose rows have scores.
type ScoredPage = paging.Ranking[ScoredItem]

// Reason is the part of a score that one of the user's items gives.
type Reason struct {
	Item         string  `json:"item"`
	Title        string  `json:"title,omitempty"`
	Contribution float64 `json:"contribution"`
}

// Fields returns the fields that the request asks for, or nil.
func (l *List) Fields() []fields.Field { return l.rules.fields }

// PropertyBytes returns the most memory that a row's properties take. They share their texts with the catalog.
func (l *List) PropertyBytes() int64 { return fields.ValuesBytes(l.rules.fields) }

// Describe returns a row's title, if the catalog has one, and its details.
func (l *List) Describe(row Row) (title string, details Details) {
	record := l.catalog.Record(row.Item)

	if l.rules.fields != nil {
		details.Properties = new(fields.Values(record, l.rules.fields))
	}
	if l.rules.boost != nil {
		details.Boost = new(row.Boost)
	}

	return record.Title(), details
}

// BoostIsPrivate reports whether the rows' boosts would tell the caller of a property that is private.
func (l *List) BoostIsPrivate() bool {
	if l.rules.boost == nil || l.request.Rules.SeesPrivate {
		return false
	}

	return slices.ContainsFunc(l.catalog.Schema().Properties(), func(f fields.Field) bool {
		return f.Private && l.rules.boost.Reads(f.Number)
	})
}

// ScoredItems gives rows their titles and details.
func (l *List) ScoredItems(rows []Row) []ScoredItem {
	return sliceutil.Map(rows, func(row Row) ScoredItem {
		title, details := l.Describe(row)

		return ScoredItem{Item: row.Item, Title: title, Score: row.Score, Source: row.Source, Details: details}
	})
}

// RankScored is Rank and then ScoredItems.
func (l *List) RankScored(ctx context.Context, sources ...Source) ([]ScoredItem, error) {
	rows, err := l.Rank(ctx, sources...)

	return l.ScoredItems(rows), err
}

// Ranked is a source's own record of an item, with its row.
type Ranked[Record any] struct {
	Record Record
	Row    Row
}

// RankRecords is Rank for a single source that knows more of an item than one score, such as all the figures of a
// related item. The source returns its own records. The function asCandidate says which item a record is for, and
// the score that it was ranked by.
func RankRecords[Record any](
	ctx context.Context, l *List, best func(SourceQuery) []Record, asCandidate func(Record) Candidate,
) ([]Ranked[Record], error) {
	var records []Record
	source := Source{Best: func(q SourceQuery) []Candidate {
		batch := best(q)
		records = append(records, batch...)

		return sliceutil.Map(batch, asCandidate)
	}}

	rows, err := l.Rank(ctx, source)

	return sliceutil.Map(rows, func(row Row) Ranked[Record] { return Ranked[Record]{Record: records[row.Index], Row: row} }), err
}

// MaxReasons is how many terms explain a score.
const MaxReasons = 5

// An Explainer returns the largest terms of the score of each of some items that a source has listed, largest first.
// A term is an item that the source started from, with what that gives.
type Explainer func(items []string) ([][]Candidate, error)

// Explain gives each row of a page its reasons, from the explainer of its source. The rows of a source without one get
// none. A hidden item is never named.
func (l *List) Explain(page []ScoredItem, explainers map[string]Explainer) error {
	for i := range page {
		page[i].Because = []Reason{}
	}

	for source, explain := range explainers {
		var (
			rows  []*ScoredItem
			items []string
		)
		for i := range page {
			if page[i].Source == source {
				rows = append(rows, &page[i])
				items = append(items, page[i].Item)
			}
		}

		if len(rows) == 0 {
			continue
		}

		explained, err := explain(items)
		if err != nil {
			return err
		}

		for i, terms := range explained {
			rows[i].Because = l.reasons(terms)
		}
	}

	return nil
}

func (l *List) reasons(terms []Candidate) []Reason {
	reasons := make([]Reason, 0, len(terms))
	for _, term := range terms {
		if record := l.catalog.Record(term.Item); !record.Hidden() {
			reasons = append(reasons, Reason{Item: term.Item, Title: record.Title(), Contribution: term.Score})
		}
	}

	return reasons
}

// NewRanking returns the answer for a page, given the build that its sources come from. A list changes with the catalog
// too, so its version is the sum of both versions.
func NewRanking[Row any](l *List, rows []Row, built store.Built) paging.Ranking[Row] {
	built.Version += l.catalog.Version()

	ranking := paging.NewRanking(rows, built)
	ranking.Notes = l.notes.forPage(len(rows) == 0 && l.request.Page.Offset == 0, l.onlyCatalog && l.catalog.Len() == 0)

	return ranking
}
