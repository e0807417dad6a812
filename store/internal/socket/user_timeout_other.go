//go:build !linux

package socket

import (
	"syscall"
	"time"
)

// SetUserTimeout does nothing, since only Linux has such a timeout.
func SetUserTimeout(syscall.RawConn, time.Duration) error { return nil }
