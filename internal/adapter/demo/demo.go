// Package demo makes up data for all four jobs, and a shop with typed events. No title, name, sentence or figure in it
// is real.
//
// Load uploads it as files, as a user would. films.go makes the catalog, the ratings and the plays, dishes.go the
// restaurants, and diary.go the text. LoadShop, in shop.go, does likewise with the catalog of products.go and the events
// of shoppers.go. Each file has a fixed seed, so changing the order of its draws changes its data.
package demo

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/covisit/covisit/service"
)

// Dataset is where the data goes.
const Dataset = "made-up-demo"

// The seeds of the random numbers. Each user and each shopper has one of their own, from the first on.
const (
	filmsSeed        = 1
	ratingsSeed      = 2
	playsSeed        = 3
	dishesSeed       = 4
	diarySeed        = 5
	propertiesSeed   = 6
	stockSeed        = 7
	firstUserSeed    = 1000
	firstShopperSeed = 5000
)

// Load stores the data, unless the dataset exists. The results are built once the service runs.
// The data is the same each time, except that the plays end at the present.
func Load(ctx context.Context, svc *service.Service) error {
	return loadOnce(ctx, svc, Dataset, store)
}

// loadOnce has fill store a dataset's data, unless the dataset exists.
func loadOnce(ctx context.Context, svc *service.Service, dataset string, fill func(context.Context, *service.Service, time.Time) error) error {
	_, err := svc.Dataset(ctx, dataset)
	if err == nil {
		return nil
	}
	if service.Explain(err).Class != service.NotFound {
		return err
	}

	if err := fill(ctx, svc, time.Now()); err != nil {
		// If part of the data stayed, the next start would find the dataset and take it for complete.
		deleteErr := svc.DeleteDataset(context.WithoutCancel(ctx), dataset)
		return errors.Join(err, deleteErr)
	}
	return nil
}

func store(ctx context.Context, svc *service.Service, now time.Time) error {
	settings := fmt.Appendf(nil, `{"texts": {"lowercase": true, "stop_words": %s}, "restaurants": {"exclude": [%q]}}`,
		stopListJSON, testKitchenID)
	if _, err := svc.PatchSettings(ctx, service.SettingsPatch{Dataset: Dataset, Patch: settings}); err != nil {
		return fmt.Errorf("change the settings: %w", err)
	}

	uploadRatings := func(ctx context.Context, u service.Upload) (service.Report, error) {
		return svc.UploadRatings(ctx, service.RatingsUpload{Upload: u})
	}

	films := newCatalog()
	return uploadFiles(ctx, Dataset, []file{
		{"made-up-films.csv", films.itemsCSV(), svc.UploadItems},
		{"made-up-ratings.csv", films.ratingsCSV(), uploadRatings},
		{"made-up-plays.csv", films.playsCSV(now), svc.UploadEvents},
		{"made-up-dishes.csv", dishesCSV(), svc.UploadDishes},
		{"made-up-harbor-diary.txt", diaryText(), svc.UploadTexts},
	})
}

// A file is made-up data, with the method that stores its kind.
type file struct {
	name    string
	content []byte
	upload  func(context.Context, service.Upload) (service.Report, error)
}

func uploadFiles(ctx context.Context, dataset string, files []file) error {
	for _, f := range files {
		if _, err := f.upload(ctx, newUpload(dataset, f.name, f.content)); err != nil {
			return fmt.Errorf("store %s: %w", f.name, err)
		}
	}
	return nil
}

// newUpload describes the upload of one file to a dataset.
func newUpload(dataset, name string, content []byte) service.Upload {
	file := service.File{Name: name, Body: bytes.NewReader(content)}

	return service.Upload{
		Dataset: dataset,
		Files:   func(yield func(service.File, error) bool) { yield(file, nil) },
		OnError: "fail",

		// Servers that start together then store one set of plays, and not one each.
		Mode: "replace",
	}
}

func newRand(seed uint64) *rand.Rand {
	return rand.New(rand.NewPCG(seed, 0))
}

// skewedIntN draws a number from 0 to n-1, the smaller ones more often.
func skewedIntN(r *rand.Rand, n int) int {
	x := r.Float64()
	return int(x * x * float64(n))
}

// pickSkewed draws one of the choices, the earlier ones more often.
func pickSkewed[T any](r *rand.Rand, choices []T) T {
	return choices[skewedIntN(r, len(choices))]
}

// pickUniform draws one of the choices, each as often as any other.
func pickUniform[T any](r *rand.Rand, choices []T) T {
	return choices[r.IntN(len(choices))]
}

func encodeCSV(rows [][]string) []byte {
	var file bytes.Buffer
	_ = csv.NewWriter(&file).WriteAll(rows) // Writing to a buffer cannot fail.
	return file.Bytes()
}
