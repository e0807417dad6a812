package scenarios

import (
	"cmp"
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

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
		TakesLimit:    true,
		TakesScenario: true,
		Check: func(ctx context.Context, e *export.Export) error {
			_, err := s.exportRankers(ctx, e, 1)
			return err
		},
		Write: s.export,
	}
}

// exportRankers checks an export's query, and returns so many rankers for it.
func (s *Service) exportRankers(ctx context.Context, e *export.Export, count int) ([]*ranker, error) {
	if e.Query.Name == "" {
		return nil, problem.BadParameter("name is missing. Name the scenario whose list each user is to get, as in name=weekly.")
	}

	q := Query{Dataset: e.Query.Dataset, Limit: e.Query.Limit, Context: []byte(e.Query.Context), SeesPrivate: true}
	if err := cmp.Or(checkNames(q.Dataset, e.Query.Name), q.check()); err != nil {
		return nil, err
	}

	versions, err := s.store.DatasetVersions(ctx, q.Dataset)
	if err != nil {
		return nil, err
	}

	sc, err := s.find(ctx, versions, e.Query.Name)
	if err != nil {
		return nil, err
	}
	sc.Fields = nil // The table has no columns for them.

	items, err := s.catalogs.Snapshot(ctx, versions.Of(catalog.Model))
	if err != nil {
		return nil, err
	}

	rankers := make([]*ranker, count)
	for i := range rankers {
		rankers[i], err = s.newRanker(q, sc, versions, items)
		if err != nil {
			return nil, err
		}
	}

	return rankers, nil
}

func (s *Service) export(ctx context.Context, e *export.Export) error {
	rankers, err := s.exportRankers(ctx, e, exportWorkers)
	if err != nil {
		return err
	}

	meter := memory.Meter{Purpose: "Exporting the table"}
	if err := meter.Add(ctx, rowsPerRound*exportedRowBytes); err != nil {
		return err
	}

	users := make([]string, 0, rowsPerRound/max(rankers[0].list.Page().Limit, defaultLimit))

	err = s.store.ExportUsers(ctx, e.Versions.DatasetID, func(user string) error {
		users = append(users, user)
		if len(users) < cap(users) {
			return nil
		}

		round := users
		users = users[:0]

		return s.exportRound(ctx, e, rankers, round)
	})
	if err != nil {
		return err
	}

	return s.exportRound(ctx, e, rankers, users)
}

// exportRound makes some users' lists side by side, and writes them in order.
func (s *Service) exportRound(ctx context.Context, e *export.Export, rankers []*ranker, users []string) error {
	// A hold for the whole export would keep the results of every build that ends meanwhile.
	ctx, release := s.cache.Hold(ctx)
	defer release()

	pages := make([][]itemlist.ScoredItem, len(users))

	workers, ctx := errgroup.WithContext(ctx)
	for first, r := range rankers {
		workers.Go(func() error {
			return panics.Catch(func() (err error) {
				for i := first; i < len(users) && err == nil; i += len(rankers) {
					pages[i], err = r.pageFor(ctx, users[i])
					err = cmp.Or(err, ctx.Err())
				}

				return err
			})
		})
	}
	if err := workers.Wait(); err != nil {
		return fmt.Errorf("make the users' lists: %w", err)
	}

	for i, page := range pages {
		for position, row := range page {
			e.Out.Text(users[i])
			e.Out.Text(row.Item)
			e.Out.Float(row.Score)
			e.Out.Int(int64(position + 1))
			e.Out.Text(row.Source)

			if err := e.Out.EndRow(); err != nil {
				return err
			}
		}
	}

	return nil
}
