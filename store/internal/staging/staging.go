// Package staging manages the short-lived tables through which a build trades data with a Spark cluster: their names,
// their creation, the check of what the cluster wrote, and their removal. Package store says what goes into them.
package staging

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/covisit/covisit/store/internal/jobs"
	"github.com/covisit/covisit/store/internal/pg"
)

// ClusterApplication is the application_name of a cluster's connections.
const ClusterApplication = "covisit-spark-cluster"

// tableOptions suit a table that is written once and soon dropped.
const tableOptions = `autovacuum_enabled = false, toast.autovacuum_enabled = false, toast_tuple_target = 8160`

// An Area holds the tables of one attempt at a build. Their names include the attempt's, so that a task left over
// from one attempt cannot write into the next. A table's short name must consist of lower-case letters.
type Area struct {
	pool    *pgxpool.Pool
	attempt string
}

// For returns an attempt's area.
func For(attempt *jobs.Attempt) Area {
	return Area{pool: attempt.Pool, attempt: attempt.Name}
}

// BareName returns the name of a table within the schema covisit, given its short name.
func (a Area) BareName(table string) string {
	return "staged_" + a.attempt + "_" + table
}

// Name returns the qualified name of a table, which needs no quotes.
func (a Area) Name(table string) string {
	return "covisit." + a.BareName(table)
}

// Write runs fn in a transaction apart from the build's, so that the cluster can see its work.
func (a Area) Write(ctx context.Context, fn func(pgx.Tx) error) error {
	return pg.LongWrite(ctx, a.pool, fn)
}

// Create makes empty tables. The map gives, by short name, the columns that each has after "number".
// Unless role is empty, it may read them and insert into them.
func (a Area) Create(ctx context.Context, tables map[string]string, role string) error {
	return a.Write(ctx, func(tx pgx.Tx) error {
		for table, columns := range tables {
			name := a.Name(table)
			sql := `CREATE UNLOGGED TABLE ` + name + ` (number integer NOT NULL, ` + columns + `) WITH (` + tableOptions + `)`
			if role != "" {
				sql += `; GRANT SELECT, INSERT ON ` + name + ` TO ` + pgx.Identifier{role}.Sanitize()
			}

			if _, err := tx.Exec(ctx, sql); err != nil {
				return fmt.Errorf("creating the staged table of %s: %w", table, err)
			}
		}
		return nil
	})
}

// Seal ends the writing of a table, and returns its number of rows. It drops the second copy of the rows whose task
// ran twice, indexes the rest, and checks that their numbers have no gaps.
func (a Area) Seal(ctx context.Context, table string) (rows int64, err error) {
	name := a.Name(table)
	err = a.Write(ctx, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `
			LOCK `+name+`;
			DELETE FROM `+name+` WHERE ctid = ANY (ARRAY(
				SELECT ctid FROM (SELECT ctid, row_number() OVER (PARTITION BY number) AS copy FROM `+name+`) copies
				WHERE copy > 1));
			ALTER TABLE `+name+` ADD PRIMARY KEY (number);
			ANALYZE `+name+` (number)`)
		if err != nil {
			return fmt.Errorf("indexing the staged table of %s: %w", table, err)
		}

		var expected int64
		err = tx.QueryRow(ctx, `SELECT count(*), coalesce(max(number) + 1, 0) FROM `+name).Scan(&rows, &expected)
		if err != nil {
			return fmt.Errorf("counting the staged rows of %s: %w", table, err)
		}
		if rows != expected {
			return fmt.Errorf("the cluster wrote only %d of %d rows of %s", rows, expected, table)
		}
		return nil
	})
	return rows, err
}

// Drop removes the area's tables, however the attempt ended and even if ctx has. DropAbandoned gets any that it misses.
func (a Area) Drop(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	_ = dropEnded(ctx, a.pool, a.attempt)
}

// DropAbandoned removes the tables of all attempts that are no longer running.
func DropAbandoned(ctx context.Context, pool *pgxpool.Pool) error {
	return dropEnded(ctx, pool, "")
}

// dropEnded removes the tables of the attempts that are no longer running, and of one that is just ending, if named.
// It leaves for another time a table that somebody is using, such as a backup.
func dropEnded(ctx context.Context, pool *pgxpool.Pool, ending string) error {
	rows, _ := pool.Query(ctx, `
		SELECT relname::text, named.attempt
		FROM pg_class CROSS JOIN substring(relname::text, '^staged_(\d+_\d+)_[a-z]+$') AS named (attempt)
		WHERE relname LIKE 'staged\_%' AND relkind = 'r' AND relnamespace = 'covisit'::regnamespace
		  AND named.attempt IS NOT NULL`)
	tables, err := pgx.CollectRows(rows, pgx.RowToStructByPos[struct{ Name, Attempt string }])
	if err != nil {
		return fmt.Errorf("listing the staged tables: %w", err)
	}
	if len(tables) == 0 {
		return nil
	}

	// The attempts are read after the tables, so one that has made a table and is not among them has ended.
	running, err := jobs.RunningAttempts(ctx, pool)
	if err != nil {
		return err
	}

	for _, table := range tables {
		if table.Attempt != ending && slices.Contains(running, table.Attempt) {
			continue
		}

		if err := dropTable(ctx, pool, "covisit."+table.Name); err != nil && !pg.IsLockTimeout(err) {
			return fmt.Errorf("dropping the staged table %s: %w", table.Name, err)
		}
	}
	return nil
}

// dropTable ends those of the cluster's connections that still use a table, and drops it unless others do.
func dropTable(ctx context.Context, pool *pgxpool.Pool, name string) error {
	return pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `
			SELECT pg_terminate_backend(a.pid) FROM pg_locks l JOIN pg_stat_activity a USING (pid)
			WHERE l.relation = to_regclass($1) AND a.datname = current_database()
			  AND a.application_name = $2 AND pg_has_role(a.usesysid, 'USAGE')`, name, ClusterApplication)
		if err != nil {
			return err
		}

		_, err = tx.Exec(ctx, `SET LOCAL lock_timeout = '100ms'; DROP TABLE IF EXISTS `+name)
		return err
	})
}
