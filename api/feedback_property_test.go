package api_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

// A storedEvent is a row of the views events and impressions.
type storedEvent struct {
	User, Item, Type, ListID string
	Time                     time.Time
	Value                    float64
}

// naiveReports works the reports out from all the stored events.
type naiveReports struct {
	events []storedEvent
	// variantOf has that of each list. Variant a is the scenario home.
	variantOf    map[string]string
	purchaseType string
	attribution  time.Duration
}

func (n naiveReports) isPurchase(e storedEvent) bool { return e.Type == n.purchaseType && e.Value >= 0 }

// creditedVariant returns that of the last click before a purchase, or "".
func (n naiveReports) creditedVariant(purchase storedEvent) string {
	variant := ""
	for _, e := range n.events {
		gap := purchase.Time.Sub(e.Time)
		if e.Type == "click" && e.ListID != "" && e.User == purchase.User && e.Item == purchase.Item && gap >= 0 && gap <= n.attribution {
			variant = n.variantOf[e.ListID]
		}
	}
	return variant
}

func (n naiveReports) scenario(variant string, from, until time.Time) service.ScenarioFigures {
	var f service.ScenarioFigures
	users := map[string]bool{}

	for _, e := range n.events {
		switch {
		case e.Time.Before(from) || !e.Time.Before(until):
		case e.Type == "impression" && n.variantOf[e.ListID] == variant:
			f.Impressions++
			users[e.User] = true
		case e.Type == "click" && n.variantOf[e.ListID] == variant:
			f.Clicks++
		case n.isPurchase(e) && n.creditedVariant(e) == variant:
			f.Purchases++
			f.Revenue += e.Value
		}
	}

	f.Users = int64(len(users))
	if f.Impressions > 0 {
		f.CTR = float64(f.Clicks) / float64(f.Impressions)
	}
	return f
}

// variantSums are the columns of variant_totals.
type variantSums struct {
	Users, Clickers, Buyers, Impressions, Clicks, ImpressionsSquared, ClicksSquared, Product, Revenue, RevenueSquared float64
}

func (n naiveReports) variant(variant string) variantSums {
	first := map[string]storedEvent{}
	for _, e := range slices.Backward(n.events) {
		if e.Type == "impression" && e.ListID != "" {
			first[e.User] = e
		}
	}

	var s variantSums
	for user, start := range first {
		if n.variantOf[start.ListID] != variant {
			continue
		}

		var impressions, clicks, purchases, revenue float64
		for _, e := range n.events {
			switch {
			case e.User != user:
			case e.Type == "impression" && e.ListID != "":
				impressions++
			case e.Type == "click" && e.ListID != "":
				clicks++
			case n.isPurchase(e) && !e.Time.Before(start.Time):
				purchases++
				revenue += e.Value
			}
		}

		s = variantSums{
			s.Users + 1, s.Clickers + min(clicks, 1), s.Buyers + min(purchases, 1), s.Impressions + impressions, s.Clicks + clicks,
			s.ImpressionsSquared + impressions*impressions, s.ClicksSquared + clicks*clicks, s.Product + clicks*impressions,
			s.Revenue + revenue, s.RevenueSquared + revenue*revenue,
		}
	}
	return s
}

var feedbackStart = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)

// A feedbackRun changes a dataset at random.
type feedbackRun struct {
	naiveReports
	t      *testing.T
	server *apitest.Server
	conn   *pgx.Conn
	random *rand.Rand
	lists  []service.ScenarioPage
	// times are distinct, so that the order of arrival decides nothing.
	times  []int
	merged map[int]bool
}

func (r *feedbackRun) nextTime(earliestDay int) string {
	for {
		minute := r.times[0]
		r.times = r.times[1:]
		if minute >= earliestDay*24*60 {
			return feedbackStart.Add(time.Duration(minute) * time.Minute).Format(time.RFC3339)
		}
	}
}

// uploadEvents sends some in no order. The lists start a day earlier every few steps, so that stored purchases come to matter.
func (r *feedbackRun) uploadEvents(step int) {
	var rows []string
	for range 1 + r.random.IntN(25) {
		user := r.random.IntN(len(r.lists))
		start := fmt.Sprintf("u%d,i%d,", user, r.random.IntN(3))

		listID := r.lists[user].ListID
		if r.random.IntN(10) == 0 {
			listID = r.lists[r.random.IntN(len(r.lists))].ListID
		}

		switch r.random.IntN(4) {
		case 0:
			// One item is never erased, so that a first impression stays among the stored events.
			at := r.nextTime(4 - step/5)
			rows = append(rows, start+"impression,"+at+",,"+listID, fmt.Sprintf("u%d,kept,impression,%s,,%s", user, at, listID))
		case 1:
			rows = append(rows, start+"click,"+r.nextTime(4-step/5)+",,"+listID)
		default:
			kind := []string{"purchase", "purchase", "checkout", "view"}[r.random.IntN(4)]
			rows = append(rows, fmt.Sprintf("%s%s,%s,%v,", start, kind, r.nextTime(0), float64(r.random.IntN(40)-4)/4))
		}
	}
	sendFeedback(r.t, r.server, rows...)
}

