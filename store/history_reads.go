package store

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"unsafe"

	"github.com/covisit/covisit/internal/storelimits"
	"github.com/covisit/covisit/store/internal/wire"
)

const (
	// maxSharedBytes is the most that a user's packed events, or the items of their ratings, may take as stored in order
	// to be read by a query that many requests share. A longer history is read alone, once its memory is reserved.
	maxSharedBytes = 32 << 10
	// unpackedBytesPerByte is the most that a packed byte takes when it has been read and unpacked.
	unpackedBytesPerByte = 2 + int64(unsafe.Sizeof(HistoryEvent{}))/leastPackedBytes

	// A dataset that keeps no histories is searched no further back than these.
	recentEvents  = 100_000
	recentBatches = 10_000
)

// UserHistory is all that a for-you list needs from the database.
type UserHistory struct {
	// Versions are those of ForYouModel.
	Versions Versions
	// Settings are the overrides of the sections events, for_you and ratings.
	Settings json.RawMessage
	// Events are the user's newest ratings and events, as many as a history keeps, oldest first. Until the model has been
	// built, they are only those among the dataset's most recent.
	Events []HistoryEvent
}

// UserHistory returns the history of a user as of now, or none for the user "". Concurrent calls share a query. Before it
// reads a long history, it calls reserve with the memory that this takes.
func (s *Store) UserHistory(ctx context.Context, dataset, user string, reserve func(bytes int64) error) (UserHistory, error) {
	shared, index, err := s.historyReads.ask(ctx, dataset, user)
	if err != nil {
		return UserHistory{}, err
	}

	history := UserHistory{Versions: shared.versions, Settings: shared.settings}
	if user == "" {
		return history, nil
	}

	stored := shared.users[index]
	id := shared.versions.DatasetID

	// Ratings come first, so that an event of the same time counts as the newer.
	events, err := s.appendRatings(ctx, nil, id, user, stored, reserve)
	if err != nil {
		return UserHistory{}, err
	}

	if shared.versions.Built == 0 {
		events, err = s.appendRecentEvents(ctx, events, id, user, reserve)
	} else {
		events, err = s.appendKeptEvents(ctx, events, id, user, stored, reserve)
	}
	if err != nil {
		return UserHistory{}, err
	}

	history.Events = newestInOrder(events)
	return history, nil
}

// historiesOfMany is the answer to a batch of requests for histories.
type historiesOfMany struct {
	versions Versions
	settings json.RawMessage
	users    []storedHistory
}

// A storedHistory is what the shared query finds of a user.
type storedHistory struct {
	// events has fewer bytes than eventBytes if they were too many to read.
	events     packedHistory
	eventBytes int64
	// The three arrays are nil if the user has no ratings, or too many.
	items, values, times []byte
	hasManyRatings       bool
}

func (s *Store) readHistories(ctx context.Context, dataset string, users []string) (historiesOfMany, error) {
	// The query has the shape of that in readRatings, for the same reasons. Ratings may be compressed, so their size
	// as stored is held to a quarter.
	rows, _ := s.pool.Query(ctx, `
		SELECT `+versionColumns+`, wanted.position,
			CASE WHEN wanted.position = 1 THEN (d.settings - 'items' - 'texts' - 'restaurants')::text END,
			h.bytes, CASE WHEN h.bytes <= $4 THEN h.events END,
			r.fits, CASE WHEN r.fits THEN r.items END, CASE WHEN r.fits THEN r.ratings END, CASE WHEN r.fits THEN r.times END
		FROM `+versionTables+`
		LEFT JOIN unnest((SELECT $3::text[])) WITH ORDINALITY wanted (user_id, position) ON true
		LEFT JOIN LATERAL (
			SELECT coalesce(sum(length(events)), 0) AS bytes,
			       string_agg(events, '' ORDER BY batch) FILTER (WHERE length(events) <= $4) AS events
			FROM covisit.user_histories WHERE dataset_id = d.id AND user_id = wanted.user_id) h ON true
		LEFT JOIN LATERAL (
			SELECT items, ratings, times, pg_column_size(items) <= $4 / 4 AS fits FROM covisit.user_ratings
			WHERE dataset_id = d.id AND user_id = wanted.user_id LIMIT 1) r ON true
		WHERE d.name = $1`, binaryResults, dataset, ForYouModel, users, maxSharedBytes)

	all := historiesOfMany{users: make([]storedHistory, len(users))}
	err := eachRawRow(rows, "reading users' histories", func(row [][]byte) error {
		position, settings, eventBytes, events, ratingsFit := wire.Int8(row[6]), row[7], row[8], row[9], row[10]

		if position == 1 {
			v := &all.versions
			err := rows.Scan(&v.DatasetID, &v.Data, &v.Built, &v.BuiltAt, &v.JobID, &v.Catalog, nil, nil, nil, nil, nil, nil, nil, nil)
			if err != nil {
				return fmt.Errorf("reading the versions of %s: %w", ForYouModel, err)
			}
			all.settings = slices.Clone(settings)
		}

		all.users[position-1] = storedHistory{
			events:         slices.Clone(events),
			eventBytes:     wire.Int8(eventBytes),
			items:          slices.Clone(row[11]),
			values:         slices.Clone(row[12]),
			times:          slices.Clone(row[13]),
			hasManyRatings: ratingsFit != nil && !wire.Bool(ratingsFit),
		}
		return nil
	})
	if err != nil {
		return historiesOfMany{}, err
	}
	if all.versions.DatasetID == 0 {
		return historiesOfMany{}, ErrNoDataset
	}
	return all, nil
}

