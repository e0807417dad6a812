package textindex

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/property"
	"github.com/covisit/covisit/internal/rank"
)

// A testCatalog changes as a real one does: by a new segment, by deleted rows, and by merges.
type testCatalog struct {
	random   *rand.Rand
	segments []testSegment
	added    int
}

// skewed returns a number below n, of which the small ones are far more common.
func skewed(random *rand.Rand, n int) int { return int(math.Pow(float64(n), random.Float64())) - 1 }

func (c *testCatalog) add(count int) {
	segment := newSegment()
	for range count {
		c.added++
		added := item{id: fmt.Sprint(c.random.IntN(10), "-", c.added)}

		for range c.random.IntN(4) {
			added.title += fmt.Sprint(" w", skewed(c.random, 400))
		}
		for range c.random.IntN(3) {
			added.categories = append(added.categories, fmt.Sprint(skewed(c.random, 12)))
		}
		if c.random.IntN(2) == 0 {
			added = added.with("brand", property.NewText(fmt.Sprint(skewed(c.random, 200))))
			added = added.with("price", property.NewNumber(float64(skewed(c.random, 100))))
		}

		segment.items = append(segment.items, added)
	}

	c.segments = append(c.segments, segment)
}

func (c *testCatalog) live() []Place {
	var places []Place
	for i, segment := range c.segments {
		for row := range segment.Len() {
			if !isSet(segment.deleted, row) {
				places = append(places, Place{int32(i), row})
			}
		}
	}

	return places
}

func (c *testCatalog) remove(count int) {
	live := c.live()
	for range min(count, len(live)-1) {
		place := live[c.random.IntN(len(live))]
		c.segments[place.Segment] = c.segments[place.Segment].without(place.Row)
	}
}

// mergedFrom returns the catalog with the segments from that one on as one.
func (c *testCatalog) mergedFrom(first int) *testCatalog {
	merged := newSegment()
	for _, place := range c.live() {
		if int(place.Segment) >= first {
			merged.items = append(merged.items, c.segments[place.Segment].items[place.Row])
		}
	}

	return &testCatalog{random: c.random, added: c.added, segments: append(slices.Clone(c.segments[:first]), merged)}
}

func (c *testCatalog) id(place Place) string { return c.segments[place.Segment].ID(place.Row) }

// naiveVectors returns every item's unit vector, from nothing but the items' terms.
func (c *testCatalog) naiveVectors() map[Place]map[term]float64 {
	var analyzer Analyzer

	vectors := map[Place]map[term]float64{}
	counts := map[term]float64{}
	for _, place := range c.live() {
		vectors[place] = map[term]float64{}
		for _, t := range analyzer.analyze(c.segments[place.Segment], place.Row) {
			vectors[place][t] = 0
			counts[t]++
		}
	}

	for _, vector := range vectors {
		squares := 0.0
		for t := range vector {
			rarity := 1 + math.Floor(4*math.Log2(float64(len(vectors)))) - math.Floor(4*math.Log2(counts[t]))
			if t.kind().isOfTitle() {
				rarity += titleRarity
			} else if counts[t] == 1 {
				delete(vector, t)
				continue
			}

			vector[t] = float64(kindWeights[t.kind()]) * rarity
			squares += vector[t] * vector[t]
		}

		for t := range vector {
			vector[t] /= math.Sqrt(squares)
		}
	}

	return vectors
}

func naiveCosine(a, b map[term]float64) float64 {
	product := 0.0
	for t, weight := range a {
		product += weight * b[t]
	}

	return product
}

