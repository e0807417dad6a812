package format_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/format"
)

// describeDetails writes those details that an event has, each after a space.
func describeDetails(e *format.Event) string {
	var text strings.Builder
	add := func(label, detail string) {
		if detail != "" {
			text.WriteString(" " + label + detail)
		}
	}

	add("", e.Type)
	if e.HasValue {
		add("=", fmt.Sprint(e.Value))
	}
	add("s=", string(e.Session))
	add("o=", string(e.Order))
	add("l=", string(e.ListID))
	return text.String()
}

// The values are made up.
func TestEventDetailsUnderTheNamesOfPublicSets(t *testing.T) {
	t.Parallel()
	runKindCases(t, readEvents, []readCase{
		{
			name: "RetailRocket",
			file: "timestamp,visitorid,event,itemid,transactionid\n1709294399000,1,view,2,\n1709294400000,1,transaction,2,40\n",
			want: rows("1/2@-1 view", "1/2@0 transaction o=40"),
		},
		{
			name: "REES46",
			file: "event_time,event_type,product_id,category_id,brand,price,user_id,user_session\n" +
				"2024-03-01 11:59:00 UTC,cart,2,9,acme,-3.5,1,ab-cd\n",
			want: rows("1/2@-60 cart s=ab-cd"),
		},
		{
			name: "Taobao",
			file: "user_id,item_id,category_id,behavior_type,timestamp\n1,2,9,pv,1709294400\n",
			want: rows("1/2@0 pv"),
		},
		{
			name:    "Taobao without a header",
			options: format.Options{Columns: "user:1,item:2,type:4,time:5"},
			file:    "1,2,9,pv,1709294399\n1,3,9,buy,1709294400\n",
			want:    rows("1/2@-1 pv", "1/3@0 buy"),
		},
		{name: "OTTO", file: "session,aid,ts,type\n1,2,1709294400000,carts\n", want: rows("1/2@0 carts s=1")},
		{
			name: "Personalize",
			file: "ITEM_ID,USER_ID,TIMESTAMP,EVENT_VALUE,EVENT_TYPE\nf1,p1,1709294400,9.0,RATING\n",
			want: rows("p1/f1@0 rating =9"),
		},
		{
			name:    "Online Retail",
			options: format.Options{Type: " Purchase"},
			file: "InvoiceNo,StockCode,Quantity,InvoiceDate,UnitPrice,CustomerID\n" +
				"51,8A,6,2024-03-01 12:00:00,2.5,17\n52,8A,6,2024-03-01 12:00:00,2.5,\n",
			want: rows("17/8A@0 purchase o=51", "order:52/8A@0 purchase o=52"),
		},
		{
			name: "Instacart",
			file: "order_id,product_id,add_to_cart_order,reordered\n1,501,1,0\n",
			want: rows("order:1/501@0 o=1"),
		},
		{
			name:    "a shop's orders",
			options: format.Options{Columns: "user:Email,order:Name,item:Lineitem name"},
			file:    "Name,Email,Lineitem name,Tax 1 Name\n#2001,,Mug,\n#2002,a@example.com,Mug,\n",
			want:    rows("order:#2001/Mug@0 o=#2001", "a@example.com/Mug@0 o=#2002"),
		},
	})
}

func TestEventDetailsInEveryFormat(t *testing.T) {
	t.Parallel()

	type record struct {
		User    *string  `parquet:"user"`
		Item    string   `parquet:"item"`
		Type    string   `parquet:"type"`
		Value   *float64 `parquet:"value"`
		Session string   `parquet:"session"`
		Order   *int64   `parquet:"order"`
		ListID  string   `parquet:"list_id"`
	}

	const logFormat = `$uid $msec "$request" $status $arg_do $arg_sum $cookie_sid $arg_order $arg_list`
	log := nginx(logFormat)
	log.UserField = "uid"
	log.Columns = "type:arg_do,value:$arg_sum,session:cookie_sid,order:arg_order,list_id:arg_list"

	cases := []readCase{
		{name: "CSV", file: "user,item,type,value,session,order,list_id\nann,a, Buy ,-2.5,s1,7,l1\n,b,,,s2,\\N,\n"},
		{name: "JSON", file: `[{"user":"ann","item":"a","type":" Buy ","value":-2.5,"session":"s1","order":7,"listId":"l1"},` +
			`{"user":null,"item":"b","type":null,"session":"s2"}]`},
		{name: "Parquet", file: parquetOf(t,
			record{new("ann"), "a", " Buy ", new(-2.5), "s1", new(int64(7)), "l1"},
			record{Item: "b", Session: "s2"},
		)},
		{name: "xlsx", file: newBook(t).
			row("Sheet1", "A1", "User", "Item", "Type", "Value", "Session", "Order", "List ID").
			row("Sheet1", "A2", "ann", "a", "Buy", -2.5, "s1", 7, "l1").
			row("Sheet1", "A3", "", "b", "", "", "s2").file()},
		{name: "nginx", options: log, file: `ann 1709294400.000 "GET /v/a HTTP/1.1" 200 Buy -2.5 s1 7 l1` + "\n" +
			`- 1709294400.000 "GET /v/b HTTP/1.1" 200 - - s2 - -` + "\n"},
	}
	for i := range cases {
		cases[i].options.Type = "seen"
		cases[i].want = rows("ann/a@0 buy =-2.5 s=s1 o=7 l=l1", "session:s2/b@0 seen s=s2")
	}
	runKindCases(t, readEvents, cases)
}

