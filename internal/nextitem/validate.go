package nextitem

import (
	"slices"
	"time"

	"github.com/covisit/covisit/internal/nextitem/internal/neural"
)

const (
	// With fewer examples, or fewer cases to check it on, no ranker is learned.
	leastExamples = 800
	leastReported = 120

	epochs = 8
)

// validate fits a ranker and fills in the report. It returns the ranker if that is better than the fixed sum.
func (t *training) validate() (*neural.Network, error) {
	if t.late(0.3) {
		return nil, t.pool.ctx.Err()
	}

	hasContent := len(t.base.content.ids) > 0
	first := t.splitter.fold(0, hasContent)
	reported, fitted := setAside(first.cases)
	if len(reported) == 0 {
		t.report.Ranker = TooLittleData
		return nil, t.pool.ctx.Err()
	}

	// If no ranker can be learned, none of the few cases need be kept for one.
	learns := weightedCount(reported, func(c testCase) int { return int(c.end - c.start) }) >= leastReported
	if !learns {
		reported = first.cases
	}

	// With content, the first fold leaves room for one that hides items.
	fittedRows := t.options.fittedRows()
	if hasContent {
		fitted = thin(fitted, fittedRows*2/3)
	} else {
		fitted = thin(fitted, fittedRows)
	}

	// The first fold comes first, since it is enough if time is short. Its model is kept for the report.
	m, err := t.build(first, false)
	if err != nil {
		return nil, err
	}

	var examples []neural.List
	if learns {
		examples, err = t.appendExamples(examples, m, fitted)
		if err != nil {
			return nil, err
		}
		examples, err = t.appendLaterExamples(examples, fittedRows-rowsOf(fitted), hasContent)
		if err != nil {
			return nil, err
		}
	}
	t.progress(0.5)

	tooFew := weightedCount(examples, func(list neural.List) int { return list.Right }) < leastExamples
	switch {
	case learns && t.late(0.9), tooFew && t.cutShort.Load():
		t.report.Ranker = OutOfTime
	case tooFew:
		t.report.Ranker = TooLittleData
	default:
		m.ranker, err = t.fit(examples)
		if err != nil {
			return nil, err
		}
	}

	return t.judge(m, reported)
}

// weightedCount counts cases. One with several right items, such as an order, tells more, and counts as up to three.
func weightedCount[T any](cases []T, right func(T) int) int {
	total := 0
	for _, c := range cases {
		total += min(right(c), 3)
	}

	return total
}

// appendLaterExamples appends examples from the folds after the first, with up to about so many rows.
func (t *training) appendLaterExamples(examples []neural.List, rows int, hasContent bool) ([]neural.List, error) {
	for number := 1; number < t.splitter.folds && rows > t.options.fittedRows()/8 && !t.late(0.45); number++ {
		f := t.splitter.fold(number, hasContent)
		cases := thin(f.cases, rows)
		if len(cases) == 0 {
			continue
		}
		rows -= rowsOf(cases)

		m, err := t.build(f, false)
		if err != nil {
			return nil, err
		}
		examples, err = t.appendExamples(examples, m, cases)
		if err != nil {
			return nil, err
		}

		if err := t.memory.Add(int64(-m.signalBytes())); err != nil {
			return nil, err
		}
		t.progress(0.5 * float64(number+1) / float64(t.splitter.folds))
	}

	return examples, nil
}

// eachCase calls do for each case, in parallel, with a scorer of a model and the case's sorted targets.
func (t *training) eachCase(m *Model, cases []testCase, do func(s *Scorer, i int, history []Event, targets []int32)) error {
	bytes := int64(t.pool.workers * caseWorkerBytes(m.Items(), m.terms()))
	if err := t.memory.Add(bytes); err != nil {
		return err
	}

	scorers := make([]*Scorer, t.pool.workers)
	err := t.pool.each(len(cases), func(worker, i int) {
		if scorers[worker] == nil {
			scorers[worker] = m.NewScorer()
		}

		history, step := cases[i].split(t.log)
		do(scorers[worker], i, history, t.base.profile.targets(nil, step))
	})
	if err != nil {
		return err
	}

	return t.memory.Add(-bytes)
}

