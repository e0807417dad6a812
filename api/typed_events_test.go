package api_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

const eventsHeader = "user,item,time,id,type,value,session,order,list_id\n"

// typedEvents is made up. It has one time, so that only the file says in which order its events came.
const typedEvents = `user_id,product_id,event_time,event_type,EVENT_VALUE,user_session,order_id,list_id
ann,tea,1700000000,Impression,,s1,,l1
ann,tea,1700000000,click,,s1,,l1
ann,tea,1700000000,,n/a,s1,,
ann,tea,1700000000,PURCHASE,4.50,s1,o1,
,jam,1700000000,cart,0,s2,,
,jam,1700000000,purchase,-3,,o2,
`

const (
	exportedTypedEvents = eventsHeader + `ann,tea,2023-11-14T22:13:20Z,,click,,s1,,l1
ann,tea,2023-11-14T22:13:20Z,,view,,s1,,
ann,tea,2023-11-14T22:13:20Z,,purchase,4.5,s1,o1,
session:s2,jam,2023-11-14T22:13:20Z,,cart,0,s2,,
order:o2,jam,2023-11-14T22:13:20Z,,purchase,-3,,o2,
`
	exportedImpressions = eventsHeader + "ann,tea,2023-11-14T22:13:20Z,,impression,,s1,,l1\n"
)

func TestTypedEventsAreReportedStoredAndExported(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})

	for _, query := range []string{"?dry_run=true", ""} {
		report := apitest.OK[service.Report](t, s.Post(t, shop+"/events"+query, typedEvents))

		assert.Equal(t, []int64{6, 0, 0}, []int64{report.Stored, report.Duplicates, report.Skipped}, query)
		assert.Equal(t, map[string]string{
			"user": "user_id", "item": "product_id", "time": "event_time", "type": "event_type", "value": "EVENT_VALUE",
			"session": "user_session", "order": "order_id", "list_id": "list_id",
		}, report.Columns)
		require.Len(t, report.Notes, 1)
		assert.Contains(t, report.Notes[0], "The value of 1 row could not be read, and was left unset. The first is on line 4")
	}

	assert.Equal(t, exportedTypedEvents, exported(t, s, "events"))
	assert.Equal(t, exportedImpressions, exported(t, s, "impressions"))
}

func TestTypedEventsInSQL(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	upload(t, s, shop+"/events", typedEvents)
	upload(t, s, shop+"/events", "bob,tea\n")

	type row struct {
		User, Type             string
		Value                  *float64
		Session, Order, ListID *string
	}
	db := s.SQL(t)

	assert.ElementsMatch(t, []row{
		{User: "ann", Type: "click", Session: new("s1"), ListID: new("l1")},
		{User: "ann", Type: "view", Session: new("s1")},
		{User: "ann", Type: "purchase", Value: new(4.5), Session: new("s1"), Order: new("o1")},
		{User: "session:s2", Type: "cart", Value: new(0.0), Session: new("s2")},
		{User: "order:o2", Type: "purchase", Value: new(-3.0), Order: new("o2")},
		{User: "bob", Type: "view"},
	}, apitest.Rows[row](t, db, `SELECT user_id, type, value, session, order_id, list_id FROM covisit.events WHERE dataset = 'shop'`))

	type impression struct{ User, Item, ListID string }

	assert.Equal(t, []impression{{"ann", "tea", "l1"}},
		apitest.Rows[impression](t, db, `SELECT user_id, item, list_id FROM covisit.impressions WHERE dataset = 'shop'`))
}

func TestExportedTypedEventsUploadAgain(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	upload(t, s, shop+"/events", typedEvents)

	for _, format := range []string{"csv", "jsonl", "parquet"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			copied := "/v1/datasets/" + format

			// Every exported row has a type, so that of the upload must not show.
			for _, table := range []string{"events", "impressions"} {
				upload(t, s, copied+"/events?type=other", exported(t, s, table+"?format="+format))
			}

			assert.Equal(t, exportedTypedEvents, s.Get(t, copied+"/export/events").Is(t, http.StatusOK).Body)
			assert.Equal(t, exportedImpressions, s.Get(t, copied+"/export/impressions").Is(t, http.StatusOK).Body)
		})
	}
}

func TestTheTypeOfAnUpload(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})

	send := func(query string) apitest.Answer {
		return s.Do(t, apitest.Request{
			Method: http.MethodPost, Target: shop + "/events" + query,
			Header: map[string]string{"Idempotency-Key": "k"},
			Body:   "user,item,time,type\nann,tea,0,\nann,tea,0,return\n",
		})
	}

	for _, invalid := range []string{"%20", "%00", "%FF", "-", strings.Repeat("x", 65)} {
		assert.Contains(t, send("?type="+invalid).Fails(t, http.StatusBadRequest, "bad_parameter").Detail, "type", invalid)
	}

	send("?type=Purchase").Is(t, http.StatusOK)
	send("?type=Purchase").Is(t, http.StatusOK)
	send("?type=cart").Is(t, http.StatusConflict)
	send("").Is(t, http.StatusConflict)

	assert.Equal(t, eventsHeader+"ann,tea,1970-01-01T00:00:00Z,,purchase,,,,\nann,tea,1970-01-01T00:00:00Z,,return,,,,\n",
		exported(t, s, "events"))
}

func TestTypedMessages(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})

	require.NoError(t, playsFeed(t, s, service.Reading{Type: "cart"}).Store(t.Context(), messagesFrom(0,
		`{"user": "ann", "item": "tea", "time": 0, "event": "Buy", "value": 4.5, "session": "s1", "order": 7}`,
		`{"user": "ann", "item": "jam", "time": 0, "type": {}, "value": "n/a"}`,
		`{"user": null, "item": "jam", "time": 0, "session": "s2"}`,
		`{"user": "ann", "item": "jam", "time": 0, "type": "impression", "list_id": "l1"}`,
	)))

	assert.Equal(t, eventsHeader+`ann,tea,1970-01-01T00:00:00Z,,buy,4.5,s1,7,
ann,jam,1970-01-01T00:00:00Z,,cart,,,,
session:s2,jam,1970-01-01T00:00:00Z,,cart,,s2,,
`, exported(t, s, "events"))
	assert.Equal(t, eventsHeader+"ann,jam,1970-01-01T00:00:00Z,,impression,,,,l1\n", exported(t, s, "impressions"))
	assert.InDelta(t, 2, s.Metric(t, "covisit_events_unread_fields_total"), 0)

	_, err := s.Service.Feed(service.FeedOptions{Dataset: "shop", Topic: "plays", Reading: service.Reading{Type: "?"}})
	require.ErrorContains(t, err, "is not a word")
}
