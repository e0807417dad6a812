package format_test

import (
	"io"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/format"
)

// checkInvariants holds for any input: a refusal is an *Error, a record is storable,
// and lines exist and never go back.
func checkInvariants(t *testing.T, file string, o format.Options) {
	t.Helper()
	previous := 1
	last := 1 + strings.Count(file, "\n") + strings.Count(file, "\r")
	visit := func(line int) error {
		require.True(t, previous <= line && line <= last, "line %d after line %d", line, previous)
		previous = line
		return nil
	}

	_, err := format.ReadRatings(strings.NewReader(file), o, format.Sink[format.Rating]{
		Record: func(line int, r *format.Rating) error {
			require.NoError(t, format.CheckID(string(r.User)))
			require.NoError(t, format.CheckID(string(r.Item)))
			require.NoError(t, format.CheckRating(r.Value))
			require.True(t, r.Time.Location() == time.UTC && r.Time.Year() >= 1 && r.Time.Year() <= 9999, r.Time)
			return visit(line)
		},
		Bad: func(e format.RowError) error {
			require.NotEmpty(t, e.Message)
			return visit(e.Line)
		},
	})
	if err != nil {
		require.ErrorAs(t, err, new(*format.Error))
	}
	read(t, file, o)
}

func FuzzDelimited(f *testing.F) {
	f.Add("user,item,rating\r\nu,\"a\n\"\"b\",5\n", "", "")
	f.Add("u\t\"a\"b\t5\nv\t\"c\t4\n", "user:2,item:1", "tab")
	f.Add("\"u\";\"12\\\"\";4,5\r", "", "")
	f.Add("a::b::7::1365029107\n", "user:a,item:b,time:4", "")
	f.Add("\xff\xfeu\x00 \x00i\x00", "", " ")
	f.Fuzz(func(t *testing.T, file, columns, separator string) {
		checkInvariants(t, file, format.Options{Limits: format.Limits{LineBytes: 300}})
		checkInvariants(t, file, format.Options{Columns: columns, Separator: separator})
		checkInvariants(t, file, format.Options{Layout: "lists", Separator: separator})
	})
}

func FuzzJSON(f *testing.F) {
	f.Add(`"user":1,"x":[{"item":[2,3],"y":4},{}],"message":"{\"user\":1,\"item\":2}"}`)
	f.Add(`"user":"\ud83d\ude00","item":1e3,"x":[{}]}` + "\n" + object)
	f.Add("\"user\":1,\r\n\"item\":2,\"rating\":null},[],3]")
	f.Fuzz(func(t *testing.T, body string) {
		o := format.Options{Limits: format.Limits{LineBytes: 300, Nesting: 4}}
		checkInvariants(t, "{"+body, o)
		checkInvariants(t, "[{"+body, o)

		o.Columns = "user:user,item:x.item,rating:x.y"
		checkInvariants(t, "{"+body, o)
		checkInvariants(t, "[{"+body, o)
	})
}

func FuzzValues(f *testing.F) {
	f.Add("4,5", "1700000000123.5", "", "")
	f.Add("-1e3", "2024-03-01 12:00:00+02", "", "Asia/Shanghai")
	f.Add("0x1", "1/3/24", "%d/%m/%y", "-05:00")
	f.Fuzz(func(t *testing.T, rating, when, timeFormat, zone string) {
		checkInvariants(t, "user\titem\trating\ttime\nu\ti\t"+rating+"\t"+when,
			format.Options{TimeFormat: timeFormat, Timezone: zone})
	})
}

// checkKinds reads a file as a catalog, as dishes and as texts: what comes out is storable.
func checkKinds(t *testing.T, file string, o format.Options) {
	t.Helper()
	o.Limits = format.Limits{LineBytes: 1000, TextBytes: 1000, ExpandedBytes: 1 << 18}
	for _, out := range []outcome{readItems(file, o), readDishes(file, o), readTexts(file, o)} {
		if out.err != nil {
			require.ErrorAs(t, out.err, new(*format.Error))
		}
		for _, record := range out.rows {
			require.True(t, utf8.ValidString(record) && !strings.Contains(record, "\x00"), "%q", record)
		}
	}
}

