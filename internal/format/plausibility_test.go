package format_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/format"
)

// madeUp returns 200 rows of made-up cells, in which each word in braces stands for a sort of column.
func madeUp(row string) string {
	random := rand.New(rand.NewPCG(1, 2))
	words := []string{"tea", "jam", "whole milk", "rice", "flour", "salt", "rolls/buns", "eggs"}

	var file strings.Builder
	for i := range 200 {
		several := func(separator string, cell func() string) string {
			cells := make([]string, 1+random.IntN(6))
			for i := range cells {
				cells[i] = cell()
			}
			return strings.Join(cells, separator)
		}
		number := func() string { return fmt.Sprint(100 + random.IntN(300)) }
		word := func() string { return words[random.IntN(len(words))] }
		basket := several(",", word)

		file.WriteString(regexp.MustCompile(`\{\w+\}`).ReplaceAllStringFunc(row, func(sort string) string {
			return map[string]string{
				"{row}": fmt.Sprint(i), "{user}": fmt.Sprint(1000 + i/5), "{item}": number(), "{word}": word(),
				"{rating}": fmt.Sprint(1 + random.IntN(5)), "{count}": fmt.Sprint(20 + random.IntN(9000)),
				"{unix}": fmt.Sprint(1_700_000_000 + 30*i), "{clock}": fmt.Sprint(30 * i), "{type}": []string{"pv", "cart", "buy"}[i%3],
				"{date}": fmt.Sprintf("2023-11-%02d", 1+i%28), "{slashed}": fmt.Sprintf("11/%d/2023", 1+i%28),
				"{fraction}": fmt.Sprintf("%.4f", 30+random.Float64()), "{session}": fmt.Sprint("s", i/3),
				"{words}": basket, "{padded}": basket + strings.Repeat(",", 6-strings.Count(basket, ",")),
				"{items}": several(" ", number), "{commas}": several(",", number),
			}[sort]
		}))
		file.WriteString("\n")
	}
	return file.String()
}

type kindReader = func(string, format.Options) outcome

func readRatings(file string, o format.Options) outcome { return readFrom(strings.NewReader(file), o) }

// follow returns the options that the first advice in a message gives.
func follow(message string) (o format.Options) {
	advice := regexp.MustCompile(`(columns|layout)=(\S+)(?: with time_format=(\S+))?`).FindStringSubmatch(message)
	if advice[1] == "layout" {
		return format.Options{Layout: advice[2]}
	}
	return format.Options{Columns: advice[2], TimeFormat: advice[3]}
}

