package store

import "time"

// WithExpressLimit returns the Work with another limit for the builds in the express queue.
func (w Work) WithExpressLimit(limit time.Duration) Work {
	w.expressLimit = limit
	return w
}
