package live

import (
	"context"
	"math"

	"github.com/covisit/covisit/internal/rank"
)

const (
	stepChoices = 20  // A step goes to one of this many most related items.
	stepDecay   = 0.5 // Each step after the first multiplies a walk's weight by this.
	maxReasons  = 5
)

// walkLimits bound the work for one user.
type walkLimits struct {
	// starts is how many of the user's newest plays walks start from. An item counts once for each window.
	starts int
	// No step is taken from a further item once that many items, or items with that many pairs in all, have steps.
	items, pairs int
}

var defaultWalkLimits = walkLimits{starts: 10_000, items: 50_000, pairs: 10_000_000}

// What a node and a step take in all: in the graph, in the walkers and in the reversed graph.
const (
	nodeBytes = 280
	edgeBytes = 48
)

// Walks holds the items that one user's walks can reach, and the steps between them. It is a copy, and needs no lock.
//
// Its nodes are numbered from 0 in breadth-first order: the played items, then those one step away, and so on. They are
// known by name, since the counter may give an item's id to another while the search pauses.
type Walks struct {
	hops  int
	names []string       // each node's item
	nodes map[string]int // each item's node

	startCount  int   // the nodes below this are where walks start
	playedCount int   // the nodes below this are the user's own items
	levelEnds   []int // the nodes below levelEnds[d] are at most d steps from the played items
	edges       edges
}

// Walks finds the walks of up to hops steps from the items that a user played in the horizon. A step goes to one of an
// item's 20 most related, weighted by its share of their relatedness.
//
// The search is bounded by defaultWalkLimits. It goes from the newest plays and the nearest items outward, so what it
// leaves out is the oldest plays and the longest walks. Events that are added meanwhile may show in a part of it.
//
// The items in justPlayed count as the user's newest plays. With 0 hops, the walks tell only what the user has played.
func (reader Reader) Walks(ctx context.Context, user string, hops int, justPlayed ...string) (*Walks, error) {
	return reader.walksWithin(ctx, user, hops, defaultWalkLimits, justPlayed...)
}

func (reader Reader) walksWithin(
	ctx context.Context, user string, hops int, limits walkLimits, justPlayed ...string,
) (*Walks, error) {
	r := &read{Reader: reader}
	defer r.unlock()

	plays, err := r.playsOf(ctx, user)
	if err != nil {
		return nil, err
	}

	for _, item := range justPlayed {
		plays = append(plays, Scored{Item: item, Score: math.MaxFloat64})
	}

	w := &Walks{hops: hops, nodes: make(map[string]int, len(plays))}
	if err := w.addPlays(ctx, plays, limits.starts); err != nil {
		return nil, err
	}

	if err := w.explore(ctx, r, limits); err != nil {
		return nil, err
	}

	return w, nil
}

// playsOf returns the entries of a user's baskets in the horizon, each scored by the number of its window.
func (r *read) playsOf(ctx context.Context, user string) ([]Scored, error) {
	defer r.unlock()
	if err := r.lock(ctx); err != nil {
		return nil, err
	}

	c := r.Counter

	count := 0
	for b := range c.basketsOf(user) {
		count += int(b.size)
	}
	if err := r.reserve(ctx, count*nodeBytes); err != nil {
		return nil, err
	}

	plays := make([]Scored, 0, count)
	for b := range c.basketsOf(user) {
		w := c.windows.at(b.window)
		for e := range w.entriesFrom(b.newest) {
			plays = append(plays, Scored{Item: c.items.at(e.item).name, Score: float64(w.number)})
		}
	}

	return plays, nil
}

// addPlays adds the played items' nodes. The newest come first, in an order that is the same on every server.
func (w *Walks) addPlays(ctx context.Context, plays []Scored, maxStarts int) error {
	var newest selection
	newest.reset(Query{Limit: maxStarts})
	for _, play := range plays {
		newest.offer(play.Item, play.Score, 0)
	}

	for _, play := range newest.best() {
		w.addNode(play.Item)
	}
	w.startCount = len(w.names)

	if len(plays) > maxStarts {
		for i, play := range plays {
			if i%checkEvery == 0 && ctx.Err() != nil {
				return ctx.Err()
			}
			w.addNode(play.Item)
		}
	}
	w.playedCount = len(w.names)

	return nil
}

// addNode returns an item's node, adding one if the item has none.
func (w *Walks) addNode(item string) int {
	node, known := w.nodes[item]
	if !known {
		node = len(w.names)
		w.names = append(w.names, item)
		w.nodes[item] = node
	}

	return node
}

// Played reports whether the user played an item in the horizon.
func (w *Walks) Played(item string) bool {
	node, known := w.nodes[item]

	return known && w.isPlayed(node)
}

