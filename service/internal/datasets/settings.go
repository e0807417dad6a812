package datasets

import (
	"bytes"
	"context"
	"encoding/json"
	"time"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/internal/property"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

// SettingsPatch is a change to a dataset's settings.
type SettingsPatch struct {
	Dataset string
	// Patch is a JSON merge patch (RFC 7396), in which null restores a default.
	Patch []byte
	// Wait is how long to wait for the results to follow; 0 does not wait.
	Wait time.Duration
}

// PatchedSettings is the outcome of a SettingsPatch.
type PatchedSettings struct {
	Settings settings.Settings
	// Jobs are the builds that bring the results up to date.
	Jobs []store.Job
	// Pending says that the caller waited, and yet some results do not reflect the settings.
	Pending bool
}

// Settings returns a dataset's settings.
func (s *Service) Settings(ctx context.Context, dataset string) (settings.Settings, error) {
	return settings.Read(ctx, s.store, dataset)
}

// PatchSettings changes a dataset's settings, creating it if need be, and has the models that they affect rebuilt.
func (s *Service) PatchSettings(ctx context.Context, p SettingsPatch) (PatchedSettings, error) {
	if err := checkPatch(p.Dataset, p.Patch); err != nil {
		return PatchedSettings{}, err
	}

	// Whoever changes a setting wants to see its effect, so the builds skip their cooldown. But the effect of
	// max_stale_seconds is on that very cooldown.
	urgent := p.Wait > 0 || !setsOnlyMaxStale(p.Patch)

	patched, err := s.applyPatch(ctx, p.Dataset, p.Patch, Condition{}, urgent)
	if err != nil || p.Wait == 0 {
		return patched, err
	}

	deadline := time.Now().Add(p.Wait)
	for i, job := range patched.Jobs {
		patched.Jobs[i] = s.jobs.Await(ctx, job, deadline)
		if patched.Jobs[i].State != store.JobDone {
			patched.Pending = true
		}
	}

	return patched, nil
}

func checkPatch(dataset string, patch []byte) error {
	if err := check.DatasetName(dataset); err != nil {
		return err
	}

	if !json.Valid(patch) || !bytes.HasPrefix(bytes.TrimSpace(patch), []byte("{")) {
		return problem.Errorf(problem.BadRequest, "bad_json", `The body must be a JSON object, such as {"ratings": {"neighbors": 50}}.`)
	}

	return nil
}

func setsOnlyMaxStale(patch []byte) bool {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(patch, &members); err != nil {
		return false
	}

	_, found := members["max_stale_seconds"]

	return found && len(members) == 1
}

// Condition is for a job that changes the settings, which it must not do if it has been overtaken. The zero value
// is no condition.
type Condition struct {
	// JobID, unless 0, makes the change fail if that job has been cancelled or its dataset deleted.
	JobID int64
	// Check, unless nil, is shown the settings as they stand, and may stop the change with an error.
	Check func(current settings.Settings) error
}

// ApplyPatch stores a patch and queues the builds that it calls for, in one transaction.
func (s *Service) ApplyPatch(ctx context.Context, dataset string, patch []byte, c Condition) (PatchedSettings, error) {
	return s.applyPatch(ctx, dataset, patch, c, true)
}

func (s *Service) applyPatch(
	ctx context.Context, dataset string, patch []byte, c Condition, urgent bool,
) (PatchedSettings, error) {
	var change settings.Change

	apply := func(overrides json.RawMessage) (json.RawMessage, []store.ModelName, error) {
		err := c.check(overrides)
		if err != nil {
			return nil, nil, err
		}

		change, err = settings.Apply(overrides, patch, s.limits)
		if err != nil {
			return nil, nil, err
		}

		return change.Overrides, s.models.Outdated(change), nil
	}

	parser, err := format.NewPropertyParser("", "")
	if err != nil {
		return PatchedSettings{}, err
	}

	converting := s.models.Memory().NewReservation("Converting the properties", "Upload the records again instead")
	defer converting.Release()

	converterTo := func(to property.Type) store.Converter {
		converter := parser.NewConverter(to)

		return store.Converter{Observe: converter.Observe, Convert: converter.Convert}
	}

	builds, err := s.store.ChangeSettings(ctx, store.SettingsChange{
		Dataset:     dataset,
		JobID:       c.JobID,
		Hurry:       urgent,
		Bounds:      settings.EventBounds,
		Patch:       apply,
		ConverterTo: converterTo,
		Reserve:     converting.Reserver(ctx),
	})
	if err != nil {
		return PatchedSettings{}, err
	}

	return PatchedSettings{Settings: change.After, Jobs: builds}, nil
}

func (c Condition) check(overrides json.RawMessage) error {
	if c.Check == nil {
		return nil
	}

	current, err := settings.Resolve(overrides)
	if err != nil {
		return err
	}

	return c.Check(current)
}
