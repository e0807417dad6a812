package compute

import (
	"sync"
	"sync/atomic"
)

// progress is told the fraction done of some work. It may be nil.
type progress func(done float64)

// report calls p, unless it is nil.
func (p progress) report(done float64) {
	if p != nil {
		p(done)
	}
}

// part returns the progress of the part that runs between two fractions of the work.
func (p progress) part(from, to float64) progress {
	if p == nil {
		return nil
	}

	return func(done float64) { p(from + done*(to-from)) }
}

// step returns the progress of one of several equal steps, which are numbered from 0.
func (p progress) step(index, steps int) progress {
	return p.part(float64(index)/float64(steps), float64(index+1)/float64(steps))
}

// inPercents passes on only whole percents that rise. It stops at 99, and leaves reporting the end to the caller.
func (p progress) inPercents() progress {
	if p == nil {
		return nil
	}

	reported := 0
	return func(done float64) {
		percent := min(int(done*100), 99)
		if percent > reported {
			reported = percent
			p(float64(percent) / 100)
		}
	}
}

// progressMeter adds up the work of several goroutines. It reports a rising fraction below 1, one call at a time,
// and at most once for each percent.
type progressMeter struct {
	report progress
	total  int64
	done   atomic.Int64

	reporting sync.Mutex
	reported  int64 // percent
}

// advance records that work of the given cost is done.
func (m *progressMeter) advance(cost int64) {
	if m.report == nil {
		return
	}

	percent := m.done.Add(cost) * 100 / m.total

	// Skipping a report rather than waiting means that a slow one holds up only the worker that makes it.
	if !m.reporting.TryLock() {
		return
	}
	defer m.reporting.Unlock()

	if percent > m.reported && percent < 100 {
		m.reported = percent
		m.report(float64(percent) / 100)
	}
}
