package store_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/store"
)

// storedEvents lists a dataset's events in the order of their batches.
func (s *server) storedEvents(dataset string) []string {
	s.t.Helper()
	return value[[]string](s, `
		SELECT ARRAY(
			SELECT concat_ws(' ', e.user_id, e.item, e.time, nullif(e.id, ''))
			FROM covisit.event_batches b JOIN covisit.datasets d ON d.id = b.dataset_id,
			     unnest(users, items, times, ids) WITH ORDINALITY AS e (user_id, item, time, id, position)
			WHERE d.name = $1 ORDER BY b.number, e.position)`, dataset)
}

func TestErasingUsersLeavesWhatAnUploadWithoutThemWould(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	random := rand.New(rand.NewPCG(1, 2))

	erased := []string{"u0", "u1", "u2", "u3", "u10", "stranger"}
	isErased := func(e store.Event) bool { return slices.Contains(erased, e.User) }

	var kept int
	for batch := range 40 {
		events := make([]store.Event, 1+random.IntN(6))
		for i := range events {
			events[i] = store.Event{
				User: fmt.Sprint("u", random.IntN(12)),
				Item: fmt.Sprint("猫", random.IntN(5)),
				Time: time.UnixMicro(1 + random.Int64N(2e15)), // These lie on both sides of Postgres's epoch.
			}
			if random.IntN(4) == 0 {
				events[i].ID = fmt.Sprint(batch, "-", i)
			}
		}

		s.putBatch(dataset, events...)
		events = slices.DeleteFunc(events, isErased)
		s.putBatch("expected", events...)
		kept += len(events)
	}

	_, err := s.EraseUsers(t.Context(), dataset, erased, false)
	require.NoError(t, err)

	assert.Equal(t, s.storedEvents("expected"), s.storedEvents(dataset))
	assert.Equal(t, kept, s.eventRows())
	assert.True(t, value[bool](s, `
		SELECT bool_and((size, oldest, newest) = (SELECT count(*), min(t), max(t) FROM unnest(times) t))
		FROM covisit.event_batches`))
}

// Events that come one at a time make a batch each. Uploads wait for an erasure, so it must not make round trips for each.
func TestAnErasureRewritesManySmallBatchesInFewStatements(t *testing.T) {
	t.Parallel()
	s := newServer(t)

	const batches = 2000
	s.putBatch(dataset, store.Event{User: "cal", Item: "c", Time: time.Unix(1, 0)})
	s.exec(`
		INSERT INTO covisit.event_batches (dataset_id, number, oldest, newest, size, users, items, times)
		SELECT dataset_id, number + n, oldest, newest, 2, '{ann, bob}', ARRAY['a', 'b' || n], times || times
		FROM covisit.event_batches, generate_series(1, $1::integer) n`, batches)
	s.exec(`UPDATE covisit.holdings SET row_count = row_count + $1`, 2*batches)

	s.exec(`CREATE TABLE public.statements (operation text)`)
	s.exec(`
		CREATE FUNCTION public.note_statement() RETURNS trigger LANGUAGE plpgsql
		AS 'BEGIN INSERT INTO public.statements VALUES (TG_OP); RETURN NULL; END'`)
	s.exec(`
		CREATE TRIGGER note_statement AFTER INSERT OR DELETE ON covisit.event_batches
		FOR EACH STATEMENT EXECUTE FUNCTION public.note_statement()`)

	_, err := s.EraseUsers(t.Context(), dataset, []string{"ann", "stranger"}, false)
	require.NoError(t, err)

	assert.Less(t, value[int](s, `SELECT count(*) FROM public.statements`), batches/50)
	assert.Equal(t, batches+1, s.eventRows())
	assert.Equal(t, batches, value[int](s, `
		SELECT count(*) FROM covisit.event_batches WHERE users = '{bob}' AND items = ARRAY['b' || number - 1]`))
}

func TestARepeatedBulkErasureWaitsForTheBuildsOfTheFirst(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.work()
	s.complete(s.rate("a"))

	_, err := s.EraseUsers(t.Context(), dataset, []string{"ann", "bob"}, true)
	require.NoError(t, err)
	held := s.nextBuild()

	repeat, err := s.EraseUsers(t.Context(), dataset, []string{"ann", "bob"}, true)
	require.NoError(t, err)
	s.awaitSQL(`metadata ? 'snoozes' FROM covisit.river_job WHERE id = $1`, repeat.ID)
	assert.Equal(t, []string{"a"}, s.results())

	s.write(held).outcome <- nil
	assert.JSONEq(t, `{"removed": {}, "users_found": 0}`, string(s.complete(repeat.ID).Result))
	assert.Empty(t, s.results())
}

func TestLongIDsMakeSmallBatches(t *testing.T) {
	t.Parallel()
	s := newServer(t)

	events := make([]store.Event, 2000)
	for i := range events {
		id := fmt.Sprintf("%04d", i) + strings.Repeat("x", 508)
		events[i] = store.Event{User: id, Item: id, ID: id, Time: time.Unix(1e9, 0)}
	}
	s.putBatch(dataset, events...)

	assert.Len(t, s.storedEvents(dataset), len(events))
	assert.Less(t, value[int](s, `
		SELECT max(pg_column_size(users) + pg_column_size(items) + pg_column_size(ids)) FROM covisit.event_batches`), 600<<10)
}
