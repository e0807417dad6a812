package abtest

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"
)

// user is one user's totals.
type user struct {
	impressions, clicks int64
	bought              bool
	revenue             float64
}

func (s *Sums) add(u user) {
	impressions, clicks := float64(u.impressions), float64(u.clicks)

	s.Users++
	s.Impressions += u.impressions
	s.Clicks += u.clicks
	s.ImpressionsSquared += impressions * impressions
	s.ClicksSquared += clicks * clicks
	s.ClicksTimesImpressions += clicks * impressions
	s.Revenue += u.revenue
	s.RevenueSquared += u.revenue * u.revenue

	if u.clicks > 0 {
		s.Clickers++
	}

	if u.bought {
		s.Buyers++
	}
}

func sumsOf(users []user) Sums {
	var sums Sums
	for _, u := range users {
		sums.add(u)
	}

	return sums
}

// anyUser draws users of any size, who may have more clicks than impressions, or buy for nothing.
var anyUser = rapid.Custom(func(t *rapid.T) user {
	u := user{
		impressions: rapid.Int64Range(1, 1e6).Draw(t, "impressions"),
		clicks:      rapid.Int64Range(0, 1e6).Draw(t, "clicks"),
		bought:      rapid.Bool().Draw(t, "bought"),
	}
	if u.bought {
		u.revenue = float64(rapid.Int64Range(0, 1e17).Draw(t, "cents")) / 100
	}

	return u
})

// ratio returns the user's part of the metric's numerator and denominator.
func (u user) ratio(metric Metric) (y, x float64) {
	switch {
	case metric == CTR:
		return float64(u.clicks), float64(u.impressions)
	case metric == RevenuePerUser:
		return u.revenue, 1
	case u.bought:
		return 1, 1
	default:
		return 0, 1
	}
}

func TestMomentsFromSumsEqualThoseFromUsers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		users := rapid.SliceOfN(anyUser, 1, 50).Draw(t, "users")
		sums := sumsOf(users)

		for _, metric := range metrics {
			var numerator, denominator float64
			for _, u := range users {
				y, x := u.ratio(metric)
				numerator += y
				denominator += x
			}

			value := numerator / denominator

			var residuals float64
			for _, u := range users {
				y, x := u.ratio(metric)
				residuals += (y - value*x) * (y - value*x)
			}

			assert.InDelta(t, value, sums.Value(metric), 1e-12*value, metric)
			assert.InDelta(t, residuals, sums.sample(metric).squaredResiduals(), 1e-12*numerator*numerator, metric)
		}
	})
}

func TestAnUndefinedValueIsZero(t *testing.T) {
	for _, metric := range metrics {
		assert.Zero(t, Sums{}.Value(metric), metric)
	}

	assert.Zero(t, Sums{Users: 5, Revenue: 1e-13}.Value(RevenuePerUser), "a rounding error that an erased buyer left")
}
