//go:build spark

package main

import (
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/service"
	"github.com/covisit/covisit/store"
)

// gated returns a rig with built ratings in "local" and a build of the same waiting in "shop", which has older results.
// Executors stop when they come to write the table, until open is called.
func gated(t *testing.T, table string) (r *rig, job service.Job, open func()) {
	t.Helper()
	r = newRig(t)
	r.onInsert(table, `PERFORM pg_advisory_xact_lock_shared(1)`)
	r.exec(`SELECT pg_advisory_lock(1)`)
	for _, dataset := range []string{"local", "shop"} {
		r.patch(dataset, `{"ratings": {"measure": "rp3", "min_support": 2, "rp3": {"gamma": 1.5}}}`)
	}

	ratings := madeUpRatings(100, 40, 0)
	r.await(r.upload("local", "ratings", ratings), store.JobDone)
	r.await(r.upload("shop", "ratings", "ann,old\n"), store.JobDone)
	r.patch("shop", `{"engine": "spark"}`)
	return r, r.upload("shop", "ratings?mode=replace", ratings), func() { r.exec(`SELECT pg_advisory_unlock(1)`) }
}

func (r *rig) awaitGate() {
	r.Helper()
	r.until("executors write", func() bool {
		require.Empty(r, r.column(`SELECT errors::text FROM covisit.river_job WHERE errors IS NOT NULL AND finalized_at IS NULL`))
		return len(r.column(`
			SELECT pid::text FROM pg_locks WHERE locktype = 'advisory' AND (classid, objid) = (0, 1) AND NOT granted
			AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`)) > 0
	})
}

func (r *rig) requireOldResults() {
	r.Helper()
	require.Contains(r, r.call(http.MethodGet, shop+"/popular", ""), `"old"`)
}

func TestAKilledExecutorChangesNothing(t *testing.T) {
	r, job, open := gated(t, "neighbors")
	// As if each task had committed its rows and then been lost, and run again.
	r.onInsert("items", `IF pg_trigger_depth() = 1 THEN EXECUTE format('INSERT INTO %s SELECT ($1).*', TG_RELID::regclass) USING NEW; END IF`)
	r.startWorker()
	r.awaitGate()
	r.requireOldResults()
	assert.Greater(t, r.await(job, store.JobRunning).Progress, 0.25, "progress within the last step")

	// Whatever is read again must be as it was, though the data has changed.
	r.exec(`DELETE FROM covisit.user_ratings WHERE dataset_id = (SELECT id FROM covisit.datasets WHERE name = 'shop')`)
	workers := strings.ReplaceAll(setting(t, "SPARK_WORKER_PIDS"), " ", ",")
	// A worker may also have as its child the unreaped shell of the script that launched it.
	children, err := exec.Command("pgrep", "-P", workers, "-x", "java").Output()
	require.NoError(t, err)
	require.Len(t, strings.Fields(string(children)), 2)
	for child := range strings.FieldsSeq(string(children)) { // Both, so that every stage is lost.
		pid, err := strconv.Atoi(child)
		require.NoError(t, err)
		require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
	}
	open()

	r.await(job, store.JobDone)
	r.requireSameResults("local", "shop")
	assert.Equal(t, []string{"1"}, r.column(`SELECT attempt::text FROM covisit.river_job WHERE id = $1`, job.ID))
	assert.Contains(t, r.sparkAPI("/allexecutors"), `"isActive" : false`)
	r.awaitNoStaging()
}

func TestAKilledWorkersJobRunsAgain(t *testing.T) {
	r, job, open := gated(t, "items")

	worker := r.startWorker()
	r.awaitGate()
	require.NoError(t, worker.Kill())
	r.await(job, store.JobQueued)
	r.awaitNoStaging() // By the server, though executors still hold the tables.
	r.requireOldResults()

	open()
	r.startWorker()
	r.await(job, store.JobDone)
	r.requireSameResults("local", "shop")
}

func TestAHangingBuildCanBeCancelledOrMoved(t *testing.T) {
	r, job, _ := gated(t, "items")
	r.startWorker()
	r.awaitGate()
	r.call(http.MethodDelete, jobPath(job), "")
	r.awaitNoStaging()
	r.until("Spark runs nothing", func() bool { return len(decode[[]struct{}](r, r.sparkAPI("/jobs?status=running"))) == 0 })
	r.requireOldResults()

	r.patch("shop", `{}`)
	r.awaitGate()
	job = decode[service.Listing[service.Job]](r, r.call(http.MethodGet, "/v1/jobs?dataset=shop", "")).Results[0]
	r.patch("shop", `{"engine": "local"}`)
	r.await(job, store.JobDone)
	r.requireSameResults("local", "shop")
	r.awaitNoStaging()
}

func TestAClusterWithoutThePasswordSaysSo(t *testing.T) {
	r, job, _ := gated(t, "items")
	// The passfile knows the host only by its address.
	r.startWorker("--jdbc-url=jdbc:postgresql://localhost:" + r.database.Port() + r.database.Path + "?user=covisit")
	assert.Contains(t, *r.await(job, store.JobFailed).Error, "a passfile")
	r.call(http.MethodDelete, jobPath(job), "")
	r.awaitNoStaging()
	r.requireOldResults()
}
