//go:build !linux

package faults

import (
	"testing"

	"github.com/covisit/covisit/internal/testkit/proctest"
)

var linuxFaults []fault

type disk struct{ dir string }

func newDisk(t *testing.T) disk {
	t.Helper()
	return disk{proctest.DataDir(t)}
}

func isolated(run func() int) int { return run() }
