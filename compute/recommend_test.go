package compute

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestWorkedExample(t *testing.T) {
	t.Parallel()

	ratings := [][]Scored{
		{{0, 5}, {1, 3}, {2, 2.5}},
		{{0, 2}, {1, 2.5}, {2, 5}, {3, 2}},
		{{0, 2}, {3, 4}, {4, 4.5}, {6, 5}},
		{{0, 5}, {2, 3}, {3, 4.5}, {5, 4}},
		{{0, 4}, {1, 3}, {2, 2}, {3, 4}, {4, 3.5}, {5, 4}},
	}
	scores := [][]float64{
		{44, 31.5, 39, 33.5, 15.5, 18, 5},
		{45.5, 32.5, 41.5, 36, 15.5, 20.5, 4},
		{40, 18.5, 24.5, 38, 26, 16.5, 15.5},
		{63, 37, 53.5, 55, 26, 33, 9.5},
		{68, 42.5, 56.5, 59, 32, 34.5, 11.5},
	}
	s := sample{items: 7, baskets: make([][]int32, len(ratings))}
	for user, rated := range ratings {
		for _, r := range rated {
			s.baskets[user] = append(s.baskets[user], r.Item)
		}
	}

	b := s.build(t)
	for user, rated := range ratings {
		got := make([]float64, s.items)
		for _, r := range b.Recommend(Query{Preferences: rated, Limit: s.items}) {
			got[r.Item] = r.Score
		}
		assert.Equal(t, scores[user], got, "user %d", user)
	}
}

func TestScoringOnlySomeItemsChangesNoBitOfTheResult(t *testing.T) {
	t.Parallel()

	random := rand.New(rand.NewPCG(1, 2))
	s := sample{items: 300, baskets: make([][]int32, 400)}
	for user := range s.baskets {
		for range 20 {
			s.baskets[user] = append(s.baskets[user], random.Int32N(1+random.Int32N(int32(s.items))))
		}
		s.baskets[user] = slices.Compact(slices.Sorted(slices.Values(s.baskets[user])))
	}
	b := s.build(t)

	taken := 0
	for range 500 {
		q := Query{Limit: 1 + random.IntN(8)}
		for _, item := range random.Perm(s.items)[:1+random.IntN(8)] {
			value := float64(random.IntN(7) - 1)
			if random.IntN(4) == 0 {
				value = math.Log1p(value + 1)
			}
			q.Preferences = append(q.Preferences, Scored{int32(item), value})
		}

		var among []int32
		for _, item := range random.Perm(s.items)[:1+random.IntN(12)] {
			among = append(among, int32(item))
		}
		q.Skip = func(item int32) bool { return !slices.Contains(among[1:], item) }

		want := b.Recommend(q)
		q.Among = among
		require.Equal(t, want, b.Recommend(q))

		q.Among = append(q.Among, -1, int32(s.items))
		require.Equal(t, want, b.Recommend(q), "with items that the baskets do not have")

		probe := newScorer(q.Preferences, b.Items())
		probe.top.reset(q.Limit, 0)
		if probe.scoreAmong(b, q) {
			taken++
		}
	}

	assert.Greater(t, taken, 200, "most queries take the shorter way")
}

func TestRecommendEqualsNaive(t *testing.T) {
	t.Parallel()

	rapid.Check(t, func(t *rapid.T) {
		s := drawSample(t)
		keep := rapid.IntRange(1, s.items).Draw(t, "keep")
		counts, rows := s.counts(), s.neighbors(1)

		// The naive scores are summed as integers, in units of the last decimal place.
		scale := math.Pow10(rapid.IntRange(0, 9).Draw(t, "places"))
		exact, kept := make([]int, s.items), make([]int, s.items)
		item := rapid.Int32Range(0, int32(s.items-1))
		skipped := rapid.SliceOf(item).Draw(t, "skipped")
		q := Query{
			Limit: rapid.IntRange(0, s.items+1).Draw(t, "limit"),
			Skip:  func(item int32) bool { return slices.Contains(skipped, item) },
		}
		for _, j := range rapid.SliceOfDistinct(item, rapid.ID).Draw(t, "preferred") {
			units := rapid.OneOf(rapid.IntRange(-3, 5), rapid.IntRange(-1e10, 1e10)).Draw(t, "units")
			q.Preferences = append(q.Preferences, Scored{j, float64(units) / scale})
			for i, count := range counts[j] {
				exact[i] += units * count
			}
			for _, w := range naiveBest(rows[j], keep) {
				kept[w.Item] += units * int(w.Score)
			}
		}

		best := func(sums []int) (all []Scored) {
			for i, sum := range sums {
				if sum > 0 && !q.Skip(int32(i)) {
					all = append(all, Scored{int32(i), float64(sum) / scale})
				}
			}
			return naiveBest(all, q.Limit)
		}

		// Unheld items and empty baskets change no score, but make the accumulators follow touched cells.
		if rapid.Bool().Draw(t, "padded") {
			s.items += 20_000
			s.baskets = append(s.baskets, make([][]int32, 20_000)...)
		}

		b := s.build(t)
		n, err := b.Neighbors(t.Context(), NeighborOptions{Keep: keep})
		require.NoError(t, err)
		require.Equal(t, best(exact), append([]Scored{}, b.Recommend(q)...))
		require.Equal(t, best(kept), append([]Scored{}, n.Recommend(q)...))
	})
}

