package experiments

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/covisit/covisit/internal/abtest"
	"github.com/covisit/covisit/service/internal/sliceutil"
	"github.com/covisit/covisit/store"
)

var metricInWords = map[abtest.Metric]string{
	abtest.CTR:            "click-through rate",
	abtest.Conversion:     "conversion",
	abtest.RevenuePerUser: "revenue per user",
}

// verdict says whether there is a winner and, if not, what it would take. The report has all its other fields.
func (r Report) verdict(result abtest.Result) string {
	noWinner := "There is no winner yet"
	if r.StoppedAt != nil {
		noWinner = "The experiment was stopped without a winner"
	}

	switch result.Outcome {
	case abtest.Decided:
		return r.describeWinner(result)
	case abtest.BrokenSplit:
		return "The variants' numbers of users do not fit their shares, so these figures cannot be trusted and there is no winner. " +
			"Look for a variant whose lists are more often empty, slow or unreported, mend that, and start a new experiment."
	case abtest.TooFewUsers:
		return noWinner + ": too few users have seen the lists to compare them. A user counts from their first impression."
	case abtest.TooFewActiveUsers:
		return noWinner + ": too few users have " + r.action() + " to compare the variants."
	default:
		return noWinner + ". " + r.describeProspect(result)
	}
}

// action is what a user must have done to add to the metric.
func (r Report) action() string {
	if abtest.Metric(r.Metric) == abtest.CTR {
		return "clicked"
	}

	return "bought anything"
}

func (r Report) describeWinner(result abtest.Result) string {
	winner := r.Variants[result.Winner]
	metric := metricInWords[abtest.Metric(r.Metric)]

	if winner.Variant == r.Control {
		return fmt.Sprintf("The control, %q, wins: its %s is clearly above that of every other variant.", winner.Variant, metric)
	}

	verdict := fmt.Sprintf("%q wins: its %s is clearly above the control's%s.", winner.Variant, metric, winner.Lift[r.Metric].inWords())
	if len(result.Rivals) == 0 {
		return verdict
	}

	rivals := sliceutil.Map(result.Rivals, func(i int) string { return strconv.Quote(r.Variants[i].Variant) })

	return verdict + " It is not clearly better than " + strings.Join(rivals, " or ") + "."
}

// inWords continues a sentence about a positive lift, with as much as is known of it.
func (l Lift) inWords() string {
	if l.Estimate == nil || l.Low == nil || l.High == nil {
		return ""
	}

	return fmt.Sprintf(", by about %s (between %s and %s)", percent(*l.Estimate), percent(*l.Low), percent(*l.High))
}

// describeProspect says how far an undecided experiment is from a winner.
func (r Report) describeProspect(result abtest.Result) string {
	if result.Outliers {
		return "A handful of users weigh so much that no difference can show."
	}

	if r.UsersNeeded == nil {
		return "The variants hardly differ in " + metricInWords[abtest.Metric(r.Metric)] + ", so more users may not give one."
	}

	needs := "If the difference so far is real, it needs about %s more users to show that."
	if r.StoppedAt != nil {
		needs = "If the difference was real, it would have needed about %s more users to show that."
	}

	return fmt.Sprintf(needs, humanize.Comma(*r.UsersNeeded))
}

func percent(share float64) string {
	if share > -0.1 && share < 0.1 {
		return fmt.Sprintf("%.1f%%", 100*share)
	}

	return fmt.Sprintf("%.0f%%", 100*share)
}

// notes say what else a reader should know of the figures.
func notes(result abtest.Result, totals []store.VariantTotals) []string {
	var all []string

	if result.Outliers {
		all = append(all, "A handful of users, such as robots or bulk buyers, dominate a variant's figure, which widens its interval. "+
			"Erasing a robot takes it out of the report.")
	}

	var switchers int64
	for _, t := range totals {
		switchers += t.Switchers
	}
	if switchers > 0 {
		all = append(all, fmt.Sprintf("%s of the users saw more than one variant, under IDs that were then merged. Each counts for the "+
			"one that they saw first, so a real difference looks somewhat smaller than it is.", humanize.Comma(switchers)))
	}

	return all
}
