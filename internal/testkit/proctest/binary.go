// Package proctest runs the covisit program in real processes, for tests of what a signal, a crash or a second server
// does. Start at [Start]. It also gives such tests a Redis server and a TLS certificate.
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

	binary = sync.OnceValues(func() (string, error) { return build(dir) })

	return pgtest.Main(m)
}

// build compiles covisit into a folder, and returns the program's path.
func build(dir string) (string, error) {
	path := filepath.Join(dir, "covisit")

	//nolint:gosec // The path is our own temporary folder.
	cmd := exec.CommandContext(context.Background(), "go", "build", "-buildvcs=false", "-ldflags=-s", "-o", path,
		"github.com/covisit/covisit/cmd/covisit")
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building covisit: %w\n%s", err, output)
	}

	return path, nil
}

// DataDir returns a folder for --data-dir, which is removed when the test ends. A test's own TempDir will not do: when
// tests run as root, it is closed to the account that Postgres runs as.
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
