package abtest

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/stat/distuv"
)

var harsh = flag.Bool("harsh", false, "also run the harsher simulations, which take minutes")

// fixedZ is the critical value of a two-sided 5% test that is meant to be read once.
const fixedZ = 1.96

// simulation describes made-up experiments. The first variant is the control.
type simulation struct {
	users, looks int
	shares       []float64 // Two equal ones, if nil.
	lift         float64   // Of the last variant, in all three metrics.

	// paretoIndex gives impressions and orders Pareto tails of this index. They are lognormal if it is 0.
	paretoIndex float64

	// robots is the share of the users who see 20,000 rows, and click on half of them or on none.
	robots float64

	// bulkOrders is the share of the last variant's orders that are 100 times as large. Only these then make its lift.
	bulkOrders float64

	// returning makes all users come before the first look, and again before each later one.
	returning bool
}

// visitor is a made-up user's habits.
type visitor struct {
	variant              int
	impressions          float64
	clickRate, buyChance float64
}

// newVisitor draws a user. The busier ones click at a lower rate and buy more often. A lift multiplies both chances,
// and so multiplies the true value of every metric.
func (s simulation) newVisitor(random *rand.Rand) visitor {
	var v visitor
	for left := random.Float64() - s.shares[0]; left > 0 && v.variant < len(s.shares)-1; left -= s.shares[v.variant] {
		v.variant++
	}

	factor := 1.0
	if v.variant == len(s.shares)-1 && s.bulkOrders == 0 {
		factor += s.lift
	}

	v.impressions = math.Ceil(5 * s.size(random, 1.2))
	busyness := v.impressions / (v.impressions + 10)
	v.clickRate = factor * 0.3 * (1 - 0.6*busyness) * random.Float64()
	v.buyChance = factor * 0.1 * busyness

	if s.robots > 0 && random.Float64() < s.robots {
		v.impressions = 20_000
		v.clickRate = factor * 0.5 * float64(random.IntN(2))
	}

	return v
}

// size draws a positive number whose median is 1.
func (s simulation) size(random *rand.Rand, sigma float64) float64 {
	if s.paretoIndex > 0 {
		return math.Pow(2*(1-random.Float64()), -1/s.paretoIndex)
	}

	return math.Exp(sigma * random.NormFloat64())
}

// visit adds one visit to the user's totals.
func (s simulation) visit(random *rand.Rand, v visitor, u *user) {
	u.impressions += int64(v.impressions)
	u.clicks += int64(distuv.Binomial{N: v.impressions, P: v.clickRate, Src: random}.Rand())

	if random.Float64() < v.buyChance {
		order := 40 * s.size(random, 1)
		if s.bulkOrders > 0 && v.variant == len(s.shares)-1 && random.Float64() < s.bulkOrders {
			order *= 100
		}

		u.bought = true
		u.revenue += order
	}
}

// run plays one experiment, and calls look with the sums at each look until it returns false.
func (s simulation) run(seed int, look func([]Variant) bool) {
	if s.shares == nil {
		s.shares = []float64{0.5, 0.5}
	}

	random := rand.New(rand.NewPCG(uint64(seed), 1))
	variants := make([]Variant, len(s.shares))
	for i, share := range s.shares {
		variants[i].Share = share
	}

	if s.returning {
		s.runReturning(random, variants, look)
		return
	}

	for range s.looks {
		for range s.users / s.looks {
			var u user
			v := s.newVisitor(random)
			s.visit(random, v, &u)
			variants[v.variant].add(u)
		}

		if !look(variants) {
			return
		}
	}
}

func (s simulation) runReturning(random *rand.Rand, variants []Variant, look func([]Variant) bool) {
	users := make([]user, s.users)
	visitors := make([]visitor, s.users)
	for i := range visitors {
		visitors[i] = s.newVisitor(random)
	}

	for range s.looks {
		for i := range variants {
			variants[i].Sums = Sums{}
		}

		for i, v := range visitors {
			s.visit(random, v, &users[i])
			variants[v.variant].add(users[i])
		}

		if !look(variants) {
			return
		}
	}
}

// rates are the shares of the runs in which something happened, for one metric.
type rates struct {
	anyWinner    float64 // Some look named a winner.
	lastWins     float64 // Some look named the last variant.
	missed       float64 // At some look, the last variant's interval missed its lift.
	zAtAnyLook   float64 // A z-test on users was significant at some look.
	zAtEnd       float64 // It was significant at the last look.
	zImpressions float64 // A z-test on impressions was significant at the last look. Only for CTR.
}

