package scenarios

import (
	"cmp"
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/covisit/covisit/internal/listid"
	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/panics"
	"github.com/covisit/covisit/internal/tabular"
	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/export"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/problem"
)

const (
	// Each user's list takes a query. So many are made at once, and then share their queries.
	exportWorkers = 8
	// rowsPerRound is about how many rows are made before they are written, and exportedRowBytes what each takes.
	rowsPerRound     = 16_000
	exportedRowBytes = 104
)

// Table exports every user's list from a saved scenario. The scenario, the catalog and the users are those of the
// start. The rest is read for each user, as for a request.
func (s *Service) Table() export.Table {
	return export.Table{
		Name:  "scenario",
		Model: catalog.Model,
		Columns: []tabular.Column{
			{Name: "user", Type: tabular.ID},
			{Name: "item", Type: tabular.ID},
			{Name: "score", Type: tabular.Float},
			{Name: "rank", Type: tabular.Int},
			{Name: "source", Type: tabular.ID},
		},
		Takes: []string{"limit", "name", "context", "list_ids"},
		Check: func(ctx context.Context, e *export.Export) error {
			_, err := s.newExporters(ctx, e, 1)
			return err
		},
		Write: s.export,
	}
}

// An exporter makes one user's list after another, each from the scenario that a request of theirs would get. It is for
// one goroutine.
type exporter struct {
	saved saved
	name  string
	// key is nil unless the lists are to have IDs.
	key listid.Key
	// rankers are by scenario.
	rankers map[string]*ranker
	// limit is the length of the longest list.
	limit int
}

// newExporters checks an export's query, and returns so many exporters for it.
func (s *Service) newExporters(ctx context.Context, e *export.Export, count int) ([]*exporter, error) {
	name := e.Query.Name
	if name == "" {
		return nil, problem.BadParameter("name is missing. Name the scenario whose list each user is to get, as in name=weekly.")
	}

	q := Query{Dataset: e.Query.Dataset, Limit: e.Query.Limit, Context: []byte(e.Query.Context), SeesPrivate: true}
	if err := cmp.Or(checkNames(q.Dataset, name), q.check()); err != nil {
		return nil, err
	}

	versions, err := s.store.DatasetVersions(ctx, q.Dataset)
	if err != nil {
		return nil, err
	}

	all, err := s.savedAt(ctx, versions)
	if err != nil {
		return nil, err
	}

	items, err := s.catalogs.Snapshot(ctx, versions.Of(catalog.Model))
	if err != nil {
		return nil, err
	}

	served := []string{name}
	if experiment, isRunning := all.running[name]; isRunning {
		served = experiment.Scenarios
	}

	var key listid.Key
	if e.Query.ListIDs {
		key = s.store.ListKey(versions.DatasetID)
	}

	exporters := make([]*exporter, count)
	for i := range exporters {
		x := &exporter{saved: all, name: name, key: key, rankers: map[string]*ranker{}}
		exporters[i] = x

		for _, scenario := range served {
			sc, err := all.find(scenario)
			if err != nil {
				return nil, err
			}
			sc.Fields = nil // The table has no columns for them.

			x.rankers[scenario], err = s.newRanker(q, sc, versions, items)
			if err != nil {
				return nil, err
			}
			x.limit = max(x.limit, x.rankers[scenario].list.Page().Limit)
		}
	}

	return exporters, nil
}

// An exportedList is one user's list. Its id is empty unless the export has the column list_id.
type exportedList struct {
	id   string
	rows []itemlist.ScoredItem
}

func (x *exporter) listFor(ctx context.Context, user string) (exportedList, error) {
	chosen, err := x.saved.choose(x.name, user)
	if err != nil {
		return exportedList{}, err
	}

	rows, err := x.rankers[chosen.scenario.Name].pageFor(ctx, user)
	if err != nil {
		return exportedList{}, err
	}

	list := exportedList{rows: rows}
	if x.key != nil {
		list.id = x.key.Issue(chosen.list, user)
	}

	return list, nil
}

func (s *Service) export(ctx context.Context, e *export.Export) error {
	exporters, err := s.newExporters(ctx, e, exportWorkers)
	if err != nil {
		return err
	}

	if e.Query.ListIDs {
		e.AddColumns([]tabular.Column{{Name: "list_id", Type: tabular.ID}})
	}

	meter := memory.Meter{Purpose: "Exporting the table"}
	if err := meter.Add(ctx, rowsPerRound*exportedRowBytes); err != nil {
		return err
	}

	users := make([]string, 0, rowsPerRound/max(exporters[0].limit, defaultLimit))

	err = s.store.ExportUsers(ctx, e.Versions.DatasetID, func(user string) error {
		users = append(users, user)
		if len(users) < cap(users) {
			return nil
		}

		round := users
		users = users[:0]

		return s.exportRound(ctx, e, exporters, round)
	})
	if err != nil {
		return err
	}

	return s.exportRound(ctx, e, exporters, users)
}

// exportRound makes some users' lists side by side, and writes them in order.
func (s *Service) exportRound(ctx context.Context, e *export.Export, exporters []*exporter, users []string) error {
	// A hold for the whole export would keep the results of every build that ends meanwhile.
	ctx, release := s.cache.Hold(ctx)
	defer release()

	lists := make([]exportedList, len(users))

	workers, ctx := errgroup.WithContext(ctx)
	for first, x := range exporters {
		workers.Go(func() error {
			return panics.Catch(func() (err error) {
				for i := first; i < len(users) && err == nil; i += len(exporters) {
					lists[i], err = x.listFor(ctx, users[i])
					err = cmp.Or(err, ctx.Err())
				}

				return err
			})
		})
	}
	if err := workers.Wait(); err != nil {
		return fmt.Errorf("make the users' lists: %w", err)
	}

	for i, list := range lists {
		for position, row := range list.rows {
			e.Out.Text(users[i])
			e.Out.Text(row.Item)
			e.Out.Float(row.Score)
			e.Out.Int(int64(position + 1))
			e.Out.Text(row.Source)
			if e.Query.ListIDs {
				e.Out.Text(list.id)
			}

			if err := e.Out.EndRow(); err != nil {
				return err
			}
		}
	}

	return nil
}
