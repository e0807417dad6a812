package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/covisit/covisit/client"
	"github.com/covisit/covisit/internal/program"
)

type trainCommand struct {
	Dataset string            `arg:""`
	Budget  *program.Duration `help:"How long the training may take: seconds, or such as 5m. The default is 2m." placeholder:"TIME"`
	Force   bool              `help:"Replace the model that serves even if the new one validates clearly worse."`
	serverFlags
}

func (trainCommand) Help() string {
	return `It learns from the events, the ratings and the catalog. From then on the dataset trains again by itself, after new data,
as often as the setting for_you.retrain_seconds says. Ctrl-C cancels this training, but not those.

Examples:

	covisit train shop
	covisit train shop --budget 10m`
}

func (c trainCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		params := client.TrainParams{Force: &c.Force}
		if c.Budget != nil {
			params.Budget = new(time.Duration(*c.Budget).Seconds())
		}

		answer, err := s.api.TrainWithResponse(ctx, c.Dataset, &params)
		if err != nil {
			return err
		}

		return followJob(ctx, s, cmp.Or(answer.JSON202, answer.JSON200), "training", s.printTraining)
	})
}

// printTraining compares the model with the baselines in a table, and then says what it learned from and whether it serves.
func (s session) printTraining(training client.Training) error {
	if training.Cases > 0 {
		s.printTrainingScores(training)
	}

	outcome := "The former model stays."
	if training.Replaced {
		outcome = "Now serving."
	}

	took := time.Duration(zeroIfNil(training.Milliseconds)) * time.Millisecond
	fmt.Fprintf(s.Out, "Trained in %s on %d events of %d users, with %d items and %d orders. %s\n",
		took, training.Events, training.Users, training.Items, training.Orders, outcome)

	s.printNotes(training.Notes)
	return nil
}

// rankingRow is a row of the table that compares ways to make a for-you list.
type rankingRow struct {
	name string
	client.NextItemAccuracy
}

func (s session) printTrainingScores(training client.Training) {
	type row = rankingRow
	model, baselines := zeroIfNil(training.Model), zeroIfNil(training.Baselines)

	rows := []row{{"model (fixed sum)", model}}
	if training.Ranker == "learned" {
		rows = []row{{"model (learned)", model}, {"fixed sum", zeroIfNil(baselines.FixedSum)}}
	}
	rows = append(rows,
		row{"last item's followers", zeroIfNil(baselines.Followers)},
		row{"user's own history", zeroIfNil(baselines.OwnHistory)},
		row{baselineName, zeroIfNil(baselines.Popular)},
	)

	printTable(s, rows, "",
		textColumn("ranking", func(r row) string { return r.name }),
		shareColumn(fmt.Sprintf("hit_rate@%d", training.K), func(r row) float64 { return r.HitRate }),
		shareColumn(fmt.Sprintf("mrr@%d", training.K), func(r row) float64 { return r.MRR }),
		shareColumn(fmt.Sprintf("ndcg@%d", training.K), func(r row) float64 { return r.NDCG }),
	)

	fmt.Fprintf(s.Out, "\nHeld-out cases: %d.", training.Cases)
	if both := training.Previous; both != nil {
		fmt.Fprintf(s.Out, " On the %d that are new to the former model too, NDCG is %.4f against its %.4f.",
			both.Cases, zeroIfNil(both.Model).NDCG, zeroIfNil(both.Previous).NDCG)
	}
	fmt.Fprintln(s.Out)
}
