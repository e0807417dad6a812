package live_test

import (
	"cmp"
	"maps"
	"math"
	"math/big"
	"slices"

	"github.com/covisit/covisit/internal/live"
)

type event struct {
	user, item string
	second     int64
}

func (e event) addTo(c *live.Counter) bool { return c.Add([]byte(e.user), []byte(e.item), e.second) }

// naive is the batch version: the definitions, applied to all events at once.
type naive struct {
	options            live.Options
	events, allBaskets int
	plays, baskets     map[string]int64
	together           map[string]map[string]int64
	played             map[string]map[string]bool

	// latestWindows has the window of each play's latest event, by user, item and slice.
	latestWindows map[event]int64
	windows       map[int64]bool // those with events
	newestWindow  int64
}

// cut returns the number of the window or slice of this length that holds a second.
func cut(second, length int64) int64 { return int64(math.Floor(float64(second) / float64(length))) }

func inHorizon(o live.Options, second, newest int64) bool {
	windows := int64(math.Ceil(float64(o.HorizonSeconds) / float64(o.WindowSeconds)))
	return cut(second, o.WindowSeconds) > cut(newest, o.WindowSeconds)-windows
}

// inner returns m[k], making it if need be.
func inner[K comparable, V any](m map[K]map[string]V, k K) map[string]V {
	if m[k] == nil {
		m[k] = map[string]V{}
	}
	return m[k]
}

func newNaive(o live.Options, events []event, newest int64) *naive {
	n := &naive{
		options:  o,
		plays:    map[string]int64{},
		baskets:  map[string]int64{},
		together: map[string]map[string]int64{},
		played:   map[string]map[string]bool{},

		latestWindows: map[event]int64{},
		windows:       map[int64]bool{},
		newestWindow:  cut(newest, o.WindowSeconds),
	}

	baskets := map[event]map[string]bool{} // by user and window
	for i, e := range events {
		if !inHorizon(o, e.second, newest) {
			continue
		}

		n.events++
		inner(n.played, e.user)[e.item] = true
		inner(baskets, event{user: e.user, second: cut(e.second, o.WindowSeconds)})[e.item] = true

		slice := int64(i) // Without RepeatSeconds, every event is a play of its own.
		if o.RepeatSeconds > 0 {
			slice = cut(e.second, o.RepeatSeconds)
		}

		play, window := event{e.user, e.item, slice}, cut(e.second, o.WindowSeconds)
		if latest, found := n.latestWindows[play]; !found || latest < window {
			n.latestWindows[play] = window
		}
		n.windows[window] = true
	}

	for play := range n.latestWindows {
		n.plays[play.item]++
	}

	for _, basket := range baskets {
		if len(basket) > o.MaxBasket {
			continue
		}

		n.allBaskets++
		for a := range basket {
			n.baskets[a]++
			for b := range basket {
				if a != b {
					inner(n.together, a)[b]++
				}
			}
		}
	}
	return n
}

// top sorts scores and applies a query.
func top(scores map[string]float64, q live.Query) []live.Scored {
	list := []live.Scored{}
	for item, score := range scores {
		if q.Skip == nil || !q.Skip(item) {
			list = append(list, live.Scored{Item: item, Score: score})
		}
	}

	slices.SortFunc(list, func(a, b live.Scored) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Item, b.Item))
	})
	return list[:min(q.Limit, len(list))]
}

func (n *naive) related(a string, by live.Figure, q live.Query) []live.Related {
	rows, scores := map[string]live.Related{}, map[string]float64{}
	for b, together := range n.together[a] {
		if together < int64(n.options.MinSupport) {
			continue
		}

		r := live.Related{
			Item:        b,
			Together:    together,
			Relatedness: float64(together) / float64(n.plays[a]*n.plays[b]),
			Confidence:  float64(together) / float64(n.baskets[a]),
			Lift:        float64(together*int64(n.allBaskets)) / float64(n.baskets[a]*n.baskets[b]),
		}
		rows[b] = r
		scores[b] = [...]float64{
			live.ByRelatedness: r.Relatedness,
			live.ByTogether:    float64(together),
			live.ByConfidence:  r.Confidence,
			live.ByLift:        r.Lift,
		}[by]
	}

	list := []live.Related{}
	for _, s := range top(scores, q) {
		list = append(list, rows[s.Item])
	}
	return list
}

