package words

import (
	"context"
	"fmt"

	"github.com/covisit/covisit/service/internal/cluster"
	"github.com/covisit/covisit/service/internal/models"
	"github.com/covisit/covisit/service/internal/progress"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

// buildOnSpark stores the same results as build. The texts are tokenized here and only counted on the cluster, so
// that both engines agree on what a word is.
func buildOnSpark(ctx context.Context, b *cluster.Build, all settings.Settings) (store.Outcome, error) {
	texts, err := stageTokens(ctx, b, all.Texts)
	if err != nil {
		return store.Outcome{}, fmt.Errorf("stage the texts: %w", err)
	}

	window := windowOf(all.Texts.Window, all.Texts.Direction)
	step := cluster.Step{Left: window.Left, Right: window.Right}

	if err := b.Fill(ctx, step, "words", 0.15, 0.3); err != nil {
		return store.Outcome{}, err
	}

	if err := b.Fill(ctx, step, "pairs", 0.3, 0.95); err != nil {
		return store.Outcome{}, err
	}

	totals, err := b.Staged.PutCountedWords(ctx)
	if err != nil {
		return store.Outcome{}, fmt.Errorf("write the results: %w", err)
	}

	return models.NewOutcome(all.Texts, map[string]int64{
		"texts":  texts,
		"tokens": totals.Tokens,
		"words":  b.StagedRows("words"),
		"pairs":  totals.Pairs,
		"total":  totals.Total,
	})
}

// stageTokens writes the tokens of all texts to a staged table, and returns how many texts there are.
func stageTokens(ctx context.Context, b *cluster.Build, current settings.Texts) (texts int64, err error) {
	report := progress.Stage(b.Progress, 0, 0.15)

	err = b.Staged.StageTokens(ctx, current.Window, func(add func(store.TokenRun) error) error {
		writer := newRunWriter(current, add)

		err := b.EachTextPart(ctx, func(part []byte, last bool) error {
			report(progress.Share(texts, b.Rows))
			if last {
				texts++
			}

			return writer.write(ctx, part, last)
		})
		if err != nil {
			return err
		}

		return writer.close(ctx)
	})

	return texts, err
}
