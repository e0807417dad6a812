package main

import (
	"encoding/json"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/internal/testkit/proctest"
)

// publishedDataset is the dataset tv, with made-up plays, on a server that publishes it to Redis. At first a, b and c
// are related to each other, and so are x and y.
type publishedDataset struct {
	t        *testing.T
	database string
	server   *proctest.Server
	redis    *proctest.Redis
}

const allLists = "a: b c; b: a c; c: a b; x: y; y: x"

func publishDataset(t *testing.T, redis *proctest.Redis) *publishedDataset {
	t.Helper()

	d := &publishedDataset{t: t, database: pgtest.URL(t), redis: redis}
	d.server = proctest.Start(t, withFlags(d.database, "--redis-url", redis.URL))

	d.send(http.MethodPatch, tv+"/settings", `{"events": {"publish_seconds": 1, "min_support": 1}}`)
	d.play("ann,a", "ann,b", "ann,c", "bob,x", "bob,y")
	d.awaitLists(allLists)

	return d
}

// erasureJob is what the tests read of a job.
type erasureJob struct {
	ID, State, Error string
	Result           struct{ Warning string }
}

func (d *publishedDataset) send(method, path, body string) (job erasureJob) {
	d.t.Helper()

	status, answer := d.server.Do(method, path, strings.NewReader(body))
	require.Less(d.t, status, http.StatusMultipleChoices, answer)
	if answer != "" {
		require.NoError(d.t, json.Unmarshal([]byte(answer), &job))
	}

	return job
}

func (d *publishedDataset) play(plays ...string) {
	d.t.Helper()
	d.send(http.MethodPost, tv+"/events?wait=true", strings.Join(plays, ",1700000000\n")+",1700000000\n")
}

func (d *publishedDataset) lists() string {
	d.t.Helper()

	var lists []string
	for _, item := range []string{"a", "b", "c", "x", "y"} {
		related, err := d.redis.Client.ZRange(d.t.Context(), "covisit:tv:related:"+item, 0, -1).Result()
		require.NoError(d.t, err)
		if len(related) > 0 {
			lists = append(lists, item+": "+strings.Join(related, " "))
		}
	}

	return strings.Join(lists, "; ")
}

func (d *publishedDataset) awaitLists(want string) {
	d.t.Helper()
	await(d.t, "the lists "+want, func() bool { return d.lists() == want })
}

func (d *publishedDataset) awaitLog(text string) {
	d.t.Helper()
	await(d.t, text, func() bool { return strings.Contains(d.server.Log(), text) })
}

func (d *publishedDataset) isLagging() bool {
	d.t.Helper()

	_, metrics := d.server.Do(http.MethodGet, "/metrics", nil)
	require.Contains(d.t, metrics, "\ncovisit_redis_removal_lag_seconds ")

	return !strings.Contains(metrics, "\ncovisit_redis_removal_lag_seconds 0\n")
}

func (d *publishedDataset) setMaxMemory(bytes string) {
	d.t.Helper()
	require.NoError(d.t, d.redis.Client.ConfigSet(d.t.Context(), "maxmemory", bytes).Err())
}

// setBehindSince moves the time at which Redis fell behind, so that no test depends on how fast it runs.
func (d *publishedDataset) setBehindSince(fromNow string) {
	d.t.Helper()

	conn, err := pgx.Connect(d.t.Context(), d.database)
	require.NoError(d.t, err)
	defer conn.Close(d.t.Context())

	_, err = conn.Exec(d.t.Context(), `UPDATE covisit.published_datasets SET behind_since = now() + $1::text::interval`, fromNow)
	require.NoError(d.t, err)
}

// eraseAndAwaitWait erases the item c, and returns its job once that waits for Redis.
func (d *publishedDataset) eraseAndAwaitWait() erasureJob {
	d.t.Helper()

	job := d.send(http.MethodDelete, tv+"/items/c", "")
	await(d.t, "the lag to show", d.isLagging)
	d.setBehindSince("1 hour")

	await(d.t, "the job to wait", func() bool {
		job = d.send(http.MethodGet, "/v1/jobs/"+job.ID, "")
		return strings.Contains(job.Error, "Waiting for Redis")
	})
	require.Equal(d.t, "queued", job.State)

	return job
}

func (d *publishedDataset) awaitDone(job erasureJob) erasureJob {
	d.t.Helper()

	await(d.t, "the job to end", func() bool {
		job = d.send(http.MethodGet, "/v1/jobs/"+job.ID, "")
		return job.State == "done"
	})

	return job
}

