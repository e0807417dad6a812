package format_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/format"
)

func TestItems(t *testing.T) {
	t.Parallel()
	runKindCases(t, readItems, []readCase{
		{name: "aliases", file: "movieId,title,genres\r\n1,\"Fly, The\", a | b||a\r\n", want: rows("1/Fly, The/[a+b]")},
		{name: "pipes in every row", file: "1,Heat,a|b\n2,Up,c|d\n", want: rows("1/Heat/[a+b]", "2/Up/[c+d]")},
		{name: "more pipes than commas", file: "1,Heat,a|b|c|no\n", want: rows("1/Heat/[a+b+c+no]")},
		{name: "colons", file: "007::\"Fly\", The (1986)::a|b\n", want: rows(`007/"Fly", The (1986)/[a+b]`)},
		{name: "separated by pipes", file: "1|Fly, The|\"a|b\"\n", want: rows("1/Fly, The/[a+b]")},
		{name: "an alias as data", file: "1,Heat,movie\n2,Up,film\n", want: rows("1/Heat/[movie]", "2/Up/[film]")},
		{name: "only IDs", file: "sku\nblue pen\n", want: rows("blue pen")},
		{name: "a title that is an alias", file: "Product\nproduct,name\n1,Pen\n", want: rows("1/Pen")},
		{name: "a title without a header", file: "Spring catalog,,\n,,\n1,Pen,a\n", want: rows("1/Pen/[a]")},
		{name: "dashes below the header", file: "item,title\n-,\n1,Pen\n", want: rows("bad", "1/Pen")},
		{name: "empty cells clear", file: "item,title,categories,hidden\n1,,,\n", want: rows("1//[]/false")},
		{
			name: "flags",
			file: "id,hidden\n1,TRUE\n2,no\n3,1\n4,maybe\n",
			want: rows("1/true", "2/false", "3/true", "bad hidden"),
		},
		{name: "an array in a cell", file: "id\ttags\n1\t[\"a\",\"b\"]\n2\t[new]\n", want: rows("1/[a+b]", "2/[[new]]")},
		{
			name: "JSON",
			file: `[{"item":1,"categories":[" a|b",2,null,"2"],"hidden":true},{"item":2},{"item":3,"categories":"a|b","title":null},{"item":4,"categories":[]}]`,
			want: rows("1/[a|b+2]/true", "2", "3//[a+b]", "4/[]"),
		},
		{
			name: "bad JSON values",
			file: `[{"item":1,"categories":[["a"],"b"]},{"item":1,"title":true},{"item":1,"title":"\u0000"},{"item":1,"categories":["\u0000"]}]`,
			want: rows("bad categories", "bad title", "bad title", "bad categories"),
		},
	})
}

func TestDishes(t *testing.T) {
	t.Parallel()
	runKindCases(t, readDishes, []readCase{
		{
			name: "Hive", file: "1\t\"招牌\"炒饭\t7\t\\N\t\\N\t\\N\t5\n2\t12\" pizza, hot\t7\tJoe\t9.5\t4.5\t1,200\n3\tcut\t7\n",
			want: rows(`1/"招牌"炒饭/7//none/0/5`, `2/12" pizza, hot/7/Joe/9.5/4.5/1200`, "bad"),
		},
		{name: "aliases", file: "月销量,评分,餐厅ID,foodID\n3,4.5,r,d\n", want: rows("d//r//none/4.5/3")},
		{
			name: "JSON",
			file: `{"dish_id":1,"dish_name":"\\N","restaurant_id":2,"price":null,"rating":null,"sales":3}`,
			want: rows(`1/\N/2//none/0/3`),
		},
	})
	_ = requireError(t, readDishes("dish_id,restaurant_id,rating\n1,2,3\n", format.Options{}).err, format.Unusable,
		"missing_column")
}

