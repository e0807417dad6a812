// Package progress helps a job report how far it has got, as a share from 0 to 1.
package progress

import "iter"

// Stage returns the progress function for one stage of a job. As the stage goes from 0 to 1, the job goes from one
// share to the other.
func Stage(report func(done float64), from, to float64) func(done float64) {
	return func(done float64) { report(from + (to-from)*min(done, 1)) }
}

// Share returns how much of a total is done. The total may be an estimate, and may be 0.
func Share[Count int | int64](done Count, total int64) float64 {
	return float64(done) / float64(max(total, 1))
}

// Rows yields row(0) to row(count-1), and reports the share that it has yielded.
func Rows[Row any](count int, report func(done float64), row func(number int32) Row) iter.Seq[Row] {
	return func(yield func(Row) bool) {
		for number := range int32(count) {
			report(float64(number) / float64(count))

			if !yield(row(number)) {
				return
			}
		}
	}
}
