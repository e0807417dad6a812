package format_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/internal/property"
)

// typedItems is a catalog that was read, with each row as `id/title name=value …`, and each value as JSON of the type that
// its column suggests. A cell with a problem is written name=!.
type typedItems struct {
	rows, notes []string
	err         error
}

func readTypedItems(t require.TestingT, file string, o format.Options) (out typedItems) {
	parser, err := format.NewPropertyParser(o.TimeFormat, o.Timezone)
	require.NoError(t, err)

	var cells [][]format.Property
	evidence := map[string]*format.TypeEvidence{}

	_, out.err = format.ReadItems(strings.NewReader(file), o, format.Sink[format.Item]{
		Record: func(_ int, item *format.Item) error {
			out.rows = append(out.rows, strings.TrimSuffix(fmt.Sprintf("%s/%s", item.ID, item.Title), "/"))
			cells = append(cells, slices.Clone(item.Properties))

			for _, cell := range item.Properties {
				if evidence[cell.Name] == nil {
					evidence[cell.Name] = &format.TypeEvidence{}
				}
				parser.Observe(evidence[cell.Name], cell, item.ID)
			}
			return nil
		},
		Bad: func(e format.RowError) error {
			out.rows = append(out.rows, "bad "+e.Column)
			cells = append(cells, nil)
			return nil
		},
		Note: func(note string) { out.notes = append(out.notes, note) },
	})

	for i, row := range cells {
		for _, cell := range row {
			column := evidence[cell.Name]
			decimalComma, _ := column.ChooseDecimalMark(column.DecimalMarks())

			value, _ := parser.Parse(cell, column.Type(), decimalComma)
			text := string(property.AppendJSON(nil, value))
			if cell.Problem != "" {
				text = "!"
			}
			out.rows[i] += " " + cell.Name + "=" + text
		}
	}

	return out
}

func TestWhichColumnsAreProperties(t *testing.T) {
	t.Parallel()

	for _, c := range []struct{ name, columns, file, want, note string }{
		{"spare columns", "", "sku,name, Unit Price ,颜色\na,Tea,1,红\n", `a/Tea Unit Price=1 颜色="红"`, ""},
		{"own names win", "", "ID,name,item,title\n7,x,a,Tea\n", `a/Tea source_id=7 name="x"`, ""},
		{"own names win in JSON", "", `[{"id": 7, "name" : ["x"], "item": "a", "title": "Tea"}]`, `a/Tea source_id=7 name=["x"]`, ""},
		{"aliases alone in JSON", "", `{"id": 7, "name": "Tea", "on": true}`, `7/Tea on=true`, ""},
		{"two aliases in JSON", "", `{"id": 7, "sku": "a"}`, "bad item", ""},
		{"a wrapped header", "", "item,\"Unit\nPrice\"\na,1\n", "a Unit Price=1", ""},
		{"an object", "", `{"item": "a", "properties": {"id": 1, "name": "x", "title": 2}}`, `a source_id=1 name="x"`, `key "title" was not read`},
		{"an object as text", "", "item,properties\na,\"{\"\"size\"\": 1}\"\n", "a size=1", ""},
		{"no object", "", `{"item": "a", "properties": [1]}`, "a", "not a JSON object"},
		{"odd values", "", `{"item": "a", "o": {}, "l": [[1]], "s": "\ud800", "e": [null, " "]}`, "a o=! l=! s=! e=null", ""},
		{"a long list", "", `{"item": "a", "l": [` + strings.Repeat("1,", 1000) + "1]}", "a l=!", ""},
		{"a repeated name", "", "item,size,size\na,1,2\n", "a size=1", "Column 3"},
		{"no name", "", ",item,size\n0,a,1\n", "a size=1", "the name is empty"},
		{"no name and no values", "", "item,size,\na,1,\n", "a size=1", ""},
		{"a long name", "", "item," + strings.Repeat("n", 129) + "\na,1\n", "a", "128 bytes"},
		{"no header", "", "1,Tea,drinks,0,4.5\n", "1/Tea", "no header"},
		{"positions", "item:1,price:3", "1,Tea,4.5\n", "1 price=4.5", ""},
		{"only those named", "item:code,price:unit price", "code,UnitPrice,size\na,1,2\n", "a price=1", ""},
		{"one column twice", "item:code,code:code", "code\n07\n", `07 code="07"`, ""},
		{"the rest", "item:sku,*", "id,sku,title,name\n7,a,Tea,x\n", `a/Tea source_id=7 name="x"`, ""},
		{"the rest in JSON", "item:sku,cost:p,*", `{"id": 7, "sku": "a", "title": "Tea", "p": 1}`, `a/Tea source_id=7 cost=1`, ""},
		{"the rest with the item", "label:title,*", "sku,title\na,Tea\n", `a label="Tea"`, ""},
		{"the rest by position", "item:2,label:3,*", "item,code,title\nx,a,Tea\n", `a label="Tea"`, "no property may be named"},
		{"the rest with a lone alias", "item:sku,*", "id,sku,name\n7,a,Tea\n", `a/Tea source_id=7`, ""},
		{"the rest with a lone alias in JSON", "item:id,*", `{"id": 7, "sku": "a", "name": "Tea"}`, `7/Tea sku="a"`, ""},
		{"the rest with a lone alias by position", "item:1,*", "dealId,name\n7,Tea\n", `7/Tea`, ""},
		{"the rest with two aliases", "item:sku,*", "sku,genre,tags\na,x,y\n", `a genre="x" tags="y"`, ""},
		{"the rest with two aliases in JSON", "item:sku,*", `{"sku": "a", "genre": "x", "tags": ["y"]}`, `a genre="x" tags=["y"]`, ""},
		{"only the rest", "*", "sku,size\na,1\n", "a size=1", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()

			out := readTypedItems(t, c.file, format.Options{Columns: c.columns})
			require.NoError(t, out.err)
			assert.Equal(t, rows(c.want), out.rows)

			if c.note == "" {
				assert.Empty(t, out.notes)
			} else {
				require.Len(t, out.notes, 1)
				assert.Contains(t, out.notes[0], c.note)
			}
		})
	}
}