func TestRemovalsReachAFullRedis(t *testing.T) {
	t.Parallel()
	d := publishDataset(t, proctest.NewRedis(t).Start())

	d.setMaxMemory("1")
	d.play("cy,x", "cy,y")
	d.awaitLog("OOM")
	assert.Equal(t, allLists, d.lists(), "new events leave the old lists")

	job := d.send(http.MethodDelete, tv+"/items/c?wait=true", "")
	assert.Equal(t, "done", job.State)
	assert.Empty(t, job.Result.Warning)
	assert.Empty(t, d.lists())
	assert.False(t, d.isLagging())

	d.setMaxMemory("0")
	d.awaitLists("a: b; b: a; x: y; y: x")

	d.setMaxMemory("1")
	d.send(http.MethodPost, tv+"/items", `{"item": "y", "hidden": true}`)
	d.awaitLists("a: b; b: a; y: x")

	d.send(http.MethodDelete, tv, "")
	await(t, "the keys to go", func() bool { return len(d.redis.Client.Keys(t.Context(), "*").Val()) == 0 })
}

func TestAnErasureWaitsForAReadOnlyRedis(t *testing.T) {
	t.Parallel()

	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	_, port, _ := net.SplitHostPort(free.Addr().String())
	require.NoError(t, free.Close())

	d := publishDataset(t, proctest.NewRedis(t).Start("--bind", "127.0.0.1", "--port", port))

	// A replica of itself keeps its data, and never gets any.
	require.NoError(t, d.redis.Client.Do(t.Context(), "REPLICAOF", "127.0.0.1", port).Err())
	job := d.eraseAndAwaitWait()
	d.awaitLog("cannot remove erased")
	assert.Contains(t, d.server.Log(), "READONLY")

	require.NoError(t, d.redis.Client.Do(t.Context(), "REPLICAOF", "NO", "ONE").Err())
	assert.Empty(t, d.awaitDone(job).Result.Warning)
	assert.Equal(t, "a: b; b: a; x: y; y: x", d.lists())
	assert.False(t, d.isLagging())
}

func TestAnErasureWarnsOfARedisThatIsLongGoneOnAnyServer(t *testing.T) {
	t.Parallel()
	d := publishDataset(t, proctest.NewRedis(t).Start())

	d.server.Stop()
	d.server = proctest.Start(t, onDatabase(d.database))

	job := d.eraseAndAwaitWait()
	d.setBehindSince("-1 hour")
	assert.Contains(t, d.awaitDone(job).Result.Warning, "Redis has not followed")
	d.awaitLog("an erasure has not reached Redis")

	for _, name := range []string{"the first request", "its repeat"} {
		job = d.send(http.MethodPost, tv+"/erasures?wait=true", `{"users": ["bob"]}`)
		assert.Contains(t, job.Result.Warning, "Redis has not followed", name)
	}
	assert.NotContains(t, d.server.Log(), "bob")

	proctest.Start(t, withFlags(d.database, "--redis-url", d.redis.URL))
	d.awaitLists("a: b; b: a")
	await(t, "the lag to go", func() bool { return !d.isLagging() })
}

func TestAFullRedisThatRestartsFromASnapshotLosesWhatWasErased(t *testing.T) {
	t.Parallel()
	d := publishDataset(t, proctest.NewRedis(t).Start())
	await(t, "the round to end", func() bool {
		return !strings.HasPrefix(d.redis.Client.Get(t.Context(), "covisit:tv:version").Val(), "publishing")
	})
	require.NoError(t, d.redis.Client.Save(t.Context()).Err())
	d.send(http.MethodDelete, tv+"/items/c?wait=true", "")

	d.redis.Kill()
	d.redis.Start("--maxmemory", "1")
	d.awaitLists("x: y; y: x")
}

func TestTheDeletionOfADatasetOutlastsAnOutageOfRedis(t *testing.T) {
	t.Parallel()
	d := publishDataset(t, proctest.NewRedis(t).Start())
	require.NoError(t, d.redis.Client.Save(t.Context()).Err())

	d.redis.Kill()
	d.send(http.MethodDelete, tv, "")
	await(t, "the lag to show", d.isLagging)
	d.awaitLog("cannot remove erased")

	d.redis.Start()
	await(t, "the lag to go", func() bool { return !d.isLagging() })
	assert.Empty(t, d.lists())
}