func TestImplausibleFilesAreRefusedWithAdviceThatWorks(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		read                kindReader
		header, row, advice string
	}{
		"a category for the time":      {readEvents, "", "{user},{item},{count},{type},{unix}", "columns=user:1,item:2,type:4,time:5"},
		"ratings as events":            {readEvents, "", "{user}\t{item}\t{rating}\t{unix}", "columns=user:1,item:2,time:4"},
		"counts as events":             {readEvents, "", "{user},{item},{count}", "columns=user:1,item:2"},
		"a type for the ID":            {readEvents, "", "{user},{item},{unix},{type}", "columns=user:1,item:2,time:3,type:4"},
		"a session for the ID":         {readEvents, "", "{user},{item},{unix},{session}", "columns=user:1,item:2,time:3"},
		"the time second":              {readEvents, "", "{user},{date},214536{item},0", "columns=user:1,time:2,item:3"},
		"check-ins":                    {readRatings, "", "{user}\t{date}\t{fraction}\t{fraction}\t{item}", "columns=user:1,time:2,item:5"},
		"a category before the rating": {readRatings, "", "{user} {item} {count} {rating} {unix}", "columns=user:1,item:2,rating:4,time:5"},
		"the time before the rating":   {readRatings, "", "{user},{item},{unix},{rating}", "columns=user:1,item:2,time:3,rating:4"},
		"dates that need a format":     {readRatings, "", "{slashed},{user},{item}", "columns=time:1,user:2,item:3 with time_format=%m/%d/%Y"},
		"a type for the item":          {readEvents, "", "{user},{type},{unix},{item}", "columns=user:1,type:2,time:3,item:4"},
		"a time for the user":          {readRatings, "", "{unix},{user},{item}", "columns=time:1,user:2,item:3"},
		"the numbers of rows":          {readRatings, "", "{row},{user},{item},{rating}", "columns=user:2,item:3,rating:4"},
		"a frame without names":        {readRatings, ",0,1,2\n", "{row},{user},{item},{rating}", "columns=user:2,item:3,rating:4"},
		"a frame's lists":              {readRatings, "tid,items\n", "{row},\"['{word}']\"", "layout=lists"},
		"lists with spaces":            {readRatings, "", "u{row},\"{word}, {word}, {word}\"", "layout=lists"},
		"products first":               {readRatings, "", "B00X{item}ABC,A{user},{rating},{unix}", "columns=item:1,user:2,rating:3,time:4"},
		"dates as categories":          {readItems, "", "{row}|{word}|{date}||0|1", "columns=item:1,title:2"},
		"baskets":                      {readRatings, "", "{words}", "layout=baskets"},
		"padded baskets":               {readEvents, "", "{padded}", "layout=baskets"},
		"baskets of numbers":           {readRatings, "", "{items}", "layout=baskets"},
		"sessions of one length":       {readRatings, "", "{item},{item},{item},{item},{item}", "layout=baskets"},
		"lists":                        {readEvents, "", "{row} {items}", "layout=lists"},
		"lists in one cell":            {readRatings, "", "u{row}\t{commas}", "layout=lists"},
		"numbered columns":             {readRatings, "Item 1,Item 2,Item 3,Item 4,Item 5,Item 6,Item 7\n", "{padded}", "layout=baskets"},
		"unknown names": {
			readRatings, "Kunde;Artikel;Bewertung;Datum\n", "{user};{item};{rating};{date}",
			"columns=user:Kunde,item:Artikel,rating:Bewertung,time:Datum",
		},
		"names with digits": {
			readRatings, "Line 1,Customer No,Tax 1 Name,Product Code\n", "{row},{user},{word},{item}", "columns=user:customerno,item:productcode",
		},
		"Chinese names":       {readRatings, "会员号,产品编号,打分（1-5）\n", "{user},{item},{rating}", "columns=user:会员号,item:产品编号,rating:3"},
		"an index of a frame": {readEvents, ",who,what\n", "{row},{user},{item}", "columns=user:who,item:what"},
		"two users":           {readRatings, "session_id,user_id,item_id\n", "{session},{user},{item}", "columns=user:user_id,item:item_id"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file := c.header + madeUp(c.row)

			refused := c.read(file, format.Options{})
			require.ErrorAs(t, refused.err, new(*format.Error))
			assert.Empty(t, refused.rows)
			require.Regexp(t, `^[^=]*(header=false[^=]*)?`+regexp.QuoteMeta(c.advice)+`( |$)`, refused.err.Error())

			followed := c.read(file, follow(refused.err.Error()))
			require.NoError(t, followed.err)
			assert.Empty(t, followed.messages)
			assert.GreaterOrEqual(t, len(followed.rows), 200)
			assert.Equal(t, c.header != "", followed.layout.Header)
		})
	}
}

func TestFilesThatNoParameterSuitsAreRefusedForTheirCause(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		read        kindReader
		file, cause string
	}{
		"duplicates":                    {readRatings, madeUp("shop,2024,{item}"), "199 of its first 200 rows would be dropped"},
		"ratings as items":              {readItems, madeUp("{user},{item},{rating}"), "the title would be numbers"},
		"shops as dishes":               {readDishes, madeUp("{row},{word},{word},4.{rating},{item},6,20,35"), "the restaurant_name would be numbers"},
		"mixed separators":              {readRatings, madeUp("{user} {item} {rating}\t{count}"), "several numbers"},
		"blocks":                        {readEvents, "544:\n" + madeUp("{user},{rating},{date}"), "heading"},
		"padding":                       {readRatings, madeUp("{item},{item},{item},-1,-1\n{item},{item},-1,-1,-1"), "missing=-1"},
		"baskets that are mostly pairs": {readRatings, "tea,jam,rice\njam,tea,salt\n" + madeUp("{word},{word}"), "layout=baskets"},
		"a few baskets of numbers":      {readEvents, "1025\n1509,2376,657,1697\n2520,511,1228,824\n4756\n2348,945,3018\n441,77\n", "layout="},
		"baskets with a book":           {readRatings, "book,tea,jam\ntea,jam,book\njam,book\ntea\n", "layout=baskets"},
		"a matrix":                      {readRatings, madeUp("{row}" + strings.Repeat(",{rating}", 12)), "matrix"},
		"prose":                         {readItems, madeUp("We were out of {word} again that day. {words}"), "prose"},
		"a log":                         {readRatings, `1.2.3.4 - - [01/Mar/2024:13:00:01 +0100] "GET /p/7 HTTP/1.1" 200 6 "-" "-"`, "item_pattern=^/p/("},
		"a list of products":            {readRatings, "movieId,title,genres\n1,Heat,Crime\n", "none looks like the user"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			assert.ErrorContains(t, c.read(c.file, format.Options{}).err, c.cause)
		})
	}
}

