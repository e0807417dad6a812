package api_test

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/service"
)

// naive answers straight from the definitions. It holds ratings in tenths, so that its sums are exact.
type naive struct {
	tenths   map[string]map[string]int
	settings service.RatingSettings
	catalog  map[string]service.Item
}

func (n naive) counts(user, item string) bool {
	tenths, rated := n.tenths[user][item]
	return rated && (n.settings.MinRating == nil || float64(tenths)/10 >= *n.settings.MinRating)
}

// together is C[i][j].
func (n naive) together(i, j string) (users float64) {
	for user := range n.tenths {
		if n.counts(user, i) && n.counts(user, j) {
			users++
		}
	}
	return users
}

// rank lists the items that score above 0.
func rank(source string, score func(item string) float64) []service.ScoredItem {
	rows := []service.ScoredItem{}
	for _, item := range randomItems {
		if s := score(item); s > 0 {
			rows = append(rows, service.ScoredItem{Item: item, Score: s, Source: source})
		}
	}
	slices.SortFunc(rows, func(a, b service.ScoredItem) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Item, b.Item))
	})
	return rows
}

func (n naive) popular() []service.ScoredItem {
	return rank("", func(item string) float64 { return n.together(item, item) })
}

func (n naive) similar(j string) []service.ScoredItem {
	rows := rank("model", func(i string) float64 {
		if users := n.together(i, j); i != j && users >= float64(n.settings.MinSupport) {
			return users
		}
		return 0
	})
	if keep := n.settings.Neighbors; keep != nil {
		return rows[:min(*keep, len(rows))]
	}
	return rows
}

// weight is W[j][i].
func (n naive) weight(j, i string) float64 {
	if n.settings.Neighbors == nil && n.settings.MinSupport == 1 {
		return n.together(j, i)
	}
	for _, kept := range n.similar(j) {
		if kept.Item == i {
			return kept.Score
		}
	}
	return 0
}

func (n naive) preference() compute.Preference {
	return *cmp.Or(n.settings.Preference, new(compute.PreferRating))
}

func (n naive) score(user, i string) (sum float64) {
	for _, j := range slices.Sorted(maps.Keys(n.tenths[user])) {
		if !n.counts(user, j) {
			continue
		}
		switch tenths := float64(n.tenths[user][j]); {
		case n.preference() == "rating":
			sum += n.weight(j, i) * tenths
		case n.preference() == "binary":
			sum += n.weight(j, i) * 10
		case tenths > -10:
			sum += n.weight(j, i) * 10 * math.Log1p(tenths/10)
		}
	}
	return sum / 10
}

func (n naive) recommend(user string, includeSeen, fallback bool) []service.ScoredItem {
	rows := rank("model", func(item string) float64 { return n.score(user, item) })
	var own []string
	for item := range n.tenths[user] {
		if n.counts(user, item) && n.tenths[user][item] > 0 {
			own = append(own, n.catalog[item].Categories...)
		}
	}

	for _, source := range []string{"category", "popular"} {
		for _, popular := range n.popular() {
			if fallback && n.score(user, popular.Item) <= 0 && n.inAny(popular.Item, own) == (source == "category") {
				rows = append(rows, service.ScoredItem{Item: popular.Item, Source: source})
			}
		}
	}
	return slices.DeleteFunc(rows, func(row service.ScoredItem) bool {
		_, seen := n.tenths[user][row.Item]
		return (seen && !includeSeen) || n.catalog[row.Item].Hidden
	})
}

func (n naive) inAny(item string, categories []string) bool {
	return slices.ContainsFunc(n.catalog[item].Categories, func(c string) bool { return slices.Contains(categories, c) })
}

func (n naive) ratings(user string) []service.Rating {
	rows := []service.Rating{}
	for item, tenths := range n.tenths[user] {
		rows = append(rows, service.Rating{Item: item, Rating: float64(tenths) / 10})
	}
	slices.SortFunc(rows, func(a, b service.Rating) int {
		return cmp.Or(cmp.Compare(b.Rating, a.Rating), cmp.Compare(a.Item, b.Item))
	})
	return rows
}
