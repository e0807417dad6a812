package service

import (
	"context"

	"github.com/covisit/covisit/service/internal/datasets"
	"github.com/covisit/covisit/service/internal/settings"
)

type (
	// Dataset describes a dataset. A kind of data that it does not hold is nil.
	Dataset = datasets.Dataset
	// Holding describes a dataset's data of one kind, and how fresh its results are.
	Holding = datasets.Holding
	// Erasure asks for a record to be removed from a dataset's data, and then from its results.
	Erasure = datasets.Erasure

	// Settings say how a dataset's results are computed. A nil field is JSON's null.
	Settings = settings.Settings
	// RatingSettings shape recommendations.
	RatingSettings = settings.Ratings
	// ItemSettings say what the catalog's properties are, and how lists use the catalog.
	ItemSettings = settings.Items
	// TextSettings say what a word's neighbors are.
	TextSettings = settings.Texts
	// RestaurantSettings say which dishes count.
	RestaurantSettings = settings.Restaurants
	// EventSettings shape live co-visitation.
	EventSettings = settings.Events
	// EventTypes is a list of types of event, in a setting.
	EventTypes = settings.EventTypes
	// ForYouSettings say what the for-you model predicts, and when it is trained again.
	ForYouSettings = settings.ForYou
	// SettingsPatch is a change to a dataset's settings.
	SettingsPatch = datasets.SettingsPatch
	// PatchedSettings is the outcome of a SettingsPatch.
	PatchedSettings = datasets.PatchedSettings
	// SettingsPreview is what a patch of the settings would do.
	SettingsPreview = datasets.SettingsPreview
)

// Datasets lists the caller's datasets by name.
func (s *Service) Datasets(ctx context.Context, by Key, page Page) (Listing[Dataset], error) {
	return s.datasets.List(ctx, by, page)
}

// Dataset describes one dataset.
func (s *Service) Dataset(ctx context.Context, name string) (Dataset, error) {
	return s.datasets.Get(ctx, name)
}

// DeleteDataset removes a dataset with its data, settings, results and jobs.
func (s *Service) DeleteDataset(ctx context.Context, name string) error {
	return s.datasets.Delete(ctx, name)
}

// Settings returns a dataset's settings.
func (s *Service) Settings(ctx context.Context, dataset string) (Settings, error) {
	return s.datasets.Settings(ctx, dataset)
}

// PatchSettings changes a dataset's settings, creating it if need be, and recomputes the results that they affect.
func (s *Service) PatchSettings(ctx context.Context, p SettingsPatch) (PatchedSettings, error) {
	return s.datasets.PatchSettings(ctx, p)
}

// PreviewSettings checks a JSON merge patch of a dataset's settings, and says what it would do. It changes nothing.
func (s *Service) PreviewSettings(ctx context.Context, dataset string, patch []byte) (SettingsPreview, error) {
	return s.datasets.PreviewSettings(ctx, dataset, patch)
}

// EraseUser removes a user's ratings and events.
func (s *Service) EraseUser(ctx context.Context, e Erasure, user string) (Job, error) {
	return s.datasets.EraseUser(ctx, e, user)
}

// EraseUsers removes the ratings and events of up to 10,000 users, in one job. Unknown users are no error.
func (s *Service) EraseUsers(ctx context.Context, e Erasure, users []string) (Job, error) {
	return s.datasets.EraseUsers(ctx, e, users)
}

// EraseRating removes one user's rating of an item.
func (s *Service) EraseRating(ctx context.Context, e Erasure, user, item string) (Job, error) {
	return s.datasets.EraseRating(ctx, e, user, item)
}

// EraseItem removes an item's catalog record, ratings and events.
func (s *Service) EraseItem(ctx context.Context, e Erasure, item string) (Job, error) {
	return s.datasets.EraseItem(ctx, e, item)
}

// EraseText removes a text.
func (s *Service) EraseText(ctx context.Context, e Erasure, name string) (Job, error) {
	return s.datasets.EraseText(ctx, e, name)
}

// EraseRestaurant removes a restaurant with its dishes.
func (s *Service) EraseRestaurant(ctx context.Context, e Erasure, id string) (Job, error) {
	return s.datasets.EraseRestaurant(ctx, e, id)
}
