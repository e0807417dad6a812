package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/covisit/covisit/client"
)

// A job is polled quickly at first, since most are short, and then ever more slowly.
const (
	firstPollInterval = 10 * time.Millisecond
	maxPollInterval   = 250 * time.Millisecond
)

// answerAtOnce is the timeout of a request that starts a job. Waiting makes the server start the job at once. With this
// timeout it also answers at once, so that the command can poll the job and show its progress.
const answerAtOnce = 0.0

// followJob waits for a job and prints its result, or cancels it on Ctrl-C. started is nil if the server's answer was
// no job.
func followJob[Result any](
	ctx context.Context, s session, started *client.Job, label string, printResult func(Result) error,
) error {
	if started == nil {
		return errNotCovisit
	}

	job, err := s.waitForJob(ctx, *started, label)
	if ctx.Err() != nil {
		// The user has pressed Ctrl-C. Cancelling may fail because the job has just ended, which is as good.
		_, _ = s.api.CancelJobWithResponse(context.WithoutCancel(ctx), started.ID)
	}
	if err != nil {
		return err
	}

	return printJob(s, job, printResult)
}

// A followUp describes a job that completes a change which is in force already, as an erasure's or a merge's does.
type followUp struct {
	// label stands by the progress bar.
	label string
	// ifWaitFails is the note for a job that was waited for in vain.
	ifWaitFails string
	// ifPendingFormat is the note for a job that nobody waits for, with a verb for its ID.
	ifPendingFormat string
}

// finishChange waits for a change's job if wait is set, and prints its result. Ctrl-C leaves the job running. started
// is nil if the server's answer was no job.
func finishChange[Result any](
	ctx context.Context, s session, started *client.Job, wait bool, f followUp, printResult func(jobID string, result Result),
) error {
	if started == nil {
		return errNotCovisit
	}

	job := *started
	if wait {
		var err error
		job, err = s.waitForJob(ctx, job, f.label)
		if err != nil {
			s.notef("%s", f.ifWaitFails)
			return err
		}
	}

	if job.State != client.JobStateDone && !s.asJSON {
		s.notef(f.ifPendingFormat, job.ID)
		return nil
	}

	return printJob(s, job, func(result Result) error {
		printResult(job.ID, result)
		return nil
	})
}

// printJob prints the whole job under --json. Otherwise the job must be done, and its result goes to printResult.
func printJob[Result any](s session, job client.Job, printResult func(Result) error) error {
	if s.asJSON {
		return json.NewEncoder(s.Out).Encode(job)
	}

	var result Result
	if err := json.Unmarshal(job.Result, &result); err != nil {
		return fmt.Errorf("reading the result of job %s: %w", job.ID, err)
	}
	return printResult(result)
}

// waitForJob polls a job until it ends, showing its progress under the label. It returns the job as last seen, with an
// error unless the job succeeded. If a later job takes over, it waits for that one instead.
func (s session) waitForJob(ctx context.Context, job client.Job, label string) (client.Job, error) {
	const steps = 1000
	bar := s.stepsBar(label, steps)
	defer finishBar(bar)

	interval := firstPollInterval
	lastNote := ""
	for id := jobToFollow(job); id != ""; id = jobToFollow(job) {
		// An unfinished job's error says what it is waiting for.
		note := zeroIfNil(job.Error)
		if note != lastNote {
			s.notef("%s", note)
			lastNote = note
		}

		select {
		case <-ctx.Done():
			return job, ctx.Err()
		case <-time.After(interval):
		}
		interval = min(interval*3/2, maxPollInterval)

		answer, err := s.api.GetJobWithResponse(ctx, id)
		switch {
		case isServerBusy(err):
			continue
		case ctx.Err() != nil:
			return job, ctx.Err()
		case err != nil:
			// The error's own exit code would tell a script that nothing was stored, or that it should try again.
			return job, exitErrorf(exitOther, "lost sight of job %s, which goes on: %s", id, printable(err.Error()))
		}

		job = zeroIfNil(answer.JSON200)
		_ = bar.Set(min(int(job.Progress*steps), steps-1)) // A full bar would clear itself too early.
	}

	return job, jobError(job)
}

// jobToFollow returns the ID of an unfinished job, or of the job that has replaced a cancelled one. Otherwise it
// returns "".
func jobToFollow(job client.Job) string {
	if job.State == client.JobStateQueued || job.State == client.JobStateRunning {
		return job.ID
	}

	var result struct {
		ReplacedBy string `json:"replaced_by"`
	}
	_ = json.Unmarshal(job.Result, &result) // A job without a result has no successor.

	return result.ReplacedBy
}

func isServerBusy(err error) bool {
	problem, ok := errors.AsType[*client.Problem](err)
	return ok && (problem.Status == http.StatusTooManyRequests || problem.Status == http.StatusServiceUnavailable)
}

// jobError says how a job that has ended went wrong, and is nil if it succeeded.
func jobError(job client.Job) error {
	switch job.State {
	case client.JobStateDone:
		return nil
	case client.JobStateFailed:
		return fmt.Errorf("job %s failed: %s", job.ID, printable(zeroIfNil(job.Error)))
	default:
		return fmt.Errorf("job %s was cancelled", job.ID)
	}
}
