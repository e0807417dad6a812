package feedback

import (
	"fmt"
	"math/big"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/listid"
)

// The package api has the property test that holds whole reports to a naive count of the stored events.

var (
	noon    = time.Date(2027, 1, 31, 12, 0, 0, 500_000_000, time.UTC)
	running = Experiments{1: nil}
)

func impressionAt(at time.Time, variant int) ListEvent {
	return ListEvent{List: listid.List{Scenario: "home", Experiment: 1, Variant: variant}, Item: "tea", Time: at}
}

func clickAt(at time.Time, scenario, item string) ListEvent {
	return ListEvent{List: listid.List{Scenario: scenario}, Item: item, Time: at, IsClick: true}
}

func teaAt(at time.Time, revenue float64) Purchase {
	return Purchase{Item: "tea", Time: at, Revenue: revenue, Attribution: time.Hour}
}

func totalsOf(r *Record) Totals {
	totals := NewTotals()
	totals.Add(r)
	return totals
}

// credited returns the scenario of each purchase that has a click.
func credited(r *Record) []string {
	var scenarios []string
	for key, row := range totalsOf(r).Days {
		for range row.Purchases {
			scenarios = append(scenarios, key.Scenario)
		}
	}
	return scenarios
}

func TestAPurchaseGoesToTheLastClickOnItsItem(t *testing.T) {
	t.Parallel()

	for name, c := range map[string]struct {
		clicks   []ListEvent
		purchase time.Time
		want     []string
	}{
		"the later of two":          {[]ListEvent{clickAt(noon, "cart", "tea"), clickAt(noon.Add(-time.Second), "home", "tea")}, noon, []string{"cart"}},
		"of equal times, the newer": {[]ListEvent{clickAt(noon, "cart", "tea"), clickAt(noon, "home", "tea")}, noon, []string{"home"}},
		"not one on another item":   {[]ListEvent{clickAt(noon, "home", "jam")}, noon, nil},
		"not one after it":          {[]ListEvent{clickAt(noon, "home", "tea")}, noon.Add(-time.Microsecond), nil},
		"one in its whole second":   {[]ListEvent{clickAt(noon, "home", "tea")}, noon.Truncate(time.Second), []string{"home"}},
		"one just in time":          {[]ListEvent{clickAt(noon, "home", "tea")}, noon.Add(time.Hour), []string{"home"}},
		"not one just too early":    {[]ListEvent{clickAt(noon, "home", "tea")}, noon.Add(time.Hour + time.Microsecond), nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			r := &Record{}
			for _, click := range c.clicks {
				r.Add(click, nil)
			}
			r.AddPurchase(teaAt(c.purchase, 1))

			assert.Equal(t, c.want, credited(r))
		})
	}
}

func TestOfEqualTimesTheEventThatCameLaterIsTheNewer(t *testing.T) {
	t.Parallel()

	for _, at := range []time.Time{noon, noon.Truncate(time.Second)} {
		r := &Record{}
		r.AddPurchase(teaAt(at, 1))
		r.Add(impressionAt(at, 1), running)
		r.Add(clickAt(at, "home", "tea"), running)
		r.AddPurchase(teaAt(at, 2))
		r.Add(clickAt(at, "cart", "tea"), running)

		assert.Equal(t, []string{"home"}, credited(r))
		assert.Equal(t, "2000000", totalsOf(r).Variants[VariantKey{Experiment: 1, Variant: 1}].Revenue.String())
	}
}

func TestARecordStopsGrowingWithClicksAndKeepsItsCredits(t *testing.T) {
	t.Parallel()

	r := &Record{}
	r.Add(clickAt(noon, "home", "tea"), nil)
	r.AddPurchase(teaAt(noon, 1))

	clickOnAndOn := func() int {
		for i := range maxClicks {
			r.Add(clickAt(noon.Add(time.Minute), "cart", fmt.Sprintf("%05d", i)), nil)
		}
		return len(r.Encode())
	}
	full := clickOnAndOn()
	assert.InDelta(t, full, clickOnAndOn(), 100)

	r.Add(clickAt(noon.Add(-time.Minute), "cart", "tea"), nil)
	assert.Equal(t, []string{"home"}, credited(r), "a late click from before the dropped one takes nothing")
}

