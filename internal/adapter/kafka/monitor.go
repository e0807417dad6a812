package kafka

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
)

// checkTimeout bounds each question to the brokers or the database about the topic.
const checkTimeout = 5 * time.Second

// monitor measures the lag until ctx ends. It also notices what the consumer does not report: that the brokers are
// down, that every message is bad, and that the topic was rewound or created anew, for which it ends the session.
func (r *Reader) monitor(ctx context.Context, admin *kadm.Client) error {
	stored := map[int32]int64{}

	for {
		sleep(ctx, retryInterval)
		if ctx.Err() != nil {
			return ctx.Err()
		}

		if databaseIsUp := r.refreshOffsets(ctx, stored); databaseIsUp {
			if err := r.checkState(ctx); err != nil {
				return err
			}
		}

		id, err := r.fetchTopicID(ctx, admin)
		if err != nil {
			r.recordBrokerResult(ctx, err)
			continue
		}
		if r.isRecreated(id) {
			return errRestartSession
		}

		// The ends are those of the committed transactions, since the consumer reads no further.
		ranges, err := r.offsetRanges(ctx, admin, admin.ListCommittedOffsets)
		r.recordBrokerResult(ctx, err)
		if err == nil {
			r.metrics.lag.Set(float64(totalLag(ranges, stored)))
		}
	}
}

// totalLag counts the offsets that the brokers hold beyond the stored ones.
func totalLag(ranges map[int32]offsetRange, stored map[int32]int64) int64 {
	var lag int64
	for partition, available := range ranges {
		next := max(available.start, stored[partition])
		lag += max(available.end-next, 0)
	}

	return lag
}

// refreshOffsets updates stored from the database. While that is down, it adds only what this server is known to have
// stored, so that the lag goes on being measured, and grows.
func (r *Reader) refreshOffsets(ctx context.Context, stored map[int32]int64) (databaseIsUp bool) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()

	offsets, err := r.feed.Offsets(ctx)
	if err == nil {
		clear(stored)
		maps.Copy(stored, offsets)
		return true
	}

	r.mu.Lock()
	defer r.mu.Unlock()

	for partition, next := range r.nextOffsets {
		stored[partition] = max(stored[partition], next)
	}
	return false
}

// fetchTopicID asks the brokers for the topic's ID. It fails if the topic does not exist, or may not be seen.
func (r *Reader) fetchTopicID(ctx context.Context, admin *kadm.Client) (kadm.TopicID, error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()

	metadata, err := admin.Metadata(ctx, r.options.Topic)
	if err != nil {
		brokers := strings.Join(r.options.Connection.Brokers, ",")
		return kadm.TopicID{}, fmt.Errorf("ask %s for the topic (check the address, TLS and SASL): %w", brokers, err)
	}

	topic, listed := metadata.Topics[r.options.Topic]
	if !listed {
		topic.Err = kerr.UnknownTopicOrPartition
	}
	if topic.Err != nil {
		return kadm.TopicID{}, fmt.Errorf("find the topic (create it, or check its name): %w", topic.Err)
	}

	return topic.ID, nil
}

// offsetRange is the offsets that a partition holds, from start up to but not including end.
type offsetRange struct {
	start, end int64
}

// offsetLister is one of kadm.Client's methods that list an offset for each partition of some topics.
type offsetLister func(ctx context.Context, topics ...string) (kadm.ListedOffsets, error)

// offsetRanges asks the brokers which offsets each partition holds. Even with an error, it returns the ranges of the
// partitions that answered.
func (r *Reader) offsetRanges(
	ctx context.Context, admin *kadm.Client, listEnds offsetLister,
) (map[int32]offsetRange, error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()

	starts, startsErr := admin.ListStartOffsets(ctx, r.options.Topic)
	ends, endsErr := listEnds(ctx, r.options.Topic)

	ranges := map[int32]offsetRange{}
	for partition, start := range starts[r.options.Topic] {
		end, listed := ends.Lookup(r.options.Topic, partition)
		if listed && start.Err == nil && end.Err == nil {
			ranges[partition] = offsetRange{start: start.Offset, end: end.Offset}
		}
	}

	// A request can fail as a whole, or for single partitions.
	if err := cmp.Or(startsErr, endsErr, starts.Error(), ends.Error()); err != nil {
		return ranges, fmt.Errorf("list the partitions' offsets: %w", err)
	}
	return ranges, nil
}
