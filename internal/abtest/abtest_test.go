package abtest

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func (l Lift) holds(lift float64) bool {
	return l.Low <= lift && lift <= l.High
}

// clicking returns users with 10 impressions each, among whom the clicks are spread evenly.
func clicking(users, clicks int64) Sums {
	var sums Sums
	for i := range users {
		sums.add(user{impressions: 10, clicks: (i+1)*clicks/users - i*clicks/users})
	}

	return sums
}

// buying returns users of whom some spend the same amount.
func buying(users, buyers int, amount float64) Sums {
	sums := sumsOf(slices.Repeat([]user{{impressions: 10}}, users-buyers))
	for range buyers {
		sums.add(user{impressions: 10, bought: true, revenue: amount})
	}

	return sums
}

func with(sums Sums, u user) Sums {
	sums.add(u)

	return sums
}

func evenly(sums ...Sums) []Variant {
	variants := make([]Variant, len(sums))
	for i, s := range sums {
		variants[i] = Variant{Share: 1 / float64(len(sums)), Sums: s}
	}

	return variants
}

func TestAClearLiftIsFoundWithFiniteBounds(t *testing.T) {
	for _, test := range []struct {
		name             string
		metric           Metric
		control, variant Sums
		lift, maxWidth   float64
		winner           int
	}{
		{"ctr", CTR, clicking(200, 200), clicking(200, 300), 0.5, 0.5, 1},
		{"ctr without variance", CTR, clicking(100, 100), clicking(100, 200), 1, 0.5, 1},
		{"a worse ctr", CTR, clicking(200, 300), clicking(200, 150), -0.5, 0.3, 0},
		{"no click in the variant", CTR, clicking(200, 200), clicking(200, 0), -1, 0.2, 0},
		{"conversion", Conversion, buying(1000, 50, 20), buying(1000, 100, 20), 1, 2.5, 1},
		{"everybody buys", Conversion, buying(200, 100, 20), buying(200, 200, 20), 1, 1.5, 1},
		{"more buyers", RevenuePerUser, buying(1000, 50, 20), buying(1000, 100, 20), 1, 2.5, 1},
		{"larger orders without variance", RevenuePerUser, buying(200, 200, 20), buying(200, 200, 24), 0.2, 0.2, 1},
	} {
		t.Run(test.name, func(t *testing.T) {
			result := Analyze(evenly(test.control, test.variant), 0, test.metric)
			lift := result.Lifts[1][test.metric]

			assert.Equal(t, Decided, result.Outcome)
			assert.Equal(t, test.winner, result.Winner)
			assert.Empty(t, result.Rivals)
			assert.Zero(t, result.UsersNeeded)
			assert.False(t, result.Outliers)

			assert.Nil(t, result.Lifts[0])
			assert.InDelta(t, test.lift, lift.Estimate, 1e-12)
			assert.True(t, lift.holds(test.lift), lift)
			assert.False(t, lift.holds(0), lift)
			assert.Less(t, lift.High-lift.Low, test.maxWidth)
		})
	}
}

func TestAControlWithoutClicksGivesOnlyALowerBound(t *testing.T) {
	result := Analyze(evenly(clicking(200, 0), clicking(200, 200)), 0, CTR)
	lift := result.Lifts[1][CTR]

	assert.Equal(t, 1, result.Winner)
	assert.True(t, math.IsNaN(lift.Estimate))
	assert.True(t, math.IsInf(lift.High, 1))

	// If 3 users in 200 clicked, one sample in 20 would still show none. So the lift may be as low as 200/3 - 1.
	assert.Positive(t, lift.Low)
	assert.Less(t, lift.Low, 200.0/3-1)
}

func TestIdenticalVariantsHaveAnIntervalAroundZero(t *testing.T) {
	for metric, sums := range map[Metric]Sums{
		CTR:            clicking(500, 500),
		Conversion:     buying(500, 500, 20),
		RevenuePerUser: buying(500, 50, 19.99),
	} {
		t.Run(string(metric), func(t *testing.T) {
			result := Analyze(evenly(sums, sums), 0, metric)
			lift := result.Lifts[1][metric]

			assert.Equal(t, Undecided, result.Outcome)
			assert.Equal(t, -1, result.Winner)
			assert.Zero(t, result.UsersNeeded)
			assert.Zero(t, lift.Estimate)
			assert.Negative(t, lift.Low)
			assert.InDelta(t, 1, (1+lift.Low)*(1+lift.High), 1e-6, "the bounds are symmetric as ratios")
		})
	}
}

func TestOneUserCannotMakeAWinner(t *testing.T) {
	for _, test := range []struct {
		name    string
		metric  Metric
		others  Sums
		outlier user
	}{
		{"a robot that clicks", CTR, clicking(1000, 1000), user{impressions: 1e5, clicks: 1e5}},
		{"a robot that only clicks", CTR, clicking(1000, 1000), user{impressions: 1, clicks: 1e5}},
		{"a robot that never clicks", CTR, clicking(1000, 1000), user{impressions: 1e5}},
		{"a huge order", RevenuePerUser, buying(1000, 100, 50), user{impressions: 1, bought: true, revenue: 1e7}},
	} {
		t.Run(test.name, func(t *testing.T) {
			for control := range 2 {
				result := Analyze(evenly(test.others, with(test.others, test.outlier)), control, test.metric)
				lift := result.Lifts[1-control][test.metric]

				assert.Equal(t, -1, result.Winner)
				assert.True(t, result.Outliers)
				assert.Zero(t, result.UsersNeeded)
				assert.True(t, lift.holds(0), lift)
				assert.False(t, math.IsInf(lift.High, 1))
			}
		})
	}
}

