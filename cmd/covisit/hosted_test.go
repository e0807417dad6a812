package main

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/covisit/covisit/internal/adapter/kafka/kafkatest"
	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/internal/testkit/proctest"
)

// These tests run the server on Postgres as providers offer it: behind a pooler, by an elaborate URL, over a network.

// contents returns the lists and exports of storeEveryKind's data, none of which names a time or a version.
func contents(t *testing.T, s *proctest.Server) map[string]string {
	t.Helper()
	got := map[string]string{}
	for table := range strings.FieldsSeq(`all/ratings all/items all/dishes all/texts all/events all/cooccurrence
		all/recommendations all/word-pairs all/top-restaurants all/related cosine/recommendations`) {
		got[table] = send(t, s, http.MethodGet, strings.Replace(table, "/", "/export/", 1), "")
	}
	return got
}

func TestEverythingWorksBehindPgBouncer(t *testing.T) {
	t.Parallel()
	direct := proctest.Start(t, onDatabase(pgtest.URL(t)))
	storeEveryKind(t, direct)

	const sessions = 10
	database := pgtest.URL(t)
	pooled := pgtest.PgBouncer(t, database, sessions)
	cluster := kafkatest.Start(t, 1)
	options := onDatabase(pooled)
	options.Args = append(options.Args,
		"--kafka-brokers", strings.Join(cluster.ListenAddrs(), ","), "--kafka-topic", kafkatest.Topic, "--kafka-dataset", "tv")

	first, second := proctest.Launch(t, options), proctest.Launch(t, onDatabase(pooled))
	first.AwaitReady()
	second.AwaitReady()

	storeEveryKind(t, first)
	askAll(t, second, database, questions)
	assert.Equal(t, contents(t, direct), contents(t, second))

	for _, s := range []*proctest.Server{direct, second} {
		send(t, s, http.MethodDelete, "all/users/bo?wait=true", "")
		send(t, s, http.MethodPost, "all/events?dry_run=true", "user,item,time,id\ncy,a,1600000050,e1\n")
	}
	assert.Equal(t, contents(t, direct), contents(t, first))

	status, body := second.Do(http.MethodDelete, "/v1/datasets/cosine", nil)
	require.Equal(t, http.StatusNoContent, status, body)

	// A restarted server goes on from the stored offsets.
	cluster.Produce(0, kafkatest.Plays(0, 3))
	await(t, "the first events", func() bool { return storedEvents(t, second) == 3 })
	first.Stop()
	cluster.Produce(0, kafkatest.Plays(3, 2))
	restarted := proctest.Start(t, options)
	await(t, "the later events", func() bool { return storedEvents(t, second) == 5 })

	await(t, "a leader of the job queue", func() bool {
		var elected bool
		row := connectTo(t, database).QueryRow(t.Context(), `SELECT EXISTS (SELECT FROM covisit.river_leader)`)
		require.NoError(t, row.Scan(&elected))
		return elected
	})

	restarted.Stop()
	second.Stop()
	for _, s := range []*proctest.Server{first, second, restarted} {
		assert.NotContains(t, s.Log(), "SQLSTATE")
	}
	assert.Empty(t, sessionState(t, pooled, sessions))
}

// sessionState returns what has been left in any of a pooler's sessions. It takes them all, by a transaction each.
func sessionState(t *testing.T, pooled string, sessions int) (left []string) {
	t.Helper()
	for range sessions {
		results, err := connectTo(t, pooled).PgConn().Exec(t.Context(), `
			BEGIN;
			SELECT 'statement ' || statement FROM pg_prepared_statements
			UNION ALL SELECT 'channel ' || pg_listening_channels()
			UNION ALL SELECT 'cursor ' || name FROM pg_cursors
			UNION ALL SELECT 'lock ' || objid FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()
			UNION ALL SELECT 'table ' || relname FROM pg_class WHERE relnamespace = pg_my_temp_schema()
			UNION ALL SELECT 'setting ' || name FROM pg_settings
				WHERE source = 'session' AND name <> 'application_name' AND name NOT LIKE 'transaction\_%'`).ReadAll()
		require.NoError(t, err)

		for _, row := range results[1].Rows {
			left = append(left, string(row[0]))
		}
	}
	return left
}

