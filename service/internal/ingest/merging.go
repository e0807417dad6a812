package ingest

import (
	"iter"

	"github.com/covisit/covisit/internal/memory"
)

// NewMergeReservation returns a reservation for the stored rows that an upload is merged with. The smallest upload can
// name the largest of those. Pass it to ReleasingBetween.
func (up *Uploader) NewMergeReservation() *memory.Reservation {
	return up.budget.NewReservation("Merging the upload with the stored data", "Send it in smaller parts")
}

// ReleasingBetween yields rows, and releases a reservation after each. The store merges a chunk of rows at a time, and
// has written one before it asks for the next row. The caller must release the reservation for the last chunk.
func ReleasingBetween[Row any](rows iter.Seq2[Row, error], reservation *memory.Reservation) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		for row, err := range rows {
			if !yield(row, err) {
				return
			}

			reservation.Release()
		}
	}
}
