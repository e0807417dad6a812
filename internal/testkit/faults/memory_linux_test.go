package faults

import (
	"net/http"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/covisit/covisit/internal/testkit/proctest"
)

// runOutOfMemory takes away all the memory that the server does not have yet, as a greedy neighbor might. The Go
// runtime then ends the process in the middle of whatever next needs more.
func (r *rig) runOutOfMemory() {
	// A server that has lived through other faults may have more than enough already.
	r.stopServers()
	r.startServer()
	server := r.servers[0]

	load := r.startLoad(errNoAnswer)
	r.sleepUpTo(leadIn)
	r.await(uploadIsWriting)

	const onePage = 4096 // Linux takes a limit of 0 for none.
	require.NoError(r.t, unix.Prlimit(server.PID(), unix.RLIMIT_DATA, &unix.Rlimit{Cur: onePage, Max: onePage}, nil))

	for deadline := time.Now().Add(r.timeout); ; {
		require.True(r.t, time.Now().Before(deadline), "the server needs no more memory")

		// This takes memory, and stores nothing.
		upload := extremeRequest{method: http.MethodPost, target: "/v1/datasets/own/ratings?dry_run=true", body: sparseRatings()}
		if _, err := upload.send(r.t.Context(), server.URL, r.timeout); err != nil {
			break
		}
	}

	require.NotZero(r.t, server.Wait(), "exit code")
	if strings.Contains(server.Log(), "out of memory") {
		r.tally.add("out-of-memory, of the heap") // It can also be a thread's stack that finds no room.
	}

	r.servers = nil
	load.stop()
	r.startServer()
}

// goOverBudget gives a third dataset work that is far too large for the server, whose limit would kill it if it tried.
// That work must fail and say why, while the writers go on.
func (r *rig) goOverBudget() {
	const greedy = "/v1/datasets/greedy"

	server := r.switchToServer(proctest.Options{Args: []string{"--database-url=" + r.url}, DataLimit: 512 << 20})

	load := r.startLoad(errUnavailable)
	route, file, remedy := "/events", fullBaskets, "events.max_basket"
	if r.random.IntN(2) == 0 {
		route, file, remedy = "/ratings", oneHugeRater, "ratings.neighbors"
	}

	mustDo(r.t, server, http.MethodPatch, greedy+"/settings", `{"ratings": {"measure": "cosine", "neighbors": 100000}}`)
	mustDo(r.t, server, http.MethodPost, greedy+route, string(file()))

	for deadline := time.Now().Add(r.timeout); ; time.Sleep(10 * poll) {
		jobs := mustDo(r.t, server, http.MethodGet, "/v1/jobs?dataset=greedy", "")
		if strings.Contains(jobs, "needs at least") {
			require.Contains(r.t, jobs, remedy)
			break
		}

		require.True(r.t, time.Now().Before(deadline), "no job says that it does not fit: %s", jobs)
	}

	load.stop()
	mustDo(r.t, server, http.MethodDelete, greedy, "")
}