// appendRatings appends the user's ratings, or the newest storelimits.HistoryLength of them.
func (s *Store) appendRatings(
	ctx context.Context, events []HistoryEvent, dataset int64, user string, stored storedHistory, reserve func(int64) error,
) ([]HistoryEvent, error) {
	if !stored.hasManyRatings {
		return ratingsInHistory(events, stored.items, stored.values, stored.times), nil
	}

	rows, _ := s.pool.Query(ctx, `
		SELECT * FROM (
			SELECT r.item, coalesce(r.rating, 1), r.time
			FROM covisit.user_ratings u, unnest(u.items, u.ratings, u.times) r (item, rating, time)
			WHERE u.dataset_id = $1 AND u.user_id = $2 ORDER BY r.time DESC NULLS LAST, r.item DESC LIMIT $3) newest
		ORDER BY item`, binaryResults, dataset, user, storelimits.HistoryLength)

	meter := historyMeter{reserve: reserve}
	err := eachRawRow(rows, "reading a user's newest ratings", func(row [][]byte) error {
		rating := Rating{Item: string(row[0]), Value: wire.Float8(row[1]), Time: wire.Time(row[2])}
		events = append(events, rating.inHistory())

		return meter.add(rating.inHistory())
	})
	return events, err
}

// appendKeptEvents appends the events of the user's rows in user_histories.
func (s *Store) appendKeptEvents(
	ctx context.Context, events []HistoryEvent, dataset int64, user string, stored storedHistory, reserve func(int64) error,
) ([]HistoryEvent, error) {
	if int64(len(stored.events)) == stored.eventBytes {
		const usualPackedBytes = 16

		return stored.events.unpack(slices.Grow(events, len(stored.events)/usualPackedBytes)), nil
	}

	if err := reserve(unpackedBytesPerByte * stored.eventBytes); err != nil {
		return nil, err
	}

	rows, _ := s.pool.Query(ctx, `
		SELECT events FROM covisit.user_histories WHERE dataset_id = $1 AND user_id = $2 ORDER BY batch`,
		binaryResults, dataset, user)
	err := eachRawRow(rows, "reading a user's history", func(row [][]byte) error {
		events = packedHistory(row[0]).unpack(events)
		return nil
	})
	return events, err
}

// appendRecentEvents appends the user's events from the dataset's last batches. Searching all of them would take a second
// for ten million events, at every request.
func (s *Store) appendRecentEvents(
	ctx context.Context, events []HistoryEvent, dataset int64, user string, reserve func(int64) error,
) ([]HistoryEvent, error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT `+batchArrays+` FROM (
			SELECT *, sum(size) OVER (ORDER BY number DESC) - size AS later
			FROM (SELECT * FROM covisit.event_batches WHERE dataset_id = $1 ORDER BY number DESC LIMIT $3) last) recent
		WHERE CASE WHEN later < $4 THEN $2 = ANY (users) END ORDER BY number`,
		binaryResults, dataset, user, recentBatches, recentEvents)

	var (
		batch  []Event
		packed packedHistory
	)
	meter := historyMeter{reserve: reserve}
	err := eachRawRow(rows, "searching the recent events for a user's", func(row [][]byte) error {
		batch = decodeEvents(batch, row)

		// Packing an event copies its texts, which would otherwise keep the whole batch in memory.
		for i := range batch {
			if batch[i].User != user {
				continue
			}

			event := batch[i].inHistory()
			packed = packed.append(event)
			if err := meter.add(event); err != nil {
				return err
			}
		}
		return nil
	})
	return packed.unpack(events), err
}

// A historyMeter reserves the memory of events that are read one at a time. The first few need no reservation.
type historyMeter struct {
	reserve    func(bytes int64) error
	unreserved int64
}

func (m *historyMeter) add(e HistoryEvent) error {
	const step = 256 << 10

	// A slice that grows takes up to twice its length.
	m.unreserved += 2 * (int64(unsafe.Sizeof(e)) + int64(len(e.Item)+len(e.Type)))
	if m.unreserved < step {
		return nil
	}

	bytes := m.unreserved
	m.unreserved = 0
	return m.reserve(bytes)
}