func TestPlausibleFilesAreReadByPosition(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		read kindReader
		row  string
	}{
		"pairs":                         {readRatings, "{user},{item}"},
		"pairs of words":                {readRatings, "{word},{word}"},
		"addresses":                     {readEvents, "10.0.{rating}.{item},{item},{unix}"},
		"codes with hyphens and points": {readRatings, "54-{rating}0-10,2011.{count},{rating}"},
		"titles that start with dates":  {readItems, "{row},{date} Daily news"},
		"a few users' log":              {readRatings, "u{rating},i{rating},{rating},{unix},web"},
		"counts":                        {readRatings, "{user}\t{item}\t{count}"},
		"spare columns":                 {readRatings, "{user},{item},{rating},{unix},{word},{count}"},
		"empty times":                   {readRatings, "{user},{item},{rating},,{word}"},
		"one row over and over":         {readRatings, "u,i,1"},
		"a time for each basket":        {readRatings, "{date},{item}"},
		"titles with commas":            {readRatings, "{user}\t{word}, The"},
		"events":                        {readEvents, "{user},{item},{unix},e{row},{type}"},
		"retried events":                {readEvents, "{user},7,{unix},{user}"},
		"seconds from the start":        {readEvents, "{user},{item},{clock}"},
		"numbered categories":           {readItems, "{row},{word},{count}"},
		"a catalog of IDs":              {readItems, "{row}"},
		"dishes with spare column":      {readDishes, "{row},{word},{user},{word},{fraction},{rating},{count},{date}"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			out := c.read(madeUp(c.row), format.Options{})
			require.NoError(t, out.err)
			assert.Empty(t, out.messages)
			assert.Len(t, out.rows, 200)
		})
	}

	t.Run("repeats that are expected", func(t *testing.T) {
		t.Parallel()
		assert.NoError(t, readRatings(madeUp("shop,2024,{item}"), format.Options{ExpectsRepeats: true}).err)
	})

	t.Run("a table with many broken rows", func(t *testing.T) {
		t.Parallel()

		out := readRatings(madeUp("{user},{item},{rating}\n{user},{item},{rating}\n{user},{item},{rating}\n{user}\n{user},{item}"), format.Options{})
		require.NoError(t, out.err)
		assert.Len(t, out.messages, 400)
	})
}

