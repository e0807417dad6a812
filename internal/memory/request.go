package memory

import (
	"context"
	"sync"
	"sync/atomic"
)

type requestKey struct{}

// A request holds the reservations that must last until an answer has been sent. A slow client can take a minute
// over that, long after the function that made the answer has returned.
type request struct {
	budget *Budget
	// ended is for work that goes on after the answer, as under context.WithoutCancel, and so still finds the request.
	ended atomic.Bool

	mu           sync.Mutex
	reservations []*Reservation
}

// BeginRequest returns the context for one request. The caller must call end once the answer has been sent.
func (b *Budget) BeginRequest(ctx context.Context) (_ context.Context, end func()) {
	r := &request{budget: b}

	return context.WithValue(ctx, requestKey{}, r), r.end
}

func (r *request) end() {
	r.ended.Store(true)

	r.mu.Lock()
	defer r.mu.Unlock()

	for _, reservation := range r.reservations {
		reservation.Release()
	}
}

// ReleaseAfterRequest is Release for memory that goes into an answer. It takes effect when the request of ctx ends,
// or at once if ctx belongs to none or to one that has ended.
func (r *Reservation) ReleaseAfterRequest(ctx context.Context) {
	request, ok := ctx.Value(requestKey{}).(*request)
	if !ok {
		r.Release()
		return
	}

	request.mu.Lock()
	defer request.mu.Unlock()

	if request.ended.Load() {
		r.Release()
		return
	}

	request.reservations = append(request.reservations, r)
}

// unmeteredBytes is what a Meter lets through without a reservation. An ordinary request so never waits for memory.
const unmeteredBytes = 256 << 10

// A Meter reserves memory that a request takes a little at a time, until the request ends. It does nothing outside a
// request. It is not safe for concurrent use.
type Meter struct {
	// Purpose and Remedy are as for NewReservation.
	Purpose, Remedy string

	bytes       int64
	request     *request
	reservation *Reservation
}

// Add reserves that many bytes more.
func (m *Meter) Add(ctx context.Context, bytes int64) error {
	m.bytes += bytes
	if m.bytes <= unmeteredBytes {
		return nil
	}

	if m.reservation == nil {
		request, ok := ctx.Value(requestKey{}).(*request)
		if !ok {
			return nil
		}

		m.request = request
		m.reservation = request.budget.NewReservation(m.Purpose, m.Remedy)
		m.reservation.ReleaseAfterRequest(ctx)
	}

	err := m.reservation.Resize(ctx, m.bytes)

	// Once the request has ended, nothing else would give these bytes back.
	if m.request.ended.Load() {
		m.reservation.Release()
	}

	return err
}
