// Package kafka follows a topic into a dataset's events.
//
// The consumer group only shares the partitions out among the servers. The offsets are kept in Postgres, and move in
// the same transactions as the events. So whatever goes wrong has one remedy: drop the client, and begin a new session
// from the stored offsets.
//
// Start at Reader.Run, which repeats sessions. session.go fetches and stores messages, offsets.go decides where each
// partition goes on, monitor.go measures the lag and checks on the topic, and state.go follows rewinds and warns of
// bad messages.
package kafka

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/covisit/covisit/service"
)

const (
	// retryInterval is the wait after a failure, and between two checks of the topic.
	retryInterval = time.Second
	// databaseTimeout ends a call whose connection to the database has gone silent.
	databaseTimeout = time.Minute
)

// Options configures a Reader.
type Options struct {
	Connection Connection
	Topic      string
	Group      string
	Logger     *slog.Logger
	// Registry takes the reader's metrics, if it is not nil.
	Registry prometheus.Registerer
}

// Reader is one server's member of a consumer group.
type Reader struct {
	options Options
	feed    *service.Feed
	log     *slog.Logger
	metrics metrics

	brokerOutage   outageLog
	databaseOutage outageLog

	// topicID tells the topic from a later one of the same name. It is zero on brokers older than Kafka 2.8.
	topicID kadm.TopicID

	// generation is the feed's as of this session's first partitions, and 0 before those.
	generation atomic.Int64
	// allBad is whether the monitor last found every message bad.
	allBad bool

	mu sync.Mutex
	// nextOffsets has the next offset of each partition that this server has read, in the topic that topicID names.
	nextOffsets map[int32]int64
}

type metrics struct {
	read, lost, jumps prometheus.Counter
	lag, up, allBad   prometheus.Gauge
}

func newMetrics(registry prometheus.Registerer) metrics {
	factory := promauto.With(registry)

	return metrics{
		read: factory.NewCounter(prometheus.CounterOpts{
			Name: "covisit_kafka_messages_total",
			Help: "Messages that this server has read, good and bad.",
		}),
		lost: factory.NewCounter(prometheus.CounterOpts{
			Name: "covisit_kafka_lost_messages_total",
			Help: "Offsets passed over because they could no longer be read.",
		}),
		jumps: factory.NewCounter(prometheus.CounterOpts{
			Name: "covisit_kafka_jumps_total",
			Help: "Times that a partition could not go on from its stored offset.",
		}),
		lag: factory.NewGauge(prometheus.GaugeOpts{
			Name: "covisit_kafka_lag_messages",
			Help: "Offsets of the whole topic that no server has stored yet.",
		}),
		up: factory.NewGauge(prometheus.GaugeOpts{
			Name: "covisit_kafka_up",
			Help: "Whether the topic could be reached at the last check.",
		}),
		allBad: factory.NewGauge(prometheus.GaugeOpts{
			Name: "covisit_kafka_all_messages_bad",
			Help: "Whether the topic gives only bad messages, whichever server reads them.",
		}),
	}
}

// New checks the options. It does not connect to the brokers.
func New(feed *service.Feed, o Options) (*Reader, error) {
	if err := kgo.ValidateOpts(o.Connection.options()...); err != nil {
		return nil, fmt.Errorf("check Kafka's brokers, which are HOST:PORT with commas between: %w", err)
	}

	log := o.Logger.With("topic", o.Topic)
	return &Reader{
		options: o,
		feed:    feed,
		log:     log,
		metrics: newMetrics(o.Registry),
		brokerOutage: outageLog{
			log:          log,
			startMessage: "cannot read from Kafka; retrying",
			endMessage:   "Kafka can be read again",
		},
		databaseOutage: outageLog{
			log:          log,
			startMessage: "Kafka's messages wait for the database; retrying",
			endMessage:   "Kafka's messages reach the database again",
		},
		nextOffsets: map[int32]int64{},
	}, nil
}

// Run reads until ctx ends, through any outage, and then leaves the group.
func (r *Reader) Run(ctx context.Context) {
	for ctx.Err() == nil {
		err := r.runSession(ctx)
		if errors.Is(err, service.ErrFeedRewound) {
			r.forgetProgress(ctx)
		} else if !errors.Is(err, errRestartSession) {
			r.recordBrokerResult(ctx, err)
		}

		sleep(ctx, retryInterval)
	}
}

// recordBrokerResult notes, in the log and the metrics, whether an attempt to reach the brokers succeeded.
func (r *Reader) recordBrokerResult(ctx context.Context, err error) {
	r.brokerOutage.record(ctx, err)

	if err != nil {
		r.metrics.up.Set(0)
	} else {
		r.metrics.up.Set(1)
	}
}

// retryDatabase repeats a call to the database until it succeeds. It fails only if ctx ends, or the topic has been
// rewound.
func (r *Reader) retryDatabase(ctx context.Context, call func(context.Context) error) error {
	for ctx.Err() == nil {
		attemptCtx, cancel := context.WithTimeout(ctx, databaseTimeout)
		err := call(attemptCtx)
		cancel()

		if errors.Is(err, service.ErrFeedRewound) {
			return err
		}

		r.databaseOutage.record(ctx, err)
		if err == nil {
			return nil
		}

		sleep(ctx, retryInterval)
	}

	return ctx.Err()
}

// sleep returns after the duration, or as soon as ctx ends.
func sleep(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}
