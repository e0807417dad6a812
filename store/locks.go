package store

import (
	"fmt"

	"github.com/covisit/covisit/store/internal/pg"
)

// To rule out deadlock, a transaction takes its locks in this order:
//
//  1. the job's own lock, which package jobs takes;
//  2. buildLock, trialLock or mergeJobLock;
//  3. datasetLock, and then mergeLock;
//  4. idempotencyLock and then dataLock, except that for events dataLock comes first, and then ratingsTurnLock;
//  5. the dataset's own row, to whose settings an upload with properties may add, then rows of data, and last among those
//     the rows of experiments, the row of scenario_versions and then those of scenarios;
//  6. rows of holdings;
//  7. rows of models, by name;
//  8. rows of jobs;
//  9. tokenEndingsLock, and then rows of token_endings.

// apiKeysLock lets the API keys be changed by one transaction at a time. It is never held with another lock.
const apiKeysLock pg.Lock = "covisit keys"

// tokenEndingsLock lets one transaction at a time end tokens, so that endings are numbered in the order of their commits.
const tokenEndingsLock pg.Lock = "covisit token endings" //nolint:gosec // It names a lock, and is no credential.

// publishLock lets one server at a time publish a dataset's lists. Its transaction takes no other advisory lock.
func publishLock(dataset string) pg.Lock {
	return pg.Lock("covisit publish " + dataset)
}

// buildLock lets one build of a dataset's model run at a time.
func buildLock(dataset int64, model ModelName) pg.Lock {
	return pg.Lock(fmt.Sprintf("covisit build %d %s", dataset, model))
}

// trialLock lets one trial of a dataset run at a time.
func trialLock(dataset int64) pg.Lock {
	return pg.Lock(fmt.Sprintf("covisit trial %d", dataset))
}

// mergeJobLock lets one job at a time move the data of a dataset's merged IDs.
func mergeJobLock(dataset int64) pg.Lock {
	return pg.Lock(fmt.Sprintf("covisit merge job %d", dataset))
}

// mergeLock is held exclusively to add to a dataset's merges or move their data, and is shared by erasures of users.
func mergeLock(dataset int64) pg.Lock {
	return pg.Lock(fmt.Sprintf("covisit merges %d", dataset))
}

// ratingsTurnLock makes the uploads of ratings take turns in a dataset that has merges. They cannot lock their users in
// order there, since an ID may stand for a user who comes earlier.
func ratingsTurnLock(dataset int64) pg.Lock {
	return pg.Lock(fmt.Sprintf("covisit ratings turn %d", dataset))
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
