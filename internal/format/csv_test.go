package format_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/format"
)

func TestSeparators(t *testing.T) {
	t.Parallel()
	runCases(t, []readCase{
		{name: "comma", file: "u,i,5", want: rows("1: u/i=5")},
		{name: "tab", file: "u\ti\t5\n", want: rows("1: u/i=5")},
		{name: "semicolon", file: "u;i;5\n", want: rows("1: u/i=5")},
		{name: "pipe", file: "u|i\n", want: rows("1: u/i=1")},
		{name: "runs of spaces", file: "  u   i  5 \nv \"a b\" 4 \n", want: rows("1: u/i=5", "2: v/a b=4")},
		{name: "double colon", file: "2::0104257::8::1364690142\n", want: rows("1: 2/0104257=8@2013-03-31T00:35:42Z")},
		{name: "one colon is text", file: "a:b::c:d::8\n", want: rows("1: a:b/c:d=8")},
		{name: "opaque IDs", file: "007,a/b\n50%25,宫保 鸡丁\n", want: rows("1: 007/a/b=1", "2: 50%25/宫保 鸡丁=1")},
		{
			name: "spaces in IDs",
			file: "Ann Lee,Rocky 2\nBo Li,Rocky 3\n",
			want: rows("1: Ann Lee/Rocky 2=1", "2: Bo Li/Rocky 3=1"),
		},
		{name: "commas between tabs", file: "u\tone, two, three\n", want: rows("1: u/one, two, three=1")},
		{name: "comma between colons", file: "1::Fly, The::5\n", want: rows("1: 1/Fly, The=5")},
		{name: "colons between commas", file: "u,std::map,5\n", want: rows("1: u/std::map=5")},
		{name: "comma between spaces", file: "u a,b 5\nv c 4\n", want: rows("1: u/a,b=5", "2: v/c=4")},
		{
			name: "pipes in IDs and a short row",
			file: "u,a|b,5\nv,c|d\nw,e|f,4\n",
			want: rows("1: u/a|b=5", "2: bad", "3: w/e|f=4"),
		},
		{name: "separators in quotes", file: "u,\"a;b|c\td\"\n", want: rows("1: u/a;b|c\td=1")},
		{name: "decimal comma", file: "u;i;4,5\n", want: rows("1: u/i=4.5")},
		{name: "bracketed ID", file: "{6F96-19FF},i\n", want: rows("1: {6F96-19FF}/i=1")},
		{name: "given", file: "u,a;b\n", options: format.Options{Separator: "semicolon"}, want: rows("1: u,a/b=1")},
		{
			name:    "under a JSON type",
			file:    "u,i\n",
			options: format.Options{ContentType: "application/json"},
			want:    rows("1: u/i=1"),
		},
	})
}

func TestLines(t *testing.T) {
	t.Parallel()
	runCases(t, []readCase{
		{name: "empty", file: ""},
		{name: "only blank", file: "\n \r\n\t"},
		{name: "only a header", file: "user,item"},
		{name: "every line end", file: "a,1\r\nb,2\rc,3\nd,4", want: rows("1: a/1=1", "2: b/2=1", "3: c/3=1", "4: d/4=1")},
		{name: "BOM and blanks", file: "\ufeff\r\nuser,item\r\n\r\n , \r\na,1\r\n", want: rows("5: a/1=1")},
		{name: "padding", file: " u , \" i \" , 5 \n", want: rows("1: u/ i =5")},
		{
			name: "width of most rows",
			file: "a,1\nb,2,5\nc,3,4\nd,4,3,x\ne\n",
			want: rows("1: bad", "2: b/2=5", "3: c/3=4", "4: bad", "5: bad"),
		},
		{
			name: "trailing separators in the rows",
			file: "user,item\na,1,\nb,2,\nc,3,\nd,4\ne,5,x\n",
			want: rows("2: a/1=1", "3: b/2=1", "4: c/3=1", "5: d/4=1", "6: bad"),
		},
		{name: "a trailing separator in the header", file: "user,item,\na,1\n", want: rows("2: a/1=1")},
		{name: "a trailing separator in one row", file: "user,item\na,1\nb,2,\n", want: rows("2: a/1=1", "3: bad")},
		{
			name: "titles without a header",
			file: "sep=,\n# From the shop\nMarch ratings,,\n,,\nu,i,5\nv,j,4\n",
			want: rows("5: u/i=5", "6: v/j=4"),
		},
		{name: "a short first row is no title", file: "u\n\nv,j,4\n", want: rows("1: bad", "3: v/j=4")},
		{name: "joined files with BOMs", file: "\ufeffuser,item\nu,i\n\ufeffuser,item\n", want: rows("2: u/i=1", "3: bad")},
		{name: "width of the header", file: "user,item,rating\na,1\nb,2\n", want: rows("2: bad", "3: bad")},
	})
}

