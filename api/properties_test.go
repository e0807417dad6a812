package api_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

// propertyServer reads what uploads have stored through the SQL view, which shows the table as it is.
type propertyServer struct {
	*apitest.Server
	t *testing.T
}

func startPropertyServer(t *testing.T) propertyServer {
	t.Helper()
	t.Parallel()

	return propertyServer{Server: apitest.Start(t, apitest.Options{HoldBuilds: true}), t: t}
}

func (s propertyServer) upload(target, body string) service.Report {
	s.t.Helper()

	return apitest.OK[service.Report](s.t, s.Post(s.t, "/v1/datasets/"+target, body))
}

func (s propertyServer) patch(dataset, items string) {
	s.t.Helper()

	s.Patch(s.t, "/v1/datasets/"+dataset+"/settings", `{"items": `+items+`}`).Is(s.t, http.StatusOK)
}

func (s propertyServer) types(dataset string) map[string]string {
	s.t.Helper()

	return apitest.OK[service.Settings](s.t, s.Get(s.t, "/v1/datasets/"+dataset+"/settings")).Items.Properties
}

func (s propertyServer) text(query string, args ...any) string {
	s.t.Helper()

	conn := s.SQL(s.t)
	defer conn.Close(s.t.Context())

	return apitest.Rows[struct{ Text string }](s.t, conn, query, args...)[0].Text
}

// properties returns a JSON object of each item's properties.
func (s propertyServer) properties(dataset string) string {
	s.t.Helper()

	return s.text(`SELECT jsonb_object_agg(item, properties)::text FROM covisit.items WHERE dataset = $1`, dataset)
}

func (s propertyServer) addedAt(dataset string) (times map[string]*time.Time) {
	s.t.Helper()

	object := s.text(`
		SELECT jsonb_object_agg(item, added_at)::text FROM covisit.catalog_items
		WHERE dataset_id = (SELECT id FROM covisit.datasets WHERE name = $1)`, dataset)
	require.NoError(s.t, json.Unmarshal([]byte(object), &times))

	return times
}

func requireNotes(t *testing.T, report service.Report, parts ...string) {
	t.Helper()

	require.Len(t, report.Notes, len(parts))
	for i, part := range parts {
		assert.Contains(t, report.Notes[i], part)
	}
}

const madeUpCatalog = `item,id,title,price,code,organic,released,regions,Unit Name,颜色,empty
a,7,Tea,$4.50,007,yes,2024-03-01,EU,"a, b",红,
b,8,Jam,"1,200.25",12,no,2024-03-02 10:00:00.5,EU|US,Small | sweet,,
c,9,Pot,NA,,,,"[""a|b"", ""-c""]",,,
`

var madeUpTypes = map[string]string{
	"source_id": "number", "price": "number", "code": "text", "organic": "boolean", "released": "time", "regions": "list",
	"Unit Name": "text", "颜色": "text",
}

const madeUpProperties = `{
	"a": {"source_id": 7, "price": 4.5, "code": "007", "organic": true, "released": "2024-03-01T00:00:00Z",
	      "regions": ["EU"], "Unit Name": "a, b", "颜色": "红"},
	"b": {"source_id": 8, "price": 1200.25, "code": "12", "organic": false, "released": "2024-03-02T10:00:00.5Z",
	      "regions": ["EU", "US"], "Unit Name": "Small | sweet"},
	"c": {"source_id": 9, "regions": ["a|b", "-c"]}}`

func TestAnUploadMakesPropertiesThatSurviveEveryExport(t *testing.T) {
	s := startPropertyServer(t)

	dryRun := s.upload("shop/items?dry_run=true", madeUpCatalog)
	assert.Equal(t, madeUpTypes, dryRun.Properties)
	assert.EqualValues(t, 3, dryRun.Stored)
	s.Get(t, shop).Fails(t, http.StatusNotFound, "dataset_not_found")

	report := s.upload("shop/items", madeUpCatalog)
	assert.Equal(t, madeUpTypes, report.Properties)
	assert.Empty(t, report.Notes)
	assert.Equal(t, madeUpTypes, s.types("shop"))
	assert.JSONEq(t, madeUpProperties, s.properties("shop"))
	assert.Empty(t, s.upload("shop/items", madeUpCatalog).Properties)

	for _, format := range []string{"csv", "jsonl", "parquet"} {
		file := s.Get(t, shop+"/export/items?format="+format).Is(t, http.StatusOK).Body

		assert.Equal(t, madeUpTypes, s.upload(format+"/items", file).Properties, format)
		assert.JSONEq(t, madeUpProperties, s.properties(format), format)
	}
}

