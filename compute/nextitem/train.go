package nextitem

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/covisit/covisit/compute/internal/neural"
)

const (
	defaultBudget = 120 * time.Second

	// With fewer examples, or fewer cases to check it on, no ranker is learned.
	leastExamples = 400
	leastReported = 50
)

var (
	// fittedCases is the most cases that the ranker is fitted on.
	fittedCases = int(knob("cases", 80_000))
	epochs      = int(knob("epochs", 6))
)

// Options are the settings of a training. The zero value is usable.
type Options struct {
	Budget     time.Duration // which training tries to end within; 120 s unless positive
	Workers    int           // all cores unless positive
	SessionGap time.Duration // a pause that ends a session where events have none; 30 minutes unless positive

	// Reserve, if set, is called with each change in the memory that training takes beside the Log, before any is
	// allocated. An error ends the training. What is left reserved at the end is the model's Bytes, or 0 after an error.
	Reserve func(bytes int64) error
	// Progress, if set, is called with shares that rise to 1.
	Progress func(done float64)

	Serving      *Model  // the model that serves now, or nil
	ServingItems []int32 // for each of the log's items, its number in Serving, or -1
}

// training is the state of one call of Train.
type training struct {
	log      *Log
	options  Options
	pool     pool
	memory   ledger
	splitter *splitter

	started   time.Time
	buildTime time.Duration // the longest that building a fold's signals has taken
	cutShort  atomic.Bool

	base   Model // what all folds' models share
	report Report
	skill  estimate
}

// Train learns a model from a log. Unless the report says that it was cut short, the same log gives the same model.
func Train(ctx context.Context, log Log, options Options) (*Model, Report, error) {
	if err := log.check(); err != nil {
		return nil, Report{}, fmt.Errorf("checking the log: %w", err)
	}
	if options.Serving != nil && len(options.ServingItems) != log.Items {
		return nil, Report{}, fmt.Errorf("the log has %d items, but %d have a number in the model that serves",
			log.Items, len(options.ServingItems))
	}

	if options.Budget <= 0 {
		options.Budget = defaultBudget
	}
	if options.Workers <= 0 {
		options.Workers = runtime.GOMAXPROCS(0)
	}

	t := &training{
		log: &log, options: options, pool: pool{ctx: ctx, workers: usableWorkers(options.Workers, log.Items)},
		memory: ledger{reserve: options.Reserve}, started: time.Now(),
		report: Report{Cutoff: cutoff, Ranker: OutOfTime}, skill: estimate{err: 1},
	}

	m, err := t.run()
	if err != nil {
		return nil, Report{}, errors.Join(err, t.memory.set(0))
	}
	t.report.CutShort = t.cutShort.Load()
	t.progress(1)

	return m, t.report, nil
}

func (t *training) run() (*Model, error) {
	if err := t.prepare(); err != nil {
		return nil, err
	}

	held := t.memory.held
	ranker, err := t.validate()
	if err != nil {
		return nil, err
	}
	if err := t.memory.set(held); err != nil {
		return nil, err
	}
	t.progress(0.85)

	m, err := t.build(&fold{})
	if err != nil {
		return nil, err
	}
	m.ranker, m.record.Skill = ranker, t.skill.low()

	if t.options.Serving != nil {
		t.report.ClearlyWorse, err = t.clearlyWorse(m)
		if err != nil {
			return nil, err
		}
	}

	return m, t.memory.set(m.Bytes())
}

