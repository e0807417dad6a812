package apitest

import (
	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/service"
)

// Candidate is one choice of settings, with the accuracy that an evaluation or a tuning found for it.
type Candidate struct {
	Settings service.RatingSettings
	Accuracy compute.Accuracy
	Seconds  float64
}

// Evaluation is what tests read of an evaluation's result.
type Evaluation struct {
	service.Holdout
	Candidate
	Users, Trained int
	HeldOut        int `json:"held_out"`
	Baseline       compute.Accuracy
}

// Tuning is what tests read of a tuning's result.
type Tuning struct {
	Candidates []Candidate
	Best       *Candidate
	Baseline   compute.Accuracy
	Applied    bool
	Notes      []string
}
