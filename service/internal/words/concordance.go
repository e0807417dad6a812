package words

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/property"
	"github.com/covisit/covisit/internal/tabular"
	"github.com/covisit/covisit/internal/wordindex"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/export"
	"github.com/covisit/covisit/service/internal/fields"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/problem"
)

const defaultWidth, maxWidth = 6, 100

var lineOrders = map[string]wordindex.Order{"position": wordindex.ByPosition, "left": wordindex.ByLeft, "right": wordindex.ByRight}

// ConcordanceQuery asks for the lines in which a phrase occurs.
type ConcordanceQuery struct {
	Dataset string
	Page    paging.Page
	// Phrase is one or more words, in which * stands for any characters.
	Phrase string
	// Width is how many tokens of context a line has on each side; nil means 6.
	Width *int
	// Sort is "position" (the default), "left" or "right".
	Sort string
	// Filter is an expression that chooses texts, and Fields are the properties of its text that each line gets.
	Filter string
	Fields []string
	// Near, unless empty, keeps only the lines in which this word is a neighbor of the phrase. Window and Direction are
	// then as in a Query.
	Near      string
	Window    *int
	Direction string
}

func (q ConcordanceQuery) width() int {
	if q.Width == nil {
		return defaultWidth
	}

	return *q.Width
}

// checkConcordance checks all of a query but its page.
func (s *Service) checkConcordance(q ConcordanceQuery) error {
	if strings.TrimSpace(q.Phrase) == "" {
		return problem.BadParameter("q is missing; give a word or a phrase, as in q=white whale.")
	}
	if q.Near == "" && (q.Window != nil || q.Direction != "") {
		return problem.BadParameter("window and direction apply only with near. For the length of the lines, give width.")
	}

	return cmp.Or(
		check.DatasetName(q.Dataset),
		checkPhrase("q", q.Phrase),
		checkPhrase("near", q.Near),
		check.Between("width", q.width(), 0, maxWidth),
		check.EmptyOrOneOf("sort", q.Sort, "position", "left", "right"),
		s.checkWindow(q.Window, q.Direction),
	)
}

// ConcordanceLine is one occurrence of a phrase. Left, Match and Right together are a stretch of the text, as it was written.
type ConcordanceLine struct {
	// Text is the text's name, and Offset the number of its bytes before Match.
	Text   string `json:"text"`
	Offset int64  `json:"offset"`
	Left   string `json:"left"`
	Match  string `json:"match"`
	Right  string `json:"right"`
	// Properties has those of the fields asked for that the text has. It is nil where none were asked for.
	Properties property.Values `json:"properties,omitzero"`
}

// Concordance is a page of lines.
type Concordance struct {
	paging.Ranking[ConcordanceLine]
	// Total counts the lines of all pages.
	Total int64 `json:"total"`
}

// foundLines are the first lines of a concordance, not yet spelled out.
type foundLines struct {
	query  wordindex.ConcordanceQuery
	starts []int32
	total  int64
	fields []fields.Field
	notes  []string
}

func (r *search) findLines(ctx context.Context, q ConcordanceQuery, limit int) (foundLines, error) {
	found := foundLines{query: wordindex.ConcordanceQuery{
		In:     r.in,
		Window: r.window(q.Window, q.Direction),
		Order:  lineOrders[cmp.Or(q.Sort, "position")],
		Width:  q.width(),
		Limit:  limit,
	}}

	var err error
	found.fields, err = r.schema.FindAll(q.Fields, false)
	if err != nil {
		return foundLines{}, err
	}

	words, err := r.cutPhrase(ctx, "q", q.Phrase)
	if err != nil {
		return foundLines{}, err
	}
	found.query.Phrase, found.notes = r.findPhrase(ctx, words)

	// Nothing in such a query shows that it has been cut.
	if typed := strings.Fields(q.Phrase); len(typed) == 1 && len(words) > 1 && strings.ContainsFunc(typed[0], isHan) {
		found.notes = append(found.notes, fmt.Sprintf("q is read as the words %.80q, so lines in which it is cut otherwise are missing. "+
			"If it is one word, add it to the setting texts.dictionary.", words))
	}

	if q.Near != "" {
		words, err := r.cutPhrase(ctx, "near", q.Near)
		if err != nil {
			return foundLines{}, err
		}
		if len(words) > 1 {
			return foundLines{}, problem.BadParameter("near must be one word, but %.80q is read as %.80q.", q.Near, words)
		}

		near, notes := r.findPhrase(ctx, words)
		found.query.Near = &near[0]
		found.notes = append(found.notes, notes...)
	}

	found.starts, found.total, err = r.Concordance(ctx, found.query, r.reserve)

	return found, err
}

