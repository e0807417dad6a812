package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/internal/property"
	"github.com/covisit/covisit/store/internal/jobs"
	"github.com/covisit/covisit/store/internal/pg"
)

// Settings returns what a dataset's settings override, or ErrNoDataset.
func (s *Store) Settings(ctx context.Context, dataset string) (overrides json.RawMessage, err error) {
	err = s.pool.QueryRow(ctx, `SELECT settings FROM covisit.datasets WHERE name = $1`, dataset).Scan(&overrides)
	if err != nil {
		return nil, ifNoRows(ErrNoDataset, fmt.Errorf("reading the settings of %s: %w", dataset, err))
	}
	return overrides, nil
}

// readOverrides is Settings within a transaction, for a dataset that is known by its ID.
func readOverrides(ctx context.Context, tx pgx.Tx, dataset int64) (json.RawMessage, error) {
	var overrides json.RawMessage
	if err := tx.QueryRow(ctx, `SELECT settings FROM covisit.datasets WHERE id = $1`, dataset).Scan(&overrides); err != nil {
		return nil, ifNoRows(ErrNoDataset, fmt.Errorf("reading the dataset's settings: %w", err))
	}
	return overrides, nil
}

// SettingsChange is a change to a dataset's settings. It needs either Patch or Edit.
type SettingsChange struct {
	Dataset string
	// JobID, unless 0, is the job that makes the change. The change then fails if that job has been cancelled,
	// or its dataset deleted.
	JobID int64
	// Hurry makes the builds urgent, so that they skip the cooldown.
	Hurry bool
	// Bounds is needed where the change makes the events' own model stale, or changes their Attribution.
	Bounds BoundsFunc
	// Edit is Patch for a caller that names kinds, each of which stands for its own model.
	// It is called only if Patch is nil.
	Edit func(overrides json.RawMessage) (json.RawMessage, []Kind, error)
	// Patch returns the new overrides, and the models that they make stale. It may be called twice, and its last
	// answer counts.
	Patch func(overrides json.RawMessage) (json.RawMessage, []ModelName, error)
	// ConverterTo is called for each property whose type changes, with 0 for one that is removed. If it is nil, the
	// stored values are set aside.
	ConverterTo func(property.Type) Converter
	// Reserve, unless nil, is told of the memory of large records while they are converted, as in a PropertyUpload.
	Reserve func(bytes int64) error
}

// apply calls Patch or Edit, whichever the change has.
func (c SettingsChange) apply(overrides json.RawMessage) (json.RawMessage, []ModelName, error) {
	if c.Patch != nil {
		return c.Patch(overrides)
	}

	overrides, kinds, err := c.Edit(overrides)
	stale := make([]ModelName, len(kinds))
	for i, kind := range kinds {
		stale[i] = kind.model()
	}
	return overrides, stale, err
}

// ChangeSettings edits a dataset's settings, creating it if need be. It returns a job for every build
// that is then owed, including those owed before, so that a change also revives a cancelled build.
//
// A running build of a model that the change makes stale is cancelled or, if the engine has changed, moved.
func (s *Store) ChangeSettings(ctx context.Context, change SettingsChange) ([]Job, error) {
	if err := s.interruptWritingBuilds(ctx, change); err != nil {
		return nil, err
	}

	var builds []Job
	err := s.writeTo(ctx, change.Dataset, wholeDataset, func(tx pgx.Tx) error {
		// The lock is exclusive, or a kind's first upload could commit unseen and be built under the old settings.
		if err := datasetLock(change.Dataset).ExclusiveWithBackOff(ctx, tx); err != nil {
			return err
		}
		if change.JobID != 0 {
			if err := jobs.Hold(ctx, tx, change.JobID); err != nil {
				return err
			}
		}

		// A transaction that holds a lock exclusively can share it at once.
		dataset, err := lockOrCreateDataset(ctx, tx, change.Dataset)
		if err != nil {
			return err
		}

		stale, err := s.writeSettings(ctx, tx, dataset, change)
		if err != nil {
			return err
		}

		builds, err = s.requestOwedBuilds(ctx, tx, dataset, stale, writePriority(change.Hurry))
		if err != nil {
			return err
		}

		// The engine may have changed.
		if err := s.routeBuilds(ctx, tx, &dataset.ID); err != nil {
			return err
		}

		// A job that has moved may have something else to say of why it waits.
		for i := range builds {
			builds[i], err = jobByID(ctx, tx, builds[i].ID)
			if err != nil {
				return err
			}
		}
		return nil
	})
	return builds, err
}

