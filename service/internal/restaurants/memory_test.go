package restaurants

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/usage/usagetest"
	"github.com/covisit/covisit/service/internal/export"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/servicetest"
)

// madeUpDishes returns a file of dishes, dealt out to so many restaurants.
func madeUpDishes(dishes, restaurants int) string {
	var file strings.Builder
	file.WriteString("dish_id,restaurant_id,rating,sales\n")
	for i := range dishes {
		fmt.Fprintf(&file, "dish%d,place%d,4.%d,%d\n", i, i%restaurants, i%10, 10+i%50)
	}

	return file.String()
}

// This test measures the heap, so it is not parallel.
func TestAModelReservesWhatItTakes(t *testing.T) {
	for name, rating := range map[string]float64{"everyday ratings": 4.7, "long fractions": 1e-300} {
		t.Run(name, func(t *testing.T) {
			reservation := memory.NewBudget(1<<30).NewReservation("Testing", "")

			before := usagetest.LiveHeap()
			m, err := collect(t.Context(), reservation, func(_ context.Context, add addFunc) error {
				for i := range 10_000 {
					var dishes compute.Tallier
					dishes.Add(rating, 10)
					add(fmt.Sprint("place", i), fmt.Sprint("The place at number ", i), dishes.Tally())
				}

				return nil
			})
			require.NoError(t, err)
			measured := usagetest.LiveHeap() - before

			assert.InEpsilon(t, measured, m.Bytes(), 0.15)
			assert.InEpsilon(t, measured, reservation.Bytes(), 0.15)
		})
	}
}

func TestWhatCannotFitIsRefused(t *testing.T) {
	t.Parallel()

	const tooLittle = 54 << 20 // One piece of work may take 3 MiB.

	server := servicetest.New(t, servicetest.Options{})
	s := New(server.Store, server.Uploader, server.Models)
	server.Work()

	_, err := s.Upload(t.Context(), servicetest.UploadAndWait(madeUpDishes(15_000, 15_000), madeUpDishes(40_000, 1)))
	require.NoError(t, err)

	small := servicetest.New(t, servicetest.Options{URL: server.URL, MemoryBytes: tooLittle})
	refusing := New(small.Store, small.Uploader, small.Models)

	_, err = refusing.Top(t.Context(), Query{Dataset: servicetest.Dataset, Page: paging.Page{Limit: 1}})
	servicetest.RequireCode(t, "not_enough_memory", err)

	_, err = refusing.Restaurant(t.Context(), servicetest.Dataset, "place0")
	servicetest.RequireCode(t, "not_enough_memory", err)

	_, err = small.Export(refusing.DishesTable(), export.Query{})
	servicetest.RequireCode(t, "not_enough_memory", err)

	_, err = refusing.Upload(t.Context(), servicetest.Upload(madeUpDishes(1, 1)))
	servicetest.RequireCode(t, "not_enough_memory", err)
	require.ErrorContains(t, err, "Merging")

	modest, err := refusing.Restaurant(t.Context(), servicetest.Dataset, "place1")
	require.NoError(t, err)
	assert.Len(t, modest.Dishes, 1)
	assert.Zero(t, small.Memory.Reserved())

	huge, err := s.Restaurant(t.Context(), servicetest.Dataset, "place0")
	require.NoError(t, err)
	assert.Len(t, huge.Dishes, 40_000)
}

func TestAnUploadHoldsNoMemoryWhileItWaitsForItsBuild(t *testing.T) {
	t.Parallel()

	// No worker runs, so the upload waits until the server drains.
	server := servicetest.New(t, servicetest.Options{})
	s := New(server.Store, server.Uploader, server.Models)
	server.Store.RegisterModels(server.Models.ForStore()...)

	pending := make(chan bool)
	go func() {
		report, err := s.Upload(t.Context(), servicetest.UploadAndWait(madeUpDishes(5000, 100)))
		pending <- err == nil && report.Pending
	}()

	require.Eventually(t, func() bool {
		versions, err := server.Store.ModelVersions(t.Context(), servicetest.Dataset, Model)
		return err == nil && versions.Data > 0 && server.Memory.Reserved() == 0
	}, time.Minute, 10*time.Millisecond)

	server.Drain()
	assert.True(t, <-pending)
}
