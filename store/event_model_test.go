package store_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/storelimits"
	"github.com/covisit/covisit/store"
)

// An eventModel makes random changes to a dataset, and the same to a plain list of its events.
type eventModel struct {
	*server
	random *rand.Rand
	build  *store.Build

	// events has the impressions too, in the order of their arrival.
	events []store.Event
	// merged has the user whom each merged ID stands for, and waiting the job of the merges that are not moved yet.
	merged  map[string]string
	waiting *store.Job
	// mixed has the users whose histories have been joined with another's, and so may order equal times otherwise.
	mixed map[string]bool
	// hasHistories says that the histories are kept, and have all the batches.
	hasHistories bool
	serial       int
}

const modelUsers = 12

func (m *eventModel) someUser() string { return "u" + strconv.Itoa(m.random.IntN(modelUsers)) }
func (m *eventModel) someItem() string { return "i" + strconv.Itoa(m.random.IntN(20)) }

// someTime is one of few, so that many events have the same. They drift upwards.
func (m *eventModel) someTime() time.Time {
	return time.Unix(int64(1000+m.serial+m.random.IntN(12)), 0).UTC()
}

func (m *eventModel) someEvent() store.Event {
	oneOf := func(texts ...string) string { return texts[m.random.IntN(len(texts))] }

	event := store.Event{
		User: m.someUser(), Item: m.someItem(), Time: m.someTime(),
		Type: oneOf("", "", "cart", store.EventImpression), Session: oneOf("", "s1", "s2"), Order: oneOf("", "", "o"), ListID: oneOf("", "l"),
	}
	if m.random.IntN(4) == 0 {
		event.Value = new(float64(m.random.IntN(5) - 1))
	}
	return event
}

func (m *eventModel) resolve(id string) string { return cmp.Or(m.merged[id], id) }

func (m *eventModel) upload(count int, replace bool) {
	if replace {
		m.events = nil
	}

	events := make([]store.Event, count)
	for i := range events {
		events[i] = m.someEvent()

		stored := events[i]
		stored.User = m.resolve(stored.User)
		m.events = append(m.events, stored)
	}

	upload := store.EventsUpload{Upload: store.Upload{Dataset: dataset, Replace: replace}, Events: rowsOf(events...)}
	_, err := m.PutEvents(m.t.Context(), store.EventsCommit{Uploads: []store.EventsUpload{upload}, Bounds: noBounds})
	require.NoError(m.t, err)
}

func (m *eventModel) keepHistories() {
	require.NoError(m.t, m.KeepHistories(m.t.Context(), m.build))
	m.hasHistories = true
}

// leaveHistoriesBehind leaves them as they are between two steps of KeepHistories: without the last batch.
func (m *eventModel) leaveHistoriesBehind() {
	m.exec(`UPDATE covisit.event_streams SET last_batch = last_batch + 1`)
	m.hasHistories = false
}

func (m *eventModel) eraseUsers(count int) {
	var named []string
	erased := map[string]bool{}
	for range count {
		user := m.someUser()
		named = append(named, user)
		erased[m.resolve(user)] = true
	}

	_, err := m.EraseUsers(m.t.Context(), dataset, named, false)
	require.NoError(m.t, err)

	m.events = slices.DeleteFunc(m.events, func(e store.Event) bool { return erased[m.resolve(e.User)] })
	maps.DeleteFunc(m.merged, func(_, into string) bool { return erased[into] })
	maps.DeleteFunc(m.mixed, func(user string, _ bool) bool { return erased[user] })
}

func (m *eventModel) eraseItem() {
	item := m.someItem()
	before := len(m.events)
	m.events = slices.DeleteFunc(m.events, func(e store.Event) bool { return e.Item == item })

	_, err := m.Erase(m.t.Context(), store.Erasure{Dataset: dataset, Item: item})
	if len(m.events) == before {
		require.ErrorIs(m.t, err, store.ErrNoRecord)
	} else {
		require.NoError(m.t, err)
	}
}

func (m *eventModel) expire() {
	// Retention counts back from the newest event, and an impression is none.
	if len(m.ofKind(false)) == 0 {
		return
	}

	kept := m.someTime().Add(-10 * time.Second)
	require.NoError(m.t, m.ExpireEvents(m.t.Context(), m.build, keepFrom(kept.Unix())))
	m.events = slices.DeleteFunc(m.events, func(e store.Event) bool { return e.Time.Before(kept) })
}

