package scenarios

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/covisit/covisit/internal/rank"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/sliceutil"
)

const (
	// poolSize is how many items the explored ones are drawn from. It must not depend on the page, or pages would overlap.
	poolSize = 100
	// maxLiked is how many of the user's items, from each product, stand for the user's taste.
	maxLiked = 10
	// minImpressions is how many impressions first raise an item's exposure. Fewer do not, so a user who reloads a page a
	// few times keeps the same list.
	minImpressions = 20

	// These sources need no ratings and no plays, and so can find the items that nobody has met.
	sourceAlike  = "alike"
	sourceNewest = "newest"
)

// exploration returns the stage that gives the scenario's share of the places to seldom-shown items.
func (v *visit) exploration(ctx context.Context, own []itemlist.Source) *rank.Exploration[string] {
	// A list may draw several times, or not at all.
	countImpressions := sync.OnceValues(func() (*impressionCounts, error) { return v.service.countImpressions(ctx, v.versions.DatasetID) })

	draw := func(allowed itemlist.SourceQuery) []string {
		shown, err := countImpressions()
		if err != nil {
			v.list.Fail(err)
			return nil
		}

		drawn, err := v.drawToExplore(ctx, own, allowed, shown)
		v.list.Fail(err)

		return drawn
	}

	return &rank.Exploration[string]{Share: v.scenario.Explore, Phase: v.random(""), Draw: draw}
}

// random returns a number from 0 to below 1 that is the same for a user, a day and an item, on every server.
func (v *visit) random(item string) float64 {
	hash := xxhash.Sum64String(v.now.UTC().Format(time.DateOnly) + "\x00" + v.user + "\x00" + item)

	return float64(hash>>11) / (1 << 53)
}

// A poolItem is an item that could be explored. Those with lower fields come first, field by field.
type poolItem struct {
	// exposure rises by one for each fourfold rise in the item's ratings and plays, and likewise for its impressions.
	// In such coarse steps, many items tie.
	exposure int
	// source is the position of the source that found the item.
	source int
	// draw is random, and is likelier to be low for an item that suits the user better.
	draw float64
	item string
}

func comparePoolItems(a, b poolItem) int {
	return cmp.Or(
		cmp.Compare(a.exposure, b.exposure), cmp.Compare(a.source, b.source), cmp.Compare(a.draw, b.draw), cmp.Compare(a.item, b.item))
}

// drawToExplore returns the items to explore, in order: of those that suit the user, the least shown first.
func (v *visit) drawToExplore(
	ctx context.Context, own []itemlist.Source, allowed itemlist.SourceQuery, shown *impressionCounts,
) ([]string, error) {
	sources, closeSources, err := v.poolSources(ctx, own)
	if err != nil {
		return nil, err
	}
	defer closeSources()

	var pool []poolItem
	pooled := map[string]bool{}

	for position, source := range sources {
		allowed.Limit = poolSize - len(pool)
		if allowed.Limit == 0 {
			break
		}

		source, err := v.withoutSeen(ctx, source.Without(func(item string) bool { return pooled[item] || v.fatigued[item] }))
		if err != nil {
			return nil, err
		}

		// Sorting by an exponential variate over the weight draws a weighted sample without replacement.
		for _, candidate := range source.Best(allowed) {
			weight := max(candidate.Score, math.SmallestNonzeroFloat32)
			pool = append(pool, poolItem{item: candidate.Item, source: position, draw: -math.Log1p(-v.random(candidate.Item)) / weight})
			pooled[candidate.Item] = true
		}
	}

	if err := v.addExposure(ctx, pool, shown); err != nil {
		return nil, err
	}
	slices.SortFunc(pool, comparePoolItems)

	return itemsOf(pool), nil
}

func itemsOf(pool []poolItem) []string {
	return sliceutil.Map(pool, func(p poolItem) string { return p.item })
}

// poolSources returns the sources that fill the pool in turn: the items that are alike the user's, those of the
// scenario's sources that depend on the request, the newest, and those of its other sources. The caller must call done.
func (v *visit) poolSources(ctx context.Context, own []itemlist.Source) (sources []itemlist.Source, done func(), _ error) {
	alike, done, err := v.alikeToTaste(ctx)
	if err != nil {
		return nil, nil, err
	}

	var personal, general []itemlist.Source
	for _, source := range own {
		if v.service.startOf(source.Name) == itemlist.FromNothing {
			general = append(general, source)
		} else {
			personal = append(personal, source)
		}
	}

	return slices.Concat([]itemlist.Source{alike}, personal, []itemlist.Source{v.source(ctx, sourceNewest)}, general), done, nil
}

// alikeToTaste returns the source of the items that are alike the request's and those that the user likes most.
func (v *visit) alikeToTaste(ctx context.Context) (_ itemlist.Source, done func(), _ error) {
	histories, err := v.readHistories(ctx)
	if err != nil {
		return itemlist.Source{}, nil, err
	}

	product := v.service.productOf[sourceAlike]
	subject, hasCatalog := v.subjectFor(product)

	taste := slices.Clone(subject.Items)
	for _, history := range histories {
		taste = append(taste, history.Liked(maxLiked)...)
	}

	if !hasCatalog || len(taste) == 0 {
		return emptySource, func() {}, nil
	}

	slices.Sort(taste)
	subject.Items = slices.Compact(taste)
	view := v.service.products[product].Open(subject, v.list)

	source, _, err := view.Source(ctx, sourceAlike)
	if err != nil {
		view.Close(ctx)
		return itemlist.Source{}, nil, err
	}

	return source, func() { view.Close(ctx) }, nil
}

// addExposure fills in how often the pool's items have been shown, and met in all products together.
func (v *visit) addExposure(ctx context.Context, pool []poolItem, shown *impressionCounts) error {
	items := itemsOf(pool)
	totals := make([]int64, len(pool))

	for product := range v.views {
		view := v.view(product)
		if view == nil {
			continue
		}

		counts, err := view.Exposure(ctx, items)
		if err != nil {
			return err
		}

		for i, count := range counts {
			totals[i] += count
		}
	}

	// Impressions have steps of their own. Only the newest are counted, so in one sum the ratings of years would drown them.
	for i, total := range totals {
		pool[i].exposure = fourfoldSteps(total) + fourfoldSteps(shown.of(items[i])/minImpressions)
	}

	return nil
}

// fourfoldSteps returns 0 for 0, 1 from 1, 2 from 4, 3 from 16, and so on.
func fourfoldSteps(count int64) int {
	return (bits.Len64(uint64(count)) + 1) / 2
}
