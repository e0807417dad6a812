package api_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/covisit/covisit/client"
	"github.com/covisit/covisit/internal/testkit/apitest"
)

func inspect(t *testing.T, s *apitest.Server, query, file string) []client.InspectedKind {
	t.Helper()
	return apitest.OK[client.Inspection](t, s.Post(t, "/v1/inspect"+query, file)).Kinds
}

// numbered returns a header and then so many rows. In the row's pattern, # stands for its number.
func numbered(header, row string, count int) string {
	var file strings.Builder
	file.WriteString(header)
	for i := range count {
		file.WriteString(strings.ReplaceAll(row, "#", fmt.Sprint(i)))
	}

	return file.String()
}

func TestInspectionFindsTheKind(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	misread := func(name string) string { return testdata(t, "misread/"+name) }

	// The long files end as the short ones of their shapes do.
	long := func(name, header, row string) string {
		return numbered(header, row, 300) + strings.TrimPrefix(misread(name), header)
	}

	for name, c := range map[string]struct{ file, kind, problem string }{
		"slash dates": {long("slash-dates.csv", "user_id,product_id,rating,date\n", "s#,d#,3,3/1/2024\n"), "ratings", "time_format="},
		"reviews":     {long("reviews.csv", "user,item,rating,review\n", "u#,p#,4,\"Good.\nWould buy again\n\nThanks\"\n"), "ratings", ""},
		"JSON reviews": {
			long("reviews.jsonl", "", `{"user_id": "u#", "product_id": #, "rating": 3, "text": "nice one"}`+"\n"), "ratings", "",
		},
		"shops":                   {misread("shops-not-dishes.csv"), "shops", ""},
		"documents":               {misread("documents.csv"), "texts", ""},
		"reviews of shops":        {numbered("user_id,business_id,stars,text\n", "u#,b#,4,Fine\n", 30), "ratings", ""},
		"pairs":                   {"ann,pen\nann,ink\nbo,cup\n", "ratings", ""},
		"events of one type":      {misread("event-value.csv"), "ratings", ""},
		"typed events":            {misread("event-types.csv"), "events", ""},
		"orders":                  {misread("order-products.csv"), "events", ""},
		"plays without a header":  {"a,v1,1700000000\na,v2,1700000060\n", "events", ""},
		"a behavior log":          {misread("behavior-no-header.csv"), "events", "columns=user:1,item:2,type:4,time:5"},
		"nested sessions":         {misread("nested-sessions.jsonl"), "events", "item:events.aid"},
		"shipped lines":           {misread("shipped-lines.jsonl"), "events", "format=nginx"},
		"baskets":                 {misread("baskets.csv"), "ratings", "layout=baskets"},
		"unknown names":           {numbered("shopper,item_id,mark\n", "s#,p1,4\n", 30), "ratings", "user:shopper"},
		"unknown names and an ID": {numbered("id,shopper,deal,rating\n", "#,s#,d#,4\n", 30), "ratings", "user:shopper"},
		"a catalog with years":    {numbered("", "#,Title #,1963\n", 30), "items", ""},
		"a catalog":               {misread("comma-genres.csv"), "items", ""},
		"titles":                  {"1::Sky Post (2001)::Action|Comedy\n2::Quiet Pond (1999)::Drama\n", "items", ""},
		"dishes":                  {"1,Noodles,10,North Hall,12,4.5,300\n2,Rice,10,North Hall,9,4.1,120\n", "restaurants", ""},
		"prose":                   {"The sea was calm, they said.\nIt was not, and so we stayed at home.\n", "texts", ""},
		"Chinese prose":           {"天下大势，分久必合。\n", "texts", ""},
		"records of texts":        {`{"name": "a", "text": "The sea."}`, "texts", ""},
		"Parquet":                 {misread("float-ids.parquet"), "ratings", ""},
		"an archive":              {zipOf(t, "links.csv", "item\n1\n", "ratings.csv", misread("event-value.csv")), "ratings", ""},
		"a part of a workbook":    {misread("error-cells.xlsx")[:2000], "ratings", "cut short"},
		"a PDF":                   {"%PDF-1.7", "ratings", "PDF"},
		"nothing":                 {"", "ratings", "empty"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			likeliest := inspect(t, s, "", c.file)[0]
			require.Equal(t, c.kind, likeliest.Kind)

			if c.problem == "" {
				assert.Nil(t, likeliest.Problem)
				assert.NotEmpty(t, likeliest.Rows)
			} else {
				require.NotNil(t, likeliest.Problem)
				assert.Contains(t, likeliest.Problem.Detail, c.problem)
				assert.Empty(t, likeliest.Rows)
			}
		})
	}
}

func TestInspectionShowsRowsAsTheyWouldBeStored(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})

	firstRow := func(query, file string) string {
		row, err := json.Marshal(inspect(t, s, query, file)[0].Rows[0])
		require.NoError(t, err)
		return string(row)
	}

	dates := testdata(t, "misread/slash-dates.csv")
	assert.JSONEq(t, `{"user": "s0", "item": "d0", "rating": 1, "time": "2024-03-01T00:00:00Z"}`,
		firstRow("?time_format=%25m/%25d/%25Y", dates))
	assert.JSONEq(t, `{"item": "007", "title": "Tea", "categories": ["a", "b"], "properties": {"price": 4.5, "new": true}}`,
		firstRow("?category_separator=/", "sku,name,tags,price,new\n007,Tea,a/b,$4.50,yes\n"))

	asEvents := inspect(t, s, "?kind=events", dates)
	require.Len(t, asEvents, 1)
	assert.Equal(t, []string{"rating"}, asEvents[0].IgnoredColumns)
	assert.Equal(t, client.FileColumn{Name: "product_id", Position: new(2), Examples: []string{"d0", "d7", "d14", "d21"}},
		asEvents[0].FileColumns[1])

	s.Post(t, "/v1/inspect?kind=shoes", dates).Fails(t, 400, "bad_parameter")
	assert.Empty(t, datasetNames(t, s.Get(t, "/v1/datasets")))
}

func TestTheStartOfAFileMayEndAnywhere(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})

	table := numbered("用户,商品,评分\n", "用户#,\"商品\n#\",4\n", 40)
	array := numbered("[", `{"user": "用户#", "item": "商品\n#", "rating": 4},`, 40)

	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	_, err := compressor.Write([]byte(numbered(table, "用户#,商品#,4\n", 2000)))
	require.NoError(t, err)
	require.NoError(t, compressor.Close())

	// In UTF-16, 上 has the byte of a line feed.
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(table, "\n用户", "\n上上"))
	require.NoError(t, err)

	longRecord := inspect(t, s, "?kind=ratings", numbered(`{"data": [`, `{"user": #, "item": #},`, 12_000))[0]
	assert.Nil(t, longRecord.Problem)
	assert.Contains(t, longRecord.Notes[0], "dry_run")

	for name, file := range map[string]string{"CSV": table, "JSON": array, "gzip": packed.String(), "UTF-16": wide} {
		for end := len(file) / 2; end < len(file)/2+12; end++ {
			ratings := inspect(t, s, "?kind=ratings", file[:end])[0]

			require.Nil(t, ratings.Problem, "%s up to %d", name, end)
			require.Len(t, ratings.Rows, 10)
			assert.Equal(t, "商品\n9", *ratings.Rows[9].Item)
		}
	}
}
