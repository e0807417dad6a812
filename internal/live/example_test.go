package live_test

import (
	"context"
	"fmt"

	"github.com/covisit/covisit/internal/live"
)

func Example() {
	c := live.NewCounter(live.Options{WindowSeconds: 900, HorizonSeconds: 86400, MinSupport: 1, MaxBasket: 500})
	for second, play := range [][2]string{
		{"u1", "knots"},
		{"u1", "sails"},
		{"u2", "knots"},
		{"u2", "sails"},
		{"u2", "tides"},
		{"u3", "knots"},
		{"u4", "tides"},
	} {
		c.Add([]byte(play[0]), []byte(play[1]), int64(second))
	}

	// A reader with neither a lock nor a budget fails only if its context ends.
	ctx := context.Background()
	reader := live.Reader{Counter: c}

	related, _ := reader.Related(ctx, "knots", live.ByRelatedness, live.Query{Limit: 10})
	for _, r := range related {
		fmt.Printf("%s: together %d, relatedness %.2f\n", r.Item, r.Together, r.Relatedness)
	}

	walks, _ := reader.Walks(ctx, "u3", 1)
	next := walks.Best(live.Query{Limit: 1})[0].Item
	because, _ := walks.Explain(ctx, []string{next})
	fmt.Printf("up next: %s, because of %s\n", next, because[0][0].Item)
	// Output:
	// sails: together 2, relatedness 0.33
	// tides: together 1, relatedness 0.17
	// up next: sails, because of knots
}