func (c *testCatalog) checkAgainstNaive(t *testing.T, corpus *Corpus) {
	t.Helper()

	live, vectors := c.live(), c.naiveVectors()

	for _, anchorCount := range []int{1, 1, 4} {
		var anchors []Place
		for range anchorCount {
			anchors = append(anchors, live[c.random.IntN(len(live))])
		}

		alike := corpus.Alike(asSegments(c.segments...), anchors)
		skip := func(place Place) bool { return place.Row%5 == 0 }

		var want []rank.Entry[string]
		for _, place := range live {
			sum := 0.0
			for _, anchor := range anchors {
				sum += naiveCosine(vectors[anchor], vectors[place])
			}

			// Scores that are equal on paper must tie exactly, so the order is checked on the index's own.
			score := alike.Score(place)
			if math.Abs(score-sum) > 1e-7 {
				require.Fail(t, "a score is wrong", "%v for %v, not %v", score, place, sum)
			}

			if sum > 0 && !skip(place) {
				want = append(want, rank.Entry[string]{Item: c.id(place), Score: score})
			}
		}

		slices.SortFunc(want, func(a, b rank.Entry[string]) int {
			return cmp.Or(cmp.Compare(b.Score, a.Score), strings.Compare(a.Item, b.Item))
		})

		for _, limit := range []int{1, 10, len(live)} {
			require.True(t, slices.Equal(want[:min(limit, len(want))], alike.Best(limit, skip)), "the best %d", limit)
		}

		other := live[c.random.IntN(len(live))]
		for i, cosine := range alike.Cosines(other) {
			require.InDelta(t, naiveCosine(vectors[anchors[i]], vectors[other]), cosine, 1e-12)
		}
	}
}

func TestAlikeEqualsNaiveCosinesThroughChanges(t *testing.T) {
	for _, size := range []struct{ items, changes int }{{3, 40}, {300, 25}, {pageLen + 500, 2}} {
		t.Run(fmt.Sprint(size.items, " items"), func(t *testing.T) {
			c := &testCatalog{random: rand.New(rand.NewPCG(5, uint64(size.items)))}
			c.add(size.items)

			first := *c
			first.segments = slices.Clone(c.segments)
			firstCorpus := updated(t, &Corpus{}, asSegments(c.segments...))

			corpus := firstCorpus
			for range size.changes {
				c.add(1 + skewed(c.random, 30))
				c.remove(skewed(c.random, 40))
				if c.random.IntN(3) == 0 {
					c = c.mergedFrom(c.random.IntN(len(c.segments)))
				}

				corpus = updated(t, corpus, asSegments(c.segments...))
				c.checkAgainstNaive(t, corpus)
			}

			// Later versions share the first one's memory, and must not have changed it.
			first.checkAgainstNaive(t, firstCorpus)
		})
	}
}

func TestAlikeIsTheSameHoweverTheSegmentsAreMerged(t *testing.T) {
	split := &testCatalog{random: rand.New(rand.NewPCG(6, 7))}
	split.add(500)

	corpus := &Corpus{}
	for range 20 {
		split.add(3)
		split.remove(3)
		corpus = updated(t, corpus, asSegments(split.segments...))
	}

	merged := split.mergedFrom(0)
	mergedCorpus := updated(t, &Corpus{}, asSegments(merged.segments...))

	splitPlaces, mergedPlaces := split.live(), merged.live()
	for i := 0; i+3 < len(splitPlaces); i += 10 {
		end := i + 1 + i%3

		assert.Equal(t,
			mergedCorpus.Alike(asSegments(merged.segments...), mergedPlaces[i:end]).Best(20, skipNone),
			corpus.Alike(asSegments(split.segments...), splitPlaces[i:end]).Best(20, skipNone))
	}
}

func skipNone(Place) bool { return false }

func TestQuarterOctavesIsTheRoundedLogarithm(t *testing.T) {
	for n := 1; n < 1<<26; n += 1 + n/1000 {
		if want := int(4 * math.Log2(float64(n))); quarterOctaves(n) != want {
			require.Equal(t, want, quarterOctaves(n), n)
		}
	}
}

// scoresFor returns the other items' scores for the first, in a catalog that also has many unrelated items.
func scoresFor(t *testing.T, items ...item) []float64 {
	t.Helper()

	segment := newSegment(items...)
	for i := range 200 {
		segment.items = append(segment.items, item{title: fmt.Sprint("other", i)})
	}

	segments := asSegments(segment)
	alike := updated(t, &Corpus{}, segments).Alike(segments, []Place{{}})

	var scores []float64
	for row := range int32(len(items) - 1) {
		scores = append(scores, alike.Score(Place{Row: row + 1}))
	}

	return scores
}

