package store_test

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/covisit/covisit/store"
)

var (
	// second is a second model on the ratings.
	second = store.Model{Name: "second", Inputs: []store.Kind{store.KindRatings}}
	// blend reads three kinds. Its name sorts before theirs, and second's after.
	blend = store.Model{Name: "blend", Inputs: []store.Kind{store.KindEvents, store.KindRatings, store.KindItems}}
)

func rowsOf[Row any](rows ...Row) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		for _, row := range rows {
			if !yield(row, nil) {
				return
			}
		}
	}
}

func noBounds(json.RawMessage, time.Time) (store.EventBounds, error) { return store.EventBounds{}, nil }

func (s *server) tryToPlay(user, item string) error {
	_, err := s.PutEvents(s.t.Context(), store.EventsCommit{Bounds: noBounds, Uploads: []store.EventsUpload{{
		Upload: store.Upload{Dataset: dataset, Hurry: true},
		Events: rowsOf(store.Event{User: user, Item: item, Time: time.Unix(1e9, 0)}),
	}}})
	return err
}

// play stores one event.
func (s *server) play(user, item string) {
	s.t.Helper()
	require.NoError(s.t, s.tryToPlay(user, item))
}

func (s *server) tryToHide(item string) (store.Receipt, error) {
	change := store.CatalogChange{CatalogItem: store.CatalogItem{ID: item, Hidden: true}, HasHidden: true}
	return s.PutCatalog(s.t.Context(), store.Upload{Dataset: dataset}, rowsOf(change))
}

// hide stores a hidden item in the catalog.
func (s *server) hide(item string) store.Receipt {
	s.t.Helper()
	receipt, err := s.tryToHide(item)
	require.NoError(s.t, err)
	return receipt
}

func (s *server) versions(model store.ModelName) store.Versions {
	s.t.Helper()
	versions, err := s.ModelVersions(s.t.Context(), dataset, model)
	require.NoError(s.t, err)
	return versions
}

func (s *server) inputVersions() map[string]int {
	s.t.Helper()
	return value[map[string]int](s, `SELECT jsonb_object_agg(name, input_version) FROM covisit.models`)
}

// awaitFresh waits until no build is owed.
func (s *server) awaitFresh() {
	s.t.Helper()
	s.awaitSQL(`bool_and(built_version = input_version) FROM covisit.models`)
}

// workPausing runs builds that succeed at once, but for those of one model, each of which waits for nextBuild.
func (s *server) workPausing(model store.ModelName) (stop func()) {
	return s.workWith(func(ctx context.Context, b *store.Build) error {
		if b.Model != model {
			return nil
		}
		return s.handOver(ctx, b)
	})
}

// awaitSnoozes waits until a job has twice more found that it cannot end yet.
func (s *server) awaitSnoozes(job int64) {
	s.t.Helper()
	const snoozes = `coalesce((metadata ->> 'snoozes')::integer, 0)`
	before := value[int](s, `SELECT `+snoozes+` FROM covisit.river_job WHERE id = $1`, job)
	s.awaitSQL(snoozes+` >= $2 FROM covisit.river_job WHERE id = $1`, job, before+2)
}

func TestAWriteMakesStaleEveryModelThatReadsItsKind(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.RegisterModels(second, blend)

	job := s.rate("a")
	assert.Equal(t, map[string]int{"ratings": 1, "second": 1, "blend": 1}, s.inputVersions())
	assert.Equal(t, job, s.versions("ratings").JobID, "the receipt names the kind's own model")
	assert.Equal(t, []string{"ratings"}, value[[]string](s, `SELECT array_agg(name) FROM covisit.models WHERE job_urgent`))

	s.play("ann", "a")
	assert.Nil(t, s.hide("a").Job)
	assert.Equal(t, map[string]int{"ratings": 1, "second": 1, "blend": 3, "events": 1, "items": 1}, s.inputVersions())
	assert.Equal(t, 4, value[int](s, `SELECT count(*) FROM covisit.river_job`), "a model's changes share one job")
	assert.Equal(t, store.KindEvents, s.job(s.versions("blend").JobID).Kind)

	described, err := s.Dataset(t.Context(), dataset)
	require.NoError(t, err)
	assert.Len(t, described.Holdings, 3)
}

func TestModelsOfOneKindAreBuiltApart(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.RegisterModels(blend)
	job := s.rate("a")
	s.workPausing(blend.Name)

	b := s.nextBuild()
	assert.Equal(t, store.KindEvents, b.Kind)
	assert.Zero(t, b.Rows)
	assert.EqualValues(t, 1, b.Ratings().Rows)
	s.await(job, store.JobDone)
	assert.EqualValues(t, 1, s.versions("ratings").Built)
	assert.Zero(t, s.versions(blend.Name).Built)

	s.play("ann", "a")
	b.outcome <- nil
	b = s.nextBuild()
	assert.EqualValues(t, 2, b.Version)
	assert.False(t, b.First)
	b.outcome <- nil
	s.awaitFresh()
}

