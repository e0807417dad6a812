package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/proctest"
)

// This file has the made-up data of the tests of upgrades, backups and poolers, and the questions that they ask of it.
// Whatever a new feature stores belongs here, so that the next release's saved database has it.

// storeEveryKind fills several datasets, and waits for their results.
func storeEveryKind(t *testing.T, s *proctest.Server) {
	t.Helper()
	storeTheFourJobs(t, s)
	storeDescribedTextsAndShops(t, s)
	storeShop(t, s)
	storeFeedback(t, s)
	storeLearnedRanker(t, s)
}

// questions are paths, and the names of SQL's views and functions. Jobs are left out, since they expire.
//
// After a # come the fields to leave out of an answer: an ID that is new each time, wording that a release may change,
// and scores in single precision, whose last digits depend on the processor.
var questions = strings.Fields(`
	/v1/datasets /v1/datasets/all /v1/datasets/all/settings /v1/datasets/cosine/settings
	/v1/datasets/all/users/ann/ratings /v1/datasets/all/users/ann/recommendations?explain=true
	/v1/datasets/all/items/a /v1/datasets/all/items/a/similar /v1/datasets/all/popular
	/v1/datasets/cosine/users/bo/recommendations?explain=true /v1/datasets/cosine/items/a/similar
	/v1/datasets/all/texts /v1/datasets/all/words /v1/datasets/all/word-pairs
	/v1/datasets/all/words/tea/neighbors /v1/datasets/all/words/is/neighbors/hot
	/v1/datasets/all/top-restaurants /v1/datasets/all/top-restaurants?rank_by=bayesian /v1/datasets/all/restaurants/r2
	/v1/datasets/all/items/a/related /v1/datasets/all/trending /v1/datasets/all/users/ann/up-next /v1/datasets/all/bad-messages

	/v1/datasets/described/settings /v1/datasets/described/texts /v1/datasets/described/concordance?q=the+sea
	/v1/datasets/described/ngrams?n=2 /v1/datasets/described/keywords?filter=text.year%3C1900
	/v1/datasets/described/top-restaurants?group_by=city /v1/datasets/described/restaurants/r1

	/v1/datasets/shop/settings /v1/datasets/shop/items?sort=-price /v1/datasets/shop/items?q=tea /v1/datasets/shop/items/tea
	/v1/datasets/shop/items/tea/alike#score /v1/datasets/shop/newest /v1/datasets/shop/users /v1/datasets/shop/users/ann/events
	/v1/datasets/shop/users/visitor/events#notes /v1/datasets/shop/users/ann/impressions /v1/datasets/shop/users/ann/again#score
	/v1/datasets/shop/users/bo/for-you#score /v1/datasets/shop/items/tea/bought-together /v1/datasets/shop/scenarios
	/v1/datasets/shop/scenarios/home/items#list_id,score /v1/datasets/shop/scenarios/home/items?user=bo#list_id,score
	/v1/datasets/shop/scenarios/home/report /v1/datasets/shop/scenarios/plain/report#notes /v1/datasets/shop/experiments
	/v1/datasets/shop/experiments/over/report#verdict,notes /v1/datasets/shop/experiments/running/report#verdict,notes

	/v1/datasets/learned/users/u0/for-you?include_seen=true&limit=5#score
	/v1/datasets/learned/users/u1/for-you?include_seen=true&limit=5#score

	ratings items dishes texts events popular_items item_neighbors top_restaurants words word_pairs related_items
	shops scenarios impressions merges scenario_reports experiments experiment_reports
	recommendations('all','ann')`)

// send makes a request under /v1/datasets/, which must succeed.
func send(t *testing.T, s *proctest.Server, method, path, body string) (answer string) {
	t.Helper()
	status, answer := s.Do(method, "/v1/datasets/"+path, strings.NewReader(body))
	require.Equal(t, http.StatusOK, status, "%s %s: %s", method, path, answer)
	return answer
}

