package console_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

func TestFromAFileWithABadRowToRecommendations(t *testing.T) {
	s := startServer(t, apitest.Options{})
	b := openTab(t, s, "")
	b.see("No datasets yet")
	evaluate[bool](b, `{
		const dataTransfer = new DataTransfer();
		dataTransfer.items.add(new File([%s], "Shop.csv"));
		dataTransfer.items.add(new File([%s], "titles.csv"));
		dispatchEvent(new DragEvent("drop", { dataTransfer }));
	}`, "userId,movieId,rating\nbob,m1,4\nann,m1,5\nann,m3,<b>lots\nann,m2,3\n", "movieId,title\nm1,First film\nm2,Second film\n")

	b.see("The file has 3 ratings and 1 bad row", "separated by comma")
	assert.Regexp(t, `^4rating.*<b>lots`, b.Text(".bad-rows tbody tr"))
	s.Get(t, shop).Is(t, 404)
	b.FitsAPhone()

	evaluate[bool](b, `document.querySelector("#skip").click(), true`)
	b.Press("Upload file")
	b.see("Could not upload Shop.csv", "nothing was stored")
	evaluate[bool](b, `document.querySelector("#skip").click(), true`)
	b.Press("Upload file")
	b.see("Stored 3 ratings from Shop.csv, and skipped 1 bad row", "The file has 2 items")
	b.Press("Upload file")
	b.see("The results are ready", "<b>lots")
	b.Press("See the results")
	b.see("Recommended for user bob", "Second film", "Because they rated First film")
}

func TestCorrectingEncodingAndColumns(t *testing.T) {
	s := startServer(t, apitest.Options{})
	b := openTab(t, s, "#/upload?dataset=shop")
	b.choose(apitest.File{Name: "orders.csv", Content: "dealId;note;shopperId\ncaf\xe9;1;u1\nth\xe9;2;u1\ncaf\xe9;3;u2\n"})
	b.see("Could not upload this file", "encoding")
	b.Set("[name=encoding]", "windows-1252")
	b.see("café", "Choose the column for user and item")
	b.Set("#column-user", "3")
	b.Set("#column-item", "1")
	b.see("The file has 3 ratings")
	b.Press("Upload file")
	b.see("Stored 3 ratings", "Recommended for user u1")
	b.Press("u2")
	b.see("thé", "Because they rated café")
}

func TestChoosingACatalogsColumnsKeepsItsProperties(t *testing.T) {
	s := startServer(t, apitest.Options{})
	b := openTab(t, s, "#/upload?dataset=shop")
	b.choose(apitest.File{Name: "catalog.csv", Content: "item,categories,label,price\ni1,drinks,Tea,4.5\ni2,food,Jam,3\n"})
	b.see("The file has 2 items", "New properties: label (text), price (number).")
	b.Set("#column-title", "3")
	b.see("New properties: price (number).")
	b.Press("Upload file")
	b.see("Stored 2 items")

	assert.Equal(t, "item,title,categories,hidden,price\ni1,Tea,drinks,false,4.5\ni2,Jam,food,false,3\n",
		s.Get(t, "/v1/datasets/shop/export/items").Body)
}

func TestChoosingTheColumnsAndTypeOfEvents(t *testing.T) {
	s := startServer(t, apitest.Options{})
	b := openTab(t, s, "#/upload?dataset=shop")
	b.choose(apitest.File{Name: "orders.csv", Content: "order_id,product_id,date,paid\no1,tea,2024-03-01,4.5\n"})
	b.see("The file has 1 event")
	b.Set("#column-value", "4")
	b.Set("[name=type]", "purchase")
	b.see("The file has 1 event")
	b.Press("Upload file")
	b.see("Stored 1 event")

	assert.Contains(t, s.Get(t, shop+"/export/events").Body, "\norder:o1,tea,2024-03-01T00:00:00Z,,purchase,4.5,,o1,\n")
}

func TestGuessingTheKind(t *testing.T) {
	s := startServer(t, apitest.Options{})
	b := openTab(t, s, "#/upload")
	for _, c := range []struct{ kind, content, summary string }{
		{"ratings", "u1::i1::5::978300760\nu1::i2::3::978302109\n", "2 ratings"},
		{"items", "1::Heat (1995)::Action|Crime\n2::Up (2009)::Animation\n", "2 items"},
		{"events", `{"viewer": "a", "video_id": 7, "played_at": "2024-03-01T12:00:00Z"}`, "1 event"},
		{"restaurants", "1\tSoup\t10\tThe Inn\t4.5\t4.8\t120\n2\tPie\t10\tThe Inn\t6\t4.2\t80\n", "2 dishes"},
		{"texts", "The tide came in, and the boats rose with it.\nNobody saw.\nBy noon, as always, it was gone again.\n", "1 text"},
		{"log", `192.0.2.1 - - [01/Mar/2024:12:00:00 +0000] "GET /v/7 HTTP/1.1" 200 5 "-" "player"` + "\n", "1 event"},
	} {
		t.Run(c.kind, func(t *testing.T) {
			b := b.in(t)
			b.choose(apitest.File{Name: "data", Content: c.content})
			b.see("The file has " + c.summary)
			assert.Equal(t, c.kind, b.value("#kind"))
			b.Press("Leave this file out")
		})
	}
}

func TestALargeFileIsSentOnce(t *testing.T) {
	const rows = 60_000
	var table, array strings.Builder
	for i := range rows {
		fmt.Fprintf(&table, "user%d,item%d,4\n", i/20, i%500)
		fmt.Fprintf(&array, `,{"user": "\"}%d", "item": %d}`, i/20, i%500)
	}

	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err := packer.Write([]byte(table.String()))
	require.NoError(t, err)
	require.NoError(t, packer.Close())

	s := startServer(t, apitest.Options{})
	b := openTab(t, s, "#/upload?dataset=shop&kind=ratings")
	for _, file := range []apitest.File{{Name: "a.json", Content: "[" + array.String()[1:] + "]"}, {Name: "b.csv", Content: table.String()}} {
		b.choose(file)
		b.see("The first 262 kB have")
		assert.NotContains(t, b.Text("main"), "1 bad row", "the sample ends after a whole record")
		b.Press("Leave this file out")
	}

	b.choose(apitest.File{Name: "c.csv.gz", Content: packed.String()})
	b.see("The first 262 kB have")
	b.Press("Upload file")
	b.see("Stored 60,000 ratings", "Recommended for user user0")
	assert.Equal(t, 6, evaluate[int](b, `document.querySelectorAll(".chip").length`), "users to try")
	assert.EqualValues(t, rows, apitest.OK[service.Dataset](t, s.Get(t, shop)).Ratings.Rows)
	assert.Less(t, s.Metric(t, `covisit_rows_read_total{kind="ratings"}`), 2.0*rows, "three dry runs together read less than one file")
}