// prepare works out what does not depend on the fold.
func (t *training) prepare() error {
	log := t.log
	base := baseBytes(len(log.Events), log.users(), log.Items)
	if err := t.memory.set(base + contentBytes(log.Items, log.terms())); err != nil {
		return err
	}

	m := &t.base
	m.profile = newProfile(log, t.options.SessionGap)
	for _, kind := range log.Types {
		m.types = append(m.types, kind.Name)
	}

	m.counts, m.record.Until = make([]int64, log.Items), math.MinInt64
	for i := range log.Events {
		event := &log.Events[i]
		m.record.Until = max(m.record.Until, event.Time)
		if m.profile.positive(event) {
			m.counts[event.Item]++
		}
	}

	var err error
	m.content, err = newContent(t.pool.ctx, log)
	if err != nil {
		return err
	}
	t.splitter = newSplitter(log, &m.profile)

	return t.memory.set(base + m.content.bytes())
}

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

	// The first fold's model is needed again for the report, so it comes last, and only one is held at a time.
	var examples []neural.List
	var err error
	learns := len(reported) >= leastReported
	if learns {
		examples, err = t.laterExamples(len(fitted), hasContent)
		if err != nil {
			return nil, err
		}
	}

	m, err := t.build(first)
	if err != nil {
		return nil, err
	}
	if learns {
		examples, err = t.appendExamples(examples, m, appendSpread(nil, fitted, t.firstFoldCases(hasContent)))
		if err != nil {
			return nil, err
		}
	}
	t.progress(0.5)

	switch {
	case learns && t.late(0.9):
		t.report.Ranker = OutOfTime
	case len(examples) < leastExamples:
		t.report.Ranker = TooLittleData
	default:
		m.ranker, err = t.fit(examples)
		if err != nil {
			return nil, err
		}
	}

	return t.judge(m, reported)
}

// firstFoldCases returns the most cases that the first fold gives. With content, it leaves some to a fold that hides items.
func (t *training) firstFoldCases(hasContent bool) int {
	if hasContent {
		return fittedCases * 2 / 3
	}

	return fittedCases
}

// laterExamples returns examples from the folds after the first, as far as that one's cases are not enough.
func (t *training) laterExamples(firstCases int, hasContent bool) ([]neural.List, error) {
	var examples []neural.List
	wanted := fittedCases - min(firstCases, t.firstFoldCases(hasContent))

	for number := 1; number < maxFolds && wanted > fittedCases/4 && !t.late(0.45); number++ {
		f := t.splitter.fold(number, hasContent)
		cases := appendSpread(nil, f.cases, wanted)
		if len(cases) == 0 {
			continue
		}
		wanted -= len(cases)

		m, err := t.build(f)
		if err != nil {
			return nil, err
		}
		examples, err = t.appendExamples(examples, m, cases)
		if err != nil {
			return nil, err
		}

		if err := t.memory.add(-m.signalBytes()); err != nil {
			return nil, err
		}
		t.progress(0.5 * float64(number) / float64(maxFolds))
	}

	return examples, nil
}

// build returns a model with the signals of a fold, and no ranker. Its signalBytes stay reserved.
func (t *training) build(f *fold) (*Model, error) {
	defer trace("build")()
	started, held, items := time.Now(), t.memory.held, t.log.Items
	if err := t.memory.add(visitBytes(len(t.log.Events), items)); err != nil {
		return nil, err
	}

	m := new(t.base)
	v, err := newVisits(t.pool, t.log, &m.profile, f)
	if err != nil {
		return nil, err
	}
	v.measureReturns(&m.profile, items)

	totals := make([]itemTotals, items)
	m.priors, m.popular = make([]priors, items), make([]key, items)
	err = t.pool.each(items, func(_, item int) {
		m.priors[item], totals[item] = v.measureItem(int32(item))
		m.popular[item] = newKey(totals[item].popularity, int32(item))
	})
	if err != nil {
		return nil, err
	}
	largest(m.popular, items)

	warm := items - countFunc(totals, func(total itemTotals) bool { return total.visits == 0 })
	more := 2*mostLinkBytes(warm) + linkingBytes(items, t.pool.workers) + postingBytes(items, len(m.content.vectors.entries))
	if err := t.memory.add(more); err != nil {
		return nil, err
	}

	m.links, err = newLinks(t.pool, v, totals, warm, t.overdue)
	if err != nil {
		return nil, err
	}
	if err := m.indexContent(t.pool.ctx, totals); err != nil {
		return nil, err
	}
	t.buildTime = max(t.buildTime, time.Since(started))

	return m, t.memory.set(held + m.signalBytes())
}

