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
	connection
}

func (tuneCommand) Help() string {
	return "Ctrl-C cancels the search.\n\nExamples:\n\n\tcovisit tune shop\n\tcovisit tune shop --budget 30s --no-apply"
}

func (c tuneCommand) Run(ctx context.Context, t Terminal) error {
	return c.run(t, func(s session) error {
		p := client.TuneParams{Budget: optional(c.Budget.Seconds()), K: c.K, Split: optional(c.Split), Seed: c.Seed, Apply: &c.Apply, Measure: c.Measure}
		answer, err := s.api.TuneWithResponse(ctx, c.Dataset, &p)
		if err != nil {
			return err
		}
		started := cmp.Or(answer.JSON202, answer.JSON200)
		if started == nil {
			return errNotCovisit
		}
		job, err := s.await(ctx, *started, "tuning")
		if ctx.Err() != nil {
			_, _ = s.api.CancelJobWithResponse(context.WithoutCancel(ctx), started.ID) // It may have just ended.
		}
		if err = cmp.Or(err, unlessDone(job)); err != nil {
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

// printTuning shows each measure's best candidate, beside where the search began.
func (s session) printTuning(t client.Tuning) error {
	type row struct {
		name string
		client.Accuracy
	}
	rows := []row{{"popular items", orZero(t.Baseline)}}
	for i, c := range t.Candidates {
		next := row{string(orZero(c.Settings.Measure)), c.Accuracy}
		if i == 0 {
			next.name = "before (" + next.name + ")"
		}
		rows = append(rows, next)
	}
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(b.NDCG, a.NDCG) })
	seen := map[string]bool{}
	rows = slices.DeleteFunc(rows, func(r row) bool {
		defer func() { seen[r.name] = true }()
		return seen[r.name]
	})
	k := orZero(t.K)
	printTable(s, rows, "",
		text("measure", func(r row) string { return r.name }),
		number(fmt.Sprint("ndcg@", k), func(r row) float64 { return r.NDCG }),
		number(fmt.Sprint("recall@", k), func(r row) float64 { return r.Recall }),
		number("hit_rate", func(r row) float64 { return r.HitRate }),
		number("coverage", func(r row) float64 { return r.Coverage }),
		number("popularity_bias", func(r row) float64 { return r.PopularityBias }))

	settings, err := json.Marshal(orZero(t.Best).Settings)
	verdict := map[bool]string{true: "Now serving", false: "Not applied"}[t.Applied]
	fmt.Fprintf(s.Out, "\nTried %d candidates on %d users. %s: %s\n", len(t.Candidates), orZero(t.Users), verdict, settings)
	for _, note := range t.Notes {
		s.note("%s", asFlags(note))
	}
	return err
}
