package words

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/covisit/covisit/internal/tabular"
	"github.com/covisit/covisit/internal/wordindex"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/export"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/problem"
)

const defaultN, minN, maxN = 3, 2, 6

// NGramQuery asks for the commonest sequences of words.
type NGramQuery struct {
	Dataset string
	Page    paging.Page
	// N is how many words each has; nil means 3.
	N *int
	// Phrase, unless blank, keeps only the n-grams that have it in them. It is as in a ConcordanceQuery, and so is Filter.
	Phrase, Filter string
	// MinCount leaves out rarer n-grams.
	MinCount int64
}

func (q NGramQuery) n() int {
	if q.N == nil {
		return defaultN
	}

	return *q.N
}

// check checks all of a query but its page.
func (q NGramQuery) check() error {
	return cmp.Or(
		check.DatasetName(q.Dataset),
		check.Between("n", q.n(), minN, maxN),
		checkPhrase("q", q.Phrase),
		check.NotNegative("min_count", q.MinCount),
	)
}

// NGram is a sequence of words.
type NGram struct {
	Words []string `json:"words"`
	// Count is how often it occurs, and Texts in how many texts.
	Count int64 `json:"count"`
	Texts int64 `json:"texts"`
}

// findNGrams yields the commonest n-grams up to the end of a page, and spells only those that are on it.
func (r *search) findNGrams(ctx context.Context, q NGramQuery) (_ iter.Seq[NGram], notes []string, err error) {
	query := wordindex.NGramQuery{N: q.n(), In: r.in, MinCount: q.MinCount, Limit: paging.End(q.Page)}

	if strings.TrimSpace(q.Phrase) != "" {
		words, err := r.cutPhrase(ctx, "q", q.Phrase)
		if err != nil {
			return nil, nil, err
		}
		if len(words) > q.n() {
			return nil, nil, problem.BadParameter("q is read as the %d words %.80q, but n is only %d.", len(words), words, q.n())
		}

		query.Containing, notes = r.findPhrase(ctx, words)
		for _, word := range words {
			if r.stopWords.Has(word) {
				notes = append(notes, fmt.Sprintf("%q is a stop word, and no n-gram with one is listed.", word))
			}
		}
	}

	best, err := r.NGrams(ctx, query, r.reserve)
	if err != nil {
		return nil, nil, err
	}

	return func(yield func(NGram) bool) {
		skipped := 0
		for gram := range best {
			if skipped < q.Page.Offset {
				skipped++
				continue
			}

			if !yield(NGram{Words: r.Words(gram, q.n()), Count: int64(gram.Count), Texts: int64(gram.Texts)}) {
				return
			}
		}
	}, notes, nil
}

// NGrams lists the commonest sequences of words.
func (s *Service) NGrams(ctx context.Context, q NGramQuery) (paging.Ranking[NGram], error) {
	if err := cmp.Or(q.check(), paging.Check(q.Page)); err != nil {
		return paging.Ranking[NGram]{}, err
	}

	r, err := s.startSearch(ctx, q.Dataset, q.Filter, "Lower offset, or raise min_count")
	if err != nil {
		return paging.Ranking[NGram]{}, err
	}
	defer r.close()

	grams, notes, err := r.findNGrams(ctx, q)
	if err != nil {
		return paging.Ranking[NGram]{}, err
	}

	page := paging.NewRanking(slices.AppendSeq([]NGram{}, grams), r.built)
	page.Notes = slices.Concat(notes, r.notes())

	return page, nil
}

// NGramsTable exports the n-grams of one length.
func (s *Service) NGramsTable() export.Table {
	return export.Table{
		Name:  "ngrams",
		Model: Model,
		Columns: []tabular.Column{
			{Name: "words", Type: tabular.List},
			{Name: "count", Type: tabular.Int},
			{Name: "texts", Type: tabular.Int},
		},
		Takes: []string{"limit", "n", "q", "filter", "min_count"},
		Check: func(_ context.Context, e *export.Export) error { return nGramQuery(e).check() },
		Write: s.exportNGrams,
	}
}

func nGramQuery(e *export.Export) NGramQuery {
	q := e.Query

	return NGramQuery{Dataset: q.Dataset, Page: e.Page(), N: q.N, Phrase: q.Phrase, Filter: q.Filter, MinCount: q.MinCount}
}

func (s *Service) exportNGrams(ctx context.Context, e *export.Export) error {
	r, err := s.startSearch(ctx, e.Query.Dataset, e.Query.Filter, "Give a limit, or raise min_count")
	if err != nil {
		return err
	}
	defer r.close()

	grams, _, err := r.findNGrams(ctx, nGramQuery(e))
	if err != nil {
		return err
	}

	for gram := range grams {
		e.Out.List(gram.Words)
		e.Out.Int(gram.Count)
		e.Out.Int(gram.Texts)

		if err := e.EndRow(ctx); err != nil {
			return err
		}
	}

	return nil
}