// measure plays the runs, with the seeds from 0 up.
func (s simulation) measure(runs int) map[Metric]rates {
	all := map[Metric]rates{}
	count := func(rate *float64, happened bool) {
		if happened {
			*rate += 1 / float64(runs)
		}
	}

	for seed := range runs {
		var looks [][]Variant
		var intervals []map[Metric]Lift
		s.run(seed, func(variants []Variant) bool {
			looks = append(looks, slices.Clone(variants))
			intervals = append(intervals, Analyze(variants, 0, CTR).Lifts[len(variants)-1])

			return true
		})

		for _, metric := range metrics {
			var anyWinner, lastWins, missed, zAtAnyLook bool
			for i, variants := range looks {
				// Analyze would work out every interval again for each metric.
				named := winner(samplesOf(variants, metric), 0, 1)

				anyWinner = anyWinner || named >= 0
				lastWins = lastWins || named == len(variants)-1
				missed = missed || !intervals[i][metric].holds(s.lift)
				zAtAnyLook = zAtAnyLook || zOnUsers(variants, metric) > fixedZ
			}

			r := all[metric]
			count(&r.anyWinner, anyWinner)
			count(&r.lastWins, lastWins)
			count(&r.missed, missed)
			count(&r.zAtAnyLook, zAtAnyLook)
			count(&r.zAtEnd, zOnUsers(looks[len(looks)-1], metric) > fixedZ)
			count(&r.zImpressions, metric == CTR && zOnImpressions(looks[len(looks)-1]) > fixedZ)
			all[metric] = r
		}
	}

	return all
}

// zOnUsers is the usual statistic for the last variant against the control, by the delta method.
func zOnUsers(variants []Variant, metric Metric) float64 {
	a, b := variants[0].sample(metric), variants[len(variants)-1].sample(metric)

	return math.Abs(b.value()-a.value()) / math.Sqrt(a.squaredResiduals()/(a.x*a.x)+b.squaredResiduals()/(b.x*b.x))
}

// zOnImpressions wrongly takes each impression for an independent trial.
func zOnImpressions(variants []Variant) float64 {
	a, b := variants[0].sample(CTR), variants[len(variants)-1].sample(CTR)
	pooled := (a.y + b.y) / (a.x + b.x)

	return math.Abs(b.value()-a.value()) / math.Sqrt(pooled*(1-pooled)*(1/a.x+1/b.x))
}

func simulatedRuns(t *testing.T) int {
	t.Helper()

	if testing.Short() {
		t.Skip("a simulation needs all its runs")
	}

	return 1000
}

func TestEqualVariantsSeldomHaveAWinner(t *testing.T) {
	all := simulation{users: 4000, looks: 20}.measure(simulatedRuns(t))

	for _, metric := range metrics {
		r := all[metric]
		t.Logf("%s: a winner in %.1f%% of the runs; by a z-test at every look, in %.1f%%", metric, 100*r.anyWinner, 100*r.zAtAnyLook)
		assert.LessOrEqual(t, r.anyWinner, 0.05, metric)
		assert.Greater(t, r.zAtAnyLook, 0.1, "these runs should fool a z-test of %s", metric)
	}

	t.Logf("ctr: by one z-test on impressions, in %.1f%%", 100*all[CTR].zImpressions)
	assert.Greater(t, all[CTR].zImpressions, 0.1, "these runs should fool a test on impressions")
}

func TestAPlantedLiftIsInsideItsIntervalAtEveryLook(t *testing.T) {
	all := simulation{users: 4000, looks: 20, lift: 0.5}.measure(simulatedRuns(t))

	for _, metric := range metrics {
		r := all[metric]
		t.Logf("%s: always inside in %.1f%% of the runs; found in %.1f%%, and by one z-test at the end in %.1f%%",
			metric, 100*(1-r.missed), 100*r.lastWins, 100*r.zAtEnd)
		assert.LessOrEqual(t, r.missed, 0.05, metric)
	}

	// Intervals that were merely huge would hold the lift too.
	assert.Greater(t, all[CTR].lastWins, 0.95)
	assert.Greater(t, all[Conversion].lastWins, 0.3)
}

// The test for a mismatch is meant to be read once, so many looks raise its rate of false alarms above 0.1%.
func TestAFairSplitIsSeldomCalledBroken(t *testing.T) {
	runs := simulatedRuns(t)
	alarms := 0

	for seed := range runs {
		simulation{users: 1000, looks: 20}.run(seed, func(variants []Variant) bool {
			broken := sampleRatioP(variants) < mismatchLevel
			if broken {
				alarms++
			}

			return !broken
		})
	}

	t.Logf("a false alarm at some look in %d of %d runs", alarms, runs)
	assert.LessOrEqual(t, alarms, runs/50)
}

