package store

import (
	"context"
	"fmt"
	"maps"

	"github.com/covisit/covisit/store/internal/staging"
)

// Staging is the tables through which one attempt at a build trades data with a cluster. The input is copied by one
// statement and never changes, so its parts agree whenever, and however often, they are read. The tables are
// committed apart from the build, and dropped after it. Each has a column "number", from 0 without gaps.
type Staging struct {
	// Role is who the cluster connects as, if not as we do. It is given these tables, and needs no others.
	Role string
	// Pairs is about how many pairs the input holds, with repeats.
	Pairs int64

	build  *Build
	area   staging.Area
	tables map[string]StagedTable
}

// StagedTable is one table of a Staging.
type StagedTable struct {
	// Name is qualified, and needs no quotes.
	Name string
	// Rows is 0 until the table is sealed.
	Rows int64
}

// Staging returns the build's staging, which has no tables yet.
func (b *Build) Staging() *Staging {
	return &Staging{build: b, area: staging.For(b.attempt), tables: map[string]StagedTable{}}
}

// Tables returns the tables by their short names, such as "baskets".
func (s *Staging) Tables() map[string]StagedTable { return maps.Clone(s.tables) }

// Application is the application_name under which the cluster should connect, so that its leftovers can be ended.
func (s *Staging) Application() string { return staging.ClusterApplication }

// create makes empty tables. The map gives, by short name, the columns that each has after "number".
func (s *Staging) create(ctx context.Context, tables map[string]string) error {
	for table := range tables {
		s.tables[table] = StagedTable{Name: s.area.Name(table)}
	}
	return s.area.Create(ctx, tables, s.Role)
}

// Seal ends the writing of a table. It drops the second copy of rows whose task ran twice, indexes the rest,
// and checks that none is missing between them.
func (s *Staging) Seal(ctx context.Context, table string) error {
	rows, err := s.area.Seal(ctx, table)
	if err != nil {
		return err
	}

	s.tables[table] = StagedTable{Name: s.area.Name(table), Rows: rows}
	return nil
}

// checkSameRows fails unless two sealed tables have the same number of rows. Seal alone cannot tell that
// a table's last rows are missing.
func (s *Staging) checkSameRows(reference, table string) error {
	have, want := s.tables[table].Rows, s.tables[reference].Rows
	if have != want {
		return fmt.Errorf("the cluster wrote %d rows of %s for %d of %s", have, table, want, reference)
	}
	return nil
}

// moveResults swaps the dataset's rows in a table of results for those that a statement inserts,
// which sees the dataset's ID as $1.
func (s *Staging) moveResults(ctx context.Context, table, insert string) error {
	if err := s.build.clearResults(ctx, table); err != nil {
		return err
	}

	if _, err := s.build.tx.Exec(ctx, insert, s.build.DatasetID); err != nil {
		return fmt.Errorf("writing to %s: %w", table, err)
	}
	return nil
}