// NewestPlays returns up to so many of the user's items, newest first. The caller must not change them.
func (w *Walks) NewestPlays(most int) []string { return w.names[:min(most, w.startCount)] }

func (w *Walks) isPlayed(node int) bool { return node < w.playedCount }

// explore grows the graph by breadth-first search, until it has every step that a walk can take, or has reached a
// limit. Each item's partners are ranked once, however many walks pass through it.
func (w *Walks) explore(ctx context.Context, r *read, left walkLimits) error {
	if err := r.lock(ctx); err != nil {
		return err
	}

	var ranker stepRanker
	w.edges.offsets = []int{0}

	// A level is the nodes at one distance from the played items. Adding the steps out of it appends the next level.
	levelStart := 0
	for range w.hops {
		levelEnd := len(w.names)
		w.levelEnds = append(w.levelEnds, levelEnd)

		for node := levelStart; node < levelEnd && left.items > 0 && left.pairs > 0; node++ {
			if node >= w.startCount && w.isPlayed(node) {
				w.addSteps(nil)
				continue
			}

			choices, err := ranker.mostRelated(ctx, r, w.names[node])
			if err != nil {
				return err
			}
			left.items--
			left.pairs -= len(ranker.partners)

			nodesBefore := len(w.names)
			w.addSteps(choices)

			// This is for the walks that Best will make, which take most of it.
			if err := r.reserve(ctx, (len(w.names)-nodesBefore)*nodeBytes+len(choices)*edgeBytes); err != nil {
				return err
			}
		}
		levelStart = levelEnd
	}

	return nil
}

// A stepRanker finds where the steps from an item go. It reuses its memory from item to item.
type stepRanker struct {
	top      rank.Top[string]
	partners []partner
}

// mostRelated returns the partners that a step from an item may go to, each with its relatedness as its Score. The slice
// is valid until the next call.
func (s *stepRanker) mostRelated(ctx context.Context, r *read, item string) ([]rank.Entry[string], error) {
	if err := r.pauseIfDue(ctx); err != nil {
		return nil, err
	}

	itemID, err := r.copyPartners(ctx, item, &s.partners)
	if err != nil || itemID == 0 {
		return nil, err
	}

	c := r.Counter
	plays := float64(c.item(itemID).plays)

	s.top.Reset(stepChoices, 0)
	for _, p := range s.partners {
		other := c.items.at(p.key)
		score := relatedness(float64(p.value), plays, float64(other.state.plays))

		if s.top.Admits(other.name, score) {
			s.top.Add(rank.Entry[string]{Item: other.name, Score: score})
		}
	}

	return s.top.Best(), nil
}

// addSteps adds the steps out of the first node that has not been given any yet. Their weights add up to 1.
func (w *Walks) addSteps(choices []rank.Entry[string]) {
	total := 0.0
	for _, choice := range choices {
		total += choice.Score
	}

	for _, choice := range choices {
		w.edges.steps = append(w.edges.steps, weighted{w.addNode(choice.Item), choice.Score / total})
	}
	w.edges.offsets = append(w.edges.offsets, len(w.edges.steps))
}

// Best ranks the items that the user has not played. An item scores the sum, over the walks that end at it, of the
// product of the steps' weights, halved for each step after the first.
//
// The query's Skip filters the results only: walks still pass through the items that it names.
func (w *Walks) Best(q Query) []Scored {
	starts := make([]weighted, w.startCount)
	for node := range starts {
		starts[node] = weighted{node, 1}
	}

	var top selection
	top.reset(q)

	forward := newWalker(w.edges, len(w.names))
	for _, end := range forward.walk(starts, w.hops, nil) {
		if q.KeepPlayed || !w.isPlayed(end.node) {
			top.offer(w.names[end.node], end.weight, 0)
		}
	}

	return top.scored()
}

// Explain returns, for each of some items that Best has given, the five largest contributions to its score, by the
// played item that a walk starts from. It walks backward from the item, which costs far less than walking forward from
// each of many played items in turn.
func (w *Walks) Explain(ctx context.Context, items []string) ([][]Scored, error) {
	backward := newWalker(w.edges.reversed(len(w.names)), len(w.names))
	var reasons selection

	explained := make([][]Scored, len(items))
	for i, item := range items {
		if err := ctx.Err(); err != nil {
			return nil, err
		}

		reasons.reset(Query{Limit: maxReasons})
		for _, origin := range backward.walk([]weighted{{w.nodes[item], 1}}, w.hops, w.levelEnds) {
			if w.isPlayed(origin.node) {
				reasons.offer(w.names[origin.node], origin.weight, 0)
			}
		}
		explained[i] = reasons.scored()
	}

	return explained, nil
}
