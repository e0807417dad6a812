package faults

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Each step does by hand what a broken server would, and the checks must name it.
func TestTheChecksCanFail(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1, &tally{})

	// Some of the damage needs a click in a list, and a second user to erase.
	shop := r.writerOf(users)
	shop.inDoubt = visitsFile.with(shop, merge, [][2]string{
		{fmt.Sprintf("aclicker,i1,%d,click,,,,%s", firstSecond+2, r.listID("home", "aclicker")), "1"},
	})
	r.store(shop, shop.inDoubt)
	shop.acknowledge()

	for _, w := range r.writers {
		r.store(w, w.next())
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

	// Each damage to results is undone, and must have been found in the list that it spoils.
	for _, damage := range []struct{ list, do, undo string }{
		{"top-restaurants", `UPDATE covisit.ranked_restaurants SET sales = sales + 1`, `UPDATE covisit.ranked_restaurants SET sales = sales - 1`},
		{"/report", `UPDATE covisit.scenario_totals SET revenue = revenue + 1`, `UPDATE covisit.scenario_totals SET revenue = revenue - 1`},
		{"/again", `UPDATE covisit.user_histories SET dataset_id = -dataset_id`, `UPDATE covisit.user_histories SET dataset_id = -dataset_id`},
		{"e0/items", fmt.Sprintf(setPins, `'wrong'::text`), fmt.Sprintf(setPins, `'pin-of-' || name`)},
	} {
		r.exec(damage.do)
		r.killServer() // It has the results in memory.
		r.startServer()

		err := r.check()
		require.ErrorIs(t, err, errWrongResults)
		require.ErrorContains(t, err, damage.list)
		r.exec(damage.undo)
	}
	r.killServer()
	r.startServer()

	timeout := r.timeout
	r.timeout = time.Second
	r.exec(`UPDATE covisit.models SET input_version = input_version + 1 WHERE name = 'texts'`)
	require.ErrorIs(t, r.check(), errStale, "a build is owed and never asked for")
	r.exec(`UPDATE covisit.models SET built_version = input_version WHERE name = 'texts'`)
	r.timeout = timeout

	const trainings = ` WHERE args ->> 'type' = 'train'`
	r.exec(`UPDATE covisit.river_job SET state = 'scheduled', finalized_at = NULL, scheduled_at = now() + '1 day'` + trainings)
	briefly, cancel := context.WithTimeout(t.Context(), 10*poll)
	defer cancel()
	require.ErrorIs(t, r.awaitJobs(briefly, "shop"), errStale, "a training never ends")
	r.exec(`UPDATE covisit.river_job SET state = 'completed', finalized_at = now()` + trainings)

	r.exec(`DELETE FROM covisit.idempotency_keys WHERE kind = 'events' AND dataset_id = (SELECT id FROM covisit.datasets WHERE name = 'shared')`)
	require.ErrorIs(t, r.check(), errRetry, "a key is forgotten")

	requirePartial := func(what string, w *writer, whole, half *write) {
		w.inDoubt = whole
		r.store(w, half)
		_, err := r.checkWhole(t.Context(), w)
		require.ErrorIs(t, err, errLostOrPartial, what)
		require.ErrorContains(t, err, "the write in doubt")
	}
	rater := r.writerOf(ratings)
	records := [][2]string{{"ann,tea", "1"}, {"bob,tea", "1"}}
	requirePartial("half of an upload is stored", rater, ratingsFile.with(rater, merge, records), ratingsFile.with(rater, merge, records[:1]))
	requirePartial("one of two users is erased", shop, erasureOf("aclicker", "aregular"), erasureOf("aclicker"))
}

// setPins changes what the scenario e0 lists, whether or not its experiment runs.
const setPins = `
	UPDATE covisit.saved_scenarios SET definition = jsonb_set(definition, '{pins,0,item}', to_jsonb(%s)) WHERE name IN ('e0', 'variant')`
