package feedback

import (
	"cmp"
	"math"
	"time"
)

// A moment places an event among a user's others.
type moment struct {
	// micros is the event's time, in Unix microseconds.
	micros int64
	// arrival counts the events that the record had been given, this one included. Of equal times, the later is the newer.
	arrival int64
}

// never is after every event.
var never = moment{micros: math.MaxInt64}

func (m moment) compare(other moment) int {
	return cmp.Or(cmp.Compare(m.micros, other.micros), cmp.Compare(m.arrival, other.arrival))
}

func earlier(a, b moment) moment {
	if b.compare(a) < 0 {
		return b
	}

	return a
}

// latestMicros returns the last time that the event's own may stand for, which is later if that is in whole seconds.
func (m moment) latestMicros() int64 {
	const second = int64(time.Second / time.Microsecond)

	if m.micros%second == 0 {
		return m.micros + second - 1
	}

	return m.micros
}

// mayFollow reports whether a purchase at this moment comes after another event. Shops often keep whole seconds, and such
// a purchase must not seem to come before a click that the server has timed within the same second.
func (m moment) mayFollow(other moment) bool {
	if m.micros == other.micros {
		return m.arrival > other.arrival
	}

	return m.latestMicros() >= other.micros
}

// isWithin reports whether an event counts in an experiment that has this end. One that had come by then stays counted,
// whatever its time, and one that comes later counts if it is surely older.
func (m moment) isWithin(end moment) bool {
	return m.arrival <= end.arrival || m.latestMicros() <= end.micros
}
