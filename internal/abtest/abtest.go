// Package abtest is the mathematics of an experiment's report. From running sums over each variant's users it gives
// lifts with intervals that hold however often they are read, and names a winner. It does no I/O.
//
//	abtest.go    the report, and the rule for a winner
//	sums.go      the input, and each metric's variance between users
//	sequence.go  the confidence sequence for one variant against another
//	mismatch.go  the test for a broken split
package abtest

import (
	"math"
	"slices"
)

const (
	// alpha is the chance that an interval ever misses its lift, and also that a winner is ever named falsely.
	alpha = 0.05

	// A comparison needs this many users on each side, and this many on both together who clicked or bought, before
	// its figures say how long the experiment will take.
	enoughUsers       = 30
	enoughActiveUsers = 20

	// maxUsersNeeded is the forecast past which the variants count as showing no difference.
	maxUsersNeeded = 1e9
)

// Variant is one arm of an experiment.
type Variant struct {
	Share float64 // The share of the users that it is meant to get. Only the shares' proportions matter.
	Sums
}

// Lift is a difference relative to the control, with its 95% interval: 0.5 is half as much again.
// Estimate is NaN while the control's figure is 0 or the variant has no users. Low is at least -1, and High is +Inf
// while the data sets no bound.
type Lift struct {
	Estimate, Low, High float64
}

// Outcome says why there is a winner or none.
type Outcome int

const (
	// Undecided means that no difference is clear yet.
	Undecided Outcome = iota
	// Decided means that there is a winner.
	Decided
	// BrokenSplit means that there is a sample ratio mismatch.
	BrokenSplit
	// TooFewUsers means that the control, or every other variant, has hardly any users yet.
	TooFewUsers
	// TooFewActiveUsers means that hardly anyone has clicked yet, or bought if the metric counts purchases.
	TooFewActiveUsers
)

// Result is an experiment's report.
type Result struct {
	// Lifts is by variant, and nil for the control.
	Lifts []map[Metric]Lift

	Outcome Outcome

	// Winner is the index of the best variant of those that clearly beat the control, or of the control if it clearly
	// beats all others, or -1. With more than two variants, "clearly" asks for more than an interval that excludes 0.
	Winner int

	// Rivals are the other variants that the winner does not clearly beat. The control is never among them.
	Rivals []int

	// SampleRatioMismatch is whether the numbers of users do not fit the shares, at p < 0.001.
	SampleRatioMismatch bool

	// UsersNeeded is about how many more users, over all variants, it takes to name a winner if the lifts stay as they
	// are. It is 0 unless the outcome is Undecided, and also where the variants hardly differ or there are Outliers.
	UsersNeeded int64

	// Outliers is whether a handful of users, such as robots or bulk buyers, dominate the metric in some variant.
	// The intervals are then wide.
	Outliers bool
}

// Analyze compares two or more variants with the one at index control, and judges them by metric.
func Analyze(variants []Variant, control int, metric Metric) Result {
	result := Result{
		Lifts:               lifts(variants, control),
		Winner:              -1,
		SampleRatioMismatch: sampleRatioP(variants) < mismatchLevel,
	}

	samples := samplesOf(variants, metric)
	result.Outliers = slices.ContainsFunc(samples, sample.hasOutliers)

	if result.SampleRatioMismatch {
		result.Outcome = BrokenSplit
		return result
	}

	result.Winner = winner(samples, control, 1)
	if result.Winner >= 0 {
		result.Outcome = Decided
		result.Rivals = rivals(samples, result.Winner)
		return result
	}

	result.Outcome = reasonForNoWinner(samples, control)
	if result.Outcome == Undecided && !result.Outliers {
		result.UsersNeeded = usersNeeded(samples, control)
	}

	return result
}

func samplesOf(variants []Variant, metric Metric) []sample {
	samples := make([]sample, len(variants))
	for i, variant := range variants {
		samples[i] = variant.sample(metric)
	}

	return samples
}

func lifts(variants []Variant, control int) []map[Metric]Lift {
	all := make([]map[Metric]Lift, len(variants))
	for i, variant := range variants {
		if i == control {
			continue
		}

		all[i] = map[Metric]Lift{}
		for _, metric := range metrics {
			all[i][metric] = lift(variants[control].sample(metric), variant.sample(metric))
		}
	}

	return all
}

// winner returns the winner's index, or -1, as it would be with growth times the users and the same figures.
func winner(samples []sample, control int, growth float64) int {
	best := -1
	beatenByControl := 0

	for i, s := range samples {
		if i == control || !compare(samples[control], s).grown(growth).differs(winnerLevel(samples)) {
			continue
		}

		switch {
		case s.value() < samples[control].value():
			beatenByControl++
		case best < 0 || s.value() > samples[best].value():
			best = i
		}
	}

	if beatenByControl == len(samples)-1 {
		return control
	}

	return best
}

// winnerLevel divides alpha among the comparisons with the control, which is Bonferroni's correction.
func winnerLevel(samples []sample) float64 {
	return alpha / float64(len(samples)-1)
}

func rivals(samples []sample, winner int) []int {
	var found []int
	for i, s := range samples {
		if i == winner {
			continue
		}

		beaten := s.value() < samples[winner].value() && compare(s, samples[winner]).differs(winnerLevel(samples))
		if !beaten {
			found = append(found, i)
		}
	}

	return found
}

func reasonForNoWinner(samples []sample, control int) Outcome {
	var mostUsers, mostActive float64
	for i, s := range samples {
		if i != control {
			mostUsers = max(mostUsers, s.users)
			mostActive = max(mostActive, s.activeUsers)
		}
	}

	switch {
	case min(samples[control].users, mostUsers) < enoughUsers:
		return TooFewUsers
	case samples[control].activeUsers+mostActive < enoughActiveUsers:
		return TooFewActiveUsers
	default:
		return Undecided
	}
}

// usersNeeded finds how far the experiment must grow for a winner. It returns 0 if no likely size is enough.
func usersNeeded(samples []sample, control int) int64 {
	var users float64
	for _, s := range samples {
		users += s.users
	}

	decided := func(moreUsers float64) bool { return winner(samples, control, 1+moreUsers/users) >= 0 }
	if !decided(maxUsersNeeded) {
		return 0
	}

	needed := math.Ceil(bisect(0, maxUsersNeeded, decided))

	// More than two significant digits would claim a precision that the forecast lacks.
	step := math.Pow10(max(0, int(math.Log10(needed))-1))

	return int64(math.Ceil(needed/step) * step)
}
