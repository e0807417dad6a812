package api_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

var exportHeaders = map[string]string{
	"ratings":         "user,item,rating,time",
	"items":           "item,title,categories,hidden",
	"dishes":          "dish_id,dish_name,restaurant_id,restaurant_name,price,rating,sales",
	"events":          "user,item,time,id,type,value,session,order,list_id",
	"impressions":     "user,item,time,id,type,value,session,order,list_id",
	"texts":           "name,text",
	"shops":           "restaurant_id,restaurant_name",
	"words":           "word,count",
	"ngrams":          "words,count,texts",
	"cooccurrence":    "item,neighbor,score",
	"recommendations": "user,item,score,rank",
	"word-pairs":      "word,neighbor,count,relative_frequency,pmi,log_dice,t_score,llr",
	"top-restaurants": "rank,restaurant_id,name,rating,dishes,sales",
	"related":         "item,related,together,relatedness,confidence,lift",
}

// exported returns a table of the shop, named with its query.
func exported(t apitest.T, s *apitest.Server, table string) string {
	t.Helper()
	return s.Get(t, shop+"/export/"+table).Is(t, http.StatusOK).Body
}

func exportedRows[Row any](t *testing.T, s *apitest.Server, table string) (rows []Row) {
	t.Helper()
	for line := range strings.Lines(exported(t, s, table)) {
		var row Row
		require.NoError(t, json.Unmarshal([]byte(line), &row))
		rows = append(rows, row)
	}
	return rows
}

// startFullShop starts a server whose shop holds every kind of data.
func startFullShop(t *testing.T) *apitest.Server {
	t.Helper()
	s := startShop(t)
	s.Patch(t, shop+"/settings", `{"restaurants": {"exclude": ["152161001"]}}`).Is(t, http.StatusOK)
	upload(t, s, shop+"/items", "item,title,categories\ni101,Tea,hot|green\n")
	upload(t, s, shop+"/restaurants?wait=true", testdata(t, "dishes.tsv"))
	upload(t, s, shop+"/shops", "restaurant_id,restaurant_name\nnew,Not open yet\n")
	upload(t, s, shop+"/events?wait=true", testdata(t, "plays.csv"))
	upload(t, s, shop+"/events?wait=true&type=impression", "user,item,time,list_id\nu1,i101,0,l1\n")
	upload(t, s, shop+"/texts?wait=true&name=java", "java is great - java is fun")
	return s
}

func TestExportHadoopLines(t *testing.T) {
	t.Parallel()
	s := startFullShop(t)

	fields := func(name string) (rows [][]string) {
		for line := range strings.Lines(testdata(t, name)) {
			rows = append(rows, strings.Split(strings.TrimSpace(line), ","))
		}
		return rows
	}

	counts, ratings := map[string]int{}, fields("ratings.csv")
	for _, a := range ratings {
		for _, b := range ratings {
			if a[0] == b[0] {
				counts[a[1]+":"+b[1]]++
			}
		}
	}

	var cells, scores []string
	for pair, count := range counts {
		cells = append(cells, fmt.Sprintf("%s\t%d\n", pair, count))
	}

	slices.Sort(cells)
	assert.Contains(t, cells, "i101:i104\t4\n")
	assert.Equal(t, strings.Join(cells, ""), exported(t, s, "cooccurrence?format=hadoop"))

	for _, row := range fields("ratings.scores.csv")[1:] {
		scores = append(scores, row[0]+"\t"+row[1]+":"+row[2]+"\n")
	}

	assert.Equal(t, strings.Join(scores, ""), exported(t, s, "recommendations?format=hadoop"))
	assert.Regexp(t, "^u1\ti104:33.5\nu1\ti105:15.5\nu1\ti106:18.0\nu2\t", exported(t, s, "recommendations?format=hadoop&limit=3&include_seen=false"))

	top := slices.Collect(strings.Lines(exported(t, s, "top-restaurants?format=hadoop&limit=30")))
	require.Len(t, top, 30)

	for i, row := range fields("dishes.top30.csv")[1:] {
		rating, found := strings.CutPrefix(strings.TrimSpace(top[i]), row[0]+","+row[1]+",")
		require.True(t, found, top[i])
		got, _ := strconv.ParseFloat(rating, 64)
		assert.Equal(t, row[2], fmt.Sprintf("%.6f", got))
	}

	s.Patch(t, shop+"/settings?wait=true", `{"texts": {"tokenizer": "hadoop"}}`).Is(t, http.StatusOK)
	assert.Contains(t, exported(t, s, "word-pairs?format=hadoop"),
		"\n(java, fun)\t0.16666666666666666\n(java, great)\t0.3333333333333333\n(java, is)\t0.3333333333333333\n")
	upload(t, s, shop+"/texts?wait=true&mode=replace", "W1 W2 W3 W4 W5 W6")
	assert.Regexp(t, `^\(W1, W2\)\t0.5\n\(W1, W3\)\t0.5\n(\(W2.*\n){3}\(W3, W1\)\t0.25\n`, exported(t, s, "word-pairs?format=hadoop"))
}

