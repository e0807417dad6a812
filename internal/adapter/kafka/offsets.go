package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// errRestartSession ends a session whose client reads from the wrong offsets. It is no outage: the next session starts
// from the right ones.
var errRestartSession = errors.New("the positions must be read again")

// seekAssigned makes newly assigned partitions start at their stored offsets, by changing the values in assigned.
func (r *Reader) seekAssigned(ctx context.Context, admin *kadm.Client, assigned map[int32]kgo.Offset) error {
	if err := r.adoptGeneration(ctx); err != nil {
		return err
	}

	partitions := slices.Sorted(maps.Keys(assigned))
	offsets, err := r.readableOffsets(ctx, admin, partitions)
	if err != nil {
		return err
	}

	r.mu.Lock()
	defer r.mu.Unlock()

	for _, partition := range partitions {
		next, wasRead := offsets[partition]
		if wasRead {
			assigned[partition] = kgo.NewOffset().At(next)
			r.nextOffsets[partition] = next
		} else {
			assigned[partition] = kgo.NewOffset().AtStart()
			delete(r.nextOffsets, partition) // It may have been read before a rewind.
		}
	}

	r.log.InfoContext(ctx, "reading Kafka partitions", "partitions", partitions)
	return nil
}

// readableOffsets returns the stored offsets. Any of the given partitions whose offset the broker does not have first
// jumps to the broker's earliest.
func (r *Reader) readableOffsets(ctx context.Context, admin *kadm.Client, partitions []int32) (map[int32]int64, error) {
	// The database is asked before the brokers. The other way round, another server's progress in between could make an
	// offset seem to lie past the end of its partition.
	stored, err := r.storedOffsets(ctx)
	if err != nil {
		return nil, err
	}

	ranges, err := r.offsetRanges(ctx, admin, admin.ListEndOffsets)
	if err != nil {
		// A partition without a leader must not hold up the others. If its offset is gone, its first fetch says so.
		r.recordBrokerResult(ctx, err)
	}

	for _, partition := range partitions {
		next, wasRead := stored[partition]
		available, isKnown := ranges[partition]
		if !wasRead || !isKnown {
			continue
		}

		var cause string
		switch {
		case next < available.start:
			cause = "messages were deleted before they were read"
		case next > available.end:
			cause = "the log ends before it, as when a topic is made anew"
		default:
			continue
		}

		if err := r.jump(ctx, partition, next, available.start, cause); err != nil {
			return nil, err
		}
		stored[partition] = available.start
	}

	return stored, nil
}

// setTopicID notes which topic the next session reads. If the topic was deleted and created again, every partition goes
// back to offset 0. Offsets alone would not show that, once the new topic has grown longer than the old.
func (r *Reader) setTopicID(ctx context.Context, id kadm.TopicID) error {
	if r.isRecreated(id) {
		// This runs between sessions, when nothing else uses nextOffsets, so it needs no lock.
		for partition, next := range r.nextOffsets {
			if next == 0 {
				continue
			}
			if err := r.jump(ctx, partition, next, 0, "the topic was deleted and made anew"); err != nil {
				return err
			}
		}
		clear(r.nextOffsets)
	}

	r.topicID = id
	return nil
}

// isRecreated reports whether id belongs to another topic than the one that was being read under the same name.
func (r *Reader) isRecreated(id kadm.TopicID) bool {
	var unknown kadm.TopicID
	return id != r.topicID && id != unknown && r.topicID != unknown
}

// handleFetchError returns errRestartSession if a new session can get past a partition's error, after moving the
// partition's offset if that is needed. It returns any other error as it is.
func (r *Reader) handleFetchError(ctx context.Context, partition int32, fetchErr error) error {
	if errors.Is(fetchErr, kerr.OffsetOutOfRange) {
		return errRestartSession // seekAssigned moves the offset.
	}

	truncated, isTruncated := errors.AsType[*kgo.ErrDataLoss](fetchErr)
	tooLarge, isTooLarge := errors.AsType[*kgo.ErrDecompressTooLarge](fetchErr)
	if !isTruncated && !isTooLarge {
		return fetchErr
	}

	stored, err := r.storedOffsets(ctx)
	if err != nil {
		return err
	}

	from := stored[partition]
	switch {
	case isTruncated && from > truncated.ResetTo:
		err = r.jump(ctx, partition, from, truncated.ResetTo, "a new leader lacks the end of the log")
	case isTooLarge && from < tooLarge.NextOffset:
		cause := fmt.Sprintf("a batch decompresses to over %d MB", maxBatchBytes>>20)
		err = r.jump(ctx, partition, from, tooLarge.NextOffset, cause)
	}
	if err != nil {
		return err
	}

	return errRestartSession
}

// jump moves a partition's stored offset without reading the messages in between, and logs and counts the loss. It does
// nothing if the offset is no longer from, which means that another server has moved it first. It fails if the topic has
// been rewound during the session, since it would then pass over messages that are to be read again.
func (r *Reader) jump(ctx context.Context, partition int32, from, to int64, cause string) error {
	feed := r.feed.InGeneration(r.generation.Load())

	var moved bool
	err := r.retryDatabase(ctx, func(ctx context.Context) (err error) {
		moved, err = feed.Jump(ctx, partition, from, to)
		return err
	})
	if err != nil {
		return err
	}
	if !moved {
		return nil
	}

	r.log.ErrorContext(ctx, "a Kafka partition cannot go on from its offset",
		"cause", cause, "partition", partition, "from", from, "to", to)
	r.metrics.jumps.Inc()
	r.metrics.lost.Add(float64(max(to-from, 0)))

	return nil
}

// storedOffsets returns the next offset of each partition that any server has read. It waits out a database's outage.
func (r *Reader) storedOffsets(ctx context.Context) (map[int32]int64, error) {
	var stored map[int32]int64
	err := r.retryDatabase(ctx, func(ctx context.Context) (err error) {
		stored, err = r.feed.Offsets(ctx)
		return err
	})

	return stored, err
}
