package store

import (
	"context"
	"fmt"
	"iter"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/wire"
)

// CountedWord is a build's result for one word. Words are numbered from 0 in bytewise order.
type CountedWord struct {
	Word        string
	Occurrences int64
	// Total is how many neighbors the word has, with repeats, and NeighborTotal how often it is one.
	Total, NeighborTotal int64
	// Neighbors are word numbers, ascending, and Counts how often each is a neighbor.
	Neighbors, Counts []int32
}

// PutCountedWords replaces the results for texts with words, which come in the order of their numbers.
func (b *Build) PutCountedWords(ctx context.Context, words iter.Seq[CountedWord]) error {
	columns := []string{"number", "word", "occurrences", "total", "neighbor_total", "neighbors", "counts"}

	var number int32
	return replaceResults(ctx, b, "counted_words", columns, words, func(out *wire.Copy, word CountedWord) {
		out.Int4(number)
		out.Text(word.Word)
		out.Int8(word.Occurrences)
		out.Int8(word.Total)
		out.Int8(word.NeighborTotal)
		wire.Packed(out, word.Neighbors)
		wire.Packed(out, word.Counts)
		number++
	})
}

// EachCountedWord calls visit with each word of the current results, in order.
// Its slices are valid only during the call.
func (s *Store) EachCountedWord(ctx context.Context, dataset int64, visit func(CountedWord)) (Built, error) {
	return s.LoadCountedWords(ctx, dataset, func(CountedWordsSize) error { return nil }, visit)
}

// CountedWordsSize is the size of the results for texts.
type CountedWordsSize struct {
	// WordBytes is the length of all words together.
	Words, WordBytes, Pairs int
}

// LoadCountedWords is EachCountedWord, but first tells begin the size of the results, so that the caller can make room
// for them. An error of begin's is returned as it is.
func (s *Store) LoadCountedWords(
	ctx context.Context, dataset int64, begin func(CountedWordsSize) error, visit func(CountedWord),
) (Built, error) {
	return s.loadResults(ctx, dataset, KindTexts.model(), func(tx pgx.Tx) error {
		var size CountedWordsSize
		err := tx.QueryRow(ctx, `
			SELECT count(*), coalesce(sum(octet_length(word)), 0),
				(SELECT coalesce(built_counts ->> 'pairs', '0')::bigint FROM covisit.models WHERE dataset_id = $1 AND name = $2)
			FROM covisit.counted_words WHERE dataset_id = $1`, dataset, KindTexts.model()).
			Scan(&size.Words, &size.WordBytes, &size.Pairs)
		if err != nil {
			return fmt.Errorf("measuring counted_words: %w", err)
		}

		if err := begin(size); err != nil {
			return err
		}

		rows, _ := tx.Query(ctx, `
			SELECT word, occurrences, total, neighbor_total, neighbors, counts
			FROM covisit.counted_words WHERE dataset_id = $1 ORDER BY number`, binaryResults, dataset)

		var word CountedWord
		return eachRawRow(rows, "reading counted_words", func(row [][]byte) error {
			word.Word = string(row[0])
			word.Occurrences = wire.Int8(row[1])
			word.Total = wire.Int8(row[2])
			word.NeighborTotal = wire.Int8(row[3])
			word.Neighbors = wire.AppendPacked(word.Neighbors[:0], row[4])
			word.Counts = wire.AppendPacked(word.Counts[:0], row[5])

			visit(word)
			return nil
		})
	})
}
