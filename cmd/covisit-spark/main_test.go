package main

import (
	"context"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/internal/testkit/proctest"
	"github.com/covisit/covisit/service"
	"github.com/covisit/covisit/store"
)

// asWorker, in the environment, makes the test binary the program itself.
const asWorker = "TEST_AS_COVISIT_SPARK"

func TestMain(m *testing.M) {
	if os.Getenv(asWorker) != "" {
		main()
		return
	}
	os.Exit(proctest.Main(m))
}

func TestTheServerNeedsNoSpark(t *testing.T) {
	heavy := func(program string) (found []string) {
		listed, err := exec.Command("go", "list", "-deps", program).Output()
		require.NoError(t, err)
		for name := range strings.Lines(strings.ToLower(string(listed))) {
			if strings.Contains(name, "spark") || strings.Contains(name, "grpc") || strings.Contains(name, "arrow") {
				found = append(found, name)
			}
		}
		return found
	}

	assert.Empty(t, heavy("../covisit"))
	assert.Contains(t, heavy("."), "google.golang.org/grpc\n")
}

func TestBadFlagsAreRefusedWithoutTheirSecrets(t *testing.T) {
	const database, remote = "postgres://ann:hunter2@127.0.0.1/shop", "sc://127.0.0.1"
	for remedy, w := range map[string]worker{
		"must hold no password":  {DatabaseURL: database, ConnectURL: remote, JDBCURL: "jdbc:postgresql://db/shop?user=ann&password=hunter2"},
		"jdbc:postgresql://":     {DatabaseURL: database, ConnectURL: remote, JDBCURL: database},
		"?user=ROLE":             {DatabaseURL: database, ConnectURL: remote, JDBCURL: "jdbc:postgresql://db/shop"},
		"executors need TCP":     {DatabaseURL: "host=/run/postgresql password=hunter2", ConnectURL: remote},
		"cannot be read":         {DatabaseURL: "postgres://ann:hunter2%@db:x/shop", ConnectURL: remote},
		"sc://HOST:15002":        {DatabaseURL: database, ConnectURL: "sc://spark:15002/token=hunter2"},
		"only with a token":      {DatabaseURL: database, ConnectURL: "sc://spark/;use_ssl=true"},
		"token in --connect-url": {DatabaseURL: database, ConnectURL: "sc://spark/;token=hunter2=="},
	} {
		t.Run(remedy, func(t *testing.T) {
			w.MaxBuilds = 1
			err := w.Run(t.Context())
			require.ErrorContains(t, err, remedy)
			assert.NotContains(t, err.Error(), "hunter2")
		})
	}
}

func TestTheWorkerHandlesFlagsAsTheServerDoes(t *testing.T) {
	run := func(arg string) (int, string) {
		cmd := exec.Command(os.Args[0], arg)
		cmd.Env = []string{asWorker + "=1", "COVISIT_SPARK_PATIENCE="}
		output, _ := cmd.CombinedOutput()
		return cmd.ProcessState.ExitCode(), string(output)
	}

	code, output := run("--version")
	assert.Zero(t, code)
	assert.Regexp(t, `^covisit-spark \S+`, output)

	code, output = run("--max-builds=1")
	assert.Equal(t, 2, code)
	assert.Contains(t, output, "missing flags: --connect-url")
}

func TestTheClustersURLFollowsTheDatabases(t *testing.T) {
	for _, mode := range []string{"disable", "prefer", "require", "verify-ca", "verify-full"} {
		t.Run(mode, func(t *testing.T) {
			got, err := jdbcURL("postgres://o'neil:hunter2@db.example:6432/my%20shop?sslmode=" + mode)
			require.NoError(t, err)
			assert.Equal(t, "jdbc:postgresql://db.example:6432/my+shop?sslmode="+mode+"&user=o%27neil", got)
		})
	}
}

const shop = "/v1/datasets/shop"

type report struct {
	Job service.Job `json:"job"`
}