func TestOneSmallOrderDoesNotCondemnASmallVariant(t *testing.T) {
	variants := []Variant{
		{Share: 0.99, Sums: buying(9900, 300, 100)},
		{Share: 0.01, Sums: buying(100, 1, 1)},
	}

	for control := range 2 {
		result := Analyze(variants, control, RevenuePerUser)

		assert.Equal(t, -1, result.Winner)
		assert.True(t, result.Lifts[1-control][RevenuePerUser].holds(0))
	}
}

func TestASumOfSquaresLostToRoundingMakesNoWinner(t *testing.T) {
	control, variant := buying(1000, 50, 20), buying(1000, 60, 20)
	control.RevenueSquared, variant.RevenueSquared = 0, -1

	assert.Equal(t, -1, Analyze(evenly(control, variant), 0, RevenuePerUser).Winner)
}

func TestTheWinnerAmongSeveralVariants(t *testing.T) {
	for _, test := range []struct {
		name   string
		buyers []int // Of 2,000 users. The control is the second.
		winner int
		rivals []int
	}{
		{"one is far ahead", []int{200, 100, 400}, 2, nil},
		{"two are ahead", []int{210, 100, 200}, 0, []int{2}},
		{"all are behind the control", []int{100, 200, 110}, 1, nil},
		{"only one is behind the control", []int{100, 200, 195}, -1, nil},
		{"a narrow lead over one", []int{150, 100}, 0, nil},
		{"the same lead among five", []int{150, 100, 100, 100, 100}, -1, nil},
	} {
		t.Run(test.name, func(t *testing.T) {
			var sums []Sums
			for _, buyers := range test.buyers {
				sums = append(sums, buying(2000, buyers, 1))
			}

			result := Analyze(evenly(sums...), 1, Conversion)
			assert.Equal(t, test.winner, result.Winner)
			assert.Equal(t, test.rivals, result.Rivals)
		})
	}
}

func TestWhyThereIsNoWinner(t *testing.T) {
	for _, test := range []struct {
		name             string
		control, variant Sums
		outcome          Outcome
	}{
		{"nobody", Sums{}, Sums{}, TooFewUsers},
		{"an empty variant", buying(3, 3, 1), Sums{}, TooFewUsers},
		{"three users each", buying(3, 0, 1), buying(3, 3, 1), TooFewUsers},
		{"no buyers", buying(500, 0, 1), buying(500, 0, 1), TooFewActiveUsers},
		{"few buyers", buying(500, 1, 1), buying(500, 7, 1), TooFewActiveUsers},
		{"a clear lift under a broken split", buying(1000, 50, 1), buying(800, 400, 1), BrokenSplit},
	} {
		t.Run(test.name, func(t *testing.T) {
			result := Analyze(evenly(test.control, test.variant), 0, Conversion)

			assert.Equal(t, test.outcome, result.Outcome)
			assert.Equal(t, test.outcome == BrokenSplit, result.SampleRatioMismatch)
			assert.Equal(t, -1, result.Winner)
			assert.Zero(t, result.UsersNeeded)
		})
	}
}

func TestUsersNeededBringAWinnerAtTheSameRates(t *testing.T) {
	analyze := func(users int) Result {
		return Analyze(evenly(buying(users/2, users/20, 1), buying(users/2, users*6/100, 1)), 0, Conversion)
	}

	needed := int(analyze(1000).UsersNeeded)

	assert.Equal(t, 1, analyze(1000+needed*11/10).Winner)
	assert.Equal(t, -1, analyze(1000+needed*9/10).Winner)
}

func TestAnyUsersGiveAConsistentReport(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// Copies of a few users make samples that are large enough to have winners.
		anySums := rapid.Custom(func(t *rapid.T) Sums {
			users := rapid.SliceOfN(anyUser, 0, 5).Draw(t, "users")

			return sumsOf(slices.Repeat(users, rapid.IntRange(1, 200).Draw(t, "copies")))
		})
		control, variant := anySums.Draw(t, "control"), anySums.Draw(t, "variant")
		variants := []Variant{{float64(control.Users), control}, {float64(variant.Users), variant}}

		for _, metric := range metrics {
			result := Analyze(variants, 0, metric)
			lift := result.Lifts[1][metric]

			require.True(t, -1 <= lift.Low && lift.Low <= lift.High, "%s: %v", metric, lift)
			require.Equal(t, control.Value(metric) == 0 || variant.Users == 0, math.IsNaN(lift.Estimate), metric)
			require.True(t, math.IsNaN(lift.Estimate) || lift.holds(lift.Estimate), "%s: %v", metric, lift)
			require.Equal(t, lift.Low > 0, result.Winner == 1, "%s: %v", metric, lift)
			require.Equal(t, lift.High < 0, result.Winner == 0, "%s: %v", metric, lift)
			require.Equal(t, result.Winner, Analyze(variants, 1, metric).Winner, "the other as the control")
			require.GreaterOrEqual(t, result.UsersNeeded, int64(0))
		}
	})
}
