package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/internal/testkit/proctest"
)

const (
	ratingsPath         = "/v1/datasets/demo/ratings"
	recommendationsPath = "/v1/datasets/demo/users/u3/recommendations"
	pollInterval        = 10 * time.Millisecond
)

func TestMain(m *testing.M) { os.Exit(proctest.Main(m)) }

func onDatabase(url string) proctest.Options {
	return proctest.Options{Args: []string{"--database-url", url}}
}

func example(t *testing.T) string {
	t.Helper()
	file, err := os.ReadFile("../../examples/ratings.csv")
	require.NoError(t, err)
	return string(file)
}

func uploadExample(t *testing.T, s *proctest.Server) {
	t.Helper()
	status, body := s.Do(http.MethodPost, ratingsPath+"?wait=true", strings.NewReader(example(t)))
	require.Equal(t, http.StatusOK, status, body)
}

func requireExampleAnswer(t *testing.T, s *proctest.Server) {
	t.Helper()
	status, body := s.Do(http.MethodGet, recommendationsPath, nil)
	require.Equal(t, http.StatusOK, status, body)
	type scored struct {
		Item  string  `json:"item"`
		Score float64 `json:"score"`
	}

	var answer struct {
		Results []scored `json:"results"`
	}

	require.NoError(t, json.Unmarshal([]byte(body), &answer))
	require.Equal(t, []scored{{"i103", 24.5}, {"i102", 18.5}, {"i106", 16.5}}, answer.Results, body)
}

func TestEmbeddedPostgresServesOneServerAndSurvivesAKill(t *testing.T) {
	t.Parallel()
	options := proctest.Options{Args: []string{"--data-dir", proctest.DataDir(t)}}
	s := proctest.Start(t, options)
	uploadExample(t, s)
	requireExampleAnswer(t, s)

	second := proctest.Launch(t, options)
	assert.Equal(t, 1, second.Wait())
	assert.Contains(t, second.Log(), "is in use by another covisit")
	requireExampleAnswer(t, s)

	_, jobs := s.Do(http.MethodGet, "/v1/jobs", nil)
	s.Kill()
	s = proctest.Start(t, options)
	requireExampleAnswer(t, s)
	_, jobsAfter := s.Do(http.MethodGet, "/v1/jobs", nil)
	assert.Equal(t, jobs, jobsAfter, "nothing is built again")
	s.Stop()
}

func TestSIGTERMLetsAnUploadFinish(t *testing.T) {
	t.Parallel()
	options := onDatabase(pgtest.URL(t))
	s := proctest.Start(t, options)
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(s.URL, "http://"))
	require.NoError(t, err)
	defer conn.Close()
	require.NoError(t, conn.SetDeadline(time.Now().Add(proctest.Timeout)))
	answers := bufio.NewReader(conn)
	nextStatus := func() int {
		response, err := http.ReadResponse(answers, nil)
		require.NoError(t, err)
		defer response.Body.Close()
		return response.StatusCode
	}

	// "100 Continue" says that the handler has begun to read.
	file := example(t)
	_, err = fmt.Fprintf(conn, "POST %s?wait=true HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", ratingsPath, len(file))
	require.NoError(t, err)
	require.Equal(t, http.StatusContinue, nextStatus())
	s.Signal(syscall.SIGTERM)
	require.Eventually(t, func() bool { return strings.Contains(s.Log(), "shutting down") }, proctest.Timeout, pollInterval)
	_, err = io.WriteString(conn, file)
	require.NoError(t, err)
	assert.Equal(t, http.StatusAccepted, nextStatus())
	assert.Zero(t, s.Wait())

	requireExampleAnswer(t, proctest.Start(t, options))
}

func TestVariablesStandInForFlags(t *testing.T) {
	t.Parallel()
	dir := proctest.DataDir(t)
	// An empty variable, as a compose file passes on an unset one, counts as unset.
	s := proctest.Start(t, proctest.Options{Env: []string{
		"DATABASE_URL=" + pgtest.URL(t), "COVISIT_DATABASE_URL=", "COVISIT_LOG_LEVEL=", "COVISIT_DATA_DIR=" + dir,
	}})
	assert.NotContains(t, s.Log(), "embedded Postgres")

	taken := strings.TrimPrefix(s.URL, "http://")
	second := proctest.Launch(t, proctest.Options{Env: []string{"COVISIT_LISTEN=" + taken, "COVISIT_DATA_DIR=" + dir}})
	assert.Equal(t, 1, second.Wait())
	assert.Contains(t, second.Log(), taken)
	assert.Contains(t, second.Log(), "choose another address with --listen")
}

func TestTheDemoAndTheCommandsWorkThroughTheBinary(t *testing.T) {
	t.Parallel()
	s := proctest.Start(t, withFlags(pgtest.URL(t), "--demo"))
	run := func(t *testing.T, args ...string) (string, int) {
		t.Helper()
		command := exec.CommandContext(t.Context(), proctest.Binary(t), args...)
		command.Env = []string{"COVISIT_URL=" + s.URL, "COVISIT_LIMIT=0"} // Only serve reads its flags from variables.
		output, _ := command.CombinedOutput()
		return string(output), command.ProcessState.ExitCode()
	}

	await(t, "the demo", func() bool {
		output, code := run(t, "recommend", "made-up-demo", "u1")
		return code == 0 && strings.Contains(output, "model")
	})
	await(t, "the demo's shop", func() bool {
		output, code := run(t, "for-you", "made-up-shop", "u1")
		return code == 0 && strings.Contains(output, "model")
	})

	for name, c := range map[string]struct {
		line     string
		exitCode int
	}{
		"no command":        {"", 0},
		"version":           {"version", 0},
		"help":              {"import --help", 0},
		"missing arguments": {"recommend", 2},
		"a missing dataset": {"recommend absent u1", 5},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			output, code := run(t, strings.Fields(c.line)...)
			assert.Equal(t, c.exitCode, code, output)
			assert.Contains(t, output, "covisit")
		})
	}
}