func (m *eventModel) merge() {
	user, named := m.someUser(), m.someUser()
	into := m.resolve(named)

	job, err := m.MergeUser(m.t.Context(), store.Merge{Dataset: dataset, User: user, Into: named})
	switch {
	case into == user:
		require.ErrorIs(m.t, err, store.ErrMergeCycle)
	case m.merged[user] != "" && m.merged[user] != into:
		require.ErrorIs(m.t, err, store.ErrMergedElsewhere)
	default:
		require.NoError(m.t, err)

		for id := range m.merged {
			if m.merged[id] == user {
				m.merged[id] = into
			}
		}
		m.merged[user] = into
		m.waiting = &job
	}
}

func (m *eventModel) moveMerged() {
	if m.waiting == nil {
		return
	}

	require.NoError(m.t, m.MoveMergedUsers(m.t.Context(), *m.waiting))
	m.waiting = nil

	for i, event := range m.events {
		if into := m.resolve(event.User); into != event.User {
			m.events[i].User = into
			m.mixed[into] = true
		}
	}
}

// step makes one change, and returns its name.
func (m *eventModel) step() string {
	m.serial++

	changes := []struct {
		name   string
		weight int
		make   func()
	}{
		{"one event", 6, func() { m.upload(1, false) }},
		{"a small upload", 12, func() { m.upload(1+m.random.IntN(40), false) }},
		{"an upload of two batches", 1, func() { m.upload(4500, false) }},
		{"a replacement", 2, func() { m.upload(30, true) }},
		{"keeping histories", 4, m.keepHistories},
		{"leaving histories behind", 1, m.leaveHistoriesBehind},
		{"erasing a user", 2, func() { m.eraseUsers(1) }},
		{"erasing users", 1, func() { m.eraseUsers(3) }},
		{"erasing an item", 2, m.eraseItem},
		{"expiry", 3, m.expire},
		{"a merge", 7, m.merge},
		{"moving", 5, m.moveMerged},
	}

	var draws []int
	for i, change := range changes {
		draws = append(draws, slices.Repeat([]int{i}, change.weight)...)
	}

	change := changes[draws[m.random.IntN(len(draws))]]
	change.make()
	return change.name
}

// ofKind returns the impressions, or all other events.
func (m *eventModel) ofKind(impressions bool) []store.Event {
	return slices.DeleteFunc(slices.Clone(m.events), func(e store.Event) bool { return (e.Type == store.EventImpression) != impressions })
}

// inOrderOfTime returns a user's events, oldest first.
func inOrderOfTime(events []store.Event, user string) []store.Event {
	events = slices.DeleteFunc(slices.Clone(events), func(e store.Event) bool { return e.User != user })
	slices.SortStableFunc(events, func(a, b store.Event) int { return a.Time.Compare(b.Time) })
	return events
}

func requireSameEvents(t *testing.T, want, got []store.Event, what string) {
	t.Helper()
	require.Equal(t, len(want), len(got), what) //nolint:testifylint // Len would print thousands of events.

	for i := range want {
		a, b := want[i], got[i]
		if a.Value != nil && b.Value != nil && *a.Value == *b.Value {
			a.Value = b.Value
		}
		if a != b {
			require.Equal(t, want[i], got[i], "%s: event %d", what, i)
		}
	}
}

func (m *eventModel) checkBatches(after string) {
	for _, impressions := range []bool{false, true} {
		export, counted := m.ExportEvents, m.eventRows()
		if impressions {
			export, counted = m.ExportImpressions, value[int](m.server, `SELECT impressions FROM covisit.event_streams`)
		}

		var stored []store.Event
		require.NoError(m.t, export(m.t.Context(), m.build.DatasetID, func(e store.Event) error {
			stored = append(stored, e)
			return nil
		}))

		want := m.ofKind(impressions)
		requireSameEvents(m.t, want, stored, "the batches after "+after)
		require.Len(m.t, want, counted, "the count after "+after)

		user, limit, unwanted := m.someUser(), 1+m.random.IntN(1<<m.random.IntN(9)), m.someItem()
		listed, err := m.UserEvents(m.t.Context(), store.UserEventsQuery{
			DatasetID: m.build.DatasetID, User: user, Impressions: impressions, Limit: limit,
			Keep:    func(e store.Event) bool { return e.Item != unwanted },
			Reserve: func(int64) error { return nil },
		})
		require.NoError(m.t, err)

		newest := slices.DeleteFunc(inOrderOfTime(want, user), func(e store.Event) bool { return e.Item == unwanted })
		slices.Reverse(newest)
		requireSameEvents(m.t, newest[:min(limit, len(newest))], listed, "a user's events after "+after)
	}
}

