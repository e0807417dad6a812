package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/covisit/covisit/store/internal/wire"
)

// TokenRun is tokens that follow each other within one scope.
type TokenRun struct {
	Tokens []Token
	// Repeated is how many of the first tokens also end the run before, and are here only to be neighbors.
	Repeated int
}

// Token is a word, or a position without one.
type Token struct {
	// Word is empty for a token that counts only in its neighbors' totals.
	Word string
	// Gap marks a position that is in no pair.
	Gap bool
}

// StageTokens streams to "runs" what each passes to add. The cluster is to fill "words" and "pairs".
func (s *Staging) StageTokens(ctx context.Context, window int, each func(add func(TokenRun) error) error) error {
	err := s.create(ctx, map[string]string{
		"runs":  `repeated integer NOT NULL, tokens text[] NOT NULL`,
		"words": `word text NOT NULL, occurrences bigint NOT NULL`,
		"pairs": `total bigint NOT NULL, neighbor_total bigint NOT NULL, pairs integer NOT NULL,
			neighbors bytea NOT NULL, counts bytea NOT NULL`,
	})
	if err != nil {
		return err
	}

	err = s.area.Write(ctx, func(tx pgx.Tx) error {
		columns := []string{"number", "repeated", "tokens"}
		return copyInto(ctx, tx, s.area.BareName("runs"), columns, func(out *wire.Copy) error {
			var number int32
			return each(func(run TokenRun) error {
				if err := out.Row(); err != nil {
					return err
				}

				out.Int4(number)
				out.Int4(int32(run.Repeated))
				encodeTokens(out, run.Tokens)

				number++
				s.Pairs += int64((len(run.Tokens) - run.Repeated) * min(window, len(run.Tokens)))
				return nil
			})
		})
	})
	if err != nil {
		return err
	}

	return s.Seal(ctx, "runs")
}

// encodeTokens writes tokens as an array of their words, in which a gap is NULL.
func encodeTokens(out *wire.Copy, tokens []Token) {
	wire.ArrayOf(out, pgtype.TextOID, tokens, func(t *Token) {
		if t.Gap {
			out.Null()
		} else {
			out.Text(t.Word)
		}
	})
}

// WordTotals describe the results for texts.
type WordTotals struct {
	// Pairs is how many different pairs there are, and Total the sum of every word's Total.
	Tokens, Pairs, Total int64
}

// PutCountedWords replaces the results for texts with the cluster's.
func (s *Staging) PutCountedWords(ctx context.Context) (WordTotals, error) {
	if err := s.checkSameRows("words", "pairs"); err != nil {
		return WordTotals{}, err
	}

	// A build on the cluster stores no tokens, and those of an earlier build are out of date.
	if err := s.build.clearResults(ctx, tokenStreamTable); err != nil {
		return WordTotals{}, err
	}

	joined := s.area.Name("words") + ` JOIN ` + s.area.Name("pairs") + ` USING (number)`
	err := s.moveResults(ctx, "counted_words", `
		INSERT INTO covisit.counted_words (dataset_id, number, word, occurrences, total, neighbor_total, neighbors, counts)
		SELECT $1, number, word, occurrences, total, neighbor_total, neighbors, counts FROM `+joined+` ORDER BY number`)
	if err != nil {
		return WordTotals{}, err
	}

	var totals WordTotals
	err = s.build.tx.QueryRow(ctx, `
		SELECT coalesce(sum(occurrences), 0), coalesce(sum(pairs), 0), coalesce(sum(total), 0) FROM `+joined).
		Scan(&totals.Tokens, &totals.Pairs, &totals.Total)
	if err != nil {
		return WordTotals{}, fmt.Errorf("counting the words: %w", err)
	}
	return totals, nil
}