func TestSparkRefusesWhatItCannotBuild(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	for _, measure := range []string{"ridge", "spectral", "blend"} {
		setMeasure := `{"ratings": {"measure": "` + measure + `"}}`
		for _, patches := range [][2]string{{setMeasure, `{"engine": "spark"}`}, {`{"engine": "spark"}`, setMeasure}} {
			s.Patch(t, shop+"/settings", `{"engine": null, "ratings": null}`).Is(t, 200)
			s.Patch(t, shop+"/settings", patches[0]).Is(t, 200)
			assert.Contains(t, s.Patch(t, shop+"/settings", patches[1]).Fails(t, 422, "bad_setting").Detail, "linear algebra")
		}
		assert.Contains(t, s.Post(t, shop+"/tune?measure="+measure, "").Fails(t, 400, "bad_parameter").Detail, "linear algebra")
	}

	s.Post(t, shop+"/ratings", madeUpRatings(200, 40, 0)).Is(t, 200)
	tuned := apitest.OK[struct{ Result apitest.Tuning }](t, s.Post(t, shop+"/tune?apply=false&wait=true", "")).Result
	tried := map[string]bool{}
	for _, candidate := range tuned.Candidates {
		tried[string(candidate.Settings.Measure)] = true
	}
	assert.Equal(t, map[string]bool{"count": true, "cosine": true, "jaccard": true, "lift": true, "llr": true, "rp3": true}, tried)
}

func TestAJobSaysWhatIsMissing(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	s.Post(t, shop+"/ratings?wait=true", "ann,tea\nann,jam\n").Is(t, 200)
	before := s.Get(t, shop+"/popular").Is(t, 200).Body
	s.Patch(t, shop+"/settings", `{"engine": "spark"}`).Is(t, 200)

	job := apitest.OK[report](t, s.Post(t, shop+"/ratings", "bob,tea\n")).Job
	assert.Equal(t, store.JobQueued, job.State)
	require.NotNil(t, job.Error)
	assert.Contains(t, *job.Error, "No covisit-spark worker is connected")

	events := apitest.OK[report](t, s.Post(t, shop+"/events?wait=true", "ann,tea\n")).Job
	assert.Equal(t, store.JobDone, events.State, "events stay on the servers")

	stop := workHere(t, s, hangingUp(t))
	job = awaitJob(t, s, job, store.JobFailed)
	assert.Contains(t, *job.Error, "no Spark cluster answers")
	assert.NotNil(t, job.RetryAt)
	assert.JSONEq(t, before, s.Get(t, shop+"/popular").Body)
	stop()

	// One job has failed, one waits, and there is no worker to take either.
	waiting := apitest.OK[report](t, s.Post(t, shop+"/ratings", "cy,tea\n")).Job
	require.NotNil(t, waiting.Error)
	s.Patch(t, shop+"/settings?wait=true", `{"engine": "local"}`).Is(t, 200)
	awaitJob(t, s, job, store.JobCancelled) // The later job replaces it, whichever of the two runs first.
	assert.Nil(t, awaitJob(t, s, waiting, store.JobDone).Error)
	assert.Contains(t, s.Get(t, shop+"/popular").Body, `"score":3`)
}

// hangingUp returns the address of a server that closes every connection.
func hangingUp(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conn.Close()
		}
	}()
	return listener.Addr().String()
}

// workHere runs a worker in this process.
func workHere(t *testing.T, s *apitest.Server, spark string) (stop func()) {
	t.Helper()
	w := worker{DatabaseURL: s.DatabaseURL(), ConnectURL: "sc://" + spark, JDBCURL: "jdbc:postgresql://unused/x?user=covisit", MaxBuilds: 1}
	ctx, cancel := context.WithCancel(t.Context())
	var working sync.WaitGroup
	working.Go(func() { assert.NoError(t, w.Run(ctx)) })
	stop = func() {
		cancel()
		working.Wait()
	}
	t.Cleanup(stop)
	return stop
}

func awaitJob(t *testing.T, s *apitest.Server, job service.Job, state store.JobState) service.Job {
	t.Helper()
	for deadline := time.Now().Add(proctest.Timeout); job.State != state; <-time.After(20 * time.Millisecond) {
		require.False(t, time.Now().After(deadline), "job %d is %s, not %s", job.ID, job.State, state)
		job = apitest.OK[service.Job](t, s.Get(t, jobPath(job)))
	}
	return job
}