func TestColumnsOfPropertiesThatAreRefused(t *testing.T) {
	t.Parallel()

	for _, c := range []struct {
		name, columns, file string
		kind                format.ErrorKind
		code                string
	}{
		{"two aliases", "", "id,sku\n1,a\n", format.Unusable, "ambiguous_columns"},
		{"a missing name", "item:sku,price:cost", "sku,size\na,1\n", format.Unusable, "missing_column"},
		{"a missing position", "item:1,price:3", "a,1\n", format.Unusable, "missing_column"},
		{"a missing key", "item:sku,price:cost", `{"sku": "a"}`, format.Unusable, "missing_column"},
		{"no item", "price:2,*", "a,1\n", format.Unusable, "missing_column"},
		{"a name twice", "item:1,price:2,price:3", "a,1,2\n", format.BadOption, "invalid_columns"},
		{"no name", "item:1,:2", "a,1\n", format.BadOption, "invalid_columns"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()

			_ = requireError(t, readTypedItems(t, c.file, format.Options{Columns: c.columns}).err, c.kind, c.code)
		})
	}
}

func TestAnAmbiguousItemGetsAdviceThatWorks(t *testing.T) {
	t.Parallel()

	for name, c := range map[string]struct{ file, first, second string }{
		"a header":        {"id,sku,name\n7,a,Tea\n", "item:id,*", "item:sku,*"},
		"a space":         {"id,Stock Code,name\n7,a,Tea\n", "item:id,*", "item:stockcode,*"},
		"a repeated name": {"sku,sku,name\n7,a,Tea\n", "item:1,*", "item:2,*"},
		"JSON":            {`{"id": 7, "movieId": "a", "name": "Tea"}`, "item:id,*", "item:movieId,*"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			_, err := format.ReadItems(strings.NewReader(c.file), format.Options{}, format.Sink[format.Item]{
				Record: func(int, *format.Item) error { return nil },
				Bad:    func(e format.RowError) error { return errors.New(e.Message) },
			})
			require.ErrorContains(t, err, "columns="+c.first+" or columns="+c.second)

			assert.Regexp(t, "^7/Tea ", readTypedItems(t, c.file, format.Options{Columns: c.first}).rows[0])
			assert.Regexp(t, "^a/Tea ", readTypedItems(t, c.file, format.Options{Columns: c.second}).rows[0])
		})
	}
}

