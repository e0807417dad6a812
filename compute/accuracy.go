package compute

import (
	"math"
	"sync/atomic"
)

// Accuracy describes lists of K items, each made for a user with ratings held out.
type Accuracy struct {
	// Recall is the mean share of a user's held-out items that the list has.
	Recall float64 `json:"recall"`
	// NDCG is the mean discounted cumulative gain, over that of a list which begins with those items.
	NDCG float64 `json:"ndcg"`
	// HitRate is the share of lists that have any of them.
	HitRate float64 `json:"hit_rate"`
	// Coverage is the share of the items trained on that are in some list.
	Coverage float64 `json:"coverage"`
	// PopularityBias is the mean popularity of the items listed, over that of the items in the ratings
	// trained on. Above 1, lists lean further to popular items than users do.
	PopularityBias float64 `json:"popularity_bias"`
}

// objective is what tuning maximizes. NDCG alone would neglect the end of a list, and recall alone its order.
func (a Accuracy) objective() float64 { return a.NDCG + a.Recall }

// addWeighted adds other times a weight, as one term of a weighted mean.
func (a *Accuracy) addWeighted(other Accuracy, weight float64) {
	a.Recall += float64(weight * other.Recall)
	a.NDCG += float64(weight * other.NDCG)
	a.HitRate += float64(weight * other.HitRate)
	a.Coverage += float64(weight * other.Coverage)
	a.PopularityBias += float64(weight * other.PopularityBias)
}

// foldScores is how one recipe did on one fold.
type foldScores struct {
	users  []userScore  // in the order of the fold's users
	listed []atomicFlag // by item: whether some user's list has it
}

// userScore is how good one user's list was.
type userScore struct {
	recall     float64
	ndcg       float64
	listed     int // the length of the list
	popularity int // the sum, over the list, of how many users each item was trained on
}

// objective is the user's term of [Accuracy.objective].
func (s userScore) objective() float64 { return s.ndcg + s.recall }

type atomicFlag struct{ atomic.Bool }

// set writes only once, so that workers do not contend for the cache lines of popular items' flags.
func (f *atomicFlag) set() {
	if !f.Load() {
		f.Store(true)
	}
}

// discounts holds the tables for NDCG (normalized discounted cumulative gain) in lists of up to k items.
type discounts struct {
	gain  []float64 // by position, from 0: what a hit there is worth, which is 1 / log₂(position + 2)
	ideal []float64 // by number of hits: their gain if they come first
}

func newDiscounts(k int) discounts {
	d := discounts{gain: make([]float64, k), ideal: make([]float64, k+1)}
	for position := range k {
		d.gain[position] = 1 / math.Log2(float64(position+2))
		d.ideal[position+1] = d.ideal[position] + d.gain[position]
	}

	return d
}

// accuracy averages the scores of a fold's users.
func (f *fold) accuracy(s foldScores) Accuracy {
	var a Accuracy
	var listed, popularity float64
	for _, user := range s.users {
		a.Recall += user.recall
		a.NDCG += user.ndcg
		a.HitRate += math.Ceil(user.recall)
		listed += float64(user.listed)
		popularity += float64(user.popularity)
	}

	users := float64(max(len(s.users), 1))
	a.Recall /= users
	a.NDCG /= users
	a.HitRate /= users

	if listed > 0 {
		a.Coverage = float64(s.distinctItems()) / float64(f.builder.heldItems())
		a.PopularityBias = popularity / listed / f.meanPopularity()
	}

	return a
}

// distinctItems counts the items that are in some list.
func (s foldScores) distinctItems() int {
	n := 0
	for item := range s.listed {
		if s.listed[item].Load() {
			n++
		}
	}

	return n
}

// meanPopularity is the mean, over the ratings trained on, of how many users the rated item has.
func (f *fold) meanPopularity() float64 {
	sum := 0.0
	for item := range int32(f.ratings.Items) {
		users := f.popularity(item)
		sum += float64(users * users)
	}

	return sum / float64(f.trained())
}
