// Package events stores events: from uploads, and from the messages of a topic. Package livelists counts the plays.
//
//	upload.go        files of events in
//	event_spool.go   an upload's events, between their reading and their commit
//	horizon.go       which of them the live lists will not count
//	browser.go       a token's events in
//	browser_rows.go  parsing those
//	record.go        the rows of a list in, as impressions
//	commits.go       small uploads that share a transaction
//	feed.go          a topic's messages in, each exactly once
//	rewind.go        reading a topic again
//	export.go        events and impressions out
package events

import (
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"

	"github.com/covisit/covisit/service/internal/ingest"
	"github.com/covisit/covisit/store"
)

// Service stores events. It is safe for concurrent use.
type Service struct {
	store     *store.Store
	uploader  *ingest.Uploader
	committer *committer
	recorder  *recorder

	lateEvents, commits, unreadFields prometheus.Counter
}

// New returns a Service. Metrics may be nil.
func New(st *store.Store, uploader *ingest.Uploader, log *slog.Logger, metrics prometheus.Registerer) *Service {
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
		unreadFields: promauto.With(metrics).NewCounter(prometheus.CounterOpts{
			Name: "covisit_events_unread_fields_total",
			Help: "Types, values, sessions, orders and list IDs in a topic's messages that could not be read and were left unset.",
		}),
	}
	s.committer = newCommitter(s.commit)

	lostLists := promauto.With(metrics).NewCounter(prometheus.CounterOpts{
		Name: "covisit_recordings_lost_total",
		Help: "Lists that were asked for with record=true, and whose impressions could not be stored.",
	})

	// A commit fails for hundreds of lists at once.
	logging := rate.Sometimes{Interval: 10 * time.Second}
	s.recorder = newRecorder(s.committer, func(err error) {
		lostLists.Inc()
		logging.Do(func() { log.Warn("cannot record a list's impressions", "error", err) })
	})

	return s
}