func TestExportHadoopSeparators(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	const header = "dish_id,restaurant_id,restaurant_name,rating,sales\n"
	upload(t, s, shop+"/restaurants?wait=true", header+"d,r1,\"Fish,chips\nand peas\",5,10\n")
	assert.Equal(t, "r1,Fish chips and peas,5.0\n", exported(t, s, "top-restaurants?format=hadoop"))
	upload(t, s, shop+"/restaurants?wait=true", header+"d,\"r,2\",Soup,4,10\n")

	refused := func(table, id string) {
		t.Helper()
		assert.Contains(t, s.Get(t, shop+"/export/"+table+"?format=hadoop").Fails(t, http.StatusUnprocessableEntity, "separator_in_id").Detail, id)
		exported(t, s, table)
	}

	refused("top-restaurants", `"r,2"`)

	// These IDs come last, after more than is buffered.
	upload(t, s, shop+"/ratings?wait=true", everyoneRatesAll(200)+"z:z,0\n")
	refused("recommendations", `user "z:z"`)
	upload(t, s, shop+"/ratings?wait=true", "ann,urn:tea\n")
	refused("cooccurrence", `item "urn:tea"`)
}

// everyoneRatesAll returns the ratings of n users for n items.
func everyoneRatesAll(n int) string {
	var file strings.Builder
	for i := range n * n {
		fmt.Fprintf(&file, "%d,%d\n", i/n, i%n)
	}
	return file.String()
}

func TestExportedResultsAreTheAPIs(t *testing.T) {
	t.Parallel()
	s := startFullShop(t)
	type scored struct {
		User, Item, Neighbor string
		Score                float64
	}
	upload(t, s, shop+"/items", "item,hidden\ni106,true\n")

	for _, settings := range []string{`{}`, `{"measure": "cosine", "neighbors": 3, "min_rating": 3}`} {
		s.Patch(t, shop+"/settings?wait=true", `{"ratings": `+settings+`}`).Is(t, http.StatusOK)
		for _, query := range []string{"", "&limit=2", "&include_seen=true"} {
			var want []scored
			for _, user := range []string{"u1", "u2", "u3", "u4", "u5"} {
				for _, row := range apitest.OK[itemList](t, s.Get(t, shop+"/users/"+user+"/recommendations?fallback=false"+query)).Results {
					want = append(want, scored{User: user, Item: row.Item, Score: row.Score})
				}
			}
			require.NotEmpty(t, want)
			assert.Equal(t, want, exportedRows[scored](t, s, "recommendations?format=jsonl"+query), settings+query)
		}
		var want []scored
		for _, item := range []string{"i101", "i102", "i103", "i104", "i105", "i107"} {
			for _, row := range apitest.OK[itemList](t, s.Get(t, shop+"/items/"+item+"/similar")).Results {
				want = append(want, scored{Item: item, Neighbor: row.Item, Score: row.Score})
			}
		}
		cells := exportedRows[scored](t, s, "cooccurrence?format=jsonl")
		assert.ElementsMatch(t, want, slices.DeleteFunc(cells, func(c scored) bool { return c.Item == c.Neighbor }), settings)
	}

	assert.ElementsMatch(t, apitest.OK[service.Ranking[service.Collocation]](t, s.Get(t, shop+"/word-pairs?limit=1000")).Results,
		exportedRows[service.Collocation](t, s, "word-pairs?format=jsonl"))
	assert.Equal(t, apitest.OK[service.TopRestaurants](t, s.Get(t, shop+"/top-restaurants?limit=1000")).Results,
		exportedRows[service.RankedRestaurant](t, s, "top-restaurants?format=jsonl"))

	assert.Contains(t, exported(t, s, "related"), "lift\nv1,v2,3,0.2,0.75,1.5\nv1,v3,2,0.13333333333333333,0.5,1\nv2,")
	assert.Contains(t, exported(t, s, "related?limit=1"), "lift\nv1,v2,3,0.2,0.75,1.5\nv2,")
	upload(t, s, shop+"/items", "item,hidden\nv2,true\n")
	assert.NotContains(t, exported(t, s, "related"), "v2")
}

