package spark

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestPatienceRunsOutOnlyWithoutProgress(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		report  func(minute int) progress
		runsOut bool
	}{
		"no workers":       {func(int) progress { return progress{} }, true},
		"workers are lost": {func(minute int) progress { return progress{running: int64(max(3-minute, 0))} }, true},
		"a long task":      {func(int) progress { return progress{running: 1} }, false},
		"short tasks":      {func(minute int) progress { return progress{stages: 1, stagesDone: float64(minute) / 100} }, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			const patience = 10 * time.Minute
			ranOut := make(chan struct{}, 30)
			idle := time.AfterFunc(patience, func() { ranOut <- struct{}{} })
			defer idle.Stop()
			watch := watchIdling(idle, patience)
			for minute := range 30 {
				watch(c.report(minute))
				time.Sleep(time.Minute)
			}
			assert.Equal(t, c.runsOut, len(ranOut) > 0, name)
		})
	}
}