// interruptWritingBuilds cancels the builds that a change will make useless, if they might keep it waiting for the
// dataset's lock. It leaves any refusal of the change to ChangeSettings.
func (s *Store) interruptWritingBuilds(ctx context.Context, change SettingsChange) error {
	// Edit is called only once, and a job's change may yet turn out to have been cancelled.
	if change.Patch == nil || change.JobID != 0 {
		return nil
	}

	var stale []ModelName
	err := pg.Write(ctx, s.pool, func(tx pgx.Tx) error {
		isFree, err := datasetLock(change.Dataset).TryExclusive(ctx, tx)
		if err != nil || isFree {
			return err
		}

		var before json.RawMessage
		err = tx.QueryRow(ctx, `SELECT settings FROM covisit.datasets WHERE name = $1`, change.Dataset).Scan(&before)
		if err != nil {
			return ifNoRows(nil, fmt.Errorf("reading the settings of %s: %w", change.Dataset, err))
		}

		if _, outdated, refusal := change.Patch(before); refusal == nil {
			stale = outdated
		}
		return nil
	})
	if err != nil || len(stale) == 0 {
		return err
	}

	return s.interruptBuilds(ctx, change.Dataset, stale)
}

// writeSettings applies a change to the stored settings, and returns the models that it makes stale.
func (s *Store) writeSettings(
	ctx context.Context, tx pgx.Tx, dataset datasetRef, change SettingsChange,
) ([]ModelName, error) {
	before, err := readOverrides(ctx, tx, dataset.ID)
	if err != nil {
		return nil, err
	}

	after, stale, err := change.apply(before)
	if err != nil {
		return nil, err
	}

	// Events expire under the old settings first. A longer retention would otherwise bring back those that
	// had expired but had not yet been removed.
	if slices.Contains(stale, KindEvents.model()) {
		removed, err := expireEvents(ctx, tx, dataset.ID, change.Bounds)
		if err != nil && !errors.Is(err, ErrNoDataset) {
			return nil, err
		}
		if removed > 0 {
			if err := s.rebuildAfterExpiry(ctx, tx, dataset); err != nil {
				return nil, err
			}
		}
	}

	if err := followAttribution(ctx, tx, dataset.ID, before, after, change.Bounds); err != nil {
		return nil, err
	}

	staleByProperties, err := s.followPropertySettings(ctx, tx, dataset.ID, before, after, change)
	if err != nil {
		return nil, err
	}

	if _, err := tx.Exec(ctx, `UPDATE covisit.datasets SET settings = $2 WHERE id = $1`, dataset.ID, after); err != nil {
		return nil, fmt.Errorf("writing the settings of %s: %w", change.Dataset, err)
	}
	return slices.Concat(stale, staleByProperties), nil
}

// requestOwedBuilds raises the input version of the models that are named as stale, if the dataset has them.
// It then requests a build of every model that is owed one, and returns the jobs in order of model.
func (s *Store) requestOwedBuilds(
	ctx context.Context, tx pgx.Tx, dataset datasetRef, stale []ModelName, p priority,
) ([]Job, error) {
	if err := outdateModels(ctx, tx, dataset.ID, stale); err != nil {
		return nil, err
	}

	owed, err := s.lockOwedModels(ctx, tx, dataset.ID)
	if err != nil {
		return nil, err
	}

	var builds []Job
	for _, model := range owed {
		if !model.awaitsBuild && !slices.Contains(stale, model.Name) {
			continue
		}

		request := s.queueBuild
		if model.Instant {
			request = s.requestBuild
		} else if slices.Contains(stale, model.Name) {
			request = s.requestBuildUnderNewSettings
		}

		job, err := request(ctx, tx, dataset, model, p)
		if err != nil {
			return nil, err
		}
		if job != nil {
			builds = append(builds, *job)
		}
	}
	return builds, nil
}

// outdateModels raises the input versions of models whose settings have changed. How their builds went under the old
// settings says nothing of the next, so that is forgotten.
func outdateModels(ctx context.Context, tx pgx.Tx, dataset int64, names []ModelName) error {
	// The order of locking does not matter here, since the dataset's lock keeps all other writers out.
	_, err := tx.Exec(ctx, `
		UPDATE covisit.models m SET `+raiseVersion+`, build_duration = NULL, backoff_until = NULL
		WHERE dataset_id = $1 AND name = ANY ($2)`, dataset, names)
	if err != nil {
		return fmt.Errorf("raising the models' versions: %w", err)
	}

	works := make([]string, len(names))
	for i, name := range names {
		works[i] = buildWork(dataset, name)
	}
	return jobs.ForgetDeaths(ctx, tx, works...)
}

// lockOwedModels locks the rows of a dataset's models that are owed a build, and returns them in order of name.
func (s *Store) lockOwedModels(ctx context.Context, tx pgx.Tx, dataset int64) ([]staleModel, error) {
	models := s.models.Load()
	rows, _ := tx.Query(ctx, `
		SELECT `+staleModelColumns+` FROM covisit.models m
		WHERE m.dataset_id = $1 AND m.name = ANY ($2) AND m.input_version <> m.built_version
		ORDER BY m.name FOR UPDATE`, dataset, models.all())
	owed, err := models.scanStaleModels(rows)
	if err != nil {
		return nil, fmt.Errorf("finding the builds that are owed: %w", err)
	}
	return owed, nil
}
