package nextitem

import (
	"math"
	"slices"

	"github.com/covisit/covisit/internal/nextitem/internal/neural"
)

// cutoff is the length of the lists that are scored.
const cutoff = 20

// Ranker names what orders a model's candidates.
type Ranker string

// The rankers. The last three are the fixed sum, for different reasons.
const (
	Learned       Ranker = "learned"
	TooLittleData Ranker = "too_little_data" // there were too few held-out cases to learn from
	NoBetter      Ranker = "no_better"       // the learned ranker validated no better
	OutOfTime     Ranker = "out_of_time"     // the budget left no time to learn
)

// Accuracy is how well lists of [Report.Cutoff] items predicted the held-out cases. A case may have several right
// items, such as an order's. It is a hit if any is listed, and its reciprocal rank is that of the first.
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

// outcome is how each way of ranking did on one case.
type outcome struct {
	learned, fixedSum, popular, followers, ownHistory Accuracy
}

// accuracyOf scores one list. The targets are sorted.
func accuracyOf(list, targets []int32) Accuracy {
	var a Accuracy
	for place, item := range list {
		if _, found := slices.BinarySearch(targets, item); found {
			a.HitRate, a.MRR = 1, max(a.MRR, 1/float64(place+1))
			a.NDCG += 1 / math.Log2(float64(place+2))
		}
	}

	var ideal float64
	for place := range min(len(targets), cutoff) {
		ideal += 1 / math.Log2(float64(place+2))
	}
	a.NDCG /= max(ideal, 1)

	return a
}

// meanOf returns the mean of the accuracies that of gives for 0 up to n.
func meanOf(n int, of func(i int) Accuracy) Accuracy {
	var sum Accuracy
	for i := range n {
		a := of(i)
		sum = Accuracy{sum.HitRate + a.HitRate, sum.MRR + a.MRR, sum.NDCG + a.NDCG}
	}
	count := float64(max(n, 1))

	return Accuracy{sum.HitRate / count, sum.MRR / count, sum.NDCG / count}
}

// leftOut reports whether a scored list leaves an item out. It has seen items only where users come back to theirs.
func (s *Scorer) leftOut(item int32) bool {
	place := s.marks[item].own
	if place == 0 {
		return false
	}
	own := &s.own[place-1]

	return own.refused || own.seen && !s.model.profile.repeats()
}

// list returns the items that are scored for the last history.
func (s *Scorer) list() []int32 {
	items := make([]int32, 0, cutoff)
	for _, row := range s.Best(cutoff, s.leftOut) {
		items = append(items, row.Item)
	}

	return items
}

// judge scores the model and the baselines on one case.
func (s *Scorer) judge(history []Event, targets []int32) outcome {
	var o outcome

	s.Score(history)
	o.learned = accuracyOf(s.list(), targets)

	s.begin(history, noItem)
	s.sumCold()
	o.fixedSum = accuracyOf(s.list(), targets)

	o.popular = accuracyOf(s.baseline(nil), targets)
	o.followers = accuracyOf(s.baseline(s.followers()), targets)
	o.ownHistory = accuracyOf(s.baseline(s.mostUsed()), targets)

	return o
}

// baseline lists the best of some items, topped up with the most popular.
func (s *Scorer) baseline(keys []key) []int32 {
	items := make([]int32, 0, cutoff)
	for _, part := range [][]key{largest(keys, len(keys)), s.model.popular} {
		for _, k := range part {
			if len(items) == cutoff {
				return items
			}
			if !s.leftOut(k.item()) && !slices.Contains(items, k.item()) {
				items = append(items, k.item())
			}
		}
	}

	return items
}

// followers returns the items that came next after the history's newest, by how often they did.
func (s *Scorer) followers() []key {
	if len(s.sources) == 0 {
		return nil
	}

	var keys []key
	for _, l := range s.followed(0) {
		if l.Signals[signalNext] > 0 {
			// This undoes the scaling by the follower's popularity.
			visits := neural.Value(s.model.priors[l.Item][priorVisits])
			keys = append(keys, newKey(neural.Value(l.Signals[signalNext])*pow(visits, targetPower), l.Item))
		}
	}

	return keys
}

// mostUsed returns the history's own items, by their number of events and then the newest first.
func (s *Scorer) mostUsed() []key {
	keys := make([]key, len(s.own))
	for i := range s.own {
		keys[i] = newKey(s.own[i].features[ownEvents]+1/float32(i+1), s.own[i].item)
	}

	return keys
}
