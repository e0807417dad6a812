package api_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

const (
	typedHeader = "user,item,time,type\n"
	// typedStart is when the made-up events begin.
	typedStart = 1_600_000_000
	day        = 86400
)

// chainEvents makes up users who each view some steps of one of three chains, in order: a1, a2, a3 and so on.
func chainEvents(users int) string {
	random := rand.New(rand.NewPCG(1, 2))

	var events strings.Builder
	events.WriteString(typedHeader)

	for user := range users {
		chain, first := "abc"[user%3], 1+random.IntN(6)
		for step := range 3 {
			fmt.Fprintf(&events, "u%d,%c%d,%d,view\n", user, chain, first+step, typedStart+3600*user+60*step)
		}
	}

	return events.String()
}

// A trainingResult is what tests read of a training's result.
type trainingResult struct {
	Events, Users, Items, Orders, Cases int
	EventsLeftOut                       int `json:"events_left_out"`
	Ranker                              string
	Replaced                            bool
	CutShort                            bool `json:"cut_short"`
	Model                               *accuracy
	Baselines                           map[string]accuracy
	Notes                               []string
}

type accuracy struct {
	HitRate float64 `json:"hit_rate"`
	MRR     float64
}

func train(t *testing.T, s *apitest.Server, query string) (result trainingResult) {
	t.Helper()

	job := apitest.OK[service.Job](t, s.Post(t, shop+"/train?wait=true&timeout=600"+query, ""))
	require.Equal(t, "done", string(job.State), job.Error)
	require.Equal(t, "train", job.Type)

	apitest.Conforms(t, "Training", job.Result)
	require.NoError(t, json.Unmarshal(job.Result, &result))

	return result
}

func startTrainedShop(t *testing.T) *apitest.Server {
	t.Helper()

	s := apitest.Start(t, apitest.Options{})
	upload(t, s, shop+"/events", chainEvents(90))
	train(t, s, "")

	return s
}

// itemsOf returns the items of any list.
func itemsOf(t apitest.T, a apitest.Answer) []string {
	t.Helper()

	items := []string{}
	for _, row := range apitest.OK[service.Ranking[struct{ Item string }]](t, a).Results {
		items = append(items, row.Item)
	}

	return items
}

func TestAnEventChangesTheNextForYouListOnEveryServer(t *testing.T) {
	t.Parallel()
	s := startTrainedShop(t)
	other := s.Another(t, apitest.Options{HoldBuilds: true})

	// With so many commits, it is likely that some join the user's rows.
	for i, step := range strings.Fields(strings.Repeat("a3 b2 c5 b6 a1 c2 ", 4)) {
		upload(t, s, shop+"/events", fmt.Sprintf("ann,%s,%d\n", step, typedStart+200*day+day*i))

		next := fmt.Sprintf("%c%c", step[0], step[1]+1)
		for _, server := range []*apitest.Server{other, s} {
			list := itemsOf(t, server.Get(t, shop+"/users/ann/for-you?limit=3"))
			require.Equal(t, next, list[0], "after %s, which is event %d", step, i)
		}
	}

	// The server that trained has the model from memory, and the other from the database.
	assert.Equal(t, s.Get(t, shop+"/users/u7/for-you?limit=100&explain=true").Body,
		other.Get(t, shop+"/users/u7/for-you?limit=100&explain=true").Body)
}