func TestQuotes(t *testing.T) {
	t.Parallel()
	runCases(t, []readCase{
		{name: "doubled", file: `"u","a ""b"", c","5"`, want: rows(`1: u/a "b", c=5`)},
		{name: "backslashed", file: `"u";"a \"b\"";"5"` + "\n" + `"v";"12\"";"4"`, want: rows(`1: u/a "b"=5`, `2: v/12"=4`)},
		{name: "backslashed before a separator", file: "user,item\n" + `u,"12\", thin"`, want: rows(`2: u/12", thin=1`)},
		{name: "a backslash ends a cell", file: `u,"C:\",5` + "\n" + `v,"D:\",4`, want: rows(`1: u/C:\=5`, `2: v/D:\=4`)},
		{
			name: "backslashed before a line end",
			file: "user,item\nu,\"12\\\"\nthin\"\nv,b\n",
			want: rows("2: u/12\"\nthin=1", "4: v/b=1"),
		},
		{
			name: "backslashed before a second line end",
			file: "user,item\nu,\"a\n12\\\"\nthin\"\n",
			want: rows("2: u/a\n12\"\nthin=1"),
		},
		{
			name: "a backslash ends a row",
			file: "user,item\n" + `u,"C:\"` + "\n" + `v,""""` + "\n" + `w,"D:\"` + "\n" + `x,12"`,
			want: rows(`2: u/C:\=1`, `3: v/"=1`, `4: w/D:\=1`, `5: x/12"=1`),
		},
		{name: "inside a cell", file: "u,12\" pizza,5\nv,9\",4\n", want: rows(`1: u/12" pizza=5`, `2: v/9"=4`)},
		{name: "line ends inside", file: "u,\"a\r\n\nb\",5\r\nv,c,x\n", want: rows("1: u/a\r\n\nb=5", "4: bad rating")},
		{
			name: "a review with commas", file: "user,item,rating,review\nu,i,5,\"good\nlong, slow, odd, fun\"\nv,j,4,ok\n",
			want: rows("2: u/i=5", "4: v/j=4"),
		},
		{
			name: "a long cell of many lines",
			file: "user,item,note\nu,i,\"" + strings.Repeat("some words\n", 500) + "\"\nv,j,\n",
			want: rows("2: u/i=1", "503: v/j=1"),
		},
		{name: "unclosed", file: "u,\"a,5\nv,b,4\nw,\"c\",3\n", want: rows("1: bad", "2: v/b=4", "3: w/c=3")},
		{name: "unclosed at the end", file: "v,b,4\nu,\"a,5", want: rows("1: v/b=4", "2: bad")},
		{name: "two strays", file: "u,\"a,5\nv,b,4\nw,12\",3\n", want: rows("1: bad", "2: v/b=4", `3: w/12"=3`)},
		{name: "text after the quote", file: "u,\"a\"b,5\nv,b,4\n", want: rows("1: bad", "2: v/b=4")},
		{
			name: "text between tabs", file: "u\t\"招牌\"炒饭\t5\nv\t\"open\t4\nw\t12\"\t3\nx\t\"a\" or \"b\"\t2\n",
			want: rows(`1: u/"招牌"炒饭=5`, `2: v/"open=4`, `3: w/12"=3`, `4: x/"a" or "b"=2`),
		},
		{name: "strays in one row of tabs", file: "user\titem\n\"a\tb\"\n", want: rows(`2: "a/b"=1`)},
		{
			name: "whole cells between tabs", file: "u\t\"a \"\"b\"\"\"\t5\nv\t\"c\td\"\t4\nw\t\"e\nf\"\t3\n",
			want: rows(`1: u/a "b"=5`, "2: v/c\td=4", "3: w/e\nf=3"),
		},
		{name: "between colons", file: "u::\"a\" b::5\nv::\"c\"::4\n", want: rows(`1: u/"a" b=5`, "2: v/c=4")},
	})
}

