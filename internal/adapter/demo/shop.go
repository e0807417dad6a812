package demo

import (
	"context"
	"fmt"
	"time"

	"github.com/covisit/covisit/service"
)

// ShopDataset is where the shop's data goes. It is apart from the films, because a model learns from all of a dataset.
const ShopDataset = "made-up-shop"

// shopSettings lengthen the horizon to 24 days. A small shop has few events in an hour, and this makes rising items
// those of the last day.
const shopSettings = `{"events": {"window_seconds": 3600, "horizon_seconds": 2073600}}`

// LoadShop stores the shop's data, unless its dataset exists. The model is trained once the service runs.
// The data is the same each time, except that the events end at the present.
func LoadShop(ctx context.Context, svc *service.Service) error {
	return loadOnce(ctx, svc, ShopDataset, storeShop)
}

func storeShop(ctx context.Context, svc *service.Service, now time.Time) error {
	if _, err := svc.PatchSettings(ctx, service.SettingsPatch{Dataset: ShopDataset, Patch: []byte(shopSettings)}); err != nil {
		return fmt.Errorf("change the settings: %w", err)
	}

	err := uploadFiles(ctx, ShopDataset, []file{
		{"made-up-products.csv", productsCSV(), svc.UploadItems},
		{"made-up-shop-events.csv", shopEventsCSV(now), svc.UploadEvents},
	})
	if err != nil {
		return err
	}

	for name, sources := range map[string][]string{
		"home":    {"for-you", "trending"},
		"product": {"related", "alike"},
		"cart":    {"bought-together", "alike"},
	} {
		// They are public, so that the pages of examples/shop can show them.
		scenario := service.Scenario{Sources: sources, Filter: "item.stock > 0", Fields: []string{"price", "brand"}, Public: true}
		if _, err := svc.PutScenario(ctx, ShopDataset, name, scenario); err != nil {
			return fmt.Errorf("save the scenario %s: %w", name, err)
		}
	}

	if _, err := svc.Train(ctx, service.TrainRequest{Dataset: ShopDataset, BudgetSeconds: service.DefaultBudgetSeconds}); err != nil {
		return fmt.Errorf("ask for the training: %w", err)
	}
	return nil
}
