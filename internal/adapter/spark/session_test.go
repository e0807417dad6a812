package spark

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestTheIdleTimerFiresOnlyWithoutProgress(t *testing.T) {
	t.Parallel()

	for name, c := range map[string]struct {
		report func(minute int) progress
		fires  bool
	}{
		"no workers": {
			report: func(int) progress { return progress{} },
			fires:  true,
		},
		"workers are lost": {
			report: func(minute int) progress { return progress{runningTasks: int64(max(3-minute, 0))} },
			fires:  true,
		},
		"a long task": {
			report: func(int) progress { return progress{runningTasks: 1} },
			fires:  false,
		},
		"short tasks": {
			report: func(minute int) progress { return progress{stagesStarted: 1, stagesDone: float64(minute) / 100} },
			fires:  false,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			synctest.Test(t, func(t *testing.T) {
				var fired atomic.Bool
				idle := startIdleTimer(10*time.Minute, func() { fired.Store(true) })
				defer idle.stop()

				for minute := range 30 {
					idle.observe(c.report(minute))
					time.Sleep(time.Minute)
				}

				assert.Equal(t, c.fires, fired.Load())
			})
		})
	}
}
