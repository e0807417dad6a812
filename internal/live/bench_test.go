package live_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/covisit/covisit/internal/live"
)

const horizonEvents = 1_000_000

// stream makes up a million events a horizon: ever-new users, 200 at a time, who each play about five
// of 100,000 items, the item of rank r with a chance of about 1/r.
type stream struct {
	*live.Counter
	random     *rand.Rand
	ranks      []int32
	sent       int64
	user, item []byte
}

func newStream(o live.Options) *stream {
	s := &stream{Counter: live.NewCounter(o), random: rand.New(rand.NewPCG(1, 2)), ranks: make([]int32, 1<<20)}
	for i := range s.ranks {
		s.ranks[i] = int32(math.Pow(100_000, s.random.Float64()))
	}
	return s
}

func (s *stream) second() int64 { return s.sent * defaults.HorizonSeconds / horizonEvents }

func (s *stream) send(events int) *stream {
	for range events {
		s.user = strconv.AppendInt(append(s.user[:0], "viewer-"...), s.sent/1000*200+s.random.Int64N(200), 10)
		s.item = strconv.AppendInt(append(s.item[:0], "video-"...), int64(s.ranks[s.sent%int64(len(s.ranks))]), 10)
		s.Add(s.user, s.item, s.second())
		s.sent++
	}
	return s
}

func heapBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// BenchmarkAdd runs on a full horizon, so it pays for subtracting too, and reports the heap at that size.
func BenchmarkAdd(b *testing.B) {
	repeats := defaults
	repeats.RepeatSeconds = 600
	support := defaults
	support.MinSupport = 1

	for _, tc := range []struct {
		name    string
		options live.Options
	}{{"defaults", defaults}, {"repeats", repeats}, {"support=1", support}} {
		b.Run(tc.name, func(b *testing.B) {
			s := newStream(tc.options)
			before := heapBytes()
			s.send(horizonEvents)
			for b.Loop() {
				s.send(1)
			}

			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "events/s")
			b.ReportMetric((heapBytes()-before)/1e6, "heap-MB")
			b.ReportMetric(float64(s.Size().Bytes)/1e6, "estimated-MB")
		})
	}
}

// BenchmarkWindowEnd times single calls over one window's worth of events an iteration.
func BenchmarkWindowEnd(b *testing.B) {
	s := newStream(defaults).send(horizonEvents)
	var longest, crossing time.Duration
	for b.Loop() {
		for window := s.second() / defaults.WindowSeconds; s.second()/defaults.WindowSeconds == window; {
			began := time.Now()
			s.send(1)
			longest = max(longest, time.Since(began))
		}
		began := time.Now()
		s.send(1)
		crossing += time.Since(began)
	}

	b.ReportMetric(float64(crossing.Microseconds())/float64(b.N), "µs/crossing-add")
	b.ReportMetric(float64(longest.Microseconds()), "µs/longest-other-add")
}

func BenchmarkTidy(b *testing.B) {
	s := newStream(defaults)
	for more := false; b.Loop(); more = s.Tidy() {
		if !more {
			b.StopTimer()
			s.send(horizonEvents)
			s.sent += 2 * horizonEvents
			s.Advance(s.second())
			b.StartTimer()
		}
	}
}

func BenchmarkRead(b *testing.B) {
	s := newStream(defaults).send(horizonEvents)
	for user, items := range map[string]int{"casual": 5, "avid": 5000} {
		for i := range items {
			event{user, fmt.Sprint("video-", 1+i*7), s.second()}.addTo(s.Counter)
		}
	}

	ten := live.Query{Limit: 10}
	run := func(name string, read func()) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				read()
			}
		})
	}

	for _, state := range []string{"tidy", "pending"} {
		run(state+"/Related/rank=1", func() { s.Related("video-1", live.ByRelatedness, ten) })
		run(state+"/Related/rank=1000", func() { s.Related("video-1000", live.ByRelatedness, ten) })
		run(state+"/Trending", func() { s.Trending(ten) })
		run(state+"/UpNext/casual/hops=2", func() { s.UpNext("casual", 2, ten) })
		run(state+"/UpNext/casual/hops=3", func() { s.UpNext("casual", 3, ten) })
		run(state+"/UpNext/avid/hops=3", func() { s.UpNext("avid", 3, ten) })
		run(state+"/Snapshot", func() { s.Snapshot() })

		snapshot := s.Snapshot()
		run(state+"/EachRelated", func() {
			for _, related := range snapshot.EachRelated() {
				related(ten)
			}
		})

		// One window expires, so that the second round's reads have pending baskets to subtract.
		s.Advance(s.second() + defaults.WindowSeconds)
	}
}
