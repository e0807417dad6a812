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
)

// UploadTexts stores texts and has their words counted.
func (s *Service) UploadTexts(ctx context.Context, u Upload) (Report, error) {
	return s.words.Upload(ctx, u)
}

// Texts lists a dataset's texts as of now, by name.
func (s *Service) Texts(ctx context.Context, dataset string, page Page) (Ranking[TextSize], error) {
	return s.words.Texts(ctx, dataset, page)
}

// WordNeighbors lists the words that occur near a word.
func (s *Service) WordNeighbors(ctx context.Context, q WordQuery, word string) (WordNeighbors, error) {
	return s.words.Neighbors(ctx, q, word)
}

// WordPair returns the figures of one neighbor of a word.
func (s *Service) WordPair(ctx context.Context, dataset, word, neighbor string) (Collocation, error) {
	return s.words.Pair(ctx, dataset, word, neighbor)
}

// WordPairs lists the strongest pairs of the whole corpus.
func (s *Service) WordPairs(ctx context.Context, q WordQuery) (Ranking[Collocation], error) {
	return s.words.Pairs(ctx, q)
}

// Words lists the words that start with a prefix, commonest first.
func (s *Service) Words(ctx context.Context, dataset, prefix string, page Page) (Ranking[WordCount], error) {
	return s.words.Words(ctx, dataset, prefix, page)
}