func TestAnExportGuardsTheNamesOfPropertiesToo(t *testing.T) {
	s := startPropertyServer(t)
	s.upload("shop/items", `{"item": "a", "title": "Tea", "name": "tea", "=cmd": "@sum", "price": -1}`)

	assert.Equal(t, "item,title,categories,hidden,'=cmd,name,price\na,Tea,,false,'@sum,tea,-1\n",
		s.Get(t, shop+"/export/items").Body)
}

func TestAnAbsentPropertyIsKeptAndAnEmptyOneCleared(t *testing.T) {
	s := startPropertyServer(t)
	s.upload("shop/items", "item,price,brand,regions\na,1,x,EU|US\nb,2,y,EU\nc,3,z,US\n")

	s.upload("shop/items", "item,price\na,\nb,5\n")
	s.upload("shop/items", `[{"item": "b", "brand": null, "stock": 1}, {"item": "b", "stock": 2},
		{"item": "c", "regions": [], "properties": {"brand": "own"}}]`)

	assert.JSONEq(t, `{"a": {"brand": "x", "regions": ["EU", "US"]}, "b": {"price": 5, "regions": ["EU"], "stock": 2},
		"c": {"price": 3, "brand": "own"}}`, s.properties("shop"))
}

func TestChangingATypeConvertsTheValuesAndLosesNone(t *testing.T) {
	s := startPropertyServer(t)
	s.upload("shop/items", "item,size,brand\na,1,x\nb,2,\nc,,z\n")

	report := s.upload("shop/items", "item,size\nb,XL\nd,04\n")
	assert.Zero(t, report.Skipped)
	requireNotes(t, report, `2 values of "size" did not fit its type, number`)
	assert.Contains(t, report.Notes[0], `{"items": {"properties": {"size": "text"}}}`)

	asNumbers := `{"a": {"size": 1, "brand": "x"}, "b": {}, "c": {"brand": "z"}, "d": {}}`
	asTexts := `{"a": {"size": "1", "brand": "x"}, "b": {"size": "XL"}, "c": {"brand": "z"}, "d": {"size": "04"}}`
	assert.JSONEq(t, asNumbers, s.properties("shop"))

	for _, step := range []struct{ typeName, want string }{
		{`"text"`, asTexts},
		{`null`, `{"a": {"brand": "x"}, "b": {}, "c": {"brand": "z"}, "d": {}}`},
		{`"number"`, asNumbers},
		{`"boolean"`, `{"a": {"size": true, "brand": "x"}, "b": {}, "c": {"brand": "z"}, "d": {}}`},
		{`"list"`, `{"a": {"size": ["1"], "brand": "x"}, "b": {"size": ["XL"]}, "c": {"brand": "z"}, "d": {"size": ["04"]}}`},
		{`"text"`, asTexts},
	} {
		s.patch("shop", `{"properties": {"size": `+step.typeName+`}}`)
		assert.JSONEq(t, step.want, s.properties("shop"), step.typeName)
	}

	// Servers fetch only the rows of a newer version.
	assert.Equal(t, "a b d", s.text(`
		SELECT string_agg(item, ' ' ORDER BY item) FROM covisit.catalog_items
		WHERE version = (SELECT built_version FROM covisit.models WHERE name = 'items')`))

	// A later upload replaces what was set aside, too.
	s.patch("shop", `{"properties": {"size": "number"}}`)
	s.upload("shop/items", "item,size\nb,3\nd,\n")
	s.patch("shop", `{"properties": {"size": "text"}}`)
	assert.JSONEq(t, `{"a": {"size": "1", "brand": "x"}, "b": {"size": "3"}, "c": {"brand": "z"}, "d": {}}`, s.properties("shop"))
}

