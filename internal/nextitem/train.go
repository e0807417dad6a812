package nextitem

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/usage"
)

// Options are the settings of a training. The zero value is usable.
type Options struct {
	Budget     time.Duration // which training tries to end within; [compute.DefaultBudget] unless positive
	Workers    int           // all cores unless positive
	SessionGap time.Duration // a pause that ends a session where events have none; 30 minutes unless positive

	// MemoryBytes, if positive, is about what the training may take. Under a low one, the ranker is fitted on fewer cases.
	MemoryBytes int64
	// Reserve, if set, is called with each change in the memory that training takes beside the Log, before any is
	// allocated. An error ends the training. What is left reserved at the end is the model's Bytes, or 0 after an error.
	Reserve usage.Reserve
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
	memory   usage.Meter
	splitter *splitter

	started   time.Time
	buildTime time.Duration // the longest that building a fold's signals has taken
	cutShort  atomic.Bool

	base     Model // what all folds' models share
	report   Report
	evidence evidence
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
		options.Budget = compute.DefaultBudget
	}
	if options.Workers <= 0 {
		options.Workers = runtime.GOMAXPROCS(0)
	}

	t := &training{
		log: &log, options: options, pool: pool{ctx: ctx, workers: usableWorkers(options.Workers, log.Items)},
		memory: options.Reserve.NewMeter(), started: time.Now(),
		report: Report{Cutoff: cutoff, Ranker: OutOfTime}, evidence: evidence{skill: estimate{err: 1}},
	}

	m, err := t.run()
	if err != nil {
		return nil, Report{}, errors.Join(err, t.memory.Set(0))
	}
	t.report.CutShort = t.cutShort.Load()
	t.progress(1)

	return m, t.report, nil
}

func (t *training) run() (*Model, error) {
	if err := t.prepare(); err != nil {
		return nil, err
	}

	held := t.memory.Bytes()
	ranker, err := t.validate()
	if err != nil {
		return nil, err
	}
	if err := t.memory.Set(held); err != nil {
		return nil, err
	}
	t.progress(0.85)

	m, err := t.build(&fold{}, ranker != nil)
	if err != nil {
		return nil, err
	}
	m.ranker, m.record.Skill = ranker, t.evidence.skill.low()

	if t.options.Serving != nil {
		t.report.ClearlyWorse, err = t.clearlyWorse(m)
		if err != nil {
			return nil, err
		}
	}

	return m, t.memory.Set(int64(m.Bytes()))
}

// prepare works out what does not depend on the fold.
func (t *training) prepare() error {
	log := t.log
	base := baseBytes(len(log.Events), log.users(), log.Items)
	if err := t.memory.Set(int64(base + contentBytes(log.Items, log.terms()))); err != nil {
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

	return t.memory.Set(int64(base + m.content.bytes()))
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
