package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/covisit/covisit/client"
	"github.com/covisit/covisit/internal/program"
)

type tuneCommand struct {
	Dataset string           `arg:""`
	Budget  program.Duration `help:"How long the search may take: seconds, or such as 5m. The default is 2m." placeholder:"TIME"`
	Measure []string         `help:"A measure to try. Repeatable; the default is all."`
	Split   string           `help:"Which ratings to hold out. The default is mixed." placeholder:"time|random|mixed"`
	holdoutFlags
	Apply bool `default:"true" help:"Make the best the dataset's settings." negatable:""`
	serverFlags
}

func (tuneCommand) Help() string {
	return `Ctrl-C cancels the search.

Examples:

	covisit tune shop
	covisit tune shop --budget 30 --no-apply`
}

func (c tuneCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		answer, err := s.api.TuneWithResponse(ctx, c.Dataset, &client.TuneParams{
			Budget:  nilIfZero(time.Duration(c.Budget).Seconds()),
			Measure: c.Measure,
			K:       c.K,
			Holdout: c.Holdout,
			Split:   nilIfZero(c.Split),
			Seed:    c.Seed,
			Apply:   &c.Apply,
		})
		if err != nil {
			return err
		}

		return followJob(ctx, s, cmp.Or(answer.JSON202, answer.JSON200), "tuning", s.printTuning)
	})
}

// printTuning compares the measures in a table, and then says which settings won and whether they were applied.
func (s session) printTuning(tuning client.Tuning) error {
	settings, err := json.Marshal(zeroIfNil(tuning.Best).Settings)
	if err != nil {
		return err
	}

	s.printAccuracies(zeroIfNil(tuning.K), bestOfEachMeasure(tuning))

	outcome := "Not applied"
	if tuning.Applied {
		outcome = "Now serving"
	}
	fmt.Fprintf(s.Out, "\nTried %d candidates on %d users. %s: %s\n",
		len(tuning.Candidates), zeroIfNil(tuning.Users), outcome, settings)

	s.printNotes(tuning.Notes)
	return nil
}

// bestOfEachMeasure returns each measure's best candidate, the settings that the search began with, and the baseline
// of popular items, in descending order of NDCG.
func bestOfEachMeasure(tuning client.Tuning) []measureRow {
	all := []measureRow{{baselineName, zeroIfNil(tuning.Baseline)}}
	for i, candidate := range tuning.Candidates {
		name := string(zeroIfNil(candidate.Settings.Measure))
		if i == 0 && !zeroIfNil(tuning.CurrentTooLarge) {
			name = "before (" + name + ")"
		}
		all = append(all, measureRow{name, candidate.Accuracy})
	}
	slices.SortStableFunc(all, func(a, b measureRow) int { return cmp.Compare(b.NDCG, a.NDCG) })

	var best []measureRow
	seen := map[string]bool{}
	for _, row := range all {
		if !seen[row.name] {
			best = append(best, row)
			seen[row.name] = true
		}
	}

	return best
}
