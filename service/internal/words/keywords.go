package words

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/tabular"
	"github.com/covisit/covisit/internal/wordindex"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/export"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/service/internal/sliceutil"
	"github.com/covisit/covisit/store"
)

// KeywordQuery asks for the words that set some texts apart from others. It needs a Reference, a Filter or both.
type KeywordQuery struct {
	Dataset string
	Page    paging.Page
	// Reference is the dataset to compare with. Without one, it is the texts that do not pass the filter.
	Reference string
	// Filter is an expression that chooses among the texts of Dataset, and not of Reference.
	Filter string
	// Sort is "llr" (the default) or "log_ratio".
	Sort string
	// MinCount leaves out the words that neither side has so often.
	MinCount int64
}

func (q KeywordQuery) hasFilter() bool { return strings.TrimSpace(q.Filter) != "" }

// check checks all of a query but its page.
func (q KeywordQuery) check() error {
	if q.Reference == "" && !q.hasFilter() {
		return problem.BadParameter("Keywords come from a comparison. Give reference=DATASET for another dataset's texts, " +
			"or a filter such as text.year > 1900 to compare some of this one's with the rest.")
	}

	return cmp.Or(
		check.DatasetName(q.Dataset),
		check.DatasetName(cmp.Or(q.Reference, q.Dataset)),
		check.EmptyOrOneOf("sort", q.Sort, "llr", "log_ratio"),
		check.NotNegative("min_count", q.MinCount),
	)
}

// Keyword compares how common a word is in some texts and in the reference.
type Keyword struct {
	Word           string `json:"word"`
	Count          int64  `json:"count"`
	ReferenceCount int64  `json:"reference_count"`
	// LLR is Dunning's G², and negative where the word is rarer here.
	LLR float64 `json:"llr"`
	// LogRatio is log₂ of the ratio of its relative frequencies, in which a count of 0 is taken as a half.
	LogRatio float64 `json:"log_ratio"`
}

// Keywords is a page of keywords.
type Keywords struct {
	paging.Ranking[Keyword]
	// Tokens and ReferenceTokens are the sums of the two sides' counts.
	Tokens          int64 `json:"tokens"`
	ReferenceTokens int64 `json:"reference_tokens"`
}

// A side is one of the two corpora of a comparison.
type side struct {
	wordRules
	built store.Built
	// words are in bytewise order.
	words []wordindex.WordCount
}

// Keywords lists the words that are most typical of some texts.
func (s *Service) Keywords(ctx context.Context, q KeywordQuery) (Keywords, error) {
	if err := cmp.Or(q.check(), paging.Check(q.Page)); err != nil {
		return Keywords{}, err
	}

	ctx, releaseResults := s.loader.Registry.Cache().Hold(ctx)
	defer releaseResults()

	reservation := s.budget.NewReservation("Comparing the words", "Lower offset")
	defer reservation.Release()

	return s.findKeywords(ctx, q, reservation)
}

// findKeywords must be called under a hold on the cache, since the words that it compares share the memory of the results.
func (s *Service) findKeywords(ctx context.Context, q KeywordQuery, reservation *memory.Reservation) (Keywords, error) {
	own, reference, err := s.readSides(ctx, q, reservation)
	if err != nil {
		return Keywords{}, err
	}

	// A word that one side does not count would otherwise look typical of the other.
	own.words = slices.DeleteFunc(own.words, func(w wordindex.WordCount) bool { return reference.stopWords.Has(w.Word) })
	reference.words = slices.DeleteFunc(reference.words, func(w wordindex.WordCount) bool { return own.stopWords.Has(w.Word) })

	page := Keywords{
		Ranking:         paging.NewRanking([]Keyword{}, own.built),
		Tokens:          wordindex.SumCounts(own.words),
		ReferenceTokens: wordindex.SumCounts(reference.words),
	}

	// The list changes with the reference's texts too.
	if q.Reference != "" {
		page.Version += reference.built.Version
	}

	if page.Tokens == 0 || page.ReferenceTokens == 0 {
		page.Notes = []string{q.whyEmpty(page.Tokens == 0)}
		return page, nil
	}
	page.Notes = noteOtherRules(own.wordRules, reference.wordRules)

	best, err := wordindex.Keywords(ctx, wordindex.KeywordQuery{
		Corpus:     own.words,
		Reference:  reference.words,
		ByLogRatio: q.Sort == "log_ratio",
		MinCount:   q.MinCount,
		Limit:      paging.End(q.Page),
	}, reservation.Reserver(ctx))
	if err != nil {
		return Keywords{}, err
	}

	page.Results = append(page.Results, sliceutil.Map(paging.Cut(best, q.Page), func(k wordindex.Keyword) Keyword { return Keyword(k) })...)

	return page, nil
}

