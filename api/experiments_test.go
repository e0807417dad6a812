package api_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

const (
	experiment     = shop + "/experiments/spring"
	homeAgainstNew = `{"scenario": "home", "variants": {"a": "home", "b": "home-new"}, "control": "a", "shares": null, "metric": "ctr"}`
)

func reportOf(t apitest.T, s *apitest.Server) service.ExperimentReport {
	t.Helper()
	return apitest.OK[service.ExperimentReport](t, s.Get(t, experiment+"/report"))
}

// listsOf returns those of the users u0, u1 and so on. It goes past HTTP, which would only slow it.
func listsOf(t *testing.T, s *apitest.Server, users int) []service.ScenarioPage {
	t.Helper()
	lists := make([]service.ScenarioPage, users)
	for i := range lists {
		var err error
		lists[i], err = s.Service.ScenarioItems(t.Context(), service.ScenarioQuery{Dataset: "shop", User: fmt.Sprint("u", i)}, "home")
		require.NoError(t, err)
	}
	return lists
}

func TestAUserKeepsAVariantOnEveryServerUntilTheExperimentStops(t *testing.T) {
	t.Parallel()
	s := startHome(t)
	other := s.Another(t, apitest.Options{HoldBuilds: true})
	assert.Empty(t, listFor(t, other, "user=u0").Variant)

	started := s.Put(t, experiment, `{"scenario": "home", "variants": {"old": "home", "new": "home-new"}, "shares": {"old": 75, "new": 25}}`)
	assert.Equal(t, service.ExperimentDefinition{
		Scenario: "home", Variants: map[string]string{"old": "home", "new": "home-new"},
		Control: "old", Shares: map[string]float64{"old": 0.75, "new": 0.25}, Metric: "ctr",
	}, apitest.OK[service.Experiment](t, started).Definition)
	assert.JSONEq(t, `{"results": [`+started.Body+`]}`, other.Get(t, shop+"/experiments").Is(t, 200).Body)

	users := map[string][]string{}
	elsewhere := listsOf(t, other, 200)
	for i, list := range listsOf(t, s, 200) {
		require.Equal(t, list.Variant, elsewhere[i].Variant)
		require.Equal(t, map[string]string{"old": "tea", "new": "oat"}[list.Variant], list.Results[0].Item)
		users[list.Variant] = append(users[list.Variant], fmt.Sprint("u", i))
	}
	assert.InDelta(t, 50, len(users["new"]), 20)

	withoutUser := listFor(t, s, "")
	assert.Equal(t, "old", withoutUser.Variant)
	sendFeedback(t, s, "zed,tea,impression,,,"+withoutUser.ListID)

	user := users["new"][0]
	list := listFor(t, s, "record=true&user="+user)
	before := reportOf(t, s).Variants
	assert.Equal(t, []int64{1, 0}, []int64{before[0].Users, before[1].Users})
	assert.EqualValues(t, 2, apitest.OK[service.ScenarioReport](t, s.Get(t, home+"-new/report")).Impressions)

	stopped := s.Post(t, experiment+"/stop", "").Is(t, 200).Body
	assert.JSONEq(t, stopped, other.Post(t, experiment+"/stop", "").Is(t, 200).Body)
	assert.JSONEq(t, stopped, other.Get(t, experiment).Is(t, 200).Body)
	assert.Equal(t, []string{"tea", "jam"}, itemsIn(listFor(t, other, "record=true&user="+user)))

	sendFeedback(t, s, user+",oat,click,,,"+list.ListID, user+",oat,purchase,,9,")
	assert.Equal(t, before, reportOf(t, s).Variants)
	assert.Contains(t, reportOf(t, s).Verdict, "stopped without a winner")

	s.Delete(t, experiment).Is(t, 204)
	s.Delete(t, experiment).Fails(t, 404, "experiment_not_found")
	s.Get(t, experiment+"/report").Fails(t, 404, "experiment_not_found")

	s.Put(t, experiment, homeAgainstNew).Is(t, 200)
	sendFeedback(t, s, user+",oat,impression,,,"+list.ListID)
	for _, variant := range reportOf(t, s).Variants {
		assert.Zero(t, variant.Users, "the lists of an earlier experiment of this name do not count")
	}
}

