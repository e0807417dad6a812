package abtest

// Metric is a figure by which variants are compared.
type Metric string

// The metrics, by their names in the API.
const (
	CTR            Metric = "ctr"              // All clicks over all impressions.
	Conversion     Metric = "conversion"       // The share of the users who bought.
	RevenuePerUser Metric = "revenue_per_user" // All revenue over all users.
)

var metrics = []Metric{CTR, Conversion, RevenuePerUser}

// Sums are sums over the users of one variant, each of whom has at least one impression.
type Sums struct {
	Users, Impressions, Clicks, Buyers int64

	// These sum each user's squares and products.
	ImpressionsSquared, ClicksSquared, ClicksTimesImpressions float64

	// Clickers counts the users with a click.
	Clickers int64

	// A user's revenue is never negative, and can be 0 for a buyer.
	Revenue, RevenueSquared float64
}

// Value returns the metric's figure, or 0 where it is undefined.
func (s Sums) Value(m Metric) float64 {
	return s.sample(m).value()
}

// sample is one variant's data for one metric. Every metric is a ratio Σy / Σx of sums over users, where y is a user's
// clicks, revenue or 1 for a buyer, and x is the user's impressions or 1.
type sample struct {
	users       float64
	activeUsers float64 // Those who clicked, or those who bought.
	x, y        float64
	xx, xy, yy  float64
}

func (s Sums) sample(m Metric) sample {
	users, buyers := float64(s.Users), float64(s.Buyers)

	switch m {
	case CTR:
		return sample{
			users: users, activeUsers: float64(s.Clickers),
			x: float64(s.Impressions), y: float64(s.Clicks),
			xx: s.ImpressionsSquared, xy: s.ClicksTimesImpressions, yy: s.ClicksSquared,
		}
	case Conversion:
		return sample{users: users, activeUsers: buyers, x: users, y: buyers, xx: users, xy: buyers, yy: buyers}
	case RevenuePerUser:
		// Running sums of floats can keep a rounding error after their last buyer has been taken out.
		if s.Buyers == 0 || s.Revenue <= 0 {
			return sample{users: users, x: users, xx: users}
		}

		// Taking out a huge order can likewise leave too small a sum of squares. It is least where all buyers spend alike.
		squares := max(s.RevenueSquared, s.Revenue*s.Revenue/buyers)

		return sample{users: users, activeUsers: buyers, x: users, y: s.Revenue, xx: users, xy: s.Revenue, yy: squares}
	default:
		return sample{}
	}
}

func (s sample) value() float64 {
	if s.x <= 0 {
		return 0
	}

	return s.y / s.x
}

// squaredResiduals is Σ(y - value·x)² over the users. By the delta method, it is the variance of value times (Σx)².
func (s sample) squaredResiduals() float64 {
	value := s.value()

	return max(0, s.yy-2*value*s.xy+value*value*s.xx)
}

// dispersion is the variance of Σy over its mean. It is 1 for a count of rare, independent events, and more where
// they come in clusters or differ in size. It is +Inf for a single user, and 0 where Σy is 0.
func (s sample) dispersion() float64 {
	if s.y <= 0 || s.x <= 0 {
		return 0
	}

	// Users who are all alike do not prove that the next will be. So the variance is taken as if this many more had
	// each been as far from the mean as 0 is.
	const unseenUsers = 2
	mean := s.y / s.users
	variance := s.squaredResiduals() + unseenUsers*mean*mean

	// A user with most of the impressions pulls value to their own rate, which hides their residual. The jackknife
	// divides each residual by 1 less the user's leverage, x / Σx. The sums give only the mean leverage, weighted by x.
	leverage := min(1, s.xx/(s.x*s.x))
	variance /= (1 - leverage) * (1 - leverage)

	return variance / s.y
}

// hasOutliers reports whether many users weigh no more than a handful of equal ones would, by Kish's effective size.
func (s sample) hasOutliers() bool {
	const many, handful = 50, 5

	return (s.activeUsers >= many && s.y*s.y < handful*s.yy) || (s.users >= many && s.x*s.x < handful*s.xx)
}
