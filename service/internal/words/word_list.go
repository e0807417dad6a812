package words

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/covisit/covisit/internal/interruptible"
	"github.com/covisit/covisit/internal/tabular"
	"github.com/covisit/covisit/internal/wordindex"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/export"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/store"
)

// wordsPerCheck is how many words a loop takes between two looks at its context.
const wordsPerCheck = 4096

// WordListQuery asks for a page of the words, commonest first.
type WordListQuery struct {
	Dataset string
	Page    paging.Page
	// Prefix keeps only the words that start with it, and Filter is an expression that chooses texts.
	Prefix, Filter string
}

// WordCount is how often a word occurs.
type WordCount struct {
	Word  string `json:"word"`
	Count int64  `json:"count"`
}

// Words lists the words, commonest first.
func (s *Service) Words(ctx context.Context, q WordListQuery) (paging.Ranking[WordCount], error) {
	if err := cmp.Or(check.DatasetName(q.Dataset), paging.Check(q.Page)); err != nil {
		return paging.Ranking[WordCount]{}, err
	}

	rows := []WordCount{}
	built, err := s.eachWord(ctx, q, func(word WordCount) error {
		rows = append(rows, word)
		return nil
	})

	return paging.NewRanking(rows, built), err
}

// eachWord calls visit with the words of a query's page. Only a filter needs the index.
func (s *Service) eachWord(ctx context.Context, q WordListQuery, visit func(WordCount) error) (store.Built, error) {
	if strings.TrimSpace(q.Filter) == "" {
		m, built, err := s.loader.Current(ctx, q.Dataset)
		if err != nil {
			return store.Built{}, err
		}

		return built, visitPage(ctx, m.commonestWords, m.tokenizer.Normalize(q.Prefix), q.Page, visit)
	}

	r, err := s.startSearch(ctx, q.Dataset, q.Filter, fewerTokens)
	if err != nil {
		return store.Built{}, err
	}
	defer r.close()

	words, _, err := r.WordCounts(ctx, r.in, r.reserve)
	if err != nil {
		return store.Built{}, err
	}

	err = interruptible.Sort(ctx, words, func(a, b wordindex.WordCount) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), strings.Compare(a.Word, b.Word))
	})
	if err != nil {
		return store.Built{}, err
	}

	return r.built, visitPage(ctx, slices.Values(words), r.tokenizer.Normalize(q.Prefix), q.Page, visit)
}

// visitPage calls visit with a page of those words that start with a prefix.
func visitPage(
	ctx context.Context, words iter.Seq[wordindex.WordCount], prefix string, page paging.Page, visit func(WordCount) error,
) error {
	seen, matches := 0, 0
	for word := range words {
		seen++
		if seen%wordsPerCheck == 1 && ctx.Err() != nil {
			return ctx.Err()
		}

		if !strings.HasPrefix(word.Word, prefix) {
			continue
		}

		matches++
		if matches <= page.Offset {
			continue
		}

		if err := visit(WordCount(word)); err != nil || matches == paging.End(page) {
			return err
		}
	}

	return nil
}

// WordsTable exports the words, commonest first.
func (s *Service) WordsTable() export.Table {
	return export.Table{
		Name:    "words",
		Model:   Model,
		Columns: []tabular.Column{{Name: "word", Type: tabular.ID}, {Name: "count", Type: tabular.Int}},
		Takes:   []string{"limit", "prefix", "filter"},
		Write:   s.exportWords,
	}
}

func (s *Service) exportWords(ctx context.Context, e *export.Export) error {
	q := WordListQuery{Dataset: e.Query.Dataset, Page: e.Page(), Prefix: e.Query.Prefix, Filter: e.Query.Filter}

	_, err := s.eachWord(ctx, q, func(word WordCount) error {
		e.Out.Text(word.Word)
		e.Out.Int(word.Count)

		return e.Out.EndRow()
	})

	return err
}
