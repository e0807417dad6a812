package api_test

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

// startHome starts a server whose scenario home lists tea and jam, and whose scenario home-new lists oat and rye.
func startHome(t *testing.T) *apitest.Server {
	t.Helper()
	s := startPantry(t)
	s.Put(t, home, `{"sources": ["popular"], "limit": 2, "include_seen": true}`).Is(t, 200)
	s.Put(t, home+"-new", `{"sources": ["popular"], "limit": 2, "include_seen": true, "filter": "item.id in ['oat', 'rye']"}`).Is(t, 200)
	return s
}

func listFor(t apitest.T, s *apitest.Server, query string) service.ScenarioPage {
	t.Helper()
	return apitest.OK[service.ScenarioPage](t, s.Get(t, home+"/items?"+query))
}

func itemsIn(page service.ScenarioPage) []string {
	var items []string
	for _, row := range page.Results {
		items = append(items, row.Item)
	}
	return items
}

// feedbackFile puts a header on some rows. One without a time gets the present.
func feedbackFile(rows ...string) string {
	var file strings.Builder
	file.WriteString("user,item,type,time,value,list_id\n")

	now := time.Now().Format(time.RFC3339Nano)
	for _, row := range rows {
		cells := strings.Split(row, ",")
		cells[3] = cmp.Or(cells[3], now)
		file.WriteString(strings.Join(cells, ",") + "\n")
	}
	return file.String()
}

func sendFeedback(t apitest.T, s *apitest.Server, rows ...string) service.Report {
	t.Helper()
	return upload(t, s, shop+"/events?on_error=fail", feedbackFile(rows...))
}

func homeFigures(t apitest.T, s *apitest.Server) service.ScenarioFigures {
	t.Helper()
	return apitest.OK[service.ScenarioReport](t, s.Get(t, home+"/report")).Figures
}

func TestAReportFollowsAListFromImpressionToPurchase(t *testing.T) {
	t.Parallel()
	s := startHome(t)
	other := s.Another(t, apitest.Options{HoldBuilds: true})

	ann, bob := listFor(t, s, "user=ann").ListID, listFor(t, s, "user=bob").ListID
	assert.Contains(t, other.Get(t, home+"/report").Is(t, 200).Body, "record=true", "reading has stored nothing")

	report := sendFeedback(t, other,
		"ann,tea,impression,2026-03-01T10:00:00Z,,"+ann, "ann,jam,impression,2026-03-01T10:00:00Z,,"+ann,
		"ann,tea,click,2026-03-01T10:01:00Z,,"+ann, "ann,tea,impression,2026-03-03T10:00:00Z,,"+ann,
		"bob,tea,impression,2026-03-03T23:59:59Z,,"+bob,
		"ann,tea,purchase,2026-03-02T10:00:00Z,0.1,", "ann,tea,buy,2026-03-08T10:01:00Z,0.2,",
		"ann,tea,purchase,2026-03-08T10:01:01Z,50,", "ann,jam,purchase,2026-03-02T10:00:00Z,50,",
		"ann,tea,purchase,2026-03-02T10:00:00Z,-50,", "bob,tea,purchase,2026-03-04T10:00:00Z,50,")
	require.Len(t, report.Notes, 1)
	assert.Contains(t, report.Notes[0], "horizon_seconds")

	assert.JSONEq(t, `{"scenario": "home", "from": null, "until": null,
		"users": 2, "impressions": 4, "clicks": 1, "ctr": 0.25, "purchases": 2, "revenue": 0.3, "days": [
		{"day": "2026-03-01", "users": 1, "impressions": 2, "clicks": 1, "ctr": 0.5, "purchases": 0, "revenue": 0},
		{"day": "2026-03-02", "users": 0, "impressions": 0, "clicks": 0, "ctr": 0, "purchases": 1, "revenue": 0.1},
		{"day": "2026-03-03", "users": 2, "impressions": 2, "clicks": 0, "ctr": 0, "purchases": 0, "revenue": 0},
		{"day": "2026-03-08", "users": 0, "impressions": 0, "clicks": 0, "ctr": 0, "purchases": 1, "revenue": 0.2}]}`,
		s.Get(t, home+"/report").Is(t, 200).Body)

	part := apitest.OK[service.ScenarioReport](t, s.Get(t, home+"/report?from=2026-03-02&until=2026-03-03T01:00:00%2B00:00"))
	assert.Equal(t, service.ScenarioFigures{Users: 2, Impressions: 2, Purchases: 1, Revenue: 0.1}, part.Figures)
	assert.Equal(t, "2026-03-04T00:00:00Z", part.Until.Format(time.RFC3339))
	assert.Contains(t, part.Notes[0], "whole days")

	type row struct{ Day, Revenue string }
	assert.Equal(t, []row{{"2026-03-02", "0.1"}, {"2026-03-08", "0.2"}}, apitest.Rows[row](t, s.SQL(t),
		`SELECT day::text, revenue::text FROM covisit.scenario_reports WHERE dataset = 'shop' AND purchases > 0 ORDER BY day`))

	for _, query := range []string{"from=soon", "from=2026-03-02&until=2026-03-02", "until=9999-12-31T12:00:00Z"} {
		s.Get(t, home+"/report?"+query).Fails(t, 400, "bad_parameter")
	}
	s.Get(t, shop+"/scenarios/none/report").Fails(t, 404, "scenario_not_found")

	upload(t, s, shop+"/events?mode=replace", feedbackFile("bob,tea,impression,,,"+bob))
	assert.Equal(t, service.ScenarioFigures{Users: 1, Impressions: 1}, homeFigures(t, s))
}

