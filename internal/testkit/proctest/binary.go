// Package proctest runs the covisit program in real processes, for tests of what a signal, a crash or a second server does.
//
//	func TestMain(m *testing.M) { os.Exit(proctest.Main(m)) }
package proctest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/pgtest"
)

// binary is set by Main, and builds the program on its first call.
var binary func() (path string, err error)

// Main runs the tests and returns their exit code. It includes pgtest.Main.
func Main(m *testing.M) int {
	dir, err := os.MkdirTemp("", "proctest-")
	if err != nil {
		fmt.Fprintln(os.Stderr, "proctest:", err)
		return 1
	}
	defer os.RemoveAll(dir)
	binary = sync.OnceValues(func() (string, error) {
		path := filepath.Join(dir, "covisit")
		//nolint:gosec // The path is our own temporary folder.
		build := exec.CommandContext(context.Background(), "go", "build", "-buildvcs=false", "-ldflags=-s", "-o", path,
			"github.com/covisit/covisit/cmd/covisit")
		if output, err := build.CombinedOutput(); err != nil {
			return "", fmt.Errorf("build covisit: %w\n%s", err, output)
		}
		return path, nil
	})
	return pgtest.Main(m)
}

// DataDir returns a folder for --data-dir. A test's own TempDir is closed to the account that Postgres runs as under root.
func DataDir(tb testing.TB) string {
	tb.Helper()
	dir, err := os.MkdirTemp("", "proctest-data-") //nolint:usetesting // See above.
	require.NoError(tb, err)
	tb.Cleanup(func() { require.NoError(tb, os.RemoveAll(dir)) })
	return dir
}

// Binary returns the path of the program.
func Binary(tb testing.TB) string {
	tb.Helper()
	require.NotNil(tb, binary, "call proctest.Main from this package's TestMain")
	path, err := binary()
	require.NoError(tb, err)
	return path
}
