package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// Upload says where and how rows are stored.
type Upload struct {
	Dataset string
	// Replace removes all data of the same kind first.
	Replace bool
	// Hurry makes the build that the Receipt names urgent, so that it skips the cooldown.
	Hurry bool
	// Key, if not empty, makes a second upload with the same Fingerprint change nothing and get the first's receipt.
	Key         string
	Fingerprint []byte
}

// Receipt is the outcome of an upload.
type Receipt struct {
	// Stored counts the rows written, whether they were new or replaced others.
	Stored int64 `json:"stored"`
	// Job is the build of the kind's own model that will include them, or nil for a kind that needs none.
	Job *Job `json:"job"`
	// Remarks is nil where there are none.
	Remarks *Remarks `json:"remarks,omitempty"`
}

// Remarks are the part of an upload's report that depends on what was stored before, so that a retry cannot work it out.
type Remarks struct {
	// Properties has the type of each property that the upload made.
	Properties map[string]string `json:"properties,omitempty"`
	Notes      []string          `json:"notes,omitempty"`
	// Skipped counts the good rows that were passed over, because the records that they describe do not exist.
	Skipped int64 `json:"skipped,omitempty"`
	// Quoted has the IDs of the records that the notes name or quote. Erasing one removes the notes from the receipt.
	Quoted []string `json:"quoted,omitempty"`
}

func (r *Receipt) addNotes(notes []string) {
	if len(notes) == 0 {
		return
	}

	if r.Remarks == nil {
		r.Remarks = &Remarks{}
	}
	r.Remarks.Notes = append(r.Remarks.Notes, notes...)
}

// A loader writes an upload's rows of one kind. Events have none: they are appended, as events.go shows.
type loader struct {
	kind  Kind
	table string
	// exclusive makes uploads take turns, where they would otherwise merge side by side.
	exclusive bool
	// readLocked, if not nil, queues queries that run once the data is locked, in the same round trip.
	readLocked func(batch *pgx.Batch, dataset int64)
	// prepare, if not nil, runs once the data is locked.
	prepare func(ctx context.Context, tx pgx.Tx, dataset int64) error
	// beforeReplace, if not nil, runs after that if the upload replaces the data, while the old rows are still there.
	beforeReplace func(ctx context.Context, tx pgx.Tx, dataset int64) error
	// fill writes the rows where the dataset has none in the table, and nobody else is writing any.
	fill func(ctx context.Context, tx pgx.Tx, dataset int64) (stored int64, err error)
	// merge writes the rows among existing ones. It returns how many it stored, and how many of those were new.
	merge func(ctx context.Context, tx pgx.Tx, dataset int64) (stored, added int64, err error)
	// finish, if not nil, adds to the receipt before that is saved.
	finish func(*Receipt)
}

// upload is the transaction around an upload. Either all of it is stored and builds are requested, or nothing happens.
func (s *Store) upload(ctx context.Context, u Upload, l loader) (Receipt, error) {
	var receipt Receipt
	err := s.writeTo(ctx, u.Dataset, l.kind, func(tx pgx.Tx) error {
		dataset, err := lockOrCreateDataset(ctx, tx, u.Dataset)
		if err != nil {
			return err
		}

		var isRepeat bool
		receipt, isRepeat, err = findReceipt(ctx, tx, dataset.ID, l.kind, u)
		if err != nil || isRepeat {
			return err
		}

		var change holdingChange
		receipt.Stored, change, err = l.load(ctx, tx, dataset.ID, u.Replace)
		if err != nil {
			return err
		}

		receipt.Job, err = s.finishUpload(ctx, tx, dataset, change, u.Hurry)
		if err != nil {
			return err
		}

		if l.finish != nil {
			l.finish(&receipt)
		}
		return saveReceipt(ctx, tx, dataset.ID, l.kind, u, receipt)
	})
	return receipt, err
}

// load locks the data and writes the rows. It returns how many it stored, and what that did to the holding.
func (l loader) load(ctx context.Context, tx pgx.Tx, dataset int64, replace bool) (int64, holdingChange, error) {
	isAllData, err := l.lock(ctx, tx, dataset, replace)
	if err != nil {
		return 0, holdingChange{}, err
	}
	if l.prepare != nil {
		if err := l.prepare(ctx, tx, dataset); err != nil {
			return 0, holdingChange{}, err
		}
	}

	if !isAllData {
		stored, added, err := l.merge(ctx, tx, dataset)
		return stored, holdingChange{kind: l.kind, rows: added}, err
	}

	if replace && l.beforeReplace != nil {
		if err := l.beforeReplace(ctx, tx, dataset); err != nil {
			return 0, holdingChange{}, err
		}
	}

	if err := clearTable(ctx, tx, l.table, dataset); err != nil {
		return 0, holdingChange{}, err
	}

	// A first upload replaces nothing, and so must not cancel the build of a model that has other inputs too.
	stored, err := l.fill(ctx, tx, dataset)
	return stored, holdingChange{kind: l.kind, rows: stored, replaced: replace}, err
}

// lock takes the data's lock, and reports whether the upload will be all the data of its kind, because it replaces
// the rest or is the first. The lock is then exclusive, so that a plain COPY can load the rows.
func (l loader) lock(ctx context.Context, tx pgx.Tx, dataset int64, replace bool) (isAllData bool, err error) {
	lock := dataLock(dataset, l.kind)
	if replace {
		return true, l.takeLock(ctx, tx, dataset, lock.QueueExclusive)
	}

	if !l.exclusive {
		held, err := holdsKind(ctx, tx, dataset, l.kind)
		if err != nil {
			return false, err
		}
		if held {
			return false, l.takeLock(ctx, tx, dataset, lock.QueueShared)
		}
	}

	// Only under the lock is it certain that no other upload comes first.
	if err := l.takeLock(ctx, tx, dataset, lock.QueueExclusive); err != nil {
		return false, err
	}

	held, err := holdsKind(ctx, tx, dataset, l.kind)
	return !held, err
}

// takeLock sends the statement that queueLock adds, and then those of readLocked.
func (l loader) takeLock(ctx context.Context, tx pgx.Tx, dataset int64, queueLock func(*pgx.Batch)) error {
	batch := &pgx.Batch{}
	queueLock(batch)
	if l.readLocked != nil {
		l.readLocked(batch, dataset)
	}

	if err := tx.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("locking the %s: %w", l.kind, err)
	}
	return nil
}

// holdsKind reports whether a dataset has had an upload of a kind.
func holdsKind(ctx context.Context, tx pgx.Tx, dataset int64, kind Kind) (bool, error) {
	var held bool
	err := tx.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM covisit.holdings WHERE dataset_id = $1 AND kind = $2)`, dataset, kind).Scan(&held)
	if err != nil {
		return false, fmt.Errorf("looking for stored %s: %w", kind, err)
	}
	return held, nil
}