func TestOnlyAUsersOwnListsCount(t *testing.T) {
	t.Parallel()
	s := startHome(t)
	ann, guest, anybody := listFor(t, s, "user=ann").ListID, listFor(t, s, "user=guest").ListID, listFor(t, s, "").ListID

	s.Patch(t, "/v1/datasets/bank/settings", `{}`).Is(t, 200)
	s.Put(t, "/v1/datasets/bank/scenarios/home", `{"sources": ["popular"]}`).Is(t, 200)
	ofBank := apitest.OK[service.ScenarioPage](t, s.Get(t, "/v1/datasets/bank/scenarios/home/items?user=ann")).ListID

	report := sendFeedback(t, s, "ann,tea,click,,,home", "ann,tea,click,,,"+ofBank, "ann,tea,click,,,home-new"+ann[len("home"):],
		"bob,tea,click,,,"+ann, "ann,tea,click,,,"+guest)
	require.Len(t, report.Notes, 2)
	assert.Contains(t, report.Notes[0], "3 of the impressions and clicks have a list_id that no answer")
	assert.Contains(t, report.Notes[1], "2 of the impressions and clicks have the list_id of another user's list")
	assert.Empty(t, apitest.Rows[struct{ Clicks int }](t, s.SQL(t), `SELECT clicks FROM covisit.scenario_reports`))

	merge(t, s, "guest", "ann")
	assert.Zero(t, homeFigures(t, s), "a merge makes no earlier event count")

	report = sendFeedback(t, s, "ann,tea,click,,,"+guest, "guest,tea,click,,,"+guest, "guest,tea,click,,,"+ann, "bob,tea,click,,,"+anybody)
	assert.Empty(t, report.Notes)
	assert.EqualValues(t, 4, homeFigures(t, s).Clicks)

	erase(t, s, "/users/ann")
	assert.EqualValues(t, 1, homeFigures(t, s).Clicks)
	assert.NotRegexp(t, `[(,{"](ann|guest)[),}"]`, dump(t, s))
}

func TestRecordStoresTheRowsBeforeItAnswers(t *testing.T) {
	t.Parallel()
	s := startHome(t)
	other := s.Another(t, apitest.Options{HoldBuilds: true})

	var requests []apitest.Request
	for i := range 30 {
		requests = append(requests, apitest.Request{Method: http.MethodGet, Target: fmt.Sprint(home, "/items?record=true&user=u", i%10)})
	}
	for _, answer := range s.AtOnce(t, requests...) {
		answer.Is(t, 200)
	}

	page := apitest.OK[service.ScenarioPage](t, other.Post(t, home+"/items?record=true&limit=1", `{"user": "zed"}`))
	assert.Equal(t, service.ScenarioFigures{Users: 11, Impressions: 61}, homeFigures(t, s))
	assert.Contains(t, s.Get(t, shop+"/users/zed/impressions").Is(t, 200).Body, page.ListID)

	assert.Contains(t, listFor(t, s, "record=true").Notes, "Nothing was recorded, because the request names no user.")
	s.Do(t, apitest.Request{Method: http.MethodHead, Target: home + "/items?record=true&user=zed"}).Is(t, 200)
	assert.EqualValues(t, 61, homeFigures(t, s).Impressions)
}

