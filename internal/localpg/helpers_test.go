package localpg

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	embeddedpostgres "github.com/fergusstrange/embedded-postgres/v2"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

const (
	parentDirVariable = "LOCALPG_TEST_PARENT_DIR"
	waitTimeout       = time.Minute
)

func TestMain(m *testing.M) {
	if dir := os.Getenv(parentDirVariable); dir != "" {
		if err := actAsParent(dir); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		return
	}
	os.Exit(m.Run())
}

// actAsParent stands in for covisit: it prints the URL, and serves until its input ends.
func actAsParent(dir string) error {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	go func() {
		<-interrupts
		fmt.Println("draining")
	}()

	server, err := start(context.Background(), Options{Dir: dir}, installedOnly())
	if err != nil {
		return err
	}
	fmt.Println(server.URL())

	_, err = io.Copy(io.Discard, os.Stdin)
	stopErr := server.Stop()

	return errors.Join(err, stopErr)
}

// installedOnly keeps the tests off the network.
func installedOnly() source {
	return source{folders: systemSource().folders, download: noProvider(), cache: noProvider()}
}

func noProvider() embeddedpostgres.ProviderFunc {
	return func(context.Context, embeddedpostgres.BinaryRequest) (*embeddedpostgres.Installation, error) {
		return nil, errors.New("this test downloads nothing")
	}
}

func mustStart(t *testing.T, opts Options) *Server {
	t.Helper()
	server, err := start(t.Context(), opts, installedOnly())
	require.NoError(t, err)
	t.Cleanup(func() { _ = server.Stop() })
	return server
}

func connect(t *testing.T, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close(context.Background()) })
	return conn
}

func query(t *testing.T, url, sql string) (answer string) {
	t.Helper()
	conn := connect(t, url)
	defer conn.Close(t.Context())
	require.NoError(t, conn.QueryRow(t.Context(), sql).Scan(&answer))
	return answer
}

func addNote(t *testing.T, url, note string) {
	t.Helper()
	conn := connect(t, url)
	_, err := conn.Exec(t.Context(), "CREATE TABLE IF NOT EXISTS notes (id serial, note text)")
	require.NoError(t, err)
	_, err = conn.Exec(t.Context(), "INSERT INTO notes (note) VALUES ($1)", note)
	require.NoError(t, err)
}

func notes(t *testing.T, url string) string {
	t.Helper()
	return query(t, url, "SELECT string_agg(note, ', ' ORDER BY id) FROM notes")
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func postgresPID(t *testing.T, dir string) int {
	t.Helper()
	first, _, _ := strings.Cut(readFile(t, filepath.Join(dir, clusterName, "postmaster.pid")), "\n")
	pid, err := strconv.Atoi(first)
	require.NoError(t, err)
	return pid
}

// parent is another process that runs a server, in a process group as a terminal would give it.
type parent struct {
	*exec.Cmd
	input  io.Closer
	output *bufio.Scanner
}

func startParent(t *testing.T, dir string, adjust ...func(*exec.Cmd)) parent {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)

	cmd := exec.Command(self)
	cmd.Env = append(os.Environ(), parentDirVariable+"="+dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	for _, apply := range adjust {
		apply(cmd)
	}

	input, err := cmd.StdinPipe()
	require.NoError(t, err)
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)

	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		input.Close()
		_ = cmd.Wait()
	})

	return parent{Cmd: cmd, input: input, output: bufio.NewScanner(output)}
}

func (p parent) line(t *testing.T) string {
	t.Helper()
	require.True(t, p.output.Scan(), "the parent ended")
	return p.output.Text()
}

func (p parent) url(t *testing.T) string {
	t.Helper()
	url := p.line(t)
	require.Contains(t, url, "postgres:///")
	return url
}

func (p parent) stop(t *testing.T) {
	t.Helper()
	require.NoError(t, p.input.Close())
	require.NoError(t, p.Wait())
}