func TestEventsInARequestCountAsStoredOnesWould(t *testing.T) { //nolint:tparallel // Its cases take turns on one server.
	t.Parallel()
	s := startTrainedShop(t)

	const at = typedStart + 300*day
	upload(t, s, shop+"/events", typedHeader+fmt.Sprintf("ann,b1,%d,view\nann,a3,%d,cart\nbob,b1,%[1]d,view\n", at, at+60))
	stored := s.Get(t, shop+"/users/ann/for-you?explain=true").Is(t, 200).Body

	for name, body := range map[string]string{
		"with times":           fmt.Sprintf(`{"events": [{"item": "b1", "time": %d}, {"item": "a3", "type": " Cart", "time": %d}]}`, at, at+60),
		"without times":        `{"events": [{"item": "b1"}, {"item": "a3", "type": "cart"}]}`,
		"with one time":        `{"events": [{"item": "b1"}, {"item": "a3", "type": "cart", "time": "2021-07-10T12:27:40Z"}]}`,
		"after the user's own": `{"user": "bob", "events": [{"item": "a3", "type": "cart"}]}`,
		"with an impression":   `{"user": "ann", "events": [{"item": "c1", "type": "impression"}]}`,
		"for an unknown user":  `{"user": "cy", "events": [{"item": "b1"}, {"item": "a3", "type": "cart"}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, stored, s.Post(t, shop+"/for-you?explain=true", body).Is(t, 200).Body)
		})
	}

	assert.Equal(t, "b2", itemsOf(t, s.Get(t, shop+"/users/bob/for-you"))[0], "nothing is stored")

	for name, refused := range map[string]struct{ body, detail string }{
		"nothing":     {`{}`, "both missing"},
		"no item":     {`{"events": [{"type": "view"}]}`, "events[0].item"},
		"a bad type":  {`{"events": [{"item": "a1"}, {"item": "a1", "type": "\n"}]}`, "events[1].type"},
		"a bad time":  {`{"events": [{"item": "a1", "time": "soon"}]}`, "events.0.time"},
		"a bad user":  {`{"user": "\u0000"}`, "user is not an ID"},
		"a stray key": {`{"items": ["a1"]}`, `"items" is not a known name`},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Contains(t, s.Post(t, shop+"/for-you", refused.body).Fails(t, 422, "bad_body").Detail, refused.detail)
		})
	}

	s.Post(t, shop+"/for-you", `{"events": [`+strings.Repeat(`{"item": 1},`, 10_000)+`{"item": 1}]}`).Fails(t, 413, "too_many_events")
}

func TestForYouLeavesOutWhatIsSeenOrUnwanted(t *testing.T) { //nolint:tparallel // Its cases take turns on one server.
	t.Parallel()
	s := startTrainedShop(t)

	// The last two have one time, so the later is the newer.
	upload(t, s, shop+"/events", "user,item,time,type,value\n"+
		"ann,a1,1700000001,view,\nann,a2,1700000002,purchase,\nann,a3,1700000003,impression,\n"+
		"ann,a4,1700000004,view,\nann,a4,1700000005,dislike,\n"+
		"ann,a5,1700000006,purchase,5\nann,a5,1700000007,purchase,-5\n"+
		"ann,a6,1700000008,remove_from_cart,\nann,a6,1700000009,cart,\n"+
		"ann,a7,1700000010,cart,\nann,a7,1700000010,remove_from_cart,\n")
	upload(t, s, shop+"/ratings", "ann,b1,4\nann,b2,-1\n")

	listedOfTheUsers := func(query string) (listed []string) {
		all := itemsOf(t, s.Get(t, shop+"/users/ann/for-you?limit=1000"+query))
		for item := range strings.FieldsSeq("a1 a2 a3 a4 a5 a6 a7 b1 b2") {
			if slices.Contains(all, item) {
				listed = append(listed, item)
			}
		}

		return listed
	}

	t.Run("any event is a goal", func(t *testing.T) { assert.Equal(t, []string{"a3"}, listedOfTheUsers("")) })
	t.Run("with the seen", func(t *testing.T) {
		assert.Equal(t, []string{"a1", "a2", "a3", "a6", "b1"}, listedOfTheUsers("&include_seen=true"))
	})

	t.Run("purchases are the goal", func(t *testing.T) {
		s.Patch(t, shop+"/settings?wait=true", `{"for_you": {"goal": ["Purchase"]}}`).Is(t, 200)
		assert.Equal(t, []string{"a1", "a3", "a6", "b1"}, listedOfTheUsers(""))
	})

	t.Run("other types are negative", func(t *testing.T) {
		s.Patch(t, shop+"/settings?wait=true", `{"events": {"negative_types": ["cart"]}}`).Is(t, 200)
		assert.Equal(t, []string{"a1", "a3", "a4", "a7", "b1"}, listedOfTheUsers(""))
	})
}

func TestForYouGivesItsReasonsAndGoesOnWithThePopular(t *testing.T) {
	t.Parallel()
	s := startTrainedShop(t)
	upload(t, s, shop+"/items", "item,title\na3,Third\n")

	const session = `{"events": [{"item": "b2"}, {"item": "a3"}]}`
	rows := apitest.OK[itemList](t, s.Post(t, shop+"/for-you?limit=100&explain=true", session)).Results
	require.Len(t, rows, 3*8-2)

	assert.Equal(t, "a4", rows[0].Item)
	assert.Equal(t, "Third", rows[0].Because[0].Title)

	var personal []string
	for i, row := range rows {
		assert.Positive(t, row.Score)
		assert.LessOrEqual(t, row.Score, rows[max(i-1, 0)].Score)

		// Nobody has gone from one chain to another.
		if row.Item[0] == 'c' {
			assert.Equal(t, "popular", row.Source)
			assert.Empty(t, row.Because)
		}

		if row.Source == "model" {
			personal = append(personal, row.Item)
			require.Len(t, row.Because, 1, row.Item)
			assert.Equal(t, row.Item[0], row.Because[0].Item[0])
			assert.LessOrEqual(t, row.Because[0].Contribution, row.Score)
		}
	}

	assert.Equal(t, personal, itemsOf(t, s.Post(t, shop+"/for-you?limit=100&fallback=false", session)))
	assert.Len(t, itemsOf(t, s.Get(t, shop+"/users/stranger/for-you")), 10)
	assert.Empty(t, itemsOf(t, s.Get(t, shop+"/users/stranger/for-you?fallback=false")))
}

func TestAHistoryTooLongToShareAQueryIsReadWhole(t *testing.T) {
	t.Parallel()
	s := startTrainedShop(t)

	var events, ratings strings.Builder
	for i := range 12_000 {
		fmt.Fprintf(&events, "ann,other-%d,%d\n", i, typedStart+i)
		fmt.Fprintf(&ratings, "bob,other-%d,1,%d\n", i, typedStart+i)
	}

	// Of the two seen items that come first, only the later is among the newest 10,000.
	upload(t, s, shop+"/events", events.String()+fmt.Sprintf("ann,c1,%d\nann,c2,%d\nann,a3,%d\n", typedStart, typedStart+5000, typedStart+day))
	upload(t, s, shop+"/ratings", ratings.String()+fmt.Sprintf("bob,c1,1,%d\nbob,c2,1,%d\nbob,a3,1,%d\n", typedStart, typedStart+5000, typedStart+day))

	for _, user := range []string{"ann", "bob"} {
		list := itemsOf(t, s.Get(t, shop+"/users/"+user+"/for-you?limit=100"))
		assert.Equal(t, "a4", list[0], user)
		assert.Contains(t, list, "c1", user)
		assert.NotContains(t, list, "c2", user)
	}
}

// groceries has ann, who buys milk weekly and coffee monthly, and others who buy chips with salsa.
func groceries() string {
	var events strings.Builder
	events.WriteString("user,item,time,type,order,value\n")
	buy := func(user string, onDay int, order string, items ...string) {
		for _, item := range items {
			fmt.Fprintf(&events, "%s,%s,%d,purchase,%s,\n", user, item, typedStart+onDay*day, order)
		}
	}

	for week := range 9 {
		buy("ann", 7*week, "", "milk")
	}
	for month := range 3 {
		buy("ann", 1+30*month, "", "coffee")
	}
	buy("ann", 2, "", "kettle")
	fmt.Fprintf(&events, "ann,kettle,%d,purchase,,-20\nann,tea,%d,view,,\n", typedStart+3*day, typedStart+63*day)

	// These are a year apart, far beyond the horizon of the live lists. Two orders of one moment stay two.
	buy("bob", -365, "o1", "chips", "salsa", "milk")
	buy("bob", -365, "o2", "chips", "salsa")
	buy("", 10, "o3", "chips", "salsa")
	buy("cy", 20, "", "chips", "milk")

	return events.String()
}

func TestAgainListsWhatIsDue(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	upload(t, s, shop+"/events", groceries())

	before := apitest.OK[service.Ranking[service.DueItem]](t, s.Get(t, shop+"/users/ann/again"))
	assert.Contains(t, before.Notes[0], "/train")

	train(t, s, "")
	after := apitest.OK[service.Ranking[service.DueItem]](t, s.Get(t, shop+"/users/ann/again?include_seen=false"))
	assert.Empty(t, after.Notes)

	for _, rows := range [][]service.DueItem{before.Results, after.Results} {
		require.Len(t, rows, 2)
		assert.Equal(t, []string{"milk", "coffee"}, []string{rows[0].Item, rows[1].Item})
		assert.Equal(t, 9, rows[0].Orders)
		assert.EqualValues(t, 7*day, *rows[0].IntervalSeconds)
		assert.EqualValues(t, typedStart+56*day, rows[0].LastBought.Unix())
	}

	// An item that training has not met is listed too.
	upload(t, s, shop+"/events?type=buy", fmt.Sprintf("ann,milk,%d\nann,honey,%[1]d\nann,tea,%d\n", typedStart+90*day, typedStart+91*day))
	list := itemsOf(t, s.Get(t, shop+"/users/ann/again"))
	assert.Equal(t, "coffee", list[0])
	assert.ElementsMatch(t, []string{"coffee", "milk", "honey", "tea"}, list)

	assert.Contains(t, apitest.OK[itemList](t, s.Get(t, shop+"/users/stranger/again")).Notes[0], "bought nothing")
}

func TestBoughtTogetherCountsOrders(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	upload(t, s, shop+"/events", groceries())

	const chips = shop + "/items/chips/bought-together"
	assert.Contains(t, apitest.OK[itemList](t, s.Get(t, chips)).Notes[0], "/train")

	// ann has 13 orders, of which 9 are of milk.
	const orders = 13 + 4
	require.Equal(t, orders, train(t, s, "").Orders)

	rows := apitest.OK[service.Ranking[service.BoughtTogetherItem]](t, s.Get(t, chips)).Results
	require.Len(t, rows, 2)
	salsa, milk := rows[0], rows[1]

	assert.Equal(t, "salsa", salsa.Item)
	assert.EqualValues(t, 3, salsa.Together)
	assert.Equal(t, 3.0/4, salsa.Confidence)
	assert.InDelta(t, 3.0*orders/(4*3), salsa.Lift, 1e-12)
	assert.InDelta(t, 2*(3*math.Log(3.0*orders/(4*3))+math.Log(1.0*orders/(4*14))+13*math.Log(13.0*orders/(13*14))), salsa.Score, 1e-9)
	assert.Negative(t, milk.Score, "it is in half of the orders with chips, and in more of all")

	assert.Equal(t, []string{"chips"}, itemsOf(t, s.Get(t, shop+"/items/milk/bought-together?sort=together")))
	s.Get(t, chips+"?sort=relatedness").Fails(t, 400, "bad_parameter")
	assert.Empty(t, itemsOf(t, s.Get(t, shop+"/items/unknown/bought-together")))

	// These settings apply to the next answer, without a training.
	s.Patch(t, shop+"/settings", `{"events": {"min_support": 3}}`).Is(t, 200)
	assert.Equal(t, []string{"salsa"}, itemsOf(t, s.Get(t, chips)))
	s.Patch(t, shop+"/settings", `{"events": {"max_basket": 2}}`).Is(t, 200)
	assert.Empty(t, itemsOf(t, s.Get(t, chips)))
}

func TestBeforeTrainingOtherListsStandIn(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	s.Patch(t, shop+"/settings", `{"events": {"horizon_seconds": 864000}}`).Is(t, 200)
	upload(t, s, shop+"/events?wait=true", chainEvents(90))
	upload(t, s, shop+"/events?wait=true", typedHeader+"ann,a1,1600300000,view\nann,b1,1600300001,dislike\n")

	for _, answer := range []apitest.Answer{
		s.Get(t, shop+"/users/ann/for-you?limit=100"),
		s.Post(t, shop+"/for-you?limit=100", `{"events": [{"item": "a1"}, {"item": "b1", "type": "dislike"}]}`),
	} {
		list := apitest.OK[itemList](t, answer)
		assert.Contains(t, list.Notes[0], "/train")
		assert.Equal(t, "up-next", list.Results[0].Source)
		assert.Regexp(t, "^a", list.Results[0].Item)

		assert.Len(t, list.Results, 3*8-2)
		assert.NotContains(t, itemsOf(t, answer), "b1")
	}

	list := apitest.OK[itemList](t, s.Post(t, shop+"/rank", `{"user": "ann", "scenario": {"sources": ["for-you", "trending"]}}`))
	assert.Equal(t, "trending", list.Results[0].Source)
	assert.Contains(t, list.Notes[0], "/train")

	kept := apitest.Rows[struct{ Histories, Models int }](t, s.SQL(t), `
		SELECT (SELECT count(*) FROM covisit.user_histories), (SELECT count(*) FROM covisit.models WHERE name = 'for-you')`)
	assert.Zero(t, kept[0], "a dataset that is never trained pays nothing")
	assert.Nil(t, apitest.OK[service.Dataset](t, s.Get(t, shop)).ForYou)

	s.Get(t, "/v1/datasets/absent/users/ann/for-you").Fails(t, 404, "dataset_not_found")
	s.Post(t, "/v1/datasets/absent/train", "").Fails(t, 404, "dataset_not_found")
}

func TestTheTrainedListsAreSourcesOfScenarios(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	upload(t, s, shop+"/events", groceries())
	upload(t, s, shop+"/events", chainEvents(90))
	upload(t, s, shop+"/items", "item\nmilk\nchips\nsalsa\n")
	train(t, s, "")

	rank := func(subject, sources string) []service.ScoredItem {
		body := `{` + subject + `, "scenario": {"sources": ` + sources + `}}`

		return apitest.OK[itemList](t, s.Post(t, shop+"/rank?explain=true", body)).Results
	}

	assert.Equal(t, "a4", rank(`"items": ["b2", "a3"]`, `["for-you"]`)[0].Item, "the last item is the newest")
	assert.Equal(t, "b3", rank(`"items": ["a3", "b2"]`, `["for-you"]`)[0].Item)
	assert.Equal(t, "newest", rank(`"user": "stranger"`, `["for-you", "newest"]`)[0].Source, "a source adds no fallback")

	again := rank(`"user": "ann"`, `["again", "newest"]`)
	assert.Equal(t, []string{"milk", "again"}, []string{again[0].Item, again[0].Source})

	together := rank(`"items": ["chips"]`, `["bought-together"]`)
	assert.Equal(t, []string{"salsa", "chips"}, []string{together[0].Item, together[0].Because[0].Item})

	// What bob bought is far outside the horizon, so only his history knows that he has seen it.
	assert.Empty(t, rank(`"user": "bob"`, `["newest"]`))
}

func TestANewItemIsListedForItsContent(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	upload(t, s, shop+"/events", chainEvents(90))

	var catalog strings.Builder
	catalog.WriteString("item,title,categories\nnew-a,Linen shirt,shirts\nnew-b,Steel pan,pans\n")
	for step := 1; step <= 8; step++ {
		fmt.Fprintf(&catalog, "a%d,Cotton shirt %[1]d,shirts\nb%[1]d,Iron pan %[1]d,pans\nc%[1]d,Oak chair %[1]d,chairs\n", step)
	}
	upload(t, s, shop+"/items", catalog.String())
	train(t, s, "")

	after := func(item string) []string {
		return itemsOf(t, s.Post(t, shop+"/for-you?fallback=false&limit=9", `{"events": [{"item": "`+item+`"}]}`))
	}

	assert.Contains(t, after("a3"), "new-a")
	assert.NotContains(t, after("a3"), "new-b")
	assert.Regexp(t, `^b\d`, after("new-b")[0])

	// These have come since the training.
	upload(t, s, shop+"/items", "item,title,categories\nlater-c,Oak stool,chairs\n")
	assert.Contains(t, after("c3"), "later-c")
	assert.NotContains(t, after("a3"), "later-c")
	assert.Regexp(t, `^c\d`, after("later-c")[0])

	s.Delete(t, shop+"/items/later-c").Is(t, 200)
	assert.NotContains(t, after("c3"), "later-c")
}