func TestTheUserOfAnEventThatNamesNone(t *testing.T) {
	t.Parallel()
	runKindCases(t, readEvents, []readCase{
		{
			name: "beside a user column",
			file: "user_id,session_id,order,item\nann,s,o,a\n,s,o,a\n,,o,a\n,,,a\n",
			want: rows("ann/a@0 s=s o=o", "session:s/a@0 s=s o=o", "order:o/a@0 o=o", "bad user"),
		},
		{
			name: "without a user column",
			file: "SessionId,item,order\ns,a,o\n,a,o\n,a,\n\\N,a,\n",
			want: rows("s/a@0 s=s o=o", "order:o/a@0 o=o", "bad user", `\N/a@0`),
		},
		{
			name: "JSON goes object by object",
			file: `[{"session":"s","item":"a"},{"user":"","session":"s","item":"a"},{"order":1,"item":"a"},` +
				`{"item":"a"},{"session":{},"item":"a"}]`,
			want: rows("s/a@0 s=s", "session:s/a@0 s=s", "order:1/a@0 o=1", "bad user", "bad user"),
		},
		{name: "by columns=", options: format.Options{Columns: "session:2,item:1"}, file: "a,s\n", want: rows("s/a@0 s=s")},
		{name: "too long with its prefix", file: "user,item,order\n,a," + strings.Repeat("o", 510) + "\n", want: rows("bad user")},
		{
			name:    "a request without a viewer or a session",
			options: format.Options{Columns: "session:1,item:2,status:3"},
			file:    "-,a,200\ns,a,200\n",
			want:    rows("ignored", "s/a@0 s=s"),
		},
	})
}

func TestDetailsChangeNoOtherField(t *testing.T) {
	t.Parallel()
	header := format.Options{Header: new(true)}
	runKindCases(t, readEvents, []readCase{
		{name: "no details by position", file: "ann,a,1709294400,e1,buy,3\n", want: rows("ann/a@0#e1")},
		{name: "their names are no header", file: "order,action\nbob,type\n", want: rows("order/action@0", "bob/type@0")},
		{name: "nor are an order and a book", file: "ann,book,1709294400,e1,order\n", want: rows("ann/book@0#e1")},
		{name: "unless they look like one", file: "order,book\n1,a\n", want: rows("order:1/a@0 o=1")},
		{name: "aid yields to the item", file: "aid,user,sku\n1,ann,a\n", want: rows("ann/a@0")},
		{
			name: "aid yields in JSON",
			file: `[{"aid":{},"user":"ann","sku":"a"},{"user":"ann","sku":"a","aid":1},{"user":"ann","aid":1},{"user":"ann","aid":[]}]`,
			want: rows("ann/a@0", "ann/a@0", "ann/1@0", "bad item"),
		},
		{name: "user_session yields to session_id", file: "user_session,item,session_id\nx,a,s\n", want: rows("s/a@0 s=s")},
		{name: "header=true keeps the order", options: header, file: "order_id,product_id\n1,a\n", want: rows("1/a@0 o=1")},
		{name: "header=true against the order", options: header, file: "product_id,order_id\na,1\n", want: rows("order:1/a@0 o=1")},
		{
			name:    "header=true with details after the order",
			options: header,
			file:    "shopper,deal,when,ref,action\nann,a,1709294400,e1,buy\n",
			want:    rows("ann/a@0#e1 buy"),
		},
		{
			name:    "columns= reads only what it names",
			options: format.Options{Columns: "user:session,item:item"},
			file:    "session,item,type\ns,a,buy\n",
			want:    rows("s/a@0"),
		},
	})
}

func TestTheLayoutShowsASessionThatIsTheUserAsTheUser(t *testing.T) {
	t.Parallel()
	out := readEvents("SessionId,item,event\ns,a,buy\n", format.Options{})
	assert.Equal(t, map[string]string{"user": "SessionId", "item": "item", "type": "event"}, out.layout.Columns)
}

