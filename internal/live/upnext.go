package live

import "github.com/covisit/covisit/internal/rank"

const (
	stepChoices = 20  // A step goes to one of this many most related items.
	stepDecay   = 0.5 // Each step after the first multiplies a walk's weight by this.
	maxReasons  = 5
)

// Next is an item that a user might play next.
type Next struct {
	Scored
	// Because holds the five largest contributions to the score, by the played item that a walk starts from.
	Because []Scored
}

// UpNext ranks the items that a user has not played in the horizon, by walking from those that they have.
// A step goes to one of an item's 20 most related, weighted by its share of their relatedness. An item scores the sum,
// over walks of up to hops steps that end at it, of the product of the weights, halved for each step after the first.
//
// The query's Skip filters the results only: walks still pass through the items that it names.
func (c *Counter) UpNext(user string, hops int, q Query) []Next {
	g := c.playedBy(user)
	g.explore(hops)

	var top selection
	top.reset(q)

	forward := newWalker(g.edges, len(g.items))
	for _, end := range forward.walk(g.starts(), hops, nil) {
		if !g.isPlayed(end.node) {
			top.offer(g.name(end.node), end.weight, int32(end.node))
		}
	}

	return g.explain(top.best(), q.Unexplained, hops)
}

// Played returns the items that a user played in the horizon.
func (c *Counter) Played(user string) []string {
	g := c.playedBy(user)

	played := make([]string, g.playedCount)
	for node := range played {
		played[node] = g.name(node)
	}

	return played
}

// graph holds the items that one user's walks can reach, and the steps between them. Its nodes are numbered from 0 in
// breadth-first order: the played items, then those one step away, and so on.
type graph struct {
	counter     *Counter
	items       []id      // each node's item
	nodes       table[id] // each item's node, plus one, since a table cannot hold zero
	playedCount int       // the nodes below this are the user's own items
	levelEnds   []int     // the nodes below levelEnds[d] are at most d steps from the played items
	edges       edges
}

// playedBy returns a graph of just the items that a user played in the horizon.
func (c *Counter) playedBy(user string) *graph {
	g := &graph{counter: c}

	userID, _ := c.users.lookup([]byte(user))
	if userID == 0 {
		return g
	}

	for basketID := c.user(userID).firstBasket; basketID != 0; basketID = c.baskets.at(basketID).next {
		b := c.baskets.at(basketID)
		w := c.windows.at(b.window)
		if w.expired {
			continue
		}

		for e := range w.entriesFrom(b.newest) {
			g.addNode(e.item)
		}
	}
	g.playedCount = len(g.items)

	return g
}

// addNode returns an item's node, adding one if the item has none.
func (g *graph) addNode(itemID id) int {
	i := g.nodes.locate(itemID, itemID.hash())
	if known := g.nodes.slots[i].value; known != 0 {
		return int(known) - 1
	}

	node := len(g.items)
	g.items = append(g.items, itemID)
	g.nodes.store(i, itemID, uint32(node+1))

	return node
}

func (g *graph) name(node int) string { return g.counter.items.at(g.items[node]).name }

func (g *graph) isPlayed(node int) bool { return node < g.playedCount }

// starts returns the played items' nodes, each with a weight of 1.
func (g *graph) starts() []weighted {
	starts := make([]weighted, g.playedCount)
	for node := range starts {
		starts[node] = weighted{node, 1}
	}

	return starts
}

// explore grows the graph by breadth-first search, until it has every step that a walk of this many hops can take.
// Each item's partners are ranked once, however many walks pass through it.
func (g *graph) explore(hops int) {
	var (
		top      selection // These two are reused from node to node.
		partners []partner
	)
	g.edges.offsets = []int{0}

	// A level is the nodes at one distance from the played items. Adding the steps out of it appends the next level.
	levelStart := 0
	for range hops {
		levelEnd := len(g.items)
		g.levelEnds = append(g.levelEnds, levelEnd)

		for node := levelStart; node < levelEnd; node++ {
			itemID := g.items[node]
			partners = g.counter.appendPartners(partners[:0], itemID)
			choices := g.counter.mostRelated(itemID, partners, &top)
			g.addSteps(choices)
		}
		levelStart = levelEnd
	}
}

// mostRelated returns the partners that a step from an item may go to. Each has its relatedness as its Score, and its
// id as its Ref. The slice is valid until top is used again.
func (c *Counter) mostRelated(itemID id, partners []partner, top *selection) []rank.Entry[string] {
	top.reset(Query{Limit: stepChoices})

	plays := float64(c.item(itemID).plays)
	for _, p := range partners {
		other := c.items.at(p.key)
		top.offer(other.name, relatedness(float64(p.value), plays, float64(other.state.plays)), int32(p.key))
	}

	return top.best()
}

// addSteps adds the steps out of the first node that has not been given any yet. Their weights add up to 1.
func (g *graph) addSteps(choices []rank.Entry[string]) {
	total := 0.0
	for _, choice := range choices {
		total += choice.Score
	}

	for _, choice := range choices {
		to := g.addNode(id(choice.Ref))
		g.edges.steps = append(g.edges.steps, weighted{to, choice.Score / total})
	}
	g.edges.offsets = append(g.edges.offsets, len(g.edges.steps))
}

// explain adds to each result, but for the first few that need none, the played items that contribute most to it.
// It walks backward from the result, which costs far less than walking forward from each of many played items in turn.
func (g *graph) explain(results []rank.Entry[string], unexplained, hops int) []Next {
	backward := newWalker(g.edges.reversed(len(g.items)), len(g.items))
	var reasons selection

	next := make([]Next, len(results))
	for i, result := range results {
		next[i].Scored = Scored{Item: result.Item, Score: result.Score}
		if i < unexplained {
			continue
		}

		reasons.reset(Query{Limit: maxReasons})
		for _, origin := range backward.walk([]weighted{{int(result.Ref), 1}}, hops, g.levelEnds) {
			if g.isPlayed(origin.node) {
				reasons.offer(g.name(origin.node), origin.weight, 0)
			}
		}
		next[i].Because = reasons.scored()
	}

	return next
}
