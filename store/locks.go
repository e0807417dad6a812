package store

import (
	"fmt"

	"github.com/covisit/covisit/store/internal/pg"
)

// To rule out deadlock, a transaction takes its locks in this order:
//
//  1. the job's own lock, which package jobs takes;
//  2. buildLock or trialLock;
//  3. datasetLock;
//  4. idempotencyLock and then dataLock, except that for events dataLock comes first;
//  5. the dataset's own row, to whose settings an upload of items may add, then rows of data, and last among those
//     the row of scenario_versions and then those of scenarios;
//  6. rows of holdings;
//  7. rows of models, by name;
//  8. rows of jobs.

// apiKeysLock lets the API keys be changed by one transaction at a time. It is never held with another lock.
const apiKeysLock pg.Lock = "covisit keys"

// buildLock lets one build of a dataset's model run at a time.
func buildLock(dataset int64, model ModelName) pg.Lock {
	return pg.Lock(fmt.Sprintf("covisit build %d %s", dataset, model))
}

// trialLock lets one trial of a dataset run at a time.
func trialLock(dataset int64) pg.Lock {
	return pg.Lock(fmt.Sprintf("covisit trial %d", dataset))
}

// datasetLock is shared by all who write to a dataset, and held exclusively to delete it or change its settings.
func datasetLock(name string) pg.Lock {
	return pg.Lock("covisit dataset " + name)
}

// idempotencyLock makes the uploads under one idempotency key take turns.
func idempotencyLock(dataset int64, kind Kind, key string) pg.Lock {
	return pg.Lock(fmt.Sprintf("covisit key %d %s %x", dataset, kind, key))
}

// dataLock is shared by those who change some rows of one kind of data, and held exclusively to keep all others out.
func dataLock(dataset int64, kind Kind) pg.Lock {
	return pg.Lock(fmt.Sprintf("covisit data %d %s", dataset, kind))
}
