package api_test

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/client"
	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

// The files in testdata/misread have made-up values, in the shapes of real files that are easy to store as nonsense.

// A misreadCase is one upload of such a file, into a dataset of its own.
type misreadCase struct {
	t       *testing.T
	server  *apitest.Server
	dataset string
}

func (c misreadCase) post(file, target string) apitest.Answer {
	c.t.Helper()
	return c.server.Post(c.t, c.dataset+"/"+target, testdata(c.t, "misread/"+file))
}

func (c misreadCase) stores(file, target string, rows int) service.Report {
	c.t.Helper()

	report := apitest.OK[service.Report](c.t, c.post(file, target))
	require.EqualValues(c.t, rows, report.Stored)

	return report
}

// refuses returns the problem, which must have left nothing behind and must not advise skipping rows.
func (c misreadCase) refuses(file, target, code string) apitest.Problem {
	c.t.Helper()

	problem := c.post(file, target).Fails(c.t, 422, code)
	assert.NotContains(c.t, problem.Detail, "on_error=skip")
	c.server.Get(c.t, c.dataset).Is(c.t, 404)

	return problem
}

// exported returns the rows of an export as CSV, without the header and the empty cells at the ends of the rows.
func (c misreadCase) exported(what string) []string {
	c.t.Helper()

	var rows []string
	for line := range strings.Lines(c.server.Get(c.t, c.dataset+"/export/"+what).Is(c.t, 200).Body) {
		rows = append(rows, strings.TrimRight(line, ",\r\n"))
	}

	return rows[1:]
}

var advisedColumns = regexp.MustCompile(`columns=\S+`)

func notesOf(report service.Report) string { return strings.Join(report.Notes, "\n") }

