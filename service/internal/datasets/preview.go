package datasets

import (
	"context"
	"time"

	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

// SettingsPreview is what a patch of the settings would do.
type SettingsPreview struct {
	Settings settings.Settings `json:"settings"`
	// Expiring is nil where the settings have no retention, or the dataset no event.
	Expiring *store.Expiring `json:"expiring"`
}

// PreviewSettings checks a JSON merge patch as PatchSettings does, and changes nothing.
func (s *Service) PreviewSettings(ctx context.Context, dataset string, patch []byte) (SettingsPreview, error) {
	if err := checkPatch(dataset, patch); err != nil {
		return SettingsPreview{}, err
	}

	overrides, err := s.store.Settings(ctx, dataset)
	if err != nil {
		return SettingsPreview{}, err
	}

	change, err := settings.Apply(overrides, patch, s.limits)
	if err != nil {
		return SettingsPreview{}, err
	}

	keptFrom := func(newest time.Time) (time.Time, error) {
		bounds, err := settings.EventBounds(change.Overrides, newest)
		return bounds.Kept.UTC(), err
	}
	expiring, err := s.store.CountExpiring(ctx, dataset, keptFrom)
	if err != nil {
		return SettingsPreview{}, err
	}

	preview := SettingsPreview{Settings: change.After}
	if !expiring.Before.IsZero() {
		preview.Expiring = &expiring
	}

	return preview, nil
}
