package faults

import (
	"net/http"

	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/internal/testkit/proctest"
)

// partition has the network between a server and Postgres lose every packet, until the server says that it is not
// ready. Every other time, Postgres has meanwhile given its sessions up, and a second server has taken the jobs over.
func (r *rig) partition() {
	network := pgtest.NewRelay(r.t, r.url)
	cutOff := r.switchToServer(proctest.Options{Args: []string{"--database-url=" + network.URL}})

	load := r.startLoad(errUnavailable)
	r.sleepUpTo(leadIn)
	r.await(r.oneOf(uploadIsWriting, buildIsWriting))
	heal := network.Partition(r.t)

	status, body := cutOff.Do(http.MethodGet, "/readyz", nil)
	require.Equal(r.t, http.StatusServiceUnavailable, status, body)

	if r.random.IntN(2) == 0 {
		r.tally.add("network-partition, and Postgres gave the sessions up")
		network.CloseSessions()
		r.startServer()
		r.await(`SELECT WHERE NOT EXISTS (SELECT FROM covisit.models, pg_sleep(0.05) WHERE input_version <> built_version)`)
	}

	heal()
	load.stop()
	r.mayLag = true
}
