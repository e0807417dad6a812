package kafka

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"github.com/covisit/covisit/service"
)

const (
	// batchMessages is the most that one transaction stores.
	batchMessages = 5000
	// fetchBytes bounds what is held from each broker, as it comes over the wire.
	fetchBytes = 4 << 20
	// maxBatchBytes bounds what a producer's batch may decompress to.
	maxBatchBytes = 64 << 20
	// sessionTimeout is how long a dead member keeps its partitions. It is the least that brokers allow by default.
	sessionTimeout = 6 * time.Second
	// leaveTimeout bounds the wait for the brokers when a member leaves the group.
	leaveTimeout = 5 * time.Second
	// metadataAge is how long a new partition may go unnoticed.
	metadataAge = 5 * time.Second
)

// runSession joins the group, and reads until ctx ends or something fails. It then leaves, and returns the cause.
func (r *Reader) runSession(ctx context.Context) error {
	// A separate client asks about the topic, so that nothing joins the group before the topic exists.
	adminClient, err := kgo.NewClient(append(r.options.Connection.options(), kgo.MetadataMinAge(retryInterval/2))...)
	if err != nil {
		return err
	}
	defer adminClient.Close()
	admin := kadm.NewClient(adminClient)

	id, err := r.fetchTopicID(ctx, admin)
	if err != nil {
		return err
	}
	if err := r.setTopicID(ctx, id); err != nil {
		return err
	}

	r.generation.Store(0)

	// The consumer outlives ctx for long enough to leave the group, which hands its partitions over at once.
	consumerCtx, abortConsumer := context.WithCancel(context.WithoutCancel(ctx))
	defer abortConsumer()

	consumer, err := kgo.NewClient(r.consumerOptions(consumerCtx, admin)...)
	if err != nil {
		return err
	}
	defer func() {
		timeout := time.AfterFunc(leaveTimeout, abortConsumer)
		consumer.Close()
		timeout.Stop()
	}()

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return r.consume(ctx, consumer) })
	group.Go(func() error { return r.monitor(ctx, admin) })
	return group.Wait()
}

// consumerOptions configures a member of the group that lives until ctx ends, and takes its offsets from Postgres.
func (r *Reader) consumerOptions(ctx context.Context, admin *kadm.Client) []kgo.Opt {
	type offsetsByTopic = map[string]map[int32]kgo.Offset
	seek := func(ctx context.Context, assigned offsetsByTopic) (offsetsByTopic, error) {
		err := r.seekAssigned(ctx, admin, assigned[r.options.Topic])
		return assigned, err
	}

	return append(r.options.Connection.options(),
		kgo.WithContext(ctx),
		kgo.ConsumerGroup(r.options.Group),
		kgo.ConsumeTopics(r.options.Topic),
		kgo.SessionTimeout(sessionTimeout),
		kgo.HeartbeatInterval(time.Second),
		kgo.MetadataMinAge(time.Second),
		kgo.MetadataMaxAge(metadataAge),
		kgo.FetchMaxWait(500*time.Millisecond),
		kgo.FetchMaxBytes(fetchBytes),
		kgo.MaxDecompressBatchBytes(maxBatchBytes),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),

		// The stored offset must move past transaction markers too, or their expiry would look like lost messages.
		kgo.KeepControlRecords(),

		// An offset that is out of range must be an error, so that the jump is recorded and not made silently.
		kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		kgo.AdjustFetchOffsetsFn(seek),

		// Offsets are also committed to Kafka, but only for tools that show a group's lag. Nothing here reads them.
		kgo.AutoCommitMarks(),
	)
}

// consume stores what is fetched, until a fetch fails or ctx ends. A rebalance need not wait for it, because the feed
// drops messages that are below their partition's stored offset.
func (r *Reader) consume(ctx context.Context, consumer *kgo.Client) error {
	for {
		fetches := consumer.PollFetches(ctx)

		for records := range slices.Chunk(fetches.Records(), batchMessages) {
			if err := r.store(ctx, records); err != nil {
				return err
			}
			consumer.MarkCommitRecords(records...)
		}

		var errs []error
		for _, failure := range fetches.Errors() {
			err := r.handleFetchError(ctx, failure.Partition, failure.Err)
			errs = append(errs, err)
		}
		if len(errs) > 0 {
			return errors.Join(errs...)
		}
	}
}

// store gives records to the feed, which stores them and moves their partitions' offsets in one transaction.
func (r *Reader) store(ctx context.Context, records []*kgo.Record) error {
	messages := make([]service.Message, len(records))
	dataRecords := 0
	for i, record := range records {
		messages[i] = service.Message{Partition: record.Partition, Offset: record.Offset, Time: record.Timestamp}

		// A transaction marker becomes a message without a value, which only moves the offset.
		if !record.Attrs.IsControl() {
			messages[i].Value = record.Value
			dataRecords++
		}
	}

	feed := r.feed.InGeneration(r.generation.Load())
	err := r.retryDatabase(ctx, func(ctx context.Context) error { return feed.Store(ctx, messages) })
	if err != nil {
		return err
	}
	r.metrics.read.Add(float64(dataRecords))

	r.mu.Lock()
	defer r.mu.Unlock()

	for _, record := range records {
		r.nextOffsets[record.Partition] = record.Offset + 1
	}
	return nil
}