func FuzzKinds(f *testing.F) {
	f.Add("item,title,genres,hidden,\n1,\"a\\\"\nb\",a|b,yes\n", false)
	f.Add("# a\n1\tb\t2\t\\N\t¥1\t4.5\t1.2万\n", false)
	f.Add(`{"item":1,"categories":["a",2],"hidden":true,"name":"n","text":" a"}`, true)
	f.Add(gzipped("1::a::b|c"), false)
	f.Add(zstdFrame("1::a::b|c"), false)
	f.Fuzz(func(t *testing.T, file string, saysJSON bool) {
		var o format.Options
		if saysJSON {
			o.ContentType = "application/json"
		}
		checkKinds(t, file, o)
	})
}

func FuzzAmounts(f *testing.F) {
	f.Add("$1,200.50", "4.5分", "月售1.2万+")
	f.Add("1.200,5 €", "", "1 200")
	f.Fuzz(func(t *testing.T, price, rating, sales string) {
		inRange := collect(format.ReadDishes, func(d *format.Dish) string {
			require.True(t,
				d.Price >= 0 && d.Price <= 1e12 && d.Rating >= 0 && d.Rating <= 1e15 && d.Sales >= 0 && d.Sales <= 1e12,
				d)
			return ""
		})
		inRange("dish_id\tshop_id\tprice\trating\tsales\nd\tr\t"+price+"\t"+rating+"\t"+sales, format.Options{})
	})
}

func FuzzParquet(f *testing.F) {
	f.Add(parquetOf(f, storedItem{1, []string{"a", "b"}, true}, storedItem{Item: 2}))
	f.Fuzz(func(t *testing.T, file string) { checkKinds(t, file, format.Options{}) })
}

func FuzzSheet(f *testing.F) {
	book := newBook(f).row("Sheet1", "A1", "item", "title", time.Unix(0, 0).UTC()).file()
	f.Add(`<row r="1"><c r="B1" t="s"><v>0</v></c></row><row><c s="1"><v>4.5</v></c><c><v>12345678901234567</v></c></row>`)
	f.Fuzz(func(t *testing.T, sheetData string) {
		sheet := "<worksheet><sheetData>" + sheetData + "</sheetData></worksheet>"
		checkKinds(t, withSheetXML(t, book, func(string) string { return sheet }), format.Options{})
	})
}

// FuzzEveryKind reads a file as an inspection does, which also runs the code that surveys a file and gives advice on it.
func FuzzEveryKind(f *testing.F) {
	f.Add("Name,Email,Lineitem name,Lineitem quantity\n#1,,Mug,1\n")
	f.Add("1,2,3,pv,1700000000\n1,3\n\"a\nb,c,d,e,f,g,h\n")
	f.Add(`{"user_pseudo_id":1,"event_name":"a","items":[{"item_id":2}],"payload":{}}`)
	f.Fuzz(func(t *testing.T, file string) {
		sample, err := format.TakeSample(strings.NewReader(file), format.Options{TempDir: t.TempDir()})
		if err == nil {
			sample.Look()
			sample.Close()
		}

		for _, err := range []error{
			err, survey(format.ReadRatings, file), survey(format.ReadEvents, file),
			survey(format.ReadItems, file), survey(format.ReadDishes, file),
		} {
			if err != nil {
				require.ErrorAs(t, err, new(*format.Error))
			}
		}
	})
}

func survey[T any](read func(io.Reader, format.Options, format.Sink[T]) (format.Layout, error), file string) error {
	_, err := read(strings.NewReader(file), format.Options{}, format.Sink[T]{
		Record: func(int, *T) error { return nil },
		Bad:    func(format.RowError) error { return nil },
		Note:   func(string) {},
		Survey: func(format.Survey) {},
	})
	return err
}