func TestARunningExperimentAndItsScenariosCannotBeChanged(t *testing.T) {
	t.Parallel()
	s := startHome(t)
	s.Put(t, home+"-old", `{"sources": ["popular"]}`).Is(t, 200)

	const definition = `{"scenario": "home", "variants": {"a": "home-old", "b": "home-new"}, "control": "a"}`
	started := s.Put(t, experiment, definition).Is(t, 200).Body

	assert.JSONEq(t, started, s.Put(t, experiment, definition).Is(t, 200).Body)
	s.Put(t, experiment, homeAgainstNew).Fails(t, 409, "experiment_exists")
	s.Put(t, shop+"/experiments/summer", homeAgainstNew).Fails(t, 409, "scenario_in_experiment")

	s.Put(t, home+"-old", `{"sources": ["popular"], "limit": 10}`).Is(t, 200)
	assert.Contains(t, s.Put(t, home+"-old", `{"sources": ["newest"]}`).Fails(t, 409, "scenario_in_experiment").Detail, "spring")
	s.Delete(t, home+"-new").Fails(t, 409, "scenario_in_experiment")
	s.Put(t, home, `{"sources": ["newest"]}`).Is(t, 200)
	s.Delete(t, home).Fails(t, 409, "scenario_in_experiment")

	s.Post(t, experiment+"/stop", "").Is(t, 200)
	s.Put(t, experiment, definition).Fails(t, 409, "experiment_exists")
	s.Put(t, home+"-old", `{"sources": ["newest"]}`).Is(t, 200)
	s.Put(t, shop+"/experiments/summer", homeAgainstNew).Is(t, 200)
	s.Delete(t, shop).Is(t, 204)
}

func TestABadExperimentIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	s := startHome(t)

	const variants = `"scenario": "home", "variants": {"a": "home", "b": "home-new"}`
	for body, cause := range map[string]string{
		`"variants": {"a": "home", "b": "home-new"}`:                         "scenario is missing",
		`"scenario": "home", "variants": {"a": "home"}`:                      "number of variants",
		`"scenario": "home", "variants": {"a": "home", "b": "hom"}`:          `no scenario "hom"`,
		`"scenario": "home", "variants": {"a": "home", "b": "\u0000"}`:       "no scenario",
		`"scenario": "home", "variants": {"a": "home", "": "home"}`:          "variant's name",
		`"scenario": "home", "variants": {"a": "home-new", "b": "home-new"}`: "control is missing",
		variants + `, "control": "c"`:                                        "one of: a, b",
		variants + `, "metric": "profit"`:                                    "revenue_per_user",
		variants + `, "shares": {"a": 1}`:                                    `lacks the variant "b"`,
		variants + `, "shares": {"a": 1, "b": 1, "c": 1}`:                    `"c"`,
		variants + `, "shares": {"a": 1, "b": 0}`:                            `share of "b"`,
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			assert.Contains(t, s.Put(t, experiment, "{"+body+"}").Fails(t, 422, "bad_experiment").Detail, cause)
			s.Get(t, experiment).Fails(t, 404, "experiment_not_found")
		})
	}
}

func TestTheReportSaysWhetherThereIsAWinner(t *testing.T) {
	t.Parallel()
	s := startHome(t)
	s.Put(t, experiment, homeAgainstNew).Is(t, 200)
	lists := listsOf(t, s, 400)

	// show gives ten impressions to each user in a range, and so many clicks as the function says. A negative number leaves the user out.
	show := func(from, to int, clicks func(user int, variant string) int) service.ExperimentReport {
		var rows []string
		for i := from; i < to; i++ {
			count := clicks(i, lists[i].Variant)
			for j := 0; j < 10 && count >= 0; j++ {
				rows = append(rows, fmt.Sprintf("u%d,i%d,impression,,,%s", i, j, lists[i].ListID))
				if j < count {
					rows = append(rows, fmt.Sprintf("u%d,i%d,click,,,%s", i, j, lists[i].ListID))
				}
			}
		}
		upload(t, s, shop+"/events?mode=replace", feedbackFile(rows...))
		return reportOf(t, s)
	}
	oneMoreInB := func(user int, variant string) int { return user%5 + map[string]int{"b": 1}[variant] }

	empty := reportOf(t, s)
	assert.Contains(t, empty.Verdict, "too few users")
	assert.Nil(t, empty.Variants[0].Lift)
	assert.Zero(t, empty.Variants[1].Lift["ctr"])

	assert.Contains(t, show(0, 100, func(int, string) int { return 0 }).Verdict, "too few users have clicked")

	early := show(0, 80, oneMoreInB)
	assert.Nil(t, early.Winner)
	require.NotNil(t, early.UsersNeeded, early.Verdict)
	assert.Contains(t, early.Verdict, fmt.Sprintf("needs about %d more users", *early.UsersNeeded))

	decided := show(0, 400, oneMoreInB)
	require.Equal(t, new("b"), decided.Winner)
	assert.False(t, decided.SampleRatioMismatch)
	assert.Regexp(t, `^"b" wins: its click-through rate is clearly above the control's, by about \d+% \(between \d+% and \d+%\)\.$`, decided.Verdict)

	lift := decided.Variants[1].Lift["ctr"]
	assert.InDelta(t, decided.Variants[1].CTR/decided.Variants[0].CTR-1, *lift.Estimate, 1e-9)
	assert.True(t, *lift.Low > 0 && *lift.Low < 0.5 && *lift.High > 0.5, "%v to %v", *lift.Low, *lift.High)

	broken := show(0, 400, func(user int, variant string) int {
		if variant == "a" && user%2 == 0 {
			return -1
		}
		return oneMoreInB(user, variant)
	})
	assert.True(t, broken.SampleRatioMismatch)
	assert.Nil(t, broken.Winner)
	assert.Contains(t, broken.Verdict, "cannot be trusted")
}
