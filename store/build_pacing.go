package store

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/covisit/covisit/store/internal/jobs"
	"github.com/covisit/covisit/store/internal/pg"
)

// This file decides when a build starts. Every build is followed by a cooldown in proportion to its cost, and while
// writes keep coming, the next one waits for its end. It starts sooner if the writes pause, if somebody waits for it,
// or once it has been put off for the dataset's max_stale_seconds.

const (
	// A cooldown is the longest of four durations. The first is cooldownFactor times the build's duration.
	cooldownFactor = 4
	// The second and third hold a model under steady writes to these rates of reading data and of writing results,
	// whatever its size. Unlike a duration, they do not grow when the machine is busy.
	rowsReadPerSecond     = 3_000
	bytesWrittenPerSecond = 150_000
	// The fourth is for the job's own cost.
	shortestCooldown = time.Second

	// Writes count as having paused after pauseFactor times the longest recent gap between them, but no sooner than
	// after shortestPause. So a trickle does not count as paused between its writes, even if they come at random.
	pauseFactor   = 3
	shortestPause = 2 * time.Second
	// streakTimeout is the gap that ends a streak of writes. It is also the half-life of the longest gap's memory.
	streakTimeout = 5 * time.Minute
	// loneWrites is how many writes at the start of a streak count as lone ones, and not yet as a trickle.
	loneWrites = 3
)

// A priority says how long a build may be put off.
type priority int

const (
	// paced is that of a write which nobody waits for.
	paced priority = iota
	// prompt is that of an erasure, whose cooldown counts only the last build's duration.
	prompt
	// urgent is that of a build which somebody waits for. It skips the cooldown, and the back-off after a failure.
	urgent
)

func writePriority(isAwaited bool) priority {
	if isAwaited {
		return urgent
	}
	return paced
}

func erasurePriority(isAwaited bool) priority {
	if isAwaited {
		return urgent
	}
	return prompt
}

// maxStale is the setting max_stale_seconds for a model m, as an interval in SQL. Package settings has the same default.
const maxStale = `(
	SELECT make_interval(secs => coalesce((settings ->> 'max_stale_seconds')::float8, 300))
	FROM covisit.datasets WHERE id = m.dataset_id)`

// buildDueAt is, in SQL, when the newest job of a model m may start. greatest and least pass over NULLs.
var buildDueAt = fmt.Sprintf(`CASE WHEN m.job_urgent THEN m.job_queued_at ELSE greatest(m.backoff_until, least(
	greatest(m.min_cooldown_until, least(m.cooldown_until, m.writes_pause_at)),
	CASE WHEN m.job_prompt THEN coalesce(m.built_at + %d * m.build_duration, m.job_queued_at) END,
	m.job_queued_at + %s)) END`, cooldownFactor, maxStale)

// cooldownAfter returns the cooldown that follows the build.
func (b *Build) cooldownAfter(outcome Outcome, took time.Duration) time.Duration {
	// A model that asks for a cooldown of its own is built step by step, so its size says little of a build's cost.
	if outcome.Rest > 0 {
		return max(cooldownFactor*took, outcome.Rest)
	}

	reading := time.Duration(b.inputRows) * (time.Second / rowsReadPerSecond)
	writing := time.Duration(b.resultBytes) * (time.Second / bytesWrittenPerSecond)
	return max(cooldownFactor*took, reading, writing, shortestCooldown)
}

// A streak describes the recent writes to a model's inputs that nobody waited for.
type streak struct {
	// writes counts them, up to one more than loneWrites. It is 0 if there has never been one.
	writes int
	// longestGap is the longest time between two of them. It fades as time passes.
	longestGap time.Duration
}

// pause returns how long after the streak's last write it counts as having paused.
func (s streak) pause() time.Duration {
	return max(pauseFactor*s.longestGap, shortestPause)
}

// add returns the streak with one more write, which came gap after the last. It also returns how long to wait for
// a further write before building, which is 0 for a lone one. wasFresh says that all earlier writes had been built.
func (s streak) add(gap time.Duration, wasFresh bool) (_ streak, wait time.Duration) {
	if s.writes == 0 || gap >= streakTimeout {
		return streak{writes: 1}, 0
	}

	faded := time.Duration(float64(s.longestGap) * math.Exp2(-gap.Seconds()/streakTimeout.Seconds()))
	next := streak{writes: min(s.writes, loneWrites) + 1, longestGap: max(gap, faded)}

	switch {
	case gap > s.pause() || (next.writes <= loneWrites && wasFresh):
		return next, 0
	case next.writes <= loneWrites:
		return next, shortestPause
	default:
		return next, next.pause()
	}
}

// These fragments of SQL are about a build job, which they see as job.
const (
	// ofJob holds of its model m.
	ofJob = `m.dataset_id = (job.args ->> 'dataset_id')::bigint AND m.name = coalesce(job.args ->> 'model', job.args ->> 'kind')`
	// modelIsIdle holds unless a worker has another job of that model m.
	modelIsIdle = `NOT EXISTS (SELECT FROM ` + jobs.RunningSQL + ` job WHERE job.kind = '` + buildJob + `' AND ` + ofJob + `)`
)

// wakeDueBuilds starts the builds that may start sooner than their jobs were scheduled for: because the writes have
// paused, max_stale_seconds has been lowered, or the build before has ended. So a write need not reschedule a job,
// and a job need not poll. It looks at the builds of one dataset or, for nil, of all.
func wakeDueBuilds(ctx context.Context, db pg.DB, dataset *int64) error {
	return jobs.WakeIf(ctx, db, buildJob, dataset, `(
		SELECT m.job_id = job.id AND NOT m.job_started AND `+buildDueAt+` <= now() AND `+modelIsIdle+`
		FROM covisit.models m WHERE `+ofJob+`)`)
}
