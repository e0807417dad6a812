package service

import (
	"context"
	"iter"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/live"
	"github.com/covisit/covisit/internal/tabular"
	"github.com/covisit/covisit/store"
)

var wordPairsTable = exportTable{
	name: "word-pairs", kind: store.KindTexts, write: (*export).wordPairs,
	columns: []tabular.Column{
		{Name: "word", Type: tabular.ID},
		{Name: "neighbor", Type: tabular.ID},
		{Name: "count", Type: tabular.Int},
		{Name: "relative_frequency", Type: tabular.Float},
		{Name: "pmi", Type: tabular.Float},
		{Name: "log_dice", Type: tabular.Float},
		{Name: "t_score", Type: tabular.Float},
		{Name: "llr", Type: tabular.Float},
	},
	// No word holds a comma before a space, so one such as 1,000 does no harm.
	line: tabular.Line{Pattern: "({word}, {neighbor})\t{relative_frequency}", Separators: "\t\r\n"},
}

func (e *export) wordPairs(ctx context.Context) error {
	m, _, err := e.service.wordsModel(ctx, e.Dataset)
	if err != nil {
		return err
	}
	for word := range int32(m.words.Len()) {
		if err := ctx.Err(); err != nil {
			return err
		}
		neighbors, _ := m.pairs.Row(word)
		for _, neighbor := range neighbors {
			pair := m.pairs.Pair(word, neighbor)
			e.out.Text(m.words.Name(word))
			e.out.Text(m.words.Name(neighbor))
			e.out.Int(pair.Count)
			for _, figure := range [...]float64{pair.RelativeFrequency, pair.PMI, pair.LogDice, pair.TScore, pair.LLR} {
				e.out.Float(figure)
			}
			if err := e.out.EndRow(); err != nil {
				return err
			}
		}
	}
	return nil
}

var topRestaurantsTable = exportTable{
	name: "top-restaurants", kind: store.KindRestaurants, ranked: true, write: (*export).topRestaurants,
	columns: []tabular.Column{
		{Name: "rank", Type: tabular.Int},
		{Name: "restaurant_id", Type: tabular.ID},
		{Name: "name", Type: tabular.Prose},
		{Name: "rating", Type: tabular.Float},
		{Name: "dishes", Type: tabular.Int},
		{Name: "sales", Type: tabular.Int},
	},
	line: tabular.Line{Pattern: "{restaurant_id},{name},{rating}", Separators: ",\r\n"},
}

func (e *export) topRestaurants(ctx context.Context) error {
	s := e.service
	m, _, err := results(ctx, s, e.Dataset, store.KindRestaurants, e.versions, s.store.EachRankedRestaurant, loadRestaurantsModel)
	if err != nil {
		return err
	}
	ranked := m.means.Best(compute.MeanQuery{Limit: min(e.limit(), len(m.ids))})
	for _, best := range ranked {
		if err := e.checkID("restaurant_id", m.ids[best.Item]); err != nil {
			return err
		}
	}
	for i, best := range ranked {
		tally := m.means.Tally(best.Item)
		e.out.Int(int64(i + 1))
		e.out.Text(m.ids[best.Item])
		e.out.Text(m.names[best.Item])
		e.out.Float(best.Score)
		e.out.Int(tally.Count)
		e.out.Int(tally.Weight)
		if err := e.out.EndRow(); err != nil {
			return err
		}
	}
	return nil
}

var relatedTable = exportTable{
	name: "related", kind: store.KindEvents, ranked: true, write: (*export).related,
	columns: []tabular.Column{
		{Name: "item", Type: tabular.ID},
		{Name: "related", Type: tabular.ID},
		{Name: "together", Type: tabular.Int},
		{Name: "relatedness", Type: tabular.Float},
		{Name: "confidence", Type: tabular.Float},
		{Name: "lift", Type: tabular.Float},
	},
}

func (e *export) related(ctx context.Context) error {
	var (
		lists  iter.Seq2[string, func(live.Query) []live.Related]
		hidden func(item string) bool
	)
	// The counts are copied, so that events do not wait for a slow client.
	query := ItemQuery{Dataset: e.Dataset, Page: Page{Limit: e.limit()}}
	_, err := liveList(ctx, e.service, query, func(counts *live.Counter, _ live.Query, filter itemFilter) []RelatedItem {
		lists, hidden = counts.Snapshot().EachRelated(), filter.drops
		return nil
	})
	if err != nil || lists == nil {
		return err
	}
	for item, list := range lists {
		if err := ctx.Err(); err != nil {
			return err
		}
		if hidden(item) {
			continue
		}
		for _, other := range list(live.Query{Limit: e.limit(), Skip: hidden}) {
			e.out.Text(item)
			e.out.Text(other.Item)
			e.out.Int(other.Together)
			e.out.Float(other.Relatedness)
			e.out.Float(other.Confidence)
			e.out.Float(other.Lift)
			if err := e.out.EndRow(); err != nil {
				return err
			}
		}
	}
	return nil
}