func TestAlikeListsLookRight(t *testing.T) {
	text, number := property.NewText, property.NewNumber
	titled := func(titles ...string) (items []item) {
		for _, title := range titles {
			items = append(items, item{title: title})
		}

		return items
	}
	mugs := func(name string, values ...property.Value) (items []item) {
		for _, value := range values {
			items = append(items, item{title: "mug"}.with(name, value))
		}

		return items
	}
	year := func(year int) property.Value { return property.NewTime(time.Date(year, 6, 1, 0, 0, 0, 0, time.UTC)) }

	t.Run("in order", func(t *testing.T) {
		for name, items := range map[string][]item{
			"a sequel":            titled("Toy Story 5", "Toy Story (1995)", "Toys (1992)", "Babylon 5"),
			"a year in a title":   titled("Heat (1995)", "Heat (1994)", "Heat (1990)", "Heat (1950)"),
			"a subtitle":          titled("Star Wars: A New Hope", "Star Wars: Last Jedi", "Great White Hope"),
			"a number as a title": titled("300", "300: Rise of an Empire", "Pack of 300 Straws"),
			"a color":             titled("red mug", "blue mug", "red hat"),
			"the kind of product": titled("cherry clock with bell", "peony clock", "cherry purse"),
			"Chinese":             titled("三国演义", "三国演义续", "三国志", "水浒传"),
			"a price":             mugs("price", number(10), number(11), number(14), number(100)),
			"a year":              mugs("year", number(1995), number(1994), number(1990), number(1950)),
			"a time":              mugs("released", year(1995), year(1994), year(1990), year(1950)),
			"a brand":             mugs("brand", text("Acme"), text("ACMÉ"), text("Apex")),
			"a numbered brand":    mugs("brandId", number(100), number(100), number(101)),
			"a description": mugs("about", text("A tall cup of glazed clay for tea"), text("Glazed clay cups, made by hand"),
				text("Of steel, and good for tea outdoors"), text("For a desk of the plainest sort")),
			"tags": mugs("tags", property.NewList([]string{"c++", "go"}), property.NewList([]string{"go", "C++"}),
				property.NewList([]string{"go", "c#"})),
		} {
			t.Run(name, func(t *testing.T) {
				scores := scoresFor(t, items...)
				for i := range len(scores) - 1 {
					assert.Greater(t, scores[i], scores[i+1], "after %d of %v", i, scores)
				}
			})
		}
	})

	t.Run("the same", func(t *testing.T) {
		for name, items := range map[string][]item{
			"plurals":         titled("story box glass movie tomato cake", "Stories Boxes Glasses Movies Tomatoes Cakes"),
			"a possessive":    titled("children's apron", "Childrens Aprons"),
			"stock":           mugs("unitsInStock", number(5), number(5), number(0), number(900)),
			"a shared URL":    mugs("photo", text("https://a.example/1"), text("https://a.example/1"), text("https://a.example/2")),
			"a serial number": mugs("serial", text("AB-1"), text("AB-2"), text("AB-3")),
		} {
			t.Run(name, func(t *testing.T) {
				for _, score := range scoresFor(t, items...) {
					assert.Equal(t, 1.0, score)
				}
			})
		}
	})
}

func TestTheLargestItemsNormDoesNotOverflow(t *testing.T) {
	words := make([]string, 500)
	for i := range words {
		words[i] = fmt.Sprint("w", i)
	}

	// Few spaces make a text count as a whole too.
	text := strings.Join(words, "-") + " x"

	for name, value := range map[string]property.Value{"texts": property.NewText(text), "lists": property.NewList(words)} {
		t.Run(name, func(t *testing.T) {
			largest := item{title: text, categories: words}
			for i := range property.MaxPacked {
				largest = largest.with(fmt.Sprint("p", i), value)
			}

			squares := 0.0
			for _, found := range new(Analyzer).analyze(newSegment(largest), 0) {
				squares += math.Pow(float64(kindWeights[found.kind()]*maxRarity), 2)
			}

			assert.Less(t, squares, float64(math.MaxUint32))
		})
	}
}
