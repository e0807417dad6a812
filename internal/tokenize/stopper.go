package tokenize

import "context"

// A stopper ends one worker's loops early, when its context ends or its memory cannot be reserved. A batch is usually
// scanned in a moment, but a text with no place to cut it is one batch, however long.
type stopper struct {
	ctx   context.Context
	steps uint16
	err   error
}

// goesOn is called for each step of a loop, and reports whether to take it.
func (s *stopper) goesOn() bool {
	s.steps++
	if s.steps == 0 {
		s.check()
	}

	return s.err == nil
}

func (s *stopper) check() { s.stopOn(s.ctx.Err()) }

// stopOn stops the loops if err is not nil, and reports whether they are stopped.
func (s *stopper) stopOn(err error) bool {
	if s.err == nil {
		s.err = err
	}

	return s.err != nil
}