func countFunc[T any](values []T, counts func(T) bool) int {
	n := 0
	for _, value := range values {
		if counts(value) {
			n++
		}
	}

	return n
}

// indexContent makes the postings. Among items with visits they favor the popular.
func (m *Model) indexContent(ctx context.Context, totals []itemTotals) error {
	var err error
	m.warm, err = newPostings(ctx, &m.content.vectors, m.terms(), warmPostings, func(item int32) float32 {
		return sqrt(totals[item].visits)
	})
	if err != nil {
		return err
	}

	m.cold, err = newPostings(ctx, &m.content.vectors, m.terms(), coldPostings, func(item int32) float32 {
		if totals[item].visits > 0 {
			return 0
		}

		return 1
	})

	return err
}

// eachCase calls do for each case, in parallel, with a scorer of a model and the case's sorted targets.
func (t *training) eachCase(m *Model, cases []testCase, do func(s *Scorer, i int, history []Event, targets []int32)) error {
	bytes := t.pool.workers * caseWorkerBytes(m.Items(), m.terms())
	if err := t.memory.add(bytes); err != nil {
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

	return t.memory.add(-bytes)
}

// appendExamples appends the examples that a fold's model gives for its cases. They stay reserved.
func (t *training) appendExamples(examples []neural.List, m *Model, cases []testCase) ([]neural.List, error) {
	defer trace("examples")()
	held := t.memory.held
	if err := t.memory.add(exampleBytes(len(cases))); err != nil {
		return nil, err
	}

	lists := make([]neural.List, len(cases))
	err := t.eachCase(m, cases, func(s *Scorer, i int, history []Event, targets []int32) {
		if !t.late(0.65) {
			lists[i] = s.example(history, targets, uint64(cases[i].user)<<16|uint64(cases[i].start))
		}
	})
	if err != nil {
		return nil, err
	}

	lists = slices.DeleteFunc(lists, func(list neural.List) bool { return list.Right == 0 })
	for _, list := range lists {
		held += listBytes + cap(list.Features) + 4*cap(list.Offsets)
	}

	return append(examples, lists...), t.memory.set(held)
}

// fit fits a ranker. If it falls behind the clock, it skips ahead in its schedule so as to end in time.
func (t *training) fit(examples []neural.List) (*neural.Network, error) {
	defer trace(fmt.Sprint("fit ", len(examples)))()
	if err := t.memory.add(int(neural.FitBytes(featureCount, len(examples), maxRows))); err != nil {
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
	defer trace("judge")()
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
	t.skill = estimateByUser(cases, func(i int) float64 { return used[i].MRR - outcomes[i].popular.MRR })

	if t.options.Serving != nil {
		err = t.compare(cases, used)
	}

	return ranker, err
}

// timeLeft returns the time until a share of the budget is spent, less what the last building of the signals will take.
func (t *training) timeLeft(share float64) time.Duration {
	return time.Duration(share*float64(t.options.Budget)) - time.Since(t.started) - t.buildTime
}

// late reports whether a share of the budget is spent. The caller then leaves work out, so the training is cut short.
func (t *training) late(share float64) bool {
	if t.timeLeft(share) > 0 {
		return false
	}
	t.cutShort.Store(true)

	return true
}

// overdue reports whether the whole budget is spent, with the same consequence.
func (t *training) overdue() bool {
	if time.Since(t.started) < t.options.Budget {
		return false
	}
	t.cutShort.Store(true)

	return true
}

func (t *training) progress(done float64) {
	if t.options.Progress != nil {
		t.options.Progress(done)
	}
}
