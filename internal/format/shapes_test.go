package format_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/covisit/covisit/internal/format"
)

func TestLinesOfItems(t *testing.T) {
	t.Parallel()
	baskets, lists := format.Options{Layout: "baskets"}, format.Options{Layout: "lists"}

	// A basket's made-up ID is written here as b and its line.
	madeUpID := regexp.MustCompile(`basket:[a-z2-7]{13}-`)
	readLines := func(file string, o format.Options) outcome {
		out := readEvents(file, o)
		for i, row := range out.rows {
			out.rows[i] = strings.Split(madeUpID.ReplaceAllString(row, "b"), "@")[0]
		}
		return out
	}

	runKindCases(t, readLines, []readCase{
		{name: "names", options: baskets, file: "whole milk,tea\n\njam\n\"a,b\",,c,\n", want: rows("b1/whole milk", "b1/tea", "b3/jam", "b4/a,b", "b4/c")},
		{name: "spaces", options: baskets, file: "1 2 3 \r\n4\r\n", want: rows("b1/1", "b1/2", "b1/3", "b2/4")},
		{name: "one quoted cell", options: baskets, file: "\"tea,jam\"\n\"rice,tea\"\n", want: rows("b1/tea", "b1/jam", "b2/rice", "b2/tea")},
		{name: "a count before them", options: baskets, file: "Item(s),Item 1,Item 2\n2,tea,jam\n1,tea,\n", want: rows("b2/tea", "b2/jam", "b3/tea")},
		{name: "numbered items", options: baskets, file: "item1,item2\nitem2\n", want: rows("b1/item1", "b1/item2", "b2/item2")},
		{name: "a preamble", options: baskets, file: "sep=,\nMarch sales\n\na,b\n```\n", want: rows("b4/a", "b4/b", "bad")},
		{name: "a broken quote", options: baskets, file: "a,\"b\nc,d\n", want: rows("bad", "b2/c", "b2/d")},
		{name: "a workbook", options: baskets, want: rows("b1/tea", "bad item", "b2/7"), file: newBook(t).
			row("Sheet1", "A1", "tea", "#REF!").row("Sheet1", "A2", 7).file()},
		{name: "lists", options: lists, file: "u a b\nv\nw a\n", want: rows("u/a", "u/b", "ignored", "w/a")},
		{name: "a header", options: lists, file: "user_id,items\nu,a,b\n", want: rows("u/a", "u/b")},
		{name: "a header of other names", options: lists, file: "tid,seq\n1,a,b\n2,c\n", want: rows("1/a", "1/b", "2/c")},
		{name: "a header like its items", options: lists, file: "user,item1,item2\nann,item5\n", want: rows("ann/item5")},
		{name: "R's names", options: baskets, file: "V1,V2\ntea,jam\n", want: rows("b2/tea", "b2/jam")},
		{name: "mostly one item", options: lists, file: "u,\"['a', 'b']\"\nv,['c']\nw,[]\n", want: rows("u/a", "u/b", "v/c", "ignored")},
		{name: "a long user", options: lists, file: strings.Repeat("u", 513) + ",a,b\nv,c\n", want: rows("bad user", "v/c")},
		{name: "no user", options: lists, file: ",a\nu,b\n", want: rows("bad user", "u/b")},
		{name: "two separators", options: lists, file: "u\ta,b\nv\tc,d,e\n", want: rows("u/a", "u/b", "v/c", "v/d", "v/e")},
		{name: "a frame's lists", options: lists, file: "u,\"['a', 'b']\"\nv,\"[1, 2]\"\n", want: rows("u/a", "u/b", "v/1", "v/2")},
		{name: "padding", options: format.Options{Layout: "lists", Missing: []string{"0"}}, file: "u,0,0,5\n", want: rows("u/5")},
	})

	for name, c := range map[string]struct {
		file    string
		options format.Options
		cause   string
	}{
		"an ID before the items": {"order_id,items\n1,\"a,b\"\n", baskets, "layout=lists"},
		"JSON":                   {`{"user":1,"items":[2]}`, lists, "columns="},
		"one item or two":        {"whole milk\nrye bread\n", baskets, "separator=comma"},
		"an ID of another name":  {"TID,Items\n1,\"a,b\"\n", baskets, "layout=lists"},
		"an unknown layout":      {"a", format.Options{Layout: "rows"}, "unknown"},
		"with columns":           {"a", format.Options{Layout: "lists", Columns: "user:1,item:2"}, "do not go with it"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			assert.ErrorContains(t, readEvents(c.file, c.options).err, c.cause)
		})
	}
}