func (n *naive) trending(q live.Query) []live.Scored {
	scores := map[string]float64{}
	for item, plays := range n.plays {
		scores[item] = float64(plays)
	}
	return top(scores, q)
}

// firstOfSpan returns the oldest window of a span, or of the default span for 0.
func (n *naive) firstOfSpan(seconds int64) int64 {
	window := float64(n.options.WindowSeconds)
	length := math.Ceil(float64(seconds) / window)

	if seconds == 0 && len(n.windows) > 0 {
		oldest := slices.Min(slices.Collect(maps.Keys(n.windows)))
		half := math.Floor(float64(n.newestWindow-oldest+1) / 2)
		length = max(1, min(half, math.Ceil(float64(n.options.HorizonSeconds)/window/24)))
	}

	return n.newestWindow - int64(length) + 1
}

func (n *naive) recent(seconds int64, q live.Query) (mostPlayed, rising []live.RecentItem) {
	first := n.firstOfSpan(seconds)

	var windows, earlierWindows int64
	for window := range n.windows {
		if window >= first {
			windows++
		} else {
			earlierWindows++
		}
	}

	plays := map[string]float64{}
	for play, window := range n.latestWindows {
		if window >= first {
			plays[play.item]++
		}
	}

	// The fractions are exact, so that those which are equal on paper tie.
	rows, growths := map[string]live.RecentItem{}, map[string]float64{}
	for item := range plays {
		row := live.RecentItem{Item: item, Plays: int64(plays[item]), EarlierPlays: n.plays[item] - int64(plays[item])}

		expected := new(big.Rat)
		if earlierWindows > 0 {
			expected.SetFrac64(row.EarlierPlays*windows, earlierWindows)
		}
		row.ExpectedPlays, _ = expected.Float64()
		row.Growth, _ = new(big.Rat).Quo(big.NewRat(row.Plays+5, 1), expected.Add(expected, big.NewRat(5, 1))).Float64()

		rows[item], growths[item] = row, row.Growth
	}

	listBy := func(scores map[string]float64) []live.RecentItem {
		list := []live.RecentItem{}
		for _, s := range top(scores, q) {
			list = append(list, rows[s.Item])
		}
		return list
	}

	return listBy(plays), listBy(growths)
}

func (n *naive) rows() (rows []live.Row) {
	for _, a := range slices.Sorted(maps.Keys(n.together)) {
		row := live.Row{Item: a, Plays: n.plays[a], Baskets: n.baskets[a]}
		for _, b := range slices.Sorted(maps.Keys(n.together[a])) {
			together := n.together[a][b]
			if together >= int64(n.options.MinSupport) {
				row.Others = append(row.Others, b)
				row.Together = append(row.Together, int32(together))
			}
		}
		if row.Others != nil {
			rows = append(rows, row)
		}
	}
	return rows
}

// contributions follows every walk, and sums them by unplayed end and then by start.
func (n *naive) contributions(user string, hops int) map[string]map[string]float64 {
	choices := map[string][]live.Related{}
	for item := range n.together {
		choices[item] = n.related(item, live.ByRelatedness, live.Query{Limit: 20})
	}

	sums := map[string]map[string]float64{}
	var walk func(start, at string, weight float64, left int)
	walk = func(start, at string, weight float64, left int) {
		total := 0.0
		for _, r := range choices[at] {
			total += r.Relatedness
		}
		for _, r := range choices[at] {
			reached := weight * r.Relatedness / total
			if !n.played[user][r.Item] {
				inner(sums, r.Item)[start] += reached
			}
			if left > 1 {
				walk(start, r.Item, reached/2, left-1)
			}
		}
	}

	for start := range n.played[user] {
		walk(start, start, 1, hops)
	}
	return sums
}