func (r *feedbackRun) change(step int) {
	user := r.random.IntN(len(r.lists))

	switch {
	case step%8 == 3 && user > 0 && !r.merged[user]:
		r.merged[user] = true
		merge(r.t, r.server, fmt.Sprint("u", user), fmt.Sprint("u", r.random.IntN(user)))
	case step%12 == 6:
		r.server.Post(r.t, shop+"/erasures", fmt.Sprintf(`{"users": ["u%d"]}`, user)).Is(r.t, 200)
	case step%12 == 10:
		require.Contains(r.t, []int{200, 404}, r.server.Delete(r.t, fmt.Sprint(shop, "/items/i", r.random.IntN(3))).Status)
	case step%8 == 5:
		r.purchaseType = []string{"purchase", "checkout"}[r.random.IntN(2)]
		r.attribution = time.Duration(1+r.random.IntN(100)) * time.Hour
		r.server.Patch(r.t, shop+"/settings", fmt.Sprintf(`{"events": {"purchase_types": [%q], "attribution_seconds": %v}}`,
			r.purchaseType, r.attribution.Seconds())).Is(r.t, 200)
	default:
		r.uploadEvents(step)
	}
}

func (r *feedbackRun) check(step int) {
	const columns = `user_id, item, type, coalesce(list_id, ''), time, coalesce(value, 0)`
	r.events = apitest.Rows[storedEvent](r.t, r.conn,
		`SELECT `+columns+` FROM covisit.events UNION ALL SELECT `+columns+` FROM covisit.impressions ORDER BY time`)

	for index, variant := range []string{"a", "b"} {
		from := feedbackStart.AddDate(0, 0, r.random.IntN(5))
		until := from.AddDate(0, 0, 1+r.random.IntN(6))
		report := apitest.OK[service.ScenarioReport](r.t, r.server.Get(r.t, fmt.Sprintf("%s/report?from=%d&until=%d",
			[]string{home, home + "-new"}[index], from.Unix(), until.Unix())))
		require.Equal(r.t, r.scenario(variant, from, until), report.Figures, "step %d", step)

		days := map[string]service.ScenarioFigures{}
		for day := from; day.Before(until); day = day.AddDate(0, 0, 1) {
			days[day.Format(time.DateOnly)] = r.scenario(variant, day, day.AddDate(0, 0, 1))
		}
		maps.DeleteFunc(days, func(_ string, f service.ScenarioFigures) bool { return f == service.ScenarioFigures{} })

		require.Len(r.t, report.Days, len(days), "step %d", step)
		for _, day := range report.Days {
			require.Equal(r.t, days[day.Day], day.Figures, "step %d", step)
		}

		stored := append(apitest.Rows[variantSums](r.t, r.conn, `
			SELECT users::float8, clickers::float8, buyers::float8, impressions::float8, clicks::float8, impressions_squared::float8,
			       clicks_squared::float8, clicks_times_impressions::float8, revenue::float8, revenue_squared::float8
			FROM covisit.variant_totals WHERE variant = $1`, index), variantSums{})
		require.Equal(r.t, r.variant(variant), stored[0], "step %d", step)
	}
}

func TestRunningTotalsEqualACountOfTheStoredEvents(t *testing.T) {
	t.Parallel()

	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			s := startHome(t)
			s.Put(t, experiment, homeAgainstNew).Is(t, 200)

			r := &feedbackRun{
				naiveReports: naiveReports{variantOf: map[string]string{}, purchaseType: "purchase", attribution: 7 * 24 * time.Hour},
				t:            t, server: s, conn: s.SQL(t), random: rand.New(rand.NewPCG(seed, 0)), lists: listsOf(t, s, 8), merged: map[int]bool{},
			}
			r.times = r.random.Perm(8 * 24 * 60)
			for _, list := range r.lists {
				r.variantOf[list.ListID] = list.Variant
			}

			for step := range 26 {
				r.change(step)
				r.check(step)
			}

			require.Positive(t, homeFigures(t, s).Impressions)
			require.Positive(t, r.variant("a").Buyers+r.variant("b").Buyers)

			// The view gives what the API does.
			type row struct{ Users, CTR, Conversion, RevenuePerUser float64 }
			var want []row
			for _, v := range reportOf(t, s).Variants {
				want = append(want, row{float64(v.Users), v.CTR, v.Conversion, v.RevenuePerUser})
			}
			require.Equal(t, want, apitest.Rows[row](t, r.conn,
				`SELECT users::float8, ctr, conversion, revenue_per_user FROM covisit.experiment_reports ORDER BY variant`))
		})
	}
}
