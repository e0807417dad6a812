package faults

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Each step does by hand what a broken server would, and the checks must name it.
func TestTheChecksCanFail(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1, &tally{})
	store := func(w *writer, change *write) {
		_, err := send(w.request(t.Context(), r.servers[0].URL, change))
		require.NoError(t, err)
	}
	for _, w := range r.writers {
		store(w, w.next())
		w.acknowledge()
	}
	require.NoError(t, r.check())

	for _, w := range r.writers {
		before := *w
		for differences(before.acknowledged, w.acknowledged) == "" {
			w.next()
			w.acknowledge()
		}
		require.ErrorIs(t, r.check(), errLostOrPartial, "a write to %s is acknowledged and not stored", w)
		*w = before
	}

	changeResults := func(change string) {
		r.exec(`UPDATE covisit.ranked_restaurants SET sales = sales ` + change)
		r.killServer() // It has the results in memory.
		r.startServer()
	}
	changeResults("+ 1")
	require.ErrorIs(t, r.check(), errWrongResults)
	changeResults("- 1")

	timeout := r.timeout
	r.timeout = time.Second
	r.exec(`UPDATE covisit.models SET input_version = input_version + 1 WHERE name = 'texts'`)
	require.ErrorIs(t, r.check(), errStale, "a build is owed and never asked for")
	r.exec(`UPDATE covisit.models SET built_version = input_version WHERE name = 'texts'`)
	r.timeout = timeout

	r.exec(`DELETE FROM covisit.idempotency_keys WHERE kind = 'events' AND dataset_id = (SELECT id FROM covisit.datasets WHERE name = 'shared')`)
	require.ErrorIs(t, r.check(), errRetry, "a key is forgotten")

	w := r.writers[0]
	whole := w.next()
	half := &write{kind: w.kind, mode: whole.mode, records: whole.records[:len(whole.records)/2]}
	half.encode()
	store(w, half)
	err := r.check()
	require.ErrorIs(t, err, errLostOrPartial, "half of a write is stored")
	require.ErrorContains(t, err, "the write in doubt")
}
