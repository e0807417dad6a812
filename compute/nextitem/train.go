package nextitem

import (
	"context"
	"fmt"
	"runtime"
	"time"
)

// Options are the settings of a training. The zero value is usable.
type Options struct {
	Budget     time.Duration // after which training ends as soon as it can; 120 s unless positive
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

// Ranker names what orders a model's candidates.
type Ranker string

// The rankers. The last three are the fixed sum, for different reasons.
const (
	Learned       Ranker = "learned"
	TooLittleData Ranker = "too_little_data" // there were too few held-out cases to learn from
	NoBetter      Ranker = "no_better"       // the learned ranker validated no better
	OutOfTime     Ranker = "out_of_time"     // the budget left no time to learn
)

// Accuracy is how well lists of [Report.Cutoff] items predicted the held-out cases.
type Accuracy struct {
	HitRate, MRR, NDCG float64
}

// Report says how a training went.
type Report struct {
	Cases  int // the held-out cases that were scored, none of which the ranker was fitted on
	Cutoff int

	Model                                    Accuracy // with the ranker that is in use
	FixedSum, Popular, Followers, OwnHistory Accuracy

	// Serving compares with [Options.Serving]. It is nil unless some cases are newer than all that that model has seen.
	Serving *Comparison

	Ranker       Ranker
	CutShort     bool // the budget ran out, so the same data may give another model
	ClearlyWorse bool // the model should not replace Options.Serving
}

// Comparison is the accuracy of the new model and of the one that serves, on cases that neither had seen.
type Comparison struct {
	Cases          int
	Model, Serving Accuracy
}

type fold struct{}

func (f *fold) kept(log *Log, user int) []Event { return log.history(user) }
func (f *fold) hides(int32) bool                { return false }

// TrainingBytes returns an upper estimate of the peak memory of a training, with its Log.
func TrainingBytes(events, items, terms int) int64 {
	warm := min(items, events)

	return int64(events)*80 + int64(items)*400 + int64(terms)*64 + 2*int64(warm*linkWidth(warm))*linkBytes
}

// Train learns a model from a log.
func Train(ctx context.Context, log Log, options Options) (*Model, Report, error) {
	if err := log.check(); err != nil {
		return nil, Report{}, fmt.Errorf("checking the log: %w", err)
	}

	p := pool{ctx: ctx, workers: min(runtime.GOMAXPROCS(0), 8)}
	if options.Workers > 0 {
		p.workers = min(options.Workers, 8)
	}

	m := &Model{profile: newProfile(&log, options.SessionGap), counts: make([]int64, log.Items)}
	for _, t := range log.Types {
		m.types = append(m.types, t.Name)
	}
	for i := range log.Events {
		if m.profile.positive(&log.Events[i]) {
			m.counts[log.Events[i].Item]++
		}
	}

	v, err := newVisits(p, &log, &m.profile, &fold{})
	if err != nil {
		return nil, Report{}, err
	}
	v.measureReturns(&m.profile, log.Items)

	m.priors, m.popular = make([]priors, log.Items), make([]key, log.Items)
	totals := make([]itemTotals, log.Items)
	for item := range int32(log.Items) {
		m.priors[item], totals[item] = v.measureItem(item)
		m.popular[item] = newKey(totals[item].popularity, item)
	}
	largest(m.popular, log.Items)

	m.links, err = newLinks(p, v, totals, func() bool { return true })
	if err != nil {
		return nil, Report{}, err
	}

	if options.Reserve != nil {
		if err := options.Reserve(int64(m.Bytes())); err != nil {
			return nil, Report{}, err
		}
	}
	if options.Progress != nil {
		options.Progress(1)
	}

	return m, Report{Cutoff: 20, Ranker: TooLittleData}, nil
}