var misreadCases = map[string]func(misreadCase){
	"a behavior log without a header": func(c misreadCase) {
		detail := c.refuses("behavior-no-header.csv", "events", "implausible_columns").Detail
		assert.Contains(c.t, detail, `user "101", item "9001", time "4400" (1970-01-01T01:13:20Z), id "pv"`)
		require.Equal(c.t, "columns=user:1,item:2,type:4,time:5", advisedColumns.FindString(detail))

		report := c.stores("behavior-no-header.csv", "events?"+advisedColumns.FindString(detail), 6)
		assert.Equal(c.t, []string{"3"}, report.IgnoredColumns)
		assert.Equal(c.t, "103,9003,2023-11-14T22:15:50Z,,buy", c.exported("events")[5])
	},

	"padded sessions": func(c misreadCase) {
		assert.Contains(c.t, c.refuses("padded-sessions.csv", "ratings", "implausible_columns").Detail, "missing=0")
		c.stores("padded-sessions.csv", "ratings?layout=baskets&missing=0", 11)
	},

	"a typed header of interactions": func(c misreadCase) {
		c.stores("typed-header.inter", "ratings", 3)
		assert.Equal(c.t, []string{"7,31,4,2023-11-14T22:13:20Z", "7,32,5,2023-11-14T22:13:20Z", "8,31,2,2023-11-14T22:21:40Z"},
			c.exported("ratings"))

		assert.Equal(c.t, "timestamp:float", c.stores("typed-header.inter", "events", 3).Columns["time"])
	},

	"a typed header of items": func(c misreadCase) {
		for _, query := range []string{"?columns=item:1,title:2", "?columns=item:item_id:token,*", ""} {
			assert.EqualValues(c.t, 2, c.stores("typed-header.item", "items"+query, 2).Rows, query)
		}

		item := apitest.OK[client.CatalogItem](c.t, c.server.Get(c.t, c.dataset+"/items/31"))
		assert.Equal(c.t, []string{"Drama", "War"}, item.Categories)
		assert.JSONEq(c.t, "2001", string((*item.Properties)["release_year"]))
	},

	"shops as dishes": func(c misreadCase) {
		assert.Contains(c.t, c.refuses("shops-not-dishes.csv", "restaurants", "unknown_columns").Detail, "…/shops")

		report := c.stores("shops-not-dishes.csv", "shops", 3)
		assert.Equal(c.t, map[string]string{"restaurant_id": "店铺id", "restaurant_name": "店铺名称"}, report.Columns)
		assert.Equal(c.t, "number", report.Properties["配送费（元）"])
		assert.Contains(c.t, c.server.Get(c.t, c.dataset+"/restaurants?"+escaped(`filter=restaurant.风格标签=="面食"`)).Body, "南岸面坊")
	},

	"documents in a table": func(c misreadCase) {
		c.stores("documents.csv", "texts?columns=name:doc_id,text:text,*", 2)
		assert.Equal(c.t, []string{"d1,The sea was calm.,1850", `d2,"The sea, they said, was rough.",1851`}, c.exported("texts"))

		assert.Equal(c.t, []string{"year"}, c.stores("documents.csv", "texts?columns=name:doc_id,text:text", 2).IgnoredColumns)
		assert.Contains(c.t, notesOf(c.stores("documents.csv", "texts?columns=*", 2)), "columns=name:")
	},

	"a header with a digit": func(c misreadCase) {
		c.stores("shop-orders.csv", "ratings", 3)
		assert.Equal(c.t, []string{
			"#2001,Coaster,2,2024-02-01T14:00:00Z", "#2001,Mug,1,2024-02-01T14:00:00Z", "#2002,Mug,1,2024-02-02T15:00:00Z",
		}, c.exported("ratings"))
	},

	"an event's value as the rating": func(c misreadCase) {
		assert.Equal(c.t, []string{"EVENT_TYPE"}, c.stores("event-value.csv", "ratings", 3).IgnoredColumns)
		assert.Equal(c.t, []string{"f1=9", "f2=1"}, ratings(c.t, c.server.Get(c.t, c.dataset+"/users/p1/ratings")))
		assert.Equal(c.t, []string{"f1=6"}, ratings(c.t, c.server.Get(c.t, c.dataset+"/users/p2/ratings")))
	},

	"types of event as ratings": func(c misreadCase) {
		assert.Contains(c.t, notesOf(c.stores("event-types.csv", "ratings", 5)), "…/events")

		c.stores("event-types.csv", "events", 6)
		assert.Equal(c.t, "u2,c,2023-11-14T22:18:20Z,,dislike", c.exported("events")[3])
	},

	"commas between categories": func(c misreadCase) {
		assert.Contains(c.t, notesOf(c.stores("comma-genres.csv", "items", 3)), "category_separator=,")
		assert.Empty(c.t, c.stores("comma-genres.csv", "items?category_separator=,", 3).Notes)

		comedies := apitest.OK[client.CatalogItems](c.t, c.server.Get(c.t, c.dataset+"/items?category=Comedy")).Results
		require.Len(c.t, comedies, 2)
		assert.Equal(c.t, []string{"1", "2"}, []string{comedies[0].Item, comedies[1].Item})
	},

	"numbered categories": func(c misreadCase) {
		c.stores("category-id.csv", "items", 2)
		for item, category := range map[string]string{"11": "900", "12": "901"} {
			assert.Equal(c.t, []string{category}, apitest.OK[client.CatalogItem](c.t, c.server.Get(c.t, c.dataset+"/items/"+item)).Categories)
		}
	},

	"NA as a user": func(c misreadCase) {
		const target = "ratings?columns=user:user_id,item:item_id"

		assert.Len(c.t, c.post("na-user.csv", target+"&missing=NA").Fails(c.t, 422, "bad_rows").Errors, 3)
		assert.EqualValues(c.t, 3, c.stores("na-user.csv", target+"&missing=x&missing=NA&on_error=skip", 1).Skipped)
		assert.Contains(c.t, notesOf(c.stores("na-user.csv", target, 4)), "missing=NA")
	},

	"an old log": func(c misreadCase) {
		const note = "4 of 5 events are outside events.horizon_seconds"

		assert.Contains(c.t, notesOf(c.stores("old-log.csv", "events?dry_run=true", 5)), note)

		notes := notesOf(c.stores("old-log.csv", "events", 5))
		require.Contains(c.t, notes, note)

		// The advice works when it is followed.
		c.server.Patch(c.t, c.dataset+"/settings?wait=true", regexp.MustCompile(`\{.*\}`).FindString(notes)).Is(c.t, 200)
		assert.Len(c.t, apitest.OK[client.RelatedItems](c.t, c.server.Get(c.t, c.dataset+"/items/v1/related")).Results, 1)
	},

	"baskets": func(c misreadCase) {
		for _, kind := range []string{"events", "ratings"} {
			assert.Contains(c.t, c.refuses("baskets.csv", kind+"?on_error=skip", "implausible_columns").Detail, "layout=baskets")
		}

		for _, kind := range []string{"events", "ratings"} {
			c.stores("baskets.csv", kind+"?layout=baskets", 14)
			c.stores("baskets.csv", kind+"?layout=baskets", 14)

			baskets := map[string]bool{}
			for _, row := range c.exported(kind) {
				baskets[strings.Split(row, ",")[0]] = true
			}
			assert.Len(c.t, baskets, 2*6, "no two uploads share a basket")
		}
	},

	"nested sessions": func(c misreadCase) {
		advice := advisedColumns.FindString(c.refuses("nested-sessions.jsonl", "events", "bad_rows").Detail)
		c.stores("nested-sessions.jsonl", "events?dry_run=true&"+advice, 4)

		c.stores("nested-sessions.jsonl", "events?columns=user:session,item:events.aid,time:events.ts,type:events.type", 4)
		assert.Equal(c.t, []string{
			"1,11,2023-11-14T22:13:20Z,,clicks", "1,12,2023-11-14T22:14:10Z,,carts",
			"2,11,2023-11-14T22:15:00Z,,clicks", "2,12,2023-11-14T22:15:50Z,,orders",
		}, c.exported("events"))
	},

	"the products of orders": func(c misreadCase) {
		detail := c.refuses("order-products.csv", "ratings", "unknown_columns").Detail
		require.Equal(c.t, "columns=user:order_id,item:product_id", advisedColumns.FindString(detail))
		c.stores("order-products.csv", "ratings?"+advisedColumns.FindString(detail), 3)

		assert.Contains(c.t, notesOf(c.stores("order-products.csv", "events", 3)), "type=purchase")
		assert.Regexp(c.t, `^order:2,501,`, c.exported("events")[2])
	},

	"times to the hour": func(c misreadCase) {
		c.stores("hour-only.csv", "events", 2)
		assert.Equal(c.t, []string{"1,11,2023-12-06T02:00:00Z,,1", "1,12,2023-12-06T20:00:00Z,,4"}, c.exported("events"))
	},

	"errors of formulas": func(c misreadCase) {
		assert.Len(c.t, c.refuses("error-cells.xlsx", "ratings", "bad_rows").Errors, 3)
	},

	"long IDs as floats": func(c misreadCase) {
		report := c.stores("float-ids.parquet", "ratings?on_error=skip", 2)
		require.Len(c.t, report.Errors, 1)
		assert.Contains(c.t, report.Errors[0].Message, "may have lost digits")
	},

	"padded INT96": func(c misreadCase) {
		assert.Contains(c.t, c.refuses("padded-int96.parquet", "ratings", "unsupported_column").Detail, "INT96")
		c.stores("padded-int96.parquet", "ratings?columns=user:user,item:item,rating:rating", 3)
	},

	"shipped lines": func(c misreadCase) {
		assert.Contains(c.t, c.refuses("shipped-lines.jsonl", "events", "bad_rows").Detail, "format=nginx")

		c.stores("shipped-lines.jsonl", "events?format=nginx&item_pattern="+url.QueryEscape(`^/videos/(\w+)`), 3)
		for _, row := range c.exported("events") {
			assert.Equal(c.t, "192.0.2.4,v1,2026-12-29T01:00:00Z,,view", row)
		}
	},

	"a dislike": func(c misreadCase) {
		c.stores("dislike-items.csv", "items", 3)
		c.stores("dislike.csv", "ratings?wait=true", 6)
		assert.Regexp(c.t, "^comedy1=", scores(c.t, c.server.Get(c.t, c.dataset+"/users/me/recommendations"))[0])
	},
}

