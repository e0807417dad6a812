package service

import (
	"context"

	"github.com/covisit/covisit/service/internal/datasets"
)

// SettingsPreview is what a patch of the settings would do.
type SettingsPreview = datasets.SettingsPreview

// PreviewSettings checks a JSON merge patch of a dataset's settings, and says what it would do. It changes nothing.
func (s *Service) PreviewSettings(ctx context.Context, dataset string, patch []byte) (SettingsPreview, error) {
	return s.datasets.PreviewSettings(ctx, dataset, patch)
}
