package service

import (
	"context"

	"github.com/covisit/covisit/service/internal/words"
	"github.com/covisit/covisit/store"
)

type (
	// TextSize is a text's name and length.
	TextSize = store.TextSize
	// WordQuery asks for a page of pairs of words.
	WordQuery = words.Query
	// Collocation says how strongly one word goes with another.
	Collocation = words.Collocation
	// WordNeighbors is a page of a word's neighbors.
	WordNeighbors = words.Neighbors
	// WordCount is how often a word occurs.
	WordCount = words.WordCount
	// WordListQuery asks for a page of the words, commonest first.
	WordListQuery = words.WordListQuery
	// TextQuery asks for a page of the texts, by name.
	TextQuery = words.TextQuery
	// Text describes a stored text.
	Text = words.Text
	// ConcordanceQuery asks for the lines in which a phrase occurs.
	ConcordanceQuery = words.ConcordanceQuery
	// Concordance is a page of lines.
	Concordance = words.Concordance
	// ConcordanceLine is one occurrence of a phrase, with its context.
	ConcordanceLine = words.ConcordanceLine
	// NGramQuery asks for the commonest sequences of words.
	NGramQuery = words.NGramQuery
	// NGram is a sequence of words.
	NGram = words.NGram
	// KeywordQuery asks for the words that set some texts apart from others.
	KeywordQuery = words.KeywordQuery
	// Keywords is a page of keywords.
	Keywords = words.Keywords
	// Keyword compares how common a word is in some texts and in the reference.
	Keyword = words.Keyword
)

// UploadTexts stores texts and has their words counted.
func (s *Service) UploadTexts(ctx context.Context, u Upload) (Report, error) {
	return s.words.Upload(ctx, u)
}

// UploadTextProperties sets properties of stored texts, from records that have a name and no content.
func (s *Service) UploadTextProperties(ctx context.Context, u Upload) (Report, error) {
	return s.words.UploadProperties(ctx, u)
}

// Texts lists a dataset's texts as of now, by name.
func (s *Service) Texts(ctx context.Context, dataset string, page Page) (Ranking[TextSize], error) {
	return s.words.TextSizes(ctx, dataset, page)
}

// ListTexts is Texts with their properties, and a filter.
func (s *Service) ListTexts(ctx context.Context, q TextQuery) (Ranking[Text], error) {
	return s.words.Texts(ctx, q)
}

// WordNeighbors lists the words that occur near a word.
func (s *Service) WordNeighbors(ctx context.Context, q WordQuery, word string) (WordNeighbors, error) {
	return s.words.Neighbors(ctx, q, word)
}

// WordPair returns the figures of one neighbor of a word.
func (s *Service) WordPair(ctx context.Context, dataset, word, neighbor string) (Collocation, error) {
	return s.words.Pair(ctx, WordQuery{Dataset: dataset}, word, neighbor)
}

// WordPairUnder is WordPair under a query's filter, window and direction.
func (s *Service) WordPairUnder(ctx context.Context, q WordQuery, word, neighbor string) (Collocation, error) {
	return s.words.Pair(ctx, q, word, neighbor)
}

// WordPairs lists the strongest pairs of the whole corpus.
func (s *Service) WordPairs(ctx context.Context, q WordQuery) (Ranking[Collocation], error) {
	return s.words.Pairs(ctx, q)
}

// Words lists the words that start with a prefix, commonest first.
func (s *Service) Words(ctx context.Context, dataset, prefix string, page Page) (Ranking[WordCount], error) {
	return s.words.Words(ctx, WordListQuery{Dataset: dataset, Prefix: prefix, Page: page})
}

// ListWords is Words with a filter.
func (s *Service) ListWords(ctx context.Context, q WordListQuery) (Ranking[WordCount], error) {
	return s.words.Words(ctx, q)
}

// Concordance lists the lines in which a phrase occurs.
func (s *Service) Concordance(ctx context.Context, q ConcordanceQuery) (Concordance, error) {
	return s.words.Concordance(ctx, q)
}

// NGrams lists the commonest sequences of words.
func (s *Service) NGrams(ctx context.Context, q NGramQuery) (Ranking[NGram], error) {
	return s.words.NGrams(ctx, q)
}

// Keywords lists the words that are most typical of some texts. The caller must have checked that the reference may be read.
func (s *Service) Keywords(ctx context.Context, q KeywordQuery) (Keywords, error) {
	return s.words.Keywords(ctx, q)
}