func TestAURLThatPsqlAcceptsStartsTheServer(t *testing.T) {
	t.Parallel()
	database := pgtest.URL(t)
	relay := pgtest.NewRelay(t, database)
	address, port, err := net.SplitHostPort(relay.Address)
	require.NoError(t, err)
	config := connectTo(t, database).Config()

	settings := []string{
		"host=db.invalid", "hostaddr=" + address, "port=" + port, "user=" + config.User, "dbname=" + config.Database,
		"keepalives=1", "keepalives_idle=20", "keepalives_interval=5", "keepalives_count=2", "tcp_user_timeout=30000",
		"gssencmode=disable", "sslcompression=0", "ssl_min_protocol_version=TLSv1.3", "fallback_application_name=shop",
	}
	for _, url := range []string{strings.Join(settings, " "), "postgresql://?" + strings.Join(settings, "&")} {
		psql := exec.CommandContext(t.Context(), filepath.Join(postgresFolder(t, database), "psql"), "--command=SELECT", url)
		output, err := psql.CombinedOutput()
		require.NoError(t, err, string(output))

		s := proctest.Start(t, onDatabase(url))
		uploadExample(t, s)
		requireExampleAnswer(t, s)
		s.Stop()
	}
}

// postgresFolder returns the folder of the programs that came with the database's server.
func postgresFolder(t *testing.T, database string) (folder string) {
	t.Helper()
	row := connectTo(t, database).QueryRow(t.Context(), `SELECT setting FROM pg_config WHERE name = 'BINDIR'`)
	require.NoError(t, row.Scan(&folder))
	return folder
}

// runDocumented runs the block of shell commands in docs/database.md that calls a program, in a folder.
func runDocumented(t *testing.T, program, folder, database, options string) {
	t.Helper()
	page, err := os.ReadFile("../../docs/database.md")
	require.NoError(t, err)
	blocks := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	i := slices.IndexFunc(blocks, func(block []string) bool { return strings.Contains(block[1], program+" ") })
	require.GreaterOrEqual(t, i, 0, "no block calls %s", program)

	path := []string{filepath.Dir(proctest.Binary(t)), postgresFolder(t, database), os.Getenv("PATH")}
	shell := exec.CommandContext(t.Context(), "sh", "-ec", blocks[i][1])
	shell.Dir = folder
	shell.Env = []string{"PATH=" + strings.Join(path, ":"), "DATABASE_URL=" + database + options}
	output, err := shell.CombinedOutput()
	require.NoError(t, err, string(output))
}

func TestTheDocumentedBackupTakesTheServersURL(t *testing.T) {
	t.Parallel()
	const options = "&pool_max_conns=4&default_query_exec_mode=exec&statement_timeout=60000&keepalives=1"
	original, restored, folder := pgtest.URL(t), pgtest.URL(t), t.TempDir()
	s := proctest.Start(t, onDatabase(original+options))
	uploadExample(t, s)

	runDocumented(t, "pg_dump", folder, original, options)
	s.Stop()
	runDocumented(t, "pg_restore", folder, restored, options)

	requireExampleAnswer(t, proctest.Start(t, onDatabase(restored+options)))
}

func TestASilentNetworkGives503AndPasses(t *testing.T) {
	t.Parallel()
	relay := pgtest.NewRelay(t, pgtest.URL(t))
	s := proctest.Start(t, onDatabase(relay.URL+"&connect_timeout=3"))
	uploadExample(t, s)

	// Uploads have no deadline, and these are more than may hold a connection at once.
	relay.Stall()
	var uploads errgroup.Group
	for range 40 {
		uploads.Go(func() error {
			client := http.Client{Timeout: proctest.Timeout}
			response, err := client.Post(s.URL+ratingsPath, "text/csv", strings.NewReader("ann,a\n"))
			if err != nil {
				return err
			}
			defer response.Body.Close()

			if response.StatusCode != http.StatusServiceUnavailable {
				return fmt.Errorf("an upload got %s", response.Status)
			}
			return nil
		})
	}
	require.NoError(t, uploads.Wait())
	status, body := s.Do(http.MethodGet, recommendationsPath, nil)
	require.Equal(t, http.StatusServiceUnavailable, status, body)

	relay.Resume()
	await(t, "the server to recover", func() bool {
		status, _ := s.Do(http.MethodGet, recommendationsPath, nil)
		return status == http.StatusOK
	})
	uploadExample(t, s)
	requireExampleAnswer(t, s)

	relay.Stall()
	s.Signal(syscall.SIGTERM)
	assert.Zero(t, s.Wait(), "exit code")
}
