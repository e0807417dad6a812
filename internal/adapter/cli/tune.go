package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/covisit/covisit/client"
)

type tuneCommand struct {
	Dataset string        `arg:""`
	Budget  time.Duration `help:"How long the search may take. The default is 2m."`
	Measure []string      `help:"A measure to try. Repeatable; the default is all."`
	K       *int          `help:"The length of the lists to score. The default is 20." placeholder:"N"`
	Split   string        `help:"Which ratings to hold out. The default is mixed." placeholder:"time|random|mixed"`
	Seed    *uint32       `help:"Decides the split." placeholder:"N"`
	Apply   bool          `default:"true" help:"Make the best the dataset's settings." negatable:""`
	serverFlags
}

func (tuneCommand) Help() string {
	return `Ctrl-C cancels the search.

Examples:

	covisit tune shop
	covisit tune shop --budget 30s --no-apply`
}

func (c tuneCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		started, err := c.start(ctx, s)
		if err != nil {
			return err
		}

		job, err := s.waitForJob(ctx, started, "tuning")
		if ctx.Err() != nil {
			// The user has pressed Ctrl-C. Cancelling may fail because the job has just ended, which is as good.
			_, _ = s.api.CancelJobWithResponse(context.WithoutCancel(ctx), started.ID)
		}
		if err != nil {
			return err
		}

		if s.asJSON {
			return json.NewEncoder(s.Out).Encode(job)
		}

		var tuning client.Tuning
		if err := json.Unmarshal(job.Result, &tuning); err != nil {
			return err
		}
		return s.printTuning(tuning)
	})
}

// start asks the server for a tuning job.
func (c tuneCommand) start(ctx context.Context, s session) (client.Job, error) {
	answer, err := s.api.TuneWithResponse(ctx, c.Dataset, &client.TuneParams{
		Budget:  nilIfZero(c.Budget.Seconds()),
		Measure: c.Measure,
		K:       c.K,
		Split:   nilIfZero(c.Split),
		Seed:    c.Seed,
		Apply:   &c.Apply,
	})
	if err != nil {
		return client.Job{}, err
	}

	job := cmp.Or(answer.JSON202, answer.JSON200)
	if job == nil {
		return client.Job{}, errNotCovisit
	}
	return *job, nil
}

// printTuning compares the measures in a table, and then says which settings won and whether they were applied.
func (s session) printTuning(tuning client.Tuning) error {
	settings, err := json.Marshal(zeroIfNil(tuning.Best).Settings)
	if err != nil {
		return err
	}

	type row = measureRow
	k := zeroIfNil(tuning.K)
	printTable(s, bestOfEachMeasure(tuning), "",
		textColumn("measure", func(r row) string { return r.name }),
		numberColumn(fmt.Sprintf("ndcg@%d", k), func(r row) float64 { return r.NDCG }),
		numberColumn(fmt.Sprintf("recall@%d", k), func(r row) float64 { return r.Recall }),
		numberColumn("hit_rate", func(r row) float64 { return r.HitRate }),
		numberColumn("coverage", func(r row) float64 { return r.Coverage }),
		numberColumn("popularity_bias", func(r row) float64 { return r.PopularityBias }),
	)

	outcome := "Not applied"
	if tuning.Applied {
		outcome = "Now serving"
	}
	fmt.Fprintf(s.Out, "\nTried %d candidates on %d users. %s: %s\n",
		len(tuning.Candidates), zeroIfNil(tuning.Users), outcome, settings)

	for _, note := range tuning.Notes {
		s.notef("%s", apiTermsToFlags.Replace(note))
	}
	return nil
}

// measureRow is a row of the table that compares measures.
type measureRow struct {
	name string
	client.Accuracy
}

// bestOfEachMeasure returns each measure's best candidate, the settings that the search began with, and the baseline
// of popular items, in descending order of NDCG.
func bestOfEachMeasure(tuning client.Tuning) []measureRow {
	all := []measureRow{{"popular items", zeroIfNil(tuning.Baseline)}}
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