func TestFatigueDropsWhatWasShownOftenAndNotClicked(t *testing.T) {
	t.Parallel()
	s := startHome(t)
	list := listFor(t, s, "user=zed").ListID
	daysAgo := func(days float64) string {
		return time.Now().Add(-time.Duration(days * 24 * float64(time.Hour))).Format(time.RFC3339)
	}

	sendFeedback(t, s,
		"zed,tea,impression,,,", "zed,tea,impression,"+daysAgo(13.9)+",,"+list,
		"zed,jam,impression,,,", "zed,jam,impression,,,", "zed,jam,click,"+daysAgo(1)+",,"+list,
		"zed,oat,impression,,,", "zed,oat,impression,"+daysAgo(14.1)+",,",
		"guest,oat,impression,,,")

	const tired = `{"sources": ["popular"], "limit": 2, "fatigue": {"shown": 2, "days": 14}`
	s.Put(t, home, tired+"}").Is(t, 200)
	assert.Equal(t, []string{"jam", "oat"}, itemsIn(listFor(t, s, "user=zed")))
	assert.Equal(t, []string{"tea", "jam"}, itemsIn(listFor(t, s, "user=somebody")))
	assert.Equal(t, []string{"tea", "jam"}, itemsIn(listFor(t, s, "")))

	merge(t, s, "guest", "zed")
	assert.Equal(t, []string{"jam", "rye"}, itemsIn(listFor(t, s, "user=zed")))

	s.Put(t, home, tired+`, "explore": 1, "pins": [{"item": "oat", "position": 1}]}`).Is(t, 200)
	withPin := itemsIn(listFor(t, s, "user=zed&limit=100"))
	assert.Equal(t, "oat", withPin[0])
	assert.NotContains(t, withPin, "tea")

	for _, fatigue := range []string{`{}`, `{"shown": 0, "days": 1}`, `{"shown": 1, "days": -1}`, `{"shown": 1, "days": 366}`} {
		s.Put(t, home, `{"sources": ["popular"], "fatigue": `+fatigue+`}`).Fails(t, 422, "bad_scenario")
	}
}

func TestReportsFollowRetention(t *testing.T) {
	t.Parallel()
	s := startHome(t)
	ann, bob := listFor(t, s, "user=ann").ListID, listFor(t, s, "user=bob").ListID

	sendFeedback(t, s, "bob,tea,impression,2026-02-01T10:00:00Z,,"+bob, "bob,tea,click,2026-02-01T10:00:01Z,,"+bob,
		"bob,tea,purchase,2026-02-01T10:00:02Z,5,")
	sendFeedback(t, s, "ann,tea,impression,2026-03-01T10:00:00Z,,"+ann, "ann,tea,click,2026-03-01T10:00:01Z,,"+ann,
		"ann,tea,impression,2026-03-05T10:00:00Z,,"+ann, "ann,tea,purchase,2026-03-05T10:00:00Z,7,")
	s.Patch(t, shop+"/settings?wait=true", `{"events": {"retention_seconds": 172800}}`).Is(t, 200)

	assert.Equal(t, service.ScenarioFigures{Users: 1, Impressions: 1, Purchases: 1, Revenue: 7}, homeFigures(t, s),
		"a purchase keeps its credit when the click expires")
	assert.Equal(t, []struct{ User string }{{"ann"}, {"ann"}}, apitest.Rows[struct{ User string }](t, s.SQL(t),
		`SELECT user_id FROM covisit.user_feedback UNION ALL SELECT user_id FROM covisit.exposures`))
}

func TestAnExportGivesEachUserTheirVariantAndAListID(t *testing.T) {
	t.Parallel()
	s := startHome(t)
	s.Put(t, experiment, homeAgainstNew).Is(t, 200)

	rows, err := csv.NewReader(strings.NewReader(s.Get(t, shop+"/export/scenario?name=home&limit=1&list_ids=true").Is(t, 200).Body)).ReadAll()
	require.NoError(t, err)
	require.Equal(t, []string{"user", "item", "score", "rank", "source", "list_id"}, rows[0])

	items := map[string]bool{}
	for _, row := range rows[1:] {
		assert.Equal(t, listFor(t, s, "user="+row[0]).Results[0].Item, row[1])
		assert.Empty(t, sendFeedback(t, s, row[0]+","+row[1]+",impression,,,"+row[5]).Notes)
		items[row[1]] = true
	}

	assert.Len(t, items, 2)
	variants := reportOf(t, s).Variants
	assert.EqualValues(t, len(rows)-1, variants[0].Users+variants[1].Users)
	s.Get(t, shop+"/export/events?list_ids=true").Fails(t, 400, "bad_parameter")
}