func TestPathsIntoJSON(t *testing.T) {
	t.Parallel()
	by := func(columns string) format.Options { return format.Options{Columns: columns} }

	runKindCases(t, readEvents, []readCase{
		{name: "objects", options: by("user:who.id,item:a.b.c"), file: `{"who":{"id":1},"a":{"b":{"c":2}}}`, want: rows("1/2@0")},
		{name: "a key with a dot", options: by("user:u,item:a.b"), file: `{"u":1,"a.b":2}`, want: rows("1/2@0")},
		{name: "scalars, before the user", options: by("user:u,item:i"), file: `[{"i":[1,2],"u":7},{"u":8,"i":3}]`, want: rows("7/1@0", "7/2@0", "8/3@0")},
		{name: "no elements", options: by("user:u,item:e.i"), file: `{"u":1,"e":[]}` + "\n" + `{"u":2,"e":[{"i":3}]}`, want: rows("ignored", "2/3@0")},
		{name: "an empty optional array", options: by("user:u,item:i,id:e.x"), file: `[{"u":1,"i":2,"e":[]},{"u":1,"i":2,"e":[{"x":3}]}]`, want: rows("1/2@0", "1/2@0#3")},
		{name: "one bad element", options: by("user:u,item:e.i"), file: `{"u":1,"e":[{"i":2},{},{"i":{}},{"i":4}]}`, want: rows("1/2@0", "bad item", "bad item", "1/4@0")},
		{name: "arrays in step", options: by("user:u,item:i,id:n"), file: `{"u":1,"i":[2,3],"n":[4,5]}`, want: rows("1/2@0#4", "1/3@0#5")},
		{name: "arrays out of step", options: by("user:u,item:i,id:n"), file: `{"u":1,"i":[2,3],"n":[4]}`, want: rows("bad")},
		{name: "an ID outside the array", options: by("user:u,item:i,id:n"), file: `{"u":1,"i":[2,3],"n":4}`, want: rows("1/2@0#4", "1/3@0#4#2")},
		{
			name: "a long value outside a long array", options: by("user:u,item:i,type:t"), want: rows("bad"),
			file: `{"u":1,"t":"` + strings.Repeat("x", 3000) + `","i":[` + strings.Repeat("1,", 1000) + `1]}`,
		},
		{
			name: "in an envelope", options: by("user:u,item:i"), want: rows("1/2@60", "1/3@60"),
			file: `{"@timestamp":"2024-03-01T12:01:00Z","message":"{\"u\":1,\"i\":[2,3]}"}`,
		},
		{name: "a broken line", options: by("user:u,item:i"), file: `{"u":1,"i":[2,3]} x` + "\n" + `{"u":4,"i":[5]}`, want: rows("bad", "4/5@0")},
	})

	runKindCases(t, readItems, []readCase{
		{
			name: "a wrapper", options: by("item:data.id,title:data.name.en,categories:data.tags"),
			file: `{"data":[{"id":1,"name":{"en":"Tea"},"tags":["a","b"]},{"id":2}]}`, want: rows("1/Tea/[a+b]", "2"),
		},
		{name: "several rows for one item", options: by("item:id,categories:tags.name"), file: `{"id":1,"tags":[{"name":"a"},{"name":"b"}]}`, want: rows("bad")},
	})

	assert.ErrorContains(t, readEvents(`{"u":1,"e":[{"i":2}]}`, by("user:u,item:e.i,time:e.when")).err, `"e.when"`)

	deep := `{"u":1,"i":` + strings.Repeat("[", 40) + strings.Repeat("]", 40) + "}"
	assert.ErrorContains(t, readEvents(deep, by("user:u,item:i")).err, "nested deeper")
}

