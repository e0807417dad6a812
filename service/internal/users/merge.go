package users

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/covisit/covisit/internal/tabular"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/export"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/store"
)

// Merge asks that an ID count for another user.
type Merge struct {
	Dataset string
	// User is the old ID, and Into the user whom it is to count for.
	User, Into string
	// Wait is how long to wait for the job; 0 does not wait.
	Wait time.Duration
}

func (m Merge) check() error {
	if err := cmp.Or(check.DatasetName(m.Dataset), check.ID("user", m.User), check.ID("into", m.Into)); err != nil {
		return err
	}

	if m.User == m.Into {
		return problem.BadParameter("into is the same ID as user, and nobody can be merged into themselves.")
	}

	return nil
}

// Merge has an ID count for another user from now on, and returns the job that moves its events and ratings.
// No error names either ID.
func (s *Service) Merge(ctx context.Context, m Merge) (store.Job, error) {
	if err := m.check(); err != nil {
		return store.Job{}, err
	}

	job, err := s.store.MergeUser(ctx, store.Merge{Dataset: m.Dataset, User: m.User, Into: m.Into, Hurry: m.Wait > 0})

	switch {
	case errors.Is(err, store.ErrMergeCycle):
		return store.Job{}, problem.Errorf(problem.Conflict, "merge_cycle",
			"The ID in into has itself been merged into this user, so the two are one already. Nothing was changed.")

	case errors.Is(err, store.ErrMergedElsewhere):
		return store.Job{}, problem.Errorf(problem.Conflict, "already_merged",
			"This ID has been merged into another user, and goes on counting for that one. Nothing was changed. "+
				"Give the visitor a new ID, and do so at every logout, since people share computers.")

	case err != nil || m.Wait <= 0:
		return job, err

	default:
		return s.jobs.Await(ctx, job, time.Now().Add(m.Wait)), nil
	}
}

// MergesTable exports each merged ID, with the user whom it counts for.
func (s *Service) MergesTable() export.Table {
	return export.Table{
		Name:  "merges",
		Model: store.ModelName(store.KindEvents),
		Columns: []tabular.Column{
			{Name: "user", Type: tabular.ID},
			{Name: "into", Type: tabular.ID},
			{Name: "time", Type: tabular.Time},
		},
		Write: s.exportMerges,
	}
}

func (s *Service) exportMerges(ctx context.Context, e *export.Export) error {
	return s.store.ExportMerges(ctx, e.Versions.DatasetID, func(id, into string, at time.Time) error {
		e.Out.Text(id)
		e.Out.Text(into)
		e.Out.Time(at)

		return e.Out.EndRow()
	})
}
