// Package broadcast wakes every goroutine that waits for something to change. It does what sync.Cond does, but
// through a channel, so that a waiter can also select on a context or a timer.
package broadcast

import "sync"

// Signal can be sent any number of times. The zero value is ready to use.
type Signal struct {
	mu   sync.Mutex
	next chan struct{}
}

// Listen returns a channel that the next Send closes. Call it before looking at the state that the signal is
// about, or a change between the look and the call goes unnoticed.
func (s *Signal) Listen() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()

	if s.next == nil {
		s.next = make(chan struct{})
	}

	return s.next
}

// Send wakes all who are listening.
func (s *Signal) Send() {
	s.mu.Lock()
	defer s.mu.Unlock()

	if s.next != nil {
		close(s.next)
		s.next = nil
	}
}
