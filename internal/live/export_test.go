package live

import "context"

// These methods read a counter that nothing else uses, which cannot fail.

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}

	return result
}

func (c *Counter) Related(item string, by Figure, q Query) []Related {
	return must(Reader{Counter: c}.Related(context.Background(), item, by, q))
}

func (c *Counter) Trending(q Query) []Scored {
	return must(Reader{Counter: c}.Trending(context.Background(), q))
}

func (c *Counter) Recent(seconds int64, q Query) (mostPlayed, rising []RecentItem) {
	recent := must(Reader{Counter: c}.Recent(context.Background(), seconds))

	return must(recent.MostPlayed(q)), must(recent.Rising(q))
}

// Next is an item that walks reach, with its explanation.
type Next struct {
	Scored
	Because []Scored
}

func (c *Counter) UpNext(user string, hops int, q Query) []Next {
	return c.walks(user, hops).explainedBest(q)
}

func (w *Walks) explainedBest(q Query) []Next {
	next := []Next{}
	var items []string
	for _, scored := range w.Best(q) {
		next = append(next, Next{Scored: scored})
		items = append(items, scored.Item)
	}

	for i, because := range must(w.Explain(context.Background(), items)) {
		next[i].Because = because
	}

	return next
}

func (c *Counter) Played(user string) []string {
	w := c.walks(user, 1)

	return w.names[:w.playedCount]
}

func (c *Counter) walks(user string, hops int) *Walks {
	return must(Reader{Counter: c}.Walks(context.Background(), user, hops))
}

func (c *Counter) Snapshot() *Snapshot {
	return must(Reader{Counter: c}.Snapshot(context.Background()))
}
