package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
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
	// sessionTimeout is how long a dead member keeps its partitions: the least that brokers allow by default.
	sessionTimeout = 6 * time.Second
	leaveTimeout   = 5 * time.Second
	// metadataAge is how long a new partition may go unnoticed.
	metadataAge = 5 * time.Second
)

// session is one stay in the group. It returns what ended it.
func (r *Reader) session(ctx context.Context) error {
	// A client of its own asks about the topic, so that nothing joins the group before the topic exists.
	asking, err := kgo.NewClient(append(r.options.Connection.options(), kgo.MetadataMinAge(pauseLength/2))...)
	if err != nil {
		return err
	}
	defer asking.Close()
	admin := kadm.NewClient(asking)
	id, err := r.identify(ctx, admin)
	if err != nil {
		return err
	}
	if err := r.adopt(ctx, id); err != nil {
		return err
	}

	// The member outlives ctx for long enough to leave, which hands its partitions over at once.
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	member, err := kgo.NewClient(r.memberOptions(life, admin)...)
	if err != nil {
		return err
	}
	defer func() {
		defer time.AfterFunc(leaveTimeout, end).Stop()
		member.Close()
	}()

	running, ctx := errgroup.WithContext(ctx)
	running.Go(func() error { return r.consume(ctx, member) })
	running.Go(func() error { return r.watch(ctx, admin) })
	return running.Wait()
}

func (r *Reader) memberOptions(life context.Context, admin *kadm.Client) []kgo.Opt {
	type offsets = map[string]map[int32]kgo.Offset
	return append(r.options.Connection.options(),
		kgo.WithContext(life),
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
		// The stored offset must pass transaction markers too, or their expiry would look like a loss.
		kgo.KeepControlRecords(),
		kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		// These commits are for tools that show a group's lag. Nothing here reads them.
		kgo.AutoCommitMarks(),
		kgo.AdjustFetchOffsetsFn(func(ctx context.Context, assigned offsets) (offsets, error) {
			return assigned, r.position(ctx, admin, assigned[r.options.Topic])
		}),
	)
}

// consume stores what is fetched. Rebalances need not wait for it, because the feed drops what it has seen.
func (r *Reader) consume(ctx context.Context, member *kgo.Client) error {
	for {
		fetches := member.PollFetches(ctx)
		for records := range slices.Chunk(fetches.Records(), batchMessages) {
			if err := r.store(ctx, records); err != nil {
				return err
			}
			member.MarkCommitRecords(records...)
		}
		var failures []error
		fetches.EachError(func(_ string, partition int32, err error) {
			failures = append(failures, r.resolve(ctx, partition, err))
		})
		if err := errors.Join(failures...); err != nil {
			return err
		}
	}
}

func (r *Reader) store(ctx context.Context, records []*kgo.Record) error {
	messages := make([]service.Message, len(records))
	read := 0
	for i, record := range records {
		messages[i] = service.Message{Partition: record.Partition, Offset: record.Offset, Time: record.Timestamp}
		// A marker goes as a blank message, which only moves the offset.
		if !record.Attrs.IsControl() {
			messages[i].Value = record.Value
			read++
		}
	}
	if err := r.insist(ctx, func(ctx context.Context) error { return r.feed.Store(ctx, messages) }); err != nil {
		return err
	}
	r.metrics.read.Add(float64(read))
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, record := range records {
		r.reached[record.Partition] = record.Offset + 1
	}
	return nil
}

// resolve returns errReposition if a new session gets past a partition's failure.
func (r *Reader) resolve(ctx context.Context, partition int32, failure error) error {
	if errors.Is(failure, kerr.OffsetOutOfRange) {
		return errReposition
	}
	truncated, isTruncated := errors.AsType[*kgo.ErrDataLoss](failure)
	huge, isHuge := errors.AsType[*kgo.ErrDecompressTooLarge](failure)
	if !isTruncated && !isHuge {
		return failure
	}
	stored, err := r.storedOffsets(ctx)
	if err != nil {
		return err
	}
	switch from := stored[partition]; {
	case isTruncated && from > truncated.ResetTo:
		err = r.jump(ctx, partition, from, truncated.ResetTo, "a new leader lacks the end of the log")
	case isHuge && from < huge.NextOffset:
		err = r.jump(ctx, partition, from, huge.NextOffset, fmt.Sprintf("a batch decompresses to over %d MB", maxBatchBytes>>20))
	}
	if err != nil {
		return err
	}
	return errReposition
}