func TestEventValues(t *testing.T) {
	t.Parallel()
	for cell, want := range map[string]string{
		"0": " =0", "-0.00": " =0", "4,5": " =4.5", "-1,250.5": " =-1250.5", "$19.99": " =19.99", "-$5": " =-5",
		"€-5": " =-5", "\u22125": " =-5", "18.5元": " =18.5", "($3.25)": " =-3.25", "3,25-": " =-3.25",
		"--5": "", "(-5)": "", "-": "", "()": "", "1,200": "", "NaN": "", "Inf": "", "1e16": "", "$": "", "5 kg": "",
	} {
		t.Run(cell, func(t *testing.T) {
			t.Parallel()
			out := readEvents("user\titem\tvalue\nann\ta\t"+cell+"\n", format.Options{})
			assert.Equal(t, rows("ann/a@0"+want), out.rows)
			assert.Equal(t, want == "", len(out.notes) == 1, out.notes)
		})
	}
}

func TestWhatCannotBeReadIsNotedAndSpoilsNoRow(t *testing.T) {
	t.Parallel()

	type nested struct{ A, B string }
	type record struct {
		User    string `parquet:"user"`
		Item    string `parquet:"item"`
		Event   nested `parquet:"event"`
		Session string `parquet:"session"`
	}
	long := strings.Repeat("x", 513)

	for name, c := range map[string]struct {
		file        string
		options     format.Options
		want, notes []string
	}{
		"CSV, where a bad row's cells do not count": {
			file: "user,item,type,value,order\nann,,?,n/a,\nann,a," + long + ",n/a," + long + "\nann,b,a\x00,x,o\n",
			want: rows("bad item", "ann/a@0", "ann/b@0 o=o"),
			notes: []string{
				"The type of 2 rows could not be read, and was left unset. The first is on line 3",
				`The value of 2 rows could not be read, and was left unset. The first is on line 3: "n/a" is not`,
				"The order of 1 row could",
			},
		},
		"JSON": {
			options: format.Options{Type: "buy"},
			file:    `{"user":"ann","item":"a","type":{"a":1},"value":true,"session":[1],"order":"\ud800","list_id":"\u0000"}`,
			want:    rows("ann/a@0 buy"),
			notes:   []string{"The type of 1", "The value of 1", "The session of 1", "The order of 1", "The list_id of 1"},
		},
		"Parquet": {
			options: format.Options{Limits: format.Limits{LineBytes: 5000}},
			file:    parquetOf(t, record{User: "ann", Item: "a", Session: strings.Repeat("x", 6000)}),
			want:    rows("ann/a@0"),
			notes:   []string{`The type was not read: the column "event" is nested`, "The session of 1"},
		},
		"two columns": {
			file:  "user,item,action,event_type\nann,a,x,buy\n",
			want:  rows("ann/a@0 buy"),
			notes: []string{`Both "event_type" and "action" could be the type`},
		},
		"two keys": {
			file:  `[{"user":"ann","item":"a","action":"x","type":"buy"},{"user":"ann","item":"b","type":"buy","action":{}}]`,
			want:  rows("ann/a@0 buy", "ann/b@0 buy"),
			notes: []string{`Both "type" and "action" could be the type`},
		},
		"a type in the place of the ID": {
			options: format.Options{Header: new(true)},
			file:    "shopper,deal,when,type\nann,a,1709294400,hover\n",
			want:    rows("ann/a@0#hover hover"),
			notes:   []string{`"type" was also read as the id`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			out := readEvents(c.file, c.options)
			require.NoError(t, out.err)
			assert.Equal(t, c.want, out.rows)

			require.Len(t, out.notes, len(c.notes))
			for i, note := range c.notes {
				assert.Contains(t, out.notes[i], note)
			}
		})
	}
}

func TestBadOptionsForDetails(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		options format.Options
		message string
	}{
		"a blank type":       {format.Options{Type: " "}, "type= cannot be used: the type is empty"},
		"a long type":        {format.Options{Type: strings.Repeat("x", 65)}, "64 at most"},
		"a type of no word":  {format.Options{Type: "?"}, "is not a word"},
		"a type of bytes":    {format.Options{Type: "a\xff"}, "UTF-8"},
		"no user of any way": {format.Options{Columns: "item:1,type:2"}, "leaves out user"},
		"an absent variable": {format.Options{Format: "nginx", ItemPattern: "(a)", Columns: "order:arg_o"}, `no "$arg_o" for the order`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			requireRefusal(t, readEvents("a,b\n", c.options).err, format.BadOption, c.message)
		})
	}
}
