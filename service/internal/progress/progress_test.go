package progress_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/covisit/covisit/service/internal/progress"
)

func TestAStageStaysWithinItsShareOfTheJob(t *testing.T) {
	t.Parallel()

	var reported []float64
	stage := progress.Stage(func(done float64) { reported = append(reported, done) }, 0.25, 0.75)

	rows := slices.Collect(progress.Rows(2, stage, func(number int32) int32 { return 10 + number }))
	stage(progress.Share(7, 0)) // The total was estimated too low.

	assert.Equal(t, []int32{10, 11}, rows)
	assert.Equal(t, []float64{0.25, 0.5, 0.75}, reported)
}