func (s *Service) readSides(ctx context.Context, q KeywordQuery, reservation *memory.Reservation) (own, reference side, err error) {
	if q.hasFilter() {
		own, reference, err = s.splitByFilter(ctx, q, reservation)
	} else {
		own, err = s.wholeSide(ctx, q.Dataset, reservation)
	}
	if err != nil || q.Reference == "" {
		return own, reference, err
	}

	reference, err = s.wholeSide(ctx, q.Reference, reservation)
	if errors.Is(err, store.ErrNoDataset) {
		err = problem.Errorf(problem.NotFound, "dataset_not_found", "reference names %q, but there is no such dataset.", q.Reference)
	}

	return own, reference, err
}

func (s *Service) splitByFilter(ctx context.Context, q KeywordQuery, reservation *memory.Reservation) (chosen, rest side, err error) {
	r, err := s.startSearchUnderHold(ctx, q.Dataset, q.Filter, fewerTokens)
	if err != nil {
		return side{}, side{}, err
	}
	defer r.close()

	chosen = side{wordRules: r.wordRules, built: r.built}
	rest = chosen
	chosen.words, rest.words, err = r.WordCounts(ctx, r.in, reservation.Reserver(ctx))

	return chosen, rest, err
}

// wholeSide returns all of a dataset's words, for which it needs no index.
func (s *Service) wholeSide(ctx context.Context, dataset string, reservation *memory.Reservation) (side, error) {
	m, built, err := s.loader.Current(ctx, dataset)
	if err != nil {
		return side{}, err
	}

	if err := reservation.Grow(ctx, wordindex.WordCountBytes*int64(m.words.Len())); err != nil {
		return side{}, err
	}

	words := make([]wordindex.WordCount, 0, m.words.Len())
	for word, count := range m.allWords {
		words = append(words, wordindex.WordCount{Word: word, Count: count})
	}

	return side{wordRules: m.wordRules, built: built, words: words}, nil
}

func (q KeywordQuery) whyEmpty(isOwnSide bool) string {
	switch {
	case isOwnSide && q.hasFilter():
		return "No text with any words passes the filter, so there is nothing to compare."
	case isOwnSide:
		return "The dataset has no words, so there is nothing to compare."
	case q.Reference == "":
		return "Every text with any words passes the filter, so none is left to compare them with."
	default:
		return "The reference has no words, so there is nothing to compare with."
	}
}

// noteOtherRules points out the settings by which two datasets may spell one word differently.
func noteOtherRules(own, reference wordRules) []string {
	a, b := own.settings, reference.settings

	var names []string
	for name, differs := range map[string]bool{
		"texts.tokenizer":   a.Tokenizer != b.Tokenizer,
		"texts.lowercase":   a.Lowercase != b.Lowercase,
		"texts.apostrophes": cmp.Or(a.Apostrophes, "keep") != cmp.Or(b.Apostrophes, "keep"),
		"texts.dictionary":  !slices.Equal(slices.Sorted(slices.Values(a.Dictionary)), slices.Sorted(slices.Values(b.Dictionary))),
	} {
		if differs {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return nil
	}

	slices.Sort(names)

	return []string{fmt.Sprintf("The two datasets differ in %s, so some words will seem typical of one only because the "+
		"other reads them differently. Give both the same settings.", strings.Join(names, " and "))}
}

// KeywordsTable exports the words of a comparison.
func (s *Service) KeywordsTable() export.Table {
	return export.Table{
		Name:  "keywords",
		Model: Model,
		Columns: []tabular.Column{
			{Name: "word", Type: tabular.ID},
			{Name: "count", Type: tabular.Int},
			{Name: "reference_count", Type: tabular.Int},
			{Name: "llr", Type: tabular.Float},
			{Name: "log_ratio", Type: tabular.Float},
		},
		Takes: []string{"limit", "reference", "filter", "sort", "min_count"},
		Check: func(_ context.Context, e *export.Export) error { return keywordQuery(e).check() },
		Write: s.exportKeywords,
	}
}

func keywordQuery(e *export.Export) KeywordQuery {
	q := e.Query

	return KeywordQuery{Dataset: q.Dataset, Page: e.Page(), Reference: q.Reference, Filter: q.Filter, Sort: q.Sort, MinCount: q.MinCount}
}

func (s *Service) exportKeywords(ctx context.Context, e *export.Export) error {
	reservation := s.budget.NewReservation("Comparing the words", "Give a limit")
	defer reservation.Release()

	keywords, err := s.findKeywords(ctx, keywordQuery(e), reservation)
	if err != nil {
		return err
	}

	for _, k := range keywords.Results {
		e.Out.Text(k.Word)
		e.Out.Int(k.Count)
		e.Out.Int(k.ReferenceCount)
		e.Out.Float(k.LLR)
		e.Out.Float(k.LogRatio)

		if err := e.EndRow(ctx); err != nil {
			return err
		}
	}

	return nil
}
