// Package demo makes up data for all four jobs. No title, name, sentence or figure in it is real.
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

// Load stores the data, unless the dataset exists. The results follow once the service runs.
// The data is the same each time, except that the plays end now.
func Load(ctx context.Context, svc *service.Service) error {
	if _, err := svc.Dataset(ctx, Dataset); err == nil || service.Explain(err).Class != service.NotFound {
		return err
	}
	if err := store(ctx, svc, time.Now()); err != nil {
		// Half a demo would pass for a whole one at the next start.
		return errors.Join(err, svc.DeleteDataset(context.WithoutCancel(ctx), Dataset))
	}
	return nil
}

func store(ctx context.Context, svc *service.Service, now time.Time) error {
	settings := fmt.Appendf(nil, `{"texts": {"lowercase": true, "stop_words": %s}, "restaurants": {"exclude": [%q]}}`, smallWords, testKitchen)
	if _, err := svc.PatchSettings(ctx, service.SettingsPatch{Dataset: Dataset, Patch: settings}); err != nil {
		return fmt.Errorf("change the settings: %w", err)
	}
	uploadRatings := func(ctx context.Context, u service.Upload) (service.Report, error) {
		return svc.UploadRatings(ctx, service.RatingsUpload{Upload: u})
	}
	films := makeFilms()
	for _, part := range []struct {
		name    string
		content []byte
		upload  func(context.Context, service.Upload) (service.Report, error)
	}{
		{"made-up-films.csv", catalog(films), svc.UploadItems},
		{"made-up-ratings.csv", ratings(films), uploadRatings},
		{"made-up-plays.csv", plays(films, now), svc.UploadEvents},
		{"made-up-dishes.csv", dishes(), svc.UploadDishes},
		{"made-up-harbor-diary.txt", diary(), svc.UploadTexts},
	} {
		file := service.File{Name: part.name, Body: bytes.NewReader(part.content)}
		_, err := part.upload(ctx, service.Upload{
			Dataset: Dataset, OnError: "fail", Files: func(yield func(service.File, error) bool) { yield(file, nil) },
			// Servers that start together then store one set of plays, and not one each.
			Mode: "replace",
		})
		if err != nil {
			return fmt.Errorf("store %s: %w", part.name, err)
		}
	}
	return nil
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

// early picks a number below n, the small ones more often.
func early(r *rand.Rand, n int) int {
	x := r.Float64()
	return int(x * x * float64(n))
}

func favorite[T any](r *rand.Rand, of []T) T { return of[early(r, len(of))] }

func anyOf[T any](r *rand.Rand, of []T) T { return of[r.IntN(len(of))] }

func asCSV(rows [][]string) []byte {
	var file bytes.Buffer
	_ = csv.NewWriter(&file).WriteAll(rows) // A buffer takes every write.
	return file.Bytes()
}