func TestAllOfAColumnsCellsDecideItsType(t *testing.T) {
	t.Parallel()

	// Cells and values are parted by ¦. Cells that start with "json:" are JSON values, and the others delimited text.
	for name, c := range map[string]struct{ cells, want, timeFormat string }{
		"numbers":           {cells: "1¦-0.5¦2e3¦.5¦0¦-0¦１２", want: "1¦-0.5¦2000¦0.5¦0¦0¦12"},
		"prices":            {cells: "$1,200.50¦-$5¦18.5元¦5 €¦USD 3¦1,200", want: "1200.5¦-5¦18.5¦5¦3¦1200"},
		"decimal commas":    {cells: "4,5¦1.200¦1,250¦1.234,5¦1 234,5", want: "4.5¦1200¦1.25¦1234.5¦1234.5"},
		"missing numbers":   {cells: `1¦NA¦null¦\N¦#DIV/0!¦-`, want: "1¦null¦null¦null¦null¦null"},
		"a leading zero":    {cells: "12¦007", want: `"12"¦"007"`},
		"a long integer":    {cells: "1¦9007199254740993", want: `"1"¦"9007199254740993"`},
		"codes":             {cells: "US12¦CN100", want: `"US12"¦"CN100"`},
		"telephones":        {cells: "+4930123", want: `"+4930123"`},
		"addresses":         {cells: "10.0.0.1¦1,2,3", want: `"10.0.0.1"¦"1,2,3"`},
		"North America":     {cells: "NA", want: `"NA"`},
		"booleans":          {cells: "TRUE¦no¦1¦n/a", want: "true¦false¦true¦null"},
		"both letters":      {cells: "Y¦N", want: "true¦false"},
		"one letter":        {cells: "F¦F", want: `"F"¦"F"`},
		"dates":             {cells: "2024-03-01¦Mar 2, 2024", want: `"2024-02-29T16:00:00Z"¦"2024-03-01T16:00:00Z"`},
		"unclear dates":     {cells: "01/03/2024", want: `"01/03/2024"`},
		"a pattern":         {cells: "20240301¦2024-03-02", want: `"2024-02-29T16:00:00Z"¦"2024-03-01T16:00:00Z"`, timeFormat: "%Y%m%d"},
		"Unix times":        {cells: "1709251200", want: "1709251200", timeFormat: "unix"},
		"lists":             {cells: "NA¦EU|US|¦[1, true]¦['a', \"b's\"]", want: `["NA"]¦["EU","US"]¦["1","true"]¦["a","b's"]`},
		"a cast":            {cells: "Ann B. Cole|Dan Eng", want: `["Ann B. Cole","Dan Eng"]`},
		"a spaced pipe":     {cells: "Mug | blue", want: `"Mug | blue"`},
		"descriptions":      {cells: "A mug for tea¦Sizes S|M", want: `"A mug for tea"¦"Sizes S|M"`},
		"Chinese prose":     {cells: "这是一个很好用的杯子|适合喝茶和咖啡", want: `"这是一个很好用的杯子|适合喝茶和咖啡"`},
		"brackets":          {cells: "[new]", want: `"[new]"`},
		"quoted codes":      {cells: `json:"12"¦"13"`, want: `"12"¦"13"`},
		"quoted prices":     {cells: `json:"19.99"¦"5"`, want: "19.99¦5"},
		"partly quoted":     {cells: `json:1.125¦"5"¦""`, want: "1.125¦5¦null"},
		"a quoted pipe":     {cells: `json:"a|b"`, want: `"a|b"`},
		"an array and more": {cells: `json:["a"]¦"b|c"¦1`, want: `["a"]¦["b","c"]¦["1"]`},
		"a long JSON ID":    {cells: "json:9007199254740993", want: `"9007199254740993"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			file, row := "item\tp\n", "a\t%s\n"
			cells, isJSON := strings.CutPrefix(c.cells, "json:")
			if isJSON {
				file, row = "", `{"item": "a", "p": %s}`+"\n"
			}
			for cell := range strings.SplitSeq(cells, "¦") {
				file += fmt.Sprintf(row, cell)
			}

			out := readTypedItems(t, file, format.Options{TimeFormat: c.timeFormat, Timezone: "+08:00"})
			require.NoError(t, out.err)
			assert.Equal(t, c.want, strings.ReplaceAll(strings.Join(out.rows, "¦"), "a p=", ""))
		})
	}

	t.Run("the last of many", func(t *testing.T) {
		t.Parallel()

		out := readTypedItems(t, "item,p\n"+strings.Repeat("a,1\n", 5000)+"b,1A\n", format.Options{})
		assert.Equal(t, `a p="1"`, out.rows[0])
	})
}

func TestPropertiesInAWorkbook(t *testing.T) {
	t.Parallel()

	file := newBook(t).row("Sheet1", "B2", "item", "price", "sale", "since", "zip").
		row("Sheet1", "B3", "a", 4.5, true, time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC), 1234).style("F3", "00000").
		row("Sheet1", "B4", "b", 1).file()

	assert.Equal(t, rows(`a price=4.5 sale=true since="2024-03-01T00:00:00Z" zip="01234"`, "b price=1 sale=null since=null zip=null"),
		readTypedItems(t, file, format.Options{TimeFormat: "%d/%m/%Y"}).rows)
}

func TestAWorkbooksNumbersDoNotFollowTheDecimalMarkOfItsTexts(t *testing.T) {
	t.Parallel()

	file := newBook(t).row("Notes", "A1", "made by", "the shop").
		row("Stock", "B2", "item", "weight").row("Stock", "B3", "a", 1.125).row("Stock", "B4", "b", 2).
		row("Stock", "B6", "c", "4,5").row("Stock", "B7", "d", "1.125").row("Stock", "B9", "e", 2.375).file()
	want := rows("a weight=1.125", "b weight=2", "c weight=4.5", "d weight=1125", "e weight=2.375")

	assert.Equal(t, want, readTypedItems(t, file, format.Options{}).rows)
	assert.Equal(t, want, readTypedItems(t, file, format.Options{Columns: "item:item,*"}).rows)
}

func TestPropertiesInParquet(t *testing.T) {
	t.Parallel()

	type box struct {
		Width int `parquet:"width"`
	}
	type item struct {
		Item    string         `parquet:"item"`
		Code    string         `parquet:"code"`
		Price   int64          `parquet:"price,decimal(3:10)"`
		Weight  float64        `parquet:"weight"`
		Sale    bool           `parquet:"sale"`
		Since   int32          `parquet:"since,date"`
		Sizes   []int          `parquet:"sizes,list"`
		Photo   []byte         `parquet:"photo"`
		Box     box            `parquet:"box"`
		Counts  map[string]int `parquet:"counts"`
		Members box            `parquet:"properties"`
	}
	file := parquetOf(t,
		item{Item: "a", Code: "1.5", Price: 1125, Weight: math.NaN(), Since: 19783, Sizes: []int{1, 2}, Photo: []byte{0xff}, Members: box{3}},
		item{Item: "b", Weight: 1e20, Sale: true, Sizes: make([]int, 9000), Photo: bytes.Repeat([]byte("x"), 2<<20)})

	out := readTypedItems(t, file, format.Options{})
	require.NoError(t, out.err)
	assert.Equal(t, rows(
		`a code="1.5" price=1.125 weight=null sale=false since="2024-03-01T00:00:00Z" sizes=["1","2"] photo=! width=3`,
		`b code=null price=0 weight=100000000000000000000 sale=true since="1970-01-01T00:00:00Z" sizes=! photo=! width=0`,
	), out.rows)
	require.Len(t, out.notes, 2)
	assert.Contains(t, out.notes[0], `"box" was not read`)
	assert.Contains(t, out.notes[1], `"counts" was not read`)

	t.Run("pages beyond the limit", func(t *testing.T) {
		t.Parallel()

		out := readTypedItems(t, file, format.Options{Columns: "item:item,p:photo,s:sale", Limits: format.Limits{PropertyPageBytes: 1 << 20}})
		assert.Equal(t, rows("a s=false", "b s=true"), out.rows)
		assert.Contains(t, out.notes[0], "too large")
	})

	t.Run("a damaged column", func(t *testing.T) {
		t.Parallel()

		opened, err := parquet.OpenFile(strings.NewReader(file), int64(len(file)))
		require.NoError(t, err)
		chunk := opened.Metadata().RowGroups[0].Columns[1].MetaData

		damaged := []byte(file)
		damaged[chunk.DataPageOffset+chunk.TotalCompressedSize-1] ^= 0xff

		out := readTypedItems(t, string(damaged), format.Options{Columns: "item:item,code:code,s:sale"})
		require.NoError(t, out.err)
		assert.Equal(t, rows("a s=false", "b s=true"), out.rows)
		assert.Contains(t, out.notes[0], "cannot be decoded")
	})
}

var awkwardCell = rapid.OneOf(
	rapid.SampledFrom([]string{"007", "1.50", "$4", "yes", "NA", "2024-03-01", "1995", "a|b", `["x|y"]`, "[]", "|", "1e400", `\N`}),
	rapid.StringMatching(`[-=a1\[]([a1.,|"' \]]{0,5}[a1\]])?`),
)

func TestNoSeriesOfConversionsLosesAText(t *testing.T) {
	t.Parallel()

	parser, err := format.NewPropertyParser("", "")
	require.NoError(t, err)

	rapid.Check(t, func(t *rapid.T) {
		original := property.NewText(awkwardCell.Draw(t, "text"))

		value, setAside := original, ""
		for _, to := range rapid.SliceOfN(rapid.ByteMax(byte(property.List)), 0, 5).Draw(t, "types") {
			value, setAside = parser.NewConverter(property.Type(to)).Convert(value, setAside)
			require.Contains(t, []property.Type{0, property.Type(to)}, value.Type())
		}

		value, setAside = parser.NewConverter(property.Text).Convert(value, setAside)
		require.Equal(t, original, value)
		require.Empty(t, setAside)
	})
}

func TestSpelledListsReadBackAsLists(t *testing.T) {
	t.Parallel()

	parser, err := format.NewPropertyParser("", "")
	require.NoError(t, err)

	rapid.Check(t, func(t *rapid.T) {
		var (
			speller  format.ListSpeller
			evidence format.TypeEvidence
		)
		for _, elements := range rapid.SliceOfN(rapid.SliceOfN(awkwardCell, 1, 3), 1, 3).Draw(t, "lists") {
			cell := format.Property{Text: speller.Spell(elements)}
			parser.Observe(&evidence, cell, nil)

			value, _ := parser.Parse(cell, property.List, false)
			require.Equal(t, property.NewList(elements), value)
		}

		require.Equal(t, property.List, evidence.Type())
	})
}

func TestANoteOnUnreadCellsDoesNotLiftTheLimitOnOtherNotes(t *testing.T) {
	t.Parallel()

	// Each of these keys gets a note for its control character, and they are more than the limit of ten.
	var keys strings.Builder
	for i := range 12 {
		fmt.Fprintf(&keys, `"key\u0001%d": 1, `, i)
	}

	out := readTypedItems(t, `{`+keys.String()+`"item": "NA", "category_id": {}}`, format.Options{})

	require.Len(t, out.notes, 11)
	assert.Contains(t, out.notes[10], "The categories of 1 row could not be read")
}
