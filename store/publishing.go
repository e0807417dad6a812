package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/jobs"
	"github.com/covisit/covisit/store/internal/pg"
)

// A dataset is published when its lists are copied to a place outside Postgres, such as Redis. The table
// published_datasets remembers which ones have been, and how far each copy has got. So a copy can be removed after its
// dataset has gone, and any server can tell whether an erasure has reached it.

// copyTimeout is how long a copy may lack a removal before erasures stop waiting for it.
const copyTimeout = 30 * time.Second

// ListsVersion identifies a state of a dataset's live lists. The fields are those of Stream.
type ListsVersion struct {
	DatasetID, Data, Catalog, Epoch int64
}

// Publication is where the copy of a dataset's lists stands.
type Publication struct {
	Dataset string
	// Settings are the overrides of the dataset's settings for events.
	Settings json.RawMessage
	// Stored is the version in Postgres, which is zero if the dataset is gone.
	Stored ListsVersion
	// Published is the version of the copy. Its Data is older than its other fields while the copy is rid of what was
	// removed, but lacks some lists.
	Published ListsVersion
	// RemovalOwed says that the copy may hold something that has since been erased, hidden or deleted.
	RemovalOwed bool
}

const (
	// storedVersions has the name and the fields of ListsVersion, in their order, of each dataset that has events.
	storedVersions = `(
		SELECT d.name, d.id AS dataset_id, m.input_version AS data_version,
		       coalesce(c.input_version, 0) AS catalog_version, s.epoch, d.settings
		FROM covisit.event_streams s
		JOIN covisit.datasets d ON d.id = s.dataset_id
		JOIN covisit.models m ON m.dataset_id = d.id AND m.name = 'events'
		LEFT JOIN covisit.models c ON c.dataset_id = d.id AND c.name = 'items')`

	// selectPublications reads what scanPublication takes, of the stored versions s and the published ones p.
	selectPublications = `
		SELECT coalesce(s.name, p.name), jsonb_strip_nulls(jsonb_build_object('events', s.settings -> 'events')),
		       coalesce(s.dataset_id, 0), coalesce(s.data_version, 0), coalesce(s.catalog_version, 0), coalesce(s.epoch, 0),
		       coalesce(p.dataset_id, 0), coalesce(p.data_version, 0), coalesce(p.catalog_version, 0), coalesce(p.epoch, 0),
		       p.name IS NOT NULL AND
		           (p.dataset_id, p.catalog_version, p.epoch) IS DISTINCT FROM (s.dataset_id, s.catalog_version, s.epoch)
		FROM ` + storedVersions + ` s `

	// removalLagSQL is a query for the longest that a copy has lacked a removal, in seconds.
	removalLagSQL = `SELECT coalesce(extract(epoch FROM now() - min(behind_since)), 0) FROM covisit.published_datasets`
)

func scanPublication(row pgx.CollectableRow) (Publication, error) {
	var p Publication
	err := row.Scan(&p.Dataset, &p.Settings,
		&p.Stored.DatasetID, &p.Stored.Data, &p.Stored.Catalog, &p.Stored.Epoch,
		&p.Published.DatasetID, &p.Published.Data, &p.Published.Catalog, &p.Published.Epoch,
		&p.RemovalOwed)
	return p, err
}

// Publications returns those of these datasets or, for nil, of all that hold events or that were published and
// have since been deleted.
func (s *Store) Publications(ctx context.Context, datasets []int64) ([]Publication, error) {
	var rows pgx.Rows
	if datasets == nil {
		rows, _ = s.pool.Query(ctx, selectPublications+`FULL JOIN covisit.published_datasets p USING (name)`)
	} else {
		rows, _ = s.pool.Query(ctx, selectPublications+`
			LEFT JOIN covisit.published_datasets p USING (name) WHERE s.dataset_id = ANY ($1)`, datasets)
	}

	publications, err := pgx.CollectRows(rows, scanPublication)
	if err != nil {
		return nil, fmt.Errorf("reading which datasets are published: %w", err)
	}
	return publications, nil
}

// Publishing calls publish, unless another server is publishing that dataset. From then on the dataset
// is among the Unpublishable once it has no events, until publish returns true for having removed it.
//
// If publish succeeds, the copy counts as having all that was stored before the call. If its error has a method
// Pruned() bool that returns true, the copy counts as incomplete, but rid of all that was removed before the call.
func (s *Store) Publishing(ctx context.Context, dataset string, publish func() (removed bool, err error)) error {
	// This commits first, because an attempt that fails may have published a part. There is no copy yet, so it lacks
	// no removal.
	_, err := s.pool.Exec(ctx, `
		INSERT INTO covisit.published_datasets (name, dataset_id, catalog_version, epoch)
		SELECT name, coalesce(s.dataset_id, 0), coalesce(s.catalog_version, 0), coalesce(s.epoch, 0)
		FROM (VALUES ($1::text COLLATE "C")) wanted (name) LEFT JOIN `+storedVersions+` s USING (name)
		ON CONFLICT DO NOTHING`, dataset)
	if err != nil {
		return fmt.Errorf("marking %s as published: %w", dataset, err)
	}

	// The transaction holds the lock, and is idle, for as long as publish runs. It commits even if that fails.
	var publishErr error
	err = pg.LongWrite(ctx, s.pool, func(tx pgx.Tx) error {
		before, ok, err := lockPublication(ctx, tx, dataset)
		if err != nil || !ok {
			return err
		}

		var removed bool
		removed, publishErr = publish()

		if err := recordPublication(ctx, tx, before, removed, publishErr); err != nil {
			return fmt.Errorf("recording the publication of %s: %w", dataset, err)
		}
		return nil
	})
	if publishErr != nil {
		return publishErr
	}
	return err
}