// sendAndWait sends requests of a method, a path and a body, each after the job of the one before.
func sendAndWait(t *testing.T, s *proctest.Server, requests [][3]string) {
	t.Helper()
	for _, request := range requests {
		path, query, _ := strings.Cut(request[1], "?")
		send(t, s, request[0], path+"?wait=true&"+query, request[2])
	}
}

func storeTheFourJobs(t *testing.T, s *proctest.Server) {
	t.Helper()
	sendAndWait(t, s, [][3]string{
		{"PATCH", "all/settings", `{"texts": {"lowercase": true}, "restaurants": {"exclude": ["r3"]}, "events": {"min_support": 1}}`},
		{"POST", "all/ratings", "user,item,rating,time\nann,a,5,2020-01-02T03:04:05Z\nann,b,2.5,2020-01-03\nbo,a,4,2020-01-04\nbo,c,1,2020-01-05\n"},
		{"POST", "all/ratings", "user,item\ncy,a\ncy,b\ncy,007\ncy,茶\n"},
		{"POST", "all/items", "item,title,categories,hidden\na,Green tea,drinks|green,false\nc,Teapot,kitchen,false\n007,Spoon,kitchen,true\n"},
		{"POST", "all/texts?name=one", "Tea is hot. Tea is good.\nThe pot is hot"},
		{"POST", "all/restaurants", "1,Soup,r1,North,4.5,4.6,20\n2,Rice,r1,North,,4.8,30\n1,Tea,r2,南,2,4.7,90\n2,Bun,r2,南,1,0,50\n1,Pie,r3,West,3,5,10\n"},
		{"POST", "all/events", "user,item,time,id\nann,a,1600000000,e1\nann,b,1600000010,e2\nbo,a,1600000020,e3\nbo,b,1600000030,e4\nbo,c,1600000040,e5\n"},
		{"PATCH", "cosine/settings", `{"ratings": {"measure": "cosine", "neighbors": 2}}`},
		{"POST", "cosine/ratings", "ann,a\nann,b\nbo,a\nbo,c\ncy,a\ncy,b\ncy,d\n"},
	})
}

func storeDescribedTextsAndShops(t *testing.T, s *proctest.Server) {
	t.Helper()
	sendAndWait(t, s, [][3]string{
		{"PATCH", "described/settings", `{"texts": {"lowercase": true, "apostrophes": "fold", "dictionary": ["New York"]}}`},
		{"POST", "described/texts?header=true", "name,year,text\nlog,1851,The sea!  The ship’s bound for New York.\ncard,1990,We saw the sea.\n"},
		{"POST", "described/restaurants", "1,Soup,r1,North,4.5,4.6,20\n1,Tea,r2,南,2,4.7,90\n1,Pie,r3,West,3,5,10\n"},
		{"POST", "described/shops", "restaurant_id,restaurant_name,city,seats\nr1,North Hall,Oslo,40\nr2,,上海,12\nr3,,Oslo,\n"},
	})
}

