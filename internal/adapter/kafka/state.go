package kafka

import (
	"context"

	"github.com/covisit/covisit/service"
)

// adoptGeneration notes the feed's generation, unless this session has. It must come before the session reads any
// offsets, so that a rewind after it makes the feed refuse whatever is fetched from those.
func (r *Reader) adoptGeneration(ctx context.Context) error {
	return r.retryDatabase(ctx, func(ctx context.Context) error {
		state, err := r.feed.State(ctx)
		if err != nil {
			return err
		}

		r.generation.CompareAndSwap(0, state.Generation)
		return nil
	})
}

// checkState warns if every message is bad, and returns service.ErrFeedRewound if the topic has been rewound during
// this session. A topic without new messages would not show that otherwise.
func (r *Reader) checkState(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()

	// The generation is read first, since one that is adopted during the query may be newer than its answer.
	generation := r.generation.Load()

	state, err := r.feed.State(ctx)
	if err != nil {
		return nil // The next check asks again, and the consumer logs the database's outages.
	}

	r.recordBadMessages(ctx, state)

	if generation != 0 && generation != state.Generation {
		return service.ErrFeedRewound
	}
	return nil
}

// recordBadMessages notes, in the log and the metrics, when a run of bad messages starts and ends. The log does not
// quote their errors, which may hold IDs that are erased later.
func (r *Reader) recordBadMessages(ctx context.Context, state service.FeedState) {
	if state.AllBad == r.allBad {
		return
	}
	r.allBad = state.AllBad

	if !state.AllBad {
		r.metrics.allBad.Set(0)
		r.log.InfoContext(ctx, "the run of bad Kafka messages has ended")
		return
	}

	r.metrics.allBad.Set(1)
	r.log.WarnContext(ctx, "every Kafka message is bad, so no events are stored", "bad_in_a_row", state.BadInARow,
		"remedy", "see the dataset's bad-messages, correct the --kafka flags or the producer, and POST its kafka/rewind")
}

// forgetProgress drops what this server knows of offsets that a rewind has deleted. It runs between sessions.
func (r *Reader) forgetProgress(ctx context.Context) {
	r.mu.Lock()
	defer r.mu.Unlock()

	clear(r.nextOffsets)
	r.log.InfoContext(ctx, "the Kafka topic has been rewound; reading it from its start")
}
