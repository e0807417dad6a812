package store_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/store"
)

func TestAChangeOfSettingsThatWaitsLetsWritesPass(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.rate("a")
	const long = `(hashtextextended('covisit dataset ` + dataset + `', 0))`
	s.exec(`SELECT pg_advisory_lock_shared` + long)

	changed := make(chan error, 1)
	go func() {
		_, err := s.ChangeSettings(t.Context(), store.SettingsChange{
			Dataset: dataset,
			Edit:    func(old json.RawMessage) (json.RawMessage, []store.Kind, error) { return old, nil, nil },
		})
		changed <- err
	}()

	s.awaitSQL(`EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid() AND query LIKE '%virtualtransaction%')`)
	s.rate("b")
	require.Empty(t, changed)

	s.exec(`SELECT pg_advisory_unlock_shared` + long)
	require.NoError(t, receive(t, changed))
}

func TestKeysAreReadThoughThePoolIsBusy(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.exec(`BEGIN; LOCK covisit.datasets`)
	for range 6 {
		go func() { _, _ = s.Settings(t.Context(), dataset) }()
	}
	s.awaitSQL(`count(*) >= 6 FROM pg_locks WHERE relation = 'covisit.datasets'::regclass AND NOT granted
		AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`)

	read := make(chan error, 1)
	go func() {
		_, err := s.Keys(t.Context())
		read <- err
	}()
	require.NoError(t, receive(t, read))
}
