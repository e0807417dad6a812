package trials

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/service/internal/ratings"
	"github.com/covisit/covisit/service/internal/servicetest"
	"github.com/covisit/covisit/store"
)

// withOneHeavyUser returns made-up ratings, in which one user has rated every one of so many items.
func withOneHeavyUser(items int) string {
	var file strings.Builder
	for item := range items {
		fmt.Fprintf(&file, "all,i%d,1\n", item)
	}
	for i := range 400 {
		fmt.Fprintf(&file, "u%d,i%d,1\n", i/10, i%50)
	}

	return file.String()
}

func TestSettingsThatCannotFitFailAnEvaluationButNotATuning(t *testing.T) {
	t.Parallel()

	server := servicetest.New(t, servicetest.Options{MemoryBytes: memory.MinBudget})
	uploads := ratings.New(server.Store, server.Uploader, server.Models, server.Catalog)
	s := New(server.Store, server.Jobs, server.Datasets, server.Memory)
	server.RunTrial = s.Run
	server.Work()
	server.Patch(`{"ratings": {"measure": "cosine", "neighbors": 100000}}`)

	report, err := uploads.Upload(t.Context(), ratings.Upload{Upload: servicetest.UploadAndWait(withOneHeavyUser(4000))})
	require.NoError(t, err)
	require.Equal(t, store.JobFailed, report.Job.State)

	job, err := s.Evaluate(t.Context(), request)
	require.NoError(t, err)
	require.Equal(t, store.JobFailed, job.State)
	assert.Regexp(t, `Evaluating the settings needs at least 1\d\d MiB.*Lower ratings.neighbors`, *job.Error)
	assert.Zero(t, server.Memory.Reserved())

	job, err = s.Tune(t.Context(),
		TuneRequest{TrialRequest: request, Apply: true, BudgetSeconds: 0.001, Measures: []string{"rp3"}})
	require.NoError(t, err)

	result := resultOf[tuningResult](t, job)
	assert.True(t, result.Applied)
	assert.True(t, result.CurrentTooLarge)
	assert.Equal(t, new(200), result.Best.Settings.Neighbors)
	assert.Contains(t, result.Notes, "There was too little memory for 1 of the candidates, under cosine. "+
		"A larger --memory may find better settings. "+
		"The current settings were among them, so the best was not compared with those.")
	assert.Equal(t, server.Models.Cache().Bytes(), server.Memory.Reserved())
}

func TestATuningKeepsSettingsThatOnlyOtherWorkLeavesNoRoomFor(t *testing.T) {
	t.Parallel()

	server := servicetest.New(t, servicetest.Options{MemoryBytes: memory.MinBudget})
	uploads := ratings.New(server.Store, server.Uploader, server.Models, server.Catalog)
	s := New(server.Store, server.Jobs, server.Datasets, server.Memory)

	// The job ends whatever the tuning returns, instead of being tried again.
	outcome := make(chan error, 1)
	server.RunTrial = func(ctx context.Context, job *store.Trial) (json.RawMessage, error) {
		_, err := s.Run(ctx, job)
		outcome <- err

		return json.RawMessage(`{}`), nil
	}
	server.Work()
	server.Patch(`{"ratings": {"measure": "cosine", "neighbors": 100000}}`)

	// These settings take about 20 MiB, and other work leaves 13.
	report, err := uploads.Upload(t.Context(), ratings.Upload{Upload: servicetest.UploadAndWait(withOneHeavyUser(1600))})
	require.NoError(t, err)
	require.Equal(t, store.JobDone, report.Job.State)

	_, err = server.Memory.Reserve(t.Context(), server.Memory.Largest(), "Other work", "")
	require.NoError(t, err)

	_, err = s.Tune(t.Context(), TuneRequest{TrialRequest: request, Apply: true, BudgetSeconds: 0.001, Measures: []string{"rp3"}})
	require.NoError(t, err)

	err = <-outcome
	assert.True(t, memory.IsTemporaryShortage(err), "the job must wait for memory, but got %v", err)

	current, err := server.Datasets.Settings(t.Context(), servicetest.Dataset)
	require.NoError(t, err)
	assert.Equal(t, new(100_000), current.Ratings.Neighbors)
}