// Concordance lists the lines in which a phrase occurs.
func (s *Service) Concordance(ctx context.Context, q ConcordanceQuery) (Concordance, error) {
	if err := cmp.Or(s.checkConcordance(q), paging.Check(q.Page)); err != nil {
		return Concordance{}, err
	}

	r, err := s.startSearch(ctx, q.Dataset, q.Filter, "Lower offset")
	if err != nil {
		return Concordance{}, err
	}
	defer r.close()

	found, err := r.findLines(ctx, q, paging.End(q.Page))
	if err != nil {
		return Concordance{}, err
	}

	answer := memory.Meter{Purpose: "Listing the lines", Remedy: "Lower limit or width"}

	rows := []ConcordanceLine{}
	for _, start := range paging.Cut(found.starts, q.Page) {
		line := r.Line(found.query, start)
		text := &r.texts[line.Text]

		size := int64(len(line.Left)+len(line.Match)+len(line.Right)) + fields.ValuesBytes(found.fields)
		if err := answer.Add(ctx, size); err != nil {
			return Concordance{}, err
		}

		row := ConcordanceLine{Text: text.name, Offset: line.Offset, Left: line.Left, Match: line.Match, Right: line.Right}
		if found.fields != nil {
			row.Properties = fields.Values(text, found.fields)
		}
		rows = append(rows, row)
	}

	page := Concordance{Ranking: paging.NewRanking(rows, r.built), Total: found.total}
	page.Notes = slices.Concat(found.notes, r.notes())

	return page, nil
}

// ConcordanceTable exports all the lines of a concordance.
func (s *Service) ConcordanceTable() export.Table {
	return export.Table{
		Name:  "concordance",
		Model: Model,
		Columns: []tabular.Column{
			{Name: "text", Type: tabular.ID},
			{Name: "offset", Type: tabular.Int},
			{Name: "left", Type: tabular.Prose},
			{Name: "match", Type: tabular.Prose},
			{Name: "right", Type: tabular.Prose},
		},
		Takes: []string{"limit", "q", "width", "sort", "filter", "fields", "near", "window", "direction"},
		Check: func(_ context.Context, e *export.Export) error { return s.checkConcordance(concordanceQuery(e.Query)) },
		Write: s.exportConcordance,
	}
}

func concordanceQuery(q export.Query) ConcordanceQuery {
	return ConcordanceQuery{
		Dataset:   q.Dataset,
		Phrase:    q.Phrase,
		Width:     q.Width,
		Sort:      q.Sort,
		Filter:    q.Filter,
		Fields:    q.Fields,
		Near:      q.Near,
		Window:    q.Window,
		Direction: q.Direction,
	}
}

func (s *Service) exportConcordance(ctx context.Context, e *export.Export) error {
	r, err := s.startSearch(ctx, e.Query.Dataset, e.Query.Filter, "Give a limit")
	if err != nil {
		return err
	}
	defer r.close()

	found, err := r.findLines(ctx, concordanceQuery(e.Query), e.Limit())
	if err != nil {
		return err
	}

	properties := fields.AddColumns(e, found.fields)

	for _, start := range found.starts {
		line := r.Line(found.query, start)

		e.Out.Text(r.texts[line.Text].name)
		e.Out.Int(line.Offset)
		e.Out.Text(line.Left)
		e.Out.Text(line.Match)
		e.Out.Text(line.Right)
		properties.Write(&r.texts[line.Text])

		if err := e.EndRow(ctx); err != nil {
			return err
		}
	}

	return nil
}