func TestFilesThatAreEasilyMisread(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})

	number := 0
	for name, run := range misreadCases {
		number++
		dataset := fmt.Sprint("/v1/datasets/case", number)

		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run(misreadCase{t: t, server: s, dataset: dataset})
		})
	}
}

func TestOneEventThatMovesTheHorizonIsNoted(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	const note = "moves the dataset's newest event from 2023-01-05T10:01:00Z"

	assert.Empty(t, upload(t, s, shop+"/events", "a,v1,2023-01-05T10:00:00Z\na,v2,2023-01-05T10:01:00Z\n").Notes)
	assert.Empty(t, upload(t, s, shop+"/events?type=impression", "b,v1\n").Notes)
	assert.Empty(t, upload(t, s, shop+"/events?dry_run=true&mode=replace", "b,v1\n").Notes)
	assert.Contains(t, notesOf(upload(t, s, shop+"/events?dry_run=true", "b,v1\n")), note)

	// A retry gets the first answer, though the horizon has moved by then.
	request := apitest.Request{Method: "POST", Target: shop + "/events", Body: "b,v1\n", Header: map[string]string{"Idempotency-Key": "k"}}
	for range 2 {
		assert.Contains(t, notesOf(apitest.OK[service.Report](t, s.Do(t, request))), note)
	}

	assert.Empty(t, upload(t, s, shop+"/events", "b,v2\n").Notes)
	assert.Contains(t, notesOf(upload(t, s, shop+"/events", "a,v3,2023-01-05T10:02:00Z,e1\n")), "1 of 1 events are outside")
}