func TestDecimalsThatAreEqualOnPaperTie(t *testing.T) {
	t.Parallel()

	b := sample{items: 5, baskets: [][]int32{{0, 2}, {1, 3, 4}}}.build(t)
	got := b.Recommend(Query{Preferences: []Scored{{2, 0.3}, {3, 0.1}, {4, 0.2}}, Limit: 2})
	assert.Equal(t, []Scored{{0, 0.3}, {1, 0.3}}, got)
}

func TestLongFractionsScoreTheSameInAnyOrder(t *testing.T) {
	t.Parallel()

	s := skewed(200, 50, 2000)
	b, counts := s.build(t), s.counts()
	var preferences []Scored
	for _, item := range upTo(s.items) {
		preferences = append(preferences, Scored{item, math.Sqrt(float64(item))})
	}

	want := b.Recommend(Query{Preferences: preferences, Limit: s.items})
	require.Len(t, want, s.items)

	for _, r := range want {
		sum := 0.0
		for _, p := range preferences {
			sum += p.Score * float64(counts[r.Item][p.Item])
		}
		assert.InEpsilon(t, sum, r.Score, 1e-12)
	}

	rapid.Check(t, func(t *rapid.T) {
		shuffled := rapid.Permutation(preferences).Draw(t, "preferences")
		before := slices.Clone(shuffled)
		require.Equal(t, want, b.Recommend(Query{Preferences: shuffled, Limit: s.items}))
		require.Equal(t, before, shuffled)
	})
}

func TestHugePreferenceIsNotScaledToInfinity(t *testing.T) {
	t.Parallel()

	b := sample{items: 2, baskets: [][]int32{{0}, {1}}}.build(t)
	preferences := []Scored{{0, 1e308}, {1, 0.1}}
	assert.Equal(t, preferences, b.Recommend(Query{Preferences: preferences, Limit: 2}))
}

func TestUnknownItemsCountForNothing(t *testing.T) {
	t.Parallel()

	b := sample{items: 1, baskets: [][]int32{{0}}}.build(t)
	assert.Equal(t, []Scored{{0, 2}}, b.Recommend(Query{Preferences: []Scored{{-1, 9}, {0, 2}, {1, 9}}, Limit: 5}))
}

func TestSkipIsAskedOnlyAboutItemsThatCouldBeKept(t *testing.T) {
	t.Parallel()

	b := sample{items: 1000, baskets: [][]int32{upTo(1000)}}.build(t)
	asked := 0
	got := b.Recommend(Query{Preferences: []Scored{{0, 1}}, Limit: 2, Skip: func(item int32) bool {
		asked++
		return item == 0
	}})
	assert.Equal(t, []Scored{{1, 1}, {2, 1}}, got)
	assert.LessOrEqual(t, asked, 5)
}

func TestConcurrentQueriesDoNotMix(t *testing.T) {
	t.Parallel()

	var group sync.WaitGroup
	for _, items := range []int{50, 500, 5000} {
		s := skewed(300, items, 3000)
		b := s.build(t)
		q := Query{Preferences: []Scored{{s.baskets[0][0], 4.5}}, Limit: 10}
		want := b.Recommend(q)
		require.NotEmpty(t, want)

		for range 3 {
			group.Go(func() {
				for range 100 {
					assert.Equal(t, want, b.Recommend(q))
				}
			})
		}
	}

	group.Wait()
}

func TestAppendScoresAgreesWithSumsOverTheMatrix(t *testing.T) {
	t.Parallel()

	for _, items := range []int{5, 40, 3000} { // Few items are scanned, and many are sorted.
		t.Run(fmt.Sprint(items, " items"), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(1, 2))
			starts, members, counts := []int{0}, []int32{}, map[[2]int32]float64{}
			for range 30 {
				var basket []int32
				for _, i := range random.Perm(min(items, 40))[:random.IntN(5)] {
					basket = append(basket, int32(i*(items/min(items, 40))))
				}
				for _, i := range basket {
					for _, j := range basket {
						counts[[2]int32{i, j}]++
					}
				}
				members = append(members, basket...)
				starts = append(starts, len(members))
			}
			preferences := []Scored{{Item: members[0], Score: 2.5}, {Item: members[1], Score: -1}}
			baskets, err := NewBaskets(items, starts, members)
			require.NoError(t, err)
			kept, err := baskets.Neighbors(t.Context(), NeighborOptions{Keep: items})
			require.NoError(t, err)

			naive := func(diagonal bool) (scores []Scored) {
				for i := range int32(items) {
					var sum float64
					for _, p := range preferences {
						if diagonal || p.Item != i {
							sum += p.Score * counts[[2]int32{p.Item, i}]
						}
					}
					if sum != 0 {
						scores = append(scores, Scored{Item: i, Score: sum})
					}
				}
				return scores
			}
			earlier := Scored{Item: 9, Score: 9}
			require.Equal(t, append([]Scored{earlier}, naive(true)...), baskets.AppendScores([]Scored{earlier}, preferences))
			require.Equal(t, naive(false), kept.AppendScores(nil, preferences))
		})
	}
}
