package compute_test

import (
	"cmp"
	"math/big"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/covisit/covisit/compute"
)

type ratedThing struct {
	Rating string
	Weight int64
}

func meansOf(t require.TestingT, groups [][]ratedThing) *compute.Means {
	var tallies []compute.Tally
	for _, group := range groups {
		var tallier compute.Tallier
		for _, thing := range group {
			rating, err := strconv.ParseFloat(thing.Rating, 64)
			require.NoError(t, err)
			tallier.Add(rating, thing.Weight)
		}

		tallies = append(tallies, tallier.Tally())
	}

	return compute.NewMeans(tallies)
}

func TestMeansThatAreEqualOnPaperTie(t *testing.T) {
	t.Parallel()

	// In floats (4.6 + 4.8) / 2 is below 4.7, and the third mean rounds to it.
	means := meansOf(t, [][]ratedThing{
		{{"4.7", 10}},
		{{"4.6", 10}, {"4.8", 10}},
		{{"4.7", 0}, {"4.7", 0}, {"4.7", 0}, {"4.700000000000001", 0}},
	})
	want := []compute.Scored{{Item: 2, Score: 4.7}, {Item: 1, Score: 4.7}, {Item: 0, Score: 4.7}}
	require.Equal(t, want, means.Best(compute.MeanQuery{Limit: 5}))
}

func TestBestMeansEqualANaiveRanking(t *testing.T) {
	t.Parallel()

	ratings := []string{"4.6", "4.7", "4.8", "0.1", "0.2", "0.3", "4.666666666666667", "123456.789"}
	kinds := []compute.MeanKind{compute.PlainMean, compute.WeightedMean, compute.BayesianMean}
	thing := rapid.Custom(func(t *rapid.T) ratedThing {
		return ratedThing{
			rapid.SampledFrom(ratings).Draw(t, "rating"),
			rapid.SampledFrom([]int64{0, 1, 2, 10, 1e12}).Draw(t, "weight"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		groups := rapid.SliceOfN(rapid.SliceOfN(thing, 0, 3), 0, 40).Draw(t, "groups")
		prior := rapid.Int64Range(0, 50).Draw(t, "tenths of prior")
		q := compute.MeanQuery{
			Kind:     rapid.SampledFrom(kinds).Draw(t, "kind"),
			Prior:    float64(prior) / 10,
			MinCount: rapid.Int64Range(0, 3).Draw(t, "min count"),
			Limit:    rapid.IntRange(1, 12).Draw(t, "limit"),
		}
		average := func(things []ratedThing, weighted bool, extra, extraWeight *big.Rat) *big.Rat {
			sum, total := new(big.Rat).Mul(extra, extraWeight), new(big.Rat).Set(extraWeight)
			for _, thing := range things {
				rating, _ := new(big.Rat).SetString(thing.Rating)
				weight := big.NewRat(1, 1)
				if weighted {
					weight.SetInt64(thing.Weight)
				}
				sum.Add(sum, rating.Mul(rating, weight))
				total.Add(total, weight)
			}
			return sum.Quo(sum, total)
		}
		type ranked struct {
			item   int32
			mean   *big.Rat
			weight int64
		}
		var all []ranked
		for item, group := range groups {
			if int64(len(group)) < max(q.MinCount, 1) {
				continue
			}
			r, zero := ranked{item: int32(item)}, new(big.Rat)
			for _, thing := range group {
				r.weight += thing.Weight
			}
			r.mean = average(group, q.Kind == compute.WeightedMean && r.weight > 0, zero, zero)
			if q.Kind == compute.BayesianMean {
				r.mean = average(group, false, average(slices.Concat(groups...), false, zero, zero), big.NewRat(prior, 10))
			}
			all = append(all, r)
		}

		slices.SortStableFunc(all, func(a, b ranked) int { return cmp.Or(b.mean.Cmp(a.mean), cmp.Compare(b.weight, a.weight)) })
		want := []compute.Scored{}
		for _, r := range all[:min(q.Limit, len(all))] {
			score, _ := r.mean.Float64()
			want = append(want, compute.Scored{Item: r.item, Score: score})
		}

		require.Equal(t, want, meansOf(t, groups).Best(q))
	})
}