func TestUsersNeededIsNearTheMedianOfSimulatedRuns(t *testing.T) {
	runs := simulatedRuns(t) / 10

	for metric, lift := range map[Metric]float64{CTR: 0.15, Conversion: 0.4, RevenuePerUser: 0.7} {
		t.Run(string(metric), func(t *testing.T) {
			const step, forecastAt = 500, 2000

			var forecasts, actual []int
			for seed := range runs {
				users := 0
				simulation{users: 200 * step, looks: 200, lift: lift}.run(seed, func(variants []Variant) bool {
					users += step
					result := Analyze(variants, 0, metric)
					if users == forecastAt && result.UsersNeeded > 0 {
						forecasts = append(forecasts, int(result.UsersNeeded))
					}

					return result.Winner < 0
				})

				if users > forecastAt {
					actual = append(actual, users-forecastAt)
				}
			}

			slices.Sort(forecasts)
			slices.Sort(actual)
			forecast, needed := forecasts[len(forecasts)/2], actual[len(actual)/2]
			t.Logf("median forecast %d (quartiles %d and %d), median need %d",
				forecast, forecasts[len(forecasts)/4], forecasts[len(forecasts)*3/4], needed)
			assert.InDelta(t, 0, math.Log2(float64(forecast)/float64(needed)), 1)
		})
	}
}

func TestHarsherSimulations(t *testing.T) {
	if !*harsh {
		t.Skip("run it with -harsh")
	}

	for _, test := range []struct {
		name string
		simulation
	}{
		{"20 looks", simulation{users: 20_000, looks: 20}},
		{"500 looks", simulation{users: 50_000, looks: 500}},
		{"a look after each of 200 users", simulation{users: 200, looks: 200}},
		{"shares of 90 and 10", simulation{users: 20_000, looks: 200, shares: []float64{0.9, 0.1}}},
		{"shares of 1 and 99", simulation{users: 20_000, looks: 200, shares: []float64{0.01, 0.99}}},
		{"five variants", simulation{users: 20_000, looks: 50, shares: []float64{0.2, 0.2, 0.2, 0.2, 0.2}}},
		{"Pareto 1.2", simulation{users: 20_000, looks: 200, paretoIndex: 1.2}},
		{"Pareto 1.2, 90 and 10", simulation{users: 20_000, looks: 200, paretoIndex: 1.2, shares: []float64{0.9, 0.1}}},
		{"robots", simulation{users: 20_000, looks: 200, robots: 0.0002}},
		{"robots, 90 and 10", simulation{users: 20_000, looks: 200, robots: 0.0002, shares: []float64{0.9, 0.1}}},
		{"returning users", simulation{users: 1000, looks: 50, returning: true}},
	} {
		t.Run(test.name, func(t *testing.T) {
			lifted := test.simulation
			lifted.lift = 0.3
			equal, planted := test.measure(1000), lifted.measure(1000)

			for _, metric := range metrics {
				e, p := equal[metric], planted[metric]

				// As more and more of the returning users have bought, the true lift in conversion shrinks.
				if test.returning && metric == Conversion {
					p.missed = e.missed
				}

				t.Logf("%-16s false winner %4.1f%% (z-test at every look %4.1f%%), missed %4.1f%%, power %5.1f%% (one z-test %5.1f%%)",
					metric, 100*e.anyWinner, 100*e.zAtAnyLook, 100*p.missed, 100*p.lastWins, 100*p.zAtEnd)
				assert.LessOrEqual(t, e.anyWinner, 0.05, metric)
				assert.LessOrEqual(t, p.missed, 0.05, metric)
			}
		})
	}
}

// No method that knows no limit to an order can allow for orders that it has not seen. This measures that limit.
func TestALiftFromRareHugeOrdersIsMissedUntilTheyCome(t *testing.T) {
	if !*harsh {
		t.Skip("run it with -harsh")
	}

	const bulkOrders = 0.005
	r := simulation{users: 20_000, looks: 20, bulkOrders: bulkOrders, lift: 99 * bulkOrders}.measure(1000)[RevenuePerUser]

	t.Logf("missed at some look in %.1f%% of the runs; only the worse variant won in %.1f%%", 100*r.missed, 100*(r.anyWinner-r.lastWins))
	assert.LessOrEqual(t, r.anyWinner-r.lastWins, 0.05)
}