func TestNestedArraysGiveTheRowsOfNestedLoops(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		// Each user has sessions, and each of those has so many events.
		shape := rapid.SliceOfN(rapid.SliceOfN(rapid.IntRange(0, 3), 0, 3), 1, 4).Draw(t, "shape")

		var file strings.Builder
		var want []string
		for user, sessions := range shape {
			before := len(want)

			nested := []any{}
			for session, count := range sessions {
				events := []any{}
				for item := range count {
					events = append(events, map[string]int{"item": item})
					want = append(want, fmt.Sprintf("%d/%d@0 s=%d", user, item, session))
				}
				nested = append(nested, map[string]any{"events": events, "number": session})
			}
			if len(want) == before {
				want = append(want, "ignored")
			}

			require.NoError(t, json.NewEncoder(&file).Encode(map[string]any{"sessions": nested, "user": user}))
		}

		out := readEvents(file.String(), format.Options{Columns: "user:user,item:sessions.events.item,session:sessions.number"})
		assert.Equal(t, want, out.rows)
	})
}

// The headers below are those of the programs' exports, shortened. The values are made up.
func TestExportsOfOtherPrograms(t *testing.T) {
	t.Parallel()

	const shopifyOrders = "Name,Email,Financial Status,Created at,Lineitem quantity,Lineitem name,Lineitem sku,Id,Tax 1 Name\n" +
		"#1,a@example.com,paid,2024-03-01 07:00:00 -0500,1,Mug,M1,77,\n#1,a@example.com,,2024-03-01 07:00:00 -0500,2,Tea,T1,77,\n" +
		"#2,,paid,2024-03-01 07:00:00 -0500,1,Mug,M1,78,\n"

	runKindCases(t, readEvents, []readCase{
		{
			name: "Shopify", file: "sep=,\n" + shopifyOrders,
			want: rows("a@example.com/M1@0 purchase o=#1", "a@example.com/T1@0 purchase o=#1", "order:#2/M1@0 purchase o=#2"),
		},
		{
			name: "WooCommerce by Advanced Order Export",
			file: "Order Number,Order Status,Order Date,Email (Billing),SKU,Item #,Item ID,Item Name\n9,Completed,2024-03-01 12:00,a@example.com,M1,1,501,Mug\n",
			want: rows("a@example.com/M1@0 purchase o=9"),
		},
		{
			name: "WooCommerce by SkyVerge",
			file: "order_id,order_date,customer_id,billing_email,item_id,item_product_id,item_quantity,item_total\n9,2024-03-01 12:00:00,0,a@example.com,501,7,2,8.50\n",
			want: rows("a@example.com/7@0 purchase =8.5 o=9"),
		},
		{
			name: "WooCommerce's table",
			file: "order_item_id,order_id,product_id,customer_id,date_created,product_net_revenue\n501,9,7,3,2024-03-01 12:00:00,-4\n",
			want: rows("3/7@0 =-4 o=9"),
		},
		{
			name: "GA4 from BigQuery",
			file: `{"event_timestamp":"1709294400000000","event_name":"page_view","user_pseudo_id":"1.2","ecommerce":{},"items":[]}` + "\n" +
				`{"event_timestamp":"1709294401000000","event_name":"purchase","user_id":null,"user_pseudo_id":"1.2",` +
				`"ecommerce":{"transaction_id":"9"},"items":[{"item_id":"a","item_revenue":16.0},{"item_id":"(not set)"},{"item_id":"b"}]}`,
			want: rows("ignored", "1.2/a@1 purchase =16 o=9", "ignored", "1.2/b@1 purchase o=9"),
		},
		{
			name: "GA4 as a table",
			file: "event_date,event_timestamp,event_name,user_id,user_pseudo_id,item_id\n20240301,1709294400000000,view_item,,1.2,a\n20240301,1709294400000000,scroll,u,1.2,\n",
			want: rows("1.2/a@0 view_item", "ignored"),
		},
		{name: "a session before a new name", file: "session_id,customer_email,item\ns,a@example.com,i\n", want: rows("s/i@0 s=s")},
		{name: "the same in JSON", file: `{"customer_email":"a@example.com","session_id":"s","item":"i"}`, want: rows("s/i@0 s=s")},
	})

	runKindCases(t, readRatings, []readCase{
		{
			name: "Shopify", file: shopifyOrders,
			want: rows("2: a@example.com/M1=1@2024-03-01T12:00:00Z", "3: a@example.com/T1=2@2024-03-01T12:00:00Z", "4: bad user"),
		},
		{name: "Personalize", file: "USER_ID,ITEM_ID,EVENT_VALUE\n1,2,\n1,3,0.75\n", want: rows("2: 1/2=1", "3: 1/3=0.75")},
		{name: "a new name yields", file: "user,item,event_value,stars,stars (old)\n1,2,3,4,5\n", want: rows("2: 1/2=4")},
		{name: "a name with its unit", file: "user,item,评分（1-5）\n1,2,3\n", want: rows("2: 1/2=3")},
	})

	runKindCases(t, readItems, []readCase{
		{
			name: "Shopify", want: rows("mug/Mug/[clay+new]"),
			file: "Handle,Title,Vendor,Product Category,Type,Tags,Variant SKU\nmug,Mug,Own,Home,Cups,\"clay, new\",M1\nmug,,,,,,M2\n",
		},
		{name: "Shopify's newer form", file: "Title,URL handle,Vendor,Type,Tags,SKU\nMug,mug,Own,Cups,,M1\n,mug,,,,M2\n", want: rows("mug/Mug/[Cups]")},
		{
			name: "WooCommerce", want: rows("29/Mug/[Home > Cups+Sale]"),
			file: "ID,Type,SKU,Name,Published,Categories,Tags\n29,simple,M1,Mug,1,\"Home > Cups, Sale\",clay\n",
		},
		{name: "Instacart", file: "product_id,product_name,aisle_id,department_id\n23,Burgers,49,12\n", want: rows("23/Burgers/[49]")},
		{name: "Personalize", file: "ITEM_ID,PRICE,CATEGORY_L1,CATEGORY_L2\n1,2,home,cups\n", want: rows("1/[home]")},
		{name: "RecBole", file: "item_id:token\tcategories:token_seq\n1\tBooks, Science Fiction\n", want: rows("1/[Books+Science Fiction]")},
		{name: "a column that was added", file: "item,Handle,Title,Vendor\nsku1,tea,Tea S,V\nsku2,tea,,V\n", want: rows("sku1/Tea S", "sku2/")},
		{name: "a new name yields in JSON", file: `{"id":1,"category_id":9,"genre":"a"}`, want: rows("1/[a]")},
		{name: "a frame's list", file: "item,tags\n1,\"['a', 'b c']\"\n", want: rows("1/[a+b c]")},
		{name: "a separator", file: "item,tags\n1,a > b|c\n", options: format.Options{CategorySeparator: ">"}, want: rows("1/[a+b|c]")},
		{name: "missing categories", file: "item,tags\n1,none\n", options: format.Options{Missing: []string{"none"}}, want: rows("1/[]")},
	})
}

func TestIDsThatHaveLostTheirValue(t *testing.T) {
	t.Parallel()

	book := newBook(t).row("Sheet1", "A1", "user", "item").row("Sheet1", "A2", "#N/A", 1).row("Sheet1", "A3", "#1", 424242).file()
	book = withSheetXML(t, book, func(sheet string) string { return strings.Replace(sheet, "424242", "1.15292150460685E+18", 1) })

	type floats struct {
		User float32 `parquet:"user"`
		Item float64 `parquet:"item"`
	}

	runKindCases(t, readRatings, []readCase{
		{name: "a workbook", file: book, want: rows("2: bad user", "3: bad item")},
		{
			name: "Parquet", file: parquetOf(t, floats{1<<24 - 1, 1<<53 - 1}, floats{1 << 24, 1}, floats{1, -(1 << 53)}),
			want: rows("1: 16777215/9007199254740991=1", "2: bad user", "3: bad item"),
		},
	})
}
