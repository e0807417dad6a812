// Package panics keeps a bug in one piece of work from killing the server.
package panics

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// Err is in the chain of every error that was a panic.
var Err = errors.New("panic")

// Catch calls work, and returns any panic as an error that holds the stack. It is for goroutines of our own, where
// neither the HTTP server nor the job queue would recover.
func Catch(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v\n%s", Err, cause, debug.Stack())
		}
	}()

	return work()
}