func TestAHeaderIsNeverData(t *testing.T) {
	t.Parallel()
	for header, row := range map[string]string{
		"col1,col2,col3":            "{user},{item},{rating}",
		"uid_v2,sku_2024,r1":        "{user},{item},{rating}",
		"who:token,what:token":      "{user},{item}",
		"买家昵称,宝贝标题":                 "{word},{word}",
		"Customer Name,Product #":   "{word},{word}",
		"店铺id,配送费（元）,2023":          "{user},{item},{count}",
		"user,thing,2023,2024":      "{user},{item},{count},{count}",
		"src:token,dst:token":       "{word},{word}",
		"用户名,电影名":                   "{word},{word}",
		"V1,V2,V3":                  "u{user},i{item},{rating}",
		"0,1":                       "{user},{word}",
		"0,1,2,3":                   "{user},{item},{rating},{unix}",
		"Who (hashed),What [raw],%": "{user},{item},{rating}",
	} {
		t.Run(header, func(t *testing.T) {
			t.Parallel()
			file := header + "\n" + madeUp(row)

			assert.ErrorContains(t, readRatings(file, format.Options{}).err, "looks like a header")
			assert.Len(t, readRatings(file, format.Options{Columns: "user:1,item:2"}).rows, 200)

			assert.Len(t, readRatings("Export\n"+file, format.Options{Columns: "user:1,item:2"}).rows, 200)

			// In joined files, the header comes again.
			joined := readRatings(header+"\n"+file, format.Options{Columns: "user:1,item:2"})
			assert.Equal(t, []string{"the row repeats the header; remove it, or upload joined files one by one"}, joined.messages)
		})
	}

	runCases(t, []readCase{
		{name: "a second header", file: "user,item\n用户ID,商品ID\nu,i\n", want: rows("2: bad", "3: u/i=1")},
		{name: "numbered names are data", file: "user1,item1\nuser2,item2\nuser3,item1\n", want: rows("1: user1/item1=1", "2: user2/item2=1", "3: user3/item1=1")},
		{name: "so are Chinese ones", file: "用户甲,商品乙\n用户乙,商品丙\n用户丙,商品乙\n", want: rows("1: 用户甲/商品乙=1", "2: 用户乙/商品丙=1", "3: 用户丙/商品乙=1")},
		{name: "so are words above codes", file: "old,oldest,5\nu1,i1,4\nu2,i2,3\n", want: rows("1: old/oldest=5", "2: u1/i1=4", "3: u2/i2=3")},
		{name: "so is a slug with its title", file: "tea-time,Tea Time\nmug,Mug\ncup,Cup\n", want: rows("1: tea-time/Tea Time=1", "2: mug/Mug=1", "3: cup/Cup=1")},
		{name: "so is a tester", file: "test_user,test_item\nbo,pen\ncy,ink\n", want: rows("1: test_user/test_item=1", "2: bo/pen=1", "3: cy/ink=1")},
		{name: "so is a guest", file: "guest_user,5,4\n1,6,3\n2,7,5\n", want: rows("1: guest_user/5=4", "2: 1/6=3", "3: 2/7=5")},
		{name: "so is a code above numbers", file: "ann,B00005N7P0\nbo,1550\ncy,1551\n", want: rows("1: ann/B00005N7P0=1", "2: bo/1550=1", "3: cy/1551=1")},
	})
}

func TestWhatLooksUnintendedIsNoted(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ file, note string }{
		"NA":                {"user,item\nNA,a\nann,b\nNA,c\n", `The user of 2 rows is "NA", first on line 2`},
		"a null session":    {`{"user":"u","item":"a","session":"null"}`, "missing=null"},
		"lists as items":    {"user,item\n" + madeUp("u{row},{word}|{word}"), "layout=lists"},
		"floats as IDs":     {"user,item\n17850.0,a\n", `"17850.0" on line 2`},
		"small times":       {"user,item,time\nu,a,500\n", "about 1970"},
		"an unread time":    {"user,item,shipped\nu,a,2024-02-01\n", "give columns=user:user,item:item,time:shipped"},
		"baskets of two":    {"tea,jam\njam,rice\nrice,tea\n", "layout=baskets"},
		"untyped orders":    {"order_id,item\n1,a\n", "type=purchase"},
		"an unfit new name": {"user,item,order_date\nu,a,soon\n", "The time of 1 row could not be read"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			out := readEvents(c.file, format.Options{})
			require.NoError(t, out.err)
			assert.Empty(t, out.messages)
			require.Len(t, out.notes, 1)
			assert.Contains(t, out.notes[0], c.note)
		})
	}
}

func TestIgnoredColumns(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		file    string
		options format.Options
		want    []string
	}{
		"none":               {file: "user,item,\nu,a,\n", want: []string{}},
		"by name":            {file: "shop,user,item,,note\nx,u,a,y,\n", want: []string{"shop", "4", "note"}},
		"by position":        {file: "u,a,x,y\n", options: format.Options{Columns: "user:1,item:3"}, want: []string{"2", "4"}},
		"keys of any object": {file: `{"user":1,"item":2,"a":{"b":1}}` + "\n" + `{"user":1,"item":2,"c":3}`, want: []string{"a", "c"}},
		"beside a path": {
			file: `{"u":1,"e":[{"i":2,"x":3}],"y":4}`, options: format.Options{Columns: "user:u,item:e.i"}, want: []string{"e.x", "y"},
		},
		"in a workbook": {file: newBook(t).row("Sheet1", "A1", "user", "item", "note").row("Sheet1", "A2", 1, 2, 3).file(), want: []string{"note"}},
		"in Parquet":    {want: []string{"Note"}, file: parquetOf(t, struct{ User, Item, Note string }{"u", "a", "x"})},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			out := readRatings(c.file, c.options)
			require.NoError(t, out.err)
			assert.Equal(t, c.want, out.layout.IgnoredColumns)
		})
	}
}
