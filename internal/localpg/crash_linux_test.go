package localpg

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRecoversWhileAnOrphanedBackendIsBusy(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	server := mustStart(t, Options{Dir: dir, Throwaway: true})
	addNote(t, server.URL(), "kept")

	busy := connect(t, server.URL()).PgConn()
	busy.Exec(t.Context(), "DO $$ BEGIN FOR i IN 1..2000000000 LOOP PERFORM i; END LOOP; END $$")
	require.Eventually(t, func() bool {
		return query(t, server.URL(), "SELECT count(*)::text FROM pg_stat_activity WHERE query LIKE 'DO%'") == "1"
	}, waitTimeout, pollInterval)
	require.NoError(t, syscall.Kill(postgresPID(t, dir), syscall.SIGKILL))
	require.NoError(t, busy.Conn().Close())
	require.Error(t, server.Stop())

	assert.Equal(t, "kept", notes(t, mustStart(t, Options{Dir: dir, Throwaway: true}).URL()))
}
