//go:build !linux

package faults

import (
	"testing"

	"github.com/covisit/covisit/internal/testkit/proctest"
)

// Only Linux lets a test have a small disk of its own.
var diskFaults []fault

type disk struct{ dir string }

func newDisk(t *testing.T) disk {
	t.Helper()
	return disk{proctest.DataDir(t)}
}

func isolated(run func() int) int { return run() }
