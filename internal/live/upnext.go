package live

const (
	stepChoices = 20 // a step goes to one of this many most related items
	stepDecay   = 0.5
	reasons     = 5
)

// Next is an item that a user might play next.
type Next struct {
	Scored
	// Because holds the five largest contributions to the score, by the played item that a walk starts
	// from.
	Because []Scored
}

// UpNext ranks the items that a user has not played in the windows that count, by walking from those
// they have. A step goes to one of an item's 20 most related, weighted by its share of their
// relatedness. An item scores the sum, over walks of up to hops steps that end at it, of the product of
// the weights, halved for each step after the first.
//
// The query's Skip filters the results only: walks still pass through the items that it names.
func (c *Counter) UpNext(user string, hops int, q Query) []Next {
	g := c.playedBy(user)
	g.explore(hops)

	best := ranking{Query: q}
	forward := newWalker(g.steps, len(g.items))
	for _, end := range forward.walk(g.starts(), hops, nil) {
		if end.node >= g.played {
			best.offer(g.name(end.node), end.weight, end.node)
		}
	}
	return g.explain(best.take(), q.Unexplained, hops)
}

// Played returns the items that a user played in the windows that count.
func (c *Counter) Played(user string) []string {
	g := c.playedBy(user)

	played := make([]string, g.played)
	for node := range played {
		played[node] = g.name(node)
	}

	return played
}

// graph is the part of the items that one user's walks can reach. Its nodes are numbered by distance.
type graph struct {
	counter *Counter
	items   []id      // by node
	nodes   table[id] // by item, one more than its node
	played  int       // the nodes below this are the user's own items
	within  []int     // the nodes below within[d] are at most d steps from those
	steps   edges
}

// playedBy returns a graph of just the items that a user played in the windows that count.
func (c *Counter) playedBy(user string) *graph {
	g := &graph{counter: c}
	if userID, _ := c.users.lookup([]byte(user)); userID != 0 {
		for next := c.users.at(userID).state.baskets; next != 0; {
			b := c.baskets.at(next)
			if w := c.windows.at(b.window); !w.expired {
				for e := range w.chain(b.last) {
					g.node(e.item)
				}
			}
			next = b.next
		}
	}
	g.played = len(g.items)
	return g
}

// node returns an item's node, adding it if need be.
func (g *graph) node(itemID id) int {
	i := g.nodes.locate(itemID, itemID.hash())
	if known := g.nodes.slots[i].value; known != 0 {
		return int(known) - 1
	}
	g.items = append(g.items, itemID)
	g.nodes.store(i, itemID, uint32(len(g.items)))
	return len(g.items) - 1
}

func (g *graph) name(node int) string { return g.counter.items.at(g.items[node]).name }

func (g *graph) starts() []weighted {
	starts := make([]weighted, g.played)
	for node := range starts {
		starts[node] = weighted{node, 1}
	}
	return starts
}

// explore adds the steps of every node that a walk can leave. Each node is ranked once, however many
// walks pass through it.
func (g *graph) explore(hops int) {
	c := g.counter
	best := ranking{Query: Query{Limit: stepChoices}}
	var partners []partner
	g.steps.offsets = []int{0}
	node := 0
	for range hops {
		g.within = append(g.within, len(g.items))
		for end := len(g.items); node < end; node++ {
			plays := float64(c.item(g.items[node]).plays)
			partners = c.appendPartners(partners[:0], g.items[node])
			for _, p := range partners {
				other := c.items.at(p.key)
				best.offer(other.name, relatedness(float64(p.value), plays, float64(other.state.plays)), int(p.key))
			}
			choices, total := best.take(), 0.0
			for _, choice := range choices {
				total += choice.Score
			}
			for _, choice := range choices {
				g.steps.all = append(g.steps.all, weighted{g.node(id(choice.ref)), choice.Score / total})
			}
			g.steps.offsets = append(g.steps.offsets, len(g.steps.all))
		}
	}
}

// explain finds the reasons for each result after the first skipped, by walking back from it, which costs
// far less than walking forward from each of many played items in turn.
func (g *graph) explain(results []candidate, skipped, hops int) []Next {
	next := make([]Next, len(results))
	backward := newWalker(g.steps.reversed(len(g.items)), len(g.items))
	largest := ranking{Query: Query{Limit: reasons}}
	for i, result := range results {
		if next[i].Scored = result.Scored; i < skipped {
			continue
		}
		for _, start := range backward.walk([]weighted{{result.ref, 1}}, hops, g.within) {
			if start.node < g.played {
				largest.offer(g.name(start.node), start.weight, 0)
			}
		}
		next[i].Because = largest.takeScored()
	}
	return next
}
