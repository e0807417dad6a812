// Package events stores plays: from uploads, and from the messages of a topic. Package livelists counts them.
//
//	upload.go    files of events in
//	commits.go   small uploads that share a transaction
//	feed.go      a topic's messages in, each exactly once
//	rewind.go    reading a topic again
package events

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/covisit/covisit/internal/tabular"
	"github.com/covisit/covisit/service/internal/export"
	"github.com/covisit/covisit/service/internal/ingest"
	"github.com/covisit/covisit/store"
)

// Service stores events. It is safe for concurrent use.
type Service struct {
	store     *store.Store
	uploader  *ingest.Uploader
	committer *committer

	lateEvents, commits prometheus.Counter
}

// New returns a Service. Metrics may be nil.
func New(st *store.Store, uploader *ingest.Uploader, metrics prometheus.Registerer) *Service {
	s := &Service{
		store:    st,
		uploader: uploader,
		lateEvents: promauto.With(metrics).NewCounter(prometheus.CounterOpts{
			Name: "covisit_events_late_total",
			Help: "Events that were older than the horizon when they came: stored, but not counted.",
		}),
		commits: promauto.With(metrics).NewCounter(prometheus.CounterOpts{
			Name: "covisit_events_commits_total",
			Help: "Transactions that stored events. Small uploads share them.",
		}),
	}
	s.committer = newCommitter(s.commit)

	return s
}

// EventsTable exports the events that are kept.
func (s *Service) EventsTable() export.Table {
	return export.Table{
		Name:  "events",
		Model: store.ModelName(store.KindEvents),
		Columns: []tabular.Column{
			{Name: "user", Type: tabular.ID},
			{Name: "item", Type: tabular.ID},
			{Name: "time", Type: tabular.Time},
			// No two events have one ID, so the dictionary that Parquet keeps for a column of IDs would be no help.
			{Name: "id", Type: tabular.Prose, Optional: true},
		},
		Write: s.exportEvents,
	}
}

func (s *Service) exportEvents(ctx context.Context, e *export.Export) error {
	return s.store.ExportEvents(ctx, e.Versions.DatasetID, func(event store.Event) error {
		e.Out.Text(event.User)
		e.Out.Text(event.Item)
		e.Out.Time(event.Time)
		e.Out.Text(event.ID)

		return e.Out.EndRow()
	})
}
