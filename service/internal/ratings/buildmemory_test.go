package ratings

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/service/internal/servicetest"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

// ratingsBy returns a file in which a user gives one rating to the made-up items from first up to end.
func ratingsBy(user string, first, end int, rating string) string {
	var file strings.Builder
	for item := first; item < end; item++ {
		fmt.Fprintf(&file, "%s,i%d,%s\n", user, item, rating)
	}

	return file.String()
}

// budgetFor returns the --memory under which one reservation may take about so many bytes.
func budgetFor(largest int64) int64 { return 2*largest + 48<<20 }

// heapInUse leaves out what pools hold, since they keep their contents through only one collection.
func heapInUse() int64 {
	runtime.GC()
	return heapAfterOneCollection()
}

func heapAfterOneCollection() int64 {
	runtime.GC()

	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)

	return int64(stats.HeapAlloc)
}

func TestABuildThatCannotFitFailsUntilItsSettingIsLowered(t *testing.T) {
	t.Parallel()

	s := newShop(t, servicetest.Options{MemoryBytes: memory.MinBudget})
	s.Work()
	s.Patch(`{"ratings": {"measure": "cosine", "neighbors": 100000}}`)
	s.put(t, "ann,tea,1\nann,jam,1\n")

	similarTo := func(item string) []string {
		page, err := s.Similar(t.Context(), SimilarQuery{ItemQuery: servicetest.FirstPage(1)}, item)
		require.NoError(t, err)

		return brief(page)
	}

	report, err := s.Upload(t.Context(), Upload{Upload: servicetest.UploadAndWait(ratingsBy("bob", 0, 30_000, "1"))})
	require.NoError(t, err)
	require.Equal(t, store.JobFailed, report.Job.State)
	assert.Contains(t, *report.Job.Error, "needs at least 10 GiB")
	assert.Contains(t, *report.Job.Error, "Lower ratings.neighbors")

	assert.Equal(t, []string{"jam 1 model"}, similarTo("tea"))
	assert.Equal(t, s.Models.Cache().Bytes(), s.Memory.Reserved())

	s.Patch(`{"ratings": {"neighbors": 2}}`)
	assert.Equal(t, []string{"i1 1 model"}, similarTo("i0"))
}

func TestTheRemedyNamesTheSettingsInUse(t *testing.T) {
	t.Parallel()

	withoutRidge := compute.DefaultParameters()
	withoutRidge.Blend.Ridge = 0

	assert.Empty(t, Remedy(compute.Recipe{Measure: compute.Count}))
	assert.Equal(t, "Lower ratings.neighbors or ratings.ridge.candidates, or raise ratings.min_support",
		Remedy(compute.Recipe{Measure: compute.Ridge, Keep: 1}))
	assert.Equal(t, "Lower ratings.neighbors or ratings.spectral.vectors, or raise ratings.min_support",
		Remedy(compute.Recipe{Measure: compute.Blend, Parameters: withoutRidge, Keep: 1}))
}

// withReader calls use in a job, which is where a reader of all the ratings is to be had.
func withReader(t *testing.T, file string, use func(context.Context, store.RatingsReader)) {
	t.Helper()

	s := newShop(t, servicetest.Options{})
	s.RunTrial = func(ctx context.Context, job *store.Trial) (json.RawMessage, error) {
		use(ctx, job.RatingsReader)
		return json.RawMessage(`{}`), nil
	}
	s.Work()
	s.Patch(`{"ratings": {"min_rating": 100}}`) // The build then has nothing to do.
	s.put(t, file)

	job, err := s.Store.RequestTrial(t.Context(), servicetest.Dataset, store.TrialEvaluate, json.RawMessage(`{}`))
	require.NoError(t, err)
	require.Equal(t, store.JobDone, s.Jobs.Await(t.Context(), job, time.Now().Add(servicetest.Wait)).State)
}

//nolint:paralleltest // It measures the heap of the whole process.
func TestReadingTheRatingsReservesAboutWhatItTakes(t *testing.T) {
	var file strings.Builder
	for user := range 300 {
		file.WriteString(ratingsBy(fmt.Sprint("u", user), user*100, user*100+500, "2"))
	}

	type readFunc func(context.Context, store.RatingsReader, *memory.Reservation) (keepAlive func(), err error)
	reads := map[string]readFunc{
		"for a build": func(ctx context.Context, from store.RatingsReader, r *memory.Reservation) (func(), error) {
			items, baskets, err := readBaskets(ctx, from, settings.Ratings{}, r, func(float64) {})
			return func() { runtime.KeepAlive(items); runtime.KeepAlive(baskets) }, err
		},
		"for a trial": func(ctx context.Context, from store.RatingsReader, r *memory.Reservation) (func(), error) {
			all, err := ReadAll(ctx, from, r)
			return func() { runtime.KeepAlive(all) }, err
		},
	}

	withReader(t, file.String(), func(ctx context.Context, from store.RatingsReader) {
		for name, read := range reads {
			reservation := memory.NewBudget(1<<30).NewReservation("Reading", "")
			keepAlive, err := read(ctx, from, reservation)
			if !assert.NoError(t, err, name) {
				return
			}

			with := heapInUse()
			keepAlive()
			assert.InEpsilon(t, with-heapInUse(), reservation.Bytes(), 0.25, name)

			// The first is refused before any user is read, and the second once the items prove to be many.
			for _, largest := range []int64{1 << 20, 3 << 20} {
				_, err = read(ctx, from, memory.NewBudget(budgetFor(largest)).NewReservation("Reading", ""))
				assert.ErrorAs(t, err, new(*memory.ShortageError), name)
			}
		}
	})
}

func TestRatingsWithoutTimesStandBesideThoseWithOne(t *testing.T) {
	t.Parallel()

	file := "user,item,rating,time\nann,tea,1,\nbob,jam,2,\nbob,tea,3,1700000000\ncal,jam,4,\n"
	withReader(t, file, func(ctx context.Context, from store.RatingsReader) {
		all, err := ReadAll(ctx, from, memory.NewBudget(1<<30).NewReservation("Reading", ""))

		assert.NoError(t, err)
		assert.Equal(t, []float64{1, 2, 3, 4}, all.Values)
		assert.Equal(t, []int64{compute.NoTime, compute.NoTime, 1_700_000_000e6, compute.NoTime}, all.Times)
	})
}
