package nextitem

import (
	"bytes"
	"context"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// All the logs in these tests are made up.

const (
	minute = int64(time.Minute / time.Microsecond)
	hour   = 60 * minute
)

var (
	views = []Type{{Name: "view", Goal: true}}
	shop  = []Type{{Name: "view"}, {Name: "purchase", Goal: true, Purchase: true}}
)

// clicks returns events for items, a minute apart.
func clicks(start int64, items ...int32) []Event {
	events := make([]Event, len(items))
	for i, item := range items {
		events[i] = Event{Time: start + int64(i)*minute, Item: item}
	}

	return events
}

func (l *Log) addUser(events []Event) {
	if l.Starts == nil {
		l.Starts = []int{0}
	}
	l.Events = append(l.Events, events...)
	l.Starts = append(l.Starts, len(l.Events))
}

// addSessions adds users who come an hour apart, after those that the log has.
func (l *Log) addSessions(users int, items func() []int32) {
	for range users {
		l.addUser(clicks(int64(l.users())*hour, items()...))
	}
}

func (l *Log) addRepeated(users int, items ...int32) {
	l.addSessions(users, func() []int32 { return items })
}

const (
	shelfItems = 10
	shelves    = 20
	// The first item of each shelf is in the catalog, but nobody visits it.
	browsedItems = shelves * shelfItems
)

// browse returns a session that stays on one shelf, and often goes back to its first item, which the fixed sum does not
// expect.
func browse(random *rand.Rand) []int32 {
	shelf := random.Int32N(shelves) * shelfItems

	items := make([]int32, 5)
	for i := range items {
		items[i] = shelf + 1 + random.Int32N(shelfItems-1)
		if i >= 2 && random.IntN(2) == 0 {
			items[i] = items[0]
		}
	}

	return items
}

func noise(random *rand.Rand, items int32) []int32 {
	session := make([]int32, 5)
	for i := range session {
		session[i] = random.Int32N(items)
	}

	return session
}

func shelfTerms(item int) []Term {
	return []Term{{ID: uint64(item / shelfItems), Weight: 1}, {ID: uint64(1000 + item%3), Weight: 1}}
}

func browsingLog(users int) Log {
	log := Log{Items: browsedItems, Types: views}
	for item := range log.Items {
		log.Content = append(log.Content, shelfTerms(item))
	}

	random := rand.New(rand.NewPCG(1, 1))
	log.addSessions(users, func() []int32 { return browse(random) })

	return log
}

const (
	// learnedUsers is just enough for a ranker to be learned.
	learnedUsers = 1050
	// littleMemory limits the ranker's examples, which keeps the tests quick.
	littleMemory = 16 << 20
)

type trained struct {
	model  *Model
	report Report
	err    error
}

var trainOnce = sync.OnceValue(func() trained {
	options := Options{Workers: 3, Budget: time.Hour, MemoryBytes: littleMemory}
	m, report, err := Train(context.Background(), browsingLog(learnedUsers), options)

	return trained{m, report, err}
})

// learnedModel returns a model with a learned ranker, which the tests share.
func learnedModel(t *testing.T) (*Model, Report) {
	t.Helper()

	result := trainOnce()
	require.NoError(t, result.err)
	require.Equal(t, Learned, result.report.Ranker)

	return result.model, result.report
}

func train(t *testing.T, log Log) (*Model, Report) {
	t.Helper()

	m, report, err := Train(t.Context(), log, Options{Budget: time.Hour, MemoryBytes: littleMemory})
	require.NoError(t, err)

	return m, report
}

// eachRanker runs a test on a model with a learned ranker, and on one with the fixed sum.
func eachRanker(t *testing.T, test func(t *testing.T, m *Model)) {
	t.Helper()

	m, _ := learnedModel(t)
	fixed := *m
	fixed.ranker = nil

	t.Run("learned", func(t *testing.T) { test(t, m) })
	t.Run("fixed sum", func(t *testing.T) { test(t, &fixed) })
}

func encode(t *testing.T, m *Model) []byte {
	t.Helper()

	var buffer bytes.Buffer
	n, err := m.WriteTo(&buffer)
	require.NoError(t, err)
	require.EqualValues(t, buffer.Len(), n)

	return buffer.Bytes()
}

func rank(m *Model, history []Event) []Scored {
	s := m.NewScorer()
	s.Score(history)

	return s.Best(m.Items(), nil)
}

func itemsOf(rows []Scored) []int32 {
	items := make([]int32, len(rows))
	for i, row := range rows {
		items[i] = row.Item
	}

	return items
}
