// Package kafka follows a topic into a dataset's events.
//
// The consumer group only shares the partitions out. Positions live in Postgres and move with the events, so
// whatever goes wrong has one remedy: drop the client, and begin a new session from the stored offsets.
package kafka

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/covisit/covisit/service"
)

const (
	// pauseLength lies between two attempts, and between two looks at the topic.
	pauseLength = time.Second
	// databaseTimeout ends a call on a connection that has gone silent.
	databaseTimeout = time.Minute
)

// Options configures a Reader.
type Options struct {
	Connection   Connection
	Topic, Group string
	Logger       *slog.Logger
	// Registry takes the reader's metrics, if it is not nil.
	Registry prometheus.Registerer
}

// Reader is one server's member of a consumer group.
type Reader struct {
	options Options
	feed    *service.Feed
	log     *slog.Logger
	metrics metrics

	brokers, database outage

	// topicID tells the topic from a later one of the same name. It is zero on brokers older than Kafka 2.8.
	topicID kadm.TopicID

	mu sync.Mutex
	// reached holds the next offset of each partition that this server has read under topicID.
	reached map[int32]int64
}

type metrics struct {
	read, lost, jumps prometheus.Counter
	lag, up           prometheus.Gauge
}

func newMetrics(registry prometheus.Registerer) metrics {
	with := promauto.With(registry)
	return metrics{
		read: with.NewCounter(prometheus.CounterOpts{
			Name: "covisit_kafka_messages_total", Help: "Messages that this server has read, good and bad.",
		}),
		lost: with.NewCounter(prometheus.CounterOpts{
			Name: "covisit_kafka_lost_messages_total", Help: "Offsets passed over because they could no longer be read.",
		}),
		jumps: with.NewCounter(prometheus.CounterOpts{
			Name: "covisit_kafka_jumps_total", Help: "Times that a partition could not go on from its stored offset.",
		}),
		lag: with.NewGauge(prometheus.GaugeOpts{
			Name: "covisit_kafka_lag_messages", Help: "Offsets of the whole topic that no server has stored yet.",
		}),
		up: with.NewGauge(prometheus.GaugeOpts{
			Name: "covisit_kafka_up", Help: "Whether the topic could be reached at the last check.",
		}),
	}
}

// New checks the options. It does not reach for the brokers.
func New(feed *service.Feed, o Options) (*Reader, error) {
	log := o.Logger.With("topic", o.Topic)
	r := &Reader{
		options: o, feed: feed, log: log, metrics: newMetrics(o.Registry), reached: map[int32]int64{},
		brokers:  outage{log: log, began: "cannot read from Kafka; retrying", ended: "Kafka can be read again"},
		database: outage{log: log, began: "Kafka's messages wait for the database; retrying", ended: "Kafka's messages reach the database again"},
	}
	if err := kgo.ValidateOpts(o.Connection.options()...); err != nil {
		return nil, fmt.Errorf("check Kafka's brokers, which are HOST:PORT with commas between: %w", err)
	}
	return r, nil
}

// Run reads until ctx ends, through any outage, and then leaves the group.
func (r *Reader) Run(ctx context.Context) {
	for ctx.Err() == nil {
		if err := r.session(ctx); !errors.Is(err, errReposition) {
			r.reportBrokers(ctx, err)
		}
		pause(ctx)
	}
}

func (r *Reader) reportBrokers(ctx context.Context, err error) {
	r.brokers.report(ctx, err)
	if err != nil {
		r.metrics.up.Set(0)
	} else {
		r.metrics.up.Set(1)
	}
}

// insist repeats a call to the database until it succeeds. It fails only if ctx ends.
func (r *Reader) insist(ctx context.Context, call func(context.Context) error) error {
	for ctx.Err() == nil {
		attempt, cancel := context.WithTimeout(ctx, databaseTimeout)
		err := call(attempt)
		cancel()
		r.database.report(ctx, err)
		if err == nil {
			return nil
		}
		pause(ctx)
	}
	return ctx.Err()
}

func pause(ctx context.Context) {
	select {
	case <-ctx.Done():
	case <-time.After(pauseLength):
	}
}
