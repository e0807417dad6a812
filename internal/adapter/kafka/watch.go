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

const askTimeout = 5 * time.Second

// watch measures the lag, and notices what the client keeps quiet about: brokers that are away, and a replaced topic.
func (r *Reader) watch(ctx context.Context, admin *kadm.Client) error {
	stored := map[int32]int64{}
	for pause(ctx); ctx.Err() == nil; pause(ctx) {
		r.refresh(ctx, stored)
		id, err := r.identify(ctx, admin)
		if err != nil {
			r.reportBrokers(ctx, err)
			continue
		}
		if r.isReplacement(id) {
			return errReposition
		}
		spans, err := r.spans(ctx, admin, admin.ListCommittedOffsets)
		r.reportBrokers(ctx, err)
		if err == nil {
			var lag int64
			for partition, held := range spans {
				lag += max(held.end-max(held.start, stored[partition]), 0)
			}
			r.metrics.lag.Set(float64(lag))
		}
	}
	return ctx.Err()
}

// refresh brings stored up to date. While the database is away it uses the best that is known, so the lag grows.
func (r *Reader) refresh(ctx context.Context, stored map[int32]int64) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	if offsets, err := r.feed.Offsets(ctx); err == nil {
		clear(stored)
		maps.Copy(stored, offsets)
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for partition, next := range r.reached {
		stored[partition] = max(stored[partition], next)
	}
}

// identify returns the topic's ID, if the topic exists and may be seen.
func (r *Reader) identify(ctx context.Context, admin *kadm.Client) (kadm.TopicID, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	metadata, err := admin.Metadata(ctx, r.options.Topic)
	if err != nil {
		return kadm.TopicID{}, fmt.Errorf("ask %s for the topic (check the address, TLS and SASL): %w",
			strings.Join(r.options.Connection.Brokers, ","), err)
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

// span is the offsets that a partition holds; end is the one after the last.
type span struct{ start, end int64 }

// spans returns what it could learn, even with an error.
func (r *Reader) spans(
	ctx context.Context, admin *kadm.Client, listEnds func(context.Context, ...string) (kadm.ListedOffsets, error),
) (map[int32]span, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	starts, startsErr := admin.ListStartOffsets(ctx, r.options.Topic)
	ends, endsErr := listEnds(ctx, r.options.Topic)
	spans := map[int32]span{}
	for partition, start := range starts[r.options.Topic] {
		if end, listed := ends.Lookup(r.options.Topic, partition); listed && start.Err == nil && end.Err == nil {
			spans[partition] = span{start.Offset, end.Offset}
		}
	}
	if err := cmp.Or(startsErr, endsErr, starts.Error(), ends.Error()); err != nil {
		return spans, fmt.Errorf("list the partitions' offsets: %w", err)
	}
	return spans, nil
}
