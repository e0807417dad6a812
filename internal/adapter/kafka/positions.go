package kafka

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// errReposition ends a session whose positions no longer hold.
var errReposition = errors.New("the positions must be read again")

// position sets newly assigned partitions to their stored offsets, after moving those that the broker lacks.
func (r *Reader) position(ctx context.Context, admin *kadm.Client, assigned map[int32]kgo.Offset) error {
	// In this order, another server's progress cannot make an offset seem to lie past the end.
	stored, err := r.storedOffsets(ctx)
	if err != nil {
		return err
	}
	spans, err := r.spans(ctx, admin, admin.ListEndOffsets)
	if err != nil {
		// A partition without a leader must not hold up the others. If its offset is gone, its first fetch says so.
		r.reportBrokers(ctx, err)
	}
	for partition := range assigned {
		next, wasRead := stored[partition]
		held, known := spans[partition]
		switch {
		case wasRead && known && next < held.start:
			err = r.jump(ctx, partition, next, held.start, "messages were deleted before they were read")
		case wasRead && known && next > held.end:
			err = r.jump(ctx, partition, next, held.start, "the log ends before it, as when a topic is made anew")
		default:
			continue
		}
		if err != nil {
			return err
		}
		stored[partition] = held.start
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	for partition := range assigned {
		assigned[partition] = kgo.NewOffset().AtStart()
		if next, wasRead := stored[partition]; wasRead {
			assigned[partition] = kgo.NewOffset().At(next)
			r.reached[partition] = next
		}
	}
	r.log.InfoContext(ctx, "reading Kafka partitions", "partitions", slices.Sorted(maps.Keys(assigned)))
	return nil
}

// adopt starts over in a topic that has replaced the one that was being read, however far it has grown.
func (r *Reader) adopt(ctx context.Context, id kadm.TopicID) error {
	if r.isReplacement(id) {
		// Between sessions nothing else uses reached.
		for partition, next := range r.reached {
			if next == 0 {
				continue
			}
			if err := r.jump(ctx, partition, next, 0, "the topic was deleted and made anew"); err != nil {
				return err
			}
		}
		clear(r.reached)
	}
	r.topicID = id
	return nil
}

func (r *Reader) isReplacement(id kadm.TopicID) bool {
	var none kadm.TopicID
	return id != r.topicID && id != none && r.topicID != none
}

func (r *Reader) jump(ctx context.Context, partition int32, from, to int64, cause string) error {
	var moved bool
	err := r.insist(ctx, func(ctx context.Context) (err error) {
		moved, err = r.feed.Jump(ctx, partition, from, to)
		return err
	})
	if err != nil || !moved { // Another server has been there first.
		return err
	}
	r.log.ErrorContext(ctx, "a Kafka partition cannot go on from its offset", "cause", cause, "partition", partition, "from", from, "to", to)
	r.metrics.jumps.Inc()
	r.metrics.lost.Add(float64(max(to-from, 0)))
	return nil
}

func (r *Reader) storedOffsets(ctx context.Context) (stored map[int32]int64, err error) {
	err = r.insist(ctx, func(ctx context.Context) (err error) {
		stored, err = r.feed.Offsets(ctx)
		return err
	})
	return stored, err
}