func TestEmptyingOneKindRebuildsItsReadersAlone(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.RegisterModels(second, blend)
	s.rate("a")
	s.play("ann", "a")
	s.workPausing("")
	s.awaitFresh()

	_, err := s.PutRatings(t.Context(), ratings(store.Upload{Dataset: dataset, Replace: true}, nil))
	require.NoError(t, err)
	assert.Zero(t, s.holding().Rows)
	assert.Equal(t, map[string]int{"ratings": 2, "second": 2, "blend": 3, "events": 1}, s.inputVersions())
	s.awaitFresh()
}

func TestAPatchRebuildsTheModelsThatItNames(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.RegisterModels(second, blend)
	s.rate("a")
	stop := s.workPausing("")
	s.awaitFresh()
	stop()

	jobs, err := s.ChangeSettings(t.Context(), store.SettingsChange{
		Dataset: dataset,
		Patch: func(json.RawMessage) (json.RawMessage, []store.ModelName, error) {
			return json.RawMessage(`{"engine": "spark"}`), []store.ModelName{"second", "ratings", "texts"}, nil
		},
	})
	require.NoError(t, err)
	require.Len(t, jobs, 2)
	assert.Equal(t, map[string]int{"ratings": 2, "second": 2, "blend": 1}, s.inputVersions())
	assert.NotNil(t, jobs[0].Error, "the ratings wait for Spark")
	assert.Nil(t, jobs[1].Error, "Spark cannot build the second model")

	s.workPausing("")
	s.await(jobs[1].ID, store.JobDone)
	assert.Equal(t, store.JobQueued, s.job(jobs[0].ID).State)
}

func TestAnErasureWaitsForEveryModelThatReadTheRecord(t *testing.T) {
	t.Parallel()
	for _, slow := range []store.ModelName{"ratings", "events", "second", "blend"} {
		t.Run(string(slow), func(t *testing.T) {
			t.Parallel()
			s := newServer(t)
			s.RegisterModels(second, blend)
			s.rate("a")
			s.play("ann", "a")

			erasure, err := s.Erase(t.Context(), store.Erasure{Dataset: dataset, User: "ann", Hurry: true})
			require.NoError(t, err)
			assert.Equal(t, map[string]int{"ratings": 2, "second": 2, "blend": 3, "events": 2}, s.inputVersions())

			s.workPausing(slow)
			b := s.nextBuild()
			s.awaitSQL(`bool_and(built_version = input_version) FROM covisit.models WHERE name <> $1`, slow)
			s.awaitSnoozes(erasure.ID)

			b.outcome <- nil
			assert.JSONEq(t, `{"removed": {"ratings": 1, "events": 1}}`, string(s.await(erasure.ID, store.JobDone).Result))
		})
	}
}

func TestAnErasedHiddenItemLeavesAModelThatReadsTheCatalog(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.RegisterModels(blend)
	s.rate("a")
	s.hide("a")
	erasure, err := s.Erase(t.Context(), store.Erasure{Dataset: dataset, Item: "a", Hurry: true})
	require.NoError(t, err)
	s.workPausing(blend.Name)
	const records = `SELECT count(*) FROM covisit.catalog_items`

	b := s.nextBuild()
	assert.Equal(t, 1, value[int](s, records), "the item stays hidden until the results lack it")
	b.outcome <- nil

	b = s.nextBuild()
	assert.Zero(t, value[int](s, records))
	s.awaitSnoozes(erasure.ID)
	b.outcome <- nil
	s.await(erasure.ID, store.JobDone)
}

// eraseHiddenItem erases an item that is rated and hidden, so that its tombstone is left for the job to drop.
func (s *server) eraseHiddenItem() store.Job {
	s.t.Helper()
	s.rate("a")
	s.hide("a")

	erasure, err := s.Erase(s.t.Context(), store.Erasure{Dataset: dataset, Item: "a", Hurry: true})
	require.NoError(s.t, err)
	return erasure
}

// holdLock takes one of the store's advisory locks.
func (s *server) holdLock(name string) (release func()) {
	s.t.Helper()
	s.exec(`SELECT pg_advisory_lock(hashtextextended($1, 0))`, name)
	return func() { s.exec(`SELECT pg_advisory_unlock(hashtextextended($1, 0))`, name) }
}

// The workers' pool has one connection for each erasure that is running.
func TestAnErasuresJobWaitsForTheCatalogOnItsOwnConnection(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	erasure := s.eraseHiddenItem()
	release := s.holdLock(fmt.Sprintf("covisit data %d items", s.versions("items").DatasetID))
	s.workPausing("")
	s.awaitFresh()
	s.awaitBlocked()

	assert.True(t, value[bool](s, `
		SELECT pg_backend_pid() = ANY (pg_blocking_pids(pid)) FROM pg_locks
		WHERE locktype = 'advisory' AND (classid::bigint << 32 | objid::bigint) = hashtextextended($1, 0) AND granted
		  AND mode = 'ExclusiveLock' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`,
		fmt.Sprint("covisit job ", erasure.ID)), "the connection that holds the job's lock is the one that waits")

	release()
	s.await(erasure.ID, store.JobDone)
	assert.Zero(t, value[int](s, `SELECT count(*) FROM covisit.catalog_items`))
}

