package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/covisit/covisit/store"
)

// Polling starts quickly, since most jobs are short, and slows down for those that are not.
const (
	firstPollInterval = 10 * time.Millisecond
	maxPollInterval   = 200 * time.Millisecond
)

// NotifyEnded tells those who wait that a job has ended on this server, so that they need not wait for their next
// poll.
func (s *Service) NotifyEnded() { s.ended.Send() }

// Draining reports whether the server is shutting down, in which case nothing waits any more.
func (s *Service) Draining() bool {
	select {
	case <-s.draining:
		return true
	default:
		return false
	}
}

// Await returns the job once it has ended, or as it stands at the deadline. It returns no error: whatever asked for
// the job is stored already, so a failure to look at the job is no failure of the request.
//
// A build that is cancelled in favor of a later one has not ended for this purpose: Await goes on with that one, whose
// results include the same changes, and returns it.
func (s *Service) Await(ctx context.Context, job store.Job, deadline time.Time) store.Job {
	_ = s.Poll(ctx, deadline, func() (bool, error) {
		current, err := s.jobOrSuccessor(ctx, job.ID)
		switch {
		case err == nil:
			job = current
		case errors.Is(err, store.ErrNoJob): // Its dataset was deleted.
			job.State = store.JobCancelled
		}

		return job.State.Ended(), nil
	})

	return job
}

// jobOrSuccessor returns a job or, if that has been replaced, the one that does its work.
func (s *Service) jobOrSuccessor(ctx context.Context, id int64) (store.Job, error) {
	for {
		job, err := s.store.Job(ctx, id)
		if err != nil || job.State != store.JobCancelled {
			return job, err
		}

		var result struct {
			ReplacedBy int64 `json:"replaced_by,string"`
		}
		_ = json.Unmarshal(job.Result, &result) // A job without a result has no successor.
		if result.ReplacedBy == 0 {
			return job, nil
		}

		id = result.ReplacedBy
	}
}

// Poll calls done whenever a job ends on this server, and at intervals for the jobs that end on others. It stops
// when done returns true or an error. It also stops, with no error, at the deadline and when the server drains.
func (s *Service) Poll(ctx context.Context, deadline time.Time, done func() (bool, error)) error {
	for interval := firstPollInterval; ; interval = min(interval*3/2, maxPollInterval) {
		ended := s.ended.Listen()

		ok, err := done()
		if ok || err != nil {
			return err
		}

		left := time.Until(deadline)
		if left <= 0 {
			return nil
		}

		select {
		case <-ended:
		case <-time.After(min(interval, left)):
		case <-s.draining:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
