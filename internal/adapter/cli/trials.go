package cli

import (
	"fmt"

	"github.com/covisit/covisit/client"
)

// This file has what tune and evaluate share.

// baselineName stands in a table of measures for the list of the most popular items.
const baselineName = "popular items"

// holdoutFlags say how lists are scored.
type holdoutFlags struct {
	K       *int     `help:"The length of the lists to score. The default is 20." placeholder:"N"`
	Holdout *float64 `help:"The share of each user's ratings to hold out. The default is 0.2." placeholder:"SHARE"`
	Seed    *uint32  `help:"Decides the split." placeholder:"N"`
}

// measureRow is a row of the table that compares measures.
type measureRow struct {
	name string
	client.Accuracy
}

// printAccuracies compares measures by how their lists of k items did.
func (s session) printAccuracies(k int, rows []measureRow) {
	type row = measureRow
	printTable(s, rows, "",
		textColumn("measure", func(r row) string { return r.name }),
		numberColumn(fmt.Sprintf("ndcg@%d", k), func(r row) float64 { return r.NDCG }),
		numberColumn(fmt.Sprintf("recall@%d", k), func(r row) float64 { return r.Recall }),
		numberColumn("hit_rate", func(r row) float64 { return r.HitRate }),
		numberColumn("coverage", func(r row) float64 { return r.Coverage }),
		numberColumn("popularity_bias", func(r row) float64 { return r.PopularityBias }),
	)
}