func TestAConversionReadsANumberAsTheOthersOfItsPropertyAreWritten(t *testing.T) {
	s := startPropertyServer(t)
	s.upload("shop/items", "item;german;english\na;1.200;1.200\nb;1,250;1,250\nc;auf Anfrage;ask\nd;4,50;4.50\n")

	s.patch("shop", `{"properties": {"german": "number", "english": "number"}}`)

	assert.JSONEq(t, `{"a": {"german": 1200, "english": 1.2}, "b": {"german": 1.25, "english": 1250}, "c": {},
		"d": {"german": 4.5, "english": 4.5}}`, s.properties("shop"))
}

func TestANearMissOfANameInTheSettingsIsPointedOut(t *testing.T) {
	s := startPropertyServer(t)
	s.patch("shop", `{"private": ["margin", "cost"], "released": "launch"}`)

	report := s.upload("shop/items", "item,Margin,lanch,cost,post\na,1,2024-03-01,2,x\n")
	requireNotes(t, report, `"Margin" is a new property, and the setting items.private`, `"lanch" is a new property, and the setting items.released`)

	// What an upload has done blocks no other change, and a name that is declared is no slip.
	s.patch("shop", `{"only_catalog": true}`)
	s.patch("shop", `{"private": ["Margin", "host"], "properties": {"host": "text"}}`)
}

func TestANewPropertyThatIsTooLargeToServeIsLeftOut(t *testing.T) {
	t.Parallel()
	s := propertyServer{Server: apitest.Start(t, apitest.Options{HoldBuilds: true, MemoryBytes: memory.MinBudget}), t: t}

	const descriptionBytes = 16_000
	description := strings.Repeat("x", descriptionBytes)

	var file strings.Builder
	file.WriteString("item,description,price\n")
	for i := range memory.NewBudget(memory.MinBudget).Largest()/2/descriptionBytes + 1 {
		fmt.Fprintf(&file, "i%d,%s,1\n", i, description)
	}

	report := s.upload("shop/items?separator=comma", file.String())
	assert.Equal(t, map[string]string{"price": "number"}, report.Properties)
	requireNotes(t, report, `"description" was not stored`)
	assert.Equal(t, "0", s.text(`SELECT count(*)::text FROM covisit.catalog_items WHERE properties::text <> '{"price":1}' OR set_aside IS NOT NULL`))

	s.patch("shop", `{"properties": {"description": "text"}}`)
	assert.Empty(t, s.upload("shop/items?separator=comma&dry_run=true", file.String()).Notes)
}

func TestAChangeOfTheSettingsForItemsMakesAVersionOfTheCatalog(t *testing.T) {
	s := startPropertyServer(t)
	version := func() string {
		return s.text(`SELECT concat(max(input_version), '/', max(built_version)) FROM covisit.models WHERE name = 'items'`)
	}

	s.patch("shop", `{"released": "launch", "properties": {"zip": "text"}}`)
	assert.Equal(t, "1/1", version())
	assert.Nil(t, apitest.OK[service.Dataset](t, s.Get(t, shop)).Items)

	s.patch("shop", `{"only_catalog": true}`)
	s.patch("shop", `{"only_catalog": true}`)
	s.Patch(t, shop+"/settings", `{"ratings": {"min_support": 2}}`).Is(t, http.StatusOK)
	assert.Equal(t, "2/2", version())

	report := s.upload("shop/items", "item,zip,launch\na,12345,1709251200\nb,,1995\n")
	assert.Equal(t, map[string]string{"launch": "time"}, report.Properties)
	assert.JSONEq(t, `{"a": {"zip": "12345", "launch": "2024-03-01T00:00:00Z"}, "b": {"launch": "1995-01-01T00:00:00Z"}}`,
		s.properties("shop"))
	assert.Equal(t, "3/3", version())
	assert.True(t, apitest.OK[service.Settings](t, s.Get(t, shop+"/settings")).Items.OnlyCatalog)

	for patch, cause := range map[string]string{
		`{"properties": {"price": "money"}}`:  "must be one of",
		`{"properties": {"Title": "text"}}`:   "no property may be named",
		`{"properties": {"a\u0000": "text"}}`: "control character",
		`{"properties": {"launch": "text"}}`:  "must be time",
		`{"released": "zip"}`:                 "must be time",
		`{"private": ["launch"]}`:             "would show its values",
		`{"private": ["ZIP"]}`:                `would leave "zip" public`,
		`{"private": ["lanch"]}`:              `would leave "launch" public`,
		`{"private": [" margin"]}`:            "starts or ends with a space",
	} {
		refusal := s.Patch(t, shop+"/settings", `{"items": `+patch+`}`).Fails(t, http.StatusUnprocessableEntity, "bad_setting")
		assert.Contains(t, refusal.Detail, cause, patch)
	}
}

