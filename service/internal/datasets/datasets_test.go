package datasets_test

import (
	"errors"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/service/internal/datasets"
	"github.com/covisit/covisit/service/internal/ratings"
	"github.com/covisit/covisit/service/internal/servicetest"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// withRatings returns a server whose dataset has three ratings, and their results.
func withRatings(t *testing.T) *servicetest.Server {
	t.Helper()

	server := servicetest.New(t, servicetest.Options{})
	uploads := ratings.New(server.Store, server.Uploader, server.Models, server.Catalog)
	server.Work()

	_, err := uploads.Upload(t.Context(), ratings.Upload{Upload: servicetest.UploadAndWait("ann,tea,5\nann,jam,4\nbob,tea,3\n")})
	require.NoError(t, err)

	return server
}

func TestAnErasureLeavesTheDataAndThenTheResults(t *testing.T) {
	t.Parallel()
	server := withRatings(t)
	erasure := datasets.Erasure{Dataset: servicetest.Dataset, Wait: servicetest.Wait}

	job, err := server.Datasets.EraseUser(t.Context(), erasure, "ann")
	require.NoError(t, err)
	assert.Equal(t, store.JobDone, job.State)

	dataset, err := server.Datasets.Get(t.Context(), servicetest.Dataset)
	require.NoError(t, err)
	assert.Nil(t, dataset.Texts)
	assert.True(t, dataset.Ratings.Fresh)
	assert.Equal(t, int64(1), dataset.Ratings.Rows)
	assert.Equal(t, map[string]int64{"users": 1, "items": 1, "ratings": 1}, dataset.Ratings.Counts)

	_, err = server.Datasets.EraseRating(t.Context(), erasure, "bob", "jam")
	servicetest.RequireCode(t, "rating_not_found", err)
	assert.ErrorContains(t, err, "no such rating")

	// An empty item must not widen the erasure to the whole user.
	_, err = server.Datasets.EraseRating(t.Context(), erasure, "bob", "")
	servicetest.RequireCode(t, "bad_parameter", err)
}

func TestAPatchRebuildsOnlyWhatItAffects(t *testing.T) {
	t.Parallel()
	server := withRatings(t)

	patch := func(body string) (datasets.PatchedSettings, error) {
		return server.Datasets.PatchSettings(t.Context(),
			datasets.SettingsPatch{Dataset: servicetest.Dataset, Patch: []byte(body), Wait: servicetest.Wait})
	}

	patched, err := patch(`{"texts": {"window": 4}}`)
	require.NoError(t, err)
	assert.Empty(t, patched.Jobs)

	patched, err = patch(`{"ratings": {"min_rating": 4}}`)
	require.NoError(t, err)
	require.Len(t, patched.Jobs, 1)
	assert.Equal(t, store.JobDone, patched.Jobs[0].State)
	assert.Equal(t, 4, patched.Settings.Texts.Window)

	_, err = patch(`[]`)
	servicetest.RequireCode(t, "bad_json", err)
}

func TestAPatchWhoseConditionFailsChangesNothing(t *testing.T) {
	t.Parallel()
	server := servicetest.New(t, servicetest.Options{})
	server.Patch(`{"texts": {"window": 4}}`)

	overtaken := errors.New("overtaken")
	_, err := server.Datasets.ApplyPatch(t.Context(), servicetest.Dataset, []byte(`{"texts": {"window": 5}}`),
		datasets.Condition{Check: func(current settings.Settings) error {
			assert.Equal(t, 4, current.Texts.Window)
			return overtaken
		}})
	require.ErrorIs(t, err, overtaken)

	current, err := server.Datasets.Settings(t.Context(), servicetest.Dataset)
	require.NoError(t, err)
	assert.Equal(t, 4, current.Texts.Window)
}

func TestDeletingADatasetFreesItsResults(t *testing.T) {
	t.Parallel()

	server := servicetest.New(t, servicetest.Options{})
	server.PutItems("item,title\ntea,Tea\n")

	versions, err := server.Store.Versions(t.Context(), servicetest.Dataset, store.KindItems)
	require.NoError(t, err)
	_, err = server.Catalog.Snapshot(t.Context(), versions)
	require.NoError(t, err)
	require.Positive(t, server.Models.Cache().Bytes())

	require.NoError(t, server.Datasets.Delete(t.Context(), servicetest.Dataset))

	assert.Zero(t, server.Models.Cache().Bytes())
	_, err = server.Datasets.Get(t.Context(), servicetest.Dataset)
	servicetest.RequireCode(t, "dataset_not_found", err)
}
