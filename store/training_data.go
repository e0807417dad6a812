package store

import (
	"context"
	"math"

	"github.com/covisit/covisit/store/internal/wire"
)

// EventRating is the type under which a rating appears among a user's events. Its value is the rating.
const EventRating = "rating"

// NoTime is the Micros of a rating that has no time.
const NoTime = math.MinInt64

// RowsOf returns about how many rows of a kind of data the dataset has.
func (b *Build) RowsOf(kind Kind) int64 { return b.rowCounts[kind] }

// EachNewestEvent calls visit with the dataset's events in the order of their arrival, but for impressions. If they are
// more than most, it takes only the newest batches that fit. An event's texts share memory with many others.
//
// After an error from visit, the rest are read and dropped. Cancelling the query would end the build's transaction.
func (b *Build) EachNewestEvent(ctx context.Context, most int64, visit func(user string, e HistoryEvent) error) error {
	const newest = `number IN (
		SELECT number FROM (
			SELECT number, sum(size) OVER (ORDER BY newest DESC, number DESC) AS with_newer
			FROM covisit.event_batches WHERE dataset_id = $1) batches
		WHERE with_newer <= $2::bigint)`

	rows, _ := b.tx.Query(ctx, `
		SELECT `+batchArrays+` FROM covisit.event_batches
		WHERE dataset_id = $1 AND `+b.ifTooMany(KindEvents, most, newest)+` ORDER BY number`, binaryResults, b.DatasetID, most)

	var events []Event
	return eachRawRow(rows, "reading event_batches", func(row [][]byte) error {
		events = decodeEvents(events, row)

		for i := range events {
			if err := visit(events[i].User, events[i].inHistory()); err != nil {
				return err
			}
		}
		return nil
	})
}

// EachNewestRating is EachNewestEvent for the ratings. If they are too many, it takes the users who rated last.
func (b *Build) EachNewestRating(ctx context.Context, most int64, visit func(user string, e HistoryEvent) error) error {
	const newest = `user_id IN (
		SELECT user_id FROM (
			SELECT user_id, sum(cardinality(items)) OVER (
				ORDER BY (SELECT max(time) FROM unnest(times) time) DESC NULLS LAST, user_id) AS with_newer
			FROM covisit.user_ratings WHERE dataset_id = $1) users
		WHERE with_newer <= $2::bigint)`

	rows, _ := b.tx.Query(ctx, `
		SELECT user_id, items, ratings, times FROM covisit.user_ratings
		WHERE dataset_id = $1 AND `+b.ifTooMany(KindRatings, most, newest), binaryResults, b.DatasetID, most)

	var ratings []Rating
	return eachRawRow(rows, "reading user_ratings", func(row [][]byte) error {
		user := string(row[0])
		ratings = decodeRatings(ratings, row[1], row[2], row[3])

		for _, rating := range ratings {
			if err := visit(user, rating.inHistory()); err != nil {
				return err
			}
		}
		return nil
	})
}

// ifTooMany returns a condition of SQL if the dataset has more rows of a kind than most, which it sees as $2. Otherwise it
// returns one that always holds, and costs nothing.
func (b *Build) ifTooMany(kind Kind, most int64, condition string) string {
	if b.rowCounts[kind] > most {
		return condition
	}
	return `$2::bigint IS NOT NULL`
}

func (r Rating) inHistory() HistoryEvent {
	event := HistoryEvent{Item: r.Item, Type: EventRating, Micros: NoTime, Value: r.Value}
	if !r.Time.IsZero() {
		event.Micros = r.Time.UnixMicro()
	}
	return event
}

// ratingsInHistory appends the ratings of a row of user_ratings, given its three arrays.
func ratingsInHistory(events []HistoryEvent, items, values, times []byte) []HistoryEvent {
	for _, rating := range decodeRatings(make([]Rating, 0, wire.Len(items)), items, values, times) {
		events = append(events, rating.inHistory())
	}
	return events
}
