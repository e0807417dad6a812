package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/covisit/covisit/client"
)

// bar returns a progress bar that shows only to a person. A total of -1 is unknown.
func (s session) bar(doing string, total int64, inBytes bool) *progressbar.ProgressBar {
	to := io.Discard
	if s.Interactive {
		to = s.Err
	}
	return progressbar.NewOptions64(total,
		progressbar.OptionSetWriter(to), progressbar.OptionSetDescription(doing), progressbar.OptionShowBytes(inBytes),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(), progressbar.OptionSetPredictTime(inBytes),
		progressbar.OptionSetSpinnerChangeInterval(0))
}

// await follows a job until it ends.
func (s session) await(ctx context.Context, job client.Job, doing string) (client.Job, error) {
	const steps = 1000
	bar := s.bar(doing, steps, false)
	defer bar.Finish() //nolint:errcheck // A bar that cannot be drawn is no failure.
	var told string
	for pause := 10 * time.Millisecond; job.State == client.JobStateQueued || job.State == client.JobStateRunning; pause = min(pause*3/2, 250*time.Millisecond) {
		if obstacle := orZero(job.Error); obstacle != told {
			told = obstacle
			s.note("%s", obstacle)
		}
		select {
		case <-ctx.Done():
			return job, ctx.Err()
		case <-time.After(pause):
		}
		answer, err := s.api.GetJobWithResponse(ctx, job.ID)
		if problem, ok := errors.AsType[*client.Problem](err); ok && (problem.Status == http.StatusTooManyRequests || problem.Status == http.StatusServiceUnavailable) {
			continue
		} else if ctx.Err() != nil {
			return job, ctx.Err()
		} else if err != nil { // Its own exit code would say that nothing was stored, or to try again.
			return job, failure{1, fmt.Sprintf("lost sight of job %s, which goes on: %s", job.ID, printable(err.Error()))}
		}
		job = orZero(answer.JSON200)
		_ = bar.Set(min(int(job.Progress*steps), steps-1))
	}
	return job, nil
}

func unlessDone(job client.Job) error {
	switch job.State {
	case client.JobStateDone:
		return nil
	case client.JobStateFailed:
		return fmt.Errorf("job %s failed: %s", job.ID, printable(orZero(job.Error)))
	default:
		return fmt.Errorf("job %s was cancelled", job.ID)
	}
}