func TestHeaders(t *testing.T) {
	t.Parallel()
	runCases(t, []readCase{
		{
			name: "aliases",
			file: "userId,movieId,rating,timestamp\r\n1,3,4.0,964981247\r\n",
			want: rows("2: 1/3=4@2000-07-30T18:20:47Z"),
		},
		{name: "any order and extras", file: "Book-Rating;note;ISBN;User ID\n5;x;i;u\n", want: rows("2: u/i=5")},
		{name: "a title above", file: "Ratings of March\n\nuser,item\nu,i\n", want: rows("4: u/i=1")},
		{name: "repeated", file: "user,item\nu,i\nuser,item\n", want: rows("2: u/i=1", "3: bad")},
		{
			name: "words are data",
			file: "ann,book\nann,pen\nbo,ink\n",
			want: rows("1: ann/book=1", "2: ann/pen=1", "3: bo/ink=1"),
		},
		{name: "odd IDs are data", file: "a/b,宫保 鸡丁\n007,50%25\n", want: rows("1: a/b/宫保 鸡丁=1", "2: 007/50%25=1")},
		{name: "prose is no header", file: "u,i,5,,the user liked this movie\n", want: rows("1: u/i=5")},
		{name: "a bad first row", file: "u1,i1,five\nu2,i2,4\n", want: rows("1: bad rating", "2: u2/i2=4")},
		{name: "a first row with NaN", file: "ann,pen,NaN\nbo,ink,4\n", want: rows("1: bad rating", "2: bo/ink=4")},
		{name: "denied", file: "user,item\n", options: format.Options{Header: new(false)}, want: rows("1: user/item=1")},
		{name: "declared", file: "a,b\nc,d\n", options: format.Options{Header: new(true)}, want: rows("2: c/d=1")},
		{
			name:    "chosen by name and position",
			file:    "Who,what,rating\nu,i,5\n",
			options: format.Options{Columns: "user:who,item:2"},
			want:    rows("2: u/i=1"),
		},
		{
			name:    "chosen twice",
			file:    "7,x\n",
			options: format.Options{Columns: "user:1,item:2,rating:1"},
			want:    rows("1: 7/x=7"),
		},
		{
			name:    "chosen under a known header",
			file:    "user,item\nu,i\n",
			options: format.Options{Columns: "user:2,item:1"},
			want:    rows("2: i/u=1"),
		},
		{
			name:    "chosen under an unknown header",
			file:    "who,what,mark\nu,i,5\n",
			options: format.Options{Columns: "user:1,item:2,rating:3"},
			want:    rows("2: u/i=5"),
		},
		{
			name:    "chosen by exact spelling",
			file:    "a_b,ab\nu,i\n",
			options: format.Options{Columns: "user:a_b,item:ab"},
			want:    rows("2: u/i=1"),
		},
		{
			name:    "times chosen",
			file:    "u,i,964981247\n",
			options: format.Options{Columns: "user:1,item:2,time:3"},
			want:    rows("1: u/i=1@2000-07-30T18:20:47Z"),
		},
	})
}

func TestLayout(t *testing.T) {
	t.Parallel()
	named := map[string]string{"user": "userId", "item": "sku"}
	for file, want := range map[string]format.Layout{
		"sku\tuserId\ni\tu\n":                          {Format: "csv", Separator: "\t", Header: true, Columns: named},
		"u::i::5\n":                                    {Format: "csv", Separator: "::", Columns: map[string]string{"user": "1", "item": "2", "rating": "3"}},
		`{"userId":1,"sku":2}` + "\n":                  {Format: "json", Columns: named},
		`[{"userId":1,"sku":2}]`:                       {Format: "json", Columns: named},
		strings.Repeat(`{"userId":1,"sku":2}`+"\n", 2): {Format: "jsonl", Columns: named},
	} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			want.Encoding = "utf-8"
			want.IgnoredColumns = []string{}
			out := read(t, file, format.Options{})
			require.NoError(t, out.err)
			assert.Equal(t, want, out.layout, file)
		})
	}
}
