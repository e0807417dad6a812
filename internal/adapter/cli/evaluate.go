package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/covisit/covisit/client"
)

type evaluateCommand struct {
	Dataset string `arg:""`
	Split   string `help:"Which ratings to hold out. The default is time if most ratings have one, or else random." placeholder:"time|random|mixed"`
	holdoutFlags
	serverFlags
}

func (evaluateCommand) Help() string {
	return `Ctrl-C cancels it.

Example:

	covisit evaluate shop --k 10 --split random`
}

func (c evaluateCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		params := client.EvaluateParams{K: c.K, Holdout: c.Holdout, Split: nilIfZero(c.Split), Seed: c.Seed}
		answer, err := s.api.EvaluateWithResponse(ctx, c.Dataset, &params)
		if err != nil {
			return err
		}

		return followJob(ctx, s, cmp.Or(answer.JSON202, answer.JSON200), "evaluating", s.printEvaluation)
	})
}

func (s session) printEvaluation(evaluation client.Evaluation) error {
	settings, err := json.Marshal(evaluation.Settings)
	if err != nil {
		return err
	}

	s.printAccuracies(evaluation.K, []measureRow{
		{string(zeroIfNil(evaluation.Settings.Measure)), evaluation.Accuracy},
		{baselineName, evaluation.Baseline},
	})

	fmt.Fprintf(s.Out, "\nScored %d users on %d held-out ratings (split: %s), under %s\n",
		evaluation.Users, evaluation.HeldOut, printable(evaluation.Split), settings)
	return nil
}