func TestUploadsAndSettingsAtOnceAgreeOnTheTypes(t *testing.T) {
	s := startPropertyServer(t)
	other := s.Another(t, apitest.Options{HoldBuilds: true})

	var requests []apitest.Request
	for i := range 8 {
		size := []string{"1", "true"}[i%2]
		requests = append(requests,
			apitest.Request{Method: http.MethodPost, Target: shop + "/items", Body: fmt.Sprintf(`{"item": "i%d", "size": %s, "u%[1]d": 1}`, i, size)},
			apitest.Request{Method: http.MethodPatch, Target: shop + "/settings", Body: fmt.Sprintf(`{"items": {"properties": {"p%d": "text"}}}`, i)})
	}

	made := 0
	for i, answer := range other.AtOnce(t, requests...) {
		answer.Is(t, http.StatusOK)
		if i%2 == 0 && apitest.OK[service.Report](t, answer).Properties["size"] != "" {
			made++
		}
	}

	types := s.types("shop")
	assert.Equal(t, 1, made)
	assert.Len(t, types, 17)
	assert.Equal(t, types["size"], s.text(`SELECT string_agg(DISTINCT jsonb_typeof(properties -> 'size'), ' ') FROM covisit.items`))
}

func TestWhatCannotBeAPropertyIsOnlyNoted(t *testing.T) {
	s := startPropertyServer(t)

	report := s.upload("odd/items", `{"item": "a", "box": {"w": 1}, "nul": "a\u0000", "": 1, "ok": 1, "long": "`+
		strings.Repeat("x", 20_000)+`"}`)
	assert.Equal(t, map[string]string{"ok": "number"}, report.Properties)
	requireNotes(t, report, `"box" cannot be stored`, "holds a NUL", "longer than the limit", `The key "" was not read`)

	var lines strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&lines, `{"item": "i%d", "key%[1]d": 1}`+"\n", i)
	}
	report = s.upload("wide/items", lines.String())
	assert.EqualValues(t, 3000, report.Stored)
	assert.Len(t, report.Properties, 200)
	requireNotes(t, report, `800 columns or keys were not stored, starting with "key200"`, `starting with "key1000"`)

	report = s.upload("wide/items", `{"item": "i0", "more": 1, "key1": 2}`)
	requireNotes(t, report, "may have 200 properties")
	assert.Contains(t, s.properties("wide"), `"i0": {"key0": 1, "key1": 2}`)
}

func TestTheReportPointsOutALikelyMistake(t *testing.T) { //nolint:tparallel // Its cases share one server.
	s := startPropertyServer(t)
	s.upload("shop/items", "item,price,image1,title,name\na,1,x,y,z\n")

	for _, c := range []struct {
		name, file string
		notes      []string
	}{
		{"fields", "item,hiden,titel,catgories\na,true,x,y\n", []string{`not as "hidden"`, `not as "title"`, `not as "categories"`}},
		{"a field that is there", "item,title,tile\na,x,y\n", nil},
		{"an alias", "item,name\na,x\n", []string{`"name" was read as "title"`}},
		{"case", "item,Price\na,1\n", []string{`"Price" is a new property, though the dataset has "price"`}},
		{"letters", "item,pirce\na,1\n", []string{`the dataset has "price"`}},
		{"a digit", "item,image2,time\na,x,y\n", nil},
		{"one odd value", "item,cost\na,1\nb,2\nc,ask\n", []string{`1 value that no number can hold. The first is "ask", of "c"`}},
		{"quoted numbers", `{"item": "a", "cost": "150"}`, []string{`{"cost": "number"}`}},
		{"unclear dates", "item,since\na,01/03/2024\n", []string{"time_format=%d/%m/%Y"}},
		{"unclear comma", "item;cost\na;1,200\n", []string{"1,200 was read as 1200"}},
		{"a comma that another column explains", "item;cost;size\na;1,200;0.5\n", nil},
		{"a point beside decimal commas", "item;cost;size\na;1.200;0,5\n", []string{"1.200 was read as 1200"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			requireNotes(t, upload(t, s.Server, shop+"/items?dry_run=true", c.file), c.notes...)
		})
	}
}

