package foryou

import (
	"fmt"
	"slices"

	"github.com/covisit/covisit/internal/nextitem"
	"github.com/covisit/covisit/internal/purchases"
)

// Report is the result of a training's job.
type Report struct {
	// These count what the model was trained on. Events include ratings, and Items those of the catalog without events.
	Events int64 `json:"events"`
	Users  int64 `json:"users"`
	Items  int64 `json:"items"`
	Orders int64 `json:"orders"`
	// EventsLeftOut is how many older events did not fit in memory.
	EventsLeftOut int64 `json:"events_left_out"`

	// Ranker is "learned" or "fixed_sum".
	Ranker string `json:"ranker"`
	// CutShort says that the budget ran out.
	CutShort bool `json:"cut_short"`
	// Replaced is false if the model validated clearly worse than the one that serves, which then stays.
	Replaced bool `json:"replaced"`

	// Cases is how many held-out events were predicted, each by a list of K items. Without any, the scores are nil.
	Cases     int        `json:"cases"`
	K         int        `json:"k"`
	Model     *Accuracy  `json:"model"`
	Baselines *Baselines `json:"baselines"`
	// Previous is nil unless the model could be compared with the one before it.
	Previous *Comparison `json:"previous"`

	Notes []string `json:"notes"`

	// These are for the notes.
	ranker   nextitem.Ranker
	hasGoals bool
}

// Accuracy is how well lists predicted the held-out events.
type Accuracy struct {
	HitRate float64 `json:"hit_rate"`
	MRR     float64 `json:"mrr"`
	NDCG    float64 `json:"ndcg"`
}

// Baselines are the scores of plain ways to make a list, on the same cases.
type Baselines struct {
	Popular    Accuracy `json:"popular"`
	Followers  Accuracy `json:"followers"`
	OwnHistory Accuracy `json:"own_history"`
	FixedSum   Accuracy `json:"fixed_sum"`
}

// Comparison has the scores of the new model and of the one before it, on the same cases.
type Comparison struct {
	Cases    int      `json:"cases"`
	Model    Accuracy `json:"model"`
	Previous Accuracy `json:"previous"`
}

func newReport(log *trainingLog, bought *purchases.Model, v nextitem.Report) Report {
	r := Report{
		Events:   int64(len(log.Events)),
		Users:    int64(log.users()),
		Items:    int64(log.Items),
		Orders:   int64(bought.Orders()),
		Ranker:   "fixed_sum",
		CutShort: v.CutShort,
		Replaced: !v.ClearlyWorse,
		Cases:    v.Cases,
		K:        v.Cutoff,
		ranker:   v.Ranker,
		hasGoals: slices.ContainsFunc(log.Types, func(t nextitem.Type) bool { return t.Goal }),
	}

	if v.Ranker == nextitem.Learned {
		r.Ranker = "learned"
	}

	if v.Cases > 0 {
		r.Model = new(Accuracy(v.Model))
		r.Baselines = &Baselines{
			Popular:    Accuracy(v.Popular),
			Followers:  Accuracy(v.Followers),
			OwnHistory: Accuracy(v.OwnHistory),
			FixedSum:   Accuracy(v.FixedSum),
		}
	}

	if v.Serving != nil {
		r.Previous = &Comparison{Cases: v.Serving.Cases, Model: Accuracy(v.Serving.Model), Previous: Accuracy(v.Serving.Serving)}
	}

	return r
}

// fixedSumNotes say why no learned ranker is in use.
var fixedSumNotes = map[nextitem.Ranker]string{
	nextitem.TooLittleData: "There is too little data to learn a ranker from, so items are ranked by a fixed sum of the signals.",
	nextitem.NoBetter:      "The learned ranker validated no better than a fixed sum of the signals, so items are ranked by that.",
	nextitem.OutOfTime:     "The budget left no time to learn a ranker, so items are ranked by a fixed sum of the signals.",
}

// explain returns the notes: what the figures mean for whoever asked, and what to do about it.
func (r Report) explain() []string {
	notes := []string{}

	switch {
	case r.Events == 0:
		notes = append(notes, "The dataset has no events and no ratings. POST some to its /events, and train again.")
	case !r.hasGoals:
		notes = append(notes, "No event is of a type in the setting for_you.goal, so there was nothing to predict.")
	}

	if note, isFixedSum := fixedSumNotes[r.ranker]; isFixedSum {
		notes = append(notes, note)
	}

	if r.CutShort {
		notes = append(notes, "The budget cut the training short. A larger budget= may give a better model.")
	}

	if r.EventsLeftOut > 0 {
		notes = append(notes, fmt.Sprintf("Only the newest %d of %d events fit in the server's memory, and the model was "+
			"trained on those. A larger --memory takes in more.", r.Events, r.Events+r.EventsLeftOut))
	}

	switch {
	case r.Replaced:
	case r.CutShort:
		notes = append(notes, "The model that serves was trained more fully, so it stays. Train with a larger budget=, or with force=true.")
	default:
		notes = append(notes, "The new model validated clearly worse than the one that serves, so that one stays. "+
			"Look for robots or a bad upload among the newest events, or train with force=true.")
	}

	return notes
}