func TestAStoppedExperimentKeepsWhatHadComeAndTakesOnlyWhatIsOlder(t *testing.T) {
	t.Parallel()

	r := &Record{}
	r.Add(impressionAt(noon.Add(-time.Hour), 1), running)
	r.AddPurchase(teaAt(noon.Add(time.Minute), 0.1))
	totals := totalsOf(r)
	stopped := Experiments{1: new(noon)}

	totals.Subtract(r)
	r.Follow(stopped)
	r.AddPurchase(teaAt(noon.Add(-time.Minute), 0.2))
	r.AddPurchase(teaAt(noon.Truncate(time.Second), 1e300))
	r.Add(impressionAt(noon.Truncate(time.Second), 1), stopped)
	totals.Add(r)

	row := totals.Variants[VariantKey{Experiment: 1, Variant: 1}]
	assert.EqualValues(t, 1, row.Impressions)
	assert.Equal(t, "300000", row.Revenue.String())
	assert.Equal(t, "90000000000", row.RevenueSquared.String())

	totals.Subtract(r)
	r.Follow(Experiments{})
	totals.Add(r)
	assert.True(t, row.IsZero(), "a deleted experiment is taken out exactly")
}

func TestAMergedUserCountsOnceForTheVariantThatTheySawFirst(t *testing.T) {
	t.Parallel()

	user, visitor := &Record{}, &Record{}
	user.Add(impressionAt(noon, 0), running)
	user.AddPurchase(teaAt(noon.Add(-time.Second), 3))
	visitor.Add(impressionAt(noon.Add(-time.Minute), 1), running)

	user.Absorb(visitor)

	assert.True(t, visitor.IsEmpty())
	assert.Equal(t, map[VariantKey]*VariantTotals{{Experiment: 1, Variant: 1}: {
		Users: 1, Buyers: 1, Switchers: 1, Impressions: 2, ImpressionsSquared: 4,
		Revenue: *big.NewInt(3e6), RevenueSquared: *big.NewInt(9e12),
	}}, totalsOf(user).Variants)
}

func TestAMergeBringsNoLaterPurchaseIntoAStoppedExperiment(t *testing.T) {
	t.Parallel()

	user, visitor := &Record{}, &Record{}
	visitor.Add(impressionAt(noon.Add(-time.Hour), 1), running)
	visitor.Follow(Experiments{1: new(noon)})
	user.AddPurchase(teaAt(noon.Add(time.Hour), 3))

	user.Absorb(visitor)

	assert.Zero(t, totalsOf(user).Variants[VariantKey{Experiment: 1, Variant: 1}].Buyers)
}

func TestDaysAreThoseOfUTCBefore1970Too(t *testing.T) {
	t.Parallel()

	for text, want := range map[string]Day{
		"1970-01-01T00:00:00Z": 0, "1969-12-31T23:59:59Z": -1, "1970-01-02T00:30:00+01:00": 0, "2027-01-31T23:59:59.9Z": 20849,
	} {
		at, err := time.Parse(time.RFC3339, text)
		require.NoError(t, err)
		assert.Equal(t, want, DayOf(at), text)
		assert.Equal(t, at.UTC().Format(time.DateOnly), want.Start().Format(time.DateOnly))
	}
}

func TestAStoredRecordIsReadWholeOrNotAtAll(t *testing.T) {
	t.Parallel()

	r := &Record{}
	r.Add(impressionAt(noon, 1), running)
	r.Add(clickAt(noon, "cart", "tea"), running)
	r.AddPurchase(teaAt(noon, 2.5))

	encoded := r.Encode()
	decoded, err := Decode(encoded)
	require.NoError(t, err)
	assert.Equal(t, r, decoded)

	for length := range encoded {
		_, err := Decode(encoded[:length])
		require.ErrorIs(t, err, errUnreadable)
	}

	_, err = Decode(append([]byte{4}, encoded[1:]...))
	assert.ErrorIs(t, err, errUnreadable, "a later version")
}
