package compute

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// tastes makes up ratings by users who mostly keep to one of six groups of items, and share a few hits.
func tastes(users, items int, seed uint64) Ratings {
	random := rand.New(rand.NewPCG(seed, 0))
	r := Ratings{Items: items, Starts: []int{0}}
	for user := range users {
		for _, item := range random.Perm(items) {
			chance := 0.02 + 1/float64(item+2)
			if item%6 == user%6 {
				chance += 0.3
			}
			if random.Float64() < chance {
				r.Members, r.Values = append(r.Members, int32(item)), append(r.Values, float64(1+random.IntN(5)))
				r.Times = append(r.Times, random.Int64())
			}
		}

		r.Starts = append(r.Starts, len(r.Members))
	}

	return r
}

// holdsOutLatest reports whether none of a user's ratings that are trained on is later than one held out.
func holdsOutLatest(r Ratings, roles []role, user int) bool {
	times := map[role][]int64{}
	for index := r.Starts[user]; index < r.Starts[user+1]; index++ {
		times[roles[index]] = append(times[roles[index]], r.Times[index])
	}

	return len(times[heldOut]) == 0 || slices.Max(times[trained]) <= slices.Min(times[heldOut])
}

func TestSplitsHoldOutAShareOfEachUser(t *testing.T) {
	t.Parallel()

	r := tastes(300, 300, 1)
	for split, latest := range map[string]float64{SplitByTime: 1, SplitMixed: 1. / 3, SplitRandom: 0} {
		for fold := range 2 {
			t.Run(fmt.Sprint(split, " fold ", fold), func(t *testing.T) {
				t.Parallel()
				roles, users := rolesOf(t, Holdout{Share: 0.2, Split: split}, r, fold), 0.0
				for user := range 300 {
					own := slices.Clone(roles[r.Starts[user]:r.Starts[user+1]])
					held := slices.DeleteFunc(own, func(r role) bool { return r != heldOut })
					require.InDelta(t, 0.2*float64(len(own)), len(held), 1)
					if holdsOutLatest(r, roles, user) {
						users++
					}
				}
				assert.InDelta(t, latest, users/300, 0.07*(1-latest), split)
			})
		}
	}
}

func TestRandomFoldsHoldOutEachRatingOnce(t *testing.T) {
	t.Parallel()

	r, h := tastes(50, 200, 1), Holdout{Share: 0.25, Split: SplitRandom}
	times := make([]int, len(r.Members))
	for fold := range 4 {
		for index, role := range rolesOf(t, h, r, fold) {
			if role == heldOut {
				times[index]++
			}
		}
	}

	assert.Equal(t, slices.Repeat([]int{1}, len(times)), times)
}

func TestTheSeedDecidesASplit(t *testing.T) {
	t.Parallel()

	r, h := tastes(50, 100, 1), Holdout{Share: 0.2, Split: SplitRandom, Seed: 1}
	first := rolesOf(t, h, r, 0)
	assert.Equal(t, first, rolesOf(t, h, r, 0))

	h.Seed++
	assert.NotEqual(t, first, rolesOf(t, h, r, 0))
}

func TestAUserKeepsARatingThatCounts(t *testing.T) {
	t.Parallel()

	r := Ratings{
		Items:   3,
		Starts:  []int{0, 0, 1, 4},
		Members: []int32{0, 0, 1, 2},
		Values:  []float64{5, 5, 3, 1},
		Times:   []int64{1, NoTime, 2, 3},
	}
	roles := rolesOf(t, Holdout{Share: 0.9, Split: SplitByTime, MinRating: new(3.0)}, r, 0)
	assert.Equal(t, []role{trained, trained, heldOut, onlySeen}, roles)
}

func TestWithoutTimesAMixedSplitHoldsOutRelatedItems(t *testing.T) {
	t.Parallel()

	// Each user has rated four of twenty groups of four items.
	r, random := Ratings{Items: 80, Starts: []int{0}}, rand.New(rand.NewPCG(1, 1))
	for range 300 {
		for _, group := range random.Perm(20)[:4] {
			r.Members = append(r.Members, upTo(80)[4*group:][:4]...)
		}
		r.Starts = append(r.Starts, len(r.Members))
	}

	whole := make([]int, 300)
	for fold := range 3 {
		for user, items := range withRole(r, rolesOf(t, Holdout{Share: 0.25, Split: SplitMixed}, r, fold), heldOut).baskets {
			require.Len(t, items, 4)
			if slices.Min(items)/4 == slices.Max(items)/4 {
				whole[user]++
			}
		}
	}

	assert.NotContains(t, whole, 0, "each user loses a group in one fold of three")
	assert.Less(t, len(slices.DeleteFunc(whole, func(folds int) bool { return folds == 1 })), 10, "and in another only by chance")
}
