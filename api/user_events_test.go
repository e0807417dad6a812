package api_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

// userEvents spells the events of a route under /users as "type item".
func userEvents(t *testing.T, s *apitest.Server, route string) []string {
	t.Helper()
	var spelled []string
	for _, row := range apitest.OK[service.Ranking[service.UserEvent]](t, s.Get(t, shop+"/users/"+route)).Results {
		spelled = append(spelled, row.Type+" "+row.Item)
	}
	return spelled
}

func TestAUsersEventsAreListedNewestFirst(t *testing.T) { //nolint:tparallel // Its cases take turns on one server.
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	s.Get(t, shop+"/users/ann/events").Fails(t, 404, "dataset_not_found")

	upload(t, s, shop+"/items", "item,title,categories,hidden,price\ntea,Tea,food,false,3\njam,Jam,food,false,5\nsaw,Saw,tools,true,9\n")
	require.Contains(t, s.Get(t, shop+"/users/ann/events").Is(t, 200).Body, "no events")

	upload(t, s, shop+"/events", "user,item,time,type,value,session,order,list_id,id\n"+
		"ann,tea,1700000009,purchase,0,s1,o1,l1,e1\nann,tea,1700000005,,,,,,\nann,pot,1700000005,cart,,,,,\n"+
		"ann,saw,1700000007,,,,,,\nann,jam,1700000008,impression,,,,l1,\na/b,jam,1700000008,,,,,,\n")
	upload(t, s, shop+"/events", "user,item,time\nann,jam,1700000005\nann,urn,1700000001\n")

	for _, c := range []struct{ name, route, want string }{
		{"all", "ann/events", "purchase tea, view jam, cart pot, view tea, view urn"},
		{"a page", "ann/events?limit=2&offset=1", "view jam, cart pot"},
		{"past the end", "ann/events?offset=2147483647", ""},
		{"types", "ann/events?type=Cart&type=purchase", "purchase tea, cart pot"},
		{"the type of those without one", "ann/events?type=view&limit=2", "view jam, view tea"},
		{"impressions are apart", "ann/events?type=impression", ""},
		{"impressions", "ann/impressions", "impression jam"},
		{"a category and an exclusion", "ann/events?category=food&exclude=jam", "purchase tea, view tea"},
		{"a filter", "ann/events?filter=" + url.QueryEscape("item.price > 4"), "view jam"},
		{"an ID in the query", "-/events?user=a/b", "view jam"},
		{"an unknown user", "nobody/events", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			require.Equal(t, c.want, strings.Join(userEvents(t, s, c.route), ", "))
		})
	}

	require.Contains(t, s.Get(t, shop+"/users/ann/events?limit=1&fields=price").Body,
		`[{"item":"tea","title":"Tea","type":"purchase","time":"2023-11-14T22:13:29Z","value":0,`+
			`"session":"s1","order":"o1","list_id":"l1","id":"e1","properties":{"price":3}}]`)
	require.Contains(t, s.Get(t, shop+"/users/ann/events?offset=4").Body, `[{"item":"urn","type":"view","time":"2023-11-14T22:13:21Z"}]`)

	s.Get(t, shop+"/users/ann/events?type=").Fails(t, 400, "bad_parameter")
	s.Get(t, shop+"/users/ann/events?limit=0").Fails(t, 400, "bad_parameter")
}
