package faults

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/localpg"
	"github.com/covisit/covisit/internal/testkit/proctest"
)

const poll = 5 * time.Millisecond

// A rig is a Postgres, its servers and their writers. Faults follow one another on it, so each meets what the last left.
type rig struct {
	t      *testing.T
	random *rand.Rand
	tally  *tally
	// timeout bounds the checks after one fault.
	timeout time.Duration

	data, spool disk
	// postgres is nil while it is down, or while a server runs it as its embedded one.
	postgres *localpg.Server
	url      string
	sql      *pgx.Conn
	servers  []*proctest.Server
	// replaceServers says that a fault has started a server of its own, which is not fit for the next fault.
	replaceServers bool
	// mayLag says that a server may still be waiting on a dead connection, and so give live lists from memory.
	mayLag  bool
	writers []*writer
}

func newRig(t *testing.T, seed uint64, counts *tally) *rig {
	t.Helper()
	r := &rig{
		t:       t,
		random:  rand.New(rand.NewPCG(seed, 0)),
		tally:   counts,
		timeout: proctest.Timeout,
		data:    newDisk(t),
		spool:   newDisk(t),
	}
	r.startPostgres()
	t.Cleanup(func() {
		if r.postgres != nil {
			r.crashPostgres()
		}
	})
	r.startServer()
	r.beginWriters()
	return r
}

func (r *rig) beginWriters() {
	r.writers = newWriters(r.random)
	for dataset, patch := range firstSettings {
		status, body := r.servers[0].Do(http.MethodPatch, "/v1/datasets/"+dataset+"/settings", strings.NewReader(patch))
		require.Equal(r.t, http.StatusOK, status, body)
	}
	r.openShop()
}

// openShop gives the dataset "shop" what its writers rely on: the scenarios that never change, an ID for each user's lists,
// and a customer who is never erased, so that there is always something to train on.
func (r *rig) openShop() {
	shop := r.writerOf(users)
	for _, name := range slices.Concat(reportedScenarios, testedScenarios, []string{variantScenario}) {
		r.store(shop, saveScenario(name, pinOf(name)))
	}

	for _, w := range r.writers {
		if w.kind == users {
			w.listIDs = r.askForLists(w)
		}
	}

	shop.inDoubt = orderOfEveryItem(shop)
	r.store(shop, shop.inDoubt)
	shop.acknowledge()
}

// askForLists returns the IDs of lists for each of a writer's users.
func (r *rig) askForLists(w *writer) map[string][]string {
	ids := map[string][]string{}
	for n := range shopUsers {
		user := fmt.Sprint(w.prefix, "u", n)
		for _, scenario := range reportedScenarios {
			ids[user] = append(ids[user], r.listID(scenario, user))
		}
	}
	return ids
}

func (r *rig) listID(scenario, user string) string {
	body, err := get(r.t.Context(), r.servers[0].URL+"/v1/datasets/shop/scenarios/"+scenario+"/items?user="+user)
	require.NoError(r.t, err)

	var answer struct {
		ListID string `json:"list_id"`
	}
	require.NoError(r.t, json.Unmarshal(body, &answer))
	require.NotEmpty(r.t, answer.ListID)
	return answer.ListID
}

// writerOf returns the first writer of a kind.
func (r *rig) writerOf(k *kind) *writer {
	return r.writers[slices.IndexFunc(r.writers, func(w *writer) bool { return w.kind == k })]
}

// store sends a write to a writer's dataset, where it must succeed.
func (r *rig) store(w *writer, change *write) {
	_, err := send(w.request(r.t.Context(), r.servers[0].URL, change))
	require.NoError(r.t, err)
}

// restore leaves one server on a Postgres of the rig's own, whatever the last fault left.
func (r *rig) restore() {
	if r.postgres == nil {
		r.stopServers()
		r.startPostgres()
		r.startServer()
	}

	r.mayLag = false
	if r.replaceServers {
		r.replaceServers = false
		r.stopServers()
		r.startServer()
	}

	for _, extra := range r.servers[1:] {
		extra.Stop()
	}
	r.servers = r.servers[:1]
}

