package store_test

import (
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/store"
)

const otherSessions = ` FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'covisit'`

func TestWhichFailuresAreTransient(t *testing.T) {
	t.Parallel()
	for code, transient := range map[string]bool{
		"40P01": true, "40001": true, "40003": true, "25006": true, "25P03": true,
		"53100": true, "55P03": true, "58030": true,
		"23505": false, "25P02": false, "42601": false,
	} {
		t.Run(code, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, transient, store.IsUnavailable(fmt.Errorf("store: %w", &pgconn.PgError{Code: code})))
		})
	}
}

func TestConnectionsThatDiedInThePoolAreNotUsed(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	for range 3 {
		s.rate("a")
		s.exec(`SELECT pg_terminate_backend(pid, 10000)` + otherSessions)
	}
	s.rate("b")
}

func TestConnectionsToAStandbyAreGivenUp(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	alter := `ALTER DATABASE ` + value[string](s, `SELECT current_database()`)
	s.exec(alter + ` SET default_transaction_read_only = on`)
	s.exec(`SELECT pg_terminate_backend(pid, 10000)` + otherSessions)
	_, err := s.PutRatings(t.Context(), ratings(store.Upload{Dataset: dataset}, []string{"ann"}, "a"))
	require.True(t, store.IsUnavailable(err), err)

	s.exec(alter + ` RESET default_transaction_read_only`) // Only new connections see it.
	s.rate("a")
}

func TestJobsStartOnceAnOutageHasPassed(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	id := s.rate("a")
	// A sequence counts the attempts, since no rollback undoes it.
	s.exec(`
		CREATE SEQUENCE starts;
		CREATE FUNCTION hang_up() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			IF nextval('starts') = 1 THEN PERFORM pg_terminate_backend(pg_backend_pid()); END IF;
			RETURN NEW;
		END $$;
		CREATE TRIGGER hang_up BEFORE INSERT ON covisit.river_queue FOR EACH ROW EXECUTE FUNCTION hang_up()`)
	s.work()
	s.complete(id)
}

func TestPublishingOutlastsTheIdleTimeout(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.exec(`ALTER DATABASE ` + value[string](s, `SELECT current_database()`) + ` SET idle_in_transaction_session_timeout = '1s'`)
	s.exec(`SELECT pg_terminate_backend(pid, 10000)` + otherSessions)
	require.NoError(t, s.Publishing(t.Context(), dataset, func() (bool, error) {
		s.awaitSQL(`NOT EXISTS (SELECT` + otherSessions + ` AND state = 'idle in transaction' AND state_change > now() - interval '1.2s')`)
		return true, nil
	}))
}

func TestARetryStartsWithoutTheLastProgress(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	id := s.rate("a")
	s.exec(`UPDATE covisit.river_job SET metadata = '{"progress": 0.9, "result": 1}'`)
	s.exec(`SELECT pg_advisory_lock(hashtextextended('covisit job ' || $1::bigint, 0))`, id)
	s.work()
	s.awaitBlocked()
	assert.Zero(t, s.job(id).Progress)
	assert.Empty(t, s.job(id).Result)
}

func TestABuildIsRetriedForAsLongAsItIsOwed(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	giveUp := func(id int64) int64 {
		s.exec(`UPDATE covisit.river_job SET state = 'discarded', finalized_at = now(), attempt = max_attempts,
		        errors = ARRAY['{"error": "broken"}'::jsonb] WHERE id = $1`, id)
		return id
	}
	superseded, owed := giveUp(s.rate("a")), giveUp(s.rate("b"))

	s.work() // It looks for them at its start, and every ten minutes.
	s.complete(owed)
	assert.Equal(t, store.JobFailed, s.job(superseded).State)
}

func TestDeletingADatasetCannotDeadlockWithTheQueue(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	first := s.rate("a")
	s.abandon(first)
	second := s.rate("b")
	s.abandon(second)

	// As River does when it ends both.
	s.exec(`BEGIN; SET LOCAL deadlock_timeout = '1h'`)
	s.exec(`SELECT FROM covisit.river_job WHERE id = $1 FOR UPDATE`, second)
	deleted := make(chan error, 1)
	go func() {
		_, err := s.DeleteDataset(t.Context(), dataset)
		deleted <- err
	}()
	s.until("the deletion has come to the jobs", func() bool {
		s.exec(`SELECT pg_stat_clear_snapshot()`)
		return value[bool](s, `SELECT count(*) > 0`+otherSessions+` AND (wait_event = 'transactionid' OR query LIKE '%savepoint%')`)
	})
	s.exec(`SELECT FROM covisit.river_job WHERE id = $1 FOR UPDATE`, first)
	s.exec(`COMMIT`)
	require.NoError(t, receive(t, deleted))
}
