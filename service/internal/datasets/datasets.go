// Package datasets holds what is done to a dataset as a whole, whatever its kinds of data: describing it, changing
// its settings, erasing a record from it, and deleting it.
package datasets

import (
	"context"
	"time"

	"github.com/covisit/covisit/service/internal/auth"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/jobs"
	"github.com/covisit/covisit/service/internal/limits"
	"github.com/covisit/covisit/service/internal/models"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/store"
)

// Service manages datasets. It is safe for concurrent use.
type Service struct {
	store  *store.Store
	jobs   *jobs.Service
	models *models.Registry
	limits limits.Limits
}

// New returns a Service. The limits must have their defaults filled in.
func New(st *store.Store, waiter *jobs.Service, registry *models.Registry, l limits.Limits) *Service {
	return &Service{store: st, jobs: waiter, models: registry, limits: l}
}

// Dataset describes a dataset. A kind of data that it does not hold is nil.
type Dataset struct {
	Name        string    `json:"name"`
	CreatedAt   time.Time `json:"created_at"`
	Ratings     *Holding  `json:"ratings"`
	Items       *Holding  `json:"items"`
	Texts       *Holding  `json:"texts"`
	Restaurants *Holding  `json:"restaurants"`
	Events      *Holding  `json:"events"`
	Shops       *Holding  `json:"shops,omitempty"`
	// Impressions counts those events, which are kept apart from the others.
	Impressions int64 `json:"impressions,omitempty"`
	// ForYou describes the trained model, whose Rows are the events that it was trained on. It is nil before a training.
	ForYou *Holding `json:"for_you,omitempty"`
	// Warning says what needs attention, such as a topic whose messages are all bad. It is empty if nothing does.
	Warning string `json:"warning,omitempty"`
}

// Holding describes a dataset's data of one kind, and how fresh its results are.
type Holding struct {
	// Rows counts the stored records, as of now.
	Rows int64 `json:"rows"`
	// Counts describe the data as of the last build.
	Counts  map[string]int64 `json:"counts"`
	Version int64            `json:"version"`
	BuiltAt *time.Time       `json:"built_at"`
	// Fresh says that the results include every change.
	Fresh bool `json:"fresh"`
	// JobID is the newest build, or 0 for a kind that needs none.
	JobID int64 `json:"job_id,string,omitempty"`
}

// List lists the caller's datasets by name.
func (s *Service) List(ctx context.Context, by auth.Key, page paging.Page) (paging.Listing[Dataset], error) {
	if err := paging.Check(page); err != nil {
		return paging.Listing[Dataset]{}, err
	}

	stored, err := s.store.Datasets(ctx, by.Datasets, store.Page(page))
	if err != nil {
		return paging.Listing[Dataset]{}, err
	}

	described, err := s.describeAll(ctx, stored...)

	return paging.Listing[Dataset]{Results: described}, err
}

// Get describes one dataset.
func (s *Service) Get(ctx context.Context, name string) (Dataset, error) {
	if err := check.DatasetName(name); err != nil {
		return Dataset{}, err
	}

	stored, err := s.store.Dataset(ctx, name)
	if err != nil {
		return Dataset{}, err
	}

	described, err := s.describeAll(ctx, stored)
	if err != nil {
		return Dataset{}, err
	}

	return described[0], nil
}

// Delete removes a dataset with its data, settings, results and jobs.
func (s *Service) Delete(ctx context.Context, name string) error {
	if err := check.DatasetName(name); err != nil {
		return err
	}

	id, err := s.store.DeleteDataset(ctx, name)
	if err != nil {
		return err
	}

	s.models.Forget(id)

	return nil
}

func describe(d store.Dataset) Dataset {
	described := Dataset{
		Name:        d.Name,
		CreatedAt:   d.CreatedAt,
		Ratings:     describeHolding(d, store.KindRatings),
		Items:       describeHolding(d, store.KindItems),
		Texts:       describeHolding(d, store.KindTexts),
		Restaurants: describeHolding(d, store.KindRestaurants),
		Events:      describeHolding(d, store.KindEvents),
		Shops:       describeHolding(d, store.KindShops),
		Impressions: d.Impressions,
	}

	if d.ForYou != nil {
		described.ForYou = newHolding(*d.ForYou)
		described.ForYou.Rows = d.ForYou.BuiltCounts["events"]
	}

	return described
}

func describeHolding(d store.Dataset, kind store.Kind) *Holding {
	stored, held := d.Holdings[kind]
	if !held {
		return nil
	}

	return newHolding(stored)
}

func newHolding(stored store.Holding) *Holding {
	holding := &Holding{
		Rows:    stored.Rows,
		Counts:  map[string]int64{},
		Version: stored.BuiltVersion,
		Fresh:   stored.BuiltVersion == stored.DataVersion,
		JobID:   stored.JobID,
	}
	if stored.BuiltVersion > 0 {
		holding.Counts = stored.BuiltCounts
		holding.BuiltAt = &stored.BuiltAt
	}

	return holding
}
