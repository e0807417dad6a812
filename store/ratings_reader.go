package store

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/wire"
)

// RatingsReader reads all of a dataset's ratings for a job.
type RatingsReader struct {
	DatasetID int64
	// Rows is about how many there are.
	Rows int64

	tx pgx.Tx
}

// RatingColumns are one user's ratings as parallel slices.
type RatingColumns struct {
	Items  [][]byte
	Values []float64
	// Times is empty where none was asked for or is known, and otherwise zero for a rating without one.
	Times []time.Time
}

// Ratings returns a reader of the build's data.
func (b *Build) Ratings() RatingsReader {
	return RatingsReader{DatasetID: b.DatasetID, Rows: b.rowCounts[KindRatings], tx: b.tx}
}

// EachUser calls visit with each user's ratings, which are valid only during the call. Users come in order
// of ID, so that the same data gives the same results however it was uploaded.
func (r RatingsReader) EachUser(ctx context.Context, withTimes bool, visit func(RatingColumns)) error {
	if err := preferIndexOrder(ctx, r.tx); err != nil {
		return err
	}
	var user RatingColumns
	rows, _ := r.tx.Query(ctx, `
		SELECT items, ratings, CASE WHEN $2 THEN times END FROM covisit.user_ratings WHERE dataset_id = $1 ORDER BY user_id`,
		binaryResults, r.DatasetID, withTimes)
	return eachRaw(rows, func(row [][]byte) error {
		user.Items = slices.AppendSeq(user.Items[:0], wire.Elements(row[0]))
		user.Values = wire.AppendFloat8s(user.Values[:0], row[1])
		for len(user.Values) < len(user.Items) {
			user.Values = append(user.Values, 1)
		}
		user.Times = wire.Fill(user.Times[:0], row[2], func(t *time.Time, v []byte) { *t = wire.Time(v) })
		visit(user)
		return nil
	})
}
