// Package users answers for one user as such: what they have done, and which other IDs count for them.
//
//	events.go   a user's events and impressions
//	merge.go    merging a visitor into a user, and the export of the merges
package users

import (
	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/jobs"
	"github.com/covisit/covisit/store"
)

// Service lists users' events, and merges users. It is safe for concurrent use.
type Service struct {
	store    *store.Store
	jobs     *jobs.Service
	catalogs *catalog.Service
}

// New returns a Service.
func New(st *store.Store, jobService *jobs.Service, catalogs *catalog.Service) *Service {
	return &Service{store: st, jobs: jobService, catalogs: catalogs}
}
