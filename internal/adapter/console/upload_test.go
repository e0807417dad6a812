package console_test

import (
	"archive/zip"
	"bytes"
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
	b.Press("bob")
	b.see("Recommended for user bob", "Second film", "Because they rated First film")
}

func TestCorrectingEncodingAndColumns(t *testing.T) {
	s := startServer(t, apitest.Options{})
	b := openTab(t, s, "#/upload?dataset=shop")
	b.choose(apitest.File{Name: "orders.csv", Content: "dealId;note;shopperId\ncaf\xe9;1;u1\nth\xe9;2;u1\ncaf\xe9;3;u2\n"})
	b.see("choose its encoding")
	b.Set("[name=encoding]", "windows-1252")
	b.see("café", "Choose the column for user and item")
	b.Set("#column-user", "3")
	b.Set("#column-item", "1")
	b.see("The file has 3 ratings", "Not read: note.")
	b.Press("Upload file")
	b.see("Recommended for user u1", "Stored 3 ratings", "Not read: note.")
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

// madeUpRows joins the lines that a function makes for the numbers from 0.
func madeUpRows(count int, line func(i int) string) string {
	var rows strings.Builder
	for i := range count {
		rows.WriteString(line(i) + "\n")
	}

	return rows.String()
}

// previewRow returns the cells of a row of the preview, counting from 1.
func (b tab) previewRow(number int) []string {
	b.t.Helper()
	return evaluate[[]string](b, `[...document.querySelectorAll(%s)].map((cell) => cell.textContent)`,
		fmt.Sprintf(".preview tbody tr:nth-child(%d) td", number))
}

func (b tab) showsMoreOptions() bool {
	b.t.Helper()
	return evaluate[bool](b, `document.querySelector("details.options").open`)
}

func TestRatingsThatLookLikeAnotherKind(t *testing.T) {
	s := startServer(t, apitest.Options{})
	b := openTab(t, s, "#/upload")

	for _, c := range []struct {
		name, header string
		line         func(i int) string
		timeFormat   string
		secondRow    []string
		notRead      string
	}{
		{
			name:       "slash-dates.csv",
			header:     "user_id,product_id,rating,date\n",
			line:       func(i int) string { return fmt.Sprintf("s%d,d%d,%d,3/%d/2024", i%40, 7*i, 1+i%5, 1+i%28) },
			timeFormat: "%m/%d/%Y",
			secondRow:  []string{"s1", "d7", "2", "2024-03-02T00:00:00Z"},
		},
		{
			name:      "reviews.csv",
			header:    "user,item,rating,review\n",
			line:      func(i int) string { return fmt.Sprintf("u%d,p%d,4,\"Good.\nWould buy again\n\nFive stars\"", i%40, i) },
			secondRow: []string{"u1", "p1", "4"},
			notRead:   "Not read: review.",
		},
		{
			name: "reviews.jsonl",
			line: func(i int) string {
				return fmt.Sprintf(`{"user_id": "<b>u%d", "product_id": %d, "rating": 3, "text": "nice one"}`, i%40, i)
			},
			secondRow: []string{"<b>u1", "1", "3"},
			notRead:   "Not read: text.",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := b.in(t)
			b.choose(apitest.File{Name: c.name, Content: c.header + madeUpRows(300, c.line)})

			if c.timeFormat != "" {
				b.shows(".field-error", "“Time format”")
				assert.Equal(t, "ratings", b.value("#kind"))
				assert.Equal(t, []string{"s1", "d7", "2", "3/2/2024"}, b.previewRow(2), "the file's own cells")
				assert.True(t, b.showsMoreOptions())

				b.Set("[name=time_format]", c.timeFormat)
			}

			b.see("The file has 300 ratings", c.notRead)
			assert.Equal(t, "ratings", b.value("#kind"))
			assert.Equal(t, c.secondRow, b.previewRow(2))
			b.Press("Leave this file out")
		})
	}
}

func TestChoosingTheLayoutOfBaskets(t *testing.T) {
	s := startServer(t, apitest.Options{})
	b := openTab(t, s, "#/upload?dataset=shop")

	b.choose(apitest.File{Name: "baskets.csv", Content: "apples,flour,tea\nflour,jam\ntea\njam,tea,apples,milk\nmilk,tea\nflour,apples\n"})
	b.shows(".field-error", "“Layout”")
	assert.True(t, b.showsMoreOptions())

	b.Set("[name=layout]", "baskets")
	b.see("The file has 14 ratings")
	assert.Contains(t, b.previewRow(2), "flour")
	assert.NotContains(t, b.mainText(), "Which column is which")
	assert.Contains(t, b.Text(".curl code"), "layout=baskets")

	b.Press("Upload file")
	b.see("Stored 14 ratings")
}

func TestTextsAreNamedAfterTheirFilesOrRecords(t *testing.T) {
	s := startServer(t, apitest.Options{})
	b := openTab(t, s, "#/upload?dataset=shop")

	b.choose(
		apitest.File{Name: "tide.txt", Content: "The tide came in. Nobody saw.\n"},
		apitest.File{Name: "records", Content: `{"name": "noon", "text": "By noon it was gone."}`},
	)
	b.see("The file has 1 text", "The tide came in.")
	assert.Contains(t, curlArguments(t, b.Text(".curl code")), `file=@"./tide.txt";type=text/plain`)

	b.Press("Upload file")
	b.see("By noon it was gone.")
	b.Press("Upload file")
	b.see("Stored 1 text from records")

	texts := s.Get(t, shop+"/texts").Body
	assert.Contains(t, texts, `"tide.txt"`)
	assert.Contains(t, texts, `"noon"`)
}

func TestALargeFileIsSentOnce(t *testing.T) {
	// The long comments make the file too large for a dry run, with few rows to store.
	const rows = 5000
	table := "user,item,rating,comment\n" + madeUpRows(rows, func(i int) string {
		return fmt.Sprintf("user%d,item%d,4,%s", i%250, i%499, strings.Repeat("x", 450))
	})

	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	member, err := archive.CreateHeader(&zip.FileHeader{Name: "ratings.csv", Method: zip.Store})
	require.NoError(t, err)
	_, err = member.Write([]byte(table))
	require.NoError(t, err)
	require.NoError(t, archive.Close())

	s := startServer(t, apitest.Options{})
	b := openTab(t, s, "#/upload?dataset=shop")

	const inspections = `performance.getEntriesByType("resource").filter(({ name }) => name.includes("/v1/inspect")).length`

	b.choose(apitest.File{Name: "a.zip", Content: zipped.String()})
	b.see("The start of the file reads well")
	b.Set("[name=include]", "*.csv")
	b.see("The start of the file reads well")
	b.Until(inspections + " === 3") // The start, the whole archive, and the whole again with include=.
	b.Press("Leave this file out")

	b.choose(apitest.File{Name: "b.csv", Content: table})
	b.see("The start of the file reads well", "Not read: comment.")
	b.Press("Upload file")
	b.see("Stored 5,000 ratings", "Recommended for user user0")

	assert.Equal(t, 6, evaluate[int](b, `document.querySelectorAll(".chip").length`), "users to try")
	assert.EqualValues(t, rows, apitest.OK[service.Dataset](t, s.Get(t, shop)).Ratings.Rows)
	assert.EqualValues(t, rows, s.Metric(t, `covisit_rows_read_total{kind="ratings"}`), "there was no dry run")
}
