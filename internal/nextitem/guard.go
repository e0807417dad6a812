package nextitem

import (
	"math"
	"slices"
)

const (
	// guardCases is the most cases on which the new model must keep up with the one that serves.
	guardCases = 2000
	// significantErrors is how many standard errors make a difference significant.
	significantErrors = 3
)

// record is what a model remembers of its training, for judging the next. Its fields are exported for encoding/binary.
type record struct {
	Until int64   // the time of the newest event
	Skill float64 // a lower bound on how far its MRR was above that of a plain baseline, on held-out cases
}

// evidence is what the held-out cases say of whether a model may replace the one that serves.
type evidence struct {
	skill  estimate // how far its MRR is above that of the most popular items or the own history, whichever is better
	behind bool     // on cases that neither has seen, its MRR is over a quarter below the other's, beyond chance
	ahead  bool     // it is not below the other there, and is a quarter above that baseline, beyond chance
}

// estimate is a mean with its standard error.
type estimate struct{ mean, err float64 }

func (e estimate) low() float64  { return e.mean - significantErrors*e.err }
func (e estimate) high() float64 { return e.mean + significantErrors*e.err }

// estimateByUser averages a value over each user's cases, which are adjacent, and then over the users. So one user's
// many cases are not taken for independent evidence. With few users the error is as large as the values' range.
func estimateByUser(cases []testCase, value func(i int) float64) estimate {
	const fewUsers = 20

	var users, sum, squares float64
	for start, end := 0, 0; start < len(cases); start = end {
		var total float64
		for ; end < len(cases) && cases[end].user == cases[start].user; end++ {
			total += value(end)
		}

		mean := total / float64(end-start)
		users, sum, squares = users+1, sum+mean, squares+mean*mean
	}
	if users < fewUsers {
		return estimate{mean: sum / max(users, 1), err: 1}
	}

	mean := sum / users

	return estimate{mean: mean, err: math.Sqrt(max(squares/users-mean*mean, 0) / (users - 1))}
}

// judgeServing scores the model that serves on some cases.
func (t *training) judgeServing(cases []testCase) ([]Accuracy, error) {
	serving := t.options.Serving

	var types [otherType + 1]uint8
	for number, kind := range t.log.Types {
		types[number] = serving.Type(kind.Name)
	}

	accuracies := make([]Accuracy, len(cases))
	err := t.eachCase(serving, cases, func(s *Scorer, i int, history []Event, targets []int32) {
		history = slices.Clone(history)
		for j, event := range history {
			history[j].Item, history[j].Type = t.options.ServingItems[event.Item], types[event.Type]
		}
		for j, item := range targets {
			targets[j] = t.options.ServingItems[item]
		}
		slices.Sort(targets)

		s.Score(history)
		accuracies[i] = accuracyOf(s.list(), targets)
	})

	return accuracies, err
}

// gatherEvidence measures the new model's skill, and compares it with the model that serves on those of the reported
// cases that that has not seen.
func (t *training) gatherEvidence(cases []testCase, model []Accuracy, outcomes []outcome) error {
	baseline := func(i int) float64 {
		if t.report.OwnHistory.MRR > t.report.Popular.MRR {
			return outcomes[i].ownHistory.MRR
		}

		return outcomes[i].popular.MRR
	}
	t.evidence.skill = estimateByUser(cases, func(i int) float64 { return model[i].MRR - baseline(i) })
	if t.options.Serving == nil {
		return nil
	}

	var unseen []testCase
	var ours []Accuracy
	for i, c := range cases {
		if _, step := c.split(t.log); step[0].Time > t.options.Serving.record.Until {
			unseen, ours = append(unseen, c), append(ours, model[i])
		}
	}
	if len(unseen) == 0 {
		return nil
	}

	theirs, err := t.judgeServing(unseen)
	if err != nil {
		return err
	}

	t.report.Serving = &Comparison{
		Cases:   len(unseen),
		Model:   meanOf(len(ours), func(i int) Accuracy { return ours[i] }),
		Serving: meanOf(len(theirs), func(i int) Accuracy { return theirs[i] }),
	}

	lag := estimateByUser(unseen, func(i int) float64 { return 0.75*theirs[i].MRR - ours[i].MRR })
	lift := estimateByUser(cases, func(i int) float64 { return model[i].MRR - 1.25*baseline(i) })
	t.evidence.behind = lag.low() > 0
	t.evidence.ahead = t.report.Serving.Model.MRR >= t.report.Serving.Serving.MRR && lift.low() > 0

	return nil
}

// clearlyWorse reports whether a finished model should not replace the one that serves. Two things must both be so,
// each beyond chance:
//
//   - On the held-out cases, the new model is behind the other. Or it has less than half of the skill that the other had
//     on its own, and is not ahead. Data that has grown or drifted is still predictable, so it passes here.
//   - On cases that both have been trained on, it loses over a third of the reciprocal ranks that the other gets.
//     Junk that has left the lists as they were passes here.
//
// Neither could tell alone. After a flood the held-out cases are the flood's, on which no model does well, and after
// drift a model is right to lose the old cases. Robots that are as predictable as people look like drift.
//
// A training that ran out of time may not have been validated at all. It is worse than a model with a learned ranker
// if it has none, or has less skill.
func (t *training) clearlyWorse(m *Model) (bool, error) {
	e := t.evidence

	serving := t.options.Serving
	if t.cutShort.Load() && serving.ranker != nil && (m.ranker == nil || e.skill.high() < serving.record.Skill) {
		return true, nil
	}

	lostSkill := e.skill.high() < serving.record.Skill/2 && !e.ahead
	if !e.behind && !lostSkill {
		return false, nil
	}

	cases := t.casesUntil(serving.record.Until)
	theirs, err := t.judgeServing(cases)
	if err != nil {
		return false, err
	}

	lost := make([]float64, len(cases))
	err = t.eachCase(m, cases, func(s *Scorer, i int, history []Event, targets []int32) {
		s.Score(history)
		lost[i] = max(theirs[i].MRR-accuracyOf(s.list(), targets).MRR, 0)
	})
	if err != nil {
		return false, err
	}

	return estimateByUser(cases, func(i int) float64 { return lost[i] - theirs[i].MRR/3 }).low() > 0, nil
}

// casesUntil returns a sample of the users' last goal steps up to a time.
func (t *training) casesUntil(until int64) []testCase {
	var cases, steps []testCase
	for user := range t.log.users() {
		events := t.log.history(user)
		steps = slices.DeleteFunc(t.splitter.goalSteps(steps[:0], user), func(c testCase) bool {
			return events[c.end-1].Time > until
		})
		cases = appendSpread(cases, steps, 1)
	}

	return appendSpread(nil, cases, guardCases)
}