// storeShop stores a catalog with properties of every type, typed events, and scenarios, and trains on them.
func storeShop(t *testing.T, s *proctest.Server) {
	t.Helper()
	sendAndWait(t, s, [][3]string{
		{"PATCH", "shop/settings", `{"items": {"private": ["margin"], "released": "since"}, "for_you": {"retrain_seconds": null}}`},
		{"POST", "shop/items", `
			{"item": "tea", "title": "Green tea", "price": 4.5, "brand": "own", "margin": 0.3, "since": "2020-01-01", "sizes": ["s", "l"]}
			{"item": "chai", "title": "Spiced tea", "price": 6, "brand": "own", "organic": true, "since": "2020-02-01"}
			{"item": "pot", "title": "Tea pot", "price": 30, "brand": "clay", "organic": false, "since": "2020-03-01"}
			{"item": "cup", "title": "Cup", "price": 8, "brand": "clay", "since": "2020-04-01"}
			{"item": "tray", "title": "Tray", "price": 12, "since": "2020-05-01"}`},
		{"POST", "shop/events", `user,item,type,value,order,session,time
ann,tea,purchase,4.5,o1,,2020-06-01
ann,pot,purchase,30,o1,,2020-06-01
ann,tea,purchase,9,o2,,2020-06-15
bo,tea,purchase,4.5,o3,,2020-06-16
bo,pot,purchase,30,o3,,2020-06-16
bo,pot,return,-30,o3,,2020-06-18
cy,tea,view,,,s1,2020-06-19
cy,cup,cart,,,s1,2020-06-20
visitor,chai,view,,,s2,2020-06-21
gone,tray,view,,,s3,2020-06-22
`},
		{"POST", "shop/train", ""},
	})

	// No question asks for the list of "varied", since that depends on the clock.
	send(t, s, "PUT", "shop/scenarios/varied", `{"sources": ["newest"], "fatigue": {"shown": 5, "days": 14}, "explore": 0.1}`)
	send(t, s, "PUT", "shop/scenarios/plain", `{"sources": ["newest"], "limit": 2}`)
	send(t, s, "PUT", "shop/scenarios/home", `{"sources": ["for-you", "newest"], "filter": "item.price < 20",
		"boost": "item.brand == 'own' ? 2 : 1", "max_per": {"brand": 1}, "pins": [{"item": "tray", "position": 1}],
		"fields": ["price"], "limit": 4, "public": true}`)
}

// storeFeedback gives the shop a stopped and a running experiment with impressions, clicks and purchases. It then
// merges one user and erases another.
func storeFeedback(t *testing.T, s *proctest.Server) {
	t.Helper()
	const experiment = `{"scenario": "home", "variants": {"a": "home", "b": "plain"}, "metric": "conversion"}`
	seeAndBuy := func(user string) {
		listID := recordList(t, s, user)
		send(t, s, "POST", "shop/events?wait=true", fmt.Sprintf(`[{"user": %q, "item": "tray", "type": "click", "list_id": %q},
			{"user": %[1]q, "item": "tray", "type": "purchase", "value": 12}]`, user, listID))
	}

	// Outside an experiment a user gets the scenario that is asked for, so this is in the report of home.
	seeAndBuy("ann")

	send(t, s, "PUT", "shop/experiments/over", experiment)
	seeAndBuy("cy")
	recordList(t, s, "visitor")
	send(t, s, "POST", "shop/experiments/over/stop", "")

	send(t, s, "PUT", "shop/experiments/running", experiment)
	seeAndBuy("visitor")
	recordList(t, s, "gone")
	for n := range 8 {
		recordList(t, s, fmt.Sprint("passer", n))
	}

	sendAndWait(t, s, [][3]string{
		{"POST", "shop/users/visitor/merge", `{"into": "ann"}`},
		{"DELETE", "shop/users/gone", ""},
	})
}

func recordList(t *testing.T, s *proctest.Server, user string) (listID string) {
	t.Helper()
	var list struct {
		ID string `json:"list_id"`
	}
	require.NoError(t, json.Unmarshal([]byte(send(t, s, "GET", "shop/scenarios/home/items?record=true&user="+user, "")), &list))
	return list.ID
}

// storeLearnedRanker trains on enough events for a network to be learned and stored. A user stays with an item after
// putting it in the cart, and moves on after a view. The fixed sum cannot tell those apart.
func storeLearnedRanker(t *testing.T, s *proctest.Server) {
	t.Helper()
	const users, eventsPerUser, items = 1400, 7, 40
	random := rand.New(rand.NewPCG(1, 2))

	var events strings.Builder
	events.WriteString("user,item,type,time\n")
	for user := range users {
		item := random.IntN(items)
		for n := range eventsPerUser {
			eventType, step := "view", 1
			if random.IntN(2) == 0 {
				eventType, step = "cart", 0
			}

			fmt.Fprintf(&events, "u%d,i%d,%s,%d\n", user, item, eventType, 1_600_000_000+60*(user+users*n))
			item = (item + step) % items
		}
	}

	send(t, s, "POST", "learned/events?wait=true", events.String())
	require.Contains(t, send(t, s, "POST", "learned/train?wait=true", ""), `"ranker":"learned"`)
}
