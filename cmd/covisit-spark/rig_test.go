//go:build spark

package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/internal/testkit/proctest"
	"github.com/covisit/covisit/service"
	"github.com/covisit/covisit/store"
)

const timeout = 5 * time.Minute

// rig is a server on a new database of the Postgres that scripts/with-spark runs.
type rig struct {
	*testing.T
	server   *proctest.Server
	database *url.URL
	sql      *pgx.Conn
	logs     []string
}

func setting(t *testing.T, name string) string {
	t.Helper()
	value := os.Getenv(name)
	require.NotEmpty(t, value, "%s is not set: run make test-spark", name)
	return value
}

func connect(t *testing.T, database string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), database)
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close(context.WithoutCancel(t.Context())) })
	return conn
}

func newRig(t *testing.T) *rig {
	t.Helper()
	database, err := url.Parse(setting(t, "SPARK_DATABASE_URL"))
	require.NoError(t, err)
	name := "test_" + strings.ToLower(rand.Text())
	_, err = connect(t, database.String()).Exec(t.Context(), "CREATE DATABASE "+name)
	require.NoError(t, err)
	database.Path = "/" + name

	server := proctest.Start(t, proctest.Options{Env: []string{"DATABASE_URL=" + database.String()}})
	return &rig{T: t, server: server, database: database, sql: connect(t, database.String())}
}

// startWorker runs covisit-spark in a process of its own, until the test ends.
func (r *rig) startWorker(args ...string) *os.Process {
	r.Helper()
	log, err := os.Create(filepath.Join(r.TempDir(), "log"))
	require.NoError(r, err)
	r.logs = append(r.logs, log.Name())

	cmd := exec.CommandContext(r.Context(), os.Args[0], append([]string{"--connections=2", "--max-builds=3"}, args...)...)
	cmd.Env = []string{asWorker + "=1", "DATABASE_URL=" + r.database.String(), "SPARK_REMOTE=" + setting(r.T, "SPARK_REMOTE")}
	cmd.Stderr = log
	require.NoError(r, cmd.Start())
	r.Cleanup(func() {
		_ = cmd.Wait() // It is killed.
		log.Close()
		if written, _ := os.ReadFile(log.Name()); r.Failed() {
			r.Logf("log of the worker:\n%s", written)
		}
	})
	return cmd.Process
}

func (r *rig) call(method, path, body string) string {
	r.Helper()
	status, answer := r.server.Do(method, path, strings.NewReader(body))
	require.Equal(r, http.StatusOK, status, answer)
	return answer
}

func decode[Body any](r *rig, answer string) (body Body) {
	r.Helper()
	require.NoError(r, json.Unmarshal([]byte(answer), &body))
	return body
}

func (r *rig) patch(dataset, settings string) {
	r.Helper()
	r.call(http.MethodPatch, "/v1/datasets/"+dataset+"/settings", settings)
}

func (r *rig) upload(dataset, kind, file string) service.Job {
	r.Helper()
	return decode[report](r, r.call(http.MethodPost, "/v1/datasets/"+dataset+"/"+kind, file)).Job
}

func (r *rig) exec(statement string) {
	r.Helper()
	_, err := r.sql.Exec(r.Context(), statement)
	require.NoError(r, err)
}

func (r *rig) column(query string, args ...any) (values []string) {
	r.Helper()
	for _, row := range apitest.Rows[struct{ Value string }](r, r.sql, query, args...) {
		values = append(values, row.Value)
	}
	return values
}

func (r *rig) until(what string, happened func() bool) {
	r.Helper()
	for deadline := time.Now().Add(timeout); !happened(); <-time.After(100 * time.Millisecond) {
		require.False(r, time.Now().After(deadline), "gave up waiting until "+what)
	}
}

// await returns the job once it is in the state, and fails if it fails instead.
func (r *rig) await(job service.Job, state store.JobState) service.Job {
	r.Helper()
	r.until(fmt.Sprint("job ", job.ID, " is ", state), func() bool {
		answer := r.call(http.MethodGet, jobPath(job), "")
		job = decode[service.Job](r, answer)
		require.True(r, job.State == state || !job.State.Ended(), answer)
		return job.State == state
	})
	return job
}