func TestDishNumbers(t *testing.T) {
	t.Parallel()
	const header = "dish_id\trestaurant_id\tprice\trating\tsales\n"
	dish := func(t *testing.T, price, rating, sales string) string {
		t.Helper()
		out := readDishes(header+"d\tr\t"+price+"\t"+rating+"\t"+sales, format.Options{})
		require.Len(t, out.rows, 1)
		return strings.TrimPrefix(out.rows[0], "d//r//")
	}

	for text, want := range map[string]string{
		"¥18.5": "18.5", "￥ 18.5": "18.5", "18.5元": "18.5", "$1,200.50": "1200.5",
		"1.200,50 €": "1200.5", "18,5": "18.5", "1,200": "1200", "": "none", "N/A": "none",
	} {
		t.Run("price/"+text, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, want+"/1/1", dish(t, text, "1", "1"), text)
		})
	}

	for text, want := range map[string]string{"": "0", "0.0": "0", "-0": "0", "4,5": "4.5", "4.5分": "4.5"} {
		t.Run("rating/"+text, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, "1/"+want+"/1", dish(t, "1", text, "1"), text)
		})
	}

	for text, want := range map[string]string{
		"1,200": "1200", "1000+": "1000", "月售123": "123", "月售：１２３份": "123", "1.2万": "12000",
		"1.13万+": "11300", "123.0": "123", "1e12": "1000000000000",
	} {
		t.Run("sales/"+text, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, "1/1/"+want, dish(t, "1", "1", text), text)
		})
	}

	for _, text := range []string{"-1", "inf", "10-20", "¥", "1,2,3"} {
		t.Run("bad price or rating/"+text, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, "bad price", dish(t, text, "1", "1"), text)
			assert.Equal(t, "bad rating", dish(t, "1", text, "1"), text)
		})
	}

	for _, text := range []string{"", `\N`, "n/a", "-1", "1.5", "1.000", "1,20", "万", "1000000000001"} {
		t.Run("bad sales/"+text, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, "bad sales", dish(t, "1", "1", text), text)
		})
	}
}

func TestTexts(t *testing.T) {
	t.Parallel()
	named := format.Options{Name: "n"}
	records := format.Options{ContentType: "application/x-ndjson", Limits: format.Limits{LineBytes: 30, TextBytes: 100}}
	long := strings.Repeat("宫a\r\n", 40_000)
	const hashOfABC = "ba7816bf8f01cfea414140de5dae2223"
	runKindCases(t, readTexts, []readCase{
		{name: "empty", file: ""},
		{name: "untouched", file: "\ufeff\n a\r\nb\r", options: named, want: rows("n/\n a\r\nb\r")},
		{name: "long", file: long, options: named, want: rows("n/" + long)},
		{name: "like JSON", file: `{"text":"a"}`, options: named, want: rows(`n/{"text":"a"}`)},
		{name: "like HTML", file: "<html>a,b", options: named, want: rows("n/<html>a,b")},
		{name: "unnamed", file: "abc", want: rows(hashOfABC + "/abc")},
		{
			name:    "compressed GBK",
			file:    gzipped("\xb9\xac"),
			options: format.Options{Name: "n", Encoding: "gbk"},
			want:    rows("n/宫"),
		},
		{
			name:    "records",
			file:    `{"name":"a","text":"` + strings.Repeat(" ", 100) + "\"}\n" + `{"text":"abc"}` + "\n" + `{"name":"b"}`,
			options: records,
			want:    rows("a/"+strings.Repeat(" ", 100), hashOfABC+"/abc", "bad text"),
		},
	})

	_ = requireError(t, readTexts(`{"text":"`+strings.Repeat("a", 101)+`"}`, records).err, format.TooLarge, "text_too_long")
	_ = requireError(t, readTexts(strings.Repeat("a", 101), format.Options{Limits: records.Limits}).err,
		format.TooLarge, "text_too_long")
	_ = requireError(t, readTexts("words", records).err, format.Unusable, "invalid_json")
	_ = requireError(t, readTexts("a", format.Options{Name: "\xff"}).err, format.BadOption, "invalid_name")
	assert.Equal(t, 40_001, requireError(t, readTexts(long+"\x00", named).err, format.Unusable, "invalid_text").Line)

	for file, name := range map[string]string{"%PDF-1.7": "PDF", "PK\x03\x04": "docx", "\x89PNG\r\n": "PNG"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			assert.Contains(t,
				requireError(t, readTexts(file, named).err, format.Unusable, "unsupported_format").Message, name)
		})
	}
}
