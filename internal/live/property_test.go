package live_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/covisit/covisit/internal/live"
)

var everything = live.Query{Limit: math.MaxInt}

// scenario is a made-up stream with late and repeated events, which starts before 1970.
type scenario struct {
	options      live.Options
	users, items []string
	events       []event
	random       *rand.Rand
}

func names(prefix string, n int) (list []string) {
	for i := range n {
		list = append(list, fmt.Sprint(prefix, i))
	}
	return list
}

func drawScenario(t *rapid.T) *scenario {
	r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	s := &scenario{
		options: live.Options{
			WindowSeconds:  rapid.SampledFrom([]int64{10, 1, 7, 30}).Draw(t, "window"),
			HorizonSeconds: rapid.SampledFrom([]int64{30, 1, 15, 70}).Draw(t, "horizon"),
			RepeatSeconds:  rapid.SampledFrom([]int64{0, 4, 25, 1000}).Draw(t, "repeat"),
			MinSupport:     rapid.IntRange(1, 3).Draw(t, "support"),
			MaxBasket:      rapid.SampledFrom([]int{500, 1, 3, 6}).Draw(t, "basket"),
		},
		users:  names("u", rapid.SampledFrom([]int{6, 2, 20}).Draw(t, "users")),
		items:  names("v", rapid.SampledFrom([]int{8, 3, 32}).Draw(t, "items")),
		random: r,
	}

	now := int64(-60)
	for range rapid.SampledFrom([]int{5, 60, 300, 500}).Draw(t, "events") {
		if r.IntN(4) == 0 {
			now++
		}
		if r.IntN(100) == 0 {
			now += r.Int64N(50)
		}

		e := event{s.users[r.IntN(len(s.users))], s.items[r.IntN(len(s.items))], now}
		switch r.IntN(8) {
		case 0: // The event is late.
			e.second -= r.Int64N(60)
		case 1: // The event is a repeat.
			if len(s.events) > 0 {
				e = s.events[r.IntN(len(s.events))]
			}
		}
		s.events = append(s.events, e)
	}
	return s
}

func (s *scenario) query() live.Query {
	q := live.Query{Limit: []int{0, 1, 3, 7, math.MaxInt}[s.random.IntN(5)]}
	if s.random.IntN(2) == 0 {
		q.Skip = func(item string) bool { return strings.HasSuffix(item, "1") }
	}
	return q
}

func rowsOf(s *live.Snapshot) (rows []live.Row) {
	for row := range s.Rows() {
		row.Others, row.Together = slices.Clone(row.Others), slices.Clone(row.Together)
		rows = append(rows, row)
	}
	return rows
}

// check compares every kind of read with the naive version's.
func (s *scenario) check(t *rapid.T, c *live.Counter, n *naive) {
	q := s.query()

	size := c.Size()
	require.Equal(t, []int{n.events, len(n.plays), n.allBaskets}, []int{size.Events, size.Items, size.Baskets})
	require.Equal(t, n.trending(q), c.Trending(q))
	for _, item := range s.items {
		by := live.Figure(s.random.IntN(4))
		require.Equal(t, n.related(item, by, q), c.Related(item, by, q))
	}

	span := []int64{0, 0, 1, 10, 11, 29, 1000}[s.random.IntN(7)]
	wantMostPlayed, wantRising := n.recent(span, q)
	mostPlayed, rising := c.Recent(span, q)
	require.Equal(t, wantMostPlayed, mostPlayed, "within %d seconds", span)
	require.Equal(t, wantRising, rising, "within %d seconds", span)
	if span > 0 && c.CoversHorizon(span) {
		require.Len(t, mostPlayed, len(n.trending(q)))
		for _, item := range mostPlayed {
			require.Zero(t, item.EarlierPlays)
		}
	}

	snapshot := c.Snapshot()
	rows := n.rows()
	require.EqualValues(t, n.allBaskets, snapshot.Baskets())
	require.Equal(t, rows, rowsOf(snapshot))
	for item, related := range snapshot.EachRelated() {
		require.Equal(t, rows[0].Item, item)
		require.Equal(t, n.related(item, live.ByRelatedness, q), related(q))
		rows = rows[1:]
	}
	require.Empty(t, rows)

	checkUpNext(t, c, n, s.users[s.random.IntN(len(s.users))], 1+s.random.IntN(3), q)
}

// requireTop allows for the naive version's rounding, which can swap items that tie.
func requireTop(t *rapid.T, scores map[string]float64, q live.Query, got []live.Scored) {
	want := top(scores, q)
	require.Len(t, got, len(want))

	own := map[string]float64{}
	for i, s := range got {
		require.InEpsilon(t, want[i].Score, s.Score, 1e-12)
		require.InEpsilon(t, scores[s.Item], s.Score, 1e-12)
		own[s.Item] = s.Score
	}
	require.Equal(t, top(own, q), got)
}

func checkUpNext(t *rapid.T, c *live.Counter, n *naive, user string, hops int, q live.Query) {
	contributions := n.contributions(user, hops)
	scores := map[string]float64{}
	for item, byStart := range contributions {
		for _, contribution := range byStart {
			scores[item] += contribution
		}
	}

	want := c.UpNext(user, hops, q)
	got := []live.Scored{}
	for _, next := range want {
		requireTop(t, contributions[next.Item], live.Query{Limit: 5}, next.Because)
		got = append(got, next.Scored)
	}
	requireTop(t, scores, q, got)

	require.ElementsMatch(t, slices.Collect(maps.Keys(n.played[user])), c.Played(user))
}

func tidy(c *live.Counter) {
	for more := true; more; {
		more = c.Tidy()
	}
}

func TestMatchesBatchAtEveryMoment(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		s := drawScenario(t)
		c := live.NewCounter(s.options)
		newest := int64(-1000)

		for i, e := range s.events {
			before := c.Size().Events
			if s.random.IntN(50) == 0 {
				to := e.second + s.random.Int64N(30) - 15
				c.Advance(to)
				newest = max(newest, to)
			}

			newest = max(newest, e.second)
			require.Equal(t, inHorizon(s.options, e.second, newest), e.addTo(c))
			if s.random.IntN(60) == 0 {
				tidy(c)
			}

			// Reads matter most just after a window has expired, while its pairs are pending.
			if c.Size().Events < before-4 || s.random.IntN(40) == 0 {
				s.check(t, c, newNaive(s.options, s.events[:i+1], newest))
			}
		}

		tidy(c)
		n := newNaive(s.options, s.events, newest)
		s.check(t, c, n)

		pairs := 0
		for _, others := range n.together {
			pairs += len(others)
		}
		require.Equal(t, pairs/2, c.Size().Pairs)
	})
}

func TestArrivalOrderChangesNoBit(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		s := drawScenario(t)
		a, b := live.NewCounter(s.options), live.NewCounter(s.options)
		for i, j := range s.random.Perm(len(s.events)) {
			s.events[i].addTo(a)
			s.events[j].addTo(b)
		}

		require.Equal(t, rowsOf(a.Snapshot()), rowsOf(b.Snapshot()))
		require.Equal(t, a.Trending(everything), b.Trending(everything))
		for _, item := range s.items {
			require.Equal(t, a.Related(item, live.ByLift, everything), b.Related(item, live.ByLift, everything))
		}
		for i, user := range s.users {
			require.Equal(t, a.UpNext(user, 1+i%3, everything), b.UpNext(user, 1+i%3, everything))
		}
	})
}
