package proctest

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Timeout bounds every wait, so that a hang fails with the server's log.
const Timeout = time.Minute

// Options says how `covisit serve` is run.
type Options struct {
	// Args follow "serve". They or Env must name a data folder or a database.
	Args []string
	// Env holds NAME=value pairs. None of covisit's variables is inherited.
	Env []string
	// DataLimit, unless 0, is the limit in bytes on the process's data, as `ulimit -d` sets it. On Linux, a server that
	// goes past it dies of "out of memory".
	DataLimit int64
}

// Server is a `covisit serve` process on a free loopback port. It is stopped when the test ends.
type Server struct {
	// URL is set by AwaitReady.
	URL string
	// Key, unless empty, is sent with each request of Do.
	Key string

	tb      testing.TB
	cmd     *exec.Cmd
	serving chan string   // receives the URL once the server has logged it
	exited  chan struct{} // closed once the process has ended and its log is complete

	mu  sync.Mutex
	log strings.Builder
}

// Start runs a server and waits until it is ready.
func Start(tb testing.TB, o Options) *Server {
	tb.Helper()
	s := Launch(tb, o)
	s.AwaitReady()
	return s
}

// Launch runs a server and returns at once.
func Launch(tb testing.TB, o Options) *Server {
	tb.Helper()
	command := append([]string{Binary(tb), "serve"}, o.Args...)
	if o.DataLimit != 0 {
		limitThenRun := fmt.Sprintf(`ulimit -d %d && exec "$@"`, o.DataLimit/1024)
		command = append([]string{"sh", "-c", limitThenRun, "sh"}, command...)
	}

	cmd := exec.CommandContext(tb.Context(), command[0], command[1:]...) //nolint:gosec // The test chooses the arguments.
	cmd.Env = environment(o.Env)

	// The end of the test stops the server gracefully, and kills it only if that takes too long.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = Timeout

	stderr, err := cmd.StderrPipe()
	require.NoError(tb, err)
	require.NoError(tb, cmd.Start())

	s := &Server{tb: tb, cmd: cmd, serving: make(chan string, 1), exited: make(chan struct{})}
	go s.follow(stderr)

	tb.Cleanup(func() {
		<-s.exited
		if tb.Failed() {
			tb.Logf("log of process %d:\n%s", cmd.Process.Pid, s.Log())
		}
	})
	return s
}

// environment returns a server's variables. It drops those of ours that could point the server at a real database.
func environment(extra []string) []string {
	inherited := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return strings.HasPrefix(pair, "COVISIT_") || strings.HasPrefix(pair, "DATABASE_URL=")
	})

	return slices.Concat(inherited, []string{"COVISIT_LISTEN=127.0.0.1:0", "COVISIT_LOG_FORMAT=json"}, extra)
}

// follow collects the server's log until the process ends, and watches it for the server's URL.
func (s *Server) follow(stderr io.Reader) {
	defer close(s.exited)

	lines := bufio.NewReader(stderr)
	for {
		line, err := lines.ReadBytes('\n')
		s.mu.Lock()
		s.log.Write(line)
		s.mu.Unlock()
		if err != nil {
			break
		}

		var entry struct {
			Message string `json:"msg"`
			URL     string `json:"url"`
		}
		if json.Unmarshal(line, &entry) == nil && entry.Message == "serving" {
			s.serving <- entry.URL
		}
	}

	_ = s.cmd.Wait() // Server.Wait reports the exit code.
}

// AwaitReady waits until a launched server answers /readyz with 200.
func (s *Server) AwaitReady() {
	s.tb.Helper()
	select {
	case s.URL = <-s.serving:
	case <-s.exited:
		require.FailNow(s.tb, "the server exited before it served")
	case <-time.After(Timeout):
		require.FailNow(s.tb, "the server did not start")
	}

	status, body := s.Do(http.MethodGet, "/readyz", nil)
	require.Equal(s.tb, http.StatusOK, status, body)
}

// Do sends a request and returns the answer.
func (s *Server) Do(method, path string, body io.Reader) (status int, answer string) {
	s.tb.Helper()
	ctx, cancel := context.WithTimeout(s.tb.Context(), Timeout)
	defer cancel()

	request, err := http.NewRequestWithContext(ctx, method, s.URL+path, body)
	require.NoError(s.tb, err)
	if s.Key != "" {
		request.Header.Set("Authorization", "Bearer "+s.Key)
	}

	response, err := http.DefaultClient.Do(request)
	require.NoError(s.tb, err)
	defer response.Body.Close()

	text, err := io.ReadAll(response.Body)
	require.NoError(s.tb, err)
	return response.StatusCode, string(text)
}

// Log returns what the server has written to its standard error so far.
func (s *Server) Log() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.String()
}

// PID returns the ID of the server's process.
func (s *Server) PID() int { return s.cmd.Process.Pid }

// Exited is closed once the process has ended.
func (s *Server) Exited() <-chan struct{} { return s.exited }

// Signal sends a signal and returns at once.
func (s *Server) Signal(signal os.Signal) {
	s.tb.Helper()
	require.NoError(s.tb, s.cmd.Process.Signal(signal))
}

// Wait returns the exit code, which is -1 if a signal ended the process.
func (s *Server) Wait() int {
	s.tb.Helper()
	select {
	case <-s.exited:
	case <-time.After(Timeout):
		require.FailNow(s.tb, "the server did not exit")
	}

	return s.cmd.ProcessState.ExitCode()
}

// Stop sends SIGTERM and requires a clean exit.
func (s *Server) Stop() {
	s.tb.Helper()
	s.Signal(syscall.SIGTERM)
	require.Zero(s.tb, s.Wait(), "exit code")
}

// Kill ends the server as kill -9 does.
func (s *Server) Kill() {
	s.tb.Helper()
	s.Signal(syscall.SIGKILL)
	s.Wait()
}
