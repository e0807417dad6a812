// Package usagetest compares what code reserves with what it holds on the heap. A test that uses it cannot be parallel.
package usagetest

import (
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
)

// slack is for the small things that nobody reserves.
const slack = 2 << 20

// A Recorder is the budget of one piece of work. It measures the live heap whenever the reserved bytes have moved much.
type Recorder struct {
	mu       sync.Mutex
	baseline int64

	reserved, reservedAtSample int64
	peakReserved, peakHeap     int64
	// excess is the most by which the heap has been larger than what was reserved.
	excess int64
}

// NewRecorder returns a Recorder that counts what is allocated from now on.
func NewRecorder() *Recorder { return &Recorder{baseline: LiveHeap()} }

// LiveHeap returns the bytes that are in use once garbage has been collected.
func LiveHeap() int64 {
	// The second collection empties the pools.
	runtime.GC()
	runtime.GC()

	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)

	return int64(stats.HeapAlloc)
}

// Allocated returns the bytes that work allocates, garbage included.
func Allocated(work func()) int64 {
	var before, after runtime.MemStats

	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)

	return int64(after.TotalAlloc - before.TotalAlloc)
}

// Reserve is a usage.Reserve that always succeeds.
func (r *Recorder) Reserve(bytes int64) error {
	r.mu.Lock()
	defer r.mu.Unlock()

	moved := max(r.reserved+bytes-r.reservedAtSample, r.reservedAtSample-r.reserved-bytes, r.reserved-r.reservedAtSample)
	if moved > r.peakReserved/8 {
		r.sample()
	}

	r.reserved += bytes
	r.peakReserved = max(r.peakReserved, r.reserved)

	return nil
}

// Sample measures the heap now.
func (r *Recorder) Sample() {
	r.mu.Lock()
	defer r.mu.Unlock()

	r.sample()
}

func (r *Recorder) sample() {
	heap := LiveHeap() - r.baseline

	r.reservedAtSample = r.reserved
	r.peakHeap = max(r.peakHeap, heap)
	r.excess = max(r.excess, heap-r.reserved)
}

// Reserved returns what is reserved now.
func (r *Recorder) Reserved() int64 {
	r.mu.Lock()
	defer r.mu.Unlock()

	return r.reserved
}

// Check fails the test if the heap outgrew what was reserved, or if the most that was reserved is more than so many
// times the largest heap. Samples miss the moments at which a buffer is being copied, which reservations must cover.
func (r *Recorder) Check(t *testing.T, times float64) {
	t.Helper()

	r.mu.Lock()
	defer r.mu.Unlock()

	t.Logf("reserved %.1f MB at most, measured %.1f MB", float64(r.peakReserved)/1e6, float64(r.peakHeap)/1e6)
	assert.LessOrEqual(t, r.excess, slack+r.peakHeap/10, "the heap outgrew the reservation")
	assert.LessOrEqual(t, float64(r.peakReserved), slack+times*float64(r.peakHeap), "far too much was reserved")
}