func TestARescuedErasureWaitsForTheBuildsThatAnEarlierAttemptAdded(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.RegisterModels(blend)
	erasure := s.eraseHiddenItem()

	// The test plays an attempt that was given up for lost, but commits after the next has been taken from the queue.
	release := s.holdLock(fmt.Sprint("covisit job ", erasure.ID))
	s.workPausing("")
	s.awaitFresh()
	s.awaitBlocked()
	s.exec(`DELETE FROM covisit.catalog_items`)
	next := value[int64](s, `UPDATE covisit.models SET input_version = input_version + 1 WHERE name = 'blend' RETURNING input_version`)
	s.exec(`UPDATE covisit.river_job SET args = jsonb_set(args, '{versions,blend}', to_jsonb($2::bigint)) WHERE id = $1`,
		erasure.ID, next)
	release()

	s.awaitSQL(`state = 'completed' OR metadata ? 'snoozes' FROM covisit.river_job WHERE id = $1`, erasure.ID)
	require.Equal(t, store.JobQueued, s.job(erasure.ID).State)

	s.exec(`UPDATE covisit.models SET built_version = input_version`)
	s.await(erasure.ID, store.JobDone)
}

func TestDeletingADatasetClearsEveryModel(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.exec(`CREATE TABLE covisit.blended (dataset_id bigint)`)
	stored := blend
	stored.Tables = []string{"blended"}
	s.RegisterModels(second, stored)
	s.rate("a")
	s.play("ann", "a")
	s.exec(`INSERT INTO covisit.blended SELECT id FROM covisit.datasets`)

	require.NoError(t, receive(t, s.startDeleting()))
	s.assertEmpty()
}

func TestANewModelIsBuiltForTheDatasetsThatHoldItsInputs(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	_, err := s.PutTexts(t.Context(), store.Upload{Dataset: "books"}, rowsOf(store.Text{Name: "a"}))
	require.NoError(t, err)
	s.workPausing(blend.Name)
	s.await(s.rate("a"), store.JobDone)

	s.RegisterModels(blend)
	b := s.nextBuild()
	assert.Equal(t, dataset, b.Dataset)
	assert.True(t, b.First)
	b.outcome <- nil
	s.awaitFresh()
	assert.Equal(t, map[string]int{"ratings": 1, "texts": 1, "blend": 1}, s.inputVersions())
	assert.Equal(t, 3, value[int](s, `SELECT count(*) FROM covisit.models`))
}

func TestAServerDoesNotBuildAModelThatItLacks(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.RegisterModels(second)
	s.rate("a")

	openServer(t, s.url).workPausing("")
	job := s.await(s.versions(second.Name).JobID, store.JobFailed)
	assert.Equal(t, new("this server cannot build second; upgrade it"), job.Error)
}

func TestWritesToSeveralInputsDoNotDeadlock(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	last := blend
	last.Name = "zblend"
	last.Inputs = slices.Clone(blend.Inputs)
	slices.Reverse(last.Inputs)
	s.RegisterModels(second, blend, last)
	s.workPausing("")

	const rounds = 10
	var writers errgroup.Group
	for writer := range 4 {
		writers.Go(func() error {
			for round := range rounds {
				id := fmt.Sprint(writer, "-", round)
				if _, err := s.PutRatings(t.Context(), ratings(store.Upload{Dataset: dataset}, []string{id}, id)); err != nil {
					return err
				}
				if err := s.tryToPlay(id, id); err != nil {
					return err
				}
				if _, err := s.tryToHide(id); err != nil {
					return err
				}

				erasure := store.Erasure{Dataset: dataset, User: id, Hurry: true}
				if round%2 == 0 {
					erasure = store.Erasure{Dataset: dataset, Item: id, Hurry: true}
				}
				if _, err := s.Erase(t.Context(), erasure); err != nil {
					return err
				}
			}
			return nil
		})
	}
	require.NoError(t, writers.Wait())

	s.awaitSQL(`bool_and(state = 'completed') FROM covisit.river_job`)
	s.awaitFresh()
	assert.Zero(t, value[int](s, `SELECT count(*) FROM covisit.river_job WHERE errors IS NOT NULL`))
}

func TestAMalformedModelIsRefused(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	for name, model := range map[string]store.Model{
		"no name":             {Inputs: second.Inputs},
		"no input":            {Name: "m"},
		"an unknown input":    {Name: "m", Inputs: []store.Kind{"songs"}},
		"another kind's name": {Name: "events", Inputs: second.Inputs},
		"more than its kind":  {Name: "items", Inputs: []store.Kind{store.KindItems, store.KindRatings}, Instant: true},
		"a qualified table":   {Name: "m", Inputs: second.Inputs, Tables: []string{"covisit.m"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			assert.Panics(t, func() { s.RegisterModels(model) })
		})
	}
}