// A comparableEvent is a HistoryEvent without NaN, which differs from itself.
type comparableEvent struct {
	Micros         int64
	Item, Type     string
	Value          string
	Session, Order uint32
}

func compareEvents(a, b comparableEvent) int {
	return cmp.Or(cmp.Compare(a.Micros, b.Micros), cmp.Compare(a.Item, b.Item), cmp.Compare(a.Type, b.Type),
		cmp.Compare(a.Value, b.Value), cmp.Compare(a.Session, b.Session), cmp.Compare(a.Order, b.Order))
}

func (m *eventModel) checkHistories(after string) {
	if !m.hasHistories {
		return
	}

	var (
		user   string
		packed []byte
	)
	got := map[string][]comparableEvent{}
	rows, _ := m.db.Query(m.t.Context(), `SELECT user_id, string_agg(events, '' ORDER BY batch) FROM covisit.user_histories GROUP BY 1`)
	_, err := pgx.ForEachRow(rows, []any{&user, &packed}, func() error {
		got[user] = nil
		for _, e := range store.UnpackHistory(packed) {
			got[user] = append(got[user], comparableEvent{e.Micros, e.Item, e.Type, fmt.Sprint(e.Value), e.Session, e.Order})
		}
		return nil
	})
	require.NoError(m.t, err)

	events := m.ofKind(false)
	slices.SortStableFunc(events, func(a, b store.Event) int { return a.Time.Compare(b.Time) })

	want := map[string][]comparableEvent{}
	for _, e := range events {
		value := "NaN"
		if e.Value != nil {
			value = fmt.Sprint(*e.Value)
		}
		want[e.User] = append(want[e.User],
			comparableEvent{e.Time.UnixMicro(), e.Item, e.TypeOrView(), value, store.HistoryID(e.Session), store.HistoryID(e.Order)})
	}

	for user := range m.mixed {
		slices.SortFunc(want[user], compareEvents)
		slices.SortFunc(got[user], compareEvents)
	}
	if !maps.EqualFunc(want, got, slices.Equal) {
		require.Equal(m.t, want, got, "the histories after "+after)
	}
}

func TestBatchesAndHistoriesFollowAnyMixOfChanges(t *testing.T) {
	t.Parallel()
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			m := &eventModel{
				server: newServer(t), random: rand.New(rand.NewPCG(seed, 1)), merged: map[string]string{}, mixed: map[string]bool{},
			}
			m.upload(20, false)
			m.build = &store.Build{Dataset: dataset, DatasetID: value[int64](m.server, `SELECT id FROM covisit.datasets`)}

			for i := range 70 {
				after := fmt.Sprintf("step %d, %s", i, m.step())
				m.checkBatches(after)
				m.checkHistories(after)
			}

			m.moveMerged()
			m.keepHistories()
			m.checkHistories("the last step")
		})
	}
}

func TestAMergedHistoryKeepsTheNewestEventsInOrderOfArrival(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.putBatch(dataset, store.Event{User: "visitor", Item: "first", Time: time.Unix(1e6, 0)})
	build := &store.Build{Dataset: dataset, DatasetID: value[int64](s, `SELECT id FROM covisit.datasets`)}
	require.NoError(t, s.KeepHistories(t.Context(), build))

	events := []store.Event{{User: "ann", Item: "second", Time: time.Unix(1e6, 0)}}
	for second := range int64(storelimits.HistoryLength) {
		events = append(events, playedAt(second+1))
	}
	s.putBatch(dataset, events...)

	job, err := s.MergeUser(t.Context(), store.Merge{Dataset: dataset, User: "visitor", Into: "ann"})
	require.NoError(t, err)
	require.NoError(t, s.MoveMergedUsers(t.Context(), job))

	history := store.UnpackHistory(value[[]byte](s, `SELECT events FROM covisit.user_histories WHERE user_id = 'ann'`))
	require.Len(t, history, storelimits.HistoryLength)
	require.Equal(t, time.Unix(3, 0).UnixMicro(), history[0].Micros)
	require.Equal(t, "first", history[len(history)-2].Item)
	require.Equal(t, "second", history[len(history)-1].Item)
}