func TestExportEveryTableInEveryFormat(t *testing.T) {
	t.Parallel()
	s := startFullShop(t)
	s.Patch(t, "/v1/datasets/bare/settings", `{"texts": {"window": 3}}`).Is(t, http.StatusOK)

	parquetRows := func(t *testing.T, file string) int {
		t.Helper()
		opened, err := parquet.OpenFile(strings.NewReader(file), int64(len(file)))
		require.NoError(t, err)
		return int(opened.NumRows())
	}

	for table, header := range exportHeaders {
		t.Run(table, func(t *testing.T) {
			t.Parallel()
			first, rest, _ := strings.Cut(exported(t, s, table+"?bom=false"), "\n")
			assert.Equal(t, header, first)
			rows := strings.Count(rest, "\n")
			assert.Positive(t, rows, table)
			assert.Equal(t, rows, strings.Count(exported(t, s, table+"?format=jsonl"), "\n"))
			assert.Equal(t, rows, parquetRows(t, exported(t, s, table+"?format=parquet")))

			bare := func(format string) string {
				return s.Get(t, "/v1/datasets/bare/export/"+table+"?format="+format).Is(t, http.StatusOK).Body
			}
			assert.Equal(t, header+"\n", bare("csv"))
			assert.Empty(t, bare("jsonl"))
			assert.Zero(t, parquetRows(t, bare("parquet")))
		})
	}
}

func TestExportForSpreadsheets(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	upload(t, s, shop+"/ratings", `{"user": "=1+1", "item": "-5", "rating": -5}`)
	const file = "user,item,rating,time\n'=1+1,'-5,-5,\n"
	answer := s.Get(t, shop+"/export/ratings")
	assert.Equal(t, file, answer.Body)
	assert.Equal(t, "text/csv; charset=utf-8", answer.Header.Get("Content-Type"))
	assert.Equal(t, `attachment; filename="shop-ratings.csv"`, answer.Header.Get("Content-Disposition"))
	assert.Equal(t, "\ufeff"+file, exported(t, s, "ratings?bom=true"))

	upload(t, s, shop+"/ratings", `{"user": "ann", "item": "茶"}`)
	assert.Equal(t, "\ufeff"+file+"ann,茶,1,\n", exported(t, s, "ratings"))
	assert.Equal(t, file+"ann,茶,1,\n", exported(t, s, "ratings?bom=false"))

	// With no build, making this table would fail.
	head := s.Do(t, apitest.Request{Method: http.MethodHead, Target: shop + "/export/cooccurrence?format=parquet"}).Is(t, http.StatusOK)
	assert.Equal(t, `attachment; filename="shop-cooccurrence.parquet"`, head.Header.Get("Content-Disposition"))
}

func TestExportRefusals(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	s.Get(t, "/v1/datasets/none/export/ratings").Fails(t, http.StatusNotFound, "dataset_not_found")
	unknown := s.Get(t, shop+"/export/users").Fails(t, http.StatusNotFound, "table_not_found")
	for table := range exportHeaders {
		assert.Contains(t, unknown.Detail, table)
	}

	for query, detail := range map[string]string{
		"related?format=hadoop":         "csv, jsonl, parquet.",
		"cooccurrence?format=xlsx":      "csv, jsonl, parquet, hadoop.",
		"ratings?limit=5":               "limit applies only",
		"recommendations?limit=0":       "limit is 0",
		"related?include_seen=true":     "include_seen applies only",
		"ratings?format=jsonl&bom=true": "bom applies only",
	} {
		t.Run(query, func(t *testing.T) {
			t.Parallel()
			assert.Contains(t, s.Get(t, shop+"/export/"+query).Fails(t, http.StatusBadRequest, "bad_parameter").Detail, detail)
		})
	}
}
