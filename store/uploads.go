package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// Upload says where and how rows are stored.
type Upload struct {
	Dataset string
	// Replace removes all data of the same kind first.
	Replace bool
	// Hurry starts the build without a rest.
	Hurry bool
	// Key, if not empty, makes a second upload with the same Fingerprint change nothing and get the first's receipt.
	Key         string
	Fingerprint []byte
}

// Receipt is the outcome of an upload.
type Receipt struct {
	// Stored counts the rows written, whether they were new or replaced others.
	Stored int64 `json:"stored"`
	// Job is the build that will include them, or nil for a kind that needs none.
	Job *Job `json:"job"`
}

// A loader writes an upload's rows of one kind.
type loader struct {
	kind  Kind
	table string
	// alone makes uploads take turns.
	alone bool
	// prepare, if not nil, runs once the data is locked.
	prepare func(ctx context.Context, tx pgx.Tx, dataset int64) error
	// fill writes to a holding that is empty and that nobody else is writing to.
	fill func(ctx context.Context, tx pgx.Tx, dataset int64) (stored int64, err error)
	// merge writes beside other rows and other writers. Of the rows stored, added replaced none.
	merge func(ctx context.Context, tx pgx.Tx, dataset int64) (stored, added int64, err error)
}

// upload is the transaction around every upload: all of it is stored and a build is owed, or nothing happened.
func (s *Store) upload(ctx context.Context, u Upload, l loader) (receipt Receipt, err error) {
	err = s.writeTo(ctx, u.Dataset, l.kind, func(tx pgx.Tx) error {
		if err := lockShared(ctx, tx, datasetLock(u.Dataset)); err != nil {
			return err
		}
		id, err := ensureDataset(ctx, tx, u.Dataset)
		if err != nil {
			return err
		}
		var seen bool
		if receipt, seen, err = recallKey(ctx, tx, id, l.kind, u); seen || err != nil {
			return err
		}
		var change holdingChange
		if receipt.Stored, change, err = l.load(ctx, tx, id, u.Replace); err != nil {
			return err
		}
		if receipt.Job, err = s.finishUpload(ctx, tx, datasetRef{id, u.Dataset}, change, u.Hurry); err != nil {
			return err
		}
		return rememberKey(ctx, tx, id, l.kind, u, receipt)
	})
	return receipt, err
}

func (l loader) load(ctx context.Context, tx pgx.Tx, dataset int64, replace bool) (stored int64, change holdingChange, err error) {
	fill, err := l.lock(ctx, tx, dataset, replace)
	if err == nil && l.prepare != nil {
		err = l.prepare(ctx, tx, dataset)
	}
	if err != nil {
		return 0, change, err
	}
	var added int64
	if fill {
		if err := clearTable(ctx, tx, l.table, dataset); err != nil {
			return 0, change, err
		}
		stored, err = l.fill(ctx, tx, dataset)
		added = stored
	} else {
		stored, added, err = l.merge(ctx, tx, dataset)
	}
	if err != nil {
		return 0, change, err
	}
	return stored, holdingChange{kind: l.kind, rows: added, replaced: fill}, nil
}

// lock takes the data's lock: alone where the upload will be all of the data, since COPY can then load it.
func (l loader) lock(ctx context.Context, tx pgx.Tx, dataset int64, replace bool) (fill bool, err error) {
	isFirst := func() (first bool, err error) {
		err = tx.QueryRow(ctx, `SELECT NOT EXISTS (SELECT FROM covisit.holdings WHERE dataset_id = $1 AND kind = $2)`,
			dataset, l.kind).Scan(&first)
		return first, err
	}
	if replace {
		return true, lock(ctx, tx, dataLock(dataset, l.kind))
	}
	first, err := isFirst()
	if err != nil {
		return false, err
	}
	if !first && !l.alone {
		return false, lockShared(ctx, tx, dataLock(dataset, l.kind))
	}
	if err := lock(ctx, tx, dataLock(dataset, l.kind)); err != nil {
		return false, err
	}
	return isFirst() // Another upload may have got in first.
}