// lockPublication returns false if another server is publishing the dataset, or has just removed its copy.
func lockPublication(ctx context.Context, tx pgx.Tx, dataset string) (_ Publication, ok bool, _ error) {
	// The lock is not that of the row, which erasures must be able to update during a round.
	locked, err := publishLock(dataset).TryExclusive(ctx, tx)
	if err != nil || !locked {
		return Publication{}, false, err
	}

	rows, _ := tx.Query(ctx, selectPublications+`
		RIGHT JOIN covisit.published_datasets p USING (name) WHERE p.name = $1`, dataset)
	publication, err := pgx.CollectOneRow(rows, scanPublication)
	if errors.Is(err, pgx.ErrNoRows) {
		return Publication{}, false, nil
	}
	if err != nil {
		return Publication{}, false, fmt.Errorf("reading the publication of %s: %w", dataset, err)
	}
	return publication, true, nil
}

// A pruningError is a failure to publish that may still have rid the copy of all that is outdated.
type pruningError interface {
	error
	Pruned() bool
}

// recordPublication records the outcome of an attempt to publish, given where things stood before it.
func recordPublication(ctx context.Context, tx pgx.Tx, before Publication, removed bool, failure error) error {
	pruning, ok := errors.AsType[pruningError](failure)

	switch {
	case failure == nil && removed:
		_, err := tx.Exec(ctx, `DELETE FROM covisit.published_datasets WHERE name = $1`, before.Dataset)
		return err

	case failure == nil:
		return setPublished(ctx, tx, before.Dataset, before.Stored)

	case ok && pruning.Pruned():
		incomplete := before.Stored
		incomplete.Data = 0
		return setPublished(ctx, tx, before.Dataset, incomplete)

	case before.RemovalOwed:
		_, err := tx.Exec(ctx, `
			UPDATE covisit.published_datasets SET behind_since = now() WHERE name = $1 AND behind_since IS NULL`, before.Dataset)
		return err

	default:
		return nil
	}
}

func setPublished(ctx context.Context, tx pgx.Tx, dataset string, v ListsVersion) error {
	_, err := tx.Exec(ctx, `
		UPDATE covisit.published_datasets
		SET dataset_id = $2, data_version = $3, catalog_version = $4, epoch = $5, behind_since = NULL
		WHERE name = $1 AND (
			(dataset_id, data_version, catalog_version, epoch) <> ($2, $3, $4, $5) OR behind_since IS NOT NULL)`,
		dataset, v.DatasetID, v.Data, v.Catalog, v.Epoch)
	return err
}

// Unpublishable returns the datasets that were published and have since been deleted. The server itself finds them
// through Publications.
func (s *Store) Unpublishable(ctx context.Context) ([]string, error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT name FROM covisit.published_datasets
		EXCEPT SELECT d.name FROM covisit.datasets d JOIN covisit.event_streams s ON s.dataset_id = d.id`)
	names, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return nil, fmt.Errorf("listing the published datasets that have been deleted: %w", err)
	}
	return names, nil
}

// currentEpoch returns that of a dataset's stream, or nil if the dataset has never had events.
func currentEpoch(ctx context.Context, tx pgx.Tx, dataset int64) (*int64, error) {
	var epoch *int64
	err := tx.QueryRow(ctx, `SELECT (SELECT epoch FROM `+storedVersions+` s WHERE dataset_id = $1)`, dataset).Scan(&epoch)
	if err != nil {
		return nil, fmt.Errorf("reading the epoch of the events: %w", err)
	}
	return epoch, nil
}

// awaitCopy reports whether an erasure has reached the copy of its dataset's lists, if there is one. While there is
// reason to wait for that, its error has the erasure's job run again.
func awaitCopy(ctx context.Context, tx pgx.Tx, args erasureArgs) (reached bool, _ error) {
	if args.Epoch == nil {
		return true, nil
	}

	const lacksErasure = `name = $1 AND NOT (dataset_id = $2 AND epoch >= $3 AND catalog_version >= $4)`
	params := []any{args.Dataset, args.DatasetID, *args.Epoch, args.Versions[KindItems.model()]}

	// The time is counted from when the copy fell behind, and not for each erasure. So a Redis that is long gone delays
	// only the first.
	var behindFor *time.Duration
	err := tx.QueryRow(ctx, `SELECT now() - behind_since FROM covisit.published_datasets WHERE `+lacksErasure, params...).
		Scan(&behindFor)

	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return true, nil

	case err != nil:
		return false, fmt.Errorf("reading the publication of %s: %w", args.Dataset, err)

	case behindFor == nil:
		_, err := tx.Exec(ctx, `
			UPDATE covisit.published_datasets SET behind_since = now() WHERE behind_since IS NULL AND `+lacksErasure, params...)
		if err != nil {
			return false, fmt.Errorf("marking the copy of %s as behind: %w", args.Dataset, err)
		}
		return false, jobs.Continue(args) // This commits the mark, as a snooze would not.

	case *behindFor < copyTimeout:
		// The pause is short at first, for the sake of a caller who waits.
		pause := min(max(*behindFor/4, 100*time.Millisecond), 2*time.Second)
		return false, jobs.Wait(pause, "Waiting for Redis to drop what was erased.")

	default:
		return false, nil
	}
}