func (r *rig) stopServers() {
	for _, server := range r.servers {
		server.Stop()
	}
	r.servers = nil
}

func (r *rig) launch() *proctest.Server {
	where := "--database-url=" + r.url
	if r.postgres == nil {
		where = "--data-dir=" + r.data.dir
	}
	return proctest.Launch(r.t, proctest.Options{Args: []string{where}, Env: []string{"TMPDIR=" + r.spool.dir}})
}

func (r *rig) startServer() {
	server := r.launch()
	server.AwaitReady()
	r.servers = append(r.servers, server)
}

// switchToServer runs a server with those options in place of the rig's own, until the next fault.
func (r *rig) switchToServer(o proctest.Options) *proctest.Server {
	r.stopServers()
	r.servers = []*proctest.Server{proctest.Start(r.t, o)}
	r.replaceServers = true

	return r.servers[0]
}

// killServer kills the oldest server.
func (r *rig) killServer() {
	r.servers[0].Kill()
	r.servers = r.servers[1:]
}

func (r *rig) startPostgres() {
	var err error
	r.postgres, err = localpg.Start(r.t.Context(), localpg.Options{Dir: r.data.dir})
	require.NoError(r.t, err)
	r.url = r.postgres.URL()
	r.connect()
}

func (r *rig) stopPostgres() {
	require.NoError(r.t, r.postgres.Stop())
	r.postgres = nil
}

// crashPostgres is an immediate shutdown: no checkpoint, so the next start replays the log.
func (r *rig) crashPostgres() {
	if text, err := os.ReadFile(filepath.Join(r.data.dir, "covisit-pg", "postmaster.pid")); err == nil {
		first, _, _ := strings.Cut(string(text), "\n")
		pid, err := strconv.Atoi(first)
		require.NoError(r.t, err)
		require.NoError(r.t, unless(syscall.Kill(pid, syscall.SIGQUIT), syscall.ESRCH))
	}

	<-r.postgres.Done()
	_ = r.postgres.Stop() // It may report the crash.
	r.postgres = nil
}

// connect opens the checks' own connection anew.
func (r *rig) connect() { require.NoError(r.t, r.tryToConnect()) }

func (r *rig) tryToConnect() error {
	conn, err := pgx.Connect(r.t.Context(), r.url)
	if err != nil {
		return err
	}

	if r.sql != nil {
		_ = r.sql.Close(r.t.Context()) // A fault may have cut it.
	}
	r.sql = conn
	return nil
}

func (r *rig) exec(sql string) {
	_, err := r.sql.Exec(r.t.Context(), sql)
	require.NoError(r.t, err)
}

// await polls until a query has a row.
func (r *rig) await(query string) {
	ctx, cancel := context.WithTimeout(r.t.Context(), proctest.Timeout)
	defer cancel()

	for ; ; time.Sleep(time.Millisecond) {
		err := r.sql.QueryRow(ctx, query).Scan()
		if !errors.Is(err, pgx.ErrNoRows) {
			require.NoError(r.t, err, query)
			return
		}
	}
}

// awaitSettled waits for the transactions that are open now. A write whose client has gone may yet commit.
func (r *rig) awaitSettled() {
	var now string
	require.NoError(r.t, r.sql.QueryRow(r.t.Context(), `SELECT now()::text`).Scan(&now))
	r.await(`SELECT WHERE NOT EXISTS (
		SELECT FROM pg_stat_activity WHERE backend_type = 'client backend' AND xact_start < '` + now + `')`)
}

// sleepUpTo sleeps for a random time, so that a fault comes at a different moment each time.
func (r *rig) sleepUpTo(atMost time.Duration) {
	time.Sleep(time.Duration(r.random.Int64N(int64(atMost))))
}