// appendExamples appends the examples that a fold's model gives for its cases. They stay reserved.
func (t *training) appendExamples(examples []neural.List, m *Model, cases []testCase) ([]neural.List, error) {
	held := t.memory.Bytes()
	if err := t.memory.Add(int64(exampleBytes(len(cases), rowsOf(cases)))); err != nil {
		return nil, err
	}

	lists := make([]neural.List, len(cases))
	err := t.eachCase(m, cases, func(s *Scorer, i int, history []Event, targets []int32) {
		if !t.late(0.8) {
			lists[i] = s.example(history, targets, cases[i])
		}
	})
	if err != nil {
		return nil, err
	}

	lists = slices.DeleteFunc(lists, func(list neural.List) bool { return list.Right == 0 })
	for _, list := range lists {
		held += int64(listBytes + cap(list.Features) + 4*cap(list.Offsets))
	}

	return append(examples, lists...), t.memory.Set(held)
}

// fit fits a ranker. If it falls behind the clock, it skips ahead in its schedule so as to end in time.
func (t *training) fit(examples []neural.List) (*neural.Network, error) {
	if err := t.memory.Add(neural.FitBytes(featureCount, len(examples), maxRows)); err != nil {
		return nil, err
	}

	started := time.Now()
	allowed := max(t.timeLeft(0.95), 1)

	return neural.Fit{
		Features: featureCount, Lists: examples, Epochs: epochs,
		Parallel: func(tasks int, do func(task int)) error {
			return t.pool.each(tasks, func(_, task int) { do(task) })
		},
		Progress: func(done float64) float64 {
			// The clock only counts from half of the time on, so that a slow start changes nothing.
			if byClock := 2*float64(time.Since(started))/float64(allowed) - 1; byClock > done {
				t.cutShort.Store(true)
				done = min(byClock, 1)
			}
			t.progress(0.5 + 0.3*done)

			return done
		},
	}.Run()
}

// judge fills in the report from the first fold's model. It returns that model's ranker if it is to be used.
func (t *training) judge(m *Model, cases []testCase) (*neural.Network, error) {
	outcomes := make([]outcome, len(cases))
	err := t.eachCase(m, cases, func(s *Scorer, i int, history []Event, targets []int32) {
		outcomes[i] = s.judge(history, targets)
	})
	if err != nil {
		return nil, err
	}

	r, n := &t.report, len(cases)
	r.Cases = n
	r.Model = meanOf(n, func(i int) Accuracy { return outcomes[i].learned })
	r.FixedSum = meanOf(n, func(i int) Accuracy { return outcomes[i].fixedSum })
	r.Popular = meanOf(n, func(i int) Accuracy { return outcomes[i].popular })
	r.Followers = meanOf(n, func(i int) Accuracy { return outcomes[i].followers })
	r.OwnHistory = meanOf(n, func(i int) Accuracy { return outcomes[i].ownHistory })

	// The learned ranker must be ahead by a standard error, since the fixed sum is the more predictable.
	ranker := m.ranker
	if ranker != nil {
		r.Ranker = Learned
		gain := estimateByUser(cases, func(i int) float64 { return outcomes[i].learned.NDCG - outcomes[i].fixedSum.NDCG })
		if r.Model.NDCG <= r.FixedSum.NDCG || gain.mean <= gain.err && gain.err < 1 {
			ranker, r.Ranker, r.Model = nil, NoBetter, r.FixedSum
		}
	}

	used := make([]Accuracy, n)
	for i, o := range outcomes {
		used[i] = o.fixedSum
		if ranker != nil {
			used[i] = o.learned
		}
	}

	return ranker, t.gatherEvidence(cases, used, outcomes)
}