func TestTextsThatAreEasilyMiscounted(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})

	for name, c := range map[string]struct{ file, settings, note, word string }{
		"narrow":   {"narrow-space.txt", `{}`, "", "chat,3"},
		"kept":     {"apostrophes.txt", `{}`, "texts.apostrophes", "l’eau,1"},
		"folded":   {"apostrophes.txt", `{"apostrophes": "fold"}`, "", "l'eau,2"},
		"split":    {"apostrophes.txt", `{"apostrophes": "split"}`, "", "eau,3"},
		"unspaced": {"thai-japanese.txt", `{"dictionary": ["อากาศ"]}`, "Japanese and Thai", "อากาศ,1"},
		"spaced":   {"thai-japanese.txt", `{"tokenizer": "whitespace"}`, "", "私はパンを食べます。,1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			upload := misreadCase{t: t, server: s, dataset: "/v1/datasets/" + name}
			s.Patch(t, upload.dataset+"/settings", `{"texts": `+c.settings+`}`).Is(t, 200)

			notes := notesOf(upload.stores(c.file, "texts?wait=true", 1))
			assert.Contains(t, notes, c.note)
			assert.Equal(t, c.note == "", notes == "")
			assert.Contains(t, upload.exported("words"), c.word)
		})
	}
}

func TestTheLatestRatingStaysInAnyOrder(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	const target = shop + "/ratings?on_repeat=latest"

	report := upload(t, s, target, "user,item,rating,time\nu,a,5,2024-03-02\nu,a,1,2024-03-01\nu,b,1,2024-03-01\nu,c,1,2024-03-01\nu,d,1,\n")
	assert.EqualValues(t, 1, report.Duplicates)

	upload(t, s, target, "user,item,rating,time\nu,a,2,2024-02-01\nu,a,3,\nu,b,4,2024-04-01\nu,c,3,2024-03-01\nu,d,2,2020-01-01\n")
	assert.Equal(t, []string{"a=5", "b=4", "c=3", "d=2"}, ratings(t, s.Get(t, shop+"/users/u/ratings")))
}

func TestSkippingIsNotAdvisedNorDoneWhereTheRestIsNonsense(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})

	// Up to the 12th, these dates fit either order.
	const march = "user,item,time\nu,a,3/1/2024\nu,b,3/2/2024\nu,c,3/3/2024\nu,d,3/13/2024\nu,e,3/14/2024\n"
	detail := s.Post(t, shop+"/events?time_format=%25d/%25m/%25Y", march).Fails(t, 422, "bad_rows").Detail
	assert.Contains(t, detail, "time_format=%m/%d/%Y")
	assert.NotContains(t, detail, "on_error")

	assert.NotContains(t, s.Post(t, shop+"/ratings", "u,a,x\nu,b,y\nu,c,3\n").Fails(t, 422, "bad_rows").Detail, "on_error")
	assert.Contains(t, s.Post(t, shop+"/ratings", "user,item,rating\nu,a,x\nu,b,y\nu,c,3\n").Fails(t, 422, "bad_rows").Detail, "on_error")
	assert.Empty(t, datasetNames(t, s.Get(t, "/v1/datasets")))

	repeats := "user,item\n" + strings.Repeat("u,a\nu,b\n", 10)
	assert.Contains(t, notesOf(upload(t, s, shop+"/ratings", repeats)), "18 of 20 rows repeat")
	assert.Empty(t, upload(t, s, shop+"/ratings?on_repeat=sum", repeats).Notes)
}