func TestAReplacementSaysWhatItUnhidesAndKeepsWhenItemsWereAdded(t *testing.T) {
	s := startPropertyServer(t)
	s.upload("shop/ratings", "user,item\nu,kept\nu,gone\nu,stranger\nu,shown\n")
	s.upload("shop/events", "user,item\nu,played\n")
	s.upload("shop/items", "item,hidden,price\nkept,1,1\nshown,1,2\ngone,1,3\nplayed,1,4\nunused,1,5\nold,0,6\n")
	s.upload("shop/items", "item,price\nkept,7\nlater,8\n")
	s.text(`UPDATE covisit.catalog_items SET added_at = NULL WHERE item = 'old' RETURNING item`)

	before := s.addedAt("shop")
	assert.Equal(t, before["kept"], before["shown"])
	assert.True(t, before["later"].After(*before["kept"]))

	const file = "item,hidden,brand\nshown,,x\nkept,true,\nold,,\nlater,,\nnew,,\n"
	replace := apitest.Request{
		Method: http.MethodPost, Target: shop + "/items?mode=replace", Body: file, Header: map[string]string{"Idempotency-Key": "k"},
	}

	dryRun := s.upload("shop/items?mode=replace&dry_run=true", file)
	report := apitest.OK[service.Report](t, s.Do(t, replace))
	requireNotes(t, report, `unhides 1 item ("shown")`, `unhides 2 items ("gone", "played") that the file lacks`,
		`leaves 2 items ("gone", "stranger") with ratings outside`)
	assert.Equal(t, report.Notes, dryRun.Notes)
	assert.Equal(t, report, apitest.OK[service.Report](t, s.Do(t, replace)))
	assert.JSONEq(t, `{"shown": {"brand": "x"}, "kept": {}, "old": {}, "later": {}, "new": {}}`, s.properties("shop"))

	after := s.addedAt("shop")
	assert.True(t, after["new"].After(*before["later"]))
	for _, item := range []string{"shown", "kept", "old", "later"} {
		assert.Equal(t, before[item], after[item], item)
	}

	// The stored receipt must not outlive an erasure of an item that it names.
	s.Delete(t, shop+"/items/stranger").Is(t, http.StatusOK)
	assert.NotContains(t, s.text(`SELECT receipt::text FROM covisit.idempotency_keys`), "stranger")
}

func TestALargeCatalogIsReplacedAndConvertedWhole(t *testing.T) {
	s := startPropertyServer(t)
	catalog := func(step int, hidden bool) string {
		var file strings.Builder
		file.WriteString("item,hidden,size\n")
		for i := 0; i < 10_000; i += step {
			fmt.Fprintf(&file, "i%d,%t,%[1]d\n", i, hidden)
		}

		return file.String()
	}

	s.upload("shop/items", catalog(1, true))
	s.patch("shop", `{"properties": {"size": "text"}}`)
	assert.Equal(t, "10000", s.text(`SELECT count(*)::text FROM covisit.items WHERE properties -> 'size' = to_jsonb(substr(item, 2))`))

	requireNotes(t, s.upload("shop/items?mode=replace", catalog(2, false)), `unhides 5000 items ("i0", "i10", "i100", …)`)
	assert.Equal(t, "5000 1", s.text(`SELECT count(*) || ' ' || count(DISTINCT added_at) FROM covisit.catalog_items`))
}

func TestATombstoneHasNoProperties(t *testing.T) {
	s := startPropertyServer(t)
	s.upload("shop/ratings", "user,item\nu,a\nu,b\n")
	s.upload("shop/items", "item,hidden,price,brand\na,true,1,secret\n")
	s.upload("shop/items", "item,price\na,secret\n")

	s.Delete(t, shop+"/items/a").Is(t, http.StatusOK)

	assert.Equal(t, "a t", s.text(`SELECT concat_ws(' ', item, hidden, properties, set_aside, added_at) FROM covisit.catalog_items`))
}