func (r *rig) awaitNoStaging() {
	r.Helper()
	r.until("no staged table is left", func() bool {
		return len(r.column(`SELECT tablename::text FROM pg_tables WHERE tablename LIKE 'staged%'`)) == 0
	})
}

// onInsert makes Postgres run a trigger's body before each row that is written to the staged tables of a name.
func (r *rig) onInsert(table, body string) {
	r.Helper()
	r.exec(`
		CREATE FUNCTION public.on_` + table + `() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN ` + body + `; RETURN NEW; END $$;
		CREATE FUNCTION public.watch_` + table + `() RETURNS event_trigger LANGUAGE plpgsql AS $$
		DECLARE made text;
		BEGIN
			FOR made IN SELECT object_identity FROM pg_event_trigger_ddl_commands() WHERE object_identity ~ 'staged_.*_` + table + `$' LOOP
				EXECUTE format('CREATE TRIGGER test BEFORE INSERT ON %s FOR EACH ROW EXECUTE FUNCTION public.on_` + table + `()', made);
			END LOOP;
		END $$;
		CREATE EVENT TRIGGER watch_` + table + ` ON ddl_command_end WHEN TAG IN ('CREATE TABLE') EXECUTE FUNCTION public.watch_` + table + `()`)
}

// ofDataset matches the rows of the dataset named $1.
const ofDataset = `dataset_id = (SELECT id FROM covisit.datasets WHERE name = $1)`

// requireSameResults compares two datasets' stored results and counts, byte for byte but for weights that are no counts.
func (r *rig) requireSameResults(local, spark string) {
	r.Helper()
	for _, query := range []string{
		`SELECT (name, built_settings, built_counts)::text FROM covisit.models WHERE ` + ofDataset + ` ORDER BY name`,
		`SELECT (number, item, users, raters)::text FROM covisit.rated_items WHERE ` + ofDataset + ` ORDER BY number`,
		`SELECT (number, neighbors, counts)::text FROM covisit.rated_items WHERE weights IS NULL AND ` + ofDataset + ` ORDER BY number`,
		`SELECT (to_jsonb(w) - 'dataset_id')::text FROM covisit.counted_words w WHERE ` + ofDataset + ` ORDER BY number`,
		`SELECT (to_jsonb(r) - 'dataset_id')::text FROM covisit.ranked_restaurants r WHERE ` + ofDataset + ` ORDER BY restaurant_id`,
	} {
		want, got := r.column(query, local), r.column(query, spark)
		require.Len(r, got, len(want), "%s: %s", spark, query)
		for i := range want {
			require.Equal(r, want[i], got[i], "%s: %s", spark, query)
		}
	}
	r.requireSameWeights(local, spark)
}

// requireSameWeights compares the lists whose weights are no counts, which the engines may round differently.
func (r *rig) requireSameWeights(local, spark string) {
	r.Helper()
	type list struct {
		Item      string
		Neighbors []int32
		Weights   []float64
	}
	const lists = `
		SELECT item, covisit.unpack(neighbors), covisit.expand(weights, repeats) FROM covisit.rated_items
		WHERE weights IS NOT NULL AND ` + ofDataset + ` ORDER BY number`

	got := apitest.Rows[list](r, r.sql, lists, spark)
	for i, want := range apitest.Rows[list](r, r.sql, lists, local) {
		require.InEpsilonSlice(r, want.Weights, got[i].Weights, 1e-6, "%s: %s", spark, want.Item)
		for rank, neighbor := range got[i].Neighbors {
			// A neighbor may have swapped with one as good, which may lie past the end.
			at := slices.Index(want.Neighbors, neighbor)
			if at < 0 {
				at = len(want.Neighbors) - 1
			}
			require.InEpsilon(r, want.Weights[at], got[i].Weights[rank], 1e-6, "%s: %s", spark, want.Item)
		}
		if slices.Equal(want.Weights, got[i].Weights) {
			require.Equal(r, want.Neighbors, got[i].Neighbors, "%s: %s", spark, want.Item)
		}
	}
}
