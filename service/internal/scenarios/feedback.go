package scenarios

import (
	"context"
	"fmt"
	"time"

	"github.com/covisit/covisit/internal/listid"
	"github.com/covisit/covisit/service/internal/auth"
	"github.com/covisit/covisit/service/internal/experiments"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/sliceutil"
	"github.com/covisit/covisit/store"
)

// A Recorder stores a list's impressions, and returns a note for the answer or "". The token is nil unless one asked for the list.
type Recorder func(ctx context.Context, dataset string, impressions []store.Event, token *auth.Token) (note string, _ error)

// A choice is the scenario that answers a user's request for one by name.
type choice struct {
	scenario Scenario
	// list is what the answer's ID is to say.
	list listid.List
	// variant is empty unless an experiment runs.
	variant string
}

// choose returns the scenario of that name or, while an experiment runs on it, that of the user's variant.
func (all saved) choose(name, user string) (choice, error) {
	chosen := choice{list: listid.List{Scenario: name}}

	if experiment, isRunning := all.running[name]; isRunning {
		index := experiments.Assign(experiment, user)
		chosen.variant = experiment.Variants[index]
		chosen.list.Scenario = experiment.Scenarios[index]

		// Without a user nobody was drawn, so the list must not count for the control.
		if user != "" {
			chosen.list.Experiment = experiment.ID
			chosen.list.Variant = index
		}
	}

	var err error
	chosen.scenario, err = all.find(chosen.list.Scenario)

	return chosen, err
}

// record stores the rows of a page as a user's impressions.
func (s *Service) record(ctx context.Context, q Query, page *Page) error {
	if q.User == "" {
		page.Notes = append(page.Notes, "Nothing was recorded, because the request names no user.")
		return nil
	}
	if len(page.Results) == 0 {
		return nil
	}

	now := time.Now()
	impressions := sliceutil.Map(page.Results, func(row itemlist.ScoredItem) store.Event {
		return store.Event{User: q.User, Item: row.Item, Time: now, Type: store.EventImpression, ListID: page.ListID}
	})

	note, err := s.recorder(ctx, q.Dataset, impressions, q.Token)
	if err != nil {
		return fmt.Errorf("record the impressions: %w", err)
	}

	if note != "" {
		page.Notes = append(page.Notes, note)
	}

	return nil
}

// readFatigued returns the items that the scenario's fatigue keeps from the user, or nil.
func (v *visit) readFatigued(ctx context.Context) (map[string]bool, error) {
	fatigue := v.scenario.Fatigue
	if fatigue == nil || v.user == "" {
		return nil, nil //nolint:nilnil // A nil set is empty.
	}

	since := v.now.Add(-time.Duration(fatigue.Days * float64(day)))

	items, err := v.service.store.FatiguedItems(ctx, v.versions.DatasetID, v.user, since, fatigue.Shown)

	return sliceutil.Set(items), err
}

// withoutFatigued leaves those items out of a source.
func (v *visit) withoutFatigued(source itemlist.Source) itemlist.Source {
	if len(v.fatigued) == 0 {
		return source
	}

	return source.Without(func(item string) bool { return v.fatigued[item] })
}
