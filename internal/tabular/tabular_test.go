package tabular_test

import (
	"bytes"
	"encoding/csv"
	"io"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/covisit/covisit/internal/tabular"
)

var everyType = []tabular.Column{
	{Name: "id", Type: tabular.ID},
	{Name: "title", Type: tabular.Prose, Optional: true},
	{Name: "count", Type: tabular.Int},
	{Name: "price", Type: tabular.Float, Optional: true},
	{Name: "hidden", Type: tabular.Bool},
	{Name: "time", Type: tabular.Time, Optional: true},
	{Name: "tags", Type: tabular.List},
}

var noon = time.Date(2024, time.March, 1, 12, 0, 0, 123456000, time.UTC)

func writeSample(t *testing.T, w tabular.Writer) {
	t.Helper()
	w.Text("-007")
	w.Text(`a "b", c`)
	w.Int(-3)
	w.Float(-2.5)
	w.Bool(true)
	w.Time(noon)
	w.List([]string{"x|y", "z"})
	require.NoError(t, w.EndRow())

	w.Text("b")
	w.Text("")
	w.Int(0)
	w.Null()
	w.Bool(false)
	w.Time(time.Time{})
	w.List(nil)
	require.NoError(t, w.EndRow())
	require.NoError(t, w.Close())
}

func TestCSV(t *testing.T) {
	var file strings.Builder
	writeSample(t, tabular.NewCSV(&file, everyType, nil))
	assert.Equal(t, `id,title,count,price,hidden,time,tags
'-007,"a ""b"", c",-3,-2.5,true,2024-03-01T12:00:00.123456Z,"[""x|y"",""z""]"
b,,0,,false,,
`, file.String())
}

func TestCSVKeepsAnyTextAsText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("=+-@\t\r\n\"',; a茶"))).Draw(t, "text")
		var file strings.Builder
		w := tabular.NewCSV(&file, everyType[:2], new(false))
		w.Text("id")
		w.Text(text)
		require.NoError(t, w.EndRow())
		require.NoError(t, w.Close())

		rows, err := csv.NewReader(strings.NewReader(file.String())).ReadAll()
		require.NoError(t, err)
		if strings.IndexAny(text, "=+-@\t\r") == 0 {
			text = "'" + text
		}
		assert.Equal(t, [][]string{{"id", "title"}, {"id", strings.ReplaceAll(text, "\r\n", "\n")}}, rows) // The reader does that.
	})
}

func TestJSONLines(t *testing.T) {
	var file strings.Builder
	writeSample(t, tabular.NewJSONLines(&file, everyType))
	assert.Equal(t, []string{
		`{"id":"-007","title":"a \"b\", c","count":-3,"price":-2.5,"hidden":true,"time":"2024-03-01T12:00:00.123456Z","tags":["x|y","z"]}`,
		`{"id":"b","title":null,"count":0,"price":null,"hidden":false,"time":null,"tags":[]}`,
		"",
	}, strings.Split(file.String(), "\n"))
}

func TestParquet(t *testing.T) {
	var file bytes.Buffer
	writeSample(t, tabular.NewParquet(&file, everyType, func(int64) bool { return true }))
	type row struct {
		ID     string   `parquet:"id"`
		Title  *string  `parquet:"title"`
		Count  int64    `parquet:"count"`
		Price  *float64 `parquet:"price"`
		Hidden bool     `parquet:"hidden"`
		Time   *int64   `parquet:"time"`
		Tags   []string `parquet:"tags,list"`
	}
	rows, err := parquet.Read[row](bytes.NewReader(file.Bytes()), int64(file.Len()))
	require.NoError(t, err)
	assert.Equal(t, []row{
		{"-007", new(`a "b", c`), -3, new(-2.5), true, new(noon.UnixMicro()), []string{"x|y", "z"}},
		{ID: "b", Tags: []string{}},
	}, rows)

	opened, err := parquet.OpenFile(bytes.NewReader(file.Bytes()), int64(file.Len()))
	require.NoError(t, err)
	for i, field := range opened.Schema().Fields() {
		assert.Equal(t, everyType[i].Name, field.Name())
	}
}

func TestParquetHoldsOneRowGroupAtATime(t *testing.T) {
	for name, c := range map[string]struct {
		memory    int64
		rowGroups int
	}{
		"with memory to spare": {1 << 40, 3},
		"with little":          {48 << 20, 8},
		"with none":            {0, 80},
	} {
		t.Run(name, func(t *testing.T) {
			const rows = 80
			var file bytes.Buffer
			w := tabular.NewParquet(&file, everyType[:2], func(bytes int64) bool { return bytes <= c.memory })
			text := strings.Repeat("a", 1<<20)
			for i := range rows {
				w.Text(strconv.Itoa(i))
				w.Text(text)
				require.NoError(t, w.EndRow())
			}
			sentEarly := file.Len()
			require.NoError(t, w.Close())
			assert.Greater(t, sentEarly, file.Len()/2)

			opened, err := parquet.OpenFile(bytes.NewReader(file.Bytes()), int64(file.Len()))
			require.NoError(t, err)
			assert.EqualValues(t, rows, opened.NumRows())
			assert.Len(t, opened.RowGroups(), c.rowGroups)
			assert.Less(t, file.Len(), rows<<20/16, "no text is copied into the statistics")
		})
	}
}

func TestHadoop(t *testing.T) {
	line := tabular.Line{Pattern: "({id},{title})\t{price}", Separators: ",\n"}
	write := func(w tabular.Writer, id string, price float64) error {
		w.Text(id)
		w.Text("a,b\nc")
		w.Int(7)
		w.Float(price)
		return w.EndRow()
	}

	for price, spelled := range map[float64]string{
		44: "44.0", 0: "0.0", -3: "-3.0", 1.0 / 3: "0.3333333333333333", 1e-7: "0.0000001", 1e22: "10000000000000000000000.0",
	} {
		t.Run(spelled, func(t *testing.T) {
			var file strings.Builder
			w := tabular.NewHadoop(&file, everyType[:4], line)
			require.NoError(t, write(w, "r1", price))
			require.NoError(t, w.Close())
			assert.Equal(t, "(r1,a b c)\t"+spelled+"\n", file.String())
		})
	}

	assert.Equal(t, &tabular.SeparatorError{Column: "id", ID: "r,1", Separator: ','},
		write(tabular.NewHadoop(io.Discard, everyType[:4], line), "r,1", 1))
}
